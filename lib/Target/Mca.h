// llvm-mca as a function, for which it has no C API. It may abort, and writes warnings to standard
// error.

#ifndef FLY_TARGET_MCA_H
#define FLY_TARGET_MCA_H

#include <llvm-c/TargetMachine.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// Cycles are those of LLVM's scheduling model.
typedef struct FlyMcaJob {
  const char *source; // `count` instructions
  size_t count;
  unsigned iterations;
  // For each instruction, the cycles that it holds its unit. One that is given replaces the
  // model's, and is then spent on `unit`; a 0 is replaced by the model's.
  unsigned *holds;
  const char *unit;
  unsigned *ends; // receives the cycle in which each iteration issues its last instruction
} FlyMcaJob;

// False if LLVM cannot read or model an instruction, or if its model stalls.
bool flyRunMca(LLVMTargetMachineRef handle, const FlyMcaJob *job);

#ifdef __cplusplus
}
#endif

#endif
