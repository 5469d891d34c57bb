// Optimising a prepared module, and turning it into assembly and a linked code object.

#include "Target/CodeGen.h"

#include "Target/Steps.h"

static void optimize(FlyTargetJob *job) {
  // For PTX the optimiser takes loads apart, and the back end joins them again. Doing that here
  // lets the simulator count the accesses that the GPU makes.
  flyTargetRunPasses(job, flyIsNvidia(job->chip) ? "default<O3>,function(load-store-vectorizer)"
                                                 : "default<O3>");
  // The optimiser narrows a buffer access to the elements in use, whatever type that gives.
  flyTargetLegalizeBufferAccesses(job);
  flyTargetShortenLdsAddresses(job);
}

bool flyTargetOptimize(LLVMModuleRef module, const FlyChip *chip, FlyDiagnosticSink sink) {
  FlyTargetJob job;
  flyTargetBegin(&job, module, chip, sink);
  optimize(&job);
  return flyTargetEnd(&job);
}

static void refusePrintf(FlyTargetJob *job) {
  FlyIrValues calls = flyIrCalls(&job->arena, job->module);
  FLY_FOR_EACH (call, calls)
    if (flyPatternMatches("__ockl_printf_*", flyIrCalleeName(*call)) &&
        LLVMIsDeclaration(flyIrCallee(*call))) {
      flyTargetError(job, *call,
                     "printing from a kernel works only in the simulator: on a GPU it needs "
                     "ROCm's host call service, which Fly does not link");
      return;
    }
}

// The object is not linked yet.
static void generate(FlyTargetJob *job, FlyTargetOutputs outputs) {
  refusePrintf(job);
  if (job->errors)
    return;
  if (!flyIsNvidia(job->chip))
    return flyTargetGenerateSafely(job, outputs);
  FlyText ptx = {&job->arena};
  flyTargetEmitPtx(job, &ptx);
  if (outputs.codeObject)
    flyTextAppend(outputs.codeObject, ptx.data, ptx.length);
  if (outputs.assembly)
    flyTextAppend(outputs.assembly, ptx.data, ptx.length);
}

bool flyTargetEmitAssembly(LLVMModuleRef module, const FlyChip *chip, FlyDiagnosticSink sink,
                           FlyText *out) {
  FlyTargetJob job;
  flyTargetBegin(&job, module, chip, sink);
  generate(&job, (FlyTargetOutputs){.assembly = out});
  return flyTargetEnd(&job);
}

static void optimizeAndGenerate(FlyTargetJob *job, FlyTargetOutputs outputs) {
  optimize(job);
  if (!job->errors)
    generate(job, outputs);
}

bool flyTargetCompile(LLVMModuleRef module, const FlyChip *chip, FlyDiagnosticSink sink,
                      FlyTargetOutputs outputs) {
  FlyTargetJob job;
  flyTargetBegin(&job, module, chip, sink);
  if (flyIsNvidia(chip)) {
    optimizeAndGenerate(&job, outputs);
  } else if (!flyTargetCompileInParts(&job, optimizeAndGenerate, outputs)) {
    FlyText object = {&job.arena};
    optimizeAndGenerate(&job,
                        (FlyTargetOutputs){outputs.codeObject ? &object : NULL, outputs.assembly});
    if (!job.errors && outputs.codeObject)
      flyTargetLink(&job, &object, 1, outputs.codeObject);
  }
  return flyTargetEnd(&job);
}
