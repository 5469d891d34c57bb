// Finds the decoder of a call in the tables of intrinsics, and holds those that compute nothing:
// hints, checks, and what only rearranges a vector.

#include "Sim/Decoder.h"

#include <fnmatch.h>

//===-- Checks ----------------------------------------------------------------------------------===

static void runCheck(FlySimWave *wave, const FlySimOp *op) {
  uint64_t failing = wave->lanes & ~flySimLanesWhere(wave, flySimIn(wave, op, 0));
  if (failing)
    flySimFault(wave, op->site, (int)flySimFirstLane(failing), "%s", (const char *)op->data);
}

void flySimEmitCheck(FlySimDecoder *d, FlySimRow condition, const char *message) {
  flySimEmitEffect(d, runCheck, FLY_SIM_ROWS(condition), 0)->data = message;
}

static FlySimRows decodeAssume(FlySimDecoder *d, FlySimCall call) {
  flySimEmitCheck(d, flySimOperand(d, call.value, 0).at[0], "an assumption of the kernel is false");
  return (FlySimRows){0};
}

static FlySimRows decodeTrap(FlySimDecoder *d, FlySimCall call) {
  (void)call;
  flySimEmitCheck(d, flySimWord(d, 0), "the kernel trapped");
  return (FlySimRows){0};
}

//===-- Hints -----------------------------------------------------------------------------------===

FlySimRows flySimDecodeNothing(FlySimDecoder *d, FlySimCall call) {
  return flySimInteger(d, 0, 32 * flySimRowCount(d, LLVMTypeOf(call.value)));
}

static FlySimRows decodeIdentity(FlySimDecoder *d, FlySimCall call) {
  return flySimOperand(d, call.value, 0);
}

// MODE holds the rounding, subnormal and overflow modes in bits 0 to 9 and 23. Its other bits, and
// the register that gfx12 calls SCHED_MODE, change only timing.
static FlySimRows decodeSetRegister(FlySimDecoder *d, FlySimCall call) {
  enum { MODE = 1, SCHED_MODE = 26, ARITHMETIC_BITS = 0x8003FF };
  uint64_t field = flySimImmediate(call.value, 0);
  unsigned id = field & 63, first = field >> 6 & 31, count = (field >> 11 & 31) + 1;
  if ((id == MODE && !(flySimLowBits(count) << first & ARITHMETIC_BITS)) ||
      (id == SCHED_MODE && d->chip->bit & FLY_SIM_GFX12))
    return (FlySimRows){0};
  return flySimFail(d, "setting bits %u to %u of hardware register %u is not modelled", first,
                    first + count - 1, id);
}

// Assembly with no instruction in it pins values in place: each result is the operand tied to it.
static FlySimRows decodeAssembly(FlySimDecoder *d, LLVMValueRef call, LLVMValueRef assembly) {
  size_t length;
  const char *text = LLVMGetInlineAsmAsmString(assembly, &length);
  text = flyArenaString(d->arena, text, length);
  const char *constraints = LLVMGetInlineAsmConstraintString(assembly, &length);
  constraints = flyArenaString(d->arena, constraints, length);
  if (flySimIsNvidia(d->chip))
    return flySimDecodePtx(d, call, text, constraints);
  for (const char *next = text; *(next += strspn(next, " \t\n")); next += strcspn(next, "\n"))
    if (*next != ';' && strncmp(next, "s_nop", strlen("s_nop")) != 0)
      return flySimFail(d, "the inline assembly '%.*s' is not modelled", (int)strcspn(next, "\n"),
                        next);

  const char *next = constraints;
  FlySimRowList rows = {0};
  for (unsigned operand = 0, result = 0; *next && operand < LLVMGetNumArgOperands(call);) {
    const char *constraint = flyArenaString(d->arena, next, strcspn(next, ","));
    next += strlen(constraint) + (next[strlen(constraint)] == ',');
    if (strcmp(constraint, flyFormat(d->arena, "%u", result)) == 0) {
      flySimAppend(d, &rows, flySimOperand(d, call, operand));
      ++result;
    }
    operand += *constraint != '=' && *constraint != '~';
  }
  if (rows.count != flySimRowCount(d, LLVMTypeOf(call)))
    return flySimFail(d, "inline assembly is modelled only if each result is tied to an operand");
  return flySimListRows(rows);
}

//===-- Vectors and pointers --------------------------------------------------------------------===

static FlySimRows decodeSubvector(FlySimDecoder *d, FlySimCall call) {
  FlySimShape shape = flySimShapeOf(d, call.value);
  FlySimRows whole = flySimOperand(d, call.value, 0);
  unsigned last = LLVMGetNumArgOperands(call.value) - 1;
  unsigned first = flySimImmediate(call.value, last) * shape.limbs;
  if (last == 1)
    return flySimSlice(whole, first, shape.count * shape.limbs);
  FlySimRows start = flySimJoin(d, flySimSlice(whole, 0, first), flySimOperand(d, call.value, 1));
  return flySimJoin(d, start, flySimSlice(whole, start.count, whole.count - start.count));
}

static FlySimRows decodePointerMask(FlySimDecoder *d, FlySimCall call) {
  if (!flySimCheckSpace(d, call.value))
    return (FlySimRows){0};
  return flySimIntegerOp(d, LLVMAnd, flySimShapeOf(d, call.value).bits,
                         flySimOperand(d, call.value, 0), flySimOperand(d, call.value, 1));
}

static const FlySimIntrinsic ownIntrinsics[] = {
    {"@(lifetime.*|invariant.*|dbg.*|experimental.noalias.scope.decl|donothing|sideeffect|"
     "prefetch)",
     FLY_SIM_ANY_CHIP, flySimDecodeNothing},
    {"amdgcn.@(sched.barrier|sched.group.barrier|iglp.opt|wave.barrier|s.setprio|s.nop|s.sleep)",
     FLY_SIM_ANY_CHIP, flySimDecodeNothing},
    {"amdgcn.@(global|flat).prefetch", FLY_SIM_GFX1250, flySimDecodeNothing},
    {"amdgcn.s.setreg", FLY_SIM_ANY_CHIP, decodeSetRegister},
    {"@(expect*|arithmetic.fence|*.invariant.group)", FLY_SIM_ANY_CHIP, decodeIdentity},
    {"assume", FLY_SIM_ANY_CHIP, decodeAssume},
    {"@(trap|debugtrap|ubsantrap)", FLY_SIM_ANY_CHIP, decodeTrap},
    {"vector.@(extract|insert)", FLY_SIM_ANY_CHIP, decodeSubvector},
    {"ptrmask", FLY_SIM_ANY_CHIP, decodePointerMask},
    {0},
};

//===-- Lookup ----------------------------------------------------------------------------------===

static const FlySimIntrinsic *const intrinsicTables[] = {
    ownIntrinsics,
    flySimIntegerIntrinsics,
    flySimFloatIntrinsics,
    flySimMemoryIntrinsics,
    flySimBufferIntrinsics,
    flySimTransferIntrinsics,
    flySimTensorIntrinsics,
    flySimLaneIntrinsics,
    flySimTransposeIntrinsics,
    flySimSyncIntrinsics,
    flySimMatrixIntrinsics,
    flySimConversionIntrinsics,
    flySimIdIntrinsics,
    flySimNvidiaIdIntrinsics,
    flySimNvidiaLaneIntrinsics,
    flySimNvidiaBarrierIntrinsics,
    flySimNvidiaMathIntrinsics,
    flySimNvidiaConversionIntrinsics,
    flySimNvidiaMatrixIntrinsics,
    flySimNvidiaCopyIntrinsics,
    flySimNvidiaMbarrierIntrinsics,
    flySimNvidiaBulkIntrinsics,
    flySimNvidiaWarpgroupIntrinsics,
};

typedef struct Callee {
  const char *name;
  const FlySimIntrinsic *row; // if no row has this chip, one that has another
} Callee;

static void search(FlySimDecoder *d, Callee *callee, const FlySimIntrinsic *table) {
  for (const FlySimIntrinsic *row = table; row->pattern; ++row)
    if (!(callee->row && callee->row->chips & d->chip->bit) &&
        fnmatch(row->pattern, callee->name, FNM_EXTMATCH) == 0)
      callee->row = row;
}

// The shortest start of the name that LLVM takes for the same intrinsic.
static const char *baseName(FlySimDecoder *d, const char *name, unsigned id) {
  size_t start = strlen("llvm."), length = start;
  do
    length += 1 + strcspn(name + length + 1, ".");
  while (name[length] && LLVMLookupIntrinsicID(name, length) != id);
  return flyArenaString(d->arena, name + start, length - start);
}

static const Callee *findCallee(FlySimDecoder *d, LLVMValueRef function, const char *name) {
  Callee *callee = flyMapGet(&d->intrinsics, flyPointerKey(function));
  if (callee)
    return callee;
  unsigned id = LLVMGetIntrinsicID(function);
  callee = FLY_NEW(d->arena, Callee);
  callee->name = id ? baseName(d, name, id) : name;
  for (size_t i = 0; id && i < FLY_COUNT(intrinsicTables); ++i)
    search(d, callee, intrinsicTables[i]);
  if (!id)
    search(d, callee,
           flySimIsNvidia(d->chip) ? flySimNvidiaPrintfFunctions : flySimPrintfFunctions);
  flyMapSet(d->arena, &d->intrinsics, flyPointerKey(function), callee);
  return callee;
}

FlySimRows flySimDecodeCall(FlySimDecoder *d, LLVMValueRef call) {
  LLVMValueRef function = LLVMGetCalledValue(call);
  if (LLVMIsAInlineAsm(function))
    return decodeAssembly(d, call, function);
  if (!LLVMIsAFunction(function))
    return flySimFail(d, "a call through a pointer is not modelled");
  size_t length;
  const char *name = LLVMGetValueName2(function, &length);
  name = flyArenaString(d->arena, name, length);
  if (!LLVMIsDeclaration(function))
    return flySimFail(
        d, "the call of '%s' cannot be inlined, as with recursion, and is not modelled", name);

  const Callee *callee = findCallee(d, function, name);
  if (!callee->row && strncmp(name, "llvm.", strlen("llvm.")) != 0)
    return flySimFail(d, "the function '%s' is not defined", name);
  if (!callee->row)
    return flySimFail(d, "the intrinsic '%s' is not modelled", name);
  bool isAmds = strncmp(name, "llvm.amdgcn.", strlen("llvm.amdgcn.")) == 0;
  if (!(callee->row->chips & d->chip->bit) || (isAmds && flySimIsNvidia(d->chip)))
    return flySimFail(d, "%s does not have '%s'", d->chip->name, name);
  return callee->row->decode(d, (FlySimCall){call, callee->name, callee->row->variant});
}
