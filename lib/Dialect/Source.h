// Reading MLIR text safely.

#ifndef FLY_DIALECT_SOURCE_H
#define FLY_DIALECT_SOURCE_H

#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(hidden)

// Drops a byte-order mark. Refuses text on which MLIR's parser would run out of stack or memory, or
// would stop reading early: returns the reason and sets the place. Bytecode passes as it is.
const char *flySourceCheck(MlirStringRef *source, unsigned *line, unsigned *column);
// Checks, parses and verifies. Null after an error.
MlirModule flySourceParse(MlirContext context, MlirStringRef source, MlirStringRef name);

// Parse.cpp. mlirModuleCreateParse, but with a name for the source.
MlirModule flyShimParseModule(MlirContext context, MlirStringRef source, MlirStringRef name);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
