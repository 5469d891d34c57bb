// Works out each kernel's occupancy, and writes the report as text or as JSON.

#include "Target/Report.h"

#include "Target/Usage.h"

static const struct {
  const char *key, *title;
} classNames[FLY_CLASS_COUNT] = {
    [FLY_CLASS_MATRIX] = {"matrix", "matrix"},
    [FLY_CLASS_VECTOR_ALU] = {"vector_alu", "vector ALU"},
    [FLY_CLASS_SCALAR] = {"scalar", "scalar"},
    [FLY_CLASS_LDS_READ] = {"lds_reads", "LDS reads"},
    [FLY_CLASS_LDS_WRITE] = {"lds_writes", "LDS writes"},
    [FLY_CLASS_GLOBAL_LOAD] = {"global_loads", "global loads"},
    [FLY_CLASS_GLOBAL_STORE] = {"global_stores", "global stores"},
    [FLY_CLASS_LOAD_TO_LDS] = {"loads_to_lds", "loads to LDS"},
    [FLY_CLASS_WAIT] = {"waits", "waits"},
    [FLY_CLASS_BARRIER] = {"barriers", "barriers"},
    [FLY_CLASS_ACCVGPR_MOVE] = {"accvgpr_moves", "AGPR moves"},
    [FLY_CLASS_SCRATCH] = {"scratch_accesses", "scratch accesses"},
    [FLY_CLASS_OTHER] = {"other", "other"},
};

typedef struct Occupancy {
  unsigned wavesPerSimd;
  const char *limit;
} Occupancy;

static unsigned divideUp(unsigned value, unsigned divisor) {
  return (value + divisor - 1) / divisor;
}

// Scalar registers are left out, and so is the rule that only whole workgroups are resident.
static Occupancy findOccupancy(const FlyKernelUsage *kernel, const FlyChip *chip) {
  enum { SIMDS_PER_POOL = 4 };
  Occupancy occupancy = {chip->maxWavesPerSimd, "the chip"};
  unsigned granules = divideUp(kernel->allVectorRegisters, chip->registerGranule);
  unsigned byRegisters = granules ? chip->registerFile / (granules * chip->registerGranule) : ~0u;
  if (byRegisters < occupancy.wavesPerSimd)
    occupancy = (Occupancy){byRegisters, "registers"};
  if (kernel->ldsBytes) {
    unsigned allocated = divideUp(kernel->ldsBytes, chip->ldsGranule) * chip->ldsGranule;
    unsigned waves =
        chip->ldsPoolBytes / allocated * divideUp(kernel->maxWorkgroupSize, chip->waveSize);
    unsigned byLds = waves < SIMDS_PER_POOL ? 1 : waves / SIMDS_PER_POOL;
    if (byLds < occupancy.wavesPerSimd)
      occupancy = (Occupancy){byLds, "LDS"};
  }
  return occupancy;
}

static void writeJsonString(FlyText *out, const char *text) {
  flyTextPut(out, "\"");
  for (; *text; ++text)
    if (*text == '"' || *text == '\\' || (unsigned char)*text < ' ')
      flyTextFormat(out, "\\u%04x", *text);
    else
      flyTextAppend(out, text, 1);
  flyTextPut(out, "\"");
}

static void writeKernelJson(FlyText *out, FlyKernelUsage *kernel, const FlyChip *chip) {
  flyTextPut(out, "  {\"name\": ");
  writeJsonString(out, kernel->name);
  flyTextFormat(out,
                ", \"vgprs\": %u, \"agprs\": %u, \"sgprs\": %u, \"spills\": %u, "
                "\"scratch_bytes\": %u, \"lds_bytes\": %u, \"occupancy\": %u, "
                "\"instructions\": %u, \"loops\": [",
                kernel->vgprs, kernel->agprs, kernel->sgprs,
                kernel->vgprSpills + kernel->sgprSpills, kernel->scratchBytes, kernel->ldsBytes,
                findOccupancy(kernel, chip).wavesPerSimd, kernel->instructions);
  FLY_FOR_EACH (loop, kernel->loops) {
    flyTextFormat(out, "%s\n    {\"label\": \"%s\", \"depth\": %u, \"instructions\": %u",
                  loop == kernel->loops.items ? "" : ",", loop->label, loop->depth,
                  loop->instructions);
    for (int i = 0; i < FLY_CLASS_COUNT; ++i)
      flyTextFormat(out, ", \"%s\": %u", classNames[i].key, loop->mix[i]);
    flyTextPut(out, "}");
  }
  flyTextPut(out, "]}");
}

// A column for each loop, and a row for each class that some loop has.
static void writeLoopTable(FlyText *out, const FlyLoopUsage *loops, size_t count) {
  flyTextFormat(out, "\n  %-16s", "loop");
  for (size_t i = 0; i < count; ++i)
    flyTextFormat(out, " %9s", loops[i].label);
  flyTextFormat(out, "\n  %-16s", "depth");
  for (size_t i = 0; i < count; ++i)
    flyTextFormat(out, " %9u", loops[i].depth);
  flyTextFormat(out, "\n  %-16s", "instructions");
  for (size_t i = 0; i < count; ++i)
    flyTextFormat(out, " %9u", loops[i].instructions);
  for (int class = 0; class < FLY_CLASS_COUNT; ++class) {
    unsigned total = 0;
    for (size_t i = 0; i < count; ++i)
      total += loops[i].mix[class];
    if (!total)
      continue;
    flyTextFormat(out, "\n  %-16s", classNames[class].title);
    for (size_t i = 0; i < count; ++i)
      flyTextFormat(out, " %9u", loops[i].mix[class]);
  }
  flyTextPut(out, "\n");
}

static void writeKernelText(FlyText *out, FlyKernelUsage *kernel, const FlyChip *chip) {
  Occupancy occupancy = findOccupancy(kernel, chip);
  flyTextFormat(out, "kernel %s on %s\n", kernel->name, chip->name);
  flyTextFormat(out, "  VGPRs            %9u\n", kernel->vgprs);
  if (chip->bit & FLY_GFX9)
    flyTextFormat(out, "  AGPRs            %9u\n", kernel->agprs);
  flyTextFormat(out, "  SGPRs            %9u\n", kernel->sgprs);
  flyTextFormat(out, "  spills           %9u", kernel->vgprSpills + kernel->sgprSpills);
  if (kernel->vgprSpills + kernel->sgprSpills)
    flyTextFormat(out, "  %u VGPRs, %u SGPRs", kernel->vgprSpills, kernel->sgprSpills);
  flyTextFormat(out, "\n  scratch          %9u  bytes a lane\n", kernel->scratchBytes);
  flyTextFormat(out, "  static LDS       %9u  of %u bytes\n", kernel->ldsBytes, chip->ldsBytes);
  flyTextFormat(out, "  occupancy        %9u  of %u waves a SIMD, limited by %s\n",
                occupancy.wavesPerSimd, chip->maxWavesPerSimd, occupancy.limit);
  flyTextFormat(out, "  instructions     %9u\n", kernel->instructions);
  enum { LOOPS_PER_TABLE = 6 };
  for (size_t first = 0; first < kernel->loops.count; first += LOOPS_PER_TABLE) {
    size_t rest = kernel->loops.count - first;
    writeLoopTable(out, kernel->loops.items + first,
                   rest < LOOPS_PER_TABLE ? rest : LOOPS_PER_TABLE);
  }
}

void flyTargetWriteReport(const char *assembly, const FlyChip *chip, bool json, FlyText *out) {
  FlyArena arena = {0};
  FlyKernelUsages kernels = flyReadKernelUsage(&arena, assembly);
  if (json)
    flyTextFormat(out, "{\"target\": \"%s\", \"kernels\": [\n", chip->name);
  FLY_FOR_EACH (kernel, kernels) {
    if (kernel != kernels.items)
      flyTextPut(out, json ? ",\n" : "\n");
    (json ? writeKernelJson : writeKernelText)(out, kernel, chip);
  }
  if (json)
    flyTextPut(out, "\n]}\n");
  else if (!kernels.count)
    flyTextPut(out, "no kernels\n");
  flyArenaRelease(&arena);
}
