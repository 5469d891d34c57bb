// The simulator: runs a kernel's AMDGPU or NVPTX LLVM IR a wave at a time, and reports its faults.
// It gives results, faults and counts, never times. docs/simulator.md lists checks and limits.

#ifndef FLY_SIM_SIM_H
#define FLY_SIM_SIM_H

#include "Support/Diagnostic.h"

#include <llvm-c/Types.h>

//===-- Device memory ---------------------------------------------------------------------------===

// Device addresses are not host pointers. Buffers lie gigabytes apart, so that an access past the
// end of one never lands in another. Calls that change a memory must not overlap with other calls
// on it, launches included.
typedef struct FlySimMemory FlySimMemory;

FlySimMemory *flySimMemoryCreate(void);
void flySimMemoryDestroy(FlySimMemory *memory);

// The address of a new zeroed buffer, aligned to at least 256, or 0 if there is no room.
uint64_t flySimAllocate(FlySimMemory *memory, size_t bytes);
// The same for memory that the caller owns and keeps alive until flySimFree. Nothing is copied.
uint64_t flySimBorrow(FlySimMemory *memory, void *host, size_t bytes);
// False if no buffer starts at `address`.
bool flySimFree(FlySimMemory *memory, uint64_t address);
// Where the bytes live on the host, or null unless they all lie in one buffer.
void *flySimHostPointer(const FlySimMemory *memory, uint64_t address, size_t bytes);

//===-- Tensor maps -----------------------------------------------------------------------------===

enum { FLY_SIM_TENSOR_MAP_BYTES = 128, FLY_SIM_TENSOR_RANK = 5 };

// What cuTensorMapEncodeTiled takes, for boxes that are dense and filled with zeros outside the
// tensor. The innermost dimension is first.
typedef struct FlySimTiledTensor {
  uint64_t base;
  uint64_t extents[FLY_SIM_TENSOR_RANK], strideBytes[FLY_SIM_TENSOR_RANK];
  uint16_t box[FLY_SIM_TENSOR_RANK];
  uint8_t elementBytes, rank, swizzleBytes;
} FlySimTiledTensor;

// The driver's encoding is not public, so this is the simulator's own. A map that is outside the
// driver's limits is a fault where it is used.
void flySimEncodeTensorMap(const FlySimTiledTensor *tensor, void *map);

//===-- Modules and kernels ---------------------------------------------------------------------===

typedef struct FlySimModule FlySimModule;
typedef struct FlySimKernel FlySimKernel;

// Decodes every kernel for `chip`, such as "gfx942". `source` is only read, and may be destroyed
// afterwards. Null after an error, which names what is invalid or not modelled.
FlySimModule *flySimModuleLoad(LLVMModuleRef source, const char *chip, FlyDiagnosticSink sink);
void flySimModuleDestroy(FlySimModule *module);

size_t flySimModuleKernelCount(const FlySimModule *module);
const FlySimKernel *flySimModuleGetKernel(const FlySimModule *module, size_t index);
// Null if no kernel has that name.
const FlySimKernel *flySimModuleFindKernel(const FlySimModule *module, const char *name);

typedef enum FlySimArgumentKind {
  FLY_SIM_POINTER, // to global memory: a device address
  FLY_SIM_INTEGER,
  FLY_SIM_HALF,
  FLY_SIM_BFLOAT,
  FLY_SIM_FLOAT,
  FLY_SIM_DOUBLE,
  FLY_SIM_BYTES, // anything else: a struct, a vector, a byref or byval argument
} FlySimArgumentKind;

typedef struct FlySimArgument {
  FlySimArgumentKind kind;
  unsigned bits;          // of a scalar
  unsigned offset, bytes; // in the kernel's argument segment
  const char *type;       // as LLVM prints it
} FlySimArgument;

typedef struct FlySimSignature {
  const char *name;
  const FlySimArgument *arguments;
  size_t argumentCount;
  unsigned argumentBytes; // up to the end of the last argument
  unsigned staticLdsBytes;
  unsigned waveSize;
} FlySimSignature;

const FlySimSignature *flySimKernelGetSignature(const FlySimKernel *kernel);

//===-- Counts ----------------------------------------------------------------------------------===

// Instructions are counted once a wave, bytes once a lane.
typedef enum FlySimCounter {
  FLY_SIM_INSTRUCTIONS, // of LLVM IR
  FLY_SIM_MATRIX_INSTRUCTIONS,
  FLY_SIM_MATRIX_FLOPS,
  FLY_SIM_BARRIERS,
  FLY_SIM_GLOBAL_LOADS, // loads to LDS included
  FLY_SIM_GLOBAL_STORES,
  FLY_SIM_GLOBAL_ATOMICS,
  FLY_SIM_GLOBAL_BYTES_READ,
  FLY_SIM_GLOBAL_BYTES_WRITTEN,
  FLY_SIM_NARROW_BYTES_READ, // the part of those bytes moved less than 16 at a time
  FLY_SIM_NARROW_BYTES_WRITTEN,
  FLY_SIM_GLOBAL_TRANSACTIONS, // the 128-byte lines that each instruction touches
  FLY_SIM_LDS_READS,
  FLY_SIM_LDS_WRITES,
  FLY_SIM_LDS_TRANSFERS, // loads to LDS, stores from it, and TDM: not among the reads and writes
  FLY_SIM_LDS_BYTES_READ,
  FLY_SIM_LDS_BYTES_WRITTEN,
  FLY_SIM_BANK_CONFLICTS,         // extra passes, where the chip's banking is known
  FLY_SIM_ASSUMED_BANK_CONFLICTS, // the same where it is only assumed
  FLY_SIM_COUNTER_COUNT,
} FlySimCounter;

// In snake case, such as "global_bytes_read".
const char *flySimCounterName(FlySimCounter counter);

typedef struct FlySimCounts {
  uint64_t of[FLY_SIM_COUNTER_COUNT];
} FlySimCounts;

typedef struct FlySimLineCounts {
  FlySourceLocation location; // column 0; no file for code without line tables
  FlySimCounts counts;
} FlySimLineCounts;

typedef struct FlySimBufferCounts {
  uint64_t address;    // of the buffer's start
  FlySimCounts counts; // only the global and narrow bytes
} FlySimBufferCounts;

// Launches add to it. Start with a zeroed one; it does not depend on the module afterwards.
typedef struct FlySimStats {
  uint64_t workgroups, waves;
  FlySimCounts total;
  FlySimLineCounts *lines; // by file, then line
  size_t lineCount;
  FlySimBufferCounts *buffers; // those that were accessed
  size_t bufferCount;
  FlyArena arena;
} FlySimStats;

void flySimStatsRelease(FlySimStats *stats);
// Appends the totals and a table of the lines that access memory or multiply matrices.
void flySimStatsPrint(const FlySimStats *stats, FlyText *text);

//===-- Launches --------------------------------------------------------------------------------===

enum { FLY_SIM_DEFAULT_STEP_LIMIT = 100000000 };

// Fields left zero take their defaults. Callbacks run on the thread that launches.
typedef struct FlySimLaunch {
  unsigned grid[3];    // in workgroups
  unsigned block[3];   // in threads
  unsigned cluster[3]; // in workgroups; by default what the kernel declares, or none
  unsigned dynamicLdsBytes;
  // One pointer for each argument of the signature, to its `bytes` bytes, as HIP's kernelParams.
  void *const *arguments;
  size_t argumentCount;

  uint64_t stepLimit; // IR instructions that the waves of one workgroup may run in all
  unsigned threads;   // by default one for each core
  FlySimStats *stats; // null to count nothing, which is faster
  // Whether to run the cluster, or lone workgroup, of that number. By default all run.
  bool (*picks)(uint64_t cluster, uint64_t clusters);
  // What the kernel printed, in workgroup order, once it has ended.
  void (*print)(void *userData, const char *text, size_t length);
  // Called as workgroups finish.
  void (*progress)(void *userData, uint64_t finished, uint64_t total);
  void *userData;
} FlySimLaunch;

// Runs a kernel to its end. False after an error: a launch that the kernel or the chip does not
// allow, or the first fault of the first workgroup that has one. Warnings go to `sink` as well.
// Launches of one module must not overlap.
bool flySimLaunch(const FlySimKernel *kernel, FlySimMemory *memory, const FlySimLaunch *launch,
                  FlyDiagnosticSink sink);

// The extra passes of one LDS access of up to 16 bytes by a wave's first `lanes` lanes, on a chip
// that exists. Unless `*isKnown` is set, that is an estimate.
unsigned flySimBankConflicts(const char *chip, const uint64_t *addresses, unsigned lanes,
                             unsigned bytes, bool writes, bool *isKnown);

#endif
