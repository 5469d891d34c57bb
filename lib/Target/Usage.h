// The resources and loops of each kernel, read from LLVM's assembly.

#ifndef FLY_TARGET_USAGE_H
#define FLY_TARGET_USAGE_H

#include "Atoms/Chip.h"
#include "Support/Array.h"

typedef enum FlyInstructionClass {
  FLY_CLASS_MATRIX,
  FLY_CLASS_VECTOR_ALU,
  FLY_CLASS_SCALAR,
  FLY_CLASS_LDS_READ,
  FLY_CLASS_LDS_WRITE,
  FLY_CLASS_GLOBAL_LOAD,
  FLY_CLASS_GLOBAL_STORE,
  FLY_CLASS_LOAD_TO_LDS,
  FLY_CLASS_WAIT,
  FLY_CLASS_BARRIER,
  FLY_CLASS_ACCVGPR_MOVE,
  FLY_CLASS_SCRATCH,
  FLY_CLASS_OTHER,
  FLY_CLASS_COUNT,
} FlyInstructionClass;

// The instructions of a loop do not include those of the loops inside it.
typedef struct FlyLoopUsage {
  const char *label;
  unsigned depth, instructions;
  unsigned mix[FLY_CLASS_COUNT];
} FlyLoopUsage;

typedef struct FlyKernelUsage {
  const char *name;
  unsigned vgprs, agprs, sgprs;
  unsigned allVectorRegisters; // with the gap that aligns the AGPRs
  unsigned vgprSpills, sgprSpills;
  unsigned scratchBytes; // for each lane
  unsigned ldsBytes;     // without what a launch adds
  unsigned maxWorkgroupSize;
  unsigned instructions;
  FLY_ARRAY(FlyLoopUsage) loops;
} FlyKernelUsage;

typedef FLY_ARRAY(FlyKernelUsage) FlyKernelUsages;

FlyKernelUsages flyReadKernelUsage(FlyArena *arena, const char *assembly);

#endif
