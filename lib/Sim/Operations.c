// Decodes LLVM's own instructions, element by element, and hands on those about memory and calls.

#include "Sim/Decoder.h"

//===-- Elementwise -----------------------------------------------------------------------------===

static uint64_t apertureOf(FlySimSpace space) {
  return space == FLY_SIM_LDS       ? FLY_SIM_LDS_SLOT
         : space == FLY_SIM_PRIVATE ? FLY_SIM_PRIVATE_SLOT
                                    : 0;
}

// NVPTX converts null pointers like any others, and the LDS of a cluster includes a workgroup's
// own.
static FlySimRows castNvidiaPointer(FlySimDecoder *d, FlySimRow low, FlySimSpace from,
                                    FlySimSpace to) {
  uint64_t slot = from == FLY_SIM_PRIVATE ? FLY_SIM_PRIVATE_SLOT : FLY_SIM_LDS_SLOT;
  if (to == FLY_SIM_FLAT)
    return flySimJoin(d, FLY_SIM_ROWS(low),
                      flySimInteger(d, slot << (FLY_SIM_SLOT_SHIFT - 32), 32));
  if (from == FLY_SIM_FLAT || (from == FLY_SIM_LDS && to == FLY_SIM_CLUSTER_LDS) ||
      (from == FLY_SIM_CLUSTER_LDS && to == FLY_SIM_LDS))
    return flySimWidenAddress(d, low, to);
  return flySimFail(d, "a cast from address space %d to %d is not modelled", from, to);
}

static bool isWindow(FlySimSpace space) {
  return apertureOf(space) || space == FLY_SIM_CLUSTER_LDS;
}

// On AMD's chips the null pointer of LDS and of private memory is all ones.
static FlySimRows castPointer(FlySimDecoder *d, LLVMValueRef cast, FlySimRows pointer) {
  LLVMValueRef source = LLVMGetOperand(cast, 0);
  FlySimSpace from = flySimSpaceOf(source), to = flySimSpaceOf(cast);
  if (flySimIsNvidia(d->chip) && (isWindow(from) || isWindow(to)))
    return castNvidiaPointer(d, pointer.at[0], from, to);
  FlySimRows narrowNull = flySimInteger(d, UINT32_MAX, 32), flatNull = flySimInteger(d, 0, 64);
  if (apertureOf(from) && to == FLY_SIM_FLAT) {
    FlySimRows high = flySimInteger(d, apertureOf(from) << (FLY_SIM_SLOT_SHIFT - 32), 32);
    return flySimSelect(d, flySimCompare(d, LLVMIntEQ, 32, pointer, narrowNull), flatNull,
                        flySimJoin(d, pointer, high));
  }
  if (from == FLY_SIM_FLAT && apertureOf(to))
    return flySimSelect(d, flySimCompare(d, LLVMIntEQ, 64, pointer, flatNull), narrowNull,
                        flySimSlice(pointer, 0, 1));
  if (flySimShapeOf(d, source).bits == 64 && flySimShapeOf(d, cast).bits == 64)
    return pointer;
  return flySimFail(d, "a cast from address space %d to %d is not modelled", from, to);
}

static FlySimRows decodeCast(FlySimDecoder *d, LLVMValueRef cast, LLVMOpcode opcode, FlySimRows a) {
  FlySimShape from = flySimShapeOf(d, LLVMGetOperand(cast, 0)), to = flySimShapeOf(d, cast);
  switch (opcode) {
  case LLVMFPTrunc:
  case LLVMFPExt:
    return flySimConvertFloat(d, a, from.number, to.number);
  case LLVMFPToUI:
  case LLVMFPToSI:
    return flySimFloatToInteger(d, a, from.number, to.bits, opcode == LLVMFPToSI);
  case LLVMUIToFP:
  case LLVMSIToFP:
    return flySimIntegerToFloat(d, a, from.bits, opcode == LLVMSIToFP, to.number);
  case LLVMAddrSpaceCast:
    return castPointer(d, cast, a);
  case LLVMFNeg:
    return flySimChangeSign(d, LLVMXor, from.bits, a);
  default:
    return flySimResize(d, a, from.bits, to.bits, opcode == LLVMSExt);
  }
}

static FlySimRows decodeBinary(FlySimDecoder *d, LLVMValueRef value, LLVMOpcode opcode,
                               FlySimRows a, FlySimRows b) {
  static const FlySimFloatOp floatOps[] = {[LLVMFAdd] = FLY_SIM_FADD,
                                           [LLVMFSub] = FLY_SIM_FSUB,
                                           [LLVMFMul] = FLY_SIM_FMUL,
                                           [LLVMFDiv] = FLY_SIM_FDIV,
                                           [LLVMFRem] = FLY_SIM_FREM};
  FlySimShape shape = flySimShapeOf(d, LLVMGetOperand(value, 0));
  if (opcode == LLVMICmp)
    return flySimOneRow(d, flySimCompare(d, LLVMGetICmpPredicate(value), shape.bits, a, b));
  if (opcode == LLVMFCmp)
    return flySimOneRow(d, flySimFloatCompare(d, LLVMGetFCmpPredicate(value), shape.number, a, b));
  if (shape.number == FLY_SIM_INT)
    return flySimIntegerOp(d, opcode, shape.bits, a, b);
  return flySimFloatOp(d, floatOps[opcode], shape.number, flySimJoin(d, a, b));
}

static FlySimRows decodeElementwise(FlySimDecoder *d, LLVMValueRef value, LLVMOpcode opcode) {
  FlySimShape shape = flySimShapeOf(d, LLVMGetOperand(value, 0));
  bool isBinary = LLVMGetNumOperands(value) == 2;
  FlySimRows a = flySimOperand(d, value, 0), b = isBinary ? flySimOperand(d, value, 1) : a;
  FlySimRowList rows = {0};
  for (unsigned i = 0; i < shape.count; ++i) {
    FlySimRows x = flySimElement(a, shape, i), y = flySimElement(b, shape, i);
    flySimAppend(d, &rows,
                 isBinary ? decodeBinary(d, value, opcode, x, y) : decodeCast(d, value, opcode, x));
  }
  return flySimListRows(rows);
}

static FlySimRows decodeSelect(FlySimDecoder *d, LLVMValueRef select) {
  FlySimRows condition = flySimOperand(d, select, 0);
  FlySimRows a = flySimOperand(d, select, 1), b = flySimOperand(d, select, 2);
  unsigned limbs = a.count / condition.count;
  FlySimRowList rows = {0};
  for (unsigned i = 0; i < condition.count; ++i)
    flySimAppend(d, &rows,
                 flySimSelect(d, condition.at[i], flySimSlice(a, i * limbs, limbs),
                              flySimSlice(b, i * limbs, limbs)));
  return flySimListRows(rows);
}

//===-- Vectors and aggregates ------------------------------------------------------------------===

static bool isSmallInteger(LLVMValueRef value) {
  return LLVMIsAConstantInt(value) && LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMIntegerTypeKind &&
         LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64;
}

static FlySimRows replace(FlySimDecoder *d, FlySimRows whole, unsigned first, FlySimRows part) {
  FlySimRow *rows = flyArenaCopy(d->arena, whole.at, whole.count * sizeof *rows);
  for (unsigned i = 0; i < part.count; ++i)
    rows[first + i] = part.at[i];
  return (FlySimRows){rows, whole.count};
}

static FlySimRow isIndex(FlySimDecoder *d, LLVMValueRef index, unsigned position) {
  FlySimRows wide = flySimResize(d, flySimValue(d, index), flySimShapeOf(d, index).bits, 32, false);
  return flySimCompare(d, LLVMIntEQ, 32, wide, flySimInteger(d, position, 32));
}

// An index past the end gives poison, so there any element will do.
static FlySimRows extractElement(FlySimDecoder *d, LLVMValueRef value) {
  FlySimShape shape = flySimShapeOf(d, LLVMGetOperand(value, 0));
  FlySimRows vector = flySimOperand(d, value, 0), result = flySimElement(vector, shape, 0);
  LLVMValueRef index = LLVMGetOperand(value, 1);
  if (isSmallInteger(index))
    return flySimElement(vector, shape, LLVMConstIntGetZExtValue(index) % shape.count);
  for (unsigned i = 1; i < shape.count; ++i)
    result = flySimSelect(d, isIndex(d, index, i), flySimElement(vector, shape, i), result);
  return result;
}

static FlySimRows insertElement(FlySimDecoder *d, LLVMValueRef value) {
  FlySimShape shape = flySimShapeOf(d, value);
  FlySimRows vector = flySimOperand(d, value, 0), element = flySimOperand(d, value, 1);
  LLVMValueRef index = LLVMGetOperand(value, 2);
  if (isSmallInteger(index))
    return replace(d, vector, LLVMConstIntGetZExtValue(index) % shape.count * shape.limbs, element);
  FlySimRowList rows = {0};
  for (unsigned i = 0; i < shape.count; ++i)
    flySimAppend(d, &rows,
                 flySimSelect(d, isIndex(d, index, i), element, flySimElement(vector, shape, i)));
  return flySimListRows(rows);
}

static FlySimRows shuffle(FlySimDecoder *d, LLVMValueRef value) {
  if (!LLVMIsAShuffleVectorInst(value))
    return flySimFail(d, "a constant shufflevector is not modelled");
  FlySimShape shape = flySimShapeOf(d, value);
  FlySimRows both = flySimJoin(d, flySimOperand(d, value, 0), flySimOperand(d, value, 1));
  FlySimRows poison = flySimValue(d, LLVMGetPoison(LLVMGetElementType(LLVMTypeOf(value))));
  FlySimRowList rows = {0};
  for (unsigned i = 0; i < shape.count; ++i) {
    int source = LLVMGetMaskValue(value, i);
    flySimAppend(d, &rows, source < 0 ? poison : flySimElement(both, shape, source));
  }
  return flySimListRows(rows);
}

// The first row of the member that an extractvalue or insertvalue names.
static unsigned findMember(FlySimDecoder *d, LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(value, 0));
  unsigned first = 0;
  for (unsigned level = 0; level < LLVMGetNumIndices(value); ++level) {
    unsigned index = LLVMGetIndices(value)[level];
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind) {
      type = LLVMGetElementType(type);
      first += index * flySimRowCount(d, type);
      continue;
    }
    for (unsigned i = 0; i < index; ++i)
      first += flySimRowCount(d, LLVMStructGetTypeAtIndex(type, i));
    type = LLVMStructGetTypeAtIndex(type, index);
  }
  return first;
}

//===-- Addresses -------------------------------------------------------------------------------===

// One element of a getelementptr. Scalar operands stand for every element.
static FlySimRows decodeAddress(FlySimDecoder *d, LLVMValueRef gep, unsigned element) {
  FlySimShape base = flySimShapeOf(d, LLVMGetOperand(gep, 0));
  FlySimRows address = flySimElement(flySimOperand(d, gep, 0), base, element % base.count);
  LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
  uint64_t constant = 0;
  for (int i = 1; i < LLVMGetNumOperands(gep); ++i) {
    LLVMValueRef index = LLVMGetOperand(gep, i);
    FlySimShape shape = flySimShapeOf(d, index);
    if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
      unsigned member = LLVMConstIntGetZExtValue(
          isSmallInteger(index) ? index : LLVMGetAggregateElement(index, 0));
      constant += LLVMOffsetOfElement(d->layout, type, member);
      type = LLVMStructGetTypeAtIndex(type, member);
      continue;
    }
    type = i > 1 ? LLVMGetElementType(type) : type;
    if (LLVMGetTypeKind(type) == LLVMScalableVectorTypeKind)
      return flySimFail(d, "scalable vectors are not modelled");
    uint64_t stride = LLVMABISizeOfType(d->layout, type);
    if (isSmallInteger(index)) {
      constant += stride * (uint64_t)LLVMConstIntGetSExtValue(index);
      continue;
    }
    FlySimRows steps = flySimElement(flySimValue(d, index), shape, element % shape.count);
    FlySimRows bytes =
        flySimIntegerOp(d, LLVMMul, base.bits, flySimResize(d, steps, shape.bits, base.bits, true),
                        flySimInteger(d, stride, base.bits));
    address = flySimIntegerOp(d, LLVMAdd, base.bits, address, bytes);
  }
  return flySimIntegerOp(d, LLVMAdd, base.bits, address, flySimInteger(d, constant, base.bits));
}

static FlySimRows decodeAddresses(FlySimDecoder *d, LLVMValueRef gep) {
  FlySimRowList rows = {0};
  bool isModelled =
      (flySimIsNvidia(d->chip) && isWindow(flySimSpaceOf(gep))) || flySimCheckSpace(d, gep);
  for (unsigned i = 0; isModelled && i < flySimShapeOf(d, gep).count; ++i)
    flySimAppend(d, &rows, decodeAddress(d, gep, i));
  return flySimListRows(rows);
}

FlySimRows flySimDecodeOperation(FlySimDecoder *d, LLVMValueRef value, LLVMOpcode opcode) {
  switch (opcode) {
  case LLVMFreeze:
    return flySimOperand(d, value, 0);
  case LLVMBitCast:
    return flySimUnpack(d, flySimPackedOperand(d, value, 0), flySimShapeOf(d, value));
  case LLVMSelect:
    return decodeSelect(d, value);
  case LLVMExtractElement:
    return extractElement(d, value);
  case LLVMInsertElement:
    return insertElement(d, value);
  case LLVMShuffleVector:
    return shuffle(d, value);
  case LLVMExtractValue:
    return flySimSlice(flySimOperand(d, value, 0), findMember(d, value),
                       flySimRowCount(d, LLVMTypeOf(value)));
  case LLVMInsertValue:
    return replace(d, flySimOperand(d, value, 0), findMember(d, value), flySimOperand(d, value, 1));
  case LLVMGetElementPtr:
    return decodeAddresses(d, value);
  case LLVMAlloca:
    return flySimDecodeAlloca(d, value);
  case LLVMLoad:
    return flySimDecodeLoad(d, value);
  case LLVMStore:
    return flySimDecodeStore(d, value);
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg:
    return flySimDecodeAtomic(d, value);
  case LLVMFence:
    return flySimDecodeFence(d, value);
  case LLVMCall:
    return flySimDecodeCall(d, value);
  case LLVMVAArg:
  case LLVMLandingPad:
  case LLVMCatchPad:
  case LLVMCleanupPad:
    return flySimFail(d, "this instruction is not modelled");
  default:
    return decodeElementwise(d, value, opcode);
  }
}
