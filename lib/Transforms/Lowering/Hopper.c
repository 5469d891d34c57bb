// Hopper's tensor copy engine and wgmma take tiles of shared memory whole, by where they start.

#include "Dialect/Calls.h"
#include "Dialect/Rules.h"
#include "Transforms/Lowering/Lowering.h"

void flyLowerTmaCopy(FlyMaterializer *m, FlyCall *call) {
  FlyAlgebra *alg = &m->alg;
  FlyTmaPlan plan = flyPlanTmaCopy(call);
  const FlyAtomOp *op = flyOperand(call, 0)->op;
  MlirValue atom = flyMaterialize(m, flyAtomOf(alg, flyOperand(call, 0)));
  FlyModes start = flyLeaves(alg, plan.coordinates->tuple);
  for (int64_t i = 0; i < op->rank; ++i)
    atom = flyWithDimension(m, atom, "start", op->rank - 1 - i, start.items[i]->n);
  MlirValue box = flyBoxAtZero(m, op, plan.tile->number);
  MlirValue tile = flyMaterializeRun(m, flyUnswizzledStart(alg, plan.tile),
                                     flySize(alg, plan.tile->function->plain).value);
  bool loads = plan.tile == flyOperand(call, 2);
  flyEmit(&m->builder, "fly.copy_atom_call", FLY_NO_TYPE,
          FLY_VALUES(atom, loads ? box : tile, loads ? tile : box), FLY_NO_NAMED);
}

// A descriptor starts with 14 bits of the address, in units of 16 bytes. No part of the tensor lies
// beyond those, so each descriptor is the first one plus its distance.
void flyDescribeMatrices(FlyMaterializer *m, const FlyAtomOp *op, FlyMmaOperand role,
                         const FlyValue *tensor, MlirValue *registers, int64_t count) {
  enum { UNIT_SHIFT = 4, ADDRESS_MASK = (1 << 14) - 1, ELEMENTS_IN_UNIT = 8 };
  FlyAlgebra *alg = &m->alg;
  FlyBuilder *b = &m->builder;
  const FlyLayout *layout = tensor->function->plain, *values = flyMode(layout, 0);
  int64_t fields = flyMatrixDescriptor(alg, op, role, flyValueWithPlain(alg, tensor, values, NULL));
  MlirValue address = flyEmitConversion(b, "fly.ptrtoint",
                                        flyMaterializeAddress(m, flyUnswizzledStart(alg, tensor)),
                                        flyIntType(b, 32));
  MlirValue first = flyEmitWithConstant(
      b, "arith.andi", flyEmitWithConstant(b, "arith.shrui", address, UNIT_SHIFT), ADDRESS_MASK);
  for (int64_t i = 0; i < count; ++i) {
    FlyInt distance =
        flyLayoutApply(alg, layout, flyConstantLeaf(alg, i * flySize(alg, values).value))->n;
    if (distance.value % ELEMENTS_IN_UNIT)
      flyRefuse(alg, "needs each part of operand %c to start at a multiple of 16 bytes",
                "ab"[role]);
    distance = flyIntArith(alg, FLY_DIV, distance, flyConstant(ELEMENTS_IN_UNIT));
    MlirValue start = flyEmitBinary(b, "arith.addi", first, flyMaterializeInt(m, distance, 32));
    const FlyValue *descriptor =
        flyLowerAllocation(m, flyRegistersFor(alg, flyIntNumber(64), flyConstantLayout(alg, 1, 1)));
    flyLowerStore(m, descriptor,
                  flyEmitWithConstant(b, "arith.ori",
                                      flyEmitConversion(b, "arith.extui", start, flyIntType(b, 64)),
                                      fields));
    registers[i] = flyMaterializeRun(m, descriptor, 1);
  }
}
