// Loads, stores, their masked forms, and memcpy and its kin. All go in pieces of at most 16 bytes,
// as the chips do them.

#include "Sim/Decoder.h"

bool flySimCheckSpace(FlySimDecoder *d, LLVMValueRef pointer) {
  FlySimSpace space = flySimSpaceOf(pointer);
  bool modelled = space == FLY_SIM_FLAT || space == FLY_SIM_GLOBAL || space == FLY_SIM_LDS ||
                  space == FLY_SIM_CONSTANT || space == FLY_SIM_PRIVATE;
  if (!modelled)
    flySimFail(d, "memory in address space %d is not modelled", space);
  else if (space == FLY_SIM_CONSTANT && flySimShapeOf(d, pointer).bits != 64)
    flySimFail(d, "32-bit pointers to constant memory are not modelled");
  return modelled;
}

// What a claim about a pointer says about the address `offset` bytes on.
static unsigned alignmentAt(unsigned alignment, uint64_t offset) {
  uint64_t both = alignment | offset;
  return both ? (unsigned)(both & -both) : 1;
}

//===-- Loads and stores ------------------------------------------------------------------------===

// The operands are a predicate, the pointer and, for a store, the data. `mode` is an offset,
// and `bits` says whether the predicate can be false.
static bool beginPiece(FlySimWave *wave, FlySimAccess *access, const FlySimOp *op) {
  flySimBeginAccess(wave, access, op, *(const FlySimAccessForm *)op->data, 1, op->mode);
  if (op->bits)
    access->lanes = flySimLanesWhere(wave, flySimIn(wave, op, 0));
  return access->lanes;
}

static void runLoad(FlySimWave *wave, const FlySimOp *op) {
  FlySimAccess access;
  if (beginPiece(wave, &access, op) && flySimRead(wave, &access))
    flySimDataToResults(wave, &access);
}

static void runStore(FlySimWave *wave, const FlySimOp *op) {
  FlySimAccess access;
  if (!beginPiece(wave, &access, op))
    return;
  flySimDataFromOperands(wave, &access, op->inCount - (access.form.bytes + 3) / 4);
  flySimWrite(wave, &access);
}

typedef struct Place {
  FlySimRow predicate;
  FlySimRows pointer;
  FlySimAccessForm form; // with the alignment of the pointer itself
  uint64_t offset;
} Place;

// NVIDIA's accesses must be aligned to their size, so the back end splits the others.
static unsigned pieceBytes(const FlySimChip *chip, uint64_t left, unsigned alignment) {
  unsigned bytes = left < FLY_SIM_ACCESS_BYTES ? left : FLY_SIM_ACCESS_BYTES;
  if (!flySimIsNvidia(chip))
    return bytes;
  return bytes < alignment ? 1u << (31 - __builtin_clz(bytes)) : alignment;
}

// Adds what was loaded from byte `done` on.
static void appendPiece(FlySimDecoder *d, FlySimRowList *words, FlySimRows piece, unsigned done) {
  if (done % 4 == 0 || !piece.count) {
    flySimAppend(d, words, piece);
    return;
  }
  FlySimRow *last = &words->items[words->count - 1];
  piece = flySimIntegerOp(d, LLVMShl, 32, piece, FLY_SIM_ROWS(flySimWord(d, done % 4 * 8)));
  *last = flySimIntegerOp(d, LLVMOr, 32, FLY_SIM_ROWS(*last), piece).at[0];
}

// Stores `value`, or if that is null loads and returns one.
static FlySimRows move(FlySimDecoder *d, Place place, FlySimShape shape, const FlySimRows *value) {
  FlySimRows head = flySimJoin(d, FLY_SIM_ROWS(place.predicate), place.pointer);
  FlySimRows words = value ? flySimPack(d, *value, shape) : (FlySimRows){0};
  FlySimRowList loaded = {0};
  unsigned bytes = (shape.bits * shape.count + 7) / 8;
  FlySimAccessForm form = place.form;
  for (unsigned done = 0; done < bytes; done += form.bytes) {
    form.bytes = pieceBytes(d->chip, bytes - done, alignmentAt(place.form.alignment, place.offset));
    form.alignment = alignmentAt(place.form.alignment, place.offset + done);
    unsigned count = (form.bytes + 3) / 4;
    FlySimRows data = !value     ? (FlySimRows){0}
                      : done % 4 ? flySimOneRow(d, flySimBits(d, words, 8 * done, 8 * form.bytes))
                                 : flySimSlice(words, done / 4, count);
    FlySimOp *op = value ? flySimEmitEffect(d, runStore, flySimJoin(d, head, data), 0)
                         : flySimEmitEffect(d, runLoad, head, count);
    op->data = FLY_SIM_KEEP(d, form);
    op->mode = place.offset + done;
    op->bits = place.predicate != flySimWord(d, 1);
    appendPiece(d, &loaded, flySimResults(op), done);
  }
  return value ? (FlySimRows){0} : flySimUnpack(d, flySimListRows(loaded), shape);
}

FlySimRows flySimMove(FlySimDecoder *d, FlySimRows pointer, FlySimAccessForm form,
                      FlySimShape shape, const FlySimRows *value) {
  return move(d, (Place){flySimWord(d, 1), pointer, form}, shape, value);
}

static FlySimRows moveLeaves(FlySimDecoder *d, LLVMValueRef instruction, LLVMValueRef pointer,
                             LLVMTypeRef type, const FlySimRows *value) {
  if (!flySimCheckSpace(d, pointer))
    return (FlySimRows){0};
  Place place = {flySimWord(d, 1),
                 flySimValue(d, pointer),
                 {flySimSpaceOf(pointer), .alignment = LLVMGetAlignment(instruction),
                  .isAtomic = LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic}};
  FlySimRowList rows = {0};
  FlySimLeaves leaves = flySimLeaves(d, type);
  unsigned first = 0;
  FLY_FOR_EACH (leaf, leaves) {
    unsigned count = flySimRowCount(d, leaf->type);
    FlySimRows part = value ? flySimSlice(*value, first, count) : (FlySimRows){0};
    place.offset = leaf->offset;
    flySimAppend(d, &rows, move(d, place, flySimShape(d, leaf->type), value ? &part : NULL));
    first += count;
  }
  return flySimListRows(rows);
}

FlySimRows flySimDecodeLoad(FlySimDecoder *d, LLVMValueRef load) {
  return moveLeaves(d, load, LLVMGetOperand(load, 0), LLVMTypeOf(load), NULL);
}

FlySimRows flySimDecodeStore(FlySimDecoder *d, LLVMValueRef store) {
  FlySimRows value = flySimOperand(d, store, 0);
  return moveLeaves(d, store, LLVMGetOperand(store, 1), LLVMTypeOf(LLVMGetOperand(store, 0)),
                    &value);
}

static unsigned claimedAlignment(LLVMValueRef call, unsigned operand) {
  LLVMAttributeRef attribute = LLVMGetCallSiteEnumAttribute(
      call, operand + 1, LLVMGetEnumAttributeKindForName("align", strlen("align")));
  return attribute ? (unsigned)LLVMGetEnumAttributeValue(attribute) ?: 1 : 1;
}

static bool isSplat(FlySimRows rows) {
  for (unsigned i = 1; i < rows.count; ++i)
    if (rows.at[i] != rows.at[0])
      return false;
  return true;
}

// (pointers, mask, passthru), or for the variant that stores (value, pointers, mask).
static FlySimRows decodeMasked(FlySimDecoder *d, FlySimCall call) {
  bool stores = call.variant;
  LLVMValueRef pointers = LLVMGetOperand(call.value, stores);
  LLVMValueRef data = LLVMGetOperand(call.value, stores ? 0 : 2);
  FlySimShape shape = flySimShapeOf(d, data), part = shape, addresses = flySimShapeOf(d, pointers);
  if (!flySimCheckSpace(d, pointers) || shape.bits % 8)
    return flySimFail(d, "masked accesses to elements of %u bits are not modelled", shape.bits);
  FlySimRows mask = flySimOperand(d, call.value, 1 + stores);
  // NVIDIA's chips have a predicate for a whole access.
  if (!flySimIsNvidia(d->chip) || addresses.count > 1 || !isSplat(mask))
    part.count = 1;
  FlySimRowList rows = {0};
  for (unsigned i = 0; i < shape.count; i += part.count) {
    FlySimRows element =
        flySimSlice(flySimValue(d, data), i * shape.limbs, part.count * shape.limbs);
    Place place = {mask.at[i],
                   flySimElement(flySimValue(d, pointers), addresses, i % addresses.count),
                   {flySimSpaceOf(pointers), .alignment = claimedAlignment(call.value, stores)},
                   addresses.count == 1 ? i * shape.bits / 8 : 0};
    FlySimRows loaded = move(d, place, part, stores ? &element : NULL);
    if (!stores)
      flySimAppend(d, &rows, flySimSelect(d, mask.at[i], loaded, element));
  }
  return flySimListRows(rows);
}

//===-- memcpy, memmove and memset --------------------------------------------------------------===

// The operands are the length, the destination, and the source or the byte to fill with.
enum { LENGTH = 0, DESTINATION = 2 };

typedef struct BlockMove {
  FlySimAccessForm to, from;
  unsigned source; // its first row
  unsigned piece;  // in bytes
  bool fills, mayOverlap;
} BlockMove;

static void beginAt(FlySimWave *wave, FlySimAccess *access, const FlySimOp *op,
                    FlySimAccessForm form, size_t index, uint64_t offset, uint64_t length) {
  unsigned piece = ((const BlockMove *)op->data)->piece;
  form.bytes = length - offset < piece ? length - offset : piece;
  form.alignment = alignmentAt(form.alignment, offset);
  flySimBeginAccess(wave, access, op, form, index, (int64_t)offset);
}

static bool movePiece(FlySimWave *wave, const FlySimOp *op, uint64_t lanes, uint64_t offset,
                      uint64_t length) {
  const BlockMove *move = op->data;
  FlySimAccess access;
  if (move->fills) {
    FLY_SIM_EACH_LANE (lanes)
      memset(access.data[lane], (int)flySimIn(wave, op, move->source)[lane], FLY_SIM_ACCESS_BYTES);
  } else {
    beginAt(wave, &access, op, move->from, move->source, offset, length);
    access.lanes = lanes;
    if (!flySimRead(wave, &access))
      return false;
  }
  beginAt(wave, &access, op, move->to, DESTINATION, offset, length);
  access.lanes = lanes;
  return flySimWrite(wave, &access) && (offset == 0 || flySimSpendSteps(wave, op->site, 1));
}

// The low words decide: a move that does not overlap may go either way.
static bool goesBackwards(const FlySimWave *wave, const FlySimOp *op, size_t lane) {
  const BlockMove *move = op->data;
  return move->mayOverlap && (int32_t)(flySimIn(wave, op, DESTINATION)[lane] -
                                       flySimIn(wave, op, move->source)[lane]) > 0;
}

static void runBlockMove(FlySimWave *wave, const FlySimOp *op) {
  const unsigned piece = ((const BlockMove *)op->data)->piece;
  for (uint64_t left = wave->lanes, lanes; left; left &= ~lanes) {
    uint64_t length = flySimIn64(wave, op, LENGTH, flySimFirstLane(left));
    bool backwards = goesBackwards(wave, op, flySimFirstLane(left));
    lanes = 0;
    FLY_SIM_EACH_LANE (left)
      if (flySimIn64(wave, op, LENGTH, lane) == length &&
          goesBackwards(wave, op, lane) == backwards)
        lanes |= flySimLaneBit(lane);
    uint64_t pieces = length / piece + (length % piece != 0);
    for (uint64_t i = 0; i < pieces; ++i)
      if (!movePiece(wave, op, lanes, (backwards ? pieces - 1 - i : i) * piece, length))
        return;
  }
}

enum { COPY, MOVE, FILL };

static FlySimRows decodeBlockMove(FlySimDecoder *d, FlySimCall call) {
  LLVMValueRef to = LLVMGetOperand(call.value, 0), from = LLVMGetOperand(call.value, 1);
  LLVMValueRef length = LLVMGetOperand(call.value, 2);
  if (!flySimCheckSpace(d, to) || (call.variant != FILL && !flySimCheckSpace(d, from)))
    return (FlySimRows){0};
  FlySimRows head = flySimJoin(
      d, flySimResize(d, flySimValue(d, length), flySimShapeOf(d, length).bits, 64, false),
      flySimValue(d, to));
  BlockMove move = {{flySimSpaceOf(to), .alignment = claimedAlignment(call.value, 0)},
                    .source = head.count,
                    .fills = call.variant == FILL,
                    .mayOverlap = call.variant == MOVE};
  if (!move.fills)
    move.from =
        (FlySimAccessForm){flySimSpaceOf(from), .alignment = claimedAlignment(call.value, 1)};
  move.piece = pieceBytes(d->chip, FLY_SIM_ACCESS_BYTES,
                          alignmentAt(move.to.alignment, move.from.alignment));
  flySimEmitEffect(d, runBlockMove, flySimJoin(d, head, flySimValue(d, from)), 0)->data =
      FLY_SIM_KEEP(d, move);
  return (FlySimRows){0};
}

const FlySimIntrinsic flySimMemoryIntrinsics[] = {
    {"memcpy?(.inline)", FLY_SIM_ANY_CHIP, decodeBlockMove, COPY},
    {"memmove", FLY_SIM_ANY_CHIP, decodeBlockMove, MOVE},
    {"memset?(.inline)", FLY_SIM_ANY_CHIP, decodeBlockMove, FILL},
    {"masked.@(load|gather)", FLY_SIM_ANY_CHIP, decodeMasked, false},
    {"masked.@(store|scatter)", FLY_SIM_ANY_CHIP, decodeMasked, true},
    {0},
};
