// Intrinsics on integers, of any width, spelt out in the operators of Integers.c.

#include "Sim/Decoder.h"

// One element of each operand of a call.
typedef struct Operands {
  FlySimDecoder *d;
  unsigned bits, resultBits, variant;
  FlySimRows a, b, c;
} Operands;

static FlySimRows apply(const Operands *o, LLVMOpcode opcode, FlySimRows a, FlySimRows b) {
  return flySimIntegerOp(o->d, opcode, o->bits, a, b);
}

static FlySimRows number(const Operands *o, uint64_t value) {
  return flySimInteger(o->d, value, o->bits);
}

static FlySimRow compare(const Operands *o, LLVMIntPredicate predicate, FlySimRows a,
                         FlySimRows b) {
  return flySimCompare(o->d, predicate, o->bits, a, b);
}

static FlySimRows choose(const Operands *o) {
  return flySimSelect(o->d, compare(o, o->variant, o->a, o->b), o->a, o->b);
}

static FlySimRows absolute(const Operands *o) {
  return flySimSelect(o->d, compare(o, LLVMIntSLT, o->a, number(o, 0)),
                      apply(o, LLVMSub, number(o, 0), o->a), o->a);
}

static FlySimRows threeWay(const Operands *o) {
  FlySimRow above = compare(o, o->variant, o->b, o->a), below = compare(o, o->variant, o->a, o->b);
  return flySimIntegerOp(o->d, LLVMSub, o->resultBits,
                         flySimResize(o->d, FLY_SIM_ROWS(above), 1, o->resultBits, false),
                         flySimResize(o->d, FLY_SIM_ROWS(below), 1, o->resultBits, false));
}

// The variant is the opcode of the shift that `a` or `b` gets.
static FlySimRows funnelShift(const Operands *o) {
  FlySimRows count = apply(o, LLVMURem, o->c, number(o, o->bits));
  FlySimRows rest = apply(o, LLVMSub, number(o, o->bits), count);
  bool left = o->variant == LLVMShl;
  FlySimRows shifted = apply(o, LLVMOr, apply(o, LLVMShl, o->a, left ? count : rest),
                             apply(o, LLVMLShr, o->b, left ? rest : count));
  return flySimSelect(o->d, compare(o, LLVMIntEQ, count, number(o, 0)), left ? o->a : o->b,
                      shifted);
}

// The variant is the number of bits that stay together.
static FlySimRows reverse(const Operands *o) {
  FlySimRowList pieces = {0};
  for (unsigned bit = o->bits; bit > 0; bit -= o->variant)
    FLY_PUSH(o->d->arena, pieces, flySimBits(o->d, o->a, bit - o->variant, o->variant));
  return flySimPack(o->d, flySimListRows(pieces),
                    (FlySimShape){FLY_SIM_INT, o->variant, 1, o->bits / o->variant});
}

enum { ONES, LEADING_ZEROS, TRAILING_ZEROS };

static void runCountBits(FlySimWave *wave, const FlySimOp *op) {
  FLY_SIM_EACH_LANE (wave->lanes) {
    unsigned ones = 0, width = 0, lowest = op->bits;
    for (unsigned i = 0; i < op->inCount; ++i) {
      uint32_t limb = flySimIn(wave, op, i)[lane];
      if (limb && !ones)
        lowest = 32 * i + __builtin_ctz(limb);
      if (limb)
        width = 32 * i + 32 - __builtin_clz(limb);
      ones += __builtin_popcount(limb);
    }
    flySimOut(wave, op, 0)[lane] = op->mode == ONES            ? ones
                                   : op->mode == LEADING_ZEROS ? op->bits - width
                                                               : lowest;
  }
}

static FlySimRows countBits(const Operands *o) {
  FlySimOp *op = flySimEmit(o->d, runCountBits, o->a, 1);
  op->bits = o->bits;
  op->mode = o->variant;
  return flySimResize(o->d, flySimResults(op), 32, o->bits, false);
}

//===-- Overflow --------------------------------------------------------------------------------===

// The variant is an opcode, and this flag.
enum { SIGNED = 0x80 };

// Computes in a width where nothing is lost, and sees whether the result survives narrowing.
static FlySimRow overflows(const Operands *o, FlySimRows *wrapped, FlySimRow *isNegative) {
  FlySimDecoder *d = o->d;
  bool isSigned = o->variant & SIGNED;
  unsigned wide = 2 * o->bits + (o->bits == 1);
  if (wide > FLY_SIM_MAX_INTEGER_BITS)
    flySimFail(d, "overflow checks on integers of %u bits are not modelled", o->bits);
  FlySimRows exact =
      flySimIntegerOp(d, o->variant & ~SIGNED, wide, flySimResize(d, o->a, o->bits, wide, isSigned),
                      flySimResize(d, o->b, o->bits, wide, isSigned));
  *wrapped = flySimResize(d, exact, wide, o->bits, false);
  *isNegative = flySimBits(d, exact, wide - 1, 1);
  return flySimCompare(d, LLVMIntNE, wide, exact,
                       flySimResize(d, *wrapped, o->bits, wide, isSigned));
}

static FlySimRows wrap(const Operands *o) { return apply(o, o->variant & ~SIGNED, o->a, o->b); }

static FlySimRows overflowFlag(const Operands *o) {
  FlySimRows wrapped;
  FlySimRow isNegative;
  return flySimOneRow(o->d, overflows(o, &wrapped, &isNegative));
}

static FlySimRows saturate(const Operands *o) {
  FlySimRows wrapped;
  FlySimRow isNegative, overflowed = overflows(o, &wrapped, &isNegative);
  FlySimRows ones = apply(o, LLVMSub, number(o, 0), number(o, 1)), limit;
  if (o->variant & SIGNED) {
    FlySimRows largest = apply(o, LLVMLShr, ones, number(o, 1));
    limit = flySimSelect(o->d, isNegative, apply(o, LLVMXor, largest, ones), largest);
  } else {
    limit = o->variant == LLVMSub ? number(o, 0) : ones;
  }
  return flySimSelect(o->d, overflowed, limit, wrapped);
}

//===-- AMDGPU ----------------------------------------------------------------------------------===

// The variant says whether the 24-bit operands are signed.
static FlySimRows multiply24(const Operands *o) {
  FlySimDecoder *d = o->d;
  FlySimRows a =
      flySimResize(d, flySimResize(d, o->a, 32, 24, false), 24, o->resultBits, o->variant);
  FlySimRows b =
      flySimResize(d, flySimResize(d, o->b, 32, 24, false), 24, o->resultBits, o->variant);
  return flySimIntegerOp(d, LLVMMul, o->resultBits, a, b);
}

static uint32_t permutedByte(uint64_t bytes, uint32_t selector) {
  if (selector < 8)
    return bytes >> 8 * selector & 0xFF;
  if (selector < 12)
    return bytes >> (16 * (selector - 8) + 15) & 1 ? 0xFF : 0;
  return selector == 12 ? 0 : 0xFF;
}

// The operands are the low word, the high word and the selectors.
static void runPermuteBytes(FlySimWave *wave, const FlySimOp *op) {
  FLY_SIM_EACH_LANE (wave->lanes) {
    uint32_t selectors = flySimIn(wave, op, 2)[lane], result = 0;
    for (unsigned shift = 0; shift < 32; shift += 8)
      result |= permutedByte(flySimIn64(wave, op, 0, lane), selectors >> shift & 0xFF) << shift;
    flySimOut(wave, op, 0)[lane] = result;
  }
}

static FlySimRows permuteBytes(const Operands *o) {
  FlySimRows operands = FLY_SIM_ROWS(o->b.at[0], o->a.at[0], o->c.at[0]);
  return flySimResults(flySimEmit(o->d, runPermuteBytes, operands, 1));
}

//===-- Calls -----------------------------------------------------------------------------------===

static FlySimRows elementOf(FlySimDecoder *d, LLVMValueRef call, unsigned operand, unsigned index) {
  if (operand >= LLVMGetNumArgOperands(call))
    return (FlySimRows){0};
  FlySimShape shape = flySimShapeOf(d, LLVMGetOperand(call, operand));
  return flySimElement(flySimOperand(d, call, operand), shape, index % shape.count);
}

static FlySimRows mapElements(FlySimDecoder *d, FlySimCall call,
                              FlySimRows (*compute)(const Operands *)) {
  FlySimShape shape = flySimShapeOf(d, LLVMGetOperand(call.value, 0));
  FlySimRowList rows = {0};
  for (unsigned i = 0; i < shape.count; ++i) {
    Operands operands = {d,
                         shape.bits,
                         flySimShapeOf(d, call.value).bits,
                         call.variant,
                         elementOf(d, call.value, 0, i),
                         elementOf(d, call.value, 1, i),
                         elementOf(d, call.value, 2, i)};
    flySimAppend(d, &rows, compute(&operands));
  }
  return flySimListRows(rows);
}

#define ELEMENTWISE(name, compute)                                                                 \
  static FlySimRows name(FlySimDecoder *d, FlySimCall call) {                                      \
    return mapElements(d, call, compute);                                                          \
  }

ELEMENTWISE(decodeChoice, choose)
ELEMENTWISE(decodeAbsolute, absolute)
ELEMENTWISE(decodeThreeWay, threeWay)
ELEMENTWISE(decodeFunnelShift, funnelShift)
ELEMENTWISE(decodeReverse, reverse)
ELEMENTWISE(decodeCountBits, countBits)
ELEMENTWISE(decodeSaturating, saturate)
ELEMENTWISE(decodeMultiply24, multiply24)
ELEMENTWISE(decodePermuteBytes, permuteBytes)

static FlySimRows decodeWithOverflow(FlySimDecoder *d, FlySimCall call) {
  FlySimRows values = mapElements(d, call, wrap);
  return flySimJoin(d, values, mapElements(d, call, overflowFlag));
}

// The variant is an opcode, or the predicate that the element to keep satisfies.
static FlySimRows decodeReduction(FlySimDecoder *d, FlySimCall call) {
  FlySimShape shape = flySimShapeOf(d, LLVMGetOperand(call.value, 0));
  Operands o = {d, shape.bits, shape.bits, call.variant, elementOf(d, call.value, 0, 0)};
  for (unsigned i = 1; i < shape.count; ++i) {
    o.b = elementOf(d, call.value, 0, i);
    o.a = call.variant >= LLVMIntEQ ? choose(&o) : wrap(&o);
  }
  return o.a;
}

const FlySimIntrinsic flySimIntegerIntrinsics[] = {
    {"smin", FLY_SIM_ANY_CHIP, decodeChoice, LLVMIntSLT},
    {"smax", FLY_SIM_ANY_CHIP, decodeChoice, LLVMIntSGT},
    {"umin", FLY_SIM_ANY_CHIP, decodeChoice, LLVMIntULT},
    {"umax", FLY_SIM_ANY_CHIP, decodeChoice, LLVMIntUGT},
    {"abs", FLY_SIM_ANY_CHIP, decodeAbsolute},
    {"scmp", FLY_SIM_ANY_CHIP, decodeThreeWay, LLVMIntSLT},
    {"ucmp", FLY_SIM_ANY_CHIP, decodeThreeWay, LLVMIntULT},
    {"fshl", FLY_SIM_ANY_CHIP, decodeFunnelShift, LLVMShl},
    {"fshr", FLY_SIM_ANY_CHIP, decodeFunnelShift, LLVMLShr},
    {"bswap", FLY_SIM_ANY_CHIP, decodeReverse, 8},
    {"bitreverse", FLY_SIM_ANY_CHIP, decodeReverse, 1},
    {"ctpop", FLY_SIM_ANY_CHIP, decodeCountBits, ONES},
    {"ctlz", FLY_SIM_ANY_CHIP, decodeCountBits, LEADING_ZEROS},
    {"cttz", FLY_SIM_ANY_CHIP, decodeCountBits, TRAILING_ZEROS},
    {"uadd.sat", FLY_SIM_ANY_CHIP, decodeSaturating, LLVMAdd},
    {"usub.sat", FLY_SIM_ANY_CHIP, decodeSaturating, LLVMSub},
    {"sadd.sat", FLY_SIM_ANY_CHIP, decodeSaturating, LLVMAdd | SIGNED},
    {"ssub.sat", FLY_SIM_ANY_CHIP, decodeSaturating, LLVMSub | SIGNED},
    {"uadd.with.overflow", FLY_SIM_ANY_CHIP, decodeWithOverflow, LLVMAdd},
    {"usub.with.overflow", FLY_SIM_ANY_CHIP, decodeWithOverflow, LLVMSub},
    {"umul.with.overflow", FLY_SIM_ANY_CHIP, decodeWithOverflow, LLVMMul},
    {"sadd.with.overflow", FLY_SIM_ANY_CHIP, decodeWithOverflow, LLVMAdd | SIGNED},
    {"ssub.with.overflow", FLY_SIM_ANY_CHIP, decodeWithOverflow, LLVMSub | SIGNED},
    {"smul.with.overflow", FLY_SIM_ANY_CHIP, decodeWithOverflow, LLVMMul | SIGNED},
    {"vector.reduce.add", FLY_SIM_ANY_CHIP, decodeReduction, LLVMAdd},
    {"vector.reduce.mul", FLY_SIM_ANY_CHIP, decodeReduction, LLVMMul},
    {"vector.reduce.and", FLY_SIM_ANY_CHIP, decodeReduction, LLVMAnd},
    {"vector.reduce.or", FLY_SIM_ANY_CHIP, decodeReduction, LLVMOr},
    {"vector.reduce.xor", FLY_SIM_ANY_CHIP, decodeReduction, LLVMXor},
    {"vector.reduce.smin", FLY_SIM_ANY_CHIP, decodeReduction, LLVMIntSLT},
    {"vector.reduce.smax", FLY_SIM_ANY_CHIP, decodeReduction, LLVMIntSGT},
    {"vector.reduce.umin", FLY_SIM_ANY_CHIP, decodeReduction, LLVMIntULT},
    {"vector.reduce.umax", FLY_SIM_ANY_CHIP, decodeReduction, LLVMIntUGT},
    {"amdgcn.mul.u24", FLY_SIM_ANY_CHIP, decodeMultiply24, false},
    {"amdgcn.mul.i24", FLY_SIM_ANY_CHIP, decodeMultiply24, true},
    {"amdgcn.perm", FLY_SIM_ANY_CHIP, decodePermuteBytes},
    {0},
};
