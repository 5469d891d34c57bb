#include "Target/Assembler.h"

#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCObjectFileInfo.h>
#include <llvm/MC/MCParser/MCTargetAsmParser.h>
#include <llvm/MC/MCStreamer.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

__attribute__((visibility("hidden"))) LLVMMemoryBufferRef flyAssemble(LLVMTargetMachineRef handle,
                                                                      const char *assembly) {
  TargetMachine &machine = *reinterpret_cast<TargetMachine *>(handle);
  const Target &target = machine.getTarget();
  SourceMgr text;
  text.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(assembly), {});
  text.setDiagHandler([](const SMDiagnostic &, void *) {});
  MCContext context(machine.getTargetTriple(), machine.getMCAsmInfo(), machine.getMCRegisterInfo(),
                    machine.getMCSubtargetInfo(), &text);
  context.setDiagnosticHandler([](auto &&...) {});
  std::unique_ptr<MCObjectFileInfo> sections(target.createMCObjectFileInfo(context, true));
  context.setObjectFileInfo(sections.get());
  SmallString<0> object;
  raw_svector_ostream out(object);
  auto streamer = cantFail(machine.createMCStreamer(out, {}, CodeGenFileType::ObjectFile, context));
  std::unique_ptr<MCAsmParser> parser(
      createMCAsmParser(text, context, *streamer, *machine.getMCAsmInfo()));
  std::unique_ptr<MCTargetAsmParser> chipParser(target.createMCAsmParser(
      *machine.getMCSubtargetInfo(), *parser, *machine.getMCInstrInfo(), {}));
  parser->setTargetParser(*chipParser);
  return parser->Run(false) ? nullptr : wrap(MemoryBuffer::getMemBufferCopy(object).release());
}
