// The entries lie in the order of their arrival, which is mostly that of their use. A table of
// slots finds them by linear probing. It is small enough to stay in the cache, and at most a
// quarter full, so that a key that is absent seldom meets an entry.

#include "Support/Map.h"

#include "Support/Array.h"

#include <stdlib.h>
#include <string.h>

enum { SLOTS_PER_ENTRY = 4 };

typedef struct FlyMapEntry {
  FlyKey key;
  const void *value;
} FlyMapEntry;

// A slot holds its entry's position plus one, or 0.
static inline uint32_t *findSlot(const FlyMap *map, FlyKey key) {
  uint64_t hash = 0;
  for (size_t i = 0; i < FLY_COUNT(key.words); ++i) {
    hash = (hash ^ key.words[i]) * 0x9E3779B97F4A7C15u;
    hash ^= hash >> 32;
  }
  for (;; ++hash) {
    uint32_t *slot = &map->slots[hash & (SLOTS_PER_ENTRY * map->capacity - 1)];
    if (!*slot || memcmp(&map->entries[*slot - 1].key, &key, sizeof key) == 0)
      return slot;
  }
}

static void grow(FlyArena *arena, FlyMap *map) {
  if (map->capacity > UINT32_MAX / 2)
    abort();
  map->entries = flyArrayGrow(arena, map->entries, &map->capacity, sizeof(FlyMapEntry));
  map->slots = FLY_NEW_ARRAY(arena, uint32_t, SLOTS_PER_ENTRY * map->capacity);
  for (uint32_t i = 0; i < map->count; ++i)
    *findSlot(map, map->entries[i].key) = i + 1;
}

void *flyMapGet(const FlyMap *map, FlyKey key) {
  uint32_t slot = map->count ? *findSlot(map, key) : 0;
  return slot ? (void *)map->entries[slot - 1].value : NULL;
}

void flyMapSet(FlyArena *arena, FlyMap *map, FlyKey key, const void *value) {
  if (map->count == map->capacity)
    grow(arena, map);
  uint32_t *slot = findSlot(map, key);
  if (!*slot)
    *slot = (uint32_t)++map->count;
  map->entries[*slot - 1] = (FlyMapEntry){key, value};
}
