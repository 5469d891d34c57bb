// Compiling, failing and running many times leaves no memory, mapping, file or thread behind. This
// measures what the process holds, so it also sees growth that a leak checker calls reachable.
// `make test-leaks` does 1,000 rounds.
//
// RUN: test-embedding-leaks 20 %root/examples/saxpy.mlir %inputs/typed-ir/gemm_f16_mfma16.mlir

#include "Check.h"
#include "Embedding/Inputs/Host.h"

#include <dirent.h>
#include <malloc.h>
#if __has_feature(address_sanitizer)
#include <sanitizer/allocator_interface.h>
#endif

// After a cycle, each kind of round has been seen.
enum { CYCLE = 20 };
// What malloc caches and rounds up varies by less than this, however many rounds there are.
enum { HEAP_SLACK = 8192 };

typedef struct Holdings {
  long bytes, mappings, files, threads;
} Holdings;

static long countEntries(const char *path) {
  long count = 0;
  DIR *folder = opendir(path);
  while (readdir(folder))
    ++count;
  closedir(folder);
  return count;
}

static Holdings measure(void) {
  Holdings now = {0, 0, countEntries("/proc/self/fd"), countEntries("/proc/self/task")};
#if __has_feature(address_sanitizer)
  now.bytes = (long)__sanitizer_get_current_allocated_bytes();
#else
  char *maps = readText("/proc/self/maps");
  for (const char *c = maps; *c; ++c)
    now.mappings += *c == '\n';
  free(maps);
  struct mallinfo2 heap = mallinfo2();
  now.bytes = (long)(heap.uordblks + heap.hblkhd);
#endif
  return now;
}

// Odd rounds have a context of their own, and even ones share one.
static void doRounds(int count, const char *saxpy, const char *gemm) {
  MlirContext lasting = mlirContextCreateWithThreading(false);
  for (int i = 0; i < count; ++i) {
    MlirContext context = i % 2 ? mlirContextCreateWithThreading(false) : lasting;
    const char *chip = flyGetTargetName(i % flyGetNumTargets()).data;
    Outcome outcome = i % CYCLE < 2 ? compile(context, gemm, "gfx942")
                                    : compile(context, i % CYCLE < 4 ? genericKernel : saxpy, chip);
    CHECK(outcome.hash, "round %d: %s", i, outcome.error);
    if (i % CYCLE < 2 * MISTAKES)
      CHECK(failsAsItShould(context, i % CYCLE / 2), "round %d", i);
    else if (i % CYCLE < 2 * MISTAKES + 2)
      CHECK(saxpyWorks(context, saxpy, chip, 2), "round %d", i);
    if (i % 2)
      mlirContextDestroy(context);
  }
  mlirContextDestroy(lasting);
}

int main(int argc, char **argv) {
  if (argc != 4)
    return 2;
  int rounds = (int)strtol(argv[1], NULL, 10);
  char *saxpy = readText(argv[2]), *gemm = readText(argv[3]);
  // Until each kind has met each chip, LLVM still fills tables that it keeps.
  doRounds(CYCLE * (int)flyGetNumTargets(), saxpy, gemm);
  Holdings before = measure();
  doRounds(rounds, saxpy, gemm);
  Holdings after = measure();
  printf("%d rounds: %+ld bytes, %+ld mappings, %+ld files, %+ld threads\n", rounds,
         after.bytes - before.bytes, after.mappings - before.mappings, after.files - before.files,
         after.threads - before.threads);
  CHECK(after.bytes - before.bytes <= HEAP_SLACK, "the heap grew");
  CHECK(after.mappings <= before.mappings, "mappings are left");
  CHECK(after.files == before.files && after.threads == before.threads,
        "files or threads are left");
  free(saxpy);
  free(gemm);
  return finishChecks();
}
