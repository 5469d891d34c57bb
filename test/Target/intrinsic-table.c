// Walks the intrinsic table: every name, with every type, and its immediates at both ends of their
// ranges. On the chips of a row LLVM must compile it, to assembly that its own assembler accepts
// for that chip. On the others it must be an error at the call.
//
// DEFINE: %{assemble} = llvm-mc -triple=amdgcn-amd-amdhsa %t.s -o %t
// RUN: test-intrinsic-table gfx942 %t.s && %{assemble} -mcpu=gfx942
// RUN: test-intrinsic-table gfx950 %t.s && %{assemble} -mcpu=gfx950
// RUN: test-intrinsic-table gfx1100 %t.s && %{assemble} -mcpu=gfx1100
// RUN: test-intrinsic-table gfx1201 %t.s && %{assemble} -mcpu=gfx1201
// RUN: test-intrinsic-table gfx1250 %t.s && %{assemble} -mcpu=gfx1250

#include "Check.h"
#include "Target/CodeGen.h"
#include "Target/IntrinsicTable.h"
#include "Target/Ir.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

enum { CALL_LINE = 7, MAX_ARGUMENTS = 16 };

static FlyArena arena;
static LLVMContextRef context;

typedef FLY_ARRAY(const char *) Strings;

static void expand(const char *pattern, Strings *into) {
  const char *open = strchr(pattern, '{');
  if (!open) {
    FLY_PUSH(&arena, *into, pattern);
    return;
  }
  const char *rest = strchr(open, '}') + 1;
  for (const char *choice = open + 1; choice != rest; choice += strcspn(choice, ",}") + 1)
    expand(flyFormat(&arena, "%.*s%.*s%s", (int)(open - pattern), pattern,
                     (int)strcspn(choice, ",}"), choice, rest),
           into);
}

// From a part of an overloaded name, such as "v8bf16".
static LLVMTypeRef demangle(const char *text) {
  char *end;
  unsigned number = strtoul(text + strcspn(text, "0123456789"), &end, 10);
  switch (*text) {
  case 'v':
    return LLVMVectorType(demangle(end), number);
  case 'p':
    return LLVMPointerTypeInContext(context, number);
  case 'i':
    return LLVMIntTypeInContext(context, number);
  case 'b':
    return LLVMBFloatTypeInContext(context);
  default:
    return number == 16   ? LLVMHalfTypeInContext(context)
           : number == 32 ? LLVMFloatTypeInContext(context)
                          : LLVMDoubleTypeInContext(context);
  }
}

typedef struct Form {
  const FlyIntrinsicRow *row;
  const char *name, *types;
} Form;

// The first or the last value that the row allows.
static int64_t chooseImmediate(Form form, unsigned index, bool last) {
  const char *rules = flyFormat(&arena, " %s ", form.row->immediates ? form.row->immediates : "");
  const char *rule = strstr(rules, flyFormat(&arena, " %u=", index));
  if (!rule)
    return 0;
  const char *value = last ? strchr(rule + 1, ' ') : strchr(rule, '=') + 1;
  while (!strchr("=,.", value[-1]))
    --value;
  return strtoll(value, NULL, 0);
}

static LLVMMetadataRef describe(LLVMModuleRef module, LLVMValueRef kernel) {
  LLVMDIBuilderRef builder = LLVMCreateDIBuilder(module);
  LLVMMetadataRef file = LLVMDIBuilderCreateFile(builder, "k.mlir", 6, "", 0);
  LLVMDIBuilderCreateCompileUnit(builder, LLVMDWARFSourceLanguageC, file, "", 0, true, "", 0, 0, "",
                                 0, LLVMDWARFEmissionLineTablesOnly, 0, false, false, "", 0, "", 0);
  LLVMMetadataRef type = LLVMDIBuilderCreateSubroutineType(builder, file, NULL, 0, 0);
  LLVMMetadataRef scope =
      LLVMDIBuilderCreateFunction(builder, file, "k", 1, "", 0, file, 1, type, 0, true, 1, 0, true);
  LLVMSetSubprogram(kernel, scope);
  LLVMDIBuilderFinalize(builder);
  LLVMDisposeDIBuilder(builder);
  return LLVMDIBuilderCreateDebugLocation(context, CALL_LINE, 3, scope, NULL);
}

static void addKernel(LLVMModuleRef module, Form form, bool lastImmediates) {
  LLVMTypeRef overloads[4];
  size_t overloadCount = 0;
  for (const char *type = form.types; *type; type += strcspn(type, "."), type += *type == '.')
    overloads[overloadCount++] = demangle(type);
  unsigned id = flyIrIntrinsicId(flyFormat(&arena, "llvm.amdgcn.%s", form.name));
  CHECK(id, "LLVM has no %s", form.name);
  if (!id)
    return;
  LLVMValueRef callee = LLVMGetIntrinsicDeclaration(module, id, overloads, overloadCount);

  LLVMTypeRef pointer = LLVMPointerTypeInContext(context, FLY_GLOBAL_ADDRESS_SPACE);
  LLVMValueRef kernel = LLVMAddFunction(
      module, form.name, LLVMFunctionType(LLVMVoidTypeInContext(context), &pointer, 1, false));
  LLVMSetFunctionCallConv(kernel, LLVMAMDGPUKERNELCallConv);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, kernel, ""));
  LLVMSetCurrentDebugLocation2(builder, describe(module, kernel));

  // The f8f6f4 forms need formats that fit their narrowest inputs: the last one, fp4, does.
  lastImmediates |= strstr(form.name, "f8f6f4") != NULL;
  unsigned immediate = LLVMGetEnumAttributeKindForName("immarg", strlen("immarg"));
  LLVMValueRef arguments[MAX_ARGUMENTS], memory = LLVMGetParam(kernel, 0);
  for (unsigned i = 0; i < LLVMCountParams(callee); ++i) {
    LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(callee, i));
    if (LLVMGetEnumAttributeAtIndex(callee, i + 1, immediate)) {
      arguments[i] = LLVMConstInt(type, chooseImmediate(form, i, lastImmediates), true);
    } else {
      arguments[i] = LLVMBuildLoad2(builder, type, memory, "");
      LLVMSetVolatile(arguments[i], true);
    }
  }
  LLVMValueRef call = LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, arguments,
                                     LLVMCountParams(callee), "");
  if (LLVMGetTypeKind(LLVMTypeOf(call)) != LLVMVoidTypeKind)
    LLVMBuildStore(builder, call, memory);
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
}

typedef struct Error {
  unsigned line;
  const char *text;
} Error;

static void remember(void *error, FlySeverity severity, FlySourceLocation at, const char *text) {
  if (severity == FLY_ERROR)
    *(Error *)error = (Error){at.line, flyFormat(&arena, "%s", text)};
}

static bool chipHas(const FlyChip *chip, Form form) {
  for (const FlyIntrinsicRow *row = flyIntrinsicRows; row->name; ++row)
    if ((row->chips & chip->bit) && flyPatternMatches(row->name, form.name) &&
        flyPatternMatches(row->types ? row->types + (row->types[0] == '?') : "", form.types))
      return true;
  return false;
}

static void expectRefusal(const FlyChip *chip, Form form) {
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("", context);
  addKernel(module, form, false);
  Error error = {0, ""};
  CHECK(!flyTargetPrepare(module, chip, (FlyDiagnosticSink){remember, &error}) &&
            error.line == CALL_LINE && strstr(error.text, form.name) &&
            strstr(error.text, chip->name),
        "%s.%s: line %u: %s", form.name, form.types, error.line, error.text);
  LLVMDisposeModule(module);
}

int main(int count, char **arguments) {
  const FlyChip *chip = count == 3 ? flyChipFind(arguments[1], strlen(arguments[1])) : NULL;
  if (!chip)
    return 2;
  context = LLVMContextCreate();
  LLVMModuleRef accepted = LLVMModuleCreateWithNameInContext("", context);
  for (const FlyIntrinsicRow *row = flyIntrinsicRows; row->name; ++row) {
    Strings names = {0}, types = {0};
    expand(row->name, &names);
    expand(row->types ? row->types + (row->types[0] == '?') : "", &types);
    FLY_FOR_EACH (name, names)
      FLY_FOR_EACH (type, types) {
        Form form = {row, *name, *type};
        if (row->chips & chip->bit) {
          addKernel(accepted, form, false);
          if (row->immediates)
            addKernel(accepted, form, true);
        } else if (!chipHas(chip, form)) {
          expectRefusal(chip, form);
        }
      }
  }

  Error error = {0, ""};
  FlyDiagnosticSink sink = {remember, &error};
  FlyText assembly = {&arena};
  CHECK(flyTargetPrepare(accepted, chip, sink) &&
            flyTargetEmitAssembly(accepted, chip, sink, &assembly),
        "%s", error.text);
  FILE *file = fopen(arguments[2], "w");
  CHECK(file && fputs(flyTextString(&assembly), file) >= 0 && fclose(file) == 0, "cannot write");
  LLVMContextDispose(context);
  flyArenaRelease(&arena);
  return finishChecks();
}
