// Linking relocatable objects into a code object, with lld in this process.

#include "Support/System.h"
#include "Target/Lld.h"
#include "Target/Steps.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

static void appendTo(void *text, const char *data, size_t length) {
  flyTextAppend(text, data, length);
}

typedef struct Link {
  FLY_ARRAY(const char *) arguments;
  int output;
  FlyArena arena;
  FlyText messages;
  bool succeeded;
} Link;

// On a thread of its own, since lld keeps each link's sections until its thread ends.
static void *runLinker(void *userData) {
  Link *link = userData;
  static pthread_mutex_t lldIsNotThreadSafe = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lldIsNotThreadSafe);
  link->succeeded =
      flyRunLld(link->arguments.items, link->arguments.count, appendTo, &link->messages);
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
// Local symbols are dropped: they differ between an object that LLVM assembled and one that it
// generated.
void flyTargetLink(FlyTargetJob *job, const FlyText *objects, size_t count, FlyText *out) {
  static const char *const options[] = {"ld.lld",      "-shared",       "--no-undefined",
                                        "--threads=1", "--discard-all", "-o"};
  int files[FLY_MAX_PARTS], ends[2] = {-1, -1};
  bool ready = pipe2(ends, O_CLOEXEC) == 0;
  Link link = {.output = ends[1], .messages = {&link.arena}};
  for (size_t i = 0; i < FLY_COUNT(options); ++i)
    FLY_PUSH(&job->arena, link.arguments, options[i]);
  FLY_PUSH(&job->arena, link.arguments, flyFormat(&job->arena, "/proc/self/fd/%d", ends[1]));
  for (size_t i = 0; i < count; ++i) {
    files[i] = ready ? memfd_create("kernel.o", MFD_CLOEXEC) : -1;
    ready = files[i] >= 0 && flyWriteAll(files[i], objects[i].data, objects[i].length);
    FLY_PUSH(&job->arena, link.arguments, flyFormat(&job->arena, "/proc/self/fd/%d", files[i]));
  }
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
  for (size_t i = 0; i < count; ++i)
    close(files[i]);
}
