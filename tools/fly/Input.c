// The files that a command is given, as one module.

#include "Atoms/Chip.h"
#include "Common/Files.h"
#include "fly/Commands.h"

#include <stdio.h>
#include <stdlib.h>

void flyPrintDiagnostic(MlirDiagnosticSeverity severity, MlirStringRef file, unsigned line,
                        unsigned column, MlirStringRef message, void *userData) {
  static const char *const names[] = {[MlirDiagnosticError] = "error",
                                      [MlirDiagnosticWarning] = "warning",
                                      [MlirDiagnosticNote] = "note",
                                      [MlirDiagnosticRemark] = "remark"};
  (void)userData;
  if (file.length)
    fprintf(stderr, "%.*s:%u:%u", (int)file.length, file.data, line ? line : 1,
            column ? column : 1);
  else
    fputs("fly", stderr);
  fprintf(stderr, ": %s: %.*s\n", names[severity], (int)message.length, message.data);
}

bool flyCheckInput(FlyArena *arena, const FlyInput *input) {
  const char *problem = input->files.count ? NULL : "no input file is given";
  if (input->target && !flyChipFind(input->target, strlen(input->target)))
    problem = flyUnknownChipMessage(arena, input->target);
  FLY_FOR_EACH (definition, input->definitions)
    if (**definition == '=' || !strchr(*definition, '='))
      problem = flyFormat(arena, "-D takes NAME=VALUE, not '%s'", *definition);
  if (problem)
    flyUsageError("%s", problem);
  return !problem;
}

static MlirModule readModule(MlirContext context, const char *path) {
  size_t length;
  char *source = flyReadFile(path, &length);
  if (!source)
    return (MlirModule){0};
  MlirModule module = flyModuleCreateParse(context, (MlirStringRef){source, length},
                                           mlirStringRefCreateFromCString(flyInputName(path)),
                                           flyPrintDiagnostic, NULL);
  free(source);
  return module;
}

bool flyDefineAll(MlirModule module, FlyWords definitions) {
  FLY_FOR_EACH (definition, definitions) {
    MlirStringRef name = {*definition, strcspn(*definition, "=")};
    MlirStringRef value = mlirStringRefCreateFromCString(*definition + name.length + 1);
    if (mlirLogicalResultIsFailure(flyModuleDefine(module, name, value, flyPrintDiagnostic, NULL)))
      return false;
  }
  return true;
}

MlirModule flyReadInput(MlirContext context, const FlyInput *input) {
  MlirModule whole = readModule(context, input->files.items[0]);
  bool succeeded = !mlirModuleIsNull(whole);
  for (size_t i = 1; i < input->files.count && succeeded; ++i) {
    MlirModule part = readModule(context, input->files.items[i]);
    succeeded = !mlirModuleIsNull(part) &&
                mlirLogicalResultIsSuccess(flyModuleMerge(whole, part, flyPrintDiagnostic, NULL));
  }
  succeeded = succeeded && flyDefineAll(whole, input->definitions);
  if (!succeeded && !mlirModuleIsNull(whole))
    mlirModuleDestroy(whole);
  return succeeded ? whole : (MlirModule){0};
}
