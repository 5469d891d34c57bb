// The state of a launch, and what handlers use to reach memory and to report faults.
// Each worker thread runs one cluster at a time; without clusters that is one workgroup.

#ifndef FLY_SIM_MACHINE_H
#define FLY_SIM_MACHINE_H

#include "Sim/Program.h"
#include "Support/Map.h"

#include <pthread.h>
#include <stdatomic.h>

// What tracks transfers between global memory and LDS. AMD's counters count instructions, and
// NVIDIA's count the groups that they are committed in.
typedef enum FlySimQueueKind {
  FLY_SIM_VMCNT,
  FLY_SIM_ASYNCCNT,
  FLY_SIM_TENSORCNT,
  FLY_SIM_COPY_GROUPS, // of cp.async
  FLY_SIM_BULK_GROUPS, // of stores by the tensor copy engine
  FLY_SIM_QUEUE_COUNT,
  FLY_SIM_BY_EVENT = FLY_SIM_QUEUE_COUNT, // in no queue
} FlySimQueueKind;

// The operations up to `serial` were waited for when the wave had signalled `epoch` barriers.
typedef struct FlySimCompletion {
  uint64_t serial;
  uint32_t epoch;
} FlySimCompletion;

// Operations are numbered from 1, and complete in order.
typedef struct FlySimQueue {
  uint64_t issued, completed, lastTransfer;
  FLY_ARRAY(FlySimCompletion) completions;
} FlySimQueue;

enum { FLY_SIM_MAX_WAVES = 64 }; // that can be ordered with each other

// What is known to have happened: each wave's accesses from before it had signalled so often.
typedef struct FlySimClocks {
  uint32_t seen[FLY_SIM_MAX_WAVES];
  uint32_t fenced[FLY_SIM_MAX_WAVES]; // and is visible to NVIDIA's asynchronous proxy
} FlySimClocks;

// The end of operations that any of several waves can wait for: the loads that an mbarrier's phase
// counts, or a group of wgmma.
typedef struct FlySimEvent {
  struct FlySimEvent *previous; // which ends before it
  uint32_t number;              // among the worker's events
  uint64_t waiters;
  uint32_t epochs[FLY_SIM_MAX_WAVES]; // how often each had signalled when its wait ended
} FlySimEvent;

// Why a wave is blocked, on NVIDIA's chips. In a deadlock the likeliest cause is the one reported.
typedef struct FlySimStall {
  void (*report)(FlySimWave *wave);
  const void *awaited;
  unsigned likelihood;
  bool mayTimeOut, timesOut;
} FlySimStall;

// Lanes that wait to run a block.
typedef struct FlySimPath {
  uint32_t rank, block;
  uint64_t lanes;
} FlySimPath;

typedef enum FlySimState { FLY_SIM_RUNNING, FLY_SIM_BLOCKED, FLY_SIM_ENDED } FlySimState;

typedef struct FlySimGroup FlySimGroup;
typedef struct FlySimWorker FlySimWorker;

struct FlySimWave {
  uint32_t *registers;
  size_t size;
  uint64_t lanes, alive, present; // running now; not yet returned; launched
  FlySimState state;
  unsigned index, id; // in its workgroup; in clocks
  const FlySimBlock *block;
  uint32_t nextOp, pathCount;
  uint32_t signalled, passed, clusterPassed; // barriers
  FlySimGroup *group;
  FlySimWorker *worker;
  unsigned char *privateMemory; // one lane after another
  FlySimQueue queues[FLY_SIM_QUEUE_COUNT];
  FlySimClocks clocks;
  FlySimStall stall;
  FlySimPath paths[FLY_SIM_MAX_LANES]; // by falling rank
};

// The accesses to a dword or a byte of LDS that a later one can conflict with. See Races.c.
typedef struct FlySimCell {
  uint64_t write, reads[2], transferRead;
} FlySimCell;

struct FlySimGroup {
  unsigned id[3], idInCluster[3], rank;
  FlySimWave *waves;
  unsigned char *lds;
  FlySimCell *dwordCells, *byteCells;
  uint64_t *readers, *reads; // null unless the kernel orders only some waves
  uint32_t arrivals, barriersCompleted, clusterSignals;
  uint64_t steps;
  struct FlySimNvidiaGroup *nvidia; // made on first use
};

typedef struct FlySimReport {
  uint64_t cluster;
  const char *message, *note; // the note, if any, is about `otherSite`
  uint32_t site, otherSite;
} FlySimReport;

typedef struct FlySimOutput {
  uint64_t cluster;
  FlyText text;
} FlySimOutput;

// What all workers of a launch share.
typedef struct FlySimRun {
  const FlySimKernel *kernel;
  const FlySimChip *chip;
  const FlySimMemory *memory;
  FlySimLaunch launch; // with defaults filled in
  FlySimRegion arguments, dispatch;
  unsigned wavesPerGroup, groupsPerCluster, ldsBytes;
  uint64_t clusterCount;
  _Atomic uint64_t nextCluster, finishedClusters, firstFaultyCluster, printedBytes;
  pthread_mutex_t atomics;
} FlySimRun;

struct FlySimWorker {
  FlySimRun *run;
  FlyArena arena;
  uint32_t *scratch;
  FlySimGroup *groups;
  FlySimWave *waves; // of all groups

  // About the cluster being run.
  uint64_t cluster;
  FlyArena clusterArena;
  uint32_t clusterArrivals, clusterBarriersCompleted;
  FlyMap multicastByKey;
  FLY_ARRAY(struct FlySimMulticast *) multicasts;
  FLY_ARRAY(FlySimEvent *) events;
  struct FlySimNvidiaCluster *nvidia;         // made on first use
  FLY_ARRAY(struct FlySimMessage *) messages; // printf calls under way
  // Held back until the next barrier: a race, found when the write comes, explains it better.
  FlySimReport unwrittenRead;
  const FlySimGroup *unwrittenReader;

  FlySimReport fault; // no message if there is none
  FLY_ARRAY(FlySimReport) warnings;
  bool *warned; // by site
  FLY_ARRAY(FlySimOutput) outputs;
  FlySimCounts *siteCounts, *slotCounts; // null unless the launch counts
  uint64_t *blockRuns;
};

//===-- Rows ------------------------------------------------------------------------------------===

// Builds a function for AVX2 too; the loader picks. Both give the same bits.
#if defined(__x86_64__) && defined(__clang__) && !defined(FLY_SIM_PORTABLE)
#define FLY_SIM_VECTORIZED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define FLY_SIM_VECTORIZED
#endif

#define FLY_SIM_INLINE static inline __attribute__((always_inline))

// Over every lane, idle ones too. The trips must be independent.
#define FLY_SIM_ALL_LANES(wave)                                                                    \
  const size_t laneCount_ = (wave)->size > 32 ? 64 : 32;                                           \
  _Pragma("clang loop vectorize(assume_safety)") for (size_t lane = 0; lane < laneCount_; ++lane)

// Over the lanes of a mask, in rising order.
#define FLY_SIM_EACH_LANE(mask)                                                                    \
  for (uint64_t rest_ = (mask), lane; rest_ && (lane = __builtin_ctzll(rest_), true);              \
       rest_ &= rest_ - 1)

static inline const uint32_t *flySimIn(const FlySimWave *wave, const FlySimOp *op, size_t index) {
  return wave->registers + op->in[index];
}

static inline uint32_t *flySimOut(const FlySimWave *wave, const FlySimOp *op, size_t index) {
  return wave->registers + op->out[index];
}

// The operand in rows `index` and `index + 1`.
static inline uint64_t flySimIn64(const FlySimWave *wave, const FlySimOp *op, size_t index,
                                  size_t lane) {
  return flySimIn(wave, op, index)[lane] | (uint64_t)flySimIn(wave, op, index + 1)[lane] << 32;
}

static inline uint64_t flySimLaneBit(size_t lane) { return UINT64_C(1) << lane; }
static inline unsigned flySimFirstLane(uint64_t lanes) { return __builtin_ctzll(lanes); }
// The running lanes in which a row is not 0.
uint64_t flySimLanesWhere(const FlySimWave *wave, const uint32_t *row);

static inline float flySimAsFloat(uint32_t bits) { return __builtin_bit_cast(float, bits); }
static inline uint32_t flySimFloatBits(float value) { return __builtin_bit_cast(uint32_t, value); }
static inline double flySimAsDouble(uint64_t bits) { return __builtin_bit_cast(double, bits); }
static inline uint64_t flySimDoubleBits(double value) {
  return __builtin_bit_cast(uint64_t, value);
}

// As flySmallFloatDecode, but free of branches, for loops over lanes.
static inline float flySimHalfToFloat(uint32_t half) {
  uint32_t magnitude = half & 0x7FFF;
  uint32_t normal = (magnitude << 13) + (magnitude >= 0x7C00 ? 224u << 23 : 112u << 23);
  uint32_t subnormal = flySimFloatBits((float)(int32_t)magnitude * 0x1p-24f);
  return flySimAsFloat((half & 0x8000) << 16 | (magnitude < 0x400 ? subnormal : normal));
}

//===-- Reports ---------------------------------------------------------------------------------===

enum { FLY_SIM_NO_LANE = -1 };

// Ends the launch, and returns false. The workgroup, wave and lane are added to the message.
FLY_PRINTF(4)
bool flySimFault(FlySimWave *wave, uint32_t site, int lane, const char *format, ...);
// Adds a second place to the fault just reported.
FLY_PRINTF(3) void flySimFaultNote(FlySimWorker *worker, uint32_t site, const char *format, ...);
// Once for each instruction and launch.
FLY_PRINTF(4)
void flySimWarn(FlySimWave *wave, uint32_t site, int lane, const char *format, ...);
FlySimReport flySimMakeReport(const FlySimWave *wave, uint32_t site, int lane, const char *text);
// Faults unless every lane of the wave is running. `what` names the instruction.
bool flySimRequireAllLanes(FlySimWave *wave, const FlySimOp *op, const char *what);
// Faults unless operand rows `first` to `first + count` are the same in all running lanes.
bool flySimRequireUniform(FlySimWave *wave, const FlySimOp *op, size_t first, size_t count,
                          const char *what);

static inline void flySimCount(FlySimWave *wave, const FlySimOp *op, FlySimCounter counter,
                               uint64_t amount) {
  if (wave->worker->siteCounts)
    wave->worker->siteCounts[op->site].of[counter] += amount;
}

//===-- Memory ----------------------------------------------------------------------------------===

enum { FLY_SIM_ACCESS_BYTES = 16 };

typedef enum FlySimAccessKind { FLY_SIM_READ, FLY_SIM_WRITE, FLY_SIM_ATOMIC } FlySimAccessKind;

typedef struct FlySimAccessForm {
  FlySimSpace space;
  unsigned bytes, alignment; // at most FLY_SIM_ACCESS_BYTES; what the instruction claims
  bool isAtomic;             // a load or a store that is
  bool isTransposing;
  bool isTransfer; // between global memory and LDS, and tracked by `queue`
  FlySimQueueKind queue;
  uint32_t event; // its number, if the queue is FLY_SIM_BY_EVENT
  uint8_t target; // 0, or 1 plus the rank of the workgroup whose LDS it is
  bool isUncounted;
  bool continues; // more of an instruction that is already counted
  bool isShared;  // a multicast load that another workgroup pays for
} FlySimAccessForm;

// What one instruction does to memory. Anything wider is a series of these.
typedef struct FlySimAccess {
  const FlySimOp *op;
  FlySimAccessForm form;
  uint64_t lanes;
  uint64_t address[FLY_SIM_MAX_LANES];
  unsigned char *host[FLY_SIM_MAX_LANES];
  uint32_t data[FLY_SIM_MAX_LANES][FLY_SIM_ACCESS_BYTES / 4];
} FlySimAccess;

static inline FlySimGroup *flySimGroupOf(const FlySimWave *wave, const FlySimAccessForm *form) {
  return form->target ? &wave->worker->groups[form->target - 1] : wave->group;
}

// Whether a unit of the chip makes the access for the wave, so that lanes mean nothing.
static inline bool flySimIsLaneless(FlySimQueueKind queue) {
  return queue == FLY_SIM_TENSORCNT || queue >= FLY_SIM_BULK_GROUPS;
}

// Starts an access by the running lanes at the pointer in operand `index`, plus `offset`.
void flySimBeginAccess(FlySimWave *wave, FlySimAccess *access, const FlySimOp *op,
                       FlySimAccessForm form, size_t index, int64_t offset);
// Checks and counts an access, and fills in `host`. These three return false after a fault.
bool flySimResolve(FlySimWave *wave, FlySimAccess *access, FlySimAccessKind kind);
// Also fills in `data`, with zeros after the bytes read.
bool flySimRead(FlySimWave *wave, FlySimAccess *access);
bool flySimWrite(FlySimWave *wave, FlySimAccess *access);
// Between `data` and the results of the op, or its operands from `first` on.
void flySimDataToResults(FlySimWave *wave, const FlySimAccess *access);
void flySimDataFromOperands(FlySimWave *wave, FlySimAccess *access, size_t first);

static inline size_t flySimLdsDwords(const FlySimRun *run) { return run->ldsBytes / 4 + 1; }
// As in "byte 12 of @tile", for an offset into LDS.
const char *flySimDescribeLds(FlySimWorker *worker, uint32_t offset);
// Checks the lanes of a resolved LDS access against earlier accesses, and records them.
bool flySimCheckRaces(FlySimWave *wave, const FlySimAccess *access, uint64_t lanes,
                      FlySimAccessKind kind);
void flySimCountLds(FlySimWave *wave, const FlySimAccess *access, uint64_t lanes,
                    FlySimAccessKind kind);
void flySimCountGlobal(FlySimWave *wave, const FlySimAccess *access, uint64_t lanes,
                       FlySimAccessKind kind);

// Notes a load that the workgroups in `mask` share; `key` tells such loads apart. Sets `isShared`.
bool flySimJoinMulticast(FlySimWave *wave, const FlySimOp *op, uint32_t mask, uint64_t key,
                         FlySimAccessForm *form);
// Faults if a workgroup was named in a mask and never asked for that load.
void flySimCheckMulticasts(FlySimWorker *worker);

//===-- Running ---------------------------------------------------------------------------------===

// False if the host has too little memory.
bool flySimWorkerInit(FlySimWorker *worker, FlySimRun *run);
void flySimWorkerRelease(FlySimWorker *worker);
void flySimRunCluster(FlySimWorker *worker, uint64_t cluster);

void flySimStartWave(FlySimWave *wave);
// Until the wave ends, blocks or has had its turn. False if it could not move at all.
bool flySimRunWave(FlySimWave *wave);
// Charges work to the workgroup. False, after a fault, once it is past the limit.
bool flySimSpendSteps(FlySimWave *wave, uint32_t site, uint64_t steps);
// The op that a blocked wave runs again at its next turn.
static inline const FlySimOp *flySimCurrentOp(const FlySimWave *wave) {
  return &wave->block->ops[wave->nextOp];
}
// Faults unless all the lanes that were launched are running.
bool flySimRequireWholeWave(FlySimWave *wave, const FlySimOp *op);
// Once all waves have met, no race is left to explain a read of unwritten LDS.
void flySimReportUnwrittenRead(FlySimWave *wave);
// Waits until at most `bits` operations of queue `mode` are outstanding.
FlySimHandler flySimRunQueueWait;
// Reports why the waves that are left can never go on.
void flySimReportDeadlock(FlySimWorker *worker);
// The same on NVIDIA's chips, unless a wait can time out: then it returns true.
bool flySimEndNvidiaStall(FlySimWorker *worker);
// Faults if a workgroup could have ended before another arrived at one of its mbarriers.
void flySimCheckRemoteArrivals(FlySimWorker *worker);
// Adds to the fault just reported where the wave ended, or waits.
void flySimNoteAbsentWave(const FlySimWave *absent);

void flySimStatsAdd(FlySimStats *stats, const FlySimWorker *workers, size_t workerCount);

#endif
