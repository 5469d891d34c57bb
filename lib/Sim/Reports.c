// Messages. Workers only note an instruction's index; LLVM is asked for its place afterwards, on
// the thread that launched.

#include "Sim/Decoder.h"

#include <llvm-c/DebugInfo.h>

enum { LONGEST_QUOTE = 200 };

static FlySourceLocation fromMetadata(FlyArena *arena, LLVMMetadataRef place) {
  LLVMMetadataRef file = place ? LLVMDIScopeGetFile(LLVMDILocationGetScope(place)) : NULL;
  if (!file || LLVMDILocationGetLine(place) == 0)
    return (FlySourceLocation){0};
  unsigned nameLength, folderLength;
  const char *name = LLVMDIFileGetFilename(file, &nameLength);
  const char *folder = LLVMDIFileGetDirectory(file, &folderLength);
  FlyText path = {arena};
  if (folderLength && nameLength && name[0] != '/')
    flyTextFormat(&path, "%.*s/", (int)folderLength, folder);
  if (nameLength)
    flyTextAppend(&path, name, nameLength);
  return (FlySourceLocation){flyTextString(&path), LLVMDILocationGetLine(place),
                             LLVMDILocationGetColumn(place)};
}

FlySourceLocation flySimLocate(FlyArena *arena, LLVMValueRef instruction) {
  return fromMetadata(arena, LLVMInstructionGetDebugLoc(instruction));
}

void flySimDiagnoseAt(FlyDiagnosticSink sink, FlySeverity severity, LLVMValueRef instruction,
                      const char *message) {
  FlyArena arena = {0};
  FlySourceLocation location = flySimLocate(&arena, instruction);
  if (location.file) {
    flyDiagnose(sink, severity, location, "%s", message);
    for (LLVMMetadataRef call = LLVMInstructionGetDebugLoc(instruction);
         (call = LLVMDILocationGetInlinedAt(call));) {
      location = fromMetadata(&arena, call);
      if (location.file)
        flyDiagnose(sink, FLY_NOTE, location, "called from here");
    }
  } else {
    char *text = LLVMPrintValueToString(instruction);
    flyDiagnose(sink, severity, location, "%s, at `%.*s`", message, LONGEST_QUOTE,
                text + strspn(text, " "));
    LLVMDisposeMessage(text);
  }
  flyArenaRelease(&arena);
}

FlySimRows flySimFail(FlySimDecoder *d, const char *format, ...) {
  if (d->failed)
    return (FlySimRows){0};
  d->failed = true;
  FlyText text = {d->arena};
  FLY_FORMAT_ARGUMENTS(&text, format);
  if (d->instruction)
    flySimDiagnoseAt(d->sink, FLY_ERROR, d->instruction, flyTextString(&text));
  else
    flyDiagnose(d->sink, FLY_ERROR, (FlySourceLocation){0}, "kernel '%s': %s",
                d->kernel->signature.name, flyTextString(&text));
  return (FlySimRows){0};
}

void flySimDoubt(FlySimDecoder *d, const char *message) {
  // Unrolled code would repeat it hundreds of times.
  if (d->failed || flyMapGet(&d->doubts, flyPointerKey(message)))
    return;
  flyMapSet(d->arena, &d->doubts, flyPointerKey(message), message);
  flySimDiagnoseAt(d->sink, FLY_WARNING, d->instruction, message);
}

FlySimReport flySimMakeReport(const FlySimWave *wave, uint32_t site, int lane, const char *text) {
  const unsigned *id = wave->group->id;
  FlyText message = {&wave->worker->arena};
  flyTextFormat(&message, "%s [workgroup (%u,%u,%u), wave %u", text, id[0], id[1], id[2],
                wave->index);
  if (lane != FLY_SIM_NO_LANE)
    flyTextFormat(&message, ", lane %d", lane);
  flyTextPut(&message, "]");
  return (FlySimReport){wave->worker->cluster, flyTextString(&message), .site = site};
}

bool flySimFault(FlySimWave *wave, uint32_t site, int lane, const char *format, ...) {
  FlyText text = {&wave->worker->arena};
  FLY_FORMAT_ARGUMENTS(&text, format);
  wave->worker->fault = flySimMakeReport(wave, site, lane, flyTextString(&text));
  wave->state = FLY_SIM_ENDED;
  return false;
}

void flySimFaultNote(FlySimWorker *worker, uint32_t site, const char *format, ...) {
  FlyText text = {&worker->arena};
  FLY_FORMAT_ARGUMENTS(&text, format);
  worker->fault.note = flyTextString(&text);
  worker->fault.otherSite = site;
}

void flySimWarn(FlySimWave *wave, uint32_t site, int lane, const char *format, ...) {
  FlySimWorker *worker = wave->worker;
  if (worker->warned[site])
    return;
  worker->warned[site] = true;
  FlyText text = {&worker->arena};
  FLY_FORMAT_ARGUMENTS(&text, format);
  FLY_PUSH(&worker->arena, worker->warnings,
           flySimMakeReport(wave, site, lane, flyTextString(&text)));
}

bool flySimRequireAllLanes(FlySimWave *wave, const FlySimOp *op, const char *what) {
  uint64_t idle = flySimLowBits(wave->size) & ~wave->lanes;
  return !idle || flySimFault(wave, op->site, (int)flySimFirstLane(idle),
                              "%s needs every lane of the wave, but only %d of %zu reach it", what,
                              __builtin_popcountll(wave->lanes), wave->size);
}

bool flySimRequireUniform(FlySimWave *wave, const FlySimOp *op, size_t first, size_t count,
                          const char *what) {
  unsigned leader = flySimFirstLane(wave->lanes);
  for (size_t i = first; i < first + count; ++i) {
    const uint32_t *row = flySimIn(wave, op, i);
    FLY_SIM_EACH_LANE (wave->lanes)
      if (row[lane] != row[leader])
        return flySimFault(wave, op->site, (int)lane,
                           "%s must be the same in every lane, but differs from lane %u's", what,
                           leader);
  }
  return true;
}
