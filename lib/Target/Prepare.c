// Makes a module fit for one chip, for the simulator and the back end alike. The checks of whole
// modules and functions are here; flyTargetPrepare at the end lists every step.

#include "Support/Map.h"
#include "Target/CodeGen.h"
#include "Target/Steps.h"

#include <llvm-c/Analysis.h>

static void setTarget(FlyTargetJob *job) {
  const char *triple = LLVMGetTarget(job->module);
  bool isNvidia = flyIsNvidia(job->chip);
  if (*triple && !flyPatternMatches(isNvidia ? "nvptx64*" : "amdgcn*", triple)) {
    flyTargetError(job, NULL, "the module is for %s, not for an %s GPU", triple,
                   isNvidia ? "NVIDIA" : "AMD");
    return;
  }
  LLVMSetTarget(job->module, flyTripleOf(job->chip));
  LLVMSetDataLayout(job->module, flyTargetDataLayout(&job->arena, job->chip));
  if (isNvidia)
    return flyTargetDefineSharedMemory(job);

  // ROCm before 6.3 loads no code object newer than version 5. Clusters need version 6.
  static const char flag[] = "amdhsa_code_object_version";
  LLVMTypeRef i32 = LLVMInt32TypeInContext(LLVMGetModuleContext(job->module));
  LLVMValueRef version = LLVMConstInt(i32, job->chip->bit == FLY_GFX1250 ? 600 : 500, false);
  if (!LLVMGetModuleFlag(job->module, flag, strlen(flag)))
    LLVMAddModuleFlag(job->module, LLVMModuleFlagBehaviorError, flag, strlen(flag),
                      LLVMValueAsMetadata(version));
}

// The verifier gives only text, in which it quotes what it refuses. Printing an instruction takes
// time in proportion to its function, so only so many are compared, and calls by their callee.
static LLVMValueRef findQuoted(FlyTargetJob *job, const char *complaint) {
  unsigned budget = 500;
  FlyIrValues functions = flyIrFunctions(&job->arena, job->module);
  FLY_FOR_EACH (function, functions) {
    if (LLVMIsDeclaration(*function) || !LLVMVerifyFunction(*function, LLVMReturnStatusAction))
      continue;
    FlyIrValues instructions = flyIrInstructions(&job->arena, *function);
    FLY_FOR_EACH (instruction, instructions) {
      bool isCall = LLVMIsACallInst(*instruction);
      if (isCall != (strstr(complaint, " call ") != NULL) ||
          (isCall && !strstr(complaint, flyIrCalleeName(*instruction))))
        continue;
      if (!budget--)
        break;
      char *text = LLVMPrintValueToString(*instruction);
      bool isQuoted = strstr(complaint, text);
      LLVMDisposeMessage(text);
      if (isQuoted)
        return *instruction;
    }
    return *function;
  }
  return NULL;
}

void flyTargetVerify(FlyTargetJob *job) {
  char *complaint = NULL;
  if (LLVMVerifyModule(job->module, LLVMReturnStatusAction, &complaint)) {
    int ruleLength = (int)strcspn(complaint, "\n");
    const char *quote = complaint + ruleLength + strspn(complaint + ruleLength, "\n ");
    flyTargetError(job, findQuoted(job, complaint), "invalid LLVM IR: %.*s%s%.*s", ruleLength,
                   complaint, *quote ? ": " : "", (int)strcspn(quote, "\n"), quote);
  }
  LLVMDisposeMessage(complaint);
}

static const char *functionAttribute(FlyTargetJob *job, LLVMValueRef function, const char *key) {
  LLVMAttributeRef attribute =
      LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, key, strlen(key));
  unsigned length = 0;
  const char *value = attribute ? LLVMGetStringAttributeValue(attribute, &length) : "";
  return flyArenaString(&job->arena, length ? value : "", length);
}

static void setChip(FlyTargetJob *job, LLVMValueRef function) {
  const FlyChip *chip = job->chip;
  const char *named = functionAttribute(job, function, "target-cpu");
  if (*named && !flyPatternMatches(
                    flyFormat(&job->arena, flyIsNvidia(chip) ? "%s{,a}" : "%s", chip->name), named))
    flyTargetError(job, function, "'%s' was compiled for %s, but the target is %s",
                   flyIrName(function), named, chip->name);
  unsigned otherSize = chip->waveSize == 32 ? 64 : 32;
  if (strstr(functionAttribute(job, function, "target-features"),
             flyFormat(&job->arena, "+wavefrontsize%u", otherSize)))
    flyTargetError(job, function, "'%s' asks for waves of %u lanes, but on %s they have %u",
                   flyIrName(function), otherSize, chip->name, chip->waveSize);
  LLVMAddTargetDependentFunctionAttr(function, "target-cpu", chip->name);
}

// Nothing else is linked with a code object, so only its kernels are seen from outside. A function
// that stayed visible would be compiled too, and keep every hidden argument alive.
static void configureFunctions(FlyTargetJob *job) {
  FlyIrValues functions = flyIrFunctions(&job->arena, job->module);
  FLY_FOR_EACH (function, functions) {
    if (LLVMIsDeclaration(*function))
      continue;
    setChip(job, *function);
    if (!flyIrIsKernel(*function)) {
      LLVMSetVisibility(*function, LLVMDefaultVisibility);
      LLVMSetLinkage(*function, LLVMInternalLinkage);
    }
  }
}

static void checkCallees(FlyTargetJob *job) {
  FlyIrValues calls = flyIrCalls(&job->arena, job->module);
  FlyMap reported = {0};
  FLY_FOR_EACH (call, calls) {
    LLVMValueRef callee = flyIrCallee(*call);
    if (!callee || LLVMGetIntrinsicID(callee) || flyMapGet(&reported, flyPointerKey(callee)))
      continue;
    const char *name = flyIrName(callee);
    if (flyIrIsKernel(callee))
      flyTargetError(job, *call, "'%s' is a kernel, which only the host can start", name);
    else if (flyPatternMatches("llvm.*", name))
      flyTargetError(job, *call, "LLVM 22 has no intrinsic '%s'", name);
    else if (LLVMIsDeclaration(callee) &&
             !flyPatternMatches(
                 flyIsNvidia(job->chip) ? "{vprintf,__assertfail}" : "__ockl_printf_*", name))
      flyTargetError(job, *call,
                     "call to '%s', which neither the module nor Fly's device library defines",
                     name);
    else if (LLVMGetCalledFunctionType(*call) != LLVMGlobalGetValueType(callee))
      flyTargetError(job, *call, "'%s' has the type %s, but is called as %s", name,
                     flyIrTypeText(&job->arena, LLVMGlobalGetValueType(callee)),
                     flyIrTypeText(&job->arena, LLVMGetCalledFunctionType(*call)));
    else
      continue;
    flyMapSet(&job->arena, &reported, flyPointerKey(callee), callee);
  }
}

// The variables that a kernel and its callees name.
typedef struct Reach {
  FlyTargetJob *job;
  FlyMap seen;
  FlyIrValues pending; // functions, and constants that may hold more
  uint64_t ldsBytes;
} Reach;

static void reachVariable(Reach *reach, LLVMValueRef variable, LLVMValueRef kernel) {
  LLVMTypeRef type = LLVMGlobalGetValueType(variable);
  bool isLds = LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) == FLY_LDS_ADDRESS_SPACE;
  if (isLds && LLVMTypeIsSized(type))
    reach->ldsBytes += LLVMABISizeOfType(LLVMGetModuleDataLayout(reach->job->module), type);
  else if (LLVMIsDeclaration(variable))
    flyTargetError(reach->job, kernel, "'%s' uses the variable '%s', which has no definition",
                   flyIrName(kernel), flyIrName(variable));
}

static void reachOperands(Reach *reach, LLVMValueRef user) {
  for (int i = 0, count = LLVMGetNumOperands(user); i < count; ++i) {
    LLVMValueRef operand = LLVMGetOperand(user, i);
    if (!operand || !LLVMIsAConstant(operand) || LLVMIsAConstantInt(operand) ||
        flyMapGet(&reach->seen, flyPointerKey(operand)))
      continue;
    flyMapSet(&reach->job->arena, &reach->seen, flyPointerKey(operand), operand);
    FLY_PUSH(&reach->job->arena, reach->pending, operand);
  }
}

uint64_t flyTargetLdsBytes(FlyTargetJob *job, LLVMValueRef kernel) {
  Reach reach = {job};
  FLY_PUSH(&job->arena, reach.pending, kernel);
  while (reach.pending.count) {
    LLVMValueRef value = reach.pending.items[--reach.pending.count];
    if (LLVMIsAGlobalVariable(value))
      reachVariable(&reach, value, kernel);
    if (!LLVMIsAFunction(value)) {
      reachOperands(&reach, value);
      continue;
    }
    FlyIrValues instructions = flyIrInstructions(&job->arena, value);
    FLY_FOR_EACH (instruction, instructions)
      reachOperands(&reach, *instruction);
  }
  return reach.ldsBytes;
}

// Padding between variables may still overflow; the back end reports that.
static void checkKernels(FlyTargetJob *job) {
  FlyIrValues functions = flyIrFunctions(&job->arena, job->module);
  FLY_FOR_EACH (function, functions) {
    uint64_t bytes = flyIrIsKernel(*function) ? flyTargetLdsBytes(job, *function) : 0;
    if (bytes > job->chip->ldsBytes)
      flyTargetError(job, *function, "'%s' uses %llu bytes of LDS, but a workgroup on %s has %u",
                     flyIrName(*function), (unsigned long long)bytes, job->chip->name,
                     job->chip->ldsBytes);
  }
}

bool flyTargetPrepare(LLVMModuleRef module, const FlyChip *chip, FlyDiagnosticSink sink) {
  static void (*const steps[])(FlyTargetJob *) = {
      setTarget,
      flyTargetVerify,
      flyTargetLinkDeviceLibrary,
      configureFunctions,
      checkCallees,
      checkKernels,
      flyTargetLegalizeBufferAccesses,
      flyTargetTrimMatrixOperands,
      flyTargetCheckIntrinsics,
      flyTargetOrderTransfers,
  };
  FlyTargetJob job;
  flyTargetBegin(&job, module, chip, sink);
  for (size_t i = 0; i < FLY_COUNT(steps) && !job.errors; ++i)
    steps[i](&job);
  return flyTargetEnd(&job);
}
