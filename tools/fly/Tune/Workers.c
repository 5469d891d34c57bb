// Each candidate has a process of its own, so that a crash, a hang or a fault on the GPU ends only
// that one. Its standard error is a file in memory, and its outcome is shared memory.

#include "fly/Tune/Tune.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct Worker {
  pid_t process; // 0 while there is none
  int messages;
  FlyCandidate *candidate;
  FlyOutcome *outcome;
} Worker;

// Workers share a lock on this file, and lose it however they end.
static int turnFile = -1;
static unsigned timeoutSeconds;

// Waiting for others does not count towards the time limit.
static void takeTurn(short kind) {
  unsigned left = alarm(0);
  fcntl(turnFile, F_SETLK, &(struct flock){.l_type = F_UNLCK});
  while (fcntl(turnFile, F_SETLKW, &(struct flock){.l_type = kind}) != 0 && errno == EINTR) {
  }
  alarm(left ? left : timeoutSeconds);
}

void flyWorkAlone(void) { takeTurn(F_WRLCK); }

static _Noreturn void work(const FlyWorkers *workers, const Worker *worker) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  signal(SIGALRM, SIG_DFL);
  dup2(worker->messages, STDERR_FILENO);
  dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
  takeTurn(F_RDLCK);
  _exit(!workers->work(workers->userData, worker->candidate, worker->outcome));
}

static bool start(FlyArena *arena, const FlyWorkers *workers, Worker *worker) {
  worker->messages = memfd_create("messages", MFD_CLOEXEC);
  worker->outcome =
      mmap(NULL, sizeof(FlyOutcome), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  bool isReady = turnFile >= 0 && worker->messages >= 0 && worker->outcome != MAP_FAILED;
  pid_t process = isReady ? fork() : -1;
  if (process == 0)
    work(workers, worker);
  if (process > 0) {
    worker->process = process;
    return true;
  }
  worker->candidate->problem = flyFormat(arena, "cannot start a process: %s", strerror(errno));
  close(worker->messages);
  if (worker->outcome != MAP_FAILED)
    munmap(worker->outcome, sizeof(FlyOutcome));
  return false;
}

// The first line that is an error, or else the last line.
static const char *lastWords(FlyArena *arena, int file) {
  enum { MOST_BYTES = 1 << 20 };
  off_t size = lseek(file, 0, SEEK_END);
  size = size < 0 ? 0 : size < MOST_BYTES ? size : MOST_BYTES;
  char *rest = flyArenaAllocate(arena, size + 1);
  const char *words = "";
  if (pread(file, rest, size, 0) < 0)
    return words;
  for (char *line; !strstr(words, "error: ") && (line = strsep(&rest, "\n"));)
    words = *line ? line : words;
  static const char noPlace[] = "fly: error: ";
  return strncmp(words, noPlace, strlen(noPlace)) ? words : words + strlen(noPlace);
}

static const char *explain(FlyArena *arena, int status, const char *words) {
  if (!WIFSIGNALED(status))
    return *words ? words : flyFormat(arena, "exits with status %d", WEXITSTATUS(status));
  if (WTERMSIG(status) == SIGALRM)
    return flyFormat(arena, "takes more than %u s, which is the --timeout", timeoutSeconds);
  return flyFormat(arena, "crashes (%s)%s%s", strsignal(WTERMSIG(status)), *words ? ": " : "",
                   words);
}

static void finish(FlyArena *arena, Worker *worker, int status) {
  worker->candidate->outcome = *worker->outcome;
  if (status)
    worker->candidate->problem = explain(arena, status, lastWords(arena, worker->messages));
  munmap(worker->outcome, sizeof(FlyOutcome));
  close(worker->messages);
  worker->process = 0;
}

void flyRunWorkers(FlyArena *arena, const FlyWorkers *workers, FlyCandidates candidates) {
  // If the caller ignores it, children leave no status.
  signal(SIGCHLD, SIG_DFL);
  turnFile = memfd_create("turn", MFD_CLOEXEC);
  timeoutSeconds = workers->timeoutSeconds;
  bool showsProgress = isatty(STDERR_FILENO);
  Worker *slots = FLY_NEW_ARRAY(arena, Worker, workers->atOnce), *end = slots + workers->atOnce;
  for (size_t started = 0, finished = 0; finished < candidates.count;) {
    if (showsProgress)
      fprintf(stderr, "\r\033[K%zu of %zu candidates", finished, candidates.count);
    for (Worker *worker = slots; worker != end; ++worker)
      if (!worker->process && started < candidates.count) {
        worker->candidate = &candidates.items[started++];
        finished += !start(arena, workers, worker);
      }
    int status = 0;
    pid_t process = wait(&status);
    for (Worker *worker = slots; worker != end; ++worker)
      if (worker->process && worker->process == process) {
        finish(arena, worker, status);
        ++finished;
      }
  }
  if (showsProgress)
    fputs("\r\033[K", stderr);
  close(turnFile);
}
