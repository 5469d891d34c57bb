// Separate contexts compile at once, in place and in child processes, and a module on which LLVM
// aborts disturbs no other. The host ignores its children, as a server might.
//
// RUN: test-target-threads

#include "Check.h"
#include "Target/CodeGen.h"

#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <pthread.h>
#include <signal.h>

enum { THREADS = 4, ROUNDS = 9, KINDS = 3 };

// gfx942 has no instruction for the last.
static const char *const operations[KINDS] = {
    "add i32 %x, 1",
    "call i32 @llvm.amdgcn.sad.u8(i32 %x, i32 3, i32 4)",
    "call i32 @llvm.amdgcn.prng.b32(i32 %x)",
};

typedef struct Worker {
  pthread_t thread;
  FlyArena arena;
  FlyText results[ROUNDS]; // a code object, or a message
} Worker;

static void keep(void *text, FlySeverity severity, FlySourceLocation at, const char *message) {
  (void)severity;
  (void)at;
  flyTextPut(text, message);
}

static void compile(const char *operation, FlyText *result) {
  const char *text = flyFormat(result->arena,
                               "define amdgpu_kernel void @k(ptr addrspace(1) %%p, i32 %%x) {\n"
                               "%%y = %s\n store i32 %%y, ptr addrspace(1) %%p\n ret void }",
                               operation);
  LLVMContextRef context = LLVMContextCreate();
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(text, strlen(text), "", true);
  LLVMModuleRef module;
  FlyDiagnosticSink sink = {keep, result};
  if (!LLVMParseIRInContext2(context, buffer, &module, NULL) &&
      flyTargetPrepare(module, flyChips, sink))
    flyTargetCompile(module, flyChips, sink, (FlyTargetOutputs){result});
  LLVMDisposeMemoryBuffer(buffer);
  LLVMContextDispose(context);
}

static void *work(void *userData) {
  Worker *worker = userData;
  for (int round = 0; round < ROUNDS; ++round) {
    worker->results[round] = (FlyText){&worker->arena};
    compile(operations[round % KINDS], &worker->results[round]);
  }
  return NULL;
}

int main(void) {
  signal(SIGCHLD, SIG_IGN);
  Worker alone = {0}, workers[THREADS] = {0};
  work(&alone);
  for (int kind = 0; kind < KINDS; ++kind) {
    const char *result = flyTextString(&alone.results[kind]);
    CHECK(strstr(result, kind == KINDS - 1 ? "no instruction for it" : "\177ELF"), "%s", result);
  }
  for (int i = 0; i < THREADS; ++i)
    pthread_create(&workers[i].thread, NULL, work, &workers[i]);
  for (int i = 0; i < THREADS; ++i) {
    pthread_join(workers[i].thread, NULL);
    for (int round = 0; round < ROUNDS; ++round) {
      const FlyText *got = &workers[i].results[round], *wanted = &alone.results[round % KINDS];
      CHECK(got->length == wanted->length &&
                !memcmp(flyTextString(got), flyTextString(wanted), got->length),
            "thread %d, round %d: %s", i, round, flyTextString(got));
    }
    flyArenaRelease(&workers[i].arena);
  }
  flyArenaRelease(&alone.arena);
  signal(SIGCHLD, SIG_DFL); // LeakSanitizer has a child of its own
  return finishChecks();
}
