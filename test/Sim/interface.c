// RUN: test-sim-interface
// The parts of Sim.h that a command line does not reach.

#include "Check.h"
#include "Sim/Sim.h"

#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>

static const char source[] =
    "@tile = addrspace(3) global [6 x i16] undef\n"
    "define amdgpu_kernel void @mixed(i8 %a, ptr addrspace(1) %b, <{i32, i64}> %c, half %d,\n"
    "    ptr addrspace(4) byref([3 x i32]) align 64 %e, double %f, <3 x float> %g) {\n"
    "  store i8 %a, ptr addrspace(3) @tile\n"
    "  ret void\n"
    "}\n"
    "define amdgpu_kernel void @copy(ptr addrspace(1) %from, ptr addrspace(1) %to) {\n"
    "  %id = call i32 @llvm.amdgcn.workgroup.id.x()\n"
    "  %p = getelementptr i32, ptr addrspace(1) %from, i32 %id\n"
    "  %q = getelementptr i32, ptr addrspace(1) %to, i32 %id\n"
    "  %value = load i32, ptr addrspace(1) %p\n"
    "  store i32 %value, ptr addrspace(1) %q\n"
    "  ret void\n"
    "}\n";

typedef struct Log {
  char message[300];
  uint64_t calls, finished, total;
} Log;

static void keepMessage(void *log, FlySeverity severity, FlySourceLocation location,
                        const char *message) {
  (void)severity, (void)location;
  snprintf(((Log *)log)->message, sizeof((Log *)log)->message, "%s", message);
}

static void keepProgress(void *userData, uint64_t finished, uint64_t total) {
  Log *log = userData;
  CHECK(finished > log->finished && finished <= total, "progress went to %d", (int)finished);
  *log = (Log){.calls = log->calls + 1, finished, total};
}

static FlySimModule *load(const char *chip, Log *log) {
  LLVMContextRef context = LLVMContextCreate();
  LLVMMemoryBufferRef text =
      LLVMCreateMemoryBufferWithMemoryRange(source, strlen(source), "", true);
  LLVMModuleRef module;
  char *message = NULL;
  CHECK(!LLVMParseIRInContext2(context, text, &module, &message), "%s", message);
  FlySimModule *loaded = flySimModuleLoad(module, chip, (FlyDiagnosticSink){keepMessage, log});
  LLVMDisposeMemoryBuffer(text);
  LLVMContextDispose(context);
  return loaded;
}

// The offsets are those that llc writes into the code object's metadata for this kernel.
static void testSignature(const FlySimModule *module) {
  static const FlySimArgument expected[] = {
      {FLY_SIM_INTEGER, 8, 0, 1, "i8"},
      {FLY_SIM_POINTER, 64, 8, 8, "ptr addrspace(1)"},
      {FLY_SIM_BYTES, 0, 16, 12, "<{ i32, i64 }>"},
      {FLY_SIM_HALF, 16, 28, 2, "half"},
      {FLY_SIM_BYTES, 0, 64, 12, "[3 x i32]"},
      {FLY_SIM_DOUBLE, 64, 80, 8, "double"},
      {FLY_SIM_BYTES, 0, 96, 16, "<3 x float>"},
  };
  CHECK(flySimModuleKernelCount(module) == 2 && !flySimModuleFindKernel(module, "absent"),
        "kernels");
  const FlySimSignature *s = flySimKernelGetSignature(flySimModuleGetKernel(module, 0));
  CHECK(strcmp(s->name, "mixed") == 0 && s->argumentCount == FLY_COUNT(expected), "%s", s->name);
  CHECK(s->argumentBytes == 112 && s->staticLdsBytes == 12 && s->waveSize == 64, "%u bytes",
        s->argumentBytes);
  for (size_t i = 0; i < FLY_COUNT(expected); ++i) {
    FlySimArgument a = s->arguments[i], b = expected[i];
    CHECK(a.kind == b.kind && a.bits == b.bits && a.offset == b.offset && a.bytes == b.bytes &&
              strcmp(a.type, b.type) == 0,
          "argument %zu is %s at %u", i, a.type, a.offset);
  }
}

static void testAllocator(FlySimMemory *memory) {
  uint64_t address = flySimAllocate(memory, 10);
  unsigned char *host = flySimHostPointer(memory, address, 10);
  CHECK(address % 256 == 0 && host && host[9] == 0, "a new buffer");
  CHECK(flySimHostPointer(memory, address + 4, 6) == (host ? host + 4 : NULL), "its tail");
  CHECK(!flySimHostPointer(memory, address + 4, 7) && !flySimHostPointer(memory, address - 1, 1),
        "outside");
  CHECK(!flySimFree(memory, address + 4) && flySimFree(memory, address), "only its start frees it");
  CHECK(!flySimFree(memory, address) && !flySimHostPointer(memory, address, 1), "it is gone");
  CHECK(!flySimFree(memory, UINT64_MAX) && !flySimAllocate(memory, SIZE_MAX), "nonsense");

  FlySimMemory *full = flySimMemoryCreate();
  unsigned count = 0;
  for (uint64_t next; (next = flySimAllocate(full, 1)); ++count)
    address = next;
  CHECK(count == 3584 && flySimFree(full, address) && flySimAllocate(full, 1) == address,
        "%u buffers", count);
  flySimMemoryDestroy(full);
}

static void testLaunches(const FlySimModule *module, FlySimMemory *memory) {
  int32_t from[5] = {3, 1, 4, 1, 5}, to[5] = {0};
  uint64_t addresses[] = {flySimBorrow(memory, from, sizeof from),
                          flySimBorrow(memory, to, sizeof to)};
  Log log = {0};
  FlySimStats stats = {0};
  FlySimLaunch launch = {{5, 1, 1},
                         {1, 1, 1},
                         .arguments = (void *[]){&addresses[0], &addresses[1]},
                         .argumentCount = 2,
                         .threads = 1,
                         .stats = &stats,
                         .progress = keepProgress,
                         .userData = &log};
  const FlySimKernel *copy = flySimModuleFindKernel(module, "copy");
  FlyDiagnosticSink sink = {keepMessage, &log};
  CHECK(flySimLaunch(copy, memory, &launch, sink) && memcmp(from, to, sizeof to) == 0, "%s",
        log.message);
  CHECK(log.calls == 5 && log.finished == 5 && log.total == 5, "%d calls", (int)log.calls);

  launch.progress = NULL;
  launch.grid[0] = 2;
  CHECK(flySimLaunch(copy, memory, &launch, sink), "%s", log.message);
  CHECK(stats.workgroups == 7 && stats.total.of[FLY_SIM_INSTRUCTIONS] == 7 * 6 &&
            stats.lineCount == 1,
        "sums");
  CHECK(stats.bufferCount == 2, "%zu buffers", stats.bufferCount);
  for (size_t i = 0; i < 2 && i < stats.bufferCount; ++i) {
    const uint64_t *counts = stats.buffers[i].counts.of;
    CHECK(stats.buffers[i].address == addresses[i] &&
              counts[FLY_SIM_GLOBAL_BYTES_READ] == (i ? 0 : 28) &&
              counts[FLY_SIM_GLOBAL_BYTES_WRITTEN] == (i ? 28 : 0),
          "buffer %zu", i);
  }
  flySimStatsRelease(&stats);

  launch.stats = NULL;
  flySimFree(memory, addresses[1]);
  CHECK(!flySimLaunch(copy, memory, &launch, sink) && strstr(log.message, "in no buffer"),
        "after a free");
}

int main(void) {
  Log log = {0};
  CHECK(!load("gfx90a", &log) && strstr(log.message, "does not model 'gfx90a'"), "%s", log.message);
  FlySimModule *module = load("gfx942", &log);
  FlySimMemory *memory = flySimMemoryCreate();
  testSignature(module);
  testAllocator(memory);
  testLaunches(module, memory);
  flySimMemoryDestroy(memory);
  flySimModuleDestroy(module);
  return finishChecks();
}
