#include "Transforms/Specialize/Library.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char *flyFullPath(FlyArena *arena, const char *path) {
  char *full = realpath(path, NULL);
  const char *kept = full ? flyArenaString(arena, full, strlen(full)) : path;
  free(full);
  return kept;
}

// With its last slash; empty for the current folder.
static const char *folderOf(FlyArena *arena, const char *path) {
  const char *slash = strrchr(path, '/');
  return flyArenaString(arena, path, slash ? (size_t)(slash + 1 - path) : 0);
}

// That of the installation which holds this code, or else that of the sources.
static const char *libraryFolder(FlyArena *arena) {
  Dl_info info;
  struct link_map *object = NULL;
  dladdr1((void *)libraryFolder, &info, (void **)&object, RTLD_DL_LINKMAP);
  const char *self =
      flyFullPath(arena, object && *object->l_name ? object->l_name : "/proc/self/exe");
  const char *installed = flyFormat(arena, "%s../share/fly/kernels", folderOf(arena, self));
  struct stat status;
  return flyFormat(arena, "%s/",
                   stat(installed, &status) == 0 ? flyFullPath(arena, installed)
                                                 : FLY_KERNEL_FOLDER);
}

static const char *tryFolder(FlyArena *arena, const char *folder, const char *name,
                             FlyText *searched) {
  const char *path = flyFormat(arena, "%s%s", folder, name);
  struct stat status;
  if (*name != '/')
    flyTextFormat(searched, "%s %s", searched->length ? "," : " in", *folder ? folder : "./");
  return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? path : NULL;
}

const char *flyFindImport(FlyArena *arena, const char *name, const char *importer,
                          FlyText *searched) {
  if (*name == '/')
    return tryFolder(arena, "", name, searched);
  const char *path = tryFolder(arena, folderOf(arena, importer), name, searched);
  for (const char *list = getenv("FLY_KERNEL_PATH"); !path && list && *list;) {
    int length = (int)strcspn(list, ":");
    if (length)
      path = tryFolder(arena, flyFormat(arena, "%.*s/", length, list), name, searched);
    list += length + (list[length] == ':');
  }
  return path ? path : tryFolder(arena, libraryFolder(arena), name, searched);
}

bool flyReadSource(const char *path, FlyText *contents) {
  FILE *file = fopen(path, "rbe");
  if (!file)
    return false;
  char block[1 << 14];
  while (!feof(file) && !ferror(file))
    flyTextAppend(contents, block, fread(block, 1, sizeof block, file));
  int error = ferror(file) ? errno : 0;
  fclose(file);
  errno = error;
  return !error;
}
