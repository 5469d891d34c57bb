// fly-convert-to-llvm: one walk in place of MLIR's conversions, for a module whose every op is a
// row of the tables in Llvm/. It emits what they do. Their drivers try patterns on every op several
// times over, which takes longer than all of Fly's own passes.

#include "Target/CodeGen.h"
#include "Transforms/Llvm/Llvm.h"

typedef struct Step {
  MlirOperation op; // null once erased
  const FlyLlvmRow *row;
} Step;

typedef FLY_ARRAY(Step) Steps;

static const FlyLlvmRow staysAsItIs = {0};

static bool startsWith(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const FlyLlvmRow *rowNamed(const char *name) {
  static const FlyLlvmRow *const tables[] = {flyArithmeticRows, flyVectorRows, flyFunctionRows};
  if (startsWith(name, "llvm.") || startsWith(name, "rocdl."))
    return &staysAsItIs;
  for (size_t i = 0; i < FLY_COUNT(tables); ++i)
    for (const FlyLlvmRow *row = tables[i]; row->name; ++row)
      if (strcmp(row->name, name) == 0)
        return row;
  return NULL;
}

// Null if this pass knows of none.
static MlirType loweredType(FlyToLlvm *c, MlirValue value) {
  MlirType type = mlirValueGetType(value), result = {flyMapGet(&c->types, flyPointerKey(type.ptr))};
  if (result.ptr)
    return result;
  FlyNumber number = mlirTypeIsAIndex(type) ? flyIntNumber(64) : flyNumberOfType(type);
  if (number.kind != FLY_NO_NUMBER)
    result = flyNumberType(&c->builder, flyStorageOf(number));
  else if (mlirStringRefEqual(mlirDialectGetNamespace(mlirTypeGetDialect(type)),
                              flyStringRef("llvm")))
    result = type;
  flyMapSet(c->builder.arena, &c->types, flyPointerKey(type.ptr), result.ptr);
  return result;
}

static bool hasKnownTypes(FlyToLlvm *c, MlirOperation op) {
  bool areKnown = true;
  for (intptr_t i = mlirOperationGetNumOperands(op); i--;)
    areKnown &= loweredType(c, flyOperandAt(op, i)).ptr != NULL;
  for (intptr_t i = mlirOperationGetNumResults(op); i--;)
    areKnown &= loweredType(c, mlirOperationGetResult(op, i)).ptr != NULL;
  if (mlirOperationGetNumRegions(op))
    FLY_FOR_EACH_BLOCK (block, mlirOperationGetRegion(op, 0))
      for (intptr_t i = mlirBlockGetNumArguments(block); i--;)
        areKnown &= loweredType(c, mlirBlockGetArgument(block, i)).ptr != NULL;
  return areKnown;
}

// The walk sees a value before its uses only in blocks that are reached.
static bool reachesAllBlocks(FlyArena *arena, MlirOperation function) {
  FlyMap reached = {0};
  FlyBlockList blocks = flyBlocksOf(arena, mlirOperationGetRegion(function, 0));
  FLY_FOR_EACH (block, blocks) {
    if (block != blocks.items && !flyMapGet(&reached, flyPointerKey(block->ptr)))
      return false;
    for (intptr_t i = mlirBlockGetNumSuccessors(*block); i--;)
      flyMapSet(arena, &reached, flyPointerKey(mlirBlockGetSuccessor(*block, i).ptr), block);
  }
  return true;
}

static bool isKnown(FlyToLlvm *c, MlirOperation root, Step step) {
  if (!step.row)
    return false;
  bool hasBody = mlirOperationGetNumRegions(step.op) && flyBodyOf(step.op).ptr;
  if (step.row == &staysAsItIs)
    return !hasBody;
  bool isAtTop = mlirOperationGetParentOperation(step.op).ptr == root.ptr;
  return isAtTop == hasBody && hasKnownTypes(c, step.op) &&
         (!step.row->accepts || step.row->accepts(step.op)) &&
         (!hasBody || reachesAllBlocks(c->builder.arena, step.op));
}

static bool plan(FlyToLlvm *c, MlirOperation root, Steps *steps) {
  FlyArena *arena = c->builder.arena;
  FlyMap rows = {0};
  FlyOpList ops = flyOpsIn(arena, root);
  *steps = (Steps){FLY_NEW_ARRAY(arena, Step, ops.count)};
  for (size_t i = 1; i < ops.count; ++i) {
    MlirIdentifier name = mlirOperationGetName(ops.items[i]);
    Step step = {ops.items[i], flyMapGet(&rows, flyPointerKey(name.ptr))};
    if (!step.row) {
      step.row = rowNamed(mlirIdentifierStr(name).data);
      flyMapSet(arena, &rows, flyPointerKey(name.ptr), step.row);
    }
    if (!isKnown(c, root, step))
      return false;
    steps->items[steps->count++] = step;
  }
  return true;
}

// Most vectors are put together only to be taken apart. MLIR's own folds see through that.
static void simplify(Steps steps) {
  FLY_FOR_EACH (step, steps) {
    MlirValue simpler = step->row->name && startsWith(step->row->name, "vector.")
                            ? flyShimFold(step->op)
                            : (MlirValue){0};
    if (simpler.ptr)
      mlirValueReplaceAllUsesOfWith(flyResultOf(step->op), simpler);
  }
  for (Step *step = steps.items + steps.count; step-- != steps.items;)
    if (flyEraseIfDead(step->op))
      step->op.ptr = NULL;
}

static void convert(FlyToLlvm *c, Step step) {
  c->op = step.op;
  c->row = step.row;
  c->type =
      mlirOperationGetNumResults(step.op) ? loweredType(c, flyResultOf(step.op)) : FLY_NO_TYPE;
  if (mlirOperationGetNumRegions(step.op))
    FLY_FOR_EACH_BLOCK (block, mlirOperationGetRegion(step.op, 0))
      for (intptr_t i = mlirBlockGetNumArguments(block); i--;)
        mlirValueSetType(mlirBlockGetArgument(block, i),
                         loweredType(c, mlirBlockGetArgument(block, i)));
  flyInsertBefore(&c->builder, step.op);
  MlirValue result = step.row->convert(c);
  if (result.ptr)
    mlirValueReplaceAllUsesOfWith(flyResultOf(step.op), result);
  mlirOperationDestroy(step.op);
}

// Past a few blocks that only branch on.
static MlirBlock destinationOf(MlirBlock block) {
  for (int steps = 0; steps < 16 && flyOpIs(mlirBlockGetFirstOperation(block), "llvm.br"); ++steps)
    block = mlirBlockGetSuccessor(block, 0);
  return block;
}

// Two blocks with more than a branch, which have the same ops and lead to the same place.
static bool hasTwinBlocks(FlyArena *arena, MlirOperation function) {
  FlyMap seen = {0};
  FLY_FOR_EACH_BLOCK (block, mlirOperationGetRegion(function, 0)) {
    uint64_t count = 0, hash = 0;
    FLY_FOR_EACH_OP (op, block) {
      ++count;
      hash = hash * 31 + (uintptr_t)mlirOperationGetName(op).ptr;
    }
    bool leadsOn = mlirBlockGetNumSuccessors(block);
    MlirBlock next = leadsOn ? destinationOf(mlirBlockGetSuccessor(block, 0)) : (MlirBlock){0};
    FlyKey key = {{count, hash, (uintptr_t)next.ptr}};
    if (count > 1 && flyMapGet(&seen, key))
      return true;
    flyMapSet(arena, &seen, key, block.ptr);
  }
  return false;
}

// MLIR's drivers merge blocks that differ only in their operands, which LLVM seldom does.
static void mergeBlocks(FlyArena *arena, MlirOperation root) {
  FLY_FOR_EACH_OP (op, flyBodyOf(root))
    if (flyOpIs(op, "llvm.func") && hasTwinBlocks(arena, op))
      flyShimSimplifyRegions(op);
}

// Outer ops come first, as the patterns expect. False, with no change, if there are other regions,
// which may not hold several blocks.
static bool flattenControlFlow(FlyArena *arena, MlirOperation root) {
  static const char *const usual[] = {"scf.for", "scf.if", "scf.while", NULL};
  FlyOpList ops = flyOpsIn(arena, root), structured = {0};
  FLY_FOR_EACH (op, ops) {
    if (op == ops.items || !mlirOperationGetNumRegions(*op))
      continue;
    bool isAtTop = mlirOperationGetParentOperation(*op).ptr == root.ptr;
    if (isAtTop == flyOpIsOneOf(*op, usual))
      return false;
    if (!isAtTop)
      FLY_PUSH(arena, structured, *op);
  }
  if (structured.count)
    flyShimFlatten(structured.count, structured.items);
  return true;
}

bool flyRunConvertToLlvm(MlirOperation root, const char *chipName, bool *isDone) {
  const FlyChip *chip;
  if (!flyChipFor(root, chipName, &chip))
    return false;
  FlyArena arena = {0};
  FlyToLlvm c = {flyBuilder(&arena, root)};
  Steps steps;
  *isDone = chip && !flyIsNvidia(chip) && flyOpIs(root, "gpu.module") &&
            !flyAttributeOf(root, "llvm.data_layout").ptr && flattenControlFlow(&arena, root) &&
            plan(&c, root, &steps);
  if (*isDone) {
    simplify(steps);
    FLY_FOR_EACH (step, steps)
      if (step->op.ptr && step->row != &staysAsItIs)
        convert(&c, *step);
    mergeBlocks(&arena, root);
    flySetAttribute(root, "llvm.data_layout",
                    flyStringAttr(&c.builder, flyTargetDataLayout(&arena, chip)));
  }
  flyArenaRelease(&arena);
  return true;
}
