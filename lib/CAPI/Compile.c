// Compilations: a module's output, and the layout of its kernels' arguments.

#include "CAPI/Driver.h"
#include "Target/CodeGen.h"
#include "Target/Ir.h"
#include "Target/Report.h"
#include "Transforms/Common/Ir.h"

#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>

enum { FORMAT_COUNT = FlyOutputFormatReportJSON + 1 };

typedef struct Kernel {
  const char *name;
  FLY_ARRAY(FlyKernelArgument) arguments;
} Kernel;

typedef struct Compilation {
  FlyArena arena;       // holds this struct too
  MlirOperation source; // while it is being compiled
  const FlyChip *chip;
  FlyOutputFormat format;
  bool wants[FORMAT_COUNT], wantsLlvm;
  FlyText outputs[FORMAT_COUNT];
  FLY_ARRAY(Kernel) kernels;
} Compilation;

FlyCompileOptions flyCompileOptionsCreate(MlirStringRef target) {
  FlyArena arena = {0};
  FlyOptions *options = FLY_NEW(&arena, FlyOptions);
  options->target = flyArenaString(&arena, target.data, target.length);
  options->arena = arena;
  return (FlyCompileOptions){options};
}

void flyCompileOptionsDestroy(FlyCompileOptions options) {
  if (options.ptr)
    flyArenaRelease(&((FlyOptions *)options.ptr)->arena);
}

void flyCompileOptionsSetFormat(FlyCompileOptions options, FlyOutputFormat format) {
  ((FlyOptions *)options.ptr)->format = format;
}

void flyCompileOptionsAddFormat(FlyCompileOptions options, FlyOutputFormat format) {
  FlyOptions *own = options.ptr;
  FLY_PUSH(&own->arena, own->addedFormats, format);
}

void flyCompileOptionsEnableIRPrinting(FlyCompileOptions options) {
  ((FlyOptions *)options.ptr)->printsIr = true;
}

void flyCompileOptionsEnableTiming(FlyCompileOptions options) {
  ((FlyOptions *)options.ptr)->times = true;
}

// From each kernel's name attribute to its gpu.func.
static FlyMap functionsOf(FlyArena *arena, MlirOperation module) {
  FlyMap functions = {0};
  FlyOpList ops = flyOpsIn(arena, module);
  FLY_FOR_EACH (op, ops)
    if (flyOpIs(*op, "gpu.func"))
      flyMapSet(arena, &functions, flyPointerKey(flyAttributeOf(*op, "sym_name").ptr), op->ptr);
  return functions;
}

static void findSources(FlyArena *scratch, Kernel *kernel, MlirOperation function) {
  FlyTypeList types = flySignatureOf(scratch, function).inputs;
  size_t next = 0;
  for (size_t i = 0; i < types.count; ++i) {
    const FlyValue *v = flyShimTypeValue(types.items[i]);
    int count = !v ? 1 : v->kind == FLY_MEMREF ? 2 - v->function->isStatic : !flyValueIsStatic(v);
    for (; count > 0 && next < kernel->arguments.count; --count)
      kernel->arguments.items[next++].source = (intptr_t)i;
  }
}

static Kernel layOutKernel(FlyArena *arena, LLVMValueRef function) {
  LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(function));
  size_t length, end = 0;
  const char *name = LLVMGetValueName2(function, &length);
  Kernel kernel = {flyArenaString(arena, name, length)};
  for (unsigned i = 0; i < LLVMCountParams(function); ++i) {
    LLVMAttributeRef byReference =
        LLVMGetEnumAttributeAtIndex(function, i + 1, LLVMGetEnumAttributeKindForName("byref", 5));
    LLVMTypeRef type = byReference ? LLVMGetTypeAttributeValue(byReference)
                                   : LLVMTypeOf(LLVMGetParam(function, i));
    size_t alignment = LLVMABIAlignmentOfType(layout, type);
    size_t offset = (end + alignment - 1) / alignment * alignment;
    end = offset + LLVMABISizeOfType(layout, type);
    FLY_PUSH(arena, kernel.arguments,
             {offset, end - offset, alignment, LLVMGetTypeKind(type) == LLVMPointerTypeKind, i});
  }
  return kernel;
}

static void describeKernels(Compilation *c, MlirOperation module, LLVMModuleRef llvm) {
  FlyArena scratch = {0};
  FlyMap functions = functionsOf(&scratch, module);
  for (LLVMValueRef f = LLVMGetFirstFunction(llvm); f; f = LLVMGetNextFunction(f)) {
    if (!flyIrIsKernel(f) || LLVMIsDeclaration(f))
      continue;
    Kernel kernel = layOutKernel(&c->arena, f);
    MlirAttribute name =
        mlirStringAttrGet(mlirOperationGetContext(module), flyStringRef(kernel.name));
    MlirOperation source = {flyMapGet(&functions, flyPointerKey(name.ptr))};
    if (source.ptr)
      findSources(&scratch, &kernel, source);
    FLY_PUSH(&c->arena, c->kernels, kernel);
  }
  flyArenaRelease(&scratch);
}

static bool printOptimized(Compilation *c, LLVMModuleRef llvm, FlyDiagnosticSink sink) {
  if (!flyTargetOptimize(llvm, c->chip, sink))
    return false;
  LLVMStripModuleDebugInfo(llvm);
  char *text = LLVMPrintModuleToString(llvm);
  flyTextPut(&c->outputs[FlyOutputFormatLLVM], text);
  LLVMDisposeMessage(text);
  return true;
}

static bool emit(void *userData, LLVMModuleRef llvm, FlyDiagnosticSink sink) {
  Compilation *c = userData;
  c->kernels.count = 0;
  for (int format = 0; format < FORMAT_COUNT; ++format)
    if (format != FlyOutputFormatMLIR)
      c->outputs[format] = (FlyText){&c->arena};
  if (!flyTargetPrepare(llvm, c->chip, sink))
    return false;
  describeKernels(c, c->source, llvm);

  const bool *wants = c->wants;
  FlyText assembly = {&c->arena};
  FlyTargetOutputs code = {0};
  if (wants[FlyOutputFormatCodeObject])
    code.codeObject = &c->outputs[FlyOutputFormatCodeObject];
  if (wants[FlyOutputFormatAssembly] || wants[FlyOutputFormatReport] ||
      wants[FlyOutputFormatReportJSON])
    code.assembly = &assembly;
  bool wantsCode = code.codeObject || code.assembly;
  if ((wants[FlyOutputFormatLLVM] &&
       !printOptimized(c, wantsCode ? LLVMCloneModule(llvm) : llvm, sink)) ||
      (wantsCode && !flyTargetCompile(llvm, c->chip, sink, code)))
    return false;
  if (wants[FlyOutputFormatAssembly])
    c->outputs[FlyOutputFormatAssembly] = assembly;
  for (int format = FlyOutputFormatReport; format < FORMAT_COUNT; ++format)
    if (wants[format])
      flyTargetWriteReport(flyTextString(&assembly), c->chip, format == FlyOutputFormatReportJSON,
                           &c->outputs[format]);
  return true;
}

static bool want(Compilation *c, FlyOutputFormat format) {
  if ((unsigned)format >= FORMAT_COUNT)
    return flyOpError(c->source, "cannot be compiled to the unknown format %d", (int)format);
  c->wants[format] = true;
  c->wantsLlvm |= format != FlyOutputFormatMLIR;
  return true;
}

static bool compile(Compilation *c, const FlyOptions *options, FlyDiagnosticSink sink) {
  c->format = options->format;
  bool areKnown = want(c, options->format);
  FLY_FOR_EACH (format, options->addedFormats)
    areKnown = areKnown && want(c, *format);
  c->chip = areKnown ? flyChooseChip(c->source, options) : NULL;
  if (!c->chip)
    return false;
  FlyWarmUp warmUp = c->wantsLlvm ? flyTargetStartWarmUp(c->chip) : (FlyWarmUp){0};
  MlirOperation lowered =
      flyLowerModule(flySpecializeModule(c->source, c->chip, options), c->chip, options);
  flyTargetEndWarmUp(warmUp);
  if (!lowered.ptr)
    return false;
  c->outputs[FlyOutputFormatMLIR] = (FlyText){&c->arena};
  if (c->wants[FlyOutputFormatMLIR])
    mlirOperationPrint(lowered, flyAppendToText, &c->outputs[FlyOutputFormatMLIR]);
  bool succeeded = !c->wantsLlvm || flyUseTranslation(lowered, emit, c, sink);
  mlirOperationDestroy(lowered);
  return succeeded;
}

FlyCompilation flyCompilationCreate(MlirModule module, FlyCompileOptions options,
                                    FlyDiagnosticCallback callback, void *userData) {
  FlyArena arena = {0};
  Compilation *c = FLY_NEW(&arena, Compilation);
  *c = (Compilation){arena, mlirModuleGetOperation(module)};
  FlyReporter reporter;
  flyReporterStart(&reporter, mlirModuleGetContext(module), callback, userData);
  bool succeeded = compile(c, options.ptr, reporter.sink);
  flyReporterEnd(&reporter);
  if (!succeeded)
    flyArenaRelease(&c->arena);
  return (FlyCompilation){succeeded ? c : NULL};
}

void flyCompilationDestroy(FlyCompilation compilation) {
  if (compilation.ptr)
    flyArenaRelease(&((Compilation *)compilation.ptr)->arena);
}

MlirStringRef flyCompilationGetBytes(FlyCompilation compilation) {
  return flyCompilationGetOutput(compilation, ((Compilation *)compilation.ptr)->format);
}

MlirStringRef flyCompilationGetOutput(FlyCompilation compilation, FlyOutputFormat format) {
  if ((unsigned)format >= FORMAT_COUNT)
    return flyStringRef("");
  const FlyText *bytes = &((Compilation *)compilation.ptr)->outputs[format];
  return (MlirStringRef){flyTextString(bytes), bytes->length};
}

intptr_t flyCompilationGetNumKernels(FlyCompilation compilation) {
  return (intptr_t)((Compilation *)compilation.ptr)->kernels.count;
}

FlyKernel flyCompilationGetKernel(FlyCompilation compilation, intptr_t index) {
  return (FlyKernel){&((Compilation *)compilation.ptr)->kernels.items[index]};
}

MlirStringRef flyKernelGetName(FlyKernel kernel) {
  return flyStringRef(((const Kernel *)kernel.ptr)->name);
}

intptr_t flyKernelGetNumArguments(FlyKernel kernel) {
  return (intptr_t)((const Kernel *)kernel.ptr)->arguments.count;
}

FlyKernelArgument flyKernelGetArgument(FlyKernel kernel, intptr_t index) {
  return ((const Kernel *)kernel.ptr)->arguments.items[index];
}
