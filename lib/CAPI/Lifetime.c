// MLIR's functions for contexts and modules, under names that libFly.so exports.

#include "Fly/Lifetime.h"

MlirContext flyContextCreate(void) { return mlirContextCreateWithThreading(false); }
void flyContextDestroy(MlirContext context) { mlirContextDestroy(context); }
void flyModuleDestroy(MlirModule module) { mlirModuleDestroy(module); }
