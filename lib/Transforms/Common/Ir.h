// Reading and walking MLIR, in fewer words than its C API takes.

#ifndef FLY_TRANSFORMS_COMMON_IR_H
#define FLY_TRANSFORMS_COMMON_IR_H

#include "Dialect/Bridge.h"
#include "Support/Map.h"
#include "Transforms/Hooks.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

typedef FLY_ARRAY(MlirOperation) FlyOpList;
typedef FLY_ARRAY(MlirBlock) FlyBlockList;
typedef FLY_ARRAY(MlirValue) FlyValueList;
typedef FLY_ARRAY(MlirType) FlyTypeList;

// NOLINTBEGIN(bugprone-macro-parentheses): these declare their first argument.
#define FLY_FOR_EACH_OP(op, block)                                                                 \
  for (MlirOperation op = mlirBlockGetFirstOperation(block); op.ptr;                               \
       op = mlirOperationGetNextInBlock(op))
#define FLY_FOR_EACH_BLOCK(block, region)                                                          \
  for (MlirBlock block = mlirRegionGetFirstBlock(region); block.ptr;                               \
       block = mlirBlockGetNextInRegion(block))
#define FLY_FOR_EACH_USE(use, value)                                                               \
  for (MlirOpOperand use = mlirValueGetFirstUse(value); use.ptr; use = mlirOpOperandGetNextUse(use))
// NOLINTEND(bugprone-macro-parentheses)

// False for a null op.
static inline bool flyOpIs(MlirOperation op, const char *name) {
  if (!op.ptr)
    return false;
  MlirStringRef own = mlirIdentifierStr(mlirOperationGetName(op));
  return own.length == strlen(name) && memcmp(own.data, name, own.length) == 0;
}
// `names` ends with null.
bool flyOpIsOneOf(MlirOperation op, const char *const *names);
// FLY_OP_COUNT for a null op or one of another dialect.
FlyOpCode flyOpCodeOf(MlirOperation op);
// Null for a block argument.
MlirOperation flyDefiningOp(MlirValue value);
// The op itself or the nearest one around it with this name; else null.
MlirOperation flyEnclosing(MlirOperation op, const char *name);

static inline MlirBlock flyBodyOf(MlirOperation op) {
  return mlirRegionGetFirstBlock(mlirOperationGetRegion(op, 0));
}
static inline MlirValue flyOperandAt(MlirOperation op, intptr_t i) {
  return mlirOperationGetOperand(op, i);
}
static inline MlirValue flyResultOf(MlirOperation op) { return mlirOperationGetResult(op, 0); }
static inline FlyNumber flyNumberOf(MlirValue value) {
  return flyNumberOfType(mlirValueGetType(value));
}
// Null unless the value has one of Fly's types.
static inline const FlyValue *flyTypeOf(MlirValue value) {
  return flyShimTypeValue(mlirValueGetType(value));
}
static inline MlirAttribute flyAttributeOf(MlirOperation op, const char *name) {
  return mlirOperationGetAttributeByName(op, flyStringRef(name));
}
static inline void flySetAttribute(MlirOperation op, const char *name, MlirAttribute value) {
  mlirOperationSetAttributeByName(op, flyStringRef(name), value);
}
// An integer in the dictAttrs of a fly.make_ptr, or 0.
int64_t flyAllocationEntry(MlirOperation op, const char *name);
FlyValueList flyOperandsOf(FlyArena *arena, MlirOperation op);
FlyTypeList flyResultTypesOf(FlyArena *arena, MlirOperation op);
// Whether the value is a scalar integer arith.constant or llvm.mlir.constant.
bool flyIsConstant(MlirValue value, int64_t *constant);

// Each block after those that dominate it; unreachable ones last.
FlyBlockList flyBlocksOf(FlyArena *arena, MlirRegion region);
// `root` and all ops within it, each after the ops that dominate it.
FlyOpList flyOpsIn(FlyArena *arena, MlirOperation root);
// Whether what `outer` defines before `inner` is entered may be used there. Of the blocks of one
// region, only the first is known to dominate the others.
bool flyBlockReaches(MlirBlock outer, MlirBlock inner);
bool flyEraseIfDead(MlirOperation op);
void flyEraseDeadOps(FlyArena *arena, MlirOperation root);

// Whether the op only hands values on: a function, a call, a return, or control flow.
bool flyIsCarrier(MlirOperation op);
bool flyIsFunction(MlirOperation op);

typedef struct FlySignature {
  FlyTypeList inputs, results;
} FlySignature;

// Takes an llvm.func too.
FlySignature flySignatureOf(FlyArena *arena, MlirOperation function);
void flySetSignature(MlirOperation function, FlySignature signature);
// For a function without results, whose block has all its arguments.
void flySetSignatureFromBody(FlyArena *arena, MlirOperation function);

// The chip that a pass option names, or else the target of the gpu.module around the op; null if
// there is none. False, after an error, if the option names no chip.
bool flyChipFor(MlirOperation op, const char *option, const FlyChip **chip);

#endif
