// The copy instructions of AMD's chips, but for the tensor data mover.

#include "Transforms/Rocdl/Rocdl.h"

static void updateBuffer(FlyConversion *c, const FlyCopy *copy) {
  FlyBuilder *b = &c->builder;
  MlirValue value =
      flyReadOperand(c, copy->source, flyStorageOf(copy->op->element), (FlyBufferOptions){0});
  FlyBufferAddress at =
      flyBufferAddress(c, flyPlaceOf(c, copy->destination), flyCopyOptions(c, copy));
  bool hasResult = strncmp(copy->row->name, "llvm.", 5) == 0;
  flyCallRocdl(b, copy->row->name, hasResult ? mlirValueGetType(value) : FLY_NO_TYPE,
               FLY_VALUES(value, at.resource, at.laneOffset, at.scalarOffset, flyEmitInt(b, 32, 0)),
               FLY_NO_NAMED);
}

static void loadIntoLds(FlyConversion *c, const FlyCopy *copy) {
  FlyBuilder *b = &c->builder;
  FlyPlace source = flyPlaceOf(c, copy->source);
  MlirValue lds = flyConverted(c, copy->destination);
  int64_t bytes = copy->op->bits / 8;
  if (source.type->address.space != FLY_BUFFER) {
    flyCallRocdl(b, copy->row->name, FLY_NO_TYPE, FLY_VALUES(flyAccessAddress(c, source), lds),
                 FLY_NAMED({"size", flyIntAttr(b, 32, bytes)}, {"offset", flyIntAttr(b, 32, 0)},
                           {"aux", flyIntAttr(b, 32, 0)}));
    return;
  }
  FlyKnown immediate = flyKnownOf(&c->known, flyAtomField(c, copy->atom, "imm_offset"));
  if (!immediate.isConstant || immediate.bits > 4095)
    flyRefuse(&c->alg, "needs a constant from 0 to 4095 as the atom's imm_offset");
  FlyBufferAddress at = flyBufferAddress(c, source, flyCopyOptions(c, copy));
  flyCallRocdl(b, copy->row->name, FLY_NO_TYPE,
               FLY_VALUES(at.resource, lds, flyEmitInt(b, 32, bytes), at.laneOffset,
                          at.scalarOffset, flyEmitInt(b, 32, immediate.constant),
                          flyEmitInt(b, 32, 0)),
               FLY_NO_NAMED);
}

MlirValue flyRocdlCopy(FlyConversion *c, const FlyCopy *copy) {
  FlyBuilder *b = &c->builder;
  if (flyIsTdm(copy->op)) {
    flyConvertTdm(c, copy->atom, copy->source, copy->destination);
  } else if (copy->op->element.kind) {
    updateBuffer(c, copy);
  } else if (flyCopyLaneStride(copy->op)) {
    loadIntoLds(c, copy);
  } else {
    MlirValue address = flyAccessAddress(c, flyPlaceOf(c, copy->source));
    return flyCallRocdl(b, copy->row->name, flyNumberType(b, copy->row->value), FLY_VALUES(address),
                        FLY_NO_NAMED);
  }
  return (MlirValue){0};
}
