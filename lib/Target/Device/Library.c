// The functions that MLIR expects of ROCm's device libraries: `__ocml_*` for the math dialect and
// `__ockl_*` for the sizes of a launch. The build turns this file into bitcode for the GPU. The
// tests also compile it for the host, to compare it with libm.
//
// What is written alike for f32 and f64 is in RealFunctions.h. This file has the rest: where f32
// rests on the hardware's own exp2, log2 and reciprocals, and f16, which computes in f32.
// Polynomials are Chebyshev fits of the function and range that stand beside them.

#include <stdbool.h>
#include <stdint.h>

// NOLINTBEGIN(bugprone-reserved-identifier): MLIR chooses the names.

#define EXPORT __attribute__((always_inline))
#define HELPER static inline __attribute__((always_inline, overloadable))

#ifdef __AMDGPU__
// The start of the hidden kernel arguments, from code object version 5 on.
typedef struct HiddenArguments {
  uint32_t workgroupCount[3];
  uint16_t workgroupSize[3];
} HiddenArguments;

HELPER const __attribute__((address_space(4))) HiddenArguments *hiddenArguments(void) {
  return __builtin_amdgcn_implicitarg_ptr();
}

EXPORT uint64_t __ockl_get_local_size(uint32_t axis) {
  return hiddenArguments()->workgroupSize[axis];
}

EXPORT uint64_t __ockl_get_num_groups(uint32_t axis) {
  return hiddenArguments()->workgroupCount[axis];
}

// One instruction each, good to 1 ulp. They take subnormal numbers for zero.
HELPER float rawExp2(float x) { return __builtin_amdgcn_exp2f(x); }
HELPER float rawLog2(float x) { return __builtin_amdgcn_logf(x); }
HELPER float rawReciprocal(float x) { return __builtin_amdgcn_rcpf(x); }
HELPER float rawRsqrt(float x) { return __builtin_amdgcn_rsqf(x); }
#elif defined(__NVPTX__)
// One instruction each, good to 2 ulps, but the logarithm near 1 only to 2^-22 of 1.
HELPER float rawExp2(float x) { return __nvvm_ex2_approx_ftz_f(x); }
HELPER float rawLog2(float x) { return __nvvm_lg2_approx_ftz_f(x); }
HELPER float rawReciprocal(float x) { return __nvvm_rcp_approx_ftz_f(x); }
HELPER float rawRsqrt(float x) { return __nvvm_rsqrt_approx_ftz_f(x); }
#else
HELPER float flush(float x) { return __builtin_issubnormal(x) ? 0 * x : x; }
HELPER float rawExp2(float x) { return flush(__builtin_exp2f(x)); }
HELPER float rawLog2(float x) { return __builtin_log2f(flush(x)); }
HELPER float rawReciprocal(float x) { return flush(1 / flush(x)); }
HELPER float rawRsqrt(float x) { return (float)(1 / __builtin_sqrt(flush(x))); }
#endif

#define ABS __builtin_elementwise_abs
#define COPYSIGN __builtin_elementwise_copysign
#define FMA __builtin_elementwise_fma
#define MAX __builtin_elementwise_maxnum
#define MIN __builtin_elementwise_minnum
#define RINT __builtin_elementwise_roundeven
#define SQRT __builtin_elementwise_sqrt

// The value at x of the polynomial with these coefficients, the constant first.
#define POLYNOMIAL(x, ...)                                                                         \
  horner(x, (const __typeof__(x)[]){__VA_ARGS__},                                                  \
         sizeof((__typeof__(x)[]){__VA_ARGS__}) / sizeof(x))

//===-- Angles too large for floating-point reduction -------------------------------------------===

// The binary digits of 2/pi, after 64 zeros.
static const uint64_t twoOverPi[] = {0,
                                     0xA2F9836E4E441529,
                                     0xFC2757D1F534DDC0,
                                     0xDB6295993C439041,
                                     0xFE5163ABDEBBC561,
                                     0xB7246E3A424DD2E0,
                                     0x06492EEA09D1921C,
                                     0xFE1DEB1CB129A73E,
                                     0xE88235F52EBB4484,
                                     0xE99C7026B45F7E41,
                                     0x3991D639835339F4,
                                     0x9C845F8BBDF9283B,
                                     0x1FF897FFDE05980F,
                                     0xEF2F118B5A0A6D1F,
                                     0x6D367ECF27CB09B7,
                                     0x4F463F669E5FEA2D,
                                     0x7527BAC7EBE5F17B,
                                     0x3D0739F78A5292EA,
                                     0x6BFB5FB11F8D5D08,
                                     0x56033046FC7B6BAB};

HELPER uint64_t digitsOfTwoOverPi(unsigned first) {
  const uint64_t *word = twoOverPi + first / 64;
  return word[0] << first % 64 | word[1] >> 1 >> (63 - first % 64);
}

HELPER uint64_t multiplyHigh(uint64_t a, uint64_t b) {
  return (uint64_t)((unsigned __int128)a * b >> 64);
}

// Payne and Hanek's method: x * 2/pi modulo 4 in fixed point, from only those digits of 2/pi that
// matter. Returns x - quadrant * pi/2, for a finite x of at least 1.
HELPER double reduceHugeAngle(double x, int *quadrant) {
  uint64_t bits;
  __builtin_memcpy(&bits, &x, sizeof bits);
  uint64_t mantissa = (bits & ((1ull << 52) - 1)) | 1ull << 52;
  unsigned first = (unsigned)(bits >> 52) - 1075 + 62;
  uint64_t middle = digitsOfTwoOverPi(first + 64);
  uint64_t low = mantissa * middle + multiplyHigh(mantissa, digitsOfTwoOverPi(first + 128));
  uint64_t high = mantissa * digitsOfTwoOverPi(first) + multiplyHigh(mantissa, middle) +
                  (low < mantissa * middle);
  *quadrant = (int)((high + (1ull << 61)) >> 62);
  // The fraction is signed. Its three parts are exact doubles, so cancellation loses nothing.
  int64_t fraction = (int64_t)(high << 2 | low >> 62);
  double upper = (double)(int32_t)(fraction >> 32) * 0x1p-32 + (double)(uint32_t)fraction * 0x1p-64;
  return (upper + (double)(low << 2) * 0x1p-128) * 1.5707963267948966;
}

//===-- f32 -------------------------------------------------------------------------------------===

#ifndef __NVPTX__
// LLVM expands these into the hardware's instruction and a few more for range and subnormals.
EXPORT float __ocml_exp_f32(float x) { return __builtin_elementwise_exp(x); }
EXPORT float __ocml_exp2_f32(float x) { return __builtin_elementwise_exp2(x); }
EXPORT float __ocml_log_f32(float x) { return __builtin_elementwise_log(x); }
EXPORT float __ocml_log2_f32(float x) { return __builtin_elementwise_log2(x); }
EXPORT float __ocml_log10_f32(float x) { return __builtin_elementwise_log10(x); }
#else
float __ocml_exp_f32(float x);
float __ocml_log_f32(float x);
#endif

EXPORT float __ocml_rsqrt_f32(float x) {
  bool isTiny = x < 0x1p-126f;
  return rawRsqrt(x * (isTiny ? 0x1p24f : 1)) * (isTiny ? 0x1p12f : 1);
}

#define Real float
#define NAME(function) __ocml_##function##_f32
#define PICK(single, double_) single
#include "RealFunctions.h"

#ifdef __NVPTX__
// There LLVM has no such expansions, and the hardware's logarithm is coarse near 1.
EXPORT float __ocml_exp_f32(float x) { return expOfSum(x, 0.0f); }
EXPORT float __ocml_exp2_f32(float x) {
  bool isTiny = x < -126;
  return rawExp2(x + (isTiny ? 64 : 0)) * (isTiny ? 0x1p-64f : 1);
}
EXPORT float __ocml_log_f32(float x) { return scaledLog(x, 1.0f, 0.0f); }
EXPORT float __ocml_log2_f32(float x) { return scaledLog(x, 1.442695f, 1.925963e-8f); }
EXPORT float __ocml_log10_f32(float x) { return scaledLog(x, 0.4342945f, -1.010305e-8f); }
#endif

// These two have no branch and no division.
EXPORT float __ocml_tanh_f32(float x) {
  float a = ABS(x), square = x * x;
  // (tanh(x) / x - 1) / x^2 in x^2, up to 0.625^2
  float near = FMA(
      a * square,
      POLYNOMIAL(square, -0.33333328f, 0.1333277f, -0.053850908f, 0.02099718f, -0.006096714f), a);
  float far = FMA(-2.0f, rawReciprocal(rawExp2(a * (2 * 1.442695f)) + 1), 1.0f);
  return COPYSIGN(a < 0.625f ? near : far, x);
}

EXPORT float __ocml_erf_f32(float x) {
  float a = ABS(x), t = MIN(a, 4.0f) - 1;
  // log2(erfc(1 + t)), up to 3
  float far = 1 - rawExp2(POLYNOMIAL(t, -2.6684172f, -3.8072052f, -1.2164865f, -0.059599657f,
                                     0.014041084f, -0.002610483f, 0.00032320767f, -1.914797e-05f));
  return COPYSIGN(a >= 1 ? far : erfNearZero(a), x);
}

//===-- f64 -------------------------------------------------------------------------------------===

double __ocml_exp_f64(double x);
double __ocml_log_f64(double x);

#define Real double
#define NAME(function) __ocml_##function##_f64
#define PICK(single, double_) double_
#include "RealFunctions.h"

EXPORT double __ocml_exp_f64(double x) { return expOfSum(x, 0.0); }

EXPORT double __ocml_exp2_f64(double x) {
  double clamped = clampKeepingNaN(x, -1100.0, 1100.0), whole = RINT(clamped);
  return scale(1 + expm1NearZero((clamped - whole) * 0.6931471805599453), toInteger(whole));
}

EXPORT double __ocml_log_f64(double x) { return scaledLog(x, 1.0, 0.0); }
EXPORT double __ocml_log2_f64(double x) {
  return scaledLog(x, 1.4426950408889634, 2.0355273740931033e-17);
}
EXPORT double __ocml_log10_f64(double x) {
  return scaledLog(x, 0.4342944819032518, 1.098319650216765e-17);
}
EXPORT double __ocml_rsqrt_f64(double x) { return 1 / SQRT(x); }

EXPORT double __ocml_tanh_f64(double x) {
  double grown = __ocml_expm1_f64(2 * clampKeepingNaN(ABS(x), 0.0, 20.0));
  return COPYSIGN(grown / (grown + 2), x);
}

EXPORT double __ocml_erf_f64(double x) {
  double a = ABS(x);
  return COPYSIGN(a >= 1 ? 1 - erfcOfLarge(a) : erfNearZero(a), x);
}

//===-- f16 -------------------------------------------------------------------------------------===

#define UNARY_F16(function)                                                                        \
  EXPORT _Float16 __ocml_##function##_f16(_Float16 x) {                                            \
    return (_Float16)__ocml_##function##_f32(x);                                                   \
  }
#define BINARY_F16(function, Second)                                                               \
  EXPORT _Float16 __ocml_##function##_f16(_Float16 x, Second y) {                                  \
    return (_Float16)__ocml_##function##_f32(x, y);                                                \
  }

// clang-format off
UNARY_F16(acos) UNARY_F16(acosh) UNARY_F16(asin) UNARY_F16(asinh) UNARY_F16(atan) UNARY_F16(atanh)
UNARY_F16(cbrt) UNARY_F16(ceil) UNARY_F16(cos) UNARY_F16(cosh) UNARY_F16(erf) UNARY_F16(erfc)
UNARY_F16(expm1) UNARY_F16(floor) UNARY_F16(log1p) UNARY_F16(sin) UNARY_F16(sinh) UNARY_F16(sqrt)
UNARY_F16(tan) UNARY_F16(tanh)
BINARY_F16(atan2, _Float16) BINARY_F16(fmod, _Float16) BINARY_F16(pow, _Float16)
BINARY_F16(pown, int)

// No f16 is subnormal as an f32, so these need only the raw instruction.
EXPORT _Float16 __ocml_exp_f16(_Float16 x) { return (_Float16)rawExp2(x * 1.442695f); }
// clang-format on
EXPORT _Float16 __ocml_exp2_f16(_Float16 x) { return (_Float16)rawExp2(x); }
EXPORT _Float16 __ocml_log_f16(_Float16 x) { return (_Float16)(rawLog2(x) * 0.6931472f); }
EXPORT _Float16 __ocml_log2_f16(_Float16 x) { return (_Float16)rawLog2(x); }
EXPORT _Float16 __ocml_log10_f16(_Float16 x) { return (_Float16)(rawLog2(x) * 0.30103f); }
EXPORT _Float16 __ocml_rsqrt_f16(_Float16 x) { return (_Float16)rawRsqrt(x); }

#ifdef __NVPTX__
#include "NvidiaNames.h"
#endif

// NOLINTEND(bugprone-reserved-identifier)
