// Buffer descriptors, and the accesses through them, which the hardware checks.

#include "Transforms/Rocdl/Rocdl.h"

#include <mlir-c/Dialect/LLVM.h>

enum { BUFFER_RESOURCE_SPACE = 8 };

MlirType flyRocdlResourceType(FlyConversion *c) {
  return mlirLLVMPointerTypeGet(c->builder.context, BUFFER_RESOURCE_SPACE);
}

// Front ends pass the flags of a raw buffer as some chip has them, and FlyDSL's for RDNA switch
// bounds checking off. Any of these means this chip's checked ones.
static MlirValue descriptorFlags(FlyConversion *c, MlirValue flags) {
  enum { GFX9_FLAGS = 0x27000, RDNA_UNCHECKED_FLAGS = 0x21027000, RDNA_FLAGS = 0x31027000 };
  FlyKnown known = flyKnownOf(&c->known, flags);
  int64_t given = known.isConstant ? known.constant : -1;
  if (given == RDNA_UNCHECKED_FLAGS || (c->chip && (given == GFX9_FLAGS || given == RDNA_FLAGS)))
    return flyEmitInt(&c->builder, 32, c->chip ? c->chip->bufferFlags : RDNA_FLAGS);
  return flags;
}

// Before gfx1250 the size is cut to 32 bits, which would make a huge buffer a tiny one.
static MlirValue descriptorSize(FlyConversion *c, MlirValue size) {
  FlyKnown known = flyKnownOf(&c->known, size);
  if (known.bits <= UINT32_MAX || (c->chip && c->chip->bit == FLY_GFX1250))
    return size;
  return known.isConstant ? flyEmitInt(&c->builder, 64, UINT32_MAX)
                          : flyEmitWithConstant(&c->builder, "arith.minui", size, UINT32_MAX);
}

MlirValue flyRocdlMakeResource(FlyConversion *c) {
  MlirValue size = descriptorSize(c, flyOperandAt(c->op, 2));
  MlirValue flags = descriptorFlags(c, flyOperandAt(c->op, 3));
  return flyEmit(
      &c->builder, "rocdl.make.buffer.rsrc", flyRocdlResourceType(c),
      FLY_VALUES(flyConverted(c, flyOperandAt(c->op, 0)), flyOperandAt(c->op, 1), size, flags),
      FLY_NO_NAMED);
}

static bool isBounded(FlyConversion *c, MlirValue resource) {
  MlirOperation maker = flyDefiningOp(resource);
  if (!flyOpIs(maker, "rocdl.make.buffer.rsrc"))
    return false;
  FlyKnown size = flyKnownOf(&c->known, flyOperandAt(maker, 2));
  return !size.isConstant || size.bits < UINT32_MAX;
}

// The verifier cannot know a run-time soffset's divisor, so it is trusted to be whole bytes.
static MlirValue scalarBytes(FlyConversion *c, FlyPlace place, MlirValue offset) {
  int64_t constant;
  return offset.ptr ? flyElementsToBytes(c, offset, flyIsConstant(offset, &constant) ? constant : 8,
                                         place.type->number)
                    : flyEmitInt(&c->builder, 32, 0);
}

FlyBufferAddress flyBufferAddress(FlyConversion *c, FlyPlace place, FlyBufferOptions options) {
  FlyBuilder *b = &c->builder;
  MlirValue zero = flyEmitInt(b, 32, 0);
  FlyBufferAddress address = {flyBufferResource(c, place.value), flyAccessOffset(c, place), zero};
  address.scalarOffset = scalarBytes(c, place, options.scalarOffset);
  // Sources differ on whether the bounds check counts soffset, so nothing may depend on it.
  if (address.scalarOffset.ptr != zero.ptr && isBounded(c, address.resource)) {
    address.laneOffset = flyEmitBinary(b, "arith.addi", address.laneOffset, address.scalarOffset);
    address.scalarOffset = zero;
  }
  MlirValue unchecked = scalarBytes(c, place, options.uncheckedOffset);
  if (unchecked.ptr != zero.ptr)
    address.scalarOffset = flyEmitBinary(b, "arith.addi", unchecked, address.scalarOffset);
  return address;
}

// Instructions move 16 bytes at most. Bounds are checked by dword, so a tail of less than a dword
// must have an access of its own.
static int64_t nextPieceBytes(int64_t left) {
  return left >= 16 ? 16 : left >= 4 ? left & ~3 : left >= 2 ? 2 : 1;
}

MlirValue flyRocdlAccessBuffer(FlyConversion *c, FlyPlace place, FlyNumber type, MlirValue value,
                               FlyBufferOptions options) {
  FlyBuilder *b = &c->builder;
  FlyBufferAddress address = flyBufferAddress(c, place, options);
  MlirValue cache = flyEmitInt(b, 32, options.cache);
  int64_t total = flyTotalBits(type) / 8, unit = type.bits / 8;
  FlyValueList loaded = {0};
  for (int64_t at = 0, bytes; at < total; at += bytes) {
    bytes = nextPieceBytes(total - at);
    MlirValue offset = flyEmitPlus(b, address.laneOffset, at);
    if (value.ptr) {
      MlirValue piece =
          flyEmitBitcast(b, flyEmitSlice(b, value, at / unit, bytes / unit), flyUnitsOf(bytes));
      flyEmit(b, "rocdl.raw.ptr.buffer.store", FLY_NO_TYPE,
              FLY_VALUES(piece, address.resource, offset, address.scalarOffset, cache),
              FLY_NO_NAMED);
    } else {
      MlirValue piece =
          flyEmit(b, "rocdl.raw.ptr.buffer.load", flyNumberType(b, flyUnitsOf(bytes)),
                  FLY_VALUES(address.resource, offset, address.scalarOffset, cache), FLY_NO_NAMED);
      FLY_PUSH(b->arena, loaded, flyEmitBitcast(b, piece, flyRunOf(type, bytes / unit)));
    }
  }
  return value.ptr ? value : loaded.count == 1 ? loaded.items[0] : flyEmitConcat(b, loaded);
}
