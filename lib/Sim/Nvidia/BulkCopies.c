// The tensor copy engine (TMA): one thread moves a box of a tensor, or a run of bytes, between
// global memory and LDS. The bytes move at once, in chunks of 16 that go through Access.c like a
// lane's. A load ends with the phase of an mbarrier, and a store with its group.

#include "Sim/Nvidia/Nvidia.h"

enum { MAP_ALIGNMENT = 64, BOX_ALIGNMENT = 128, LARGEST_SIDE = 256, MOST_TARGETS = 8 };

//===-- Tensor maps -----------------------------------------------------------------------------===

static const uint64_t mapMark = 0x70614D6D69536C46;

typedef struct Map {
  uint64_t mark;
  FlySimTiledTensor tensor;
} Map;
_Static_assert(sizeof(Map) <= FLY_SIM_TENSOR_MAP_BYTES, "a tensor map has a fixed size");

void flySimEncodeTensorMap(const FlySimTiledTensor *tensor, void *map) {
  memset(map, 0, FLY_SIM_TENSOR_MAP_BYTES);
  memcpy(map, &(Map){mapMark, *tensor}, sizeof(Map));
}

static bool isWithinLimits(const FlySimTiledTensor *t) {
  const unsigned rowBytes = t->box[0] * t->elementBytes, span = t->swizzleBytes;
  bool fits = t->rank >= 1 && t->rank <= FLY_SIM_TENSOR_RANK && t->base % FLY_SIM_CHUNK == 0 &&
              __builtin_popcount(t->elementBytes) == 1 && t->elementBytes <= 8 &&
              t->strideBytes[0] == t->elementBytes && rowBytes % FLY_SIM_CHUNK == 0 &&
              (span == 0 || ((span == 32 || span == 64 || span == 128) && rowBytes <= span));
  for (unsigned axis = 0; fits && axis < t->rank; ++axis)
    fits = t->box[axis] >= 1 && t->box[axis] <= LARGEST_SIDE && t->extents[axis] >= 1 &&
           t->extents[axis] <= UINT64_C(1) << 32 && t->strideBytes[axis] < UINT64_C(1) << 40 &&
           (axis == 0 || t->strideBytes[axis] % FLY_SIM_CHUNK == 0);
  return fits;
}

//===-- A copy ----------------------------------------------------------------------------------===

// The operands. GLOBAL is a tensor map if coordinates follow, and otherwise a size follows.
// `bits` is the number of coordinates, and `mode` has these flags.
enum { LDS, BARRIER, MASK, GLOBAL, COORDINATES = GLOBAL + 2, SIZE = COORDINATES };
enum { STORES = 1, MULTICASTS = 2 };

typedef struct Copy {
  FlySimWave *wave;
  const FlySimOp *op;
  size_t lane;
  FlySimTiledTensor tensor; // of rank 0 for a run of bytes
  int32_t corner[FLY_SIM_TENSOR_RANK];
  uint64_t bytes;
  uint32_t lds;
  FlySimAccessForm globalForm, ldsForms[MOST_TARGETS];
  FlySimMbarrier *barriers[MOST_TARGETS];
  unsigned targets;
} Copy;

static uint32_t operand(const Copy *c, size_t index) {
  return flySimIn(c->wave, c->op, index)[c->lane];
}

#define REQUIRE(holds, ...)                                                                        \
  if (!(holds))                                                                                    \
  return flySimFault(c->wave, c->op->site, (int)c->lane, __VA_ARGS__)

static bool readMap(Copy *c, uint64_t address) {
  const uint64_t slot = address >> FLY_SIM_SLOT_SHIFT;
  REQUIRE(slot != FLY_SIM_LDS_SLOT && slot != FLY_SIM_PRIVATE_SLOT,
          "a tensor map must be a kernel argument or in global memory");
  REQUIRE(address % MAP_ALIGNMENT == 0, "misaligned: a tensor map must be aligned to %d bytes",
          MAP_ALIGNMENT);
  FlySimAccess access;
  access.op = c->op;
  access.form = (FlySimAccessForm){FLY_SIM_GLOBAL, FLY_SIM_CHUNK, 1, .isUncounted = true};
  access.lanes = flySimLowBits(FLY_SIM_TENSOR_MAP_BYTES / FLY_SIM_CHUNK);
  FLY_SIM_EACH_LANE (access.lanes)
    access.address[lane] = address + lane * FLY_SIM_CHUNK;
  if (!flySimRead(c->wave, &access))
    return false;
  Map map;
  memcpy(&map, access.data, sizeof map);
  c->tensor = map.tensor;
  REQUIRE(map.mark == mapMark,
          "the tensor map is that of an empty tensor, or was not made for the simulator");
  REQUIRE(isWithinLimits(&c->tensor),
          "the tensor map is outside the limits of cuTensorMapEncodeTiled");
  return true;
}

static bool planBox(Copy *c) {
  const FlySimTiledTensor *t = &c->tensor;
  if (!readMap(c, flySimIn64(c->wave, c->op, GLOBAL, c->lane)))
    return false;
  REQUIRE(t->rank == c->op->bits, "a copy with %u coordinates has a tensor map of rank %u",
          c->op->bits, t->rank);
  REQUIRE(!t->swizzleBytes || t->box[0] * t->elementBytes == t->swizzleBytes,
          "a box whose rows are shorter than its swizzle is not modelled");
  REQUIRE(c->lds % BOX_ALIGNMENT == 0, "misaligned: a box in LDS must be aligned to %d bytes",
          BOX_ALIGNMENT);
  c->bytes = t->elementBytes;
  for (unsigned axis = 0; axis < t->rank; ++axis) {
    c->corner[axis] = (int32_t)operand(c, COORDINATES + axis);
    c->bytes *= t->box[axis];
    REQUIRE(c->corner[axis] >= 0 || !(c->op->mode & STORES),
            "a stored box cannot start at the coordinate %d", c->corner[axis]);
  }
  REQUIRE(
      (int64_t)c->corner[0] * t->elementBytes % FLY_SIM_CHUNK == 0,
      "misaligned: a box starts at element %d of its rows, which is not at a multiple of %d bytes",
      c->corner[0], FLY_SIM_CHUNK);
  return true;
}

static bool planRun(Copy *c) {
  c->tensor.base = flySimIn64(c->wave, c->op, GLOBAL, c->lane);
  c->bytes = operand(c, SIZE);
  REQUIRE(c->bytes % FLY_SIM_CHUNK == 0,
          "the size of a bulk copy must be a multiple of %d bytes, not %u", FLY_SIM_CHUNK,
          operand(c, SIZE));
  return true;
}

// A multicast goes to the same places, of data and barrier, in each workgroup of the mask.
static bool findTargets(Copy *c) {
  FlySimWorker *worker = c->wave->worker;
  const unsigned groups = worker->run->groupsPerCluster,
                 named = operand(c, LDS) >> FLY_SIM_RANK_SHIFT;
  FlySimAccessForm form = {FLY_SIM_LDS, FLY_SIM_CHUNK, FLY_SIM_CHUNK, .isTransfer = true,
                           .queue = FLY_SIM_BULK_GROUPS};
  c->globalForm = form;
  c->globalForm.space = FLY_SIM_GLOBAL;
  if (c->op->mode & STORES) {
    c->ldsForms[c->targets++] = form;
    return true;
  }
  uint32_t mask = c->op->mode & MULTICASTS ? operand(c, MASK)
                                           : 1u << (named ? named - 1 : c->wave->group->rank);
  REQUIRE(mask && !(mask >> groups), "the load goes to the workgroups 0x%x, but the cluster has %u",
          mask, groups);
  for (form.queue = FLY_SIM_BY_EVENT; mask; mask &= mask - 1, form.continues = true) {
    form.target = flySimFirstLane(mask) + 1;
    uint32_t address = (operand(c, BARRIER) & flySimLowBits(FLY_SIM_RANK_SHIFT)) |
                       (uint32_t)form.target << FLY_SIM_RANK_SHIFT;
    FlySimMbarrier *barrier = flySimFindMbarrier(c->wave, c->op, c->lane, address);
    if (!barrier)
      return false;
    form.event = flySimPhaseEvent(worker, barrier)->number;
    c->barriers[c->targets] = barrier;
    c->ldsForms[c->targets++] = form;
  }
  return true;
}

// Where the chunk at `position` of the box is in global memory. Returns its bytes inside the
// tensor.
static uint32_t locate(const Copy *c, uint64_t position, uint64_t *address) {
  const FlySimTiledTensor *t = &c->tensor;
  uint64_t rest = t->rank ? position / t->elementBytes : 0, inside = FLY_SIM_CHUNK;
  *address = t->base + (t->rank ? 0 : position);
  for (unsigned axis = 0; axis < t->rank; rest /= t->box[axis++]) {
    uint64_t index = (uint64_t)(int64_t)c->corner[axis] + rest % t->box[axis];
    if (index >= t->extents[axis])
      return 0;
    if (axis == 0 && (t->extents[0] - index) * t->elementBytes < inside)
      inside = (t->extents[0] - index) * t->elementBytes;
    *address += index * t->strideBytes[axis];
  }
  return inside;
}

static bool moveGlobalSide(Copy *c, FlySimAccess *access, uint64_t first, uint64_t lanes,
                           FlySimAccessKind kind) {
  uint32_t sizes[FLY_SIM_WARP];
  access->form = c->globalForm;
  access->lanes = lanes;
  FLY_SIM_EACH_LANE (lanes)
    sizes[lane] = locate(c, first + lane * FLY_SIM_CHUNK, &access->address[lane]);
  bool moved = flySimMoveSized(c->wave, access, sizes, kind);
  c->globalForm.continues = access->form.continues;
  return moved;
}

static bool moveLdsSide(Copy *c, FlySimAccess *access, uint64_t first, uint64_t lanes,
                        FlySimAccessKind kind) {
  access->lanes = lanes;
  FLY_SIM_EACH_LANE (lanes)
    access->address[lane] = flySimSwizzle(c->lds + first + lane * FLY_SIM_CHUNK,
                                          c->tensor.swizzleBytes ?: FLY_SIM_CHUNK);
  for (unsigned i = 0; i < c->targets; ++i) {
    access->form = c->ldsForms[i];
    c->ldsForms[i].continues = true;
    if (!(kind == FLY_SIM_READ ? flySimRead : flySimWrite)(c->wave, access))
      return false;
  }
  return true;
}

static bool move(Copy *c) {
  const bool stores = c->op->mode & STORES;
  FlySimAccess access;
  access.op = c->op;
  for (uint64_t first = 0; first < c->bytes; first += (uint64_t)FLY_SIM_WARP * FLY_SIM_CHUNK) {
    uint64_t left = (c->bytes - first) / FLY_SIM_CHUNK,
             lanes = flySimLowBits(left < FLY_SIM_WARP ? left : FLY_SIM_WARP);
    if (!(stores ? moveLdsSide : moveGlobalSide)(c, &access, first, lanes, FLY_SIM_READ) ||
        !(stores ? moveGlobalSide : moveLdsSide)(c, &access, first, lanes, FLY_SIM_WRITE) ||
        !flySimSpendSteps(c->wave, c->op->site, 1))
      return false;
  }
  for (unsigned i = 0; !stores && i < c->targets; ++i)
    flySimCompleteBytes(c->wave->worker, c->barriers[i], (uint32_t)c->bytes);
  return true;
}

static void runCopy(FlySimWave *wave, const FlySimOp *op) {
  FLY_SIM_EACH_LANE (wave->lanes) {
    Copy c = {wave, op, lane};
    c.lds = operand(&c, LDS) & flySimLowBits(FLY_SIM_RANK_SHIFT);
    if (!(op->bits ? planBox(&c) : planRun(&c)) || !findTargets(&c) || !move(&c))
      return;
  }
}

//===-- Decoding --------------------------------------------------------------------------------===

// 0 for a run of bytes.
static unsigned rankOf(const char *name) {
  for (char word[] = "1d"; *word <= '0' + FLY_SIM_TENSOR_RANK; ++*word)
    if (flySimHasModifier(name, word))
      return *word - '0';
  return 0;
}

static FlySimRows emit(FlySimDecoder *d, const char *name, unsigned mode, FlySimRows head,
                       FlySimRows global, FlySimRows rest) {
  d->kernel->ordersSomeWaves = true;
  FlySimOp *op = flySimEmitEffect(d, runCopy, flySimJoin(d, flySimJoin(d, head, global), rest), 0);
  op->bits = rankOf(name);
  op->mode = mode;
  return (FlySimRows){0};
}

// The variant has a letter for each operand: l LDS, b barrier, g global or map, c coordinates or
// size, m mask, f whether the mask counts, n a group of blocks that must be none, - hints.
static const char *const operandLetters[] = {"lbgcm-f-n", "lbgc", "lgc", "glc"};
enum { TO_CLUSTER, TO_BLOCK, BOX_TO_GLOBAL, RUN_TO_GLOBAL };

static FlySimRows decodeCall(FlySimDecoder *d, FlySimCall call) {
  FlySimRow head[] = {[LDS] = flySimWord(d, 0), flySimWord(d, 0), flySimWord(d, 0)};
  FlySimRows global = {0};
  FlySimRowList rest = {0};
  unsigned mode = call.variant >= BOX_TO_GLOBAL ? STORES : 0, i = 0;
  for (const char *letter = operandLetters[call.variant];
       *letter && i < LLVMGetNumArgOperands(call.value); ++letter, ++i) {
    if (*letter == 'l' || *letter == 'b')
      head[*letter == 'l' ? LDS : BARRIER] = flySimSharedOperand(d, call.value, i);
    else if (*letter == 'g')
      global = flySimOperand(d, call.value, i);
    else if (*letter == 'm')
      head[MASK] = flySimOperand(d, call.value, i).at[0];
    else if (*letter == 'f' && flySimImmediate(call.value, i))
      mode |= MULTICASTS;
    else if (*letter == 'n' && flySimImmediate(call.value, i))
      return flySimFail(d, "%s has no cta_group", d->chip->name);
    else if (*letter == 'c')
      flySimAppend(d, &rest, flySimOperand(d, call.value, i));
    while (*letter == 'c' && rest.count < rankOf(call.name))
      flySimAppend(d, &rest, flySimOperand(d, call.value, ++i));
  }
  return emit(d, call.name, mode, (FlySimRows){head, FLY_COUNT(head)}, global,
              flySimListRows(rest));
}

// A load has its box, the map, the coordinates, the barrier and perhaps a mask. A store, which the
// variant says it is, has the map, the coordinates and the box.
static FlySimRows decodeStatement(FlySimDecoder *d, FlySimStatement s) {
  const unsigned rank = rankOf(s.name), map = !s.variant, after = map + 1 + rank;
  const bool multicasts = flySimHasModifier(s.name, "multicast::cluster");
  if (flySimSourceCount(s) != after + 1 + multicasts + flySimHasModifier(s.name, "L2::cache_hint"))
    return flySimRefuseOperands(d, s);
  return emit(d, s.name, s.variant | (multicasts ? MULTICASTS : 0),
              FLY_SIM_ROWS(flySimSource(s, s.variant ? after : 0), flySimSource(s, after),
                           flySimSource(s, after + multicasts)),
              flySimWideSource(s, map),
              flySimLowRows(d, flySimSlice(s.sources, 2 * (map + 1), 2 * rank)));
}

const FlySimIntrinsic flySimNvidiaBulkIntrinsics[] = {
    {"nvvm.cp.async.bulk.tensor.g2s.tile.?d", FLY_SIM_SM90, decodeCall, TO_CLUSTER},
    {"nvvm.cp.async.bulk.tensor.g2s.cta.tile.?d", FLY_SIM_SM90, decodeCall, TO_BLOCK},
    {"nvvm.cp.async.bulk.tensor.s2g.tile.?d", FLY_SIM_SM90, decodeCall, BOX_TO_GLOBAL},
    {"nvvm.cp.async.bulk.global.to.shared.cluster", FLY_SIM_SM90, decodeCall, TO_CLUSTER},
    {"nvvm.cp.async.bulk.global.to.shared.cta", FLY_SIM_SM90, decodeCall, TO_BLOCK},
    {"nvvm.cp.async.bulk.shared.cta.to.global", FLY_SIM_SM90, decodeCall, RUN_TO_GLOBAL},
    {"nvvm.cp.async.bulk?(.tensor).prefetch.*", FLY_SIM_SM90, flySimDecodeNothing},
    {0},
};

#define TENSOR "cp.async.bulk.tensor.[1-5]d."

const FlySimInstruction flySimBulkInstructions[] = {
    {TENSOR "shared::@(cta|cluster).global?(.tile).mbarrier::complete_tx::bytes?(.multicast::"
            "cluster)?(.L2::cache_hint)",
     false, 4, 10, decodeStatement},
    {TENSOR "global.shared::cta?(.tile).bulk_group?(.L2::cache_hint)", false, 3, 8, decodeStatement,
     STORES},
    {0},
};
