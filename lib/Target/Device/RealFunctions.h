// The part of Library.c that f32 and f64 share. It is included once for each, with the type as
// `Real`, NAME(f) for the exported name of f, and PICK(a, b) for a in f32 and b in f64.

#define Angle PICK(Angle_f32, Angle_f64)
#define Sum PICK(Sum_f32, Sum_f64)
#define INFINITE ((Real)__builtin_inf())
#define NOT_A_NUMBER ((Real)__builtin_nan(""))
#define LN2_HIGH PICK(0.6931472f, 0.6931471805599453)
#define LN2_LOW PICK(-1.9046542e-09f, 2.3190468138462996e-17)
#define HALF_PI_HIGH PICK(1.5707964f, 1.5707963267948966)
#define HALF_PI_LOW PICK(-4.371139e-08f, 6.123233995736766e-17)
#define HALF ((Real)0.5)

//===-- Tools -----------------------------------------------------------------------------------===

HELPER Real horner(Real x, const Real *coefficients, int count) {
  Real value = coefficients[count - 1];
#pragma clang loop unroll(full)
  for (int i = count - 2; i >= 0; --i)
    value = FMA(value, x, coefficients[i]);
  return value;
}

HELPER Real clampKeepingNaN(Real x, Real low, Real high) {
  return x < low ? low : x > high ? high : x;
}

HELPER int toInteger(Real whole) { return __builtin_isnan(whole) ? 0 : (int)whole; }

HELPER Real scale(Real x, int exponent) {
  return PICK(__builtin_ldexpf, __builtin_ldexp)(x, exponent);
}

// x = fraction * 2^exponent, with the fraction from 0.5 up to 1.
HELPER Real splitExponent(Real x, int *exponent) {
  return PICK(__builtin_frexpf, __builtin_frexp)(x, exponent);
}

// A number of twice the precision.
typedef struct Sum {
  Real high, low;
} Sum;

// Exact if `larger` is, or is zero.
HELPER Sum addOrdered(Real larger, Real smaller) {
  Real high = larger + smaller;
  return (Sum){high, smaller - (high - larger)};
}

HELPER Sum multiply(Sum a, Sum b) {
  Real high = a.high * b.high;
  return (Sum){high, FMA(a.high, b.low, FMA(a.low, b.high, FMA(a.high, b.high, -high)))};
}

HELPER Sum add(Sum larger, Sum smaller) {
  Sum sum = addOrdered(larger.high, smaller.high);
  return addOrdered(sum.high, sum.low + (larger.low + smaller.low));
}

EXPORT Real NAME(floor)(Real x) { return __builtin_elementwise_floor(x); }
EXPORT Real NAME(ceil)(Real x) { return __builtin_elementwise_ceil(x); }
EXPORT Real NAME(sqrt)(Real x) { return SQRT(x); }

#ifdef __AMDGPU__
EXPORT Real NAME(fmod)(Real x, Real y) { return __builtin_elementwise_fmod(x, y); }
#else
// Long division, a bit at a time. What is left stays under twice the divisor, so each step is
// exact.
EXPORT Real NAME(fmod)(Real x, Real y) {
  if (!(ABS(x) < INFINITE && ABS(y) > 0))
    return NOT_A_NUMBER;
  if (ABS(x) < ABS(y))
    return x;
  int high, low;
  Real left = splitExponent(ABS(x), &high) * HALF, divisor = splitExponent(ABS(y), &low);
  for (int place = high; place >= low; --place)
    left = 2 * left >= divisor ? 2 * left - divisor : 2 * left;
  return COPYSIGN(scale(left, low), x);
}
#endif

//===-- Powers and logarithms -------------------------------------------------------------------===

HELPER Real expm1NearZero(Real x) {
  // (exp(x) - 1 - x) / x^2, from -0.35 to 0.35
  Real rest = PICK(
      POLYNOMIAL(x, 0.5f, 0.16666667f, 0.041666456f, 0.0083333105f, 0.0013934532f, 0.0001989197f),
      POLYNOMIAL(x, 0.5, 0.1666666666666667, 0.04166666666666667, 0.008333333333325551,
                 0.0013888888888883332, 0.00019841269876840357, 2.480158732699005e-05,
                 2.755725286336732e-06, 2.755727183153613e-07, 2.5106262550879078e-08,
                 2.0915433598076003e-09));
  return FMA(x * x, rest, x);
}

// x - twos * ln 2, for the nearest whole `twos`.
HELPER Real reduceByLn2(Real x, int *twos) {
  Real whole = RINT(x * PICK(1.442695f, 1.4426950408889634));
  *twos = toInteger(whole);
  return FMA(whole, -LN2_LOW, FMA(whole, -LN2_HIGH, x));
}

// exp(high + low) * 2^extraTwos
HELPER Real scaledExp(Real high, Real low, int extraTwos) {
  Real limit = PICK(110, 750);
  int twos;
  Real rest = reduceByLn2(clampKeepingNaN(high, -limit, limit), &twos);
  return scale(1 + expm1NearZero(rest + (ABS(high) < limit ? low : 0)), twos + extraTwos);
}

HELPER Real expOfSum(Real high, Real low) { return scaledExp(high, low, 0); }

EXPORT Real NAME(expm1)(Real x) {
  Real overflow = PICK(89, 710);
  int twos;
  Real near = expm1NearZero(reduceByLn2(clampKeepingNaN(x, (Real)-40, overflow), &twos));
  // Halved, since 2^twos may overflow where the result does not.
  Real power = scale(HALF, twos);
  return x == 0 ? x : twos == 0 ? near : 2 * FMA(power, near, power - HALF);
}

// For x = m * 2^e it is e ln 2 + 2 atanh(s), where s = (m - 1) / (m + 1).
HELPER Sum logOfPositive(Real x) {
  int exponent;
  Real m = splitExponent(x, &exponent);
  if (m < (Real)0.7071) {
    m *= 2;
    exponent = (int)((unsigned)exponent - 1);
  }
  Sum divisor = addOrdered((Real)1, m), s;
  Real reciprocal = 1 / divisor.high;
  s.high = (m - 1) * reciprocal;
  s.low = FMA(-s.high, divisor.low, FMA(-s.high, divisor.high, m - 1)) * reciprocal;
  Sum square = multiply(s, s);
  // 2 (atanh(s) / s - 1 - s^2 / 3) / s^4 in s^2, up to 0.0295
  Real rest = PICK(POLYNOMIAL(square.high, 0.40000015f, 0.28562197f, 0.23049964f),
                   POLYNOMIAL(square.high, 0.4, 0.2857142857142938, 0.2222222222164882,
                              0.1818181833699257, 0.15384594791762352, 0.13334813971292003,
                              0.11705988156500907, 0.11725771221811145));
  Sum twoThirds = {PICK(0.6666667f, 0.6666666666666666),
                   PICK(-1.9868216e-08f, 3.700743415417188e-17)};
  Sum series = multiply(multiply(square, s), add(twoThirds, (Sum){square.high * rest, 0}));
  return add(multiply((Sum){(Real)exponent, 0}, (Sum){LN2_HIGH, LN2_LOW}),
             add((Sum){2 * s.high, 2 * s.low}, series));
}

// log(x) * (high + low). AMD's chips need it only for f64.
__attribute__((unused)) HELPER Real scaledLog(Real x, Real high, Real low) {
  Sum log = logOfPositive(x);
  Real value = FMA(log.high, high, FMA(log.high, low, log.low * high));
  return x == 0 ? -INFINITE : x < 0 ? NOT_A_NUMBER : x < INFINITE ? value : x;
}

// The second term makes up for the rounding of 1 + x.
EXPORT Real NAME(log1p)(Real x) {
  Real sum = 1 + x, log = NAME(log)(sum);
  return sum == 1 ? x : sum > 0 && sum < INFINITE ? log + (x - (sum - 1)) / sum : log;
}

HELPER Real power(Real x, Sum y, bool isWhole, bool isOdd) {
  Real a = ABS(x);
  Sum exponent = multiply(logOfPositive(a), y);
  Real value = expOfSum(exponent.high, exponent.low);
  if (a == 0 || a == INFINITE)
    value = (a == 0) == (y.high < 0) ? INFINITE : 0;
  else if (x < 0 && !isWhole)
    value = NOT_A_NUMBER;
  else if (a == 1)
    value = 1;
  if (x == 1 || y.high == 0)
    return 1;
  if (__builtin_isunordered(x, y.high))
    return NOT_A_NUMBER;
  return isOdd ? COPYSIGN(value, x) : value;
}

EXPORT Real NAME(pow)(Real x, Real y) {
  bool isWhole = RINT(y) == y;
  return power(x, (Sum){y, 0}, isWhole, isWhole && RINT(y * HALF) != y * HALF);
}

EXPORT Real NAME(pown)(Real x, int n) {
  // An f32 does not hold every int.
  int low = n % 256;
  return power(x, addOrdered((Real)(n - low), (Real)low), true, n & 1);
}

EXPORT Real NAME(cbrt)(Real x) {
  int exponent;
  Real fraction = splitExponent(ABS(x), &exponent);
  Real m = scale(fraction, exponent % 3), root = rawExp2(rawLog2((float)m) * (1.0f / 3));
  for (int step = 0; step < PICK(1, 2); ++step)
    root -= FMA(root * root, root, -m) / (3 * root * root);
  return x != 0 && ABS(x) < INFINITE ? COPYSIGN(scale(root, exponent / 3), x) : x;
}

//===-- Circular functions ----------------------------------------------------------------------===

typedef struct Angle {
  Real sine, cosine; // of what is left of the angle, which is at most pi/4
  int quadrant;
} Angle;

HELPER Angle reduceAngle(Real x) {
  Real a = ABS(x), rest;
  int quadrant;
  if (a > PICK(0x1p16f, 0x1p30) && a < INFINITE) {
    rest = (Real)reduceHugeAngle(a, &quadrant);
  } else {
    Real whole = RINT(a * (Real)0.6366197723675814);
    quadrant = a < INFINITE ? (int)whole : 0;
    rest = FMA(whole, -HALF_PI_LOW, FMA(whole, -HALF_PI_HIGH, a));
    rest = FMA(-whole, PICK(-1.7151245e-15f, -1.4973849048591698e-33), rest);
  }
  Real square = rest * rest;
  // (sin(x) / x - 1) / x^2 and (cos(x) - 1) / x^2 in x^2, up to 0.64
  Real sine =
      PICK(POLYNOMIAL(square, -0.16666667f, 0.008333332f, -0.00019839997f, 2.7238455e-06f),
           POLYNOMIAL(square, -0.16666666666666666, 0.008333333333333331, -0.000198412698412641,
                      2.7557319218602575e-06, -2.5052105981350752e-08, 1.6058492556729892e-10,
                      -7.584436884170301e-13));
  Real cosine = PICK(POLYNOMIAL(square, -0.5f, 0.04166665f, -0.001388749f, 2.4451196e-05f),
                     POLYNOMIAL(square, -0.5, 0.04166666666666663, -0.0013888888888879136,
                                2.480158729244238e-05, -2.755731513986505e-07,
                                2.0875820392919242e-09, -1.1364159788213591e-11));
  return (Angle){FMA(rest * square, sine, rest), FMA(square, cosine, (Real)1), quadrant};
}

HELPER Real sineInQuadrant(Angle angle, int quadrant) {
  Real value = quadrant & 1 ? angle.cosine : angle.sine;
  return quadrant & 2 ? -value : value;
}

EXPORT Real NAME(sin)(Real x) {
  Angle angle = reduceAngle(x);
  return sineInQuadrant(angle, angle.quadrant) * COPYSIGN((Real)1, x);
}

EXPORT Real NAME(cos)(Real x) {
  Angle angle = reduceAngle(x);
  return sineInQuadrant(angle, angle.quadrant + 1);
}

EXPORT Real NAME(tan)(Real x) {
  Angle angle = reduceAngle(x);
  return sineInQuadrant(angle, angle.quadrant) / sineInQuadrant(angle, angle.quadrant + 1) *
         COPYSIGN((Real)1, x);
}

// The result is a whole number of eighths of a turn, plus or minus a small angle.
EXPORT Real NAME(atan2)(Real y, Real x) {
  Real across = ABS(x), up = ABS(y);
  Real t = up == across ? (Real)(up != 0) : MIN(up, across) / MAX(up, across), eighths = 0;
  if (t > HALF) {
    t = (t - 1) / (t + 1);
    eighths = 1;
  }
  Real square = t * t;
  // (atan(t) / t - 1) / t^2 in t^2, up to 0.25
  Real rest = PICK(POLYNOMIAL(square, -0.33333334f, 0.19999875f, -0.142798f, 0.110068806f,
                              -0.08235506f, 0.04225686f),
                   POLYNOMIAL(square, -0.3333333333333333, 0.19999999999999488,
                              -0.14285714285599188, 0.11111111100917376, -0.09090908620322523,
                              0.07692294712540285, -0.06666435677235948, 0.05879578429582425,
                              -0.05240099507994713, 0.04628024868570153, -0.03806653672057366,
                              0.025006503566489507, -0.009215792047089858));
  Real small = FMA(t * square, rest, t);
  if (up > across) {
    small = -small;
    eighths = 2 - eighths;
  }
  if (__builtin_signbit(x)) {
    small = -small;
    eighths = 4 - eighths;
  }
  Real angle = FMA(eighths, HALF_PI_HIGH / 2, FMA(eighths, HALF_PI_LOW / 2, small));
  return __builtin_isunordered(x, y) ? NOT_A_NUMBER : COPYSIGN(angle, y);
}

EXPORT Real NAME(atan)(Real x) { return NAME(atan2)(x, 1); }
EXPORT Real NAME(asin)(Real x) { return NAME(atan2)(x, SQRT(FMA(-x, x, (Real)1))); }
EXPORT Real NAME(acos)(Real x) { return NAME(atan2)(SQRT(FMA(-x, x, (Real)1)), x); }

//===-- Hyperbolic functions --------------------------------------------------------------------===

// exp(a) / 2, which is finite a little further than exp(a).
HELPER Real halfExp(Real a) { return scaledExp(a, (Real)0, -1); }

EXPORT Real NAME(sinh)(Real x) {
  Real a = ABS(x), grown = NAME(expm1)(a);
  return COPYSIGN(a > 40 ? halfExp(a) : HALF * (grown + grown / (grown + 1)), x);
}

EXPORT Real NAME(cosh)(Real x) {
  Real a = ABS(x), grown = NAME(exp)(a);
  return a > 40 ? halfExp(a) : HALF * (grown + 1 / grown);
}

EXPORT Real NAME(asinh)(Real x) {
  Real a = ABS(x);
  bool isHuge = a > (Real)0x1p30;
  Real log = NAME(log1p)(isHuge ? a - 1 : a + a * a / (1 + SQRT(FMA(a, a, (Real)1))));
  return COPYSIGN(isHuge ? log + LN2_HIGH : log, x);
}

EXPORT Real NAME(acosh)(Real x) {
  Real t = x - 1;
  bool isHuge = x > (Real)0x1p30;
  Real log = NAME(log1p)(isHuge ? t : t + SQRT(FMA(t, t, 2 * t)));
  return x < 1 ? NOT_A_NUMBER : isHuge ? log + LN2_HIGH : log;
}

EXPORT Real NAME(atanh)(Real x) {
  Real a = ABS(x);
  return a > 1 ? NOT_A_NUMBER : COPYSIGN(HALF * NAME(log1p)(2 * a / (1 - a)), x);
}

//===-- Error functions -------------------------------------------------------------------------===

HELPER Real erfNearZero(Real x) {
  Real square = x * x;
  // erf(x) / x - 1 in x^2, up to 1
  Real rest =
      PICK(POLYNOMIAL(square, 0.12837917f, -0.37612626f, 0.11283594f, -0.026854211f, 0.0051890872f,
                      -0.00080168643f, 7.875875e-05f),
           POLYNOMIAL(square, 0.1283791670955126, -0.3761263890318375, 0.11283791670954879,
                      -0.026866170645076792, 0.0052239776248180145, -0.000854832698083379,
                      0.0001205533111164271, -1.4925595266831182e-05, 1.6461000484121368e-06,
                      -1.6350312701054695e-07, 1.4659775274047436e-08, -1.1372848856791674e-09,
                      5.957176147748911e-11));
  return FMA(x, rest, x);
}

// For x from 0.5 on.
HELPER Real erfcOfLarge(Real x) {
  Real a = MIN(x, (Real)PICK(11, 28)), t = (a - 3) / (a + 3), square = a * a;
  // (1 + 2a) exp(a^2) erfc(a) - 1 in t, for a from 0.5 to that limit
  Real rest =
      PICK(POLYNOMIAL(t, 0.25300807f, -0.13562104f, -0.047562104f, 0.12964277f, -0.119277254f,
                      0.068335034f, -0.023744337f, 0.002409873f, 0.0018033654f, -0.00056480896f),
           POLYNOMIAL(t, 0.25300805826972966, -0.1356211061245812, -0.047562294353451176,
                      0.12964515870276397, -0.1192736634152754, 0.06830802734385681,
                      -0.02377051491960952, 0.0025293918182127816, 0.0018886903726146294,
                      -0.0007798322945107705, -0.00010515990298771089, 0.0001250995042238072,
                      4.949956945761098e-06, -2.010126378463004e-05, -7.328307002418314e-07,
                      3.4745846128523814e-06, 3.5900188708545566e-07, -6.211741712587419e-07,
                      -1.4324034589200596e-07, 1.078880701472726e-07, 4.1367990839283595e-08,
                      -1.7932947990627186e-08, -6.795035322911804e-09, 2.530478256290314e-09));
  return expOfSum(-square, FMA(-a, a, square)) * ((1 + rest) / FMA((Real)2, a, (Real)1));
}

EXPORT Real NAME(erfc)(Real x) {
  Real tail = erfcOfLarge(ABS(x));
  return x >= HALF ? tail : x <= -HALF ? 2 - tail : 1 - erfNearZero(x);
}

#undef Angle
#undef HALF
#undef HALF_PI_HIGH
#undef HALF_PI_LOW
#undef INFINITE
#undef LN2_HIGH
#undef LN2_LOW
#undef NAME
#undef NOT_A_NUMBER
#undef PICK
#undef Real
#undef Sum
