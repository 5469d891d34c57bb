// The tensor data mover (TDM) of gfx1250: one instruction moves a tile between global memory and
// LDS, as a descriptor says. The tile is cut into pieces that go through Access.c like any lane's.

#include "Sim/Decoder.h"

enum { RANK = 5, DESCRIPTOR_WORDS = 20 };

// The first bit of each group of the descriptor.
enum { GROUP0 = 0, GROUP1 = 128, GROUP2 = 384, GROUP3 = 512 };

typedef struct Descriptor {
  uint32_t words[DESCRIPTOR_WORDS];
  uint64_t global;
  uint32_t lds, multicastMask, elementBytes;
  uint32_t padInterval, padBytes;
  uint64_t tile[RANK], extent[RANK], stride[RANK]; // in elements
  unsigned gatherBits;                             // of a row index; 0 unless rows are gathered
  uint64_t repeats, globalStep, ldsStep;           // steps in elements
} Descriptor;

static uint64_t field(const Descriptor *t, unsigned group, unsigned high, unsigned low) {
  uint64_t value = 0;
  for (unsigned bit = group + high + 1; bit-- > group + low;)
    value = value << 1 | (t->words[bit / 32] >> bit % 32 & 1);
  return value;
}

static void readDimensions(Descriptor *t) {
  const uint64_t tile[RANK] = {field(t, GROUP1, 127, 112), field(t, GROUP1, 143, 128),
                               field(t, GROUP1, 159, 144), field(t, GROUP2, 127, 112),
                               field(t, GROUP3, 95, 80)};
  const uint64_t extent[RANK] = {field(t, GROUP1, 79, 48), field(t, GROUP1, 111, 80),
                                 field(t, GROUP2, 31, 0), field(t, GROUP2, 63, 32),
                                 field(t, GROUP3, 79, 48)};
  const uint64_t stride[RANK] = {1, field(t, GROUP1, 207, 160), field(t, GROUP1, 255, 208),
                                 field(t, GROUP2, 111, 64), field(t, GROUP3, 47, 0)};
  bool iterates = field(t, GROUP1, 19, 19);
  // Gathering and iterating use the fields of the higher dimensions for their own ends.
  unsigned rank = t->gatherBits ? 2 : iterates ? 3 : RANK;
  while (!t->gatherBits && rank > 1 && tile[rank - 1] == 0)
    --rank;
  for (unsigned axis = 0; axis < RANK; ++axis) {
    t->tile[axis] = axis < rank ? tile[axis] : 1;
    t->extent[axis] = axis < rank ? extent[axis] : 1;
    t->stride[axis] = stride[axis];
  }
  t->repeats = iterates ? tile[3] + 1 : 1;
  t->ldsStep = extent[3];
  t->globalStep = stride[3];
}

// What is wrong with the descriptor, or null.
static const char *readDescriptor(Descriptor *t, bool stores) {
  t->lds = field(t, GROUP0, 63, 32);
  t->global = field(t, GROUP0, 120, 64);
  t->multicastMask = stores ? 0 : field(t, GROUP1, 15, 0);
  t->elementBytes = 1 << field(t, GROUP1, 17, 16);
  t->gatherBits = !field(t, GROUP0, 31, 31) ? 0 : field(t, GROUP0, 30, 30) ? 32 : 16;
  t->padInterval = 8 << field(t, GROUP1, 24, 22);
  // Stores ignore padding.
  t->padBytes = field(t, GROUP1, 20, 20) && !stores ? 4 * (field(t, GROUP1, 31, 25) + 1) : 0;
  readDimensions(t);
  if (field(t, GROUP0, 1, 0) != 1 || field(t, GROUP0, 127, 126) != 2)
    return "a count other than 0 or 1, or a type other than 2,";
  if (field(t, GROUP1, 18, 18))
    return "an LDS barrier to arrive at";
  if (t->gatherBits && (t->tile[1] * t->gatherBits > 256 || field(t, GROUP1, 19, 19)))
    return "more gathered rows than indices, or iterated gathering,";
  return NULL;
}

//===-- Moving ----------------------------------------------------------------------------------===

// Pieces of one size gather here, one in each lane, until they go as one access.
typedef struct Mover {
  FlySimWave *wave;
  bool stores;
  FlySimAccess access;
  FlySimAccessForm globalForm, ldsForm;
  uint64_t global[FLY_SIM_MAX_LANES], lds[FLY_SIM_MAX_LANES];
  uint64_t inside;
  unsigned count, bytes;
} Mover;

static FlySimAccess *aim(Mover *m, FlySimAccessForm *form, const uint64_t *addresses,
                         uint64_t lanes) {
  m->access.form = *form;
  m->access.form.bytes = m->bytes;
  m->access.lanes = lanes;
  memcpy(m->access.address, addresses, m->count * sizeof *addresses);
  form->continues = true;
  return &m->access;
}

// Outside the tensor a load writes zeros, and a store nothing.
static bool flush(Mover *m) {
  bool moved = m->stores
                   ? flySimRead(m->wave, aim(m, &m->ldsForm, m->lds, m->inside)) &&
                         flySimWrite(m->wave, aim(m, &m->globalForm, m->global, m->inside))
                   : flySimRead(m->wave, aim(m, &m->globalForm, m->global, m->inside)) &&
                         flySimWrite(m->wave, aim(m, &m->ldsForm, m->lds, flySimLowBits(m->count)));
  moved = moved && flySimSpendSteps(m->wave, m->access.op->site, m->count);
  m->count = m->inside = 0;
  return moved;
}

static uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }

// `position` is that of the row in the tile without padding; the first `inside` bytes exist.
static bool moveRow(Mover *m, const Descriptor *t, uint64_t global, uint64_t position,
                    uint64_t inside) {
  const uint64_t rowBytes = t->tile[0] * t->elementBytes;
  for (uint64_t done = 0, bytes; done < rowBytes; done += bytes) {
    uint64_t at = position + done;
    bytes = smaller(FLY_SIM_ACCESS_BYTES, (done < inside ? inside : rowBytes) - done);
    if (t->padBytes)
      bytes = smaller(bytes, t->padInterval - at % t->padInterval);
    if (m->count && (m->count == m->wave->size || bytes != m->bytes) && !flush(m))
      return false;
    m->bytes = bytes;
    m->inside |= (uint64_t)(done < inside) << m->count;
    m->global[m->count] = global + done;
    m->lds[m->count++] = (uint32_t)(t->lds + at + at / t->padInterval * t->padBytes);
  }
  return true;
}

static bool moveTile(Mover *m, const Descriptor *t, uint64_t repeat) {
  const uint64_t rows = t->tile[0] ? t->tile[1] * t->tile[2] * t->tile[3] * t->tile[4] : 0;
  for (uint64_t row = 0; row < rows; ++row) {
    uint64_t offset = repeat * t->globalStep, inside = smaller(t->tile[0], t->extent[0]);
    for (uint64_t axis = 1, rest = row; axis < RANK; rest /= t->tile[axis++]) {
      uint64_t index = rest % t->tile[axis];
      if (t->gatherBits && axis == 1)
        index = field(t, GROUP2, (index + 1) * t->gatherBits - 1, index * t->gatherBits);
      offset += index * t->stride[axis];
      inside = index < t->extent[axis] ? inside : 0;
    }
    uint64_t position = (repeat * t->ldsStep + row * t->tile[0]) * t->elementBytes;
    if (!moveRow(m, t, t->global + offset * t->elementBytes, position, inside * t->elementBytes))
      return false;
  }
  return true;
}

// Everything but where the tile goes in LDS.
static uint64_t multicastKey(const Descriptor *t) {
  uint64_t key = 0;
  for (unsigned i = 2; i < DESCRIPTOR_WORDS; ++i)
    key = (key ^ key >> 32 ^ t->words[i]) * 0x9E3779B97F4A7C15u;
  return key;
}

// `mode` says whether it stores. Groups that the instruction lacks are zeros.
static void runTensorMove(FlySimWave *wave, const FlySimOp *op) {
  if (!flySimRequireUniform(wave, op, 0, op->inCount, "a tensor descriptor"))
    return;
  Descriptor t = {0};
  for (unsigned i = 0; i < op->inCount; ++i)
    t.words[i] = flySimIn(wave, op, i)[flySimFirstLane(wave->lanes)];
  ++wave->queues[FLY_SIM_TENSORCNT].issued;
  if (field(&t, GROUP0, 1, 0) == 0)
    return;
  const char *problem = readDescriptor(&t, op->mode);
  if (problem) {
    flySimFault(wave, op->site, FLY_SIM_NO_LANE, "a tensor descriptor with %s is not modelled",
                problem);
    return;
  }
  Mover m = {wave, op->mode, {op}};
  m.globalForm = m.ldsForm = (FlySimAccessForm){FLY_SIM_GLOBAL, .alignment = 1, .isTransfer = true,
                                                .queue = FLY_SIM_TENSORCNT};
  m.ldsForm.space = FLY_SIM_LDS;
  bool moving = flySimJoinMulticast(wave, op, t.multicastMask, multicastKey(&t), &m.globalForm);
  for (uint64_t repeat = 0; moving && repeat < t.repeats; ++repeat)
    moving = moveTile(&m, &t, repeat);
  if (moving && m.count)
    flush(&m);
}

static FlySimRows decodeTensorMove(FlySimDecoder *d, FlySimCall call) {
  FlySimRowList words = {0};
  for (unsigned group = 0; group + 1 < LLVMGetNumArgOperands(call.value); ++group)
    flySimAppend(d, &words, flySimOperand(d, call.value, group));
  flySimEmitEffect(d, runTensorMove, flySimListRows(words), 0)->mode = call.variant;
  return (FlySimRows){0};
}

const FlySimIntrinsic flySimTensorIntrinsics[] = {
    {"amdgcn.tensor.load.to.lds?(.d2)", FLY_SIM_GFX1250, decodeTensorMove, false},
    {"amdgcn.tensor.store.from.lds?(.d2)", FLY_SIM_GFX1250, decodeTensorMove, true},
    {0},
};
