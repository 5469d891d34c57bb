#include "Common/Files.h"

#include "Support/System.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Keeps an endless device such as /dev/zero from filling memory.
enum { LARGEST_INPUT = 1 << 30 };

static bool isStandardStream(const char *path) { return strcmp(path, "-") == 0; }

const char *flyInputName(const char *path) { return isStandardStream(path) ? "<stdin>" : path; }

static bool readAll(FILE *file, FILE *copy) {
  char block[1 << 16];
  size_t total = 0;
  for (size_t count; (count = fread(block, 1, sizeof block, file)); total += count) {
    errno = EFBIG;
    if (total > LARGEST_INPUT || fwrite(block, 1, count, copy) != count)
      return false;
  }
  return !ferror(file);
}

char *flyReadFile(const char *path, size_t *length) {
  char *data = NULL;
  FILE *file = isStandardStream(path) ? stdin : fopen(path, "rb");
  FILE *copy = file ? open_memstream(&data, length) : NULL;
  bool complete = copy && readAll(file, copy);
  if (!complete)
    fprintf(stderr, "%s: error: cannot read: %s\n", flyInputName(path), strerror(errno));
  if (copy)
    fclose(copy);
  if (file && file != stdin)
    fclose(file);
  if (complete)
    return data;
  free(data);
  return NULL;
}

static bool writeAll(int descriptor, void *userData) {
  MlirStringRef bytes = *(MlirStringRef *)userData;
  return flyWriteAll(descriptor, bytes.data, bytes.length);
}

static bool writeAndClose(int descriptor, FlyContents contents) {
  if (descriptor < 0)
    return false;
  bool written = contents.produce(descriptor, contents.userData);
  int reason = errno;
  bool closed = close(descriptor) == 0;
  errno = written ? errno : reason;
  return written && closed;
}

// Writes beside the file and renames, so that a full disk cannot leave half of it.
static bool replace(const char *path, mode_t mode, FlyContents contents) {
  char *temporary;
  if (asprintf(&temporary, "%s.XXXXXX", path) < 0)
    return false;
  int descriptor = mkstemp(temporary);
  bool replaced = writeAndClose(descriptor, contents) && chmod(temporary, mode) == 0 &&
                  rename(temporary, path) == 0;
  int reason = errno;
  if (!replaced && descriptor >= 0)
    unlink(temporary);
  free(temporary);
  errno = reason;
  return replaced;
}

static bool writeToPath(const char *path, FlyContents contents) {
  struct stat status;
  bool exists = stat(path, &status) == 0;
  // These name a descriptor, which may well be open on a regular file.
  bool namesStream = strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
                     strncmp(path, "/proc/", 6) == 0;
  if (exists && (namesStream || !S_ISREG(status.st_mode)))
    return writeAndClose(open(path, O_WRONLY | (namesStream ? O_APPEND : 0)), contents);
  if (!exists && lstat(path, &status) == 0)
    return writeAndClose(open(path, O_WRONLY | O_CREAT, 0666), contents); // a link to a new file
  if (!exists) {
    mode_t mask = umask(0);
    umask(mask);
    return replace(path, 0666 & ~mask, contents);
  }
  char *target = access(path, W_OK) == 0 ? realpath(path, NULL) : NULL;
  bool written = target && replace(target, status.st_mode & 07777, contents);
  int reason = errno;
  free(target);
  errno = reason;
  return written;
}

bool flyWriteContents(const char *path, FlyContents contents) {
  signal(SIGPIPE, SIG_IGN);
  if (isStandardStream(path) ? contents.produce(STDOUT_FILENO, contents.userData)
                             : writeToPath(path, contents))
    return true;
  fprintf(stderr, "%s: error: cannot write: %s\n", isStandardStream(path) ? "<stdout>" : path,
          strerror(errno));
  return false;
}

bool flyWriteFile(const char *path, MlirStringRef bytes) {
  return flyWriteContents(path, (FlyContents){writeAll, &bytes});
}
