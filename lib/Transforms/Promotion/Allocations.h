// Finds the register allocations that can become SSA values: those reached only by loads and stores
// at constant offsets, and written only within control flow that promotion can thread values
// through.

#ifndef FLY_TRANSFORMS_PROMOTION_ALLOCATIONS_H
#define FLY_TRANSFORMS_PROMOTION_ALLOCATIONS_H

#include "Transforms/Common/Ir.h"

// An allocation is a row of equal cells, small enough that no access splits one.
typedef struct FlyAllocation {
  MlirOperation op;
  size_t number; // counts from 0, in program order
  FlyNumber cell;
  int64_t cellCount;
} FlyAllocation;

typedef struct FlyAccess {
  const FlyAllocation *allocation;
  bool stores;
  int64_t first, count; // in cells; a count of 0 marks the allocating op itself
} FlyAccess;

typedef struct FlyAllocations {
  FLY_ARRAY(const FlyAllocation *) list;
  FlyMap accesses; // by op
} FlyAllocations;

// False, after an error, if an access lies outside its allocation.
bool flyFindAllocations(FlyArena *arena, MlirOperation root, bool onHostToo, FlyAllocations *found);
// Whether values can be added to those that the op's regions take and yield.
bool flyCarriesThroughRegions(MlirOperation op);

#endif
