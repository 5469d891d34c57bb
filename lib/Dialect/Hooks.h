// The border between the dialect's C code and the C++ that MLIR requires.

#ifndef FLY_DIALECT_HOOKS_H
#define FLY_DIALECT_HOOKS_H

#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(hidden)

struct FlyValue;

// MLIR's hooks, answered in C (Bridge.c and Verify.c).

// `at` points into the text that was being parsed.
typedef void FlyParseErrorCallback(const char *at, const char *message, void *userData);

// `body` is `<...>`, and `name` is like "fly.layout". Both functions give null after an error.
MlirType flyHookParseType(MlirContext context, MlirStringRef name, MlirStringRef body,
                          FlyParseErrorCallback *onError, void *userData);
MlirAttribute flyHookParseAttribute(MlirContext context, MlirStringRef text,
                                    FlyParseErrorCallback *onError, void *userData);
// Reads a type's canonical text into memory that lasts as long as the type.
const struct FlyValue *flyHookReadType(MlirStringRef text, void *(*allocate)(void *, size_t),
                                       void *allocator);
void flyHookRefuseOp(MlirLocation location, MlirStringRef opName);
bool flyHookVerify(MlirOperation op);
// `attributes` is a dictionary. With a null location, errors are not reported.
bool flyHookInfer(MlirContext context, MlirLocation location, MlirStringRef opName,
                  intptr_t operandCount, const MlirType *operands, MlirAttribute attributes,
                  void (*addResult)(MlirType, void *), void *userData);
void flyHookLoadDependencies(MlirContext context);

// What the MLIR C API lacks (Dialect.cpp).

// `text` must be canonical.
MlirType flyShimTypeGet(MlirContext context, MlirStringRef text);
MlirAttribute flyShimBodyAttributeGet(MlirContext context, MlirStringRef text);
// Null for a type of another dialect.
const struct FlyValue *flyShimTypeValue(MlirType type);
// The length of a fixed 1-D vector, whose element type is then stored; else 0. The C API goes
// through an interface for this, which took a fifth of the time of the passes.
int64_t flyShimVectorLength(MlirType type, MlirType *element);
// -1 unless the attribute is one of Fly's enums.
int64_t flyShimEnumValue(MlirAttribute attribute);
typedef enum FlyDialectName {
  FLY_CORE_DIALECT,
  FLY_ROCDL_DIALECT,
  FLY_NVVM_DIALECT
} FlyDialectName;
MlirDialectHandle flyShimDialectHandle(FlyDialectName dialect);
void flyShimEmitWarning(MlirLocation location, const char *message);
void flyShimEmitRemark(MlirLocation location, const char *message);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
