// What the barriers have in common: the clocks and events by which Races.c orders accesses, and
// what happens when no wave can go on.

#include "Sim/Nvidia/Nvidia.h"

enum { MOST_TIMEOUTS = 1000 };

FlySimNvidiaGroup *flySimNvidiaGroup(FlySimWorker *worker, FlySimGroup *group) {
  if (!group->nvidia)
    group->nvidia = FLY_NEW(&worker->clusterArena, FlySimNvidiaGroup);
  return group->nvidia;
}

FlySimNvidiaCluster *flySimNvidiaCluster(FlySimWorker *worker) {
  if (!worker->nvidia)
    worker->nvidia = FLY_NEW(&worker->clusterArena, FlySimNvidiaCluster);
  return worker->nvidia;
}

//===-- Clocks and events -----------------------------------------------------------------------===

static uint32_t later(uint32_t a, uint32_t b) { return a > b ? a : b; }

static void join(FlySimClocks *into, const FlySimClocks *from) {
  for (size_t i = 0; i < FLY_SIM_MAX_WAVES; ++i) {
    into->seen[i] = later(into->seen[i], from->seen[i]);
    into->fenced[i] = later(into->fenced[i], from->fenced[i]);
  }
}

void flySimRelease(FlySimWave *wave, FlySimClocks *into) {
  wave->clocks.seen[wave->id] = ++wave->signalled;
  join(into, &wave->clocks);
}

void flySimAcquire(FlySimWave *wave, const FlySimClocks *from) { join(&wave->clocks, from); }

FlySimEvent *flySimNewEvent(FlySimWorker *worker, FlySimEvent *previous) {
  FlySimEvent *event = FLY_NEW(&worker->clusterArena, FlySimEvent);
  event->previous = previous;
  event->number = (uint32_t)worker->events.count;
  FLY_PUSH(&worker->clusterArena, worker->events, event);
  return event;
}

void flySimObserve(FlySimWave *wave, FlySimEvent *event) {
  for (; event && !(event->waiters >> wave->id & 1); event = event->previous) {
    event->waiters |= flySimLaneBit(wave->id);
    event->epochs[wave->id] = wave->signalled;
  }
}

//===-- Deadlocks -------------------------------------------------------------------------------===

// A wave that polls an mbarrier is held until nothing else can happen, and only then hears "not
// yet". If that goes on and on, it is spinning.
bool flySimEndNvidiaStall(FlySimWorker *worker) {
  const size_t count = (size_t)worker->run->wavesPerGroup * worker->run->groupsPerCluster;
  const bool isPatient = flySimNvidiaCluster(worker)->timeouts++ < MOST_TIMEOUTS;
  FlySimWave *cause = NULL;
  bool timesOut = false;
  for (FlySimWave *wave = worker->waves; wave != worker->waves + count; ++wave) {
    if (wave->state != FLY_SIM_BLOCKED)
      continue;
    wave->stall.timesOut = wave->stall.mayTimeOut && isPatient;
    timesOut |= wave->stall.timesOut;
    if (!cause || wave->stall.likelihood > cause->stall.likelihood)
      cause = wave;
  }
  if (cause && !timesOut)
    cause->stall.report(cause);
  return timesOut;
}
