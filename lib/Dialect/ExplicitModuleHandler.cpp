// Forwards MLIR's offloading interface to ExplicitModule.c.

#include "Dialect/ExplicitModule.h"
#include "Fly/Dialect.hpp"

#include <mlir/CAPI/IR.h>
#include <mlir/CAPI/Support.h>
#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Target/LLVMIR/ModuleTranslation.h>

using namespace mlir;

namespace {
struct Handler : gpu::OffloadingLLVMTranslationAttrInterface::FallbackModel<Handler> {
  LogicalResult embedBinary(Attribute, Operation *binary, llvm::IRBuilderBase &,
                            LLVM::ModuleTranslation &translation) const {
    return success(flyEmbedExplicitModule(wrap(binary), llvm::wrap(translation.getLLVMModule())));
  }

  LogicalResult launchKernel(Attribute, Operation *operation, Operation *,
                             llvm::IRBuilderBase &builder,
                             LLVM::ModuleTranslation &translation) const {
    auto op = cast<gpu::LaunchFuncOp>(operation);
    auto find = [&](Value value) { return llvm::wrap(translation.lookupValue(value)); };
    auto arguments = llvm::map_to_vector(op.getKernelOperands(), find);
    FlyExplicitLaunch launch = {
        wrap(op.getKernelModuleName().getValue()),
        wrap(op.getKernelName().getValue()),
        {find(op.getClusterSizeX()), find(op.getClusterSizeY()), find(op.getClusterSizeZ()),
         find(op.getGridSizeX()), find(op.getGridSizeY()), find(op.getGridSizeZ()),
         find(op.getBlockSizeX()), find(op.getBlockSizeY()), find(op.getBlockSizeZ())},
        find(op.getDynamicSharedMemorySize()),
        find(op.getAsyncObject()),
        arguments.data(),
        static_cast<unsigned>(arguments.size())};
    flyBuildExplicitLaunch(reinterpret_cast<LLVMBuilderRef>(&builder), &launch);
    return success();
  }
};
} // namespace

void flyAttachExplicitModuleHandler(MlirContext context) {
  fly::ExplicitModuleAttr::attachInterface<Handler>(*unwrap(context));
}
