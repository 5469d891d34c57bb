// Rewrites buffer loads and stores into the forms that the back end gets right.
//
// It aborts on most types: vectors of i8, odd lengths, anything over 16 bytes. Those become runs of
// accesses to 1, 2, 4, 8, 12 or 16 bytes. And on gfx9 a store of more than 8 bytes whose `soffset`
// is a register can write wrong data if the next instruction changes the data registers. LLVM 22
// leaves the gap that this needs only when `soffset` is 0, so it is added to `voffset`.

#include "Target/Steps.h"

enum { MAX_PIECE_BYTES = 16, MAX_ACCESS_BYTES = 4096, MAX_ARGUMENTS = 6 };

// Every form ends in (voffset, soffset, aux), and a store starts with its value.
typedef struct Access {
  LLVMValueRef call;
  LLVMBuilderRef builder;
  bool isStore, foldsScalarOffset;
  LLVMTypeRef type;
  unsigned bits;
} Access;

static LLVMTypeRef integerType(const Access *access, unsigned bits) {
  return LLVMIntTypeInContext(LLVMGetValueContext(access->call), bits);
}

static LLVMValueRef constantIndex(const Access *access, unsigned index) {
  return LLVMConstInt(integerType(access, 32), index, false);
}

// The hardware's sums do not wrap, so a lane that is masked by a huge offset has to stay masked.
static LLVMValueRef addOffsets(const Access *access, LLVMValueRef left, LLVMValueRef right) {
  if (LLVMIsNull(left) || LLVMIsNull(right))
    return LLVMIsNull(left) ? right : left;
  LLVMTypeRef i32 = LLVMTypeOf(left);
  return flyIrBuildIntrinsic(access->builder, flyIrIntrinsicId("llvm.uadd.sat"), &i32, 1,
                             (LLVMValueRef[]){left, right}, 2);
}

// The same call on `bytes` bytes of `type`, `offset` bytes further on.
static LLVMValueRef buildPiece(const Access *access, LLVMTypeRef type, unsigned bytes,
                               unsigned offset, LLVMValueRef stored) {
  LLVMValueRef arguments[MAX_ARGUMENTS] = {0};
  unsigned count = LLVMGetNumArgOperands(access->call);
  for (unsigned i = 0; i < count; ++i)
    arguments[i] = i == 0 && stored ? stored : LLVMGetOperand(access->call, i);
  LLVMValueRef *vectorOffset = &arguments[count - 3], *scalarOffset = &arguments[count - 2];
  if (access->foldsScalarOffset && bytes > 8) {
    *vectorOffset = addOffsets(access, *vectorOffset, *scalarOffset);
    *scalarOffset = constantIndex(access, 0);
  }
  *vectorOffset = addOffsets(access, *vectorOffset, constantIndex(access, offset));
  LLVMValueRef piece = flyIrBuildIntrinsic(
      access->builder, LLVMGetIntrinsicID(flyIrCallee(access->call)), &type, 1, arguments, count);
  flyIrCopyMetadata(access->call, piece);
  return piece;
}

// The type with integers in place of pointers.
static LLVMTypeRef withoutPointers(const Access *access) {
  if (LLVMGetTypeKind(flyIrElementType(access->type)) != LLVMPointerTypeKind)
    return access->type;
  if (flyIrElementType(access->type) == access->type)
    return integerType(access, access->bits);
  unsigned count = LLVMGetVectorSize(access->type);
  return LLVMVectorType(integerType(access, access->bits / count), count);
}

// The value as a vector of equal integers, the "units", that fills whole bytes.
static LLVMValueRef toUnits(const Access *access, LLVMValueRef value, LLVMTypeRef units) {
  LLVMBuilderRef builder = access->builder;
  if (withoutPointers(access) != access->type)
    value = LLVMBuildPtrToInt(builder, value, withoutPointers(access), "");
  if (access->bits % 8) {
    value = LLVMBuildBitCast(builder, value, integerType(access, access->bits), "");
    value = LLVMBuildZExt(builder, value, integerType(access, (access->bits + 7) / 8 * 8), "");
  }
  return LLVMBuildBitCast(builder, value, units, "");
}

static LLVMValueRef fromUnits(const Access *access, LLVMValueRef value) {
  LLVMBuilderRef builder = access->builder;
  if (access->bits % 8) {
    value = LLVMBuildBitCast(builder, value, integerType(access, (access->bits + 7) / 8 * 8), "");
    value = LLVMBuildTrunc(builder, value, integerType(access, access->bits), "");
  }
  value = LLVMBuildBitCast(builder, value, withoutPointers(access), "");
  return LLVMTypeOf(value) == access->type ? value
                                           : LLVMBuildIntToPtr(builder, value, access->type, "");
}

// `to` with `count` of its units from `toFirst` on taken from those of `from` from `fromFirst` on.
static LLVMValueRef moveUnits(const Access *access, LLVMValueRef to, unsigned toFirst,
                              LLVMValueRef from, unsigned fromFirst, unsigned count) {
  if (LLVMTypeOf(to) == LLVMTypeOf(from))
    return from;
  for (unsigned i = 0; i < count; ++i) {
    LLVMValueRef unit =
        LLVMBuildExtractElement(access->builder, from, constantIndex(access, fromFirst + i), "");
    to = LLVMBuildInsertElement(access->builder, to, unit, constantIndex(access, toFirst + i), "");
  }
  return to;
}

// Returns the loaded value, or null for a store.
static LLVMValueRef splitIntoPieces(const Access *access) {
  unsigned bytes = (access->bits + 7) / 8;
  unsigned unitBytes = bytes % 4 == 0 ? 4 : bytes % 2 == 0 ? 2 : 1;
  LLVMTypeRef unit = integerType(access, 8 * unitBytes);
  LLVMTypeRef wholeType = LLVMVectorType(unit, bytes / unitBytes);
  LLVMValueRef whole = access->isStore ? toUnits(access, LLVMGetOperand(access->call, 0), wholeType)
                                       : LLVMGetPoison(wholeType);
  for (unsigned offset = 0, size; offset < bytes; offset += size) {
    unsigned rest = bytes - offset;
    size = rest >= MAX_PIECE_BYTES ? MAX_PIECE_BYTES : rest >= 4 ? rest / 4 * 4 : rest >= 2 ? 2 : 1;
    LLVMTypeRef type = size <= 4 ? integerType(access, 8 * size)
                                 : LLVMVectorType(integerType(access, 32), size / 4);
    unsigned first = offset / unitBytes, count = size / unitBytes;
    LLVMTypeRef partType = LLVMVectorType(unit, count);
    if (access->isStore) {
      LLVMValueRef part = moveUnits(access, LLVMGetPoison(partType), 0, whole, first, count);
      buildPiece(access, type, size, offset, LLVMBuildBitCast(access->builder, part, type, ""));
    } else {
      LLVMValueRef piece = buildPiece(access, type, size, offset, NULL);
      LLVMValueRef part = LLVMBuildBitCast(access->builder, piece, partType, "");
      whole = moveUnits(access, whole, first, part, 0, count);
    }
  }
  return access->isStore ? NULL : fromUnits(access, whole);
}

static bool isPlainData(LLVMTypeRef type) {
  switch (LLVMGetTypeKind(flyIrElementType(type))) {
  case LLVMIntegerTypeKind:
  case LLVMHalfTypeKind:
  case LLVMBFloatTypeKind:
  case LLVMFloatTypeKind:
  case LLVMDoubleTypeKind:
  case LLVMPointerTypeKind:
    return true;
  default:
    return false;
  }
}

static bool hasNativeType(const char *name) {
  return flyPatternMatches("*.{i8,i16,f16,bf16}", name) ||
         flyPatternMatches("*.{,v2,v3,v4}{i32,f32}", name) ||
         flyPatternMatches("*.{v2,v4,v8}{i16,f16,bf16}", name);
}

static void legalize(FlyTargetJob *job, LLVMValueRef call, const char *name) {
  Access access = {call, .isStore = strstr(name, ".buffer.store.")};
  access.type = LLVMTypeOf(access.isStore ? LLVMGetOperand(call, 0) : call);
  uint64_t bits = isPlainData(access.type)
                      ? LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(job->module), access.type)
                      : 0;
  if (bits == 0 || bits > 8 * MAX_ACCESS_BYTES) {
    flyTargetError(job, call,
                   "a buffer access moves a number or a vector of up to %d bytes, not %s",
                   MAX_ACCESS_BYTES, flyIrTypeText(&job->arena, access.type));
    return;
  }
  access.bits = (unsigned)bits;
  access.foldsScalarOffset = access.isStore && bits > 64 && (job->chip->bit & FLY_GFX9) &&
                             !LLVMIsNull(LLVMGetOperand(call, LLVMGetNumArgOperands(call) - 2));
  bool isNative = hasNativeType(name);
  if (isNative && !access.foldsScalarOffset)
    return;

  access.builder = flyIrBuilderBefore(call);
  LLVMValueRef loaded = NULL;
  if (isNative)
    buildPiece(&access, access.type, access.bits / 8, 0, LLVMGetOperand(call, 0));
  else
    loaded = splitIntoPieces(&access);
  LLVMDisposeBuilder(access.builder);
  flyIrReplace(call, loaded);
}

void flyTargetLegalizeBufferAccesses(FlyTargetJob *job) {
  FlyIrValues calls = flyIrCalls(&job->arena, job->module);
  FLY_FOR_EACH (call, calls) {
    const char *name = flyIrCalleeName(*call);
    if (flyPatternMatches("llvm.amdgcn.{raw,struct}.{ptr.,}buffer.{load,store}.*", name) &&
        !flyPatternMatches("*.{load,store}.{lds,format.}*", name))
      legalize(job, *call, name);
  }
}
