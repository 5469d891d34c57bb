// The tdm atoms that know a whole tensor keep its address, extents and strides in their fields. A
// copy adds the coordinates, and is then a call of the kind that gfx1250.tdm has, from address 0.

#include "Dialect/Calls.h"
#include "Transforms/Lowering/Lowering.h"

static MlirValue withField(FlyMaterializer *m, MlirValue atom, const char *name, MlirValue value) {
  return flyEmit(&m->builder, "fly.atom.set_value", mlirValueGetType(atom), FLY_VALUES(atom, value),
                 FLY_NAMED({"field", flyStringAttr(&m->builder, name)}));
}

MlirValue flyWithDimension(FlyMaterializer *m, MlirValue atom, const char *field, int64_t dimension,
                           FlyInt value) {
  const FlyAtomOp *op = flyTypeOf(atom)->op;
  const char *name = flyFormat(&m->arena, "%s_%d", field, (int)(op->rank - 1 - dimension));
  unsigned width = flyFieldAt(op, (unsigned)flyFieldIndex(op, name)).width;
  if (flyIntWidth(value) > width)
    value = flyIntArith(&m->alg, FLY_MIN, value, flyConstant(INT32_MAX));
  return withField(m, atom, name, flyMaterializeInt(m, value, width));
}

MlirValue flyLowerTensorMap(FlyMaterializer *m, FlyCall *call) {
  FlyTensorMap map = flyPlanTensorMap(call);
  MlirValue pointer = flyMaterialize(m, flyIteratorOf(&m->alg, call->operands.items[0]));
  MlirValue address =
      flyEmitConversion(&m->builder, "fly.ptrtoint", pointer, flyIntType(&m->builder, 64));
  MlirValue atom = withField(m, flyMaterialize(m, map.atom), "imm_offset", address);
  for (int64_t i = 0; i < map.atom->op->rank; ++i) {
    if (map.checksBounds)
      atom = flyWithDimension(m, atom, "extent", i, map.extents[i]);
    if (i > 0)
      atom = flyWithDimension(m, atom, "stride", i, map.strides[i]);
  }
  return atom;
}

MlirValue flyBoxAtZero(FlyMaterializer *m, const FlyAtomOp *op, FlyNumber element) {
  FlyAlgebra *alg = &m->alg;
  FlyValue pointer = *flyPointerValue(alg, element, FLY_GLOBAL);
  pointer.handle = flyEmitConversion(&m->builder, "fly.inttoptr", flyEmitInt(&m->builder, 64, 0),
                                     flyValueType(&m->builder, &pointer))
                       .ptr;
  FlyModes modes = {0};
  for (int64_t i = 0; i < op->rank; ++i)
    FLY_PUSH(alg->arena, modes, flyConstantLayout(alg, op->box[i], i + 1 == op->rank));
  return flyMaterialize(m, flyViewValue(alg, flyValueKeep(alg, pointer),
                                        flyPlainFunction(alg, flyTuple(alg, modes))));
}

void flyLowerTensorMapCopy(FlyMaterializer *m, FlyCall *call) {
  FlyAlgebra *alg = &m->alg;
  const FlyAtomOp *op = call->operands.items[0]->op;
  FlyCopyPlan plan = flyPlanTensorMapCopy(call);
  bool loads = op->family == FLY_TENSOR_LOAD;
  MlirValue box = flyBoxAtZero(m, op, op->element);
  for (int64_t i = 0; i < plan.calls; ++i) {
    const FlyTuple *first = flyConstantLeaf(alg, i * plan.width);
    const FlyTuple *start = flyElementAt(alg, loads ? plan.source : plan.destination, first)->tuple;
    if (start->leaves != op->rank || start->count != op->rank) {
      flyRefuse(alg, "has coordinates that are not among the atom's dimensions");
      return;
    }
    MlirValue atom = flyMaterialize(m, flyAtomOf(alg, call->operands.items[0]));
    for (unsigned j = 0; j < op->rank; ++j)
      atom = flyWithDimension(m, atom, "start", j, flyMode(start, j)->n);
    MlirValue lds = flyMaterializeRun(
        m, flyElementAt(alg, loads ? plan.destination : plan.source, first), plan.width);
    flyEmit(&m->builder, "fly.copy_atom_call", FLY_NO_TYPE,
            FLY_VALUES(atom, loads ? box : lds, loads ? lds : box), FLY_NO_NAMED);
  }
}
