// gfx1250's tensor data mover: each wave describes its own block of the tile and issues it.
//
// Dimensions count from the outermost here, as the atom's fields do. The descriptor counts from the
// innermost.

#include "Transforms/Rocdl/Rocdl.h"

#include <inttypes.h>

enum {
  MAX_RANK = FLY_TDM_MAX_RANK,
  GROUP_COUNT = 4,
  MAX_GROUP_WORDS = 8,
  LARGEST_TILE = FLY_TDM_MAX_EXTENT
};

typedef struct Dimension {
  int64_t size, waves, block;
  MlirValue start;  // of this wave's block; all values here are i64
  MlirValue length; // of the block; less than `block` where the waves overshoot the tile
  MlirValue origin; // where the block is in the global tensor
  MlirValue inBounds, stride;
} Dimension;

typedef struct Transfer {
  FlyConversion *c;
  const FlyAtomOp *op;
  MlirValue atom, global;
  bool loads;
  int64_t elementBytes;
  Dimension dimensions[MAX_RANK];
  MlirValue words[GROUP_COUNT][MAX_GROUP_WORDS];
} Transfer;

static MlirValue constant(Transfer *t, int64_t value) {
  return flyEmitInt(&t->c->builder, 64, value);
}

// Most of a descriptor is constant, and that part should cost no ops.
static MlirValue arith(Transfer *t, FlyArith op, MlirValue x, MlirValue y) {
  int64_t a = 0, b = 0, folded;
  bool knowsX = flyIsConstant(x, &a), knowsY = flyIsConstant(y, &b);
  if (knowsX && knowsY && flyFoldArith(op, a, b, &folded))
    return constant(t, folded);
  bool adds = op == FLY_ADD || op == FLY_XOR;
  if (knowsX && a == 0 && (adds || op == FLY_MUL))
    return adds ? y : x;
  if (knowsY &&
      (op == FLY_MUL || op == FLY_DIV ? b == 1
                                      : b == 0 && (adds || op == FLY_SUB || op == FLY_SHIFT_RIGHT)))
    return x;
  return flyEmitBinary(&t->c->builder, flyArithOpName(op), x, y);
}

static MlirValue withConstant(Transfer *t, FlyArith op, MlirValue x, int64_t y) {
  return arith(t, op, x, constant(t, y));
}

static MlirValue widen(Transfer *t, MlirValue value) {
  int64_t known;
  if (flyIsConstant(value, &known))
    return constant(t, known);
  return flyEmitConversion(&t->c->builder, "arith.extsi", value, flyIntType(&t->c->builder, 64));
}

static MlirValue field(Transfer *t, const char *name, int64_t dimension) {
  if (dimension >= 0)
    name = flyFormat(&t->c->arena, "%s_%" PRId64, name, dimension);
  return widen(t, flyAtomField(t->c, t->atom, name));
}

static MlirValue layoutStride(Transfer *t, unsigned dimension) {
  const FlyTuple *stride = flyMode(flyTypeOf(t->global)->function->plain, dimension)->stride;
  if (stride->isStatic)
    return constant(t, stride->n.value);
  MlirOperation view = flyDefiningOp(t->global);
  MlirOperation layout =
      flyOpIs(view, "fly.make_view") ? flyDefiningOp(flyOperandAt(view, 1)) : view;
  if (!flyOpIs(layout, "fly.make_layout"))
    return (MlirValue){0};
  return widen(t, flyConvertedLeaf(t->c, flyOperandAt(layout, 1), dimension));
}

static MlirValue strideOf(Transfer *t, unsigned dimension) {
  FlyBuilder *b = &t->c->builder;
  MlirValue set = field(t, "stride", dimension), own = layoutStride(t, dimension);
  int64_t known;
  bool isKnown = flyIsConstant(set, &known), unset = isKnown && known == FLY_TDM_UNSET_STRIDE;
  if (unset && !own.ptr)
    flyRefuse(&t->c->alg, "cannot see the run-time stride of mode %u; set stride_%u", dimension,
              dimension);
  if (isKnown || !own.ptr)
    return unset && own.ptr ? own : set;
  return flyEmitSelect(b, flyEmitCompare(b, FLY_EQ, set, constant(t, FLY_TDM_UNSET_STRIDE)), own,
                       set);
}

// A block must be one stretch of LDS, so waves go on to the next dimension only once each has a
// single index of this one.
static void splitAmongWaves(Transfer *t) {
  FlyBuilder *b = &t->c->builder;
  const FlyLayout *tile = flyTypeOf(t->global)->function->plain;
  int64_t left = t->op->warps;
  MlirValue wave = left == 1 ? constant(t, 0)
                             : widen(t, flyCallRocdl(b, "llvm.amdgcn.wave.id", flyIntType(b, 32),
                                                     FLY_NO_VALUES, FLY_NO_NAMED));
  for (unsigned i = 0; i < t->op->rank; ++i) {
    Dimension *d = &t->dimensions[i];
    bool innermost = i + 1 == t->op->rank;
    d->size = flyMode(tile, i)->n.value;
    d->waves = !innermost && flyIsPowerOfTwo(d->size) && d->size < left ? d->size : left;
    d->block = d->size / d->waves + (d->size % d->waves != 0);
    if (d->block < 1 || d->block > LARGEST_TILE)
      flyRefuse(&t->c->alg, "gives a wave %" PRId64 " elements of mode %u, but it takes 1 to %d",
                d->block, i, LARGEST_TILE);
    left /= d->waves;
    MlirValue index = d->waves == 1 ? constant(t, 0) : withConstant(t, FLY_AND, wave, d->waves - 1);
    if (left > 1)
      wave = withConstant(t, FLY_SHIFT_RIGHT, wave, __builtin_ctzll((uint64_t)d->waves));
    d->start = withConstant(t, FLY_MUL, index, d->block);
    d->length = constant(t, d->block);
    if (d->size % d->waves)
      d->length = arith(t, FLY_MIN, d->length, arith(t, FLY_SUB, constant(t, d->size), d->start));
    d->origin = flyIsTensorMap(t->op) ? field(t, "start", i) : d->start;
    d->inBounds = withConstant(t, FLY_MAX, arith(t, FLY_SUB, field(t, "extent", i), d->origin), 0);
    d->stride = innermost ? constant(t, 1) : strideOf(t, i);
  }
}

static void setBits(Transfer *t, int group, int first, int width, MlirValue value) {
  for (int done = 0, count; done < width; done += count) {
    int bit = (first + done) % 32;
    count = width - done < 32 - bit ? width - done : 32 - bit;
    MlirValue part = withConstant(t, FLY_AND, withConstant(t, FLY_SHIFT_RIGHT, value, done),
                                  (int64_t)flyAllBits((unsigned)count));
    MlirValue *word = &t->words[group][(first + done) / 32];
    *word = arith(t, FLY_XOR, *word, withConstant(t, FLY_MUL, part, (int64_t)1 << bit));
  }
}

static void setPadding(Transfer *t, int64_t blockElements) {
  FlyAlgebra *alg = &t->c->alg;
  int64_t interval = t->op->padInterval, amount = t->op->padAmount;
  Dimension *row = &t->dimensions[t->op->rank - 1];
  // The hardware counts the interval from the start of each wave's block.
  if (t->op->warps > 1 && blockElements % interval && interval % blockElements)
    flyRefuse(alg,
              "gives each wave %" PRId64 " elements, which do not line up with the pad interval",
              blockElements);
  if (!t->loads) {
    // Stores ignore padding. Instead each row takes its padding along, as elements out of bounds.
    if (interval != row->size || row->block + amount > LARGEST_TILE)
      flyRefuse(alg, "can store from padded LDS only if each row of the tile is one pad interval");
    row->inBounds = arith(t, FLY_MIN, row->inBounds, row->length);
    if (row->waves == 1)
      row->length = withConstant(t, FLY_ADD, row->length, amount);
    return;
  }
  int64_t intervalBytes = interval * t->elementBytes, amountBytes = amount * t->elementBytes;
  if (intervalBytes < 8 || intervalBytes > 1024 || amountBytes % 4 || amountBytes > 512) {
    flyRefuse(alg,
              "needs a pad interval of 2 to 256 dwords and an amount of 1 to 128 whole dwords");
    return;
  }
  setBits(t, 1, 20, 1, constant(t, 1));
  setBits(t, 1, 22, 3, constant(t, __builtin_ctzll((uint64_t)intervalBytes / 4) - 1));
  setBits(t, 1, 25, 7, constant(t, amountBytes / 4 - 1));
}

static void setAddresses(Transfer *t, MlirValue lds) {
  FlyBuilder *b = &t->c->builder;
  MlirValue globalIndex = constant(t, 0), ldsIndex = globalIndex, runs = constant(t, 1);
  for (Dimension *d = t->dimensions; d != t->dimensions + t->op->rank; ++d) {
    globalIndex = arith(t, FLY_ADD, globalIndex, arith(t, FLY_MUL, d->origin, d->stride));
    ldsIndex = arith(t, FLY_ADD, withConstant(t, FLY_MUL, ldsIndex, d->size), d->start);
    // A wave that is past the tile has a count of 0, and so does nothing.
    if (d->size % d->waves)
      runs = withConstant(
          t, FLY_MAX,
          withConstant(t, FLY_MIN, arith(t, FLY_SUB, constant(t, d->size), d->start), 1), 0);
  }
  if (t->op->padInterval) {
    MlirValue pads = withConstant(t, FLY_DIV, ldsIndex, t->op->padInterval);
    ldsIndex = arith(t, FLY_ADD, ldsIndex, withConstant(t, FLY_MUL, pads, t->op->padAmount));
  }
  MlirValue ldsBase = widen(t, flyEmitConversion(b, "llvm.ptrtoint", lds, flyIntType(b, 32)));
  MlirValue globalBase =
      arith(t, FLY_ADD,
            flyEmitConversion(b, "llvm.ptrtoint", flyConverted(t->c, t->global), flyIntType(b, 64)),
            field(t, "imm_offset", -1));
  setBits(t, 0, 0, 2, runs);
  setBits(t, 0, 32, 32,
          arith(t, FLY_ADD, ldsBase, withConstant(t, FLY_MUL, ldsIndex, t->elementBytes)));
  setBits(t, 0, 64, 57,
          arith(t, FLY_ADD, globalBase, withConstant(t, FLY_MUL, globalIndex, t->elementBytes)));
  setBits(t, 0, 126, 2, constant(t, 2));
}

static void setDimensions(Transfer *t) {
  // From the innermost dimension on, which has no stride: {group, first bit} of each field.
  static const struct {
    int extent[2], tile[2], stride[2];
  } places[MAX_RANK] = {{{1, 48}, {1, 112}},
                        {{1, 80}, {1, 128}, {1, 160}},
                        {{2, 0}, {1, 144}, {1, 208}},
                        {{2, 32}, {2, 112}, {2, 64}},
                        {{3, 48}, {3, 80}, {3, 0}}};
  for (int64_t i = 0; i < t->op->rank; ++i) {
    const Dimension *d = &t->dimensions[t->op->rank - 1 - i];
    setBits(t, places[i].extent[0], places[i].extent[1], 32, d->inBounds);
    setBits(t, places[i].tile[0], places[i].tile[1], 16, d->length);
    if (i > 0)
      setBits(t, places[i].stride[0], places[i].stride[1], 48, d->stride);
  }
}

static MlirValue groupVector(Transfer *t, int group) {
  FlyBuilder *b = &t->c->builder;
  FlyValueList words = {t->words[group], group == 1 ? 8 : 4};
  int64_t known;
  FLY_FOR_EACH (word, words)
    *word = flyIsConstant(*word, &known)
                ? flyEmitInt(b, 32, known)
                : flyEmitConversion(b, "arith.trunci", *word, flyIntType(b, 32));
  return flyEmitConcat(b, words);
}

void flyConvertTdm(FlyConversion *c, MlirValue atom, MlirValue source, MlirValue destination) {
  bool loads = flyTypeOf(source)->address.space == FLY_GLOBAL;
  Transfer t = {c,     flyTypeOf(atom)->op,
                atom,  loads ? source : destination,
                loads, flyTypeOf(source)->number.bits / 8};
  for (int group = 0; group < GROUP_COUNT; ++group)
    for (int i = 0; i < MAX_GROUP_WORDS; ++i)
      t.words[group][i] = constant(&t, 0);
  splitAmongWaves(&t);
  FlyInt blockElements = flyConstant(1);
  for (int64_t i = 0; i < t.op->rank; ++i)
    blockElements = flyIntMul(&c->alg, blockElements, flyConstant(t.dimensions[i].block));
  if (c->alg.error)
    return;
  if (t.op->padInterval)
    setPadding(&t, blockElements.value);
  setAddresses(&t, flyConverted(c, loads ? destination : source));
  setDimensions(&t);
  if (loads)
    setBits(&t, 1, 0, 16, field(&t, "workgroup_mask", -1));
  setBits(&t, 1, 16, 2, constant(&t, __builtin_ctzll((uint64_t)t.elementBytes)));
  setBits(&t, 1, 18, 1, constant(&t, t.op->barrier));
  setBits(&t, 1, 21, 1, constant(&t, t.op->timeout));

  MlirValue groups[GROUP_COUNT];
  for (int group = 0; group < GROUP_COUNT; ++group)
    groups[group] = groupVector(&t, group);
  flyCallRocdl(&c->builder, loads ? "tensor.load.to.lds" : "tensor.store.from.lds", FLY_NO_TYPE,
               (FlyValueList){groups, GROUP_COUNT},
               FLY_NAMED({"cachePolicy", flyIntAttr(&c->builder, 32, t.op->cache)}));
}
