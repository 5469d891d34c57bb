// Open addressing with linear probing, at most half full.

#include "Support/Map.h"

#include <string.h>

typedef struct FlyMapEntry {
  FlyKey key;
  const void *value;
  bool used;
} FlyMapEntry;

static FlyMapEntry *findEntry(const FlyMap *map, FlyKey key) {
  uint64_t hash = 0;
  for (size_t i = 0; i < FLY_COUNT(key.words); ++i) {
    hash = (hash ^ key.words[i]) * 0x9E3779B97F4A7C15u;
    hash ^= hash >> 32;
  }
  for (;; ++hash) {
    FlyMapEntry *entry = &map->entries[hash & (map->capacity - 1)];
    if (!entry->used || memcmp(&entry->key, &key, sizeof key) == 0)
      return entry;
  }
}

static void grow(FlyArena *arena, FlyMap *map) {
  FlyMap old = *map;
  map->capacity = old.capacity ? 2 * old.capacity : 16;
  map->entries = FLY_NEW_ARRAY(arena, FlyMapEntry, map->capacity);
  for (size_t i = 0; i < old.capacity; ++i)
    if (old.entries[i].used)
      *findEntry(map, old.entries[i].key) = old.entries[i];
}

void *flyMapGet(const FlyMap *map, FlyKey key) {
  return map->count ? (void *)findEntry(map, key)->value : NULL;
}

void flyMapSet(FlyArena *arena, FlyMap *map, FlyKey key, const void *value) {
  if (2 * map->count >= map->capacity)
    grow(arena, map);
  FlyMapEntry *entry = findEntry(map, key);
  map->count += !entry->used;
  *entry = (FlyMapEntry){key, value, true};
}
