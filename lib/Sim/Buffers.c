// Raw buffer resources: the descriptor's bits, its bounds check, and offsets that wrapped.

#include "Sim/Decoder.h"

#include <inttypes.h>
#include <math.h>

// The rows of flySimBufferOperands. The last two are floats: see unwrappedOffset.
enum { RESOURCE = 0, VOFFSET = 4, SOFFSET, UNWRAPPED_VOFFSET, UNWRAPPED_SOFFSET };

//===-- Descriptors -----------------------------------------------------------------------------===

// The operands are the base, the stride, the number of records and the flags.
static void runMakeResource(FlySimWave *wave, const FlySimOp *op) {
  bool isLong = wave->worker->run->chip->bit == FLY_SIM_GFX1250;
  FLY_SIM_EACH_LANE (wave->lanes) {
    uint64_t base = flySimIn64(wave, op, 0, lane), stride = flySimIn(wave, op, 2)[lane];
    uint64_t records = flySimIn64(wave, op, 3, lane), flags = flySimIn(wave, op, 5)[lane];
    uint64_t low = (base & flySimLowBits(48)) | stride << 48,
             high = (uint32_t)records | flags << 32;
    if (isLong) {
      low = (base & flySimLowBits(57)) | records << 57;
      high = (records & flySimLowBits(45)) >> 7 | stride << 44 | flags << 60;
    }
    for (unsigned i = 0; i < 4; ++i)
      flySimOut(wave, op, i)[lane] = (uint32_t)((i < 2 ? low : high) >> i % 2 * 32);
  }
}

static FlySimRows decodeMakeResource(FlySimDecoder *d, FlySimCall call) {
  if (flySimSpaceOf(call.value) != FLY_SIM_RESOURCE || flySimOperand(d, call.value, 0).count != 2)
    return flySimFail(d, "only a resource in address space 8 over global memory is modelled");
  FlySimRowList operands = {0};
  for (unsigned i = 0; i < 4; ++i)
    flySimAppend(d, &operands, flySimOperand(d, call.value, i));
  return flySimResults(flySimEmit(d, runMakeResource, flySimListRows(operands), 4));
}

typedef struct Resource {
  uint64_t base, bytes;
  const char *problem;
} Resource;

static Resource readResource(const FlySimChip *chip, uint64_t low, uint64_t high) {
  enum { FORMAT = 0x78000, ADD_THREAD_ID = 1 << 23, UNCHECKED = 2, RAW = 3 };
  const char *const strided = "a stride or swizzling";
  if (chip->bit == FLY_SIM_GFX1250)
    return (Resource){low & flySimLowBits(57), low >> 57 | (high & flySimLowBits(38)) << 7,
                      high >> 44 ? "a stride, swizzling or flags other than 0" : NULL};
  Resource resource = {low & flySimLowBits(48), (uint32_t)high};
  uint32_t flags = high >> 32, check = flags >> 28 & 3;
  if (low >> 48 || flags & ADD_THREAD_ID)
    resource.problem = strided;
  else if (chip->bit & FLY_SIM_GFX9)
    resource.problem = flags & FORMAT ? NULL : "no data format in its flags";
  else if (check != RAW && check != UNCHECKED)
    resource.problem = "an OOB_SELECT other than 2 or 3 in its flags";
  else if (check == UNCHECKED && resource.bytes)
    resource.bytes = UINT64_MAX;
  return resource;
}

//===-- Wrapped offsets -------------------------------------------------------------------------===

enum { DEEPEST_OFFSET = 8 };

static bool isOffsetArithmetic(LLVMValueRef value) {
  LLVMOpcode opcode = LLVMIsAInstruction(value) ? LLVMGetInstructionOpcode(value) : LLVMRet;
  return opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul || opcode == LLVMSelect ||
         (opcode == LLVMOr && LLVMGetIsDisjoint(value)) ||
         (opcode == LLVMShl && LLVMIsAConstantInt(LLVMGetOperand(value, 1))) ||
         (opcode == LLVMTrunc && LLVMGetIntTypeWidth(LLVMTypeOf(LLVMGetOperand(value, 0))) <= 64);
}

static FlySimRow floatWord(FlySimDecoder *d, float value) {
  return flySimWord(d, flySimFloatBits(value));
}

static FlySimRow unwrappedOffset(FlySimDecoder *d, LLVMValueRef value, unsigned depth);

static FlySimRow approximate(FlySimDecoder *d, LLVMValueRef value) {
  if (LLVMIsAConstantInt(value))
    return floatWord(d, (float)LLVMConstIntGetSExtValue(value));
  return flySimIntegerToFloat(d, flySimValue(d, value), flySimShapeOf(d, value).bits, true,
                              FLY_SIM_F32)
      .at[0];
}

static FlySimRow redoInFloats(FlySimDecoder *d, LLVMValueRef value, unsigned depth) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
  if (opcode == LLVMTrunc)
    return approximate(d, LLVMGetOperand(value, 0));
  unsigned first = opcode == LLVMSelect;
  FlySimRow a = unwrappedOffset(d, LLVMGetOperand(value, first), depth + 1);
  FlySimRow b = opcode == LLVMShl ? floatWord(d, ldexpf(1, (int)(flySimImmediate(value, 1) % 32)))
                                  : unwrappedOffset(d, LLVMGetOperand(value, first + 1), depth + 1);
  if (opcode == LLVMSelect)
    return flySimSelect(d, flySimOperand(d, value, 0).at[0], FLY_SIM_ROWS(a), FLY_SIM_ROWS(b))
        .at[0];
  FlySimFloatOp op = opcode == LLVMSub                        ? FLY_SIM_FSUB
                     : opcode == LLVMMul || opcode == LLVMShl ? FLY_SIM_FMUL
                                                              : FLY_SIM_FADD;
  return flySimFloatOp(d, op, FLY_SIM_F32, FLY_SIM_ROWS(a, b)).at[0];
}

// The last steps of an offset's arithmetic, done again in floats, which do not wrap. Their rounding
// is far below the 2^32 that a wrap takes off.
static FlySimRow unwrappedOffset(FlySimDecoder *d, LLVMValueRef value, unsigned depth) {
  FlyKey key = {{(uintptr_t)value, d->block}};
  const FlySimRow *known = flyMapGet(&d->unwrappedOffsets, key);
  if (known)
    return *known;
  FlySimRow row = depth < DEEPEST_OFFSET && isOffsetArithmetic(value)
                      ? redoInFloats(d, value, depth)
                      : approximate(d, value);
  flyMapSet(d->arena, &d->unwrappedOffsets, key, flySimOneRow(d, row).at);
  return row;
}

// An optimiser turns (a - 3) * 4 into (a + 0x3FFFFFFD) * 4, after which a wrap proves nothing.
static FlySimRow meantOffset(FlySimDecoder *d, LLVMValueRef value) {
  return d->isOptimized ? floatWord(d, NAN) : unwrappedOffset(d, value, 0);
}

FlySimRows flySimBufferOperands(FlySimDecoder *d, LLVMValueRef call, unsigned resource,
                                unsigned offsets) {
  LLVMValueRef voffset = LLVMGetOperand(call, offsets), soffset = LLVMGetOperand(call, offsets + 1);
  uint64_t swizzles = d->chip->bit & FLY_SIM_GFX12 ? 1 << 6 : 1 << 3;
  if (flySimImmediate(call, LLVMGetNumArgOperands(call) - 1) & swizzles)
    flySimFail(d, "swizzled buffer accesses are not modelled");
  return flySimJoin(d, flySimOperand(d, call, resource),
                    FLY_SIM_ROWS(flySimValue(d, voffset).at[0], flySimValue(d, soffset).at[0],
                                 meantOffset(d, voffset), meantOffset(d, soffset)));
}

// An offset may be meant as signed or as unsigned.
static bool checkWrap(FlySimWave *wave, const FlySimOp *op, size_t lane, size_t row,
                      size_t unwrapped) {
  uint32_t offset = flySimIn(wave, op, row)[lane];
  float meant = flySimAsFloat(flySimIn(wave, op, unwrapped)[lane]);
  if (isnan(meant) || (meant < (float)offset + 0x1p31f && meant > (float)(int32_t)offset - 0x1p31f))
    return true;
  return flySimFault(
      wave, op->site, (int)lane,
      "wrapped buffer offset: about %.4g bytes does not fit in 32 bits and became %" PRIu32, meant,
      offset);
}

//===-- Bounds ----------------------------------------------------------------------------------===

static unsigned bytesInBounds(uint64_t offset, unsigned bytes, uint64_t limit) {
  return offset + bytes <= limit ? bytes : offset < limit ? (limit - offset) / 4 * 4 : 0;
}

// Sets the addresses, and sorts the running lanes by how many dwords are in bounds. The lanes that
// are wholly in bounds come last.
typedef uint64_t LanesByDwords[FLY_SIM_ACCESS_BYTES / 4 + 1];
enum { WHOLE = FLY_SIM_ACCESS_BYTES / 4 };

static bool locate(FlySimWave *wave, FlySimAccess *access, const FlySimOp *op, unsigned bytes,
                   uint32_t immediate, LanesByDwords lanes) {
  const FlySimChip *chip = wave->worker->run->chip;
  access->op = op;
  memset(lanes, 0, sizeof(LanesByDwords));
  FLY_SIM_EACH_LANE (wave->lanes) {
    Resource resource = readResource(chip, flySimIn64(wave, op, RESOURCE, lane),
                                     flySimIn64(wave, op, RESOURCE + 2, lane));
    if (resource.problem)
      return flySimFault(wave, op->site, (int)lane,
                         "a buffer resource with %s is not modelled on %s", resource.problem,
                         chip->name);
    uint64_t voffset = (uint32_t)(flySimIn(wave, op, VOFFSET)[lane] + immediate);
    uint64_t offset = voffset + flySimIn(wave, op, SOFFSET)[lane];
    unsigned inside = bytesInBounds(offset, bytes, resource.bytes);
    if (inside != bytesInBounds(voffset, bytes, resource.bytes))
      flySimWarn(wave, op->site, (int)lane,
                 "only soffset puts this access out of bounds, and sources disagree on whether "
                 "soffset is checked; it is taken to be");
    if (inside && !(checkWrap(wave, op, lane, VOFFSET, UNWRAPPED_VOFFSET) &&
                    checkWrap(wave, op, lane, SOFFSET, UNWRAPPED_SOFFSET)))
      return false;
    access->address[lane] = resource.base + offset;
    lanes[inside == bytes ? WHOLE : inside / 4] |= flySimLaneBit(lane);
  }
  return true;
}

// The whole accesses count as the instruction, even if there are none.
static bool selectLanes(FlySimAccess *access, const LanesByDwords lanes, unsigned dwords,
                        unsigned bytes) {
  access->form = (FlySimAccessForm){FLY_SIM_GLOBAL, dwords == WHOLE ? bytes : 4 * dwords, 1,
                                    .continues = dwords != WHOLE};
  access->lanes = lanes[dwords];
  return dwords == WHOLE || access->lanes;
}

bool flySimReadBuffer(FlySimWave *wave, FlySimAccess *access, const FlySimOp *op, unsigned bytes,
                      uint32_t immediate) {
  LanesByDwords lanes;
  if (!locate(wave, access, op, bytes, immediate, lanes) ||
      !selectLanes(access, lanes, WHOLE, bytes) || !flySimRead(wave, access))
    return false;
  for (unsigned dwords = 1; dwords < WHOLE; ++dwords) {
    if (selectLanes(access, lanes, dwords, bytes) && !flySimResolve(wave, access, FLY_SIM_READ))
      return false;
    FLY_SIM_EACH_LANE (access->lanes)
      memcpy(access->data[lane], access->host[lane], access->form.bytes);
  }
  return true;
}

//===-- Loads, stores and atomics ---------------------------------------------------------------===

// `mode` is the number of bytes.
static void runLoad(FlySimWave *wave, const FlySimOp *op) {
  FlySimAccess access;
  if (flySimReadBuffer(wave, &access, op, op->mode, 0))
    flySimDataToResults(wave, &access);
}

static void runScalarLoad(FlySimWave *wave, const FlySimOp *op) {
  uint64_t issued = wave->queues[FLY_SIM_VMCNT].issued;
  runLoad(wave, op);
  wave->queues[FLY_SIM_VMCNT].issued = issued;
}

static void runStore(FlySimWave *wave, const FlySimOp *op) {
  FlySimAccess access;
  LanesByDwords lanes;
  if (!locate(wave, &access, op, op->mode, 0, lanes))
    return;
  access.form.bytes = op->mode;
  flySimDataFromOperands(wave, &access, FLY_SIM_BUFFER_ROWS);
  for (unsigned dwords = WHOLE; dwords > 0; --dwords)
    if (selectLanes(&access, lanes, dwords, op->mode) && !flySimWrite(wave, &access))
      return;
}

static void runAtomic(FlySimWave *wave, const FlySimOp *op) {
  FlySimAccess access;
  LanesByDwords lanes;
  if (!locate(wave, &access, op, op->mode, 0, lanes))
    return;
  selectLanes(&access, lanes, WHOLE, op->mode);
  access.form.alignment = op->mode;
  if (flySimUpdate(wave, &access, op->data, FLY_SIM_BUFFER_ROWS))
    flySimDataToResults(wave, &access);
}

// 0, after an error, unless one instruction can move the value.
static unsigned countBytes(FlySimDecoder *d, LLVMValueRef value, unsigned most) {
  FlySimShape shape = flySimShapeOf(d, value);
  unsigned bits = shape.bits * shape.count;
  if (bits && bits % 8 == 0 && bits <= 8 * most)
    return bits / 8;
  flySimFail(d, "a buffer access of type %s is not modelled: one moves 1 to %u whole bytes",
             flySimTypeName(d->arena, LLVMTypeOf(value)), most);
  return 0;
}

static FlySimRows decodeLoad(FlySimDecoder *d, FlySimCall call) {
  unsigned bytes = countBytes(d, call.value, FLY_SIM_ACCESS_BYTES);
  FlySimOp *op =
      flySimEmitEffect(d, runLoad, flySimBufferOperands(d, call.value, 0, 1), (bytes + 3) / 4);
  op->mode = bytes;
  return flySimUnpack(d, flySimResults(op), flySimShapeOf(d, call.value));
}

static FlySimRows decodeScalarLoad(FlySimDecoder *d, FlySimCall call) {
  enum { WIDEST = 64 };
  unsigned bytes = countBytes(d, call.value, WIDEST);
  FlySimRows resource = flySimOperand(d, call.value, 0), start = flySimOperand(d, call.value, 1);
  FlySimRow unwrapped = meantOffset(d, LLVMGetOperand(call.value, 1)), zero = flySimWord(d, 0);
  FlySimRowList words = {0};
  for (unsigned done = 0; done < bytes; done += FLY_SIM_ACCESS_BYTES) {
    unsigned piece = bytes - done < FLY_SIM_ACCESS_BYTES ? bytes - done : FLY_SIM_ACCESS_BYTES;
    FlySimRow offset = flySimIntegerOp(d, LLVMAdd, 32, start, flySimInteger(d, done, 32)).at[0];
    FlySimOp *op = flySimEmitEffect(
        d, runScalarLoad, flySimJoin(d, resource, FLY_SIM_ROWS(offset, zero, unwrapped, zero)),
        (piece + 3) / 4);
    op->mode = piece;
    flySimAppend(d, &words, flySimResults(op));
  }
  return flySimUnpack(d, flySimListRows(words), flySimShapeOf(d, call.value));
}

static FlySimRows decodeStore(FlySimDecoder *d, FlySimCall call) {
  unsigned bytes = countBytes(d, LLVMGetOperand(call.value, 0), FLY_SIM_ACCESS_BYTES);
  if (bytes)
    flySimEmitEffect(d, runStore,
                     flySimJoin(d, flySimBufferOperands(d, call.value, 1, 2),
                                flySimPackedOperand(d, call.value, 0)),
                     0)
        ->mode = bytes;
  return (FlySimRows){0};
}

static FlySimChipSet chipsWithAtomic(const FlySimAtomic *atomic) {
  FlySimNumber number = atomic->shape.number;
  if (atomic->operation == LLVMAtomicRMWBinOpFMax || atomic->operation == LLVMAtomicRMWBinOpFMin)
    return number == FLY_SIM_F64 ? FLY_SIM_GFX9 | FLY_SIM_GFX1250 : FLY_SIM_WAVE32;
  if (atomic->operation != LLVMAtomicRMWBinOpFAdd || number == FLY_SIM_F32)
    return FLY_SIM_ANY_CHIP;
  return number == FLY_SIM_F16    ? FLY_SIM_GFX9 | FLY_SIM_GFX12
         : number == FLY_SIM_BF16 ? FLY_SIM_GFX950 | FLY_SIM_GFX12
                                  : FLY_SIM_GFX9 | FLY_SIM_GFX1250;
}

static FlySimRows decodeAtomic(FlySimDecoder *d, FlySimCall call) {
  FlySimAtomic atomic = {call.variant, strstr(call.name, "cmpswap"), flySimShapeOf(d, call.value)};
  unsigned bits = atomic.shape.bits * atomic.shape.count, resource = 1 + atomic.compares;
  if ((bits != 32 && bits != 64) || !(chipsWithAtomic(&atomic) & d->chip->bit))
    return flySimFail(d, "%s does not have 'llvm.%s' for %s", d->chip->name, call.name,
                      flySimTypeName(d->arena, LLVMTypeOf(call.value)));
  FlySimRows operands = flySimBufferOperands(d, call.value, resource, resource + 1);
  for (unsigned i = 0; i < resource; ++i)
    operands = flySimJoin(d, operands, flySimPackedOperand(d, call.value, i));
  FlySimOp *op = flySimEmitEffect(d, runAtomic, operands, bits / 32);
  op->mode = bits / 8;
  op->data = FLY_SIM_KEEP(d, atomic);
  return flySimUnpack(d, flySimResults(op), atomic.shape);
}

#define ATOMIC(name, Operation)                                                                    \
  {"amdgcn.raw?(.ptr).buffer.atomic." name, FLY_SIM_ANY_CHIP, decodeAtomic,                        \
   LLVMAtomicRMWBinOp##Operation}

const FlySimIntrinsic flySimBufferIntrinsics[] = {
    {"amdgcn.make.buffer.rsrc", FLY_SIM_ANY_CHIP, decodeMakeResource},
    {"amdgcn.raw?(.ptr).buffer.load", FLY_SIM_ANY_CHIP, decodeLoad},
    {"amdgcn.raw?(.ptr).buffer.store", FLY_SIM_ANY_CHIP, decodeStore},
    {"amdgcn.s.buffer.load", FLY_SIM_ANY_CHIP, decodeScalarLoad},
    ATOMIC("@(swap|cmpswap)", Xchg),
    ATOMIC("add", Add),
    ATOMIC("sub", Sub),
    ATOMIC("smin", Min),
    ATOMIC("smax", Max),
    ATOMIC("umin", UMin),
    ATOMIC("umax", UMax),
    ATOMIC("and", And),
    ATOMIC("or", Or),
    ATOMIC("xor", Xor),
    ATOMIC("inc", UIncWrap),
    ATOMIC("dec", UDecWrap),
    ATOMIC("fadd", FAdd),
    ATOMIC("fmin", FMin),
    ATOMIC("fmax", FMax),
    {0},
};
