// Dealing a layout out to the threads of a tiled copy or a tiled MMA, as CuTe does.

#ifndef FLY_LAYOUT_PARTITION_H
#define FLY_LAYOUT_PARTITION_H

#include "Layout/Layout.h"

// One thread's elements: `layout`, starting at `offset` of the whole.
typedef struct FlyShare {
  const FlyLayout *layout;
  const FlyTuple *offset;
  const FlyLayout *threads; // the offsets of all threads
} FlyShare;

// All layouts here map (thread, value) to an index.
typedef struct FlyTiledCopy {
  const FlyLayout *reference; // of the atom
  const FlyLayout *layout;    // to the colex index in the tile
  const FlyTile *tile;
} FlyTiledCopy;

// ((atom values, repeats), one rest for each mode of the input). `side` is the atom's source or
// destination layout.
FlyShare flyPartitionCopy(FlyAlgebra *alg, FlyTiledCopy copy, const FlyLayout *side,
                          const FlyLayout *input, FlyInt thread);
// Regroups a thread's registers to match its partition.
const FlyLayout *flyRetileCopy(FlyAlgebra *alg, FlyTiledCopy copy, const FlyLayout *input);

typedef enum FlyMmaOperand { FLY_MMA_A, FLY_MMA_B, FLY_MMA_C, FLY_MMA_D } FlyMmaOperand;

typedef struct FlyTiledMma {
  int64_t extents[3];           // M, N and K of the atom
  int64_t threads;              // of the atom
  const FlyLayout *arrangement; // (M, N, K) to the number of the atom
  const FlyTile *permutation;
} FlyTiledMma;

// (atom values, rest of mode 0, rest of mode 1, further modes). `atomLayout` is the atom's layout
// for that operand.
FlyShare flyPartitionMma(FlyAlgebra *alg, FlyTiledMma mma, FlyMmaOperand operand,
                         const FlyLayout *atomLayout, const FlyLayout *input, FlyInt thread);

#endif
