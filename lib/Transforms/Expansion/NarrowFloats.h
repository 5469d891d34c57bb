// Conversions between f32 and the floats of 8 bits or fewer, in integer arithmetic. They take
// scalars and vectors of any shape.

#ifndef FLY_TRANSFORMS_EXPANSION_NARROWFLOATS_H
#define FLY_TRANSFORMS_EXPANSION_NARROWFLOATS_H

#include "Transforms/Common/Builder.h"

// Exact.
MlirValue flyEmitWidenFloat(FlyBuilder *b, MlirValue narrow, FlyNumber type);
// Rounds to nearest even. Past the largest value it gives infinity if the format has one, else NaN
// if it has that, else the largest value.
MlirValue flyEmitNarrowFloat(FlyBuilder *b, MlirValue wide, FlyNumber type);

#endif
