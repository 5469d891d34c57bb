#include "CAPI/Source.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

MlirModule flyShimParseModule(MlirContext context, MlirStringRef source, MlirStringRef name) {
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(unwrap(source), unwrap(name)),
                              {});
  return wrap(mlir::parseSourceFile<mlir::ModuleOp>(sources, unwrap(context)).release());
}
