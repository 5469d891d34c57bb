// RUN: test-containers

#include "Check.h"
#include "Support/Array.h"
#include "Support/Map.h"
#include "Support/Text.h"

#include <inttypes.h>

enum { MANY = 5000 };

static void testArrayKeepsItemsAsItGrows(FlyArena *arena) {
  FLY_ARRAY(int) squares = {0};
  for (int i = 0; i < MANY; ++i)
    FLY_PUSH(arena, squares, i * i);
  int seen = 0;
  FLY_FOR_EACH (square, squares) {
    CHECK(*square == seen * seen, "item %d", seen);
    ++seen;
  }
  CHECK(seen == MANY, "%d items", seen);
}

static void testMapTellsKeysApartByEveryWord(FlyArena *arena) {
  static char values[MANY][3];
  FlyMap map = {0};
  for (int pass = 0; pass < 2; ++pass)
    for (uint64_t i = 1; i < MANY; ++i)
      for (int word = 0; word < 3; ++word) {
        FlyKey key = {0};
        key.words[word] = i;
        CHECK(flyMapGet(&map, key) == (pass ? &values[i][word] : NULL), "key %" PRIu64, i);
        flyMapSet(arena, &map, key, &values[i][word]);
      }
  CHECK(map.count == (size_t)3 * (MANY - 1), "%zu entries", map.count);
}

static void testTextPrintsIntegersAsPrintfDoes(FlyArena *arena) {
  const int64_t samples[] = {0, -1, 7, 1234567890123, INT64_MAX, INT64_MIN};
  FlyText fast = {arena}, slow = {arena};
  for (size_t i = 0; i < 100; ++i) {
    flyTextPutInt(&fast, samples[i % FLY_COUNT(samples)]);
    flyTextFormat(&slow, "%" PRId64, samples[i % FLY_COUNT(samples)]);
  }
  CHECK(fast.length > 100 && strcmp(fast.data, slow.data) == 0, "%s", fast.data);
}

int main(void) {
  FlyArena arena = {0};
  testArrayKeepsItemsAsItGrows(&arena);
  testMapTellsKeysApartByEveryWord(&arena);
  testTextPrintsIntegersAsPrintfDoes(&arena);
  flyArenaRelease(&arena);
  return finishChecks();
}
