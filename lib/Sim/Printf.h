// The formatting that HIP's printf and CUDA's share.

#ifndef FLY_SIM_PRINTF_H
#define FLY_SIM_PRINTF_H

#include "Sim/Decoder.h"

enum { FLY_SIM_LONGEST_STRING = 1 << 16 };

typedef struct FlySimPrintArgument {
  uint64_t bits;
  const char *string; // null for a number
} FlySimPrintArgument;

typedef struct FlySimMessage {
  FLY_ARRAY(FlySimPrintArgument) arguments; // the format comes first
  size_t used;
} FlySimMessage;

// Both return false after a fault. The first has one if the launch has printed too much.
bool flySimBeginMessage(FlySimWave *wave, const FlySimOp *op, size_t lane);
bool flySimPrint(FlySimWave *wave, const FlySimOp *op, size_t lane, FlySimMessage *message);

#endif
