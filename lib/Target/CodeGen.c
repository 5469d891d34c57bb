// Optimising a prepared module, and turning it into assembly or a linked code object.

#include "Target/CodeGen.h"

#include "Target/Lld.h"
#include "Target/Steps.h"

#include <errno.h>
#include <fcntl.h>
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

typedef struct Drain {
  int descriptor;
  FlyArena arena;
  FlyText bytes;
} Drain;

static void *drainPipe(void *userData) {
  Drain *drain = userData;
  char block[1 << 14];
  for (ssize_t count; (count = read(drain->descriptor, block, sizeof block)) != 0;)
    if (count > 0)
      flyTextAppend(&drain->bytes, block, (size_t)count);
    else if (errno != EINTR)
      break;
  return NULL;
}

static bool runLinker(FlyTargetJob *job, int input, int output) {
  const char *arguments[] = {"ld.lld",
                             "-shared",
                             "--no-undefined",
                             "--threads=1",
                             flyFormat(&job->arena, "/proc/self/fd/%d", input),
                             "-o",
                             flyFormat(&job->arena, "/proc/self/fd/%d", output)};
  FlyText messages = {&job->arena};
  static pthread_mutex_t lldIsNotThreadSafe = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lldIsNotThreadSafe);
  bool linked = flyRunLld(arguments, FLY_COUNT(arguments), appendTo, &messages);
  pthread_mutex_unlock(&lldIsNotThreadSafe);
  const char *reason = flyTextString(&messages), *label = strstr(reason, "error: ");
  reason = label ? label + strlen("error: ") : reason;
  if (!linked)
    flyTargetError(job, NULL, "cannot link the code object: %.*s", (int)strcspn(reason, "\n"),
                   reason);
  return linked;
}

// lld knows only paths, and `-o -` is the process's own standard output. So it reads a file that
// lives in memory, and writes to a pipe, which needs no directory for a temporary file.
static void linkCodeObject(FlyTargetJob *job, const FlyText *object, FlyText *out) {
  int file = memfd_create("kernel.o", MFD_CLOEXEC), ends[2] = {-1, -1};
  bool ready = file >= 0 && write(file, object->data, object->length) == (ssize_t)object->length &&
               pipe2(ends, O_CLOEXEC) == 0;
  Drain drain = {ends[0], .bytes = {&drain.arena}};
  pthread_t reader;
  ready = ready && (errno = pthread_create(&reader, NULL, drainPipe, &drain)) == 0;
  if (!ready)
    flyTargetError(job, NULL, "cannot hand the object file to the linker: %s", strerror(errno));
  bool linked = ready && runLinker(job, file, ends[1]);
  close(ends[1]);
  if (ready)
    pthread_join(reader, NULL);
  if (linked)
    flyTextAppend(out, drain.bytes.data, drain.bytes.length);
  flyArenaRelease(&drain.arena);
  close(ends[0]);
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
