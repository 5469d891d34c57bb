// Reading and writing tensors whole, and repeating small ones over large ones.

#include "Dialect/Calls.h"
#include "Dialect/Rules.h"
#include "Transforms/Specialize/Specializer.h"

enum { REGISTER_ALIGNMENT = 16 };

const FlyValue *flyAllocateRegisters(FlySpecializer *s, FlyNumber element,
                                     const FlyLayout *layout) {
  FlyValue registers = *flyRegistersFor(&s->m.alg, element, layout);
  flyCheck(s);
  if (REGISTER_ALIGNMENT % registers.address.alignment == 0)
    registers.address.alignment = REGISTER_ALIGNMENT;
  return flyLowerAllocation(&s->m, &registers);
}

const FlyTerm *flyToRegisters(FlySpecializer *s, const FlyTerm *vector, const FlyLayout *shape) {
  const FlyValue *registers =
      flyAllocateRegisters(s, flyElementOf(vector->type), flyLayoutCompact(&s->m.alg, shape));
  flyLowerStore(&s->m, registers, vector->value);
  return flyTermOfValue(s, registers);
}

void flyCheckAccess(FlySpecializer *s, const FlyValue *v) {
  if (flyHasAddress(v) && v->address.space != FLY_REGISTER)
    flyRequireDevice(s, "touch a tensor's elements");
}

static FlyNumber vectorTypeOf(FlySpecializer *s, const FlyValue *tensor) {
  FlyCall call = {&s->m.alg, &flyOps[FLY_OP_LOAD_VEC], {&tensor, 1}};
  if (!flyCallInfer(&call))
    flyFail(s, "reading or writing a whole tensor %s", s->m.alg.error);
  return call.results.items[0]->number;
}

FlyNumber flyElementTypeOf(FlySpecializer *s, const FlyValue *tensor) {
  if (flyHasAddress(tensor))
    return tensor->number;
  FlyNumber type = flyCoordinateType(&s->m.alg, tensor);
  flyCheck(s);
  return type;
}

static bool isOneRun(FlySpecializer *s, const FlyValue *tensor) {
  return tensor->kind == FLY_MEMREF && !tensor->address.swizzle.mask &&
         flyIsContiguous(&s->m.alg, tensor);
}

const FlyTerm *flyReadTensor(FlySpecializer *s, const FlyValue *tensor) {
  FlyNumber type = vectorTypeOf(s, tensor);
  flyCheckAccess(s, tensor);
  flyCharge(s, type.lanes);
  MlirValue value = isOneRun(s, tensor) && type.lanes > 1 ? flyLowerLoad(&s->m, tensor, type)
                                                          : flyLowerLoadVector(&s->m, tensor, type);
  flyCheck(s);
  return flyTermOfIr(s, value);
}

const FlyTerm *flyReadElement(FlySpecializer *s, const FlyValue *pointer) {
  flyCheckAccess(s, pointer);
  return flyTermOfIr(s, flyLowerLoad(&s->m, pointer, pointer->number));
}

static void checkRepeats(FlySpecializer *s, const FlyValue *tensor, const FlyLayout *shape) {
  int64_t size = vectorTypeOf(s, tensor).lanes, leading = 1;
  for (unsigned i = 0; i < flyRank(shape) && leading < size; ++i)
    leading *= flySize(&s->m.alg, flyMode(shape, i)).value;
  if (leading != size)
    flyFail(s, "a tensor of %lld elements does not match the leading modes of %s", (long long)size,
            flyTupleText(&s->m.arena, flyLayoutShape(&s->m.alg, shape)));
}

const FlyLayout *flyCommonShape(FlySpecializer *s, FlyTerms operands) {
  const FlyLayout *shape = NULL;
  unsigned largest = 0;
  FLY_FOR_EACH (operand, operands) {
    unsigned size = flyIsTensor(*operand) ? vectorTypeOf(s, (*operand)->fly).lanes : 0;
    if (size > largest) {
      largest = size;
      shape = (*operand)->fly->function->plain;
    }
  }
  FLY_FOR_EACH (operand, operands)
    if (shape && flyIsTensor(*operand))
      checkRepeats(s, (*operand)->fly, shape);
  return shape;
}

const FlyTerm *flyReadRepeated(FlySpecializer *s, const FlyTerm *t, const FlyLayout *shape) {
  if (flyIsNumber(t))
    return t;
  if (!flyIsTensor(t))
    flyFailKind(s, "an operand", "a number or a tensor", t);
  const FlyTerm *vector = flyReadTensor(s, t->fly);
  int64_t size = flySize(&s->m.alg, shape).value;
  if (size == vector->type.lanes)
    return vector;
  int64_t *sources = FLY_NEW_ARRAY(&s->m.arena, int64_t, size);
  for (int64_t i = 0; i < size; ++i)
    sources[i] = i % vector->type.lanes;
  return flyTermOfIr(s, flyEmitPermute(&s->m.builder, vector->value, sources, size));
}

void flyAssign(FlySpecializer *s, const FlyTerm *place, const FlyTerm *value) {
  if (place->kind != FLY_TERM_VARIABLE && !flyIsTyped(place, FLY_MEMREF))
    flyFail(s, "only a variable, an element or a tensor can be set%s",
            flyIsNumber(place) ? "; make this a fly.var" : "");
  const FlyValue *target = place->fly;
  flyCheckAccess(s, target);
  if (place->kind == FLY_TERM_VARIABLE) {
    if (!flyIsNumber(value))
      flyFailKind(s, "the value of a variable or an element", "a number", value);
    return flyLowerStore(&s->m, target, flyIrOfType(s, value, target->number));
  }
  FlyNumber type = vectorTypeOf(s, target);
  flyCharge(s, type.lanes);
  if (flyIsTensor(value))
    checkRepeats(s, value->fly, target->function->plain);
  MlirValue vector = flyIrOfType(s, flyReadRepeated(s, value, target->function->plain), type);
  if (isOneRun(s, target) && type.lanes > 1)
    flyLowerStore(&s->m, target, vector);
  else
    flyLowerStoreVector(&s->m, target, vector);
  flyCheck(s);
}
