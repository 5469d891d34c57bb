// Transposing reads. Each lane reads a few bytes at its own address; slot s of lane l then gets
// element l % slots of what another lane read, which depends on l and s.

#include "Sim/Decoder.h"

enum { MOST_SLOTS = 16, ALIGNMENT = 8 };

typedef enum Routing { COLUMNS_OF_16, ROWS_OF_8, BYTES_1250, NIBBLES_1250, SIXES_1250 } Routing;

static unsigned sourceLane(Routing routing, unsigned lane, unsigned slot, unsigned slots) {
  unsigned i = lane % 16, first = lane - i;
  switch (routing) {
  case COLUMNS_OF_16:
    return first + (16 * slot + i) / slots;
  case ROWS_OF_8:
    return lane / 8 * 8 + slot;
  case BYTES_1250:
    return first + i / 8 * 4 + slot / 4 * 8 + slot % 4;
  case NIBBLES_1250:
    return lane / 16 * 8 + slot / 8 * 16 + slot % 8;
  default:
    return lane / 16 * 4 + slot / 4 * 8 + slot % 4;
  }
}

typedef struct Transpose {
  FlySimAccessForm form;
  unsigned bits, slots;
  uint8_t source[FLY_SIM_MAX_LANES][MOST_SLOTS];
} Transpose;

static void gatherHalves(FlySimWave *wave, const FlySimOp *op, const FlySimAccess *access) {
  const Transpose *t = op->data;
  for (size_t word = 0; word < op->outCount; ++word) {
    uint32_t *result = flySimOut(wave, op, word);
    for (size_t lane = 0, size = wave->size, last = t->slots - 1; lane < size; ++lane) {
      const uint8_t *source = &t->source[lane][2 * word];
      size_t from = (lane & last) / 2, shift = lane % 2 * 16;
      result[lane] = (access->data[source[0]][from] >> shift & 0xFFFF) |
                     access->data[source[1]][from] >> shift << 16;
    }
  }
}

static void gatherAnyWidth(FlySimWave *wave, const FlySimOp *op, const FlySimAccess *access) {
  const Transpose *t = op->data;

  const uint64_t mask = flySimLowBits(t->bits);
  for (size_t lane = 0; lane < wave->size; ++lane) {
    unsigned from = lane % t->slots * t->bits, word = 0, filled = 0;
    uint64_t pending = 0;
    for (unsigned slot = 0; slot < t->slots; ++slot) {
      const uint32_t *read = access->data[t->source[lane][slot]] + from / 32;
      uint64_t pair = read[0] | (from % 32 + t->bits > 32 ? (uint64_t)read[1] << 32 : 0);
      pending |= (pair >> from % 32 & mask) << filled;
      filled += t->bits;
      if (filled >= 32) {
        flySimOut(wave, op, word++)[lane] = (uint32_t)pending;
        pending >>= 32;
        filled -= 32;
      }
    }
  }
}

static void runTranspose(FlySimWave *wave, const FlySimOp *op) {
  const Transpose *t = op->data;
  FlySimAccess access;
  flySimBeginAccess(wave, &access, op, t->form, 0, 0);
  if (flySimRequireAllLanes(wave, op, "a transposing read") && flySimRead(wave, &access))
    (t->bits == 16 ? gatherHalves : gatherAnyWidth)(wave, op, &access);
}

#define FORM(routing, bits, slots) ((routing) << 16 | (bits) << 8 | (slots))

static FlySimRows decodeTranspose(FlySimDecoder *d, FlySimCall call) {
  Routing routing = call.variant >> 16;
  Transpose t = {.bits = call.variant >> 8 & 0xFF, .slots = call.variant & 0xFF};
  t.form = (FlySimAccessForm){flySimSpaceOf(LLVMGetOperand(call.value, 0)), t.bits * t.slots / 8,
                              ALIGNMENT, .isTransposing = true};
  FlySimShape shape = flySimShapeOf(d, call.value);
  if (shape.bits * shape.count != t.bits * t.slots)
    return (FlySimRows){0};
  if (t.bits < 8)
    flySimDoubt(d, "the lane map of 4- and 6-bit transposing reads is unconfirmed on hardware");
  for (unsigned lane = 0; lane < d->chip->waveSize; ++lane)
    for (unsigned slot = 0; slot < t.slots; ++slot)
      t.source[lane][slot] = sourceLane(routing, lane, slot, t.slots);
  FlySimOp *op =
      flySimEmitEffect(d, runTranspose, flySimOperand(d, call.value, 0), t.form.bytes / 4);
  op->data = FLY_SIM_KEEP(d, t);
  return flySimUnpack(d, flySimResults(op), shape);
}

const FlySimIntrinsic flySimTransposeIntrinsics[] = {
    {"amdgcn.ds.read.tr16.b64", FLY_SIM_GFX950, decodeTranspose, FORM(COLUMNS_OF_16, 16, 4)},
    {"amdgcn.ds.read.tr8.b64", FLY_SIM_GFX950, decodeTranspose, FORM(COLUMNS_OF_16, 8, 8)},
    {"amdgcn.ds.read.tr6.b96", FLY_SIM_GFX950, decodeTranspose, FORM(COLUMNS_OF_16, 6, 16)},
    {"amdgcn.ds.read.tr4.b64", FLY_SIM_GFX950, decodeTranspose, FORM(COLUMNS_OF_16, 4, 16)},
    {"amdgcn.ds.load.tr16.b128", FLY_SIM_GFX1250, decodeTranspose, FORM(ROWS_OF_8, 16, 8)},
    {"amdgcn.ds.load.tr8.b64", FLY_SIM_GFX1250, decodeTranspose, FORM(BYTES_1250, 8, 8)},
    {"amdgcn.ds.load.tr6.b96", FLY_SIM_GFX1250, decodeTranspose, FORM(SIXES_1250, 6, 16)},
    {"amdgcn.ds.load.tr4.b64", FLY_SIM_GFX1250, decodeTranspose, FORM(NIBBLES_1250, 4, 16)},
    {"amdgcn.global.load.tr.b128", FLY_SIM_GFX12, decodeTranspose, FORM(ROWS_OF_8, 16, 8)},
    {"amdgcn.global.load.tr.b64", FLY_SIM_GFX12, decodeTranspose, FORM(ROWS_OF_8, 8, 8)},
    {0},
};
