// Compiles a whole module, host functions and kernels, and calls them with checked arguments.
//
// Messages go to the device's handler, and failures show as in Fly/Runtime.h.

#ifndef FLY_PROGRAM_H
#define FLY_PROGRAM_H

#include "Fly/Compile.h"
#include "Fly/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

//===-- Programs --------------------------------------------------------------------------------===

// A module that is ready to run on one device. Destroy it before the device.
typedef struct FlyProgram {
  void *ptr;
} FlyProgram;

static inline bool flyProgramIsNull(FlyProgram program) { return !program.ptr; }

// Compiles a module of Fly IR for the device's chip. The module is left as it is, and neither it
// nor its context is needed afterwards. `options` may be null; its target and format are not read.
FLY_RUNTIME_EXPORTED FlyProgram flyProgramCreate(FlyDevice device, MlirModule module,
                                                 FlyCompileOptions options);

// The same for AMDGPU LLVM IR from any compiler, as text or bitcode. It has only kernels. Messages
// call it `name`.
FLY_RUNTIME_EXPORTED FlyProgram flyProgramCreateFromLlvmIr(FlyDevice device, FlyString ir,
                                                           FlyString name);

FLY_RUNTIME_EXPORTED void flyProgramDestroy(FlyProgram program);

//===-- Entries ---------------------------------------------------------------------------------===

// A public host function, or a kernel. It lasts as long as its program.
typedef struct FlyEntry {
  void *ptr;
} FlyEntry;

static inline bool flyEntryIsNull(FlyEntry entry) { return !entry.ptr; }

FLY_RUNTIME_EXPORTED size_t flyProgramGetNumEntries(FlyProgram program);

// Null past the last one.
FLY_RUNTIME_EXPORTED FlyEntry flyProgramGetEntry(FlyProgram program, size_t position);

// With an empty name these find the only one. If they cannot, the error lists what there is.
FLY_RUNTIME_EXPORTED FlyEntry flyProgramFindHostFunction(FlyProgram program, FlyString name);
FLY_RUNTIME_EXPORTED FlyEntry flyProgramFindKernel(FlyProgram program, FlyString name);

FLY_RUNTIME_EXPORTED FlyString flyEntryGetName(FlyEntry entry);
FLY_RUNTIME_EXPORTED bool flyEntryIsKernel(FlyEntry entry);

// How many arguments a caller gives: one for each number, pointer and memref, and one for each
// run-time leaf of a tuple or a layout. Static values and the stream take none.
FLY_RUNTIME_EXPORTED size_t flyEntryGetNumArguments(FlyEntry entry);

// As the module writes it, such as "!fly.ptr<f16, global>". Empty past the last one.
FLY_RUNTIME_EXPORTED FlyString flyEntryGetArgumentType(FlyEntry entry, size_t position);

// The name of an argument of a fly.entry. Empty for other functions, and past the last one.
FLY_RUNTIME_EXPORTED FlyString flyEntryGetArgumentName(FlyEntry entry, size_t position);

//===-- Calls -----------------------------------------------------------------------------------===

typedef struct FlyTensor {
  FlyDeviceAddress address;
  // As MLIR names it: "f32", "bf16", "f8E4M3FN", "si32", "ui8", or "i1" for a byte that is 0 or 1.
  // Unsigned integers of the same width stand for the bits of bf16 and of 8-bit floats. Types of
  // fewer than 8 bits come packed in "ui8", along the dimension whose stride is 1.
  FlyString elementType;
  size_t rank;
  const int64_t *shape;
  const int64_t *strides; // in elements; null for a dense tensor whose last index is fastest
} FlyTensor;

typedef enum FlyArgumentKind {
  FlyArgumentInteger, // also for a float, and 0 for a null pointer
  FlyArgumentFloat,
  FlyArgumentTensor, // for a memref or a pointer
} FlyArgumentKind;

// Only the member that the kind names is read.
typedef struct FlyArgument {
  FlyArgumentKind kind;
  int64_t integer;
  double real;
  FlyTensor tensor;
  FlyString label; // what messages call it besides its position; may be empty
} FlyArgument;

// For a caller that is free to lay out a tensor: writes `rank` strides, as dense as can be, with
// which this argument is accepted. The tensor's own address and strides are not read.
FLY_RUNTIME_EXPORTED bool flyEntryChooseStrides(FlyEntry entry, size_t position,
                                                const FlyArgument *argument, int64_t *strides);

// These check every argument against its type before anything runs: its kind, range, element type,
// shape, strides and alignment. The work is queued on the stream.
FLY_RUNTIME_EXPORTED bool flyEntryCallHostFunction(FlyEntry entry, const FlyArgument *arguments,
                                                   size_t count, FlyStream stream);
FLY_RUNTIME_EXPORTED bool flyEntryLaunchKernel(FlyEntry entry, const FlyArgument *arguments,
                                               size_t count, const FlyLaunch *launch);

//===-- Object files ----------------------------------------------------------------------------===

// An object file for this machine, with a module's host functions and its kernels inside.
typedef struct FlyHostObject {
  void *ptr;
} FlyHostObject;

static inline bool flyHostObjectIsNull(FlyHostObject object) { return !object.ptr; }

// Needs no device, and reports as flyCompilationCreate does. The options' format is not read.
FLY_RUNTIME_EXPORTED FlyHostObject flyHostObjectCreate(MlirModule module, FlyCompileOptions options,
                                                       FlyDiagnosticCallback callback,
                                                       void *userData);
FLY_RUNTIME_EXPORTED void flyHostObjectDestroy(FlyHostObject object);

FLY_RUNTIME_EXPORTED MlirStringRef flyHostObjectGetBytes(FlyHostObject object);

// A C header with a function `launch_NAME` for each public host function.
FLY_RUNTIME_EXPORTED MlirStringRef flyHostObjectGetHeader(FlyHostObject object);

#ifdef __cplusplus
}
#endif

#endif
