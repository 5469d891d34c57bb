// Expressions under a run-time condition. Each side is evaluated in its block of an scf.if, the two
// results are brought to one type, and their run-time parts are yielded.

#include "Transforms/Specialize/Specializer.h"

// Printed IR must stay within the parser's limit on brackets.
enum { MAX_REGION_DEPTH = 200, MAX_SPECULATED_OPS = 32 };

MlirBlock flyEnterBlock(FlySpecializer *s, MlirBlock block) {
  MlirBlock outer = s->m.builder.block;
  if (++s->regions > MAX_REGION_DEPTH)
    flyFail(s, "run-time loops and branches may nest %d deep at most", MAX_REGION_DEPTH);
  flyInsertAtEnd(&s->m.builder, block);
  return outer;
}

void flyLeaveBlock(FlySpecializer *s, MlirBlock outer) {
  --s->regions;
  flyInsertAtEnd(&s->m.builder, outer);
}

MlirOperation flyCreateIf(FlySpecializer *s, const FlyTerm *condition, MlirBlock blocks[2]) {
  MlirOperation op = flyCreate(&s->m.builder, "scf.if", (FlyTypeList){0},
                               FLY_VALUES(flyIrOf(s, condition)), FLY_NO_NAMED, 2);
  for (int side = 0; side < 2; ++side)
    blocks[side] = flyAddBlock(mlirOperationGetRegion(op, side));
  return op;
}

typedef struct Merge {
  MlirBlock blocks[2];
  FlyTerms parts[2];
  FlyTerms results;
  size_t next;
} Merge;

static const FlyTerm *collect(FlySpecializer *s, const FlyTerm *part, void *parts) {
  FLY_PUSH(&s->m.arena, *(FlyTerms *)parts, part);
  return part;
}

static const FlyTerm *takeResult(FlySpecializer *s, const FlyTerm *part, void *userData) {
  (void)s, (void)part;
  Merge *merge = userData;
  return merge->results.items[merge->next++];
}

static bool isViewOfMemory(const FlyTerm *t) {
  return flyIsTyped(t, FLY_MEMREF) && t->fly->address.space != FLY_REGISTER;
}

// Numbers and elements are yielded as values. Two views of memory stay a view.
static bool areValues(const FlyTerm *a, const FlyTerm *b) {
  return (flyIsNumber(a) || flyIsTensor(a)) && (flyIsNumber(b) || flyIsTensor(b)) &&
         !(isViewOfMemory(a) && isViewOfMemory(b));
}

// The vector's term also carries the shape that it is to be given again.
static const FlyTerm *alignValues(FlySpecializer *s, Merge *merge, const FlyTerm *sides[2]) {
  FlyTerms both = {sides, 2};
  const FlyLayout *shape = flyCommonShape(s, both);
  for (int side = 0; side < 2; ++side) {
    flyInsertAtEnd(&s->m.builder, merge->blocks[side]);
    sides[side] = flyReadRepeated(s, sides[side], shape);
  }
  FlyNumber type = flyVectorOf(flyStoredType(both), shape ? flySize(&s->m.alg, shape).value : 0);
  for (int side = 0; side < 2; ++side) {
    flyInsertAtEnd(&s->m.builder, merge->blocks[side]);
    collect(s,
            shape ? flyTermOfIr(s, flyIrOfType(s, sides[side], type))
                  : flyCoerce(s, sides[side], type),
            &merge->parts[side]);
  }
  const FlyValue *layout = shape ? flyLayoutValue(&s->m.alg, shape) : NULL;
  return flyKeepTerm(s, (FlyTerm){FLY_TERM_NUMBER, type, .fly = layout});
}

static const FlyTerm *withAlignment(FlySpecializer *s, const FlyTerm *t, const FlyTerm *other) {
  FlyValue v = *t->fly;
  v.address.alignment = flyGcd(v.address.alignment, other->fly->address.alignment);
  return flyTermOfValue(s, flyValueKeep(&s->m.alg, v));
}

// Collects what the two sides yield, and returns the form of the result.
static const FlyTerm *align(FlySpecializer *s, Merge *merge, const FlyTerm *a, const FlyTerm *b) {
  if (a->kind == FLY_TERM_TUPLE && b->kind == FLY_TERM_TUPLE && a->parts.count == b->parts.count) {
    FlyTerms parts = {0};
    for (size_t i = 0; i < a->parts.count; ++i)
      FLY_PUSH(&s->m.arena, parts, align(s, merge, a->parts.items[i], b->parts.items[i]));
    return flyTupleTerm(s, parts);
  }
  if (areValues(a, b))
    return alignValues(s, merge, (const FlyTerm *[]){a, b});
  if (flyTermsEqual(a, b))
    return a;
  bool areTyped = a->kind == FLY_TERM_TYPED && b->kind == FLY_TERM_TYPED;
  if (areTyped) {
    a = withAlignment(s, a, b);
    b = withAlignment(s, b, a);
  }
  if (!areTyped || !flyValueSame(a->fly, b->fly) || !a->fly->handle != !b->fly->handle)
    flyFail(s, "under a run-time condition, both sides must have one type");
  flyReplaceRunTimeParts(s, a, collect, &merge->parts[0]);
  flyReplaceRunTimeParts(s, b, collect, &merge->parts[1]);
  return a;
}

static const FlyTerm *rebuild(FlySpecializer *s, Merge *merge, const FlyTerm *form) {
  if (form->kind == FLY_TERM_NUMBER && form->fly)
    return flyToRegisters(s, takeResult(s, form, merge), form->fly->function->plain);
  if (form->kind != FLY_TERM_TUPLE)
    return flyReplaceRunTimeParts(s, form, takeResult, merge);
  FlyTerms parts = {0};
  FLY_FOR_EACH (part, form->parts)
    FLY_PUSH(&s->m.arena, parts, rebuild(s, merge, *part));
  return flyTupleTerm(s, parts);
}

// A few ops that cannot fault are cheaper to run on both sides than to branch around.
static bool canSpeculate(const Merge *merge) {
  int count = 0;
  for (int side = 0; side < 2; ++side)
    FLY_FOR_EACH_OP (op, merge->blocks[side]) {
      const char *name = mlirIdentifierStr(mlirOperationGetName(op)).data;
      if (strncmp(name, "arith.", strlen("arith.")) != 0 || strstr(name, "div") ||
          strstr(name, "rem") || ++count > MAX_SPECULATED_OPS)
        return false;
    }
  FLY_FOR_EACH (part, merge->parts[0])
    if (!flyIsNumber(*part))
      return false;
  return true;
}

static FlyValueList speculate(FlySpecializer *s, Merge *merge, MlirOperation op,
                              FlyValueList yielded[2]) {
  for (int side = 0; side < 2; ++side)
    for (MlirOperation inner; (inner = mlirBlockGetFirstOperation(merge->blocks[side])).ptr;)
      mlirOperationMoveBefore(inner, op);
  flyInsertAtEnd(&s->m.builder, mlirOperationGetBlock(op));
  FlyValueList results = {0};
  for (size_t i = 0; i < yielded[0].count; ++i)
    FLY_PUSH(&s->m.arena, results,
             flyEmitSelect(&s->m.builder, flyOperandAt(op, 0), yielded[0].items[i],
                           yielded[1].items[i]));
  return results;
}

static FlyValueList yield(FlySpecializer *s, Merge *merge, MlirOperation op,
                          FlyValueList yielded[2]) {
  FlyBuilder *b = &s->m.builder;
  for (int side = 0; side < 2; ++side) {
    flyInsertAtEnd(b, merge->blocks[side]);
    flyEmit(b, "scf.yield", FLY_NO_TYPE, yielded[side], FLY_NO_NAMED);
  }
  FlyTypeList types = {0};
  FLY_FOR_EACH (value, yielded[0])
    FLY_PUSH(b->arena, types, mlirValueGetType(*value));
  MlirOperation rebuilt = flyRebuild(b, op, types, flyOperandsOf(b->arena, op));
  FlyValueList results = {0};
  for (size_t i = 0; i < types.count; ++i)
    FLY_PUSH(b->arena, results, mlirOperationGetResult(rebuilt, (intptr_t)i));
  return results;
}

static void finish(FlySpecializer *s, Merge *merge, MlirOperation op) {
  FlyValueList yielded[2] = {0};
  for (int side = 0; side < 2; ++side) {
    flyInsertAtEnd(&s->m.builder, merge->blocks[side]);
    FLY_FOR_EACH (part, merge->parts[side])
      FLY_PUSH(&s->m.arena, yielded[side], flyIrOf(s, *part));
  }
  FlyValueList results = (canSpeculate(merge) ? speculate : yield)(s, merge, op, yielded);
  flyInsertAtEnd(&s->m.builder, mlirOperationGetBlock(op));
  mlirOperationDestroy(op);
  for (size_t i = 0; i < results.count; ++i) {
    const FlyTerm *a = merge->parts[0].items[i], *b = merge->parts[1].items[i];
    int64_t divisor = flyGcd(a->integer.value, b->integer.value);
    FLY_PUSH(&s->m.arena, merge->results,
             flyTermOfKnownIr(s, results.items[i], flyBitsOf(s, a) | flyBitsOf(s, b),
                              divisor && divisor <= INT32_MAX ? divisor : 1));
  }
}

const FlyTerm *flyEvaluateBranches(FlySpecializer *s, const FlyNode *node,
                                   const FlyTerm *condition) {
  Merge merge = {0};
  MlirOperation op = flyCreateIf(s, condition, merge.blocks);
  const FlyTerm **sides = FLY_NEW_ARRAY(&s->m.arena, const FlyTerm *, 2);
  for (int side = 0; side < 2; ++side) {
    bool isDecided = node->kind == (side ? FLY_NODE_AND : FLY_NODE_OR);
    MlirBlock outer = flyEnterBlock(s, merge.blocks[side]);
    sides[side] = isDecided
                      ? flyBooleanTerm(s, !side)
                      : flyEvaluate(s, node->parts.items[node->kind == FLY_NODE_IF ? 1 + side : 1]);
    flyLeaveBlock(s, outer);
    if (node->kind != FLY_NODE_IF)
      flyCheckLogical(s, node, condition, sides[side]);
  }
  flyGoToNode(s, node, (FlyTerms){sides, 2});
  const FlyTerm *form = align(s, &merge, sides[0], sides[1]);
  finish(s, &merge, op);
  return rebuild(s, &merge, form);
}

void flyCheckLogical(FlySpecializer *s, const FlyNode *node, const FlyTerm *a, const FlyTerm *b) {
  if (flyIsBoolean(b) || (flyIsTyped(b, FLY_MEMREF) && b->fly->number.bits == 1))
    return;
  flyGoToNode(s, node, FLY_TERMS(a, b));
  flyFail(s, "after a boolean, '%s' needs another", flyNodeForms[node->kind].tag);
}
