// Copy atom calls, in both forms.

#include "Transforms/Rocdl/Rocdl.h"

typedef struct Copy {
  MlirValue atom, source, destination; // as in the op; the destination is null if it is the result
  const FlyAtomOp *op;
  const FlyCopyRow *row;
  FlyNumber type; // of the data on its way
} Copy;

static FlyBufferOptions optionsOf(FlyRocdl *c, const Copy *copy) {
  return (FlyBufferOptions){flyAtomField(c, copy->atom, "soffset"), copy->op->cache};
}

static bool inBuffer(MlirValue operand) {
  return operand.ptr && flyTypeOf(operand) && flyTypeOf(operand)->address.space == FLY_BUFFER;
}

// Hands the data to the destination, or back as the result.
static MlirValue deliver(FlyRocdl *c, const Copy *copy, MlirValue data, FlyBufferOptions options) {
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

static MlirValue move(FlyRocdl *c, const Copy *copy) {
  FlyBuilder *b = &c->builder;
  bool betweenPointers = flyTypeOf(copy->source) && copy->destination.ptr &&
                         !inBuffer(copy->source) && !inBuffer(copy->destination);
  if (!betweenPointers || copy->type.bits == 1 || copy->op->bits % 8) {
    // soffset is the source's if both sides are buffers.
    FlyBufferOptions options = optionsOf(c, copy), rest = {.cache = options.cache};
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

static bool isScope(const char *scope) {
  static const char *const scopes[] = {"agent", "cluster", "workgroup", "wavefront",
                                       "singlethread"};
  for (size_t i = 0; i < FLY_COUNT(scopes); ++i) {
    size_t length = strlen(scopes[i]);
    if (strncmp(scope, scopes[i], length) == 0 &&
        (!scope[length] || strcmp(scope + length, "-one-as") == 0))
      return true;
  }
  return strcmp(scope, "one-as") == 0;
}

static void updateAtomically(FlyRocdl *c, const Copy *copy) {
  enum { MONOTONIC = 2 };
  FlyBuilder *b = &c->builder;
  const FlyAtomOp *op = copy->op;
  MlirValue value =
      flyReadOperand(c, copy->source, flyStorageOf(op->element), (FlyBufferOptions){0});
  FlyPlace place = flyPlaceOf(c, copy->destination);
  if (op->family == FLY_BUFFER_ATOMIC) {
    FlyBufferAddress at = flyBufferAddress(c, place, flyAtomField(c, copy->atom, "soffset"));
    bool hasResult = strncmp(copy->row->name, "llvm.", 5) == 0;
    flyCallIntrinsic(
        b, copy->row->name, hasResult ? mlirValueGetType(value) : FLY_NO_TYPE,
        FLY_VALUES(value, at.resource, at.laneOffset, at.scalarOffset, flyEmitInt(b, 32, 0)),
        FLY_NO_NAMED);
    return;
  }
  if (atomicOperation(op) < 0)
    flyRefuse(&c->alg, "there is no atomic instruction for %s", flyAtomOpText(&c->arena, op));
  else if (op->scope && !isScope(op->scope))
    flyRefuse(&c->alg,
              "\"%s\" is no scope; the scopes are agent, cluster, workgroup, wavefront and "
              "singlethread",
              op->scope);
  else
    flyEmit(b, "llvm.atomicrmw", mlirValueGetType(value),
            FLY_VALUES(flyAccessAddress(c, place), value),
            FLY_NAMED({"bin_op", flyIntAttr(b, 64, atomicOperation(op))},
                      {"ordering", flyIntAttr(b, 64, MONOTONIC)},
                      {"syncscope", op->scope ? flyStringAttr(b, op->scope) : (MlirAttribute){0}}));
}

static void loadIntoLds(FlyRocdl *c, const Copy *copy) {
  FlyBuilder *b = &c->builder;
  FlyPlace source = flyPlaceOf(c, copy->source);
  MlirValue lds = flyConverted(c, copy->destination);
  int64_t bytes = copy->op->bits / 8;
  if (!inBuffer(copy->source)) {
    flyCallIntrinsic(b, copy->row->name, FLY_NO_TYPE, FLY_VALUES(flyAccessAddress(c, source), lds),
                     FLY_NAMED({"size", flyIntAttr(b, 32, bytes)}, {"offset", flyIntAttr(b, 32, 0)},
                               {"aux", flyIntAttr(b, 32, 0)}));
    return;
  }
  FlyKnown immediate = flyKnownOf(&c->known, flyAtomField(c, copy->atom, "imm_offset"));
  if (!immediate.isConstant || immediate.bits > 4095)
    flyRefuse(&c->alg, "needs a constant from 0 to 4095 as the atom's imm_offset");
  FlyBufferAddress at = flyBufferAddress(c, source, flyAtomField(c, copy->atom, "soffset"));
  flyCallIntrinsic(b, copy->row->name, FLY_NO_TYPE,
                   FLY_VALUES(at.resource, lds, flyEmitInt(b, 32, bytes), at.laneOffset,
                              at.scalarOffset, flyEmitInt(b, 32, immediate.constant),
                              flyEmitInt(b, 32, 0)),
                   FLY_NO_NAMED);
}

static MlirValue emitInstruction(FlyRocdl *c, const Copy *copy) {
  FlyBuilder *b = &c->builder;
  if (flyIsTdm(copy->op)) {
    flyConvertTdm(c, copy->atom, copy->source, copy->destination);
  } else if (copy->op->element.kind) {
    updateAtomically(c, copy);
  } else if (flyCopyLaneStride(copy->op)) {
    loadIntoLds(c, copy);
  } else if (copy->op->granule) {
    MlirValue address = flyAccessAddress(c, flyPlaceOf(c, copy->source));
    MlirValue data = flyCallIntrinsic(b, copy->row->name, flyNumberType(b, copy->row->value),
                                      FLY_VALUES(address), FLY_NO_NAMED);
    return deliver(c, copy, data, (FlyBufferOptions){0});
  } else {
    return move(c, copy);
  }
  return (MlirValue){0};
}

// A false predicate yields `otherwise`, if the call has a result.
static MlirValue emitUnder(FlyRocdl *c, const Copy *copy, MlirValue predicate,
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

MlirValue flyConvertCopyCall(FlyRocdl *c) {
  MlirValue none = {0}, atom = flyOperandAt(c->op, 0), source = flyOperandAt(c->op, 1);
  const FlyAtomOp *op = flyTypeOf(atom)->op;
  if (!flyAtomOpCheckChip(&c->alg, op, c->chip))
    return none;
  FlyCall call = flyCallOf(&c->alg, c->op, flyOpInfoOf(c->op));
  FlyCopyOperands at = flyCopyOperands(&call);
  MlirValue result = call.written.count ? flyResultOf(c->op) : none;
  MlirValue destination = at.destination < 0 ? none : flyOperandAt(c->op, at.destination);
  Copy copy = {atom, source,         result.ptr ? none : destination,
               op,   flyCopyRow(op), dataType(op, source, result)};
  MlirValue data = at.predicate < 0
                       ? emitInstruction(c, &copy)
                       : emitUnder(c, &copy,
                                   flyReadOperand(c, flyOperandAt(c->op, at.predicate),
                                                  flyIntNumber(1), (FlyBufferOptions){0}),
                                   destination);
  return data.ptr && !c->alg.error ? flyEmitBitcast(&c->builder, data, flyNumberOf(result)) : none;
}

void flyConvertWaitAsync(FlyRocdl *c) {
  enum { GFX9_VMCNT_ZERO = 0x0F70 };
  FlyBuilder *b = &c->builder;
  if (!c->chip) {
    flyRefuse(&c->alg, "depends on the chip, and none is named");
  } else if (c->chip->bit & FLY_GFX9) {
    flyCallIntrinsic(b, "s.waitcnt", FLY_NO_TYPE, FLY_NO_VALUES,
                     FLY_NAMED({"bitfield", flyIntAttr(b, 32, GFX9_VMCNT_ZERO)}));
  } else if (c->chip->bit == FLY_GFX1250) {
    FlyNamedList zero = FLY_NAMED({"count", flyIntAttr(b, 16, 0)});
    flyCallIntrinsic(b, "s.wait.asynccnt", FLY_NO_TYPE, FLY_NO_VALUES, zero);
    flyCallIntrinsic(b, "s.wait.tensorcnt", FLY_NO_TYPE, FLY_NO_VALUES, zero);
  }
}
