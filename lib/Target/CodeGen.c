// Optimising a prepared module, and turning it into assembly or a linked code object.

#include "Target/CodeGen.h"

#include "Target/Lld.h"
#include "Target/Steps.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

bool flyTargetOptimize(LLVMModuleRef module, const FlyChip *chip, FlyDiagnosticSink sink) {
  FlyTargetJob job;
  flyTargetBegin(&job, module, chip, sink);
  flyTargetRunPasses(&job, "default<O3>");
  // The optimiser narrows a buffer access to the elements in use, whatever type that gives.
  flyTargetLegalizeBufferAccesses(&job);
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

bool flyTargetEmitAssembly(LLVMModuleRef module, const FlyChip *chip, FlyDiagnosticSink sink,
                           FlyText *out) {
  FlyTargetJob job;
  flyTargetBegin(&job, module, chip, sink);
  refusePrintf(&job);
  if (!job.errors)
    flyTargetGenerateSafely(&job, LLVMAssemblyFile, out);
  return flyTargetEnd(&job);
}

static void appendTo(void *text, const char *data, size_t length) {
  flyTextAppend(text, data, length);
}

// lld reads only files, so the object goes into one that lives in memory.
static void linkCodeObject(FlyTargetJob *job, const FlyText *object, FlyText *out) {
  int file = memfd_create("kernel.o", MFD_CLOEXEC);
  if (file < 0 || write(file, object->data, object->length) != (ssize_t)object->length) {
    flyTargetError(job, NULL, "cannot hand the object file to the linker: %s", strerror(errno));
  } else {
    const char *path = flyFormat(&job->arena, "/proc/self/fd/%d", file);
    const char *arguments[] = {"ld.lld", "-shared", "--no-undefined", "--threads=1", path,
                               "-o",     "-"};
    FlyText messages = {&job->arena};
    static pthread_mutex_t lldIsNotThreadSafe = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lldIsNotThreadSafe);
    bool linked = flyRunLld(arguments, FLY_COUNT(arguments), appendTo, out, &messages);
    pthread_mutex_unlock(&lldIsNotThreadSafe);
    const char *reason = flyTextString(&messages), *label = strstr(reason, "error: ");
    reason = label ? label + strlen("error: ") : reason;
    if (!linked)
      flyTargetError(job, NULL, "cannot link the code object: %.*s", (int)strcspn(reason, "\n"),
                     reason);
  }
  if (file >= 0)
    close(file);
}

bool flyTargetEmitCodeObject(LLVMModuleRef module, const FlyChip *chip, FlyDiagnosticSink sink,
                             FlyText *out) {
  FlyTargetJob job;
  flyTargetBegin(&job, module, chip, sink);
  FlyText object = {&job.arena};
  refusePrintf(&job);
  if (!job.errors)
    flyTargetGenerateSafely(&job, LLVMObjectFile, &object);
  if (!job.errors)
    linkCodeObject(&job, &object, out);
  return flyTargetEnd(&job);
}
