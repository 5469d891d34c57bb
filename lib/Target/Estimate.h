// What llvm-mca makes of a kernel's code. These are estimates, and never measurements.

#ifndef FLY_TARGET_ESTIMATE_H
#define FLY_TARGET_ESTIMATE_H

#include "Target/Usage.h"

// Sets the estimate of each loop, and if asked that of the code outside loops. Where LLVM has no
// model of the chip or of an instruction, an estimate stays unknown.
void flyEstimateCycles(FlyKernelUsages kernels, const FlyChip *chip, bool outsideLoops);

#endif
