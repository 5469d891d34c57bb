#include "Transforms/Common/Materialize.h"

enum { LARGEST_DIVISOR = 1 << 30 };

void flyMaterializerInit(FlyMaterializer *m, MlirOperation root) {
  *m = (FlyMaterializer){0};
  m->builder = flyBuilder(&m->arena, root);
  flySymbolicInit(&m->symbolic, &m->arena);
  m->alg = (FlyAlgebra){&m->arena, &m->symbolic.emitter};
  m->known.arena = &m->arena;
}

FlyInt flyImportInt(FlyMaterializer *m, MlirValue value) {
  unsigned width = flyNumberOf(value).bits;
  FlyKnown known = flyKnownOf(&m->known, value);
  return (FlyInt){1, width,
                  known.isConstant ? flyExprConstant(&m->symbolic, known.constant, width)
                                   : flyExprInput(&m->symbolic, value.ptr, width, known.bits)};
}

static MlirValue madeInScope(FlyMaterializer *m, FlyKey key) {
  MlirValue value = {flyMapGet(&m->made, key)};
  bool usable = value.ptr && flyBlockReaches(mlirOperationGetBlock(mlirOpResultGetOwner(value)),
                                             m->builder.block);
  return usable ? value : (MlirValue){0};
}

static MlirValue remember(FlyMaterializer *m, FlyKey key, MlirValue value) {
  flyMapSet(&m->arena, &m->made, key, value.ptr);
  return value;
}

// Null if the expression has to be emitted first.
static MlirValue available(FlyMaterializer *m, const FlyExpr *e) {
  if (e->kind == FLY_EXPR_CONSTANT)
    return flyEmitInt(&m->builder, e->width, e->constant);
  return e->kind == FLY_EXPR_INPUT ? (MlirValue){e->input} : madeInScope(m, flyPointerKey(e));
}

static MlirValue emitExpr(FlyBuilder *b, const FlyExpr *e, MlirValue lhs, MlirValue rhs) {
  if (e->kind == FLY_EXPR_EXTEND)
    return flyEmitConversion(b, e->lhs->width == 1 ? "arith.extui" : "arith.extsi", lhs,
                             flyIntType(b, e->width));
  if (e->op == FLY_LESS || e->op == FLY_EQUAL)
    return flyEmitCompare(b, e->op == FLY_LESS ? FLY_SLT : FLY_EQ, lhs, rhs);
  return flyEmitBinary(b, flyArithOpName(e->op), lhs, rhs);
}

// Not recursive, since a chain of ops makes an expression as deep as it is long.
static MlirValue materializeExpr(FlyMaterializer *m, const FlyExpr *root) {
  MlirValue value = available(m, root);
  FLY_ARRAY(const FlyExpr *) pending = {0};
  if (!value.ptr)
    FLY_PUSH(&m->arena, pending, root);
  while (pending.count) {
    const FlyExpr *e = pending.items[pending.count - 1];
    MlirValue lhs = available(m, e->lhs), rhs = e->rhs ? available(m, e->rhs) : lhs;
    if (lhs.ptr && rhs.ptr) {
      value = remember(m, flyPointerKey(e), emitExpr(&m->builder, e, lhs, rhs));
      --pending.count;
    } else {
      FLY_PUSH(&m->arena, pending, lhs.ptr ? e->rhs : e->lhs);
    }
  }
  return value;
}

MlirValue flyMaterializeInt(FlyMaterializer *m, FlyInt n, unsigned bits) {
  const FlyExpr *e = flyExprOf(&m->symbolic, n, bits);
  if (e->kind == FLY_EXPR_CONSTANT)
    return flyEmitInt(&m->builder, bits, e->constant);
  return flyEmitConversion(&m->builder, "arith.trunci", materializeExpr(m, e),
                           flyIntType(&m->builder, bits));
}

// The result type tells the constructors apart, so it and two operands make the key.
static MlirValue construct(FlyMaterializer *m, const char *name, MlirType type,
                           FlyValueList operands) {
  FlyKey key = {{(uintptr_t)type.ptr}};
  for (size_t i = 0; i < operands.count && i < 2; ++i)
    key.words[i + 1] = (uintptr_t)operands.items[i].ptr;
  MlirValue value = operands.count <= 2 ? madeInScope(m, key) : (MlirValue){0};
  return value.ptr ? value
                   : remember(m, key, flyEmit(&m->builder, name, type, operands, FLY_NO_NAMED));
}

static MlirValue constructValue(FlyMaterializer *m, const char *name, const FlyValue *v,
                                FlyValueList operands) {
  return construct(m, name, flyValueType(&m->builder, v), operands);
}

static MlirValue materializeTuple(FlyMaterializer *m, const FlyTuple *tuple) {
  FlyValueList operands = {0};
  FlyModes leaves = tuple->isStatic ? (FlyModes){0} : flyLeaves(&m->alg, tuple);
  FLY_FOR_EACH (leaf, leaves)
    if (!(*leaf)->isStatic)
      FLY_PUSH(&m->arena, operands, flyMaterializeInt(m, (*leaf)->n, (*leaf)->n.width));
  return constructValue(m, "fly.make_int_tuple", flyTupleValue(&m->alg, tuple), operands);
}

static MlirValue materializeFunction(FlyMaterializer *m, const FlyFunction *f) {
  const FlyValue *v = flyFunctionValue(&m->alg, f);
  if (f->kind == FLY_PLAIN_FUNCTION) {
    MlirValue shape = materializeTuple(m, flyLayoutShape(&m->alg, f->plain));
    MlirValue stride = materializeTuple(m, flyLayoutStride(&m->alg, f->plain));
    return constructValue(m, "fly.make_layout", v, FLY_VALUES(shape, stride));
  }
  if (f->kind != FLY_COMPOSED_FUNCTION)
    return constructValue(m, "fly.static", v, FLY_NO_VALUES);
  MlirValue inner = materializeFunction(m, f->inner), offset = materializeTuple(m, f->offset);
  MlirValue outer = materializeFunction(m, f->outer);
  return constructValue(m, "fly.make_composed_layout", v, FLY_VALUES(inner, offset, outer));
}

// Unrolled code asks for the same few types over and over, and making one means printing it.
enum { OFFSET_TYPE = 1, MOVED_POINTER_TYPE, RUN_TYPE };

static MlirType knownType(FlyMaterializer *m, FlyKey key) {
  return (MlirType){flyMapGet(&m->types, key)};
}

static MlirType keepType(FlyMaterializer *m, FlyKey key, const FlyValue *v) {
  MlirType type = flyValueType(&m->builder, v);
  flyMapSet(&m->arena, &m->types, key, type.ptr);
  return type;
}

static MlirValue addOffset(FlyMaterializer *m, MlirValue pointer, FlyInt offset,
                           FlyValueList operands) {
  FlyKey key = {{OFFSET_TYPE, offset.width, (uint64_t)offset.value}};
  MlirType offsetType = knownType(m, key);
  if (!offsetType.ptr)
    offsetType = keepType(m, key, flyTupleValue(&m->alg, flyLeaf(&m->alg, offset)));
  key = (FlyKey){
      {MOVED_POINTER_TYPE, (uintptr_t)mlirValueGetType(pointer).ptr, (uint64_t)offset.value}};
  MlirType type = knownType(m, key);
  if (!type.ptr)
    type = keepType(
        m, key,
        flyValueAdvance(&(FlyAlgebra){&m->arena}, flyTypeOf(pointer), flyLeaf(&m->alg, offset)));
  MlirValue tuple = construct(m, "fly.make_int_tuple", offsetType, operands);
  return construct(m, "fly.add_offset", type, FLY_VALUES(pointer, tuple));
}

static MlirValue recast(FlyMaterializer *m, MlirValue pointer, const FlyValue *to) {
  return constructValue(m, "fly.recast_iter", flyIteratorOf(&m->alg, to), FLY_VALUES(pointer));
}

MlirValue flyMaterializeAddress(FlyMaterializer *m, const FlyValue *pointer) {
  FlyInt offset = pointer->address.offset;
  const FlyExpr *variable;
  int64_t constant = flyExprSplit(flyExprOf(&m->symbolic, offset, flyIntWidth(offset)), &variable);
  MlirValue value = {pointer->handle};
  if (variable) {
    // An offset is sign-extended anyway.
    if (variable->kind == FLY_EXPR_EXTEND && variable->lhs->width == 32)
      variable = variable->lhs;
    uint64_t bits = variable->bits | LARGEST_DIVISOR;
    MlirValue amount = materializeExpr(m, variable);
    value =
        addOffset(m, value, (FlyInt){(int64_t)(bits & -bits), variable->width}, FLY_VALUES(amount));
  }
  if (constant)
    value = addOffset(m, value, flyConstant(constant), FLY_NO_VALUES);
  bool alignedEnough = flyTypeOf(value)->address.alignment % pointer->address.alignment == 0;
  return alignedEnough ? value : recast(m, value, pointer);
}

MlirValue flyMaterializeRun(FlyMaterializer *m, const FlyValue *pointer, int64_t count) {
  MlirValue address = flyMaterializeAddress(m, pointer);
  FlyKey typeKey = {{RUN_TYPE, (uintptr_t)mlirValueGetType(address).ptr, (uint64_t)count}};
  FlyKey layoutKey = {{RUN_TYPE, (uint64_t)count}};
  MlirType type = knownType(m, typeKey);
  MlirValue layout = madeInScope(m, layoutKey);
  if (!type.ptr || !layout.ptr) {
    const FlyFunction *run = flyPlainFunction(&m->alg, flyConstantLayout(&m->alg, count, 1));
    type = keepType(m, typeKey, flyViewValue(&m->alg, flyTypeOf(address), run));
    layout = remember(m, layoutKey, materializeFunction(m, run));
  }
  return construct(m, "fly.make_view", type, FLY_VALUES(address, layout));
}

static MlirValue materializeAtom(FlyMaterializer *m, const FlyValue *atom) {
  FlyBuilder *b = &m->builder;
  MlirValue state = {atom->handle};
  if (state.ptr && flyTypeOf(state)->kind == atom->kind)
    return state;
  MlirType type = flyValueType(b, atom);
  // A tiled value of unknown origin holds just its atom's state.
  if (state.ptr)
    return construct(m, "builtin.unrealized_conversion_cast", type, FLY_VALUES(state));
  if (atom->kind == FLY_MMA_ATOM)
    return construct(m, "fly.make_mma_atom", type, FLY_NO_VALUES);
  return flyEmit(b, "fly.make_copy_atom", type, FLY_NO_VALUES,
                 FLY_NAMED({"valBits", flyIntAttr(b, 32, atom->valueBits)}));
}

static MlirValue materializeTiled(FlyMaterializer *m, const FlyValue *v) {
  bool mma = v->kind == FLY_TILED_MMA;
  FlyValueList operands = {0};
  FLY_PUSH(&m->arena, operands, materializeAtom(m, flyAtomOf(&m->alg, v)));
  FLY_PUSH(&m->arena, operands, materializeFunction(m, v->function));
  if (!mma || !flyTileSame(v->tile, flyDefaultPermutation(&m->alg)))
    FLY_PUSH(&m->arena, operands, flyMaterialize(m, &(FlyValue){FLY_TILE, .tile = v->tile}));
  return constructValue(m, mma ? "fly.make_tiled_mma" : "fly.make_tiled_copy", v, operands);
}

MlirValue flyMaterialize(FlyMaterializer *m, const FlyValue *v) {
  switch (v->kind) {
  case FLY_NUMBER:
    return flyMaterializeInt(m, v->integer, v->number.bits);
  case FLY_INT_TUPLE:
    return materializeTuple(m, v->tuple);
  case FLY_LAYOUT:
  case FLY_COMPOSED_LAYOUT:
    return materializeFunction(m, v->function);
  case FLY_POINTER: {
    MlirValue address = flyMaterializeAddress(m, v);
    bool exact = flyTypeOf(address)->address.alignment == v->address.alignment;
    return exact ? address : recast(m, address, v);
  }
  case FLY_MEMREF:
  case FLY_COORD_TENSOR: {
    MlirValue iterator = flyMaterialize(m, flyIteratorOf(&m->alg, v));
    MlirValue layout = materializeFunction(m, v->function);
    return constructValue(m, "fly.make_view", v, FLY_VALUES(iterator, layout));
  }
  case FLY_COPY_ATOM:
  case FLY_MMA_ATOM:
    return materializeAtom(m, v);
  case FLY_TILED_COPY:
  case FLY_TILED_MMA:
    return materializeTiled(m, v);
  default:
    return constructValue(m, "fly.static", v, FLY_NO_VALUES);
  }
}
