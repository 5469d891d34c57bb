#include "Dialect/NewerRocdl.h"
#include "Dialect/Source.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

MlirModule flyShimParseModule(MlirContext context, MlirStringRef source, MlirStringRef name) {
  std::string text;
  auto append = [](MlirStringRef piece, void *text) {
    *static_cast<std::string *>(text) += unwrap(piece);
  };
  auto report = [](unsigned line, unsigned column, const char *message, void *file) {
    mlir::emitError(mlir::FileLineColLoc::get(*static_cast<mlir::StringAttr *>(file), line, column),
                    message);
  };
  auto file = mlir::StringAttr::get(unwrap(context), unwrap(name));
  if (!flyRespellRocdl(source, append, &text, report, &file))
    return {};
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(text, unwrap(name)), {});
  return wrap(mlir::parseSourceFile<mlir::ModuleOp>(sources, unwrap(context)).release());
}
