// The conversions between f32 and narrower floats on NVIDIA's chips. They take scalars and 1-D
// vectors.

#ifndef FLY_TRANSFORMS_EXPANSION_NVIDIAFLOATS_H
#define FLY_TRANSFORMS_EXPANSION_NVIDIAFLOATS_H

#include "Transforms/Common/Builder.h"

// `chip` may be null.
bool flyNvidiaConverts(const FlyChip *chip, FlyNumber narrow);
// Exact.
MlirValue flyEmitNvidiaWiden(FlyBuilder *b, MlirValue narrow);
// Of an even number of bf16. LLVM would take two instructions for each upper half.
MlirValue flyEmitWidenPairs(FlyBuilder *b, MlirValue halves);
// Rounds to nearest even, and saturates. A NaN stays one.
MlirValue flyEmitNvidiaNarrow(FlyBuilder *b, MlirValue wide, FlyNumber type);

#endif
