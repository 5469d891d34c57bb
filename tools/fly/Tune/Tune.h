// The parts of `fly tune`. Each lives in the file that its comment names.

#ifndef FLY_TOOLS_FLY_TUNE_TUNE_H
#define FLY_TOOLS_FLY_TUNE_TUNE_H

#include "Target/Usage.h"
#include "fly/Call.h"

// What candidates are ranked by, best first. Less is better.
typedef enum FlyMeasure {
  FLY_MEASURE_TIME,
  FLY_MEASURE_CYCLES,
  FLY_MEASURE_CYCLES_PER_FLOPS,
  FLY_MEASURE_CYCLES_PER_BYTES,
  FLY_MEASURE_COUNT,
} FlyMeasure;

// It crosses between processes, so it holds no pointers.
typedef struct FlyOutcome {
  double scores[FLY_MEASURE_COUNT]; // only a positive one counts
  // Of the kernel that is worst in each. The first and the last are 0 if unknown.
  unsigned registers, ldsBytes, occupancy;
} FlyOutcome;

typedef struct FlyCandidate {
  FlyWords definitions; // NAME=VALUE, for each parameter that is swept
  FlyOutcome outcome;
  const char *problem; // why it is dropped, or null
} FlyCandidate;

typedef FLY_ARRAY(FlyCandidate) FlyCandidates;

// Sweep.c. Every combination of the values; the last parameter changes fastest. Only those with one
// value stay in `definitions`. Empty after a usage error.
FlyCandidates flyExpandSweep(FlyArena *arena, FlyWords *definitions);
// In a tensor of zeros such as "f32[SPLITS,64]", puts the values of the parameters that it names.
const char *flyFillInSizes(FlyArena *arena, const char *argument, FlyWords definitions);

// Workers.c

typedef struct FlyWorkers {
  uint64_t atOnce, timeoutSeconds;
  // Runs in a process of its own. It prints why it fails to standard error.
  bool (*work)(void *userData, const FlyCandidate *candidate, FlyOutcome *outcome);
  void *userData;
} FlyWorkers;

// Gives each candidate its outcome or its problem.
void flyRunWorkers(FlyArena *arena, const FlyWorkers *workers, FlyCandidates candidates);
// For a worker: waits until no other is at work, and keeps it so until this one ends.
void flyWorkAlone(void);

// Cost.c. The kernels have their estimates.

// Sets the scores that need no arguments: the cycles of a SIMD for a unit of work.
void flyScoreRates(FlyKernelUsages kernels, const FlyChip *chip, FlyOutcome *outcome);

// How often a wave runs the block of LLVM IR with that name; negative if that is not known.
typedef double (*FlyBlockRuns)(void *userData, const char *block);
// The cycles of a launch on the whole GPU; not a number if there is no estimate.
double flyLaunchCycles(const FlyKernelUsage *kernel, const FlyChip *chip, const FlyLaunch *launch,
                       FlyBlockRuns runs, void *userData);

// Profile.c. Adds up the cycles of each launch on a simulator, which from now on runs only `sample`
// of a launch's workgroups. It serves one device in a process.
void flyProfileLaunches(FlyDevice simulator, uint64_t sample, double *cycles);

// Ranking.c. Sorts the candidates and writes them out. `chip` is its name.
void flyWriteRanking(FlyCandidates candidates, const char *chip, bool json, FlyText *out);

#endif
