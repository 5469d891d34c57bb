// Integer arithmetic on one element. Widths up to 32 and up to 64 bits each have a handler for each
// operator; WideIntegers.c does the rest. Where LLVM gives poison, any value may come out.

#include "Sim/Decoder.h"

// The expressions see a and b, and sa and sb, which are the same with their signs extended.
// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot be parenthesised.
#define WITH_OPERANDS(Unsigned, Signed, first, second)                                             \
  const Unsigned a = first, b = second;                                                            \
  __attribute__((unused)) const Signed sa = (Signed)(a << pad) >> pad,                             \
                                       sb = (Signed)(b << pad) >> pad

// NOLINTEND(bugprone-macro-parentheses)

#define NARROW_HANDLER(name, expression)                                                           \
  FLY_SIM_VECTORIZED static void name(FlySimWave *wave, const FlySimOp *op) {                      \
    const uint32_t *x = flySimIn(wave, op, 0), *y = flySimIn(wave, op, 1), pad = 32 - op->bits;    \
    uint32_t *result = flySimOut(wave, op, 0);                                                     \
    FLY_SIM_ALL_LANES (wave) {                                                                     \
      WITH_OPERANDS(uint32_t, int32_t, x[lane], y[lane]);                                          \
      result[lane] = (uint32_t)(expression) & (UINT32_MAX >> pad);                                 \
    }                                                                                              \
  }

#define LONG_HANDLER(name, expression)                                                             \
  FLY_SIM_VECTORIZED static void name(FlySimWave *wave, const FlySimOp *op) {                      \
    const uint32_t *x = flySimIn(wave, op, 0), *xHigh = flySimIn(wave, op, 1);                     \
    const uint32_t *y = flySimIn(wave, op, 2), *yHigh = flySimIn(wave, op, 3);                     \
    const uint32_t pad = 64 - op->bits;                                                            \
    uint32_t *low = flySimOut(wave, op, 0), *high = flySimOut(wave, op, 1);                        \
    FLY_SIM_ALL_LANES (wave) {                                                                     \
      WITH_OPERANDS(uint64_t, int64_t, x[lane] | (uint64_t)xHigh[lane] << 32,                      \
                    y[lane] | (uint64_t)yHigh[lane] << 32);                                        \
      uint64_t value = (uint64_t)(expression) & (UINT64_MAX >> pad);                               \
      low[lane] = (uint32_t)value;                                                                 \
      high[lane] = (uint32_t)(value >> 32);                                                        \
    }                                                                                              \
  }

#define HANDLERS(Name, expression)                                                                 \
  NARROW_HANDLER(run##Name, expression)                                                            \
  LONG_HANDLER(runLong##Name, expression)

#define SHIFT_COUNT (b & (8 * sizeof b - 1))

HANDLERS(Add, a + b)
HANDLERS(Sub, a - b)
HANDLERS(Mul, (a * b))
HANDLERS(Shl, a << SHIFT_COUNT)
HANDLERS(LShr, a >> SHIFT_COUNT)
HANDLERS(AShr, sa >> SHIFT_COUNT)
// A zero divisor is reported before these run, but idle lanes may hold one.
HANDLERS(UDiv, b ? a / b : 0)
HANDLERS(URem, b ? a % b : 0)
HANDLERS(SDiv, sb == 0 || sb == -1 ? -a : (__typeof__(a))(sa / sb))
HANDLERS(SRem, sb == 0 || sb == -1 ? 0 : sa % sb)
HANDLERS(Equal, a == b)
HANDLERS(ULess, a < b)
HANDLERS(SLess, sa < sb)
NARROW_HANDLER(runAnd, (a & b))
NARROW_HANDLER(runOr, a | b)
NARROW_HANDLER(runXor, a ^ b)

static FlySimHandler *const handlers[][2] = {
    [LLVMAdd] = {runAdd, runLongAdd},
    [LLVMSub] = {runSub, runLongSub},
    [LLVMMul] = {runMul, runLongMul},
    [LLVMShl] = {runShl, runLongShl},
    [LLVMLShr] = {runLShr, runLongLShr},
    [LLVMAShr] = {runAShr, runLongAShr},
    [LLVMUDiv] = {runUDiv, runLongUDiv},
    [LLVMURem] = {runURem, runLongURem},
    [LLVMSDiv] = {runSDiv, runLongSDiv},
    [LLVMSRem] = {runSRem, runLongSRem},
    [LLVMAnd] = {runAnd},
    [LLVMOr] = {runOr},
    [LLVMXor] = {runXor},
};

static FlySimRows emitBinary(FlySimDecoder *d, FlySimHandler *run, uint32_t mode, unsigned bits,
                             FlySimRows a, FlySimRows b) {
  FlySimOp *op = flySimEmit(d, run, flySimJoin(d, a, b), a.count);
  op->bits = bits;
  op->mode = mode;
  return flySimResults(op);
}

// Whether the rows hold a constant below 2^32, which is added to `value`.
static bool isSmallConstant(const FlySimDecoder *d, FlySimRows rows, uint32_t *value) {
  for (unsigned i = 0; i < rows.count; ++i) {
    const FlySimRowInfo *info = &d->rows.items[rows.at[i]];
    if (!info->isConstant || (i > 0 && info->constant))
      return false;
    *value |= info->constant;
  }
  return true;
}

static FlySimRows bitwise(FlySimDecoder *d, LLVMOpcode opcode, FlySimRows a, FlySimRows b) {
  FlySimRowList rows = {0};
  for (unsigned i = 0; i < a.count; ++i)
    flySimAppend(
        d, &rows,
        emitBinary(d, handlers[opcode][0], 0, 32, flySimSlice(a, i, 1), flySimSlice(b, i, 1)));
  return flySimListRows(rows);
}

static FlySimRows shiftRightBy(FlySimDecoder *d, FlySimRows value, unsigned count) {
  FlySimRowList rows = {0};
  for (unsigned i = 0; i < value.count; ++i)
    FLY_PUSH(d->arena, rows, flySimBits(d, value, count + 32 * i, 32));
  return flySimListRows(rows);
}

// Layouts divide by powers of two all the time, and the host has no vector division.
static FlySimRows divideByPowerOfTwo(FlySimDecoder *d, LLVMOpcode opcode, unsigned bits,
                                     FlySimRows a, uint32_t divisor) {
  FlySimRows low = flySimInteger(d, divisor - 1, bits);
  FlySimRows count = flySimInteger(d, __builtin_ctz(divisor), bits);
  if (opcode == LLVMUDiv || opcode == LLVMURem)
    return opcode == LLVMUDiv ? flySimIntegerOp(d, LLVMLShr, bits, a, count)
                              : bitwise(d, LLVMAnd, a, low);
  FlySimRows sign = flySimIntegerOp(d, LLVMAShr, bits, a, flySimInteger(d, bits - 1, bits));
  FlySimRows bias = bitwise(d, LLVMAnd, sign, low);
  FlySimRows biased = flySimIntegerOp(d, LLVMAdd, bits, a, bias);
  return opcode == LLVMSDiv
             ? flySimIntegerOp(d, LLVMAShr, bits, biased, count)
             : flySimIntegerOp(d, LLVMSub, bits, bitwise(d, LLVMAnd, biased, low), bias);
}

FlySimRows flySimIntegerOp(FlySimDecoder *d, LLVMOpcode opcode, unsigned bits, FlySimRows a,
                           FlySimRows b) {
  if (opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor)
    return bitwise(d, opcode, a, b);
  uint32_t constant = 0;
  bool isConstant = isSmallConstant(d, b, &constant);
  if (isConstant && ((opcode == LLVMAdd && constant == 0) || (opcode == LLVMMul && constant == 1)))
    return flySimSlice(flySimJoin(d, a, b), 0, a.count);
  if (isConstant && opcode == LLVMLShr && constant < bits)
    return shiftRightBy(d, a, constant);
  if (opcode == LLVMUDiv || opcode == LLVMURem || opcode == LLVMSDiv || opcode == LLVMSRem) {
    if (isConstant && __builtin_popcount(constant) == 1 && __builtin_ctz(constant) + 1u < bits)
      return divideByPowerOfTwo(d, opcode, bits, a, constant);
    if (!isConstant || constant == 0)
      flySimEmitCheck(d, flySimCompare(d, LLVMIntNE, bits, b, flySimInteger(d, 0, bits)),
                      "integer division by zero");
  }
  return emitBinary(d, bits > 64 ? flySimRunWideOp : handlers[opcode][bits > 32], opcode, bits, a,
                    b);
}

static FlySimRow less(FlySimDecoder *d, bool isSigned, unsigned bits, FlySimRows a, FlySimRows b) {
  static FlySimHandler *const bySign[2][2] = {{runULess, runLongULess}, {runSLess, runLongSLess}};
  FlySimHandler *run = bits > 64 ? flySimRunWideLess : bySign[isSigned][bits > 32];
  return emitBinary(d, run, isSigned, bits, a, b).at[0];
}

static FlySimRow invert(FlySimDecoder *d, FlySimRow flag) {
  return bitwise(d, LLVMXor, FLY_SIM_ROWS(flag), FLY_SIM_ROWS(flySimWord(d, 1))).at[0];
}

static FlySimRow equal(FlySimDecoder *d, unsigned bits, FlySimRows a, FlySimRows b) {
  if (bits > 64)
    return less(d, false, bits, bitwise(d, LLVMXor, a, b), flySimInteger(d, 1, bits));
  return emitBinary(d, bits > 32 ? runLongEqual : runEqual, 0, bits, a, b).at[0];
}

FlySimRow flySimCompare(FlySimDecoder *d, LLVMIntPredicate predicate, unsigned bits, FlySimRows a,
                        FlySimRows b) {
  bool isSigned = predicate >= LLVMIntSGT;
  switch (predicate) {
  case LLVMIntEQ:
    return equal(d, bits, a, b);
  case LLVMIntNE:
    return invert(d, equal(d, bits, a, b));
  case LLVMIntULT:
  case LLVMIntSLT:
    return less(d, isSigned, bits, a, b);
  case LLVMIntUGT:
  case LLVMIntSGT:
    return less(d, isSigned, bits, b, a);
  case LLVMIntUGE:
  case LLVMIntSGE:
    return invert(d, less(d, isSigned, bits, a, b));
  default:
    return invert(d, less(d, isSigned, bits, b, a));
  }
}

FLY_SIM_VECTORIZED static void runSelect(FlySimWave *wave, const FlySimOp *op) {
  const uint32_t *condition = flySimIn(wave, op, 0);
  const uint32_t *x = flySimIn(wave, op, 1), *y = flySimIn(wave, op, 2);
  uint32_t *result = flySimOut(wave, op, 0);
  FLY_SIM_ALL_LANES (wave) {
    uint32_t mask = -(uint32_t)(condition[lane] != 0);
    result[lane] = (x[lane] & mask) | (y[lane] & ~mask);
  }
}

FlySimRows flySimSelect(FlySimDecoder *d, FlySimRow condition, FlySimRows a, FlySimRows b) {
  FlySimRowList rows = {0};
  for (unsigned i = 0; i < a.count; ++i)
    FLY_PUSH(d->arena, rows,
             flySimCompute(d, runSelect, FLY_SIM_ROWS(condition, a.at[i], b.at[i]), 0));
  return flySimListRows(rows);
}

// The sign bit of an operand of `mode` bits, spread over a word.
FLY_SIM_VECTORIZED static void runSign(FlySimWave *wave, const FlySimOp *op) {
  const uint32_t *value = flySimIn(wave, op, 0), top = op->mode - 1;
  uint32_t *result = flySimOut(wave, op, 0);
  FLY_SIM_ALL_LANES (wave)
    result[lane] = -(value[lane] >> top & 1);
}

static FlySimRows extendSign(FlySimDecoder *d, FlySimRows value, unsigned from, unsigned to) {
  unsigned top = value.count - 1, topBits = from - 32 * top;
  FlySimRow sign = flySimCompute(d, runSign, flySimSlice(value, top, 1), topBits);
  FlySimRowList rows = {0};
  flySimAppend(d, &rows, value);
  if (topBits < 32) {
    FlySimRow above = flySimWord(d, UINT32_MAX << topBits);
    FlySimRows fill = bitwise(d, LLVMAnd, FLY_SIM_ROWS(sign), FLY_SIM_ROWS(above));
    rows.items[top] = bitwise(d, LLVMOr, flySimSlice(value, top, 1), fill).at[0];
  }
  while (rows.count < flySimLimbs(to))
    FLY_PUSH(d->arena, rows, sign);
  return flySimListRows(rows);
}

FlySimRows flySimResize(FlySimDecoder *d, FlySimRows value, unsigned from, unsigned to,
                        bool isSigned) {
  if (to > from && !isSigned)
    return flySimJoin(d, value, flySimInteger(d, 0, 32 * (flySimLimbs(to) - value.count)));
  if (to > from)
    value = extendSign(d, value, from, to);
  return flySimUnpack(d, value, (FlySimShape){FLY_SIM_INT, to, flySimLimbs(to), 1});
}
