// Sorts a function's instructions into its loops, by the comments that LLVM writes for any back
// end.

#ifndef FLY_TARGET_REGIONS_H
#define FLY_TARGET_REGIONS_H

#include "Support/Map.h"
#include "Target/Usage.h"

typedef struct FlyRegionReader {
  FlyArena *arena;
  const char *labelPrefix; // what comes before "BB0_3" in a label
  FlyKernelUsage function; // being read; it may turn out not to be a kernel
  FlyMap loopNumbers;      // from a header block's number to 1 + its index in function.loops
  size_t loop;             // likewise for the current block; 0 outside loops
  const char *label;       // of the current block, without the prefix
  const char *block;       // its name in LLVM IR
} FlyRegionReader;

// What follows `prefix`, or null if the text does not start with it.
static inline const char *flyAfter(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

// Takes note of the line's label and comments, which `marker` starts, and cuts the comments off.
// The result is the last of them, or empty.
const char *flyReadRegionMarks(FlyRegionReader *reader, char *line, const char *marker);
void flyAddInstruction(FlyRegionReader *reader, const char *name, const char *operands,
                       FlyInstructionClass class);

// The readers behind flyReadKernelUsage, in AmdUsage.c and PtxUsage.c.
FlyKernelUsages flyReadAmdUsage(FlyArena *arena, const char *assembly);
FlyKernelUsages flyReadPtxUsage(FlyArena *arena, const char *ptx);

// Ptxas.c. Sets what only NVIDIA's assembler knows of each kernel, or else why that is unknown.
void flyAskPtxas(FlyArena *arena, const char *ptx, FlyKernelUsages kernels);

#endif
