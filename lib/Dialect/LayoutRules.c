// Rules of the ops on tuples and layouts. Given a tensor or a composed layout, most of them work on
// its plain part and put the result back.

#include "Dialect/Rules.h"

// The tuple, or the plain part.
static const FlyTuple *treeOf(const FlyValue *v) {
  return v->function ? v->function->plain : v->tuple;
}

static const FlyTuple *tree(const FlyCall *call, size_t index) {
  return treeOf(flyOperand(call, index));
}

static const FlyTile *tiler(const FlyCall *call, size_t index) {
  const FlyValue *v = flyOperand(call, index);
  return v->tile ? v->tile : flyTileLeaf(call->alg, v->function->plain);
}

static void returnTuple(FlyCall *call, const FlyTuple *tuple) {
  flyReturn(call, flyTupleValue(call->alg, tuple));
}

static void returnLayout(FlyCall *call, const FlyLayout *layout) {
  flyReturn(call, flyLayoutValue(call->alg, layout));
}

// Operand 0 with another tree.
static void returnLifted(FlyCall *call, const FlyTuple *result) {
  const FlyValue *v = flyOperand(call, 0);
  flyReturn(call, v->function ? flyValueWithPlain(call->alg, v, result, NULL)
                              : flyTupleValue(call->alg, result));
}

static void returnInteger(FlyCall *call, FlyInt n, unsigned bits) {
  flyReturn(call, flyValueKeep(call->alg, (FlyValue){FLY_NUMBER, flyIntNumber(bits), n}));
}

void flyRuleStatic(FlyCall *call) {
  if (call->written.count == 1 && flyValueIsStatic(call->written.items[0]))
    flyReturn(call, call->written.items[0]);
  else
    flyRefuse(call->alg, "must yield a Fly type that has no run-time parts");
}

void flyRuleMakeTuple(FlyCall *call) {
  FlyAlgebra *alg = call->alg;
  const FlyValue *type = flyWrittenResult(call, FLY_INT_TUPLE, "an int tuple");
  if (!type)
    return;
  FlyModes leaves = flyLeaves(alg, type->tuple);
  size_t used = 0;
  FLY_FOR_EACH (leaf, leaves) {
    const FlyValue *operand = (*leaf)->isStatic ? NULL : flyOptionalOperand(call, used++);
    if (!operand)
      continue;
    FlyInt n = (*leaf)->n;
    if (operand->number.bits != n.width)
      flyRefuse(alg, "operand #%zu is an i%u, but its leaf %s has %u bits", used - 1,
                operand->number.bits, flyTupleText(alg->arena, *leaf), n.width);
    n.handle = operand->integer.handle;
    *leaf = flyBasisLeaf(alg, n, (*leaf)->basis);
  }
  if (used != call->operands.count)
    flyRefuse(alg, "needs an operand for each of the %zu run-time leaves of %s, but has %zu", used,
              flyTupleText(alg->arena, type->tuple), call->operands.count);
  returnTuple(call, flyTupleWithLeaves(alg, type->tuple, leaves));
}

void flyRuleMakeLayout(FlyCall *call) {
  FlyAlgebra *alg = call->alg;
  const FlyTuple *first = tree(call, 0);
  switch (call->op->code) {
  case FLY_OP_MAKE_LAYOUT:
    return returnLayout(call, flyLayout(alg, first, tree(call, 1)));
  case FLY_OP_MAKE_ORDERED_LAYOUT:
    return returnLayout(call, flyLayoutOrdered(alg, first, tree(call, 1)));
  case FLY_OP_MAKE_LAYOUT_LIKE:
    return returnLayout(call, flyLayoutLike(alg, first));
  case FLY_OP_MAKE_IDENTITY_LAYOUT:
    return returnLayout(call, flyLayoutIdentity(alg, first));
  default:
    return returnLayout(call, flyLayoutFragment(alg, first));
  }
}

void flyRuleMakeComposed(FlyCall *call) {
  const FlyFunction *inner = flyOperand(call, 0)->function, *outer = flyOperand(call, 2)->function;
  flyReturn(call, flyFunctionValue(call->alg,
                                   flyComposedFunction(call->alg, inner, tree(call, 1), outer)));
}

void flyRuleGetScalar(FlyCall *call) {
  const FlyTuple *leaf = flyTupleUnwrap(tree(call, 0));
  if (!flyIsLeaf(leaf))
    flyRefuse(call->alg, "needs a tuple with one leaf");
  returnInteger(call, leaf->n, flyIntWidth(leaf->n));
}

void flyRuleGetLeaves(FlyCall *call) {
  FlyModes leaves = flyLeaves(call->alg, tree(call, 0));
  FLY_FOR_EACH (leaf, leaves)
    if (!call->attributes[0].integer || !(*leaf)->isStatic)
      returnInteger(call, (*leaf)->n, flyIntWidth((*leaf)->n));
}

void flyRuleGetPart(FlyCall *call) {
  FlyAlgebra *alg = call->alg;
  const FlyValue *v = flyOperand(call, 0);
  switch (call->op->code) {
  case FLY_OP_GET_SHAPE:
    return returnTuple(call, flyLayoutShape(alg, treeOf(v)));
  case FLY_OP_GET_STRIDE:
    flyCheckPlain(alg, v);
    return returnTuple(call, flyLayoutStride(alg, treeOf(v)));
  case FLY_OP_GET_LAYOUT:
    return flyReturn(call, flyFunctionValue(alg, v->function));
  case FLY_OP_GET_ITER:
    return flyReturn(call, flyIteratorOf(alg, v));
  case FLY_OP_COMPOSED_GET_INNER:
    return flyReturn(call, flyFunctionValue(alg, v->function->inner));
  case FLY_OP_COMPOSED_GET_OFFSET:
    return returnTuple(call, v->function->offset);
  default:
    return flyReturn(call, flyFunctionValue(alg, v->function->outer));
  }
}

void flyRuleTupleArith(FlyCall *call) {
  returnTuple(call, flyTupleArith(call->alg, call->op->variant, tree(call, 0), tree(call, 1)));
}

void flyRuleCeilDiv(FlyCall *call) {
  returnTuple(call, flyTupleCeilDiv(call->alg, tree(call, 0), tree(call, 1), call->op->variant));
}

void flyRuleCompare(FlyCall *call) {
  bool less = call->op->code == FLY_OP_ELEM_LESS;
  returnInteger(
      call, (less ? flyTupleAllLess : flyTupleEqual)(call->alg, tree(call, 0), tree(call, 1)), 1);
}

void flyRuleMeasure(FlyCall *call) {
  FlyAlgebra *alg = call->alg;
  const FlyTuple *t = tree(call, 0);
  switch (call->op->code) {
  case FLY_OP_PRODUCT_EACH:
    return returnTuple(call, flyTupleProductEach(alg, t));
  case FLY_OP_PRODUCT_LIKE:
    return returnTuple(call, flyTupleProductLike(alg, t, tree(call, 1)));
  case FLY_OP_COSHAPE:
    return returnTuple(call, flyLayoutCoshape(alg, t));
  case FLY_OP_COSIZE:
    return returnTuple(call, flyLeaf(alg, flyLayoutCosize(alg, t)));
  case FLY_OP_COPROFILE:
    return returnTuple(call, flyLayoutCoprofile(alg, t));
  default:
    return returnTuple(call, flyLeaf(alg, flySize(alg, t)));
  }
}

void flyRuleRearrange(FlyCall *call) {
  FlyAlgebra *alg = call->alg;
  const FlyTuple *t = tree(call, 0);
  const FlyAttribute *first = &call->attributes[0], *second = &call->attributes[1];
  switch (call->op->code) {
  case FLY_OP_GET:
    return returnLifted(call, flyTupleGet(alg, t, first->list));
  case FLY_OP_TAKE:
    return returnLifted(call, flyTupleTake(alg, t, first->integer, second->integer));
  case FLY_OP_SELECT:
    return returnLifted(call, flyTupleSelect(alg, t, first->list));
  case FLY_OP_GROUP:
    return returnLifted(call, flyTupleGroup(alg, t, first->integer, second->integer));
  case FLY_OP_DICE:
    return returnLifted(call, flyTupleDice(alg, t, tree(call, 1)));
  case FLY_OP_TILE_TO_SHAPE:
    return returnLifted(call, flyLayoutTileToShape(alg, t, tree(call, 1), tree(call, 2)));
  default:
    return returnLifted(call,
                        flyLayoutCoalesce(alg, t, call->operands.count > 1 ? tree(call, 1) : NULL));
  }
}

void flyRulePad(FlyCall *call) {
  const FlyTuple *t = tree(call, 0), *mode = tree(call, 1);
  if (flyHasStrides(t) != flyHasStrides(mode)) {
    flyRefuse(call->alg, "cannot put an int tuple and a layout together");
    return;
  }
  int64_t rank = call->attributes[0].present ? call->attributes[0].integer : flyRank(t) + 1;
  returnLifted(call, flyTuplePad(call->alg, t, mode, rank, call->op->variant));
}

void flyRuleSlice(FlyCall *call) {
  FlyAlgebra *alg = call->alg;
  const FlyValue *v = flyOperand(call, 0);
  const FlyTuple *coord = tree(call, 1), *kept = flyTupleSlice(alg, treeOf(v), coord);
  if (v->kind == FLY_INT_TUPLE || v->kind == FLY_LAYOUT || coord->isNone)
    returnLifted(call, kept);
  else
    flyReturn(call, flyValueWithPlain(alg, v, kept, flyLayoutApply(alg, treeOf(v), coord)));
}

void flyRuleEvaluate(FlyCall *call) {
  FlyAlgebra *alg = call->alg;
  const FlyTuple *x = tree(call, 0);
  const FlyFunction *f = flyOperand(call, 1)->function;
  switch (call->op->code) {
  case FLY_OP_CRD2IDX:
    return returnTuple(call, flyFunctionApply(alg, f, x));
  case FLY_OP_IDX2CRD:
    return returnTuple(call, flyLayoutCoordinate(alg, f->plain, x));
  case FLY_OP_GET_FLAT_COORD:
    return returnTuple(call, flyLayoutFlatCoordinate(alg, f->plain, x));
  default:
    return returnTuple(call, flyLayoutLinearCoordinate(alg, f->plain, x));
  }
}

// A tile has no operands, so a run-time leaf in it stands for nothing.
static bool checkTile(FlyAlgebra *alg, const FlyTile *tile) {
  for (unsigned i = 0; i < tile->count; ++i)
    checkTile(alg, tile->modes[i]);
  if (tile->leaf && !tile->leaf->isStatic)
    flyRefuse(alg, "a tile cannot hold run-time values");
  return !alg->error;
}

static bool checkTiler(FlyCall *call) {
  const FlyTile *tile = flyOperand(call, 1)->tile;
  return !tile || checkTile(call->alg, tile);
}

void flyRuleComposition(FlyCall *call) {
  if (checkTiler(call))
    returnLifted(call, flyLayoutComposeTile(call->alg, tree(call, 0), tiler(call, 1)));
}

void flyRuleDivide(FlyCall *call) {
  if (checkTiler(call))
    returnLifted(call,
                 flyLayoutDivide(call->alg, tree(call, 0), tiler(call, 1), call->op->variant));
}

void flyRuleProduct(FlyCall *call) {
  returnLifted(call, flyLayoutProduct(call->alg, tree(call, 0), tree(call, 1), call->op->variant));
}

void flyRuleBlockedProduct(FlyCall *call) {
  returnLifted(call,
               flyLayoutBlockedProduct(call->alg, tree(call, 0), tree(call, 1), call->op->variant));
}

void flyRuleInvert(FlyCall *call) {
  FlyAlgebra *alg = call->alg;
  const FlyLayout *layout = tree(call, 0);
  flyCheckPlain(alg, flyOperand(call, 0));
  if (call->op->code == FLY_OP_RIGHT_INVERSE)
    return returnLayout(call, flyLayoutRightInverse(alg, layout));
  if (call->op->code == FLY_OP_LEFT_INVERSE)
    return returnLayout(call, flyLayoutLeftInverse(alg, layout));
  const FlyTuple *size = call->operands.count > 1 ? tree(call, 1) : NULL;
  if (size && !flyIsInteger(size))
    flyRefuse(alg, "the size to fill must be one integer");
  returnLayout(call,
               flyLayoutComplement(alg, layout, size ? size->n : flyLayoutCosize(alg, layout)));
}

void flyRuleRecastLayout(FlyCall *call) {
  const FlyFunction *f =
      flyFunctionRecast(call->alg, flyOperand(call, 0)->function, call->attributes[1].integer,
                        call->attributes[0].integer);
  flyReturn(call, flyFunctionValue(call->alg, f));
}

void flyRulePrint(FlyCall *call) {
  const char *format = call->attributes[0].string;
  size_t places = 0;
  for (const char *at = format; at && (at = strstr(at, "{}")); at += 2)
    ++places;
  if (places > call->operands.count)
    flyRefuse(call->alg, "has %zu places in its format, but %zu values", places,
              call->operands.count);
}

void flyRuleAssume(FlyCall *call) { call->results = call->written; }
