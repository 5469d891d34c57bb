#include "CAPI/TypeSupport.h"

#include <mlir-c/Diagnostics.h>

void flyStartType(FlyTypeWriter *w, MlirLocation location) {
  *w = (FlyTypeWriter){location};
  w->alg.arena = w->text.arena = &w->arena;
}

const FlyValue *flyExpectType(FlyTypeWriter *w, MlirType type, unsigned kinds, const char *what) {
  w->sawNull |= mlirTypeIsNull(type);
  const FlyValue *v = w->sawNull ? NULL : flyValueOfType(&w->alg, type);
  if (v && !(kinds & 1u << v->kind))
    flyRefuse(&w->alg, "expected %s, found %s", what, flyTypeText(&w->arena, type));
  return w->alg.error ? NULL : v;
}

FlyNumber flyExpectNumber(FlyTypeWriter *w, MlirType type) {
  const FlyValue *v = flyExpectType(w, type, 1u << FLY_NUMBER, "an integer or float type");
  return v ? v->number : flyIntNumber(8);
}

static void reportAt(const char *at, const char *message, void *location) {
  (void)at;
  mlirEmitError(*(MlirLocation *)location, message);
}

MlirType flyFinishType(FlyTypeWriter *w) {
  MlirType type = {0};
  const char *text = flyTextString(&w->text), *body = strchr(text, '<');
  if (w->alg.error && !w->sawNull)
    mlirEmitError(w->location, w->alg.error);
  else if (!w->sawNull && body)
    type = flyHookParseType(mlirLocationGetContext(w->location),
                            (MlirStringRef){text + 1, (size_t)(body - text - 1)},
                            flyStringRef(body), reportAt, &w->location);
  flyArenaRelease(&w->arena);
  return type;
}

bool flyTypeIsOfKind(MlirType type, FlyKind kind) {
  const FlyValue *v = mlirTypeIsNull(type) ? NULL : flyShimTypeValue(type);
  return v && v->kind == kind;
}

MlirType flyPartType(MlirType whole, FlyValue part) {
  FlyArena arena = {0};
  MlirType type = flyTypeOfValue(&arena, mlirTypeGetContext(whole), &part);
  flyArenaRelease(&arena);
  return type;
}
