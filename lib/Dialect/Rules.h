// The rules of the op table, and what they share.

#ifndef FLY_DIALECT_RULES_H
#define FLY_DIALECT_RULES_H

#include "Dialect/Ops.h"

// NOLINTBEGIN(readability-redundant-declaration): several ops share a rule.
#define FLY_OP(code, name, operands, rule, ...) FlyRule flyRule##rule;
#include "Dialect/Ops.def"
// NOLINTEND(readability-redundant-declaration)

static inline const FlyValue *flyOperand(const FlyCall *call, size_t index) {
  return call->operands.items[index];
}

// Null if it was left out.
static inline const FlyValue *flyOptionalOperand(const FlyCall *call, size_t index) {
  return index < call->operands.count ? call->operands.items[index] : NULL;
}

static inline void flyReturn(FlyCall *call, const FlyValue *result) {
  FLY_PUSH(call->alg->arena, call->results, result);
}

// The one written result type, which must be of this kind; else null, after a refusal.
const FlyValue *flyWrittenResult(FlyCall *call, FlyKind kind, const char *what);
// Refuses a layout that is composed.
bool flyCheckPlain(FlyAlgebra *alg, const FlyValue *v);
// Refuses a view that reaches further than its address space does.
bool flyCheckReach(FlyAlgebra *alg, const FlyValue *view);
// The type of a coordinate tensor's elements, which must be integers.
FlyNumber flyCoordinateType(FlyAlgebra *alg, const FlyValue *tensor);
// A fresh register tensor.
const FlyValue *flyRegistersFor(FlyAlgebra *alg, FlyNumber element, const FlyLayout *layout);

#endif
