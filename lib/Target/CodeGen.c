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
  flyTargetShortenLdsAddresses(&job);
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
  if (!job.errors && flyIsNvidia(chip))
    flyTargetEmitPtx(&job, out);
  else if (!job.errors)
    flyTargetGenerateSafely(&job, LLVMAssemblyFile, out);
  return flyTargetEnd(&job);
}

static void appendTo(void *text, const char *data, size_t length) {
  flyTextAppend(text, data, length);
}

typedef struct Link {
  int input, output;
  FlyArena arena;
  FlyText messages;
  bool succeeded;
} Link;

// On a thread of its own, since lld keeps each link's sections until its thread ends.
static void *runLinker(void *userData) {
  Link *link = userData;
  const char *arguments[] = {"ld.lld",
                             "-shared",
                             "--no-undefined",
                             "--threads=1",
                             flyFormat(&link->arena, "/proc/self/fd/%d", link->input),
                             "-o",
                             flyFormat(&link->arena, "/proc/self/fd/%d", link->output)};
  static pthread_mutex_t lldIsNotThreadSafe = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lldIsNotThreadSafe);
  link->succeeded = flyRunLld(arguments, FLY_COUNT(arguments), appendTo, &link->messages);
  pthread_mutex_unlock(&lldIsNotThreadSafe);
  close(link->output);
  return NULL;
}

static void drainPipe(int descriptor, FlyText *bytes) {
  char block[1 << 14];
  for (ssize_t count; (count = read(descriptor, block, sizeof block)) != 0;)
    if (count > 0)
      flyTextAppend(bytes, block, (size_t)count);
    else if (errno != EINTR)
      break;
}

static void reportLinkError(FlyTargetJob *job, const char *messages) {
  const char *label = strstr(messages, "error: ");
  const char *reason = label ? label + strlen("error: ") : messages;
  flyTargetError(job, NULL, "cannot link the code object: %.*s", (int)strcspn(reason, "\n"),
                 reason);
}

// lld knows only paths, and `-o -` is the process's own standard output. So it reads a file that
// lives in memory, and writes to a pipe, which needs no directory for a temporary file.
static void linkCodeObject(FlyTargetJob *job, const FlyText *object, FlyText *out) {
  int file = memfd_create("kernel.o", MFD_CLOEXEC), ends[2] = {-1, -1};
  bool ready = file >= 0 && write(file, object->data, object->length) == (ssize_t)object->length &&
               pipe2(ends, O_CLOEXEC) == 0;
  Link link = {file, ends[1], .messages = {&link.arena}};
  pthread_t linker;
  int failure = ready ? pthread_create(&linker, NULL, runLinker, &link) : errno;
  if (ready && !failure) {
    FlyText bytes = {&job->arena};
    drainPipe(ends[0], &bytes);
    pthread_join(linker, NULL);
    if (link.succeeded)
      flyTextAppend(out, bytes.data, bytes.length);
    else
      reportLinkError(job, flyTextString(&link.messages));
  } else {
    flyTargetError(job, NULL, "cannot hand the object file to the linker: %s", strerror(failure));
    close(ends[1]);
  }
  flyArenaRelease(&link.arena);
  close(ends[0]);
  close(file);
}

bool flyTargetEmitCodeObject(LLVMModuleRef module, const FlyChip *chip, FlyDiagnosticSink sink,
                             FlyText *out) {
  if (flyIsNvidia(chip))
    return flyTargetEmitAssembly(module, chip, sink, out);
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
