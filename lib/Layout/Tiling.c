// Tiles, and the divisions and products that are built on composition and complement.

#include "Layout/Print.h"

const FlyTile *flyTileLeaf(FlyAlgebra *alg, const FlyTuple *leaf) {
  FlyTile *tile = FLY_NEW(alg->arena, FlyTile);
  tile->leaf = leaf;
  return tile;
}

const FlyTile *flyTileOf(FlyAlgebra *alg, FlyModes leaves) {
  const FlyTile **modes = FLY_NEW_ARRAY(alg->arena, const FlyTile *, leaves.count);
  for (size_t i = 0; i < leaves.count; ++i)
    modes[i] = flyTileLeaf(alg, leaves.items[i]);
  FlyTile *tile = FLY_NEW(alg->arena, FlyTile);
  *tile = (FlyTile){(unsigned)leaves.count, modes};
  return tile;
}

bool flyTileSame(const FlyTile *a, const FlyTile *b) {
  if (!a || !b || a->count != b->count)
    return a == b;
  for (unsigned i = 0; i < a->count; ++i)
    if (!flyTileSame(a->modes[i], b->modes[i]))
      return false;
  return flyTupleSame(a->leaf, b->leaf);
}

typedef const FlyLayout *LayoutOperation(FlyAlgebra *, const FlyLayout *, const FlyLayout *);

// Applies the operation under each leaf of the tile. Modes under `*` or past the tile are kept.
static const FlyLayout *byMode(FlyAlgebra *alg, const FlyLayout *a, const FlyTile *tile,
                               LayoutOperation *operation) {
  const FlyTuple *leaf = tile->leaf;
  if (leaf && leaf->isNone)
    return a;
  if (leaf)
    return operation(alg, a,
                     flyHasStrides(leaf) ? leaf : flyLayout(alg, leaf, flyConstantLeaf(alg, 1)));
  if (tile->count > flyRank(a)) {
    flyRefuse(alg, "the tile %s has more modes than %s", flyTileText(alg->arena, tile),
              flyTupleText(alg->arena, a));
    return a;
  }
  FlyModes modes = {0};
  for (unsigned i = 0; i < tile->count; ++i)
    FLY_PUSH(alg->arena, modes, byMode(alg, flyMode(a, i), tile->modes[i], operation));
  flyPushModes(alg, &modes, a, tile->count);
  return flyTuple(alg, modes);
}

const FlyLayout *flyLayoutComposeTile(FlyAlgebra *alg, const FlyLayout *a, const FlyTile *tile) {
  const FlyLayout *result = byMode(alg, a, tile, flyLayoutCompose);
  return alg->alternative ? flyLayoutNormalize(alg, result) : result;
}

static const FlyLayout *logicalDivide(FlyAlgebra *alg, const FlyLayout *a, const FlyLayout *b) {
  return flyLayoutCompose(alg, a, flyPair(alg, b, flyLayoutComplement(alg, b, flySize(alg, a))));
}

// Turns a logical division into (tile parts, rest parts). A mode under `*` is all rest, and its
// tile part is 1:0.
static const FlyLayout *zip(FlyAlgebra *alg, const FlyLayout *divided, const FlyTile *tile) {
  if (tile->leaf)
    return tile->leaf->isNone ? flyPair(alg, flyConstantLayout(alg, 1, 0), divided) : divided;
  FlyModes inside = {0}, outside = {0};
  for (unsigned i = 0; i < tile->count; ++i) {
    const FlyLayout *both = zip(alg, flyMode(divided, i), tile->modes[i]);
    FLY_PUSH(alg->arena, inside, flyMode(both, 0));
    FLY_PUSH(alg->arena, outside, flyMode(both, 1));
  }
  flyPushModes(alg, &outside, divided, tile->count);
  return flyPair(alg, flyTuple(alg, inside), flyTuple(alg, outside));
}

static const FlyLayout *unpack(FlyAlgebra *alg, const FlyLayout *pair, FlyGrouping grouping) {
  if (grouping != FLY_TILED && grouping != FLY_FLAT)
    return pair;
  FlyModes modes = {0};
  if (grouping == FLY_FLAT)
    flyPushModes(alg, &modes, flyMode(pair, 0), 0);
  else
    FLY_PUSH(alg->arena, modes, flyMode(pair, 0));
  flyPushModes(alg, &modes, flyMode(pair, 1), 0);
  return flyTuple(alg, modes);
}

const FlyLayout *flyLayoutDivide(FlyAlgebra *alg, const FlyLayout *a, const FlyTile *tile,
                                 FlyGrouping grouping) {
  const FlyLayout *divided = byMode(alg, a, tile, logicalDivide);
  if (grouping == FLY_LOGICAL)
    return divided;
  // FlyDSL does not zip under a tile of one mode, which leaves every element in its place.
  if (alg->alternative && tile->count == 1)
    return divided->count == 2 ? unpack(alg, divided, grouping) : divided;
  return unpack(alg, zip(alg, divided, tile), grouping);
}

// Where the copies of `a` go, nested like `b`.
static const FlyLayout *copies(FlyAlgebra *alg, const FlyLayout *a, const FlyLayout *b) {
  FlyInt size = flyIntMul(alg, flySize(alg, a), flyLayoutCosize(alg, b));
  return flyLayoutCompose(alg, flyLayoutComplement(alg, a, size), b);
}

const FlyLayout *flyLayoutProduct(FlyAlgebra *alg, const FlyLayout *a, const FlyLayout *b,
                                  FlyGrouping grouping) {
  return unpack(alg, flyPair(alg, flyLayoutNormalize(alg, a), copies(alg, a, b)), grouping);
}

const FlyLayout *flyLayoutBlockedProduct(FlyAlgebra *alg, const FlyLayout *a, const FlyLayout *b,
                                         bool raked) {
  unsigned rank = flyRank(a) > flyRank(b) ? flyRank(a) : flyRank(b);
  const FlyLayout *unit = flyConstantLayout(alg, 1, 0);
  const FlyLayout *product = flyLayoutProduct(alg, flyTuplePad(alg, a, unit, rank, false),
                                              flyTuplePad(alg, b, unit, rank, false), FLY_LOGICAL);
  const FlyLayout *first = flyMode(product, raked), *second = flyMode(product, !raked);
  if (rank == 1)
    return flyPair(alg, first, second);
  FlyModes modes = {0};
  for (unsigned i = 0; i < rank; ++i)
    FLY_PUSH(alg->arena, modes, flyPair(alg, flyMode(first, i), flyMode(second, i)));
  return flyTuple(alg, modes);
}

const FlyLayout *flyLayoutTileToShape(FlyAlgebra *alg, const FlyLayout *block,
                                      const FlyTuple *shape, const FlyTuple *order) {
  if (flyRank(block) > flyRank(shape)) {
    flyRefuse(alg, "the block %s has more modes than the shape %s", flyTupleText(alg->arena, block),
              flyTupleText(alg->arena, shape));
    return block;
  }
  block = flyTuplePad(alg, block, flyConstantLayout(alg, 1, 0), flyRank(shape), false);
  const FlyTuple *counts =
      flyTupleCeilDiv(alg, flyTupleProductEach(alg, shape), flyTupleProductEach(alg, block), false);
  return flyLayoutBlockedProduct(alg, block, flyLayoutOrdered(alg, counts, order), false);
}
