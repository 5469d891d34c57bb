#include "CAPI/Driver.h"

#include "Fly/Passes.h"
#include "Transforms/Pipeline.h"
#include "Transforms/Specialize/Modules.h"

#include <llvm-c/Core.h>
#include <llvm-c/Linker.h>
#include <mlir-c/RegisterEverything.h>
#include <mlir-c/Target/LLVMIR.h>
#include <stdio.h>

enum { LDS_SPACE = 3 };

void flyPrepareContext(MlirContext context) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  flyRegisterDialects(registry);
  mlirContextAppendDialectRegistry(context, registry);
  mlirDialectRegistryDestroy(registry);
  mlirRegisterAllLLVMTranslations(context);
}

static FlyOpList gpuModulesOf(FlyArena *arena, MlirOperation module) {
  FlyOpList found = {0};
  MlirBlock body = flyBodyOf(module);
  FLY_FOR_EACH_OP (op, body)
    if (flyOpIs(op, "gpu.module"))
      FLY_PUSH(arena, found, op);
  return found;
}

MlirStringRef flyModuleGetTarget(MlirModule module) {
  FlyArena arena = {0};
  FlyOpList modules = gpuModulesOf(&arena, mlirModuleGetOperation(module));
  const FlyChip *chip = NULL;
  if (modules.count)
    flyChipFor(modules.items[0], "", &chip);
  flyArenaRelease(&arena);
  return flyStringRef(chip ? chip->name : "");
}

const FlyChip *flyChooseChip(MlirOperation module, const FlyOptions *options) {
  const char *name =
      *options->target ? options->target : flyModuleGetTarget(mlirModuleFromOperation(module)).data;
  const FlyChip *chip = flyChipFind(name, strlen(name));
  FlyArena arena = {0};
  if (!chip)
    mlirEmitError(mlirOperationGetLocation(module), flyUnknownChipMessage(&arena, name));
  flyArenaRelease(&arena);
  return chip;
}

static void reportAtOp(MlirStringRef message, void *op) {
  flyOpError(*(MlirOperation *)op, "has no pipeline: %.*s", (int)message.length, message.data);
}

bool flyRunPipeline(MlirOperation module, const char *pipeline, const FlyOptions *options) {
  MlirPassManager passes = mlirPassManagerCreate(mlirOperationGetContext(module));
  // The module is verified once before and once after.
  mlirPassManagerEnableVerifier(passes, false);
  if (options && options->times)
    mlirPassManagerEnableTiming(passes);
  if (options && options->printsIr) {
    MlirOpPrintingFlags flags = mlirOpPrintingFlagsCreate();
    mlirPassManagerEnableIRPrinting(passes, false, true, false, false, false, flags,
                                    flyStringRef(""));
    mlirOpPrintingFlagsDestroy(flags);
  }
  flyRegisterPasses();
  bool succeeded = mlirLogicalResultIsSuccess(
                       mlirOpPassManagerAddPipeline(mlirPassManagerGetAsOpPassManager(passes),
                                                    flyStringRef(pipeline), reportAtOp, &module)) &&
                   mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(passes, module));
  mlirPassManagerDestroy(passes);
  return succeeded;
}

static MlirOperation keepIf(bool succeeded, MlirOperation copy) {
  if (!succeeded && copy.ptr)
    mlirOperationDestroy(copy);
  return succeeded ? copy : (MlirOperation){0};
}

MlirOperation flySpecializeModule(MlirOperation module, const FlyChip *chip,
                                  const FlyOptions *options) {
  MlirOperation copy = mlirOperationClone(module);
  flyPrepareContext(mlirOperationGetContext(module));
  char pipeline[64];
  snprintf(pipeline, sizeof pipeline, "fly-specialize{chip=%s}", chip->name);
  return keepIf(mlirOperationVerify(copy) &&
                    (!flyHasGenericOps(copy) || flyRunPipeline(copy, pipeline, options)),
                copy);
}

static size_t countDataLayouts(FlyOpList modules) {
  size_t count = 0;
  FLY_FOR_EACH (module, modules)
    count += flyAttributeOf(*module, "llvm.data_layout").ptr != NULL;
  return count;
}

static bool lower(FlyArena *arena, MlirOperation module, const FlyChip *chip,
                  const FlyOptions *options) {
  FlyOpList modules = gpuModulesOf(arena, module);
  if (flyIsNvidia(chip) || modules.count != 1 || countDataLayouts(modules))
    return flyRunPipeline(module, flyPipelineFor(arena, chip, FLY_WHOLE_PIPELINE), options);
  return flyRunPipeline(module, flyPipelineFor(arena, chip, FLY_USUAL_PASSES), options) &&
         (countDataLayouts(gpuModulesOf(arena, module)) ||
          flyRunPipeline(module, flyPipelineFor(arena, chip, FLY_REMAINING_PASSES), options));
}

MlirOperation flyLowerModule(MlirOperation copy, const FlyChip *chip, const FlyOptions *options) {
  FlyArena arena = {0};
  bool succeeded = copy.ptr && lower(&arena, copy, chip, options) && mlirOperationVerify(copy);
  flyArenaRelease(&arena);
  return keepIf(succeeded, copy);
}

// Modules number their LDS alike, so it must be private to each before they are linked.
static void makeLdsPrivate(LLVMModuleRef module) {
  for (LLVMValueRef global = LLVMGetFirstGlobal(module); global;
       global = LLVMGetNextGlobal(global)) {
    LLVMTypeRef type = LLVMGlobalGetValueType(global);
    bool dynamic = LLVMGetTypeKind(type) == LLVMArrayTypeKind && LLVMGetArrayLength2(type) == 0;
    if (LLVMGetPointerAddressSpace(LLVMTypeOf(global)) == LDS_SPACE && !dynamic) {
      LLVMSetInitializer(global, LLVMGetPoison(type));
      LLVMSetLinkage(global, LLVMInternalLinkage);
    }
  }
}

static void keepLinkError(LLVMDiagnosticInfoRef info, void *text) {
  char *description = LLVMGetDiagInfoDescription(info);
  flyTextPut(text, description);
  LLVMDisposeMessage(description);
}

// Takes `part` either way.
static bool linkInto(FlyArena *arena, LLVMModuleRef whole, LLVMModuleRef part,
                     MlirOperation source) {
  LLVMContextRef context = LLVMGetModuleContext(whole);
  LLVMDiagnosticHandler handler = LLVMContextGetDiagnosticHandler(context);
  void *handlerData = LLVMContextGetDiagnosticContext(context);
  FlyText reason = {arena};
  makeLdsPrivate(whole);
  makeLdsPrivate(part);
  LLVMContextSetDiagnosticHandler(context, keepLinkError, &reason);
  bool failed = LLVMLinkModules2(whole, part);
  LLVMContextSetDiagnosticHandler(context, handler, handlerData);
  return !failed ||
         flyOpError(source, "cannot join the modules before it: %s", flyTextString(&reason));
}

static LLVMModuleRef translate(MlirOperation lowered, LLVMContextRef context, bool withLines) {
  FlyArena arena = {0};
  FlyOpList modules = gpuModulesOf(&arena, lowered);
  bool succeeded =
      modules.count
          ? !withLines || flyAddLineTables(lowered)
          : flyOpError(lowered, "holds no gpu.module or fly.entry, so there is nothing to compile");
  LLVMModuleRef whole = NULL;
  for (size_t i = 0; i < modules.count && succeeded; ++i) {
    LLVMModuleRef part = mlirTranslateModuleToLLVMIR(modules.items[i], context);
    succeeded = part && (!whole || linkInto(&arena, whole, part, modules.items[i]));
    whole = whole ? whole : part;
  }
  if (!succeeded && whole)
    LLVMDisposeModule(whole);
  flyArenaRelease(&arena);
  return succeeded ? whole : NULL;
}

LLVMModuleRef flyTranslateModule(MlirOperation lowered, LLVMContextRef context) {
  return translate(lowered, context, true);
}

static void noteMessage(void *hasSpoken, FlySeverity severity, FlySourceLocation at,
                        const char *message) {
  (void)severity, (void)at, (void)message;
  *(bool *)hasSpoken = true;
}

bool flyUseTranslation(MlirOperation lowered, FlyTranslationUser *use, void *userData,
                       FlyDiagnosticSink sink) {
  bool hasSpoken = false;
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module = translate(lowered, context, false);
  bool succeeded = module && use(userData, module, (FlyDiagnosticSink){noteMessage, &hasSpoken});
  if (hasSpoken) {
    module = translate(lowered, context, true);
    succeeded = module && use(userData, module, sink);
  }
  // The context frees its modules.
  LLVMContextDispose(context);
  return succeeded;
}
