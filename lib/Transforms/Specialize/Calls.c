// Calling things: functions of both kinds, builtins, types, and tuples that start with a function.

#include "Transforms/Specialize/Modules.h"
#include "Transforms/Specialize/Specializer.h"

enum { MAX_CALL_DEPTH = 256 };

static void checkCount(FlySpecializer *s, const char *name, size_t wanted, bool takesMore,
                       size_t given) {
  if (given < wanted || (given > wanted && !takesMore))
    flyFail(s, "%s takes %s%zu argument%s, not %zu", name, takesMore ? "at least " : "", wanted,
            wanted == 1 ? "" : "s", given);
}

// Returns the frame to go back to.
static FlyFrame enterFrame(FlySpecializer *s, MlirOperation definition, size_t argumentCount) {
  FlyFrame outer = s->frame;
  if (!flyBodyOf(definition).ptr)
    flyFail(s, "@%s has no body", flySymbolOf(definition));
  size_t wanted = (size_t)mlirBlockGetNumArguments(flyBodyOf(definition));
  if (argumentCount != wanted)
    checkCount(s, flyFormat(&s->m.arena, "@%s", flySymbolOf(definition)), wanted, false,
               argumentCount);
  if (outer.depth == MAX_CALL_DEPTH) {
    // A note for each of the calls would bury the message.
    s->site.location = mlirLocationCallSiteGetCallee(s->site.location);
    flyFail(s, "calls may nest %d deep at most; recursion must end on a static condition",
            MAX_CALL_DEPTH);
  }
  s->frame = (FlyFrame){++s->frames, outer.depth + 1, s->site.location};
  return outer;
}

const FlyTerm *flyRunDefinition(FlySpecializer *s, MlirOperation definition, FlyTerms arguments) {
  FlyFrame outer = enterFrame(s, definition, arguments.count);
  for (size_t i = 0; i < arguments.count; ++i)
    flyBind(s, mlirBlockGetArgument(flyBodyOf(definition), (intptr_t)i), arguments.items[i]);
  const FlyTerm *result = flyRunBlock(s, flyBodyOf(definition));
  s->frame = outer;
  return result;
}

//===-- Plain functions -------------------------------------------------------------------------===

static FlyValueList inlinePlain(FlySpecializer *s, MlirOperation function, FlyValueList arguments);

static void inlineCall(FlySpecializer *s, MlirOperation call) {
  FlyBuilder *b = &s->m.builder;
  MlirBlock block = b->block;
  MlirOperation before = b->before;
  flyGoTo(s, (FlySite){mlirOperationGetLocation(call)});
  const char *name = mlirFlatSymbolRefAttrGetValue(flyAttributeOf(call, "callee")).data;
  const FlyTerm *callee = flySymbolNamed(s, name);
  flyInsertBefore(b, call);
  FlyValueList results = inlinePlain(s, callee->definition, flyOperandsOf(b->arena, call));
  for (size_t i = 0; i < results.count; ++i)
    mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(call, (intptr_t)i), results.items[i]);
  mlirOperationDestroy(call);
  b->block = block;
  b->before = before;
}

// The copy stays in the scratch block until the end, so a failure leaks nothing.
static FlyValueList inlinePlain(FlySpecializer *s, MlirOperation function, FlyValueList arguments) {
  FlyBuilder *b = &s->m.builder;
  FlyFrame outer = enterFrame(s, function, arguments.count);
  if (mlirBlockGetNextInRegion(flyBodyOf(function)).ptr)
    flyFail(s, "@%s has several blocks; write its control flow in scf", flySymbolOf(function));
  MlirOperation copy = mlirOperationClone(function);
  mlirBlockAppendOwnedOperation(s->scratch, copy);
  MlirBlock body = flyBodyOf(copy);
  for (size_t i = 0; i < arguments.count; ++i)
    mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(body, (intptr_t)i), arguments.items[i]);
  FlyOpList ops = flyOpsIn(b->arena, copy);
  b->created += ops.count;
  flyCharge(s, (int64_t)ops.count);
  for (size_t i = 1; i < ops.count; ++i)
    mlirOperationSetLocation(ops.items[i],
                             flyWithinCallers(s, mlirOperationGetLocation(ops.items[i])));
  MlirOperation end = mlirBlockGetTerminator(body);
  for (MlirOperation op; (op = mlirBlockGetFirstOperation(body)).ptr != end.ptr;) {
    mlirOperationRemoveFromParent(op);
    mlirBlockInsertOwnedOperationBefore(b->block, b->before, op);
  }
  FLY_FOR_EACH (op, ops)
    if (flyOpIs(*op, "func.call"))
      inlineCall(s, *op);
  FlyValueList results = flyOperandsOf(b->arena, end);
  mlirOperationSetOperands(end, 0, NULL);
  s->frame = outer;
  return results;
}

static FlyNumber scalarOf(FlySpecializer *s, MlirType type) {
  FlyNumber number = mlirTypeIsAIndex(type) ? flyIntNumber(64) : flyNumberOfType(type);
  if (!number.kind || number.lanes || number.bits > 64)
    flyFail(s, "a func.func must take scalars or tensors and give scalars, not %s",
            flyTypeText(&s->m.arena, type));
  return number;
}

// A tensor must have just the type that the function states.
static MlirValue plainArgument(FlySpecializer *s, const FlyTerm *argument, MlirType type) {
  FlyBuilder *b = &s->m.builder;
  if (flyShimTypeValue(type) && flyIsTyped(argument, FLY_MEMREF)) {
    MlirType given = flyValueType(b, argument->fly);
    if (!mlirTypeEqual(given, type))
      flyFail(s, "the func.func takes a %s, but is given a %s", flyTypeText(b->arena, type),
              flyTypeText(b->arena, given));
    flyCheckAccess(s, argument->fly);
    return flyIrOf(s, argument);
  }
  if (!flyIsNumber(argument))
    flyFailKind(s, "an argument of a func.func", "a number", argument);
  return flyEmitConversion(b, "arith.index_cast", flyIrOfType(s, argument, scalarOf(s, type)),
                           type);
}

// It has no tuples, so it is given their parts.
static const FlyTerm *callPlain(FlySpecializer *s, const FlyTerm *callee, FlyTerms nested) {
  FlyBuilder *b = &s->m.builder;
  FlySignature signature = flySignatureOf(b->arena, callee->definition);
  FlyTerms arguments = flyFlatten(s, nested), results = {0};
  checkCount(s, callee->text, signature.inputs.count, false, arguments.count);
  FlyValueList values = {0};
  for (size_t i = 0; i < arguments.count; ++i)
    FLY_PUSH(b->arena, values, plainArgument(s, arguments.items[i], signature.inputs.items[i]));
  FlySite site = s->site;
  values = inlinePlain(s, callee->definition, values);
  flyGoTo(s, site);
  FLY_FOR_EACH (value, values) {
    MlirType type = flyNumberType(b, scalarOf(s, mlirValueGetType(*value)));
    FLY_PUSH(b->arena, results,
             flyTermOfIr(s, flyEmitConversion(b, "arith.index_cast", *value, type)));
  }
  return results.count == 1 ? results.items[0] : flyTupleTerm(s, results);
}

//===-- Any callee ------------------------------------------------------------------------------===

static const FlyTerm *convert(FlySpecializer *s, const FlyTerm *type, FlyTerms arguments) {
  checkCount(s, "a conversion", 1, false, arguments.count);
  const FlyTerm *x = arguments.items[0];
  if (!flyIsTensor(x))
    return flyConvert(s, x, type->type);
  return flyToRegisters(s, flyConvert(s, flyReadTensor(s, x->fly), type->type),
                        x->fly->function->plain);
}

static const FlyTerm *dispatch(FlySpecializer *s, const FlyTerm *callee, FlyTerms arguments) {
  if (callee->kind == FLY_TERM_TYPE && !callee->fly)
    return convert(s, callee, arguments);
  if (callee->kind != FLY_TERM_FUNCTION)
    flyFailKind(s, "what is called", "a function or a scalar type", callee);
  if (callee->op)
    return flyCallTypedOp(s, callee->op, arguments);
  if (callee->builtin) {
    checkCount(s, callee->text, callee->builtin->least, callee->builtin->takesMore,
               arguments.count);
    return callee->builtin->call(s, arguments);
  }
  FlyStatementKind kind = flyStatementKindOf(callee->definition);
  if (kind == FLY_KERNEL || kind == FLY_ENTRY)
    flyFail(s,
            kind == FLY_KERNEL ? "%s is a kernel, so it needs a fly.launch"
                               : "%s is an entry, which only the host can call; share a fly.func",
            callee->text);
  return kind == FLY_FUNC ? flyRunDefinition(s, callee->definition, arguments)
                          : callPlain(s, callee, arguments);
}

const FlyTerm *flyCallTerm(FlySpecializer *s, const FlyTerm *callee, FlyTerms arguments) {
  FlyTerms all = {0};
  bool isPartial = callee->kind == FLY_TERM_TUPLE && callee->parts.count;
  FlyTerms first = isPartial ? callee->parts : (FlyTerms){&callee, 1};
  for (size_t i = 0; i < first.count; ++i)
    FLY_PUSH(&s->m.arena, all, first.items[i]);
  FLY_FOR_EACH (t, arguments)
    FLY_PUSH(&s->m.arena, all, *t);
  flyCharge(s, (int64_t)all.count);
  flyNest(s);
  FlySite site = s->site;
  flyGoTo(s, (FlySite){site.location, FLY_NODE_CALL, all});
  const FlyTerm *result =
      (isPartial ? flyCallTerm : dispatch)(s, all.items[0], flyTermsFrom(all, 1));
  flyGoTo(s, site);
  --s->nesting;
  return result;
}
