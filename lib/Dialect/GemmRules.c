// Rules of fly.gemm and of the two forms of MMA call.

#include "Dialect/Calls.h"
#include "Dialect/Rules.h"

#include <inttypes.h>

enum { M, N, K };
// The orders of gemm_traversal_order, fastest loop first. The serpentine ones follow these.
static const int loopOrders[][3] = {{K, M, N}, {K, N, M}, {M, K, N},
                                    {M, N, K}, {N, K, M}, {N, M, K}};
enum { ORDER_COUNT = FLY_COUNT(loopOrders), DEFAULT_ORDER = 5 };

// The order of the operands of a gemm or a call.
static const FlyMmaOperand operandRoles[] = {FLY_MMA_D, FLY_MMA_A, FLY_MMA_B, FLY_MMA_C};
static const char roleNames[] = "abcd";

// Integers may stand for the bits of any type, but one float is never read as another.
static void checkFragment(FlyAlgebra *alg, const FlyAtomOp *op, FlyMmaOperand role, FlyNumber given,
                          FlyInt count) {
  FlyNumber wanted = flyMmaFragment(op, role);
  FlyInt bits = flyIntMul(alg, count, flyConstant(given.bits));
  if (flyIsFloat(given) && given.kind != wanted.kind)
    flyRefuse(alg, "operand %c has elements of %s, but the atom takes %s", roleNames[role],
              flyNumberText(alg->arena, flyElementOf(given)),
              flyNumberText(alg->arena, flyElementOf(wanted)));
  if (!flyIntIs(bits, flyTotalBits(wanted)))
    flyRefuse(alg, "operand %c gives one call %s bits, but the atom takes %" PRId64,
              roleNames[role], flyTupleText(alg->arena, flyLeaf(alg, bits)), flyTotalBits(wanted));
}

static void checkValues(FlyAlgebra *alg, const FlyAtomOp *op, FlyMmaOperand role,
                        const FlyValue *values) {
  FlyInt count = flySize(alg, values->function->plain);
  checkFragment(alg, op, role, values->number, count);
  if (!alg->error && flyCheckPlain(alg, values) && !flyIsContiguous(alg, values))
    flyRefuse(alg, "the values %s of operand %c are not consecutive",
              flyFunctionText(alg->arena, values->function), roleNames[role]);
  FlySwizzle swizzle = values->address.swizzle;
  if (swizzle.mask && swizzle.base < 16 &&
      (8 << swizzle.base) % flyTotalBits(flyMmaFragment(op, role)))
    flyRefuse(alg, "the pointer's swizzle would tear the values of operand %c apart",
              roleNames[role]);
}

static int64_t extentOf(FlyAlgebra *alg, const FlyLayout *layout, unsigned mode) {
  FlyInt extent = mode < layout->count ? flySize(alg, layout->modes[mode]) : flyConstant(1);
  if (!flyIntIsStatic(extent))
    flyRefuse(alg, "is unrolled, so mode %u of %s needs a static size", mode,
              flyTupleText(alg->arena, layout));
  return extent.value;
}

static void checkTraversal(FlyAlgebra *alg, const FlyGemmPlan *plan) {
  const FlyLayout *layout = plan->traversal;
  bool permutes = layout->isStatic && flyIntIs(flySize(alg, layout), plan->calls) &&
                  flyIntIs(flySize(alg, flyLayoutRightInverse(alg, layout)), plan->calls);
  if (!permutes)
    flyRefuse(alg,
              "the traversal layout %s must be static and visit each of %" PRId64 " calls once",
              flyTupleText(alg->arena, layout), plan->calls);
}

FlyScales flyScalesOf(FlyCall *call) {
  FlyScales scales = {.end = 5};
  for (size_t side = 0; side < 2; ++side) {
    if (!call->attributes[side].present)
      continue;
    const FlyValue *tensor = flyOptionalOperand(call, scales.end++);
    if (tensor && tensor->kind == FLY_MEMREF)
      scales.tensors[side] = tensor;
    else
      flyRefuse(call->alg, "needs a memref as the scales of %c", roleNames[side]);
  }
  return scales;
}

// `values` are those of one call.
static void checkScale(FlyAlgebra *alg, const FlyAtomOp *op, size_t side, const FlyValue *values) {
  int field = flyFieldIndex(op, flyScaleField(side));
  if (field < 0) {
    flyRefuse(alg, "%s takes no scales", flyAtomOpText(alg->arena, op));
    return;
  }
  unsigned width = flyFieldAt(op, (unsigned)field).width;
  FlyInt count = flySize(alg, values->function->plain);
  if (!flyIntIs(flyIntMul(alg, count, flyConstant(values->number.bits)), width))
    flyRefuse(alg, "the scales of %c must give each call %u bits", roleNames[side], width);
}

static void checkGemmScales(FlyCall *call, FlyScales scales) {
  FlyAlgebra *alg = call->alg;
  for (size_t side = 0; side < 2; ++side) {
    const FlyValue *tensor = scales.tensors[side];
    if (!tensor)
      continue;
    const FlyLayout *own = tensor->function->plain;
    const FlyLayout *data = flyOperand(call, 2 + side)->function->plain;
    checkScale(alg, flyOperand(call, 0)->op, side,
               flyValueWithPlain(alg, tensor, flyMode(own, 0), NULL));
    if (flyRank(own) != flyRank(data) || extentOf(alg, own, 1) != extentOf(alg, data, 1) ||
        extentOf(alg, own, 2) != extentOf(alg, data, 2))
      flyRefuse(alg, "%c and its scales must agree on every mode but the first", roleNames[side]);
  }
}

FlyGemmPlan flyPlanGemm(FlyCall *call) {
  FlyAlgebra *alg = call->alg;
  const FlyLayout *layouts[4];
  for (size_t i = 0; i < 4; ++i)
    layouts[i] = flyOperand(call, i + 1)->function->plain;
  const FlyLayout *d = layouts[0], *a = layouts[1], *b = layouts[2], *c = layouts[3];
  FlyGemmPlan plan = {.order = call->attributes[2].present ? call->attributes[2].integer
                                                           : DEFAULT_ORDER};
  bool single = flyRank(d) == 1 && flyRank(a) == 1;
  if (flyRank(c) != flyRank(d) || flyRank(b) != flyRank(a) ||
      !(single || (flyRank(d) == 3 && (flyRank(a) == 2 || flyRank(a) == 3)))) {
    flyRefuse(alg, "needs d and c as (V,M,N) with a and b as (V,M) and (V,N) or as (V,M,K) and "
                   "(V,N,K), or all four of rank 1");
    return plan;
  }
  const FlyAtomOp *op = flyOperand(call, 0)->op;
  for (size_t i = 0; i < 4; ++i) {
    const FlyValue *values =
        flyValueWithPlain(alg, flyOperand(call, i + 1), flyMode(layouts[i], 0), NULL);
    if (op->family == FLY_WGMMA && operandRoles[i] < FLY_MMA_C)
      flyMatrixDescriptor(alg, op, operandRoles[i], values);
    else
      checkValues(alg, op, operandRoles[i], values);
  }

  int64_t m = extentOf(alg, d, 1), n = extentOf(alg, d, 2), k = extentOf(alg, a, 2);
  if (extentOf(alg, a, 1) != m || extentOf(alg, c, 1) != m)
    flyRefuse(alg, "d, a and c disagree on M");
  if (extentOf(alg, b, 1) != n || extentOf(alg, c, 2) != n)
    flyRefuse(alg, "d, b and c disagree on N");
  if (extentOf(alg, b, 2) != k || k == 0)
    flyRefuse(alg, "a and b must agree on a positive K");
  int64_t calls =
      flyIntMul(alg, flyIntMul(alg, flyConstant(m), flyConstant(n)), flyConstant(k)).value;
  if (calls > FLY_MAX_UNROLLED)
    flyRefuse(alg, "would be unrolled into %" PRId64 " calls; the limit is %d", calls,
              FLY_MAX_UNROLLED);
  plan = (FlyGemmPlan){{m, n, k}, calls, NULL, plan.order};
  FlyScales scales = flyScalesOf(call);
  checkGemmScales(call, scales);
  const FlyValue *traversal = flyOptionalOperand(call, scales.end);
  if (traversal && (traversal->kind != FLY_LAYOUT || call->operands.count > scales.end + 1)) {
    flyRefuse(alg, "operand #%zu must be a plain layout, and the last", scales.end);
  } else if (traversal) {
    plan.traversal = traversal->function->plain;
    checkTraversal(alg, &plan);
  }
  if (alg->error)
    plan.calls = 0;
  return plan;
}

int64_t flyGemmPosition(FlyAlgebra *alg, const FlyGemmPlan *plan, int64_t number) {
  if (plan->traversal)
    return flyLayoutApply(alg, plan->traversal, flyConstantLeaf(alg, number))->n.value;
  int64_t at[3] = {0};
  for (int loop = 0; loop < 3; ++loop) {
    int dimension = loopOrders[plan->order % ORDER_COUNT][loop];
    int64_t extent = plan->extents[dimension], step = number % extent;
    number /= extent;
    // What is left of the number counts the passes through this loop.
    at[dimension] = plan->order >= ORDER_COUNT && number % 2 ? extent - 1 - step : step;
  }
  return at[M] + plan->extents[M] * (at[N] + plan->extents[N] * at[K]);
}

void flyRuleGemm(FlyCall *call) { flyPlanGemm(call); }

void flyRuleMmaCall(FlyCall *call) {
  FlyAlgebra *alg = call->alg;
  const FlyAtomOp *op = flyOperand(call, 0)->op;
  bool storesResult = call->operands.count >= 5;
  const FlyValue *d = storesResult ? flyOperand(call, 1)
                                   : flyWrittenResult(call, FLY_NUMBER, "the new accumulator");
  if (!d)
    return;
  if (storesResult && d->kind != FLY_MEMREF)
    flyRefuse(alg, "with five operands, d must be a memref");
  if (!storesResult)
    flyReturn(call, d);
  for (size_t i = 0; i < 4; ++i) {
    const FlyValue *v = i == 0 ? d : flyOperand(call, i + storesResult);
    if (v->kind == FLY_NUMBER)
      checkFragment(alg, op, operandRoles[i], v->number, flyConstant(flyLaneCount(v->number)));
    else if (v->address.space == FLY_REGISTER || v->address.swizzle.mask)
      checkValues(alg, op, operandRoles[i], v);
  }
  FlyScales scales = flyScalesOf(call);
  if (call->operands.count > scales.end)
    flyRefuse(alg, "takes %zu operands, not %zu", scales.end, call->operands.count);
  for (size_t side = 0; side < 2; ++side)
    if (scales.tensors[side])
      checkScale(alg, op, side, scales.tensors[side]);
}
