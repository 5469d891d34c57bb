// Code generation that cannot take the process down.
//
// LLVM aborts on whatever it cannot select, and no table lists all that it can. A module made only
// of what is known to be safe is compiled in place. Any other is compiled in a copy of the process,
// and its code is disassembled, since LLVM also emits some instructions that the chip lacks. If
// that fails, each doubtful instruction is compiled alone, to find the line that is to blame.

#include "Target/Isolate.h"
#include "Target/Steps.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Disassembler.h>
#include <llvm-c/Object.h>

enum { MAX_SUSPECTS_TRIED = 64, MAX_ORDINARY_ELEMENTS = 1024 };

static bool isOrdinaryType(LLVMTypeRef type) {
  switch (LLVMGetTypeKind(type)) {
  case LLVMVoidTypeKind:
  case LLVMLabelTypeKind:
  case LLVMMetadataTypeKind:
  case LLVMHalfTypeKind:
  case LLVMBFloatTypeKind:
  case LLVMFloatTypeKind:
  case LLVMDoubleTypeKind:
    return true;
  case LLVMIntegerTypeKind: {
    unsigned bits = LLVMGetIntTypeWidth(type);
    return bits <= 128 && (bits & (bits - 1)) == 0;
  }
  case LLVMPointerTypeKind: {
    unsigned space = LLVMGetPointerAddressSpace(type);
    return space == 8 || (space <= 5 && space != 2);
  }
  case LLVMVectorTypeKind: {
    unsigned count = LLVMGetVectorSize(type);
    LLVMTypeRef element = LLVMGetElementType(type);
    if (LLVMGetTypeKind(element) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(element) > 1 &&
        LLVMGetIntTypeWidth(element) < 8)
      return false;
    if ((count & (count - 1)) == 0)
      return count <= MAX_ORDINARY_ELEMENTS && isOrdinaryType(element);
    // The inputs of 6-bit matrix instructions.
    return (count == 3 || count == 6 || count == 12) &&
           element == LLVMInt32TypeInContext(LLVMGetTypeContext(type));
  }
  case LLVMStructTypeKind:
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); ++i)
      if (!isOrdinaryType(LLVMStructGetTypeAtIndex(type, i)))
        return false;
    return true;
  default:
    return false;
  }
}

static unsigned addressSpaceOfOperand(LLVMValueRef instruction, unsigned index) {
  return LLVMGetPointerAddressSpace(LLVMTypeOf(LLVMGetOperand(instruction, index)));
}

static bool isEmptyAssembly(LLVMValueRef instruction) {
  if (!LLVMIsACallInst(instruction) || !LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)))
    return false;
  size_t length;
  LLVMGetInlineAsmAsmString(LLVMGetCalledValue(instruction), &length);
  return !length;
}

// Surely in an SGPR: a constant, or the first lane's value before any branch, shifted or masked.
static bool isScalar(LLVMValueRef value) {
  if (!LLVMIsAInstruction(value))
    return LLVMIsAConstantInt(value);
  LLVMBasicBlockRef block = LLVMGetInstructionParent(value);
  if (LLVMGetPreviousBasicBlock(block))
    return false;
  LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
  if ((opcode == LLVMLShr || opcode == LLVMAShr || opcode == LLVMAnd) &&
      LLVMIsAConstantInt(LLVMGetOperand(value, 1)))
    value = LLVMGetOperand(value, 0);
  return LLVMIsACallInst(value) && !strcmp(flyIrCalleeName(value), "llvm.amdgcn.readfirstlane.i32");
}

static bool hasConstraints(LLVMValueRef call, const char *wanted) {
  size_t length;
  const char *constraints = LLVMGetInlineAsmConstraintString(LLVMGetCalledValue(call), &length);
  return length == strlen(wanted) && !memcmp(constraints, wanted, length);
}

// It only holds a 32-bit value in a register. For an SGPR, LLVM may crash if lanes differ.
static bool isPin(LLVMValueRef call) {
  if (!isEmptyAssembly(call))
    return false;
  LLVMTypeRef type = LLVMTypeOf(call);
  LLVMContextRef context = LLVMGetTypeContext(type);
  LLVMValueRef held = LLVMGetOperand(call, 0);
  return (type == LLVMInt32TypeInContext(context) || type == LLVMFloatTypeInContext(context)) &&
         type == LLVMTypeOf(held) &&
         (hasConstraints(call, "=v,0") || (hasConstraints(call, "=s,0") && isScalar(held)));
}

static bool isKnownSafe(FlyTargetJob *job, LLVMValueRef instruction) {
  if (!isOrdinaryType(LLVMTypeOf(instruction)))
    return false;
  for (int i = 0, count = LLVMGetNumOperands(instruction); i < count; ++i)
    if (!isOrdinaryType(LLVMTypeOf(LLVMGetOperand(instruction, i))))
      return false;
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMCall:
    return isPin(instruction) || flyTargetKnowsIntrinsic(job, instruction);
  case LLVMLoad:
    return !LLVMIsAtomic(instruction) && addressSpaceOfOperand(instruction, 0) != 8;
  case LLVMStore: {
    unsigned space = addressSpaceOfOperand(instruction, 1);
    return !LLVMIsAtomic(instruction) && space != 4 && space != 8;
  }
  case LLVMGetElementPtr:
    return LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMPointerTypeKind &&
           addressSpaceOfOperand(instruction, 0) != 8;
  case LLVMAlloca:
    return LLVMIsAConstantInt(LLVMGetOperand(instruction, 0));
  case LLVMFPToSI:
  case LLVMFPToUI:
    return LLVMGetIntTypeWidth(flyIrElementType(LLVMTypeOf(instruction))) > 1;
  case LLVMFRem:
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg:
  case LLVMAddrSpaceCast:
  case LLVMIndirectBr:
  case LLVMInvoke:
  case LLVMCallBr:
  case LLVMVAArg:
  case LLVMResume:
  case LLVMLandingPad:
    return false;
  default:
    return true;
  }
}

// One instruction of each doubtful kind.
static FlyIrValues findSuspects(FlyTargetJob *job) {
  FlyIrValues suspects = {0};
  FlyMap seen = {0};
  FlyIrValues instructions = flyIrAllInstructions(&job->arena, job->module);
  FLY_FOR_EACH (at, instructions) {
    if (isKnownSafe(job, *at))
      continue;
    const void *input = LLVMIsACallInst(*at)      ? (void *)LLVMGetCalledValue(*at)
                        : LLVMGetNumOperands(*at) ? LLVMTypeOf(LLVMGetOperand(*at, 0))
                                                  : NULL;
    FlyKey kind = {{LLVMGetInstructionOpcode(*at), (uintptr_t)LLVMTypeOf(*at), (uintptr_t)input}};
    if (!flyMapGet(&seen, kind))
      FLY_PUSH(&job->arena, suspects, *at);
    flyMapSet(&job->arena, &seen, kind, *at);
  }
  return suspects;
}

static bool decodes(const FlyChip *chip, const char *code, size_t size) {
  LLVMDisasmContextRef decoder =
      LLVMCreateDisasmCPU(FLY_AMDGPU_TRIPLE, chip->name, NULL, 0, NULL, NULL);
  size_t offset = 0;
  for (size_t length = 1; length && offset < size; offset += length) {
    char text[512];
    length = LLVMDisasmInstruction(decoder, (uint8_t *)code + offset, size - offset, offset, text,
                                   sizeof text);
  }
  LLVMDisasmDispose(decoder);
  return offset >= size;
}

// Runs in the child, which frees nothing.
static void checkEncodings(FlyTargetJob *job, const FlyText *object) {
  LLVMMemoryBufferRef buffer =
      LLVMCreateMemoryBufferWithMemoryRange(object->data, object->length, "", false);
  char *message = NULL;
  LLVMBinaryRef binary = LLVMCreateBinary(buffer, NULL, &message);
  if (!binary) {
    flyTargetError(job, NULL, "%s", message);
    return;
  }
  for (LLVMSectionIteratorRef section = LLVMObjectFileCopySectionIterator(binary);
       !LLVMObjectFileIsSectionIteratorAtEnd(binary, section); LLVMMoveToNextSection(section)) {
    const char *name = LLVMGetSectionName(section);
    if (name && !strcmp(name, ".text") &&
        !decodes(job->chip, LLVMGetSectionContents(section), LLVMGetSectionSize(section)))
      flyTargetError(job, NULL, "it needs an instruction that the chip lacks");
  }
}

// Leaves in the module one kernel, which runs `suspect` on operands read from memory.
static void keepOnly(FlyTargetJob *job, LLVMValueRef suspect) {
  LLVMContextRef context = LLVMGetModuleContext(job->module);
  FlyIrValues others = flyIrFunctions(&job->arena, job->module);
  LLVMTypeRef pointer = LLVMPointerTypeInContext(context, FLY_GLOBAL_ADDRESS_SPACE);
  LLVMValueRef kernel = LLVMAddFunction(
      job->module, "trial", LLVMFunctionType(LLVMVoidTypeInContext(context), &pointer, 1, false));
  LLVMSetFunctionCallConv(kernel, flyIsNvidia(job->chip) ? LLVMPTXKernelCallConv
                                                         : LLVMAMDGPUKERNELCallConv);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, kernel, ""));

  LLVMValueRef copy = LLVMInstructionClone(suspect), memory = LLVMGetParam(kernel, 0);
  for (int i = 0, count = LLVMGetNumOperands(copy); i < count; ++i) {
    LLVMValueRef operand = LLVMGetOperand(copy, i);
    if (!LLVMIsAInstruction(operand) && !LLVMIsAArgument(operand))
      continue;
    LLVMValueRef loaded = LLVMBuildLoad2(builder, LLVMTypeOf(operand), memory, "");
    LLVMSetVolatile(loaded, true);
    LLVMSetOperand(copy, i, loaded);
  }
  LLVMInsertIntoBuilder(builder, copy);
  if (LLVMGetTypeKind(LLVMTypeOf(copy)) != LLVMVoidTypeKind)
    LLVMSetVolatile(LLVMBuildStore(builder, copy, memory), true);
  LLVMBuildRetVoid(builder);

  FLY_FOR_EACH (function, others)
    if (!LLVMIsDeclaration(*function)) {
      LLVMReplaceAllUsesWith(*function, LLVMGetPoison(LLVMTypeOf(*function)));
      LLVMDeleteFunction(*function);
    }
}

typedef struct Trial {
  FlyTargetJob *job;
  LLVMValueRef only; // null for the whole module
  bool wantsAssembly;
  bool trustsEncodings;
} Trial;

// The child's reply is a run of these, each followed by its file name and its text, and then, after
// one with neither, the object's size, the object and the assembly.
typedef struct Message {
  FlySeverity severity;
  unsigned line, column;
  size_t fileBytes, textBytes;
} Message;

static void sendMessage(void *reply, FlySeverity severity, FlySourceLocation at, const char *text) {
  Message message = {severity, at.line, at.column, at.file ? strlen(at.file) + 1 : 0,
                     strlen(text) + 1};
  flyTextAppend(reply, (const char *)&message, sizeof message);
  flyTextAppend(reply, at.file, message.fileBytes);
  flyTextAppend(reply, text, message.textBytes);
}

static void runTrial(void *userData, FlyText *reply) {
  const Trial *trial = userData;
  FlyTargetJob *job = trial->job;
  job->sink = (FlyDiagnosticSink){sendMessage, reply};
  if (trial->only)
    keepOnly(job, trial->only);
  bool hasEncoding = !flyIsNvidia(job->chip);
  FlyText object = {&job->arena}, assembly = {&job->arena};
  flyTargetGenerate(job,
                    (FlyTargetOutputs){hasEncoding ? &object : NULL,
                                       trial->wantsAssembly || !hasEncoding ? &assembly : NULL});
  if (!job->errors && hasEncoding && !trial->trustsEncodings)
    checkEncodings(job, &object);
  flyTextAppend(reply, (const char *)&(Message){0}, sizeof(Message));
  flyTextAppend(reply, (const char *)&object.length, sizeof object.length);
  flyTextAppend(reply, object.data, object.length);
  flyTextAppend(reply, assembly.data, assembly.length);
}

typedef struct Outcome {
  const char *failure; // the first error, or null
  FlySourceLocation location;
  const char *object, *assembly;
  size_t objectBytes;
} Outcome;

// "Cannot select: t7: i32 = ..." goes on with a dump of LLVM's graph.
static const char *describeDeath(FlyArena *arena, const char *lastWords) {
  if (flyPatternMatches("Cannot select*", lastWords))
    return "LLVM has no instruction for it";
  return *lastWords
             ? flyFormat(arena, "LLVM gave up: %.*s", (int)strcspn(lastWords, "\n"), lastWords)
             : "LLVM crashed";
}

static Outcome attempt(Trial trial) {
  FlyTargetJob *job = trial.job;
  FlyText reply = {&job->arena};
  Outcome outcome = {.location = flyIrModuleLocation(&job->arena, job->module)};
  FlyIsolation isolation = flyRunIsolated(runTrial, &trial, &reply);
  const char *next = flyTextString(&reply);
  if (isolation != FLY_ISOLATED_FINISHED) {
    outcome.failure = isolation == FLY_ISOLATED_DIED
                          ? describeDeath(&job->arena, next)
                          : flyFormat(&job->arena, "cannot run LLVM in a process: %s", next);
    return outcome;
  }
  for (Message message;; next += message.fileBytes + message.textBytes) {
    memcpy(&message, next, sizeof message);
    next += sizeof message;
    if (!message.textBytes)
      break;
    FlySourceLocation at = {message.fileBytes ? next : NULL, message.line, message.column};
    if (message.severity == FLY_ERROR && !outcome.failure)
      outcome = (Outcome){next + message.fileBytes, at};
    else if (message.severity == FLY_WARNING && !trial.only)
      job->sink.handle(job->sink.userData, FLY_WARNING, at, next + message.fileBytes);
  }
  memcpy(&outcome.objectBytes, next, sizeof outcome.objectBytes);
  outcome.object = next + sizeof outcome.objectBytes;
  outcome.assembly = outcome.object + outcome.objectBytes;
  return outcome;
}

static const char *describeSuspect(FlyArena *arena, LLVMValueRef suspect) {
  if (LLVMIsACallInst(suspect) && LLVMIsAInlineAsm(LLVMGetCalledValue(suspect)))
    return "this inline assembly";
  if (LLVMIsACallInst(suspect) && flyIrCallee(suspect))
    return flyIrCalleeName(suspect);
  char *printed = LLVMPrintValueToString(suspect);
  const char *equals = strstr(printed, " = "), *metadata = strstr(printed, ", !");
  const char *start = equals ? equals + strlen(" = ") : printed + strspn(printed, " ");
  const char *text =
      flyFormat(arena, "'%.*s'", (int)(metadata ? metadata - start : (long)strlen(start)), start);
  LLVMDisposeMessage(printed);
  return text;
}

// LLVM's errors may start with the function or the line of assembly, which differ in a trial.
static const char *withoutPlace(const char *failure) {
  const char *reason = strstr(failure, "): ");
  if (flyPatternMatches("in function *", failure) && reason)
    return reason + strlen("): ");
  if (flyPatternMatches("<inline asm>:*: *", failure))
    return strstr(failure, ": ") + strlen(": ");
  return failure;
}

static void blame(FlyTargetJob *job, FlyIrValues suspects, Outcome whole, bool wantsAssembly) {
  const char *reason = withoutPlace(whole.failure);
  for (size_t i = 0; i < suspects.count && i < MAX_SUSPECTS_TRIED; ++i) {
    LLVMValueRef suspect = suspects.items[i];
    if (LLVMIsATerminatorInst(suspect) || LLVMIsAPHINode(suspect))
      continue;
    const char *failure = attempt((Trial){job, suspect, wantsAssembly}).failure;
    if (failure && !strcmp(withoutPlace(failure), reason)) {
      flyTargetError(job, suspect, "cannot compile %s for %s: %s",
                     describeSuspect(&job->arena, suspect), job->chip->name, reason);
      return;
    }
  }
  if (!whole.location.line && suspects.count)
    whole.location = flyIrLocation(
        &job->arena, LLVMGetBasicBlockParent(LLVMGetInstructionParent(suspects.items[0])));
  ++job->errors;
  flyDiagnose(job->sink, FLY_ERROR, whole.location, "cannot compile the module for %s: %s",
              job->chip->name, whole.failure);
}

void flyTargetGenerateSafely(FlyTargetJob *job, FlyTargetOutputs outputs) {
  FlyIrValues suspects = findSuspects(job);
  size_t assemblyLength;
  LLVMGetModuleInlineAsm(job->module, &assemblyLength);
  // What is known to be safe is known of AMD's back end alone.
  if (!suspects.count && !assemblyLength && !flyIsNvidia(job->chip)) {
    flyTargetGenerate(job, outputs);
    return;
  }
  Trial trial = {job, .wantsAssembly = outputs.assembly, .trustsEncodings = !assemblyLength};
  FLY_FOR_EACH (suspect, suspects)
    trial.trustsEncodings &= isEmptyAssembly(*suspect);
  Outcome outcome = attempt(trial);
  if (outcome.failure)
    return blame(job, suspects, outcome, outputs.assembly);
  if (outputs.codeObject)
    flyTextAppend(outputs.codeObject, outcome.object, outcome.objectBytes);
  if (outputs.assembly)
    flyTextPut(outputs.assembly, outcome.assembly);
}
