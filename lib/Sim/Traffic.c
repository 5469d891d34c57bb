// Counts what an access costs: bytes, lines of global memory, and LDS bank conflicts.

#include "Sim/Machine.h"

enum { LINE_BYTES = 128 };

//===-- Global memory ---------------------------------------------------------------------------===

static uint64_t countLines(const FlySimAccess *access, uint64_t lanes) {
  uint64_t lines[2 * FLY_SIM_MAX_LANES], highest = 0;
  size_t count = 0;
  FLY_SIM_EACH_LANE (lanes) {
    uint64_t last = (access->address[lane] + access->form.bytes - 1) / LINE_BYTES;
    for (uint64_t line = access->address[lane] / LINE_BYTES; line <= last; ++line) {
      size_t at = line > highest ? 0 : count;
      while (at > 0 && lines[at - 1] != line)
        --at;
      if (at == 0)
        lines[count++] = line;
      highest = line > highest ? line : highest;
    }
  }
  return count;
}

static void addBytes(FlySimCounts *counts, const FlySimAccess *access, FlySimAccessKind kind) {
  unsigned bytes = access->form.bytes, narrow = bytes < FLY_SIM_ACCESS_BYTES ? bytes : 0;
  if (kind != FLY_SIM_WRITE) {
    counts->of[FLY_SIM_GLOBAL_BYTES_READ] += bytes;
    counts->of[FLY_SIM_NARROW_BYTES_READ] += narrow;
  }
  if (kind != FLY_SIM_READ) {
    counts->of[FLY_SIM_GLOBAL_BYTES_WRITTEN] += bytes;
    counts->of[FLY_SIM_NARROW_BYTES_WRITTEN] += narrow;
  }
}

void flySimCountGlobal(FlySimWave *wave, const FlySimAccess *access, uint64_t lanes,
                       FlySimAccessKind kind) {
  static const FlySimCounter instructions[] = {FLY_SIM_GLOBAL_LOADS, FLY_SIM_GLOBAL_STORES,
                                               FLY_SIM_GLOBAL_ATOMICS};
  FlySimWorker *worker = wave->worker;
  // A kernel's arguments are no traffic, however it gets at them.
  FLY_SIM_EACH_LANE (lanes)
    if (access->address[lane] >> FLY_SIM_SLOT_SHIFT < FLY_SIM_FIRST_VARIABLE_SLOT)
      return;
  flySimCount(wave, access->op, instructions[kind], !access->form.continues);
  if (access->form.isShared)
    return;
  flySimCount(wave, access->op, FLY_SIM_GLOBAL_TRANSACTIONS, countLines(access, lanes));
  FLY_SIM_EACH_LANE (lanes) {
    addBytes(&worker->siteCounts[access->op->site], access, kind);
    addBytes(&worker->slotCounts[access->address[lane] >> FLY_SIM_SLOT_SHIFT], access, kind);
  }
}

//===-- LDS banks -------------------------------------------------------------------------------===

// The lanes of a wave are served in phases: runs of so many lanes, or one of two interleavings.
enum { INTERLEAVED_8 = -8, INTERLEAVED_16 = -16, MOST_BANKS = 64 };

typedef struct Banking {
  FlySimChipSet chips;
  bool writes;
  unsigned dwords, banks;
  int phases;
} Banking;

// What has been measured or documented. Anything else is assumed.
static const Banking known[] = {
    {FLY_SIM_GFX942 | FLY_SIM_GFX1100 | FLY_SIM_GFX1201, false, 1, 32, 32},
    {FLY_SIM_GFX942 | FLY_SIM_GFX1100 | FLY_SIM_GFX1201, false, 2, 32, 16},
    {FLY_SIM_GFX942 | FLY_SIM_GFX1100, false, 4, 32, INTERLEAVED_8},
    {FLY_SIM_GFX1201, false, 4, 32, 8},
    {FLY_SIM_GFX942, true, 1, 32, 32},
    {FLY_SIM_GFX942, true, 4, 32, 8},
    {FLY_SIM_GFX950, false, 1, 64, 64},
    {FLY_SIM_GFX950, false, 2, 64, 32},
    {FLY_SIM_GFX950, false, 3, 32, INTERLEAVED_8},
    {FLY_SIM_GFX950, false, 4, 64, INTERLEAVED_16},
    {FLY_SIM_GFX950, true, 2, 32, 16},
    {FLY_SIM_SM90, false, 1, 32, 32},
    {FLY_SIM_SM90, false, 2, 32, 16},
    {FLY_SIM_SM90, false, 4, 32, 8},
    {FLY_SIM_SM90, true, 1, 32, 32},
    {FLY_SIM_SM90, true, 2, 32, 16},
    {FLY_SIM_SM90, true, 4, 32, 8},
};

static const Banking *findBanking(const FlySimChip *chip, bool writes, unsigned dwords) {
  for (const Banking *row = known; row != known + FLY_COUNT(known); ++row)
    if (row->chips & chip->bit && row->writes == writes && row->dwords == dwords)
      return row;
  return NULL;
}

// Runs of as many lanes as fill the banks once.
static Banking assumeBanking(const FlySimChip *chip, unsigned dwords) {
  unsigned banks = chip->bit == FLY_SIM_GFX1250 ? 64 : 32;
  return (Banking){
      .dwords = dwords, .banks = banks, .phases = (int)(banks / (dwords == 3 ? 4 : dwords))};
}

// The phase that comes after `first` lanes have been served.
static uint64_t phaseLanes(int phases, unsigned first) {
  static const uint32_t eight[] = {0x00F0000F, 0x000F00F0, 0xF0000F00, 0x0F00F000};
  static const uint32_t sixteen[] = {0x0FF0F00F, 0xF00F0FF0};
  if (phases == INTERLEAVED_8)
    return (uint64_t)eight[first / 8 % 4] << (first & 32);
  if (phases == INTERLEAVED_16)
    return (uint64_t)sixteen[first / 16 % 2] << (first & 32);
  return flySimLowBits(phases) << first % FLY_SIM_MAX_LANES;
}

// A phase takes as many passes as there are different dwords in its fullest bank.
static unsigned countPasses(const FlySimAccess *access, uint64_t lanes, unsigned skip,
                            const Banking *banking) {
  uint32_t seen[MOST_BANKS][FLY_SIM_MAX_LANES];
  uint8_t counts[MOST_BANKS] = {0};
  unsigned passes = 1;
  FLY_SIM_EACH_LANE (lanes)
    for (unsigned i = 0; i < banking->dwords; ++i) {
      uint32_t dword = ((uint32_t)access->address[lane] + skip) / 4 + i;
      unsigned bank = dword & (banking->banks - 1), at = 0;
      while (at < counts[bank] && seen[bank][at] != dword)
        ++at;
      if (at == counts[bank])
        seen[bank][counts[bank]++] = dword;
      passes = counts[bank] > passes ? counts[bank] : passes;
    }
  return passes;
}

static unsigned conflictsOf(const FlySimChip *chip, const FlySimAccess *access, uint64_t lanes,
                            unsigned skip, unsigned bytes, bool writes, bool *isKnown) {
  unsigned dwords = (bytes + 3) / 4;
  const Banking *row = findBanking(chip, writes, dwords);
  Banking banking = row ? *row : assumeBanking(chip, dwords);
  unsigned width = banking.phases < 0 ? -banking.phases : banking.phases, conflicts = 0;
  for (unsigned first = 0; first < chip->waveSize; first += width)
    conflicts += countPasses(access, lanes & phaseLanes(banking.phases, first), skip, &banking) - 1;
  *isKnown = row;
  return conflicts;
}

unsigned flySimBankConflicts(const char *chip, const uint64_t *addresses, unsigned lanes,
                             unsigned bytes, bool writes, bool *isKnown) {
  FlySimAccess access = {0};
  memcpy(access.address, addresses, lanes * sizeof *addresses);
  return conflictsOf(flySimFindChip(chip), &access, flySimLowBits(lanes), 0, bytes, writes,
                     isKnown);
}

static void countConflicts(FlySimWave *wave, const FlySimAccess *access, uint64_t lanes,
                           FlySimAccessKind kind, unsigned skip, unsigned bytes) {
  bool isKnown;
  unsigned conflicts = conflictsOf(wave->worker->run->chip, access, lanes, skip, bytes,
                                   kind != FLY_SIM_READ, &isKnown);
  isKnown &= kind != FLY_SIM_ATOMIC && !access->form.isTransposing && !access->form.isTransfer;
  flySimCount(wave, access->op, isKnown ? FLY_SIM_BANK_CONFLICTS : FLY_SIM_ASSUMED_BANK_CONFLICTS,
              conflicts);
}

void flySimCountLds(FlySimWave *wave, const FlySimAccess *access, uint64_t lanes,
                    FlySimAccessKind kind) {
  const FlySimAccessForm *form = &access->form;
  uint64_t bytes = (uint64_t)form->bytes * __builtin_popcountll(lanes);
  flySimCount(wave, access->op, FLY_SIM_LDS_BYTES_READ, kind != FLY_SIM_WRITE ? bytes : 0);
  flySimCount(wave, access->op, FLY_SIM_LDS_BYTES_WRITTEN, kind != FLY_SIM_READ ? bytes : 0);
  if (form->isTransfer) {
    flySimCount(wave, access->op, FLY_SIM_LDS_TRANSFERS, !form->continues);
    if (form->queue == FLY_SIM_COPY_GROUPS)
      countConflicts(wave, access, lanes, kind, 0, form->bytes);
    return;
  }
  flySimCount(wave, access->op, kind == FLY_SIM_READ ? FLY_SIM_LDS_READS : FLY_SIM_LDS_WRITES, 1);
  // The back end serves an access that is aligned to only 4 or 8 bytes in pieces of that size.
  unsigned piece = form->alignment < 4 || form->isTransposing ? form->bytes : form->alignment;
  for (unsigned skip = 0; skip < form->bytes; skip += piece)
    countConflicts(wave, access, lanes, kind, skip,
                   form->bytes - skip < piece ? form->bytes - skip : piece);
}
