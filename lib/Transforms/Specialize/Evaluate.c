// Evaluating expressions, from left to right.

#include "Transforms/Specialize/Specializer.h"

static FlyKey keyOf(const FlySpecializer *s, MlirValue name) {
  return (FlyKey){{(uintptr_t)name.ptr, s->frame.number}};
}

void flyBind(FlySpecializer *s, MlirValue name, const FlyTerm *t) {
  flyMapSet(&s->m.arena, &s->bindings, keyOf(s, name), t);
}

const FlyTerm *flyBoundTo(FlySpecializer *s, MlirValue name) {
  return flyMapGet(&s->bindings, keyOf(s, name));
}

static MlirValue nameOf(const FlySpecializer *s, const FlyNode *node) {
  const FlyStatement *statement = s->frame.statement;
  return statement->kind == FLY_ENTRY
             ? mlirBlockGetArgument(flyBodyOf(statement->op), node->integer)
             : flyOperandAt(statement->op, node->integer);
}

static bool isNewDimension(FlySpecializer *s, const FlyNode *node) {
  return node->kind == FLY_NODE_VALUE && s->frame.statement->kind == FLY_ENTRY &&
         !flyBoundTo(s, nameOf(s, node));
}

static const FlyTerm *evaluateValue(FlySpecializer *s, const FlyNode *node) {
  const FlyTerm *t = flyBoundTo(s, nameOf(s, node));
  if (t)
    return t;
  flyGoToNode(s, node, (FlyTerms){0});
  if (!isNewDimension(s, node))
    flyFail(s, "no argument's type gives this name a value, with these parameters");
  return flyNewDimension(s, node, 32);
}

// A name costs a search, so its meaning is kept.
static const FlyTerm *evaluateName(FlySpecializer *s, const FlyNode *node) {
  const FlyTerm *t = flyMapGet(&s->meanings, flyPointerKey(node));
  if (!t) {
    flyGoToNode(s, node, (FlyTerms){0});
    t = (node->kind == FLY_NODE_SYMBOL ? flySymbolNamed : flyWordNamed)(s, node->text);
    flyMapSet(&s->m.arena, &s->meanings, flyPointerKey(node), t);
  }
  return t;
}

FlyTerms flyEvaluateParts(FlySpecializer *s, const FlyNode *node) {
  FlyTerms terms = {FLY_NEW_ARRAY(&s->m.arena, const FlyTerm *, node->parts.count), 0,
                    node->parts.count};
  FLY_FOR_EACH (part, node->parts) {
    if (node->kind == FLY_NODE_CALL && terms.count == 1 && isNewDimension(s, *part) &&
        terms.items[0]->kind == FLY_TERM_TYPE && terms.items[0]->type.bits == 64)
      flyNewDimension(s, *part, 64);
    terms.items[terms.count++] = flyEvaluate(s, *part);
  }
  flyGoToNode(s, node, node->kind == FLY_NODE_TUPLE ? (FlyTerms){0} : terms);
  return terms;
}

static const FlyTerm *evaluateIf(FlySpecializer *s, const FlyNode *node) {
  const FlyNode *const *parts = node->parts.items;
  const FlyTerm *condition = flyEvaluate(s, parts[0]);
  if (flyIsTensor(condition)) {
    FlyTerms sides = {0};
    FLY_PUSH(&s->m.arena, sides, flyEvaluate(s, parts[1]));
    FLY_PUSH(&s->m.arena, sides, flyEvaluate(s, parts[2]));
    flyGoToNode(s, node, sides);
    return flySelect(s, condition, sides.items[0], sides.items[1]);
  }
  flyGoToNode(s, node, (FlyTerms){0});
  if (!flyIsBoolean(condition))
    flyFailKind(s, "a condition", "a boolean", condition);
  return flyIsStaticNumber(condition) ? flyEvaluatePlace(s, parts[condition->integer.value ? 1 : 2])
                                      : flyEvaluateBranches(s, node, condition);
}

static const FlyTerm *evaluateInfix(FlySpecializer *s, const FlyNode *node) {
  FlyTerms operands = {FLY_NEW_ARRAY(&s->m.arena, const FlyTerm *, 2), 2};
  const FlyTerm *a = operands.items[0] = flyEvaluate(s, node->parts.items[0]);
  bool shortCircuits = (node->kind == FLY_NODE_AND || node->kind == FLY_NODE_OR) && flyIsBoolean(a);
  if (shortCircuits && !flyIsStaticNumber(a)) {
    flyGoToNode(s, node, (FlyTerms){0});
    return flyEvaluateBranches(s, node, a);
  }
  if (shortCircuits && a->integer.value == (node->kind == FLY_NODE_OR))
    return a;
  const FlyTerm *b = operands.items[1] = flyEvaluate(s, node->parts.items[1]);
  if (shortCircuits) {
    flyCheckLogical(s, node, a, b);
    return b;
  }
  flyGoToNode(s, node, operands);
  return flyOperate(s, (int)node->kind, a, b);
}

static const FlyTerm *evaluateNode(FlySpecializer *s, const FlyNode *node) {
  FlyTerms parts;
  switch (node->kind) {
  case FLY_NODE_VALUE:
    return evaluateValue(s, node);
  case FLY_NODE_SYMBOL:
  case FLY_NODE_WORD:
    return evaluateName(s, node);
  case FLY_NODE_STRING:
    return flyKeepTerm(s, (FlyTerm){FLY_TERM_STRING, .text = node->text});
  case FLY_NODE_INTEGER:
    return flyIntegerTerm(s, node->integer);
  case FLY_NODE_REAL:
    return flyRealTerm(s, node->real);
  case FLY_NODE_STAR:
    return flyKeepTerm(s, (FlyTerm){FLY_TERM_STAR});
  case FLY_NODE_TUPLE:
    return flyTupleTerm(s, flyEvaluateParts(s, node));
  case FLY_NODE_CALL:
  case FLY_NODE_INDEX:
    parts = flyEvaluateParts(s, node);
    return (node->kind == FLY_NODE_CALL ? flyCallTerm : flyIndex)(s, parts.items[0],
                                                                  flyTermsFrom(parts, 1));
  case FLY_NODE_IF:
    return evaluateIf(s, node);
  case FLY_NODE_NOT:
  case FLY_NODE_NEGATE:
    return flyOperateOn(s, node->kind, flyEvaluateParts(s, node).items[0]);
  default:
    return evaluateInfix(s, node);
  }
}

const FlyTerm *flyEvaluatePlace(FlySpecializer *s, const FlyNode *node) {
  flyCharge(s, 1);
  flyNest(s);
  const FlyTerm *t = evaluateNode(s, node);
  --s->nesting;
  return t;
}

const FlyTerm *flyEvaluate(FlySpecializer *s, const FlyNode *node) {
  const FlyTerm *t = flyEvaluatePlace(s, node);
  if (t->kind != FLY_TERM_VARIABLE)
    return t;
  if (node->kind == FLY_NODE_VALUE)
    flyGoToNode(s, node, (FlyTerms){0});
  return flyReadElement(s, t->fly);
}
