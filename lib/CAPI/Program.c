// Programs: a module's image and host code, loaded on a device, and the entries that call them.

#include "CAPI/HostCode.h"
#include "Runtime/Device.h"
#include "Runtime/Image.h"
#include "Runtime/Jit.h"
#include "Target/Ir.h"

typedef struct Program Program;

typedef struct Entry {
  Program *program;
  FlyEntrySignature signature;
  bool isKernel;
  FlyHostFunction function;
} Entry;

struct Program {
  FlyArena arena; // holds this struct too
  FlyDeviceState *device;
  FlyWholeModule whole;
  FlyJit *jit;
  FlyDeviceModule kernels; // for launches by name; host code loads its own
  FLY_ARRAY(Entry) entries;
};

static Program *createProgram(FlyDevice device) {
  FlyArena arena = {0};
  Program *program = FLY_NEW(&arena, Program);
  *program = (Program){arena, device.ptr};
  return program;
}

void flyProgramDestroy(FlyProgram handle) {
  Program *program = handle.ptr;
  if (!program)
    return;
  flyJitDestroy(program->jit);
  if (program->kernels.ptr)
    flyDeviceSynchronize((FlyDevice){program->device});
  flyDeviceModuleDestroy(program->kernels);
  flyArenaRelease(&program->arena);
}

static const FlyChip *chipOf(Program *program) {
  const char *name = program->device->chip;
  const FlyChip *chip = flyChipFind(name, strlen(name));
  if (!chip)
    flyDeviceFail(program->device, "the GPU is a %s, but Fly compiles only for %s", name,
                  flyChipSetNames(&program->arena, FLY_ALL_CHIPS));
  return chip;
}

static FlyDestination destinationOf(const Program *program) {
  return program->device->kind->isSimulator ? FLY_FOR_SIMULATOR : FLY_FOR_GPU;
}

static bool loadKernels(Program *program) {
  FlyString image = {program->whole.image.data, program->whole.image.length};
  if (!program->kernels.ptr)
    program->kernels = flyDeviceModuleCreate((FlyDevice){program->device}, image);
  return program->kernels.ptr;
}

static bool load(Program *program) {
  FlyWholeModule *whole = &program->whole;
  if (whole->hostFunctions.count)
    program->jit = flyJitCreate((FlyDevice){program->device},
                                (FlyString){whole->object.data, whole->object.length});
  if (whole->hostFunctions.count ? !program->jit : !loadKernels(program))
    return false;
  FLY_FOR_EACH (signature, whole->hostFunctions)
    FLY_PUSH(&program->arena, program->entries,
             (Entry){program, *signature, false, flyJitFindEntry(program->jit, signature->name)});
  FLY_FOR_EACH (signature, whole->kernels)
    FLY_PUSH(&program->arena, program->entries, (Entry){program, *signature, true});
  return true;
}

static FlyProgram finish(Program *program, bool isCompiled) {
  if (isCompiled && load(program))
    return (FlyProgram){program};
  flyProgramDestroy((FlyProgram){program});
  return (FlyProgram){0};
}

static void passToDevice(MlirDiagnosticSeverity severity, MlirStringRef file, unsigned line,
                         unsigned column, MlirStringRef message, void *userData) {
  Program *program = userData;
  FlySourceLocation at = {
      file.length ? flyArenaString(&program->arena, file.data, file.length) : NULL, line, column};
  flyDiagnose(flyDeviceSink(program->device),
              severity == MlirDiagnosticError     ? FLY_ERROR
              : severity == MlirDiagnosticWarning ? FLY_WARNING
                                                  : FLY_NOTE,
              at, "%.*s", (int)message.length, message.data);
}

FlyProgram flyProgramCreate(FlyDevice device, MlirModule module, FlyCompileOptions options) {
  Program *program = createProgram(device);
  const FlyChip *chip = chipOf(program);
  FlyReporter reporter;
  flyReporterStart(&reporter, mlirModuleGetContext(module), passToDevice, program);
  bool ok = chip && flyCompileWholeModule(&program->arena, mlirModuleGetOperation(module), chip,
                                          options.ptr ? options.ptr : &(FlyOptions){.target = ""},
                                          destinationOf(program), reporter.sink, &program->whole);
  flyReporterEnd(&reporter);
  return finish(program, ok);
}

//===-- Programs from LLVM IR -------------------------------------------------------------------===

static FlyValue valueOfLlvmType(LLVMTypeRef type) {
  switch (LLVMGetTypeKind(type)) {
  case LLVMPointerTypeKind:
    return (FlyValue){FLY_LLVM_POINTER, .integer = flyConstant(LLVMGetPointerAddressSpace(type))};
  case LLVMIntegerTypeKind:
    return (FlyValue){FLY_NUMBER, flyIntNumber(LLVMGetIntTypeWidth(type))};
  case LLVMHalfTypeKind:
    return (FlyValue){FLY_NUMBER, flyFloatNumber(FLY_F16)};
  case LLVMBFloatTypeKind:
    return (FlyValue){FLY_NUMBER, flyFloatNumber(FLY_BF16)};
  case LLVMFloatTypeKind:
    return (FlyValue){FLY_NUMBER, flyFloatNumber(FLY_F32)};
  case LLVMDoubleTypeKind:
    return (FlyValue){FLY_NUMBER, flyFloatNumber(FLY_F64)};
  default:
    return (FlyValue){FLY_FOREIGN};
  }
}

static FlyEntrySignature signatureOfKernel(FlyArena *arena, LLVMValueRef kernel) {
  FlyEntrySignature signature = {flyFormat(arena, "%s", flyIrName(kernel)),
                                 flyIrLocation(arena, kernel)};
  unsigned byReference = LLVMGetEnumAttributeKindForName("byref", strlen("byref"));
  for (unsigned i = 0; i < LLVMCountParams(kernel); ++i) {
    LLVMAttributeRef pointee = LLVMGetEnumAttributeAtIndex(kernel, i + 1, byReference);
    LLVMTypeRef type =
        pointee ? LLVMGetTypeAttributeValue(pointee) : LLVMTypeOf(LLVMGetParam(kernel, i));
    FlyValue value = valueOfLlvmType(type);
    flySignatureAddValue(arena, &signature, &value, flyIrTypeText(arena, type));
  }
  return signature;
}

FlyProgram flyProgramCreateFromLlvmIr(FlyDevice device, FlyString ir, FlyString name) {
  Program *program = createProgram(device);
  FlyArena *arena = &program->arena;
  FlyDiagnosticSink sink = flyDeviceSink(program->device);
  const char *file = flyArenaString(arena, name.length ? name.data : "", name.length);
  const FlyChip *chip = chipOf(program);
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module = chip ? flyImageReadIr(context, ir, file, sink) : NULL;
  FlyIrValues functions = module ? flyIrFunctions(arena, module) : (FlyIrValues){0};
  FLY_FOR_EACH (function, functions)
    if (flyIrIsKernel(*function) && !LLVMIsDeclaration(*function))
      FLY_PUSH(arena, program->whole.kernels, signatureOfKernel(arena, *function));

  // Only valid IR can be written as bitcode, so the simulator gets it as it came.
  program->whole.image = (FlyText){arena};
  bool ok = module;
  if (ok && destinationOf(program) == FLY_FOR_SIMULATOR)
    flyTextAppend(&program->whole.image, ir.data, ir.length);
  else if (ok)
    ok = flyBuildImage(module, chip, FLY_FOR_GPU, sink, &program->whole.image);
  LLVMContextDispose(context);

  FlyDeviceState *state = program->device;
  FlySourceLocation outer = state->location;
  state->location = (FlySourceLocation){*file ? file : NULL};
  FlyProgram result = finish(program, ok);
  state->location = outer;
  return result;
}

//===-- Entries ---------------------------------------------------------------------------------===

size_t flyProgramGetNumEntries(FlyProgram program) {
  return ((Program *)program.ptr)->entries.count;
}

FlyEntry flyProgramGetEntry(FlyProgram program, size_t position) {
  bool exists = position < flyProgramGetNumEntries(program);
  return (FlyEntry){exists ? &((Program *)program.ptr)->entries.items[position] : NULL};
}

static bool isNamed(const Entry *entry, FlyString name) {
  return strlen(entry->signature.name) == name.length &&
         !memcmp(entry->signature.name, name.data, name.length);
}

static bool refuseKind(const Entry *entry) {
  flyDiagnose(flyDeviceSink(entry->program->device), FLY_ERROR, entry->signature.location,
              entry->isKernel ? "'%s' is a kernel, so it needs a grid and a block"
                              : "'%s' is a host function, so it takes no grid and block",
              entry->signature.name);
  return false;
}

static FlyEntry findEntry(Program *program, FlyString name, bool isKernel) {
  FlyText names = {&program->arena};
  size_t count = 0;
  Entry *last = NULL, *ofOtherKind = NULL;
  FLY_FOR_EACH (entry, program->entries)
    if (entry->isKernel == isKernel && name.length && isNamed(entry, name))
      return (FlyEntry){entry};
  FLY_FOR_EACH (entry, program->entries) {
    if (entry->isKernel == isKernel)
      last = entry;
    else if (!name.length || isNamed(entry, name))
      ofOtherKind = entry;
    if (entry->isKernel == isKernel)
      flyTextFormat(&names, "%s%s", count++ ? ", " : "", entry->signature.name);
  }
  if (!name.length && count == 1)
    return (FlyEntry){last};

  const char *kind = isKernel ? "kernel" : "host function";
  if (ofOtherKind && (name.length || !count))
    refuseKind(ofOtherKind);
  else if (!count)
    flyDeviceFail(program->device, "the module has no %s", kind);
  else if (name.length)
    flyDeviceFail(program->device, "there is no %s '%.*s', only %s", kind, (int)name.length,
                  name.data, flyTextString(&names));
  else
    flyDeviceFail(program->device, "there are %zu %ss, so name one: %s", count, kind,
                  flyTextString(&names));
  return (FlyEntry){0};
}

FlyEntry flyProgramFindHostFunction(FlyProgram program, FlyString name) {
  return findEntry(program.ptr, name, false);
}

FlyEntry flyProgramFindKernel(FlyProgram program, FlyString name) {
  return findEntry(program.ptr, name, true);
}

static const FlyEntrySignature *signatureOf(FlyEntry entry) {
  return &((Entry *)entry.ptr)->signature;
}

FlyString flyEntryGetName(FlyEntry entry) { return flyStringFromCString(signatureOf(entry)->name); }
bool flyEntryIsKernel(FlyEntry entry) { return ((Entry *)entry.ptr)->isKernel; }
size_t flyEntryGetNumArguments(FlyEntry entry) { return signatureOf(entry)->parameters.count; }

FlyString flyEntryGetArgumentType(FlyEntry entry, size_t position) {
  bool exists = position < flyEntryGetNumArguments(entry);
  return flyStringFromCString(exists ? signatureOf(entry)->parameters.items[position].type : "");
}

FlyString flyEntryGetArgumentName(FlyEntry entry, size_t position) {
  bool exists = position < flyEntryGetNumArguments(entry);
  const char *name = exists ? signatureOf(entry)->parameters.items[position].name : NULL;
  return flyStringFromCString(name ? name : "");
}

bool flyEntryChooseStrides(FlyEntry entry, size_t position, const FlyArgument *argument,
                           int64_t *strides) {
  return flyChooseStrides(signatureOf(entry), position, argument, strides,
                          flyDeviceSink(((Entry *)entry.ptr)->program->device));
}

bool flyEntryCallHostFunction(FlyEntry handle, const FlyArgument *arguments, size_t count,
                              FlyStream stream) {
  const Entry *entry = handle.ptr;
  if (entry->isKernel)
    return refuseKind(entry);
  FlyDeviceState *device = entry->program->device;
  FlyArena arena = {0};
  void **slots =
      flyPackArguments(&arena, &entry->signature, arguments, count, stream, flyDeviceSink(device));
  bool ok = slots && flyDeviceCallHostFunction((FlyDevice){device}, entry->function, slots);
  flyArenaRelease(&arena);
  return ok;
}

bool flyEntryLaunchKernel(FlyEntry handle, const FlyArgument *arguments, size_t count,
                          const FlyLaunch *launch) {
  const Entry *entry = handle.ptr;
  if (!entry->isKernel)
    return refuseKind(entry);
  Program *program = entry->program;
  FlyArena arena = {0};
  void **slots = flyPackArguments(&arena, &entry->signature, arguments, count, launch->stream,
                                  flyDeviceSink(program->device));
  FlyDeviceKernel kernel = {0};
  if (slots && loadKernels(program))
    kernel = flyDeviceModuleGetKernel(program->kernels, flyEntryGetName(handle));
  FlySourceLocation outer = program->device->location;
  program->device->location = entry->signature.location;
  bool ok =
      kernel.ptr && flyDeviceKernelLaunch(kernel, launch, slots, entry->signature.slots.count);
  program->device->location = outer;
  flyArenaRelease(&arena);
  return ok;
}
