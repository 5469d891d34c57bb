// The border between the passes, which are C, and the C++ that MLIR requires (Passes.cpp).

#ifndef FLY_TRANSFORMS_HOOKS_H
#define FLY_TRANSFORMS_HOOKS_H

#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(hidden)

// The passes. One that returns false has reported why. `chip` may be empty.
bool flyRunSpecialize(MlirOperation root, const char *chip);
bool flyRunRewriteFuncSignature(MlirOperation root);
bool flyRunCanonicalize(MlirOperation root);
bool flyRunLayoutLowering(MlirOperation root);
bool flyRunIntSwizzleSimplify(MlirOperation root);
bool flyRunAtomCallToSsa(MlirOperation root);
bool flyRunPromoteRegMem(MlirOperation root, bool split);
bool flyRunConvertToRocdl(MlirOperation root, const char *chip);
bool flyRunConvertToNvvm(MlirOperation root, const char *chip);
bool flyRunFixBitcastWidth(MlirOperation root);
bool flyRunExpandForChip(MlirOperation root, const char *chip);
// Unless it sets `isDone`, it has at most turned scf into cf.
bool flyRunConvertToLlvm(MlirOperation root, const char *chipName, bool *isDone);
bool flyRunClusterAttr(MlirOperation root);
bool flyRunGridConstants(MlirOperation root);
// Takes one `define` option of fly-specialize.
bool flyDefineForPass(MlirOperation root, MlirStringRef definition);

// The dialects whose ops the passes create.
void flyInsertPassDialects(MlirDialectRegistry registry);
// Those that a pass needs besides, for a chip whose name may be empty.
void flyInsertChipDialects(MlirDialectRegistry registry, const char *name);
// Calls back with the text of the pipeline for a target, or with the reason why there is none.
bool flyPipelineText(const char *target, MlirStringCallback callback, void *userData);
// Registers Fly's passes, its pipeline, and MLIR's own passes. May be called repeatedly.
void flyRegisterPipeline(void);

// What the MLIR C API lacks.
void flyShimRegisterPasses(void);
// An op with empty regions and no attributes. mlirOperationCreate would copy each list twice.
MlirOperation flyShimCreate(MlirLocation at, MlirStringRef name, size_t resultCount,
                            const MlirType *results, size_t operandCount, const MlirValue *operands,
                            unsigned regions);
bool flyShimIsTriviallyDead(MlirOperation op);
// Folds an op of one result as far as it can in place. Gives a value that replaces it, or null.
MlirValue flyShimFold(MlirOperation op);
// Applies one of convert-scf-to-cf's patterns to each op, without the bookkeeping of its driver.
void flyShimFlatten(size_t count, const MlirOperation *ops);
// Merges blocks, and drops what is dead.
void flyShimSimplifyRegions(MlirOperation op);
// Sets those of its properties that a dictionary names.
void flyShimSetProperties(MlirOperation op, MlirAttribute properties);
bool flyShimIsIsolated(MlirOperation op);
// Where the operands for a successor start, and how many there are. False if the op does not say.
bool flyShimSuccessorOperands(MlirOperation op, intptr_t successor, intptr_t *first,
                              intptr_t *count);
void flyShimSetSuccessorOperands(MlirOperation op, intptr_t successor, intptr_t count,
                                 const MlirValue *values);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
