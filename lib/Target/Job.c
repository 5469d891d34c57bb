// Driving LLVM: its passes and its back end, with its diagnostics sent to the
// job's sink. Without a handler LLVM exits on an error; with one it carries on and reports success,
// so errors are counted here.

#include "Target/Assembler.h"
#include "Target/Steps.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Transforms/PassBuilder.h>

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

void flyTargetRunPasses(FlyTargetJob *job, const char *pipeline) {
  LLVMTargetMachineRef machine = flyTargetBorrowMachine(job->chip);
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
  flyTargetReturnMachine(job->chip, machine);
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

// Whatever LLVM had to say of the module, it has said while generating the assembly.
static void keepError(void *userData, FlySeverity severity, FlySourceLocation at,
                      const char *message) {
  const FlyDiagnosticSink *sink = userData;
  if (severity == FLY_ERROR)
    sink->handle(sink->userData, severity, at, message);
}

// They hold only the comments on each kernel's resources, and a generated object has none.
static const char *withoutCommentSections(FlyArena *arena, const char *assembly) {
  FlyText rest = {arena};
  for (const char *line; (line = strstr(assembly, "\t.section\t.AMDGPU.csdata"));
       assembly = line + strcspn(line, "\n"))
    flyTextAppend(&rest, assembly, (size_t)(line - assembly));
  flyTextPut(&rest, assembly);
  return rest.data;
}

// Assembling takes a small share of the time of generating code again. That is left for the text
// which LLVM writes but does not read.
static void generateBoth(FlyTargetJob *job, LLVMTargetMachineRef machine,
                         FlyTargetOutputs outputs) {
  LLVMModuleRef module = job->module, spare = LLVMCloneModule(module);
  size_t start = outputs.assembly->length;
  flyTargetGenerateWith(job, machine, LLVMAssemblyFile, outputs.assembly);
  LLVMMemoryBufferRef object =
      job->errors ? NULL
                  : flyAssemble(machine, withoutCommentSections(
                                             &job->arena, flyTextString(outputs.assembly) + start));
  if (object) {
    flyTextAppend(outputs.codeObject, LLVMGetBufferStart(object), LLVMGetBufferSize(object));
  } else if (!job->errors) {
    FlyDiagnosticSink sink = job->sink;
    job->sink = (FlyDiagnosticSink){keepError, &sink};
    job->module = spare;
    flyTargetGenerateWith(job, machine, LLVMObjectFile, outputs.codeObject);
    job->module = module;
    job->sink = sink;
  }
  LLVMDisposeMemoryBuffer(object);
  LLVMDisposeModule(spare);
}

void flyTargetGenerate(FlyTargetJob *job, FlyTargetOutputs outputs) {
  LLVMTargetMachineRef machine = flyTargetBorrowMachine(job->chip);
  if (!outputs.assembly)
    flyTargetGenerateWith(job, machine, LLVMObjectFile, outputs.codeObject);
  else if (!outputs.codeObject)
    flyTargetGenerateWith(job, machine, LLVMAssemblyFile, outputs.assembly);
  else
    generateBoth(job, machine, outputs);
  flyTargetReturnMachine(job->chip, machine);
}
