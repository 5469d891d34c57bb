// What the files about NVIDIA's instructions share. They follow the PTX ISA manual. A warp is a
// wave here, a thread block a workgroup, and shared memory LDS.

#ifndef FLY_SIM_NVIDIA_NVIDIA_H
#define FLY_SIM_NVIDIA_NVIDIA_H

#include "Sim/Decoder.h"

enum { FLY_SIM_WARP = 32, FLY_SIM_WARPGROUP = 4, FLY_SIM_CHUNK = 16 };

// Whether `word` is one of the parts between the dots of an instruction's name.
static inline bool flySimHasModifier(const char *name, const char *word) {
  size_t length = strlen(word);
  for (const char *dot = name; (dot = strchr(dot, '.')); ++dot)
    if (strncmp(dot + 1, word, length) == 0 && (dot[length + 1] == '.' || !dot[length + 1]))
      return true;
  return false;
}

// Where a byte of LDS goes when the 16-byte chunks of each `span` bytes are swizzled.
static inline uint32_t flySimSwizzle(uint32_t address, unsigned span) {
  return address ^ (address >> 3 & (span - FLY_SIM_CHUNK));
}

// A register's two 16-bit floats in each lane, lane by lane, or as many pairs from memory.
FLY_SIM_INLINE void flySimWidenPairs(const uint32_t *words, FlySimNumber number, float *to) {
  for (size_t lane = 0; number == FLY_SIM_F16 && lane < FLY_SIM_WARP; ++lane) {
    to[2 * lane] = flySimHalfToFloat(words[lane]);
    to[2 * lane + 1] = flySimHalfToFloat(words[lane] >> 16);
  }
  for (size_t lane = 0; number != FLY_SIM_F16 && lane < FLY_SIM_WARP; ++lane) {
    to[2 * lane] = flySimAsFloat(words[lane] << 16);
    to[2 * lane + 1] = flySimAsFloat(words[lane] >> 16 << 16);
  }
}

//===-- Operands (Operands.c) -------------------------------------------------------------------===

// The dwords of a call's operands from `first` on, and a result made of such dwords.
FlySimRows flySimPackedOperands(FlySimDecoder *d, LLVMValueRef call, unsigned first);
FlySimRows flySimUnpackResult(FlySimDecoder *d, LLVMValueRef call, FlySimRows words);
// The address in LDS that an operand points to. A generic pointer to anything else is a fault.
FlySimRow flySimSharedOperand(FlySimDecoder *d, LLVMValueRef call, unsigned index);
// Between the registers of a matrix instruction's sums, which hold f32 or pairs of f16, and f32.
FlySimRows flySimWidenSums(FlySimDecoder *d, FlySimRows words, FlySimNumber number);
FlySimRows flySimNarrowSums(FlySimDecoder *d, FlySimRows sums, FlySimNumber number);

//===-- Inline PTX (InlinePtx.c) ----------------------------------------------------------------===

// Brackets and braces are dropped, and every operand is zero-extended to two rows.
typedef struct FlySimStatement {
  const char *name;
  unsigned variant;
  FlySimRows results, sources; // the first has what the result registers held before
  bool repeats;                // it stands in a loop that ends once its result is true
} FlySimStatement;

static inline unsigned flySimSourceCount(FlySimStatement s) { return s.sources.count / 2; }
static inline FlySimRow flySimSource(FlySimStatement s, size_t index) {
  return s.sources.at[2 * index];
}
static inline FlySimRows flySimWideSource(FlySimStatement s, unsigned index) {
  return flySimSlice(s.sources, 2 * index, 2);
}
// The lower row of each of some operands.
FlySimRows flySimLowRows(FlySimDecoder *d, FlySimRows operands);
FlySimRows flySimRefuseOperands(FlySimDecoder *d, FlySimStatement s);

// Returns one row for each result, or two. Tables of these end with a zeroed row.
typedef struct FlySimInstruction {
  const char *pattern;
  bool hasResults;
  unsigned fewestSources, mostSources;
  FlySimRows (*decode)(FlySimDecoder *d, FlySimStatement s);
  unsigned variant;
} FlySimInstruction;

extern const FlySimInstruction flySimBarrierInstructions[], flySimMatrixInstructions[],
    flySimCopyInstructions[], flySimMbarrierInstructions[], flySimBulkInstructions[],
    flySimWarpgroupInstructions[];

//===-- Order (Order.c) -------------------------------------------------------------------------===

typedef struct FlySimNvidiaGroup {
  struct FlySimNamedBarrier *barriers;
  struct FlySimWarpgroup *warpgroups;
  // The last arrival of each wave of another workgroup at an mbarrier of this one.
  struct {
    uint32_t signalled, site;
  } remoteArrivals[FLY_SIM_MAX_WAVES];
} FlySimNvidiaGroup;

typedef struct FlySimNvidiaCluster {
  FLY_ARRAY(struct FlySimMbarrier *) mbarriers;
  unsigned timeouts;            // since an mbarrier last changed
  uint64_t arrived, unanswered; // waves: at the cluster's barrier; before their wait for it
  FlySimClocks arriving, completed;
} FlySimNvidiaCluster;

FlySimNvidiaGroup *flySimNvidiaGroup(FlySimWorker *worker, FlySimGroup *group);
FlySimNvidiaCluster *flySimNvidiaCluster(FlySimWorker *worker);

// What the wave has done and seen so far comes before whatever acquires `into`.
void flySimRelease(FlySimWave *wave, FlySimClocks *into);
void flySimAcquire(FlySimWave *wave, const FlySimClocks *from);
FlySimEvent *flySimNewEvent(FlySimWorker *worker, FlySimEvent *previous);
// The wave has waited for the event, which may be null, and so for those before it.
void flySimObserve(FlySimWave *wave, FlySimEvent *event);

// A wave that waits at the later of these is more likely the cause of a deadlock.
enum {
  FLY_SIM_AT_CLUSTER_BARRIER,
  FLY_SIM_AT_WARPGROUP,
  FLY_SIM_AT_NAMED_BARRIER,
  FLY_SIM_AT_MBARRIER,
  FLY_SIM_AT_STARTED_MBARRIER,
  FLY_SIM_AT_REGISTERS,
};

static inline void flySimBlock(FlySimWave *wave, FlySimStall stall) {
  wave->state = FLY_SIM_BLOCKED;
  wave->stall = stall;
}

//===-- Transfers (Copies.c, Mbarriers.c) -------------------------------------------------------===

// Reads or writes as many bytes of `data` in each lane of the access as `sizes` says, which may be
// none. A read fills the rest with zeros. False after a fault.
bool flySimMoveSized(FlySimWave *wave, FlySimAccess *access, const uint32_t *sizes,
                     FlySimAccessKind kind);

typedef struct FlySimMbarrier FlySimMbarrier;
// Null after a fault. The address may name another workgroup of the cluster.
FlySimMbarrier *flySimFindMbarrier(FlySimWave *wave, const FlySimOp *op, size_t lane,
                                   uint32_t address);
// The event of the loads that its current phase counts.
const FlySimEvent *flySimPhaseEvent(FlySimWorker *worker, FlySimMbarrier *barrier);
void flySimCompleteBytes(FlySimWorker *worker, FlySimMbarrier *barrier, uint32_t bytes);

#endif
