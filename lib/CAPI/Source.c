// Getting modules from source text, and putting them together.

#include "CAPI/Source.h"

#include "CAPI/Driver.h"
#include "Transforms/Common/Ir.h"

#define MAX_NESTING 256
#define QUOTED(x) #x
#define TEXT_OF(x) QUOTED(x)

static bool startsWith(MlirStringRef text, const char *prefix) {
  return text.length >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

const char *flySourceCheck(MlirStringRef *source, unsigned *line, unsigned *column) {
  *line = *column = 1;
  if (startsWith(*source, "ML\xEFR"))
    return NULL;
  if (startsWith(*source, "\xFF\xFE") || startsWith(*source, "\xFE\xFF"))
    return "the file is UTF-16; save it as UTF-8";
  if (startsWith(*source, "\xEF\xBB\xBF"))
    *source = (MlirStringRef){source->data + 3, source->length - 3};
  enum { CODE, STRING, ESCAPE, COMMENT } state = CODE;
  char previous = 0;
  for (size_t i = 0, depth = 0; i < source->length; previous = source->data[i++], ++*column) {
    char c = source->data[i];
    if (c == '\0')
      return "found a zero byte; this is neither MLIR text nor MLIR bytecode";
    if (c == '\n' || c == '\r') {
      *line += c == '\n';
      *column = 0;
      state = CODE;
    } else if (state == STRING || state == ESCAPE) {
      state = state == ESCAPE ? STRING : c == '\\' ? ESCAPE : c == '"' ? CODE : STRING;
    } else if (state == COMMENT || (c == '/' && previous == '/')) {
      state = COMMENT;
    } else if (c == '"') {
      state = STRING;
    } else if (c == '(' || c == '[' || c == '{' || c == '<') {
      if (++depth > MAX_NESTING)
        return "brackets may nest " TEXT_OF(MAX_NESTING) " deep at most";
    } else if (depth && (c == ')' || c == ']' || c == '}' || (c == '>' && previous != '-'))) {
      --depth;
    }
  }
  return NULL;
}

MlirModule flyModuleCreateParse(MlirContext context, MlirStringRef source, MlirStringRef sourceName,
                                FlyDiagnosticCallback callback, void *userData) {
  FlyReporter reporter;
  flyReporterStart(&reporter, context, callback, userData);
  flyPrepareContext(context);
  unsigned line, column;
  MlirModule module = {0};
  const char *refusal = flySourceCheck(&source, &line, &column);
  if (refusal)
    mlirEmitError(mlirLocationFileLineColGet(context, sourceName, line, column), refusal);
  else
    module = flyShimParseModule(context, source, sourceName);
  flyReporterEnd(&reporter);
  return module;
}

static void moveOps(MlirBlock from, MlirBlock to) {
  for (MlirOperation op; (op = mlirBlockGetFirstOperation(from)).ptr;) {
    MlirOperation twin = {0};
    if (flyOpIs(op, "gpu.module"))
      FLY_FOR_EACH_OP (other, to)
        if (flyOpIs(other, "gpu.module") &&
            flyAttributeOf(other, "sym_name").ptr == flyAttributeOf(op, "sym_name").ptr)
          twin = other;
    if (twin.ptr) {
      moveOps(flyBodyOf(op), flyBodyOf(twin));
      mlirOperationDestroy(op);
    } else {
      mlirOperationRemoveFromParent(op);
      mlirBlockAppendOwnedOperation(to, op);
    }
  }
}

MlirLogicalResult flyModuleMerge(MlirModule module, MlirModule source,
                                 FlyDiagnosticCallback callback, void *userData) {
  MlirOperation into = mlirModuleGetOperation(module);
  MlirAttribute container = flyAttributeOf(mlirModuleGetOperation(source), "gpu.container_module");
  if (container.ptr)
    flySetAttribute(into, "gpu.container_module", container);
  moveOps(mlirModuleGetBody(source), mlirModuleGetBody(module));
  mlirModuleDestroy(source);
  FlyReporter reporter;
  flyReporterStart(&reporter, mlirModuleGetContext(module), callback, userData);
  bool valid = mlirOperationVerify(into);
  flyReporterEnd(&reporter);
  return valid ? mlirLogicalResultSuccess() : mlirLogicalResultFailure();
}
