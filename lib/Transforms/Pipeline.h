// The text of the pipeline, whole or in two parts.

#ifndef FLY_TRANSFORMS_PIPELINE_H
#define FLY_TRANSFORMS_PIPELINE_H

#include "Atoms/Chip.h"
#include "Support/Arena.h"

// For AMD's chips, MLIR's own conversions are seldom needed, but setting them up and loading their
// dialects takes a while. So a caller may run the usual passes, and the remaining ones only if a
// gpu.module then has no data layout. NVIDIA's pipeline is always whole.
typedef enum FlyPipelinePart {
  FLY_WHOLE_PIPELINE,
  FLY_USUAL_PASSES,
  FLY_REMAINING_PASSES,
} FlyPipelinePart;

const char *flyPipelineFor(FlyArena *arena, const FlyChip *chip, FlyPipelinePart part);

#endif
