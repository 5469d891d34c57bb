// Between MLIR's types and ops and the dialect's own values and calls.

#ifndef FLY_DIALECT_BRIDGE_H
#define FLY_DIALECT_BRIDGE_H

#include "Dialect/Hooks.h"
#include "Dialect/Ops.h"

static inline MlirStringRef flyStringRef(const char *string) {
  return (MlirStringRef){string, strlen(string)};
}
// An MlirStringCallback that appends to a FlyText.
void flyAppendToText(MlirStringRef piece, void *text);
const char *flyTypeText(FlyArena *arena, MlirType type);

// Of kind FLY_NO_NUMBER unless the type is an integer, a float or a 1-D vector of them.
FlyNumber flyNumberOfType(MlirType type);
MlirType flyTypeOfNumber(MlirContext context, FlyNumber number);
const FlyValue *flyValueOfType(FlyAlgebra *alg, MlirType type);
// Not for FLY_FOREIGN.
MlirType flyTypeOfValue(FlyArena *arena, MlirContext context, const FlyValue *v);

// Null for an op of another dialect.
const FlyOpInfo *flyOpInfoOf(MlirOperation op);
// The op as a call on the types of its operands.
FlyCall flyCallOf(FlyAlgebra *alg, MlirOperation op, const FlyOpInfo *info);

// Reports "'NAME' op MESSAGE", with the types of the op's operands if it is a Fly op. Always false.
FLY_PRINTF(2) bool flyOpError(MlirOperation op, const char *format, ...);

#endif
