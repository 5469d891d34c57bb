// fly-layout-lowering: one forward walk that runs each op's rule on what is known of its operands.
//
// The results are kept as data. Code is emitted only when an op that stays needs a value, and then
// just for that value. The original ops are left without uses, and swept at the end.

#include "Transforms/Lowering/Lowering.h"

// Far above any real kernel, and about what LLVM can still compile in minutes.
enum { MAX_OPS_EMITTED = 1 << 20 };

typedef struct Lowering {
  FlyMaterializer m;
  FlyMap values; // of the results of the ops that were lowered
} Lowering;

static const FlyValue *lowered(const Lowering *l, MlirValue value) {
  return flyMapGet(&l->values, flyPointerKey(value.ptr));
}

static void bind(Lowering *l, MlirValue value, const FlyValue *v) {
  flyMapSet(&l->m.arena, &l->values, flyPointerKey(value.ptr), v);
}

static const FlyValue *withHandle(Lowering *l, const FlyValue *type, MlirValue value) {
  FlyValue v = *type;
  v.handle = value.ptr;
  return flyValueKeep(&l->m.alg, v);
}

// Null if the value has run-time parts that cannot be seen, as an unflattened argument has.
static const FlyValue *valueOf(Lowering *l, MlirValue value, const FlyValue *type) {
  const FlyValue *known = lowered(l, value);
  if (known)
    return known;
  if (type->kind == FLY_NUMBER && (flyNumberSame(type->number, flyIntNumber(32)) ||
                                   flyNumberSame(type->number, flyIntNumber(64))))
    return flyValueKeep(&l->m.alg,
                        (FlyValue){FLY_NUMBER, type->number, flyImportInt(&l->m, value)});
  if (type->kind == FLY_POINTER || type->op)
    return withHandle(l, type, value);
  return !flyIsFlyValue(type) || flyValueIsStatic(type) ? type : NULL;
}

static bool findOperands(Lowering *l, MlirOperation op, FlyCall *call) {
  for (size_t i = 0; i < call->operands.count; ++i) {
    const FlyValue **operand = &call->operands.items[i];
    *operand = valueOf(l, flyOperandAt(op, (intptr_t)i), *operand);
    if (!*operand)
      return false;
  }
  return true;
}

// A call uses only its operands' pointers, so it must be given those of their first elements.
static const FlyValue *decomposed(FlyAlgebra *alg, const FlyValue *v) {
  if (v->kind != FLY_MEMREF || v->function->kind == FLY_PLAIN_FUNCTION)
    return v;
  return flyViewValue(alg, flyElementAt(alg, v, flyConstantLeaf(alg, 0)),
                      flyPlainFunction(alg, v->function->plain));
}

static bool isAtomCall(FlyOpCode code) {
  return code == FLY_OP_COPY_ATOM_CALL || code == FLY_OP_COPY_ATOM_CALL_SSA ||
         code == FLY_OP_MMA_ATOM_CALL || code == FLY_OP_MMA_ATOM_CALL_SSA;
}

// Gives the op real values for those of its operands that are only data; with `numbersOnly`, just
// for the integers among them.
static void materializeOperands(Lowering *l, MlirOperation op, FlyOpCode code, bool numbersOnly) {
  for (intptr_t i = 0, count = mlirOperationGetNumOperands(op); i < count; ++i) {
    const FlyValue *v = lowered(l, flyOperandAt(op, i));
    if (v && (!numbersOnly || v->kind == FLY_NUMBER))
      mlirOperationSetOperand(
          op, i, flyMaterialize(&l->m, isAtomCall(code) ? decomposed(&l->m.alg, v) : v));
  }
}

static void warnOfRelabelledK(MlirOperation op, const FlyCall *call) {
  FlyAlgebra exact = {call->alg->arena};
  const FlyAtomOp *atom = call->operands.items[0]->op;
  FlyMmaOperand operand = (FlyMmaOperand)call->attributes[0].integer;
  if (!flyTupleSame(flyMmaLayout(call->alg, atom, operand), flyMmaLayout(&exact, atom, operand)))
    flyShimEmitWarning(
        mlirOperationGetLocation(op),
        "this type orders k as FlyDSL does, not as the instruction does; the product "
        "is right only if both inputs do so and no scale varies along k");
}

static void replaceResult(MlirOperation op, MlirValue value) {
  mlirValueReplaceAllUsesOfWith(flyResultOf(op), value);
}

// False if the op stays as it is.
static bool expand(Lowering *l, MlirOperation op, FlyCall *call) {
  FlyMaterializer *m = &l->m;
  const FlyValue *const *operands = call->operands.items;
  const FlyValue *result = call->results.count ? call->results.items[0] : NULL;
  switch (call->op->code) {
  case FLY_OP_MAKE_FRAGMENT_LIKE:
  case FLY_OP_MMA_MAKE_FRAGMENT:
  case FLY_OP_MEMREF_ALLOCA:
    bind(l, flyResultOf(op), flyLowerAllocation(m, call->written.items[0]));
    return true;
  case FLY_OP_PTR_LOAD:
  case FLY_OP_MEMREF_LOAD:
    if (result && result->kind == FLY_INT_TUPLE)
      bind(l, flyResultOf(op), result);
    else if (call->op->code == FLY_OP_PTR_LOAD)
      return false;
    else
      replaceResult(op, flyLowerLoad(m, flyElementAt(&m->alg, operands[0], operands[1]->tuple),
                                     operands[0]->number));
    return true;
  case FLY_OP_LOAD_VEC:
    replaceResult(op, flyLowerLoadVector(m, operands[0], call->written.items[0]->number));
    return true;
  case FLY_OP_MEMREF_STORE:
    flyLowerStore(m, flyElementAt(&m->alg, operands[1], operands[2]->tuple), flyOperandAt(op, 0));
    return true;
  case FLY_OP_STORE_VEC:
    flyLowerStoreVector(m, operands[1], flyOperandAt(op, 0));
    return true;
  case FLY_OP_COPY:
    flyLowerCopy(m, call);
    return true;
  case FLY_OP_MAKE_TENSOR_LOAD:
  case FLY_OP_MAKE_TENSOR_STORE:
    replaceResult(op, flyLowerTensorMap(m, call));
    bind(l, mlirOperationGetResult(op, 1), call->results.items[1]);
    return true;
  case FLY_OP_GEMM:
    flyLowerGemm(m, call);
    return true;
  case FLY_OP_MMA_ATOM_CALL:
    if (call->operands.count == 5)
      return false;
    materializeOperands(l, op, call->op->code, false);
    flyLowerScaledMmaCall(m, op, call);
    return true;
  case FLY_OP_PRINT:
    flyLowerPrint(m, op, call);
    return true;
  default:
    return false;
  }
}

// False if the op stays as it is.
static bool lowerFlyOp(Lowering *l, MlirOperation op, const FlyOpInfo *info) {
  FlyAlgebra *alg = &l->m.alg;
  FlyCall call = flyCallOf(alg, op, info);
  if (!findOperands(l, op, &call) || !flyCallMatch(&call))
    return false;
  if (info->code == FLY_OP_MMA_PARTITION && alg->alternative)
    warnOfRelabelledK(op, &call);
  alg->alternative = false;
  if (!(info->flags & FLY_OP_IS_DATA)) {
    materializeOperands(l, op, info->code, true);
    return expand(l, op, &call);
  }
  for (size_t i = 0; i < call.results.count; ++i)
    bind(l, mlirOperationGetResult(op, (intptr_t)i), call.results.items[i]);
  return true;
}

static bool lowerOp(Lowering *l, MlirOperation op) {
  const FlyOpInfo *info = flyOpInfoOf(op);
  flyInsertBefore(&l->m.builder, op);
  bool gone = info && lowerFlyOp(l, op, info);
  if (!gone && !l->m.alg.error)
    materializeOperands(l, op, info ? info->code : FLY_OP_COUNT, false);
  if (l->m.alg.error)
    return flyOpError(op, "%s", l->m.alg.error);
  if (l->m.builder.created > MAX_OPS_EMITTED)
    return flyOpError(op, "takes the unrolled code past the limit of %d ops", MAX_OPS_EMITTED);
  if (gone && mlirOperationGetNumResults(op) == 0)
    mlirOperationDestroy(op);
  return true;
}

bool flyRunLayoutLowering(MlirOperation root) {
  Lowering l = {0};
  flyMaterializerInit(&l.m, root);
  FlyOpList ops = flyOpsIn(&l.m.arena, root);
  bool succeeded = true;
  for (size_t i = 1; i < ops.count && succeeded; ++i)
    succeeded = lowerOp(&l, ops.items[i]);
  flyEraseDeadOps(&l.m.arena, root);
  flyArenaRelease(&l.m.arena);
  return succeeded;
}
