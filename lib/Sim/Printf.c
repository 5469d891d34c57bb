// Device printf, as HIP's runtime offers it: a lane begins a message, appends the format and the
// arguments, and marks the last call. The handle that it passes along is the message's number.

#include "Sim/Printf.h"

#include <stdlib.h>

enum { MOST_PRINTED_BYTES = 64 << 20, WIDEST_FIELD = 1024 };

//===-- Formatting ------------------------------------------------------------------------------===

static const FlySimPrintArgument *takeArgument(FlySimMessage *message) {
  return message->used < message->arguments.count ? &message->arguments.items[message->used++]
                                                  : NULL;
}

// A width or a precision.
static int readField(const char **next, FlySimMessage *message) {
  long value;
  if (**next == '*') {
    const FlySimPrintArgument *argument = takeArgument(message);
    value = argument ? (int32_t)argument->bits : 0;
    ++*next;
  } else {
    size_t digits = strspn(*next, "0123456789");
    value = digits ? strtol(*next, NULL, 10) : 0;
    *next += digits;
  }
  return value > WIDEST_FIELD ? WIDEST_FIELD : value < -WIDEST_FIELD ? -WIDEST_FIELD : (int)value;
}

// `*next` is just after a '%'. False if the conversion is unknown or its argument does not fit.
static bool convert(FlyArena *arena, FlyText *text, const char **next, FlySimMessage *message) {
  int flags = (int)strspn(*next, "-+ #0");
  const char *start = flyFormat(arena, "%%%.*s*.*", flags, *next);
  *next += flags;
  int width = readField(next, message), precision = -1;
  if (**next == '.') {
    ++*next;
    precision = readField(next, message);
  }
  size_t modifiers = strspn(*next, "hljzt");
  unsigned bits = modifiers == 0 ? 32 : **next != 'h' ? 64 : modifiers == 1 ? 16 : 8;
  char letter = (*next)[modifiers];
  const FlySimPrintArgument *argument = takeArgument(message);
  if (!letter || !argument || (letter == 's') != (argument->string != NULL))
    return false;
  *next += modifiers + 1;

  if (letter == 'd' || letter == 'i')
    flyTextFormat(text, flyFormat(arena, "%slld", start), width, precision,
                  (long long)flySimSignExtend(argument->bits, bits));
  else if (strchr("uoxX", letter))
    flyTextFormat(text, flyFormat(arena, "%sll%c", start, letter), width, precision,
                  (unsigned long long)(argument->bits & flySimLowBits(bits)));
  else if (strchr("fFeEgGaA", letter))
    flyTextFormat(text, flyFormat(arena, "%s%c", start, letter), width, precision,
                  flySimAsDouble(argument->bits));
  else if (strchr("scp", letter))
    flyTextFormat(text, flyFormat(arena, "%ss", start), width, precision,
                  letter == 's'   ? argument->string
                  : letter == 'c' ? flyFormat(arena, "%c", (char)argument->bits)
                                  : flyFormat(arena, "0x%llx", (unsigned long long)argument->bits));
  else
    return false;
  return true;
}

static FlyText *clusterOutput(FlySimWorker *worker) {
  size_t count = worker->outputs.count;
  if (count == 0 || worker->outputs.items[count - 1].cluster != worker->cluster)
    FLY_PUSH(&worker->arena, worker->outputs, (FlySimOutput){worker->cluster, {&worker->arena}});
  return &worker->outputs.items[worker->outputs.count - 1].text;
}

bool flySimPrint(FlySimWave *wave, const FlySimOp *op, size_t lane, FlySimMessage *message) {
  const FlySimPrintArgument *format = takeArgument(message);
  const char *next = format && format->string ? format->string : "";
  FlyArena arena = {0};
  FlyText text = {&arena};
  bool fits = true;
  while (*next && fits) {
    char letter = *next++;
    if (letter != '%' || *next == '%')
      flyTextAppend(&text, letter == '%' ? next++ : &letter, 1);
    else
      fits = convert(&arena, &text, &next, message);
  }
  if (fits)
    flyTextAppend(clusterOutput(wave->worker), flyTextString(&text), text.length);
  flyArenaRelease(&arena);
  wave->worker->run->printedBytes += text.length;
  return fits ||
         flySimFault(
             wave, op->site, (int)lane,
             "printf: a conversion in the format is unknown or has no argument of its kind");
}

bool flySimBeginMessage(FlySimWave *wave, const FlySimOp *op, size_t lane) {
  return (wave->worker->run->printedBytes += sizeof(FlySimMessage)) <= MOST_PRINTED_BYTES ||
         flySimFault(wave, op->site, (int)lane,
                     "printf: the launch prints more than the %d MiB that are kept",
                     MOST_PRINTED_BYTES >> 20);
}

//===-- The three calls -------------------------------------------------------------------------===

static void runBegin(FlySimWave *wave, const FlySimOp *op) {
  FlySimWorker *worker = wave->worker;
  FLY_SIM_EACH_LANE (wave->lanes) {
    flySimOut(wave, op, 0)[lane] = (uint32_t)worker->messages.count;
    flySimOut(wave, op, 1)[lane] = 0;
    FLY_PUSH(&worker->clusterArena, worker->messages,
             FLY_NEW(&worker->clusterArena, FlySimMessage));
    if (!flySimBeginMessage(wave, op, lane))
      return;
  }
}

// After the handle come a pointer and a length, or a count and seven values. The last operand says
// whether the message is complete.
enum { HANDLE = 0, PAYLOAD = 2, MOST_VALUES = 7 };

static const char *readString(FlySimWave *wave, const FlySimOp *op, size_t lane) {
  uint64_t length = flySimIn64(wave, op, PAYLOAD + 2, lane);
  length = length < FLY_SIM_LONGEST_STRING ? length : FLY_SIM_LONGEST_STRING;
  char *string = flyArenaAllocate(&wave->worker->clusterArena, length + 1);
  for (uint64_t done = 0; done < length; done += FLY_SIM_ACCESS_BYTES) {
    unsigned bytes = length - done < FLY_SIM_ACCESS_BYTES ? length - done : FLY_SIM_ACCESS_BYTES;
    FlySimAccess access;
    flySimBeginAccess(
        wave, &access, op,
        (FlySimAccessForm){FLY_SIM_FLAT, bytes, 1, .continues = true, .isShared = true}, PAYLOAD,
        (int64_t)done);
    access.lanes = flySimLaneBit(lane);
    if (!flySimResolve(wave, &access, FLY_SIM_READ))
      return NULL;
    memcpy(string + done, access.host[lane], bytes);
  }
  return string;
}

// `mode` says whether it appends a string.
static bool append(FlySimWave *wave, const FlySimOp *op, size_t lane) {
  FlySimWorker *worker = wave->worker;
  uint64_t handle = flySimIn64(wave, op, HANDLE, lane);
  if (handle >= worker->messages.count)
    return flySimFault(wave, op->site, (int)lane, "printf: the message was never begun");
  FlySimMessage *message = worker->messages.items[handle];
  if (op->mode)
    FLY_PUSH(&worker->clusterArena, message->arguments,
             (FlySimPrintArgument){.string = readString(wave, op, lane)});
  for (unsigned i = 0; !op->mode && i < MOST_VALUES && i < flySimIn(wave, op, PAYLOAD)[lane]; ++i)
    FLY_PUSH(&worker->clusterArena, message->arguments,
             (FlySimPrintArgument){flySimIn64(wave, op, PAYLOAD + 1 + 2 * i, lane)});
  return wave->state == FLY_SIM_RUNNING &&
         (!flySimIn(wave, op, op->inCount - 1)[lane] || flySimPrint(wave, op, lane, message));
}

static void runAppend(FlySimWave *wave, const FlySimOp *op) {
  FLY_SIM_EACH_LANE (wave->lanes)
    if (!append(wave, op, lane))
      return;
}

// The variant is the number of rows that the operands take, which tells the calls apart.
enum { BEGIN = 2, STRING = 7, VALUES = 4 + 2 * MOST_VALUES };

static FlySimRows decodePrintf(FlySimDecoder *d, FlySimCall call) {
  FlySimRowList operands = {0};
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call.value); ++i)
    flySimAppend(d, &operands, flySimOperand(d, call.value, i));
  if (operands.count != call.variant)
    return flySimFail(d, "'%s' is called with other operands than HIP's runtime takes", call.name);
  if (call.variant == BEGIN)
    return flySimResults(flySimEmitEffect(d, runBegin, (FlySimRows){0}, 2));
  flySimEmitEffect(d, runAppend, flySimListRows(operands), 0)->mode = call.variant == STRING;
  return flySimSlice(flySimListRows(operands), HANDLE, 2);
}

const FlySimIntrinsic flySimPrintfFunctions[] = {
    {"__ockl_printf_begin", FLY_SIM_ANY_CHIP, decodePrintf, BEGIN},
    {"__ockl_printf_append_string_n", FLY_SIM_ANY_CHIP, decodePrintf, STRING},
    {"__ockl_printf_append_args", FLY_SIM_ANY_CHIP, decodePrintf, VALUES},
    {0},
};
