// The rows of operands: constants, kernel arguments, and the addresses of variables.

#include "Sim/Decoder.h"

#include <inttypes.h>

enum {
  LARGEST_PRIVATE_MEMORY = 256 << 10, // for each lane
  LARGEST_ARGUMENT_SEGMENT = 1 << 20,
  NVIDIA_ARGUMENT_SEGMENT = 32764,
  LARGEST_VARIABLE = 1 << 28,
};

void flySimDefine(FlySimDecoder *d, LLVMValueRef value, FlySimRows rows) {
  flyMapSet(d->arena, &d->values, flyPointerKey(value), flyArenaCopy(d->arena, &rows, sizeof rows));
}

static const char *nameOf(FlySimDecoder *d, LLVMValueRef value, char sigil, const char *unnamed) {
  size_t length;
  const char *name = LLVMGetValueName2(value, &length);
  return length ? flyFormat(&d->module->arena, "%c%.*s", sigil, (int)length, name) : unnamed;
}

//===-- Constants -------------------------------------------------------------------------------===

// The C API gives integers of more than 64 bits only as text.
static void parseWideInteger(LLVMValueRef constant, uint32_t *words, FlySimShape shape) {
  char *text = LLVMPrintValueToString(constant);
  const char *digits = strrchr(text, ' ') + 1;
  bool negative = *digits == '-';
  for (digits += negative; *digits; ++digits) {
    uint64_t carry = *digits - '0';
    for (unsigned i = 0; i < shape.limbs; ++i, carry >>= 32)
      words[i] = (uint32_t)(carry += words[i] * UINT64_C(10));
  }
  uint64_t carry = 1;
  for (unsigned i = 0; negative && i < shape.limbs; ++i, carry >>= 32)
    words[i] = (uint32_t)(carry += (uint32_t)~words[i]);
  words[shape.limbs - 1] &= flySimLowBits(shape.bits - 32 * (shape.limbs - 1));
  LLVMDisposeMessage(text);
}

// The limbs of a scalar, or null if it is an address or an expression. An undefined float is a NaN,
// so that it shows if it reaches a result.
static const uint32_t *scalarWords(FlySimDecoder *d, LLVMValueRef constant) {
  FlySimShape shape = flySimShapeOf(d, constant);
  uint32_t *words = FLY_NEW_ARRAY(d->arena, uint32_t, shape.limbs + 1);
  if (LLVMIsAConstantFP(constant))
    constant = LLVMConstBitCast(constant, LLVMIntTypeInContext(d->module->context, shape.bits));
  uint64_t low = 0;
  if (LLVMIsUndef(constant))
    low = shape.number == FLY_SIM_INT ? 0 : flySimLowBits(shape.bits);
  else if (LLVMIsAConstantInt(constant) && shape.bits <= 64)
    low = LLVMConstIntGetZExtValue(constant);
  else if (LLVMIsAConstantInt(constant))
    return parseWideInteger(constant, words, shape), words;
  else if (!LLVMIsNull(constant))
    return NULL;
  words[0] = (uint32_t)low;
  words[1] = (uint32_t)(low >> 32);
  return words;
}

static bool hasElements(LLVMTypeRef type) {
  return flySimIsAggregate(type) || LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

static FlySimRows decodeConstant(FlySimDecoder *d, LLVMValueRef constant) {
  FlySimRowList rows = {0};
  if (hasElements(LLVMTypeOf(constant))) {
    unsigned count = flySimRowCount(d, LLVMTypeOf(constant));
    LLVMValueRef element;
    for (unsigned i = 0; rows.count < count && (element = LLVMGetAggregateElement(constant, i));
         ++i)
      flySimAppend(d, &rows, flySimValue(d, element));
    return flySimListRows(rows);
  }
  const uint32_t *words = scalarWords(d, constant);
  for (unsigned i = 0; words && i < flySimShapeOf(d, constant).limbs; ++i)
    FLY_PUSH(d->arena, rows, flySimWord(d, words[i]));
  return flySimListRows(rows);
}

//===-- Variables -------------------------------------------------------------------------------===

// Writes a constant into zeroed memory.
static bool initialize(FlySimDecoder *d, unsigned char *memory, uint64_t bit, LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  if (LLVMIsNull(value) || LLVMIsUndef(value))
    return true;
  if (!hasElements(type)) {
    FlySimShape shape = flySimShape(d, type);
    const uint32_t *words = shape.bits ? scalarWords(d, value) : NULL;
    for (unsigned i = 0; words && i < shape.bits; ++i)
      memory[(bit + i) / 8] |= (words[i / 32] >> i % 32 & 1) << (bit + i) % 8;
    return words;
  }
  LLVMValueRef element;
  unsigned i = 0;
  for (; (element = LLVMGetAggregateElement(value, i)); ++i) {
    uint64_t offset = i * LLVMSizeOfTypeInBits(d->layout, LLVMTypeOf(element));
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind)
      offset = 8 * LLVMOffsetOfElement(d->layout, type, i);
    else if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
      offset = LLVMABISizeOfType(d->layout, LLVMTypeOf(element)) * i * 8;
    if (!initialize(d, memory, bit + offset, element))
      return false;
  }
  return i > 0;
}

static FlySimRows globalAddress(FlySimDecoder *d, LLVMValueRef global, uint64_t bytes) {
  FlySimModule *module = d->module;
  uintptr_t slot = (uintptr_t)flyMapGet(&d->globalSlots, flyPointerKey(global));
  if (slot)
    return flySimInteger(d, flySimSlotBase(slot), 64);
  const char *name = nameOf(d, global, '@', "an unnamed variable");
  slot = FLY_SIM_FIRST_VARIABLE_SLOT + module->variables.count;
  if (!LLVMGetInitializer(global))
    return flySimFail(d, "%s is declared but not defined", name);
  if (slot == FLY_SIM_FIRST_BUFFER_SLOT || bytes > LARGEST_VARIABLE)
    return flySimFail(d, "%s does not fit: the module's variables are too many or too large", name);
  FlySimRegion region = {flyArenaAllocate(&module->arena, bytes), bytes, name,
                         .readOnly = LLVMIsGlobalConstant(global)};
  if (!initialize(d, region.host, 0, LLVMGetInitializer(global)))
    return flySimFail(d, "the initial value of %s is not modelled: it must hold only numbers",
                      name);
  FLY_PUSH(&module->arena, module->variables, region);
  flyMapSet(&module->arena, &d->globalSlots, flyPointerKey(global), (void *)slot);
  return flySimInteger(d, flySimSlotBase(slot), 64);
}

FlySimRows flySimWidenAddress(FlySimDecoder *d, FlySimRow address, FlySimSpace space) {
  return flySimResize(d, FLY_SIM_ROWS(address), 32, 8 * LLVMPointerSizeForAS(d->layout, space),
                      false);
}

// All variables of no size are one: the LDS that the launch asks for.
static FlySimRows dynamicLdsAddress(FlySimDecoder *d, unsigned alignment) {
  FlySimKernel *kernel = d->kernel;
  if (!kernel->dynamicLdsTag) {
    FLY_PUSH(&d->module->arena, kernel->ldsVariables, (FlySimVariable){"dynamic LDS"});
    kernel->dynamicLdsTag = (uint32_t)kernel->ldsVariables.count;
    d->dynamicLdsUniform = kernel->uniforms.count;
    flySimUniformRow(d, 0, false);
  }
  if (alignment > d->dynamicLdsAlignment)
    d->dynamicLdsAlignment = alignment;
  return flySimWidenAddress(d, kernel->uniforms.items[d->dynamicLdsUniform].row, FLY_SIM_LDS);
}

void flySimPlaceDynamicLds(FlySimDecoder *d) {
  FlySimKernel *kernel = d->kernel;
  kernel->dynamicLdsOffset = kernel->signature.staticLdsBytes;
  if (!kernel->dynamicLdsTag)
    return;
  kernel->dynamicLdsOffset = flySimAlignUp(kernel->dynamicLdsOffset, d->dynamicLdsAlignment);
  kernel->ldsVariables.items[kernel->dynamicLdsTag - 1].offset = kernel->dynamicLdsOffset;
  kernel->uniforms.items[d->dynamicLdsUniform].value =
      kernel->dynamicLdsTag << FLY_SIM_TAG_SHIFT | kernel->dynamicLdsOffset;
}

static FlySimRows ldsAddress(FlySimDecoder *d, LLVMValueRef global, uint64_t bytes) {
  FlySimKernel *kernel = d->kernel;
  const char *name = nameOf(d, global, '@', "an unnamed LDS variable");
  unsigned alignment = LLVMGetAlignment(global);
  if (!alignment)
    alignment = LLVMABIAlignmentOfType(d->layout, LLVMGlobalGetValueType(global));
  if (LLVMGetInitializer(global) && !LLVMIsUndef(LLVMGetInitializer(global)) && bytes)
    return flySimFail(d, "%s has an initial value, which LDS cannot have", name);
  uint64_t offset = flySimAlignUp(kernel->signature.staticLdsBytes, alignment);
  if (bytes > d->chip->ldsBytes || offset + bytes > d->chip->ldsBytes)
    return flySimFail(d, "with %s the kernel needs %" PRIu64 " bytes of LDS, but %s has %u", name,
                      offset + bytes, d->chip->name, d->chip->ldsBytes);
  size_t most = flySimIsNvidia(d->chip) ? flySimLowBits(FLY_SIM_RANK_SHIFT - FLY_SIM_TAG_SHIFT)
                                        : FLY_SIM_MAX_VARIABLES;
  if (kernel->ldsVariables.count >= most)
    return flySimFail(d, "more than %zu LDS variables are not modelled", most);
  if (bytes == 0)
    return dynamicLdsAddress(d, alignment);
  kernel->signature.staticLdsBytes = offset + bytes;
  FLY_PUSH(&d->module->arena, kernel->ldsVariables, (FlySimVariable){name, offset, bytes});
  return flySimInteger(d, kernel->ldsVariables.count << FLY_SIM_TAG_SHIFT | offset,
                       flySimShapeOf(d, global).bits);
}

static FlySimRows variableAddress(FlySimDecoder *d, LLVMValueRef global) {
  LLVMTypeRef type = LLVMGlobalGetValueType(global);
  FlySimSpace space = flySimSpaceOf(global);
  if (!LLVMTypeIsSized(type))
    return flySimFail(d, "variables of type %s are not modelled", flySimTypeName(d->arena, type));
  if (space == FLY_SIM_LDS)
    return ldsAddress(d, global, LLVMABISizeOfType(d->layout, type));
  if (space == FLY_SIM_FLAT || space == FLY_SIM_GLOBAL || space == FLY_SIM_CONSTANT)
    return globalAddress(d, global, LLVMABISizeOfType(d->layout, type));
  return flySimFail(d, "variables in address space %d are not modelled", space);
}

FlySimRows flySimDecodeAlloca(FlySimDecoder *d, LLVMValueRef alloca) {
  FlySimKernel *kernel = d->kernel;
  LLVMValueRef count = LLVMGetOperand(alloca, 0);
  LLVMTypeRef type = LLVMGetAllocatedType(alloca);
  if (!LLVMIsAConstantInt(count) || flySimShapeOf(d, count).bits > 64 ||
      LLVMGetTypeKind(type) == LLVMScalableVectorTypeKind)
    return flySimFail(d, "an alloca of run-time size is not modelled");
  uint64_t bytes, offset = flySimAlignUp(kernel->privateBytes, LLVMGetAlignment(alloca) ?: 1);
  if (__builtin_mul_overflow(LLVMConstIntGetZExtValue(count), LLVMABISizeOfType(d->layout, type),
                             &bytes) ||
      bytes > LARGEST_PRIVATE_MEMORY || offset + bytes > LARGEST_PRIVATE_MEMORY)
    return flySimFail(d, "the kernel needs more than %d bytes of private memory for each lane",
                      LARGEST_PRIVATE_MEMORY);
  kernel->privateBytes = offset + bytes;
  // Past the last number, accesses are checked only against private memory as a whole.
  uint64_t address = offset;
  if (kernel->privateVariables.count < FLY_SIM_MAX_VARIABLES) {
    FLY_PUSH(&d->module->arena, kernel->privateVariables,
             (FlySimVariable){nameOf(d, alloca, '%', "an alloca"), offset, bytes});
    address |= kernel->privateVariables.count << FLY_SIM_TAG_SHIFT;
  }
  if (flySimSpaceOf(alloca) == FLY_SIM_FLAT)
    return flySimInteger(d, (uint64_t)FLY_SIM_PRIVATE_SLOT << FLY_SIM_SLOT_SHIFT | address, 64);
  if (flySimSpaceOf(alloca) != FLY_SIM_PRIVATE)
    return flySimFail(d, "an alloca in address space %d is not modelled", flySimSpaceOf(alloca));
  return flySimInteger(d, address, flySimShapeOf(d, alloca).bits);
}

//===-- Operands --------------------------------------------------------------------------------===

FlySimRows flySimValue(FlySimDecoder *d, LLVMValueRef value) {
  const FlySimRows *known = flyMapGet(&d->values, flyPointerKey(value));
  if (known)
    return *known;
  if (!flySimCheckType(d, LLVMTypeOf(value)))
    return flySimInteger(d, 0, 32 * (FLY_SIM_MAX_VALUE_ROWS + 1));

  FlySimRows rows = {0};
  size_t opsBefore = d->ops.count;
  if (LLVMIsAGlobalVariable(value))
    rows = variableAddress(d, value);
  else if (LLVMIsAConstantExpr(value))
    rows = flySimDecodeOperation(d, value, LLVMGetConstOpcode(value));
  else if (LLVMIsAConstant(value) && !LLVMIsAGlobalValue(value))
    rows = decodeConstant(d, value);

  unsigned count = flySimRowCount(d, LLVMTypeOf(value));
  if (rows.count != count) {
    flySimFail(d, "%s is not modelled as an operand", nameOf(d, value, '@', "this constant"));
    return flySimInteger(d, 0, 32 * count);
  }
  // What took ops to compute is valid only after them, not at every use.
  if (d->ops.count == opsBefore)
    flySimDefine(d, value, rows);
  return rows;
}

FlySimRows flySimOperand(FlySimDecoder *d, LLVMValueRef user, unsigned index) {
  return flySimValue(d, LLVMGetOperand(user, index));
}

FlySimRows flySimPackedOperand(FlySimDecoder *d, LLVMValueRef user, unsigned index) {
  LLVMValueRef operand = LLVMGetOperand(user, index);
  return flySimPack(d, flySimValue(d, operand), flySimShapeOf(d, operand));
}

uint64_t flySimImmediate(LLVMValueRef call, unsigned index) {
  return LLVMConstIntGetZExtValue(LLVMGetOperand(call, index));
}

//===-- Kernel arguments ------------------------------------------------------------------------===

static LLVMAttributeRef parameterAttribute(LLVMValueRef function, unsigned index,
                                           const char *name) {
  return LLVMGetEnumAttributeAtIndex(function, index + 1,
                                     LLVMGetEnumAttributeKindForName(name, strlen(name)));
}

static FlySimArgumentKind argumentKind(FlySimDecoder *d, LLVMTypeRef type) {
  static const FlySimArgumentKind kinds[] = {FLY_SIM_INTEGER, FLY_SIM_HALF, FLY_SIM_BFLOAT,
                                             FLY_SIM_FLOAT, FLY_SIM_DOUBLE};
  if (hasElements(type))
    return FLY_SIM_BYTES;
  FlySimShape shape = flySimShape(d, type);
  if (LLVMGetTypeKind(type) == LLVMPointerTypeKind)
    return shape.bits == 64 ? FLY_SIM_POINTER : FLY_SIM_BYTES;
  return kinds[shape.number];
}

static FlySimRows loadArgument(FlySimDecoder *d, LLVMTypeRef type, unsigned offset) {
  FlySimRowList rows = {0};
  FlySimLeaves leaves = flySimLeaves(d, type);
  FLY_FOR_EACH (leaf, leaves) {
    FlySimShape shape = flySimShape(d, leaf->type);
    FlySimRowList words = {0};
    for (unsigned i = 0; i < flySimLimbs(shape.bits * shape.count); ++i)
      FLY_PUSH(d->arena, words, flySimUniformRow(d, offset + leaf->offset + 4 * i, true));
    flySimAppend(d, &rows, flySimUnpack(d, flySimListRows(words), shape));
  }
  return flySimListRows(rows);
}

void flySimDecodeArguments(FlySimDecoder *d, LLVMValueRef function) {
  FlySimSignature *signature = &d->kernel->signature;
  signature->argumentCount = LLVMCountParams(function);
  FlySimArgument *arguments =
      FLY_NEW_ARRAY(&d->module->arena, FlySimArgument, signature->argumentCount);
  signature->arguments = arguments;
  bool isNvidia = flySimIsNvidia(d->chip);
  unsigned most = isNvidia ? NVIDIA_ARGUMENT_SEGMENT : LARGEST_ARGUMENT_SEGMENT;
  for (unsigned i = 0; i < signature->argumentCount; ++i) {
    LLVMValueRef parameter = LLVMGetParam(function, i);
    LLVMAttributeRef byref = parameterAttribute(function, i, isNvidia ? "byval" : "byref");
    LLVMAttributeRef align = byref ? parameterAttribute(function, i, "align") : NULL;
    LLVMTypeRef type = byref ? LLVMGetTypeAttributeValue(byref) : LLVMTypeOf(parameter);
    if (!flySimCheckType(d, type))
      return;
    uint64_t bytes = LLVMABISizeOfType(d->layout, type);
    uint64_t offset =
        flySimAlignUp(signature->argumentBytes, align ? LLVMGetEnumAttributeValue(align)
                                                      : LLVMABIAlignmentOfType(d->layout, type));
    if (offset + bytes > most) {
      flySimFail(d, "the arguments take more than %u bytes", most);
      return;
    }
    FlySimArgumentKind kind = byref ? FLY_SIM_BYTES : argumentKind(d, type);
    arguments[i] = (FlySimArgument){kind, kind == FLY_SIM_BYTES ? 0 : flySimShape(d, type).bits,
                                    offset, bytes, flySimTypeName(&d->module->arena, type)};
    signature->argumentBytes = offset + bytes;
    flySimDefine(d, parameter,
                 byref ? flySimInteger(d, flySimSlotBase(FLY_SIM_ARGUMENT_SLOT) + offset,
                                       flySimShapeOf(d, parameter).bits)
                       : loadArgument(d, type, offset));
  }
}
