#include "Target/Usage.h"

#include "Target/Regions.h"

FlyKernelUsages flyReadKernelUsage(FlyArena *arena, const char *assembly, const FlyChip *chip) {
  return (flyIsNvidia(chip) ? flyReadPtxUsage : flyReadAmdUsage)(arena, assembly);
}

static unsigned divideUp(unsigned value, unsigned divisor) {
  return (value + divisor - 1) / divisor;
}

FlyOccupancy flyFindOccupancy(const FlyKernelUsage *kernel, const FlyChip *chip) {
  enum { SIMDS_PER_POOL = 4, RESERVED_BY_CUDA = 1024 };
  if (kernel->whyNoRegisters)
    return (FlyOccupancy){0};
  FlyOccupancy occupancy = {chip->maxWavesPerSimd, "the chip"};
  unsigned granules = divideUp(kernel->allVectorRegisters, chip->registerGranule);
  unsigned byRegisters = granules ? chip->registerFile / (granules * chip->registerGranule) : ~0u;
  if (byRegisters < occupancy.wavesPerSimd)
    occupancy = (FlyOccupancy){byRegisters, "registers"};
  if (kernel->ldsBytes) {
    unsigned bytes = kernel->ldsBytes + (flyIsNvidia(chip) ? RESERVED_BY_CUDA : 0);
    unsigned allocated = divideUp(bytes, chip->ldsGranule) * chip->ldsGranule;
    unsigned waves =
        chip->ldsPoolBytes / allocated * divideUp(kernel->maxWorkgroupSize, chip->waveSize);
    unsigned byLds = waves < SIMDS_PER_POOL ? 1 : waves / SIMDS_PER_POOL;
    if (byLds < occupancy.wavesPerSimd)
      occupancy = (FlyOccupancy){byLds, "LDS"};
  }
  return occupancy;
}
