// Loads an object from flyTargetEmitHostObject into this process.

#ifndef FLY_RUNTIME_JIT_H
#define FLY_RUNTIME_JIT_H

#include "Fly/Runtime.h"

typedef struct FlyJit FlyJit;

// Also loads the object's GPU modules on `device`. Null after an error, which goes to the device.
FlyJit *flyJitCreate(FlyDevice device, FlyString object);
// Unloads them again.
void flyJitDestroy(FlyJit *jit);

FlyHostFunction flyJitFindEntry(FlyJit *jit, const char *name);

#endif
