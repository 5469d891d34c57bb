// Which AMDGPU intrinsics each chip has, and in which forms.

#ifndef FLY_TARGET_INTRINSICTABLE_H
#define FLY_TARGET_INTRINSICTABLE_H

#include "Atoms/Chip.h"

// An intrinsic may have several rows, for different chips or types. Patterns are those of
// flyPatternMatches.
typedef struct FlyIntrinsicRow {
  const char *name; // a pattern, without "llvm.amdgcn." and without types
  FlyChipSet chips;
  // A pattern for the types in an overloaded name. Other types are an error, unless it starts with
  // `?`: then they are merely unknown.
  const char *types;
  // The values that arguments may take, counted from 0, as in "2=1,2,4 5=0..4095".
  const char *immediates;
} FlyIntrinsicRow;

// Ends with a row without a name.
extern const FlyIntrinsicRow flyIntrinsicRows[];

#endif
