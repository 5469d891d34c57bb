// The text of the two families whose atoms know a whole global tensor:
//
//   shape = [8, 32], elem = f32, tensor2tdm = (1E0,1E1)
//     (, atomicBarrier = true)? (, cacheModifier = N)? (, padInterval = N, padAmount = N)?

#include "Atoms/Atom.h"
#include "Layout/Print.h"

static bool acceptKey(FlyParser *p, const char *name) {
  const char *start = p->next;
  if (flyParserAccept(p, ",") && flyParserAccept(p, name))
    return flyParserExpect(p, "=");
  if (!p->alg->error)
    p->next = start;
  return false;
}

static void expectKey(FlyParser *p, const char *name) {
  if (!acceptKey(p, name))
    flyParserExpected(p, flyFormat(p->alg->arena, "the parameter %s", name));
}

void flyParseTensorMap(FlyParser *p, FlyAtomOp *op) {
  flyParserExpect(p, "shape");
  flyParserExpect(p, "=");
  flyParserExpect(p, "[");
  do
    op->box[op->rank++] = flyParseIntBetween(p, 1, FLY_TDM_MAX_EXTENT, "an extent of the shape");
  while (op->rank < FLY_TDM_MAX_RANK && flyParserAccept(p, ","));
  flyParserExpect(p, "]");
  expectKey(p, "elem");
  op->element = flyParseScalar(p);
  expectKey(p, "tensor2tdm");
  op->dimensions = flyParseTuple(p);
  if (acceptKey(p, "atomicBarrier"))
    op->barrier = flyParserExpect(p, "true");
  if (acceptKey(p, "cacheModifier"))
    op->cache = flyParseIntBetween(p, 0, INT32_MAX, "cacheModifier");
  if (acceptKey(p, "padInterval")) {
    op->padInterval = flyParseIntBetween(p, 1, INT32_MAX, "padInterval");
    expectKey(p, "padAmount");
    op->padAmount = flyParseIntBetween(p, 1, INT32_MAX, "padAmount");
  }
}

bool flyFinishTensorMap(FlyAlgebra *alg, FlyAtomOp *op) {
  FlyInt size = flyConstant(1);
  for (int64_t i = 0; i < op->rank; ++i)
    size = flyIntMul(alg, size, flyConstant(op->box[i]));
  op->warps = 1;
  op->bits = flyIntMul(alg, size, flyConstant(op->element.bits)).value;
  if (op->padInterval && size.value % op->padInterval)
    flyRefuse(alg, "the pad interval must divide the %lld elements that a wave moves",
              (long long)size.value);
  return !alg->error && flyCopyOpCheck(alg, op);
}

void flyTensorMapPrint(FlyText *out, const FlyAtomOp *op) {
  flyTextPut(out, "<shape = [");
  for (int64_t i = 0; i < op->rank; ++i) {
    flyTextPut(out, i ? ", " : "");
    flyTextPutInt(out, op->box[i]);
  }
  flyTextPut(out, "], elem = ");
  if (op->dimensions)
    flyTextFormat(out, "%s, tensor2tdm = %s", flyNumberText(out->arena, op->element),
                  flyTupleText(out->arena, op->dimensions));
  flyTextPut(out, op->barrier ? ", atomicBarrier = true" : "");
  if (op->cache)
    flyTextFormat(out, ", cacheModifier = %d", (int)op->cache);
  if (op->padInterval)
    flyTextFormat(out, ", padInterval = %d, padAmount = %d", (int)op->padInterval,
                  (int)op->padAmount);
}
