// What `fly run` and `fly tune` share: the device, what to call on it, and with what.

#ifndef FLY_TOOLS_FLY_CALL_H
#define FLY_TOOLS_FLY_CALL_H

#include "fly/Commands.h"
#include "fly/RunArguments.h"

typedef struct FlyCall {
  // As they are given; null if left out.
  const char *deviceName, *entryName, *grid, *block, *cluster, *lds;
  FlyLaunch launch;
  FlyRunArguments arguments;
  FlyEntry entry;
} FlyCall;

// clang-format off
#define FLY_CALL_OPTIONS(call)                                                                     \
  {"--device", .value = &(call)->deviceName}, {"--entry", .value = &(call)->entryName},            \
  {"--grid", .value = &(call)->grid}, {"--block", .value = &(call)->block},                        \
  {"--cluster", .value = &(call)->cluster}, {"--lds", .value = &(call)->lds}
// clang-format on

#define FLY_CALL_HELP                                                                              \
  "  --target CHIP     " FLY_TARGETS_HELP ";\n"                                                    \
  "                    by default the module's own, or else the GPU's\n"                           \
  "  --device KIND     sim, hip or cuda; by default the first GPU if it is that chip, or else "    \
  "sim\n"                                                                                          \
  "  --entry NAME      what to run, if there are several\n"                                        \
  "  --grid X,Y,Z      workgroups; Y and Z are 1 if left out\n"                                    \
  "  --block X,Y,Z     threads in a workgroup\n"                                                   \
  "  --cluster X,Y,Z   workgroups in a cluster\n"                                                  \
  "  --lds BYTES       dynamic LDS\n"

// Checks the options above, and reads them into `launch`. False after a usage error.
bool flyCallReadOptions(FlyCall *call);
// `chip` is the input's target or else the module's, and empty if neither names one.
FlyExit flyCallOpenDevice(const FlyCall *call, const FlyInput *input, const char *chip,
                          FlyMessageHandler handler, FlyDevice *device);
// Finds the entry, and makes room for its tensors.
bool flyCallPrepare(FlyCall *call, FlyDevice device, FlyProgram program);
// Queues it on the default stream.
bool flyCallStart(const FlyCall *call);
// The time on a GPU of that many calls in a row.
bool flyCallTime(const FlyCall *call, uint64_t count, double *milliseconds);

// A FlyMessageHandler's callback that prints to standard error.
void flyPrintMessage(const FlyMessage *message, void *userData);

#endif
