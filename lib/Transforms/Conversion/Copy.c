// Copy atom calls, in both forms.

#include "Transforms/Conversion/Conversion.h"

FlyBufferOptions flyCopyOptions(FlyConversion *c, const FlyCopy *copy) {
  return (FlyBufferOptions){flyAtomField(c, copy->atom, "soffset"),
                            flyAtomField(c, copy->atom, "unchecked_soffset"), copy->op->cache};
}

static bool inBuffer(MlirValue operand) {
  return operand.ptr && flyTypeOf(operand) && flyTypeOf(operand)->address.space == FLY_BUFFER;
}

// Hands the data to the destination, or back as the result.
static MlirValue deliver(FlyConversion *c, const FlyCopy *copy, MlirValue data,
                         FlyBufferOptions options) {
  data = flyEmitBitcast(&c->builder, data, copy->type);
  if (!copy->destination.ptr)
    return data;
  flyStore(c, flyPlaceOf(c, copy->destination), data, options);
  return (MlirValue){0};
}

static MlirAttribute alignedArgument(FlyBuilder *b, FlyPlace place) {
  MlirNamedAttribute alignment = {mlirIdentifierGet(b->context, flyStringRef("llvm.align")),
                                  flyIntAttr(b, 64, flyProvenAlignment(place.type))};
  return mlirDictionaryAttrGet(b->context, 1, &alignment);
}

static MlirValue move(FlyConversion *c, const FlyCopy *copy) {
  FlyBuilder *b = &c->builder;
  bool betweenPointers = flyTypeOf(copy->source) && copy->destination.ptr &&
                         !inBuffer(copy->source) && !inBuffer(copy->destination);
  if (!betweenPointers || copy->type.bits == 1 || copy->op->bits % 8) {
    // soffset is the source's if both sides are buffers.
    FlyBufferOptions options = flyCopyOptions(c, copy), rest = {.cache = options.cache};
    return deliver(c, copy, flyReadOperand(c, copy->source, copy->type, options),
                   inBuffer(copy->source) ? rest : options);
  }
  FlyPlace from = flyPlaceOf(c, copy->source), to = flyPlaceOf(c, copy->destination);
  const MlirAttribute arguments[] = {alignedArgument(b, to), alignedArgument(b, from),
                                     mlirDictionaryAttrGet(b->context, 0, NULL)};
  MlirValue source = flyAccessAddress(c, from), destination = flyAccessAddress(c, to);
  return flyEmit(b, "llvm.intr.memcpy", FLY_NO_TYPE,
                 FLY_VALUES(destination, source, flyEmitInt(b, 32, copy->op->bits / 8)),
                 FLY_NAMED({"isVolatile", mlirBoolAttrGet(b->context, false)},
                           {"arg_attrs", mlirArrayAttrGet(b->context, 3, arguments)}));
}

// The case of LLVM's AtomicBinOp; -1 if there is none.
static int atomicOperation(const FlyAtomOp *op) {
  enum { NONE = -1 };
  static const struct {
    int onSigned, onUnsigned, onFloat;
  } cases[] = {[FLY_ATOMIC_ADD] = {1, 1, 11},    [FLY_ATOMIC_MAX] = {7, 9, 13},
               [FLY_ATOMIC_MIN] = {8, 10, 14},   [FLY_ATOMIC_AND] = {3, 3, NONE},
               [FLY_ATOMIC_OR] = {5, 5, NONE},   [FLY_ATOMIC_INC] = {15, 15, NONE},
               [FLY_ATOMIC_DEC] = {16, 16, NONE}};
  FlyNumber type = op->element;
  if (!flyIsPowerOfTwo(op->bits) || op->bits > 64 || type.bits < (flyIsFloat(type) ? 16 : 8))
    return NONE;
  if (flyIsFloat(type))
    return cases[op->atomic].onFloat;
  return type.lanes                  ? NONE
         : type.kind == FLY_UNSIGNED ? cases[op->atomic].onUnsigned
                                     : cases[op->atomic].onSigned;
}

static void updateAtomically(FlyConversion *c, const FlyCopy *copy) {
  enum { MONOTONIC = 2 };
  FlyBuilder *b = &c->builder;
  const FlyAtomOp *op = copy->op;
  MlirValue value =
      flyReadOperand(c, copy->source, flyStorageOf(op->element), (FlyBufferOptions){0});
  FlyPlace place = flyPlaceOf(c, copy->destination);
  const char *scope = op->scope ? c->vendor->scopeNamed(op->scope) : "";
  if (atomicOperation(op) < 0)
    flyRefuse(&c->alg, "there is no atomic instruction for %s", flyAtomOpText(&c->arena, op));
  else if (!scope)
    flyRefuse(&c->alg,
              "\"%s\" is no scope; the scopes are agent, cluster, workgroup, wavefront and "
              "singlethread",
              op->scope);
  else
    flyEmit(b, "llvm.atomicrmw", mlirValueGetType(value),
            FLY_VALUES(flyAccessAddress(c, place), value),
            FLY_NAMED({"bin_op", flyIntAttr(b, 64, atomicOperation(op))},
                      {"ordering", flyIntAttr(b, 64, MONOTONIC)},
                      {"syncscope", *scope ? flyStringAttr(b, scope) : (MlirAttribute){0}}));
}

static MlirValue emitInstruction(FlyConversion *c, const FlyCopy *copy) {
  FlyFamily family = copy->op->family;
  if (family == FLY_UNIVERSAL_COPY || family == FLY_BUFFER_COPY)
    return move(c, copy);
  MlirValue data = {0};
  if (family == FLY_UNIVERSAL_ATOMIC)
    updateAtomically(c, copy);
  else
    data = c->vendor->copy(c, copy);
  return data.ptr ? deliver(c, copy, data, (FlyBufferOptions){0}) : data;
}

// A false predicate yields `otherwise`, if the call has a result.
static MlirValue emitUnder(FlyConversion *c, const FlyCopy *copy, MlirValue predicate,
                           MlirValue otherwise) {
  FlyBuilder *b = &c->builder;
  bool yields = !copy->destination.ptr;
  MlirType type = flyNumberType(b, copy->type);
  if (yields)
    otherwise = otherwise.ptr ? flyEmitBitcast(b, otherwise, copy->type) : flyEmitPoison(b, type);
  MlirOperation branch =
      flyCreate(b, "scf.if", (FlyTypeList){&type, yields}, FLY_VALUES(predicate), FLY_NO_NAMED, 2);
  for (intptr_t i = 0; i <= yields; ++i) {
    flyInsertAtEnd(b, flyAddBlock(mlirOperationGetRegion(branch, i)));
    MlirValue value = i == 0 ? emitInstruction(c, copy) : otherwise;
    flyEmit(b, "scf.yield", FLY_NO_TYPE, (FlyValueList){&value, value.ptr != NULL}, FLY_NO_NAMED);
  }
  flyInsertBefore(b, c->op);
  return yields ? flyResultOf(branch) : (MlirValue){0};
}

static FlyNumber dataType(const FlyAtomOp *op, MlirValue source, MlirValue result) {
  if (result.ptr || !flyTypeOf(source))
    return flyStorageOf(flyNumberOf(result.ptr ? result : source));
  FlyNumber element = flyStorageOf(flyTypeOf(source)->number);
  if (op->bits % element.bits)
    element = flyIntNumber((unsigned)flyGcd(op->bits, 32));
  return op->bits ? flyRunOf(element, op->bits / element.bits) : element;
}

MlirValue flyConvertCopyCall(FlyConversion *c) {
  MlirValue none = {0}, atom = flyOperandAt(c->op, 0), source = flyOperandAt(c->op, 1);
  const FlyAtomOp *op = flyTypeOf(atom)->op;
  if (!flyCheckAtom(c, op))
    return none;
  FlyCall call = flyCallOf(&c->alg, c->op, flyOpInfoOf(c->op));
  FlyCopyOperands at = flyCopyOperands(&call);
  MlirValue result = call.written.count ? flyResultOf(c->op) : none;
  MlirValue destination = at.destination < 0 ? none : flyOperandAt(c->op, at.destination);
  FlyCopy copy = {atom, source,         result.ptr ? none : destination,
                  op,   flyCopyRow(op), dataType(op, source, result)};
  MlirValue data = at.predicate < 0
                       ? emitInstruction(c, &copy)
                       : emitUnder(c, &copy,
                                   flyReadOperand(c, flyOperandAt(c->op, at.predicate),
                                                  flyIntNumber(1), (FlyBufferOptions){0}),
                                   destination);
  return data.ptr && !c->alg.error ? flyEmitBitcast(&c->builder, data, flyNumberOf(result)) : none;
}
