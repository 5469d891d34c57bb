// The end of Library.c for NVIDIA's chips, where MLIR calls its functions by libdevice's names.

#define ALIAS(name, single, double_)                                                               \
  EXPORT float __nv_##name##f(float x) { return single(x); }                                       \
  EXPORT double __nv_##name(double x) { return double_(x); }
#define ALIAS_2(name, single, double_)                                                             \
  EXPORT float __nv_##name##f(float x, float y) { return single(x, y); }                           \
  EXPORT double __nv_##name(double x, double y) { return double_(x, y); }
#define OWN(name) ALIAS(name, __ocml_##name##_f32, __ocml_##name##_f64)
#define OWN_2(name) ALIAS_2(name, __ocml_##name##_f32, __ocml_##name##_f64)
#define NATIVE(name) ALIAS(name, __builtin_##name##f, __builtin_##name)
#define NATIVE_2(name) ALIAS_2(name, __builtin_##name##f, __builtin_##name)
#define TEST(single, double_, builtin)                                                             \
  EXPORT int single(float x) { return builtin(x); }                                                \
  EXPORT int double_(double x) { return builtin(x); }

// clang-format off
OWN(acos) OWN(acosh) OWN(asin) OWN(asinh) OWN(atan) OWN(atanh) OWN(cbrt) OWN(cos) OWN(cosh) OWN(erf)
OWN(erfc) OWN(exp) OWN(exp2) OWN(expm1) OWN(log) OWN(log10) OWN(log1p) OWN(log2) OWN(rsqrt) OWN(sin)
OWN(sinh) OWN(tan) OWN(tanh) OWN_2(atan2) OWN_2(fmod) OWN_2(pow)
NATIVE(ceil) NATIVE(fabs) NATIVE(floor) NATIVE(rint) NATIVE(round) NATIVE(sqrt) NATIVE(trunc)
NATIVE_2(copysign) NATIVE_2(fmax) NATIVE_2(fmin)
TEST(__nv_isnanf, __nv_isnand, __builtin_isnan)
TEST(__nv_isinff, __nv_isinfd, __builtin_isinf)
TEST(__nv_finitef, __nv_isfinited, __builtin_isfinite)

EXPORT int __nv_abs(int x) { return ABS(x); }
// clang-format on
EXPORT float __nv_fmaf(float x, float y, float z) { return FMA(x, y, z); }
EXPORT double __nv_fma(double x, double y, double z) { return FMA(x, y, z); }
EXPORT float __nv_powif(float x, int n) { return __ocml_pown_f32(x, n); }
EXPORT double __nv_powi(double x, int n) { return __ocml_pown_f64(x, n); }

// Where an op allows approximation.
#define FAST(name)                                                                                 \
  EXPORT float __nv_fast_##name##f(float x) { return __nv_##name##f(x); }
// clang-format off
FAST(cos) FAST(exp) FAST(log) FAST(log10) FAST(log2) FAST(sin) FAST(tan)

EXPORT float __nv_fast_powf(float x, float y) { return __nv_powf(x, y); }
// clang-format on
