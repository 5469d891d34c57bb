// Device printf, as CUDA offers it: vprintf takes the format, and a struct of the arguments, each
// aligned to its size. Only the format tells what is in that struct.

#include "Sim/Printf.h"
#include "Sim/Nvidia/Nvidia.h"

typedef struct Reader {
  FlySimWave *wave;
  const FlySimOp *op;
  size_t lane;
  FlyArena arena;
  FlySimMessage message;
  uint64_t next; // the address after the last argument taken
} Reader;

// 0 after a fault.
static uint64_t readBytes(Reader *r, uint64_t address, unsigned bytes) {
  FlySimAccess access;
  access.op = r->op;
  access.form = (FlySimAccessForm){FLY_SIM_FLAT, bytes, 1, .isUncounted = true};
  access.lanes = flySimLaneBit(r->lane);
  access.address[r->lane] = address;
  uint64_t value = 0;
  if (r->wave->state == FLY_SIM_RUNNING && flySimResolve(r->wave, &access, FLY_SIM_READ))
    memcpy(&value, access.host[r->lane], bytes);
  return value;
}

static const char *addString(Reader *r, uint64_t address) {
  FlyText text = {&r->arena};
  for (char letter;
       text.length < FLY_SIM_LONGEST_STRING && (letter = (char)readBytes(r, address++, 1));)
    flyTextAppend(&text, &letter, 1);
  FLY_PUSH(&r->arena, r->message.arguments, (FlySimPrintArgument){.string = flyTextString(&text)});
  return flyTextString(&text);
}

static void addArgument(Reader *r, unsigned bytes, bool isString) {
  r->next = flySimAlignUp(r->next, bytes) + bytes;
  uint64_t bits = readBytes(r, r->next - bytes, bytes);
  if (isString)
    addString(r, bits);
  else
    FLY_PUSH(&r->arena, r->message.arguments, (FlySimPrintArgument){bits});
}

static void addArguments(Reader *r, const char *format) {
  while ((format = strchr(format, '%'))) {
    bool isLong = false;
    for (++format; *format && strchr("-+ #.*0123456789hljzt", *format); ++format) {
      isLong |= strchr("ljzt", *format) != NULL;
      if (*format == '*')
        addArgument(r, 4, false);
    }
    if (*format && *format != '%')
      addArgument(r, isLong || !strchr("diuoxXc", *format) ? 8 : 4, *format == 's');
    format += *format != '\0';
  }
}

// Returns the number of arguments.
static void runPrintf(FlySimWave *wave, const FlySimOp *op) {
  FLY_SIM_EACH_LANE (wave->lanes) {
    Reader r = {wave, op, lane, .next = flySimIn64(wave, op, 2, lane)};
    addArguments(&r, addString(&r, flySimIn64(wave, op, 0, lane)));
    flySimOut(wave, op, 0)[lane] = (uint32_t)r.message.arguments.count - 1;
    bool printed = wave->state == FLY_SIM_RUNNING && flySimBeginMessage(wave, op, lane) &&
                   flySimPrint(wave, op, lane, &r.message);
    flyArenaRelease(&r.arena);
    if (!printed)
      return;
  }
}

static FlySimRows decodePrintf(FlySimDecoder *d, FlySimCall call) {
  FlySimRowList in = {0};
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call.value); ++i)
    flySimAppend(d, &in, flySimOperand(d, call.value, i));
  if (in.count != 4)
    return flySimFail(d, "'vprintf' is called with other operands than two generic pointers");
  return flySimResults(flySimEmitEffect(d, runPrintf, flySimListRows(in), 1));
}

const FlySimIntrinsic flySimNvidiaPrintfFunctions[] = {
    {"vprintf", FLY_SIM_SM90, decodePrintf},
    {0},
};
