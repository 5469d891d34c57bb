// The entry points by which mlir-opt loads libFly.so as a dialect plugin and as a pass plugin.

#include "Fly/Passes.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

extern "C" mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Fly", FLY_VERSION,
          [](mlir::DialectRegistry *registry) { flyRegisterDialects({registry}); }};
}

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Fly", FLY_VERSION, flyRegisterPasses};
}
