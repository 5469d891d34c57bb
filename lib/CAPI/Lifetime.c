// MLIR's functions for contexts and modules, under names that libFly.so exports.

#include "Fly/Lifetime.h"

MlirContext flyContextCreate(void) {
  MlirContext context = mlirContextCreateWithThreading(false);
  // Only this drops the locks around types and attributes.
  mlirContextEnableMultithreading(context, false);
  return context;
}

void flyContextDestroy(MlirContext context) { mlirContextDestroy(context); }
void flyModuleDestroy(MlirModule module) { mlirModuleDestroy(module); }
