#include "Transforms/Promotion/Allocations.h"

#include <inttypes.h>

// A pointer or an access, at so many bits from the start of its allocation.
typedef struct Place {
  MlirOperation op;
  int64_t bit;
} Place;
typedef FLY_ARRAY(Place) Places;

bool flyCarriesThroughRegions(MlirOperation op) {
  static const char *const known[] = {
      "scf.for", "scf.if", "scf.while", "scf.index_switch", "scf.execute_region", NULL};
  return flyOpIsOneOf(op, known);
}

static bool hasKnownBranches(FlyArena *arena, FlyMap *answers, MlirRegion region) {
  static const bool yes = true, no = false;
  const bool *answer = flyMapGet(answers, flyPointerKey(region.ptr));
  if (answer)
    return *answer;
  answer = &yes;
  FLY_FOR_EACH_BLOCK (block, region) {
    MlirOperation end = mlirBlockGetTerminator(block);
    for (intptr_t i = 0, first, count; end.ptr && i < mlirOperationGetNumSuccessors(end); ++i)
      if (!flyShimSuccessorOperands(end, i, &first, &count))
        answer = &no;
  }
  flyMapSet(arena, answers, flyPointerKey(region.ptr), answer);
  return *answer;
}

static MlirRegion regionOf(MlirOperation op) {
  return mlirBlockGetParentRegion(mlirOperationGetBlock(op));
}

static bool canCarryOut(FlyArena *arena, FlyMap *regions, MlirOperation store, MlirRegion home) {
  for (MlirOperation op = store; hasKnownBranches(arena, regions, regionOf(op));) {
    if (regionOf(op).ptr == home.ptr)
      return true;
    op = mlirOperationGetParentOperation(op);
    if (!flyCarriesThroughRegions(op))
      break;
  }
  return false;
}

static bool constantOffset(MlirValue tuple, int64_t *offset) {
  const FlyTuple *leaf = flyTypeOf(tuple)->tuple;
  *offset = leaf->n.value;
  return leaf->isStatic || (flyOpCodeOf(flyDefiningOp(tuple)) == FLY_OP_MAKE_INT_TUPLE &&
                            flyIsConstant(flyOperandAt(flyDefiningOp(tuple), 0), offset));
}

// False if the allocation is used in any other way than by such accesses.
static bool findAccesses(FlyArena *arena, FlyMap *regions, MlirOperation allocation,
                         Places *accesses) {
  Places pointers = {0};
  FLY_PUSH(arena, pointers, {allocation, 0});
  while (pointers.count) {
    Place place = pointers.items[--pointers.count];
    const FlyValue *type = flyTypeOf(flyResultOf(place.op));
    if (type->address.swizzle.mask)
      return false;
    FLY_FOR_EACH_USE (use, flyResultOf(place.op)) {
      Place next = {mlirOpOperandGetOwner(use), place.bit};
      FlyOpCode code = flyOpCodeOf(next.op);
      int64_t offset = 0;
      if (code == FLY_OP_PTR_LOAD ||
          (code == FLY_OP_PTR_STORE && canCarryOut(arena, regions, next.op, regionOf(allocation))))
        FLY_PUSH(arena, *accesses, next);
      else if (code == FLY_OP_RECAST_ITER ||
               (code == FLY_OP_ADD_OFFSET && constantOffset(flyOperandAt(next.op, 1), &offset) &&
                flyFoldArith(FLY_MUL, offset, flyMemoryBits(type->number), &offset) &&
                flyFoldArith(FLY_ADD, next.bit, offset, &next.bit)))
        FLY_PUSH(arena, pointers, next);
      else
        return false;
    }
  }
  return true;
}

static bool isStore(MlirOperation access) { return mlirOperationGetNumResults(access) == 0; }

static FlyNumber accessedType(MlirOperation access) {
  return flyNumberOf(isStore(access) ? flyOperandAt(access, 0) : flyResultOf(access));
}

static int64_t accessedBits(MlirOperation access) {
  FlyNumber type = accessedType(access);
  return flyMemoryBits(type) * flyLaneCount(type);
}

// False after an error. An allocation that has to stay in memory is simply not added.
static bool addAllocation(FlyArena *arena, MlirOperation op, Places accesses,
                          FlyAllocations *found) {
  FlyNumber element = flyStorageOf(flyTypeOf(flyResultOf(op))->number);
  int64_t elementBits = flyMemoryBits(element), cellBits = elementBits;
  int64_t size = flyAllocationEntry(op, "allocSize"), totalBits = size * elementBits;
  FLY_FOR_EACH (access, accesses) {
    if (access->bit < 0 || access->bit > totalBits - accessedBits(access->op))
      return flyOpError(access->op,
                        "reaches outside its %" PRId64 " registers, from element %" PRId64, size,
                        access->bit / elementBits);
    // An i1 has a byte in memory but one bit as a value, so it cannot be recast.
    if ((accessedType(access->op).bits == 1) != (element.bits == 1))
      return true;
    cellBits = flyGcd(cellBits, flyGcd(access->bit, accessedBits(access->op)));
  }
  if (totalBits / cellBits > FLY_MAX_LANES)
    return true;

  FlyAllocation *allocation = FLY_NEW(arena, FlyAllocation);
  *allocation = (FlyAllocation){
      op, found->list.count, cellBits == elementBits ? element : flyIntNumber((unsigned)cellBits),
      totalBits / cellBits};
  FLY_PUSH(arena, found->list, allocation);
  flyMapSet(arena, &found->accesses, flyPointerKey(op.ptr),
            flyArenaCopy(arena, &(FlyAccess){allocation}, sizeof(FlyAccess)));
  FLY_FOR_EACH (place, accesses) {
    FlyAccess access = {allocation, isStore(place->op), place->bit / cellBits,
                        accessedBits(place->op) / cellBits};
    flyMapSet(arena, &found->accesses, flyPointerKey(place->op.ptr),
              flyArenaCopy(arena, &access, sizeof access));
  }
  return true;
}

static bool allocatesRegisters(MlirOperation op, bool onHostToo) {
  return flyOpIs(op, "fly.make_ptr") && flyTypeOf(flyResultOf(op))->address.space == FLY_REGISTER &&
         flyAllocationEntry(op, "allocSize") > 0 &&
         (flyEnclosing(op, "gpu.module").ptr || (onHostToo && flyEnclosing(op, "func.func").ptr)) &&
         !flyOpIs(mlirOperationGetParentOperation(op), "gpu.module");
}

bool flyFindAllocations(FlyArena *arena, MlirOperation root, bool onHostToo,
                        FlyAllocations *found) {
  FlyMap regions = {0};
  FlyOpList ops = flyOpsIn(arena, root);
  FLY_FOR_EACH (op, ops) {
    Places accesses = {0};
    if (allocatesRegisters(*op, onHostToo) && findAccesses(arena, &regions, *op, &accesses) &&
        !addAllocation(arena, *op, accesses, found))
      return false;
  }
  return true;
}
