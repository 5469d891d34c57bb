// LLVM's types, as rows and as bytes.

#include "Sim/Decoder.h"

enum { DEEPEST_AGGREGATE = 64 };

const char *flySimTypeName(FlyArena *arena, LLVMTypeRef type) {
  char *text = LLVMPrintTypeToString(type);
  const char *name = flyArenaString(arena, text, strlen(text));
  LLVMDisposeMessage(text);
  return name;
}

bool flySimIsAggregate(LLVMTypeRef type) {
  return LLVMGetTypeKind(type) == LLVMStructTypeKind || LLVMGetTypeKind(type) == LLVMArrayTypeKind;
}

static LLVMTypeRef scalarOf(LLVMTypeRef type) {
  return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

// Of no bits if the type is not modelled.
FlySimShape flySimShape(FlySimDecoder *d, LLVMTypeRef type) {
  LLVMTypeRef scalar = scalarOf(type);
  FlySimShape shape = {.count = scalar == type ? 1 : LLVMGetVectorSize(type)};
  switch (LLVMGetTypeKind(scalar)) {
  case LLVMHalfTypeKind:
    shape.number = FLY_SIM_F16;
    break;
  case LLVMBFloatTypeKind:
    shape.number = FLY_SIM_BF16;
    break;
  case LLVMFloatTypeKind:
    shape.number = FLY_SIM_F32;
    break;
  case LLVMDoubleTypeKind:
    shape.number = FLY_SIM_F64;
    break;
  case LLVMIntegerTypeKind:
  case LLVMPointerTypeKind:
    break;
  default:
    return shape;
  }
  shape.bits = LLVMSizeOfTypeInBits(d->layout, scalar);
  shape.limbs = flySimLimbs(shape.bits);
  return shape;
}

FlySimShape flySimShapeOf(FlySimDecoder *d, LLVMValueRef value) {
  return flySimShape(d, LLVMTypeOf(value));
}

// More than FLY_SIM_MAX_VALUE_ROWS for whatever is not modelled.
static uint64_t countRows(FlySimDecoder *d, LLVMTypeRef type, unsigned depth) {
  const uint64_t refused = FLY_SIM_MAX_VALUE_ROWS + 1;
  uint64_t rows = 0;
  if (depth > DEEPEST_AGGREGATE)
    return refused;
  switch (LLVMGetTypeKind(type)) {
  case LLVMVoidTypeKind:
    return 0;
  case LLVMStructTypeKind:
    if (LLVMIsOpaqueStruct(type))
      return refused;
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type) && rows < refused; ++i)
      rows += countRows(d, LLVMStructGetTypeAtIndex(type, i), depth + 1);
    break;
  case LLVMArrayTypeKind:
    if (LLVMGetArrayLength2(type) >= refused)
      return refused;
    rows = LLVMGetArrayLength2(type) * countRows(d, LLVMGetElementType(type), depth + 1);
    break;
  default: {
    FlySimShape shape = flySimShape(d, type);
    bool modelled = shape.bits && shape.bits <= FLY_SIM_MAX_INTEGER_BITS;
    rows = modelled ? (uint64_t)shape.count * shape.limbs : refused;
  }
  }
  return rows < refused ? rows : refused;
}

unsigned flySimRowCount(FlySimDecoder *d, LLVMTypeRef type) {
  return (unsigned)countRows(d, type, 0);
}

bool flySimCheckType(FlySimDecoder *d, LLVMTypeRef type) {
  if (flySimRowCount(d, type) <= FLY_SIM_MAX_VALUE_ROWS)
    return true;
  flySimFail(d, "values of type %s are not modelled", flySimTypeName(d->arena, type));
  return false;
}

static void addLeaves(FlySimDecoder *d, FlySimLeaves *leaves, LLVMTypeRef type, uint64_t offset) {
  if (flySimRowCount(d, type) == 0)
    return;
  if (LLVMGetTypeKind(type) == LLVMStructTypeKind) {
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); ++i)
      addLeaves(d, leaves, LLVMStructGetTypeAtIndex(type, i),
                offset + LLVMOffsetOfElement(d->layout, type, i));
  } else if (LLVMGetTypeKind(type) == LLVMArrayTypeKind) {
    LLVMTypeRef element = LLVMGetElementType(type);
    for (uint64_t i = 0; i < LLVMGetArrayLength2(type); ++i)
      addLeaves(d, leaves, element, offset + i * LLVMABISizeOfType(d->layout, element));
  } else {
    FLY_PUSH(d->arena, *leaves, (FlySimLeaf){type, offset});
  }
}

FlySimLeaves flySimLeaves(FlySimDecoder *d, LLVMTypeRef type) {
  FlySimLeaves leaves = {0};
  addLeaves(d, &leaves, type, 0);
  return leaves;
}

FlySimSpace flySimSpaceOf(LLVMValueRef pointer) {
  return (FlySimSpace)LLVMGetPointerAddressSpace(scalarOf(LLVMTypeOf(pointer)));
}
