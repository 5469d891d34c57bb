// What the parts of convert-fly-to-rocdl share.
//
// A pointer or memref becomes an !llvm.ptr; in a buffer, a struct of the resource and a 32-bit byte
// offset. An atom becomes a struct of its fields. Types change only at the end of the pass, so each
// op can still read its operands' Fly types.

#ifndef FLY_TRANSFORMS_ROCDL_ROCDL_H
#define FLY_TRANSFORMS_ROCDL_ROCDL_H

#include "Dialect/Calls.h"
#include "Transforms/Common/Builder.h"
#include "Transforms/Common/KnownBits.h"

typedef struct FlyRocdl {
  FlyArena arena;
  FlyBuilder builder;
  FlyAlgebra alg; // holds the current op's error
  FlyKnownBits known;
  const FlyChip *chip; // may be null
  MlirOperation op;    // being converted
  FlyMap values;
  FlyMap ldsGlobals; // by gpu.module
} FlyRocdl;

// A converted pointer or memref.
typedef struct FlyPlace {
  const FlyValue *type;
  MlirValue value;
} FlyPlace;

// ConvertToRocdl.c

MlirValue flyConverted(FlyRocdl *c, MlirValue value);
static inline FlyPlace flyPlaceOf(FlyRocdl *c, MlirValue value) {
  return (FlyPlace){flyTypeOf(value), flyConverted(c, value)};
}
// Null for tuples, layouts and the like.
MlirType flyConvertedType(FlyRocdl *c, const FlyValue *type);
// A leaf of a tuple, as an integer of the leaf's width. Refuses a tuple not in normal form.
MlirValue flyConvertedLeaf(FlyRocdl *c, MlirValue tuple, unsigned index);
MlirValue flyAtomField(FlyRocdl *c, MlirValue atom, const char *name);
MlirValue flyCallIntrinsic(FlyBuilder *b, const char *name, MlirType result, FlyValueList operands,
                           FlyNamedList attributes);

// Pointers.c

unsigned flyLlvmAddressSpace(FlySpace space);
MlirValue flyConvertMakePointer(FlyRocdl *c);
MlirValue flyConvertDynamicShared(FlyRocdl *c);
MlirValue flyConvertAddOffset(FlyRocdl *c);
// `amount` times `element`, an LLVM type, further on.
MlirValue flyAdvance(FlyBuilder *b, MlirValue pointer, MlirType pointerType, MlirType element,
                     MlirValue amount);
// A count of elements as a count of bytes. `divisor` is what the count is known to be a multiple
// of.
MlirValue flyElementsToBytes(FlyRocdl *c, MlirValue count, int64_t divisor, FlyNumber element);
MlirValue flyBufferResource(FlyRocdl *c, MlirValue buffer);
MlirValue flyBufferOffset(FlyRocdl *c, MlirValue buffer);

// Access.c

typedef struct FlyBufferOptions {
  MlirValue scalarOffset; // in elements; may be null
  int64_t cache;
} FlyBufferOptions;

// The operands that every buffer instruction has.
typedef struct FlyBufferAddress {
  MlirValue resource, laneOffset, scalarOffset;
} FlyBufferAddress;

// These two apply the pointer's swizzle.
MlirValue flyAccessAddress(FlyRocdl *c, FlyPlace place);
FlyBufferAddress flyBufferAddress(FlyRocdl *c, FlyPlace place, MlirValue scalarOffset);
int64_t flyProvenAlignment(const FlyValue *pointer);
MlirValue flyLoad(FlyRocdl *c, FlyPlace place, FlyNumber type, FlyBufferOptions options);
void flyStore(FlyRocdl *c, FlyPlace place, MlirValue value, FlyBufferOptions options);
// A value as it is, or what a memref points to, as the given type.
MlirValue flyReadOperand(FlyRocdl *c, MlirValue operand, FlyNumber type, FlyBufferOptions options);

// Copy.c, Tdm.c and Mma.c. These give the op's result, or null if it has none.

MlirValue flyConvertCopyCall(FlyRocdl *c);
void flyConvertWaitAsync(FlyRocdl *c);
void flyConvertTdm(FlyRocdl *c, MlirValue atom, MlirValue source, MlirValue destination);
MlirValue flyConvertMmaCall(FlyRocdl *c);

#endif
