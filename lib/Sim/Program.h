// A kernel as the interpreter runs it: blocks of ops on rows.
//
// A row is one 32-bit word in every lane of a wave. A value is a list of rows: one for each element
// of up to 32 bits, zero-extended, and several for a wider one, lowest first. Shuffles, inserts,
// extracts and most bitcasts only make new lists, and so cost nothing at run time.

#ifndef FLY_SIM_PROGRAM_H
#define FLY_SIM_PROGRAM_H

#include "Sim/Sim.h"
#include "Support/Array.h"

enum { FLY_SIM_MAX_LANES = 64, FLY_SIM_MAX_THREADS = 1024, FLY_SIM_SITE_BITS = 22 };

typedef unsigned FlySimChipSet;
enum {
  FLY_SIM_GFX942 = 1,
  FLY_SIM_GFX950 = 2,
  FLY_SIM_GFX1100 = 4,
  FLY_SIM_GFX1201 = 8,
  FLY_SIM_GFX1250 = 16,
  FLY_SIM_SM90 = 32,
  FLY_SIM_GFX9 = FLY_SIM_GFX942 | FLY_SIM_GFX950,
  FLY_SIM_GFX12 = FLY_SIM_GFX1201 | FLY_SIM_GFX1250,
  FLY_SIM_WAVE32 = FLY_SIM_GFX1100 | FLY_SIM_GFX12,
  FLY_SIM_AMD = FLY_SIM_GFX9 | FLY_SIM_WAVE32,
  FLY_SIM_ANY_CHIP = FLY_SIM_AMD | FLY_SIM_SM90,
};

typedef struct FlySimChip {
  const char *name;
  FlySimChipSet bit;
  unsigned waveSize, ldsBytes;
} FlySimChip;

static inline bool flySimIsNvidia(const FlySimChip *chip) { return !(chip->bit & FLY_SIM_AMD); }

// Null if it is not modelled.
const FlySimChip *flySimFindChip(const char *name);

// LLVM's address spaces.
typedef enum FlySimSpace {
  FLY_SIM_FLAT = 0,
  FLY_SIM_GLOBAL = 1,
  FLY_SIM_LDS = 3,
  FLY_SIM_CONSTANT = 4,
  FLY_SIM_PRIVATE = 5,
  FLY_SIM_CLUSTER_LDS = 7, // on NVIDIA's chips
  FLY_SIM_RESOURCE = 8,
} FlySimSpace;

//===-- Addresses -------------------------------------------------------------------------------===

// The 48-bit address space is cut into slots of 64 GiB, with one region in each.
enum {
  FLY_SIM_SLOT_SHIFT = 36,
  FLY_SIM_LDS_SLOT = 1, // where flat pointers to LDS point
  FLY_SIM_PRIVATE_SLOT,
  FLY_SIM_ARGUMENT_SLOT,
  FLY_SIM_DISPATCH_SLOT,
  FLY_SIM_FIRST_VARIABLE_SLOT,
  FLY_SIM_FIRST_BUFFER_SLOT = 512,
  FLY_SIM_SLOT_COUNT = 4096,
};

// A region starts well inside its slot, so that an access before it is still blamed on it, and just
// below a multiple of 4 GiB, so that a lost carry shows.
static inline uint64_t flySimSlotBase(uint64_t slot) {
  return (slot << FLY_SIM_SLOT_SHIFT) + (UINT64_C(1) << 34) - 256;
}

typedef struct FlySimRegion {
  unsigned char *host; // null if the slot is empty
  uint64_t bytes;
  const char *name; // null for a buffer
  bool owned, readOnly;
} FlySimRegion;

struct FlySimMemory {
  FlySimRegion regions[FLY_SIM_SLOT_COUNT];
  unsigned lastSlot;
};

// An LDS or private address carries the number of its variable above the offset, counted from 1, so
// that an access cannot stray into a neighbour unseen. Number 0 is the whole space.
enum { FLY_SIM_TAG_SHIFT = 20, FLY_SIM_MAX_VARIABLES = 4000 };
// On NVIDIA's chips the top bits of an LDS address name a workgroup of the cluster, counted from 1.
enum { FLY_SIM_RANK_SHIFT = 28 };

typedef struct FlySimVariable {
  const char *name;
  uint32_t offset, bytes;
} FlySimVariable;

//===-- Code ------------------------------------------------------------------------------------===

// A number while a kernel is decoded; afterwards an offset in words into a wave's registers.
typedef uint32_t FlySimRow;

typedef struct FlySimWave FlySimWave;
typedef struct FlySimOp FlySimOp;
// May write anything to the idle lanes of its results, which never overlap its operands.
typedef void FlySimHandler(FlySimWave *wave, const FlySimOp *op);

struct FlySimOp {
  FlySimHandler *run;
  FlySimRow *in, *out;
  const void *data; // this and the next two mean what the handler says
  uint32_t bits, mode;
  uint32_t inCount, outCount;
  uint32_t site;      // the index of its LLVM instruction
  bool hasEffect;     // it stays even if its results are unused
  bool outlivesBlock; // a result does, so its idle lanes must be kept
};

typedef struct FlySimEdge {
  uint32_t target;
  uint32_t rank;        // lanes that wait at the lowest rank run first
  FlySimRow condition;  // unused on a block's last edge, which takes the lanes that are left
  FlySimRow *from, *to; // the phis of the target
  uint32_t copyCount;
  bool copiesOverlap;
} FlySimEdge;

typedef struct FlySimBlock {
  FlySimOp *ops;
  FlySimEdge *edges; // none after a return
  uint32_t opCount, edgeCount;
  uint32_t firstSite, siteCount;
} FlySimBlock;

// A row that no op writes: a constant, or a word of the argument segment.
typedef struct FlySimUniform {
  FlySimRow row;
  uint32_t value; // or its offset in the segment
  bool isArgument;
} FlySimUniform;

struct FlySimKernel {
  const FlySimModule *module;
  FlySimSignature signature;
  FlySimBlock *blocks; // the entry comes first
  size_t blockCount;
  FLY_ARRAY(LLVMValueRef) sites;
  FLY_ARRAY(FlySimUniform) uniforms;
  size_t registerWords, scratchWords;

  FLY_ARRAY(FlySimVariable) ldsVariables, privateVariables;
  uint32_t dynamicLdsTag; // 0 if the kernel has no such variable
  uint32_t dynamicLdsOffset, privateBytes;

  unsigned minThreads, maxThreads;
  unsigned requiredBlock[3], requiredCluster[3]; // zeros where the kernel does not say
  bool ordersSomeWaves; // it has barriers that not every wave need take part in
};

struct FlySimModule {
  FlyArena arena;
  LLVMContextRef context;
  LLVMModuleRef llvm; // a private copy, with calls inlined
  const FlySimChip *chip;
  FLY_ARRAY(FlySimKernel *) kernels;
  FLY_ARRAY(FlySimRegion) variables; // in global memory, from FLY_SIM_FIRST_VARIABLE_SLOT on
};

static inline uint64_t flySimAlignUp(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

static inline uint64_t flySimLowBits(unsigned count) {
  return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static inline int64_t flySimSignExtend(uint64_t value, unsigned bits) {
  return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

// Where an instruction comes from. The file is null without line tables.
FlySourceLocation flySimLocate(FlyArena *arena, LLVMValueRef instruction);
// A message at an instruction, with the calls that led there, or with its text if it has no line.
void flySimDiagnoseAt(FlyDiagnosticSink sink, FlySeverity severity, LLVMValueRef instruction,
                      const char *message);

#endif
