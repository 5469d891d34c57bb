// A compiler with its own context, pass manager and op. It lowers `toy.copy_row` to Fly, then runs
// Fly's pipeline, and prints the result: toy-compiler FILE CHIP

#include <Fly/Dialects.h>
#include <Fly/Passes.h>

#include <mlir/CAPI/IR.h>
#include <mlir/CAPI/Pass.h>
#include <mlir/CAPI/Support.h>
#include <mlir/IR/Builders.h>
#include <mlir/Interfaces/InferTypeOpInterface.h>
#include <mlir/Parser/Parser.h>
#include <mlir/Pass/Pass.h>

using namespace mlir;

namespace {

// "toy.copy_row"(%from, %to, %row) copies one row of a matrix, whatever the two layouts are.
struct CopyRowOp : Op<CopyRowOp, OpTrait::NOperands<3>::Impl, OpTrait::ZeroResults> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CopyRowOp)
  using Op::Op;
  static StringRef getOperationName() { return "toy.copy_row"; }
  static ArrayRef<StringRef> getAttributeNames() { return {}; }
};

struct ToyDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ToyDialect)
  static StringRef getDialectNamespace() { return "toy"; }
  explicit ToyDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<ToyDialect>()) {
    addOperations<CopyRowOp>();
  }
};

// Fly's ops are made by name, and infer their types. Null after a diagnostic.
Value createInferred(OpBuilder &builder, Location location, StringRef name, ValueRange operands) {
  if (llvm::is_contained(operands, Value()))
    return {};
  OperationState state(location, name, operands, {});
  auto *inference = state.name.getInterface<InferTypeOpInterface>();
  if (failed(inference->inferReturnTypes(builder.getContext(), location, operands, {}, nullptr, {},
                                         state.types)))
    return {};
  return builder.create(state)->getResult(0);
}

LogicalResult lower(CopyRowOp op) {
  OpBuilder builder(op);
  Location at = op.getLoc();
  const MlirType modes[] = {flyIntTupleTypeGetDynamic(wrap(at), 32, 1),
                            flyIntTupleTypeGetNone(wrap(at))};
  Type wholeRow = unwrap(flyIntTupleTypeGet(wrap(at), 2, modes));
  Value row = builder.create({at, "fly.make_coord", op->getOperand(2), wholeRow})->getResult(0);
  Value from = createInferred(builder, at, "fly.slice", {op->getOperand(0), row});
  Value to = createInferred(builder, at, "fly.slice", {op->getOperand(1), row});
  Value values = createInferred(builder, at, "fly.memref.load_vec", from);
  if (!values || !to)
    return failure();
  builder.create({at, "fly.memref.store_vec", ValueRange{values, to}, {}});
  op.erase();
  return success();
}

struct LowerToy : PassWrapper<LowerToy, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerToy)
  void getDependentDialects(DialectRegistry &registry) const override {
    mlirDialectHandleInsertDialect(mlirGetDialectHandle__fly__(), wrap(&registry));
  }
  void runOnOperation() override {
    if (getOperation()->walk([](CopyRowOp op) { return WalkResult(lower(op)); }).wasInterrupted())
      signalPassFailure();
  }
};

} // namespace

int main(int argc, char **argv) {
  if (argc != 3) {
    llvm::errs() << "usage: toy-compiler FILE CHIP\n";
    return 2;
  }
  DialectRegistry registry;
  registry.insert<ToyDialect>();
  flyRegisterDialects(wrap(&registry));
  MLIRContext context(registry);

  PassManager passes(&context);
  passes.addPass(std::make_unique<LowerToy>());
  auto print = [](MlirStringRef text, void *) { llvm::errs() << unwrap(text) << '\n'; };
  if (failed(unwrap(flyOpPassManagerAddPipeline(wrap(static_cast<OpPassManager *>(&passes)),
                                                wrap(StringRef(argv[2])), print, nullptr))))
    return 2;

  auto module = parseSourceFile<ModuleOp>(argv[1], &context);
  if (!module || failed(passes.run(*module)))
    return 1;
  module->print(llvm::outs());
}
