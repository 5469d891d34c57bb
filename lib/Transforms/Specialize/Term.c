// Printing and comparing terms.

#include "Transforms/Specialize/Term.h"

#include "Dialect/Generic/Expression.h"

void flyTermsPrint(FlyText *out, FlyTerms terms) {
  for (size_t i = 0; i < terms.count; ++i) {
    flyTextPut(out, i ? ", " : "");
    flyTermPrint(out, terms.items[i]);
  }
}

static void printStaticNumber(FlyText *out, const FlyTerm *t) {
  if (flyIsBoolean(t))
    return flyTextPut(out, t->integer.value ? "true" : "false");
  if (t->type.kind)
    flyTextFormat(out, "%s(", flyNumberText(out->arena, t->type));
  if (t->kind == FLY_TERM_REAL)
    flyTextPut(out, flyRealText(out->arena, t->real));
  else
    flyTextPutInt(out, t->integer.value);
  flyTextPut(out, t->type.kind ? ")" : "");
}

static void printTyped(FlyText *out, const FlyValue *v) {
  if (v->kind >= FLY_LAYOUT && v->kind <= FLY_COORD_SWIZZLE)
    flyFunctionPrint(out, v->function);
  else if (v->kind == FLY_INT_TUPLE)
    flyTuplePrint(out, v->tuple);
  else
    flyTextPut(out, flyValueText(out->arena, v) + strlen("!fly."));
}

void flyTermPrint(FlyText *out, const FlyTerm *t) {
  switch (t->kind) {
  case FLY_TERM_INTEGER:
  case FLY_TERM_REAL:
    return printStaticNumber(out, t);
  case FLY_TERM_NUMBER:
    flyTextFormat(out, "?%s", flyNumberText(out->arena, t->type));
    if (t->integer.value > 1)
      flyTextFormat(out, "{div=%lld}", (long long)t->integer.value);
    return;
  case FLY_TERM_STRING:
    return flyStringPrint(out, t->text);
  case FLY_TERM_TYPE:
    flyNumberPrint(out, t->type);
    if (t->fly)
      flyTextFormat(out, "[%s]", flyFunctionText(out->arena, t->fly->function));
    return;
  case FLY_TERM_FUNCTION:
    return flyTextPut(out, t->text);
  case FLY_TERM_STAR:
    return flyTextPut(out, "*");
  case FLY_TERM_TUPLE:
    flyTextPut(out, "(");
    flyTermsPrint(out, t->parts);
    return flyTextPut(out, t->parts.count == 1 ? ",)" : ")");
  case FLY_TERM_TYPED:
    return printTyped(out, t->fly);
  case FLY_TERM_VARIABLE:
    return flyTextFormat(out, "?%s", flyNumberText(out->arena, t->fly->number));
  case FLY_TERM_FOREIGN:
    return flyTextPut(out, flyTypeText(out->arena, mlirValueGetType(t->value)));
  }
}

const char *flyTermText(FlyArena *arena, const FlyTerm *t) {
  FlyText text = {arena};
  flyTermPrint(&text, t);
  return flyTextString(&text);
}

bool flyTermIsStatic(const FlyTerm *t) {
  if (t->kind == FLY_TERM_TUPLE)
    FLY_FOR_EACH (part, t->parts)
      if (!flyTermIsStatic(*part))
        return false;
  // An atom whose fields were never set has no handle.
  if (t->fly)
    return t->fly->op ? !t->fly->handle : flyValueIsStatic(t->fly);
  return t->kind != FLY_TERM_NUMBER && t->kind != FLY_TERM_FOREIGN;
}

static double realOf(const FlyTerm *t) {
  return t->kind == FLY_TERM_REAL ? t->real : (double)t->integer.value;
}

bool flyTermsEqual(const FlyTerm *a, const FlyTerm *b) {
  if (flyIsStaticNumber(a) && flyIsStaticNumber(b))
    return flyIsIntegral(a) && flyIsIntegral(b) ? a->integer.value == b->integer.value
                                                : realOf(a) == realOf(b);
  if (a->kind != b->kind)
    return false;
  if (a->kind == FLY_TERM_TUPLE) {
    bool equal = a->parts.count == b->parts.count;
    for (size_t i = 0; equal && i < a->parts.count; ++i)
      equal = flyTermsEqual(a->parts.items[i], b->parts.items[i]);
    return equal;
  }
  return flyTermIsStatic(a) && flyTermIsStatic(b) && flyNumberSame(a->type, b->type) &&
         (!a->text || strcmp(a->text, b->text) == 0) &&
         (a->fly && b->fly ? flyValueSame(a->fly, b->fly) : a->fly == b->fly);
}
