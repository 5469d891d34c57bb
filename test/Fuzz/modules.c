// MLIR text, through the parser, the verifier and the pipeline.

#include "Fuzz/Fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  FlyArena arena = {0};
  FlyText error = {&arena};
  MlirModule module =
      flyModuleCreateParse(recentContext(), (MlirStringRef){(const char *)data, size},
                           flyStringRef("input"), keepFirstError, &error);
  if (!mlirModuleIsNull(module)) {
    compileSomehow(&arena, module, size);
    mlirModuleDestroy(module);
  }
  flyArenaRelease(&arena);
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
  return mutateNumber(data, size, room, seed);
}
