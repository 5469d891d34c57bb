// What the C tests share: checks that count failures, and seeded random numbers.

#ifndef FLY_TEST_CHECK_H
#define FLY_TEST_CHECK_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static int checksRun, checksFailed;

// The arguments after the condition are a printf format and its values, shown on failure.
#define CHECK(condition, ...)                                                                      \
  do {                                                                                             \
    ++checksRun;                                                                                   \
    if (!(condition) && ++checksFailed <= 30) {                                                    \
      fprintf(stderr, "%s:%d: failed: %s: ", __FILE__, __LINE__, #condition);                      \
      fprintf(stderr, __VA_ARGS__);                                                                \
      fputc('\n', stderr);                                                                         \
    }                                                                                              \
  } while (0)

// The exit status of a test. One that checked nothing fails.
static inline int finishChecks(void) {
  printf("%d of %d checks hold\n", checksRun - checksFailed, checksRun);
  return checksFailed != 0 || checksRun == 0;
}

// SplitMix64.
static inline uint64_t nextRandom(uint64_t *state) {
  uint64_t z = *state += 0x9E3779B97F4A7C15u;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9u;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EBu;
  return z ^ (z >> 31);
}

// From `low` to `high`, both included.
static inline int64_t randomBetween(uint64_t *state, int64_t low, int64_t high) {
  return low + (int64_t)(nextRandom(state) % (uint64_t)(high - low + 1));
}

#endif
