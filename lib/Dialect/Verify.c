// Ops: verification and type inference, both by calling the op's rule.

#include "Dialect/Bridge.h"
#include "Dialect/Generic/Statement.h"
#include "Support/Spelling.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Diagnostics.h>

const FlyOpInfo *flyOpInfoOf(MlirOperation op) {
  MlirStringRef name = mlirIdentifierStr(mlirOperationGetName(op));
  return flyOpFind(name.data, name.length);
}

static FlyAttribute readAttribute(FlyArena *arena, MlirAttribute attribute) {
  FlyAttribute read = {!mlirAttributeIsNull(attribute)};
  if (!read.present)
    return read;
  if (mlirAttributeIsABool(attribute)) {
    read.integer = mlirBoolAttrGetValue(attribute);
  } else if (mlirAttributeIsAInteger(attribute)) {
    MlirType type = mlirAttributeGetType(attribute);
    read.present = !mlirTypeIsAInteger(type) || mlirIntegerTypeGetWidth(type) <= 64;
    read.integer = read.present ? mlirIntegerAttrGetValueSInt(attribute) : 0;
  } else if (mlirAttributeIsADenseI32Array(attribute)) {
    unsigned length = (unsigned)mlirDenseArrayGetNumElements(attribute);
    int32_t *indices = FLY_NEW_ARRAY(arena, int32_t, length);
    for (unsigned i = 0; i < length; ++i)
      indices[i] = mlirDenseI32ArrayGetElement(attribute, i);
    read.list = (FlyPath){indices, length};
  } else if (mlirAttributeIsAString(attribute)) {
    MlirStringRef string = mlirStringAttrGetValue(attribute);
    read.string = flyArenaString(arena, string.data, string.length);
  } else if (mlirAttributeIsAType(attribute)) {
    read.type = flyNumberOfType(mlirTypeAttrGetValue(attribute));
  } else {
    read.integer = flyShimEnumValue(attribute);
  }
  return read;
}

static MlirAttribute entryOf(MlirAttribute dictionary, MlirStringRef name) {
  bool usable = !mlirAttributeIsNull(dictionary) && mlirAttributeIsADictionary(dictionary);
  return usable ? mlirDictionaryAttrGetElementByName(dictionary, name) : (MlirAttribute){0};
}

// From the op if there is one, else from the dictionary. `a.b` names an entry of the attribute `a`.
static void readAttributes(FlyCall *call, MlirOperation op, MlirAttribute dictionary) {
  for (size_t i = 0; i < FLY_MAX_ATTRIBUTES && call->op->attributes[i]; ++i) {
    const char *path = call->op->attributes[i];
    MlirStringRef name = {path, strcspn(path, ".")};
    MlirAttribute attribute =
        op.ptr ? mlirOperationGetAttributeByName(op, name) : entryOf(dictionary, name);
    if (path[name.length])
      attribute = entryOf(attribute, flyStringRef(path + name.length + 1));
    call->attributes[i] = readAttribute(call->alg->arena, attribute);
  }
}

FlyCall flyCallOf(FlyAlgebra *alg, MlirOperation op, const FlyOpInfo *info) {
  FlyCall call = {alg, info};
  for (intptr_t i = 0, count = mlirOperationGetNumOperands(op); i < count; ++i)
    FLY_PUSH(alg->arena, call.operands,
             flyValueOfType(alg, mlirValueGetType(mlirOperationGetOperand(op, i))));
  for (intptr_t i = 0, count = mlirOperationGetNumResults(op); i < count; ++i)
    FLY_PUSH(alg->arena, call.written,
             flyValueOfType(alg, mlirValueGetType(mlirOperationGetResult(op, i))));
  readAttributes(&call, op, (MlirAttribute){0});
  return call;
}

static void emitError(MlirLocation location, MlirStringRef opName, const char *message,
                      intptr_t operandCount, const MlirType *operands) {
  FlyArena arena = {0};
  FlyText text = {&arena};
  flyTextFormat(&text, "'%.*s' op %s", (int)opName.length, opName.data, message);
  for (intptr_t i = 0; i < operandCount; ++i) {
    flyTextPut(&text, i ? ", " : " (operands: ");
    mlirTypePrint(operands[i], flyAppendToText, &text);
  }
  flyTextPut(&text, operandCount ? ")" : "");
  mlirEmitError(location, flyTextString(&text));
  flyArenaRelease(&arena);
}

bool flyOpError(MlirOperation op, const char *format, ...) {
  FlyArena arena = {0};
  FlyText message = {&arena};
  FLY_FORMAT_ARGUMENTS(&message, format);
  intptr_t count = flyOpInfoOf(op) ? mlirOperationGetNumOperands(op) : 0;
  MlirType *operands = FLY_NEW_ARRAY(&arena, MlirType, count);
  for (intptr_t i = 0; i < count; ++i)
    operands[i] = mlirValueGetType(mlirOperationGetOperand(op, i));
  emitError(mlirOperationGetLocation(op), mlirIdentifierStr(mlirOperationGetName(op)),
            flyTextString(&message), count, operands);
  flyArenaRelease(&arena);
  return false;
}

void flyHookRefuseOp(MlirLocation location, MlirStringRef opName) {
  FlyArena arena = {0};
  const char *name = flyArenaString(&arena, opName.data, opName.length);
  FlySpelling spelling = {name};
  for (FlyStatementKind kind = 0; kind < FLY_NOT_GENERIC; ++kind)
    flySpellingOffer(&spelling, flyStatementForms[kind].name);
  for (const FlyOpInfo *op = flyOps; op != flyOps + FLY_OP_COUNT; ++op)
    flySpellingOffer(&spelling, op->name);
  mlirEmitError(location, flyFormat(&arena, "the op '%s' is unknown%s", name,
                                    flySpellingHint(&arena, &spelling, "")));
  flyArenaRelease(&arena);
}

bool flyHookVerify(MlirOperation op) {
  FlyArena arena = {0};
  FlyAlgebra alg = {&arena};
  FlyCall call = flyCallOf(&alg, op, flyOpInfoOf(op));
  bool valid = flyCallMatch(&call) || flyOpError(op, "%s", alg.error);
  flyArenaRelease(&arena);
  return valid;
}

bool flyHookInfer(MlirContext context, MlirLocation location, MlirStringRef opName,
                  intptr_t operandCount, const MlirType *operands, MlirAttribute attributes,
                  void (*addResult)(MlirType, void *), void *userData) {
  FlyArena arena = {0};
  FlyAlgebra alg = {&arena};
  FlyCall call = {&alg, flyOpFind(opName.data, opName.length)};
  for (intptr_t i = 0; i < operandCount; ++i)
    FLY_PUSH(&arena, call.operands, flyValueOfType(&alg, operands[i]));
  readAttributes(&call, (MlirOperation){0}, attributes);
  bool inferred = flyCallInfer(&call);
  for (size_t i = 0; inferred && i < call.results.count; ++i)
    addResult(flyTypeOfValue(&arena, context, call.results.items[i]), userData);
  if (!inferred && location.ptr)
    emitError(location, opName, alg.error, operandCount, operands);
  flyArenaRelease(&arena);
  return inferred;
}
