// MLIR's language server, with Fly's dialects.

#include "Fly/Passes.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"
#include "llvm/Support/CommandLine.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  flyRegisterDialects({&registry});
  llvm::cl::SetVersionPrinter(
      [](llvm::raw_ostream &out) { out << "fly-lsp-server " FLY_VERSION "\n"; });
  // libLLVM registers hundreds of options, none of which matters here.
  for (auto &entry : llvm::cl::getRegisteredOptions())
    if (entry.second->ArgStr != "help" && entry.second->ArgStr != "version")
      entry.second->setHiddenFlag(llvm::cl::Hidden);
  return failed(mlir::MlirLspServerMain(argc, argv, registry));
}
