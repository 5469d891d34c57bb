// Masked accesses to global memory become predicated PTX instructions. LLVM would branch around
// each, and around every element unless the mask is one condition; loads could then not be in
// flight together.

#include "Target/Steps.h"

enum { MOST_ELEMENTS = 4 };

typedef struct Access {
  FlyTargetJob *job;
  LLVMBuilderRef builder;
  bool isStore;
  LLVMValueRef pointer;
  LLVMTypeRef element;                // as it is held: PTX has no registers of 8 bits
  unsigned bits;                      // of an element in memory
  LLVMValueRef values[MOST_ELEMENTS]; // to be stored, or loaded so far
} Access;

static LLVMValueRef indexAt(LLVMValueRef like, unsigned i) {
  return LLVMConstInt(LLVMInt32TypeInContext(LLVMGetTypeContext(LLVMTypeOf(like))), i, false);
}

// A load's operands are its results, then what they are where the predicate fails.
static const char *instructionText(const Access *a, unsigned first, unsigned count) {
  FlyArena *arena = &a->job->arena;
  FlyText registers = {arena};
  for (unsigned i = 0; i < count; ++i)
    flyTextFormat(&registers, "%s$%u", i ? ", " : "", i);
  unsigned next = a->isStore ? count : 2 * count;
  const char *data = flyFormat(arena, count > 1 ? "{%s}" : "%s", registers.data);
  const char *place = flyFormat(arena, "[$%u+%u]", next, first * a->bits / 8);
  return flyFormat(arena, "@$%u %s.global%s.b%u %s, %s;", next + 1, a->isStore ? "st" : "ld",
                   count == 4   ? ".v4"
                   : count == 2 ? ".v2"
                                : "",
                   a->bits, a->isStore ? place : data, a->isStore ? data : place);
}

static const char *constraintText(const Access *a, unsigned count) {
  FlyText text = {&a->job->arena};
  for (unsigned i = 0; i < count; ++i)
    flyTextFormat(&text, "%s%c,", a->isStore ? "" : "=", a->bits == 32 ? 'r' : 'h');
  for (unsigned i = 0; i < count && !a->isStore; ++i)
    flyTextFormat(&text, "%u,", i);
  flyTextPut(&text, "l,b,~{memory}");
  return text.data;
}

static void accessIf(Access *a, LLVMValueRef condition, unsigned first, unsigned count) {
  LLVMContextRef context = LLVMGetTypeContext(a->element);
  LLVMValueRef operands[MOST_ELEMENTS + 2];
  LLVMTypeRef types[MOST_ELEMENTS + 2];
  for (unsigned i = 0; i < count + 2; ++i) {
    operands[i] = i < count ? a->values[first + i] : i == count ? a->pointer : condition;
    types[i] = LLVMTypeOf(operands[i]);
  }
  LLVMTypeRef result = a->isStore   ? LLVMVoidTypeInContext(context)
                       : count == 1 ? a->element
                                    : LLVMStructTypeInContext(context, types, count, false);
  LLVMTypeRef signature = LLVMFunctionType(result, types, count + 2, false);
  const char *text = instructionText(a, first, count), *constraints = constraintText(a, count);
  LLVMValueRef code =
      LLVMGetInlineAsm(signature, text, strlen(text), constraints, strlen(constraints), true, false,
                       LLVMInlineAsmDialectATT, false);
  LLVMValueRef call = LLVMBuildCall2(a->builder, signature, code, operands, count + 2, "");
  for (unsigned i = 0; i < count && !a->isStore; ++i)
    a->values[first + i] = count == 1 ? call : LLVMBuildExtractValue(a->builder, call, i, "");
}

static bool isSplat(LLVMValueRef mask) {
  unsigned count = LLVMGetVectorSize(LLVMTypeOf(mask));
  bool same = count == 1 || LLVMIsAShuffleVectorInst(mask);
  for (unsigned i = 1; i < count && same; ++i)
    same = LLVMGetMaskValue(mask, i) == LLVMGetMaskValue(mask, 0);
  return same;
}

// One access if all elements are wanted, and otherwise one for each that is.
static void accessUnder(Access *a, LLVMValueRef mask) {
  unsigned count = LLVMGetVectorSize(LLVMTypeOf(mask));
  bool isOneCondition = isSplat(mask);
  LLVMValueRef wanted[MOST_ELEMENTS], all = NULL;
  for (unsigned i = 0; i < (isOneCondition ? 1 : count); ++i) {
    wanted[i] = LLVMBuildExtractElement(a->builder, mask, indexAt(mask, i), "");
    all = i ? LLVMBuildAnd(a->builder, all, wanted[i], "") : wanted[i];
  }
  accessIf(a, all, 0, count);
  for (unsigned i = 0; i < count && !isOneCondition; ++i)
    accessIf(a, LLVMBuildXor(a->builder, wanted[i], all, ""), i, 1);
}

// Whether one instruction can move all of it.
static bool isOneAccess(LLVMValueRef call, unsigned pointer, LLVMTypeRef type) {
  LLVMAttributeRef alignment = LLVMGetCallSiteEnumAttribute(
      call, pointer + 1, LLVMGetEnumAttributeKindForName("align", strlen("align")));
  if (LLVMGetTypeKind(type) != LLVMVectorTypeKind ||
      LLVMGetTypeKind(LLVMGetElementType(type)) != LLVMIntegerTypeKind)
    return false;
  unsigned count = LLVMGetVectorSize(type), bits = LLVMGetIntTypeWidth(LLVMGetElementType(type));
  return LLVMGetPointerAddressSpace(LLVMTypeOf(LLVMGetOperand(call, pointer))) ==
             FLY_GLOBAL_ADDRESS_SPACE &&
         (bits == 8 || bits == 16 || bits == 32) && (count == 1 || count == 2 || count == 4) &&
         (alignment ? LLVMGetEnumAttributeValue(alignment) : 1) >= count * bits / 8;
}

// The operands are (pointer, mask, passthrough) and (value, pointer, mask).
static void predicate(FlyTargetJob *job, LLVMValueRef call, bool isStore) {
  LLVMValueRef vector = LLVMGetOperand(call, isStore ? 0 : 2);
  LLVMTypeRef type = LLVMTypeOf(vector);
  if (!isOneAccess(call, isStore, type))
    return;
  LLVMTypeRef element = LLVMGetElementType(type);
  unsigned count = LLVMGetVectorSize(type), bits = LLVMGetIntTypeWidth(element);
  Access a = {job,
              flyIrBuilderBefore(call),
              isStore,
              LLVMGetOperand(call, isStore),
              bits == 8 ? LLVMInt16TypeInContext(LLVMGetTypeContext(type)) : element,
              bits};
  for (unsigned i = 0; i < count; ++i)
    a.values[i] = LLVMBuildZExt(
        a.builder, LLVMBuildExtractElement(a.builder, vector, indexAt(call, i), ""), a.element, "");
  accessUnder(&a, LLVMGetOperand(call, 1 + isStore));
  for (unsigned i = 0; i < count && !isStore; ++i)
    vector = LLVMBuildInsertElement(a.builder, vector,
                                    LLVMBuildTrunc(a.builder, a.values[i], element, ""),
                                    indexAt(call, i), "");
  LLVMDisposeBuilder(a.builder);
  flyIrReplace(call, isStore ? NULL : vector);
}

void flyTargetPredicateAccesses(FlyTargetJob *job) {
  FlyIrValues calls = flyIrCalls(&job->arena, job->module);
  FLY_FOR_EACH (call, calls)
    if (flyPatternMatches("llvm.masked.{load,store}.*", flyIrCalleeName(*call)))
      predicate(job, *call, flyPatternMatches("llvm.masked.store.*", flyIrCalleeName(*call)));
}
