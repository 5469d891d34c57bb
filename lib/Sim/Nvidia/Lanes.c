// What the lanes of a warp do together: shuffles, votes and reductions. The first operand of each
// op is the mask of the lanes that take part.

#include "Sim/Nvidia/Nvidia.h"

// Lanes past the end of the block may be named, as they are by a full mask.
static bool checkMembers(FlySimWave *wave, const FlySimOp *op) {
  const uint32_t *masks = flySimIn(wave, op, 0);
  uint64_t checked = 0;
  FLY_SIM_EACH_LANE (wave->lanes) {
    const uint32_t mask = masks[lane];
    if (!(mask >> lane & 1))
      return flySimFault(wave, op->site, (int)lane,
                         "the member mask 0x%08x leaves out the lane that gives it", mask);
    if (checked >> lane & 1)
      continue;
    for (uint64_t others = mask & wave->present; others; others &= others - 1) {
      unsigned other = flySimFirstLane(others);
      if (!(wave->lanes >> other & 1))
        return flySimFault(wave, op->site, (int)lane,
                           "the member mask 0x%08x names lane %u, which is idle", mask, other);
      if (masks[other] != mask)
        return flySimFault(wave, op->site, (int)lane,
                           "the member mask 0x%08x names lane %u, which gives the mask 0x%08x",
                           mask, other, masks[other]);
    }
    checked |= mask;
  }
  return true;
}

static uint32_t membersOf(const FlySimWave *wave, const FlySimOp *op, size_t lane) {
  return flySimIn(wave, op, 0)[lane] & wave->lanes;
}

static void runMeeting(FlySimWave *wave, const FlySimOp *op) { checkMembers(wave, op); }

typedef enum Shuffle { UP, DOWN, BUTTERFLY, INDEX } Shuffle;

// The other operands are the value, a lane or a distance, and the segment mask with the last lane.
static void runShuffle(FlySimWave *wave, const FlySimOp *op) {
  if (!checkMembers(wave, op))
    return;
  FLY_SIM_EACH_LANE (wave->lanes) {
    const uint32_t control = flySimIn(wave, op, 3)[lane];
    const int own = (int)lane, b = (int)(flySimIn(wave, op, 2)[lane] & 31);
    const int segment = (int)(control >> 8 & 31), first = own & segment;
    const int bound = first | ((int)(control & 31) & ~segment);
    int source = op->mode == UP          ? own - b
                 : op->mode == DOWN      ? own + b
                 : op->mode == BUTTERFLY ? own ^ b
                                         : first | (b & ~segment);
    bool inRange = op->mode == UP ? source >= bound : source <= bound;
    source = inRange ? source : own;
    if (!(membersOf(wave, op, lane) >> source & 1)) {
      flySimFault(wave, op->site, own, "the shuffle reads lane %d, which takes no part in it",
                  source);
      return;
    }
    flySimOut(wave, op, 0)[lane] = flySimIn(wave, op, 1)[source];
    if (op->outCount == 2)
      flySimOut(wave, op, 1)[lane] = inRange;
  }
}

typedef enum Vote { ALL, ANY, SAME, BALLOT } Vote;

static void runVote(FlySimWave *wave, const FlySimOp *op) {
  if (!checkMembers(wave, op))
    return;
  const uint32_t ayes = flySimLanesWhere(wave, flySimIn(wave, op, 1));
  FLY_SIM_EACH_LANE (wave->lanes) {
    uint32_t members = membersOf(wave, op, lane), votes = ayes & members;
    const uint32_t results[] = {[ALL] = votes == members,
                                [ANY] = votes != 0,
                                [SAME] = !votes || votes == members,
                                [BALLOT] = votes};
    flySimOut(wave, op, 0)[lane] = results[op->mode];
  }
}

typedef enum Reduction { ADD, AND, OR, XOR, MIN, MAX, UMIN, UMAX } Reduction;

static uint32_t combine(Reduction kind, uint32_t a, uint32_t b) {
  bool less = kind >= UMIN ? a < b : (int32_t)a < (int32_t)b;
  const uint32_t results[] = {[ADD] = a + b,         [AND] = a & b,        [OR] = a | b,
                              [XOR] = a ^ b,         [MIN] = less ? a : b, [MAX] = less ? b : a,
                              [UMIN] = less ? a : b, [UMAX] = less ? b : a};
  return results[kind];
}

static void runReduction(FlySimWave *wave, const FlySimOp *op) {
  if (!checkMembers(wave, op))
    return;
  const uint32_t *value = flySimIn(wave, op, 1);
  for (uint64_t left = wave->lanes, members; left; left &= ~members) {
    members = membersOf(wave, op, flySimFirstLane(left));
    uint32_t total = value[flySimFirstLane(members)];
    FLY_SIM_EACH_LANE (members &(members - 1))
      total = combine(op->mode, total, value[lane]);
    FLY_SIM_EACH_LANE (members)
      flySimOut(wave, op, 0)[lane] = total;
  }
}

// PTX promises only that the choice repeats. This takes the lowest lane.
static void runElection(FlySimWave *wave, const FlySimOp *op) {
  if (!checkMembers(wave, op))
    return;
  FLY_SIM_EACH_LANE (wave->lanes) {
    unsigned leader = flySimFirstLane(membersOf(wave, op, lane));
    flySimOut(wave, op, 0)[lane] = leader;
    flySimOut(wave, op, 1)[lane] = leader == lane;
  }
}

static void runActiveMask(FlySimWave *wave, const FlySimOp *op) {
  FLY_SIM_EACH_LANE (wave->lanes)
    flySimOut(wave, op, 0)[lane] = (uint32_t)wave->lanes;
}

static FlySimRows emit(FlySimDecoder *d, FlySimCall call, FlySimHandler *run, FlySimRows in) {
  FlySimOp *op = flySimEmitEffect(d, run, in, flySimRowCount(d, LLVMTypeOf(call.value)));
  op->mode = call.variant;
  return flySimResults(op);
}

#define DECODER(name, run)                                                                         \
  static FlySimRows name(FlySimDecoder *d, FlySimCall call) {                                      \
    return emit(d, call, run, flySimPackedOperands(d, call.value, 0));                             \
  }
DECODER(decodeMeeting, runMeeting)
DECODER(decodeShuffle, runShuffle)
DECODER(decodeVote, runVote)
DECODER(decodeElection, runElection)
DECODER(decodeActiveMask, runActiveMask)

// Here the mask comes last.
static FlySimRows decodeReduction(FlySimDecoder *d, FlySimCall call) {
  FlySimRows in = flySimPackedOperands(d, call.value, 0);
  return emit(d, call, runReduction, FLY_SIM_ROWS(in.at[1], in.at[0]));
}

const FlySimIntrinsic flySimNvidiaLaneIntrinsics[] = {
    {"nvvm.bar.warp.sync", FLY_SIM_SM90, decodeMeeting},
    {"nvvm.shfl.sync.up.*", FLY_SIM_SM90, decodeShuffle, UP},
    {"nvvm.shfl.sync.down.*", FLY_SIM_SM90, decodeShuffle, DOWN},
    {"nvvm.shfl.sync.bfly.*", FLY_SIM_SM90, decodeShuffle, BUTTERFLY},
    {"nvvm.shfl.sync.idx.*", FLY_SIM_SM90, decodeShuffle, INDEX},
    {"nvvm.vote.all.sync", FLY_SIM_SM90, decodeVote, ALL},
    {"nvvm.vote.any.sync", FLY_SIM_SM90, decodeVote, ANY},
    {"nvvm.vote.uni.sync", FLY_SIM_SM90, decodeVote, SAME},
    {"nvvm.vote.ballot.sync", FLY_SIM_SM90, decodeVote, BALLOT},
    {"nvvm.redux.sync.add", FLY_SIM_SM90, decodeReduction, ADD},
    {"nvvm.redux.sync.and", FLY_SIM_SM90, decodeReduction, AND},
    {"nvvm.redux.sync.or", FLY_SIM_SM90, decodeReduction, OR},
    {"nvvm.redux.sync.xor", FLY_SIM_SM90, decodeReduction, XOR},
    {"nvvm.redux.sync.min", FLY_SIM_SM90, decodeReduction, MIN},
    {"nvvm.redux.sync.max", FLY_SIM_SM90, decodeReduction, MAX},
    {"nvvm.redux.sync.umin", FLY_SIM_SM90, decodeReduction, UMIN},
    {"nvvm.redux.sync.umax", FLY_SIM_SM90, decodeReduction, UMAX},
    {"nvvm.elect.sync", FLY_SIM_SM90, decodeElection},
    {"nvvm.activemask", FLY_SIM_SM90, decodeActiveMask},
    {0},
};
