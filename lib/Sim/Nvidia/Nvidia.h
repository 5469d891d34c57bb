// What the files about NVIDIA's instructions share. They follow the PTX ISA manual. A warp is a
// wave here, a thread block a workgroup, and shared memory LDS.

#ifndef FLY_SIM_NVIDIA_NVIDIA_H
#define FLY_SIM_NVIDIA_NVIDIA_H

#include "Sim/Decoder.h"

enum { FLY_SIM_WARP = 32 };

// Whether `word` is one of the parts between the dots of an instruction's name.
static inline bool flySimHasModifier(const char *name, const char *word) {
  size_t length = strlen(word);
  for (const char *dot = name; (dot = strchr(dot, '.')); ++dot)
    if (strncmp(dot + 1, word, length) == 0 && (dot[length + 1] == '.' || !dot[length + 1]))
      return true;
  return false;
}

// The dwords of a call's operands from `first` on, and a result made of such dwords.
FlySimRows flySimPackedOperands(FlySimDecoder *d, LLVMValueRef call, unsigned first);
FlySimRows flySimUnpackResult(FlySimDecoder *d, LLVMValueRef call, FlySimRows words);
// The address in LDS that an operand points to. A generic pointer to anything else is a fault.
FlySimRow flySimSharedOperand(FlySimDecoder *d, LLVMValueRef call, unsigned index);

#endif
