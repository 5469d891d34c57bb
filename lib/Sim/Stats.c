// Sums the workers' counts by source line and by buffer, and prints them.

#include "Sim/Machine.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const counterNames[FLY_SIM_COUNTER_COUNT] = {
    [FLY_SIM_INSTRUCTIONS] = "instructions",
    [FLY_SIM_MATRIX_INSTRUCTIONS] = "matrix_instructions",
    [FLY_SIM_MATRIX_FLOPS] = "matrix_flops",
    [FLY_SIM_BARRIERS] = "barriers",
    [FLY_SIM_GLOBAL_LOADS] = "global_loads",
    [FLY_SIM_GLOBAL_STORES] = "global_stores",
    [FLY_SIM_GLOBAL_ATOMICS] = "global_atomics",
    [FLY_SIM_GLOBAL_BYTES_READ] = "global_bytes_read",
    [FLY_SIM_GLOBAL_BYTES_WRITTEN] = "global_bytes_written",
    [FLY_SIM_NARROW_BYTES_READ] = "narrow_bytes_read",
    [FLY_SIM_NARROW_BYTES_WRITTEN] = "narrow_bytes_written",
    [FLY_SIM_GLOBAL_TRANSACTIONS] = "global_transactions",
    [FLY_SIM_LDS_READS] = "lds_reads",
    [FLY_SIM_LDS_WRITES] = "lds_writes",
    [FLY_SIM_LDS_TRANSFERS] = "lds_transfers",
    [FLY_SIM_LDS_BYTES_READ] = "lds_bytes_read",
    [FLY_SIM_LDS_BYTES_WRITTEN] = "lds_bytes_written",
    [FLY_SIM_BANK_CONFLICTS] = "bank_conflicts",
    [FLY_SIM_ASSUMED_BANK_CONFLICTS] = "assumed_bank_conflicts",
};

const char *flySimCounterName(FlySimCounter counter) { return counterNames[counter]; }

void flySimStatsRelease(FlySimStats *stats) {
  flyArenaRelease(&stats->arena);
  *stats = (FlySimStats){0};
}

//===-- Summing ---------------------------------------------------------------------------------===

typedef FLY_ARRAY(FlySimLineCounts) Lines;

static void addCounts(FlySimCounts *sum, const FlySimCounts *counts) {
  for (size_t i = 0; i < FLY_SIM_COUNTER_COUNT; ++i)
    sum->of[i] += counts->of[i];
}

// Code without a line comes last.
static int compareLines(const void *first, const void *second) {
  const FlySourceLocation *a = first, *b = second;
  if (!a->file || !b->file)
    return !a->file - !b->file;
  return strcmp(a->file, b->file) ?: (a->line > b->line) - (a->line < b->line);
}

static void listSites(FlyArena *arena, Lines *lines, const FlySimWorker *workers, size_t count) {
  const FlySimKernel *kernel = workers->run->kernel;
  for (size_t b = 0; b < kernel->blockCount; ++b) {
    const FlySimBlock *block = &kernel->blocks[b];
    uint64_t runs = 0;
    for (size_t i = 0; i < count; ++i)
      runs += workers[i].blockRuns[b];
    for (uint32_t site = block->firstSite; runs && site < block->firstSite + block->siteCount;
         ++site) {
      FlySimLineCounts line = {flySimLocate(arena, kernel->sites.items[site]),
                               {{[FLY_SIM_INSTRUCTIONS] = runs}}};
      line.location.column = 0;
      for (size_t i = 0; i < count; ++i)
        addCounts(&line.counts, &workers[i].siteCounts[site]);
      FLY_PUSH(arena, *lines, line);
    }
  }
}

// Moves the lines, merged, into `arena`.
static void mergeLines(FlyArena *arena, FlySimStats *stats, Lines all) {
  Lines merged = {0};
  if (all.count)
    qsort(all.items, all.count, sizeof *all.items, compareLines);
  stats->total = (FlySimCounts){0};
  FLY_FOR_EACH (line, all) {
    addCounts(&stats->total, &line->counts);
    if (merged.count && compareLines(&merged.items[merged.count - 1], line) == 0) {
      addCounts(&merged.items[merged.count - 1].counts, &line->counts);
      continue;
    }
    if (line->location.file)
      line->location.file = flyFormat(arena, "%s", line->location.file);
    FLY_PUSH(arena, merged, *line);
  }
  stats->lines = merged.items;
  stats->lineCount = merged.count;
}

static void mergeBuffers(FlyArena *arena, FlySimStats *stats, const FlySimWorker *workers,
                         size_t count) {
  FLY_ARRAY(FlySimBufferCounts) merged = {0};
  size_t next = 0;
  for (unsigned slot = FLY_SIM_FIRST_BUFFER_SLOT; slot < FLY_SIM_SLOT_COUNT; ++slot) {
    FlySimBufferCounts buffer = {flySimSlotBase(slot)};
    if (next < stats->bufferCount && stats->buffers[next].address == buffer.address)
      buffer = stats->buffers[next++];
    for (size_t i = 0; workers->run->memory->regions[slot].host && i < count; ++i)
      addCounts(&buffer.counts, &workers[i].slotCounts[slot]);
    if (buffer.counts.of[FLY_SIM_GLOBAL_BYTES_READ] ||
        buffer.counts.of[FLY_SIM_GLOBAL_BYTES_WRITTEN])
      FLY_PUSH(arena, merged, buffer);
  }
  stats->buffers = merged.items;
  stats->bufferCount = merged.count;
}

void flySimStatsAdd(FlySimStats *stats, const FlySimWorker *workers, size_t workerCount) {
  const FlySimRun *run = workers->run;
  stats->workgroups += run->clusterCount * run->groupsPerCluster;
  stats->waves += run->clusterCount * run->groupsPerCluster * run->wavesPerGroup;

  // Everything moves to a new arena, so that many launches take no more memory than one.
  FlyArena old = stats->arena;
  stats->arena = (FlyArena){0};
  Lines all = {0};
  for (size_t i = 0; i < stats->lineCount; ++i)
    FLY_PUSH(&old, all, stats->lines[i]);
  listSites(&old, &all, workers, workerCount);
  mergeLines(&stats->arena, stats, all);
  mergeBuffers(&stats->arena, stats, workers, workerCount);
  flyArenaRelease(&old);
}

//===-- Printing --------------------------------------------------------------------------------===

typedef struct Column {
  const char *title;
  FlySimCounter counter;
} Column;

static const Column columns[] = {
    {"global read", FLY_SIM_GLOBAL_BYTES_READ},    {"global written", FLY_SIM_GLOBAL_BYTES_WRITTEN},
    {"transactions", FLY_SIM_GLOBAL_TRANSACTIONS}, {"LDS read", FLY_SIM_LDS_BYTES_READ},
    {"LDS written", FLY_SIM_LDS_BYTES_WRITTEN},    {"conflicts", FLY_SIM_BANK_CONFLICTS},
    {"assumed", FLY_SIM_ASSUMED_BANK_CONFLICTS},   {"matrix", FLY_SIM_MATRIX_INSTRUCTIONS},
};

static int columnWidth(const FlySimStats *stats, const Column *column) {
  int digits = 1, title = (int)strlen(column->title);
  for (uint64_t total = stats->total.of[column->counter]; total >= 10; total /= 10)
    ++digits;
  return digits > title ? digits : title;
}

static void printLine(const FlySimStats *stats, const FlySimLineCounts *line, FlyText *text) {
  uint64_t any = 0;
  for (size_t i = 0; i < FLY_COUNT(columns); ++i)
    any |= line->counts.of[columns[i].counter];
  if (!any)
    return;
  for (size_t i = 0; i < FLY_COUNT(columns); ++i)
    flyTextFormat(text, "%*" PRIu64 "  ", columnWidth(stats, &columns[i]),
                  line->counts.of[columns[i].counter]);
  if (line->location.file)
    flyTextFormat(text, "%s:%u\n", line->location.file, line->location.line);
  else
    flyTextPut(text, "(no line)\n");
}

void flySimStatsPrint(const FlySimStats *stats, FlyText *text) {
  flyTextFormat(text, "%-24s%14" PRIu64 "\n", "workgroups", stats->workgroups);
  flyTextFormat(text, "%-24s%14" PRIu64 "\n", "waves", stats->waves);
  for (size_t i = 0; i < FLY_SIM_COUNTER_COUNT; ++i)
    flyTextFormat(text, "%-24s%14" PRIu64 "\n", counterNames[i], stats->total.of[i]);
  flyTextPut(text, "\n");
  for (size_t i = 0; i < FLY_COUNT(columns); ++i)
    flyTextFormat(text, "%*s  ", columnWidth(stats, &columns[i]), columns[i].title);
  flyTextPut(text, "line\n");
  for (size_t i = 0; i < stats->lineCount; ++i)
    printLine(stats, &stats->lines[i], text);
}
