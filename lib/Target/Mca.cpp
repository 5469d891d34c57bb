#include "Target/Mca.h"

#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCObjectFileInfo.h>
#include <llvm/MC/MCParser/MCTargetAsmParser.h>
#include <llvm/MC/MCStreamer.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/MCA/Context.h>
#include <llvm/MCA/InstrBuilder.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

extern "C" void LLVMInitializeAMDGPUTargetMCA();

namespace {

struct Collector : MCStreamer {
  explicit Collector(MCContext &context) : MCStreamer(context) {}
  void emitInstruction(const MCInst &instruction, const MCSubtargetInfo &) override {
    instructions.push_back(instruction);
  }
  bool emitSymbolAttribute(MCSymbol *, MCSymbolAttr) override { return true; }
  void emitCommonSymbol(MCSymbol *, uint64_t, Align) override {}
  std::vector<MCInst> instructions;
};

struct HoldSetter : mca::InstrumentManager {
  HoldSetter(const MCSubtargetInfo &chip, const MCInstrInfo &info, StringRef name)
      : InstrumentManager(chip, info) {
    const MCSchedModel &model = chip.getSchedModel();
    SmallVector<uint64_t> masks(model.getNumProcResourceKinds());
    mca::computeProcResourceMasks(model, masks);
    for (unsigned i = 1; i < masks.size(); ++i)
      if (name == model.getProcResource(i)->Name)
        unit = masks[i];
  }
  bool canCustomize(ArrayRef<mca::Instrument *>) const override { return hold; }
  void customize(ArrayRef<mca::Instrument *>, mca::InstrDesc &description) const override {
    description.Resources.assign(1, {unit, mca::CycleSegment(0, hold)});
    description.UsedProcResUnits = unit;
    description.MaxLatency = std::max(description.MaxLatency, hold);
    for (mca::WriteDescriptor &write : description.Writes)
      write.Latency = description.MaxLatency;
  }
  uint64_t unit = 0;
  unsigned hold = 0; // of the instruction being built
};

// Also a stage, so that it can stop the pipeline: LLVM 22's stalls for ever on some timings.
struct Clock : mca::HWEventListener, mca::Stage {
  explicit Clock(const FlyMcaJob &job) : job(job) {}
  bool hasWorkToComplete() const override { return false; }
  Error execute(mca::InstRef &) override { return Error::success(); }
  Error cycleEnd() override {
    return ++cycle - lastIssue < 10000 ? Error::success() : createStringError("stalled");
  }
  using HWEventListener::onEvent;
  void onEvent(const mca::HWInstructionEvent &event) override {
    if (event.Type == mca::HWInstructionEvent::Issued)
      job.ends[event.IR.getSourceIndex() / job.count] = lastIssue = cycle;
  }
  const FlyMcaJob &job;
  unsigned cycle = 0, lastIssue = 0;
};

bool simulate(const TargetMachine &machine, ArrayRef<MCInst> code, const FlyMcaJob &job) {
  const MCSubtargetInfo &chip = *machine.getMCSubtargetInfo();
  const MCInstrInfo &info = *machine.getMCInstrInfo();
  HoldSetter setter(chip, info, job.unit);
  std::unique_ptr<MCInstrAnalysis> analysis(machine.getTarget().createMCInstrAnalysis(&info));
  mca::InstrBuilder builder(chip, info, *machine.getMCRegisterInfo(), analysis.get(), setter,
                            /*CallLatency=*/100);
  std::unique_ptr<mca::InstrPostProcess> finisher(
      machine.getTarget().createInstrPostProcess(chip, info));
  std::vector<std::unique_ptr<mca::Instruction>> built;
  for (size_t i = 0; i < code.size(); ++i) {
    setter.hold = job.holds[i];
    auto instruction = builder.createInstruction(code[i], {});
    if (errorToBool(instruction.takeError()))
      return false;
    finisher->postProcessInstruction(**instruction, code[i]);
    // The gfx12 models omit this, so that all would queue behind a load or a barrier.
    (*instruction)->setRetireOOO(true);
    for (const auto &use : (*instruction)->getDesc().Resources)
      job.holds[i] = std::max(job.holds[i], use.second.size());
    built.push_back(std::move(*instruction));
  }
  mca::CircularSourceMgr source(built, job.iterations);
  std::unique_ptr<mca::CustomBehaviour> waits(
      machine.getTarget().createCustomBehaviour(chip, source, info));
  mca::Context hardware(*machine.getMCRegisterInfo(), chip);
  auto pipeline = hardware.createDefaultPipeline({0, 0, 0, 0, 0, 0, true}, source, *waits);
  auto clock = std::make_unique<Clock>(job);
  pipeline->addEventListener(clock.get());
  pipeline->appendStage(std::move(clock));
  return !errorToBool(pipeline->run().takeError());
}

} // namespace

__attribute__((visibility("hidden"))) bool flyRunMca(LLVMTargetMachineRef handle,
                                                     const FlyMcaJob *job) {
  LLVMInitializeAMDGPUTargetMCA();
  const TargetMachine &machine = *reinterpret_cast<TargetMachine *>(handle);
  const Target &target = machine.getTarget();
  SourceMgr text;
  text.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(job->source), {});
  MCContext context(machine.getTargetTriple(), machine.getMCAsmInfo(), machine.getMCRegisterInfo(),
                    machine.getMCSubtargetInfo(), &text);
  std::unique_ptr<MCObjectFileInfo> sections(target.createMCObjectFileInfo(context, false));
  context.setObjectFileInfo(sections.get());
  Collector collector(context);
  target.createNullTargetStreamer(collector); // which the collector owns
  std::unique_ptr<MCAsmParser> parser(
      createMCAsmParser(text, context, collector, *machine.getMCAsmInfo()));
  std::unique_ptr<MCTargetAsmParser> chipParser(target.createMCAsmParser(
      *machine.getMCSubtargetInfo(), *parser, *machine.getMCInstrInfo(), {}));
  parser->setTargetParser(*chipParser);
  // Without finalising, which would miss the labels of branches.
  return !parser->Run(false, true) && collector.instructions.size() == job->count &&
         simulate(machine, collector.instructions, *job);
}
