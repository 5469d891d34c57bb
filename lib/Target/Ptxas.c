// Runs `ptxas -v` for the registers and spills of kernels. Its exit status is not used: a host
// program that reaps or ignores its children would take it away.

#include "Target/Regions.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

// The result is 0 or an errno.
static int spawn(FlyArena *arena, const char *ptx, int input, int output, pid_t *child) {
  const char *named = getenv("FLY_PTXAS"), *home = getenv("CUDA_HOME");
  const char *target = strstr(ptx, "\n.target ");
  target = target ? target + strlen("\n.target ") : "";
  const char *arguments[] = {named ?: "ptxas",
                             "-v",
                             flyFormat(arena, "-arch=%.*s", (int)strcspn(target, ", \n"), target),
                             "/proc/self/fd/0",
                             "-o",
                             "/dev/null",
                             NULL};
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
  int error = posix_spawnp(child, arguments[0], &files, NULL, (char **)arguments, environ);
  if (error == ENOENT && !named) {
    arguments[0] = flyFormat(arena, "%s/bin/ptxas", home ?: "/usr/local/cuda");
    error = posix_spawn(child, arguments[0], &files, NULL, (char **)arguments, environ);
  }
  posix_spawn_file_actions_destroy(&files);
  return error;
}

// All that it prints; null with errno set if it cannot be run.
static char *run(FlyArena *arena, const char *ptx) {
  int input = memfd_create("ptx", MFD_CLOEXEC), output = memfd_create("log", MFD_CLOEXEC);
  bool isReady =
      input >= 0 && output >= 0 && pwrite(input, ptx, strlen(ptx), 0) == (ssize_t)strlen(ptx);
  pid_t child = 0;
  int error = isReady ? spawn(arena, ptx, input, output, &child) : errno;
  char *log = NULL;
  if (isReady && !error) {
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR) {
    }
    off_t size = lseek(output, 0, SEEK_END);
    log = flyArenaAllocate(arena, size + 1);
    if (size > 0 && pread(output, log, size, 0) < 0)
      *log = '\0';
  }
  close(input);
  close(output);
  errno = error;
  return log;
}

// The number before `words`, as in "8 bytes spill stores".
static bool readNumber(const char *line, const char *words, unsigned *number) {
  const char *at = strstr(line, words);
  if (!at)
    return false;
  while (at > line && at[-1] != ' ')
    --at;
  *number = strtoul(at, NULL, 10);
  return true;
}

static FlyKernelUsage *find(FlyKernelUsages kernels, const char *name) {
  FLY_FOR_EACH (kernel, kernels)
    if (!strcmp(kernel->name, name))
      return kernel;
  return NULL;
}

// The result is its first error, or null.
static const char *readLog(char *log, FlyKernelUsages kernels) {
  static const char heading[] = "Function properties for ";
  FlyKernelUsage *kernel = NULL;
  for (char *line; (line = strsep(&log, "\n"));) {
    const char *name = strstr(line, heading);
    unsigned spilledBytes;
    if (name)
      kernel = find(kernels, name + strlen(heading));
    else if (strstr(line, "error   : ") || strstr(line, "fatal   : "))
      return strstr(line, "   : ") + strlen("   : ");
    if (!kernel || name)
      continue;
    readNumber(line, " bytes stack frame", &kernel->scratchBytes);
    if (readNumber(line, " bytes spill stores", &spilledBytes))
      kernel->vgprSpills = (spilledBytes + 3) / 4;
    if (strstr(line, ": Used ") && readNumber(line, " registers", &kernel->vgprs))
      kernel->allVectorRegisters = kernel->vgprs;
  }
  return NULL;
}

void flyAskPtxas(FlyArena *arena, const char *ptx, FlyKernelUsages kernels) {
  if (!kernels.count)
    return;
  char *log = run(arena, ptx);
  const char *silence = log ? "ptxas does not tell them"
                        : errno == ENOENT
                            ? "ptxas is not found"
                            : flyFormat(arena, "ptxas cannot run: %s", strerror(errno));
  const char *error = readLog(log, kernels);
  FLY_FOR_EACH (kernel, kernels) {
    kernel->isRefused = error;
    kernel->whyNoRegisters = error           ? flyFormat(arena, "ptxas refuses the PTX: %s", error)
                             : kernel->vgprs ? NULL
                                             : silence;
  }
}
