#include "Runtime/Jit.h"

#include "Runtime/Device.h"
#include "Runtime/HostCalls.h"
#include "Target/Host.h"

#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>

struct FlyJit {
  FlyDevice device;
  LLVMOrcLLJITRef engine;
  FlyHostFunction destructors;
  // A module with #fly.explicit_module is loaded by a call, and unloaded by its handle.
  void (*loadExplicitly)(void **module, int32_t *error);
  void *explicitModule;
  FlyArena arena;
};

static bool succeeds(FlyJit *jit, LLVMErrorRef error) {
  if (!error)
    return true;
  char *message = LLVMGetErrorMessage(error);
  flyDeviceFail(jit->device.ptr, "cannot load the host code: %s", message);
  LLVMDisposeErrorMessage(message);
  return false;
}

// Otherwise LLVM prints the cause, such as an undefined function, and returns only its effect.
static void reportLinkError(void *jit, LLVMErrorRef error) { succeeds(jit, error); }

// libFly may have been loaded privately, so the process's symbols need not include its own.
static bool defineHostCalls(FlyJit *jit) {
#define PAIR(Result, name, ...)                                                                    \
  {LLVMOrcLLJITMangleAndIntern(jit->engine, "flyHost" #name),                                      \
   {(uintptr_t)flyHost##name,                                                                      \
    {LLVMJITSymbolGenericFlagsExported | LLVMJITSymbolGenericFlagsCallable}}},
  LLVMOrcCSymbolMapPair symbols[] = {FLY_HOST_CALLS(PAIR)};
#undef PAIR
  return succeeds(jit, LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(jit->engine),
                                             LLVMOrcAbsoluteSymbols(symbols, FLY_COUNT(symbols))));
}

// Null if it is absent, or if linking fails.
static void *find(FlyJit *jit, const char *name) {
  LLVMOrcExecutorAddress address = 0;
  LLVMErrorRef error = LLVMOrcLLJITLookup(jit->engine, &address, name);
  if (error)
    LLVMConsumeError(error);
  return (void *)address;
}

static void loadExplicitModule(void **arguments) {
  FlyJit *jit = *arguments;
  jit->loadExplicitly(&jit->explicitModule, &(int32_t){0});
}

static void unloadExplicitModule(void **arguments) {
  flyHostModuleUnload(((FlyJit *)*arguments)->explicitModule);
}

static bool start(FlyJit *jit, FlyString object) {
  if (!succeeds(jit, LLVMOrcCreateLLJIT(&jit->engine, NULL)))
    return false;
  LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(jit->engine),
                                          reportLinkError, jit);
  if (!defineHostCalls(jit) ||
      !succeeds(jit,
                LLVMOrcLLJITAddObjectFile(
                    jit->engine, LLVMOrcLLJITGetMainJITDylib(jit->engine),
                    LLVMCreateMemoryBufferWithMemoryRangeCopy(object.data, object.length, ""))))
    return false;

  const FlyDeviceState *device = jit->device.ptr;
  uint64_t errors = device->errors;
  FlyHostFunction constructors = find(jit, FLY_HOST_CONSTRUCTORS);
  if (!constructors)
    return device->errors == errors && flyDeviceFail(jit->device.ptr, "cannot link the host code");
  jit->destructors = find(jit, FLY_HOST_DESTRUCTORS);
  jit->loadExplicitly = find(jit, "flydsl_gpu_module_load_to_device");
  return flyDeviceCallHostFunction(jit->device, constructors, NULL) &&
         (!jit->loadExplicitly ||
          flyDeviceCallHostFunction(jit->device, loadExplicitModule, (void *[]){jit}));
}

FlyJit *flyJitCreate(FlyDevice device, FlyString object) {
  FlyArena arena = {0};
  FlyJit *jit = FLY_NEW(&arena, FlyJit);
  *jit = (FlyJit){device, .arena = arena};
  if (start(jit, object))
    return jit;
  flyJitDestroy(jit);
  return NULL;
}

void flyJitDestroy(FlyJit *jit) {
  if (!jit)
    return;
  if (jit->explicitModule)
    flyDeviceCallHostFunction(jit->device, unloadExplicitModule, (void *[]){jit});
  if (jit->destructors)
    flyDeviceCallHostFunction(jit->device, jit->destructors, NULL);
  if (jit->engine)
    succeeds(jit, LLVMOrcDisposeLLJIT(jit->engine));
  flyArenaRelease(&jit->arena);
}

FlyHostFunction flyJitFindEntry(FlyJit *jit, const char *name) {
  return find(jit, flyFormat(&jit->arena, FLY_HOST_ENTRY_PREFIX "%s", name));
}
