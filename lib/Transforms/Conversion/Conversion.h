// What convert-fly-to-rocdl and convert-fly-to-nvvm share: all that is not about the chip.
//
// A pointer or memref becomes an !llvm.ptr; in a buffer, a struct of the resource and a 32-bit byte
// offset. An atom becomes a struct of its fields. Types change only at the end of the pass, so each
// op can still read its operands' Fly types.

#ifndef FLY_TRANSFORMS_CONVERSION_CONVERSION_H
#define FLY_TRANSFORMS_CONVERSION_CONVERSION_H

#include "Dialect/Calls.h"
#include "Transforms/Common/Builder.h"
#include "Transforms/Common/KnownBits.h"

typedef struct FlyConversion {
  FlyArena arena;
  FlyBuilder builder;
  FlyAlgebra alg; // holds the current op's error
  FlyKnownBits known;
  const struct FlyVendor *vendor;
  const FlyChip *chip; // may be null
  MlirOperation op;    // being converted
  FlyMap values;
  FlyMap ldsGlobals;     // by gpu.module
  FlyMap argumentCopies; // by kernel argument
  FlyMap bufferEnds;     // by resource, where it is known: the alignment of the end
} FlyConversion;

// A converted pointer or memref.
typedef struct FlyPlace {
  const FlyValue *type;
  MlirValue value;
} FlyPlace;

typedef struct FlyBufferOptions {
  MlirValue scalarOffset, uncheckedOffset; // in elements; may be null
  int64_t cache;
} FlyBufferOptions;

typedef struct FlyCopy {
  MlirValue atom, source, destination; // as in the op; the destination is null if it is the result
  const FlyAtomOp *op;
  const FlyCopyRow *row;
  FlyNumber type; // of the data on its way
} FlyCopy;

// The rest, for the chips of one vendor. The atoms that it is given are those chips' own.
typedef struct FlyVendor {
  const char *dialect;
  FlyChipSet chips;
  MlirType (*resourceType)(FlyConversion *c);
  // From the operands of the fly.make_ptr being converted.
  MlirValue (*makeResource)(FlyConversion *c);
  // Stores `value` if it is given, and otherwise loads. `type` comes from flyUnitsOf.
  MlirValue (*accessBuffer)(FlyConversion *c, FlyPlace place, FlyNumber type, MlirValue value,
                            FlyBufferOptions options);
  // LLVM's name for the scope of an atomic; null if there is no such scope.
  const char *(*scopeNamed)(const char *scope);
  // Gives the data if it ends up in registers, and otherwise null.
  MlirValue (*copy)(FlyConversion *c, const FlyCopy *copy);
  MlirValue (*multiply)(FlyConversion *c, MlirValue atom, const FlyAtomOp *op, MlirValue *abc);
  // The ops of the vendor's own Fly dialect. Gives the result, if there is one.
  MlirValue (*convertOp)(FlyConversion *c, FlyOpCode code);
} FlyVendor;

// Walk.c

bool flyConvertFor(const FlyVendor *vendor, MlirOperation root, const char *chip);
// Refuses an atom that the chip, or else each of the vendor's chips, lacks.
bool flyCheckAtom(FlyConversion *c, const FlyAtomOp *op);
MlirValue flyConverted(FlyConversion *c, MlirValue value);
static inline FlyPlace flyPlaceOf(FlyConversion *c, MlirValue value) {
  return (FlyPlace){flyTypeOf(value), flyConverted(c, value)};
}
// Null for tuples, layouts and the like.
MlirType flyConvertedType(FlyConversion *c, const FlyValue *type);
// A leaf of a tuple, as an integer of the leaf's width. Refuses a tuple not in normal form.
MlirValue flyConvertedLeaf(FlyConversion *c, MlirValue tuple, unsigned index);
// The result of the op being converted, with each field as it starts.
MlirValue flyMakeAtom(FlyConversion *c);
MlirValue flyAtomField(FlyConversion *c, MlirValue atom, const char *name);

// Pointers.c

unsigned flyLlvmAddressSpace(FlySpace space);
MlirValue flyConvertMakePointer(FlyConversion *c);
MlirValue flyConvertDynamicShared(FlyConversion *c);
MlirValue flyConvertAddOffset(FlyConversion *c);
// `amount` times `element`, an LLVM type, further on.
MlirValue flyAdvance(FlyBuilder *b, MlirValue pointer, MlirType pointerType, MlirType element,
                     MlirValue amount);
// A count of elements as a count of bytes. `divisor` is what the count is known to be a multiple
// of.
MlirValue flyElementsToBytes(FlyConversion *c, MlirValue count, int64_t divisor, FlyNumber element);
MlirValue flyBufferResource(FlyConversion *c, MlirValue buffer);
MlirValue flyBufferOffset(FlyConversion *c, MlirValue buffer);

// Access.c

// These two apply the pointer's swizzle.
MlirValue flyAccessAddress(FlyConversion *c, FlyPlace place);
MlirValue flyAccessOffset(FlyConversion *c, FlyPlace buffer);
// The widest integers, up to dwords, that make up so many bytes.
FlyNumber flyUnitsOf(int64_t bytes);
int64_t flyProvenAlignment(const FlyValue *pointer);
MlirValue flyLoad(FlyConversion *c, FlyPlace place, FlyNumber type, FlyBufferOptions options);
void flyStore(FlyConversion *c, FlyPlace place, MlirValue value, FlyBufferOptions options);
// A value as it is, or what a memref points to, as the given type.
MlirValue flyReadOperand(FlyConversion *c, MlirValue operand, FlyNumber type,
                         FlyBufferOptions options);

// Copy.c and Mma.c

FlyBufferOptions flyCopyOptions(FlyConversion *c, const FlyCopy *copy);
// These give the op's result, or null if it has none.
MlirValue flyConvertCopyCall(FlyConversion *c);
MlirValue flyConvertMmaCall(FlyConversion *c);

#endif
