// Reads kernels from AMDGPU assembly. The totals come from the metadata at the end, which lists the
// kernels in the same order.

#include "Target/Ir.h"
#include "Target/Regions.h"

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
  FlyRegionReader regions;
  FlyKernelUsages kernels;
  bool isAfterKernel, isInMetadata;
  size_t kernelsDescribed;
} Reader;

static unsigned number(const char *text) { return (unsigned)strtoul(text, NULL, 10); }

static void readCode(Reader *reader, char *line) {
  const char *comment = flyReadRegionMarks(&reader->regions, line, ";");
  const char *vgprs = flyAfter(comment, " NumVgprs: ");
  char *text = line + strspn(line, " \t");
  if (islower((unsigned char)*text) && text != line && text[strcspn(text, " \t:")] != ':') {
    const char *name = strsep(&text, " \t"), *operands = text ? text : "";
    flyAddInstruction(&reader->regions, name, operands, classify(name, operands));
  } else if (flyAfter(text, ".amdhsa_kernel ")) {
    FLY_PUSH(reader->regions.arena, reader->kernels, reader->regions.function);
    reader->isAfterKernel = true;
  } else if (flyAfter(text, ".amdgpu_metadata")) {
    reader->isInMetadata = true;
  } else if (flyAfter(comment, " -- Begin function ")) {
    reader->isAfterKernel = false;
  } else if (vgprs && reader->isAfterKernel) {
    // With calls this is a formula, which reads as 0; the metadata then stands in.
    reader->kernels.items[reader->kernels.count - 1].vgprs = number(vgprs);
  }
}

static void readMetadata(Reader *reader, const char *line) {
  reader->kernelsDescribed += flyAfter(line, "  - .") != NULL;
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
    if (flyAfter(line + 4, fields[i].key))
      *fields[i].value = number(flyAfter(line + 4, fields[i].key));
}

FlyKernelUsages flyReadAmdUsage(FlyArena *arena, const char *assembly) {
  Reader reader = {{arena, ".L"}};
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
