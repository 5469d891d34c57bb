// Rules of the ops on pointers and tensors.

#include "Dialect/Rules.h"

#include <inttypes.h>

enum { MAX_REGISTER_ELEMENTS = 1 << 20, DYNAMIC_SHARED_ALIGNMENT = 1024 };

bool flyCheckReach(FlyAlgebra *alg, const FlyValue *view) {
  FlySpace space = view->address.space;
  if (view->kind != FLY_MEMREF || (space != FLY_BUFFER && space != FLY_SHARED))
    return true;
  int64_t span = flyLayoutKnownSpan(view->function->plain);
  return span < ((int64_t)8 << 32) / flyMemoryBits(view->number) ||
         flyRefuse(alg, "the view spans %" PRId64 " elements, beyond the 32-bit byte offset of %s",
                   span + (span < INT64_MAX), space == FLY_BUFFER ? "a buffer" : "LDS");
}

void flyRuleMakeView(FlyCall *call) {
  const FlyValue *view =
      flyViewValue(call->alg, flyOperand(call, 0), flyOperand(call, 1)->function);
  flyCheckReach(call->alg, view);
  flyReturn(call, view);
}

const FlyValue *flyRegistersFor(FlyAlgebra *alg, FlyNumber element, const FlyLayout *layout) {
  FlyModes leaves = flyLeaves(alg, layout);
  FLY_FOR_EACH (leaf, leaves)
    if (!(*leaf)->isStatic || (*leaf)->n.value == 0 || (*leaf)->stride->n.value < 0 ||
        (*leaf)->stride->basis.length)
      flyRefuse(alg, "registers need constant, positive extents and integer strides from 0, not %s",
                flyTupleText(alg->arena, layout));
  if (flyLayoutKnownSpan(layout) >= MAX_REGISTER_ELEMENTS)
    flyRefuse(alg, "registers may hold %d elements at most", MAX_REGISTER_ELEMENTS);
  return flyViewValue(alg, flyPointerValue(alg, element, FLY_REGISTER),
                      flyPlainFunction(alg, layout));
}

void flyRuleFragmentLike(FlyCall *call) {
  const FlyValue *source = flyOperand(call, 0);
  FlyNumber element = call->attributes[0].present ? call->attributes[0].type : source->number;
  if (element.kind == FLY_NO_NUMBER || element.lanes) {
    flyRefuse(call->alg, "needs an integer or float element type");
    return;
  }
  flyReturn(call, flyRegistersFor(call->alg, element,
                                  flyLayoutFragment(call->alg, source->function->plain)));
}

void flyRuleAlloca(FlyCall *call) {
  const FlyValue *type = flyWrittenResult(call, FLY_MEMREF, "a memref");
  if (!type)
    return;
  FlyValue result = *flyRegistersFor(call->alg, type->number, flyOperand(call, 0)->function->plain);
  result.address.alignment = type->address.alignment;
  result.address.swizzle = type->address.swizzle;
  flyReturn(call, flyValueKeep(call->alg, result));
}

static void checkAllocation(FlyCall *call, unsigned attribute, int64_t most) {
  const char *name = strchr(call->op->attributes[attribute], '.') + 1;
  int64_t value = call->attributes[attribute].integer;
  if (!call->attributes[attribute].present)
    flyRefuse(call->alg, "needs the integer %s in dictAttrs", name);
  else if (value < 1 || value > most)
    flyRefuse(call->alg, "%s must be from 1 to %" PRId64 ", not %" PRId64, name, most, value);
  else if (call->operands.count)
    flyRefuse(call->alg, "takes no operands when it allocates");
}

static bool isDescriptor(const FlyCall *call) {
  static const unsigned widths[] = {16, 64, 32};
  if (call->operands.count != 4 || flyOperand(call, 0)->kind != FLY_POINTER ||
      flyOperand(call, 0)->address.space > FLY_GLOBAL)
    return false;
  for (size_t i = 1; i < 4; ++i)
    if (flyOperand(call, i)->kind != FLY_NUMBER ||
        !flyNumberSame(flyOperand(call, i)->number, flyIntNumber(widths[i - 1])))
      return false;
  return true;
}

void flyRuleMakePointer(FlyCall *call) {
  const FlyValue *type = flyWrittenResult(call, FLY_POINTER, "a pointer");
  if (!type)
    return;
  FlySpace space = type->address.space;
  // Without dictAttrs this is a valid op that cannot be lowered, as for the other spaces.
  bool sized = call->attributes[0].present || call->attributes[1].present;
  if (space == FLY_REGISTER && sized)
    checkAllocation(call, 0, MAX_REGISTER_ELEMENTS);
  if (space == FLY_SHARED && sized) {
    checkAllocation(call, 1, INT32_MAX);
    checkAllocation(call, 2, 1 << 16);
    if (!flyIsPowerOfTwo(call->attributes[2].integer))
      flyRefuse(call->alg, "allocAlign must be a power of two");
  }
  if (space == FLY_BUFFER && !isDescriptor(call))
    flyRefuse(call->alg, "needs a global pointer, an i16 stride, an i64 size and i32 flags");
  flyReturn(call, type);
}

void flyRuleDynamicShared(FlyCall *call) {
  FlyValue pointer = *flyPointerValue(call->alg, flyIntNumber(8), FLY_SHARED);
  pointer.address.alignment = DYNAMIC_SHARED_ALIGNMENT;
  flyReturn(call, flyValueKeep(call->alg, pointer));
}

static void checkNoBuffer(FlyCall *call, const FlyValue *pointer) {
  if (pointer->address.space == FLY_BUFFER)
    flyRefuse(call->alg, "has no meaning for a buffer pointer, which is a resource and an offset");
}

void flyRuleIntToPointer(FlyCall *call) {
  const FlyValue *type = flyWrittenResult(call, FLY_POINTER, "a pointer");
  if (!type)
    return;
  checkNoBuffer(call, type);
  flyReturn(call, type);
}

void flyRulePointerToInt(FlyCall *call) {
  FlySpace space = flyOperand(call, 0)->address.space;
  if (space != FLY_GLOBAL && space != FLY_SHARED)
    flyRefuse(call->alg, "needs a global or shared pointer");
  flyReturn(call, flyNumberValue(call->alg, flyIntNumber(space == FLY_SHARED ? 32 : 64)));
}

static void returnLlvmPointer(FlyCall *call, int64_t space) {
  flyReturn(call, flyValueKeep(call->alg, (FlyValue){FLY_LLVM_POINTER, .integer = {space}}));
}

void flyRuleToLlvmPointer(FlyCall *call) {
  checkNoBuffer(call, flyOperand(call, 0));
  if (call->attributes[0].integer < 0 || call->attributes[0].integer >= 1 << 24)
    flyRefuse(call->alg, "llvm_address_space is not an LLVM address space");
  returnLlvmPointer(call, call->attributes[0].integer);
}

void flyRuleExtractPointer(FlyCall *call) {
  const FlyValue *type = flyWrittenResult(call, FLY_LLVM_POINTER, "an !llvm.ptr");
  checkNoBuffer(call, flyOperand(call, 0));
  if (type)
    flyReturn(call, type);
}

void flyRuleBufferResource(FlyCall *call) {
  if (flyOperand(call, 0)->address.space != FLY_BUFFER)
    flyRefuse(call->alg, "needs a pointer in #fly_rocdl.buffer_desc");
  returnLlvmPointer(call, 8);
}

void flyRuleAddOffset(FlyCall *call) {
  flyReturn(call, flyValueAdvance(call->alg, flyOperand(call, 0), flyOperand(call, 1)->tuple));
}

void flyRuleApplySwizzle(FlyCall *call) {
  FlyValue pointer = *flyOperand(call, 0);
  FlyAddress *address = &pointer.address;
  address->swizzle = flyOperand(call, 1)->function->swizzle;
  int64_t run = (int64_t)1 << address->swizzle.base, bits = pointer.number.bits;
  int64_t least = flyDefaultAlignment(pointer.number);
  // FlyDSL takes the run to be elements, not bytes. That is harmless: accesses go by the swizzle.
  int64_t bytes = call->alg->alternative
                      ? (flyGcd(8 * address->alignment / bits, run) * bits + 7) / 8
                      : flyGcd(address->alignment, run);
  address->alignment = bytes % least ? least : bytes;
  flyReturn(call, flyValueKeep(call->alg, pointer));
}

void flyRuleRecastIter(FlyCall *call) {
  const FlyValue *type = flyWrittenResult(call, FLY_POINTER, "a pointer");
  if (!type)
    return;
  if (type->address.space != flyOperand(call, 0)->address.space)
    flyRefuse(call->alg, "cannot change the address space");
  flyReturn(call, type);
}

void flyRuleDecomposition(FlyCall *call) {
  FlyAlgebra *alg = call->alg;
  const FlyValue *v = flyOperand(call, 0);
  const FlyTuple *start = flyFunctionAfterPlain(alg, v->function, flyConstantLeaf(alg, 0));
  flyReturn(call, flyViewValue(alg, flyValueAdvance(alg, v, start),
                               flyPlainFunction(alg, v->function->plain)));
}

static void checkAccess(FlyAlgebra *alg, const FlyValue *pointer, FlyNumber value) {
  FlySwizzle swizzle = pointer->address.swizzle;
  int64_t bytes = (flyMemoryBits(value) * flyLaneCount(value) + 7) / 8;
  if (swizzle.mask && !(flyIsPowerOfTwo(bytes) && bytes <= (int64_t)1 << swizzle.base))
    flyRefuse(alg,
              "the pointer's swizzle keeps runs of 2^%d bytes together, which an access of "
              "%" PRId64 " bytes does not divide",
              swizzle.base, bytes);
}

void flyRulePointerLoad(FlyCall *call) {
  const FlyValue *pointer = flyOperand(call, 0);
  if (pointer->kind == FLY_INT_TUPLE)
    return flyReturn(call, pointer);
  const FlyValue *type = flyWrittenResult(call, FLY_NUMBER, "a scalar or a 1-D vector");
  if (!type)
    return;
  checkAccess(call->alg, pointer, type->number);
  flyReturn(call, type);
}

// An integer of the same width may stand for a float under 16 bits, and signs do not matter.
static void checkElements(FlyAlgebra *alg, FlyNumber value, const FlyValue *target) {
  FlyNumber stored = flyElementOf(value), held = target->number;
  if (!flyNumberSame(flyStorageOf(stored), flyStorageOf(held)) ||
      (flyIsFloat(stored) && flyIsFloat(held) && stored.kind != held.kind))
    flyRefuse(alg, "cannot store %s among elements of %s", flyNumberText(alg->arena, value),
              flyNumberText(alg->arena, held));
}

void flyRulePointerStore(FlyCall *call) {
  FlyNumber value = flyOperand(call, 0)->number;
  const FlyValue *pointer = flyOperand(call, 1);
  // Bytes are untyped memory, and narrow elements may come packed in integers.
  bool bytes = !flyIsFloat(pointer->number) && pointer->number.bits == 8;
  bool packed = pointer->number.bits <= 8 && pointer->number.bits > 1 && !flyIsFloat(value) &&
                flyTotalBits(value) % pointer->number.bits == 0;
  if (!bytes && !packed)
    checkElements(call->alg, value, pointer);
  checkAccess(call->alg, pointer, value);
}

static const FlyValue *elementAt(FlyCall *call, size_t tensorIndex) {
  const FlyValue *tensor = flyOperand(call, tensorIndex);
  const FlyTuple *coord = flyOperand(call, tensorIndex + 1)->tuple;
  if (tensor->kind == FLY_MEMREF)
    checkAccess(call->alg, tensor, tensor->number);
  return flyValueAdvance(call->alg, flyIteratorOf(call->alg, tensor),
                         flyFunctionApply(call->alg, tensor->function, coord));
}

void flyRuleMemrefLoad(FlyCall *call) {
  const FlyValue *element = elementAt(call, 0);
  flyReturn(call,
            element->kind == FLY_POINTER ? flyNumberValue(call->alg, element->number) : element);
}

void flyRuleMemrefStore(FlyCall *call) {
  FlyNumber value = flyOperand(call, 0)->number;
  if (value.lanes)
    flyRefuse(call->alg, "stores one element, not a vector");
  checkElements(call->alg, value, elementAt(call, 1));
}

FlyNumber flyCoordinateType(FlyAlgebra *alg, const FlyValue *tensor) {
  const FlyLayout *plain = tensor->function->plain;
  // A run-time index reaches every stride.
  FlyAlgebra types = {alg->arena};
  const FlyTuple *anyIndex = flyLeaf(alg, (FlyInt){1, 32});
  const FlyTuple *element = flyTupleArith(&types, FLY_ADD, tensor->tuple,
                                          flyFunctionApply(&types, tensor->function, anyIndex));
  if (types.error || !flyIsInteger(element))
    flyRefuse(alg, "needs a coordinate tensor whose elements are integers");
  unsigned width = flyIntWidth(element->n);
  FlyModes leaves = flyLeaves(alg, plain);
  FLY_FOR_EACH (leaf, leaves)
    if ((*leaf)->stride->n.width == 64)
      width = 64;
  return flyIntNumber(width);
}

static FlyNumber vectorOf(FlyAlgebra *alg, const FlyValue *tensor) {
  FlyInt size = flySize(alg, tensor->function->plain);
  if (!flyIntIsStatic(size) || size.value == 0)
    flyRefuse(alg, "needs a static shape that is not empty");
  else if (size.value > FLY_MAX_UNROLLED)
    flyRefuse(alg, "would move %" PRId64 " elements; the limit is %d", size.value,
              FLY_MAX_UNROLLED);
  if (tensor->kind == FLY_COORD_TENSOR)
    return flyVectorOf(flyCoordinateType(alg, tensor), size.value);
  checkAccess(alg, tensor, tensor->number);
  flyValueAdvance(alg, tensor, flyFunctionApply(alg, tensor->function, flyConstantLeaf(alg, 0)));
  return flyVectorOf(tensor->number, size.value);
}

void flyRuleLoadVector(FlyCall *call) {
  flyReturn(call, flyNumberValue(call->alg, vectorOf(call->alg, flyOperand(call, 0))));
}

void flyRuleStoreVector(FlyCall *call) {
  FlyNumber value = flyOperand(call, 0)->number, whole = vectorOf(call->alg, flyOperand(call, 1));
  if (value.lanes != whole.lanes)
    flyRefuse(call->alg, "needs a vector of %u elements", whole.lanes);
  checkElements(call->alg, value, flyOperand(call, 1));
}
