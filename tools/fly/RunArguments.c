#include "fly/RunArguments.h"

#include "Common/Files.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static bool refuse(const FlyRunArguments *arguments, size_t position, const char *verb,
                   const char *problem) {
  fprintf(stderr, "fly: error: cannot %s argument %zu (%s): %s\n", verb, position,
          arguments->values[position].label.data, problem);
  return false;
}

static bool readNumber(const char *word, FlyArgument *value) {
  if (!strcmp(word, "true") || !strcmp(word, "false")) {
    *value = (FlyArgument){FlyArgumentInteger, *word == 't'};
    return true;
  }
  char *end;
  errno = 0;
  long long integer = strtoll(word, &end, strpbrk(word, "xX") ? 16 : 10);
  // -0 is a float.
  if (*word && !*end && !errno && (integer || *word != '-'))
    *value = (FlyArgument){FlyArgumentInteger, integer};
  else
    *value = (FlyArgument){FlyArgumentFloat, .real = strtod(word, &end)};
  return *word && !*end;
}

static bool isTensor(const FlyRunArguments *arguments, size_t position) {
  return arguments->values[position].kind == FlyArgumentTensor;
}

bool flyRunArgumentsOpen(FlyArena *arena, const char *const *words, size_t count,
                         FlyRunArguments *arguments) {
  *arguments = (FlyRunArguments){.count = count,
                                 .values = FLY_NEW_ARRAY(arena, FlyArgument, count),
                                 .tensors = FLY_NEW_ARRAY(arena, FlyRunTensor, count)};
  for (size_t i = 0; i < count; ++i) {
    FlyArgument *value = &arguments->values[i];
    if (readNumber(words[i], value))
      continue;
    *value = (FlyArgument){FlyArgumentTensor, .label = flyStringFromCString(words[i])};
    FlyRunTensor *tensor = &arguments->tensors[i];
    const char *problem = flyTensorOpen(arena, words[i], &tensor->file);
    if (problem)
      return refuse(arguments, i, "read", problem);
    value->tensor = (FlyTensor){0, flyStringFromCString(tensor->file.element->name),
                                tensor->file.rank, tensor->file.shape, tensor->strides};
  }
  return true;
}

// The mapping has one more byte, so that an empty tensor has an address too.
static bool place(FlyRunArguments *arguments, size_t position) {
  FlyRunTensor *tensor = &arguments->tensors[position];
  int64_t span = tensor->file.elements ? 1 : 0;
  for (size_t i = 0; span && i < tensor->file.rank; ++i)
    span += (tensor->file.shape[i] - 1) * tensor->strides[i];
  tensor->bytes = (size_t)span * tensor->file.element->bytes;
  void *memory =
      mmap(NULL, tensor->bytes + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    return refuse(arguments, position, "make room for", strerror(errno));
  tensor->memory = memory;
  FlyDevice device = arguments->device;
  arguments->values[position].tensor.address =
      flyDeviceIsSimulator(device) ? flySimulatorBorrow(device, memory, tensor->bytes)
                                   : flyDeviceAllocate(device, tensor->bytes);
  return arguments->values[position].tensor.address;
}

bool flyRunArgumentsPlace(FlyRunArguments *arguments, FlyDevice device, FlyEntry entry) {
  arguments->device = device;
  // The call will refuse a wrong count, which says more than any one argument's misfit.
  if (arguments->count != flyEntryGetNumArguments(entry))
    return true;
  for (size_t i = 0; i < arguments->count; ++i)
    if (isTensor(arguments, i) &&
        !(flyEntryChooseStrides(entry, i, &arguments->values[i], arguments->tensors[i].strides) &&
          place(arguments, i)))
      return false;
  return true;
}

bool flyRunArgumentsLoad(FlyRunArguments *arguments) {
  for (size_t i = 0; i < arguments->count; ++i) {
    FlyRunTensor *tensor = &arguments->tensors[i];
    if (!tensor->memory)
      continue;
    // The pages then read as zeros.
    const char *problem = madvise(tensor->memory, tensor->bytes + 1, MADV_DONTNEED)
                              ? strerror(errno)
                              : flyTensorRead(&tensor->file, tensor->strides, tensor->memory);
    if (problem)
      return refuse(arguments, i, "read", problem);
    if (!flyDeviceIsSimulator(arguments->device) &&
        !flyDeviceUpload(arguments->device, arguments->values[i].tensor.address, tensor->memory,
                         tensor->bytes, flyStreamGetDefault()))
      return false;
  }
  return true;
}

typedef struct Saving {
  const FlyRunTensor *tensor;
  FlyText header;
} Saving;

static bool writeTensor(int descriptor, void *userData) {
  const Saving *saving = userData;
  FILE *file = fdopen(dup(descriptor), "wb");
  if (!file)
    return false;
  const FlyRunTensor *tensor = saving->tensor;
  bool written = fwrite(saving->header.data, saving->header.length, 1, file) == 1 &&
                 flyTensorWrite(&tensor->file, tensor->strides, tensor->memory, file);
  return fclose(file) == 0 && written;
}

bool flyRunArgumentsSave(FlyRunArguments *arguments, size_t position, const char *path) {
  FlyRunTensor *tensor = &arguments->tensors[position];
  if (!flyDeviceIsSimulator(arguments->device) &&
      !flyDeviceDownload(arguments->device, tensor->memory,
                         arguments->values[position].tensor.address, tensor->bytes,
                         flyStreamGetDefault()))
    return false;
  FlyArena arena = {0};
  Saving saving = {tensor, {&arena}};
  const char *extension = strrchr(path, '.');
  flyTensorWriteHeader(&tensor->file, extension && !strcmp(extension, ".safetensors"),
                       &saving.header);
  bool written = flyWriteContents(path, (FlyContents){writeTensor, &saving});
  flyArenaRelease(&arena);
  return written;
}

bool flyRunArgumentsRelease(FlyRunArguments *arguments) {
  bool ok = true;
  for (size_t i = 0; i < arguments->count; ++i) {
    FlyRunTensor *tensor = &arguments->tensors[i];
    if (!tensor->memory)
      continue;
    ok &= flyDeviceFree(arguments->device, arguments->values[i].tensor.address);
    munmap(tensor->memory, tensor->bytes + 1);
  }
  return ok;
}
