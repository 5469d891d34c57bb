// The layout algebra, on types: each function gives the result type of the op with its name. With
// static operands that type is the whole answer.
//
// If there is no result, a function emits an error at the location and returns a null type. Given a
// null type it returns one without another error, so a chain of calls needs one check at its end.

#ifndef FLY_ALGEBRA_H
#define FLY_ALGEBRA_H

#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Any op with one inferred result, by its full name. `attributes` is a dictionary, or null.
MLIR_CAPI_EXPORTED MlirType flyAlgebraInfer(MlirLocation location, MlirStringRef opName,
                                            intptr_t numOperands, const MlirType *operands,
                                            MlirAttribute attributes);

MLIR_CAPI_EXPORTED MlirType flyAlgebraSize(MlirLocation location, MlirType layout);
MLIR_CAPI_EXPORTED MlirType flyAlgebraCosize(MlirLocation location, MlirType layout);
MLIR_CAPI_EXPORTED MlirType flyAlgebraCrd2Idx(MlirLocation location, MlirType coord,
                                              MlirType layout);
MLIR_CAPI_EXPORTED MlirType flyAlgebraIdx2Crd(MlirLocation location, MlirType index,
                                              MlirType layout);
MLIR_CAPI_EXPORTED MlirType flyAlgebraSlice(MlirLocation location, MlirType layout, MlirType coord);
MLIR_CAPI_EXPORTED MlirType flyAlgebraCoalesce(MlirLocation location, MlirType layout);
MLIR_CAPI_EXPORTED MlirType flyAlgebraComposition(MlirLocation location, MlirType layout,
                                                  MlirType tiler);
MLIR_CAPI_EXPORTED MlirType flyAlgebraComplement(MlirLocation location, MlirType layout,
                                                 MlirType size);
MLIR_CAPI_EXPORTED MlirType flyAlgebraRightInverse(MlirLocation location, MlirType layout);
MLIR_CAPI_EXPORTED MlirType flyAlgebraLeftInverse(MlirLocation location, MlirType layout);

MLIR_CAPI_EXPORTED MlirType flyAlgebraLogicalDivide(MlirLocation location, MlirType layout,
                                                    MlirType tiler);
MLIR_CAPI_EXPORTED MlirType flyAlgebraZippedDivide(MlirLocation location, MlirType layout,
                                                   MlirType tiler);
MLIR_CAPI_EXPORTED MlirType flyAlgebraTiledDivide(MlirLocation location, MlirType layout,
                                                  MlirType tiler);
MLIR_CAPI_EXPORTED MlirType flyAlgebraFlatDivide(MlirLocation location, MlirType layout,
                                                 MlirType tiler);

MLIR_CAPI_EXPORTED MlirType flyAlgebraLogicalProduct(MlirLocation location, MlirType block,
                                                     MlirType pattern);
MLIR_CAPI_EXPORTED MlirType flyAlgebraBlockedProduct(MlirLocation location, MlirType block,
                                                     MlirType pattern);
MLIR_CAPI_EXPORTED MlirType flyAlgebraRakedProduct(MlirLocation location, MlirType block,
                                                   MlirType pattern);

#ifdef __cplusplus
}
#endif

#endif
