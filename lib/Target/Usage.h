// The resources and loops of each kernel, read from LLVM's assembly or PTX.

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

typedef struct FlyInstruction {
  const char *name, *operands;
  FlyInstructionClass class;
  const char *block; // the name of the block of LLVM IR that it comes from; null if it has none
} FlyInstruction;

// In clock cycles, for one pass of one wave that has a SIMD to itself.
typedef struct FlyEstimate {
  unsigned cycles;                     // 0 if unknown
  unsigned matrixCycles, vectorCycles; // for which those units are busy
} FlyEstimate;

// A loop without the loops inside it, or with depth 0 the code outside all loops.
typedef struct FlyRegion {
  const char *label;
  unsigned depth;
  unsigned mix[FLY_CLASS_COUNT];
  FLY_ARRAY(FlyInstruction) code;
  FlyEstimate estimate;
} FlyRegion;

typedef struct FlyKernelUsage {
  const char *name;
  unsigned vgprs, agprs, sgprs;
  unsigned allVectorRegisters; // with the gap that aligns the AGPRs
  unsigned vgprSpills, sgprSpills;
  unsigned scratchBytes; // for each lane
  unsigned ldsBytes;     // without what a launch adds
  unsigned maxWorkgroupSize;
  unsigned instructions;
  // For PTX, why the registers, spills and scratch bytes are unknown; null if they are known.
  const char *whyNoRegisters;
  bool isRefused; // by ptxas
  FlyRegion outside;
  FLY_ARRAY(FlyRegion) loops;
} FlyKernelUsage;

typedef FLY_ARRAY(FlyKernelUsage) FlyKernelUsages;

FlyKernelUsages flyReadKernelUsage(FlyArena *arena, const char *assembly, const FlyChip *chip);

typedef struct FlyOccupancy {
  unsigned wavesPerSimd; // 0 if unknown
  const char *limit;
} FlyOccupancy;

// Scalar registers are left out, and so is the rule that only whole workgroups are resident.
FlyOccupancy flyFindOccupancy(const FlyKernelUsage *kernel, const FlyChip *chip);

#endif
