// The op table. Each op has one rule, a function over FlyValues that checks the operands and makes
// the results. The verifier, type inference and lowering all call that rule.

#ifndef FLY_DIALECT_OPS_H
#define FLY_DIALECT_OPS_H

#include "Dialect/Value.h"

// The most instructions or elements that one op may be unrolled into.
enum { FLY_MAX_UNROLLED = 1 << 14 };

typedef enum FlyOpCode {
#define FLY_OP(code, ...) FLY_OP_##code,
#include "Dialect/Ops.def"
  FLY_OP_COUNT,
} FlyOpCode;

typedef FLY_ARRAY(const FlyValue *) FlyValues;

// An attribute has whichever of these fits it. Enums and booleans are integers.
typedef struct FlyAttribute {
  bool present;
  int64_t integer;
  FlyPath list;
  const char *string;
  FlyNumber type;
} FlyAttribute;

enum { FLY_MAX_ATTRIBUTES = 4 };

typedef struct FlyCall {
  FlyAlgebra *alg;
  const struct FlyOpInfo *op;
  FlyValues operands;
  FlyAttribute attributes[FLY_MAX_ATTRIBUTES]; // in the order of the op's row
  FlyValues written;                           // the op's result types, if it exists already
  FlyValues results;
} FlyCall;

typedef void FlyRule(FlyCall *call);

enum { FLY_OP_IS_DATA = 1, FLY_OP_IS_GIVEN = 2, FLY_OP_HAS_ALTERNATIVE = 4 };

typedef struct FlyOpInfo {
  FlyOpCode code;
  const char *name;
  size_t nameLength;
  const char *operands;
  FlyRule *rule;
  int variant;
  unsigned flags;
  const char *attributes[FLY_MAX_ATTRIBUTES];
} FlyOpInfo;

extern const FlyOpInfo flyOps[FLY_OP_COUNT];

// Null for an op of another dialect.
const FlyOpInfo *flyOpFind(const char *name, size_t length);
// Checks the kinds of the operands and fills `results`.
bool flyCallInfer(FlyCall *call);
// As flyCallInfer, but the results must have the written types. Leaves `alg->alternative` set if it
// took the alternative result to match them.
bool flyCallMatch(FlyCall *call);

#endif
