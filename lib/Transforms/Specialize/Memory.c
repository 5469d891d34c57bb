// The builtins that allocate memory or view it in another way, and `atomic`.

#include "Dialect/Rules.h"
#include "Transforms/Specialize/Specializer.h"

enum { LDS_ALIGNMENT = 16 };

static const FlyFunction *layoutFor(FlySpecializer *s, const FlyTerm *t) {
  FlyAlgebra *alg = &s->m.alg;
  if (flyIsLayout(t))
    return t->fly->function;
  const FlyTuple *shape = flyAsIntTuple(s, t, "a shape");
  const FlyLayout *checked = flyLayout(alg, shape, shape);
  flyCheck(s);
  return flyPlainFunction(alg, flyLayoutCompact(alg, checked));
}

// The largest offset that the function gives for its plain part's, of which `last` is the largest.
static int64_t lastOffset(FlySpecializer *s, const FlyFunction *f, int64_t last) {
  if (f->kind == FLY_SWIZZLE_FUNCTION)
    return last |
           (int64_t)(flySwizzleSourceBits(f->swizzle) & flyBitsUpTo((uint64_t)last)) >>
               f->swizzle.shift |
           (((int64_t)1 << f->swizzle.base) - 1);
  bool isSound = f->isStatic && f->kind != FLY_COORD_SWIZZLE_FUNCTION;
  if (isSound && f->kind == FLY_COMPOSED_FUNCTION) {
    if (flyIsInteger(f->offset) && f->offset->n.value >= 0 &&
        flyFoldArith(FLY_ADD, lastOffset(s, f->outer, last), f->offset->n.value, &last))
      return lastOffset(s, f->inner, last);
    isSound = false;
  }
  FlyModes leaves = isSound ? flyLeaves(&s->m.alg, f->plain) : (FlyModes){0};
  FLY_FOR_EACH (leaf, leaves)
    isSound &=
        (*leaf)->n.value > 0 && flyIsInteger((*leaf)->stride) && (*leaf)->stride->n.value >= 0;
  if (!isSound)
    flyFail(s, "an allocation needs a static layout with positive extents and offsets from 0");
  return flyLayoutKnownSpan(f->plain);
}

static int64_t elementsFor(FlySpecializer *s, const FlyFunction *layout) {
  int64_t last = lastOffset(s, layout, 0);
  flyCheck(s);
  return last + (last < INT64_MAX);
}

const FlyTerm *flyBuiltinRegisters(FlySpecializer *s, FlyTerms arguments) {
  FlyNumber element = flyAsScalarType(s, arguments.items[0], "the type");
  const FlyFunction *layout = layoutFor(s, arguments.items[1]);
  const FlyLayout *storage = flyConstantLayout(&s->m.alg, elementsFor(s, layout), 1);
  return flyTermOfValue(s,
                        flyViewValue(&s->m.alg, flyAllocateRegisters(s, element, storage), layout));
}

// Hopper's own readers of shared memory want whole lines, and swizzle by the address.
static int ldsAlignment(FlySpecializer *s, const FlyFunction *layout, int64_t bytes) {
  enum { LINE_BYTES = 128, SWIZZLE_PERIOD = 1024 };
  if (!flyIsNvidia(s->chip) || bytes < LINE_BYTES)
    return LDS_ALIGNMENT;
  return layout->kind == FLY_PLAIN_FUNCTION ? LINE_BYTES : SWIZZLE_PERIOD;
}

const FlyTerm *flyBuiltinShared(FlySpecializer *s, FlyTerms arguments) {
  FlyBuilder *b = &s->m.builder;
  flyRequireDevice(s, "allocate LDS");
  FlyNumber element = flyAsScalarType(s, arguments.items[0], "the type");
  const FlyFunction *layout = layoutFor(s, arguments.items[1]);
  __int128 bytes = ((__int128)elementsFor(s, layout) * flyMemoryBits(element) + 7) / 8;
  if (bytes > s->chip->ldsBytes)
    flyFail(s, "this takes %.0f bytes of LDS, but %s has %u", (double)bytes, s->chip->name,
            s->chip->ldsBytes);
  FlyValue pointer = *flyPointerValue(&s->m.alg, element, FLY_SHARED);
  pointer.address.alignment = ldsAlignment(s, layout, (int64_t)bytes);
  flyValueCheck(&s->m.alg, &pointer);
  flyCheck(s);
  const char *entries = flyFormat(b->arena, "{allocBytes = %d, allocAlign = %d}", (int)bytes,
                                  (int)pointer.address.alignment);
  pointer.handle = flyEmit(b, "fly.make_ptr", flyValueType(b, &pointer), FLY_NO_VALUES,
                           FLY_NAMED({"dictAttrs", flyParsedAttr(b, entries)}))
                       .ptr;
  return flyTermOfValue(s, flyViewValue(&s->m.alg, &pointer, layout));
}

// The bytes up to the end of the last element; none if an extent is 0 or less.
static const FlyTerm *bytesSpanned(FlySpecializer *s, const FlyValue *tensor) {
  FlyNumber i64 = flyIntNumber(64);
  const FlyTerm *one = flyIntegerTerm(s, 1), *count = one, *smallest = one;
  FlyModes leaves = flyLeaves(&s->m.alg, tensor->function->plain);
  FLY_FOR_EACH (leaf, leaves) {
    const FlyTuple *stride = (*leaf)->stride;
    if (!flyIsInteger(stride) || stride->n.value < 0)
      flyFail(s, "a buffer needs integer strides from 0");
    const FlyTerm *extent = flyTermOfInt(s, (*leaf)->n);
    const FlyTerm *steps = flyOperate(s, FLY_NODE_SUBTRACT, flyConvert(s, extent, i64), one);
    count = flyOperate(s, FLY_NODE_ADD, count,
                       flyOperate(s, FLY_NODE_MULTIPLY, steps, flyTermOfInt(s, stride->n)));
    smallest =
        flyOperate(s, FLY_MINIMUM, smallest,
                   flyIsStaticNumber(extent) ? flyOperate(s, FLY_MINIMUM, extent, one) : extent);
  }
  int64_t bits = flyMemoryBits(tensor->number);
  count = flyOperate(s, FLY_NODE_MULTIPLY, count, flyIntegerTerm(s, bits % 8 ? bits : bits / 8));
  if (bits % 8)
    count = flyOperate(s, FLY_NODE_DIVIDE, flyOperate(s, FLY_NODE_ADD, count, flyIntegerTerm(s, 7)),
                       flyIntegerTerm(s, 8));
  const FlyTerm *isFull = flyOperate(s, FLY_NODE_EQUAL, smallest, one);
  const FlyTerm *none = flyConvert(s, flyIntegerTerm(s, 0), i64);
  return !flyIsStaticNumber(isFull) ? flySelect(s, isFull, count, none)
         : isFull->integer.value    ? count
                                    : none;
}

const FlyTerm *flyBuiltinBuffer(FlySpecializer *s, FlyTerms arguments) {
  FlyBuilder *b = &s->m.builder;
  const FlyValue *tensor = arguments.items[0]->fly;
  flyRequireDevice(s, "make a buffer");
  if (!flyIsTyped(arguments.items[0], FLY_MEMREF) || tensor->address.space != FLY_GLOBAL ||
      tensor->function->kind != FLY_PLAIN_FUNCTION)
    flyFailKind(s, "the argument", "a tensor in global memory with a plain layout",
                arguments.items[0]);
  FlyValue view = *tensor;
  view.address.space = FLY_BUFFER;
  view.address.offset = flyConstant(0);
  flyCheckReach(&s->m.alg, &view);
  flyCheck(s);
  MlirValue base = flyMaterialize(&s->m, flyIteratorOf(&s->m.alg, tensor));
  MlirValue size = flyIrOfType(s, bytesSpanned(s, tensor), flyIntNumber(64));
  MlirValue stride = flyEmitInt(b, 16, 0), flags = flyEmitInt(b, 32, s->chip->bufferFlags);
  view.handle = flyEmit(b, "fly.make_ptr", flyValueType(b, flyIteratorOf(&s->m.alg, &view)),
                        FLY_VALUES(base, stride, size, flags), FLY_NO_NAMED)
                    .ptr;
  return flyTermOfValue(s, flyValueKeep(&s->m.alg, view));
}

// The typed op forgets what divides a swizzle's offset, and with it how wide accesses may be.
static const FlyFunction *recastLayout(FlySpecializer *s, const FlyFunction *f, int64_t oldBits,
                                       int64_t newBits) {
  FlyAlgebra *alg = &s->m.alg;
  const FlyFunction *recast = flyFunctionRecast(alg, f, oldBits, newBits);
  flyCheck(s);
  if (f->kind != FLY_COMPOSED_FUNCTION || f->offset->isStatic || newBits % oldBits)
    return recast;
  const FlyTerm *offset = flyOperate(s, FLY_NODE_DIVIDE, flyTermOfInt(s, f->offset->n),
                                     flyIntegerTerm(s, newBits / oldBits));
  return flyComposedFunction(alg, recast->inner, flyLeaf(alg, offset->integer), recast->outer);
}

static const FlyTerm *recastView(FlySpecializer *s, FlyNumber to, const FlyValue *from) {
  FlyBuilder *b = &s->m.builder;
  FlyValue view = *from;
  view.number = to;
  view.address.offset = flyConstant(0);
  int64_t needed = flyDefaultAlignment(to);
  if (view.address.alignment % needed && view.address.space != FLY_REGISTER)
    flyFail(s, "this is aligned to %lld bytes, too few for %s", (long long)view.address.alignment,
            flyNumberText(b->arena, to));
  if (view.address.alignment % needed)
    view.address.alignment = needed;
  if (from->function)
    view.function = recastLayout(s, from->function, flyMemoryBits(from->number), flyMemoryBits(to));
  MlirValue address = flyMaterializeAddress(&s->m, from);
  view.handle = flyEmit(b, "fly.recast_iter", flyValueType(b, flyIteratorOf(&s->m.alg, &view)),
                        FLY_VALUES(address), FLY_NO_NAMED)
                    .ptr;
  return flyTermOfValue(s, flyValueKeep(&s->m.alg, view));
}

const FlyTerm *flyBuiltinRecast(FlySpecializer *s, FlyTerms arguments) {
  FlyNumber to = flyAsScalarType(s, arguments.items[0], "the type");
  const FlyTerm *x = arguments.items[1];
  if (x->kind == FLY_TERM_TYPED && flyHasAddress(x->fly))
    return recastView(s, to, x->fly);
  if (!flyIsNumber(x))
    flyFailKind(s, "what is recast", "a number, a pointer or a tensor in memory", x);
  MlirValue value = flyIrOf(s, x);
  unsigned bits = flyNumberOf(value).bits;
  if (bits % to.bits || (to.bits == 1) != (bits == 1))
    flyFail(s, "%u bits do not make whole values of %s", bits, flyNumberText(&s->m.arena, to));
  x = flyTermOfIr(s, flyEmitBitcast(&s->m.builder, value, flyRunOf(to, bits / to.bits)));
  return x->type.lanes ? flyToRegisters(s, x, flyConstantLayout(&s->m.alg, x->type.lanes, 1)) : x;
}

// The operations of llvm.atomicrmw; -1 for none.
static int atomicOperation(FlySpecializer *s, const char *name, FlyNumber type) {
  static const struct {
    const char *name;
    int onSigned, onUnsigned, onFloat;
  } cases[] = {{"exchange", 0, 0, 0}, {"add", 1, 1, 11}, {"and", 3, 3, -1}, {"or", 5, 5, -1},
               {"xor", 6, 6, -1},     {"max", 7, 9, 13}, {"min", 8, 10, 14}};
  for (size_t i = 0; i < FLY_COUNT(cases); ++i)
    if (strcmp(name, cases[i].name) == 0)
      return flyIsFloat(type)            ? cases[i].onFloat
             : type.kind == FLY_UNSIGNED ? cases[i].onUnsigned
                                         : cases[i].onSigned;
  flyFail(s, "the operations are add, min, max, and, or, xor and exchange");
}

const FlyTerm *flyBuiltinAtomic(FlySpecializer *s, FlyTerms arguments) {
  enum { MONOTONIC = 2 };
  FlyBuilder *b = &s->m.builder;
  flyRequireDevice(s, "update atomically");
  const FlyTerm *place = arguments.items[1], *x = arguments.items[2];
  if (!flyIsTyped(place, FLY_POINTER) ||
      (place->fly->address.space != FLY_GLOBAL && place->fly->address.space != FLY_SHARED))
    flyFailKind(s, "the place", "a pointer to global memory or LDS", place);
  const FlyLayout *shape = flyCommonShape(s, FLY_TERMS(x));
  x = flyReadRepeated(s, x, shape);
  FlyNumber type = flyVectorOf(place->fly->number, x->type.lanes);
  int operation = atomicOperation(s, flyAsString(s, arguments.items[0], "the operation"), type);
  bool isPair = type.lanes == 2 && type.bits == 16 && flyIsFloat(type) && operation > 0;
  if (operation < 0 || !flyIsPowerOfTwo(type.bits) || type.bits < (flyIsFloat(type) ? 16 : 8) ||
      (type.lanes && !isPair))
    flyFail(s, "there is no such atomic update of %s", flyNumberText(b->arena, type));
  if (place->fly->address.alignment * 8 < flyTotalBits(type))
    flyFail(s, "the pointer is not known to be aligned to the pair");
  MlirValue value = flyEmitBitcast(b, flyIrOfType(s, x, type), flyStorageOf(type));
  MlirValue old = flyEmit(
      b, "llvm.atomicrmw", mlirValueGetType(value), FLY_VALUES(flyLlvmPointerOf(s, place), value),
      FLY_NAMED({"bin_op", flyIntAttr(b, 64, operation)},
                {"ordering", flyIntAttr(b, 64, MONOTONIC)},
                {"syncscope", flyStringAttr(b, flyIsNvidia(s->chip) ? "device" : "agent")}));
  x = flyTermOfIr(s, flyEmitBitcast(b, old, type));
  return shape ? flyToRegisters(s, x, shape) : x;
}
