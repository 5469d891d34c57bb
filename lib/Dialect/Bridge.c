// Types: from text and from MLIR to values, and back.

#include "Dialect/Bridge.h"

#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Dialect/LLVM.h>

void flyAppendToText(MlirStringRef piece, void *text) {
  flyTextAppend(text, piece.data, piece.length);
}

const char *flyTypeText(FlyArena *arena, MlirType type) {
  FlyText text = {arena};
  mlirTypePrint(type, flyAppendToText, &text);
  return flyTextString(&text);
}

static const struct {
  bool (*is)(MlirType);
  MlirType (*get)(MlirContext);
} floatTypes[FLY_NUMBER_KIND_COUNT] = {
    [FLY_F64] = {mlirTypeIsAF64, mlirF64TypeGet},
    [FLY_F32] = {mlirTypeIsAF32, mlirF32TypeGet},
    [FLY_F16] = {mlirTypeIsAF16, mlirF16TypeGet},
    [FLY_BF16] = {mlirTypeIsABF16, mlirBF16TypeGet},
    [FLY_F8E4M3FN] = {mlirTypeIsAFloat8E4M3FN, mlirFloat8E4M3FNTypeGet},
    [FLY_F8E5M2] = {mlirTypeIsAFloat8E5M2, mlirFloat8E5M2TypeGet},
    [FLY_F8E4M3FNUZ] = {mlirTypeIsAFloat8E4M3FNUZ, mlirFloat8E4M3FNUZTypeGet},
    [FLY_F8E5M2FNUZ] = {mlirTypeIsAFloat8E5M2FNUZ, mlirFloat8E5M2FNUZTypeGet},
    [FLY_F8E4M3] = {mlirTypeIsAFloat8E4M3, mlirFloat8E4M3TypeGet},
    [FLY_F8E3M4] = {mlirTypeIsAFloat8E3M4, mlirFloat8E3M4TypeGet},
    [FLY_F8E4M3B11FNUZ] = {mlirTypeIsAFloat8E4M3B11FNUZ, mlirFloat8E4M3B11FNUZTypeGet},
    [FLY_F8E8M0FNU] = {mlirTypeIsAFloat8E8M0FNU, mlirFloat8E8M0FNUTypeGet},
    [FLY_F6E2M3FN] = {mlirTypeIsAFloat6E2M3FN, mlirFloat6E2M3FNTypeGet},
    [FLY_F6E3M2FN] = {mlirTypeIsAFloat6E3M2FN, mlirFloat6E3M2FNTypeGet},
    [FLY_F4E2M1FN] = {mlirTypeIsAFloat4E2M1FN, mlirFloat4E2M1FNTypeGet},
};

FlyNumber flyNumberOfType(MlirType type) {
  int64_t lanes = flyShimVectorLength(type, &type);
  if (lanes > FLY_MAX_LANES)
    return (FlyNumber){FLY_NO_NUMBER};
  if (mlirTypeIsAInteger(type)) {
    unsigned bits = mlirIntegerTypeGetWidth(type);
    FlyNumberKind kind = mlirIntegerTypeIsSignless(type) ? FLY_SIGNLESS
                         : mlirIntegerTypeIsSigned(type) ? FLY_SIGNED
                                                         : FLY_UNSIGNED;
    if (bits >= 1 && bits <= FLY_MAX_INTEGER_BITS)
      return (FlyNumber){kind, bits, (unsigned)lanes};
  }
  for (FlyNumberKind kind = FLY_F64; kind < FLY_NUMBER_KIND_COUNT; ++kind)
    if (floatTypes[kind].is(type))
      return flyVectorOf(flyFloatNumber(kind), lanes);
  return (FlyNumber){FLY_NO_NUMBER};
}

MlirType flyTypeOfNumber(MlirContext context, FlyNumber number) {
  MlirType element = flyIsFloat(number)          ? floatTypes[number.kind].get(context)
                     : number.kind == FLY_SIGNED ? mlirIntegerTypeSignedGet(context, number.bits)
                     : number.kind == FLY_UNSIGNED
                         ? mlirIntegerTypeUnsignedGet(context, number.bits)
                         : mlirIntegerTypeGet(context, number.bits);
  return number.lanes ? mlirVectorTypeGet(1, &(int64_t){number.lanes}, element) : element;
}

const FlyValue *flyValueOfType(FlyAlgebra *alg, MlirType type) {
  static const FlyValue foreign = {FLY_FOREIGN};
  const FlyValue *known = flyShimTypeValue(type);
  if (known)
    return known;
  FlyNumber number = flyNumberOfType(type);
  if (number.kind)
    return flyNumberValue(alg, number);
  if (!mlirTypeIsALLVMPointerType(type))
    return &foreign;
  return flyValueKeep(
      alg, (FlyValue){FLY_LLVM_POINTER, .integer = {mlirLLVMPointerTypeGetAddressSpace(type)}});
}

MlirType flyTypeOfValue(FlyArena *arena, MlirContext context, const FlyValue *v) {
  if (v->kind == FLY_NUMBER)
    return flyTypeOfNumber(context, v->number);
  if (v->kind == FLY_LLVM_POINTER)
    return mlirLLVMPointerTypeGet(context, (unsigned)v->integer.value);
  return flyShimTypeGet(context, flyStringRef(flyValueText(arena, v)));
}

// Only MLIR can tell whether an address space that is some other attribute is well formed.
static const FlyValue *withCanonicalSpace(FlyAlgebra *alg, MlirContext context, const FlyValue *v) {
  if (alg->error || v->address.space != FLY_OTHER_SPACE)
    return v;
  MlirAttribute space = mlirAttributeParseGet(context, flyStringRef(v->address.otherSpace));
  if (mlirAttributeIsNull(space)) {
    flyRefuse(alg, "the address space '%s' is not an attribute", v->address.otherSpace);
    return v;
  }
  FlyText text = {alg->arena};
  mlirAttributePrint(space, flyAppendToText, &text);
  FlyValue canonical = *v;
  canonical.address.otherSpace = flyTextString(&text);
  return flyValueKeep(alg, canonical);
}

MlirType flyHookParseType(MlirContext context, MlirStringRef name, MlirStringRef body,
                          FlyParseErrorCallback *onError, void *userData) {
  FlyArena arena = {0};
  FlyAlgebra alg = {&arena};
  FlyParser parser = {&alg, body.data, body.data + body.length};
  const FlyValue *v = flyParseTypeBody(&parser, flyArenaString(&arena, name.data, name.length));
  flyParserExpectEnd(&parser);
  v = withCanonicalSpace(&alg, context, v);
  MlirType type = alg.error ? (MlirType){0} : flyTypeOfValue(&arena, context, v);
  if (!alg.error && !flyShimTypeValue(type))
    flyRefuse(&alg, "%s does not read back as it prints", flyValueText(&arena, v));
  if (alg.error) {
    onError(parser.next, alg.error, userData);
    type.ptr = NULL;
  }
  flyArenaRelease(&arena);
  return type;
}

MlirAttribute flyHookParseAttribute(MlirContext context, MlirStringRef text,
                                    FlyParseErrorCallback *onError, void *userData) {
  FlyArena arena = {0};
  FlyAlgebra alg = {&arena};
  FlyParser parser = {&alg, text.data, text.data + text.length};
  const char *canonical = flyParseAttributeText(&parser);
  flyParserExpectEnd(&parser);
  MlirAttribute attribute = {0};
  if (alg.error)
    onError(parser.next, alg.error, userData);
  else
    attribute = flyShimBodyAttributeGet(context, flyStringRef(canonical));
  flyArenaRelease(&arena);
  return attribute;
}

const FlyValue *flyHookReadType(MlirStringRef text, void *(*allocate)(void *, size_t),
                                void *allocator) {
  FlyArena arena = {.borrow = allocate, .source = allocator};
  FlyAlgebra alg = {&arena};
  FlyParser parser = {&alg, text.data, text.data + text.length};
  const FlyValue *v = flyParseType(&parser);
  flyParserExpectEnd(&parser);
  return alg.error ? NULL : v;
}

void flyHookLoadDependencies(MlirContext context) {
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__llvm__(), context);
}
