// Finds LDS races, missing waits and reads of unwritten LDS, whatever order the waves ran in.
//
// Each access is stamped with the number of barriers its wave has signalled. It comes before
// another wave's access if that wave has waited for a later barrier. A transfer is stamped with its
// place in its queue, and counts as an access made at the wait that covered it.
//
// A dword keeps its last write, and the latest reads of two different waves: at least one of them
// is not the next writer's own. The first narrower access splits its cell into four.
// Where a barrier can leave waves out, two reads are too few, and every wave's last one is kept
// too.

#include "Sim/Machine.h"

typedef enum Kind {
  NOTHING,
  SPLIT, // in `write`: look at the cells of the bytes
  PLAIN,
  ATOMIC_LOAD,
  ATOMIC_WRITE, // kept among the reads, since such writes do not race with each other
  TRANSFER,     // plus its queue
  ASYNC_PROXY = TRANSFER + FLY_SIM_BULK_GROUPS, // from here on
  EVENT = TRANSFER + FLY_SIM_BY_EVENT,          // whose time is the number of an event
} Kind;

// A record packs kind, wave, lane, site and time into 64 bits.
enum {
  WAVE_SHIFT = 4,
  LANE_SHIFT = 10,
  SITE_SHIFT = 16,
  TIME_SHIFT = SITE_SHIFT + FLY_SIM_SITE_BITS,
  LANE_MASK = 63 << LANE_SHIFT,
};

static Kind kindOf(uint64_t record) { return record & 15; }
static unsigned waveOf(uint64_t record) { return record >> WAVE_SHIFT & 63; }
static int laneOf(uint64_t record) {
  bool wholeWave = kindOf(record) >= TRANSFER && flySimIsLaneless(kindOf(record) - TRANSFER);
  return wholeWave ? FLY_SIM_NO_LANE : (int)(record >> LANE_SHIFT & 63);
}
static uint32_t siteOf(uint64_t record) {
  return record >> SITE_SHIFT & flySimLowBits(FLY_SIM_SITE_BITS);
}
static uint64_t timeOf(uint64_t record) { return record >> TIME_SHIFT; }

typedef struct Visit {
  FlySimWave *wave;
  FlySimGroup *group; // whose LDS it is
  bool writes, needsValue;
  uint64_t record;

  uint32_t offset, bytes; // of the cell in hand
  const unsigned char *newBytes;
} Visit;

//===-- Order -----------------------------------------------------------------------------------===

static const FlySimWave *makerOf(const FlySimWave *wave, uint64_t record) {
  return wave - wave->id + waveOf(record);
}

static bool isEventOrdered(const FlySimWave *wave, uint64_t record) {
  const FlySimEvent *event = wave->worker->events.items[timeOf(record)];
  for (uint64_t rest = event->waiters; rest; rest &= rest - 1) {
    unsigned waiter = flySimFirstLane(rest);
    if (waiter == wave->id || event->epochs[waiter] < wave->clocks.seen[waiter])
      return true;
  }
  return false;
}

// Null if no wait has covered the transfer.
static const FlySimCompletion *findCompletion(const FlySimWave *wave, uint64_t record) {
  const FlySimQueue *queue = &makerOf(wave, record)->queues[kindOf(record) - TRANSFER];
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

static bool isTransferOrdered(const FlySimWave *wave, uint64_t record) {
  if (kindOf(record) == EVENT)
    return isEventOrdered(wave, record);
  const FlySimCompletion *completion = findCompletion(wave, record);
  return completion &&
         (waveOf(record) == wave->id || completion->epoch < wave->clocks.seen[waveOf(record)]);
}

FLY_SIM_INLINE bool isOrdered(const FlySimWave *wave, uint64_t record) {
  if (kindOf(record) >= TRANSFER)
    return isTransferOrdered(wave, record);
  return timeOf(record) < wave->clocks.seen[waveOf(record)] || !record ||
         waveOf(record) == wave->id;
}

// NVIDIA's wgmma and bulk stores see a thread's write only after a proxy fence.
FLY_SIM_INLINE bool isVisibleToProxy(const FlySimWave *wave, uint64_t write) {
  return kindOf(write) >= TRANSFER || timeOf(write) < wave->clocks.fenced[waveOf(write)];
}

static bool wasWaitedFor(const FlySimWave *wave, uint64_t record) {
  return kindOf(record) == EVENT ? wave->worker->events.items[timeOf(record)]->waiters != 0
                                 : findCompletion(wave, record) != NULL;
}

//===-- Reports ---------------------------------------------------------------------------------===

static const char *describeKind(uint64_t record, bool writes) {
  if (kindOf(record) == EVENT && !writes)
    return "wgmma";
  if (kindOf(record) >= TRANSFER)
    return writes ? "transfer to LDS" : "transfer from LDS";
  return kindOf(record) == ATOMIC_WRITE ? "atomic update" : writes ? "write" : "read";
}

static bool noteEarlier(const Visit *v, uint64_t earlier, bool earlierWrites) {
  FlySimWorker *worker = v->wave->worker;
  const FlySimWave *maker = makerOf(v->wave, earlier);
  const unsigned *id = maker->group->id;
  FlyText where = {&worker->arena};
  if (maker->group != v->wave->group)
    flyTextFormat(&where, "workgroup (%u,%u,%u), ", id[0], id[1], id[2]);
  flyTextFormat(&where, "wave %u", maker->index);
  if (laneOf(earlier) != FLY_SIM_NO_LANE)
    flyTextFormat(&where, ", lane %d", laneOf(earlier));
  flySimFaultNote(worker, siteOf(earlier), "the %s is here [%s]",
                  describeKind(earlier, earlierWrites), flyTextString(&where));
  worker->unwrittenRead = (FlySimReport){0};
  return false;
}

static bool reportMissingFence(const Visit *v, uint64_t write) {
  flySimFault(v->wave, siteOf(v->record), FLY_SIM_NO_LANE,
              "missing proxy fence: no fence.proxy.async separates this %s at %s from a write",
              describeKind(v->record, false), flySimDescribeLds(v->wave->worker, v->offset));
  return noteEarlier(v, write, true);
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
  else if (wasWaitedFor(v->wave, earlier))
    flySimFault(v->wave, site, lane,
                "LDS race: no barrier separates this %s at %s from the wait for another wave's %s",
                mine, place, theirs);
  else
    flySimFault(v->wave, site, lane, "missing wait: this %s at %s meets a %s that no wait covers",
                mine, place, theirs);
  return noteEarlier(v, earlier, earlierWrites);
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

FLY_SIM_INLINE void addRead(FlySimCell *cell, uint64_t record) {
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

static bool checkLastWrite(const Visit *v, FlySimCell *cell) {
  if (!cell->write) {
    if (v->needsValue)
      noteUnwrittenRead(v);
    else
      cell->write = v->record;
  } else if (!isOrdered(v->wave, cell->write) && !(isAtomic(cell->write) && isAtomic(v->record))) {
    return reportConflict(v, cell->write, true);
  } else if (kindOf(v->record) >= ASYNC_PROXY && !isVisibleToProxy(v->wave, cell->write)) {
    return reportMissingFence(v, cell->write);
  }
  return true;
}

static bool readCell(const Visit *v, FlySimCell *cell) {
  if (!checkLastWrite(v, cell) || !checkAtomics(v, cell))
    return false;
  if (kindOf(v->record) >= TRANSFER)
    cell->transferRead = v->record;
  else
    addRead(cell, v->record);
  return true;
}

static bool writeCell(const Visit *v, FlySimCell *cell) {
  if (!isOrdered(v->wave, cell->write)) {
    bool sameKind = kindOf(cell->write) == kindOf(v->record);
    // Waves that write the same bytes leave them so in either order.
    if (sameKind && memcmp(v->group->lds + v->offset, v->newBytes, v->bytes) == 0) {
      cell->write = v->record;
      return true;
    }
    // On AMD's chips one wave's transfers in one queue land in order.
    if (!sameKind || waveOf(cell->write) != v->wave->id ||
        flySimIsNvidia(v->wave->worker->run->chip))
      return reportConflict(v, cell->write, true);
  }
  const uint64_t reads[] = {cell->reads[0], cell->reads[1], cell->transferRead};
  for (size_t i = 0; i < FLY_COUNT(reads); ++i)
    if (!isOrdered(v->wave, reads[i]))
      return reportConflict(v, reads[i], false);
  *cell = (FlySimCell){v->record};
  return true;
}

static bool visitCell(Visit *v, FlySimCell *cell, uint32_t offset, uint32_t bytes,
                      const unsigned char *newBytes) {
  v->offset = offset;
  v->bytes = bytes;
  v->newBytes = newBytes;
  return v->writes ? writeCell(v, cell) : readCell(v, cell);
}

// The bytes lie in one dword.
static bool visitDword(Visit *v, uint32_t offset, uint32_t bytes, const unsigned char *newBytes) {
  FlySimGroup *group = v->group;
  FlySimCell *dword = &group->dwordCells[offset / 4];
  if (dword->write != SPLIT) {
    if (bytes == 4)
      return visitCell(v, dword, offset, 4, newBytes);
    for (uint32_t i = 0; i < 4; ++i)
      group->byteCells[offset / 4 * 4 + i] = *dword;
    dword->write = SPLIT;
  }
  for (uint32_t i = 0; i < bytes; ++i)
    if (!visitCell(v, &group->byteCells[offset + i], offset + i, 1, newBytes + i))
      return false;
  return true;
}

static bool visitRange(Visit *v, uint32_t offset, uint32_t bytes, const unsigned char *newBytes) {
  for (uint32_t done = 0, count; done < bytes; done += count) {
    uint32_t room = 4 - (offset + done) % 4;
    count = bytes - done < room ? bytes - done : room;
    if (!visitDword(v, offset + done, count, newBytes + done))
      return false;
  }
  return true;
}

//===-- Every wave's last read ------------------------------------------------------------------===

// A wave has one place for what its lanes read, and one for what it has read asynchronously.
static void keepReads(const Visit *v, const FlySimAccess *access, uint64_t lanes, uint64_t record) {
  const size_t slot = 2 * v->wave->index + (kindOf(record) >= TRANSFER);
  uint64_t *reads = v->group->reads + slot * flySimLdsDwords(v->wave->worker->run);
  FLY_SIM_EACH_LANE (lanes) {
    size_t offset = access->host[lane] - v->group->lds, end = (offset + access->form.bytes) / 4;
    for (size_t dword = (offset + 3) / 4; dword < end; ++dword) {
      v->group->readers[dword] |= UINT64_C(1) << slot;
      reads[dword] = record | lane << LANE_SHIFT;
    }
  }
}

// A write that changes nothing is left to the cells, which know who else wrote that value.
static bool checkKeptReads(Visit *v, const FlySimAccess *access, uint64_t lanes, uint64_t record) {
  const size_t dwords = flySimLdsDwords(v->wave->worker->run), bytes = access->form.bytes;
  FLY_SIM_EACH_LANE (lanes) {
    size_t offset = access->host[lane] - v->group->lds;
    if (memcmp(access->host[lane], access->data[lane], bytes) == 0)
      continue;
    for (size_t dword = offset / 4; 4 * dword < offset + bytes; ++dword) {
      for (uint64_t rest = v->group->readers[dword]; rest; rest &= rest - 1) {
        uint64_t read = v->group->reads[flySimFirstLane(rest) * dwords + dword];
        if (isOrdered(v->wave, read))
          continue;
        v->record = record | lane << LANE_SHIFT;
        v->offset = 4 * dword < offset ? offset : 4 * dword;
        return reportConflict(v, read, false);
      }
      if (bytes >= 4)
        v->group->readers[dword] = 0;
    }
  }
  return true;
}

//===-- The usual case --------------------------------------------------------------------------===

// Most of a GEMM's time would go into the code above. This takes the same decisions for whole
// dwords whose history is plainly in order, and returns false to leave the rest to it.
FLY_SIM_INLINE bool recordIfOrdered(const FlySimWave *wave, FlySimCell *cell, uint64_t record,
                                    bool writes, bool isAsync, uint64_t *knownOrdered) {
  uint64_t write = cell->write & ~(uint64_t)LANE_MASK;
  if (write != *knownOrdered) {
    if (write == SPLIT || (!write && !writes) || !isOrdered(wave, write) ||
        (isAsync && !isVisibleToProxy(wave, write)))
      return false;
    *knownOrdered = write;
  }
  if (!writes) {
    if (kindOf(cell->reads[0]) == ATOMIC_WRITE || kindOf(cell->reads[1]) == ATOMIC_WRITE)
      return false;
    if (isAsync)
      cell->transferRead = record;
    else
      addRead(cell, record);
  } else if (isOrdered(wave, cell->reads[0]) && isOrdered(wave, cell->reads[1]) &&
             isOrdered(wave, cell->transferRead)) {
    *cell = (FlySimCell){record};
  } else {
    return false;
  }
  return true;
}

// Returns the lanes that are left.
FLY_SIM_INLINE uint64_t recordOrderedLanes(const FlySimWave *wave, const FlySimAccess *access,
                                           uint64_t lanes, uint64_t record, bool writes,
                                           bool isAsync) {
  const FlySimGroup *group = flySimGroupOf(wave, &access->form);
  const size_t dwords = access->form.bytes / 4;
  uint64_t knownOrdered = UINT64_MAX, left = 0;
  FLY_SIM_EACH_LANE (lanes) {
    size_t offset = access->host[lane] - group->lds, done = 0;
    FlySimCell *cells = &group->dwordCells[offset / 4];
    while (offset % 4 == 0 && done < dwords &&
           recordIfOrdered(wave, &cells[done], record | lane << LANE_SHIFT, writes, isAsync,
                           &knownOrdered))
      ++done;
    left |= (uint64_t)(done < dwords) << lane;
  }
  return left;
}

bool flySimCheckRaces(FlySimWave *wave, const FlySimAccess *access, uint64_t lanes,
                      FlySimAccessKind accessKind) {
  const FlySimAccessForm *form = &access->form;
  Kind kind = PLAIN;
  uint64_t time = wave->signalled;
  if (form->isTransfer && form->queue == FLY_SIM_BY_EVENT) {
    kind = EVENT;
    time = form->event;
  } else if (form->isTransfer) {
    kind = TRANSFER + form->queue;
    FlySimQueue *queue = &wave->queues[form->queue];
    // A group is issued when it is committed, after its transfers.
    time = queue->lastTransfer = queue->issued + (form->queue >= FLY_SIM_COPY_GROUPS);
  } else if (form->isAtomic || accessKind == FLY_SIM_ATOMIC) {
    kind = accessKind == FLY_SIM_READ ? ATOMIC_LOAD : ATOMIC_WRITE;
  }
  if (time >> (64 - TIME_SHIFT))
    return flySimFault(wave, access->op->site, FLY_SIM_NO_LANE,
                       "more than 2^%d barriers or memory operations in a wave are not modelled",
                       64 - TIME_SHIFT);

  uint64_t record =
      kind | wave->id << WAVE_SHIFT | (uint64_t)access->op->site << SITE_SHIFT | time << TIME_SHIFT;
  Visit v = {wave, flySimGroupOf(wave, form),
             .writes = accessKind == FLY_SIM_WRITE && kind != ATOMIC_WRITE,
             .needsValue = accessKind != FLY_SIM_WRITE};
  if (v.group->readers && !v.writes && !isAtomic(record))
    keepReads(&v, access, lanes, record);
  if (v.group->readers && v.writes && !checkKeptReads(&v, access, lanes, record))
    return false;
  if (form->bytes % 4 == 0 && v.writes)
    lanes = recordOrderedLanes(wave, access, lanes, record, true, false);
  else if (form->bytes % 4 == 0 && kind == PLAIN)
    lanes = recordOrderedLanes(wave, access, lanes, record, false, false);
  else if (kind == EVENT)
    lanes = recordOrderedLanes(wave, access, lanes, record, false, true);
  FLY_SIM_EACH_LANE (lanes) {
    v.record = record | lane << LANE_SHIFT;
    if (!visitRange(&v, access->host[lane] - v.group->lds, form->bytes,
                    (const unsigned char *)access->data[lane]))
      return false;
  }
  return true;
}
