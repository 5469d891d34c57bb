// Driving LLVM: its target machine, its passes and its back end, with its diagnostics sent to the
// job's sink. Without a handler LLVM exits on an error; with one it carries on and reports success,
// so errors are counted here.

#include "Target/Steps.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>

enum { MAX_REPORTED_ERRORS = 20 };

static void report(FlyTargetJob *job, FlySourceLocation location, const char *message) {
  if (++job->errors <= MAX_REPORTED_ERRORS)
    job->sink.handle(job->sink.userData, FLY_ERROR, location, message);
}

void flyTargetError(FlyTargetJob *job, LLVMValueRef at, const char *format, ...) {
  FlyText message = {&job->arena};
  FLY_FORMAT_ARGUMENTS(&message, format);
  report(job, at ? flyIrLocation(&job->arena, at) : flyIrModuleLocation(&job->arena, job->module),
         flyTextString(&message));
}

// LLVM's messages name a function as "in function NAME " or "in function 'NAME'".
static FlySourceLocation placeOfMessage(FlyTargetJob *job, const char *message) {
  FLY_FOR_EACH (place, job->places)
    if (strstr(message, flyFormat(&job->arena, "'%s'", place->name)) ||
        strstr(message, flyFormat(&job->arena, "function %s ", place->name)))
      return place->location;
  return job->places.count == 1 ? job->places.items[0].location
                                : flyIrModuleLocation(&job->arena, job->module);
}

static void handleDiagnostic(LLVMDiagnosticInfoRef info, void *userData) {
  FlyTargetJob *job = userData;
  LLVMDiagnosticSeverity severity = LLVMGetDiagInfoSeverity(info);
  if (severity != LLVMDSError && severity != LLVMDSWarning)
    return;
  char *description = LLVMGetDiagInfoDescription(info);
  static const char noPlace[] = "<unknown>:0:0: ";
  const char *text = description;
  if (!strncmp(text, noPlace, strlen(noPlace)))
    text += strlen(noPlace);
  const char *message = flyArenaString(&job->arena, text, strcspn(text, "\n"));
  LLVMDisposeMessage(description);
  if (severity == LLVMDSError)
    report(job, placeOfMessage(job, message), message);
  else
    job->sink.handle(job->sink.userData, FLY_WARNING, placeOfMessage(job, message), message);
}

void flyTargetBegin(FlyTargetJob *job, LLVMModuleRef module, const FlyChip *chip,
                    FlyDiagnosticSink sink) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  *job = (FlyTargetJob){module, chip, sink};
  job->displaced.handler = LLVMContextGetDiagnosticHandler(context);
  job->displaced.context = LLVMContextGetDiagnosticContext(context);
  LLVMContextSetDiagnosticHandler(context, handleDiagnostic, job);
}

bool flyTargetEnd(FlyTargetJob *job) {
  LLVMContextSetDiagnosticHandler(LLVMGetModuleContext(job->module), job->displaced.handler,
                                  job->displaced.context);
  flyArenaRelease(&job->arena);
  return job->errors == 0;
}

static void registerBackEnd(void) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmPrinter();
  LLVMInitializeAMDGPUAsmParser();
  LLVMInitializeAMDGPUDisassembler();
}

LLVMTargetMachineRef flyTargetCreateMachine(const FlyChip *chip) {
  if (flyIsNvidia(chip))
    return flyTargetCreatePtxMachine();
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, registerBackEnd);
  return LLVMCreateTargetMachine(LLVMGetTargetFromName("amdgcn"), FLY_AMDGPU_TRIPLE, chip->name, "",
                                 LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelDefault);
}

void flyTargetRunPasses(FlyTargetJob *job, const char *pipeline) {
  LLVMTargetMachineRef machine = flyTargetCreateMachine(job->chip);
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  // Pairs of 16- and 32-bit operations become the packed instructions.
  LLVMPassBuilderOptionsSetSLPVectorization(options, true);
  LLVMErrorRef error = LLVMRunPasses(job->module, pipeline, machine, options);
  if (error) {
    char *message = LLVMGetErrorMessage(error);
    flyTargetError(job, NULL, "LLVM cannot run its passes: %s", message);
    LLVMDisposeErrorMessage(message);
  }
  LLVMDisposePassBuilderOptions(options);
  LLVMDisposeTargetMachine(machine);
}

static void dropLineTables(FlyTargetJob *job) {
  FlyIrValues functions = flyIrFunctions(&job->arena, job->module);
  FLY_FOR_EACH (function, functions)
    if (!LLVMIsDeclaration(*function))
      FLY_PUSH(&job->arena, job->places,
               (struct FlyFunctionPlace){flyFormat(&job->arena, "%s", flyIrName(*function)),
                                         flyIrLocation(&job->arena, *function)});
  LLVMStripModuleDebugInfo(job->module);
}

void flyTargetGenerateWith(FlyTargetJob *job, LLVMTargetMachineRef machine,
                           LLVMCodeGenFileType type, FlyText *out) {
  dropLineTables(job);
  // The report finds loops by the comments.
  LLVMSetTargetMachineAsmVerbosity(machine, type == LLVMAssemblyFile);
  char *message = NULL;
  LLVMMemoryBufferRef buffer = NULL;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine, job->module, type, &message, &buffer))
    flyTargetError(job, NULL, "LLVM cannot generate code: %s", message);
  else if (!job->errors)
    flyTextAppend(out, LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
  LLVMDisposeMessage(message);
  LLVMDisposeMemoryBuffer(buffer);
}

void flyTargetGenerate(FlyTargetJob *job, LLVMCodeGenFileType type, FlyText *out) {
  LLVMTargetMachineRef machine = flyTargetCreateMachine(job->chip);
  flyTargetGenerateWith(job, machine, type, out);
  LLVMDisposeTargetMachine(machine);
}
