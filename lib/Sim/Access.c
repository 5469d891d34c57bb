// Every access to memory comes through here: bounds, alignment, then the checks and counts of its
// address space.

#include "Sim/Machine.h"

#include <inttypes.h>

static const char *const verbs[] = {"read", "write", "atomic update"};

static int blamedLane(const FlySimAccess *access, size_t lane) {
  bool wholeWave = access->form.isTransfer && flySimIsLaneless(access->form.queue);
  return wholeWave ? FLY_SIM_NO_LANE : (int)lane;
}

// Says why `offset` is no place for the access in something of `size` bytes.
static bool refuse(FlySimWave *wave, const FlySimAccess *access, FlySimAccessKind kind, size_t lane,
                   int64_t offset, const char *name, uint64_t size) {
  const FlySimAccessForm *form = &access->form;
  if (offset < 0 || (uint64_t)offset + form->bytes > size)
    return flySimFault(wave, access->op->site, blamedLane(access, lane),
                       "out of bounds: %u-byte %s at byte %" PRId64 " of %s, which has %" PRIu64
                       " bytes",
                       form->bytes, verbs[kind], offset, name, size);
  return flySimFault(wave, access->op->site, blamedLane(access, lane),
                     "misaligned: %u-byte %s at byte %" PRId64 " of %s claims alignment %u",
                     form->bytes, verbs[kind], offset, name, form->alignment);
}

//===-- Global memory ---------------------------------------------------------------------------===

static const FlySimRegion *findRegion(const FlySimRun *run, uint64_t slot) {
  const FlySimModule *module = run->kernel->module;
  if (slot >= FLY_SIM_FIRST_BUFFER_SLOT)
    return slot < FLY_SIM_SLOT_COUNT && run->memory->regions[slot].host
               ? &run->memory->regions[slot]
               : NULL;
  if (slot - FLY_SIM_FIRST_VARIABLE_SLOT < module->variables.count)
    return &module->variables.items[slot - FLY_SIM_FIRST_VARIABLE_SLOT];
  return slot == FLY_SIM_ARGUMENT_SLOT   ? &run->arguments
         : slot == FLY_SIM_DISPATCH_SLOT ? &run->dispatch
                                         : NULL;
}

static const char *nameRegion(FlySimWorker *worker, uint64_t slot) {
  const FlySimRun *run = worker->run;
  const FlySimSignature *signature = &run->kernel->signature;
  if (slot < FLY_SIM_FIRST_BUFFER_SLOT)
    return findRegion(run, slot)->name;
  for (size_t i = 0; i < signature->argumentCount; ++i) {
    uint64_t address;
    if (signature->arguments[i].kind != FLY_SIM_POINTER)
      continue;
    memcpy(&address, run->arguments.host + signature->arguments[i].offset, sizeof address);
    if (address >> FLY_SIM_SLOT_SHIFT == slot)
      return flyFormat(&worker->arena, "the buffer of kernel argument %zu", i);
  }
  return "a buffer";
}

static bool resolveGlobal(FlySimWave *wave, FlySimAccess *access, uint64_t lanes,
                          FlySimAccessKind kind) {
  const uint64_t bytes = access->form.bytes, misalignment = access->form.alignment - 1;
  const FlySimRegion *region = NULL;
  uint64_t slot = 0;
  FLY_SIM_EACH_LANE (lanes) {
    uint64_t address = access->address[lane];
    if (!region || address >> FLY_SIM_SLOT_SHIFT != slot) {
      slot = address >> FLY_SIM_SLOT_SHIFT;
      region = findRegion(wave->worker->run, slot);
      if (!region)
        return flySimFault(wave, access->op->site, blamedLane(access, lane),
                           "out of bounds: %u-byte %s at address 0x%" PRIx64
                           ", which is in no buffer",
                           access->form.bytes, verbs[kind], address);
      if (region->readOnly && kind != FLY_SIM_READ)
        return flySimFault(wave, access->op->site, blamedLane(access, lane),
                           "%s of %s, which is constant", verbs[kind], region->name);
    }
    uint64_t offset = address - flySimSlotBase(slot);
    if (offset > region->bytes || offset + bytes > region->bytes || address & misalignment)
      return refuse(wave, access, kind, lane, (int64_t)offset, nameRegion(wave->worker, slot),
                    region->bytes);
    access->host[lane] = region->host + offset;
  }
  // Loads from the constant address space are scalar loads, which vmcnt does not count.
  if (access->form.space != FLY_SIM_CONSTANT && !access->form.continues)
    ++wave->queues[FLY_SIM_VMCNT].issued;
  if (wave->worker->siteCounts && !access->form.isUncounted)
    flySimCountGlobal(wave, access, lanes, kind);
  return true;
}

//===-- LDS and private memory ------------------------------------------------------------------===

// Of no name if there is no such variable.
static FlySimVariable findVariable(const FlySimRun *run, FlySimSpace space, uint64_t tag) {
  const FlySimKernel *kernel = run->kernel;
  if (space == FLY_SIM_PRIVATE)
    return tag == 0 ? (FlySimVariable){"private memory", 0, kernel->privateBytes}
           : tag <= kernel->privateVariables.count ? kernel->privateVariables.items[tag - 1]
                                                   : (FlySimVariable){0};
  if (tag == 0)
    return (FlySimVariable){"LDS", 0, run->ldsBytes};
  if (tag > kernel->ldsVariables.count)
    return (FlySimVariable){0};
  FlySimVariable variable = kernel->ldsVariables.items[tag - 1];
  if (tag == kernel->dynamicLdsTag)
    variable.bytes = run->launch.dynamicLdsBytes;
  return variable;
}

const char *flySimDescribeLds(FlySimWorker *worker, uint32_t offset) {
  for (size_t tag = worker->run->kernel->ldsVariables.count;; --tag) {
    FlySimVariable variable = findVariable(worker->run, FLY_SIM_LDS, tag);
    if (tag == 0 || offset - variable.offset < variable.bytes)
      return flyFormat(&worker->arena, "byte %u of %s", offset - variable.offset, variable.name);
  }
}

static bool resolveVariable(FlySimWave *wave, FlySimAccess *access, uint64_t lanes,
                            FlySimAccessKind kind, FlySimSpace space) {
  const FlySimRun *run = wave->worker->run;
  const uint64_t bytes = access->form.bytes, misalignment = access->form.alignment - 1;
  unsigned char *base =
      space == FLY_SIM_LDS ? flySimGroupOf(wave, &access->form)->lds : wave->privateMemory;
  const size_t laneStride = space == FLY_SIM_LDS ? 0 : run->kernel->privateBytes;
  FlySimVariable variable = {0};
  uint64_t tag = UINT64_MAX;
  FLY_SIM_EACH_LANE (lanes) {
    uint64_t address = access->address[lane] & flySimLowBits(FLY_SIM_SLOT_SHIFT);
    // Rounded, so that an address just before a variable still names it.
    uint64_t nearest = (address + (1 << (FLY_SIM_TAG_SHIFT - 1))) >> FLY_SIM_TAG_SHIFT;
    if (nearest != tag) {
      tag = nearest;
      variable = findVariable(run, space, tag);
      if (!variable.name)
        return flySimFault(
            wave, access->op->site, blamedLane(access, lane),
            "out of bounds: %u-byte %s at %s address 0x%" PRIx64 ", which is in no variable",
            access->form.bytes, verbs[kind], space == FLY_SIM_LDS ? "LDS" : "private", address);
    }
    uint64_t offset = address - (tag << FLY_SIM_TAG_SHIFT) - variable.offset;
    if (offset > variable.bytes || offset + bytes > variable.bytes || address & misalignment)
      return refuse(wave, access, kind, lane, (int64_t)offset, variable.name, variable.bytes);
    access->host[lane] = base + lane * laneStride + variable.offset + offset;
  }
  if (space != FLY_SIM_LDS)
    return true;
  if (wave->worker->siteCounts && !access->form.isUncounted)
    flySimCountLds(wave, access, lanes, kind);
  return flySimCheckRaces(wave, access, lanes, kind);
}

//===-- Any space -------------------------------------------------------------------------------===

static bool resolveFlat(FlySimWave *wave, FlySimAccess *access, FlySimAccessKind kind) {
  uint64_t lds = 0, private = 0;
  FLY_SIM_EACH_LANE (access->lanes) {
    uint64_t slot = access->address[lane] >> FLY_SIM_SLOT_SHIFT;
    lds |= (uint64_t)(slot == FLY_SIM_LDS_SLOT) << lane;
    private |= (uint64_t)(slot == FLY_SIM_PRIVATE_SLOT) << lane;
  }
  uint64_t global = access->lanes & ~lds & ~private;
  return (!global || resolveGlobal(wave, access, global, kind)) &&
         (!private || resolveVariable(wave, access, private, kind, FLY_SIM_PRIVATE)) &&
         (!lds || resolveVariable(wave, access, lds, kind, FLY_SIM_LDS));
}

bool flySimResolve(FlySimWave *wave, FlySimAccess *access, FlySimAccessKind kind) {
  FlySimSpace space = access->form.space;
  if (space == FLY_SIM_FLAT)
    return resolveFlat(wave, access, kind);
  if (space == FLY_SIM_LDS || space == FLY_SIM_PRIVATE)
    return resolveVariable(wave, access, access->lanes, kind, space);
  return resolveGlobal(wave, access, access->lanes, kind);
}

void flySimBeginAccess(FlySimWave *wave, FlySimAccess *access, const FlySimOp *op,
                       FlySimAccessForm form, size_t index, int64_t offset) {
  access->op = op;
  access->form = form;
  access->lanes = wave->lanes;
  const uint32_t *low = flySimIn(wave, op, index);
  if (form.space == FLY_SIM_LDS || form.space == FLY_SIM_PRIVATE) {
    FLY_SIM_ALL_LANES (wave)
      access->address[lane] = (uint32_t)(low[lane] + offset);
  } else {
    const uint32_t *high = flySimIn(wave, op, index + 1);
    FLY_SIM_ALL_LANES (wave)
      access->address[lane] = (low[lane] | (uint64_t)high[lane] << 32) + offset;
  }
}

// A size that the compiler knows makes the copy one instruction.
static inline void copyBytes(void *to, const void *from, unsigned bytes) {
  if (bytes == 16)
    memcpy(to, from, 16);
  else if (bytes == 8)
    memcpy(to, from, 8);
  else if (bytes == 4)
    memcpy(to, from, 4);
  else if (bytes == 2)
    memcpy(to, from, 2);
  else
    memcpy(to, from, bytes);
}

bool flySimRead(FlySimWave *wave, FlySimAccess *access) {
  if (!flySimResolve(wave, access, FLY_SIM_READ))
    return false;
  const unsigned bytes = access->form.bytes;
  if (bytes % 4 || access->lanes != flySimLowBits(wave->size))
    memset(access->data, 0, sizeof access->data);
  FLY_SIM_EACH_LANE (access->lanes)
    copyBytes(access->data[lane], access->host[lane], bytes);
  return true;
}

bool flySimWrite(FlySimWave *wave, FlySimAccess *access) {
  if (!flySimResolve(wave, access, FLY_SIM_WRITE))
    return false;
  const unsigned bytes = access->form.bytes;
  FLY_SIM_EACH_LANE (access->lanes)
    copyBytes(access->host[lane], access->data[lane], bytes);
  return true;
}

void flySimDataToResults(FlySimWave *wave, const FlySimAccess *access) {
  for (size_t word = 0; word < access->op->outCount; ++word) {
    uint32_t *result = flySimOut(wave, access->op, word);
    FLY_SIM_ALL_LANES (wave)
      result[lane] = access->data[lane][word];
  }
}

void flySimDataFromOperands(FlySimWave *wave, FlySimAccess *access, size_t first) {
  for (size_t word = 0; 4 * word < access->form.bytes; ++word) {
    const uint32_t *operand = flySimIn(wave, access->op, first + word);
    FLY_SIM_ALL_LANES (wave)
      access->data[lane][word] = operand[lane];
  }
}
