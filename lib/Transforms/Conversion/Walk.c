// The conversion to LLVM: the walk, the types, and the ops that need no instruction.

#include "Transforms/Conversion/Conversion.h"

#include <mlir-c/Dialect/LLVM.h>

MlirValue flyConverted(FlyConversion *c, MlirValue value) {
  MlirValue converted = {flyMapGet(&c->values, flyPointerKey(value.ptr))};
  return converted.ptr ? converted : value;
}

static MlirType structOf(FlyConversion *c, FlyTypeList fields) {
  return mlirLLVMStructTypeLiteralGet(c->builder.context, (intptr_t)fields.count, fields.items,
                                      false);
}

MlirType flyConvertedType(FlyConversion *c, const FlyValue *type) {
  FlyBuilder *b = &c->builder;
  if (flyHasAddress(type) && type->address.space != FLY_BUFFER)
    return mlirLLVMPointerTypeGet(b->context, flyLlvmAddressSpace(type->address.space));
  if (flyHasAddress(type))
    return structOf(c,
                    FLY_LIST(FlyTypeList, MlirType, c->vendor->resourceType(c), flyIntType(b, 32)));
  if (!type->op || type->kind == FLY_ATOM_OP)
    return FLY_NO_TYPE;
  FlyTypeList fields = {0};
  for (unsigned i = 0; i < flyFieldCount(type->op); ++i)
    FLY_PUSH(b->arena, fields, flyIntType(b, flyFieldAt(type->op, i).width));
  return structOf(c, fields);
}

static bool makesTuple(FlyOpCode code) {
  return code >= FLY_OP_MAKE_INT_TUPLE && code <= FLY_OP_MAKE_COORD;
}

static const char notLowered[] = "run fly-rewrite-func-signature and fly-layout-lowering first";

MlirValue flyConvertedLeaf(FlyConversion *c, MlirValue tuple, unsigned index) {
  FlyModes leaves = flyLeaves(&c->alg, flyTypeOf(tuple)->tuple);
  FlyInt n = leaves.items[index]->n;
  if (flyIntIsStatic(n))
    return flyEmitInt(&c->builder, flyIntWidth(n), n.value);
  MlirOperation maker = flyDefiningOp(tuple);
  if (!makesTuple(flyOpCodeOf(maker))) {
    flyRefuse(&c->alg, "needs its tuple straight from fly.make_int_tuple; %s", notLowered);
    return flyEmitInt(&c->builder, n.width, 0);
  }
  intptr_t operand = 0;
  for (unsigned i = 0; i < index; ++i)
    operand += !leaves.items[i]->isStatic;
  return flyOperandAt(maker, operand);
}

MlirValue flyAtomField(FlyConversion *c, MlirValue atom, const char *name) {
  const FlyAtomOp *op = flyTypeOf(atom)->op;
  int index = flyFieldIndex(op, name);
  if (index < 0)
    return (MlirValue){0};
  return flyEmitExtractField(&c->builder, flyConverted(c, atom),
                             flyIntType(&c->builder, flyFieldAt(op, (unsigned)index).width), index);
}

bool flyCheckAtom(FlyConversion *c, const FlyAtomOp *op) {
  return flyAtomOpCheckChips(&c->alg, op, c->chip ? c->chip->bit : c->vendor->chips);
}

MlirValue flyMakeAtom(FlyConversion *c) {
  const FlyValue *type = flyTypeOf(flyResultOf(c->op));
  FlyValueList fields = {0};
  for (unsigned i = 0; i < flyFieldCount(type->op); ++i) {
    FlyField field = flyFieldAt(type->op, i);
    FLY_PUSH(&c->arena, fields, flyEmitInt(&c->builder, field.width, field.initial));
  }
  return flyEmitStruct(&c->builder, flyConvertedType(c, type), fields);
}

static MlirValue setField(FlyConversion *c) {
  const FlyValue *type = flyTypeOf(flyResultOf(c->op));
  MlirStringRef name = mlirStringAttrGetValue(flyAttributeOf(c->op, "field"));
  int index = flyFieldIndex(type->op, flyArenaString(&c->arena, name.data, name.length));
  MlirValue value = flyEmitBitcast(&c->builder, flyOperandAt(c->op, 1),
                                   flyIntNumber(flyFieldAt(type->op, (unsigned)index).width));
  // The atom may be an argument that still has its Fly type.
  return flyEmit(
      &c->builder, "llvm.insertvalue", flyConvertedType(c, type),
      FLY_VALUES(flyConverted(c, flyOperandAt(c->op, 0)), value),
      FLY_NAMED({"position", mlirDenseI64ArrayGet(c->builder.context, 1, &(int64_t){index})}));
}

static MlirValue asLlvmPointer(FlyConversion *c, FlyPlace place, bool mayCast) {
  MlirType type = mlirValueGetType(flyResultOf(c->op));
  if (flyConvertedType(c, place.type).ptr == type.ptr)
    return place.value;
  if (!mayCast)
    flyRefuse(&c->alg, "is no cast, and its pointer is in LLVM's address space %u",
              flyLlvmAddressSpace(place.type->address.space));
  return flyEmit(&c->builder, "llvm.addrspacecast", type, FLY_VALUES(place.value), FLY_NO_NAMED);
}

// The converted result; null if there is none, or if it is data that other Fly ops read in place.
static MlirValue convertFlyOp(FlyConversion *c, FlyOpCode code) {
  FlyBuilder *b = &c->builder;
  MlirOperation op = c->op;
  MlirValue none = {0}, result = mlirOperationGetNumResults(op) ? flyResultOf(op) : none;
  MlirValue first = mlirOperationGetNumOperands(op) ? flyOperandAt(op, 0) : none;
  const FlyValue *type = result.ptr ? flyTypeOf(result) : NULL;
  bool isData = type && !flyConvertedType(c, type).ptr;
  if (isData && (makesTuple(code) || code == FLY_OP_STATIC || code == FLY_OP_MAKE_LAYOUT ||
                 code == FLY_OP_MAKE_COMPOSED_LAYOUT || code == FLY_OP_MAKE_VIEW))
    return none;
  switch (isData ? FLY_OP_COUNT : code) {
  case FLY_OP_MAKE_VIEW:
  case FLY_OP_GET_ITER:
  case FLY_OP_RECAST_ITER:
  case FLY_OP_APPLY_SWIZZLE:
  case FLY_OP_MAKE_TILED_COPY:
  case FLY_OP_MAKE_TILED_MMA:
  case FLY_OP_GET_COPY_ATOM:
  case FLY_OP_GET_MMA_ATOM:
    return flyConverted(c, first);
  case FLY_OP_STATIC:
  case FLY_OP_MAKE_COPY_ATOM:
  case FLY_OP_MAKE_MMA_ATOM:
    return flyMakeAtom(c);
  case FLY_OP_ATOM_SET_VALUE:
    return setField(c);
  case FLY_OP_MAKE_PTR:
    return flyConvertMakePointer(c);
  case FLY_OP_GET_DYN_SHARED:
    return flyConvertDynamicShared(c);
  case FLY_OP_ADD_OFFSET:
    return flyConvertAddOffset(c);
  case FLY_OP_INTTOPTR:
    return flyEmitConversion(b, "llvm.inttoptr", first, flyConvertedType(c, flyTypeOf(result)));
  case FLY_OP_PTRTOINT:
    return flyEmitConversion(b, "llvm.ptrtoint", flyConverted(c, first), mlirValueGetType(result));
  case FLY_OP_TO_LLVM_PTR:
  case FLY_OP_EXTRACT_POINTER:
    return asLlvmPointer(c, flyPlaceOf(c, first), code == FLY_OP_EXTRACT_POINTER);
  case FLY_OP_PTR_LOAD:
    return flyLoad(c, flyPlaceOf(c, first), flyNumberOf(result), (FlyBufferOptions){0});
  case FLY_OP_PTR_STORE:
    flyStore(c, flyPlaceOf(c, flyOperandAt(op, 1)), first, (FlyBufferOptions){0});
    return none;
  case FLY_OP_COPY_ATOM_CALL:
  case FLY_OP_COPY_ATOM_CALL_SSA:
    return flyConvertCopyCall(c);
  case FLY_OP_MMA_ATOM_CALL:
  case FLY_OP_MMA_ATOM_CALL_SSA:
    if (mlirOperationGetNumOperands(op) <= 5)
      return flyConvertMmaCall(c);
    flyRefuse(&c->alg, "still has its scales as operands; %s", notLowered);
    return none;
  case FLY_OP_GET_BUFFER_RSRC:
  case FLY_OP_WAIT_ASYNC:
  case FLY_OP_MAKE_TMA_ATOM:
    return c->vendor->convertOp(c, code);
  default:
    flyRefuse(&c->alg, "cannot be converted to %s%s%s", c->vendor->dialect,
              code == FLY_OP_ASSUME ? "" : "; ", code == FLY_OP_ASSUME ? "" : notLowered);
    return none;
  }
}

static bool isNarrowFloat(MlirType type) {
  FlyNumber number = flyNumberOfType(type);
  return flyIsFloat(number) && number.bits < 16;
}

// The type that a carrier hands on in place of this one; null, after a refusal, if there is none.
static MlirType carriedType(FlyConversion *c, MlirType type) {
  const FlyValue *v = flyShimTypeValue(type);
  if (!v)
    return isNarrowFloat(type) ? flyNumberType(&c->builder, flyStorageOf(flyNumberOfType(type)))
                               : type;
  MlirType converted = flyConvertedType(c, v);
  if (!converted.ptr)
    flyRefuse(&c->alg, "holds a %s, which has no LLVM type; %s", flyValueText(&c->arena, v),
              flyIsCarrier(c->op) ? notLowered : "only Fly's ops, calls and control flow may");
  return converted;
}

// Users that asked for the bits of a narrow float can now have them directly.
static void bypassCastsBack(MlirValue asFloat, MlirValue bits) {
  for (MlirOpOperand use = mlirValueGetFirstUse(asFloat); use.ptr;
       use = mlirOpOperandGetNextUse(use)) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (flyOpIs(user, "arith.bitcast") &&
        mlirTypeEqual(mlirValueGetType(flyResultOf(user)), mlirValueGetType(bits)))
      mlirValueReplaceAllUsesOfWith(flyResultOf(user), bits);
  }
}

static void retype(FlyConversion *c, MlirValue value, bool carried) {
  MlirType old = mlirValueGetType(value);
  if (!flyShimTypeValue(old) && !(carried && isNarrowFloat(old)))
    return;
  MlirType type = carriedType(c, old);
  if (!type.ptr)
    return;
  mlirValueSetType(value, type);
  if (!isNarrowFloat(old) || !mlirValueGetFirstUse(value).ptr)
    return;
  if (mlirValueIsAOpResult(value))
    flyInsertAfter(&c->builder, c->op);
  else
    flyInsertAtStart(&c->builder, mlirBlockArgumentGetOwner(value));
  MlirValue asFloat = flyEmitConversion(&c->builder, "arith.bitcast", value, old);
  mlirValueReplaceAllUsesExcept(value, asFloat, 1, (MlirOperation[]){flyDefiningOp(asFloat)});
  bypassCastsBack(asFloat, value);
}

static void convertSignature(FlyConversion *c, MlirOperation function) {
  FlySignature signature = flySignatureOf(&c->arena, function);
  FLY_FOR_EACH (type, signature.inputs)
    *type = carriedType(c, *type);
  FLY_FOR_EACH (type, signature.results)
    *type = carriedType(c, *type);
  if (!c->alg.error)
    flySetSignature(function, signature);
}

// The second walk: the ops of other dialects take the converted values and types.
static void convertOtherOp(FlyConversion *c, MlirOperation op, FlyOpList *unsure) {
  bool carrier = flyIsCarrier(op), changed = false;
  for (intptr_t i = 0, count = mlirOperationGetNumOperands(op); i < count; ++i) {
    MlirValue old = flyOperandAt(op, i), operand = flyConverted(c, old);
    changed |= flyTypeOf(old) != NULL;
    if (flyTypeOf(operand))
      carriedType(c, mlirValueGetType(operand));
    else if (carrier && isNarrowFloat(mlirValueGetType(operand)))
      operand = flyEmitBitcast(&c->builder, operand, flyStorageOf(flyNumberOf(operand)));
    if (operand.ptr != old.ptr)
      mlirOperationSetOperand(op, i, operand);
  }
  if (flyIsFunction(op))
    convertSignature(c, op);
  for (intptr_t i = 0, count = mlirOperationGetNumResults(op); i < count; ++i) {
    changed |= flyTypeOf(mlirOperationGetResult(op, i)) != NULL;
    retype(c, mlirOperationGetResult(op, i), carrier);
  }
  if (changed && !carrier)
    FLY_PUSH(&c->arena, *unsure, op);
  for (intptr_t i = 0, count = mlirOperationGetNumRegions(op); i < count; ++i) {
    MlirRegion region = mlirOperationGetRegion(op, i);
    FLY_FOR_EACH_BLOCK (block, region)
      for (intptr_t j = 0; j < mlirBlockGetNumArguments(block); ++j)
        retype(c, mlirBlockGetArgument(block, j), carrier);
  }
}

static void record(FlyConversion *c, MlirValue converted) {
  MlirValue result = flyResultOf(c->op);
  if (flyTypeOf(result))
    flyMapSet(&c->arena, &c->values, flyPointerKey(result.ptr), converted.ptr);
  else
    mlirValueReplaceAllUsesOfWith(result, converted);
}

// How fly-layout-lowering takes the atom from a tiled value whose origin it cannot see.
static bool takesAtom(MlirOperation op) {
  if (!flyOpIs(op, "builtin.unrealized_conversion_cast") || mlirOperationGetNumOperands(op) != 1 ||
      mlirOperationGetNumResults(op) != 1)
    return false;
  const FlyValue *from = flyTypeOf(flyOperandAt(op, 0)), *to = flyTypeOf(flyResultOf(op));
  return from && to && from->op && flyAtomOpSame(from->op, to->op);
}

static void start(FlyConversion *c, MlirOperation op) {
  c->op = op;
  flyInsertBefore(&c->builder, op);
}

static bool chooseChip(FlyConversion *c, MlirOperation op, const char *option) {
  return flyChipFor(op, option, &c->chip) &&
         (!c->chip || (c->chip->bit & c->vendor->chips) ||
          flyOpError(op, "cannot be converted to %s, since its chip is %s", c->vendor->dialect,
                     c->chip->name));
}

static bool convertAll(FlyConversion *c, MlirOperation root, const char *chip) {
  FlyOpList ops = flyOpsIn(&c->arena, root), own = {0}, others = {0}, unsure = {0};
  FLY_FOR_EACH (op, ops) {
    if ((op == ops.items || flyOpIs(*op, "gpu.module")) && !chooseChip(c, *op, chip))
      return false;
    FlyOpCode code = flyOpCodeOf(*op);
    if (code == FLY_OP_COUNT && !takesAtom(*op)) {
      FLY_PUSH(&c->arena, others, *op);
      continue;
    }
    FLY_PUSH(&c->arena, own, *op);
    start(c, *op);
    MlirValue converted =
        code == FLY_OP_COUNT ? flyConverted(c, flyOperandAt(*op, 0)) : convertFlyOp(c, code);
    if (c->alg.error)
      return flyOpError(*op, "%s", c->alg.error);
    if (converted.ptr)
      record(c, converted);
  }
  FLY_FOR_EACH (op, others) {
    start(c, *op);
    convertOtherOp(c, *op, &unsure);
    if (c->alg.error)
      return flyOpError(*op, "%s", c->alg.error);
  }
  // Only in a graph region or an unreachable block can a use come before its definition.
  while (own.count) {
    MlirOperation op = own.items[--own.count];
    if (mlirOperationGetNumResults(op) && mlirValueGetFirstUse(flyResultOf(op)).ptr)
      return flyOpError(op, "is used before it is defined");
    mlirOperationDestroy(op);
  }
  // An op that took any Fly type need not take what that became.
  FLY_FOR_EACH (op, unsure)
    if (!mlirOperationVerify(*op))
      return false;
  return true;
}

bool flyConvertFor(const FlyVendor *vendor, MlirOperation root, const char *chip) {
  FlyConversion c = {.vendor = vendor};
  c.builder = flyBuilder(&c.arena, root);
  c.alg.arena = c.known.arena = &c.arena;
  flyEraseDeadOps(&c.arena, root);
  bool succeeded = convertAll(&c, root, chip);
  if (succeeded)
    flyEraseDeadOps(&c.arena, root);
  flyArenaRelease(&c.arena);
  return succeeded;
}
