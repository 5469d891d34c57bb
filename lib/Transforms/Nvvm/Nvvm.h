// The parts of convert-fly-to-nvvm that are about NVIDIA's chips. FlyVendor says what most of them
// do.

#ifndef FLY_TRANSFORMS_NVVM_NVVM_H
#define FLY_TRANSFORMS_NVVM_NVVM_H

#include "Transforms/Conversion/Conversion.h"

// Buffers.c

// Where the buffer's end cannot cut the access, `isInside` is set, and otherwise `bytesLeft`.
typedef struct FlyBoundedAccess {
  MlirValue pointer, isInside, bytesLeft;
} FlyBoundedAccess;

// Of `bytes` bytes, aligned to that, which start `first` bytes after the pointer.
FlyBoundedAccess flyBoundedAccess(FlyConversion *c, FlyPlace place, int64_t first, int64_t bytes);
MlirType flyNvvmResourceType(FlyConversion *c);
MlirValue flyNvvmMakeResource(FlyConversion *c);
MlirValue flyNvvmAccessBuffer(FlyConversion *c, FlyPlace place, FlyNumber type, MlirValue value,
                              FlyBufferOptions options);

// Copy.c and Mma.c

MlirValue flyNvvmCopy(FlyConversion *c, const FlyCopy *copy);
MlirValue flyNvvmMultiply(FlyConversion *c, MlirValue atom, const FlyAtomOp *op, MlirValue *abc);

// Tma.c

// Marks the llvm.alloca that holds a copy of a kernel's argument, for fly-nvvm-grid-constants.
#define FLY_GRID_CONSTANT "fly_nvvm.grid_constant"

MlirValue flyMakeTmaAtom(FlyConversion *c);
void flyConvertTma(FlyConversion *c, const FlyCopy *copy);

// ConvertToNvvm.c. NVVM takes and gives a thread's registers one by one.

// Appends the parts of `value`, each of the type `part`.
void flyAppendRegisters(FlyBuilder *b, FlyValueList *list, MlirValue value, FlyNumber part);
// The type of a result of `count` registers, and that result as one value.
MlirType flyRegistersType(FlyBuilder *b, FlyNumber part, int64_t count);
MlirValue flyJoinRegisters(FlyBuilder *b, MlirValue result, FlyNumber part, int64_t count);

#endif
