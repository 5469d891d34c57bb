// Separate contexts compile and run at once, from Fly's very first call on, and each stays usable
// after every kind of error. `make test-threads` runs this under ThreadSanitizer.
//
// RUN: test-embedding-threads %root/examples/saxpy.mlir %inputs/typed-ir/gemm_f16_mfma16.mlir

#include "Check.h"
#include "Embedding/Inputs/Host.h"

#include <pthread.h>

enum { THREADS = 4 };
static const char *const chips[] = {"gfx942", "gfx950"};

typedef struct Worker {
  pthread_t thread;
  size_t number;
  const char *saxpy, *gemm;
  bool failed[MISTAKES], ran[MISTAKES];
  Outcome product, generic;
} Worker;

static void *work(void *userData) {
  Worker *worker = userData;
  const char *chip = chips[worker->number % 2];
  MlirContext context = mlirContextCreateWithThreading(false);
  for (size_t i = 0; i < MISTAKES; ++i) {
    worker->failed[i] = failsAsItShould(context, (worker->number + i) % MISTAKES);
    worker->ran[i] = saxpyWorks(context, worker->saxpy, chip, (float)(worker->number + i));
  }
  worker->product = compile(context, worker->gemm, chip);
  worker->generic = compile(context, genericKernel, chip);
  mlirContextDestroy(context);
  return NULL;
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  char *saxpy = readText(argv[1]), *gemm = readText(argv[2]);
  Worker workers[THREADS];
  for (size_t i = 0; i < THREADS; ++i) {
    workers[i] = (Worker){.number = i, .saxpy = saxpy, .gemm = gemm};
    pthread_create(&workers[i].thread, NULL, work, &workers[i]);
  }
  for (size_t i = 0; i < THREADS; ++i)
    pthread_join(workers[i].thread, NULL);

  for (size_t i = 0; i < THREADS; ++i) {
    for (size_t j = 0; j < MISTAKES; ++j)
      CHECK(workers[i].failed[j] && workers[i].ran[j], "thread %zu, round %zu", i, j);
    MlirContext fresh = mlirContextCreateWithThreading(false);
    uint64_t alone = compile(fresh, gemm, chips[i % 2]).hash;
    uint64_t generic = compile(fresh, genericKernel, chips[i % 2]).hash;
    mlirContextDestroy(fresh);
    CHECK(generic && workers[i].generic.hash == generic, "thread %zu: %s", i,
          workers[i].generic.error);
    CHECK(alone && workers[i].product.hash == alone, "thread %zu: %s", i, workers[i].product.error);
  }
  free(saxpy);
  free(gemm);
  return finishChecks();
}
