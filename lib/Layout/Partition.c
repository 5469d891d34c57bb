#include "Layout/Partition.h"

#include "Layout/Print.h"

#include <inttypes.h>

static const FlyLayout *zippedDivide(FlyAlgebra *alg, const FlyLayout *a, const FlyTile *tile) {
  return flyLayoutDivide(alg, a, tile, FLY_ZIPPED);
}

static const FlyTile *tileOfPair(FlyAlgebra *alg, const FlyTuple *first, const FlyTuple *second) {
  FlyModes leaves = {0};
  flyPushModes(alg, &leaves, flyPair(alg, first, second), 0);
  return flyTileOf(alg, leaves);
}

static const FlyTuple *sizeOfMode(FlyAlgebra *alg, const FlyLayout *layout, unsigned mode) {
  return flyLeaf(alg, flySize(alg, flyMode(layout, mode)));
}

// (first, modes `begin` and up of `rest`)
static const FlyLayout *followedBy(FlyAlgebra *alg, const FlyLayout *first, const FlyLayout *rest,
                                   unsigned begin) {
  FlyModes modes = {0};
  FLY_PUSH(alg->arena, modes, first);
  flyPushModes(alg, &modes, rest, begin);
  return flyTuple(alg, modes);
}

// (thread, (atom value, repeat)) to the index in the tile.
static const FlyLayout *copyPattern(FlyAlgebra *alg, FlyTiledCopy copy, const FlyLayout *side) {
  const FlyTuple *threads = sizeOfMode(alg, copy.reference, 0);
  const FlyTuple *values = sizeOfMode(alg, copy.reference, 1);
  int64_t tiledThreads = sizeOfMode(alg, copy.layout, 0)->n.value;
  int64_t tiledValues = sizeOfMode(alg, copy.layout, 1)->n.value;
  if (tiledThreads % threads->n.value || tiledValues % values->n.value)
    flyRefuse(alg,
              "%" PRId64 " threads with %" PRId64 " values each are no whole number of atoms, "
              "which have %" PRId64 " threads with %" PRId64 " values each",
              tiledThreads, tiledValues, threads->n.value, values->n.value);

  const FlyLayout *byAtom = zippedDivide(alg, copy.layout, tileOfPair(alg, threads, values));
  const FlyLayout *toReference =
      flyLayoutCompose(alg, flyLayoutRightInverse(alg, copy.reference), side);
  const FlyLayout *atom = flyLayoutCompose(alg, flyMode(byAtom, 0), toReference);
  const FlyLayout *repeats = flyMode(byAtom, 1);
  const FlyLayout *pattern = flyPair(alg, flyPair(alg, flyMode(atom, 0), flyMode(repeats, 0)),
                                     flyPair(alg, flyMode(atom, 1), flyMode(repeats, 1)));
  const FlyTuple *leaf = flyNone();
  return flyLayoutCoalesce(alg, pattern, flyPair(alg, leaf, flyPair(alg, leaf, leaf)));
}

FlyShare flyPartitionCopy(FlyAlgebra *alg, FlyTiledCopy copy, const FlyLayout *side,
                          const FlyLayout *input, FlyInt thread) {
  const FlyLayout *tiled = zippedDivide(alg, input, copy.tile), *rest = flyMode(tiled, 1);
  const FlyLayout *dealt = flyLayoutCompose(alg, flyMode(tiled, 0), copyPattern(alg, copy, side));
  return (FlyShare){copy.tile->leaf ? flyPair(alg, flyMode(dealt, 1), rest)
                                    : followedBy(alg, flyMode(dealt, 1), rest, 0),
                    flyLayoutApply(alg, flyMode(dealt, 0), flyLeaf(alg, thread)),
                    flyMode(dealt, 0)};
}

static FlyInt tileSize(FlyAlgebra *alg, const FlyTile *tile) {
  if (tile->leaf && tile->leaf->isNone)
    flyRefuse(alg, "a tile with '*' has no size");
  FlyInt size = tile->leaf ? flySize(alg, tile->leaf) : flyConstant(1);
  for (unsigned i = 0; i < tile->count; ++i)
    size = flyIntMul(alg, size, tileSize(alg, tile->modes[i]));
  return size;
}

const FlyLayout *flyRetileCopy(FlyAlgebra *alg, FlyTiledCopy copy, const FlyLayout *input) {
  FlyInt values = flySize(alg, flyMode(input, 0));
  if (!flyIntIsStatic(values) || values.value == 0) {
    flyRefuse(alg, "mode 0 of %s must have a static size", flyTupleText(alg->arena, input));
    return input;
  }
  int64_t step = flyIntMul(alg, values, flySize(alg, flyMode(copy.layout, 0))).value;

  // For each mode of the tile: which of a thread's groups of values lies there.
  const FlyLayout *holder = flyLayoutRightInverse(alg, copy.layout);
  FlyModes groups = {0}, sizes = {0};
  FLY_PUSH(alg->arena, sizes, flyLeaf(alg, values));
  FlyInt stride = flyConstant(1);
  for (unsigned i = 0; i < (copy.tile->leaf ? 1 : copy.tile->count); ++i) {
    FlyInt extent = tileSize(alg, copy.tile->leaf ? copy.tile : copy.tile->modes[i]);
    const FlyLayout *mode = flyLayoutLeaf(alg, extent, flyLeaf(alg, stride));
    const FlyLayout *group = flyLayoutRecast(alg, flyLayoutCompose(alg, holder, mode), 1, step);
    FLY_PUSH(alg->arena, groups, group);
    FLY_PUSH(alg->arena, sizes, flyLeaf(alg, flySize(alg, group)));
    stride = flyIntMul(alg, stride, extent);
  }

  const FlyLayout *order =
      flyLayoutProduct(alg, flyConstantLayout(alg, values.value, 1),
                       flyLayoutRightInverse(alg, flyTuple(alg, groups)), FLY_LOGICAL);
  const FlyLayout *byAtom =
      zippedDivide(alg, order, flyTileLeaf(alg, sizeOfMode(alg, copy.reference, 1)));
  const FlyLayout *tiled = zippedDivide(alg, input, flyTileOf(alg, sizes));
  return followedBy(alg, flyLayoutCompose(alg, flyMode(tiled, 0), byAtom), flyMode(tiled, 1), 1);
}

static const FlyTile *permutationOf(FlyAlgebra *alg, FlyTiledMma mma, unsigned dimension) {
  const FlyTile *all = mma.permutation;
  const FlyTile *tile = dimension < all->count ? all->modes[dimension] : NULL;
  if (all->leaf && dimension == 0)
    tile = all;
  if (tile && !(tile->leaf && tile->leaf->isNone))
    return tile;
  FlyInt atoms = flySize(alg, flyMode(mma.arrangement, dimension));
  return flyTileLeaf(alg, flyLeaf(alg, flyIntMul(alg, flyConstant(mma.extents[dimension]), atoms)));
}

FlyShare flyPartitionMma(FlyAlgebra *alg, FlyTiledMma mma, FlyMmaOperand operand,
                         const FlyLayout *atomLayout, const FlyLayout *input, FlyInt thread) {
  unsigned first = operand == FLY_MMA_B ? 1 : 0, second = operand >= FLY_MMA_C ? 1 : 2;
  if (flyRank(input) < 2)
    flyRefuse(alg, "an MMA operand needs two modes, but %s has one",
              flyTupleText(alg->arena, input));

  const FlyTile *permutations[] = {permutationOf(alg, mma, first), permutationOf(alg, mma, second)};
  const FlyLayout *permuted = flyLayoutDivide(alg, input, &(FlyTile){2, permutations}, FLY_LOGICAL);
  const FlyLayout *byAtom = zippedDivide(alg, permuted,
                                         tileOfPair(alg, flyConstantLeaf(alg, mma.extents[first]),
                                                    flyConstantLeaf(alg, mma.extents[second])));
  const FlyLayout *atom = flyLayoutCompose(alg, flyMode(byAtom, 0), atomLayout);
  const FlyLayout *byWave = zippedDivide(alg, flyMode(byAtom, 1),
                                         tileOfPair(alg, sizeOfMode(alg, mma.arrangement, first),
                                                    sizeOfMode(alg, mma.arrangement, second)));

  FlyInt threads = flyConstant(mma.threads);
  const FlyTuple *lane = flyLeaf(alg, flyIntArith(alg, FLY_MOD, thread, threads));
  const FlyTuple *wave = flyLayoutFlatCoordinate(
      alg, mma.arrangement, flyLeaf(alg, flyIntArith(alg, FLY_DIV, thread, threads)));
  const FlyTuple *position =
      flyPair(alg, lane, flyPair(alg, flyMode(wave, first), flyMode(wave, second)));
  const FlyLayout *threadModes = flyPair(alg, flyMode(atom, 0), flyMode(byWave, 0));
  return (FlyShare){followedBy(alg, flyMode(atom, 1), flyMode(byWave, 1), 0),
                    flyLayoutApply(alg, threadModes, position), threadModes};
}
