// A hash map from a few machine words to a pointer, in an arena. A zeroed one is empty.

#ifndef FLY_SUPPORT_MAP_H
#define FLY_SUPPORT_MAP_H

#include "Support/Arena.h"

typedef struct FlyKey {
  uint64_t words[3];
} FlyKey;

typedef struct FlyMap {
  struct FlyMapEntry *entries;
  uint32_t *slots;
  size_t count, capacity;
} FlyMap;

static inline FlyKey flyPointerKey(const void *pointer) {
  return (FlyKey){{(uintptr_t)pointer, 0, 0}};
}

// Null if the key is absent.
void *flyMapGet(const FlyMap *map, FlyKey key);
void flyMapSet(FlyArena *arena, FlyMap *map, FlyKey key, const void *value);

#endif
