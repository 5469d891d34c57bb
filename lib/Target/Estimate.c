// llvm-mca runs one wave alone on a SIMD. It does so in a copy of the process, where it may abort.

#include "Target/Estimate.h"

#include "Target/Isolate.h"
#include "Target/Mca.h"
#include "Target/Steps.h"

// A loop has settled after a few iterations; the ones after those are averaged.
enum { SETTLING = 2, AVERAGED = 2 };

// On gfx9 a cycle of the model is the four clock cycles that a wave's 64 lanes take.
static unsigned clocksPerStep(const FlyChip *chip) { return chip->bit & FLY_GFX9 ? 4 : 1; }

// Formats 0 and 1 are the 8-bit ones, and 0 is not printed.
static bool hasEightBitInput(const char *operands) {
  const char *a = strstr(operands, "cbsz:"), *b = strstr(operands, "blgp:");
  return !a || !b || a[strlen("cbsz:")] < '2' || b[strlen("blgp:")] < '2';
}

// The clock cycles of the matrix instructions that LLVM's models get wrong, from the chips' peak
// rates; 0 for the others. The RDNA models give every one a single cycle.
static unsigned correctedCycles(const FlyInstruction *instruction, const FlyChip *chip) {
  static const struct {
    FlyChipSet chip;
    unsigned cycles;
    const char *pattern;
  } corrections[] = {
      {FLY_GFX950, 32, "*_16x16x128_f8f6f4"},
      {FLY_GFX950, 64, "*_32x32x64_f8f6f4"},
      {FLY_GFX1100, 16, "*_iu4"},
      {FLY_GFX1100, 32, "*"},
      {FLY_GFX1201, 16, "*_{f16,bf16}"},
      {FLY_GFX1201, 8, "*"},
      {FLY_GFX1250, 16, "*_16x16x4_f32"},
  };
  if (instruction->class != FLY_CLASS_MATRIX ||
      (chip->bit == FLY_GFX950 && !hasEightBitInput(instruction->operands)))
    return 0;
  for (size_t i = 0; i < FLY_COUNT(corrections); ++i)
    if (corrections[i].chip == chip->bit &&
        flyPatternMatches(corrections[i].pattern, instruction->name))
      return corrections[i].cycles;
  return 0;
}

typedef struct Work {
  const FlyChip *chip;
  LLVMTargetMachineRef machine;
  FLY_ARRAY(FlyRegion *) regions;
} Work;

static FlyEstimate estimate(FlyArena *arena, const Work *work, const FlyRegion *region) {
  unsigned step = clocksPerStep(work->chip), ends[SETTLING + AVERAGED];
  bool sharesVectorAlu = work->chip->bit & FLY_RDNA;
  FlyText source = {arena};
  FlyMcaJob job = {.count = region->code.count,
                   .iterations = region->depth ? FLY_COUNT(ends) : 1,
                   .holds = FLY_NEW_ARRAY(arena, unsigned, region->code.count),
                   .unit = sharesVectorAlu ? "HWVALU" : "HWXDL",
                   .ends = ends};
  for (size_t i = 0; i < job.count; ++i) {
    const FlyInstruction *instruction = &region->code.items[i];
    flyTextFormat(&source, "%s %s\n", instruction->name, instruction->operands);
    job.holds[i] = correctedCycles(instruction, work->chip) / step;
  }
  job.source = flyTextString(&source);
  if (!job.count || !flyRunMca(work->machine, &job))
    return (FlyEstimate){0};

  unsigned held[FLY_CLASS_COUNT] = {0};
  for (size_t i = 0; i < job.count; ++i)
    held[region->code.items[i].class] += job.holds[i] * step;
  unsigned matrix = held[FLY_CLASS_MATRIX];
  unsigned vector = held[FLY_CLASS_VECTOR_ALU] + held[FLY_CLASS_ACCVGPR_MOVE];
  unsigned cycles = region->depth
                        ? (ends[FLY_COUNT(ends) - 1] - ends[SETTLING - 1]) * step / AVERAGED
                        : (ends[0] + job.holds[job.count - 1]) * step;
  return (FlyEstimate){cycles, matrix, sharesVectorAlu ? vector + matrix : vector};
}

static void estimateAll(void *userData, FlyText *reply) {
  const Work *work = userData;
  FLY_FOR_EACH (region, work->regions) {
    FlyEstimate found = estimate(reply->arena, work, *region);
    flyTextAppend(reply, (const char *)&found, sizeof found);
  }
}

void flyEstimateCycles(FlyKernelUsages kernels, const FlyChip *chip, bool outsideLoops) {
  FlyArena arena = {0};
  Work work = {chip};
  FLY_FOR_EACH (kernel, kernels) {
    if (outsideLoops)
      FLY_PUSH(&arena, work.regions, &kernel->outside);
    FLY_FOR_EACH (loop, kernel->loops)
      FLY_PUSH(&arena, work.regions, loop);
  }
  if (work.regions.count && !flyIsNvidia(chip)) {
    FlyText reply = {&arena};
    work.machine = flyTargetBorrowMachine(chip);
    if (flyRunIsolated(estimateAll, &work, &reply) == FLY_ISOLATED_FINISHED &&
        reply.length == work.regions.count * sizeof(FlyEstimate))
      for (size_t i = 0; i < work.regions.count; ++i)
        memcpy(&work.regions.items[i]->estimate, reply.data + i * sizeof(FlyEstimate),
               sizeof(FlyEstimate));
    flyTargetReturnMachine(chip, work.machine);
  }
  flyArenaRelease(&arena);
}
