// Rules of the tdm atoms that know a whole global tensor, and are given coordinates into it.
//
// The descriptor's dimensions are the tensor's leaves, in the order in which LDS holds the tile.

#include "Dialect/Calls.h"
#include "Dialect/Rules.h"

enum { WARPS, CHECKS_BOUNDS, CACHE, BARRIER }; // the attributes

static const FlyTuple *basis(FlyAlgebra *alg, int64_t scale, int64_t index) {
  int32_t *path = FLY_NEW(alg->arena, int32_t);
  *path = (int32_t)index;
  return flyBasisLeaf(alg, flyConstant(scale), (FlyPath){path, 1});
}

// From a place in LDS, not counting the padding, to the index in the tile. Finds the padding.
static const FlyLayout *ldsOrder(FlyAlgebra *alg, const FlyLayout *lds, FlyAtomOp *op) {
  FlyModes leaves = flyLeaves(alg, lds);
  FlyModes indices = flyLeaves(alg, flyLayoutCompact(alg, lds)), order = {0};
  int64_t size = flySize(alg, lds).value;
  for (int64_t count = 1, offset = 1; count < size && !alg->error;) {
    size_t next = leaves.count;
    for (size_t i = 0; i < leaves.count; ++i) {
      int64_t stride = leaves.items[i]->stride->n.value;
      if (leaves.items[i]->n.value > 1 && stride >= offset &&
          (next == leaves.count || stride < leaves.items[next]->stride->n.value))
        next = i;
    }
    const FlyLayout *leaf = next < leaves.count ? leaves.items[next] : NULL;
    bool skips = leaf && !flyStrideIs(leaf, offset);
    if (!leaf || !flyIsInteger(leaf->stride) || (skips && (op->padInterval || count == 1))) {
      flyRefuse(alg, "the LDS layout %s must be dense, but for one regular padding",
                flyTupleText(alg->arena, lds));
      break;
    }
    if (skips) {
      op->padInterval = count;
      op->padAmount = leaf->stride->n.value - offset;
    }
    FLY_PUSH(alg->arena, order, indices.items[next]);
    count *= leaf->n.value;
    offset = flyIntMul(alg, leaf->n, leaf->stride->n).value;
  }
  return order.count ? flyTuple(alg, order) : flyConstantLayout(alg, 1, 0);
}

// From an index in the tile to a coordinate for each leaf of the tensor.
static const FlyLayout *tileCoordinates(FlyAlgebra *alg, const FlyLayout *tensor,
                                        const FlyTile *tile) {
  FlyModes leaves = flyLeaves(alg, tensor), units = {0};
  for (size_t i = 0; i < leaves.count; ++i)
    FLY_PUSH(alg->arena, units, flyLayoutLeaf(alg, leaves.items[i]->n, basis(alg, 1, (int64_t)i)));
  const FlyLayout *all = flyLayoutComposeTile(alg, flyTupleWithLeaves(alg, tensor, units), tile);
  return tile->count && tile->count < flyRank(all) ? flyTupleTake(alg, all, 0, tile->count) : all;
}

typedef struct Planner {
  FlyAlgebra *alg;
  FlyModes leaves; // of the tensor
  FlyTensorMap map;
  int64_t rank, box[FLY_TDM_MAX_RANK];
  struct {
    int64_t dimension, scale; // a scale of 0 for a leaf that is in no dimension
  } places[FLY_TDM_MAX_RANK];
} Planner;

// A leaf of the tile joins the dimension before it if it goes on in memory where that one's box
// ends.
static void addLeaf(Planner *p, size_t index, int64_t box) {
  FlyAlgebra *alg = p->alg;
  const FlyLayout *leaf = p->leaves.items[index];
  int64_t last = p->rank - 1, scale = 1;
  if (p->rank && box > 1 && flyIntIsStatic(p->map.strides[last]) &&
      p->box[last] * box <= FLY_TDM_MAX_EXTENT &&
      flyStrideIs(leaf, flyIntMul(alg, flyConstant(p->box[last]), p->map.strides[last]).value)) {
    scale = p->box[last];
    p->box[last] *= box;
    // Up to the tensor's last element, even if its rows are shorter than the box.
    FlyInt rows = flyIntArith(alg, FLY_SUB, flyIntWiden(alg, leaf->n), flyConstant(1));
    p->map.extents[last] =
        flyIntAdd(alg, p->map.extents[last], flyIntMul(alg, rows, flyConstant(scale)));
  } else {
    last = p->rank++;
    p->box[last] = box;
    p->map.extents[last] = leaf->n;
    p->map.strides[last] = leaf->stride->n;
  }
  p->places[index].dimension = last;
  p->places[index].scale = scale;
}

// One transfer goes on for as long as LDS starts on leaves that it has not seen.
static void findDimensions(Planner *p, const FlyLayout *walk) {
  FlyModes steps = flyLeaves(p->alg, walk);
  FLY_FOR_EACH (step, steps) {
    const FlyTuple *stride = (*step)->stride;
    if (!stride->basis.length || !flyIntIs(stride->n, 1) ||
        p->places[stride->basis.indices[0]].scale)
      break;
    if ((*step)->n.value > FLY_TDM_MAX_EXTENT)
      flyRefuse(p->alg, "a side of the tile may have %d elements at most", FLY_TDM_MAX_EXTENT);
    else
      addLeaf(p, (size_t)stride->basis.indices[0], (*step)->n.value);
  }
  if (!p->rank || !flyIntIs(p->map.strides[0], 1))
    flyRefuse(p->alg, "what is contiguous in LDS must have stride 1 in the global tensor");
  for (size_t i = 0; i < p->leaves.count && !p->alg->error; ++i)
    if (!p->places[i].scale && !flyIntIs(p->leaves.items[i]->n, 1))
      addLeaf(p, i, 1);
}

// Each wave takes one stretch of LDS.
static void shareAmongWaves(Planner *p, int64_t waves) {
  for (int64_t i = p->rank - 1; i >= 0 && waves > 1; --i) {
    int64_t parts = flyGcd(p->box[i], waves);
    p->box[i] /= parts;
    waves /= parts;
    if (p->box[i] > 1)
      break;
  }
  if (waves != 1)
    flyRefuse(p->alg, "numWarps must split the tile into equal boxes");
}

static bool checkOperands(FlyAlgebra *alg, const FlyValue *tensor, const FlyLayout *lds) {
  if (tensor->address.space != FLY_GLOBAL || tensor->address.swizzle.mask)
    return flyRefuse(alg, "needs a global tensor with no swizzle");
  if (flyCheckPlain(alg, tensor) && tensor->function->plain->leaves > FLY_TDM_MAX_RANK)
    return flyRefuse(alg, "the tensor may have %d leaves at most", FLY_TDM_MAX_RANK);
  return !alg->error && (lds->isStatic || flyRefuse(alg, "needs a static LDS layout"));
}

FlyTensorMap flyPlanTensorMap(FlyCall *call) {
  FlyAlgebra *alg = call->alg;
  const FlyValue *tensor = flyOperand(call, 0);
  const FlyLayout *lds = flyOperand(call, 1)->function->plain, *global = tensor->function->plain;
  const FlyAttribute *attributes = call->attributes;
  if (!checkOperands(alg, tensor, lds))
    return (FlyTensorMap){0};
  FlyAtomOp *op = FLY_NEW(alg->arena, FlyAtomOp);
  *op = (FlyAtomOp){call->op->variant, .cache = attributes[CACHE].integer,
                    .element = tensor->number, .barrier = attributes[BARRIER].integer};
  if (op->cache < 0)
    flyRefuse(alg, "cacheModifier must not be negative");
  const FlyLayout *tile = tileCoordinates(alg, global, flyOperand(call, 2)->tile);
  if (!flyIntIs(flySize(alg, tile), flySize(alg, lds).value))
    flyRefuse(alg, "the tile and the LDS layout must have one static size");
  const FlyLayout *order = ldsOrder(alg, lds, op);
  const FlyLayout *walk = flyLayoutCoalesce(alg, flyLayoutCompose(alg, tile, order), NULL);
  Planner p = {alg, flyLeaves(alg, global)};
  if (!alg->error)
    findDimensions(&p, walk);
  shareAmongWaves(&p, attributes[WARPS].present ? attributes[WARPS].integer : 1);
  if (alg->error)
    return (FlyTensorMap){0};

  // The type counts dimensions from the outermost, and coordinates from the innermost.
  FlyModes dimensions = {0}, strides = {0}, origin = {0};
  for (size_t i = 0; i < p.leaves.count; ++i) {
    int64_t scale = p.places[i].scale, dimension = p.places[i].dimension;
    const FlyTuple *zero = flyConstantLeaf(alg, 0);
    FLY_PUSH(alg->arena, dimensions, scale ? basis(alg, scale, p.rank - 1 - dimension) : zero);
    FLY_PUSH(alg->arena, strides, scale ? basis(alg, scale, dimension) : zero);
  }
  for (op->rank = 0; op->rank < p.rank; ++op->rank) {
    op->box[op->rank] = p.box[p.rank - 1 - op->rank];
    FLY_PUSH(alg->arena, origin, flyConstantLeaf(alg, 0));
  }
  const FlyTuple *shape = flyLayoutShape(alg, global);
  op->dimensions = flyTupleWithLeaves(alg, shape, dimensions);
  flyFinishTensorMap(alg, op);
  p.map.atom =
      flyValueKeep(alg, (FlyValue){FLY_COPY_ATOM, .op = op, .valueBits = op->element.bits});
  p.map.coordinates = flyViewValue(
      alg, flyTupleValue(alg, flyTuple(alg, origin)),
      flyPlainFunction(alg, flyLayout(alg, shape, flyTupleWithLeaves(alg, shape, strides))));
  p.map.checksBounds = !attributes[CHECKS_BOUNDS].present || attributes[CHECKS_BOUNDS].integer;
  return p.map;
}

void flyRuleMakeTensorMap(FlyCall *call) {
  FlyTensorMap map = flyPlanTensorMap(call);
  if (call->alg->error)
    return;
  flyReturn(call, map.atom);
  flyReturn(call, map.coordinates);
}

// Whether the tensor's first elements, as many as `expected` has, lie as that says.
static bool startsLike(FlyAlgebra *alg, const FlyValue *tensor, const FlyLayout *expected) {
  FlyAlgebra trial = {alg->arena};
  const FlyLayout *first =
      flyLayoutCompose(&trial, tensor->function->plain,
                       flyConstantLayout(&trial, flySize(&trial, expected).value, 1));
  return flyTupleSame(flyLayoutCoalesce(&trial, first, NULL),
                      flyLayoutCoalesce(&trial, expected, NULL)) &&
         !trial.error;
}

FlyCopyPlan flyPlanTensorMapCopy(FlyCall *call) {
  FlyAlgebra *alg = call->alg;
  const FlyAtomOp *op = flyOperand(call, 0)->op;
  bool loads = op->family == FLY_TENSOR_LOAD;
  FlyCopyPlan plan = {0, op->bits / op->element.bits, flyOperand(call, 1), flyOperand(call, 2)};
  const FlyValue *coordinates = loads ? plan.source : plan.destination;
  const FlyValue *lds = loads ? plan.destination : plan.source;
  if (coordinates->kind != FLY_COORD_TENSOR || lds->kind != FLY_MEMREF ||
      lds->address.space != FLY_SHARED || call->operands.count > 3) {
    flyRefuse(alg, "this atom copies %s, with no predicate",
              loads ? "from a coordinate tensor to shared" : "from shared to a coordinate tensor");
    return plan;
  }
  FlyModes box = {0};
  for (int64_t i = 0; i < op->rank; ++i)
    FLY_PUSH(alg->arena, box,
             flyLayoutLeaf(alg, flyConstant(op->box[op->rank - 1 - i]), basis(alg, 1, i)));
  int64_t run = op->padInterval ? op->padInterval : plan.width;
  const FlyLayout *rows = flyPair(alg, flyConstantLayout(alg, run, 1),
                                  flyConstantLayout(alg, plan.width / run, run + op->padAmount));
  FlyInt size = flySize(alg, lds->function->plain);
  if (!flyCheckPlain(alg, lds) || !flyCheckPlain(alg, coordinates))
    return plan;
  if (!flyIntIsStatic(size) || size.value % plan.width ||
      size.value / plan.width > FLY_MAX_UNROLLED ||
      !flyIntIs(flySize(alg, coordinates->function->plain), size.value))
    flyRefuse(alg, "both sides must be the same static number of boxes, %d at most",
              FLY_MAX_UNROLLED);
  else if (!startsLike(alg, coordinates, flyTuple(alg, box)) || !startsLike(alg, lds, rows))
    flyRefuse(alg, "each call needs the coordinates %s, and LDS laid out as %s",
              flyTupleText(alg->arena, flyTuple(alg, box)), flyTupleText(alg->arena, rows));
  else if (!flyNumberSame(lds->number, op->element) || lds->address.swizzle.mask)
    flyRefuse(alg, "needs LDS of %s with no swizzle", flyNumberText(alg->arena, op->element));
  else if (coordinates->tuple->count != op->rank || coordinates->tuple->leaves != op->rank)
    flyRefuse(alg, "needs coordinates with one integer for each of the atom's dimensions");
  else
    plan.calls = size.value / plan.width;
  return plan;
}
