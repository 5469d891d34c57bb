// Takes LLVM IR files through lib/Target, for the tests of this folder:
//   target-driver CHIP prepared|optimized|asm|hsaco|report|json FILE...

#include "Target/CodeGen.h"
#include "Target/Report.h"

#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <stdio.h>
#include <string.h>

static void print(void *userData, FlySeverity severity, FlySourceLocation at, const char *message) {
  (void)userData;
  fputs(at.file ? at.file : "(nowhere)", stderr);
  if (at.line)
    fprintf(stderr, ":%u:%u", at.line, at.column);
  fprintf(stderr, ": %s: %s\n", severity == FLY_ERROR ? "error" : "warning", message);
}

static bool putModule(LLVMModuleRef module, FlyText *out) {
  char *text = LLVMPrintModuleToString(module);
  flyTextPut(out, text);
  LLVMDisposeMessage(text);
  return true;
}

static bool compile(LLVMModuleRef module, const FlyChip *chip, const char *goal, FlyText *out) {
  FlyDiagnosticSink sink = {print};
  if (!flyTargetPrepare(module, chip, sink))
    return false;
  if (!strcmp(goal, "prepared"))
    return putModule(module, out);
  if (!strcmp(goal, "optimized"))
    return flyTargetOptimize(module, chip, sink) && putModule(module, out);
  if (!strcmp(goal, "hsaco"))
    return flyTargetCompile(module, chip, sink, (FlyTargetOutputs){out});
  if (!strcmp(goal, "asm"))
    return flyTargetCompile(module, chip, sink, (FlyTargetOutputs){.assembly = out});
  FlyText assembly = {out->arena};
  if (!flyTargetCompile(module, chip, sink, (FlyTargetOutputs){.assembly = &assembly}))
    return false;
  flyTargetWriteReport(flyTextString(&assembly), chip, !strcmp(goal, "json"), out);
  return true;
}

static bool compileFile(const char *path, const FlyChip *chip, const char *goal) {
  LLVMContextRef context = LLVMContextCreate();
  LLVMMemoryBufferRef buffer = NULL;
  LLVMModuleRef module = NULL;
  char *message = NULL;
  FlyArena arena = {0};
  FlyText out = {&arena};
  bool ok = !LLVMCreateMemoryBufferWithContentsOfFile(path, &buffer, &message) &&
            !LLVMParseIRInContext2(context, buffer, &module, &message) &&
            compile(module, chip, goal, &out) && out.length;
  if (message)
    fprintf(stderr, "cannot read %s: %s\n", path, message);
  fwrite(flyTextString(&out), 1, out.length, stdout);
  LLVMDisposeMessage(message);
  LLVMDisposeMemoryBuffer(buffer);
  LLVMContextDispose(context);
  flyArenaRelease(&arena);
  return ok;
}

int main(int count, char **arguments) {
  const FlyChip *chip = count > 3 ? flyChipFind(arguments[1], strlen(arguments[1])) : NULL;
  if (!chip)
    return 2;
  bool ok = true;
  for (int i = 3; i < count; ++i)
    ok &= compileFile(arguments[i], chip, arguments[2]);
  return !ok;
}
