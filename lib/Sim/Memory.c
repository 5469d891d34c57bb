// The allocator of device memory: one buffer in each slot of the address space.

#include "Sim/Program.h"

#include <stdlib.h>

enum { BUFFER_SLOTS = FLY_SIM_SLOT_COUNT - FLY_SIM_FIRST_BUFFER_SLOT };

static const uint64_t largestBuffer = UINT64_C(1) << (FLY_SIM_SLOT_SHIFT - 1);

FlySimMemory *flySimMemoryCreate(void) {
  FlySimMemory *memory = calloc(1, sizeof *memory);
  if (!memory)
    abort();
  return memory;
}

void flySimMemoryDestroy(FlySimMemory *memory) {
  if (!memory)
    return;
  for (unsigned slot = FLY_SIM_FIRST_BUFFER_SLOT; slot < FLY_SIM_SLOT_COUNT; ++slot)
    flySimFree(memory, flySimSlotBase(slot));
  free(memory);
}

// Slots are taken in turn, so that a stale address stays invalid for as long as possible.
static uint64_t addRegion(FlySimMemory *memory, FlySimRegion region) {
  for (unsigned tried = 0; tried < BUFFER_SLOTS; ++tried) {
    memory->lastSlot = (memory->lastSlot + 1) % BUFFER_SLOTS;
    unsigned slot = FLY_SIM_FIRST_BUFFER_SLOT + memory->lastSlot;
    if (!memory->regions[slot].host) {
      memory->regions[slot] = region;
      return flySimSlotBase(slot);
    }
  }
  return 0;
}

uint64_t flySimAllocate(FlySimMemory *memory, size_t bytes) {
  unsigned char *host = bytes <= largestBuffer ? calloc(bytes ? bytes : 1, 1) : NULL;
  uint64_t address = host ? addRegion(memory, (FlySimRegion){host, bytes, .owned = true}) : 0;
  if (!address)
    free(host);
  return address;
}

uint64_t flySimBorrow(FlySimMemory *memory, void *host, size_t bytes) {
  if (bytes == 0)
    return flySimAllocate(memory, 0);
  return host && bytes <= largestBuffer ? addRegion(memory, (FlySimRegion){host, bytes}) : 0;
}

bool flySimFree(FlySimMemory *memory, uint64_t address) {
  uint64_t slot = address >> FLY_SIM_SLOT_SHIFT;
  if (slot >= FLY_SIM_SLOT_COUNT || address != flySimSlotBase(slot) || !memory->regions[slot].host)
    return false;
  if (memory->regions[slot].owned)
    free(memory->regions[slot].host);
  memory->regions[slot] = (FlySimRegion){0};
  return true;
}

void *flySimHostPointer(const FlySimMemory *memory, uint64_t address, size_t bytes) {
  uint64_t slot = address >> FLY_SIM_SLOT_SHIFT, offset = address - flySimSlotBase(slot);
  if (slot >= FLY_SIM_SLOT_COUNT)
    return NULL;
  const FlySimRegion *region = &memory->regions[slot];
  bool inside = region->host && offset <= region->bytes && bytes <= region->bytes - offset;
  return inside ? region->host + offset : NULL;
}
