#include "Target/Ir.h"

#include <llvm-c/DebugInfo.h>

static void addInstructions(FlyArena *arena, LLVMValueRef function, FlyIrValues *instructions) {
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
       block = LLVMGetNextBasicBlock(block))
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
      FLY_PUSH(arena, *instructions, at);
}

FlyIrValues flyIrInstructions(FlyArena *arena, LLVMValueRef function) {
  FlyIrValues instructions = {0};
  addInstructions(arena, function, &instructions);
  return instructions;
}

FlyIrValues flyIrAllInstructions(FlyArena *arena, LLVMModuleRef module) {
  FlyIrValues instructions = {0};
  for (LLVMValueRef at = LLVMGetFirstFunction(module); at; at = LLVMGetNextFunction(at))
    addInstructions(arena, at, &instructions);
  return instructions;
}

FlyIrValues flyIrFunctions(FlyArena *arena, LLVMModuleRef module) {
  FlyIrValues functions = {0};
  for (LLVMValueRef at = LLVMGetFirstFunction(module); at; at = LLVMGetNextFunction(at))
    FLY_PUSH(arena, functions, at);
  return functions;
}

FlyIrValues flyIrCalls(FlyArena *arena, LLVMModuleRef module) {
  FlyIrValues calls = {0}, instructions = flyIrAllInstructions(arena, module);
  FLY_FOR_EACH (instruction, instructions)
    if (LLVMIsACallInst(*instruction))
      FLY_PUSH(arena, calls, *instruction);
  return calls;
}

const char *flyIrName(LLVMValueRef value) {
  size_t length;
  const char *name = LLVMGetValueName2(value, &length);
  return length ? name : "";
}

LLVMValueRef flyIrCallee(LLVMValueRef call) { return LLVMIsAFunction(LLVMGetCalledValue(call)); }

const char *flyIrCalleeName(LLVMValueRef call) {
  LLVMValueRef callee = flyIrCallee(call);
  return callee ? flyIrName(callee) : "";
}

bool flyIrIsKernel(LLVMValueRef function) {
  unsigned convention = LLVMGetFunctionCallConv(function);
  return convention == LLVMAMDGPUKERNELCallConv || convention == LLVMPTXKernelCallConv;
}

LLVMTypeRef flyIrElementType(LLVMTypeRef type) {
  return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

const char *flyIrTypeText(FlyArena *arena, LLVMTypeRef type) {
  char *printed = LLVMPrintTypeToString(type);
  const char *text = flyArenaString(arena, printed, strlen(printed));
  LLVMDisposeMessage(printed);
  return text;
}

FlySourceLocation flyIrModuleLocation(FlyArena *arena, LLVMModuleRef module) {
  size_t length;
  const char *name = LLVMGetModuleIdentifier(module, &length);
  bool isFile = length > 3 && (!strcmp(name + length - 3, ".ll") || //
                               !strcmp(name + length - 3, ".bc"));
  return (FlySourceLocation){isFile ? flyArenaString(arena, name, length) : NULL};
}

FlySourceLocation flyIrLocation(FlyArena *arena, LLVMValueRef value) {
  bool isInstruction = LLVMIsAInstruction(value);
  unsigned line = LLVMGetDebugLocLine(value);
  if (!line)
    return isInstruction
               ? flyIrLocation(arena, LLVMGetBasicBlockParent(LLVMGetInstructionParent(value)))
               : flyIrModuleLocation(arena, LLVMGetGlobalParent(value));

  unsigned nameLength = 0, folderLength = 0;
  const char *name = LLVMGetDebugLocFilename(value, &nameLength);
  const char *folder = LLVMGetDebugLocDirectory(value, &folderLength);
  FlyText path = {arena};
  if (folderLength && nameLength && name[0] != '/')
    flyTextFormat(&path, "%.*s/", (int)folderLength, folder);
  flyTextAppend(&path, name, nameLength);
  return (FlySourceLocation){flyTextString(&path), line,
                             isInstruction ? LLVMGetDebugLocColumn(value) : 1};
}

LLVMBuilderRef flyIrBuilderBefore(LLVMValueRef instruction) {
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetValueContext(instruction));
  LLVMPositionBuilderBefore(builder, instruction);
  LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction));
  return builder;
}

LLVMValueRef flyIrBuildIntrinsic(LLVMBuilderRef builder, unsigned id, LLVMTypeRef *overloads,
                                 size_t overloadCount, LLVMValueRef *arguments,
                                 unsigned argumentCount) {
  LLVMModuleRef module = LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
  LLVMValueRef callee = LLVMGetIntrinsicDeclaration(module, id, overloads, overloadCount);
  return LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, arguments, argumentCount,
                        "");
}

unsigned flyIrIntrinsicId(const char *name) { return LLVMLookupIntrinsicID(name, strlen(name)); }

void flyIrCopyMetadata(LLVMValueRef from, LLVMValueRef to) {
  static const char *const kinds[] = {"alias.scope", "noalias", "nontemporal", "invariant.load"};
  for (size_t i = 0; i < FLY_COUNT(kinds); ++i) {
    unsigned kind = LLVMGetMDKindIDInContext(LLVMGetValueContext(from), kinds[i], strlen(kinds[i]));
    LLVMSetMetadata(to, kind, LLVMGetMetadata(from, kind));
  }
}

void flyIrReplace(LLVMValueRef instruction, LLVMValueRef replacement) {
  if (replacement)
    LLVMReplaceAllUsesWith(instruction, replacement);
  LLVMInstructionEraseFromParent(instruction);
}

bool flyPatternMatches(const char *pattern, const char *text) {
  for (; *pattern != '{' && *pattern != '*'; ++pattern, ++text) {
    if (*pattern != *text)
      return false;
    if (!*text)
      return true;
  }
  if (*pattern == '*') {
    while (!flyPatternMatches(pattern + 1, text))
      if (!*text++)
        return false;
    return true;
  }
  const char *rest = strchr(pattern, '}') + 1;
  for (const char *choice = pattern + 1; choice != rest;) {
    size_t length = strcspn(choice, ",}");
    if (!strncmp(choice, text, length) && flyPatternMatches(rest, text + length))
      return true;
    choice += length + 1;
  }
  return false;
}
