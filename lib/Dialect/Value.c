#include "Dialect/Value.h"

#include <inttypes.h>

const FlyValue *flyValueKeep(FlyAlgebra *alg, FlyValue value) {
  return flyArenaCopy(alg->arena, &value, sizeof value);
}

const FlyValue *flyTupleValue(FlyAlgebra *alg, const FlyTuple *tuple) {
  return flyValueKeep(alg, (FlyValue){FLY_INT_TUPLE, .tuple = tuple});
}

const FlyValue *flyFunctionValue(FlyAlgebra *alg, const FlyFunction *function) {
  static const FlyKind kinds[] = {[FLY_PLAIN_FUNCTION] = FLY_LAYOUT,
                                  [FLY_COMPOSED_FUNCTION] = FLY_COMPOSED_LAYOUT,
                                  [FLY_SWIZZLE_FUNCTION] = FLY_SWIZZLE,
                                  [FLY_COORD_SWIZZLE_FUNCTION] = FLY_COORD_SWIZZLE};
  return flyValueKeep(alg, (FlyValue){kinds[function->kind], .function = function});
}

const FlyValue *flyLayoutValue(FlyAlgebra *alg, const FlyLayout *layout) {
  return flyFunctionValue(alg, flyPlainFunction(alg, layout));
}

const FlyValue *flyNumberValue(FlyAlgebra *alg, FlyNumber number) {
  return flyValueKeep(alg, (FlyValue){FLY_NUMBER, number, {1, number.bits == 64 ? 64 : 32}});
}

const FlyValue *flyPointerValue(FlyAlgebra *alg, FlyNumber element, FlySpace space) {
  return flyValueKeep(alg, (FlyValue){FLY_POINTER, element,
                                      .address = {space, NULL, flyDefaultAlignment(element)}});
}

const FlyValue *flyViewValue(FlyAlgebra *alg, const FlyValue *iterator, const FlyFunction *layout) {
  FlyValue view = *iterator;
  view.kind = flyHasAddress(iterator) ? FLY_MEMREF : FLY_COORD_TENSOR;
  view.function = layout;
  return flyValueKeep(alg, view);
}

const FlyValue *flyIteratorOf(FlyAlgebra *alg, const FlyValue *tensor) {
  FlyValue iterator = *tensor;
  iterator.kind = flyHasAddress(tensor) ? FLY_POINTER : FLY_INT_TUPLE;
  iterator.function = NULL;
  return flyValueKeep(alg, iterator);
}

const FlyValue *flyAtomOf(FlyAlgebra *alg, const FlyValue *tiled) {
  return flyValueKeep(alg, (FlyValue){flyIsMma(tiled->op) ? FLY_MMA_ATOM : FLY_COPY_ATOM,
                                      .op = tiled->op, .valueBits = tiled->valueBits,
                                      .handle = tiled->handle});
}

const FlyTile *flyDefaultPermutation(FlyAlgebra *alg) {
  const FlyTuple *untouched[] = {flyNone(), flyNone(), flyNone()};
  return flyTileOf(alg, (FlyModes){untouched, 3, 3});
}

bool flyValueIsStatic(const FlyValue *v) {
  if (!flyIsFlyValue(v) || flyHasAddress(v))
    return false;
  if (v->op)
    return v->kind == FLY_ATOM_OP || flyFieldCount(v->op) == 0;
  return (!v->tuple || v->tuple->isStatic) && (!v->function || v->function->isStatic);
}

static bool sameAddress(const FlyAddress *a, const FlyAddress *b) {
  return a->space == b->space && a->alignment == b->alignment &&
         memcmp(&a->swizzle, &b->swizzle, sizeof a->swizzle) == 0 &&
         (a->space != FLY_OTHER_SPACE || strcmp(a->otherSpace, b->otherSpace) == 0);
}

bool flyValueSame(const FlyValue *a, const FlyValue *b) {
  if (a->kind == FLY_LLVM_POINTER)
    return b->kind == FLY_LLVM_POINTER && flyIntSame(a->integer, b->integer);
  return a->kind == b->kind && flyNumberSame(a->number, b->number) &&
         flyTupleSame(a->tuple, b->tuple) && flyFunctionSame(a->function, b->function) &&
         flyTileSame(a->tile, b->tile) && sameAddress(&a->address, &b->address) &&
         flyAtomOpSame(a->op, b->op) && a->valueBits == b->valueBits;
}

static bool tileIsStatic(const FlyTile *tile) {
  for (unsigned i = 0; i < tile->count; ++i)
    if (!tileIsStatic(tile->modes[i]))
      return false;
  return !tile->leaf || tile->leaf->isStatic;
}

static bool checkTiled(FlyAlgebra *alg, const FlyValue *v, unsigned rank, const char *modes) {
  const FlyLayout *layout = v->function->plain;
  if (!layout->isStatic || layout->count != rank || flySize(alg, layout).value == 0)
    return flyRefuse(alg, "%s must be a static layout of %s that is not empty",
                     flyTupleText(alg->arena, layout), modes);
  return tileIsStatic(v->tile) || flyRefuse(alg, "a tile cannot hold run-time values");
}

static bool checkAddress(FlyAlgebra *alg, const FlyValue *v) {
  int64_t least = flyDefaultAlignment(v->number);
  if (v->address.alignment % least)
    return flyRefuse(alg, "the alignment of %s must be a multiple of %" PRId64 ", not %" PRId64,
                     flyNumberText(alg->arena, v->number), least, v->address.alignment);
  return true;
}

bool flyValueCheck(FlyAlgebra *alg, const FlyValue *v) {
  if (alg->error)
    return false;
  if (flyHasAddress(v))
    return checkAddress(alg, v);
  if (v->kind == FLY_COPY_ATOM && v->op->family != FLY_TDM &&
      (v->valueBits == 0 || v->op->bits % v->valueBits))
    return flyRefuse(alg,
                     "the %" PRId64 " bits of %s are no whole number of %" PRId64 "-bit values",
                     v->op->bits, flyAtomOpText(alg->arena, v->op), v->valueBits);
  if (v->kind == FLY_TILED_COPY)
    return checkTiled(alg, v, 2, "(thread, value)");
  if (v->kind != FLY_TILED_MMA || !checkTiled(alg, v, 3, "(M, N, K)"))
    return !alg->error;
  if (v->tile->count > 3)
    return flyRefuse(alg, "a permutation has three modes at most");
  // Each wave must find its own place in the arrangement.
  const FlyLayout *layout = v->function->plain;
  FlyAlgebra trial = {alg->arena};
  const FlyLayout *inverse = flyLayoutLeftInverse(&trial, layout);
  bool distinct = !trial.error && flySize(&trial, inverse).value >= flySize(&trial, layout).value;
  FlyModes leaves = flyLeaves(alg, layout);
  FLY_FOR_EACH (leaf, leaves)
    distinct &= flyIntIs((*leaf)->n, 1) || !flyStrideIs(*leaf, 0);
  return distinct || flyRefuse(alg, "the arrangement %s does not give each atom its own number",
                               flyTupleText(alg->arena, layout));
}

static int64_t alignmentAfter(const FlyValue *v, FlyInt offset) {
  if (flyIntIs(offset, 0))
    return v->address.alignment;
  int64_t bits = v->number.bits, least = flyDefaultAlignment(v->number);
  int64_t elements = flyGcd(8 * v->address.alignment / bits, offset.value);
  if (8 % bits == 0 || bits % 8 == 0)
    return (elements * bits + 7) / 8;
  // Elements that straddle bytes: go by the bits that the offset is known to be a multiple of.
  int64_t alignedBits = 8 * v->address.alignment;
  int64_t bytes = flyGcd(alignedBits, flyAbs(offset.value) % alignedBits * bits) / 8;
  return bytes && bytes % least == 0 ? bytes : least;
}

const FlyValue *flyValueAdvance(FlyAlgebra *alg, const FlyValue *v, const FlyTuple *offset) {
  FlyValue moved = *v;
  if (!flyHasAddress(v)) {
    moved.tuple = flyTupleArith(alg, FLY_ADD, v->tuple, offset);
    return flyValueKeep(alg, moved);
  }
  if (!flyIsInteger(offset))
    flyRefuse(alg, "a pointer moves by an integer, not by %s", flyTupleText(alg->arena, offset));
  moved.address.alignment = alignmentAfter(v, offset->n);
  // Offsets that each fit in 32 bits may add up to more, where the addresses have room for that.
  bool wide = v->address.space != FLY_SHARED && v->address.space != FLY_REGISTER &&
              v->address.space != FLY_BUFFER;
  moved.address.offset =
      flyIntAdd(alg, v->address.offset, wide ? flyIntWiden(alg, offset->n) : offset->n);
  return flyValueKeep(alg, moved);
}

const FlyValue *flyValueWithPlain(FlyAlgebra *alg, const FlyValue *v, const FlyLayout *plain,
                                  const FlyTuple *offset) {
  bool movesIterator = offset && v->function->kind == FLY_PLAIN_FUNCTION && v->kind != FLY_LAYOUT;
  FlyValue result = *(movesIterator ? flyValueAdvance(alg, v, offset) : v);
  result.function = flyFunctionWithPlain(alg, v->function, plain, offset);
  return flyValueKeep(alg, result);
}
