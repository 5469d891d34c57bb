// The arguments of `fly run`: numbers, and tensors on their way between files and a device.

#ifndef FLY_TOOLS_RUNARGUMENTS_H
#define FLY_TOOLS_RUNARGUMENTS_H

#include "Fly/Program.h"
#include "fly/TensorFile.h"

typedef struct FlyRunTensor {
  FlyTensorFile file;
  int64_t strides[FLY_MAX_TENSOR_RANK];
  char *memory; // on the host; the simulator runs on it directly
  size_t bytes;
} FlyRunTensor;

typedef struct FlyRunArguments {
  FlyDevice device;
  size_t count;
  FlyArgument *values;
  FlyRunTensor *tensors; // unused where the value is a number
} FlyRunArguments;

// Each prints its own errors.

// Reads the numbers, and the headers of the files.
bool flyRunArgumentsOpen(FlyArena *arena, const char *const *words, size_t count,
                         FlyRunArguments *arguments);
// Makes room for each tensor, laid out as the entry wants it.
bool flyRunArgumentsPlace(FlyRunArguments *arguments, FlyDevice device, FlyEntry entry);
// Gives each tensor the contents of its file, again if it has changed.
bool flyRunArgumentsLoad(FlyRunArguments *arguments);
bool flyRunArgumentsSave(FlyRunArguments *arguments, size_t position, const char *path);
bool flyRunArgumentsRelease(FlyRunArguments *arguments);

#endif
