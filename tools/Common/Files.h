// Reading inputs and writing outputs. The path `-` is standard input or output. A failure is
// reported on standard error.

#ifndef FLY_TOOLS_COMMON_FILES_H
#define FLY_TOOLS_COMMON_FILES_H

#include <mlir-c/Support.h>

#ifdef __cplusplus
extern "C" {
#endif

// The whole file, to be freed by the caller; null on failure.
char *flyReadFile(const char *path, size_t *length);
// A regular file is replaced whole or left as it was. A pipe or a device is written to.
bool flyWriteFile(const char *path, MlirStringRef bytes);
// The same for contents that are too large to gather first. `produce` writes them to the
// descriptor, or returns false with errno set.
typedef struct FlyContents {
  bool (*produce)(int descriptor, void *userData);
  void *userData;
} FlyContents;
bool flyWriteContents(const char *path, FlyContents contents);
// The name to show for an input.
const char *flyInputName(const char *path);

#ifdef __cplusplus
}
#endif

#endif
