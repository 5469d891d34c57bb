// Rules of fly.copy and of the two forms of copy call.

#include "Dialect/Calls.h"
#include "Dialect/Rules.h"

#include <inttypes.h>

enum { GFX9_WAVE_SIZE = 64 };

static const FlyLayout *firstLeaf(FlyAlgebra *alg, const FlyLayout *layout) {
  return flyLeaves(alg, flyLayoutCoalesce(alg, layout, NULL)).items[0];
}

bool flyIsContiguous(FlyAlgebra *alg, const FlyValue *tensor) {
  const FlyLayout *merged = flyTupleUnwrap(flyLayoutCoalesce(alg, tensor->function->plain, NULL));
  return tensor->function->kind == FLY_PLAIN_FUNCTION && flyIsLeaf(merged) && merged->isStatic &&
         (merged->n.value == 1 || flyStrideIs(merged, 1));
}

static FlySpace spaceOf(const FlyValue *v) {
  return v->kind == FLY_NUMBER ? FLY_REGISTER : v->address.space;
}

// Instructions that read or write a whole wave's block take one address, which cannot be swizzled.
static void checkPointerSwizzle(FlyAlgebra *alg, const FlyAtomOp *op, const FlyValue *v) {
  FlySwizzle swizzle = v->address.swizzle;
  if (swizzle.mask == 0)
    return;
  if (flyIsTdm(op) || op->family == FLY_TMA ||
      (flyCopyLaneStride(op) && v->address.space == FLY_SHARED))
    flyRefuse(alg, "%s cannot follow the swizzle of this pointer; permute the source instead",
              flyAtomOpText(alg->arena, op));
  else if (swizzle.base < 16 && (8 << swizzle.base) % op->bits)
    flyRefuse(alg,
              "the pointer's swizzle keeps runs of 2^%d bytes together, which an atom of "
              "%" PRId64 " bits does not divide",
              swizzle.base, op->bits);
}

static void checkTdmTile(FlyAlgebra *alg, const FlyAtomOp *op, const FlyValue *global) {
  const FlyLayout *tile = global->function->plain;
  if (tile->leaves != op->rank || flyRank(tile) != op->rank ||
      !flyLayoutShape(alg, tile)->isStatic) {
    flyRefuse(alg, "the global operand needs a flat, static shape of rank %d", (int)op->rank);
    return;
  }
  const FlyLayout *innermost = flyLeaves(alg, tile).items[op->rank - 1];
  if (innermost->stride->isStatic && !flyStrideIs(innermost, 1) && !flyIntIs(innermost->n, 1))
    flyRefuse(alg, "the last mode of the global operand must have stride 1");
  unsigned bits = global->number.bits;
  if (bits != 8 && bits != 16 && bits != 32 && bits != 64)
    flyRefuse(alg, "tdm moves elements of 1, 2, 4 or 8 bytes");
}

// What every copy asks of its two sides, each a memref or a value.
static bool checkSides(FlyAlgebra *alg, const FlyAtomOp *op, const FlyValue *source,
                       const FlyValue *destination) {
  bool inMemory = source->kind == FLY_MEMREF && destination->kind == FLY_MEMREF;
  if (inMemory && !flyNumberSame(source->number, destination->number))
    return flyRefuse(alg, "cannot copy elements of %s to elements of %s",
                     flyNumberText(alg->arena, source->number),
                     flyNumberText(alg->arena, destination->number));
  flyCopyCheckSpaces(alg, op, spaceOf(source), spaceOf(destination));
  checkPointerSwizzle(alg, op, source);
  checkPointerSwizzle(alg, op, destination);
  if (flyIsTdm(op) && !alg->error && flyCheckPlain(alg, source) && flyCheckPlain(alg, destination))
    checkTdmTile(alg, op, source->address.space == FLY_GLOBAL ? source : destination);
  FlyNumber updated = destination->number;
  if (op->element.kind && flyIsFloat(updated) && updated.kind != op->element.kind)
    flyRefuse(alg, "an atomic on %s cannot update elements of %s",
              flyNumberText(alg->arena, op->element), flyNumberText(alg->arena, updated));
  return !alg->error;
}

static void checkPredicateType(FlyAlgebra *alg, const FlyValue *predicate) {
  if (predicate && !flyNumberSame(predicate->number, flyIntNumber(1)))
    flyRefuse(alg, "a predicate must be of i1");
}

static void refuseWidth(FlyAlgebra *alg, const FlyAtomOp *op, int64_t elements, int64_t bits) {
  int64_t total = INT64_MAX;
  flyFoldArith(FLY_MUL, elements, bits, &total);
  flyRefuse(alg, "one call is given %" PRId64 " bits, but the atom moves %" PRId64, total,
            op->bits);
}

// A run-time extent of the leftmost leaf is taken to be the atom's.
static const FlyValue *withStaticShape(FlyAlgebra *alg, const FlyValue *v, int64_t width) {
  const FlyLayout *plain = v->function->plain;
  FlyModes leaves = flyLeaves(alg, plain);
  if (!flyIntIsStatic(leaves.items[0]->n)) {
    leaves.items[0] = flyLayoutLeaf(alg, flyConstant(width), leaves.items[0]->stride);
    v = flyValueWithPlain(alg, v, flyTupleWithLeaves(alg, plain, leaves), NULL);
  }
  if (!flyIntIsStatic(flySize(alg, v->function->plain)))
    flyRefuse(alg, "is unrolled, so it needs a static shape, not %s",
              flyTupleText(alg->arena, flyLayoutShape(alg, plain)));
  return v;
}

// Refuses only what is surely torn: FlyDSL's types often lack the divisor that would prove more.
static bool innerTears(const FlyFunction *f, int64_t width) {
  if (f->kind == FLY_SWIZZLE_FUNCTION)
    return f->swizzle.mask && ((int64_t)1 << f->swizzle.base) < width;
  return f->kind == FLY_COMPOSED_FUNCTION &&
         (innerTears(f->inner, width) || innerTears(f->outer, width));
}

static void checkRuns(FlyAlgebra *alg, const FlyValue *v, int64_t width, const char *side) {
  const FlyLayout *run = firstLeaf(alg, v->function->plain);
  bool even = flyStrideIs(run, 1) && run->n.value % width == 0;
  if (width > 1 && (!even || innerTears(v->function, width)))
    flyRefuse(alg,
              "the atom moves %" PRId64 " consecutive elements, but the %s, %s, does not lie "
              "in such runs",
              width, side, flyFunctionText(alg->arena, v->function));
  flyValueAdvance(alg, v, flyFunctionApply(alg, v->function, flyConstantLeaf(alg, 0)));
}

// Each call of a load into LDS fills a block for the whole wave, whatever the layout says.
static void checkWaveBlocks(FlyAlgebra *alg, const FlyAtomOp *op, const FlyValue *destination,
                            int64_t width) {
  int64_t blockBytes = GFX9_WAVE_SIZE * flyCopyLaneStride(op);
  if (blockBytes == 0)
    return;
  FlyModes leaves = flyLeaves(alg, flyLayoutCoalesce(alg, destination->function->plain, NULL));
  FLY_FOR_EACH (leaf, leaves) {
    int64_t step = flyAbs((*leaf)->stride->n.value);
    bool withinCall = leaf == leaves.items && (*leaf)->n.value == width;
    if (!withinCall && (*leaf)->isStatic && step < 8 * blockBytes / destination->number.bits)
      flyRefuse(alg,
                "each call fills %" PRId64 " bytes of LDS, %" PRId64 " for each lane, so calls "
                "that are closer than that overwrite each other",
                blockBytes, flyCopyLaneStride(op));
  }
}

static const FlyLayout *broadcast(FlyAlgebra *alg, int64_t size) {
  return flyConstantLayout(alg, size, 0);
}

static const FlyLayout *stepsOf(FlyAlgebra *alg, const FlyLayout *predicate, int64_t steps) {
  FlyInt size = flySize(alg, predicate);
  if (flyIntIs(size, 1) && flyStrideIs(flyLeaves(alg, predicate).items[predicate->leaves - 1], 0))
    return broadcast(alg, steps);
  if (!flyIntIs(size, steps))
    flyRefuse(alg, "takes %" PRId64 " steps where its predicate has %s", steps,
              flyTupleText(alg->arena, flyLeaf(alg, size)));
  return predicate;
}

// A layout from the index of an element of `shape` to its predicate. At any level the predicate may
// lack mode 0, which then shares one.
static const FlyLayout *spreadPredicate(FlyAlgebra *alg, const FlyLayout *shape,
                                        const FlyLayout *predicate, int64_t width) {
  shape = flyTupleUnwrap(shape);
  predicate = flyTupleUnwrap(predicate);
  int64_t size = flySize(alg, shape).value;
  if (size <= width)
    return broadcast(alg, size);
  if (flyIsLeaf(shape) && !flyIntIs(flySize(alg, predicate), size))
    return flyPair(alg, broadcast(alg, width), stepsOf(alg, predicate, size / width));
  if (flyIsLeaf(shape))
    return predicate;

  int64_t firstSize = flySize(alg, shape->modes[0]).value;
  if (flyRank(predicate) == shape->count)
    return flyPair(alg, spreadPredicate(alg, shape->modes[0], predicate->modes[0], width),
                   stepsOf(alg, flyTupleTake(alg, predicate, 1, -1), size / firstSize));
  if (flyRank(predicate) + 1 != shape->count && shape->count != 2 && !flyIsLeaf(predicate))
    flyRefuse(alg, "the predicate %s does not fit the shape %s",
              flyTupleText(alg->arena, flyLayoutShape(alg, predicate)),
              flyTupleText(alg->arena, flyLayoutShape(alg, shape)));
  return flyPair(alg, broadcast(alg, firstSize), stepsOf(alg, predicate, size / firstSize));
}

static bool checkSameModes(FlyAlgebra *alg, const FlyLayout *from, const FlyLayout *to) {
  bool same = flyRank(from) == flyRank(to);
  for (unsigned i = 0; same && i < flyRank(from); ++i)
    same = flyIntSame(flySize(alg, flyMode(from, i)), flySize(alg, flyMode(to, i)));
  return same || flyRefuse(alg, "the source shape %s and the destination shape %s differ",
                           flyTupleText(alg->arena, flyLayoutShape(alg, from)),
                           flyTupleText(alg->arena, flyLayoutShape(alg, to)));
}

FlyCopyPlan flyPlanCopy(FlyCall *call) {
  FlyAlgebra *alg = call->alg;
  const FlyAtomOp *op = flyOperand(call, 0)->op;
  FlyCopyPlan plan = {0, 1, flyOperand(call, 1), flyOperand(call, 2), flyOptionalOperand(call, 3)};
  int64_t bits = plan.source->number.bits;
  if (op->bits % bits) {
    flyRefuse(alg, "the atom's %" PRId64 " bits are no whole number of %" PRId64 "-bit elements",
              op->bits, bits);
    return plan;
  }
  plan.width = op->bits / bits;
  plan.source = withStaticShape(alg, plan.source, plan.width);
  plan.destination = withStaticShape(alg, plan.destination, plan.width);
  const FlyLayout *shape = plan.source->function->plain;
  if (alg->error || !checkSameModes(alg, shape, plan.destination->function->plain))
    return plan;

  int64_t size = flySize(alg, shape).value;
  if (size == 0)
    return plan;
  if (flyIsLeaf(flyTupleUnwrap(shape)) ? size != plan.width : size < plan.width)
    refuseWidth(alg, op, size, bits);
  if (size / plan.width > FLY_MAX_UNROLLED)
    flyRefuse(alg, "would be unrolled into %" PRId64 " calls; the limit is %d", size / plan.width,
              FLY_MAX_UNROLLED);
  checkRuns(alg, plan.source, plan.width, "source");
  checkRuns(alg, plan.destination, plan.width, "destination");
  if (plan.predicate && !alg->error) {
    const FlyLayout *spread =
        spreadPredicate(alg, shape, plan.predicate->function->plain, plan.width);
    plan.predicate = flyValueWithPlain(alg, plan.predicate, spread, NULL);
  } else {
    checkWaveBlocks(alg, op, plan.destination, plan.width);
  }
  plan.calls = alg->error ? 0 : size / plan.width;
  return plan;
}

void flyRuleCopy(FlyCall *call) {
  const FlyAtomOp *op = flyOperand(call, 0)->op;
  const FlyValue *source = flyOperand(call, 1), *destination = flyOperand(call, 2);
  checkPredicateType(call->alg, flyOptionalOperand(call, 3));
  if (flyIsTensorMap(op))
    flyPlanTensorMapCopy(call);
  else if (op->family == FLY_TMA)
    flyPlanTmaCopy(call);
  else if (source->kind != FLY_MEMREF || destination->kind != FLY_MEMREF)
    flyRefuse(call->alg, "operand #%d must be a memref", source->kind != FLY_MEMREF ? 1 : 2);
  else if (checkSides(call->alg, op, source, destination) && !flyIsTdm(op))
    flyPlanCopy(call);
}

// The bits that a value or a memref of static shape holds; else -1.
static int64_t bitsHeld(FlyAlgebra *alg, const FlyValue *v) {
  if (v->kind == FLY_NUMBER)
    return flyTotalBits(v->number);
  FlyInt bits = flyIntMul(alg, flySize(alg, v->function->plain), flyConstant(v->number.bits));
  return flyIntIsStatic(bits) && !alg->error ? bits.value : -1;
}

// A call takes only the pointer of an operand in memory. Registers must be just what it moves.
static void checkCall(FlyAlgebra *alg, const FlyAtomOp *op, const FlyValue *source,
                      const FlyValue *destination) {
  if (!checkSides(alg, op, source, destination) || flyIsTdm(op) || op->family == FLY_TMA)
    return;
  const FlyValue *sides[] = {source, destination};
  bool bothLarger = bitsHeld(alg, source) > op->bits && bitsHeld(alg, destination) > op->bits;
  for (size_t i = 0; i < 2; ++i) {
    bool inRegisters = spaceOf(sides[i]) == FLY_REGISTER;
    int64_t bits = bitsHeld(alg, sides[i]);
    if (bothLarger || (inRegisters && bits != -1 && bits != op->bits))
      refuseWidth(alg, op, bits, 1);
    if (sides[i]->kind == FLY_MEMREF && bits == op->bits)
      checkRuns(alg, sides[i], bits / sides[i]->number.bits, i ? "destination" : "source");
  }
}

void flyRuleCopyCall(FlyCall *call) {
  checkPredicateType(call->alg, flyOptionalOperand(call, 3));
  checkCall(call->alg, flyOperand(call, 0)->op, flyOperand(call, 1), flyOperand(call, 2));
}

FlyCopyOperands flyCopyOperands(const FlyCall *call) {
  FlyPath segments = call->attributes[0].list;
  int count = (int)call->operands.count;
  int next = count > 2 && (segments.length != 4 || segments.indices[2]) ? 3 : 2;
  return (FlyCopyOperands){1, next == 3 ? 2 : -1, next < count ? next : -1};
}

void flyRuleCopyCallSsa(FlyCall *call) {
  FlyAlgebra *alg = call->alg;
  FlyCopyOperands at = flyCopyOperands(call);
  const FlyValue *destination = at.destination < 0 ? NULL : flyOperand(call, at.destination);
  const FlyValue *predicate = at.predicate < 0 ? NULL : flyOperand(call, at.predicate);
  checkPredicateType(alg, predicate);
  if (predicate && predicate->kind != FLY_NUMBER)
    flyRefuse(alg, "takes its predicate as a value");
  if (call->written.count) {
    const FlyValue *result = flyWrittenResult(call, FLY_NUMBER, "a scalar or a 1-D vector");
    if (result && destination && !flyValueSame(result, destination))
      flyRefuse(alg, "keeps its destination under a false predicate, so that needs its own type");
    destination = result;
    call->results = call->written;
  } else if (!destination || destination->kind != FLY_MEMREF) {
    flyRefuse(alg, "needs a result, or a memref as its destination");
  }
  if (destination && !alg->error)
    checkCall(alg, flyOperand(call, 0)->op, flyOperand(call, 1), destination);
}
