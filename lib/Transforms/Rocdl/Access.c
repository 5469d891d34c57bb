// Loads and stores, through ordinary pointers and through buffers.

#include "Transforms/Rocdl/Rocdl.h"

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
MlirValue flyAccessAddress(FlyRocdl *c, FlyPlace place) {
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

static MlirValue plusConstant(FlyBuilder *b, MlirValue x, int64_t constant) {
  return constant ? flyEmitWithConstant(b, "arith.addi", x, constant) : x;
}

static MlirValue swizzleOffset(FlyBuilder *b, FlySwizzle swizzle, MlirValue offset) {
  MlirOperation sum = flyDefiningOp(offset);
  int64_t step = 0;
  if (flyOpIs(sum, "arith.addi") && flyIsConstant(flyOperandAt(sum, 1), &step))
    offset = flyOperandAt(sum, 0);
  int64_t later = pastSwizzle(swizzle, step);
  return plusConstant(b, swizzleBits(b, swizzle, plusConstant(b, offset, step - later)), later);
}

static bool isBounded(FlyRocdl *c, MlirValue resource) {
  MlirOperation maker = flyDefiningOp(resource);
  if (!flyOpIs(maker, "rocdl.make.buffer.rsrc"))
    return false;
  FlyKnown size = flyKnownOf(&c->known, flyOperandAt(maker, 2));
  return !size.isConstant || size.bits < UINT32_MAX;
}

FlyBufferAddress flyBufferAddress(FlyRocdl *c, FlyPlace place, MlirValue scalarOffset) {
  FlyBuilder *b = &c->builder;
  MlirValue zero = flyEmitInt(b, 32, 0);
  FlyBufferAddress address = {flyBufferResource(c, place.value), flyBufferOffset(c, place.value),
                              zero};
  if (place.type->address.swizzle.mask)
    address.laneOffset = swizzleOffset(b, place.type->address.swizzle, address.laneOffset);
  // The verifier cannot know a run-time soffset's divisor, so it is trusted to be whole bytes.
  int64_t constant;
  if (scalarOffset.ptr)
    address.scalarOffset = flyElementsToBytes(
        c, scalarOffset, flyIsConstant(scalarOffset, &constant) ? constant : 8, place.type->number);
  // Sources differ on whether the bounds check counts soffset, so nothing may depend on it.
  if (address.scalarOffset.ptr != zero.ptr && isBounded(c, address.resource)) {
    address.laneOffset = flyEmitBinary(b, "arith.addi", address.laneOffset, address.scalarOffset);
    address.scalarOffset = zero;
  }
  return address;
}

// The widest integers, up to dwords, that make up so many bytes.
static FlyNumber unitsOf(int64_t bytes) {
  int64_t unit = flyGcd(bytes, 4);
  return flyRunOf(flyIntNumber((unsigned)(8 * unit)), bytes / unit);
}

// Instructions move 16 bytes at most. Bounds are checked by dword, so a tail of less than a dword
// must have an access of its own.
static int64_t nextPieceBytes(int64_t left) {
  return left >= 16 ? 16 : left >= 4 ? left & ~3 : left >= 2 ? 2 : 1;
}

// Stores `value` if it is given, and otherwise loads. `type` comes from unitsOf.
static MlirValue accessBuffer(FlyRocdl *c, FlyPlace place, FlyNumber type, MlirValue value,
                              FlyBufferOptions options) {
  FlyBuilder *b = &c->builder;
  FlyBufferAddress address = flyBufferAddress(c, place, options.scalarOffset);
  MlirValue cache = flyEmitInt(b, 32, options.cache);
  int64_t total = flyTotalBits(type) / 8, unit = type.bits / 8;
  FlyValueList loaded = {0};
  for (int64_t at = 0, bytes; at < total; at += bytes) {
    bytes = nextPieceBytes(total - at);
    MlirValue offset = plusConstant(b, address.laneOffset, at);
    if (value.ptr) {
      MlirValue piece =
          flyEmitBitcast(b, flyEmitSlice(b, value, at / unit, bytes / unit), unitsOf(bytes));
      flyEmit(b, "rocdl.raw.ptr.buffer.store", FLY_NO_TYPE,
              FLY_VALUES(piece, address.resource, offset, address.scalarOffset, cache),
              FLY_NO_NAMED);
    } else {
      MlirValue piece =
          flyEmit(b, "rocdl.raw.ptr.buffer.load", flyNumberType(b, unitsOf(bytes)),
                  FLY_VALUES(address.resource, offset, address.scalarOffset, cache), FLY_NO_NAMED);
      FLY_PUSH(b->arena, loaded, flyEmitBitcast(b, piece, flyRunOf(type, bytes / unit)));
    }
  }
  return value.ptr ? value : loaded.count == 1 ? loaded.items[0] : flyEmitConcat(b, loaded);
}

// The type that memory is accessed as. LLVM would pack i1, and leaves padding bits unspecified.
static FlyNumber memoryTypeOf(FlyNumber type, FlySpace space) {
  int64_t bytes = (flyMemoryBits(type) * flyLaneCount(type) + 7) / 8;
  if (space == FLY_BUFFER || (type.bits > 1 && type.bits % 8))
    return unitsOf(bytes);
  return type.bits == 1 ? flyVectorOf(flyIntNumber(8), type.lanes) : flyStorageOf(type);
}

static FlyNamed alignmentOf(FlyRocdl *c, FlyPlace place) {
  return (FlyNamed){"alignment", flyIntAttr(&c->builder, 64, flyProvenAlignment(place.type))};
}

MlirValue flyLoad(FlyRocdl *c, FlyPlace place, FlyNumber type, FlyBufferOptions options) {
  FlyBuilder *b = &c->builder;
  FlyNumber held = memoryTypeOf(type, place.type->address.space);
  MlirValue value =
      place.type->address.space == FLY_BUFFER
          ? accessBuffer(c, place, held, (MlirValue){0}, options)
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

void flyStore(FlyRocdl *c, FlyPlace place, MlirValue value, FlyBufferOptions options) {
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
    accessBuffer(c, place, held, value, options);
  else
    flyEmit(b, "llvm.store", FLY_NO_TYPE, FLY_VALUES(value, flyAccessAddress(c, place)),
            FLY_NAMED(alignmentOf(c, place)));
}

MlirValue flyReadOperand(FlyRocdl *c, MlirValue operand, FlyNumber type, FlyBufferOptions options) {
  return flyTypeOf(operand) ? flyLoad(c, flyPlaceOf(c, operand), type, options)
                            : flyEmitBitcast(&c->builder, operand, type);
}
