// Arithmetic on integers of more than 64 bits, a lane at a time. The optimiser makes such integers
// out of small arrays, so they must be right, but they are rare.

#include "Sim/Decoder.h"

// The bits above the width are 0 in operands, and are cleared in results.
typedef struct Wide {
  unsigned bits, count;
  uint32_t limbs[FLY_SIM_MAX_INTEGER_BITS / 32 + 1];
} Wide;

static void clear(Wide *x, unsigned bits) {
  x->bits = bits;
  x->count = flySimLimbs(bits);
  memset(x->limbs, 0, x->count * sizeof *x->limbs);
}

static void trim(Wide *x) {
  x->limbs[x->count - 1] &= flySimLowBits(x->bits - 32 * (x->count - 1));
}

static void readOperand(Wide *x, const FlySimWave *wave, const FlySimOp *op, size_t index,
                        size_t lane) {
  clear(x, op->bits);
  for (unsigned i = 0; i < x->count; ++i)
    x->limbs[i] = flySimIn(wave, op, index * x->count + i)[lane];
}

static bool bitAt(const Wide *x, unsigned bit) { return x->limbs[bit / 32] >> bit % 32 & 1; }
static bool isNegative(const Wide *x) { return bitAt(x, x->bits - 1); }

static bool isLess(const Wide *a, const Wide *b) {
  unsigned i = a->count - 1;
  while (i > 0 && a->limbs[i] == b->limbs[i])
    --i;
  return a->limbs[i] < b->limbs[i];
}

// a += b, or a -= b.
static void add(Wide *a, const Wide *b, bool subtracts) {
  uint64_t carry = subtracts;
  for (unsigned i = 0; i < a->count; ++i, carry >>= 32) {
    carry += (uint64_t)a->limbs[i] + (subtracts ? ~b->limbs[i] : b->limbs[i]);
    a->limbs[i] = (uint32_t)carry;
  }
  trim(a);
}

static void complementIf(Wide *x, bool condition) {
  for (unsigned i = 0; condition && i < x->count; ++i)
    x->limbs[i] = ~x->limbs[i];
  trim(x);
}

static void negateIf(Wide *x, bool condition) {
  complementIf(x, condition);
  for (unsigned i = 0; condition && i < x->count && ++x->limbs[i] == 0; ++i) {
  }
  trim(x);
}

static void multiply(Wide *product, const Wide *a, const Wide *b) {
  for (unsigned i = 0; i < a->count; ++i) {
    uint64_t carry = 0;
    for (unsigned j = 0; i + j < a->count; ++j, carry >>= 32) {
      carry += (uint64_t)a->limbs[i] * b->limbs[j] + product->limbs[i + j];
      product->limbs[i + j] = (uint32_t)carry;
    }
  }
}

static uint64_t limbOrZero(const Wide *x, int64_t index) {
  return index >= 0 && index < x->count ? x->limbs[index] : 0;
}

// To the left if `distance` is negative.
static void shiftRight(Wide *result, const Wide *x, int64_t distance) {
  for (unsigned i = 0; i < x->count; ++i) {
    int64_t index = i + (distance >> 5);
    result->limbs[i] = (limbOrZero(x, index) | limbOrZero(x, index + 1) << 32) >> (distance & 31);
  }
}

// Long division of unsigned numbers. The quotient and the remainder start as 0.
static void divide(Wide *quotient, Wide *remainder, const Wide *a, const Wide *b) {
  for (unsigned bit = a->bits; bit-- > 0;) {

    add(remainder, remainder, false);
    remainder->limbs[0] |= bitAt(a, bit);
    if (!isLess(remainder, b)) {
      add(remainder, b, true);
      quotient->limbs[bit / 32] |= 1u << bit % 32;
    }
  }
}

// `result` starts as 0. The operands are spoilt.
static void compute(Wide *result, LLVMOpcode opcode, Wide *a, Wide *b) {
  bool isSigned = opcode == LLVMAShr || opcode == LLVMSDiv || opcode == LLVMSRem;
  bool aNegative = isSigned && isNegative(a), bNegative = isSigned && isNegative(b);
  if (opcode == LLVMAdd || opcode == LLVMSub) {
    add(result, a, false);
    add(result, b, opcode == LLVMSub);
  } else if (opcode == LLVMMul) {
    multiply(result, a, b);
  } else if (opcode == LLVMShl) {
    shiftRight(result, a, -(int64_t)b->limbs[0]);
  } else if (opcode == LLVMLShr || opcode == LLVMAShr) {
    complementIf(a, aNegative);
    shiftRight(result, a, b->limbs[0]);
    complementIf(result, aNegative);
  } else {
    bool wantsQuotient = opcode == LLVMUDiv || opcode == LLVMSDiv;
    Wide other;
    clear(&other, a->bits);
    negateIf(a, aNegative);
    negateIf(b, bNegative);
    divide(wantsQuotient ? result : &other, wantsQuotient ? &other : result, a, b);
    negateIf(result, wantsQuotient ? aNegative != bNegative : aNegative);
  }
  trim(result);
}

void flySimRunWideOp(FlySimWave *wave, const FlySimOp *op) {
  Wide a, b, result;
  FLY_SIM_EACH_LANE (wave->lanes) {
    readOperand(&a, wave, op, 0, lane);
    readOperand(&b, wave, op, 1, lane);
    clear(&result, op->bits);
    compute(&result, op->mode, &a, &b);
    for (unsigned i = 0; i < result.count; ++i)
      flySimOut(wave, op, i)[lane] = result.limbs[i];
  }
}

void flySimRunWideLess(FlySimWave *wave, const FlySimOp *op) {
  Wide a, b;
  FLY_SIM_EACH_LANE (wave->lanes) {
    readOperand(&a, wave, op, 0, lane);
    readOperand(&b, wave, op, 1, lane);
    bool signsDiffer = op->mode && isNegative(&a) != isNegative(&b);
    flySimOut(wave, op, 0)[lane] = signsDiffer ? isNegative(&a) : isLess(&a, &b);
  }
}
