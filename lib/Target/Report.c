// Writes the report as text or as JSON.

#include "Target/Report.h"

#include "Target/Estimate.h"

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

static unsigned matrixPercent(FlyEstimate estimate) {
  return estimate.cycles ? (unsigned)(100.0 * estimate.matrixCycles / estimate.cycles + 0.5) : 0;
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

static void writeJsonNumber(FlyText *out, const char *key, unsigned number, bool isKnown) {
  flyTextFormat(out, ", \"%s\": %s", key, isKnown ? flyFormat(out->arena, "%u", number) : "null");
}

static void writeKernelJson(FlyText *out, FlyKernelUsage *kernel, const FlyChip *chip) {
  flyTextPut(out, "  {\"name\": ");
  writeJsonString(out, kernel->name);
  bool isKnown = !kernel->whyNoRegisters;
  writeJsonNumber(out, "vgprs", kernel->vgprs, isKnown);
  writeJsonNumber(out, "agprs", kernel->agprs, true);
  writeJsonNumber(out, "sgprs", kernel->sgprs, !flyIsNvidia(chip));
  writeJsonNumber(out, "spills", kernel->vgprSpills + kernel->sgprSpills, isKnown);
  writeJsonNumber(out, "scratch_bytes", kernel->scratchBytes, isKnown);
  writeJsonNumber(out, "lds_bytes", kernel->ldsBytes, true);
  writeJsonNumber(out, "occupancy", flyFindOccupancy(kernel, chip).wavesPerSimd, isKnown);
  flyTextFormat(out, ", \"instructions\": %u, \"loops\": [", kernel->instructions);
  FLY_FOR_EACH (loop, kernel->loops) {
    flyTextFormat(out, "%s\n    {\"label\": \"%s\", \"depth\": %u, \"instructions\": %zu",
                  loop == kernel->loops.items ? "" : ",", loop->label, loop->depth,
                  loop->code.count);
    for (int i = 0; i < FLY_CLASS_COUNT; ++i)
      flyTextFormat(out, ", \"%s\": %u", classNames[i].key, loop->mix[i]);
    FlyEstimate estimate = loop->estimate;
    writeJsonNumber(out, "estimated_cycles", estimate.cycles, estimate.cycles);
    writeJsonNumber(out, "estimated_matrix_percent", matrixPercent(estimate), estimate.cycles);
    flyTextPut(out, "}");
  }
  flyTextPut(out, "]}");
}

static void writeEstimates(FlyText *out, const FlyRegion *loops, size_t count) {
  bool multiplies = false;
  flyTextFormat(out, "\n  %-16s", "estimated cycles");
  for (size_t i = 0; i < count; ++i) {
    unsigned cycles = loops[i].estimate.cycles;
    flyTextFormat(out, " %9s", cycles ? flyFormat(out->arena, "%u", cycles) : "unknown");
    multiplies |= loops[i].mix[FLY_CLASS_MATRIX] != 0;
  }
  if (multiplies)
    flyTextFormat(out, "\n  %-16s", "est. matrix busy");
  for (size_t i = 0; multiplies && i < count; ++i)
    if (loops[i].estimate.cycles)
      flyTextFormat(out, " %8u%%", matrixPercent(loops[i].estimate));
    else
      flyTextFormat(out, " %9s", "unknown");
}

// A column for each loop, and a row for each class that some loop has.
static void writeLoopTable(FlyText *out, const FlyRegion *loops, size_t count) {
  flyTextFormat(out, "\n  %-16s", "loop");
  for (size_t i = 0; i < count; ++i)
    flyTextFormat(out, " %9s", loops[i].label);
  flyTextFormat(out, "\n  %-16s", "depth");
  for (size_t i = 0; i < count; ++i)
    flyTextFormat(out, " %9u", loops[i].depth);
  flyTextFormat(out, "\n  %-16s", "instructions");
  for (size_t i = 0; i < count; ++i)
    flyTextFormat(out, " %9zu", loops[i].code.count);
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
}

static void writePtxResources(FlyText *out, const FlyKernelUsage *kernel, const FlyChip *chip) {
  if (kernel->whyNoRegisters) {
    flyTextFormat(out, "  registers          unknown  %s\n", kernel->whyNoRegisters);
    flyTextPut(out, "  spills             unknown\n  scratch            unknown\n");
  } else {
    flyTextFormat(out, "  registers        %9u\n", kernel->vgprs);
    flyTextFormat(out, "  spills           %9u\n", kernel->vgprSpills);
    flyTextFormat(out, "  scratch          %9u  bytes a lane\n", kernel->scratchBytes);
  }
  flyTextFormat(out, "  static shared    %9u  of %u bytes\n", kernel->ldsBytes, chip->ldsBytes);
  FlyOccupancy occupancy = flyFindOccupancy(kernel, chip);
  if (kernel->whyNoRegisters)
    flyTextPut(out, "  occupancy          unknown\n");
  else
    flyTextFormat(out, "  occupancy        %9u  of %u warps a scheduler, limited by %s\n",
                  occupancy.wavesPerSimd, chip->maxWavesPerSimd, occupancy.limit);
  flyTextFormat(out, "  instructions     %9u  of PTX\n", kernel->instructions);
}

static void writeAmdResources(FlyText *out, const FlyKernelUsage *kernel, const FlyChip *chip) {
  FlyOccupancy occupancy = flyFindOccupancy(kernel, chip);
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
}

static void writeKernelText(FlyText *out, FlyKernelUsage *kernel, const FlyChip *chip) {
  flyTextFormat(out, "kernel %s on %s\n", kernel->name, chip->name);
  (flyIsNvidia(chip) ? writePtxResources : writeAmdResources)(out, kernel, chip);
  enum { LOOPS_PER_TABLE = 6 };
  for (size_t first = 0; first < kernel->loops.count; first += LOOPS_PER_TABLE) {
    size_t rest = kernel->loops.count - first,
           count = rest < LOOPS_PER_TABLE ? rest : LOOPS_PER_TABLE;
    writeLoopTable(out, kernel->loops.items + first, count);
    if (!flyIsNvidia(chip))
      writeEstimates(out, kernel->loops.items + first, count);
    flyTextPut(out, "\n");
  }
}

void flyTargetWriteReport(const char *assembly, const FlyChip *chip, bool json, FlyText *out) {
  FlyArena arena = {0};
  FlyKernelUsages kernels = flyReadKernelUsage(&arena, assembly, chip);
  flyEstimateCycles(kernels, chip, false);
  bool hasLoops = false;
  if (json)
    flyTextFormat(out, "{\"target\": \"%s\", \"kernels\": [\n", chip->name);
  FLY_FOR_EACH (kernel, kernels) {
    if (kernel != kernels.items)
      flyTextPut(out, json ? ",\n" : "\n");
    (json ? writeKernelJson : writeKernelText)(out, kernel, chip);
    hasLoops |= kernel->loops.count != 0;
  }
  if (json)
    flyTextPut(out, "\n]}\n");
  else if (!kernels.count)
    flyTextPut(out, "no kernels\n");
  else if (hasLoops && !flyIsNvidia(chip))
    flyTextPut(
        out,
        "\nEstimates are llvm-mca's, for one iteration of a lone wave; nothing was measured.\n");
  if (!json && hasLoops && chip->bit & FLY_RDNA)
    flyTextPut(out, "Its model of this chip has no matrix unit, so WMMAs hold the vector ALU at "
                    "their peak rate.\n");
  flyArenaRelease(&arena);
}
