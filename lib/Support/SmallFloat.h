// Conversion between doubles and the floating-point formats of 16 bits and fewer.

#ifndef FLY_SUPPORT_SMALLFLOAT_H
#define FLY_SUPPORT_SMALLFLOAT_H

#include <stdint.h>

typedef enum FlySmallFloat {
  FLY_FLOAT_F16,
  FLY_FLOAT_BF16,
  FLY_FLOAT_E4M3, // OCP: no infinity
  FLY_FLOAT_E5M2,
  FLY_FLOAT_E4M3_FNUZ, // no infinity and no -0, whose code is the NaN
  FLY_FLOAT_E5M2_FNUZ,
  FLY_FLOAT_E2M3, // this and the next two have only finite values
  FLY_FLOAT_E3M2,
  FLY_FLOAT_E2M1,
  FLY_FLOAT_E8M0, // a power of two without sign or zero
} FlySmallFloat;

unsigned flySmallFloatBits(FlySmallFloat format);

// Exact. Bits above the format's width are ignored.
float flySmallFloatDecode(FlySmallFloat format, uint32_t code);

// Rounds to nearest, ties to even. A value too large becomes infinity, or else NaN, or else the
// largest value, whichever the format has. NaN becomes the largest value where there is no NaN.
uint32_t flySmallFloatEncode(FlySmallFloat format, double value);

#endif
