// Finding and reading the files that fly.import names.

#ifndef FLY_TRANSFORMS_SPECIALIZE_LIBRARY_H
#define FLY_TRANSFORMS_SPECIALIZE_LIBRARY_H

#include "Support/Text.h"

// Looks beside the importing file, in the folders of FLY_KERNEL_PATH, and in the kernel library.
// Null if there is no such file; `searched` then names the folders.
const char *flyFindImport(FlyArena *arena, const char *name, const char *importer,
                          FlyText *searched);
// Without links or dots. The path as it is if there is no such file.
const char *flyFullPath(FlyArena *arena, const char *path);
// False with errno set.
bool flyReadSource(const char *path, FlyText *contents);

#endif
