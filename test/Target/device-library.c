// Compares the device library, compiled for the host, with libm in long double: on special values
// in every combination, and on seeded random ones of every size. f16 takes all its values.
// On the host the hardware's exp2, log2 and reciprocals are libm's own, and the remainder is
// sm_90's.
//
// RUN: test-device-library

#include "Check.h"

#include <float.h>
#include <math.h>

// NOLINTBEGIN(bugprone-reserved-identifier)

// The name, libm's function, and the largest error allowed in f32 and f64, in ulps.
// clang-format off
#define UNARY_FUNCTIONS(X)                                                                         \
  X(acos, acosl, 3) X(acosh, acoshl, 3) X(asin, asinl, 3) X(asinh, asinhl, 3)                      \
  X(atan, atanl, 2) X(atanh, atanhl, 3) X(cbrt, cbrtl, 1) X(ceil, ceill, 0)                        \
  X(cos, cosl, 2.5) X(cosh, coshl, 2) X(erf, erfl, 2) X(erfc, erfcl, 5)                            \
  X(exp, expl, 1.5) X(exp2, exp2l, 1.5) X(expm1, expm1l, 2) X(floor, floorl, 0)                    \
  X(log, logl, 1) X(log10, log10l, 2.5) X(log1p, log1pl, 2) X(log2, log2l, 1)                      \
  X(rsqrt, reciprocalRoot, 1.5) X(sin, sinl, 2.5) X(sinh, sinhl, 3) X(sqrt, sqrtl, 0.501)          \
  X(tan, tanl, 4) X(tanh, tanhl, 3)
// clang-format on
#define BINARY_FUNCTIONS(X) X(atan2, atan2l, 2.5) X(fmod, fmodl, 0) X(pow, powl, 2.5)

static long double reciprocalRoot(long double x) { return 1 / sqrtl(x); }

typedef enum Width { F16, F32, F64, WIDTHS } Width;

#define DEFINE_UNARY(name, reference, limit)                                                       \
  _Float16 __ocml_##name##_f16(_Float16);                                                          \
  float __ocml_##name##_f32(float);                                                                \
  double __ocml_##name##_f64(double);                                                              \
  static double name##Under(Width width, double x, double y) {                                     \
    (void)y;                                                                                       \
    return width == F16   ? __ocml_##name##_f16((_Float16)x)                                       \
           : width == F32 ? __ocml_##name##_f32((float)x)                                          \
                          : __ocml_##name##_f64(x);                                                \
  }
#define DEFINE_WITH_SECOND(name, Half, Single, Double)                                             \
  _Float16 __ocml_##name##_f16(_Float16, Half);                                                    \
  float __ocml_##name##_f32(float, Single);                                                        \
  double __ocml_##name##_f64(double, Double);                                                      \
  static double name##Under(Width width, double x, double y) {                                     \
    return width == F16   ? __ocml_##name##_f16((_Float16)x, (Half)y)                              \
           : width == F32 ? __ocml_##name##_f32((float)x, (Single)y)                               \
                          : __ocml_##name##_f64(x, (Double)y);                                     \
  }
#define DEFINE_BINARY(name, reference, limit) DEFINE_WITH_SECOND(name, _Float16, float, double)
UNARY_FUNCTIONS(DEFINE_UNARY)
BINARY_FUNCTIONS(DEFINE_BINARY)
DEFINE_WITH_SECOND(pown, int, int, int)

// NOLINTEND(bugprone-reserved-identifier)

typedef struct Function {
  const char *name;
  double (*underTest)(Width, double, double);
  double limit;
  long double (*unary)(long double);
  long double (*binary)(long double, long double);
} Function;

#define UNARY_ROW(name, reference, limit) {#name, name##Under, limit, reference},
#define BINARY_ROW(name, reference, limit) {#name, name##Under, limit, NULL, reference},
static const Function functions[] = {UNARY_FUNCTIONS(UNARY_ROW) BINARY_FUNCTIONS(BINARY_ROW)
                                         BINARY_ROW(pown, powl, 2.5)};

static const struct {
  const char *name;
  int digits, minExponent, maxExponent;
} formats[WIDTHS] = {{"f16", 11, -14, 15}, {"f32", 24, -126, 127}, {"f64", 53, -1022, 1023}};

static double roundTo(Width width, long double x) {
  return width == F16 ? (_Float16)(double)x : width == F32 ? (float)x : (double)x;
}

static double errorInUlps(Width width, double got, long double exact) {
  if (isnan(exact) || isnan(got))
    return isnan(exact) && isnan(got) ? 0 : INFINITY;
  if (!signbit(exact) != !signbit(got) || (isinf(exact) && !isinf(got)))
    return INFINITY;
  // Infinity counts as the number after the largest.
  long double top = ldexpl(1, formats[width].maxExponent + 1);
  long double wanted = fminl(fabsl(exact), top);
  int exponent = wanted == 0 ? INT16_MIN : ilogbl(wanted);
  exponent = exponent < formats[width].minExponent ? formats[width].minExponent : exponent;
  return (double)ldexpl(fabsl(fminl(fabs(got), top) - wanted),
                        formats[width].digits - 1 - exponent);
}

typedef struct Worst {
  double error, x, y;
} Worst;

static void compare(const Function *function, Width width, double x, double y, Worst *worst) {
  x = roundTo(width, x);
  y = function->underTest != pownUnder ? roundTo(width, y) : fabs(y) < 2e9 ? (int)y : 3;
  long double exact = function->unary ? function->unary(x) : function->binary(x, y);
  double error = errorInUlps(width, function->underTest(width, x, y), exact);
  if (error > worst->error)
    *worst = (Worst){error, x, y};
}

static double randomValue(uint64_t *seed, Width width) {
  double fraction = ldexp((double)(nextRandom(seed) >> 11), -53);
  double sign = nextRandom(seed) & 1 ? 1 : -1;
  int lowest = formats[width].minExponent - formats[width].digits;
  switch (nextRandom(seed) % 5) {
  case 0:
    return sign * ldexp(1 + fraction, (int)randomBetween(seed, lowest, formats[width].maxExponent));
  case 1:
    return sign * (1 + ldexp(fraction - 0.5, (int)randomBetween(seed, -formats[width].digits, 0)));
  case 2:
    return sign * (double)randomBetween(seed, 0, 1 << randomBetween(seed, 1, 30)) * M_PI_2;
  default:
    return sign * ldexp(1 + fraction, (int)randomBetween(seed, -4, 10));
  }
}

// The last two lie closer to a multiple of pi/2 than any other f32 and f64.
static const double specials[] = {0,
                                  0.5,
                                  0.625,
                                  1,
                                  2,
                                  3,
                                  4,
                                  11,
                                  28,
                                  40,
                                  88.7,
                                  89.4,
                                  103.9,
                                  709.78,
                                  710.4,
                                  745.1,
                                  1024,
                                  1074,
                                  0x1p-149,
                                  DBL_TRUE_MIN,
                                  65504,
                                  FLT_MIN,
                                  FLT_MAX,
                                  DBL_MIN,
                                  DBL_MAX,
                                  INFINITY,
                                  NAN,
                                  16777217,
                                  0x1.f37c8ap95,
                                  0x1.6ac5b262ca1ffp849};

static Worst measure(const Function *function, Width width) {
  enum { SPECIALS = sizeof specials / sizeof *specials, SAMPLES = 30000 };
  Worst worst = {0};
  for (int i = 0; i < 2 * SPECIALS; ++i)
    for (int j = 0; j < (function->unary ? 1 : 2 * SPECIALS); ++j)
      compare(function, width, i % 2 ? -specials[i / 2] : specials[i / 2],
              j % 2 ? -specials[j / 2] : specials[j / 2], &worst);
  uint64_t seed = 1;
  for (unsigned i = 0; i < (width == F16 ? 65536 : SAMPLES); ++i) {
    double x = randomValue(&seed, width), y = randomValue(&seed, width);
    if (width == F16) {
      _Float16 half;
      memcpy(&half, &(uint16_t){i}, sizeof half);
      x = half;
    }
    // A power close to overflow or underflow needs the most of the logarithm.
    if (function->binary == powl && i % 2)
      y = formats[width].maxExponent * sin(i) / log2(fabs(x));
    compare(function, width, x, y, &worst);
  }
  return worst;
}

int main(void) {
  for (size_t i = 0; i < sizeof functions / sizeof *functions; ++i) {
    const Function *function = &functions[i];
    printf("%-6s", function->name);
    for (Width width = F16; width < WIDTHS; ++width) {
      Worst worst = measure(function, width);
      printf("  %s %.2f", formats[width].name, worst.error);
      CHECK(worst.error <= (width == F16 ? fmin(0.51, function->limit) : function->limit),
            "%s in %s is off by %g ulps at %a, %a", function->name, formats[width].name,
            worst.error, worst.x, worst.y);
    }
    printf("\n");
  }
  return finishChecks();
}
