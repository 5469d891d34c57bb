// The `fly`, `fly_rocdl` and `fly_nvvm` dialects: their handles, types and attributes.
//
// Build ops with MLIR's own API. Those with a type rule infer their results after
// mlirOperationStateEnableResultTypeInference.
//
// A constructor that takes a location checks its arguments. If they are wrong it emits an error
// there and returns a null type, and given a null type it returns one without another error.
// An accessor must be given a type of its own kind, and an index in range.

#ifndef FLY_DIALECTS_H
#define FLY_DIALECTS_H

#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Fly, fly);
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(FlyROCDL, fly_rocdl);
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(FlyNVVM, fly_nvvm);

/// Whether the type is Fly's and has just one value.
MLIR_CAPI_EXPORTED bool flyTypeIsStatic(MlirType type);

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

typedef enum FlyAddressSpace {
  FlyAddressSpaceGeneric,
  FlyAddressSpaceGlobal,
  FlyAddressSpaceShared,
  FlyAddressSpaceRegister,
  FlyAddressSpaceBuffer, ///< #fly_rocdl.buffer_desc
} FlyAddressSpace;

typedef enum FlyMatrixOperand {
  FlyMatrixOperandA,
  FlyMatrixOperandB,
  FlyMatrixOperandC,
  FlyMatrixOperandD,
} FlyMatrixOperand;

typedef enum FlyAtomicKind {
  FlyAtomicKindAdd,
  FlyAtomicKindMax,
  FlyAtomicKindMin,
  FlyAtomicKindAnd,
  FlyAtomicKindOr,
  FlyAtomicKindInc,
  FlyAtomicKindDec,
} FlyAtomicKind;

/// These give a null attribute for a value that the enum does not have.
MLIR_CAPI_EXPORTED MlirAttribute flyAddressSpaceAttrGet(MlirContext context, FlyAddressSpace space);
MLIR_CAPI_EXPORTED MlirAttribute flyMmaOperandAttrGet(MlirContext context,
                                                      FlyMatrixOperand operand);
/// `order` is a keyword such as "kmn" or "nmk_serpentine".
MLIR_CAPI_EXPORTED MlirAttribute flyGemmTraversalOrderAttrGet(MlirContext context,
                                                              MlirStringRef order);

//===----------------------------------------------------------------------===//
// Int tuples and basis elements
//===----------------------------------------------------------------------===//

MLIR_CAPI_EXPORTED bool flyTypeIsAIntTuple(MlirType type);
MLIR_CAPI_EXPORTED MlirType flyIntTupleTypeGet(MlirLocation location, intptr_t numModes,
                                               const MlirType *modes);
MLIR_CAPI_EXPORTED MlirType flyIntTupleTypeGetConstant(MlirLocation location, int64_t value);
/// A run-time leaf of 32 or 64 bits that is a multiple of `divisor`.
MLIR_CAPI_EXPORTED MlirType flyIntTupleTypeGetDynamic(MlirLocation location, unsigned width,
                                                      int64_t divisor);
/// The leaf `*`.
MLIR_CAPI_EXPORTED MlirType flyIntTupleTypeGetNone(MlirLocation location);
/// The leaf `coefficient` at a position of a coordinate, outermost index first.
MLIR_CAPI_EXPORTED MlirType flyIntTupleTypeGetBasis(MlirLocation location, MlirType coefficient,
                                                    intptr_t pathLength, const int32_t *path);
/// 0 for a leaf.
MLIR_CAPI_EXPORTED intptr_t flyIntTupleTypeGetNumModes(MlirType type);
MLIR_CAPI_EXPORTED MlirType flyIntTupleTypeGetMode(MlirType type, intptr_t index);
MLIR_CAPI_EXPORTED bool flyIntTupleTypeIsNone(MlirType leaf);
/// 32 or 64 for a run-time leaf, and 0 for a constant.
MLIR_CAPI_EXPORTED unsigned flyIntTupleTypeGetWidth(MlirType leaf);
/// The value of a constant, or the divisor of a run-time leaf.
MLIR_CAPI_EXPORTED int64_t flyIntTupleTypeGetValue(MlirType leaf);
/// 0 unless the leaf is a basis element.
MLIR_CAPI_EXPORTED intptr_t flyIntTupleTypeGetPathLength(MlirType leaf);
MLIR_CAPI_EXPORTED int32_t flyIntTupleTypeGetPathIndex(MlirType leaf, intptr_t step);

MLIR_CAPI_EXPORTED bool flyTypeIsABasis(MlirType type);
/// `leaf` comes from flyIntTupleTypeGetBasis.
MLIR_CAPI_EXPORTED MlirType flyBasisTypeGet(MlirLocation location, MlirType leaf);
MLIR_CAPI_EXPORTED MlirType flyBasisTypeGetLeaf(MlirType type);

//===----------------------------------------------------------------------===//
// Layouts, tiles and swizzles
//===----------------------------------------------------------------------===//

MLIR_CAPI_EXPORTED bool flyTypeIsALayout(MlirType type);
MLIR_CAPI_EXPORTED MlirType flyLayoutTypeGet(MlirLocation location, MlirType shape,
                                             MlirType stride);
MLIR_CAPI_EXPORTED MlirType flyLayoutTypeGetShape(MlirType type);
MLIR_CAPI_EXPORTED MlirType flyLayoutTypeGetStride(MlirType type);

MLIR_CAPI_EXPORTED bool flyTypeIsAComposedLayout(MlirType type);
MLIR_CAPI_EXPORTED MlirType flyComposedLayoutTypeGet(MlirLocation location, MlirType inner,
                                                     MlirType offset, MlirType outer);
MLIR_CAPI_EXPORTED MlirType flyComposedLayoutTypeGetInner(MlirType type);
MLIR_CAPI_EXPORTED MlirType flyComposedLayoutTypeGetOffset(MlirType type);
MLIR_CAPI_EXPORTED MlirType flyComposedLayoutTypeGetOuter(MlirType type);

MLIR_CAPI_EXPORTED bool flyTypeIsATile(MlirType type);
/// Each mode is a tile, a layout or an int tuple that is a leaf.
MLIR_CAPI_EXPORTED MlirType flyTileTypeGet(MlirLocation location, intptr_t numModes,
                                           const MlirType *modes);
/// The tile without brackets, which applies to a whole layout.
MLIR_CAPI_EXPORTED MlirType flyTileTypeGetWhole(MlirLocation location, MlirType leafOrLayout);
/// 0 for a tile without brackets.
MLIR_CAPI_EXPORTED intptr_t flyTileTypeGetNumModes(MlirType type);
/// A tile.
MLIR_CAPI_EXPORTED MlirType flyTileTypeGetMode(MlirType type, intptr_t index);
/// The int tuple or layout of a tile without brackets.
MLIR_CAPI_EXPORTED MlirType flyTileTypeGetLeaf(MlirType type);

MLIR_CAPI_EXPORTED bool flyTypeIsASwizzle(MlirType type);
MLIR_CAPI_EXPORTED MlirType flySwizzleTypeGet(MlirLocation location, int mask, int base, int shift);
MLIR_CAPI_EXPORTED int flySwizzleTypeGetMask(MlirType type);
MLIR_CAPI_EXPORTED int flySwizzleTypeGetBase(MlirType type);
MLIR_CAPI_EXPORTED int flySwizzleTypeGetShift(MlirType type);

/// One of the two leaves that a coordinate swizzle works on.
typedef struct FlyCoordSwizzleSide {
  int base;
  intptr_t pathLength;
  const int32_t *path; ///< From an accessor, it lasts as long as the context.
} FlyCoordSwizzleSide;

MLIR_CAPI_EXPORTED bool flyTypeIsACoordSwizzle(MlirType type);
MLIR_CAPI_EXPORTED MlirType flyCoordSwizzleTypeGet(MlirLocation location, int mask,
                                                   FlyCoordSwizzleSide row,
                                                   FlyCoordSwizzleSide column);
MLIR_CAPI_EXPORTED int flyCoordSwizzleTypeGetMask(MlirType type);
MLIR_CAPI_EXPORTED FlyCoordSwizzleSide flyCoordSwizzleTypeGetRow(MlirType type);
MLIR_CAPI_EXPORTED FlyCoordSwizzleSide flyCoordSwizzleTypeGetColumn(MlirType type);

//===----------------------------------------------------------------------===//
// Pointers and tensors
//===----------------------------------------------------------------------===//

MLIR_CAPI_EXPORTED bool flyTypeIsAPointer(MlirType type);
/// An `alignment` of 0 bytes means the element's.
MLIR_CAPI_EXPORTED MlirType flyPointerTypeGet(MlirLocation location, MlirType elementType,
                                              MlirAttribute addressSpace, int64_t alignment);
/// The pointer with this swizzle of its byte addresses, and the same alignment.
MLIR_CAPI_EXPORTED MlirType flyPointerTypeGetSwizzled(MlirLocation location, MlirType pointer,
                                                      MlirType swizzle);
MLIR_CAPI_EXPORTED MlirType flyPointerTypeGetElementType(MlirType type);
MLIR_CAPI_EXPORTED MlirAttribute flyPointerTypeGetAddressSpace(MlirType type);
MLIR_CAPI_EXPORTED int64_t flyPointerTypeGetAlignment(MlirType type);
MLIR_CAPI_EXPORTED MlirType flyPointerTypeGetSwizzle(MlirType type);

MLIR_CAPI_EXPORTED bool flyTypeIsAMemRef(MlirType type);
MLIR_CAPI_EXPORTED MlirType flyMemRefTypeGet(MlirLocation location, MlirType pointer,
                                             MlirType layout);
MLIR_CAPI_EXPORTED MlirType flyMemRefTypeGetPointer(MlirType type);
MLIR_CAPI_EXPORTED MlirType flyMemRefTypeGetLayout(MlirType type);

MLIR_CAPI_EXPORTED bool flyTypeIsACoordTensor(MlirType type);
MLIR_CAPI_EXPORTED MlirType flyCoordTensorTypeGet(MlirLocation location, MlirType base,
                                                  MlirType layout);
MLIR_CAPI_EXPORTED MlirType flyCoordTensorTypeGetBase(MlirType type);
MLIR_CAPI_EXPORTED MlirType flyCoordTensorTypeGetLayout(MlirType type);

//===----------------------------------------------------------------------===//
// Atoms
//===----------------------------------------------------------------------===//

MLIR_CAPI_EXPORTED bool flyTypeIsACopyAtom(MlirType type);
MLIR_CAPI_EXPORTED MlirType flyCopyAtomTypeGet(MlirLocation location, MlirType operation,
                                               int valueBits);
MLIR_CAPI_EXPORTED MlirType flyCopyAtomTypeGetOperation(MlirType type);
MLIR_CAPI_EXPORTED int flyCopyAtomTypeGetValueBits(MlirType type);
/// (thread, value) layouts. Null if the operation would tear values of that width apart.
MLIR_CAPI_EXPORTED MlirType flyCopyAtomTypeGetSourceLayout(MlirType type);
MLIR_CAPI_EXPORTED MlirType flyCopyAtomTypeGetDestinationLayout(MlirType type);

MLIR_CAPI_EXPORTED bool flyTypeIsAMmaAtom(MlirType type);
MLIR_CAPI_EXPORTED MlirType flyMmaAtomTypeGet(MlirLocation location, MlirType operation);
MLIR_CAPI_EXPORTED MlirType flyMmaAtomTypeGetOperation(MlirType type);
/// (thread, value) to the colex index in MxK for A, NxK for B, and MxN for C and D.
MLIR_CAPI_EXPORTED MlirType flyMmaAtomTypeGetLayout(MlirType type, FlyMatrixOperand operand);

MLIR_CAPI_EXPORTED bool flyTypeIsATiledCopy(MlirType type);
MLIR_CAPI_EXPORTED MlirType flyTiledCopyTypeGet(MlirLocation location, MlirType atom,
                                                MlirType layout, MlirType tile);
MLIR_CAPI_EXPORTED MlirType flyTiledCopyTypeGetAtom(MlirType type);
MLIR_CAPI_EXPORTED MlirType flyTiledCopyTypeGetLayout(MlirType type);
MLIR_CAPI_EXPORTED MlirType flyTiledCopyTypeGetTile(MlirType type);

MLIR_CAPI_EXPORTED bool flyTypeIsATiledMma(MlirType type);
MLIR_CAPI_EXPORTED MlirType flyTiledMmaTypeGet(MlirLocation location, MlirType atom,
                                               MlirType layout);
MLIR_CAPI_EXPORTED MlirType flyTiledMmaTypeGetPermuted(MlirLocation location, MlirType atom,
                                                       MlirType layout, MlirType permutation);
MLIR_CAPI_EXPORTED MlirType flyTiledMmaTypeGetAtom(MlirType type);
MLIR_CAPI_EXPORTED MlirType flyTiledMmaTypeGetLayout(MlirType type);
MLIR_CAPI_EXPORTED MlirType flyTiledMmaTypeGetPermutation(MlirType type);

//===----------------------------------------------------------------------===//
// Copy and MMA operations
//
// Each is a row of a table, so one set of functions serves them all by name, as in
// "fly.universal_copy" or "fly_rocdl.cdna3.mfma".
//===----------------------------------------------------------------------===//

/// A parameter has the name that it has in the type's text. Those written without one are "bits",
/// "op" (a FlyAtomicKind) and tdm's "padAmount". Booleans are 0 or 1.
typedef struct FlyOperationParameter {
  MlirStringRef name;
  int64_t value;
} FlyOperationParameter;

MLIR_CAPI_EXPORTED bool flyTypeIsACopyOperation(MlirType type);
MLIR_CAPI_EXPORTED bool flyTypeIsAMmaOperation(MlirType type);
/// Whether the type is the operation with this name.
MLIR_CAPI_EXPORTED bool flyTypeIsAOperationNamed(MlirType type, MlirStringRef name);

/// Parameters that are left out are 0.
MLIR_CAPI_EXPORTED MlirType flyCopyOperationTypeGet(MlirLocation location, MlirStringRef name,
                                                    intptr_t numParameters,
                                                    const FlyOperationParameter *parameters);
/// `scope` may be empty.
MLIR_CAPI_EXPORTED MlirType flyAtomicOperationTypeGet(MlirLocation location, MlirStringRef name,
                                                      FlyAtomicKind kind, MlirType valueType,
                                                      MlirStringRef scope);
/// `extents` are M, N and K, and `elementTypes` those of A, B and C.
MLIR_CAPI_EXPORTED MlirType flyMmaOperationTypeGet(MlirLocation location, MlirStringRef name,
                                                   const int64_t extents[3],
                                                   const MlirType elementTypes[3],
                                                   intptr_t numParameters,
                                                   const FlyOperationParameter *parameters);

MLIR_CAPI_EXPORTED MlirStringRef flyOperationTypeGetName(MlirType type);
/// Fails if the operation has no integer parameter with this name.
MLIR_CAPI_EXPORTED MlirLogicalResult flyOperationTypeGetParameter(MlirType type, MlirStringRef name,
                                                                  int64_t *value);
/// Whether a chip, such as "gfx942", has the operation.
MLIR_CAPI_EXPORTED bool flyOperationTypeExistsOn(MlirType type, MlirStringRef target);
MLIR_CAPI_EXPORTED MlirType flyAtomicOperationTypeGetValueType(MlirType type);
MLIR_CAPI_EXPORTED MlirStringRef flyAtomicOperationTypeGetScope(MlirType type);
/// M, N or K, for `dimension` 0, 1 or 2.
MLIR_CAPI_EXPORTED int64_t flyMmaOperationTypeGetExtent(MlirType type, intptr_t dimension);
MLIR_CAPI_EXPORTED MlirType flyMmaOperationTypeGetElementType(MlirType type,
                                                              FlyMatrixOperand operand);

#ifdef __cplusplus
}
#endif

#endif
