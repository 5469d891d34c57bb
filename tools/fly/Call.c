#include "fly/Call.h"

static bool readSizes(const char *option, const char *text, uint32_t sizes[3]) {
  if (!text)
    return true;
  sizes[1] = sizes[2] = 1;
  const char *rest = text;
  uint64_t size;
  for (int axis = 0; axis < 3 && flyReadCount(&rest, UINT32_MAX, &size) && size; ++axis) {
    sizes[axis] = size;
    if (!*rest)
      return true;
    if (*rest++ != ',')
      break;
  }
  flyUsageError("%s takes one to three positive numbers, as in 4,2,1, not '%s'", option, text);
  return false;
}

static bool asksFor(const FlyCall *call, const char *deviceName) {
  return call->deviceName && !strcmp(call->deviceName, deviceName);
}

bool flyCallReadOptions(FlyCall *call) {
  uint64_t ldsBytes = 0;
  if (!readSizes("--grid", call->grid, call->launch.grid) ||
      !readSizes("--block", call->block, call->launch.block) ||
      !readSizes("--cluster", call->cluster, call->launch.cluster) ||
      !flyReadCountOption("--lds", call->lds, 0, UINT32_MAX, &ldsBytes))
    return false;
  call->launch.dynamicLdsBytes = ldsBytes;
  if (!call->grid != !call->block || (!call->grid && (call->cluster || call->lds)))
    flyUsageError("to launch a kernel directly, give both --grid and --block");
  else if (call->deviceName && !asksFor(call, "sim") && !asksFor(call, "hip") &&
           !asksFor(call, "cuda"))
    flyUsageError("--device takes sim, hip or cuda, not '%s'", call->deviceName);
  else
    return true;
  return false;
}

FlyExit flyCallOpenDevice(const FlyCall *call, const FlyInput *input, const char *chip,
                          FlyMessageHandler handler, FlyDevice *device) {
  bool wantsGpu = call->deviceName && !asksFor(call, "sim");
  if (wantsGpu)
    *device = (asksFor(call, "hip") ? flyDeviceCreateHip : flyDeviceCreateCuda)(0, handler);
  else if (call->deviceName && !*chip)
    return flyUsageError("the simulator needs --target");
  else
    *device = (call->deviceName ? flyDeviceCreateSimulator
                                : flyDeviceCreateDefault)(flyStringFromCString(chip), handler);
  if (!device->ptr)
    return wantsGpu ? FLY_EXIT_BAD_INPUT : flyUsageError("--target is needed");
  FlyString found = flyDeviceGetChip(*device);
  if (!input->target || !strcmp(found.data, input->target))
    return FLY_EXIT_SUCCESS;
  fprintf(stderr, "fly: error: the GPU is a %s, but --target is %s\n", found.data, input->target);
  return FLY_EXIT_BAD_INPUT;
}

bool flyCallPrepare(FlyCall *call, FlyDevice device, FlyProgram program) {
  FlyString name = flyStringFromCString(call->entryName ? call->entryName : "");
  call->entry = (call->grid ? flyProgramFindKernel : flyProgramFindHostFunction)(program, name);
  return call->entry.ptr && flyRunArgumentsPlace(&call->arguments, device, call->entry);
}

bool flyCallStart(const FlyCall *call) {
  const FlyRunArguments *arguments = &call->arguments;
  return call->grid
             ? flyEntryLaunchKernel(call->entry, arguments->values, arguments->count, &call->launch)
             : flyEntryCallHostFunction(call->entry, arguments->values, arguments->count,
                                        flyStreamGetDefault());
}

bool flyCallTime(const FlyCall *call, uint64_t count, double *milliseconds) {
  FlyDevice device = call->arguments.device;
  FlyEvent start = flyEventCreate(device), end = flyEventCreate(device);
  bool ok = start.ptr && end.ptr && flyEventRecord(device, start, flyStreamGetDefault());
  for (uint64_t i = 0; ok && i < count; ++i)
    ok = flyCallStart(call);
  ok = ok && flyEventRecord(device, end, flyStreamGetDefault()) &&
       flyEventMeasure(device, start, end, milliseconds) && flyDeviceSynchronize(device);
  ok &= flyEventDestroy(device, start);
  return flyEventDestroy(device, end) && ok;
}

void flyPrintMessage(const FlyMessage *message, void *userData) {
  static const MlirDiagnosticSeverity severities[] = {[FlyMessageError] = MlirDiagnosticError,
                                                      [FlyMessageWarning] = MlirDiagnosticWarning,
                                                      [FlyMessageNote] = MlirDiagnosticNote};
  flyPrintDiagnostic(severities[message->kind],
                     (MlirStringRef){message->file.data, message->file.length}, message->line,
                     message->column, (MlirStringRef){message->text.data, message->text.length},
                     userData);
}
