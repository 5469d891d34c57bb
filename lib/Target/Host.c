// Host code runs inside the caller's process, so whatever would end that process becomes a located
// error instead: a failed assertion, a division by zero, a read of device memory, recursion. MLIR's
// `mgpu` calls are renamed to the runtime's own, and each is preceded by its source line.

#include "Target/Host.h"

#include "Target/Steps.h"

#include <dlfcn.h>
#include <pthread.h>

enum { MAX_RUNTIME_ARGUMENTS = 16, MAX_CALL_DEPTH = 1000 };

static LLVMContextRef contextOf(const FlyTargetJob *job) {
  return LLVMGetModuleContext(job->module);
}

static LLVMValueRef constant32(const FlyTargetJob *job, unsigned value) {
  return LLVMConstInt(LLVMInt32TypeInContext(contextOf(job)), value, false);
}

static LLVMValueRef buildRuntimeCall(FlyTargetJob *job, LLVMBuilderRef builder, const char *name,
                                     LLVMTypeRef result, LLVMValueRef *arguments, unsigned count) {
  LLVMTypeRef types[MAX_RUNTIME_ARGUMENTS];
  for (unsigned i = 0; i < count; ++i)
    types[i] = LLVMTypeOf(arguments[i]);
  LLVMTypeRef type = LLVMFunctionType(result ? result : LLVMVoidTypeInContext(contextOf(job)),
                                      types, count, false);
  LLVMValueRef callee = LLVMGetOrInsertFunction(job->module, name, strlen(name), type);
  return LLVMBuildCall2(builder, type, callee, arguments, count, "");
}

// A builder before `instruction`, with the runtime told where that is.
static LLVMBuilderRef locate(FlyTargetJob *job, LLVMValueRef instruction) {
  LLVMBuilderRef builder = flyIrBuilderBefore(instruction);
  FlySourceLocation at = flyIrLocation(&job->arena, instruction);
  if (at.line) {
    LLVMValueRef arguments[] = {LLVMBuildGlobalString(builder, at.file, "file"),
                                constant32(job, at.line), constant32(job, at.column)};
    buildRuntimeCall(job, builder, "flyHostSetLocation", NULL, arguments, 3);
  }
  return builder;
}

static void redirectRuntimeCall(FlyTargetJob *job, LLVMValueRef call, const char *name) {
  LLVMValueRef arguments[MAX_RUNTIME_ARGUMENTS];
  unsigned count = LLVMGetNumArgOperands(call);
  if (count >= MAX_RUNTIME_ARGUMENTS ||
      !flyPatternMatches("mgpu{ModuleLoad,ModuleUnload,ModuleGetFunction,LaunchKernel,"
                         "LaunchClusterKernel,StreamCreate,StreamDestroy,StreamSynchronize,"
                         "StreamWaitEvent,EventCreate,EventDestroy,EventRecord,EventSynchronize,"
                         "MemAlloc,MemFree,Memcpy,Memset16,Memset32}",
                         name)) {
    flyTargetError(job, call, "this needs %s, which Fly's runtime does not have", name);
    return;
  }
  for (unsigned i = 0; i < count; ++i)
    arguments[i] = LLVMGetOperand(call, i);
  // MLIR leaves the number of arguments out of this one. It is the length of their array.
  if (!strcmp(name, "mgpuLaunchClusterKernel") && count == 14 && LLVMIsAAllocaInst(arguments[12]))
    arguments[count++] = LLVMGetOperand(arguments[12], 0);

  LLVMBuilderRef builder = locate(job, call);
  const char *renamed = flyFormat(&job->arena, "flyHost%s", name + strlen("mgpu"));
  flyIrReplace(call, buildRuntimeCall(job, builder, renamed, LLVMTypeOf(call), arguments, count));
  LLVMDisposeBuilder(builder);
}

// vector.print calls a function for each piece.
static void redirectPrint(FlyTargetJob *job, LLVMValueRef call, const char *name) {
  static const char *const marks[][2] = {
      {"printOpen", "( "}, {"printClose", " )"}, {"printComma", ", "}, {"printNewline", "\n"}};
  LLVMContextRef context = contextOf(job);
  LLVMBuilderRef builder = flyIrBuilderBefore(call);
  LLVMValueRef value = LLVMGetNumArgOperands(call) == 1 ? LLVMGetOperand(call, 0) : NULL;
  const char *replacement = NULL;
  for (size_t i = 0; i < FLY_COUNT(marks); ++i)
    if (!strcmp(name, marks[i][0])) {
      value = LLVMBuildGlobalString(builder, marks[i][1], "mark");
      name = "printString";
    }
  LLVMTypeKind kind = value ? LLVMGetTypeKind(LLVMTypeOf(value)) : LLVMVoidTypeKind;
  if (kind == LLVMPointerTypeKind && !strcmp(name, "printString")) {
    replacement = "flyHostPrintString";
  } else if (kind == LLVMIntegerTypeKind && flyPatternMatches("print{I,U}64", name)) {
    replacement = "flyHostPrintInteger";
  } else if (value && flyPatternMatches("print{F16,BF16,F32,F64}", name)) {
    // The 16-bit types come as their bits.
    if (LLVMTypeOf(value) == LLVMInt16TypeInContext(context))
      value = LLVMBuildBitCast(
          builder, value,
          (strchr(name, 'B') ? LLVMBFloatTypeInContext : LLVMHalfTypeInContext)(context), "");
    value = LLVMBuildFPExt(builder, value, LLVMDoubleTypeInContext(context), "");
    replacement = "flyHostPrintFloat";
  }
  if (replacement) {
    LLVMValueRef arguments[] = {value, constant32(job, !strcmp(name, "printU64"))};
    unsigned count = strcmp(replacement, "flyHostPrintInteger") ? 1 : 2;
    buildRuntimeCall(job, builder, replacement, NULL, arguments, count);
    flyIrReplace(call, NULL);
  }
  LLVMDisposeBuilder(builder);
}

static void guardDivision(FlyTargetJob *job, LLVMValueRef division, bool isSigned) {
  LLVMValueRef dividend = LLVMGetOperand(division, 0), divisor = LLVMGetOperand(division, 1);
  if (LLVMIsAConstantInt(divisor) && LLVMConstIntGetSExtValue(divisor) > 0)
    return;
  LLVMBuilderRef builder = locate(job, division);
  LLVMTypeRef type = LLVMTypeOf(divisor);
  LLVMValueRef minusOne = LLVMConstAllOnes(type), one = LLVMBuildNeg(builder, minusOne, "");
  LLVMValueRef isSafe = LLVMBuildIsNotNull(builder, divisor, "");
  if (isSigned) {
    LLVMValueRef lowest = LLVMBuildNot(builder, LLVMBuildLShr(builder, minusOne, one, ""), "");
    LLVMValueRef fits =
        LLVMBuildOr(builder, LLVMBuildICmp(builder, LLVMIntNE, dividend, lowest, ""),
                    LLVMBuildICmp(builder, LLVMIntNE, divisor, minusOne, ""), "");
    isSafe = LLVMBuildAnd(builder, isSafe, fits, "");
  }
  LLVMSetOperand(division, 1, LLVMBuildSelect(builder, isSafe, divisor, one, ""));
  if (LLVMGetTypeKind(type) == LLVMVectorTypeKind)
    isSafe = flyIrBuildIntrinsic(builder, flyIrIntrinsicId("llvm.vector.reduce.and"),
                                 (LLVMTypeRef[]){LLVMTypeOf(isSafe)}, 1, &isSafe, 1);
  const char *message = isSigned ? "division by zero, or one that overflows, in host code"
                                 : "division by zero in host code";
  LLVMValueRef arguments[] = {LLVMBuildZExt(builder, isSafe, LLVMTypeOf(constant32(job, 0)), ""),
                              LLVMBuildGlobalString(builder, message, "message")};
  buildRuntimeCall(job, builder, "flyHostCheck", NULL, arguments, 2);
  LLVMDisposeBuilder(builder);
}

// A failed cf.assert is `puts(message); abort(); unreachable`. It becomes an error and a return.
static void softenAbort(FlyTargetJob *job, LLVMValueRef call, LLVMValueRef function) {
  LLVMValueRef print = LLVMGetPreviousInstruction(call), end = LLVMGetNextInstruction(call);
  bool hasMessage = print && LLVMIsACallInst(print) && !strcmp(flyIrCalleeName(print), "puts") &&
                    LLVMGetNumArgOperands(print) == 1 && !LLVMGetFirstUse(print);
  LLVMBuilderRef builder = locate(job, call);
  LLVMValueRef arguments[] = {constant32(job, 0),
                              hasMessage ? LLVMGetOperand(print, 0)
                                         : LLVMBuildGlobalString(builder, "aborted", "message")};
  buildRuntimeCall(job, builder, "flyHostCheck", NULL, arguments, 2);
  if (hasMessage)
    flyIrReplace(print, NULL);
  if (LLVMIsAUnreachableInst(end)) {
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
    LLVMBuildRet(builder,
                 LLVMGetTypeKind(result) == LLVMVoidTypeKind ? NULL : LLVMConstNull(result));
    flyIrReplace(end, NULL);
  }
  LLVMDisposeBuilder(builder);
  flyIrReplace(call, LLVMGetFirstUse(call) ? LLVMConstNull(LLVMTypeOf(call)) : NULL);
}

static void refuseDeviceAccess(FlyTargetJob *job, LLVMValueRef access, unsigned pointerIndex,
                               bool isInEntry) {
  LLVMValueRef base = LLVMGetOperand(access, pointerIndex);
  while (LLVMIsAGetElementPtrInst(base) || LLVMIsAAddrSpaceCastInst(base))
    base = LLVMGetOperand(base, 0);
  // A pointer that an entry is given is a device address, whatever its type says.
  if ((isInEntry && LLVMIsAArgument(base)) ||
      LLVMGetPointerAddressSpace(flyIrElementType(LLVMTypeOf(base))))
    flyTargetError(job, access, "host code cannot read or write device memory: launch a kernel");
}

// MLIR allocates a launch's arguments where it stands, which in a loop would exhaust the stack.
static void hoistAllocation(LLVMValueRef allocation, LLVMValueRef function) {
  LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function);
  if (LLVMGetInstructionParent(allocation) == entry ||
      !LLVMIsAConstantInt(LLVMGetOperand(allocation, 0)))
    return;
  LLVMBuilderRef builder = flyIrBuilderBefore(LLVMGetFirstInstruction(entry));
  LLVMInstructionRemoveFromParent(allocation);
  LLVMInsertIntoBuilder(builder, allocation);
  LLVMDisposeBuilder(builder);
}

static void rewriteFunction(FlyTargetJob *job, LLVMValueRef function, bool isEntry) {
  FlyIrValues instructions = flyIrInstructions(&job->arena, function), aborts = {0};
  FLY_FOR_EACH (at, instructions) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(*at);
    const char *callee = opcode == LLVMCall ? flyIrCalleeName(*at) : "";
    if (flyPatternMatches("mgpu*", callee))
      redirectRuntimeCall(job, *at, callee);
    else if (!strcmp(callee, "flyHostEncodeTensorMap"))
      LLVMDisposeBuilder(locate(job, *at));
    else if (flyPatternMatches("print*", callee) && LLVMIsDeclaration(flyIrCallee(*at)) &&
             !LLVMGetFirstUse(*at))
      redirectPrint(job, *at, callee);
    else if (flyPatternMatches("llvm.{amdgcn,nvvm}.*", callee))
      flyTargetError(job, *at, "%s belongs in a kernel, not in host code", callee);
    else if (flyPatternMatches("{abort,llvm.trap}", callee))
      FLY_PUSH(&job->arena, aborts, *at);
    else if (opcode == LLVMSDiv || opcode == LLVMSRem || opcode == LLVMUDiv || opcode == LLVMURem)
      guardDivision(job, *at, opcode == LLVMSDiv || opcode == LLVMSRem);
    else if (opcode == LLVMLoad || opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg)
      refuseDeviceAccess(job, *at, 0, isEntry);
    else if (opcode == LLVMStore)
      refuseDeviceAccess(job, *at, 1, isEntry);
    else if (opcode == LLVMAlloca)
      hoistAllocation(*at, function);
  }
  FLY_FOR_EACH (call, aborts)
    softenAbort(job, *call, function);
}

// `states` holds each function that has been met: itself while it is being walked, then `states`.
static void checkCalls(FlyTargetJob *job, LLVMValueRef function, bool isForJit, FlyMap *states,
                       unsigned depth) {
  flyMapSet(&job->arena, states, flyPointerKey(function), function);
  FlyIrValues instructions = flyIrInstructions(&job->arena, function);
  FLY_FOR_EACH (call, instructions) {
    LLVMValueRef callee = LLVMIsACallInst(*call) ? flyIrCallee(*call) : NULL;
    void *state = callee ? flyMapGet(states, flyPointerKey(callee)) : states;
    if (state == states)
      continue;
    const char *name = flyIrName(callee);
    if (state || depth == MAX_CALL_DEPTH)
      flyTargetError(job, *call,
                     "this call of '%s' is recursive or over %d deep, which host code may not be",
                     name, MAX_CALL_DEPTH);
    else if (isForJit && LLVMIsDeclaration(callee) &&
             !flyPatternMatches("{llvm.,flyHost}*", name) && !dlsym(RTLD_DEFAULT, name))
      flyTargetError(job, *call, "call to '%s', which neither the module nor this process defines",
                     name);
    else
      checkCalls(job, callee, isForJit, states, depth + 1);
  }
  flyMapSet(&job->arena, states, flyPointerKey(function), states);
}

//===-- What the object exports -----------------------------------------------------------------===

// Starts the body of `void name(void **)`.
static LLVMBuilderRef addHostFunction(FlyTargetJob *job, const char *name, LLVMValueRef *argument) {
  LLVMContextRef context = contextOf(job);
  LLVMTypeRef pointer = LLVMPointerTypeInContext(context, 0);
  if (LLVMGetNamedFunction(job->module, name))
    flyTargetError(job, LLVMGetNamedFunction(job->module, name), "the name '%s' is reserved", name);
  LLVMValueRef function = LLVMAddFunction(
      job->module, name, LLVMFunctionType(LLVMVoidTypeInContext(context), &pointer, 1, false));
  *argument = LLVMGetParam(function, 0);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, ""));
  return builder;
}

static void finishHostFunction(LLVMBuilderRef builder) {
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
}

static void exportEntry(FlyTargetJob *job, const char *name) {
  LLVMValueRef entry = LLVMGetNamedFunction(job->module, name), list;
  if (!entry) {
    flyTargetError(job, NULL, "the host function '%s' was lost in lowering", name);
    return;
  }
  LLVMBuilderRef builder =
      addHostFunction(job, flyFormat(&job->arena, FLY_HOST_ENTRY_PREFIX "%s", name), &list);
  unsigned count = LLVMCountParams(entry);
  LLVMValueRef *arguments = FLY_NEW_ARRAY(&job->arena, LLVMValueRef, count);
  LLVMTypeRef pointer = LLVMTypeOf(list);
  for (unsigned i = 0; i < count; ++i) {
    LLVMValueRef index = constant32(job, i);
    LLVMValueRef slot = LLVMBuildGEP2(builder, pointer, list, &index, 1, "");
    arguments[i] = LLVMBuildLoad2(builder, LLVMTypeOf(LLVMGetParam(entry, i)),
                                  LLVMBuildLoad2(builder, pointer, slot, ""), "");
    LLVMSetAlignment(arguments[i], 1);
  }
  LLVMBuildCall2(builder, LLVMGlobalGetValueType(entry), entry, arguments, count, "");
  finishHostFunction(builder);
}

// Replaces llvm.global_ctors or llvm.global_dtors by a function that calls its members.
static void exportList(FlyTargetJob *job, const char *listName, const char *name) {
  LLVMValueRef list = LLVMGetNamedGlobal(job->module, listName), unused;
  LLVMValueRef members = list ? LLVMGetInitializer(list) : NULL;
  LLVMBuilderRef builder = addHostFunction(job, name, &unused);
  for (int i = 0; members && i < LLVMGetNumOperands(members); ++i) {
    LLVMValueRef function = LLVMIsAFunction(LLVMGetAggregateElement(LLVMGetOperand(members, i), 1));
    if (function)
      LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, NULL, 0, "");
  }
  finishHostFunction(builder);
  if (list)
    LLVMDeleteGlobal(list);
}

static void registerBackEnd(void) {
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  LLVMInitializeNativeAsmParser();
}

// For any processor of this machine's family, since the object may travel.
static LLVMTargetMachineRef createMachine(FlyTargetJob *job) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, registerBackEnd);
  char *triple = LLVMGetDefaultTargetTriple(), *message = NULL;
  LLVMTargetRef target;
  LLVMTargetMachineRef machine = NULL;
  if (LLVMGetTargetFromTriple(triple, &target, &message)) {
    flyTargetError(job, NULL, "LLVM cannot compile for this machine: %s", message);
  } else {
    machine = LLVMCreateTargetMachine(target, triple, "", "", LLVMCodeGenLevelLess, LLVMRelocPIC,
                                      LLVMCodeModelSmall);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
    LLVMSetTarget(job->module, triple);
    LLVMSetModuleDataLayout(job->module, layout);
    LLVMDisposeTargetData(layout);
  }
  LLVMDisposeMessage(message);
  LLVMDisposeMessage(triple);
  return machine;
}

bool flyTargetEmitHostObject(LLVMModuleRef module, FlyHostOptions options, FlyDiagnosticSink sink,
                             FlyText *out) {
  FlyTargetJob job;
  flyTargetBegin(&job, module, NULL, sink);
  LLVMTargetMachineRef machine = createMachine(&job);
  FlyMap entries = {0};
  for (size_t i = 0; i < options.entryCount; ++i) {
    LLVMValueRef entry = LLVMGetNamedFunction(module, options.entries[i]);
    flyMapSet(&job.arena, &entries, flyPointerKey(entry), entry);
  }
  FlyIrValues functions = flyIrFunctions(&job.arena, module);
  FLY_FOR_EACH (function, functions) {
    rewriteFunction(&job, *function, flyMapGet(&entries, flyPointerKey(*function)));
    // The header gives each entry's own name to a C function.
    if (!LLVMIsDeclaration(*function) &&
        !flyPatternMatches("flydsl_gpu_module_*", flyIrName(*function)))
      LLVMSetLinkage(*function, LLVMInternalLinkage);
  }
  FlyMap states = {0};
  FLY_FOR_EACH (function, functions)
    if (!job.errors && !LLVMIsDeclaration(*function) &&
        !flyMapGet(&states, flyPointerKey(*function)))
      checkCalls(&job, *function, options.isForJit, &states, 0);
  for (size_t i = 0; i < options.entryCount; ++i)
    exportEntry(&job, options.entries[i]);
  if (options.isForJit) {
    exportList(&job, "llvm.global_ctors", FLY_HOST_CONSTRUCTORS);
    exportList(&job, "llvm.global_dtors", FLY_HOST_DESTRUCTORS);
  }
  if (!job.errors)
    flyTargetVerify(&job);
  if (!job.errors)
    flyTargetGenerateWith(&job, machine, LLVMObjectFile, out);
  LLVMDisposeTargetMachine(machine);
  return flyTargetEnd(&job);
}
