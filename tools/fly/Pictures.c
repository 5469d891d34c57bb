// The pictures of layouts, swizzles and atoms.

#include "fly/Picture.h"

static FlyPicture emptyPicture(FlyAlgebra *alg, const char *title, int64_t rows, int64_t columns) {
  if (!alg->error && (double)rows * (double)columns > FLY_MAX_CELLS)
    flyRefuse(alg, "%lld x %lld cells are too many to draw; the limit is %d", (long long)rows,
              (long long)columns, FLY_MAX_CELLS);
  if (alg->error)
    return (FlyPicture){title};
  return (FlyPicture){title, rows, columns, FLY_NEW_ARRAY(alg->arena, FlyCell, rows * columns)};
}

FlyPicture flyPictureOfLayout(FlyAlgebra *alg, const FlyFunction *layout, int64_t run) {
  const FlyLayout *plain = layout->plain;
  int64_t size = flySize(alg, plain).value;
  int64_t rows = flyRank(plain) > 1 ? flySize(alg, flyMode(plain, 0)).value : 1;
  FlyPicture picture = emptyPicture(alg, flyFunctionText(alg->arena, layout), size ? rows : 0,
                                    size ? size / rows : 0);
  for (int64_t i = 0; i < picture.rows * picture.columns; ++i) {
    const FlyTuple *offset = flyFunctionApply(alg, layout, flyConstantLeaf(alg, i));
    picture.cells[i] = (FlyCell){flyTupleText(alg->arena, flyTupleExpandBasis(alg, offset)),
                                 flyIsInteger(offset) ? offset->n.value / run : i % rows};
  }
  return picture;
}

// One period, with a cell for each run that stays together.
static FlyPicture pictureOfSwizzle(FlyAlgebra *alg, const FlyFunction *f) {
  FlySwizzle swizzle = f->swizzle;
  const char *title = flyFormat(alg->arena, "%s: where each run of %lld goes",
                                flyFunctionText(alg->arena, f), 1LL << swizzle.base);
  FlyPicture picture =
      emptyPicture(alg, title, (int64_t)1 << swizzle.mask, (int64_t)1 << swizzle.shift);
  for (int64_t i = 0; i < picture.rows * picture.columns; ++i) {
    int64_t run = i % picture.rows * picture.columns + i / picture.rows;
    int64_t offset = flySwizzleConstant(swizzle, run << swizzle.base);
    picture.cells[i] = (FlyCell){flyFormat(alg->arena, "%lld", (long long)offset),
                                 (offset >> swizzle.base) % picture.columns};
  }
  return picture;
}

static const FlyValue *call(FlyAlgebra *alg, FlyOpCode code, FlyValues operands, int attribute) {
  FlyCall c = {alg, &flyOps[code], operands, {{true, attribute}}};
  return flyCallInfer(&c) ? c.results.items[0] : operands.items[0];
}

static int64_t sizeOfTile(FlyAlgebra *alg, const FlyTile *tile) {
  int64_t size = tile->leaf && !tile->leaf->isNone ? flySize(alg, tile->leaf).value : 1;
  for (unsigned i = 0; i < tile->count; ++i)
    size = flyIntMul(alg, flyConstant(size), flyConstant(sizeOfTile(alg, tile->modes[i]))).value;
  return size;
}

// Along M, N or K.
static int64_t extentOfProduct(FlyAlgebra *alg, const FlyValue *mma, unsigned mode) {
  FlyInt atoms = flySize(alg, flyMode(mma->function->plain, mode));
  int64_t covered = flyIntMul(alg, atoms, flyConstant(mma->op->extents[mode])).value;
  int64_t permuted = mode < flyRank(mma->function->plain) && mode < mma->tile->count
                         ? sizeOfTile(alg, mma->tile->modes[mode])
                         : 1;
  return permuted > covered ? permuted : covered;
}

static FlyOwnership ownTile(FlyAlgebra *alg, const FlyValue *tiled, int side) {
  if (tiled->kind == FLY_TILED_MMA)
    return (FlyOwnership){
        extentOfProduct(alg, tiled, side == FLY_MMA_B),
        extentOfProduct(alg, tiled, side == FLY_MMA_C ? 1 : 2),
        flyIntMul(alg, flySize(alg, tiled->function->plain), flyConstant(flyMmaThreads(tiled->op)))
            .value};
  int64_t size = sizeOfTile(alg, tiled->tile);
  int64_t rows = tiled->tile->count > 1 ? sizeOfTile(alg, tiled->tile->modes[0]) : 1;
  if (tiled->tile->count > 2)
    flyRefuse(alg, "only a tile of one or two modes can be drawn");
  return (FlyOwnership){rows, size / rows, flySize(alg, flyMode(tiled->function->plain, 0)).value};
}

FlyOwnership flyOwnershipOf(FlyAlgebra *alg, const FlyValue *v, int side, const FlyLayout *shape) {
  if (v->kind == FLY_MMA_ATOM) {
    const FlyLayout *one = flyConstantLayout(alg, 1, 0);
    const FlyValue *operands[] = {v, flyLayoutValue(alg, flyTuplePad(alg, one, one, 3, false))};
    v = call(alg, FLY_OP_MAKE_TILED_MMA, (FlyValues){operands, 2}, 0);
  }
  FlyOwnership own = ownTile(alg, v, side);
  bool isFlat = v->kind == FLY_TILED_COPY && v->tile->count < 2;
  if (shape) {
    own.rows = flyRank(shape) > 1 ? flySize(alg, flyMode(shape, 0)).value : 1;
    own.columns = flySize(alg, shape).value / own.rows;
  }
  emptyPicture(alg, "", own.rows, own.columns);
  emptyPicture(alg, "", own.threads, 1);
  const FlyLayout *indices = isFlat ? flyConstantLayout(alg, own.rows * own.columns, 1)
                                    : flyPair(alg, flyConstantLayout(alg, own.rows, 1),
                                              flyConstantLayout(alg, own.columns, own.rows));
  const FlyValue *tile = flyViewValue(alg, flyTupleValue(alg, flyConstantLeaf(alg, 0)),
                                      flyPlainFunction(alg, indices));
  FlyOpCode code = v->kind == FLY_TILED_MMA ? FLY_OP_MMA_PARTITION
                   : side                   ? FLY_OP_PARTITION_DST
                                            : FLY_OP_PARTITION_SRC;
  FLY_ARRAY(int64_t) elements = {0};
  for (int64_t thread = 0; thread < own.threads && !alg->error; ++thread) {
    const FlyValue *operands[] = {v, tile, flyTupleValue(alg, flyConstantLeaf(alg, thread))};
    const FlyValue *share = call(alg, code, (FlyValues){operands, 3}, side);
    own.values = alg->error ? 0 : flySize(alg, share->function->plain).value;
    if ((double)own.values * (double)own.threads > 64.0 * FLY_MAX_CELLS)
      flyRefuse(alg, "the threads hold too many values to draw");
    for (int64_t value = 0, offset = -1; value < own.values && !alg->error; ++value) {
      flyLayoutOffsetAt(share->function->plain, value, &offset);
      offset += share->tuple->n.value;
      if (offset < 0 || offset >= own.rows * own.columns)
        flyRefuse(alg, "the threads reach past the %lld x %lld elements", (long long)own.rows,
                  (long long)own.columns);
      FLY_PUSH(alg->arena, elements, offset);
    }
  }
  own.elements = elements.items;
  return alg->error ? (FlyOwnership){0} : own;
}

// Lanes 16 apart often hold neighbouring elements.
static int64_t colourOf(int64_t thread) { return thread + thread / 16 * 3; }

// An element that several threads hold shows the first.
static FlyPicture pictureOfOwners(FlyAlgebra *alg, const char *title, FlyOwnership own) {
  FlyPicture picture = emptyPicture(alg, title, own.rows, own.columns);
  for (int64_t i = 0; picture.cells && i < own.threads * own.values; ++i) {
    FlyCell *cell = &picture.cells[own.elements[i]];
    long long thread = i / own.values, value = i % own.values;
    if (!cell->label)
      *cell = (FlyCell){flyFormat(alg->arena, "T%lld V%lld", thread, value), colourOf(thread)};
  }
  return picture;
}

static FlyPicture pictureOfCopyAtom(FlyAlgebra *alg, const FlyValue *atom) {
  const FlyLayout *from = flyCopyLayout(alg, atom->op, atom->valueBits, false);
  const FlyLayout *to = flyCopyLayout(alg, atom->op, atom->valueBits, true);
  int64_t threads = flySize(alg, flyMode(from, 0)).value, size = flySize(alg, from).value;
  const FlyLayout *receiver = flyLayoutRightInverse(alg, to);
  FlyPicture picture =
      emptyPicture(alg, "who receives each value (across) of each thread's source (down)", threads,
                   size / threads);
  for (int64_t i = 0, element, place; i < picture.rows * picture.columns; ++i)
    if (flyLayoutOffsetAt(from, i, &element) && flyLayoutOffsetAt(receiver, element, &place))
      picture.cells[i] =
          (FlyCell){flyFormat(alg->arena, "T%lld V%lld", (long long)(place % threads),
                              (long long)(place / threads)),
                    colourOf(place % threads)};
  return picture;
}

FlyPictures flyPicturesOf(FlyAlgebra *alg, const FlyValue *v) {
  static const char *const operands[] = {"A (M x K)", "B (N x K)", "C (M x N)"};
  FlyPictures pictures = {0};
  if (v->kind == FLY_SWIZZLE)
    FLY_PUSH(alg->arena, pictures, pictureOfSwizzle(alg, v->function));
  if (v->kind == FLY_LAYOUT || v->kind == FLY_COMPOSED_LAYOUT)
    FLY_PUSH(alg->arena, pictures, flyPictureOfLayout(alg, v->function, 1));
  if (v->kind == FLY_COPY_ATOM && v->op->family != FLY_TDM)
    FLY_PUSH(alg->arena, pictures, pictureOfCopyAtom(alg, v));
  for (int side = 0; side < 3 && (v->kind == FLY_MMA_ATOM || v->kind == FLY_TILED_MMA); ++side)
    FLY_PUSH(alg->arena, pictures,
             pictureOfOwners(alg, operands[side], flyOwnershipOf(alg, v, side, NULL)));
  if (v->kind == FLY_TILED_COPY) {
    FlyOwnership from = flyOwnershipOf(alg, v, 0, NULL), to = flyOwnershipOf(alg, v, 1, NULL);
    bool areSame =
        !from.elements || !to.elements ||
        !memcmp(from.elements, to.elements, sizeof(int64_t) * (size_t)(from.threads * from.values));
    FLY_PUSH(alg->arena, pictures, pictureOfOwners(alg, areSame ? "the tile" : "source", from));
    if (!areSame)
      FLY_PUSH(alg->arena, pictures, pictureOfOwners(alg, "destination", to));
  }
  return alg->error ? (FlyPictures){0} : pictures;
}
