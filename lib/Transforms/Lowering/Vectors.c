// Registers, and loads and stores of whole tensors, in the widest pieces that provably lie
// together.

#include "Transforms/Lowering/Lowering.h"

const FlyValue *flyLowerAllocation(FlyMaterializer *m, const FlyValue *memref) {
  FlyBuilder *b = &m->builder;
  int64_t size = flyLayoutKnownSpan(memref->function->plain) + 1;
  MlirNamedAttribute entry = {mlirIdentifierGet(b->context, flyStringRef("allocSize")),
                              flyIntAttr(b, 64, size)};
  FlyValue allocated = *memref;
  allocated.handle =
      flyEmit(b, "fly.make_ptr", flyValueType(b, flyIteratorOf(&m->alg, memref)), FLY_NO_VALUES,
              FLY_NAMED({"dictAttrs", mlirDictionaryAttrGet(b->context, 1, &entry)}))
          .ptr;
  return flyValueKeep(&m->alg, allocated);
}

MlirValue flyLowerLoad(FlyMaterializer *m, const FlyValue *pointer, FlyNumber type) {
  MlirValue address = flyMaterializeAddress(m, pointer);
  return flyEmit(&m->builder, "fly.ptr.load", flyNumberType(&m->builder, type), FLY_VALUES(address),
                 FLY_NO_NAMED);
}

void flyLowerStore(FlyMaterializer *m, const FlyValue *pointer, MlirValue value) {
  MlirValue address = flyMaterializeAddress(m, pointer);
  flyEmit(&m->builder, "fly.ptr.store", FLY_NO_TYPE, FLY_VALUES(value, address), FLY_NO_NAMED);
}

typedef struct Piece {
  const FlyValue *pointer;
  int64_t count;
} Piece;

typedef struct Pieces {
  FLY_ARRAY(Piece) list;
  int64_t *elements; // for each element of the pieces in turn, its colex index in the tensor
} Pieces;

// A layout from a running count to the colex index, which visits consecutive offsets first. `run`
// is how many of those there are.
static const FlyLayout *visitingOrder(FlyAlgebra *alg, const FlyLayout *layout, int64_t *run) {
  FlyModes leaves = flyLeaves(alg, layout), order = {0};
  FlyModes steps = flyLeaves(alg, flyLayoutCompact(alg, layout));
  *run = 1;
  for (size_t i = 0; i < leaves.count; ++i) {
    if (!steps.items[i] || leaves.items[i]->n.value == 1 || !flyStrideIs(leaves.items[i], *run))
      continue;
    *run *= leaves.items[i]->n.value;
    FLY_PUSH(alg->arena, order, steps.items[i]);
    steps.items[i] = NULL;
    i = (size_t)-1;
  }
  FLY_FOR_EACH (step, steps)
    if (*step)
      FLY_PUSH(alg->arena, order, *step);
  return flyTuple(alg, order);
}

// An access under a pointer's swizzle must be a power of two bytes within one aligned run.
static int64_t withinSwizzledRun(const FlyValue *pointer, int64_t count) {
  const FlyAddress *address = &pointer->address;
  if (address->swizzle.mask == 0)
    return count;
  int64_t bytes = flyGcd(address->alignment, (int64_t)1 << address->swizzle.base);
  int64_t most = 8 * bytes / flyMemoryBits(pointer->number);
  while (most > count)
    most /= 2;
  return most ? most : 1;
}

static Pieces cutIntoPieces(FlyMaterializer *m, const FlyValue *tensor, int64_t size) {
  FlyAlgebra *alg = &m->alg;
  const FlyFunction *f = tensor->function;
  const FlyValue *base = flyIteratorOf(alg, tensor);
  int64_t run;
  const FlyLayout *order = visitingOrder(alg, f->plain, &run);
  Pieces pieces = {.elements = FLY_NEW_ARRAY(alg->arena, int64_t, size)};
  for (int64_t i = 0; i < size; ++i)
    pieces.elements[i] = flyLayoutApply(alg, order, flyConstantLeaf(alg, i))->n.value;
  for (int64_t i = 0; i < size && !alg->error;) {
    const FlyTuple *index = flyLayoutApply(alg, f->plain, flyConstantLeaf(alg, pieces.elements[i]));
    const FlyValue *pointer = flyValueAdvance(alg, base, flyFunctionAfterPlain(alg, f, index));
    int64_t count = flyIsInteger(index) ? flyFunctionRun(alg, f, index->n, run - i % run) : 1;
    count = withinSwizzledRun(pointer, count);
    FLY_PUSH(alg->arena, pieces.list, {pointer, count});
    i += count;
  }
  return pieces;
}

static MlirValue gatherCoordinates(FlyMaterializer *m, const FlyValue *tensor, FlyNumber type) {
  FlyValueList elements = {0};
  for (int64_t i = 0; i < type.lanes; ++i) {
    const FlyValue *element = flyElementAt(&m->alg, tensor, flyConstantLeaf(&m->alg, i));
    FLY_PUSH(&m->arena, elements, flyMaterializeInt(m, element->tuple->n, type.bits));
  }
  return flyEmitConcat(&m->builder, elements);
}

MlirValue flyLowerLoadVector(FlyMaterializer *m, const FlyValue *tensor, FlyNumber type) {
  if (tensor->kind == FLY_COORD_TENSOR)
    return gatherCoordinates(m, tensor, type);
  Pieces pieces = cutIntoPieces(m, tensor, type.lanes);
  if (m->alg.error)
    return flyEmitPoison(&m->builder, flyNumberType(&m->builder, type));
  FlyValueList loaded = {0};
  FLY_FOR_EACH (piece, pieces.list)
    FLY_PUSH(&m->arena, loaded, flyLowerLoad(m, piece->pointer, flyRunOf(type, piece->count)));
  int64_t *sources = FLY_NEW_ARRAY(&m->arena, int64_t, type.lanes);
  for (int64_t i = 0; i < type.lanes; ++i)
    sources[pieces.elements[i]] = i;
  return flyEmitPermute(&m->builder, flyEmitConcat(&m->builder, loaded), sources, type.lanes);
}

void flyLowerStoreVector(FlyMaterializer *m, const FlyValue *tensor, MlirValue value) {
  int64_t size = flyNumberOf(value).lanes, first = 0;
  Pieces pieces = cutIntoPieces(m, tensor, size);
  if (m->alg.error)
    return;
  value = flyEmitPermute(&m->builder, value, pieces.elements, size);
  FLY_FOR_EACH (piece, pieces.list) {
    flyLowerStore(m, piece->pointer, flyEmitSlice(&m->builder, value, first, piece->count));
    first += piece->count;
  }
}
