// Operations across the lanes of a wave: DPP, permutes, swizzles, ballots and lane reads.

#include "Sim/Decoder.h"

#include <inttypes.h>

// `run` on each dword of the operand `value` and, if there is one, of `old`. It gets those two and
// then `extra`.
static FlySimRows mapDwords(FlySimDecoder *d, LLVMValueRef call, FlySimHandler *run, unsigned value,
                            int old, FlySimRows extra, const void *data) {
  if (flySimIsAggregate(LLVMTypeOf(call)))
    return (FlySimRows){0};
  FlySimRows values = flySimPackedOperand(d, call, value);
  FlySimRows olds =
      old < 0 ? flySimInteger(d, 0, 32 * values.count) : flySimPackedOperand(d, call, old);
  FlySimRowList words = {0};
  for (unsigned i = 0; i < values.count; ++i) {
    FlySimOp *op =
        flySimEmit(d, run, flySimJoin(d, FLY_SIM_ROWS(values.at[i], olds.at[i]), extra), 1);
    op->data = data;
    flySimAppend(d, &words, flySimResults(op));
  }
  return flySimUnpack(d, flySimListRows(words), flySimShapeOf(d, call));
}

enum { VALUE, OLD, EXTRA, NO_OLD = -1 };

//===-- Routes ----------------------------------------------------------------------------------===

enum { KEEP = -1, INVALID = -2 };

// Where each lane gets its value from.
typedef struct Route {
  int16_t source[FLY_SIM_MAX_LANES];
  bool readsIdleLanes, zeroesInvalid;
} Route;

static void follow(FlySimWave *wave, const FlySimOp *op, const Route *route) {
  const uint32_t *value = flySimIn(wave, op, VALUE), *old = flySimIn(wave, op, OLD);
  uint32_t *result = flySimOut(wave, op, 0);
  FLY_SIM_EACH_LANE (wave->lanes) {
    int source = route->source[lane];
    if (source >= 0 && !route->readsIdleLanes && !(wave->lanes >> source & 1)) {
      flySimWarn(wave, op->site, (int)lane,
                 "this reads lane %d, which is idle; what the chips give for that is unconfirmed",
                 source);
      source = INVALID;
    }
    result[lane] = source >= 0                                 ? value[source]
                   : source == INVALID && route->zeroesInvalid ? 0
                                                               : old[lane];
  }
}

static void runRoute(FlySimWave *wave, const FlySimOp *op) { follow(wave, op, op->data); }

static int quadSource(int lane, unsigned pattern) {
  return (lane & ~3) + (int)(pattern >> 2 * (lane % 4) & 3);
}

enum { UNKNOWN_CONTROL = -3 };

static int wholeWaveSource(int lane, unsigned control) {
  switch (control) {
  case 0x130:
    return lane < 63 ? lane + 1 : INVALID;
  case 0x134:
    return (lane + 1) % 64;
  case 0x138:
    return lane > 0 ? lane - 1 : INVALID;
  case 0x13C:
    return (lane + 63) % 64;
  case 0x142:
    return lane >= 16 ? lane / 16 * 16 - 1 : INVALID;
  case 0x143:
    return lane >= 32 ? 31 : INVALID;
  default:
    return UNKNOWN_CONTROL;
  }
}

static int dppSource(const FlySimChip *chip, int lane, uint64_t control) {
  int n = (int)(control % 16), inRow = lane % 16, row = lane - inRow;
  uint64_t kind = control - n;
  if (control <= 0xFF)
    return quadSource(lane, control);
  if (kind == 0x100 && n)
    return inRow + n < 16 ? lane + n : INVALID;
  if (kind == 0x110 && n)
    return inRow >= n ? lane - n : INVALID;
  if (kind == 0x120 && n)
    return row + (inRow + 16 - n) % 16;
  if (control == 0x140 || control == 0x141)
    return lane ^ (n ? 7 : 15);
  if (kind == 0x150)
    return row + n;
  if (chip->bit & FLY_SIM_GFX9)
    return wholeWaveSource(lane, control);
  return kind == 0x160 ? lane ^ n : UNKNOWN_CONTROL;
}

static FlySimRows decodeDpp(FlySimDecoder *d, FlySimCall call) {
  uint64_t control = flySimImmediate(call.value, 2);
  uint64_t rows = flySimImmediate(call.value, 3), banks = flySimImmediate(call.value, 4);
  if (dppSource(d->chip, 0, control) == UNKNOWN_CONTROL)
    return flySimFail(d, "%s has no DPP control 0x%" PRIX64, d->chip->name, control);
  Route route = {.zeroesInvalid = flySimImmediate(call.value, 5)};
  for (int lane = 0; lane < FLY_SIM_MAX_LANES; ++lane)
    route.source[lane] =
        rows >> lane / 16 & banks >> lane % 16 / 4 & 1 ? dppSource(d->chip, lane, control) : KEEP;
  return mapDwords(d, call.value, runRoute, 1, 0, (FlySimRows){0}, FLY_SIM_KEEP(d, route));
}

static FlySimRows decodeSwizzle(FlySimDecoder *d, FlySimCall call) {
  unsigned pattern = flySimImmediate(call.value, 1) & 0xFFFF;
  if (pattern >= 0xC000)
    return flySimFail(d, "the rotate and FFT modes of ds.swizzle are not modelled");
  Route route = {.zeroesInvalid = true};
  for (unsigned lane = 0; lane < FLY_SIM_MAX_LANES; ++lane)
    route.source[lane] =
        pattern & 0x8000
            ? quadSource((int)lane, pattern)
            : (int)((lane & 32) | ((((lane & pattern) | pattern >> 5) ^ pattern >> 10) & 31));
  return mapDwords(d, call.value, runRoute, 0, NO_OLD, (FlySimRows){0}, FLY_SIM_KEEP(d, route));
}

// The upper lanes of the first operand change places with the lower lanes of the second.
static FlySimRows decodeSwap(FlySimDecoder *d, FlySimCall call) {
  FlySimRowList results = {0};
  for (unsigned which = 0; which < 2; ++which) {
    Route route = {.readsIdleLanes = flySimImmediate(call.value, 2),
                   .zeroesInvalid = flySimImmediate(call.value, 3)};
    for (unsigned lane = 0; lane < FLY_SIM_MAX_LANES; ++lane)
      route.source[lane] =
          ((lane & call.variant) == 0) == which ? (int)(lane ^ call.variant) : KEEP;
    FlySimOp *op = flySimEmit(
        d, runRoute,
        flySimJoin(d, flySimOperand(d, call.value, !which), flySimOperand(d, call.value, which)),
        1);
    op->data = FLY_SIM_KEEP(d, route);
    flySimAppend(d, &results, flySimResults(op));
  }
  return flySimListRows(results);
}

// The route holds the first lane of the row to read; the selectors say which lane of it.
static void runPermlane(FlySimWave *wave, const FlySimOp *op) {
  if (!flySimRequireUniform(wave, op, EXTRA, 2, "the selector of a permlane"))
    return;
  uint64_t selectors = flySimIn64(wave, op, EXTRA, flySimFirstLane(wave->lanes));
  Route route = *(const Route *)op->data;
  for (unsigned lane = 0; lane < FLY_SIM_MAX_LANES; ++lane)
    route.source[lane] += selectors >> 4 * (lane % 16) & 15;
  follow(wave, op, &route);
}

static FlySimRows decodePermlane(FlySimDecoder *d, FlySimCall call) {
  Route route = {.readsIdleLanes = flySimImmediate(call.value, 4),
                 .zeroesInvalid = flySimImmediate(call.value, 5)};
  for (unsigned lane = 0; lane < FLY_SIM_MAX_LANES; ++lane)
    route.source[lane] = (lane & ~15) ^ call.variant;
  FlySimRows selectors =
      flySimJoin(d, flySimOperand(d, call.value, 2), flySimOperand(d, call.value, 3));
  return mapDwords(d, call.value, runPermlane, 1, 0, selectors, FLY_SIM_KEEP(d, route));
}

//===-- Lanes chosen at run time ----------------------------------------------------------------===

static void runGather(FlySimWave *wave, const FlySimOp *op) {
  const uint32_t *value = flySimIn(wave, op, VALUE), *address = flySimIn(wave, op, EXTRA);
  uint32_t *result = flySimOut(wave, op, 0);
  FLY_SIM_EACH_LANE (wave->lanes) {
    size_t source = address[lane] / 4 & (wave->size - 1);
    result[lane] = wave->lanes >> source & 1 ? value[source] : 0;
  }
}

static void runScatter(FlySimWave *wave, const FlySimOp *op) {
  const uint32_t *value = flySimIn(wave, op, VALUE), *address = flySimIn(wave, op, EXTRA);
  uint32_t *result = memset(flySimOut(wave, op, 0), 0, 4 * wave->size);
  FLY_SIM_EACH_LANE (wave->lanes)
    result[address[lane] / 4 & (wave->size - 1)] = value[lane];
}

static FlySimRows decodePermute(FlySimDecoder *d, FlySimCall call) {
  return mapDwords(d, call.value, call.variant ? runGather : runScatter, 1, NO_OLD,
                   flySimOperand(d, call.value, 0), NULL);
}

static void fill(FlySimWave *wave, uint32_t *row, uint32_t value) {
  FLY_SIM_ALL_LANES (wave)
    row[lane] = value;
}

// The lane that the operand names, or without one the first that is running.
static size_t chosenLane(FlySimWave *wave, const FlySimOp *op) {
  size_t first = flySimFirstLane(wave->lanes);
  if (op->inCount <= EXTRA || !flySimRequireUniform(wave, op, EXTRA, 1, "the number of a lane"))
    return first;
  return flySimIn(wave, op, EXTRA)[first] % wave->size;
}

static void runReadLane(FlySimWave *wave, const FlySimOp *op) {
  fill(wave, flySimOut(wave, op, 0), flySimIn(wave, op, VALUE)[chosenLane(wave, op)]);
}

static void runWriteLane(FlySimWave *wave, const FlySimOp *op) {
  uint32_t *result = memcpy(flySimOut(wave, op, 0), flySimIn(wave, op, OLD), 4 * wave->size);
  result[chosenLane(wave, op)] = flySimIn(wave, op, VALUE)[flySimFirstLane(wave->lanes)];
}

static FlySimRows decodeLaneAccess(FlySimDecoder *d, FlySimCall call) {
  unsigned operands = LLVMGetNumArgOperands(call.value);
  FlySimRows lane = operands > 1 ? flySimOperand(d, call.value, 1) : (FlySimRows){0};
  return operands == 3 ? mapDwords(d, call.value, runWriteLane, 0, 2, lane, NULL)
                       : mapDwords(d, call.value, runReadLane, 0, NO_OLD, lane, NULL);
}

//===-- Masks -----------------------------------------------------------------------------------===

static void runBallot(FlySimWave *wave, const FlySimOp *op) {
  uint64_t lanes = flySimLanesWhere(wave, flySimIn(wave, op, 0));
  for (unsigned i = 0; i < op->outCount; ++i)
    fill(wave, flySimOut(wave, op, i), (uint32_t)(lanes >> 32 * i));
}

static FlySimRows decodeBallot(FlySimDecoder *d, FlySimCall call) {
  unsigned bits = flySimShapeOf(d, call.value).bits;
  if (bits != 64 && bits != d->chip->waveSize)
    return flySimFail(d, "%s has no ballot of %u bits", d->chip->name, bits);
  return flySimResults(flySimEmit(d, runBallot, flySimOperand(d, call.value, 0), bits / 32));
}

// `mode` is the lane that bit 0 of the mask stands for.
static void runCountBelow(FlySimWave *wave, const FlySimOp *op) {
  FLY_SIM_EACH_LANE (wave->lanes) {
    uint32_t below = (uint32_t)(flySimLowBits(lane) >> op->mode);
    flySimOut(wave, op, 0)[lane] =
        __builtin_popcount(flySimIn(wave, op, 0)[lane] & below) + flySimIn(wave, op, 1)[lane];
  }
}

static FlySimRows decodeCountBelow(FlySimDecoder *d, FlySimCall call) {
  FlySimRows operands =
      flySimJoin(d, flySimOperand(d, call.value, 0), flySimOperand(d, call.value, 1));
  return flySimOneRow(d, flySimCompute(d, runCountBelow, operands, call.variant));
}

const FlySimIntrinsic flySimLaneIntrinsics[] = {
    {"amdgcn.update.dpp", FLY_SIM_ANY_CHIP, decodeDpp},
    {"amdgcn.ds.swizzle", FLY_SIM_ANY_CHIP, decodeSwizzle},
    {"amdgcn.permlane16.swap", FLY_SIM_GFX950 | FLY_SIM_GFX1250, decodeSwap, 16},
    {"amdgcn.permlane32.swap", FLY_SIM_GFX950, decodeSwap, 32},
    {"amdgcn.permlane16", FLY_SIM_WAVE32, decodePermlane, 0},
    {"amdgcn.permlanex16", FLY_SIM_WAVE32, decodePermlane, 16},
    {"amdgcn.ds.bpermute", FLY_SIM_ANY_CHIP, decodePermute, true},
    {"amdgcn.ds.permute", FLY_SIM_ANY_CHIP, decodePermute, false},
    {"amdgcn.@(readfirstlane|readlane|writelane)", FLY_SIM_ANY_CHIP, decodeLaneAccess},
    {"amdgcn.ballot", FLY_SIM_ANY_CHIP, decodeBallot},
    {"amdgcn.mbcnt.lo", FLY_SIM_ANY_CHIP, decodeCountBelow, 0},
    {"amdgcn.mbcnt.hi", FLY_SIM_ANY_CHIP, decodeCountBelow, 32},
    {0},
};
