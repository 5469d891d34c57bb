// Links the functions of Device/Library.c that a module calls, and inlines them, so that a fault or
// a count inside one belongs to the line of the call.

#include "Target/Steps.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wc23-extensions"
static const unsigned char amdLibrary[] = {
#embed "amdgcn.bc"
};
static const unsigned char nvidiaLibrary[] = {
#embed "nvptx64.bc"
};
#pragma clang diagnostic pop

static const char *libraryName(FlyTargetJob *job, const char *name, LLVMTypeRef type) {
  LLVMTypeKind kind = LLVMGetTypeKind(flyIrElementType(type));
  unsigned bits = kind == LLVMHalfTypeKind                                  ? 16
                  : kind == LLVMFloatTypeKind || kind == LLVMBFloatTypeKind ? 32
                  : kind == LLVMDoubleTypeKind                              ? 64
                                                                            : 0;
  if (!bits || LLVMGetTypeKind(type) == LLVMScalableVectorTypeKind)
    return NULL;
  return flyFormat(&job->arena, "__ocml_%.*s_f%u", (int)strcspn(name, "."), name, bits);
}

// For these the back end would call a C library, which a GPU does not have, or for PTX take a
// remainder from the rounded quotient. Null for any other instruction.
static const char *replacementFor(FlyTargetJob *job, LLVMValueRef instruction) {
  bool isNvidia = flyIsNvidia(job->chip);
  if (isNvidia && LLVMGetInstructionOpcode(instruction) == LLVMFRem)
    return libraryName(job, "fmod", LLVMTypeOf(instruction));
  if (!LLVMIsACallInst(instruction))
    return NULL;
  const char *callee = flyIrCalleeName(instruction);
  if (!flyPatternMatches("llvm.{pow,tan,asin,acos,atan,atan2,sinh,cosh,tanh}.*", callee) &&
      !flyPatternMatches(isNvidia ? "llvm.{exp,exp2,log,log2,log10,sin,cos}.*"
                                  : "llvm.{exp,exp2,log,log2,log10,sin,cos}.*f64",
                         callee))
    return NULL;
  return libraryName(job, callee + strlen("llvm."), LLVMTypeOf(instruction));
}

// Of one element, or of the scalars if `index` is null.
static LLVMValueRef buildElementCall(FlyTargetJob *job, LLVMBuilderRef builder, LLVMValueRef call,
                                     const char *name, LLVMValueRef index) {
  LLVMTypeRef type = index ? LLVMGetElementType(LLVMTypeOf(call)) : LLVMTypeOf(call);
  LLVMTypeRef computed = LLVMGetTypeKind(type) == LLVMBFloatTypeKind
                             ? LLVMFloatTypeInContext(LLVMGetTypeContext(type))
                             : type;
  unsigned count = LLVMIsACallInst(call) ? LLVMGetNumArgOperands(call) : 2;
  LLVMValueRef arguments[2];
  for (unsigned i = 0; i < count; ++i) {
    LLVMValueRef operand = LLVMGetOperand(call, i);
    operand = index ? LLVMBuildExtractElement(builder, operand, index, "") : operand;
    arguments[i] = LLVMBuildFPCast(builder, operand, computed, "");
  }
  LLVMTypeRef signature = LLVMFunctionType(computed, (LLVMTypeRef[]){computed, computed}, count, 0);
  LLVMValueRef callee = LLVMGetOrInsertFunction(job->module, name, strlen(name), signature);
  return LLVMBuildFPCast(builder, LLVMBuildCall2(builder, signature, callee, arguments, count, ""),
                         type, "");
}

static void callLibraryInstead(FlyTargetJob *job, LLVMValueRef call, const char *name) {
  LLVMBuilderRef builder = flyIrBuilderBefore(call);
  LLVMTypeRef type = LLVMTypeOf(call), i32 = LLVMInt32TypeInContext(LLVMGetTypeContext(type));
  LLVMValueRef result = LLVMGetPoison(type);
  if (LLVMGetTypeKind(type) != LLVMVectorTypeKind)
    result = buildElementCall(job, builder, call, name, NULL);
  else
    for (unsigned i = 0; i < LLVMGetVectorSize(type); ++i) {
      LLVMValueRef index = LLVMConstInt(i32, i, false);
      LLVMValueRef element = buildElementCall(job, builder, call, name, index);
      result = LLVMBuildInsertElement(builder, result, element, index, "");
    }
  LLVMDisposeBuilder(builder);
  flyIrReplace(call, result);
}

static bool wantsLibrary(LLVMValueRef function) {
  return LLVMIsDeclaration(function) && LLVMGetFirstUse(function) &&
         flyPatternMatches("__{ocml,ockl_get,nv}_*", flyIrName(function));
}

// Reads only the table of contents; the linker reads the bodies that it needs.
static LLVMModuleRef openLibrary(FlyTargetJob *job) {
  bool isNvidia = flyIsNvidia(job->chip);
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(
      (const char *)(isNvidia ? nvidiaLibrary : amdLibrary),
      isNvidia ? sizeof nvidiaLibrary : sizeof amdLibrary, "Fly's device library", false);
  LLVMModuleRef library = NULL;
  if (LLVMGetBitcodeModuleInContext2(LLVMGetModuleContext(job->module), buffer, &library))
    return NULL;
  for (LLVMValueRef at = LLVMGetFirstFunction(library); at; at = LLVMGetNextFunction(at))
    if (!LLVMIsDeclaration(at) && LLVMGetLinkage(at) == LLVMExternalLinkage)
      LLVMSetLinkage(at, LLVMLinkOnceODRLinkage);
  return library;
}

void flyTargetLinkDeviceLibrary(FlyTargetJob *job) {
  FlyIrValues instructions = flyIrAllInstructions(&job->arena, job->module);
  FLY_FOR_EACH (instruction, instructions) {
    const char *name = replacementFor(job, *instruction);
    if (name)
      callLibraryInstead(job, *instruction, name);
  }

  bool isNeeded = false;
  for (LLVMValueRef at = LLVMGetFirstFunction(job->module); at; at = LLVMGetNextFunction(at))
    isNeeded |= wantsLibrary(at);
  if (!isNeeded)
    return;
  LLVMModuleRef library = openLibrary(job);
  if (!library || LLVMLinkModules2(job->module, library))
    flyTargetError(job, NULL, "cannot link Fly's device library");
  else
    flyTargetRunPasses(job, "always-inline");
}
