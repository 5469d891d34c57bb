// ldmatrix and cp.async.

#include "Transforms/Nvvm/Nvvm.h"

enum { MATRIX_ROW_BYTES = 16 };

// The chip faults on anything less.
static void checkAlignment(FlyConversion *c, const FlyCopy *copy, FlyPlace place,
                           const char *side) {
  int64_t alignment = flyProvenAlignment(place.type), needed = copy->op->bits / 8;
  if (alignment < needed)
    flyRefuse(&c->alg, "%s needs a %s that is aligned to %d bytes, but only %d are proven",
              flyAtomOpText(&c->arena, copy->op), side, (int)needed, (int)alignment);
}

static MlirValue loadMatrices(FlyConversion *c, const FlyCopy *copy) {
  FlyBuilder *b = &c->builder;
  FlyPlace source = flyPlaceOf(c, copy->source);
  checkAlignment(c, copy, source, "source");
  int64_t count = copy->op->bits / 32;
  MlirValue address = flyAccessAddress(c, source);
  // With fewer than four matrices, the later lanes point into rows that earlier ones name.
  if (count < 4) {
    MlirValue bits = flyEmitConversion(b, "llvm.ptrtoint", address, flyIntType(b, 32));
    address = flyEmitConversion(b, "llvm.inttoptr",
                                flyEmitWithConstant(b, "arith.andi", bits, -MATRIX_ROW_BYTES),
                                flyConvertedType(c, source.type));
  }
  MlirValue result = flyEmitIntrinsic(
      b, copy->row->name, flyRegistersType(b, flyIntNumber(32), count), FLY_VALUES(address));
  return flyJoinRegisters(b, result, flyIntNumber(32), count);
}

// The instruction fills with zeros what it is told not to read.
static MlirValue bytesToRead(FlyBuilder *b, FlyBoundedAccess access, int64_t bytes) {
  if (access.isInside.ptr)
    return flyEmitSelect(b, access.isInside, flyEmitInt(b, 32, bytes), flyEmitInt(b, 32, 0));
  return flyEmitWithConstant(b, "arith.andi",
                             flyEmitWithConstant(b, "arith.minui", access.bytesLeft, bytes), -4);
}

static void copyAsynchronously(FlyConversion *c, const FlyCopy *copy) {
  FlyBuilder *b = &c->builder;
  FlyPlace source = flyPlaceOf(c, copy->source), destination = flyPlaceOf(c, copy->destination);
  checkAlignment(c, copy, source, "source");
  checkAlignment(c, copy, destination, "destination");
  MlirValue to = flyAccessAddress(c, destination);
  if (source.type->address.space != FLY_BUFFER) {
    flyEmitIntrinsic(b, copy->row->name, FLY_NO_TYPE, FLY_VALUES(to, flyAccessAddress(c, source)));
    return;
  }
  FlyBoundedAccess access = flyBoundedAccess(c, source, 0, copy->op->bits / 8);
  flyEmitIntrinsic(b, flyFormat(&c->arena, "%s.s", copy->row->name), FLY_NO_TYPE,
                   FLY_VALUES(to, access.pointer, bytesToRead(b, access, copy->op->bits / 8)));
}

MlirValue flyNvvmCopy(FlyConversion *c, const FlyCopy *copy) {
  if (copy->op->family == FLY_TMA)
    flyConvertTma(c, copy);
  else if (copy->op->family == FLY_CP_ASYNC)
    copyAsynchronously(c, copy);
  else
    return loadMatrices(c, copy);
  return (MlirValue){0};
}
