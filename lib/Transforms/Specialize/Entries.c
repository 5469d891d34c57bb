// fly.entry: a host function that checks its arguments before it runs its body.
//
// An argument's type is evaluated like any expression. A name that it mentions first stands for a
// placeholder, which is then solved for from the leaf in which it appears as `K * %n + c`. Every
// run-time leaf that the caller passed is checked against what the type says that it is.

#include "Transforms/Specialize/Modules.h"
#include "Transforms/Specialize/Specializer.h"

enum { DEFAULT_ALIGNMENT = 16, MAX_ALIGNMENT = 1 << 30 };

// Its value is (leaf - c) / K, by two ops whose operands are set once it is solved for.
typedef struct Dimension {
  const FlyNode *mention;
  const FlyTerm *term;
  MlirOperation subtract, divide;
  bool isSolved;
} Dimension;

typedef struct FlyDimensions {
  MlirOperation entry;
  MlirBlock body;
  FLY_ARRAY(Dimension) list;
  FLY_ARRAY(const char *) names; // of the entry's block arguments, once a message needs them
} Dimensions;

static const char *nameOf(FlySpecializer *s, const FlyNode *mention) {
  MlirStringRef name = flyValueNameIn(s->dimensions->entry, mention->integer);
  return flyArenaString(&s->m.arena, name.data, name.length);
}

static MlirValue valueOf(FlySpecializer *s, const FlyNode *mention) {
  return mlirBlockGetArgument(flyBodyOf(s->dimensions->entry), mention->integer);
}

const FlyTerm *flyNewDimension(FlySpecializer *s, const FlyNode *name, unsigned width) {
  FlyBuilder *b = &s->m.builder;
  flyGoToNode(s, name, (FlyTerms){0});
  if (b->block.ptr != s->dimensions->body.ptr)
    flyFail(s, "%%%s cannot be bound under a run-time condition", nameOf(s, name));
  MlirValue unknown = flyEmitPoison(b, flyIntType(b, width));
  MlirValue difference = flyEmitBinary(b, "arith.subi", unknown, unknown);
  MlirValue value = flyEmitBinary(b, "arith.divsi", difference, unknown);
  const FlyTerm *term = flyTermOfKnownIr(s, value, flyAllBits(width - 1), 1);
  FLY_PUSH(b->arena, s->dimensions->list,
           {name, term, flyDefiningOp(difference), flyDefiningOp(value)});
  flyBind(s, valueOf(s, name), term);
  return term;
}

// Returns the dimension that the leaf gives a value to, if any.
static Dimension *solve(FlySpecializer *s, FlyInt leaf, MlirValue passed) {
  FlyBuilder *b = &s->m.builder;
  const FlyExpr *e;
  int64_t addend = flyExprSplit(leaf.handle, &e), factor = 1;
  if (e && e->kind == FLY_EXPR_ARITH && e->op == FLY_MUL && e->rhs->kind == FLY_EXPR_CONSTANT) {
    factor = e->rhs->constant;
    e = e->lhs;
  }
  FLY_FOR_EACH (dimension, s->dimensions->list) {
    if (dimension->isSolved || !e || factor <= 0 || e->input != flyResultOf(dimension->divide).ptr)
      continue;
    mlirOperationSetOperand(dimension->subtract, 0, passed);
    mlirOperationSetOperand(dimension->subtract, 1, flyEmitInt(b, leaf.width, addend));
    mlirOperationSetOperand(dimension->divide, 1, flyEmitInt(b, leaf.width, factor));
    dimension->isSolved = true;
    return dimension;
  }
  return NULL;
}

// The extents or the strides that the caller passed. They are read before any placeholder.
static FlyTerms passedLeaves(FlySpecializer *s, MlirValue memref, const FlyTuple *tuple,
                             const char *getter) {
  FlyBuilder *b = &s->m.builder;
  FlyModes leaves = flyLeaves(&s->m.alg, tuple);
  FlyTypeList types = {0};
  FLY_FOR_EACH (leaf, leaves)
    FLY_PUSH(b->arena, types, flyIntType(b, flyIntWidth((*leaf)->n)));
  flyInsertAtStart(b, s->dimensions->body);
  MlirValue whole = flyEmit(b, getter, flyValueType(b, flyTupleValue(&s->m.alg, tuple)),
                            FLY_VALUES(memref), FLY_NO_NAMED);
  MlirOperation op = flyCreate(b, "fly.get_leaves", types, FLY_VALUES(whole), FLY_NO_NAMED, 0);
  flyInsertAtEnd(b, s->dimensions->body);
  FlyTerms terms = {FLY_NEW_ARRAY(b->arena, const FlyTerm *, leaves.count), leaves.count,
                    leaves.count};
  for (size_t i = 0; i < leaves.count; ++i)
    terms.items[i] = leaves.items[i]->isStatic
                         ? flyIntegerTerm(s, leaves.items[i]->n.value)
                         : flyTermOfIr(s, mlirOperationGetResult(op, (intptr_t)i));
  return terms;
}

typedef struct Argument {
  const FlyNode *name, *type;
  const char *label;
} Argument;

static const FlyTerm *compare(FlySpecializer *s, FlyNodeKind op, const FlyTerm *a, int64_t b) {
  return flyOperate(s, (int)op, a, flyIntegerTerm(s, b));
}

static const char *typeText(FlySpecializer *s, Argument argument) {
  Dimensions *all = s->dimensions;
  while ((intptr_t)all->names.count < mlirBlockGetNumArguments(flyBodyOf(all->entry))) {
    const char *name = nameOf(s, &(FlyNode){.integer = (int64_t)all->names.count});
    FLY_PUSH(&s->m.arena, all->names, flyFormat(&s->m.arena, "%%%s", name));
  }
  FlyText text = {&s->m.arena};
  flyNodePrint(&text, argument.type, all->names.items);
  return flyTextString(&text);
}

static void checkLeaf(FlySpecializer *s, Argument argument, const char *what, size_t position,
                      FlyInt leaf, const FlyTerm *passed, const FlyTerm *isExempt) {
  if (flyIntIsStatic(leaf))
    return;
  const Dimension *solved = solve(s, leaf, flyIrOf(s, passed));
  const FlyTerm *holds = flyOperate(s, FLY_NODE_EQUAL, passed, flyTermOfInt(s, leaf));
  holds = flyOperate(s, FLY_NODE_AND, holds,
                     compare(s, FLY_NODE_AT_LEAST, solved ? solved->term : passed, 0));
  flyEmitAssert(s, flyOperate(s, FLY_NODE_OR, holds, isExempt),
                flyFormat(&s->m.arena, "%s has in dimension %zu a %s that %s %s", argument.label,
                          position, what,
                          solved ? "is not possible for" : "disagrees with the other sizes in",
                          typeText(s, argument)));
}

static void checkLayout(FlySpecializer *s, Argument argument, MlirValue memref,
                        const FlyLayout *layout) {
  FlyAlgebra *alg = &s->m.alg;
  FlyModes leaves = flyLeaves(alg, layout);
  FlyTerms extents = passedLeaves(s, memref, flyLayoutShape(alg, layout), "fly.get_shape");
  FlyTerms strides = passedLeaves(s, memref, flyLayoutStride(alg, layout), "fly.get_stride");
  const FlyTerm *never = flyBooleanTerm(s, false), *isEmpty = never;
  bool isWide = flyLayoutKnownSpan(layout) > INT32_MAX;
  for (size_t i = 0; i < leaves.count; ++i) {
    checkLeaf(s, argument, "size", i, leaves.items[i]->n, extents.items[i], never);
    isEmpty = flyOperate(s, FLY_NODE_OR, isEmpty, compare(s, FLY_NODE_EQUAL, extents.items[i], 0));
    isWide |= leaves.items[i]->n.width == 64 || leaves.items[i]->stride->n.width == 64;
  }
  const FlyTerm *span = flyIntegerTerm(s, 0);
  for (size_t i = 0; i < leaves.count; ++i) {
    // A stride that is never stepped may be anything.
    const FlyTerm *isUnused = compare(s, FLY_NODE_EQUAL, extents.items[i], 1);
    checkLeaf(s, argument, "stride", i, leaves.items[i]->stride->n, strides.items[i],
              flyOperate(s, FLY_NODE_OR, isEmpty, isUnused));
    const FlyTerm *steps = flyConvert(s, extents.items[i], flyFloatNumber(FLY_F64));
    steps =
        flyOperate(s, FLY_NODE_MULTIPLY, compare(s, FLY_NODE_SUBTRACT, steps, 1), strides.items[i]);
    span = flyOperate(s, FLY_NODE_ADD, span, steps);
  }
  if (!isWide)
    flyEmitAssert(
        s, flyOperate(s, FLY_NODE_OR, isEmpty, compare(s, FLY_NODE_LESS, span, INT32_MAX)),
        flyFormat(alg->arena, "%s spans 2^31 elements or more, which needs an i64 in its type",
                  argument.label));
}

static const FlyTerm *addTensor(FlySpecializer *s, Argument argument, const FlyTerm *type,
                                int64_t alignment) {
  FlyBuilder *b = &s->m.builder;
  FlyAlgebra *alg = &s->m.alg;
  const FlyFunction *layout = type->fly->function;
  if (!flyIsInteger(flyFunctionApply(alg, layout, flyConstantLeaf(alg, 0))) ||
      (layout->kind != FLY_PLAIN_FUNCTION && !layout->isStatic))
    flyFailKind(s, "an argument's layout", "of integers, and static if it is composed", type);
  FlyValue pointer = *flyPointerValue(alg, type->type, FLY_GLOBAL);
  pointer.address.alignment = alignment;
  flyValueCheck(alg, &pointer);
  flyCheck(s);
  MlirValue memref = mlirBlockAddArgument(
      s->dimensions->body, flyValueType(b, flyViewValue(alg, &pointer, layout)), b->location);
  MlirValue base =
      flyEmit(b, "fly.get_iter", flyValueType(b, &pointer), FLY_VALUES(memref), FLY_NO_NAMED);
  pointer.handle = base.ptr;
  const FlyTerm *address =
      flyTermOfIr(s, flyEmit(b, "fly.ptrtoint", flyIntType(b, 64), FLY_VALUES(base), FLY_NO_NAMED));
  flyEmitAssert(
      s, compare(s, FLY_NODE_EQUAL, compare(s, FLY_NODE_MOD, address, alignment), 0),
      flyFormat(b->arena, "%s is not aligned to %lld bytes", argument.label, (long long)alignment));
  if (!layout->isStatic)
    checkLayout(s, argument, memref, layout->plain);
  return flyTermOfValue(s, flyViewValue(alg, &pointer, layout));
}

static int64_t evaluateAlignment(FlySpecializer *s, const FlyNode *tree) {
  const FlyTerm *t = flyEvaluate(s, tree);
  flyGoToNode(s, tree, (FlyTerms){0});
  if (t->kind != FLY_TERM_INTEGER || !flyIsPowerOfTwo(t->integer.value) ||
      t->integer.value > MAX_ALIGNMENT)
    flyFailKind(s, "an alignment", "a static power of two", t);
  return t->integer.value;
}

// False if the argument is left out.
static bool addArgument(FlySpecializer *s, FlyNodes parts) {
  FlyBuilder *b = &s->m.builder;
  Argument argument = {parts.items[0], parts.items[1],
                       flyFormat(b->arena, "argument %s of '%s'", nameOf(s, parts.items[0]),
                                 flySymbolOf(s->dimensions->entry))};
  const FlyTerm *type = flyEvaluate(s, argument.type), *t = type;
  int64_t alignment = parts.count > 2 ? evaluateAlignment(s, parts.items[2]) : DEFAULT_ALIGNMENT;
  flyGoToNode(s, argument.name, (FlyTerms){0});
  if (type->kind == FLY_TERM_TYPE && type->fly)
    t = addTensor(s, argument, type, alignment);
  else if (type->kind == FLY_TERM_TYPE && parts.count == 2)
    t = flyTermOfIr(
        s, mlirBlockAddArgument(s->dimensions->body, flyNumberType(b, type->type), b->location));
  else if (!flyIsNothing(type))
    flyFailKind(s, "an argument's type",
                parts.count > 2 ? "a tensor's, to be aligned" : "a scalar's, a tensor's or ()",
                type);

  const FlyTerm *earlier = flyBoundTo(s, valueOf(s, argument.name));
  if (earlier && !flyIsIntegral(t))
    flyFail(s, "%%%s is used as a size before it is declared", nameOf(s, argument.name));
  if (earlier)
    flyEmitAssert(s, flyOperate(s, FLY_NODE_EQUAL, t, earlier),
                  flyFormat(b->arena, "%s disagrees with the size of that name", argument.label));
  flyBind(s, valueOf(s, argument.name), earlier ? earlier : t);
  FLY_FOR_EACH (dimension, s->dimensions->list)
    if (!dimension->isSolved) {
      flyGoToNode(s, dimension->mention, (FlyTerms){0});
      flyFail(s,
              "a size must first appear in a leaf of the form K * %%%s + c, or K * i64(%%%s) + c",
              nameOf(s, dimension->mention), nameOf(s, dimension->mention));
    }
  return !flyIsNothing(type);
}

void flySpecializeEntry(FlySpecializer *s, MlirOperation entry) {
  FlyBuilder *b = &s->m.builder;
  MlirLocation location = mlirOperationGetLocation(entry);
  s->frame = (FlyFrame){++s->frames, .statement = flyStatementOf(s, entry)};
  s->side = FLY_ON_HOST;
  flyGoTo(s, (FlySite){location});
  flyInsertAtEnd(b, s->output);
  MlirOperation function = flyCreate(b, "func.func", (FlyTypeList){0}, FLY_NO_VALUES,
                                     FLY_NAMED({"sym_name", flyAttributeOf(entry, "sym_name")}), 1);
  s->dimensions = FLY_NEW(b->arena, Dimensions);
  *s->dimensions = (Dimensions){entry, flyAddBlock(mlirOperationGetRegion(function, 0))};
  flyInsertAtEnd(b, s->dimensions->body);

  FLY_ARRAY(MlirAttribute) names = {0};
  FLY_FOR_EACH (argument, s->frame.statement->trees[0]->parts)
    if (addArgument(s, (*argument)->parts))
      FLY_PUSH(b->arena, names, flyStringAttr(b, nameOf(s, (*argument)->parts.items[0])));
  s->stream = mlirBlockAddArgument(s->dimensions->body,
                                   mlirTypeParseGet(b->context, flyStringRef("!gpu.async.token")),
                                   location);
  flySetSignatureFromBody(b->arena, function);
  flySetAttribute(function, FLY_ARGUMENT_NAMES,
                  mlirArrayAttrGet(b->context, (intptr_t)names.count, names.items));

  flyRunBlock(s, flyBodyOf(entry));
  b->location = location;
  flyEmit(b, "func.return", FLY_NO_TYPE, FLY_NO_VALUES, FLY_NO_NAMED);
}
