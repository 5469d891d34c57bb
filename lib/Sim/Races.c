// Finds LDS races, missing waits and reads of unwritten LDS, whatever order the waves ran in.
//
// Each access is stamped with the number of barriers its wave has signalled. It comes before
// another wave's access if that wave has waited for a later barrier. A transfer is stamped with its
// place in its queue, and counts as an access made at the wait that covered it.
//
// A dword keeps its last write, and the latest reads of two different waves: at least one of them
// is not the next writer's own. The first narrower access splits its cell into four.

#include "Sim/Machine.h"

typedef enum Kind {
  NOTHING,
  SPLIT, // in `write`: look at the cells of the bytes
  PLAIN,
  ATOMIC_LOAD,
  ATOMIC_WRITE, // kept among the reads, since such writes do not race with each other
  TRANSFER,     // plus its queue
} Kind;

// A record packs kind, wave, lane, site and time into 64 bits.
enum {
  WAVE_SHIFT = 3,
  LANE_SHIFT = 8,
  SITE_SHIFT = 14,
  TIME_SHIFT = SITE_SHIFT + FLY_SIM_SITE_BITS,
  LANE_MASK = 63 << LANE_SHIFT,
};

static Kind kindOf(uint64_t record) { return record & 7; }
static unsigned waveOf(uint64_t record) { return record >> WAVE_SHIFT & 31; }
static int laneOf(uint64_t record) {
  bool wholeWave = kindOf(record) == TRANSFER + FLY_SIM_TENSORCNT;
  return wholeWave ? FLY_SIM_NO_LANE : (int)(record >> LANE_SHIFT & 63);
}
static uint32_t siteOf(uint64_t record) {
  return record >> SITE_SHIFT & flySimLowBits(FLY_SIM_SITE_BITS);
}
static uint64_t timeOf(uint64_t record) { return record >> TIME_SHIFT; }

typedef struct Visit {
  FlySimWave *wave;
  bool writes, needsValue;
  uint64_t record;
  uint64_t lastOrderedWrite; // without its lane; neighbouring cells mostly hold the same
  uint32_t offset, bytes;    // of the cell in hand
  const unsigned char *newBytes;
} Visit;

//===-- Order -----------------------------------------------------------------------------------===

// Null if no wait has covered the transfer.
static const FlySimCompletion *findCompletion(const FlySimGroup *group, uint64_t record) {
  const FlySimQueue *queue = &group->waves[waveOf(record)].queues[kindOf(record) - TRANSFER];
  if (queue->completed < timeOf(record))
    return NULL;
  size_t low = 0, high = queue->completions.count - 1;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (queue->completions.items[middle].serial < timeOf(record))
      low = middle + 1;
    else
      high = middle;
  }
  return &queue->completions.items[low];
}

static inline bool isOrdered(const FlySimWave *wave, uint64_t record) {
  if (kindOf(record) < TRANSFER)
    return !record || waveOf(record) == wave->index || timeOf(record) < wave->passed;
  const FlySimCompletion *completion = findCompletion(wave->group, record);
  return completion && (waveOf(record) == wave->index || completion->epoch < wave->passed);
}

//===-- Reports ---------------------------------------------------------------------------------===

static const char *describeKind(uint64_t record, bool writes) {
  if (kindOf(record) >= TRANSFER)
    return writes ? "transfer to LDS" : "transfer from LDS";
  return kindOf(record) == ATOMIC_WRITE ? "atomic update" : writes ? "write" : "read";
}

static bool reportConflict(const Visit *v, uint64_t earlier, bool earlierWrites) {
  FlySimWorker *worker = v->wave->worker;
  const char *mine = describeKind(v->record, v->writes),
             *theirs = describeKind(earlier, earlierWrites);
  const char *place = flySimDescribeLds(worker, v->offset);
  uint32_t site = siteOf(v->record);
  int lane = laneOf(v->record);
  if (kindOf(earlier) < TRANSFER)
    flySimFault(v->wave, site, lane,
                "LDS race: no barrier separates this %s at %s from another wave's %s", mine, place,
                theirs);
  else if (findCompletion(v->wave->group, earlier))
    flySimFault(v->wave, site, lane,
                "LDS race: no barrier separates this %s at %s from the wait for another wave's %s",
                mine, place, theirs);
  else
    flySimFault(v->wave, site, lane, "missing wait: this %s at %s meets a %s that no wait covers",
                mine, place, theirs);
  if (laneOf(earlier) == FLY_SIM_NO_LANE)
    flySimFaultNote(worker, siteOf(earlier), "the %s is here [wave %u]", theirs, waveOf(earlier));
  else
    flySimFaultNote(worker, siteOf(earlier), "the %s is here [wave %u, lane %d]", theirs,
                    waveOf(earlier), laneOf(earlier));
  worker->unwrittenRead = (FlySimReport){0};
  return false;
}

static void noteUnwrittenRead(const Visit *v) {
  FlySimWorker *worker = v->wave->worker;
  if (worker->unwrittenRead.message)
    return;
  const char *text =
      flyFormat(&worker->arena, "uninitialised LDS: this %s takes %s, which nothing wrote",
                describeKind(v->record, false), flySimDescribeLds(worker, v->offset));
  worker->unwrittenRead = flySimMakeReport(v->wave, siteOf(v->record), laneOf(v->record), text);
  worker->unwrittenReader = v->wave->group;
}

//===-- Cells -----------------------------------------------------------------------------------===

static bool isAtomic(uint64_t record) {
  return kindOf(record) == ATOMIC_LOAD || kindOf(record) == ATOMIC_WRITE;
}

static inline void addRead(FlySimCell *cell, uint64_t record) {
  uint64_t *reads = cell->reads;
  if (waveOf(reads[0]) == waveOf(record)) {
    reads[0] = record;
  } else if (timeOf(record) >= timeOf(reads[0])) {
    reads[1] = reads[0];
    reads[0] = record;
  } else if (timeOf(record) >= timeOf(reads[1])) {
    reads[1] = record;
  }
}

// An atomic write conflicts with whatever is not atomic.
static bool checkAtomics(const Visit *v, const FlySimCell *cell) {
  const uint64_t others[] = {cell->reads[0], cell->reads[1], cell->transferRead};
  for (size_t i = 0; i < FLY_COUNT(others); ++i) {
    bool eitherWrites = kindOf(v->record) == ATOMIC_WRITE || kindOf(others[i]) == ATOMIC_WRITE;
    if (eitherWrites && isAtomic(v->record) != isAtomic(others[i]) &&
        !isOrdered(v->wave, others[i]))
      return reportConflict(v, others[i], false);
  }
  return true;
}

static bool checkLastWrite(Visit *v, FlySimCell *cell) {
  if (!cell->write) {
    if (v->needsValue)
      noteUnwrittenRead(v);
    else
      cell->write = v->record;
  } else if (isOrdered(v->wave, cell->write)) {
    v->lastOrderedWrite = cell->write & ~(uint64_t)LANE_MASK;
  } else if (!isAtomic(cell->write) || !isAtomic(v->record)) {
    return reportConflict(v, cell->write, true);
  }
  return true;
}

static inline bool readCell(Visit *v, FlySimCell *cell) {
  if ((cell->write & ~(uint64_t)LANE_MASK) != v->lastOrderedWrite && !checkLastWrite(v, cell))
    return false;
  if ((kindOf(v->record) == ATOMIC_WRITE || kindOf(cell->reads[0]) == ATOMIC_WRITE ||
       kindOf(cell->reads[1]) == ATOMIC_WRITE) &&
      !checkAtomics(v, cell))
    return false;
  if (kindOf(v->record) >= TRANSFER)
    cell->transferRead = v->record;
  else
    addRead(cell, v->record);
  return true;
}

static inline bool writeCell(Visit *v, FlySimCell *cell) {
  if (!isOrdered(v->wave, cell->write)) {
    bool sameKind = kindOf(cell->write) == kindOf(v->record);
    // Waves that write the same bytes leave them so in either order.
    if (sameKind && memcmp(v->wave->group->lds + v->offset, v->newBytes, v->bytes) == 0) {
      cell->write = v->record;
      return true;
    }
    // One wave's transfers in one queue land in order.
    if (!sameKind || waveOf(cell->write) != v->wave->index)
      return reportConflict(v, cell->write, true);
  }
  const uint64_t reads[] = {cell->reads[0], cell->reads[1], cell->transferRead};
  for (size_t i = 0; i < FLY_COUNT(reads); ++i)
    if (!isOrdered(v->wave, reads[i]))
      return reportConflict(v, reads[i], false);
  *cell = (FlySimCell){v->record};
  return true;
}

static bool visitBytes(Visit *v, uint32_t offset, uint32_t count, const unsigned char *newBytes) {
  FlySimGroup *group = v->wave->group;
  FlySimCell *dword = &group->dwordCells[offset / 4];
  if (dword->write != SPLIT) {
    for (uint32_t i = 0; i < 4; ++i)
      group->byteCells[offset / 4 * 4 + i] = *dword;
    dword->write = SPLIT;
  }
  v->bytes = 1;
  for (uint32_t i = 0; i < count; ++i) {
    v->offset = offset + i;
    v->newBytes = newBytes + i;
    FlySimCell *cell = &group->byteCells[v->offset];
    if (!(v->writes ? writeCell(v, cell) : readCell(v, cell)))
      return false;
  }
  return true;
}

static inline bool visitRange(Visit *v, uint32_t offset, uint32_t bytes, const void *data) {
  FlySimCell *cells = v->wave->group->dwordCells;
  for (uint32_t done = 0, count; done < bytes; done += count) {
    uint32_t at = offset + done;
    const unsigned char *newBytes = (const unsigned char *)data + done;
    count = bytes - done < 4 - at % 4 ? bytes - done : 4 - at % 4;
    FlySimCell *cell = &cells[at / 4];
    if (count < 4 || cell->write == SPLIT) {
      if (!visitBytes(v, at, count, newBytes))
        return false;
      continue;
    }
    v->offset = at;
    v->bytes = 4;
    v->newBytes = newBytes;
    if (!(v->writes ? writeCell(v, cell) : readCell(v, cell)))
      return false;
  }
  return true;
}

bool flySimCheckRaces(FlySimWave *wave, const FlySimAccess *access, uint64_t lanes,
                      FlySimAccessKind accessKind) {
  const FlySimAccessForm *form = &access->form;
  Kind kind = PLAIN;
  uint64_t time = wave->signalled;
  if (form->isTransfer) {
    kind = TRANSFER + form->queue;
    time = wave->queues[form->queue].lastTransfer = wave->queues[form->queue].issued;
  } else if (form->isAtomic || accessKind == FLY_SIM_ATOMIC) {
    kind = accessKind == FLY_SIM_READ ? ATOMIC_LOAD : ATOMIC_WRITE;
  }
  if (time >> (64 - TIME_SHIFT))
    return flySimFault(wave, access->op->site, FLY_SIM_NO_LANE,
                       "more than 2^%d barriers or memory operations in a wave are not modelled",
                       64 - TIME_SHIFT);

  uint64_t record = kind | wave->index << WAVE_SHIFT | (uint64_t)access->op->site << SITE_SHIFT |
                    time << TIME_SHIFT;
  Visit v = {wave, .writes = accessKind == FLY_SIM_WRITE && kind != ATOMIC_WRITE,
             .needsValue = accessKind != FLY_SIM_WRITE, .lastOrderedWrite = UINT64_MAX};
  FLY_SIM_EACH_LANE (lanes) {
    v.record = record | lane << LANE_SHIFT;
    if (!visitRange(&v, access->host[lane] - wave->group->lds, form->bytes, access->data[lane]))
      return false;
  }
  return true;
}
