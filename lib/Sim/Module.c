// Loads a module: takes a private copy, inlines its calls and decodes its kernels.

#include "Sim/Decoder.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdlib.h>

static const FlySimChip chips[] = {
    {"gfx942", FLY_SIM_GFX942, 64, 64 << 10},    {"gfx950", FLY_SIM_GFX950, 64, 160 << 10},
    {"gfx1100", FLY_SIM_GFX1100, 32, 64 << 10},  {"gfx1201", FLY_SIM_GFX1201, 32, 64 << 10},
    {"gfx1250", FLY_SIM_GFX1250, 32, 320 << 10}, {"sm_90", FLY_SIM_SM90, 32, 227 << 10},
};

// The back end's own, which holds whatever the module says.
static const char amdLayout[] =
    "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-"
    "p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-"
    "v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9";

static const char nvidiaLayout[] = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64";

static const FlySourceLocation nowhere = {0};

const FlySimChip *flySimFindChip(const char *name) {
  for (size_t i = 0; i < FLY_COUNT(chips); ++i)
    if (strcmp(chips[i].name, name) == 0)
      return &chips[i];
  return NULL;
}

static const FlySimChip *findChip(const char *name, FlyDiagnosticSink sink) {
  const FlySimChip *chip = flySimFindChip(name);
  if (!chip)
    flyDiagnose(sink, FLY_ERROR, nowhere,
                "the simulator does not model '%s', only gfx942, gfx950, gfx1100, gfx1201, gfx1250 "
                "and sm_90",
                name);
  return chip;
}

static bool isValid(LLVMModuleRef source, const FlySimChip *chip, FlyDiagnosticSink sink) {
  const char *triple = LLVMGetTarget(source), *wanted = flySimIsNvidia(chip) ? "nvptx64" : "amdgcn";
  if (*triple && strncmp(triple, wanted, strlen(wanted)) != 0) {
    flyDiagnose(sink, FLY_ERROR, nowhere, "the module is for '%s', not for %s", triple, wanted);
    return false;
  }
  char *message = NULL;
  bool broken = LLVMVerifyModule(source, LLVMReturnStatusAction, &message);
  if (broken)
    flyDiagnose(sink, FLY_ERROR, nowhere, "invalid LLVM IR: %.*s", (int)strlen(message) - 1,
                message);
  LLVMDisposeMessage(message);
  return !broken;
}

// Without a handler LLVM prints, and exits after an error. Failures also show in return values.
static void ignoreDiagnostic(LLVMDiagnosticInfoRef info, void *context) {
  (void)info;
  (void)context;
}

// NVPTX leaves it to the module whether pointers to the small spaces have 32 bits or 64.
static const char *dataLayout(FlySimModule *module) {
  static const FlySimSpace small[] = {FLY_SIM_LDS, FLY_SIM_CONSTANT, FLY_SIM_PRIVATE,
                                      FLY_SIM_CLUSTER_LDS};
  if (!flySimIsNvidia(module->chip))
    return amdLayout;
  const char *layout = nvidiaLayout;
  for (size_t i = 0; i < FLY_COUNT(small); ++i)
    if (LLVMPointerSizeForAS(LLVMGetModuleDataLayout(module->llvm), small[i]) == 4)
      layout = flyFormat(&module->arena, "%s-p%d:32:32", layout, small[i]);
  return layout;
}

// Bitcode is the only way from one context to another.
static bool copyModule(FlySimModule *module, LLVMModuleRef source, FlyDiagnosticSink sink) {
  module->context = LLVMContextCreate();
  LLVMContextSetDiagnosticHandler(module->context, ignoreDiagnostic, NULL);
  LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(source);
  bool failed = LLVMParseBitcodeInContext2(module->context, bitcode, &module->llvm);
  LLVMDisposeMemoryBuffer(bitcode);
  if (failed)
    flyDiagnose(sink, FLY_ERROR, nowhere, "LLVM cannot read back the module's bitcode");
  else
    LLVMSetDataLayout(module->llvm, dataLayout(module));
  return !failed;
}

static bool isKernel(const FlySimModule *module, LLVMValueRef function) {
  return LLVMGetFunctionCallConv(function) ==
         (flySimIsNvidia(module->chip) ? LLVMPTXKernelCallConv : LLVMAMDGPUKERNELCallConv);
}

static unsigned attributeKind(const char *name) {
  return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

static void forceInlining(LLVMContextRef context, LLVMValueRef function) {
  const LLVMAttributeIndex whole = LLVMAttributeFunctionIndex;
  LLVMRemoveEnumAttributeAtIndex(function, whole, attributeKind("noinline"));
  LLVMRemoveEnumAttributeAtIndex(function, whole, attributeKind("optnone"));
  LLVMAddAttributeAtIndex(function, whole,
                          LLVMCreateEnumAttribute(context, attributeKind("alwaysinline"), 0));
  for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
    if (LLVMIsACallInst(LLVMGetUser(use)))
      LLVMRemoveCallSiteEnumAttribute(LLVMGetUser(use), whole, attributeKind("noinline"));
}

// Inlining keeps every access and its line, and spares the interpreter a call stack.
static bool inlineCalls(FlySimModule *module, FlyDiagnosticSink sink) {
  for (LLVMValueRef f = LLVMGetFirstFunction(module->llvm); f; f = LLVMGetNextFunction(f))
    if (!LLVMIsDeclaration(f) && !isKernel(module, f))
      forceInlining(module->context, f);
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMErrorRef error = LLVMRunPasses(module->llvm, "always-inline", NULL, options);
  LLVMDisposePassBuilderOptions(options);
  if (!error)
    return true;
  char *message = LLVMGetErrorMessage(error);
  flyDiagnose(sink, FLY_ERROR, nowhere, "cannot inline the module's calls: %s", message);
  LLVMDisposeErrorMessage(message);
  return false;
}

static bool decodeKernels(FlySimModule *module, FlyDiagnosticSink sink) {
  FlyMap globalSlots = {0};
  for (LLVMValueRef f = LLVMGetFirstFunction(module->llvm); f; f = LLVMGetNextFunction(f)) {
    if (LLVMIsDeclaration(f) || !isKernel(module, f))
      continue;
    FlyArena arena = {0};
    FlySimDecoder d = {module,
                       module->chip,
                       LLVMGetModuleDataLayout(module->llvm),
                       sink,
                       .globalSlots = globalSlots,
                       .arena = &arena};
    flySimDecodeKernel(&d, f);
    globalSlots = d.globalSlots;
    flyArenaRelease(&arena);
    if (d.failed)
      return false;
  }
  return true;
}

FlySimModule *flySimModuleLoad(LLVMModuleRef source, const char *chipName, FlyDiagnosticSink sink) {
  const FlySimChip *chip = findChip(chipName, sink);
  if (!chip || !isValid(source, chip, sink))
    return NULL;
  FlySimModule *module = calloc(1, sizeof *module);
  if (!module)
    abort();
  module->chip = chip;
  if (copyModule(module, source, sink) && inlineCalls(module, sink) && decodeKernels(module, sink))
    return module;
  flySimModuleDestroy(module);
  return NULL;
}

void flySimModuleDestroy(FlySimModule *module) {
  if (!module)
    return;
  LLVMContextDispose(module->context); // and the module in it
  flyArenaRelease(&module->arena);
  free(module);
}

size_t flySimModuleKernelCount(const FlySimModule *module) { return module->kernels.count; }

const FlySimKernel *flySimModuleGetKernel(const FlySimModule *module, size_t index) {
  return index < module->kernels.count ? module->kernels.items[index] : NULL;
}

const FlySimKernel *flySimModuleFindKernel(const FlySimModule *module, const char *name) {
  for (size_t i = 0; i < module->kernels.count; ++i)
    if (strcmp(module->kernels.items[i]->signature.name, name) == 0)
      return module->kernels.items[i];
  return NULL;
}

const FlySimSignature *flySimKernelGetSignature(const FlySimKernel *kernel) {
  return &kernel->signature;
}
