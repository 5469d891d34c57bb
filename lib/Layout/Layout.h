// Layouts and their algebra, after NVIDIA's CuTe.
//
// A layout maps a coordinate to the sum of its leaves times their strides. An integer coordinate
// is split over the leaves with the leftmost fastest ("colex"), and the last leaf keeps counting
// past its extent. Every operation gives a result that obeys its law, or is refused.

#ifndef FLY_LAYOUT_LAYOUT_H
#define FLY_LAYOUT_LAYOUT_H

#include "Layout/Tuple.h"

typedef FlyTuple FlyLayout;

// Tiles a layout mode by mode. A leaf holds `*`, an integer n (meaning n:1) or a layout.
typedef struct FlyTile FlyTile;
struct FlyTile {
  unsigned count;
  const FlyTile *const *modes;
  const FlyTuple *leaf;
};

// Layout.c: parts, and evaluation.

const FlyLayout *flyLayout(FlyAlgebra *alg, const FlyTuple *shape, const FlyTuple *stride);
const FlyLayout *flyLayoutLeaf(FlyAlgebra *alg, FlyInt extent, const FlyTuple *stride);
const FlyLayout *flyConstantLayout(FlyAlgebra *alg, int64_t extent, int64_t stride);
const FlyTuple *flyLayoutShape(FlyAlgebra *alg, const FlyLayout *layout);
const FlyTuple *flyLayoutStride(FlyAlgebra *alg, const FlyLayout *layout);
// Tells a layout from a tuple.
bool flyHasStrides(const FlyTuple *t);
static inline bool flyStrideIs(const FlyLayout *leaf, int64_t value) {
  return flyIsInteger(leaf->stride) && flyIntIs(leaf->stride->n, value);
}
// Unwraps every 1-tuple and gives leaves of extent 1 the stride 0.
const FlyLayout *flyLayoutNormalize(FlyAlgebra *alg, const FlyLayout *layout);

// 1 + the sum of (extent - 1) * |stride|, for each component if the strides are basis elements.
const FlyTuple *flyLayoutCoshape(FlyAlgebra *alg, const FlyLayout *layout);
FlyInt flyLayoutCosize(FlyAlgebra *alg, const FlyLayout *layout);
const FlyTuple *flyLayoutCoprofile(FlyAlgebra *alg, const FlyLayout *layout);
// How far apart the layout's constants alone show two of its offsets to lie, at most 2^63 - 1.
int64_t flyLayoutKnownSpan(const FlyLayout *layout);

// layout(coord), with `*` as 0. Computed in 64 bits if the known span needs them.
const FlyTuple *flyLayoutApply(FlyAlgebra *alg, const FlyLayout *layout, const FlyTuple *coord);
// The same without allocating. False unless all is constant integers and nothing overflows.
bool flyLayoutOffsetAt(const FlyLayout *layout, int64_t index, int64_t *offset);
// (index / stride) % extent for each leaf.
const FlyTuple *flyLayoutCoordinate(FlyAlgebra *alg, const FlyLayout *layout,
                                    const FlyTuple *index);
// That coordinate as one colex integer for each mode, or for the whole layout.
const FlyTuple *flyLayoutFlatCoordinate(FlyAlgebra *alg, const FlyLayout *layout,
                                        const FlyTuple *index);
const FlyTuple *flyLayoutLinearCoordinate(FlyAlgebra *alg, const FlyLayout *layout,
                                          const FlyTuple *index);

// Compact.c: layouts made from shapes. Where a shape is asked for, a layout serves too.

const FlyLayout *flyLayoutCompact(FlyAlgebra *alg, const FlyTuple *shape);
// Compact, with the parts of the shape laid out in the order of the leaves of `order`.
const FlyLayout *flyLayoutOrdered(FlyAlgebra *alg, const FlyTuple *shape, const FlyTuple *order);
// Compact, in the order of the layout's own strides.
const FlyLayout *flyLayoutLike(FlyAlgebra *alg, const FlyLayout *layout);
// As flyLayoutLike, but with mode 0 first and colex: the layout of registers for a partition.
const FlyLayout *flyLayoutFragment(FlyAlgebra *alg, const FlyLayout *layout);
// Maps each coordinate to itself.
const FlyLayout *flyLayoutIdentity(FlyAlgebra *alg, const FlyTuple *shape);

// Compose.c

// The same function with as few leaves as its constants allow, separately under each leaf of the
// profile, which may be null.
const FlyLayout *flyLayoutCoalesce(FlyAlgebra *alg, const FlyLayout *layout,
                                   const FlyTuple *profile);
// R with R(i) = a(b(i)) for every i < size(b), nested like b.
const FlyLayout *flyLayoutCompose(FlyAlgebra *alg, const FlyLayout *a, const FlyLayout *b);

// Inverse.c

// The ordered layout that fills the gaps of `layout` up to `size`.
const FlyLayout *flyLayoutComplement(FlyAlgebra *alg, const FlyLayout *layout, FlyInt size);
// The longest R with layout(R(i)) = i.
const FlyLayout *flyLayoutRightInverse(FlyAlgebra *alg, const FlyLayout *layout);
// R with layout(R(layout(i))) = layout(i).
const FlyLayout *flyLayoutLeftInverse(FlyAlgebra *alg, const FlyLayout *layout);

// Tiling.c

const FlyTile *flyTileLeaf(FlyAlgebra *alg, const FlyTuple *leaf);
// The bracketed tile with these leaves.
const FlyTile *flyTileOf(FlyAlgebra *alg, FlyModes leaves);
bool flyTileSame(const FlyTile *a, const FlyTile *b);

// How the tile part and the rest of a division or product are grouped.
typedef enum FlyGrouping { FLY_LOGICAL, FLY_ZIPPED, FLY_TILED, FLY_FLAT } FlyGrouping;

const FlyLayout *flyLayoutComposeTile(FlyAlgebra *alg, const FlyLayout *a, const FlyTile *tile);
const FlyLayout *flyLayoutDivide(FlyAlgebra *alg, const FlyLayout *a, const FlyTile *tile,
                                 FlyGrouping grouping);
const FlyLayout *flyLayoutProduct(FlyAlgebra *alg, const FlyLayout *a, const FlyLayout *b,
                                  FlyGrouping grouping);
// The product by mode: blocks of `a` side by side, or interleaved if `raked`.
const FlyLayout *flyLayoutBlockedProduct(FlyAlgebra *alg, const FlyLayout *a, const FlyLayout *b,
                                         bool raked);
const FlyLayout *flyLayoutTileToShape(FlyAlgebra *alg, const FlyLayout *block,
                                      const FlyTuple *shape, const FlyTuple *order);

#endif
