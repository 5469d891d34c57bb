// Read-modify-write operations. The lanes of a wave go in rising order; workgroups on different
// threads go in whatever order they arrive, as on the chips.

#include "Sim/Decoder.h"

static double toDouble(FlySimNumber number, uint64_t bits) {
  if (number == FLY_SIM_F64 || number == FLY_SIM_F32)
    return number == FLY_SIM_F64 ? flySimAsDouble(bits) : flySimAsFloat((uint32_t)bits);
  return flySmallFloatDecode(number == FLY_SIM_F16 ? FLY_FLOAT_F16 : FLY_FLOAT_BF16,
                             (uint32_t)bits);
}

static uint64_t fromDouble(FlySimNumber number, double value) {
  if (number == FLY_SIM_F64 || number == FLY_SIM_F32)
    return number == FLY_SIM_F64 ? flySimDoubleBits(value) : flySimFloatBits((float)value);
  return flySmallFloatEncode(number == FLY_SIM_F16 ? FLY_FLOAT_F16 : FLY_FLOAT_BF16, value);
}

static uint64_t combineFloats(FlySimFloatOp op, FlySimNumber number, uint64_t old, uint64_t value) {
  return fromDouble(number,
                    flySimFloatFunction(op)(toDouble(number, old), toDouble(number, value), 0));
}

static uint64_t combine(const FlySimAtomic *atomic, uint64_t old, uint64_t value) {
  FlySimNumber number = atomic->shape.number;
  bool signedLess =
      flySimSignExtend(old, atomic->shape.bits) < flySimSignExtend(value, atomic->shape.bits);
  switch (atomic->operation) {
  case LLVMAtomicRMWBinOpXchg:
    return value;
  case LLVMAtomicRMWBinOpAdd:
    return old + value;
  case LLVMAtomicRMWBinOpSub:
    return old - value;
  case LLVMAtomicRMWBinOpAnd:
    return old & value;
  case LLVMAtomicRMWBinOpNand:
    return ~(old & value);
  case LLVMAtomicRMWBinOpOr:
    return old | value;
  case LLVMAtomicRMWBinOpXor:
    return old ^ value;
  case LLVMAtomicRMWBinOpMax:
    return signedLess ? value : old;
  case LLVMAtomicRMWBinOpMin:
    return signedLess ? old : value;
  case LLVMAtomicRMWBinOpUMax:
    return old < value ? value : old;
  case LLVMAtomicRMWBinOpUMin:
    return old < value ? old : value;
  case LLVMAtomicRMWBinOpUIncWrap:
    return old >= value ? 0 : old + 1;
  case LLVMAtomicRMWBinOpUDecWrap:
    return old == 0 || old > value ? value : old - 1;
  case LLVMAtomicRMWBinOpUSubCond:
    return old >= value ? old - value : old;
  case LLVMAtomicRMWBinOpUSubSat:
    return old >= value ? old - value : 0;
  case LLVMAtomicRMWBinOpFAdd:
    return combineFloats(FLY_SIM_FADD, number, old, value);
  case LLVMAtomicRMWBinOpFSub:
    return combineFloats(FLY_SIM_FSUB, number, old, value);
  case LLVMAtomicRMWBinOpFMax:
    return combineFloats(FLY_SIM_MAXNUM, number, old, value);
  case LLVMAtomicRMWBinOpFMin:
    return combineFloats(FLY_SIM_MINNUM, number, old, value);
  case LLVMAtomicRMWBinOpFMaximum:
    return combineFloats(FLY_SIM_MAXIMUM, number, old, value);
  case LLVMAtomicRMWBinOpFMinimum:
    return combineFloats(FLY_SIM_MINIMUM, number, old, value);
  }
  return old;
}

static uint64_t combineElements(const FlySimAtomic *atomic, uint64_t old, uint64_t value) {
  uint64_t result = 0, mask = flySimLowBits(atomic->shape.bits);
  for (unsigned i = 0, shift = 0; i < atomic->shape.count && shift < 64;
       ++i, shift += atomic->shape.bits)
    result |= (combine(atomic, old >> shift & mask, value >> shift & mask) & mask) << shift;
  return result;
}

bool flySimUpdate(FlySimWave *wave, FlySimAccess *access, const FlySimAtomic *atomic,
                  size_t first) {
  if (!flySimResolve(wave, access, FLY_SIM_ATOMIC))
    return false;
  const FlySimOp *op = access->op;
  unsigned bytes = access->form.bytes, words = (bytes + 3) / 4;
  memset(access->data, 0, sizeof access->data);
  pthread_mutex_lock(&wave->worker->run->atomics);
  FLY_SIM_EACH_LANE (access->lanes) {
    uint64_t old = 0, operands[2] = {0};
    for (unsigned i = 0; i < (atomic->compares ? 2 : 1) * words; ++i)
      operands[i / words] |= (uint64_t)flySimIn(wave, op, first + i)[lane] << 32 * (i % words);
    memcpy(&old, access->host[lane], bytes);
    memcpy(access->data[lane], &old, sizeof old);
    uint64_t updated = combineElements(atomic, old, operands[0]);
    if (!atomic->compares || old == operands[1])
      memcpy(access->host[lane], &updated, bytes);
  }
  pthread_mutex_unlock(&wave->worker->run->atomics);
  return true;
}

typedef struct PointerAtomic {
  FlySimAtomic atomic;
  FlySimAccessForm form;
} PointerAtomic;

// `mode` is the number of rows of the pointer.
static void runAtomic(FlySimWave *wave, const FlySimOp *op) {
  const PointerAtomic *data = op->data;
  FlySimAccess access;
  flySimBeginAccess(wave, &access, op, data->form, 0, 0);
  if (flySimUpdate(wave, &access, &data->atomic, op->mode))
    flySimDataToResults(wave, &access);
}

FlySimRows flySimDecodeAtomic(FlySimDecoder *d, LLVMValueRef value) {
  bool compares = LLVMIsAAtomicCmpXchgInst(value);
  LLVMValueRef pointer = LLVMGetOperand(value, 0);
  FlySimShape shape = flySimShapeOf(d, LLVMGetOperand(value, 1));
  unsigned bits = shape.bits * shape.count;
  if (!flySimCheckSpace(d, pointer) || bits > 64)
    return flySimFail(d, "atomic operations on %u bits are not modelled", bits);
  PointerAtomic data = {
      {compares ? LLVMAtomicRMWBinOpXchg : LLVMGetAtomicRMWBinOp(value), compares, shape},
      {flySimSpaceOf(pointer), bits / 8, LLVMGetAlignment(value) ?: 1}};
  FlySimRows address = flySimValue(d, pointer), second = flySimPackedOperand(d, value, 1);
  FlySimRows operands = compares ? flySimJoin(d, flySimOperand(d, value, 2), second) : second;
  FlySimOp *op = flySimEmitEffect(d, runAtomic, flySimJoin(d, address, operands), second.count);
  op->data = FLY_SIM_KEEP(d, data);
  op->mode = address.count;
  FlySimRows old = flySimUnpack(d, flySimResults(op), shape);
  return compares ? flySimJoin(d, old, FLY_SIM_ROWS(flySimCompare(d, LLVMIntEQ, bits, old, second)))
                  : old;
}
