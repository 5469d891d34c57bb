// Answers each line `OP <tab> {ATTRIBUTES} <tab> TYPE...` with the inferred type, or `error: WHY`.

#include "Fly/Algebra.h"
#include "Fly/Dialects.h"

#include <mlir-c/Diagnostics.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print(MlirStringRef text, void *userData) {
  (void)userData;
  fwrite(text.data, 1, text.length, stdout);
}

static MlirLogicalResult printError(MlirDiagnostic diagnostic, void *userData) {
  fputs("error: ", stdout);
  mlirDiagnosticPrint(diagnostic, print, userData);
  return mlirLogicalResultSuccess();
}

static MlirStringRef nextField(char **rest) {
  return mlirStringRefCreateFromCString(strsep(rest, "\t"));
}

int main(void) {
  MlirContext context = mlirContextCreateWithThreading(false);
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__fly_rocdl__(), context);
  mlirContextAttachDiagnosticHandler(context, printError, NULL, NULL);
  char *line = NULL;
  for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0; puts(""), fflush(stdout)) {
    line[strcspn(line, "\n")] = '\0';
    char *rest = line;
    MlirStringRef op = nextField(&rest);
    MlirAttribute attributes = mlirAttributeParseGet(context, nextField(&rest));
    MlirType operands[8];
    intptr_t count = 0;
    while (rest && count < 8)
      operands[count++] = mlirTypeParseGet(context, nextField(&rest));
    MlirType result =
        flyAlgebraInfer(mlirLocationUnknownGet(context), op, count, operands, attributes);
    if (!mlirTypeIsNull(result))
      mlirTypePrint(result, print, NULL);
  }
  free(line);
  mlirContextDestroy(context);
  return 0;
}
