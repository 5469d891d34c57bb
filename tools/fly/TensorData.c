// Moves a tensor's elements between a file, where they lie one after another, and memory, where
// they lie by strides.

#include "fly/TensorFile.h"

#include <errno.h>
#include <string.h>

// Visits memory in the file's order, a run of neighbours at a time.
typedef struct Walk {
  size_t rank; // of the dimensions outside a run, fastest first
  int64_t shape[FLY_MAX_TENSOR_RANK], strides[FLY_MAX_TENSOR_RANK], index[FLY_MAX_TENSOR_RANK];
  int64_t run, offset; // in elements
} Walk;

static Walk startWalk(const FlyTensorFile *tensor, const int64_t *strides, bool isFortranOrder) {
  Walk walk = {.run = 1};
  for (size_t step = 0; step < tensor->rank; ++step) {
    size_t i = isFortranOrder ? step : tensor->rank - 1 - step;
    if (!walk.rank && (strides[i] == walk.run || tensor->shape[i] == 1)) {
      walk.run *= tensor->shape[i];
    } else {
      walk.shape[walk.rank] = tensor->shape[i];
      walk.strides[walk.rank++] = strides[i];
    }
  }
  return walk;
}

// False after the last run.
static bool advance(Walk *walk) {
  for (size_t i = 0; i < walk->rank; ++i) {
    walk->offset += walk->strides[i];
    if (++walk->index[i] < walk->shape[i])
      return true;
    walk->offset -= walk->strides[i] * walk->shape[i];
    walk->index[i] = 0;
  }
  return false;
}

static void reverseBytes(char *elements, int64_t count, unsigned bytes) {
  for (char *element = elements; element != elements + count * bytes; element += bytes)
    for (unsigned i = 0; i < bytes / 2; ++i) {
      char low = element[i];
      element[i] = element[bytes - 1 - i];
      element[bytes - 1 - i] = low;
    }
}

const char *flyTensorRead(const FlyTensorFile *tensor, const int64_t *strides, char *memory) {
  if (!tensor->path || !tensor->elements)
    return NULL;
  FILE *file = fopen(tensor->path, "rbe");
  if (!file)
    return strerror(errno);
  unsigned bytes = tensor->element->bytes;
  Walk walk = startWalk(tensor, strides, tensor->isFortranOrder);
  bool ok = fseeko(file, (off_t)tensor->dataOffset, SEEK_SET) == 0;
  do {
    char *run = memory + walk.offset * bytes;
    ok = ok && fread_unlocked(run, bytes, walk.run, file) == (size_t)walk.run;
    if (tensor->isBigEndian)
      reverseBytes(run, walk.run, bytes);
  } while (ok && advance(&walk));
  const char *problem = ok ? NULL : feof(file) ? "it is cut off" : strerror(errno);
  fclose(file);
  return problem;
}

bool flyTensorWrite(const FlyTensorFile *tensor, const int64_t *strides, const char *memory,
                    FILE *file) {
  if (!tensor->elements)
    return true;
  unsigned bytes = tensor->element->bytes;
  Walk walk = startWalk(tensor, strides, false);
  do
    if (fwrite_unlocked(memory + walk.offset * bytes, bytes, walk.run, file) != (size_t)walk.run)
      return false;
  while (advance(&walk));
  return true;
}
