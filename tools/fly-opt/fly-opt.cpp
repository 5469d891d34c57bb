// mlir-opt with Fly's dialects and passes, and with Fly's care for its input and output files.

#include "Common/Files.h"
#include "Dialect/NewerRocdl.h"
#include "Dialect/Source.h"
#include "Fly/Passes.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Debug/Counter.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

static void report(unsigned line, unsigned column, const char *message, void *name) {
  errs() << static_cast<char *>(name) << ':' << line << ':' << column << ": error: " << message
         << '\n';
}

static std::unique_ptr<MemoryBuffer> readInput(const char *path) {
  MlirStringRef source;
  std::unique_ptr<char, decltype(&free)> data(flyReadFile(path, &source.length), free);
  source.data = data.get();
  unsigned line, column;
  const char *refusal = data ? flySourceCheck(&source, &line, &column) : nullptr;
  std::string name = flyInputName(path), text;
  if (refusal)
    report(line, column, refusal, name.data());
  auto append = [](MlirStringRef piece, void *text) {
    *static_cast<std::string *>(text) += unwrap(piece);
  };
  if (!data || refusal || !flyRespellRocdl(source, append, &text, report, name.data()))
    return nullptr;
  return MemoryBuffer::getMemBufferCopy(text, name);
}

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  flyRegisterDialects(wrap(&registry));
  flyRegisterPasses();

  cl::opt<std::string> input(cl::Positional, cl::desc("<input file>"), cl::init("-"));
  cl::opt<std::string> output("o", cl::desc("Output file"), cl::value_desc("path"), cl::init("-"));
  mlir::MlirOptMainConfig::registerCLOptions(registry);
  mlir::registerAsmPrinterCLOptions();
  mlir::registerMLIRContextCLOptions();
  mlir::registerPassManagerCLOptions();
  mlir::registerDefaultTimingManagerCLOptions();
  mlir::tracing::DebugCounter::registerCLOptions();
  cl::SetVersionPrinter([](raw_ostream &out) { out << "fly-opt " FLY_VERSION "\n"; });
  if (!cl::ParseCommandLineOptions(argc, argv, "Runs passes on Fly IR\n", &errs()))
    return 2;

  auto config = mlir::MlirOptMainConfig::createFromCLOptions();
  bool onlyLists = config.shouldShowDialects() || config.shouldListPasses();
  auto buffer = onlyLists ? MemoryBuffer::getMemBuffer("") : readInput(input.c_str());
  if (!buffer)
    return 1;
  std::string result;
  raw_string_ostream stream(result);
  bool succeeded = mlir::succeeded(mlir::MlirOptMain(stream, std::move(buffer), registry, config));
  // With --split-input-file, the parts that did succeed are still worth seeing.
  if (!succeeded && output != "-")
    return 1;
  return flyWriteFile(output.c_str(), wrap(StringRef(result))) && succeeded ? 0 : 1;
}
