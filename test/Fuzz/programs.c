// The pipeline, on programs that are always well typed, which mutated MLIR text hardly ever is.
//
// Each line of the input is a type, which adds an argument, or `OP N... {ATTRIBUTES} TYPE`: an op
// on the values that lie N back, where the last two parts are optional. Lines that are wrong are
// dropped. If Fly then refuses the program, it must be at one of these ops, not at one that a pass
// made.

#include "Fuzz/Fuzz.h"
#include "Transforms/Common/Builder.h"

#include <mlir-c/Interfaces.h>

enum { MAX_LINES = 24, MAX_ELEMENTS = 512 };

typedef struct Program {
  FlyBuilder builder;
  FlyValueList values, results;
} Program;

static MlirLogicalResult ignore(MlirDiagnostic diagnostic, void *userData) {
  (void)diagnostic, (void)userData;
  return mlirLogicalResultSuccess();
}

// Large tensors only make LLVM slow.
static bool isUsable(Program *p, MlirType type) {
  FlyAlgebra alg = {p->builder.arena};
  const FlyValue *v = type.ptr ? flyValueOfType(&alg, type) : NULL;
  if (!v || v->kind == FLY_FOREIGN || v->kind == FLY_BASIS ||
      flyTotalBits(v->number) > 32 * MAX_ELEMENTS)
    return false;
  return v->kind != FLY_MEMREF || flySize(&alg, v->function->plain).value <= MAX_ELEMENTS;
}

static void addOp(Program *p, const FlyOpInfo *info, char *rest) {
  FlyBuilder *b = &p->builder;
  MlirOperationState state = mlirOperationStateGet(flyStringRef(info->name), b->location);
  for (char *end;; rest = end) {
    unsigned long back = strtoul(rest, &end, 10);
    if (end == rest || p->values.count == 0)
      break;
    mlirOperationStateAddOperands(&state, 1,
                                  &p->values.items[p->values.count - 1 - back % p->values.count]);
  }
  char *closing = strncmp(rest, " {", 2) == 0 ? strstr(rest, "} ") : NULL;
  MlirAttribute attributes = {0};
  if (closing) {
    attributes = flyParsedAttr(b, flyArenaString(b->arena, rest, (size_t)(closing + 1 - rest)));
    rest = closing + 1;
  }
  for (intptr_t i = 0; attributes.ptr && i < mlirDictionaryAttrGetNumElements(attributes); ++i)
    mlirOperationStateAddAttributes(
        &state, 1, (MlirNamedAttribute[]){mlirDictionaryAttrGetElement(attributes, i)});
  MlirType written = mlirTypeParseGet(b->context, flyStringRef(rest));
  if (written.ptr)
    mlirOperationStateAddResults(&state, 1, &written);
  else if (mlirOperationImplementsInterfaceStatic(state.name, b->context,
                                                  mlirInferTypeOpInterfaceTypeID()))
    mlirOperationStateEnableResultTypeInference(&state);
  MlirOperation op = mlirOperationCreate(&state);
  if (!op.ptr)
    return;
  mlirBlockAppendOwnedOperation(b->block, op);
  bool yields = mlirOperationGetNumResults(op) > 0;
  if (!mlirOperationVerify(op) || (yields && !isUsable(p, mlirValueGetType(flyResultOf(op))))) {
    mlirOperationDestroy(op);
  } else if (yields) {
    FLY_PUSH(b->arena, p->values, flyResultOf(op));
    FLY_PUSH(b->arena, p->results, flyResultOf(op));
  }
}

static FlyTypeList typesOf(FlyArena *arena, FlyValueList values, bool argumentsOnly) {
  FlyTypeList types = {0};
  FLY_FOR_EACH (value, values)
    if (!argumentsOnly || mlirValueIsABlockArgument(*value))
      FLY_PUSH(arena, types, mlirValueGetType(*value));
  return types;
}

static void writeBody(Program *p, MlirOperation function, char *text) {
  FlyBuilder *b = &p->builder;
  MlirBlock body = mlirRegionGetFirstBlock(mlirOperationGetRegion(function, 0));
  mlirOperationDestroy(mlirBlockGetTerminator(body));
  flyInsertAtEnd(b, body);
  for (int i = 0; text && i < MAX_LINES; ++i) {
    char *line = strsep(&text, "\n");
    size_t nameLength = strcspn(line, " ");
    const FlyOpInfo *info = flyOpFind(line, nameLength);
    MlirType type = info ? FLY_NO_TYPE : mlirTypeParseGet(b->context, flyStringRef(line));
    if (info)
      addOp(p, info, line + nameLength);
    else if (isUsable(p, type))
      FLY_PUSH(b->arena, p->values, mlirBlockAddArgument(body, type, b->location));
  }
  flyEmit(b, "func.return", FLY_NO_TYPE, p->results, FLY_NO_NAMED);
  flySetSignature(function, (FlySignature){typesOf(b->arena, p->values, true),
                                           typesOf(b->arena, p->results, false)});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char frame[] = "gpu.module @m { func.func @f() attributes {a = "
                              "!fly_rocdl.cdna3.buffer_copy<8>} { return } }";
  FlyArena arena = {0};
  MlirContext context = recentContext();
  MlirModule module =
      flyModuleCreateParse(context, flyStringRef(frame), flyStringRef("frame"), NULL, NULL);
  MlirOperation function = flyOpsIn(&arena, mlirModuleGetOperation(module)).items[2];
  MlirDiagnosticHandlerID handler = mlirContextAttachDiagnosticHandler(context, ignore, NULL, NULL);
  writeBody(&(Program){flyBuilder(&arena, function)}, function,
            flyArenaString(&arena, (const char *)data, size));
  mlirContextDetachDiagnosticHandler(context, handler);
  const char *error = compileSomehow(&arena, module, size);
  require(!*error || strncmp(error, "error: 'fly", 11) == 0, "a pass made bad IR", error);
  mlirModuleDestroy(module);
  flyArenaRelease(&arena);
  return 0;
}

// Every other mutation adds an op on recent values.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
  uint64_t state = seed;
  if (nextRandom(&state) % 2 || room - size < 100)
    return mutateNumber(data, size, room, state);
  const FlyOpInfo *op = &flyOps[nextRandom(&state) % FLY_OP_COUNT];
  size += (size_t)snprintf((char *)data + size, 60, "\n%s", op->name);
  for (const char *letter = op->operands; *letter; ++letter)
    if (isalpha(*letter))
      size += (size_t)snprintf((char *)data + size, 4, " %d", (int)randomBetween(&state, 0, 4));
  return size;
}
