// What a compiled kernel takes of the chip, and what its loops are made of.

#ifndef FLY_TARGET_REPORT_H
#define FLY_TARGET_REPORT_H

#include "Atoms/Chip.h"

// Appends the report on every kernel in `assembly`, which comes from flyTargetEmitAssembly.
void flyTargetWriteReport(const char *assembly, const FlyChip *chip, bool json, FlyText *out);

#endif
