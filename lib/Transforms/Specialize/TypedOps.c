// The ops of the typed dialect as builtins: operands first, then attributes.

#include "Transforms/Conversion/Conversion.h"
#include "Transforms/Specialize/Specializer.h"

const char *flyWordForOp(const FlyOpInfo *op) {
  bool makesTensorMap = op->code == FLY_OP_MAKE_TENSOR_LOAD || op->code == FLY_OP_MAKE_TENSOR_STORE;
  return op->flags & FLY_OP_IS_GIVEN || makesTensorMap ? NULL : strchr(op->name, '.') + 1;
}

static const FlyValue *operandFor(FlySpecializer *s, char letter, const FlyTerm **t) {
  FlyAlgebra *alg = &s->m.alg;
  if (letter == 'n' || letter == 'i') {
    if (flyIsTensor(*t))
      *t = flyReadTensor(s, (*t)->fly);
    if (!flyIsNumber(*t))
      flyFailKind(s, "this operand", "a number or a tensor", *t);
    return flyNumberValue(alg, (*t)->type.kind ? (*t)->type : flyStoredType(FLY_TERMS(*t)));
  }
  if ((*t)->kind == FLY_TERM_TYPED)
    return (*t)->fly;
  if (letter == 'T' || letter == 'B')
    return flyValueKeep(alg, (FlyValue){FLY_TILE, .tile = flyAsTile(s, *t)});
  // The rule says best what else it wanted.
  if (!strchr("IQAK", letter))
    return flyValueKeep(alg, (FlyValue){FLY_FOREIGN});
  return flyTupleValue(alg, flyAsIntTuple(s, *t, "this operand"));
}

static int64_t enumValue(FlySpecializer *s, const char *name, const char *text) {
  static const char orders[] = "kmn knm mkn mnk nkm nmk ", suffix[] = "_serpentine";
  if (strcmp(name, "operand_id") == 0) {
    if (*text < 'a' || *text > 'd' || text[1])
      flyFail(s, "the operand must be \"a\", \"b\", \"c\" or \"d\"");
    return *text - 'a';
  }
  const char *order =
      strlen(text) < 3 ? NULL : strstr(orders, flyFormat(&s->m.arena, "%.3s ", text));
  if (!order || (text[3] && strcmp(text + 3, suffix) != 0))
    flyFail(s, "the order must be one of %swith or without %s", orders, suffix);
  return (order - orders) / 4 + (text[3] ? 6 : 0);
}

static int32_t smallInteger(FlySpecializer *s, const FlyTerm *t, const char *name) {
  int64_t value = flyAsStaticInteger(s, t, name);
  if (value != (int32_t)value)
    flyFailKind(s, name, "within 32 bits", t);
  return (int32_t)value;
}

static bool isOneOf(const char *name, const char *first, const char *second) {
  return strcmp(name, first) == 0 || strcmp(name, second) == 0;
}

static FlyAttribute attributeFor(FlySpecializer *s, const char *name, const FlyTerm *t) {
  if (strcmp(name, "dtype") == 0)
    return (FlyAttribute){true, .type = flyAsScalarType(s, t, name)};
  if (strcmp(name, "field") == 0)
    return (FlyAttribute){true, .string = flyAsString(s, t, name)};
  if (isOneOf(name, "operand_id", "traversalOrder"))
    return (FlyAttribute){true, enumValue(s, name, flyAsString(s, t, name))};
  if (!isOneOf(name, "mode", "indices"))
    return (FlyAttribute){true, smallInteger(s, t, name)};
  FlyTerms parts = t->kind == FLY_TERM_TUPLE ? t->parts : (FlyTerms){&t, 1};
  int32_t *indices = FLY_NEW_ARRAY(&s->m.arena, int32_t, parts.count);
  for (size_t i = 0; i < parts.count; ++i)
    indices[i] = smallInteger(s, parts.items[i], name);
  return (FlyAttribute){true, .list = {indices, (unsigned)parts.count}};
}

static bool isOptionalAttribute(const char *name) {
  return isOneOf(name, "dtype", "dynamicOnly") || isOneOf(name, "n", "stages") ||
         strcmp(name, "traversalOrder") == 0;
}

// Tensors that are passed as values are replaced by their vectors.
static FlyCall callFor(FlySpecializer *s, const FlyOpInfo *op, FlyTerms arguments) {
  FlyCall call = {&s->m.alg, op};
  size_t next = 0;
  for (const char *letter = op->operands; *letter && next < arguments.count; ++next) {
    if (letter[1] == '*' && arguments.items[next]->kind == FLY_TERM_STRING)
      break;
    FLY_PUSH(&s->m.arena, call.operands, operandFor(s, *letter, &arguments.items[next]));
    letter += letter[1] == '*' ? 0 : letter[1] == '?' ? 2 : 1;
  }
  // Whether A and B have scales is told by the tensors after the five operands of a product.
  size_t first = op->code == FLY_OP_GEMM || op->code == FLY_OP_MMA_ATOM_CALL ? 2 : 0;
  for (size_t i = 0; i < first && 5 + i < call.operands.count; ++i)
    call.attributes[i].present = call.operands.items[5 + i]->kind == FLY_MEMREF;
  for (size_t i = first; i < FLY_MAX_ATTRIBUTES && op->attributes[i]; ++i)
    if (next < arguments.count)
      call.attributes[i] = attributeFor(s, op->attributes[i], arguments.items[next++]);
    else if (!isOptionalAttribute(op->attributes[i]))
      flyFail(s, "%s also needs its %s", flyWordForOp(op), op->attributes[i]);
  if (next < arguments.count)
    flyFail(s, "%s takes %zu argument%s here, not %zu", flyWordForOp(op), next,
            next == 1 ? "" : "s", arguments.count);
  return call;
}

// What no rule computes is left to fly-layout-lowering.
static const FlyTerm *emitOp(FlySpecializer *s, const FlyCall *call, FlyTerms arguments) {
  FlyBuilder *b = &s->m.builder;
  FlyValueList operands = {0};
  for (size_t i = 0; i < call->operands.count; ++i)
    FLY_PUSH(b->arena, operands,
             call->operands.items[i]->kind == FLY_NUMBER
                 ? flyIrOf(s, arguments.items[i])
                 : flyMaterialize(&s->m, call->operands.items[i]));
  FlyAttribute first = call->attributes[0];
  FlyNamed attribute = {call->op->attributes[0], first.string ? flyStringAttr(b, first.string)
                                                              : flyIntAttr(b, 32, first.integer)};
  MlirValue result =
      flyEmit(b, call->op->name,
              call->results.count ? flyValueType(b, call->results.items[0]) : FLY_NO_TYPE, operands,
              (FlyNamedList){&attribute, first.present});
  return result.ptr ? flyTermOfIr(s, result) : flyNothing();
}

static const FlyTerm *runEffect(FlySpecializer *s, FlyCall *call, FlyTerms arguments) {
  FlyOpCode code = call->op->code;
  const FlyValue *const *operands = call->operands.items;
  if (code == FLY_OP_MAKE_FRAGMENT_LIKE || code == FLY_OP_MMA_MAKE_FRAGMENT)
    return flyTermOfValue(s, flyAllocateRegisters(s, call->results.items[0]->number,
                                                  call->results.items[0]->function->plain));
  if (code == FLY_OP_MEMREF_LOAD)
    return operands[0]->kind == FLY_MEMREF
               ? flyReadElement(s, flyElementAt(&s->m.alg, operands[0], operands[1]->tuple))
               : flyTermOfValue(s, call->results.items[0]);
  if (code == FLY_OP_LOAD_VEC)
    return flyToRegisters(s, flyReadTensor(s, operands[0]), operands[0]->function->plain);
  if (!call->results.count || code == FLY_OP_GET_DYN_SHARED)
    flyRequireDevice(s, flyFormat(&s->m.arena, "use %s", flyWordForOp(call->op)));
  if (code == FLY_OP_MMA_ATOM_CALL && call->operands.count > 5)
    flyFail(s, "scales as operands are for gemm");
  if (code != FLY_OP_COPY && code != FLY_OP_GEMM)
    return emitOp(s, call, arguments);
  (code == FLY_OP_COPY ? flyLowerCopy : flyLowerGemm)(&s->m, call);
  flyCheck(s);
  return flyNothing();
}

// Tuples here may hold anything, and may be empty.
static const FlyTerm *extendTuple(FlySpecializer *s, FlyTerms arguments, bool atFront) {
  FlyTerms parts = {0};
  if (atFront)
    FLY_PUSH(&s->m.arena, parts, arguments.items[1]);
  FLY_FOR_EACH (part, arguments.items[0]->parts)
    FLY_PUSH(&s->m.arena, parts, *part);
  if (!atFront)
    FLY_PUSH(&s->m.arena, parts, arguments.items[1]);
  return flyTupleTerm(s, parts);
}

const FlyTerm *flyCallTypedOp(FlySpecializer *s, const FlyOpInfo *op, FlyTerms given) {
  if ((op->code == FLY_OP_APPEND || op->code == FLY_OP_PREPEND) && given.count == 2 &&
      given.items[0]->kind == FLY_TERM_TUPLE)
    return extendTuple(s, given, op->code == FLY_OP_PREPEND);
  FlyTerms arguments = {0}, results = {0};
  FLY_FOR_EACH (argument, given)
    FLY_PUSH(&s->m.arena, arguments, *argument);
  FlyCall call = callFor(s, op, arguments);
  flyCallInfer(&call);
  flyCheck(s);
  if (!(op->flags & FLY_OP_IS_DATA))
    return runEffect(s, &call, arguments);
  FLY_FOR_EACH (result, call.results)
    FLY_PUSH(&s->m.arena, results, flyTermOfValue(s, *result));
  return results.count == 1 ? results.items[0] : flyTupleTerm(s, results);
}

MlirValue flyLlvmPointerOf(FlySpecializer *s, const FlyTerm *pointer) {
  int64_t space = flyLlvmAddressSpace(pointer->fly->address.space);
  return flyCallTypedOp(s, &flyOps[FLY_OP_TO_LLVM_PTR],
                        FLY_TERMS(pointer, flyIntegerTerm(s, space)))
      ->value;
}
