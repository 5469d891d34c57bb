// Buffers on chips that have no descriptors. A resource is a base and a size. An access through it
// is masked, and the back end makes predicates of the masks.

#include "Transforms/Nvvm/Nvvm.h"

#include <mlir-c/Dialect/LLVM.h>

enum { BASE, SIZE };
enum { WIDEST_ACCESS = 16 };

static MlirType globalPointer(FlyConversion *c) {
  return mlirLLVMPointerTypeGet(c->builder.context, flyLlvmAddressSpace(FLY_GLOBAL));
}

MlirType flyNvvmResourceType(FlyConversion *c) {
  const MlirType fields[] = {globalPointer(c), flyIntType(&c->builder, 32)};
  return mlirLLVMStructTypeLiteralGet(c->builder.context, FLY_COUNT(fields), fields, false);
}

MlirValue flyNvvmMakeResource(FlyConversion *c) {
  FlyBuilder *b = &c->builder;
  FlyPlace base = flyPlaceOf(c, flyOperandAt(c->op, 0));
  if (flyKnownOf(&c->known, flyOperandAt(c->op, 1)).bits)
    flyRefuse(&c->alg, "needs a stride of 0: only AMD's chips have structured buffers");
  MlirValue size = flyOperandAt(c->op, 2);
  uint64_t sizeBits = flyKnownOf(&c->known, size).bits;
  uint64_t lowBits = sizeBits | WIDEST_ACCESS | (uint64_t)flyProvenAlignment(base.type);
  uint64_t endAlignment = lowBits & -lowBits;
  // As on AMD's chips, a buffer reaches 4 GiB at most.
  if (sizeBits > UINT32_MAX)
    size = flyEmitWithConstant(b, "arith.minui", size, (int64_t)(UINT32_MAX & -endAlignment));
  size = flyEmitConversion(b, "arith.trunci", size, flyIntType(b, 32));
  MlirValue resource = flyEmitStruct(b, flyNvvmResourceType(c), FLY_VALUES(base.value, size));
  flyMapSet(&c->arena, &c->bufferEnds, flyPointerKey(resource.ptr),
            flyArenaCopy(&c->arena, &endAlignment, sizeof endAlignment));
  return resource;
}

// A constant addend that cannot wrap is left outside the widening, to become an immediate.
static MlirValue addressAt(FlyConversion *c, MlirValue base, MlirValue offset) {
  FlyBuilder *b = &c->builder;
  MlirOperation sum = flyDefiningOp(offset);
  int64_t step;
  if (flyOpIs(sum, "arith.addi") && flyIsConstant(flyOperandAt(sum, 1), &step) && step >= 0 &&
      flyKnownOf(&c->known, flyOperandAt(sum, 0)).bits <= UINT32_MAX - (uint64_t)step)
    return flyAdvance(b, addressAt(c, base, flyOperandAt(sum, 0)), globalPointer(c),
                      flyIntType(b, 8), flyEmitInt(b, 64, step));
  return flyAdvance(b, base, globalPointer(c), flyIntType(b, 8),
                    flyEmitConversion(b, "arith.extui", offset, flyIntType(b, 64)));
}

FlyBoundedAccess flyBoundedAccess(FlyConversion *c, FlyPlace place, int64_t first, int64_t bytes) {
  FlyBuilder *b = &c->builder;
  MlirValue resource = flyBufferResource(c, place.value);
  MlirValue size = flyEmitExtractField(b, resource, flyIntType(b, 32), SIZE);
  MlirValue offset = flyEmitPlus(b, flyAccessOffset(c, place), first);
  FlyBoundedAccess access = {
      addressAt(c, flyEmitExtractField(b, resource, globalPointer(c), BASE), offset)};
  const uint64_t *endAlignment = flyMapGet(&c->bufferEnds, flyPointerKey(resource.ptr));
  if (endAlignment && *endAlignment >= (uint64_t)bytes)
    access.isInside = flyEmitCompare(b, FLY_ULT, offset, size);
  else
    access.bytesLeft =
        flyEmitBinary(b, "arith.subi", flyEmitBinary(b, "arith.maxui", size, offset), offset);
  return access;
}

// Which elements of `type` lie whole within the buffer.
static MlirValue maskOf(FlyBuilder *b, FlyBoundedAccess access, FlyNumber type) {
  MlirType mask = flyNumberType(b, flyVectorOf(flyIntNumber(1), type.lanes));
  if (access.isInside.ptr)
    return flyEmitConversion(b, "vector.broadcast", access.isInside, mask);
  FlyValueList bits = {0};
  for (unsigned i = 1; i <= type.lanes; ++i)
    FLY_PUSH(
        b->arena, bits,
        flyEmitCompare(b, FLY_UGT, access.bytesLeft, flyEmitInt(b, 32, i * type.bits / 8 - 1)));
  return flyEmit(b, "vector.from_elements", mask, bits, FLY_NO_NAMED);
}

// The chip takes only accesses that are aligned to their size.
MlirValue flyNvvmAccessBuffer(FlyConversion *c, FlyPlace place, FlyNumber type, MlirValue value,
                              FlyBufferOptions options) {
  (void)options;
  FlyBuilder *b = &c->builder;
  int64_t total = flyTotalBits(type) / 8,
          bytes = flyGcd(flyProvenAlignment(place.type), WIDEST_ACCESS);
  FlyNumber units = flyUnitsOf(flyGcd(total, bytes));
  int64_t unit = units.bits / 8;
  value = value.ptr ? flyEmitBitcast(b, value, flyRunOf(units, total / unit)) : value;
  FlyValueList loaded = {0};
  for (int64_t at = 0; at < total; at += bytes) {
    while (bytes > total - at)
      bytes /= 2;
    FlyNumber piece = flyUnitsOf(bytes);
    piece = flyVectorOf(piece, flyLaneCount(piece));
    FlyBoundedAccess access = flyBoundedAccess(c, place, at, bytes);
    MlirValue mask = maskOf(b, access, piece);
    FlyNamedList aligned = FLY_NAMED({"alignment", flyIntAttr(b, 32, bytes)});
    if (value.ptr) {
      MlirValue data = flyEmitBitcast(b, flyEmitSlice(b, value, at / unit, bytes / unit), piece);
      flyEmit(b, "llvm.intr.masked.store", FLY_NO_TYPE, FLY_VALUES(data, access.pointer, mask),
              aligned);
    } else {
      MlirValue zeros = flyEmitConstant(b, flyNumberType(b, piece), 0);
      MlirValue data = flyEmit(b, "llvm.intr.masked.load", flyNumberType(b, piece),
                               FLY_VALUES(access.pointer, mask, zeros), aligned);
      FLY_PUSH(b->arena, loaded, flyEmitBitcast(b, data, flyRunOf(units, bytes / unit)));
    }
  }
  return value.ptr ? value
                   : flyEmitBitcast(
                         b, loaded.count == 1 ? loaded.items[0] : flyEmitConcat(b, loaded), type);
}
