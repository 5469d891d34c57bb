// What the stand-ins for HIP and CUDA share.

#ifndef FLY_TEST_RUNTIME_DOUBLE_H
#define FLY_TEST_RUNTIME_DOUBLE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Handles are small numbers. Device memory lies at addresses that the host cannot read.
enum { MAX_BUFFERS = 64, BUFFER_SHIFT = 56 };
static uintptr_t handles;
static struct {
  char *bytes;
  size_t size;
} buffers[MAX_BUFFERS];
static int bufferCount;

#define LOG(...) (printf("%s ", __func__), printf(__VA_ARGS__), logged(__func__))
#define ID(handle) ((int)(uintptr_t)(handle))
#define BUFFER(address) ((int)((uintptr_t)(address) >> BUFFER_SHIFT))

static bool isFailing(const char *variable, const char *function) {
  const char *failing = getenv(variable);
  return failing && !strcmp(failing, function);
}

static uintptr_t allocateBuffer(size_t size) {
  buffers[++bufferCount].bytes = calloc(size, 1);
  buffers[bufferCount].size = size;
  return (uintptr_t)bufferCount << BUFFER_SHIFT;
}

static void freeBuffer(int buffer) {
  free(buffers[buffer].bytes);
  buffers[buffer].size = 0;
}

static char *onHost(const void *address, size_t size) {
  size_t offset = (uintptr_t)address & ((1ull << BUFFER_SHIFT) - 1);
  if (!BUFFER(address))
    return (char *)address;
  if (offset + size > buffers[BUFFER(address)].size)
    abort();
  return buffers[BUFFER(address)].bytes + offset;
}

static void fillBuffer(void *to, const void *value, size_t valueBytes, size_t count) {
  char *bytes = onHost(to, valueBytes * count);
  for (size_t i = 0; i < count; ++i)
    memcpy(bytes + valueBytes * i, value, valueBytes);
}

static void printArguments(const char *variable, void **arguments) {
  const char *sizes = getenv(variable);
  for (; arguments && sizes && *sizes; sizes += strcspn(sizes, ","), sizes += *sizes == ',') {
    const unsigned char *bytes = *arguments++;
    printf("  argument ");
    if (*sizes == 'p')
      printf("buffer %d", BUFFER(*(void *const *)bytes));
    for (long i = 0; i < strtol(sizes, NULL, 10); ++i)
      printf("%02x", bytes[i]);
    printf("\n");
  }
}

#endif
