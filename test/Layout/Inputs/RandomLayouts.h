// Random layouts, and a way to evaluate them that shares nothing with the algebra.

#ifndef FLY_TEST_RANDOMLAYOUTS_H
#define FLY_TEST_RANDOMLAYOUTS_H

#include "Check.h"
#include "Layout/Print.h"

#include <inttypes.h>

typedef int64_t ValueOfLeaf(FlyInt n);

static inline int64_t constantOf(FlyInt n) { return n.value; }

static inline int64_t sizeBy(const FlyLayout *layout, ValueOfLeaf *value) {
  int64_t size = layout->count ? 1 : value(layout->n);
  for (unsigned i = 0; i < layout->count; ++i)
    size *= sizeBy(layout->modes[i], value);
  return size;
}

// The last leaf keeps counting past its extent.
static inline int64_t offsetBy(const FlyLayout *layout, int64_t index, ValueOfLeaf *value) {
  if (layout->count == 0)
    return index * value(layout->stride->n);
  int64_t offset = 0;
  for (unsigned i = 0; i < layout->count; ++i) {
    int64_t size = sizeBy(layout->modes[i], value);
    offset += offsetBy(layout->modes[i], i + 1 < layout->count ? index % size : index, value);
    index /= size;
  }
  return offset;
}

static inline int64_t sizeOf(const FlyLayout *layout) { return sizeBy(layout, constantOf); }
static inline int64_t offsetOf(const FlyLayout *layout, int64_t index) {
  return offsetBy(layout, index, constantOf);
}

static inline const FlyLayout *nestRandomly(FlyAlgebra *alg, uint64_t *seed, FlyModes leaves) {
  FlyModes modes = {0};
  for (size_t i = 0; i < leaves.count; ++i) {
    bool paired = i + 1 < leaves.count && randomBetween(seed, 0, 3) == 0;
    FLY_PUSH(alg->arena, modes,
             paired ? flyPair(alg, leaves.items[i], leaves.items[i + 1]) : leaves.items[i]);
    i += paired;
  }
  return flyTupleOrMode(alg, modes);
}

// If `injective`, a compact layout in a random order with a few gaps; otherwise any strides.
static inline const FlyLayout *randomLayout(FlyAlgebra *alg, uint64_t *seed, bool injective) {
  static const int64_t extents[] = {1, 2, 2, 2, 3, 4, 4, 6, 8};
  static const int64_t strides[] = {0, 1, 1, 2, 2, 3, 4, 4, 5, 6, 8, 12, 16};
  const FlyLayout *leaves[4];
  size_t count = (size_t)randomBetween(seed, 1, 4);
  int64_t next = 1;
  for (size_t i = 0; i < count; ++i) {
    int64_t extent = extents[nextRandom(seed) % FLY_COUNT(extents)];
    next *= randomBetween(seed, 0, 4) == 0 ? 2 : 1;
    size_t place = (size_t)randomBetween(seed, 0, (int64_t)i);
    if (place != i)
      leaves[i] = leaves[place];
    leaves[place] = flyConstantLayout(
        alg, extent, injective ? next : strides[nextRandom(seed) % FLY_COUNT(strides)]);
    next *= extent;
  }
  return nestRandomly(alg, seed, (FlyModes){leaves, count, count});
}

#endif
