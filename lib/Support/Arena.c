#include "Support/Arena.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { ALIGNMENT = 16, FIRST_CHUNK_BYTES = 4000, LARGEST_CHUNK_BYTES = 1 << 20 };

// A chunk for each allocation lets the address sanitizer see overruns.
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define SEPARATE_ALLOCATIONS
#endif
#endif

typedef struct FlyArenaChunk {
  struct FlyArenaChunk *previous;
  size_t bytes;
  _Alignas(ALIGNMENT) char data[];
} FlyArenaChunk;

// One call maps fresh pages faster than a fault on each. Older kernels refuse it, which is
// harmless.
static void mapAtOnce(char *memory, size_t bytes) {
  enum { PAGE_BYTES = 4096, WORTH_A_CALL = 16 * PAGE_BYTES };
  size_t lead = -(uintptr_t)memory % PAGE_BYTES;
  if (bytes >= WORTH_A_CALL)
    madvise(memory + lead, bytes - lead, MADV_POPULATE_WRITE);
}

static void addChunk(FlyArena *arena, size_t needed) {
  size_t bytes = arena->chunks ? 2 * arena->chunks->bytes : FIRST_CHUNK_BYTES;
  if (bytes > LARGEST_CHUNK_BYTES)
    bytes = LARGEST_CHUNK_BYTES;
#ifdef SEPARATE_ALLOCATIONS
  bytes = 0;
#endif
  if (bytes < needed)
    bytes = needed;
  FlyArenaChunk *chunk = malloc(sizeof *chunk + bytes);
  if (!chunk)
    abort();
  mapAtOnce(chunk->data, bytes);
  chunk->previous = arena->chunks;
  chunk->bytes = bytes;
  arena->chunks = chunk;
  arena->next = chunk->data;
  arena->end = chunk->data + bytes;
}

void *flyArenaAllocate(FlyArena *arena, size_t bytes) {
  if (bytes > SIZE_MAX / 2)
    abort();
  bytes = bytes ? (bytes + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1) : ALIGNMENT;
  if (arena->borrow)
    return memset(arena->borrow(arena->source, bytes), 0, bytes);
  if (!arena->next || (size_t)(arena->end - arena->next) < bytes)
    addChunk(arena, bytes);
  void *memory = arena->next;
  arena->next += bytes;
  return memset(memory, 0, bytes);
}

void *flyArenaCopy(FlyArena *arena, const void *data, size_t bytes) {
  void *copy = flyArenaAllocate(arena, bytes);
  return bytes ? memcpy(copy, data, bytes) : copy;
}

char *flyArenaString(FlyArena *arena, const char *text, size_t length) {
  char *copy = flyArenaAllocate(arena, length + 1);
  return length ? memcpy(copy, text, length) : copy;
}

void flyArenaRelease(FlyArena *arena) {
  FlyArenaChunk *chunk = arena->chunks;
  arena->chunks = NULL;
  arena->next = arena->end = NULL;
  while (chunk) {
    FlyArenaChunk *previous = chunk->previous;
    free(chunk);
    chunk = previous;
  }
}
