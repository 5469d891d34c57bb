// Loads and stores, through ordinary pointers and through buffers.

#include "Transforms/Conversion/Conversion.h"

int64_t flyProvenAlignment(const FlyValue *pointer) {
  const FlyAddress *address = &pointer->address;
  int64_t alignment = address->alignment & -address->alignment;
  return address->swizzle.mask ? flyGcd(alignment, (int64_t)1 << address->swizzle.base) : alignment;
}

// The part of a constant addend that the swizzle neither sees nor changes.
static int64_t pastSwizzle(FlySwizzle swizzle, int64_t constant) {
  return constant & ~(int64_t)flyAllBits((unsigned)(swizzle.mask + swizzle.base + swizzle.shift));
}

static MlirValue swizzleBits(FlyBuilder *b, FlySwizzle swizzle, MlirValue x) {
  // Bits that the address does not have are clear.
  if (swizzle.base + swizzle.shift >= (int)flyNumberOf(x).bits)
    return x;
  MlirValue source =
      flyEmitWithConstant(b, "arith.andi", x, (int64_t)flySwizzleSourceBits(swizzle));
  return flyEmitBinary(b, "arith.xori", x,
                       flyEmitWithConstant(b, "arith.shrui", source, swizzle.shift));
}

// The bytes that a getelementptr by a constant adds; 0 for any other op.
static int64_t constantStep(MlirOperation op) {
  if (!flyOpIs(op, "llvm.getelementptr") || mlirOperationGetNumOperands(op) != 1)
    return 0;
  MlirAttribute indices = flyAttributeOf(op, "rawConstantIndices");
  FlyNumber element = flyNumberOfType(mlirTypeAttrGetValue(flyAttributeOf(op, "elem_type")));
  if (mlirDenseArrayGetNumElements(indices) != 1 || !flyIsPowerOfTwo(flyTotalBits(element)))
    return 0;
  return mlirDenseI32ArrayGetElement(indices, 0) * (flyTotalBits(element) / 8);
}

// A constant offset is added after the swizzle as far as it can be, to become an immediate.
MlirValue flyAccessAddress(FlyConversion *c, FlyPlace place) {
  FlyBuilder *b = &c->builder;
  FlySwizzle swizzle = place.type->address.swizzle;
  if (swizzle.mask == 0)
    return place.value;
  MlirType pointer = flyConvertedType(c, place.type), byte = flyIntType(b, 8);
  int64_t step = constantStep(flyDefiningOp(place.value)), later = pastSwizzle(swizzle, step);
  MlirValue base = later ? flyAdvance(b, flyOperandAt(flyDefiningOp(place.value), 0), pointer, byte,
                                      flyEmitInt(b, 64, step - later))
                         : place.value;
  FlySpace space = place.type->address.space;
  MlirValue address =
      flyEmitConversion(b, "llvm.ptrtoint", base,
                        flyIntType(b, space == FLY_SHARED || space == FLY_REGISTER ? 32 : 64));
  base = flyEmitConversion(b, "llvm.inttoptr", swizzleBits(b, swizzle, address), pointer);
  return flyAdvance(b, base, pointer, byte, flyEmitInt(b, 64, later));
}

MlirValue flyAccessOffset(FlyConversion *c, FlyPlace buffer) {
  FlyBuilder *b = &c->builder;
  FlySwizzle swizzle = buffer.type->address.swizzle;
  MlirValue offset = flyBufferOffset(c, buffer.value);
  if (swizzle.mask == 0)
    return offset;
  MlirOperation sum = flyDefiningOp(offset);
  int64_t step = 0;
  if (flyOpIs(sum, "arith.addi") && flyIsConstant(flyOperandAt(sum, 1), &step))
    offset = flyOperandAt(sum, 0);
  int64_t later = pastSwizzle(swizzle, step);
  return flyEmitPlus(b, swizzleBits(b, swizzle, flyEmitPlus(b, offset, step - later)), later);
}

FlyNumber flyUnitsOf(int64_t bytes) {
  int64_t unit = flyGcd(bytes, 4);
  return flyRunOf(flyIntNumber((unsigned)(8 * unit)), bytes / unit);
}

// The type that memory is accessed as. LLVM would pack i1, and leaves padding bits unspecified.
static FlyNumber memoryTypeOf(FlyNumber type, FlySpace space) {
  int64_t bytes = (flyMemoryBits(type) * flyLaneCount(type) + 7) / 8;
  if (space == FLY_BUFFER || (type.bits > 1 && type.bits % 8))
    return flyUnitsOf(bytes);
  return type.bits == 1 ? flyVectorOf(flyIntNumber(8), type.lanes) : flyStorageOf(type);
}

static FlyNamed alignmentOf(FlyConversion *c, FlyPlace place) {
  return (FlyNamed){"alignment", flyIntAttr(&c->builder, 64, flyProvenAlignment(place.type))};
}

MlirValue flyLoad(FlyConversion *c, FlyPlace place, FlyNumber type, FlyBufferOptions options) {
  FlyBuilder *b = &c->builder;
  FlyNumber held = memoryTypeOf(type, place.type->address.space);
  MlirValue value =
      place.type->address.space == FLY_BUFFER
          ? c->vendor->accessBuffer(c, place, held, (MlirValue){0}, options)
          : flyEmit(b, "llvm.load", flyNumberType(b, held), FLY_VALUES(flyAccessAddress(c, place)),
                    FLY_NAMED(alignmentOf(c, place)));
  if (type.bits == 1) {
    value = flyEmitBitcast(b, value, flyVectorOf(flyIntNumber(8), type.lanes));
    value = flyEmitCompare(b, FLY_NE, value, flyEmitConstant(b, mlirValueGetType(value), 0));
  } else if (flyTotalBits(held) != flyTotalBits(type)) {
    if (flyTotalBits(held) > FLY_MAX_INTEGER_BITS) {
      flyRefuse(&c->alg, "reads %s, which ends inside a byte", flyNumberText(&c->arena, type));
      return value;
    }
    value = flyEmitBitcast(b, value, flyIntNumber((unsigned)flyTotalBits(held)));
    value =
        flyEmitConversion(b, "arith.trunci", value, flyIntType(b, (unsigned)flyTotalBits(type)));
  }
  return flyEmitBitcast(b, value, type);
}

void flyStore(FlyConversion *c, FlyPlace place, MlirValue value, FlyBufferOptions options) {
  FlyBuilder *b = &c->builder;
  FlyNumber type = flyNumberOf(value), held = memoryTypeOf(type, place.type->address.space);
  if (type.bits == 1) {
    value = flyEmitConversion(b, "arith.extui", flyEmitBitcast(b, value, flyStorageOf(type)),
                              flyNumberType(b, flyVectorOf(flyIntNumber(8), type.lanes)));
  } else if (flyTotalBits(type) % 8) {
    flyRefuse(&c->alg, "writes %s, which ends inside a byte", flyNumberText(&c->arena, type));
    return;
  }
  value = flyEmitBitcast(b, value, held);
  if (place.type->address.space == FLY_BUFFER)
    c->vendor->accessBuffer(c, place, held, value, options);
  else
    flyEmit(b, "llvm.store", FLY_NO_TYPE, FLY_VALUES(value, flyAccessAddress(c, place)),
            FLY_NAMED(alignmentOf(c, place)));
}

MlirValue flyReadOperand(FlyConversion *c, MlirValue operand, FlyNumber type,
                         FlyBufferOptions options) {
  return flyTypeOf(operand) ? flyLoad(c, flyPlaceOf(c, operand), type, options)
                            : flyEmitBitcast(&c->builder, operand, type);
}
