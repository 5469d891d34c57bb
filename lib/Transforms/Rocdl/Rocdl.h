// The parts of convert-fly-to-rocdl that are about AMD's chips. FlyVendor says what most of them
// do.

#ifndef FLY_TRANSFORMS_ROCDL_ROCDL_H
#define FLY_TRANSFORMS_ROCDL_ROCDL_H

#include "Transforms/Conversion/Conversion.h"

// `name` is that of a rocdl op without its prefix, or of an intrinsic that has no op.
MlirValue flyCallRocdl(FlyBuilder *b, const char *name, MlirType result, FlyValueList operands,
                       FlyNamedList attributes);

// Buffers.c

// The operands that every buffer instruction has.
typedef struct FlyBufferAddress {
  MlirValue resource, laneOffset, scalarOffset;
} FlyBufferAddress;

FlyBufferAddress flyBufferAddress(FlyConversion *c, FlyPlace place, FlyBufferOptions options);
MlirType flyRocdlResourceType(FlyConversion *c);
MlirValue flyRocdlMakeResource(FlyConversion *c);
MlirValue flyRocdlAccessBuffer(FlyConversion *c, FlyPlace place, FlyNumber type, MlirValue value,
                               FlyBufferOptions options);

// Copy.c, Tdm.c and Mma.c

MlirValue flyRocdlCopy(FlyConversion *c, const FlyCopy *copy);
void flyConvertTdm(FlyConversion *c, MlirValue atom, MlirValue source, MlirValue destination);
MlirValue flyRocdlMultiply(FlyConversion *c, MlirValue atom, const FlyAtomOp *op, MlirValue *abc);

#endif
