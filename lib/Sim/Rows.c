// Makes rows and ops, and moves bits between rows. A row remembers which bits of which other row it
// holds, so that a vector that is loaded, shuffled in dwords and stored is never taken apart.

#include "Sim/Decoder.h"

void flySimAppend(FlySimDecoder *d, FlySimRowList *list, FlySimRows rows) {
  for (unsigned i = 0; i < rows.count; ++i)
    FLY_PUSH(d->arena, *list, rows.at[i]);
}

FlySimRows flySimJoin(FlySimDecoder *d, FlySimRows first, FlySimRows second) {
  FlySimRow *rows = FLY_NEW_ARRAY(d->arena, FlySimRow, first.count + second.count);
  for (unsigned i = 0; i < first.count + second.count; ++i)
    rows[i] = i < first.count ? first.at[i] : second.at[i - first.count];
  return (FlySimRows){rows, first.count + second.count};
}

FlySimRows flySimOneRow(FlySimDecoder *d, FlySimRow row) {
  return (FlySimRows){flyArenaCopy(d->arena, &row, sizeof row), 1};
}

FlySimRow flySimNewRow(FlySimDecoder *d) {
  FLY_PUSH(d->arena, d->rows, (FlySimRowInfo){d->block, 32});
  return (FlySimRow)d->rows.count - 1;
}

FlySimRow flySimUniformRow(FlySimDecoder *d, uint32_t value, bool isArgument) {
  FlySimRow row = flySimNewRow(d);
  d->rows.items[row].isUniform = true;
  FLY_PUSH(&d->module->arena, d->kernel->uniforms, (FlySimUniform){row, value, isArgument});
  return row;
}

FlySimRow flySimWord(FlySimDecoder *d, uint32_t value) {
  const FlySimRow *known = flyMapGet(&d->constants, (FlyKey){{value}});
  if (known)
    return *known;
  FlySimRow row = flySimUniformRow(d, value, false);
  d->rows.items[row].isConstant = true;
  d->rows.items[row].constant = value;
  flyMapSet(d->arena, &d->constants, (FlyKey){{value}}, flySimOneRow(d, row).at);
  return row;
}

FlySimRows flySimInteger(FlySimDecoder *d, uint64_t value, unsigned bits) {
  FlySimRowList rows = {0};
  value &= flySimLowBits(bits);
  for (unsigned i = 0; i < flySimLimbs(bits); ++i, value >>= 32)
    FLY_PUSH(d->arena, rows, flySimWord(d, (uint32_t)value));
  return flySimListRows(rows);
}

FlySimOp *flySimEmit(FlySimDecoder *d, FlySimHandler *run, FlySimRows in, unsigned outCount) {
  FlySimOp *op = FLY_NEW(d->arena, FlySimOp);
  *op = (FlySimOp){run, flyArenaCopy(d->arena, in.at, in.count * sizeof *in.at),
                   FLY_NEW_ARRAY(d->arena, FlySimRow, outCount), .inCount = in.count,
                   .outCount = outCount};
  // What unpacks the arguments comes before the first instruction, and is charged to it.
  op->site = d->kernel->sites.count ? (uint32_t)d->kernel->sites.count - 1 : 0;
  for (unsigned i = 0; i < outCount; ++i)
    op->out[i] = flySimNewRow(d);
  FLY_PUSH(d->arena, d->ops, op);
  return op;
}

FlySimOp *flySimEmitEffect(FlySimDecoder *d, FlySimHandler *run, FlySimRows in, unsigned outCount) {
  FlySimOp *op = flySimEmit(d, run, in, outCount);
  op->hasEffect = true;
  return op;
}

FlySimRow flySimCompute(FlySimDecoder *d, FlySimHandler *run, FlySimRows in, uint32_t mode) {
  FlySimOp *op = flySimEmit(d, run, in, 1);
  op->mode = mode;
  return op->out[0];
}

// `bits` bits from bit `mode` on.
FLY_SIM_VECTORIZED static void runField(FlySimWave *wave, const FlySimOp *op) {
  const uint32_t *source = flySimIn(wave, op, 0), shift = op->mode, mask = flySimLowBits(op->bits);
  uint32_t *result = flySimOut(wave, op, 0);
  FLY_SIM_ALL_LANES (wave)
    result[lane] = source[lane] >> shift & mask;
}

FLY_SIM_VECTORIZED static void runDeposit(FlySimWave *wave, const FlySimOp *op) {
  const uint32_t *low = flySimIn(wave, op, 0), *high = flySimIn(wave, op, 1), shift = op->mode;
  uint32_t *result = flySimOut(wave, op, 0);
  FLY_SIM_ALL_LANES (wave)
    result[lane] = low[lane] | high[lane] << shift;
}

static FlySimRow field(FlySimDecoder *d, FlySimRow source, unsigned shift, unsigned bits) {
  FlySimRowInfo info = d->rows.items[source];
  if (info.isConstant)
    return flySimWord(d, info.constant >> shift & flySimLowBits(bits));
  if (shift == 0 && info.bits <= bits)
    return source;
  FlySimOp *op = flySimEmit(d, runField, FLY_SIM_ROWS(source), 1);
  op->mode = shift;
  op->bits = bits;
  d->rows.items[op->out[0]] =
      (FlySimRowInfo){d->block, bits, .isField = true, .shift = shift, .source = source};
  return op->out[0];
}

// low | high << shift, where `low` has `shift` bits and `high` has `bits`.
static FlySimRow deposit(FlySimDecoder *d, FlySimRow low, FlySimRow high, unsigned shift,
                         unsigned bits) {
  FlySimRowInfo a = d->rows.items[low], b = d->rows.items[high];
  if (a.isConstant && b.isConstant)
    return flySimWord(d, a.constant | b.constant << shift % 32);
  if (a.isField && b.isField && a.source == b.source && a.bits == shift && b.bits == bits &&
      b.shift == a.shift + shift)
    return field(d, a.source, a.shift, shift + bits);
  return flySimCompute(d, runDeposit, FLY_SIM_ROWS(low, high), shift);
}

FlySimRow flySimBits(FlySimDecoder *d, FlySimRows rows, unsigned first, unsigned count) {
  unsigned index = first / 32, shift = first % 32;
  if (index >= rows.count)
    return flySimWord(d, 0);
  unsigned here = shift + count <= 32 ? count : 32 - shift;
  FlySimRow low = field(d, rows.at[index], shift, here);
  if (here == count || index + 1 == rows.count)
    return low;
  return deposit(d, low, field(d, rows.at[index + 1], 0, count - here), here, count - here);
}

static unsigned limbBits(FlySimShape shape, unsigned row) {
  unsigned left = shape.bits - row % shape.limbs * 32;
  return left < 32 ? left : 32;
}

FlySimRows flySimPack(FlySimDecoder *d, FlySimRows value, FlySimShape shape) {
  if (shape.bits % 32 == 0 || shape.count == 1)
    return value;
  FlySimRow *words = FLY_NEW_ARRAY(d->arena, FlySimRow, flySimLimbs(shape.bits * shape.count));
  unsigned position = 0;
  for (unsigned i = 0; i < value.count; position += limbBits(shape, i++)) {
    unsigned bits = limbBits(shape, i), index = position / 32, shift = position % 32;
    words[index] = shift ? deposit(d, words[index], value.at[i], shift, bits) : value.at[i];
    if (shift + bits > 32)
      words[index + 1] = field(d, value.at[i], 32 - shift, shift + bits - 32);
  }
  return (FlySimRows){words, flySimLimbs(position)};
}

FlySimRows flySimUnpack(FlySimDecoder *d, FlySimRows words, FlySimShape shape) {
  unsigned count = shape.count * shape.limbs;
  FlySimRow *rows = FLY_NEW_ARRAY(d->arena, FlySimRow, count);
  for (unsigned i = 0, position = 0; i < count; position += limbBits(shape, i++))
    rows[i] = flySimBits(d, words, position, limbBits(shape, i));
  return (FlySimRows){rows, count};
}
