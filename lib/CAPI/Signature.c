// Reads a function's types into parameters and slots, in the order in which
// fly-rewrite-func-signature flattens them.

#include "CAPI/Signature.h"

static void appendLeaves(FlyAlgebra *alg, FlyPackedLeaves *packed, const FlyTuple *tuple,
                         bool strides) {
  FlyModes leaves = flyLeaves(alg, tuple);
  for (unsigned i = 0; i < leaves.count; ++i) {
    FlyInt value = strides ? leaves.items[i]->stride->n : leaves.items[i]->n;
    if (!flyIntIsStatic(value))
      FLY_PUSH(alg->arena, *packed, (FlyPackedLeaf){value, strides, i});
  }
}

static void appendFunction(FlyAlgebra *alg, FlyPackedLeaves *packed, const FlyFunction *function) {
  if (function->kind == FLY_PLAIN_FUNCTION) {
    appendLeaves(alg, packed, function->plain, false);
    appendLeaves(alg, packed, function->plain, true);
  } else if (function->kind == FLY_COMPOSED_FUNCTION) {
    appendFunction(alg, packed, function->outer);
    appendLeaves(alg, packed, function->offset, false);
    appendFunction(alg, packed, function->inner);
  }
}

FlyPackedLeaves flyPackedLeavesOf(FlyArena *arena, const FlyFunction *function) {
  FlyPackedLeaves packed = {0};
  appendFunction(&(FlyAlgebra){arena}, &packed, function);
  return packed;
}

static size_t addSlot(FlyArena *arena, FlyEntrySignature *signature, size_t bytes) {
  FLY_PUSH(arena, signature->slots, (FlySlot){bytes});
  return signature->slots.count - 1;
}

void flySignatureAddStream(FlyArena *arena, FlyEntrySignature *signature) {
  FLY_PUSH(arena, signature->slots, (FlySlot){sizeof(void *), true});
}

static size_t bytesOf(FlyPackedLeaves leaves) {
  size_t bytes = 0;
  FLY_FOR_EACH (leaf, leaves)
    bytes += leaf->value.width / 8;
  return bytes;
}

// Each run-time leaf is an integer argument of its own.
static void addLeaves(FlyArena *arena, FlyEntrySignature *signature, const FlyValue *value,
                      const char *type) {
  FlyAlgebra alg = {arena};
  FlyPackedLeaves leaves = {0};
  if (value->kind == FLY_INT_TUPLE || value->kind == FLY_COORD_TENSOR)
    appendLeaves(&alg, &leaves, value->tuple, false);
  if (value->kind != FLY_INT_TUPLE)
    appendFunction(&alg, &leaves, value->function);
  size_t slot = addSlot(arena, signature, bytesOf(leaves)), offset = 0;
  FLY_FOR_EACH (leaf, leaves) {
    FLY_PUSH(arena, signature->parameters,
             (FlyEntryParameter){FLY_NUMBER_PARAMETER, type, flyIntNumber(leaf->value.width),
                                 leaf->value.value, NULL, slot, offset});
    offset += leaf->value.width / 8;
  }
}

static bool addAddress(FlyArena *arena, FlyEntrySignature *signature, const FlyValue *value,
                       const char *type) {
  bool isTensor = value->kind == FLY_MEMREF;
  // No tensor tells what a swizzle's offset is.
  if ((value->address.space != FLY_GLOBAL && value->address.space != FLY_GENERIC) ||
      (isTensor && value->function->kind != FLY_PLAIN_FUNCTION && !value->function->isStatic))
    return false;
  FLY_PUSH(arena, signature->parameters,
           (FlyEntryParameter){isTensor ? FLY_TENSOR_PARAMETER : FLY_POINTER_PARAMETER, type,
                               value->number, value->address.alignment, value->function,
                               addSlot(arena, signature, sizeof(FlyDeviceAddress))});
  if (isTensor && !value->function->isStatic)
    addSlot(arena, signature, bytesOf(flyPackedLeavesOf(arena, value->function)));
  return true;
}

static bool addValue(FlyArena *arena, FlyEntrySignature *signature, const FlyValue *value,
                     const char *type) {
  if (flyIsFlyValue(value) && flyValueIsStatic(value))
    return true;
  switch (value->kind) {
  case FLY_NUMBER:
    if (value->number.lanes || value->number.bits > 64 ||
        (flyIsFloat(value->number) && value->number.bits < 16))
      return false;
    FLY_PUSH(arena, signature->parameters,
             (FlyEntryParameter){FLY_NUMBER_PARAMETER, type, value->number, 1, NULL,
                                 addSlot(arena, signature, sizeof(uint64_t))});
    return true;
  case FLY_LLVM_POINTER:
    if (value->integer.value > 1 && value->integer.value != 4)
      return false;
    FLY_PUSH(arena, signature->parameters,
             (FlyEntryParameter){FLY_POINTER_PARAMETER,
                                 type,
                                 {FLY_NO_NUMBER},
                                 1,
                                 NULL,
                                 addSlot(arena, signature, sizeof(FlyDeviceAddress))});
    return true;
  case FLY_POINTER:
  case FLY_MEMREF:
    return addAddress(arena, signature, value, type);
  case FLY_INT_TUPLE:
  case FLY_LAYOUT:
  case FLY_COMPOSED_LAYOUT:
  case FLY_COORD_TENSOR:
    addLeaves(arena, signature, value, type);
    return true;
  default:
    return false;
  }
}

void flySignatureAddValue(FlyArena *arena, FlyEntrySignature *signature, const FlyValue *value,
                          const char *type) {
  if (!addValue(arena, signature, value, type) && !signature->obstacle)
    signature->obstacle = flyFormat(arena, "a caller has no way to give it a %s", type);
}
