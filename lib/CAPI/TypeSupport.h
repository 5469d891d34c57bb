// What the functions on types share. Constructors write a type's text and parse it, so they check
// exactly what the parser checks.

#ifndef FLY_CAPI_TYPESUPPORT_H
#define FLY_CAPI_TYPESUPPORT_H

#include "Dialect/Bridge.h"

// Holds its own arena, so it must not move. flyFinishType releases it.
typedef struct FlyTypeWriter {
  MlirLocation location;
  FlyArena arena;
  FlyAlgebra alg;
  FlyText text;
  bool sawNull;
} FlyTypeWriter;

void flyStartType(FlyTypeWriter *w, MlirLocation location);
// The value of a type of one of these kinds (a set of bits); otherwise null, after a refusal.
const FlyValue *flyExpectType(FlyTypeWriter *w, MlirType type, unsigned kinds, const char *what);
// The same for an integer, a float or a vector.
FlyNumber flyExpectNumber(FlyTypeWriter *w, MlirType type);
// Parses what was written.
MlirType flyFinishType(FlyTypeWriter *w);

bool flyTypeIsOfKind(MlirType type, FlyKind kind);
// The type of a part of `whole`.
MlirType flyPartType(MlirType whole, FlyValue part);

#endif
