// Unrolls fly.copy and fly.gemm into atom calls.

#include "Dialect/Calls.h"
#include "Transforms/Lowering/Lowering.h"

static MlirValue runAt(FlyMaterializer *m, const FlyValue *tensor, int64_t index, int64_t count) {
  return flyMaterializeRun(m, flyElementAt(&m->alg, tensor, flyConstantLeaf(&m->alg, index)),
                           count);
}

void flyLowerCopy(FlyMaterializer *m, FlyCall *call) {
  const FlyValue *const *operands = call->operands.items;
  if (flyIsTensorMap(operands[0]->op)) {
    flyLowerTensorMapCopy(m, call);
    return;
  }
  if (operands[0]->op->family == FLY_TMA)
    return flyLowerTmaCopy(m, call);
  MlirValue values[4] = {flyMaterialize(m, flyAtomOf(&m->alg, operands[0]))};
  FlyValueList list = {values, call->operands.count};
  if (operands[0]->op->family == FLY_TDM) {
    values[1] = flyMaterialize(m, operands[1]);
    values[2] = flyMaterialize(m, operands[2]);
    if (list.count == 4)
      values[3] = runAt(m, operands[3], 0, 1);
    flyEmit(&m->builder, "fly.copy_atom_call", FLY_NO_TYPE, list, FLY_NO_NAMED);
    return;
  }
  FlyCopyPlan plan = flyPlanCopy(call);
  for (int64_t i = 0; i < plan.calls && !m->alg.error; ++i) {
    values[1] = runAt(m, plan.source, i * plan.width, plan.width);
    values[2] = runAt(m, plan.destination, i * plan.width, plan.width);
    if (plan.predicate)
      values[3] = runAt(m, plan.predicate, i * plan.width, 1);
    flyEmit(&m->builder, "fly.copy_atom_call", FLY_NO_TYPE, list, FLY_NO_NAMED);
  }
}

// An operand of a gemm, whose fragments are made as they are first needed.
typedef struct Operand {
  const FlyValue *tensor;
  int64_t values;
  MlirValue *fragments; // by their colex position after mode 0
} Operand;

static Operand operandOf(FlyMaterializer *m, const FlyValue *tensor, int64_t fragments) {
  return (Operand){tensor, flySize(&m->alg, flyMode(tensor->function->plain, 0)).value,
                   FLY_NEW_ARRAY(&m->arena, MlirValue, fragments)};
}

static MlirValue fragmentAt(FlyMaterializer *m, Operand operand, int64_t position) {
  MlirValue *fragment = &operand.fragments[position];
  if (!fragment->ptr)
    *fragment = runAt(m, operand.tensor, position * operand.values, operand.values);
  return *fragment;
}

// The atom with the scales of one call. `values` is the part of a tensor that the call takes.
static MlirValue withScale(FlyMaterializer *m, MlirValue atom, size_t side,
                           const FlyValue *values) {
  int64_t count = flySize(&m->alg, values->function->plain).value;
  MlirValue scale =
      count == 1 ? flyLowerLoad(m, flyElementAt(&m->alg, values, flyConstantLeaf(&m->alg, 0)),
                                values->number)
                 : flyLowerLoadVector(m, values, flyRunOf(values->number, count));
  return flyEmit(&m->builder, "fly.atom.set_value", mlirValueGetType(atom), FLY_VALUES(atom, scale),
                 FLY_NAMED({"field", flyStringAttr(&m->builder, flyScaleField(side))}));
}

// Mode 0 of a tensor, at a colex position in the other modes.
static const FlyValue *valuesAt(FlyAlgebra *alg, const FlyValue *tensor, int64_t position) {
  const FlyLayout *layout = tensor->function->plain, *values = flyMode(layout, 0);
  const FlyTuple *first = flyConstantLeaf(alg, position * flySize(alg, values).value);
  return flyValueWithPlain(alg, tensor, values, flyLayoutApply(alg, layout, first));
}

void flyLowerScaledMmaCall(FlyMaterializer *m, MlirOperation op, FlyCall *call) {
  FlyScales scales = flyScalesOf(call);
  MlirValue atom = flyOperandAt(op, 0);
  for (size_t side = 0; side < 2; ++side)
    if (scales.tensors[side])
      atom = withScale(m, atom, side, scales.tensors[side]);
  flyEmit(&m->builder, "fly.mma_atom_call", FLY_NO_TYPE,
          FLY_VALUES(atom, flyOperandAt(op, 1), flyOperandAt(op, 2), flyOperandAt(op, 3),
                     flyOperandAt(op, 4)),
          FLY_NO_NAMED);
}

void flyLowerGemm(FlyMaterializer *m, FlyCall *call) {
  FlyGemmPlan plan = flyPlanGemm(call);
  if (plan.calls == 0)
    return;
  const FlyValue *const *tensors = call->operands.items;
  int64_t rows = plan.extents[0], columns = plan.extents[1], depth = plan.extents[2];
  MlirValue atom = flyMaterialize(m, flyAtomOf(&m->alg, tensors[0]));
  Operand d = operandOf(m, tensors[1], rows * columns),
          c = operandOf(m, tensors[4], rows * columns);
  Operand a = operandOf(m, tensors[2], rows * depth), b = operandOf(m, tensors[3], columns * depth);
  if (tensors[0]->op->family == FLY_WGMMA) {
    flyDescribeMatrices(m, tensors[0]->op, FLY_MMA_A, a.tensor, a.fragments, rows * depth);
    flyDescribeMatrices(m, tensors[0]->op, FLY_MMA_B, b.tensor, b.fragments, columns * depth);
  }
  FlyScales scales = flyScalesOf(call);
  for (int64_t i = 0; i < plan.calls; ++i) {
    int64_t position = flyGemmPosition(&m->alg, &plan, i);
    int64_t tile = position % (rows * columns), k = position / (rows * columns);
    // The first visit of a tile reads c, and later ones what d has gathered.
    MlirValue sum = fragmentAt(m, d.fragments[tile].ptr ? d : c, tile);
    const int64_t at[] = {tile % rows + rows * k, tile / rows + columns * k};
    MlirValue result = fragmentAt(m, d, tile), left = fragmentAt(m, a, at[0]);
    MlirValue right = fragmentAt(m, b, at[1]), scaled = atom;
    for (size_t side = 0; side < 2; ++side)
      if (scales.tensors[side])
        scaled = withScale(m, scaled, side, valuesAt(&m->alg, scales.tensors[side], at[side]));
    flyEmit(&m->builder, "fly.mma_atom_call", FLY_NO_TYPE,
            FLY_VALUES(scaled, result, left, right, sum), FLY_NO_NAMED);
  }
}
