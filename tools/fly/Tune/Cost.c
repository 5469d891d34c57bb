// Makes llvm-mca's estimates comparable between candidates. They are for one pass of one wave; here
// waves share a SIMD, and passes are weighed by their work or by how often they run.
// docs/tuning.md describes the model.

#include "Target/Ir.h"
#include "fly/Tune/Tune.h"

#include <math.h>
#include <stdlib.h>

enum { SIMDS_PER_UNIT = 4, GLOBAL_BYTES_PER_CYCLE = 64 };

//===-- Work ------------------------------------------------------------------------------------===

// Of one wave.
typedef struct Work {
  double flops, loaded, stored, ldsBytes;
} Work;

// From the MxNxK in its name.
static double flopsOf(const char *name) {
  const char *x = strchr(name, 'x');
  if (!x)
    return 0;
  double flops = 2;
  for (char *at = memrchr(name, '_', x - name); at && (at < x || *at == 'x');)
    flops *= (double)strtol(at + 1, &at, 10);
  return flops;
}

// For each lane. A tensor transfer's size is not in the code, and counts as 0.
static unsigned bytesOf(const char *name) {
  static const struct {
    unsigned bytes;
    const char *pattern;
  } sizes[] = {
      {0, "tensor_*"},
      {16, "*_{dwordx4,b128}*"},
      {12, "*_{dwordx3,b96}*"},
      {8, "*_{dwordx2,b64}*"},
      {4, "*atomic*"},
      {2, "*{short,_b16,_u16,_i16}*"},
      {1, "*{byte,_b8,_u8,_i8}*"},
      {4, "*"},
  };
  size_t i = 0;
  while (!flyPatternMatches(sizes[i].pattern, name))
    ++i;
  return sizes[i].bytes *
         (flyPatternMatches("ds_{read2,write2,load_2addr,store_2addr}*", name) + 1);
}

static Work workOf(const FlyRegion *region, const FlyChip *chip) {
  Work work = {0};
  FLY_FOR_EACH (instruction, region->code) {
    FlyInstructionClass class = instruction->class;
    if (class == FLY_CLASS_MATRIX)
      work.flops += flopsOf(instruction->name);
    if (class == FLY_CLASS_GLOBAL_LOAD || class == FLY_CLASS_LOAD_TO_LDS)
      work.loaded += bytesOf(instruction->name) * chip->waveSize;
    if (class == FLY_CLASS_GLOBAL_STORE)
      work.stored += bytesOf(instruction->name) * chip->waveSize;
    if (class == FLY_CLASS_LDS_READ || class == FLY_CLASS_LDS_WRITE ||
        class == FLY_CLASS_LOAD_TO_LDS)
      work.ldsBytes += bytesOf(instruction->name) * chip->waveSize;
  }
  return work;
}

//===-- Waves that share a SIMD -----------------------------------------------------------------===

// For a pass by each of `waves` waves. They queue for the busiest unit and overlap in all else, so
// mean-value analysis gives the length of the queue. Not a number if there is no estimate.
static double sharedCycles(const FlyRegion *region, const FlyChip *chip, unsigned waves) {
  if (!region->estimate.cycles)
    return region->code.count ? NAN : 0;
  Work work = workOf(region, chip);
  double ldsBytesPerCycle = chip->bit == FLY_GFX942 ? 128 : 256;
  double memory = SIMDS_PER_UNIT * fmax(work.ldsBytes / ldsBytesPerCycle,
                                        (work.loaded + work.stored) / GLOBAL_BYTES_PER_CYCLE);
  double busiest = fmax(memory, fmax(region->estimate.matrixCycles, region->estimate.vectorCycles));
  double elsewhere = fmax(region->estimate.cycles - busiest, 0), queue = 0, cycles = 0;
  for (unsigned present = 1; present <= waves; ++present) {
    double queueing = busiest * (1 + queue);
    cycles = elsewhere + queueing;
    queue = present * queueing / cycles;
  }
  return cycles;
}

// How many workgroups the four SIMDs of a unit hold at once.
static double residentWorkgroups(const FlyKernelUsage *kernel, const FlyChip *chip, double waves) {
  return fmax(floor(flyFindOccupancy(kernel, chip).wavesPerSimd * SIMDS_PER_UNIT / waves), 1);
}

static unsigned wavesPerSimd(double workgroups, double waves) {
  return (unsigned)ceil(workgroups * waves / SIMDS_PER_UNIT);
}

//===-- Without arguments -----------------------------------------------------------------------===

// LLVM wraps an access in such a loop if its descriptor may differ between lanes. It runs once.
static bool isWaterfall(const FlyRegion *loop) {
  bool picksLane = false;
  FLY_FOR_EACH (instruction, loop->code)
    picksLane |= flyPatternMatches("v_readfirstlane*", instruction->name);
  return picksLane && !loop->mix[FLY_CLASS_MATRIX] &&
         loop->mix[FLY_CLASS_GLOBAL_LOAD] + loop->mix[FLY_CLASS_GLOBAL_STORE] +
                 loop->mix[FLY_CLASS_LOAD_TO_LDS] ==
             1;
}

// A SIMD's cycles for the work of one wave.
typedef struct Part {
  double cycles, flops, bytes;
} Part;

typedef FLY_ARRAY(Part) Parts;

// The data is what is stored, so that reading it twice is no gain; in a reduction, what is loaded.
static Part partOf(const FlyRegion *region, const FlyChip *chip, unsigned waves) {
  Work work = workOf(region, chip);
  bool reduces = work.loaded > 8 * work.stored;
  return (Part){sharedCycles(region, chip, waves) / waves, work.flops,
                reduces ? work.loaded : work.stored};
}

static Part sum(Part a, Part b) {
  return (Part){a.cycles + b.cycles, a.flops + b.flops, a.bytes + b.bytes};
}

// Appends the loops that do work, and the other code if it may be a loop that is wholly unrolled.
static void listSteadyParts(FlyArena *arena, const FlyKernelUsage *kernel, const FlyChip *chip,
                            Parts *parts) {
  double groupWaves = fmax(ceil((double)kernel->maxWorkgroupSize / chip->waveSize), 1);
  unsigned waves = wavesPerSimd(residentWorkgroups(kernel, chip, groupWaves), groupWaves);
  Part once = partOf(&kernel->outside, chip, waves);
  Part loops = {0};
  FLY_FOR_EACH (loop, kernel->loops) {
    Part part = partOf(loop, chip, waves);
    if (loop->depth == 1 && isWaterfall(loop)) {
      once = sum(once, part);
    } else if (part.flops + part.bytes > 0) {
      loops = sum(loops, part);
      FLY_PUSH(arena, *parts, part);
    }
  }
  if (loops.flops == 0 && (once.flops > 0 || once.bytes > loops.bytes))
    FLY_PUSH(arena, *parts, once);
}

// Parts that multiply share the product out between them. Other parts are taken to pass over the
// same data one after another, however far each is unrolled.
void flyScoreRates(FlyKernelUsages kernels, const FlyChip *chip, FlyOutcome *outcome) {
  FlyArena arena = {0};
  Parts parts = {0};
  Part multiplying = {0};
  FLY_FOR_EACH (kernel, kernels)
    listSteadyParts(&arena, kernel, chip, &parts);
  FLY_FOR_EACH (part, parts) {
    if (part->flops > 0)
      multiplying = sum(multiplying, *part);
    if (part->bytes > 0)
      outcome->scores[FLY_MEASURE_CYCLES_PER_BYTES] += part->cycles / (part->bytes / 1024);
  }
  if (multiplying.flops > 0)
    outcome->scores[FLY_MEASURE_CYCLES_PER_FLOPS] = multiplying.cycles / (multiplying.flops / 1e6);
  flyArenaRelease(&arena);
}

//===-- A launch --------------------------------------------------------------------------------===

// CUs or WGPs of an MI300X, an RX 7900 XTX and an RX 9070 XT. The MI355X has 256, which is taken
// for gfx1250 too.
static double unitsOf(const FlyChip *chip) {
  return chip->bit == FLY_GFX942    ? 304
         : chip->bit == FLY_GFX1100 ? 48
         : chip->bit == FLY_GFX1201 ? 32
                                    : 256;
}

// The mean over its instructions, which discounts the sides of branches that are seldom taken.
static double passesOf(const FlyRegion *region, FlyBlockRuns runs, void *userData) {
  double sum = 0, known = 0;
  FLY_FOR_EACH (instruction, region->code) {
    double count = instruction->block ? runs(userData, instruction->block) : -1;
    sum += fmax(count, 0);
    known += count >= 0;
  }
  return known > 0 ? sum / known : 1;
}

double flyLaunchCycles(const FlyKernelUsage *kernel, const FlyChip *chip, const FlyLaunch *launch,
                       FlyBlockRuns runs, void *userData) {
  FlyKernelUsage launched = *kernel;
  launched.ldsBytes += launch->dynamicLdsBytes;
  launched.maxWorkgroupSize = launch->block[0] * launch->block[1] * launch->block[2];
  double waves = ceil((double)launched.maxWorkgroupSize / chip->waveSize);
  double resident = residentWorkgroups(&launched, chip, waves);
  // The busiest unit takes its workgroups in full rounds, and then the rest.
  double workgroups =
      ceil((double)launch->grid[0] * launch->grid[1] * launch->grid[2] / unitsOf(chip));
  double rounds = floor(workgroups / resident), rest = workgroups - rounds * resident, cycles = 0;
  for (size_t i = 0; i <= kernel->loops.count; ++i) {
    const FlyRegion *region = i ? &kernel->loops.items[i - 1] : &kernel->outside;
    cycles += passesOf(region, runs, userData) *
              (rounds * sharedCycles(region, chip, wavesPerSimd(resident, waves)) +
               sharedCycles(region, chip, wavesPerSimd(rest, waves)));
  }
  return cycles;
}
