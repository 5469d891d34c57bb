#include "Transforms/Common/Ir.h"

#include <mlir-c/Diagnostics.h>
#include <mlir-c/Dialect/LLVM.h>

bool flyOpIsOneOf(MlirOperation op, const char *const *names) {
  if (!op.ptr)
    return false;
  MlirStringRef own = mlirIdentifierStr(mlirOperationGetName(op));
  for (; *names && own.length; ++names)
    if (**names == *own.data && strncmp(*names, own.data, own.length) == 0 && !(*names)[own.length])
      return true;
  return false;
}

FlyOpCode flyOpCodeOf(MlirOperation op) {
  const FlyOpInfo *info = op.ptr ? flyOpInfoOf(op) : NULL;
  return info ? info->code : FLY_OP_COUNT;
}

MlirOperation flyDefiningOp(MlirValue value) {
  return mlirValueIsAOpResult(value) ? mlirOpResultGetOwner(value) : (MlirOperation){0};
}

MlirOperation flyEnclosing(MlirOperation op, const char *name) {
  while (op.ptr && !flyOpIs(op, name))
    op = mlirOperationGetParentOperation(op);
  return op;
}

int64_t flyAllocationEntry(MlirOperation op, const char *name) {
  MlirAttribute entries = flyAttributeOf(op, "dictAttrs");
  MlirAttribute entry =
      entries.ptr ? mlirDictionaryAttrGetElementByName(entries, flyStringRef(name)) : entries;
  return entry.ptr && mlirAttributeIsAInteger(entry) ? mlirIntegerAttrGetValueSInt(entry) : 0;
}

FlyValueList flyOperandsOf(FlyArena *arena, MlirOperation op) {
  FlyValueList operands = {0};
  for (intptr_t i = 0, count = mlirOperationGetNumOperands(op); i < count; ++i)
    FLY_PUSH(arena, operands, flyOperandAt(op, i));
  return operands;
}

FlyTypeList flyResultTypesOf(FlyArena *arena, MlirOperation op) {
  FlyTypeList types = {0};
  for (intptr_t i = 0, count = mlirOperationGetNumResults(op); i < count; ++i)
    FLY_PUSH(arena, types, mlirValueGetType(mlirOperationGetResult(op, i)));
  return types;
}

bool flyIsConstant(MlirValue value, int64_t *constant) {
  static const char *const constants[] = {"arith.constant", "llvm.mlir.constant", NULL};
  MlirOperation op = flyDefiningOp(value);
  if (!flyOpIsOneOf(op, constants))
    return false;
  MlirAttribute attribute = flyAttributeOf(op, "value");
  MlirType type = mlirValueGetType(value);
  bool fits =
      mlirTypeIsAInteger(type) ? mlirIntegerTypeGetWidth(type) <= 64 : mlirTypeIsAIndex(type);
  if (!fits || !mlirAttributeIsAInteger(attribute))
    return false;
  *constant = mlirIntegerAttrGetValueSInt(attribute);
  return true;
}

typedef struct Visit {
  MlirBlock block;
  intptr_t successorsLeft;
} Visit;

static Visit startVisit(FlyArena *arena, FlyMap *seen, MlirBlock block) {
  flyMapSet(arena, seen, flyPointerKey(block.ptr), block.ptr);
  return (Visit){block, mlirBlockGetNumSuccessors(block)};
}

// Reverse post-order.
FlyBlockList flyBlocksOf(FlyArena *arena, MlirRegion region) {
  FlyBlockList order = {0};
  MlirBlock entry = mlirRegionGetFirstBlock(region);
  if (!entry.ptr || !mlirBlockGetNextInRegion(entry).ptr) {
    if (entry.ptr)
      FLY_PUSH(arena, order, entry);
    return order;
  }
  FlyMap seen = {0};
  FlyBlockList finished = {0};
  FLY_ARRAY(Visit) path = {0};
  FLY_PUSH(arena, path, startVisit(arena, &seen, entry));
  while (path.count) {
    Visit *top = &path.items[path.count - 1];
    if (top->successorsLeft == 0) {
      FLY_PUSH(arena, finished, top->block);
      --path.count;
      continue;
    }
    MlirBlock next = mlirBlockGetSuccessor(top->block, --top->successorsLeft);
    if (!flyMapGet(&seen, flyPointerKey(next.ptr)))
      FLY_PUSH(arena, path, startVisit(arena, &seen, next));
  }
  while (finished.count)
    FLY_PUSH(arena, order, finished.items[--finished.count]);
  FLY_FOR_EACH_BLOCK (block, region)
    if (!flyMapGet(&seen, flyPointerKey(block.ptr)))
      FLY_PUSH(arena, order, block);
  return order;
}

static void gatherWithin(FlyArena *arena, MlirOperation op, FlyOpList *ops) {
  for (intptr_t i = 0, count = mlirOperationGetNumRegions(op); i < count; ++i) {
    FlyBlockList blocks = flyBlocksOf(arena, mlirOperationGetRegion(op, i));
    FLY_FOR_EACH (block, blocks)
      FLY_FOR_EACH_OP (inner, *block) {
        FLY_PUSH(arena, *ops, inner);
        if (mlirOperationGetNumRegions(inner))
          gatherWithin(arena, inner, ops);
      }
  }
}

FlyOpList flyOpsIn(FlyArena *arena, MlirOperation root) {
  FlyOpList ops = {0};
  FLY_PUSH(arena, ops, root);
  gatherWithin(arena, root, &ops);
  return ops;
}

bool flyBlockReaches(MlirBlock outer, MlirBlock inner) {
  while (inner.ptr && inner.ptr != outer.ptr) {
    if (mlirRegionGetFirstBlock(mlirBlockGetParentRegion(inner)).ptr == outer.ptr)
      return true;
    MlirOperation parent = mlirBlockGetParentOperation(inner);
    if (flyShimIsIsolated(parent))
      return false;
    inner = mlirOperationGetBlock(parent);
  }
  return inner.ptr != NULL;
}

bool flyEraseIfDead(MlirOperation op) {
  bool unused = mlirOperationGetNumResults(op) && !mlirValueGetFirstUse(flyResultOf(op)).ptr;
  if (!unused || mlirOperationGetNumRegions(op) || !flyShimIsTriviallyDead(op))
    return false;
  mlirOperationDestroy(op);
  return true;
}

void flyEraseDeadOps(FlyArena *arena, MlirOperation root) {
  FlyOpList ops = flyOpsIn(arena, root);
  for (size_t i = ops.count; i-- > 1;)
    flyEraseIfDead(ops.items[i]);
}

bool flyIsFunction(MlirOperation op) {
  static const char *const functions[] = {"func.func", "gpu.func", NULL};
  return flyOpIsOneOf(op, functions);
}

FlySignature flySignatureOf(FlyArena *arena, MlirOperation function) {
  MlirType type = mlirTypeAttrGetValue(flyAttributeOf(function, "function_type"));
  FlySignature signature = {0};
  if (!mlirTypeIsAFunction(type)) {
    for (intptr_t i = 0; i < mlirLLVMFunctionTypeGetNumInputs(type); ++i)
      FLY_PUSH(arena, signature.inputs, mlirLLVMFunctionTypeGetInput(type, i));
    MlirType result = mlirLLVMFunctionTypeGetReturnType(type);
    if (result.ptr != mlirLLVMVoidTypeGet(mlirTypeGetContext(type)).ptr)
      FLY_PUSH(arena, signature.results, result);
    return signature;
  }
  for (intptr_t i = 0; i < mlirFunctionTypeGetNumInputs(type); ++i)
    FLY_PUSH(arena, signature.inputs, mlirFunctionTypeGetInput(type, i));
  for (intptr_t i = 0; i < mlirFunctionTypeGetNumResults(type); ++i)
    FLY_PUSH(arena, signature.results, mlirFunctionTypeGetResult(type, i));
  return signature;
}

void flySetSignature(MlirOperation function, FlySignature signature) {
  MlirType type = mlirFunctionTypeGet(mlirOperationGetContext(function),
                                      (intptr_t)signature.inputs.count, signature.inputs.items,
                                      (intptr_t)signature.results.count, signature.results.items);
  flySetAttribute(function, "function_type", mlirTypeAttrGet(type));
}

void flySetSignatureFromBody(FlyArena *arena, MlirOperation function) {
  FlySignature signature = {0};
  MlirBlock body = flyBodyOf(function);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); ++i)
    FLY_PUSH(arena, signature.inputs, mlirValueGetType(mlirBlockGetArgument(body, i)));
  flySetSignature(function, signature);
}

bool flyIsCarrier(MlirOperation op) {
  static const char *const carriers[] = {
      "func.call", "func.return", "gpu.return", "gpu.launch_func",    "scf.for",
      "scf.if",    "scf.while",   "scf.yield",  "scf.condition",      "scf.index_switch",
      "cf.br",     "cf.cond_br",  "cf.switch",  "scf.execute_region", "arith.select",
      NULL};
  return flyIsFunction(op) || flyOpIsOneOf(op, carriers);
}

// Target attributes have no C accessors, so the chip is read from its text.
static const FlyChip *targetOf(FlyArena *arena, MlirOperation module) {
  MlirAttribute targets = module.ptr ? flyAttributeOf(module, "targets") : (MlirAttribute){0};
  if (!targets.ptr)
    return NULL;
  FlyText text = {arena};
  mlirAttributePrint(targets, flyAppendToText, &text);
  const char *name = strstr(flyTextString(&text), "chip = \"");
  if (!name)
    return NULL;
  name += strlen("chip = \"");
  return flyChipFind(name, strcspn(name, "\""));
}

bool flyChipFor(MlirOperation op, const char *option, const FlyChip **chip) {
  FlyArena arena = {0};
  *chip = *option ? flyChipFind(option, strlen(option))
                  : targetOf(&arena, flyEnclosing(op, "gpu.module"));
  bool found = *chip || !*option;
  if (!found)
    mlirEmitError(mlirOperationGetLocation(op), flyUnknownChipMessage(&arena, option));
  flyArenaRelease(&arena);
  return found;
}
