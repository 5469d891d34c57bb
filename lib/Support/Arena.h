// An arena hands out zeroed memory and frees all of it at once. A zeroed FlyArena is ready to use.
// As in LLVM, running out of memory aborts; limits on the input keep allocations small.

#ifndef FLY_SUPPORT_ARENA_H
#define FLY_SUPPORT_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct FlyArena {
  struct FlyArenaChunk *chunks;
  char *next, *end;
  // If set, memory comes from here instead, and whoever owns `source` frees it.
  void *(*borrow)(void *source, size_t bytes);
  void *source;
} FlyArena;

// Aligned to 16 bytes, and never null.
__attribute__((returns_nonnull)) void *flyArenaAllocate(FlyArena *arena, size_t bytes);
__attribute__((returns_nonnull)) void *flyArenaCopy(FlyArena *arena, const void *data,
                                                    size_t bytes);
// A copy of `length` characters with a terminator.
char *flyArenaString(FlyArena *arena, const char *text, size_t length);
// Frees everything. The arena can be used again, unless it lay in its own memory.
void flyArenaRelease(FlyArena *arena);

#define FLY_NEW(arena, Type) ((Type *)flyArenaAllocate(arena, sizeof(Type)))
#define FLY_NEW_ARRAY(arena, Type, count)                                                          \
  ((Type *)flyArenaAllocate(arena, sizeof(Type) * (size_t)(count)))
#define FLY_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#endif
