// fly-convert-atom-call-to-ssa-form: atom calls take and give their registers as values, with
// fly.ptr.load before and fly.ptr.store after. Promotion then sees nothing but loads and stores.

#include "Dialect/Calls.h"
#include "Transforms/Common/Builder.h"

typedef struct Converter {
  FlyBuilder builder;
  FlyMap runs; // from a memref type to the type of its value, or to itself if it has none
} Converter;

static MlirValue pointerOf(MlirValue memref) {
  MlirOperation view = flyDefiningOp(memref);
  return flyOpIs(view, "fly.make_view") ? flyOperandAt(view, 0) : (MlirValue){0};
}

// The type of the value that the operand can be passed as; null if it has to stay a memref.
static MlirType valueTypeOf(Converter *c, MlirValue memref) {
  const FlyValue *v = flyTypeOf(memref);
  if (v->address.space != FLY_REGISTER || !pointerOf(memref).ptr)
    return FLY_NO_TYPE;
  MlirType own = mlirValueGetType(memref), type = {flyMapGet(&c->runs, flyPointerKey(own.ptr))};
  if (!type.ptr) {
    FlyAlgebra alg = {c->builder.arena};
    int64_t size = flySize(&alg, v->function->plain).value;
    bool eligible = flyIsContiguous(&alg, v) && size >= 1 && size <= FLY_MAX_LANES;
    type = eligible ? flyNumberType(&c->builder, flyRunOf(flyStorageOf(v->number), size)) : own;
    flyMapSet(c->builder.arena, &c->runs, flyPointerKey(own.ptr), type.ptr);
  }
  return type.ptr == own.ptr ? FLY_NO_TYPE : type;
}

// The operand as a value if `type` is given, else as it is.
static MlirValue load(Converter *c, MlirValue memref, MlirType type) {
  if (!type.ptr)
    return memref;
  return flyEmitConversion(&c->builder, "fly.ptr.load", pointerOf(memref), type);
}

static void store(Converter *c, MlirValue value, MlirValue memref) {
  if (value.ptr)
    flyEmit(&c->builder, "fly.ptr.store", FLY_NO_TYPE, FLY_VALUES(value, pointerOf(memref)),
            FLY_NO_NAMED);
}

static bool convertCopy(Converter *c, MlirOperation op) {
  FlyBuilder *b = &c->builder;
  MlirValue source = flyOperandAt(op, 1), destination = flyOperandAt(op, 2);
  MlirValue predicate = mlirOperationGetNumOperands(op) > 3 ? flyOperandAt(op, 3) : (MlirValue){0};
  MlirType sourceType = valueTypeOf(c, source), resultType = valueTypeOf(c, destination);
  bool predicateInRegisters = predicate.ptr && flyTypeOf(predicate)->address.space == FLY_REGISTER;
  if ((!sourceType.ptr && !resultType.ptr && !predicateInRegisters) ||
      (predicate.ptr && !pointerOf(predicate).ptr))
    return false;

  // A register destination is an operand only as what a false predicate leaves.
  bool hasDestination = !resultType.ptr || predicate.ptr;
  FlyValueList operands = {0};
  FLY_PUSH(b->arena, operands, flyOperandAt(op, 0));
  FLY_PUSH(b->arena, operands, load(c, source, sourceType));
  if (hasDestination)
    FLY_PUSH(b->arena, operands, load(c, destination, resultType));
  if (predicate.ptr)
    FLY_PUSH(b->arena, operands, load(c, predicate, flyIntType(b, 1)));
  const int32_t segments[] = {1, 1, hasDestination, predicate.ptr != NULL};
  store(c,
        flyEmit(b, "fly.copy_atom_call_ssa", resultType, operands,
                FLY_NAMED({"operandSegmentSizes", mlirDenseI32ArrayGet(b->context, 4, segments)})),
        destination);
  return true;
}

static bool convertMma(Converter *c, MlirOperation op) {
  MlirType types[5] = {0};
  bool any = false;
  for (intptr_t i = 1; i < 5; ++i) {
    types[i] = valueTypeOf(c, flyOperandAt(op, i));
    any |= types[i].ptr != NULL;
  }
  // Layout lowering takes scales off a call.
  if (!any || mlirOperationGetNumOperands(op) > 5)
    return false;
  MlirValue values[5] = {flyOperandAt(op, 0)};
  FlyValueList operands = {values, 1};
  for (intptr_t i = types[1].ptr ? 2 : 1; i < 5; ++i)
    values[operands.count++] = load(c, flyOperandAt(op, i), types[i]);
  store(c, flyEmit(&c->builder, "fly.mma_atom_call_ssa", types[1], operands, FLY_NO_NAMED),
        flyOperandAt(op, 1));
  return true;
}

bool flyRunAtomCallToSsa(MlirOperation root) {
  FlyArena arena = {0};
  Converter c = {flyBuilder(&arena, root)};
  FlyOpList ops = flyOpsIn(&arena, root);
  FLY_FOR_EACH (op, ops) {
    bool copies = flyOpIs(*op, "fly.copy_atom_call");
    if (!copies && !flyOpIs(*op, "fly.mma_atom_call"))
      continue;
    flyInsertBefore(&c.builder, *op);
    if (copies ? convertCopy(&c, *op) : convertMma(&c, *op))
      mlirOperationDestroy(*op);
  }
  flyEraseDeadOps(&arena, root);
  flyArenaRelease(&arena);
  return true;
}
