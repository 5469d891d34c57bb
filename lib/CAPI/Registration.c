// Dialect handles, attributes, passes, and what this build of Fly is.

#include "Fly/Compile.h"
#include "Fly/Dialects.h"
#include "Fly/Passes.h"
#include "Transforms/Common/Ir.h"

#include <mlir-c/RegisterEverything.h>

// NOLINTBEGIN(bugprone-reserved-identifier): MLIR names these.
MlirDialectHandle mlirGetDialectHandle__fly__(void) {
  return flyShimDialectHandle(FLY_CORE_DIALECT);
}
MlirDialectHandle mlirGetDialectHandle__fly_rocdl__(void) {
  return flyShimDialectHandle(FLY_ROCDL_DIALECT);
}
MlirDialectHandle mlirGetDialectHandle__fly_nvvm__(void) {
  return flyShimDialectHandle(FLY_NVVM_DIALECT);
}
// NOLINTEND(bugprone-reserved-identifier)

MlirStringRef flyGetVersion(void) { return flyStringRef(FLY_VERSION); }
intptr_t flyGetNumTargets(void) { return FLY_CHIP_COUNT; }
MlirStringRef flyGetTargetName(intptr_t index) { return flyStringRef(flyChips[index].name); }

static MlirAttribute enumAttribute(MlirContext context, const char *mnemonic,
                                   MlirStringRef keyword) {
  FlyArena arena = {0};
  mlirDialectHandleLoadDialect(flyShimDialectHandle(FLY_CORE_DIALECT), context);
  const char *text =
      flyFormat(&arena, "#fly<%s %.*s>", mnemonic, (int)keyword.length, keyword.data);
  MlirAttribute attribute = mlirAttributeParseGet(context, flyStringRef(text));
  flyArenaRelease(&arena);
  return attribute;
}

MlirAttribute flyAddressSpaceAttrGet(MlirContext context, FlyAddressSpace space) {
  static const char *const names[] = {"generic", "global", "shared", "register"};
  if (space != FlyAddressSpaceBuffer)
    return (size_t)space < FLY_COUNT(names)
               ? enumAttribute(context, "address_space", flyStringRef(names[space]))
               : mlirAttributeGetNull();
  mlirDialectHandleLoadDialect(flyShimDialectHandle(FLY_ROCDL_DIALECT), context);
  return mlirAttributeParseGet(context, flyStringRef("#fly_rocdl.buffer_desc"));
}

MlirAttribute flyMmaOperandAttrGet(MlirContext context, FlyMatrixOperand operand) {
  return (size_t)operand <= FlyMatrixOperandD
             ? enumAttribute(context, "mma_operand", (MlirStringRef){&"abcd"[operand], 1})
             : mlirAttributeGetNull();
}

MlirAttribute flyGemmTraversalOrderAttrGet(MlirContext context, MlirStringRef order) {
  return enumAttribute(context, "gemm_traversal_order", order);
}

void flyRegisterPasses(void) { flyRegisterPipeline(); }

void flyRegisterDialects(MlirDialectRegistry registry) {
  mlirRegisterAllDialects(registry);
  flyInsertPassDialects(registry);
}

MlirLogicalResult flyOpPassManagerAddPipeline(MlirOpPassManager passManager, MlirStringRef target,
                                              MlirStringCallback callback, void *userData) {
  FlyArena arena = {0};
  FlyText text = {&arena};
  MlirLogicalResult result = mlirLogicalResultFailure();
  flyRegisterPipeline();
  if (flyPipelineText(flyArenaString(&arena, target.data, target.length), flyAppendToText, &text))
    result = mlirOpPassManagerAddPipeline(passManager, flyStringRef(text.data), callback, userData);
  else
    callback(flyStringRef(text.data), userData);
  flyArenaRelease(&arena);
  return result;
}
