// The layouts in shared memory that Hopper's tensor copy engine and wgmma can follow.

#include "Dialect/Calls.h"
#include "Dialect/Rules.h"

#include <inttypes.h>

// The swizzles permute runs of 16 bytes, by the number of the 128-byte line.
enum { RUN_BYTES = 16, LINE_BYTES = 128, GROUP_ROWS = 8 };

// The bytes of the rows whose runs are permuted: 32, 64 or 128; 0 for a plain layout.
static int64_t swizzleBytes(FlyAlgebra *alg, const FlyFunction *f, FlyNumber element) {
  if (f->kind == FLY_PLAIN_FUNCTION)
    return 0;
  bool isSwizzled = f->inner->kind == FLY_SWIZZLE_FUNCTION &&
                    f->outer->kind == FLY_PLAIN_FUNCTION && flyIsInteger(f->offset);
  FlySwizzle swizzle = f->inner->swizzle;
  if (isSwizzled && swizzle.mask == 0)
    return 0;
  int base = __builtin_ctz(8 * RUN_BYTES / element.bits);
  if (isSwizzled && swizzle.mask <= 3 && swizzle.base == base && swizzle.shift == 3)
    return RUN_BYTES << swizzle.mask;
  return flyRefuse(alg, "the chip cannot follow %s; for %s its swizzles are S<1,%d,3> to S<3,%d,3>",
                   flyFunctionText(alg->arena, f), flyNumberText(alg->arena, element), base, base);
}

// A swizzled layout counts from its pointer, and the chip from address 0.
static bool checkPlacement(FlyAlgebra *alg, const FlyValue *tile, int64_t swizzle,
                           int64_t alignment) {
  int64_t needed = swizzle ? GROUP_ROWS * swizzle : alignment;
  if (tile->address.swizzle.mask)
    return flyRefuse(alg, "needs the swizzle in the layout, not in the pointer");
  if (tile->address.alignment % needed)
    return flyRefuse(alg,
                     "needs shared memory that is aligned to %" PRId64 " bytes, but only %" PRId64
                     " are proven",
                     needed, tile->address.alignment);
  const FlyTuple *offset = tile->function->offset;
  return !offset || offset->n.value % (8 * alignment / tile->number.bits) == 0 ||
         flyRefuse(alg, "needs a tile whose offset is known to be a multiple of %" PRId64 " bytes",
                   alignment);
}

const FlyValue *flyUnswizzledStart(FlyAlgebra *alg, const FlyValue *tile) {
  const FlyValue *pointer = flyIteratorOf(alg, tile);
  return tile->function->offset ? flyValueAdvance(alg, pointer, tile->function->offset) : pointer;
}

static bool liesAs(FlyAlgebra *alg, const FlyLayout *layout, const FlyLayout *expected) {
  return flyTupleSame(flyTupleUnwrap(flyLayoutCoalesce(alg, layout, NULL)),
                      flyTupleUnwrap(flyLayoutCoalesce(alg, expected, NULL)));
}

//===-- The tensor copy engine ------------------------------------------------------------------===

static const FlyLayout *rowMajorBox(FlyAlgebra *alg, const FlyAtomOp *op) {
  FlyModes modes = {0};
  int64_t stride = 1;
  for (int64_t i = 0; i < op->rank; ++i)
    stride *= op->box[i];
  for (int64_t i = 0; i < op->rank; ++i)
    FLY_PUSH(alg->arena, modes, flyConstantLayout(alg, op->box[i], stride /= op->box[i]));
  return flyTupleOrMode(alg, modes);
}

static bool checkElement(FlyAlgebra *alg, FlyNumber element) {
  return (flyIsPowerOfTwo(element.bits) && element.bits >= 8 && element.bits <= 64) ||
         flyRefuse(alg, "the tensor copy engine moves elements of 1, 2, 4 or 8 bytes");
}

static bool checkBox(FlyAlgebra *alg, const FlyAtomOp *op, const FlyFunction *tile,
                     FlyNumber element) {
  int64_t rowBytes = op->box[op->rank - 1] * element.bits / 8;
  if (swizzleBytes(alg, tile, element) != op->swizzle ||
      !liesAs(alg, tile->plain, rowMajorBox(alg, op)))
    return flyRefuse(alg, "%s needs its tile laid out as %s, %s, not as %s",
                     flyAtomOpText(alg->arena, op), flyTupleText(alg->arena, rowMajorBox(alg, op)),
                     op->swizzle ? "under that swizzle" : "with no swizzle",
                     flyFunctionText(alg->arena, tile));
  return (op->swizzle ? rowBytes == op->swizzle : rowBytes % RUN_BYTES == 0) ||
         flyRefuse(alg, "the tile's rows have %" PRId64 " bytes, but must have %s%" PRId64,
                   rowBytes, op->swizzle ? "the swizzle's " : "a multiple of ",
                   op->swizzle ? op->swizzle : RUN_BYTES);
}

void flyRuleMakeTmaAtom(FlyCall *call) {
  FlyAlgebra *alg = call->alg;
  const FlyValue *tensor = flyOperand(call, 0);
  const FlyFunction *tile = flyOperand(call, 1)->function;
  if (!flyCheckPlain(alg, tensor) || !checkElement(alg, tensor->number))
    return;
  const FlyLayout *layout = tensor->function->plain;
  FlyAtomOp op = {FLY_TMA, .rank = flyRank(layout),
                  .swizzle = swizzleBytes(alg, tile, tensor->number)};
  FlyModes leaves = flyLeaves(alg, layout);
  if (tensor->address.space != FLY_GLOBAL || tensor->address.swizzle.mask || op.rank == 0 ||
      op.rank > FLY_TDM_MAX_RANK || layout->leaves != op.rank ||
      !flyStrideIs(leaves.items[op.rank - 1], 1))
    flyRefuse(alg, "needs a global tensor with up to %d flat modes, the last of stride 1",
              FLY_TDM_MAX_RANK);
  else if (flyRank(tile->plain) != op.rank || !tile->isStatic)
    flyRefuse(alg, "needs a static tile with a mode for each of the tensor's");
  for (unsigned i = 0; i < op.rank && !alg->error; ++i) {
    op.box[i] = flySize(alg, flyMode(tile->plain, i)).value;
    if (op.box[i] < 1 || op.box[i] > FLY_TMA_MAX_EXTENT || !flyIsInteger(leaves.items[i]->stride))
      flyRefuse(alg, "needs integer strides, and a tile whose extents are from 1 to %d",
                FLY_TMA_MAX_EXTENT);
  }
  if (!alg->error && checkBox(alg, &op, tile, tensor->number))
    flyReturn(call, flyValueKeep(alg, (FlyValue){FLY_COPY_ATOM,
                                                 .op = flyArenaCopy(alg->arena, &op, sizeof op),
                                                 .valueBits = tensor->number.bits}));
}

static bool isBoxOfCoordinates(FlyAlgebra *alg, const FlyAtomOp *op, const FlyValue *coordinates) {
  const FlyTuple *start = coordinates->tuple;
  const FlyLayout *identity = flyLayoutIdentity(alg, flyLayoutShape(alg, rowMajorBox(alg, op)));
  return coordinates->function->kind == FLY_PLAIN_FUNCTION && start->leaves == op->rank &&
         flyRank(start) == op->rank && liesAs(alg, coordinates->function->plain, identity);
}

FlyTmaPlan flyPlanTmaCopy(FlyCall *call) {
  FlyAlgebra *alg = call->alg;
  const FlyValue *atom = flyOperand(call, 0);
  bool loads = flyOperand(call, 1)->kind == FLY_COORD_TENSOR;
  FlyTmaPlan plan = {flyOperand(call, loads ? 1 : 2), flyOperand(call, loads ? 2 : 1)};
  if (plan.coordinates->kind != FLY_COORD_TENSOR || plan.tile->kind != FLY_MEMREF ||
      plan.tile->address.space != FLY_SHARED || call->operands.count > 3)
    flyRefuse(alg,
              "this atom copies between a coordinate tensor and shared memory, with no predicate");
  else if (plan.tile->number.bits != atom->valueBits)
    flyRefuse(alg, "the atom moves elements of %" PRId64 " bits, not of %s", atom->valueBits,
              flyNumberText(alg->arena, plan.tile->number));
  else if (!isBoxOfCoordinates(alg, atom->op, plan.coordinates))
    flyRefuse(
        alg,
        "needs the coordinates of one box of %s, starting from an integer for each of its modes",
        flyAtomOpText(alg->arena, atom->op));
  else if (checkElement(alg, plan.tile->number) &&
           checkBox(alg, atom->op, plan.tile->function, plan.tile->number))
    checkPlacement(alg, plan.tile, atom->op->swizzle, LINE_BYTES);
  return plan;
}

//===-- wgmma -----------------------------------------------------------------------------------===

// An input is made of blocks of 8 rows and 16 bytes. The descriptor says how far apart they lie.
int64_t flyMatrixDescriptor(FlyAlgebra *alg, const FlyAtomOp *op, FlyMmaOperand role,
                            const FlyValue *values) {
  enum { RUN = 8, LEADING_FIELD = 16, STRIDE_FIELD = 32, SWIZZLE_FIELD = 62, FARTHEST = 1 << 17 };
  const FlyLayout *layout = values->function->plain;
  int64_t rows = op->extents[role], down = 0, across = 0;
  if (values->address.space != FLY_SHARED || !flyNumberSame(values->number, op->operands[role]) ||
      !layout->isStatic || !flyIntIs(flySize(alg, layout), rows * op->extents[2]))
    return flyRefuse(
        alg,
        "operand %c must give each call %" PRId64 "x%" PRId64 " elements of %s in shared memory",
        "ab"[role], rows, op->extents[2], flyNumberText(alg->arena, op->operands[role]));
  int64_t swizzle = swizzleBytes(alg, values->function, values->number);
  if (rows > GROUP_ROWS)
    flyLayoutOffsetAt(layout, GROUP_ROWS, &down);
  flyLayoutOffsetAt(layout, RUN * rows, &across);
  const FlyLayout *expected =
      flyPair(alg,
              flyPair(alg, flyConstantLayout(alg, GROUP_ROWS, swizzle ? swizzle / 2 : RUN),
                      flyConstantLayout(alg, rows / GROUP_ROWS, down)),
              flyPair(alg, flyConstantLayout(alg, RUN, 1),
                      flyConstantLayout(alg, 2, swizzle ? RUN : across)));
  if (!liesAs(alg, layout, expected) || down % (swizzle ? GROUP_ROWS * swizzle / 2 : RUN) ||
      across % RUN || down < 0 || down >= FARTHEST || across < 0 || across >= FARTHEST)
    return flyRefuse(alg,
                     "wgmma cannot follow %s as operand %c: k must be consecutive, in groups of 8 "
                     "rows that are %s apart",
                     flyFunctionText(alg->arena, values->function), "ab"[role],
                     swizzle ? "the swizzle's width" : "16 bytes");
  checkPlacement(alg, values, swizzle, RUN_BYTES);
  uint64_t mode = swizzle == 128 ? 1 : swizzle == 64 ? 2 : swizzle == 32 ? 3 : 0;
  return (int64_t)((uint64_t)across / RUN << LEADING_FIELD | (uint64_t)down / RUN << STRIDE_FIELD |
                   mode << SWIZZLE_FIELD);
}
