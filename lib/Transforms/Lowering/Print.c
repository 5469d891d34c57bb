// fly.print: one gpu.printf in device code, a series of vector.print on the host.

#include "Transforms/Lowering/Lowering.h"

typedef struct Printer {
  FlyMaterializer *m;
  bool onDevice;
  FlyText text; // on the device the whole format; on the host what is not printed yet
  FlyValueList arguments;
} Printer;

static void putText(Printer *p, const char *text, size_t length) {
  for (size_t i = 0; i < length; ++i) {
    if (p->onDevice && text[i] == '%')
      flyTextPut(&p->text, "%");
    flyTextAppend(&p->text, &text[i], 1);
  }
}

static void put(Printer *p, const char *text) { putText(p, text, strlen(text)); }

static void flushHostText(Printer *p) {
  FlyBuilder *b = &p->m->builder;
  if (p->text.length)
    flyEmit(b, "vector.print", FLY_NO_TYPE, FLY_NO_VALUES,
            FLY_NAMED({"stringLiteral", flyStringAttr(b, flyTextString(&p->text))}));
  p->text = (FlyText){b->arena};
}

// Widens to one of the four types that both printers take.
static void putScalar(Printer *p, MlirValue value) {
  FlyBuilder *b = &p->m->builder;
  FlyNumber number = flyNumberOf(value);
  bool wide = number.bits > 32 || number.kind == FLY_NO_NUMBER;
  MlirType integer = flyIntType(b, wide ? 64 : 32);
  if (flyIsFloat(number))
    value = flyEmitConversion(b, "arith.extf", value,
                              flyNumberType(b, flyFloatNumber(wide ? FLY_F64 : FLY_F32)));
  else if (number.kind == FLY_NO_NUMBER)
    value = flyEmitConversion(b, "arith.index_cast", value, integer);
  else
    value = flyEmitConversion(b,
                              number.bits > 64                                  ? "arith.trunci"
                              : number.bits == 1 || number.kind == FLY_UNSIGNED ? "arith.extui"
                                                                                : "arith.extsi",
                              flyEmitBitcast(b, value, flyStorageOf(number)), integer);
  if (p->onDevice) {
    flyTextPut(&p->text, flyIsFloat(number) ? (wide ? "%.2lf" : "%.2f") : wide ? "%ld" : "%d");
    FLY_PUSH(b->arena, p->arguments, value);
    return;
  }
  flushHostText(p);
  flyEmit(b, "vector.print", FLY_NO_TYPE, FLY_VALUES(value),
          FLY_NAMED({"punctuation", flyParsedAttr(b, "#vector.punctuation<no_punctuation>")}));
}

static void putTuple(Printer *p, const FlyTuple *t) {
  if (t->isStatic)
    return put(p, flyTupleText(&p->m->arena, t));
  if (flyIsLeaf(t))
    putScalar(p, flyMaterializeInt(p->m, t->n, t->n.width));
  for (unsigned i = 0; i < t->basis.length; ++i)
    put(p, flyFormat(&p->m->arena, "E%d", t->basis.indices[i]));
  for (unsigned i = 0; i < t->count; ++i) {
    put(p, i ? "," : "(");
    putTuple(p, t->modes[i]);
  }
  put(p, t->count ? ")" : "");
}

static void putFunction(Printer *p, const FlyFunction *f) {
  if (f->isStatic) {
    put(p, flyFunctionText(&p->m->arena, f));
  } else if (f->kind == FLY_PLAIN_FUNCTION) {
    putTuple(p, flyLayoutShape(&p->m->alg, f->plain));
    put(p, ":");
    putTuple(p, flyLayoutStride(&p->m->alg, f->plain));
  } else {
    bool bracketed = f->outer->kind == FLY_COMPOSED_FUNCTION;
    putFunction(p, f->inner);
    put(p, " o ");
    putTuple(p, f->offset);
    put(p, bracketed ? " o [" : " o ");
    putFunction(p, f->outer);
    put(p, bracketed ? "]" : "");
  }
}

static void putValue(Printer *p, MlirValue value, const FlyValue *v) {
  if (v->kind == FLY_INT_TUPLE || v->kind == FLY_BASIS) {
    putTuple(p, v->tuple);
  } else if (v->kind >= FLY_LAYOUT && v->kind <= FLY_COORD_SWIZZLE) {
    putFunction(p, v->function);
  } else if (v->kind == FLY_TILE) {
    put(p, flyTileText(&p->m->arena, v->tile));
  } else if (v->kind == FLY_NUMBER && v->number.lanes) {
    for (int64_t i = 0; i < v->number.lanes; ++i) {
      put(p, i ? ", " : "[");
      putScalar(p, flyEmitSlice(&p->m->builder, value, i, 1));
    }
    put(p, "]");
  } else if (v->kind == FLY_NUMBER || mlirTypeIsAIndex(mlirValueGetType(value))) {
    putScalar(p, value);
  }
}

void flyLowerPrint(FlyMaterializer *m, MlirOperation op, const FlyCall *call) {
  bool onDevice = flyEnclosing(op, "gpu.module").ptr || flyEnclosing(op, "gpu.launch").ptr;
  Printer p = {m, onDevice, {&m->arena}};
  const char *format = call->attributes[0].string ? call->attributes[0].string : "";
  bool printsAll = *format == '\0';
  for (size_t i = 0; i < call->operands.count; ++i) {
    const char *place = strstr(format, "{}");
    if (place) {
      putText(&p, format, (size_t)(place - format));
      format = place + 2;
    } else if (printsAll) {
      put(&p, i ? " " : "");
    } else {
      break;
    }
    putValue(&p, flyOperandAt(op, (intptr_t)i), call->operands.items[i]);
  }
  put(&p, format);
  put(&p, "\n");
  if (onDevice)
    flyEmit(&m->builder, "gpu.printf", FLY_NO_TYPE, p.arguments,
            FLY_NAMED({"format", flyStringAttr(&m->builder, flyTextString(&p.text))}));
  else
    flushHostText(&p);
}
