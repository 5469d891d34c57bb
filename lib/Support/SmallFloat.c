// One encoder and one decoder, driven by a table of formats.

#include "Support/SmallFloat.h"

#include <math.h>
#include <stdbool.h>

typedef enum Specials {
  IEEE,              // the top exponent holds infinity and the NaNs
  ALL_ONES_NAN,      // the top code of each sign is NaN
  NEGATIVE_ZERO_NAN, // the code of -0 is NaN
  FINITE,
} Specials;

typedef struct Format {
  int exponentBits, mantissaBits, bias;
  Specials specials;
} Format;

static const Format formats[] = {
    [FLY_FLOAT_F16] = {5, 10, 15, IEEE},
    [FLY_FLOAT_BF16] = {8, 7, 127, IEEE},
    [FLY_FLOAT_E4M3] = {4, 3, 7, ALL_ONES_NAN},
    [FLY_FLOAT_E5M2] = {5, 2, 15, IEEE},
    [FLY_FLOAT_E4M3_FNUZ] = {4, 3, 8, NEGATIVE_ZERO_NAN},
    [FLY_FLOAT_E5M2_FNUZ] = {5, 2, 16, NEGATIVE_ZERO_NAN},
    [FLY_FLOAT_E2M3] = {2, 3, 1, FINITE},
    [FLY_FLOAT_E3M2] = {3, 2, 3, FINITE},
    [FLY_FLOAT_E2M1] = {2, 1, 1, FINITE},
    [FLY_FLOAT_E8M0] = {8, 0, 127, ALL_ONES_NAN},
};

enum { E8M0_NAN = 0xFF };

static uint32_t signBit(const Format *f) { return 1u << (f->exponentBits + f->mantissaBits); }

static uint32_t largestFinite(const Format *f) {
  uint32_t special = f->specials == IEEE ? 1u << f->mantissaBits : f->specials == ALL_ONES_NAN;
  return signBit(f) - 1 - special;
}

unsigned flySmallFloatBits(FlySmallFloat format) {
  return formats[format].exponentBits + formats[format].mantissaBits + (format != FLY_FLOAT_E8M0);
}

float flySmallFloatDecode(FlySmallFloat format, uint32_t code) {
  const Format *f = &formats[format];
  uint32_t magnitude = code & (signBit(f) - 1);
  if (format == FLY_FLOAT_E8M0)
    return magnitude == E8M0_NAN ? NAN : ldexpf(1, (int)magnitude - f->bias);

  bool negative = code & signBit(f);
  if (f->specials == NEGATIVE_ZERO_NAN && negative && magnitude == 0)
    return NAN;
  int exponent = (int)(magnitude >> f->mantissaBits);
  uint32_t one = 1u << f->mantissaBits, mantissa = magnitude & (one - 1);
  float value;
  if (magnitude > largestFinite(f))
    value = f->specials == IEEE && mantissa == 0 ? INFINITY : NAN;
  else if (exponent == 0)
    value = ldexpf((float)mantissa, 1 - f->bias - f->mantissaBits);
  else
    value = ldexpf((float)(one + mantissa), exponent - f->bias - f->mantissaBits);
  return negative ? -value : value;
}

static uint32_t encodeScale(double value) {
  if (!(value > 0) || isinf(value))
    return E8M0_NAN;
  int exponent = ilogb(value);
  int code = exponent + (ldexp(value, -exponent) >= 1.5) + formats[FLY_FLOAT_E8M0].bias;
  return code < 0 ? 0 : code > E8M0_NAN ? E8M0_NAN : (uint32_t)code;
}

// The code of a finite magnitude as if exponents had no upper end. A mantissa that rounds up to
// the next power of two carries into the exponent field by itself.
static uint32_t roundMagnitude(const Format *f, double magnitude) {
  int lowest = 1 - f->bias;
  int exponent = magnitude == 0 || ilogb(magnitude) < lowest ? lowest : ilogb(magnitude);
  uint32_t steps = (uint32_t)rint(ldexp(magnitude, f->mantissaBits - exponent));
  return ((uint32_t)(exponent - lowest) << f->mantissaBits) + steps;
}

uint32_t flySmallFloatEncode(FlySmallFloat format, double value) {
  if (format == FLY_FLOAT_E8M0)
    return encodeScale(value);
  const Format *f = &formats[format];
  uint32_t sign = signbit(value) ? signBit(f) : 0, largest = largestFinite(f);
  uint32_t magnitude = isfinite(value) ? roundMagnitude(f, fabs(value)) : UINT32_MAX;
  if (magnitude <= largest)
    return magnitude == 0 && f->specials == NEGATIVE_ZERO_NAN ? 0 : sign | magnitude;
  if (f->specials == NEGATIVE_ZERO_NAN)
    return signBit(f);
  if (f->specials == FINITE)
    return sign | largest;
  uint32_t quiet = f->specials == IEEE && isnan(value) ? 1u << (f->mantissaBits - 1) : 0;
  return sign | (largest + 1) | quiet;
}
