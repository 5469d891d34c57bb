// Running the statements of a body.

#include "Transforms/Specialize/Specializer.h"

const FlyStatement *flyStatementOf(FlySpecializer *s, MlirOperation op) {
  FlyStatement *statement = flyMapGet(&s->statements, flyPointerKey(op.ptr));
  if (statement)
    return statement;
  statement = FLY_NEW(&s->m.arena, FlyStatement);
  flyReadStatement(&s->m.arena, op, statement);
  flyMapSet(&s->m.arena, &s->statements, flyPointerKey(op.ptr), statement);
  return statement;
}

static void goToStatement(FlySpecializer *s, const FlyStatement *statement, FlyTerms operands) {
  s->frame.statement = statement;
  flyGoTo(s, (FlySite){flyWithinCallers(s, mlirOperationGetLocation(statement->op)),
                       .operands = operands});
}

// Leaves the site at the clause.
static const FlyTerm *evaluateClause(FlySpecializer *s, const FlyNode *tree) {
  const FlyTerm *t = flyEvaluate(s, tree);
  flyGoToNode(s, tree, (FlyTerms){0});
  return t;
}

static void runLet(FlySpecializer *s, const FlyStatement *let) {
  const FlyTerm *t = flyEvaluate(s, let->trees[0]);
  size_t count = (size_t)mlirOperationGetNumResults(let->op);
  if (count > 1 && (t->kind != FLY_TERM_TUPLE || t->parts.count != count)) {
    goToStatement(s, let, (FlyTerms){0});
    flyFailKind(s, "the value", flyFormat(&s->m.arena, "a tuple of %zu parts", count), t);
  }
  for (size_t i = 0; i < count; ++i)
    flyBind(s, mlirOperationGetResult(let->op, (intptr_t)i), count > 1 ? t->parts.items[i] : t);
}

static void runVar(FlySpecializer *s, const FlyStatement *var) {
  const FlyTerm *t = evaluateClause(s, var->trees[0]), *variable;
  if (flyIsTensor(t)) {
    variable = flyToRegisters(s, flyReadTensor(s, t->fly), t->fly->function->plain);
  } else {
    if (!flyIsNumber(t))
      flyFailKind(s, "a variable", "a number or a tensor", t);
    const FlyValue *cell =
        flyAllocateRegisters(s, flyStoredType(FLY_TERMS(t)), flyConstantLayout(&s->m.alg, 1, 1));
    variable = flyKeepTerm(s, (FlyTerm){FLY_TERM_VARIABLE, .fly = cell});
    flyAssign(s, variable, t);
  }
  flyBind(s, flyResultOf(var->op), variable);
}

static void runSet(FlySpecializer *s, const FlyStatement *set) {
  FlyTerms sides = {0};
  FLY_PUSH(&s->m.arena, sides, flyEvaluatePlace(s, set->trees[0]));
  FLY_PUSH(&s->m.arena, sides, flyEvaluate(s, set->trees[1]));
  goToStatement(s, set, sides);
  flyAssign(s, sides.items[0], sides.items[1]);
}

static void runWithin(FlySpecializer *s, const FlyStatement *statement, MlirBlock source,
                      MlirBlock target) {
  MlirBlock outer = flyEnterBlock(s, target);
  if (source.ptr)
    flyRunBlock(s, source);
  goToStatement(s, statement, (FlyTerms){0});
  flyEmit(&s->m.builder, "scf.yield", FLY_NO_TYPE, FLY_NO_VALUES, FLY_NO_NAMED);
  flyLeaveBlock(s, outer);
}

enum { FIRST, END, STEP };

static void emitLoop(FlySpecializer *s, const FlyStatement *loop, const FlyTerm *bounds[3]) {
  FlyBuilder *b = &s->m.builder;
  FlyNumber type = flyCommonType((FlyTerms){bounds, 3}, true);
  type = type.kind ? type : flyIntNumber(32);
  MlirValue operands[3];
  for (int i = 0; i < 3; ++i)
    operands[i] = flyIrOf(s, bounds[i] = flyCoerce(s, bounds[i], type));
  if (s->side == FLY_ON_HOST && !flyIsStaticNumber(bounds[STEP]))
    flyEmitAssert(s, flyOperate(s, FLY_NODE_GREATER, bounds[STEP], flyIntegerTerm(s, 0)),
                  "the step must be positive");
  MlirOperation op =
      flyCreate(b, "scf.for", (FlyTypeList){0}, (FlyValueList){operands, 3}, FLY_NO_NAMED, 1);
  MlirBlock body = flyAddBlock(mlirOperationGetRegion(op, 0));
  MlirValue counter = mlirBlockAddArgument(body, flyNumberType(b, type), b->location);

  uint64_t bits = flyAllBits(type.bits), steps = flyBitsOf(s, bounds[FIRST]);
  if (steps <= bits >> 1)
    bits = flyBitsUpTo(flyBitsOf(s, bounds[END]) - (bounds[END]->kind == FLY_TERM_INTEGER)) &
           bits >> 1;
  steps |= flyBitsOf(s, bounds[STEP]);
  int64_t divisor = flyGcd(bounds[FIRST]->integer.value, bounds[STEP]->integer.value);
  flyBind(s, mlirBlockGetArgument(flyBodyOf(loop->op), 0),
          flyTermOfKnownIr(s, counter, bits & ~((steps & -steps) - 1),
                           divisor <= INT32_MAX ? divisor : 1));
  runWithin(s, loop, flyBodyOf(loop->op), body);
}

static void runFor(FlySpecializer *s, const FlyStatement *loop) {
  static const char *const names[] = {"the start", "the end", "the step"};
  bool unrolls = flyAttributeOf(loop->op, "unroll").ptr;
  const FlyTerm *bounds[3];
  for (int i = 0; i < 3; ++i) {
    bounds[i] = loop->trees[i] ? evaluateClause(s, loop->trees[i]) : flyIntegerTerm(s, 1);
    if (unrolls ? bounds[i]->kind != FLY_TERM_INTEGER : !flyIsIntegral(bounds[i]))
      flyFailKind(s, names[i], unrolls ? "a static integer to unroll" : "an integer", bounds[i]);
  }
  if (flyIsStaticNumber(bounds[STEP]) && bounds[STEP]->integer.value <= 0)
    flyFailKind(s, names[STEP], "positive", bounds[STEP]);
  goToStatement(s, loop, (FlyTerms){0});
  if (!unrolls)
    return emitLoop(s, loop, bounds);
  for (__int128 i = bounds[FIRST]->integer.value; i < bounds[END]->integer.value;
       i += bounds[STEP]->integer.value) {
    goToStatement(s, loop, (FlyTerms){0});
    flyCharge(s, 1);
    flyBind(s, mlirBlockGetArgument(flyBodyOf(loop->op), 0), flyIntegerTerm(s, (int64_t)i));
    flyRunBlock(s, flyBodyOf(loop->op));
  }
}

static void runIf(FlySpecializer *s, const FlyStatement *branch) {
  const FlyTerm *condition = evaluateClause(s, branch->trees[0]);
  if (!flyIsBoolean(condition))
    flyFailKind(s, "a condition", "a boolean", condition);
  MlirBlock targets[2] = {0};
  if (!flyIsStaticNumber(condition))
    flyCreateIf(s, condition, targets);
  for (int side = 0; side < 2; ++side) {
    MlirBlock source = mlirRegionGetFirstBlock(mlirOperationGetRegion(branch->op, side));
    if (targets[side].ptr)
      runWithin(s, branch, source, targets[side]);
    else if (source.ptr && condition->integer.value == !side)
      flyRunBlock(s, source);
  }
}

void flyEmitAssert(FlySpecializer *s, const FlyTerm *condition, const char *message) {
  FlyBuilder *b = &s->m.builder;
  if (!flyIsStaticNumber(condition) || !condition->integer.value)
    flyEmit(b, "cf.assert", FLY_NO_TYPE, FLY_VALUES(flyIrOf(s, condition)),
            FLY_NAMED({"msg", flyStringAttr(b, message)}));
}

static void runAssert(FlySpecializer *s, const FlyStatement *check) {
  const FlyTerm *condition = flyEvaluate(s, check->trees[0]);
  const char *message = check->trees[1]->text;
  // The site is still that of the comparison which decided, if there was one.
  FlySite decided = s->site;
  goToStatement(s, check, (FlyTerms){0});
  if (!flyIsBoolean(condition))
    flyFailKind(s, "a condition", "a boolean", condition);
  if (flyIsStaticNumber(condition) && !condition->integer.value) {
    if (flyNodeForms[decided.kind].precedence == FLY_BINDS_COMPARISON)
      flyGoTo(s, (FlySite){s->site.location, decided.kind, decided.operands});
    flyFail(s, "%s", message);
  }
  if (!flyIsStaticNumber(condition) && s->side != FLY_ON_HOST)
    flyFail(s, "only the host can check a run-time condition; move this to the entry");
  flyEmitAssert(s, condition, message);
}

static void runDo(FlySpecializer *s, const FlyStatement *statement) {
  flyEvaluate(s, statement->trees[0]);
}

const FlyTerm *flyRunBlock(FlySpecializer *s, MlirBlock block) {
  static void (*const runners[])(FlySpecializer *, const FlyStatement *) = {
      [FLY_LET] = runLet,       [FLY_VAR] = runVar,         [FLY_SET] = runSet,
      [FLY_DO] = runDo,         [FLY_FOR] = runFor,         [FLY_IF] = runIf,
      [FLY_ASSERT] = runAssert, [FLY_LAUNCH] = flyRunLaunch};
  const FlyTerm *result = flyNothing();
  flyNest(s);
  FLY_FOR_EACH_OP (op, block) {
    const FlyStatement *statement = flyStatementOf(s, op);
    goToStatement(s, statement, (FlyTerms){0});
    if (statement->kind == FLY_RETURN)
      result = flyEvaluate(s, statement->trees[0]);
    else
      runners[statement->kind](s, statement);
  }
  --s->nesting;
  return result;
}
