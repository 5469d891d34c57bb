// Making pointers and moving them.

#include "Transforms/Conversion/Conversion.h"

#include <inttypes.h>
#include <mlir-c/Dialect/LLVM.h>

enum { LDS_SPACE = 3, DYNAMIC_LDS_ALIGNMENT = 1024, LARGEST_INLINE_INDEX = (1 << 28) - 1 };
// Where a buffer offset that does not fit in 32 bits is sent: out of bounds, with room to spare for
// the constants that are added later.
#define FAR_OFFSET 0xF0000000

unsigned flyLlvmAddressSpace(FlySpace space) {
  return space == FLY_GLOBAL ? 1 : space == FLY_SHARED ? LDS_SPACE : space == FLY_REGISTER ? 5 : 0;
}

// Elements of other widths are addressed in bytes.
static bool hasLlvmStride(FlyNumber element) {
  return flyIsPowerOfTwo(element.bits) && element.bits >= 8 && element.bits <= 64;
}

static int64_t powerOfTwoIn(int64_t n) { return n & -n; }

static MlirValue allocateRegisters(FlyConversion *c, const FlyValue *type, int64_t count) {
  FlyBuilder *b = &c->builder;
  FlyNumber element = flyStorageOf(type->number);
  if (!hasLlvmStride(element)) {
    count = (count * flyMemoryBits(element) + 7) / 8;
    element = flyIntNumber(8);
  }
  // LLVM promotes only the allocas of the entry block, and one in a loop would grow the stack.
  MlirValue size = flyEmitInt(b, 64, count);
  flyInsertAfter(b, flyDefiningOp(size));
  b->location = mlirOperationGetLocation(c->op);
  return flyEmit(
      b, "llvm.alloca", flyConvertedType(c, type), FLY_VALUES(size),
      FLY_NAMED({"elem_type", mlirTypeAttrGet(flyNumberType(b, element))},
                {"alignment", flyIntAttr(b, 64, powerOfTwoIn(type->address.alignment))}));
}

typedef struct LdsGlobals {
  FlyMap symbols;        // the names that the module had already
  size_t next;           // the first number to try for an allocation
  MlirOperation last;    // the global that was made last
  MlirAttribute dynamic; // the name of the global for dynamic LDS, once there is one
} LdsGlobals;

static bool isDynamicLds(MlirOperation op) {
  if (!flyOpIs(op, "llvm.mlir.global"))
    return false;
  MlirAttribute space = flyAttributeOf(op, "addr_space"),
                alignment = flyAttributeOf(op, "alignment");
  MlirContext context = mlirOperationGetContext(op);
  return space.ptr && mlirIntegerAttrGetValueSInt(space) == LDS_SPACE && alignment.ptr &&
         mlirIntegerAttrGetValueSInt(alignment) == DYNAMIC_LDS_ALIGNMENT &&
         mlirTypeAttrGetValue(flyAttributeOf(op, "global_type")).ptr ==
             mlirLLVMArrayTypeGet(mlirIntegerTypeGet(context, 8), 0).ptr;
}

static LdsGlobals *globalsOf(FlyConversion *c, MlirBlock module) {
  LdsGlobals *globals = flyMapGet(&c->ldsGlobals, flyPointerKey(module.ptr));
  if (globals)
    return globals;
  globals = FLY_NEW(&c->arena, LdsGlobals);
  flyMapSet(&c->arena, &c->ldsGlobals, flyPointerKey(module.ptr), globals);
  FLY_FOR_EACH_OP (op, module) {
    MlirAttribute name = flyAttributeOf(op, "sym_name");
    flyMapSet(&c->arena, &globals->symbols, flyPointerKey(name.ptr), op.ptr);
    if (!globals->dynamic.ptr && isDynamicLds(op))
      globals->dynamic = name;
  }
  return globals;
}

static MlirAttribute freeName(FlyConversion *c, const LdsGlobals *globals, const char *stem,
                              size_t *number) {
  MlirAttribute name;
  do
    name = flyStringAttr(&c->builder, flyFormat(&c->arena, "%s%zu", stem, (*number)++));
  while (flyMapGet(&globals->symbols, flyPointerKey(name.ptr)));
  return name;
}

// A size of 0 asks for the launch's dynamic LDS.
static MlirValue addressOfLds(FlyConversion *c, int64_t bytes, int64_t alignment) {
  FlyBuilder *b = &c->builder;
  MlirType pointer = mlirLLVMPointerTypeGet(b->context, LDS_SPACE);
  MlirOperation module = flyEnclosing(c->op, "gpu.module");
  if (!module.ptr) {
    flyRefuse(&c->alg, "needs LDS, so it must be inside a gpu.module");
    return flyEmitPoison(b, pointer);
  }
  MlirBlock body = flyBodyOf(module);
  LdsGlobals *globals = globalsOf(c, body);
  MlirAttribute name = bytes ? (MlirAttribute){0} : globals->dynamic;
  if (!name.ptr) {
    name = bytes ? freeName(c, globals, "__shared_alloc_", &globals->next)
                 : freeName(c, globals, "__dynamic_shared_", &(size_t){0});
    if (!bytes)
      globals->dynamic = name;
    b->block = body;
    b->before = globals->last.ptr ? mlirOperationGetNextInBlock(globals->last)
                                  : mlirBlockGetFirstOperation(body);
    MlirType array = mlirLLVMArrayTypeGet(flyIntType(b, 8), (unsigned)bytes);
    globals->last = flyCreate(
        b, "llvm.mlir.global", (FlyTypeList){0}, FLY_NO_VALUES,
        FLY_NAMED({"sym_name", name}, {"global_type", mlirTypeAttrGet(array)},
                  {"linkage", mlirLLVMLinkageAttrGet(b->context, MlirLLVMLinkageExternal)},
                  {"addr_space", flyIntAttr(b, 32, LDS_SPACE)},
                  {"alignment", flyIntAttr(b, 64, alignment)},
                  {"dso_local", mlirUnitAttrGet(b->context)}),
        1);
    flyInsertBefore(b, c->op);
  }
  return flyEmit(b, "llvm.mlir.addressof", pointer, FLY_NO_VALUES,
                 FLY_NAMED({"global_name",
                            mlirFlatSymbolRefAttrGet(b->context, mlirStringAttrGetValue(name))}));
}

MlirValue flyConvertDynamicShared(FlyConversion *c) {
  return addressOfLds(c, 0, DYNAMIC_LDS_ALIGNMENT);
}

MlirValue flyConvertMakePointer(FlyConversion *c) {
  const FlyValue *type = flyTypeOf(flyResultOf(c->op));
  FlySpace space = type->address.space;
  int64_t size = flyAllocationEntry(c->op, space == FLY_SHARED ? "allocBytes" : "allocSize");
  if (space == FLY_BUFFER)
    return flyEmitStruct(&c->builder, flyConvertedType(c, type),
                         FLY_VALUES(c->vendor->makeResource(c), flyEmitInt(&c->builder, 32, 0)));
  if (space == FLY_REGISTER && size > 0)
    return allocateRegisters(c, type, size);
  if (space == FLY_SHARED && size > 0) {
    int64_t asked = flyAllocationEntry(c->op, "allocAlign");
    int64_t claimed = powerOfTwoIn(type->address.alignment);
    return addressOfLds(c, size, asked > claimed ? asked : claimed);
  }
  flyRefuse(&c->alg, space == FLY_REGISTER ? "needs allocSize in dictAttrs"
                     : space == FLY_SHARED ? "needs allocBytes and allocAlign in dictAttrs"
                                           : "can only allocate registers and LDS");
  return (MlirValue){0};
}

MlirValue flyAdvance(FlyBuilder *b, MlirValue pointer, MlirType pointerType, MlirType element,
                     MlirValue amount) {
  int64_t constant;
  bool isInline = flyIsConstant(amount, &constant) && constant >= -LARGEST_INLINE_INDEX &&
                  constant <= LARGEST_INLINE_INDEX;
  if (isInline && constant == 0)
    return pointer;
  // INT32_MIN marks an index that is an operand.
  int32_t index = isInline ? (int32_t)constant : INT32_MIN;
  return flyEmit(b, "llvm.getelementptr", pointerType,
                 (FlyValueList){(MlirValue[]){pointer, amount}, isInline ? 1 : 2},
                 FLY_NAMED({"rawConstantIndices", mlirDenseI32ArrayGet(b->context, 1, &index)},
                           {"elem_type", mlirTypeAttrGet(element)}));
}

MlirValue flyElementsToBytes(FlyConversion *c, MlirValue count, int64_t divisor,
                             FlyNumber element) {
  FlyBuilder *b = &c->builder;
  int64_t bits = flyMemoryBits(element), common = flyGcd(bits, 8), group = 8 / common, bytes;
  FlyKnown known = flyKnownOf(&c->known, count);
  if (divisor % group && known.bits % (uint64_t)group)
    flyRefuse(&c->alg,
              "may point inside a byte: an offset in elements of %s must be known to be a "
              "multiple of %" PRId64,
              flyNumberText(&c->arena, element), group);
  if (known.isConstant && flyFoldArith(FLY_MUL, known.constant / group, bits / common, &bytes))
    return flyEmitConstant(b, mlirValueGetType(count), bytes);
  if (group > 1)
    count = flyEmitWithConstant(b, "arith.shrsi", count, __builtin_ctzll((uint64_t)group));
  return bits == common ? count : flyEmitWithConstant(b, "arith.muli", count, bits / common);
}

MlirValue flyBufferResource(FlyConversion *c, MlirValue buffer) {
  return flyEmitExtractField(&c->builder, buffer, c->vendor->resourceType(c), 0);
}

MlirValue flyBufferOffset(FlyConversion *c, MlirValue buffer) {
  return flyEmitExtractField(&c->builder, buffer, flyIntType(&c->builder, 32), 1);
}

static MlirValue narrowBufferOffset(FlyConversion *c, MlirValue bytes) {
  FlyBuilder *b = &c->builder;
  MlirValue narrow = flyEmitConversion(b, "arith.trunci", bytes, flyIntType(b, 32));
  if (narrow.ptr == bytes.ptr || flyKnownOf(&c->known, bytes).bits <= UINT32_MAX)
    return narrow;
  // A step back is allowed too: the range is -2^32 to 2^32.
  MlirValue shifted = flyEmitWithConstant(b, "arith.addi", bytes, (int64_t)1 << 32);
  MlirValue fits = flyEmitCompare(b, FLY_ULT, shifted, flyEmitInt(b, 64, (int64_t)1 << 33));
  return flyEmitSelect(b, fits, narrow, flyEmitInt(b, 32, FAR_OFFSET));
}

static MlirValue advanceBuffer(FlyConversion *c, FlyPlace place, MlirValue amount, FlyInt leaf) {
  FlyBuilder *b = &c->builder;
  FlyNumber element = place.type->number;
  if (flyAbs(leaf.value) >= ((int64_t)8 << 32) / flyMemoryBits(element))
    flyRefuse(&c->alg, "moves by %" PRId64 " elements, beyond the 32-bit byte offset of a buffer",
              leaf.value);
  MlirValue offset = narrowBufferOffset(c, flyElementsToBytes(c, amount, leaf.value, element));
  MlirValue old = flyBufferOffset(c, place.value);
  int64_t constant;
  if (!flyIsConstant(old, &constant) || constant != 0)
    offset = flyEmitBinary(b, "arith.addi", old, offset);
  return flyEmitStruct(b, flyConvertedType(c, place.type),
                       FLY_VALUES(flyBufferResource(c, place.value), offset));
}

MlirValue flyConvertAddOffset(FlyConversion *c) {
  FlyBuilder *b = &c->builder;
  FlyPlace place = flyPlaceOf(c, flyOperandAt(c->op, 0));
  FlyInt leaf = flyTypeOf(flyOperandAt(c->op, 1))->tuple->n;
  MlirValue amount = flyConvertedLeaf(c, flyOperandAt(c->op, 1), 0);
  if (place.type->address.space == FLY_BUFFER)
    return advanceBuffer(c, place, amount, leaf);
  FlyNumber element = flyStorageOf(place.type->number);
  if (!hasLlvmStride(element)) {
    // The bytes may not fit in 32 bits even though the elements do.
    if (element.bits > 8)
      amount = flyEmitConversion(b, "arith.extsi", amount, flyIntType(b, 64));
    amount = flyElementsToBytes(c, amount, leaf.value, element);
    element = flyIntNumber(8);
  }
  return flyAdvance(b, place.value, flyConvertedType(c, place.type), flyNumberType(b, element),
                    amount);
}
