// Taking a term across a launch or out of a branch: only its run-time parts have to travel.

#include "Transforms/Specialize/Specializer.h"

typedef struct Walk {
  FlySpecializer *s;
  FlyPartCallback *replace;
  void *userData;
} Walk;

static const FlyTuple *replaceInTuple(Walk w, const FlyTuple *t) {
  FlyAlgebra *alg = &w.s->m.alg;
  if (t->isStatic)
    return t;
  if (!flyIsLeaf(t)) {
    FlyModes modes = {0};
    for (unsigned i = 0; i < t->count; ++i)
      FLY_PUSH(alg->arena, modes, replaceInTuple(w, t->modes[i]));
    return flyTuple(alg, modes);
  }
  FlyInt n = t->n;
  if (!flyIntIsStatic(n))
    n.handle = w.replace(w.s, flyTermOfInt(w.s, n), w.userData)->integer.handle;
  return t->stride ? flyLayoutLeaf(alg, n, replaceInTuple(w, t->stride))
                   : flyBasisLeaf(alg, n, t->basis);
}

static const FlyFunction *replaceInFunction(Walk w, const FlyFunction *f) {
  if (f->isStatic)
    return f;
  if (f->kind == FLY_PLAIN_FUNCTION)
    return flyPlainFunction(&w.s->m.alg, replaceInTuple(w, f->plain));
  const FlyFunction *inner = replaceInFunction(w, f->inner);
  const FlyTuple *offset = replaceInTuple(w, f->offset);
  return flyComposedFunction(&w.s->m.alg, inner, offset, replaceInFunction(w, f->outer));
}

static const FlyValue *replaceInValue(Walk w, const FlyValue *v) {
  FlyAlgebra *alg = &w.s->m.alg;
  FlyValue result = *v;
  if (v->handle) {
    const FlyValue *part = v->op ? flyAtomOf(alg, v) : flyIteratorOf(alg, v);
    result.handle = w.replace(w.s, flyTermOfValue(w.s, part), w.userData)->fly->handle;
    result.address.offset = flyConstant(0);
  }
  result.tuple = v->tuple ? replaceInTuple(w, v->tuple) : NULL;
  result.function = v->function ? replaceInFunction(w, v->function) : NULL;
  return flyValueKeep(alg, result);
}

const FlyTerm *flyReplaceRunTimeParts(FlySpecializer *s, const FlyTerm *t, FlyPartCallback *replace,
                                      void *userData) {
  if (t->kind == FLY_TERM_NUMBER || t->kind == FLY_TERM_FOREIGN)
    return replace(s, t, userData);
  if (t->kind == FLY_TERM_TUPLE) {
    FlyTerms parts = {0};
    FLY_FOR_EACH (part, t->parts)
      FLY_PUSH(&s->m.arena, parts, flyReplaceRunTimeParts(s, *part, replace, userData));
    return flyTupleTerm(s, parts);
  }
  FlyTerm result = *t;
  result.fly = t->fly ? replaceInValue((Walk){s, replace, userData}, t->fly) : NULL;
  return flyKeepTerm(s, result);
}
