// The device that runs kernels in lib/Sim. A module's IR is prepared for the chip just as for the
// back end, and decoded twice if need be: as written, and optimised. All work is done when the call
// that queues it returns, so streams and events have nothing to do.

#include "Runtime/Gpu.h"
#include "Runtime/Image.h"
#include "Sim/Sim.h"
#include "Target/CodeGen.h"

#include <llvm-c/Core.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct Simulator {
  FlyDeviceState device;
  const FlyChip *chip;
  FlySimMemory *memory;
  bool isOptimized, isCounting;
  uint64_t stepLimit;
  FlySimStats stats;
  FlyProgressCallback progress;
  void *progressData;
  const char *running; // the kernel's name
} Simulator;

typedef struct Module {
  LLVMContextRef context;
  LLVMModuleRef ir; // prepared, until it is optimised
  FlySimModule *asWritten, *optimized;
} Module;

static Simulator *simulatorOf(FlyDeviceState *device) { return (Simulator *)device; }

static void destroy(FlyDeviceState *device) {
  flySimMemoryDestroy(simulatorOf(device)->memory);
  flySimStatsRelease(&simulatorOf(device)->stats);
  free(device);
}

//===-- Memory ----------------------------------------------------------------------------------===

FlySimMemory *flySimulatorMemory(FlyDeviceState *device) { return simulatorOf(device)->memory; }

static FlyDeviceAddress allocate(FlyDeviceState *device, size_t bytes) {
  FlyDeviceAddress address = flySimAllocate(simulatorOf(device)->memory, bytes);
  if (!address)
    flyDeviceFail(device, "there is no room for %zu bytes", bytes);
  return address;
}

static bool freeMemory(FlyDeviceState *device, FlyDeviceAddress address) {
  return flySimFree(simulatorOf(device)->memory, address) ||
         flyDeviceFail(device, "cannot free %#llx: no buffer starts there",
                       (unsigned long long)address);
}

static void *findBytes(FlyDeviceState *device, uint64_t address, size_t bytes) {
  void *host = flySimHostPointer(simulatorOf(device)->memory, address, bytes);
  if (!host)
    flyDeviceFail(device, "%zu bytes at %#llx do not lie within one buffer", bytes,
                  (unsigned long long)address);
  return host;
}

static void *findEnd(FlyDeviceState *device, uint64_t address, size_t bytes, FlyCopyKind kind,
                     FlyCopyKind kindIfOnHost) {
  bool isOnHost = kind == FLY_COPY_ANYWHERE
                      ? address && !flySimHostPointer(simulatorOf(device)->memory, address, 1)
                      : kind == kindIfOnHost;
  return isOnHost ? (void *)address : findBytes(device, address, bytes);
}

static bool copy(FlyDeviceState *device, uint64_t to, uint64_t from, size_t bytes, FlyCopyKind kind,
                 FlyStream stream) {
  (void)stream;
  void *target = findEnd(device, to, bytes, kind, FLY_COPY_TO_HOST);
  void *source = target ? findEnd(device, from, bytes, kind, FLY_COPY_TO_DEVICE) : NULL;
  return source && memmove(target, source, bytes);
}

static bool fill(FlyDeviceState *device, FlyDeviceAddress to, uint32_t value, unsigned valueBytes,
                 size_t count, FlyStream stream) {
  (void)stream;
  char *target = findBytes(device, to, count > SIZE_MAX / 4 ? SIZE_MAX : count * valueBytes);
  if (target && valueBytes == 1)
    memset(target, (int)value, count);
  for (size_t i = 0; target && valueBytes > 1 && i < count; ++i)
    memcpy(target + i * valueBytes, &value, valueBytes);
  return target;
}

static bool command(FlyDeviceState *device, FlyQueueCommand what, FlyStream *stream,
                    FlyEvent *event) {
  if (what == FLY_STREAM_CREATE)
    stream->ptr = device;
  if (what == FLY_EVENT_CREATE)
    event->ptr = device;
  return true;
}

static bool measure(FlyDeviceState *device, FlyEvent start, FlyEvent end, double *milliseconds) {
  (void)start;
  (void)end;
  *milliseconds = 0;
  return flyDeviceFail(device, "the simulator gives no times");
}

//===-- Modules and launches --------------------------------------------------------------------===

static void unload(FlyDeviceState *device, void *native) {
  (void)device;
  Module *module = native;
  if (module->asWritten)
    flySimModuleDestroy(module->asWritten);
  if (module->optimized)
    flySimModuleDestroy(module->optimized);
  LLVMContextDispose(module->context);
  free(module);
}

static void *load(FlyDeviceState *device, FlyString image) {
  FlyDiagnosticSink sink = flyDeviceSink(device);
  Module *module = calloc(1, sizeof *module);
  if (!module) {
    flyDeviceFail(device, "out of memory");
    return NULL;
  }
  module->context = LLVMContextCreate();
  module->ir = flyImageReadIr(module->context, image, "", sink);
  if (module->ir && flyTargetPrepare(module->ir, simulatorOf(device)->chip, sink))
    module->asWritten = flySimModuleLoad(module->ir, device->chip, sink);
  if (module->asWritten)
    return module;
  unload(device, module);
  return NULL;
}

static FlySimModule *chooseForm(Simulator *simulator, Module *module) {
  if (!simulator->isOptimized)
    return module->asWritten;
  FlyDiagnosticSink sink = flyDeviceSink(&simulator->device);
  if (!module->optimized && flyTargetOptimize(module->ir, simulator->chip, sink))
    module->optimized = flySimModuleLoad(module->ir, simulator->device.chip, sink);
  return module->optimized;
}

// A kernel is its module: which form runs is settled at each launch.
static void *findKernel(FlyDeviceState *device, void *module, const char *name) {
  if (flySimModuleFindKernel(((Module *)module)->asWritten, name))
    return module;
  flyDeviceFail(device, "the module has no kernel '%s'", name);
  return NULL;
}

static void passOnText(void *simulator, const char *text, size_t length) {
  flyDevicePrint(simulator, (FlyString){text, length});
}

static void passOnProgress(void *userData, uint64_t finished, uint64_t total) {
  Simulator *simulator = userData;
  simulator->progress(flyStringFromCString(simulator->running), finished, total,
                      simulator->progressData);
}

static bool launchKernel(FlyDeviceState *device, void *module, const char *name,
                         const FlyLaunch *launch, void *const *arguments, size_t argumentCount) {
  Simulator *simulator = simulatorOf(device);
  FlySimModule *form = chooseForm(simulator, module);
  if (!form)
    return false;
  const FlySimKernel *kernel = flySimModuleFindKernel(form, name);
  if (!kernel)
    return flyDeviceFail(device, "the optimiser has removed '%s', which is not exported", name);
  FlySimLaunch run = {.dynamicLdsBytes = launch->dynamicLdsBytes,
                      .arguments = arguments,
                      .argumentCount = argumentCount,
                      .stepLimit = simulator->stepLimit,
                      .stats = simulator->isCounting ? &simulator->stats : NULL,
                      .print = passOnText,
                      .progress = simulator->progress ? passOnProgress : NULL,
                      .userData = simulator};
  memcpy(run.grid, launch->grid, sizeof run.grid);
  memcpy(run.block, launch->block, sizeof run.block);
  memcpy(run.cluster, launch->cluster, sizeof run.cluster);
  simulator->running = name;
  return flySimLaunch(kernel, simulator->memory, &run, flyDeviceSink(device));
}

static bool encodeTensorMap(FlyDeviceState *device, const FlyTiledTensor *tensor,
                            FlyTensorMap *map) {
  (void)device;
  FlySimTiledTensor tiled = {tensor->base, .elementBytes = tensor->elementBytes,
                             .rank = tensor->rank, .swizzleBytes = tensor->swizzleBytes};
  for (int i = 0; i < tensor->rank; ++i) {
    tiled.extents[i] = tensor->extents[i];
    tiled.strideBytes[i] = tensor->strideBytes[i];
    tiled.box[i] = tensor->box[i];
  }
  flySimEncodeTensorMap(&tiled, map->bytes);
  return true;
}

static const FlyDeviceKind simulatorKind = {
    true,   destroy,    allocate,     freeMemory,      copy, fill, command, measure, load,
    unload, findKernel, launchKernel, encodeTensorMap,
};

FlyDevice flyDeviceCreateSimulator(FlyString name, FlyMessageHandler handler) {
  FlyDeviceState device = {&simulatorKind, handler};
  const FlyChip *chip = flyChipFind(name.data, name.length);
  if (!chip) {
    FlyArena arena = {0};
    flyDeviceFail(&device, "unknown target '%.*s': Fly knows %s", (int)name.length, name.data,
                  flyChipSetNames(&arena, FLY_ALL_CHIPS));
    flyArenaRelease(&arena);
    return (FlyDevice){0};
  }
  snprintf(device.chip, sizeof device.chip, "%s", chip->name);
  Simulator *simulator = malloc(sizeof *simulator);
  if (simulator)
    *simulator = (Simulator){device, chip, flySimMemoryCreate()};
  else
    flyDeviceFail(&device, "out of memory");
  return (FlyDevice){simulator};
}

// The vendor's first GPU if it is that chip, or else null. Another vendor's library is not loaded.
static FlyDeviceState *tryGpu(FlyDevice (*create)(int, FlyMessageHandler), const char *prefix,
                              FlyString chip) {
  if (chip.length &&
      (chip.length < strlen(prefix) || memcmp(chip.data, prefix, strlen(prefix)) != 0))
    return NULL;
  FlyDeviceState *gpu = create(0, (FlyMessageHandler){0}).ptr;
  if (gpu && (!chip.length ||
              (strlen(gpu->chip) == chip.length && !memcmp(gpu->chip, chip.data, chip.length))))
    return gpu;
  flyDeviceDestroy((FlyDevice){gpu});
  return NULL;
}

FlyDevice flyDeviceCreateDefault(FlyString chip, FlyMessageHandler handler) {
  FlyDeviceState *gpu = flyHipMayHaveDevice() ? tryGpu(flyDeviceCreateHip, "gfx", chip) : NULL;
  if (!gpu && flyCudaMayHaveDevice())
    gpu = tryGpu(flyDeviceCreateCuda, "sm_", chip);
  if (gpu) {
    gpu->handler = handler;
    return (FlyDevice){gpu};
  }
  if (chip.length)
    return flyDeviceCreateSimulator(chip, handler);
  flyDeviceFail(&(FlyDeviceState){.handler = handler},
                "there is no GPU to take the target from: name the chip to simulate");
  return (FlyDevice){0};
}

//===-- Settings and counts ---------------------------------------------------------------------===

static Simulator *asSimulator(FlyDevice device) {
  return flyDeviceIsSimulator(device) ? device.ptr : NULL;
}

void flySimulatorSetOptimized(FlyDevice device, bool optimized) {
  if (asSimulator(device))
    asSimulator(device)->isOptimized = optimized;
}

void flySimulatorSetStepLimit(FlyDevice device, uint64_t steps) {
  if (asSimulator(device))
    asSimulator(device)->stepLimit = steps;
}

void flySimulatorSetProgressCallback(FlyDevice device, FlyProgressCallback callback,
                                     void *userData) {
  Simulator *simulator = asSimulator(device);
  if (simulator) {
    simulator->progress = callback;
    simulator->progressData = userData;
  }
}

FlyDeviceAddress flySimulatorBorrow(FlyDevice device, void *host, size_t bytes) {
  Simulator *simulator = asSimulator(device);
  FlyDeviceAddress address = simulator ? flySimBorrow(simulator->memory, host, bytes) : 0;
  if (!address)
    flyDeviceFail(device.ptr, simulator ? "the simulator has no room for another buffer"
                                        : "only the simulator can borrow the host's memory");
  return address;
}

void flySimulatorSetCounting(FlyDevice device, bool counting) {
  Simulator *simulator = asSimulator(device);
  if (simulator && counting) {
    flySimStatsRelease(&simulator->stats);
    simulator->stats = (FlySimStats){0};
  }
  if (simulator)
    simulator->isCounting = counting;
}

void flySimulatorPrintCounts(FlyDevice device, FlyStringCallback callback, void *userData) {
  if (!asSimulator(device))
    return;
  FlyArena arena = {0};
  FlyText text = {&arena};
  flySimStatsPrint(&asSimulator(device)->stats, &text);
  callback((FlyString){flyTextString(&text), text.length}, userData);
  flyArenaRelease(&arena);
}

typedef void (*CountVisitor)(const FlyCount *, void *);

static void visitEach(const FlySimCounts *counts, FlyCount count, CountVisitor visit, void *data) {
  for (FlySimCounter counter = 0; counter < FLY_SIM_COUNTER_COUNT; ++counter) {
    count.name = flyStringFromCString(flySimCounterName(counter));
    count.value = counts->of[counter];
    if (count.value || count.scope == FlyCountTotal)
      visit(&count, data);
  }
}

void flySimulatorVisitCounts(FlyDevice device, CountVisitor visit, void *userData) {
  if (!asSimulator(device))
    return;
  const FlySimStats *stats = &asSimulator(device)->stats;
  visit(&(FlyCount){flyStringFromCString("workgroups"), stats->workgroups}, userData);
  visit(&(FlyCount){flyStringFromCString("waves"), stats->waves}, userData);
  visitEach(&stats->total, (FlyCount){.scope = FlyCountTotal}, visit, userData);
  for (size_t i = 0; i < stats->lineCount; ++i) {
    FlySourceLocation at = stats->lines[i].location;
    FlyCount line = {.scope = FlyCountOfLine,
                     .file = flyStringFromCString(at.file ? at.file : ""),
                     .line = at.line};
    visitEach(&stats->lines[i].counts, line, visit, userData);
  }
  for (size_t i = 0; i < stats->bufferCount; ++i)
    visitEach(&stats->buffers[i].counts,
              (FlyCount){.scope = FlyCountOfBuffer, .buffer = stats->buffers[i].address}, visit,
              userData);
}
