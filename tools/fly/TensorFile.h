// Tensors in .npy and .safetensors files. Data is streamed between a file and its place in memory,
// so that no second copy is needed whatever the order of either.

#ifndef FLY_TOOLS_TENSORFILE_H
#define FLY_TOOLS_TENSORFILE_H

#include "Support/Text.h"

#include <stdio.h>

enum { FLY_MAX_TENSOR_RANK = 64 };

typedef struct FlyElementType {
  const char *name; // as MLIR and Fly's C API have it
  unsigned bytes;
  const char *numpy;       // without the byte order
  const char *safetensors; // null if it has none
} FlyElementType;

typedef struct FlyTensorFile {
  const char *path; // null for a tensor of zeros
  const FlyElementType *element;
  size_t rank;
  int64_t shape[FLY_MAX_TENSOR_RANK];
  int64_t elements;
  uint64_t dataOffset;
  bool isFortranOrder, isBigEndian;
} FlyTensorFile;

// Those that return a string give what is wrong, or null.

// TensorHeader.c. `argument` is FILE, FILE.safetensors:NAME, or zeros such as "f32[128,64]".
const char *flyTensorOpen(FlyArena *arena, const char *argument, FlyTensorFile *tensor);
// The start of a file that holds the tensor in C order.
void flyTensorWriteHeader(const FlyTensorFile *tensor, bool asSafetensors, FlyText *out);

// TensorData.c. Strides count elements.
const char *flyTensorRead(const FlyTensorFile *tensor, const int64_t *strides, char *memory);
// False with errno set.
bool flyTensorWrite(const FlyTensorFile *tensor, const int64_t *strides, const char *memory,
                    FILE *file);

#endif
