// Rules of the ops that make atoms, tile them, and partition tensors by them.

#include "Dialect/Rules.h"

void flyRuleMakeAtom(FlyCall *call) {
  FlyKind kind = call->op->variant;
  const FlyValue *type =
      flyWrittenResult(call, kind, kind == FLY_COPY_ATOM ? "a copy atom" : "an MMA atom");
  if (type)
    flyReturn(call, type);
}

void flyRuleSetField(FlyCall *call) {
  FlyAlgebra *alg = call->alg;
  const FlyValue *atom = flyOperand(call, 0);
  const char *name = call->attributes[0].string ? call->attributes[0].string : "";
  int index = flyFieldIndex(atom->op, name);
  flyReturn(call, atom);
  if (index < 0) {
    FlyText known = {alg->arena};
    for (unsigned i = 0; i < flyFieldCount(atom->op); ++i)
      flyTextFormat(&known, "%s%s", i ? ", " : "", flyFieldAt(atom->op, i).name);
    flyRefuse(alg, "the atom has no field \"%s\"; it has %s", name,
              known.length ? flyTextString(&known) : "none");
  } else {
    // Scale bytes may come as any type of the right size.
    unsigned width = flyFieldAt(atom->op, (unsigned)index).width;
    FlyNumber value = flyOperand(call, 1)->number;
    if (flyIsMma(atom->op) ? flyTotalBits(value) != width
                           : !flyNumberSame(value, flyIntNumber(width)))
      flyRefuse(alg, "the field \"%s\" is an i%u", name, width);
  }
}

void flyRuleMakeTiled(FlyCall *call) {
  FlyValue tiled = *flyOperand(call, 0);
  tiled.kind = call->op->variant;
  tiled.function = flyOperand(call, 1)->function;
  tiled.tile =
      call->operands.count > 2 ? flyOperand(call, 2)->tile : flyDefaultPermutation(call->alg);
  flyValueCheck(call->alg, &tiled);
  flyReturn(call, flyValueKeep(call->alg, tiled));
}

void flyRuleGetAtom(FlyCall *call) { flyReturn(call, flyAtomOf(call->alg, flyOperand(call, 0))); }

void flyRuleWaitAsync(FlyCall *call) { (void)call; }

static FlyInt threadIndex(FlyCall *call) {
  const FlyTuple *index = flyTupleUnwrap(flyOperand(call, 2)->tuple);
  if (!flyIsInteger(index) || index->isNone)
    flyRefuse(call->alg, "the thread index must be one integer");
  return index->n;
}

static FlyTiledCopy tiledCopy(FlyCall *call) {
  const FlyValue *v = flyOperand(call, 0);
  return (FlyTiledCopy){flyCopyLayout(call->alg, v->op, v->valueBits, true), v->function->plain,
                        v->tile};
}

void flyRulePartitionCopy(FlyCall *call) {
  FlyAlgebra *alg = call->alg;
  const FlyValue *copy = flyOperand(call, 0), *tensor = flyOperand(call, 1);
  const FlyLayout *side = flyCopyLayout(alg, copy->op, copy->valueBits, call->op->variant);
  FlyTiledCopy tiled = tiledCopy(call);
  FlyInt thread = threadIndex(call);
  if (alg->error)
    return;
  FlyShare share = flyPartitionCopy(alg, tiled, side, tensor->function->plain, thread);
  flyReturn(call, flyValueWithPlain(alg, tensor, share.layout, share.offset));
}

void flyRuleRetile(FlyCall *call) {
  const FlyValue *tensor = flyOperand(call, 1);
  const FlyLayout *layout = flyRetileCopy(call->alg, tiledCopy(call), tensor->function->plain);
  flyReturn(call, flyValueWithPlain(call->alg, tensor, layout, NULL));
}

static FlyMmaOperand operandOf(FlyCall *call) {
  const FlyAttribute *id = &call->attributes[0];
  if (id->present && id->integer >= FLY_MMA_A && id->integer <= FLY_MMA_D)
    return (FlyMmaOperand)id->integer;
  flyRefuse(call->alg, "needs a, b, c or d as its operand_id");
  return FLY_MMA_A;
}

// The atom's layout may be the alternative one, but the algebra around it is not. With
// `plainIndex`, the offset is that of the thread's number as an index, which FlyDSL's type shows.
static FlyShare partitionMma(FlyCall *call, const FlyLayout *input, FlyInt thread,
                             bool plainIndex) {
  FlyAlgebra *alg = call->alg;
  const FlyValue *v = flyOperand(call, 0);
  const int64_t *mnk = v->op->extents;
  FlyTiledMma mma = {{mnk[0], mnk[1], mnk[2]}, flyMmaThreads(v->op), v->function->plain, v->tile};
  FlyMmaOperand operand = operandOf(call);
  const FlyLayout *atomLayout = flyMmaLayout(alg, v->op, operand);
  bool alternative = alg->alternative;
  alg->alternative = false;
  FlyShare share = flyPartitionMma(alg, mma, operand, atomLayout, input, thread);
  alg->alternative = alternative;
  if (plainIndex)
    share.offset = flyLayoutApply(alg, share.threads, flyLeaf(alg, thread));
  return share;
}

void flyRulePartitionMma(FlyCall *call) {
  FlyAlgebra *alg = call->alg;
  const FlyValue *tensor = flyOperand(call, 1);
  FlyInt thread = threadIndex(call);
  FlyShare share = partitionMma(call, tensor->function->plain, thread, false);
  FlyValue result = *flyValueWithPlain(alg, tensor, share.layout, share.offset);
  if (alg->alternative && tensor->kind == FLY_MEMREF) {
    // FlyDSL's type has the alignment of another thread's offset, which does if it claims no more.
    share = partitionMma(call, tensor->function->plain, thread, true);
    int64_t claimed = flyValueWithPlain(alg, tensor, share.layout, share.offset)->address.alignment;
    if (result.address.alignment % claimed == 0)
      result.address.alignment = claimed;
  }
  flyReturn(call, flyValueKeep(alg, result));
}

void flyRulePartitionShape(FlyCall *call) {
  FlyAlgebra *alg = call->alg;
  const FlyLayout *compact = flyLayoutCompact(alg, flyOperand(call, 1)->tuple);
  const FlyLayout *share = partitionMma(call, compact, flyConstant(0), false).layout;
  flyReturn(call, flyTupleValue(alg, flyLayoutShape(alg, share)));
}

void flyRuleMmaFragment(FlyCall *call) {
  FlyAlgebra *alg = call->alg;
  // Only types matter here, and the stages' stride is no value at all.
  FlyEmitter *emitter = alg->emitter;
  alg->emitter = NULL;
  const FlyLayout *input = flyOperand(call, 1)->function->plain;
  if (call->attributes[1].present) {
    if (call->attributes[1].integer < 1)
      flyRefuse(alg, "stages must be positive");
    const FlyLayout *stages =
        flyLayoutLeaf(alg, flyConstant(call->attributes[1].integer), flyLeaf(alg, (FlyInt){1, 32}));
    input = flyTuplePad(alg, flyTupleTake(alg, input, 0, 2), stages, 3, false);
  }
  const FlyLayout *share = partitionMma(call, input, flyConstant(0), false).layout;
  if (flyOperand(call, 0)->op->family == FLY_WGMMA && operandOf(call) < FLY_MMA_C)
    flyRefuse(alg, "the inputs of a wgmma stay in shared memory, so they have no fragments");
  FlyNumber fragment = flyMmaFragment(flyOperand(call, 0)->op, operandOf(call));
  flyReturn(call, flyRegistersFor(alg, flyElementOf(fragment), flyLayoutFragment(alg, share)));
  alg->emitter = emitter;
}
