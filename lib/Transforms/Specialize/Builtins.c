// The table of builtins, and those that need no file of their own.

#include "Transforms/Specialize/Specializer.h"

static const FlyTerm *builtinMin(FlySpecializer *s, FlyTerms arguments) {
  return flyOperate(s, FLY_MINIMUM, arguments.items[0], arguments.items[1]);
}

static const FlyTerm *builtinMax(FlySpecializer *s, FlyTerms arguments) {
  return flyOperate(s, FLY_MAXIMUM, arguments.items[0], arguments.items[1]);
}

static const FlyTerm *builtinRank(FlySpecializer *s, FlyTerms arguments) {
  const FlyTerm *x = arguments.items[0];
  if (flyIsTensor(x) || flyIsLayout(x))
    return flyIntegerTerm(s, flyRank(x->fly->function->plain));
  return flyIntegerTerm(s, x->kind == FLY_TERM_TUPLE ? (int64_t)x->parts.count : 1);
}

static const FlyTerm *builtinTypeOf(FlySpecializer *s, FlyTerms arguments) {
  const FlyTerm *x = arguments.items[0];
  if (!flyIsNumber(x) && !flyIsTensor(x) && !flyIsTyped(x, FLY_POINTER))
    flyFailKind(s, "the argument", "a number, a tensor or a pointer", x);
  return flyTypeTerm(s, flyIsNumber(x) ? flyStoredType(arguments) : flyElementTypeOf(s, x->fly));
}

static const FlyTerm *builtinBits(FlySpecializer *s, FlyTerms arguments) {
  return flyIntegerTerm(s, flyAsScalarType(s, arguments.items[0], "the argument").bits);
}

static const FlyTerm *builtinSwizzle(FlySpecializer *s, FlyTerms arguments) {
  int64_t mask = flyAsStaticInteger(s, arguments.items[0], "the mask");
  int64_t base = flyAsStaticInteger(s, arguments.items[1], "the base");
  int64_t shift = flyAsStaticInteger(s, arguments.items[2], "the shift");
  flySwizzleCheck(&s->m.alg, mask, base, shift);
  flyCheck(s);
  FlySwizzle swizzle = {(int)mask, (int)base, (int)shift};
  return flyTermOfValue(s, flyFunctionValue(&s->m.alg, flySwizzleFunction(&s->m.alg, swizzle)));
}

static const FlyTerm *builtinBarrier(FlySpecializer *s, FlyTerms arguments) {
  (void)arguments;
  flyRequireDevice(s, "wait at a barrier");
  flyEmit(&s->m.builder, "gpu.barrier", FLY_NO_TYPE, FLY_NO_VALUES, FLY_NO_NAMED);
  return flyNothing();
}

//===-- map -------------------------------------------------------------------------------------===

// `vector` is set if the tensor is in memory.
static const FlyTerm *elementOf(FlySpecializer *s, const FlyTerm *t, const FlyTerm *vector,
                                int64_t index) {
  FlyAlgebra *alg = &s->m.alg;
  if (vector)
    return flyTermOfIr(s,
                       flyEmitSlice(&s->m.builder, vector->value, index % vector->type.lanes, 1));
  if (!flyIsTensor(t))
    return t;
  index %= flySize(alg, t->fly->function->plain).value;
  return flyTermOfValue(s, flyElementAt(alg, t->fly, flyConstantLeaf(alg, index)));
}

static const FlyTerm *gather(FlySpecializer *s, FlyTerms results, const FlyLayout *shape) {
  if (!results.items || flyIsNothing(results.items[0]))
    return flyNothing();
  FLY_FOR_EACH (result, results)
    if (!flyIsNumber(*result))
      flyFailKind(s, "the result for an element", "a number", *result);
  FlyNumber type = flyStoredType(results);
  FlyValueList values = {0};
  FLY_FOR_EACH (result, results)
    FLY_PUSH(&s->m.arena, values, flyIrOfType(s, *result, type));
  return flyToRegisters(s, flyTermOfIr(s, flyEmitConcat(&s->m.builder, values)), shape);
}

static const FlyTerm *builtinMap(FlySpecializer *s, FlyTerms arguments) {
  FlyTerms operands = flyTermsFrom(arguments, 1), vectors = {0}, results = {0};
  const FlyLayout *shape = flyCommonShape(s, operands);
  if (!shape)
    return flyCallTerm(s, arguments.items[0], operands);
  FLY_FOR_EACH (operand, operands)
    FLY_PUSH(&s->m.arena, vectors,
             flyIsTyped(*operand, FLY_MEMREF) ? flyReadTensor(s, (*operand)->fly) : NULL);
  for (int64_t i = 0, size = flySize(&s->m.alg, shape).value; i < size; ++i) {
    FlyTerms elements = {0};
    for (size_t j = 0; j < operands.count; ++j)
      FLY_PUSH(&s->m.arena, elements, elementOf(s, operands.items[j], vectors.items[j], i));
    FLY_PUSH(&s->m.arena, results, flyCallTerm(s, arguments.items[0], elements));
  }
  return gather(s, results, shape);
}

//===-- print and show --------------------------------------------------------------------------===

static void addToPrint(FlySpecializer *s, const FlyTerm *t, FlyText *format, FlyValueList *values) {
  if (t->kind == FLY_TERM_TUPLE) {
    flyTextPut(format, "(");
    for (size_t i = 0; i < t->parts.count; ++i) {
      flyTextPut(format, i ? ", " : "");
      addToPrint(s, t->parts.items[i], format, values);
    }
    flyTextPut(format, t->parts.count == 1 ? ",)" : ")");
  } else if (t->kind == FLY_TERM_NUMBER || flyIsTensor(t) || flyIsLayout(t)) {
    flyTextPut(format, "{}");
    FLY_PUSH(&s->m.arena, *values, flyIrOf(s, flyIsTensor(t) ? flyReadTensor(s, t->fly) : t));
  } else if (t->kind == FLY_TERM_STRING && !strstr(t->text, "{}")) {
    flyTextPut(format, t->text);
  } else if (t->kind == FLY_TERM_STRING) {
    flyFail(s, "only the format can hold '{}'");
  } else {
    flyTermPrint(format, t);
  }
}

static const FlyTerm *builtinPrint(FlySpecializer *s, FlyTerms arguments) {
  const char *rest = flyAsString(s, arguments.items[0], "the format");
  FlyText format = {&s->m.arena};
  FlyValueList values = {0};
  for (size_t i = 1; i < arguments.count; ++i) {
    const char *place = strstr(rest, "{}");
    if (!place)
      flyFail(s, "the format has no '{}' for value %zu", i);
    flyTextAppend(&format, rest, (size_t)(place - rest));
    addToPrint(s, arguments.items[i], &format, &values);
    rest = place + 2;
  }
  if (strstr(rest, "{}"))
    flyFail(s, "the format has more '{}' than there are values");
  flyTextPut(&format, rest);
  flyEmit(&s->m.builder, "fly.print", FLY_NO_TYPE, values,
          FLY_NAMED({"format", flyStringAttr(&s->m.builder, flyTextString(&format))}));
  return flyNothing();
}

static const FlyTerm *builtinShow(FlySpecializer *s, FlyTerms arguments) {
  MlirLocation here = s->site.location;
  flyShimEmitRemark(mlirLocationIsACallSite(here) ? mlirLocationCallSiteGetCallee(here) : here,
                    flyTermText(&s->m.arena, arguments.items[0]));
  return arguments.items[0];
}

const FlyBuiltin flyBuiltins[] = {
    {"min", builtinMin, 2},
    {"max", builtinMax, 2},
    {"rank", builtinRank, 1},
    {"type_of", builtinTypeOf, 1},
    {"bits", builtinBits, 1},
    {"registers", flyBuiltinRegisters, 2},
    {"shared", flyBuiltinShared, 2},
    {"buffer", flyBuiltinBuffer, 1},
    {"recast", flyBuiltinRecast, 2},
    {"swizzle", builtinSwizzle, 3},
    {"atom", flyBuiltinAtom, 1, true},
    {"map", builtinMap, 1, true},
    {"bounds", flyBuiltinBounds, 2, true},
    {"intrinsic", flyBuiltinIntrinsic, 2, true},
    {"asm", flyBuiltinAsm, 3, true},
    {"atomic", flyBuiltinAtomic, 3},
    {"barrier", builtinBarrier, 0},
    {"print", builtinPrint, 1, true},
    {"show", builtinShow, 1},
    {0},
};
