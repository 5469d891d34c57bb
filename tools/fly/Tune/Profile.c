// Finds how often each part of the machine code runs. The blocks of the optimised IR get names,
// which LLVM repeats in the assembly, and their last instructions get source lines of their own,
// by which the simulator counts.

#include "Runtime/Device.h"
#include "Runtime/Image.h"
#include "Sim/Sim.h"
#include "Target/CodeGen.h"
#include "Target/Estimate.h"
#include "Target/Ir.h"
#include "fly/Tune/Tune.h"

#include <llvm-c/DebugInfo.h>
#include <math.h>
#include <stdlib.h>

enum { FIRST_BLOCK_LINE = 1 << 24 };
#define BLOCK_PREFIX "counted"

typedef struct Module {
  FlySimModule *simulated;
  FlyKernelUsages kernels;
  size_t blockCount;
} Module;

static struct {
  FlyDeviceKind kind;
  const FlyChip *chip;
  uint64_t sample;
  double *cycles;
  FlyArena arena;
} profile;

static size_t markBlocks(LLVMModuleRef module) {
  size_t count = 0;
  FlyIrValues functions = flyIrFunctions(&profile.arena, module);
  FLY_FOR_EACH (function, functions) {
    LLVMMetadataRef scope = LLVMGetSubprogram(*function);
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(*function); block && scope;
         block = LLVMGetNextBasicBlock(block), ++count) {
      // The dot keeps apart the digits that LLVM adds to the name of a copy.
      const char *name = flyFormat(&profile.arena, BLOCK_PREFIX "%zu.", count);
      LLVMSetValueName2(LLVMBasicBlockAsValue(block), name, strlen(name));
      LLVMInstructionSetDebugLoc(LLVMGetBasicBlockTerminator(block),
                                 LLVMDIBuilderCreateDebugLocation(LLVMGetModuleContext(module),
                                                                  FIRST_BLOCK_LINE + count, 0,
                                                                  scope, NULL));
    }
  }
  return count;
}

// Nothing here is freed: the process ends with its candidate.
static void *load(FlyDeviceState *device, FlyString image) {
  FlyDiagnosticSink sink = flyDeviceSink(device);
  const FlyChip *chip = profile.chip;
  LLVMModuleRef simulated = flyImageReadIr(LLVMContextCreate(), image, "", sink);
  if (!simulated || !flyTargetPrepare(simulated, chip, sink) ||
      !flyTargetOptimize(simulated, chip, sink))
    return NULL;
  Module *module = FLY_NEW(&profile.arena, Module);
  module->blockCount = markBlocks(simulated);
  FlyText assembly = {&profile.arena};
  if (!flyTargetEmitAssembly(LLVMCloneModule(simulated), chip, sink, &assembly))
    return NULL;
  module->kernels = flyReadKernelUsage(&profile.arena, flyTextString(&assembly), chip);
  flyEstimateCycles(module->kernels, chip, true);
  module->simulated = flySimModuleLoad(simulated, chip->name, sink);
  return module->simulated ? module : NULL;
}

static void unload(FlyDeviceState *device, void *module) {
  (void)device;
  flySimModuleDestroy(((Module *)module)->simulated);
}

static const FlyKernelUsage *usageOf(const Module *module, const char *name) {
  FLY_FOR_EACH (kernel, module->kernels)
    if (!strcmp(kernel->name, name))
      return kernel;
  return NULL;
}

static void *findKernel(FlyDeviceState *device, void *module, const char *name) {
  if (usageOf(module, name) && flySimModuleFindKernel(((Module *)module)->simulated, name))
    return module;
  flyDeviceFail(device, "the module has no kernel '%s'", name);
  return NULL;
}

// One from each of `sample` equal runs. Its place in the run varies, or else all might lie on one
// edge of the grid.
static bool isSampled(uint64_t cluster, uint64_t clusters) {
  if (clusters <= profile.sample)
    return true;
  uint64_t length = (clusters + profile.sample - 1) / profile.sample, run = cluster / length;
  double goldenRatio = (1 + sqrt(5)) / 2;
  return cluster % length == (uint64_t)(fmod((double)run * goldenRatio + 0.5, 1) * (double)length);
}

typedef struct Runs {
  double *ofBlock;
  size_t blockCount;
} Runs;

static double runsOf(void *userData, const char *block) {
  const Runs *runs = userData;
  if (strncmp(block, BLOCK_PREFIX, strlen(BLOCK_PREFIX)) != 0)
    return -1;
  char *end;
  size_t number = strtoul(block + strlen(BLOCK_PREFIX), &end, 10);
  return number < runs->blockCount && !strcmp(end, ".") ? runs->ofBlock[number] : -1;
}

// A kernel's first block comes first, and each wave runs it once.
static Runs runsPerWave(const FlySimStats *stats, size_t blockCount) {
  Runs runs = {FLY_NEW_ARRAY(&profile.arena, double, blockCount), blockCount};
  double waves = 0;
  for (size_t i = 0; i < stats->lineCount; ++i) {
    size_t number = (size_t)stats->lines[i].location.line - FIRST_BLOCK_LINE;
    if (number < blockCount)
      runs.ofBlock[number] = (double)stats->lines[i].counts.of[FLY_SIM_INSTRUCTIONS];
  }
  for (size_t number = 0; number < blockCount; ++number) {
    waves = waves > 0 ? waves : runs.ofBlock[number];
    runs.ofBlock[number] /= fmax(waves, 1);
  }
  return runs;
}

static bool launchKernel(FlyDeviceState *device, void *native, const char *name,
                         const FlyLaunch *launch, void *const *arguments, size_t argumentCount) {
  const Module *module = native;
  FlySimStats stats = {0};
  FlySimLaunch run = {.dynamicLdsBytes = launch->dynamicLdsBytes,
                      .arguments = arguments,
                      .argumentCount = argumentCount,
                      .threads = 1,
                      .stats = &stats,
                      .picks = isSampled};
  memcpy(run.grid, launch->grid, sizeof run.grid);
  memcpy(run.block, launch->block, sizeof run.block);
  memcpy(run.cluster, launch->cluster, sizeof run.cluster);
  if (!flySimLaunch(flySimModuleFindKernel(module->simulated, name), flySimulatorMemory(device),
                    &run, flyDeviceSink(device)))
    return false;
  Runs runs = runsPerWave(&stats, module->blockCount);
  *profile.cycles += flyLaunchCycles(usageOf(module, name), profile.chip, launch, runsOf, &runs);
  flySimStatsRelease(&stats);
  return true;
}

void flyProfileLaunches(FlyDevice simulator, uint64_t sample, double *cycles) {
  FlyDeviceState *device = simulator.ptr;
  profile.chip = flyChipFind(device->chip, strlen(device->chip));
  profile.sample = sample;
  profile.cycles = cycles;
  profile.kind = *device->kind;
  profile.kind.load = load;
  profile.kind.unload = unload;
  profile.kind.findKernel = findKernel;
  profile.kind.launch = launchKernel;
  device->kind = &profile.kind;
}
