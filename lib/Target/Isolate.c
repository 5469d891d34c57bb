// The child writes its reply to a pipe and ends it with a mark. The exit status is not used: a host
// program that reaps or ignores its children would take it away.

#include "Target/Isolate.h"

#include "Support/System.h"

#include <errno.h>
#include <fcntl.h>
#include <llvm-c/ErrorHandling.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const char finishedMark[] = "\n-- finished --\n";
enum { PATIENCE_MILLISECONDS = 50, ATTEMPTS = 50 };

// LLVM gives the handler no context, so the pipe stands in for the child's standard output.
static void sendLastWords(const char *reason) {
  flyWriteAll(STDOUT_FILENO, reason, strlen(reason));
  _exit(1);
}

static void exitQuietly(int signalNumber) { _exit(128 + signalNumber); }

static _Noreturn void runChild(void (*work)(void *, FlyText *), void *userData, int pipeEnd) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(pipeEnd, STDOUT_FILENO);
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  // Other threads wait for their own pipes to close.
  close_range(STDERR_FILENO + 1, ~0u, 0);
  // The host's own handlers would print a stack trace or delete its files.
  static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGABRT, SIGFPE, SIGTRAP};
  for (size_t i = 0; i < FLY_COUNT(crashes); ++i)
    signal(crashes[i], exitQuietly);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  LLVMResetFatalErrorHandler();
  LLVMInstallFatalErrorHandler(sendLastWords);

  FlyArena arena = {0};
  FlyText reply = {&arena};
  work(userData, &reply);
  flyTextPut(&reply, finishedMark);
  flyWriteAll(STDOUT_FILENO, reply.data, reply.length);
  _exit(0);
}

static int64_t nanosecondsWorked(pid_t child) {
  clockid_t clock;
  struct timespec time;
  if (clock_getcpuclockid(child, &clock) != 0 || clock_gettime(clock, &time) != 0)
    return -1;
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

// As opposed to waiting for a processor or a disk.
static bool isAsleep(pid_t child) {
  char text[256];
  snprintf(text, sizeof text, "/proc/%d/stat", (int)child);
  int file = open(text, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return false;
  ssize_t length = read(file, text, sizeof text - 1);
  close(file);
  text[length > 0 ? length : 0] = '\0';
  const char *afterName = strrchr(text, ')');
  return afterName && strncmp(afterName, ") S", 3) == 0;
}

// False if the child stops working. It does if another thread held a lock when it was copied.
static bool readReply(pid_t child, int pipeEnd, FlyText *reply) {
  for (int64_t worked = 0;;) {
    int ready = poll(&(struct pollfd){pipeEnd, POLLIN}, 1, PATIENCE_MILLISECONDS);
    if (ready == 0) {
      int64_t before = worked;
      worked = nanosecondsWorked(child);
      if (worked == before && isAsleep(child))
        return false;
      continue;
    }
    char chunk[16384];
    ssize_t length = ready < 0 ? -1 : read(pipeEnd, chunk, sizeof chunk);
    if (length > 0)
      flyTextAppend(reply, chunk, length);
    else if (length == 0 || errno != EINTR)
      return true;
  }
}

static FlyIsolation notRun(FlyText *reply, const char *reason) {
  flyTextPut(reply, reason);
  return FLY_ISOLATED_NOT_RUN;
}

FlyIsolation flyRunIsolated(void (*work)(void *userData, FlyText *reply), void *userData,
                            FlyText *reply) {
  for (int attempt = 0; attempt < ATTEMPTS; ++attempt) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
      return notRun(reply, strerror(errno));
    pid_t child = fork();
    if (child == 0)
      runChild(work, userData, ends[1]);
    int forkError = errno;
    close(ends[1]);
    FlyText received = {reply->arena};
    bool hasEnded = child > 0 && readReply(child, ends[0], &received);
    close(ends[0]);
    if (child < 0)
      return notRun(reply, strerror(forkError));
    if (!hasEnded)
      kill(child, SIGKILL);
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
      ;
    if (!hasEnded)
      continue;

    size_t mark = strlen(finishedMark);
    bool hasFinished = received.length >= mark &&
                       !memcmp(received.data + received.length - mark, finishedMark, mark);
    flyTextAppend(reply, received.data, received.length - (hasFinished ? mark : 0));
    return hasFinished ? FLY_ISOLATED_FINISHED : FLY_ISOLATED_DIED;
  }
  return notRun(reply, "it makes no progress");
}
