// Kernels, their branches, and the ops of the gpu dialect within them.

#include "Transforms/Llvm/Llvm.h"

#include <mlir-c/Dialect/LLVM.h>

// It has no memory of its own, and says its sizes only in the op's own attributes.
static bool isPlainKernel(MlirOperation op) {
  MlirType type = mlirTypeAttrGetValue(flyAttributeOf(op, "function_type"));
  return flyAttributeOf(op, "gpu.kernel").ptr &&
         mlirBlockGetNumArguments(flyBodyOf(op)) == mlirFunctionTypeGetNumInputs(type) &&
         !flyAttributeOf(op, "gpu.known_block_size").ptr &&
         !flyAttributeOf(op, "gpu.known_grid_size").ptr &&
         !flyAttributeOf(op, "rocdl.reqd_work_group_size").ptr;
}

static MlirValue kernel(FlyToLlvm *c) {
  static const char *const renamed[][2] = {{"known_block_size", "gpu.known_block_size"},
                                           {"known_grid_size", "gpu.known_grid_size"},
                                           {"function_type"},
                                           {"workgroup_attributions"},
                                           {"workgroup_attrib_attrs"},
                                           {"private_attrib_attrs"}};
  FlyBuilder *b = &c->builder;
  FLY_ARRAY(FlyNamed) attributes = {0};
  for (intptr_t i = 0, count = mlirOperationGetNumAttributes(c->op); i < count; ++i) {
    MlirNamedAttribute attribute = mlirOperationGetAttribute(c->op, i);
    const char *name = mlirIdentifierStr(attribute.name).data;
    for (size_t j = 0; name && j < FLY_COUNT(renamed); ++j)
      name = strcmp(name, renamed[j][0]) ? name : renamed[j][1];
    if (name)
      FLY_PUSH(b->arena, attributes, {name, attribute.attribute});
  }
  FlyTypeList inputs = {0};
  MlirBlock body = flyBodyOf(c->op);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); ++i)
    FLY_PUSH(b->arena, inputs, mlirValueGetType(mlirBlockGetArgument(body, i)));
  MlirType type = mlirLLVMFunctionTypeGet(mlirLLVMVoidTypeGet(b->context), (intptr_t)inputs.count,
                                          inputs.items, false);
  FLY_PUSH(b->arena, attributes, {"function_type", mlirTypeAttrGet(type)});
  MlirOperation function = flyCreate(b, "llvm.func", (FlyTypeList){0}, FLY_NO_VALUES,
                                     (FlyNamedList){attributes.items, attributes.count}, 1);
  flySetAttribute(function, "rocdl.kernel", mlirUnitAttrGet(b->context));
  MlirAttribute block = flyAttributeOf(c->op, "known_block_size");
  if (block.ptr) {
    unsigned threads = 1;
    for (intptr_t i = 0; i < 3; ++i)
      threads *= (unsigned)mlirDenseI32ArrayGetElement(block, i);
    flySetAttribute(function, "rocdl.reqd_work_group_size", block);
    flySetAttribute(function, "rocdl.flat_work_group_size",
                    flyStringAttr(b, flyFormat(b->arena, "%u,%u", threads, threads)));
  }
  mlirRegionTakeBody(mlirOperationGetRegion(function, 0), mlirOperationGetRegion(c->op, 0));
  return (MlirValue){0};
}

static MlirValue withoutOperands(FlyToLlvm *c) {
  return flyEmit(&c->builder, c->row->counterpart, FLY_NO_TYPE, FLY_NO_VALUES, FLY_NO_NAMED);
}

static MlirValue branch(FlyToLlvm *c) {
  FlyBuilder *b = &c->builder;
  MlirOperationState state = mlirOperationStateGet(flyStringRef(c->row->counterpart), b->location);
  FlyValueList operands = flyOperandsOf(b->arena, c->op);
  if (operands.count)
    mlirOperationStateAddOperands(&state, (intptr_t)operands.count, operands.items);
  for (intptr_t i = 0; i < mlirOperationGetNumSuccessors(c->op); ++i)
    mlirOperationStateAddSuccessors(&state, 1, (MlirBlock[]){mlirOperationGetSuccessor(c->op, i)});
  // Among them may be a loop's annotation, and how the operands are divided.
  for (intptr_t i = 0, count = mlirOperationGetNumAttributes(c->op); i < count; ++i)
    mlirOperationStateAddAttributes(&state, 1,
                                    (MlirNamedAttribute[]){mlirOperationGetAttribute(c->op, i)});
  mlirBlockInsertOwnedOperationBefore(b->block, c->op, mlirOperationCreate(&state));
  return (MlirValue){0};
}

static MlirAttribute rangeBelow(FlyBuilder *b, int64_t end) {
  return flyParsedAttr(b,
                       flyFormat(b->arena, "#llvm.constant_range<i32, 0, %lld>", (long long)end));
}

static bool hasNoOwnBound(MlirOperation op) { return !flyAttributeOf(op, "upper_bound").ptr; }

static MlirValue identify(FlyToLlvm *c, const char *sizesName) {
  FlyBuilder *b = &c->builder;
  FlyText dimension = {b->arena};
  mlirAttributePrint(flyAttributeOf(c->op, "dimension"), flyAppendToText, &dimension);
  char axis = dimension.data[dimension.length - strlen("x>")];
  MlirAttribute sizes = flyAttributeOf(mlirOperationGetParentOperation(c->op), sizesName);
  MlirValue id = flyEmit(
      b, flyFormat(b->arena, "%s.%c", c->row->counterpart, axis), flyIntType(b, 32), FLY_NO_VALUES,
      FLY_NAMED({"range", sizes.ptr ? rangeBelow(b, mlirDenseI32ArrayGetElement(sizes, axis - 'x'))
                                    : sizes}));
  return flyEmitConversion(b, "llvm.sext", id, c->type);
}

static MlirValue threadId(FlyToLlvm *c) { return identify(c, "gpu.known_block_size"); }
static MlirValue blockId(FlyToLlvm *c) { return identify(c, "gpu.known_grid_size"); }

static bool exchangesDwords(MlirOperation op) {
  FlyNumber number = flyNumberOf(flyResultOf(op));
  MlirAttribute exchange =
      mlirAttributeParseGet(mlirOperationGetContext(op), flyStringRef("#gpu<shuffle_mode xor>"));
  return number.bits == 32 && !number.lanes && flyAttributeOf(op, "mode").ptr == exchange.ptr;
}

static MlirValue countLanes(FlyToLlvm *c, const char *name, MlirValue start, int most) {
  FlyBuilder *b = &c->builder;
  MlirType i32 = mlirValueGetType(start);
  const char *facts =
      flyFormat(b->arena, "[{llvm.noundef, llvm.range = #llvm.constant_range<i32, 0, %d>}]", most);
  return flyEmit(b, name, i32, FLY_VALUES(flyLlvmInt(c, i32, -1), start),
                 FLY_NAMED({"res_attrs", flyParsedAttr(b, facts)}));
}

// A lane whose partner lies past its group of `width` lanes keeps its own value.
static MlirValue exchange(FlyToLlvm *c) {
  FlyBuilder *b = &c->builder;
  MlirType i32 = flyIntType(b, 32);
  MlirValue zero = flyLlvmInt(c, i32, 0), width = flyOperandAt(c->op, 2);
  MlirValue own = countLanes(c, "rocdl.mbcnt.hi", countLanes(c, "rocdl.mbcnt.lo", zero, 32), 64);
  MlirValue groupMask = flyEmitBinary(b, "llvm.sub", zero, width);
  MlirValue end = flyEmitBinary(b, "llvm.and", flyEmitBinary(b, "llvm.add", own, width), groupMask);
  MlirValue partner = flyEmitBinary(b, "llvm.xor", own, flyOperandAt(c->op, 1));
  MlirValue isValid = flyLlvmCompare(c, FLY_SLT, partner, end);
  mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(c->op, 1), isValid);
  MlirValue address =
      flyEmitBinary(b, "llvm.shl", flyLlvmSelect(c, isValid, partner, own), flyLlvmInt(c, i32, 2));
  MlirValue bits = flyEmitConversion(b, "llvm.bitcast", flyOperandAt(c->op, 0), i32);
  return flyEmitConversion(b, "llvm.bitcast", flyEmitBinary(b, "rocdl.ds_bpermute", address, bits),
                           c->type);
}

const FlyLlvmRow flyFunctionRows[] = {
    {"gpu.func", kernel, NULL, isPlainKernel},
    {"gpu.return", withoutOperands, "llvm.return"},
    {"gpu.barrier", withoutOperands, "rocdl.barrier"},
    {"gpu.thread_id", threadId, "rocdl.workitem.id", hasNoOwnBound},
    {"gpu.block_id", blockId, "rocdl.workgroup.id", hasNoOwnBound},
    {"gpu.shuffle", exchange, NULL, exchangesDwords},
    {"cf.br", branch, "llvm.br"},
    {"cf.cond_br", branch, "llvm.cond_br"},
    {0}};
