// Runs one kernel of an LLVM IR file in the simulator alone, without the rest of Fly.
//
//   sim-run FILE CHIP [OPTION=VALUE]... [ARG]...
//
// Options: kernel, grid, block, cluster, lds, steps, threads, stats=1, and show=N to print the
// buffer of argument N as 32-bit integers. An ARG is an integer, hex:BYTES, or a buffer:
// zeros:COUNT or iota:COUNT of 32-bit integers, or file:PATH, which is written back afterwards.
// After a buffer, map:ELEMENT,SWIZZLE,EXTENT,STRIDE,BOX... replaces its address by a tensor map.

#include "Sim/Sim.h"

#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ARGUMENTS = 32, LARGEST_ARGUMENT = 256 };

typedef struct Argument {
  unsigned char value[LARGEST_ARGUMENT];
  int32_t *buffer;
  size_t bytes;
  const char *path;
} Argument;

typedef struct Command {
  FlySimMemory *memory;
  FlySimLaunch launch;
  FlySimStats stats;
  const char *kernel;
  long shown;
  Argument arguments[MOST_ARGUMENTS];
  void *pointers[MOST_ARGUMENTS];
} Command;

static void diagnose(void *userData, FlySeverity severity, FlySourceLocation location,
                     const char *message) {
  static const char *const names[] = {"error", "warning", "note"};
  (void)userData;
  if (location.file)
    fprintf(stderr, "%s:%u:%u: ", location.file, location.line, location.column);
  fprintf(stderr, "%s: %s\n", names[severity], message);
}

static void print(void *userData, const char *text, size_t length) {
  (void)userData;
  fwrite(text, 1, length, stdout);
}

static _Noreturn void giveUp(const char *what) {
  fprintf(stderr, "sim-run: cannot use %s\n", what);
  _Exit(2);
}

static bool startsWith(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

static void readSizes(const char *text, unsigned sizes[3]) {
  for (int axis = 0; axis < 3; ++axis) {
    char *end;
    sizes[axis] = *text ? strtoul(text, &end, 10) : 1;
    text = *text ? end + (*end == ',') : text;
  }
}

static void allocate(Command *command, Argument *argument, size_t bytes) {
  uint64_t address = flySimAllocate(command->memory, bytes);
  argument->buffer = flySimHostPointer(command->memory, address, bytes);
  argument->bytes = bytes;
  memcpy(argument->value, &address, sizeof address);
}

static void readFile(Command *command, Argument *argument) {
  FILE *file = fopen(argument->path, "rb");
  if (!file || fseek(file, 0, SEEK_END))
    giveUp(argument->path);
  allocate(command, argument, ftell(file));
  if (fseek(file, 0, SEEK_SET) ||
      fread(argument->buffer, 1, argument->bytes, file) != argument->bytes)
    giveUp(argument->path);
  fclose(file);
}

static void addArgument(Command *command, const char *text) {
  if (command->launch.argumentCount == MOST_ARGUMENTS)
    giveUp(text);
  Argument *argument = &command->arguments[command->launch.argumentCount];
  command->pointers[command->launch.argumentCount++] = argument->value;
  const char *rest = text + strcspn(text, ":") + 1;
  if (startsWith(text, "zeros:") || startsWith(text, "iota:")) {
    allocate(command, argument, 4 * strtoull(rest, NULL, 10));
    for (size_t i = 0; *text == 'i' && i < argument->bytes / 4; ++i)
      argument->buffer[i] = (int32_t)i;
  } else if (startsWith(text, "file:")) {
    argument->path = rest;
    readFile(command, argument);
  } else if (startsWith(text, "hex:")) {
    for (size_t i = 0; i < strlen(rest) / 2 && i < LARGEST_ARGUMENT; ++i)
      argument->value[i] = strtoul((char[]){rest[2 * i], rest[2 * i + 1], 0}, NULL, 16);
  } else {
    long long value = strtoll(text, NULL, 0);
    memcpy(argument->value, &value, sizeof value);
  }
}

static void makeTensorMap(Argument *argument, const char *text) {
  uint64_t numbers[2 + 3 * FLY_SIM_TENSOR_RANK] = {0};
  size_t count = 0;
  for (char *end; *text && count < sizeof numbers / sizeof *numbers; text = end + (*end == ','))
    numbers[count++] = strtoull(text, &end, 10);
  FlySimTiledTensor tensor = {
      .elementBytes = numbers[0], .swizzleBytes = numbers[1], .rank = count / 3};
  memcpy(&tensor.base, argument->value, sizeof tensor.base);
  for (size_t axis = 0; axis < tensor.rank; ++axis) {
    tensor.extents[axis] = numbers[2 + 3 * axis];
    tensor.strideBytes[axis] = numbers[3 + 3 * axis];
    tensor.box[axis] = numbers[4 + 3 * axis];
  }
  flySimEncodeTensorMap(&tensor, argument->value);
}

static void readWord(Command *command, const char *word) {
  FlySimLaunch *launch = &command->launch;
  const char *value = word + strcspn(word, "=") + 1;
  if (startsWith(word, "kernel="))
    command->kernel = value;
  else if (startsWith(word, "grid="))
    readSizes(value, launch->grid);
  else if (startsWith(word, "block="))
    readSizes(value, launch->block);
  else if (startsWith(word, "cluster="))
    readSizes(value, launch->cluster);
  else if (startsWith(word, "lds="))
    launch->dynamicLdsBytes = strtoul(value, NULL, 10);
  else if (startsWith(word, "steps="))
    launch->stepLimit = strtoull(value, NULL, 10);
  else if (startsWith(word, "threads="))
    launch->threads = strtoul(value, NULL, 10);
  else if (startsWith(word, "show="))
    command->shown = strtol(value, NULL, 10);
  else if (startsWith(word, "stats="))
    launch->stats = &command->stats;
  else if (startsWith(word, "map:") && launch->argumentCount)
    makeTensorMap(&command->arguments[launch->argumentCount - 1], word + strlen("map:"));
  else
    addArgument(command, word);
}

static FlySimModule *load(const char *path, const char *chip) {
  LLVMContextRef context = LLVMContextCreate();
  LLVMMemoryBufferRef text;
  LLVMModuleRef source;
  char *message;
  if (LLVMCreateMemoryBufferWithContentsOfFile(path, &text, &message) ||
      LLVMParseIRInContext2(context, text, &source, &message))
    giveUp(message);
  FlySimModule *module = flySimModuleLoad(source, chip, (FlyDiagnosticSink){diagnose});
  LLVMDisposeMemoryBuffer(text);
  LLVMContextDispose(context);
  return module;
}

static void showResults(Command *command) {
  for (size_t i = 0; i < command->launch.argumentCount; ++i) {
    const Argument *argument = &command->arguments[i];
    for (size_t j = 0; (long)i == command->shown && j < argument->bytes / 4; ++j)
      printf("%d%c", argument->buffer[j], j + 1 < argument->bytes / 4 ? ' ' : '\n');
    FILE *file = argument->path ? fopen(argument->path, "wb") : NULL;
    if (file &&
        (fwrite(argument->buffer, 1, argument->bytes, file) != argument->bytes || fclose(file)))
      giveUp(argument->path);
  }
  if (command->launch.stats) {
    FlyText text = {&command->stats.arena};
    flySimStatsPrint(&command->stats, &text);
    fputs(flyTextString(&text), stdout);
  }
}

int main(int argc, char **argv) {
  if (argc < 3)
    giveUp("fewer than two arguments");
  static Command command = {.launch = {{1, 1, 1}, .print = print}, .shown = -1};
  command.memory = flySimMemoryCreate();
  command.launch.arguments = command.pointers;
  for (int i = 3; i < argc; ++i)
    readWord(&command, argv[i]);

  FlySimModule *module = load(argv[1], argv[2]);
  bool succeeded = false;
  if (module) {
    const FlySimKernel *kernel = command.kernel ? flySimModuleFindKernel(module, command.kernel)
                                                : flySimModuleGetKernel(module, 0);
    if (!kernel)
      giveUp("that kernel");
    if (!command.launch.block[2])
      memcpy(command.launch.block, (unsigned[]){flySimKernelGetSignature(kernel)->waveSize, 1, 1},
             sizeof command.launch.block);
    succeeded =
        flySimLaunch(kernel, command.memory, &command.launch, (FlyDiagnosticSink){diagnose});
  }
  if (succeeded)
    showResults(&command);
  flySimStatsRelease(&command.stats);
  flySimModuleDestroy(module);
  flySimMemoryDestroy(command.memory);
  return !succeeded;
}
