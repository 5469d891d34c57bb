// LLVM's target machines. One fills its tables of registers and instructions as it first compiles,
// which costs as much as a small kernel does, so idle ones are kept for the life of the process. It
// serves one thread at a time. There is no lock, since a forked copy could find that held.

#include "Target/Steps.h"

#include <pthread.h>
#include <stdatomic.h>

static _Atomic(LLVMTargetMachineRef) idle[FLY_CHIP_COUNT][FLY_MAX_PARTS];

static void registerBackEnd(void) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmPrinter();
  LLVMInitializeAMDGPUAsmParser();
  LLVMInitializeAMDGPUDisassembler();
}

LLVMTargetMachineRef flyTargetBorrowMachine(const FlyChip *chip) {
  for (size_t i = 0; i < FLY_MAX_PARTS; ++i) {
    LLVMTargetMachineRef machine = atomic_exchange(&idle[chip - flyChips][i], NULL);
    if (machine)
      return machine;
  }
  if (flyIsNvidia(chip))
    return flyTargetCreatePtxMachine();
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, registerBackEnd);
  return LLVMCreateTargetMachine(LLVMGetTargetFromName("amdgcn"), FLY_AMDGPU_TRIPLE, chip->name, "",
                                 LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelDefault);
}

void flyTargetReturnMachine(const FlyChip *chip, LLVMTargetMachineRef machine) {
  for (size_t i = 0; machine && i < FLY_MAX_PARTS; ++i)
    machine = atomic_exchange(&idle[chip - flyChips][i], machine);
  if (machine)
    LLVMDisposeTargetMachine(machine);
}

const char *flyTargetDataLayout(FlyArena *arena, const FlyChip *chip) {
  LLVMTargetMachineRef machine = flyTargetBorrowMachine(chip);
  LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
  char *printed = LLVMCopyStringRepOfTargetData(layout);
  const char *text = flyArenaString(arena, printed, strlen(printed));
  LLVMDisposeMessage(printed);
  LLVMDisposeTargetData(layout);
  flyTargetReturnMachine(chip, machine);
  return text;
}
