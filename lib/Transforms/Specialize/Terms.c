// Making terms, and taking them as what an operation needs.

#include "Transforms/Specialize/Specializer.h"

enum { MAX_TUPLE_WEIGHT = 1 << 14, MAX_TUPLE_DEPTH = 256 };

const FlyTerm *flyKeepTerm(FlySpecializer *s, FlyTerm term) {
  return flyArenaCopy(&s->m.arena, &term, sizeof term);
}

const FlyTerm *flyIntegerTerm(FlySpecializer *s, int64_t value) {
  return flyKeepTerm(s, (FlyTerm){FLY_TERM_INTEGER, .integer = flyConstant(value)});
}

const FlyTerm *flyBooleanTerm(FlySpecializer *s, bool value) {
  return flyKeepTerm(s, (FlyTerm){FLY_TERM_INTEGER, flyIntNumber(1), flyConstant(value)});
}

const FlyTerm *flyRealTerm(FlySpecializer *s, double value) {
  return flyKeepTerm(s, (FlyTerm){FLY_TERM_REAL, .real = value});
}

const FlyTerm *flyTypeTerm(FlySpecializer *s, FlyNumber type) {
  return flyKeepTerm(s, (FlyTerm){FLY_TERM_TYPE, type});
}

const FlyTerm *flyTupleTerm(FlySpecializer *s, FlyTerms parts) {
  FlyTerm tuple = {FLY_TERM_TUPLE, .weight = 1};
  FLY_FOR_EACH (part, parts) {
    bool isTuple = (*part)->kind == FLY_TERM_TUPLE;
    tuple.weight += isTuple ? (*part)->weight : 1;
    if (isTuple && (*part)->depth >= tuple.depth)
      tuple.depth = (*part)->depth + 1;
    if (tuple.weight > MAX_TUPLE_WEIGHT || tuple.depth >= MAX_TUPLE_DEPTH)
      flyFail(s, "a tuple may have %d parts and nest %d deep at most", MAX_TUPLE_WEIGHT,
              MAX_TUPLE_DEPTH);
    FLY_PUSH(&s->m.arena, tuple.parts, *part);
  }
  flyCharge(s, (int64_t)parts.count);
  return flyKeepTerm(s, tuple);
}

const FlyTerm *flyNothing(void) {
  static const FlyTerm nothing = {FLY_TERM_TUPLE, .weight = 1};
  return &nothing;
}

static void addLeaves(FlySpecializer *s, FlyTerms *leaves, FlyTerms terms) {
  flyCharge(s, (int64_t)terms.count);
  FLY_FOR_EACH (t, terms)
    if ((*t)->kind == FLY_TERM_TUPLE)
      addLeaves(s, leaves, (*t)->parts);
    else
      FLY_PUSH(&s->m.arena, *leaves, *t);
}

FlyTerms flyFlatten(FlySpecializer *s, FlyTerms terms) {
  FlyTerms leaves = {0};
  addLeaves(s, &leaves, terms);
  return leaves;
}

const FlyTerm *flyTermOfInt(FlySpecializer *s, FlyInt n) {
  return flyIntIsStatic(n) ? flyIntegerTerm(s, n.value)
                           : flyKeepTerm(s, (FlyTerm){FLY_TERM_NUMBER, flyIntNumber(n.width), n});
}

static const FlyTerm *termOfTuple(FlySpecializer *s, const FlyTuple *t) {
  if (t->isNone)
    return flyKeepTerm(s, (FlyTerm){FLY_TERM_STAR});
  if (flyIsInteger(t))
    return flyTermOfInt(s, t->n);
  if (flyIsLeaf(t))
    return flyKeepTerm(s, (FlyTerm){FLY_TERM_TYPED, .fly = flyTupleValue(&s->m.alg, t)});
  FlyTerms parts = {0};
  for (unsigned i = 0; i < t->count; ++i)
    FLY_PUSH(&s->m.arena, parts, termOfTuple(s, t->modes[i]));
  return flyTupleTerm(s, parts);
}

const FlyTerm *flyTermOfValue(FlySpecializer *s, const FlyValue *v) {
  flyCheck(s);
  if (v->kind == FLY_INT_TUPLE)
    return termOfTuple(s, v->tuple->leaves == 1 ? flyTupleUnwrap(v->tuple) : v->tuple);
  if (v->function && v->function->plain)
    flyCharge(s, v->function->plain->leaves);
  if (v->kind != FLY_NUMBER)
    return flyKeepTerm(s, (FlyTerm){FLY_TERM_TYPED, .fly = v});
  if (v->number.bits != 1)
    return flyTermOfInt(s, v->integer);
  return flyIntIsStatic(v->integer) ? flyBooleanTerm(s, v->integer.value)
                                    : flyTermOfIr(s, flyMaterialize(&s->m, v));
}

int64_t flyAsStaticInteger(FlySpecializer *s, const FlyTerm *t, const char *what) {
  if (t->kind != FLY_TERM_INTEGER)
    flyFailKind(s, what, "a static integer", t);
  return t->integer.value;
}

const char *flyAsString(FlySpecializer *s, const FlyTerm *t, const char *what) {
  if (t->kind != FLY_TERM_STRING)
    flyFailKind(s, what, "a string", t);
  return t->text;
}

FlyNumber flyAsScalarType(FlySpecializer *s, const FlyTerm *t, const char *what) {
  if (t->kind != FLY_TERM_TYPE || t->fly)
    flyFailKind(s, what, "a scalar type", t);
  return t->type;
}

FlyNumber flyAsVectorType(FlySpecializer *s, const FlyTerm *t, const char *what) {
  FlyInt size = t->kind == FLY_TERM_TYPE && t->fly ? flySize(&s->m.alg, t->fly->function->plain)
                                                   : flyConstant(1);
  if (t->kind != FLY_TERM_TYPE || !flyIntIsStatic(size) || size.value < 1 ||
      size.value > FLY_MAX_UNROLLED)
    flyFailKind(s, what, "a scalar type or a small static T[n]", t);
  return flyVectorOf(t->type, t->fly ? size.value : 0);
}

FlyInt flyAsInt(FlySpecializer *s, const FlyTerm *t, const char *what) {
  if (!flyIsIntegral(t))
    flyFailKind(s, what, "an integer", t);
  return t->kind == FLY_TERM_INTEGER ? t->integer
                                     : flyConvert(s, t, flyCommonType(FLY_TERMS(t), true))->integer;
}

const FlyTuple *flyAsIntTuple(FlySpecializer *s, const FlyTerm *t, const char *what) {
  flyCharge(s, 1);
  if (t->kind == FLY_TERM_STAR)
    return flyNone();
  if (flyIsTyped(t, FLY_INT_TUPLE))
    return t->fly->tuple;
  if (flyIsIntegral(t))
    return flyLeaf(&s->m.alg, flyAsInt(s, t, what));
  if (t->kind != FLY_TERM_TUPLE || flyIsNothing(t))
    flyFailKind(s, what, "made of integers", t);
  FlyModes modes = {0};
  FLY_FOR_EACH (part, t->parts)
    FLY_PUSH(&s->m.arena, modes, flyAsIntTuple(s, *part, what));
  const FlyTuple *tuple = flyTuple(&s->m.alg, modes);
  flyCheck(s);
  return tuple;
}

const FlyTile *flyAsTile(FlySpecializer *s, const FlyTerm *t) {
  if (flyIsTyped(t, FLY_LAYOUT))
    return flyTileLeaf(&s->m.alg, t->fly->function->plain);
  if (t->kind == FLY_TERM_STAR || (t->kind == FLY_TERM_INTEGER && t->integer.value > 0))
    return flyTileLeaf(&s->m.alg, flyAsIntTuple(s, t, "a tile"));
  if (t->kind != FLY_TERM_TUPLE || flyIsNothing(t))
    flyFailKind(s, "a tile", "made of positive static integers, plain layouts and '*'", t);
  if (t->depth >= FLY_MAX_DEPTH || t->weight > FLY_MAX_LEAVES)
    flyFail(s, "a tile may have %d parts and nest %d deep at most", FLY_MAX_LEAVES, FLY_MAX_DEPTH);
  flyCharge(s, (int64_t)t->parts.count);
  const FlyTile **modes = FLY_NEW_ARRAY(&s->m.arena, const FlyTile *, t->parts.count);
  for (size_t i = 0; i < t->parts.count; ++i)
    modes[i] = flyAsTile(s, t->parts.items[i]);
  return flyArenaCopy(&s->m.arena, &(FlyTile){(unsigned)t->parts.count, modes}, sizeof(FlyTile));
}
