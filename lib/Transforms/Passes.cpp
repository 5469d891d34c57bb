// Registers the passes and the pipeline, and forwards them to C.

#include "Transforms/Hooks.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace mlir::fly {
#define GEN_PASS_DECL
#include "Fly/Passes.h.inc"

#define GEN_PASS_DEF_FLYSPECIALIZE
#define GEN_PASS_DEF_FLYREWRITEFUNCSIGNATURE
#define GEN_PASS_DEF_FLYCANONICALIZE
#define GEN_PASS_DEF_FLYLAYOUTLOWERING
#define GEN_PASS_DEF_FLYINTSWIZZLESIMPLIFY
#define GEN_PASS_DEF_FLYCONVERTATOMCALLTOSSAFORM
#define GEN_PASS_DEF_FLYPROMOTEREGMEMTOVECTORSSA
#define GEN_PASS_DEF_CONVERTFLYTOROCDL
#define GEN_PASS_DEF_CONVERTFLYTONVVM
#define GEN_PASS_DEF_FLYFIXBITCASTWIDTH
#define GEN_PASS_DEF_FLYEXPANDFORCHIP
#define GEN_PASS_DEF_FLYCONVERTTOLLVM
#define GEN_PASS_DEF_FLYROCDLCLUSTERATTR
#define GEN_PASS_DEF_FLYNVVMGRIDCONSTANTS
#include "Fly/Passes.h.inc"

#define FORWARD(Name, call, ...)                                                                   \
  struct Name : impl::Name##Base<Name> {                                                           \
    using Base::Base;                                                                              \
    void getDependentDialects(DialectRegistry &registry) const override {                          \
      flyInsertPassDialects(wrap(&registry));                                                      \
      __VA_ARGS__;                                                                                 \
    }                                                                                              \
    void runOnOperation() override {                                                               \
      MlirOperation root = wrap(getOperation());                                                   \
      if (!(call))                                                                                 \
        signalPassFailure();                                                                       \
    }                                                                                              \
  }

#define FORWARD_WITH_CHIP(Name, call)                                                              \
  FORWARD(Name, call, flyInsertChipDialects(wrap(&registry), chip.c_str()))

static bool defineAll(MlirOperation root, ArrayRef<std::string> definitions) {
  return llvm::all_of(definitions,
                      [&](StringRef one) { return flyDefineForPass(root, wrap(one)); });
}

namespace {
FORWARD_WITH_CHIP(FlySpecialize, defineAll(root, define) && flyRunSpecialize(root, chip.c_str()));
FORWARD(FlyRewriteFuncSignature, flyRunRewriteFuncSignature(root));
FORWARD(FlyCanonicalize, flyRunCanonicalize(root));
FORWARD(FlyLayoutLowering, flyRunLayoutLowering(root));
FORWARD(FlyIntSwizzleSimplify, flyRunIntSwizzleSimplify(root));
FORWARD(FlyConvertAtomCallToSSAForm, flyRunAtomCallToSsa(root));
FORWARD(FlyPromoteRegMemToVectorSSA, flyRunPromoteRegMem(root, split));
FORWARD_WITH_CHIP(ConvertFlyToROCDL, flyRunConvertToRocdl(root, chip.c_str()));
FORWARD_WITH_CHIP(ConvertFlyToNVVM, flyRunConvertToNvvm(root, chip.c_str()));
FORWARD(FlyFixBitcastWidth, flyRunFixBitcastWidth(root));
FORWARD_WITH_CHIP(FlyExpandForChip, flyRunExpandForChip(root, chip.c_str()));
FORWARD(FlyROCDLClusterAttr, flyRunClusterAttr(root));
FORWARD(FlyNVVMGridConstants, flyRunGridConstants(root));

struct FlyConvertToLLVM : impl::FlyConvertToLLVMBase<FlyConvertToLLVM> {
  using Base::Base;
  void getDependentDialects(DialectRegistry &registry) const override {
    flyInsertPassDialects(wrap(&registry));
    for (const OpPassManager &passes : otherwise)
      passes.getDependentDialects(registry);
  }
  void runOnOperation() override {
    bool isDone = false, ok = flyRunConvertToLlvm(wrap(getOperation()), chip.c_str(), &isDone);
    for (OpPassManager &passes : otherwise)
      ok = ok && (isDone || succeeded(runPipeline(passes, getOperation())));
    if (!ok)
      signalPassFailure();
  }
};

struct PipelineOptions : PassPipelineOptions<PipelineOptions> {
  Option<std::string> target{*this, "target", llvm::cl::desc("The chip to compile for")};
};
} // namespace

#define GEN_PASS_REGISTRATION
#include "Fly/Passes.h.inc"

static LogicalResult addPipeline(OpPassManager &passes, StringRef optionText,
                                 function_ref<LogicalResult(const Twine &)> fail) {
  PipelineOptions options;
  if (failed(options.parseFromString(optionText)))
    return failure();
  std::string text;
  auto append = [](MlirStringRef piece, void *text) {
    *static_cast<std::string *>(text) += unwrap(piece);
  };
  return flyPipelineText(options.target.c_str(), append, &text) ? parsePassPipeline(text, passes)
                                                                : fail(text);
}
} // namespace mlir::fly

void flyShimRegisterPasses(void) {
  fly::registerFlyPasses();
  registerPassPipeline("fly-pipeline",
                       "Lower Fly's GPU modules to the LLVM dialect, with ROCDL or NVVM",
                       fly::addPipeline, [](auto describe) { describe(fly::PipelineOptions()); });
}

MlirOperation flyShimCreate(MlirLocation at, MlirStringRef name, size_t resultCount,
                            const MlirType *results, size_t operandCount, const MlirValue *operands,
                            unsigned regions) {
  SmallVector<Type> types;
  SmallVector<Value> values;
  return wrap(Operation::create(unwrap(at), OperationName(unwrap(name), unwrap(at).getContext()),
                                unwrapList(resultCount, results, types),
                                unwrapList(operandCount, operands, values), NamedAttrList(),
                                nullptr, {}, regions));
}

bool flyShimIsTriviallyDead(MlirOperation op) { return isOpTriviallyDead(unwrap(op)); }

MlirValue flyShimFold(MlirOperation op) {
  SmallVector<OpFoldResult, 1> results;
  while (succeeded(unwrap(op)->fold(results)))
    if (!results.empty())
      return wrap(dyn_cast<Value>(results[0]));
  return {};
}

void flyShimFlatten(size_t count, const MlirOperation *ops) {
  RewritePatternSet patterns(unwrap(ops[0])->getContext());
  PatternRewriter rewriter(patterns.getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  FrozenRewritePatternSet frozen(std::move(patterns));
  PatternApplicator applicator(frozen);
  applicator.applyDefaultCostModel();
  for (MlirOperation op : ArrayRef(ops, count))
    (void)applicator.matchAndRewrite(unwrap(op), rewriter);
}

void flyShimSimplifyRegions(MlirOperation op) {
  IRRewriter rewriter(unwrap(op)->getContext());
  // As many rounds as the greedy driver allows itself.
  for (int i = 0; i < 10 && succeeded(simplifyRegions(rewriter, unwrap(op)->getRegions())); ++i)
    ;
}

void flyShimSetProperties(MlirOperation op, MlirAttribute properties) {
  (void)unwrap(op)->setPropertiesFromAttribute(unwrap(properties),
                                               [&] { return unwrap(op)->emitError(); });
}

bool flyShimIsIsolated(MlirOperation op) {
  return unwrap(op)->hasTrait<OpTrait::IsIsolatedFromAbove>();
}

bool flyShimSuccessorOperands(MlirOperation op, intptr_t successor, intptr_t *first,
                              intptr_t *count) {
  auto branch = dyn_cast<BranchOpInterface>(unwrap(op));
  if (!branch || branch.getSuccessorOperands(successor).getProducedOperandCount())
    return false;
  OperandRange operands = branch.getSuccessorOperands(successor).getForwardedOperands();
  *count = static_cast<intptr_t>(operands.size());
  *first = operands.empty() ? 0 : operands.getBeginOperandIndex();
  return true;
}

void flyShimSetSuccessorOperands(MlirOperation op, intptr_t successor, intptr_t count,
                                 const MlirValue *values) {
  SmallVector<Value> operands;
  for (intptr_t i = 0; i < count; ++i)
    operands.push_back(unwrap(values[i]));
  auto branch = cast<BranchOpInterface>(unwrap(op));
  branch.getSuccessorOperands(successor).getMutableForwardedOperands().assign(operands);
}
