// LLVM's comments mark the functions and say which loop each block is in. The totals come from the
// metadata at the end, which lists the kernels in the same order.

#include "Target/Usage.h"

#include "Support/Map.h"
#include "Target/Ir.h"

#include <ctype.h>
#include <stdlib.h>

// The first pattern that fits an instruction's name decides.
static const struct {
  const char *pattern;
  FlyInstructionClass class;
} classes[] = {
    {"v_{mfma,smfmac,wmma,swmmac}_*", FLY_CLASS_MATRIX},
    {"v_accvgpr_*", FLY_CLASS_ACCVGPR_MOVE},
    {"v_*", FLY_CLASS_VECTOR_ALU},
    {"s_wait*", FLY_CLASS_WAIT},
    {"s_barrier*", FLY_CLASS_BARRIER},
    {"s_{nop,delay_alu,clause,setprio,sleep,set_vgpr_msb}", FLY_CLASS_OTHER},
    {"s_*", FLY_CLASS_SCALAR},
    {"ds_{swizzle,permute,bpermute}*", FLY_CLASS_OTHER},
    {"ds_{read,load}*", FLY_CLASS_LDS_READ},
    {"ds_*", FLY_CLASS_LDS_WRITE},
    {"scratch_*", FLY_CLASS_SCRATCH},
    {"*_load_{lds,to_lds,async_to_lds}*", FLY_CLASS_LOAD_TO_LDS},
    {"{global,buffer,flat,cluster}_load*", FLY_CLASS_GLOBAL_LOAD},
    {"{global,buffer,flat,tensor}_{store,atomic}*", FLY_CLASS_GLOBAL_STORE},
};

static FlyInstructionClass classify(const char *name, const char *operands) {
  bool writesLds = strstr(operands, " lds");
  for (size_t i = 0; i < FLY_COUNT(classes); ++i)
    if (flyPatternMatches(classes[i].pattern, name))
      return classes[i].class == FLY_CLASS_GLOBAL_LOAD && writesLds ? FLY_CLASS_LOAD_TO_LDS
                                                                    : classes[i].class;
  return FLY_CLASS_OTHER;
}

typedef struct Reader {
  FlyArena *arena;
  FlyKernelUsages kernels;
  FlyKernelUsage function; // being read; it may turn out not to be a kernel
  FlyMap loopNumbers;      // from a header block's number to 1 + its index in function.loops
  size_t loop;             // likewise for the current block; 0 outside loops
  const char *label;       // of the current block
  const char *block;       // its name in LLVM IR
  bool isAfterKernel, isInMetadata;
  size_t kernelsDescribed;
} Reader;

// What follows `prefix`, or null if the text does not start with it.
static const char *after(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static unsigned number(const char *text) { return (unsigned)strtoul(text, NULL, 10); }

// `header` starts with a label such as "BB0_3", and `depth` with "Depth=2".
static void enterLoop(Reader *reader, const char *header, const char *depth) {
  const char *block = strchr(header, '_');
  if (!block || !depth)
    return;
  FlyKey key = {{number(block + 1)}};
  reader->loop = (uintptr_t)flyMapGet(&reader->loopNumbers, key);
  if (reader->loop)
    return;
  FLY_PUSH(reader->arena, reader->function.loops,
           (FlyRegion){flyFormat(reader->arena, ".L%.*s", (int)strcspn(header, " :"), header),
                       number(depth + strlen("Depth="))});
  reader->loop = reader->function.loops.count;
  flyMapSet(reader->arena, &reader->loopNumbers, key, (void *)reader->loop);
}

static void readComment(Reader *reader, const char *comment) {
  const char *function = after(comment, "; -- Begin function ");
  const char *header = after(comment, ";   in Loop: Header=");
  const char *vgprs = after(comment, "; NumVgprs: ");
  if (function) {
    reader->function = (FlyKernelUsage){function};
    reader->loopNumbers = (FlyMap){0};
    reader->loop = 0;
    reader->isAfterKernel = false;
  } else if (header) {
    enterLoop(reader, header, strstr(header, "Depth="));
  } else if (after(comment, "; =>") && reader->label) {
    enterLoop(reader, reader->label, strstr(comment, "Depth="));
  } else if (vgprs && reader->isAfterKernel) {
    // With calls this is a formula, which reads as 0; the metadata then stands in.
    reader->kernels.items[reader->kernels.count - 1].vgprs = number(vgprs);
  }
}

static void readInstruction(Reader *reader, char *text) {
  text[strcspn(text, ";")] = '\0';
  const char *name = strsep(&text, " \t"), *operands = text ? text : "";
  FlyInstruction instruction = {name, operands, classify(name, operands), reader->block};
  FlyKernelUsage *function = &reader->function;
  FlyRegion *region = reader->loop ? &function->loops.items[reader->loop - 1] : &function->outside;
  ++function->instructions;
  ++region->mix[instruction.class];
  FLY_PUSH(reader->arena, region->code, instruction);
}

static void readCode(Reader *reader, char *line) {
  if (after(line, ".LBB") || after(line, "; %bb.")) {
    reader->label = after(line, ".L");
    reader->loop = 0;
    const char *name = strstr(line + 1, "; %");
    reader->block = name ? name + strlen("; %") : NULL;
  }
  char *text = line + strspn(line, " \t");
  if (islower((unsigned char)*text) && text != line && text[strcspn(text, " \t:")] != ':') {
    readInstruction(reader, text);
  } else if (after(text, ".amdhsa_kernel ")) {
    FLY_PUSH(reader->arena, reader->kernels, reader->function);
    reader->isAfterKernel = true;
  } else if (after(text, ".amdgpu_metadata")) {
    reader->isInMetadata = true;
  } else if (strchr(text, ';')) {
    // A block without a label starts with a comment of its own, before the one about its loop.
    readComment(reader, strrchr(text, ';'));
  }
}

static void readMetadata(Reader *reader, const char *line) {
  reader->kernelsDescribed += after(line, "  - .") != NULL;
  if (!reader->kernelsDescribed || reader->kernelsDescribed > reader->kernels.count ||
      strspn(line, " -") != 4)
    return;
  FlyKernelUsage *kernel = &reader->kernels.items[reader->kernelsDescribed - 1];
  const struct {
    const char *key;
    unsigned *value;
  } fields[] = {
      {".agpr_count:", &kernel->agprs},
      {".vgpr_count:", &kernel->allVectorRegisters},
      {".sgpr_count:", &kernel->sgprs},
      {".vgpr_spill_count:", &kernel->vgprSpills},
      {".sgpr_spill_count:", &kernel->sgprSpills},
      {".private_segment_fixed_size:", &kernel->scratchBytes},
      {".group_segment_fixed_size:", &kernel->ldsBytes},
      {".max_flat_workgroup_size:", &kernel->maxWorkgroupSize},
  };
  for (size_t i = 0; i < FLY_COUNT(fields); ++i)
    if (after(line + 4, fields[i].key))
      *fields[i].value = number(after(line + 4, fields[i].key));
}

FlyKernelUsages flyReadKernelUsage(FlyArena *arena, const char *assembly) {
  Reader reader = {arena};
  char *rest = flyArenaString(arena, assembly, strlen(assembly));
  for (char *line; (line = strsep(&rest, "\n"));)
    if (reader.isInMetadata)
      readMetadata(&reader, line);
    else
      readCode(&reader, line);
  FLY_FOR_EACH (kernel, reader.kernels)
    if (!kernel->vgprs)
      kernel->vgprs = kernel->allVectorRegisters - kernel->agprs;
  return reader.kernels;
}

static unsigned divideUp(unsigned value, unsigned divisor) {
  return (value + divisor - 1) / divisor;
}

FlyOccupancy flyFindOccupancy(const FlyKernelUsage *kernel, const FlyChip *chip) {
  enum { SIMDS_PER_POOL = 4 };
  FlyOccupancy occupancy = {chip->maxWavesPerSimd, "the chip"};
  unsigned granules = divideUp(kernel->allVectorRegisters, chip->registerGranule);
  unsigned byRegisters = granules ? chip->registerFile / (granules * chip->registerGranule) : ~0u;
  if (byRegisters < occupancy.wavesPerSimd)
    occupancy = (FlyOccupancy){byRegisters, "registers"};
  if (kernel->ldsBytes) {
    unsigned allocated = divideUp(kernel->ldsBytes, chip->ldsGranule) * chip->ldsGranule;
    unsigned waves =
        chip->ldsPoolBytes / allocated * divideUp(kernel->maxWorkgroupSize, chip->waveSize);
    unsigned byLds = waves < SIMDS_PER_POOL ? 1 : waves / SIMDS_PER_POOL;
    if (byLds < occupancy.wavesPerSimd)
      occupancy = (FlyOccupancy){byLds, "LDS"};
  }
  return occupancy;
}
