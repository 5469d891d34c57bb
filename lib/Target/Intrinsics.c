// Checks each call of an intrinsic against the table for the chip. LLVM would abort on one that it
// cannot select, so this is the only chance of a message.

#include "Support/Map.h"
#include "Target/IntrinsicTable.h"
#include "Target/Steps.h"

#include <stdlib.h>

static const char amdgcnPrefix[] = "llvm.amdgcn.";

// What the table says of one declaration on one chip.
typedef struct Verdict {
  const char *name;           // without its types
  const FlyIntrinsicRow *row; // set if the chip has this form
  const char *problem;        // set if it has not; with neither, the table does not know
  bool isReported;
} Verdict;

// LLVM finds an overloaded intrinsic by any name that starts with its own.
static size_t baseNameLength(const char *name, unsigned id) {
  size_t length = strlen(name);
  for (const char *dot; (dot = memrchr(name, '.', length));) {
    if (LLVMLookupIntrinsicID(name, dot - name) != id)
      break;
    length = dot - name;
  }
  return length;
}

static Verdict lookUp(FlyTargetJob *job, LLVMValueRef callee) {
  FlyArena *arena = &job->arena;
  const char *fullName = flyIrName(callee);
  size_t length = baseNameLength(fullName, LLVMGetIntrinsicID(callee));
  const char *types = fullName + length + (fullName[length] == '.');
  Verdict verdict = {flyArenaString(arena, fullName, length)};

  bool isListed = false, isOpen = false;
  FlyChipSet chipsWithName = 0, chipsWithTypes = 0;
  FlyText accepted = {arena};
  for (const FlyIntrinsicRow *row = flyIntrinsicRows; row->name; ++row) {
    if (!flyPatternMatches(row->name, verdict.name + strlen(amdgcnPrefix)))
      continue;
    const char *rowTypes = row->types ? row->types + (row->types[0] == '?') : "";
    bool fits = flyPatternMatches(rowTypes, types);
    isListed = true;
    chipsWithName |= row->chips;
    chipsWithTypes |= fits ? row->chips : 0;
    if (!(row->chips & job->chip->bit))
      continue;
    if (fits) {
      verdict.row = row;
      return verdict;
    }
    isOpen |= rowTypes != row->types;
    flyTextFormat(&accepted, "%s%s", accepted.length ? " or " : "", rowTypes);
  }

  if (!isListed || isOpen)
    return verdict;
  const char *chip = job->chip->name;
  if (!chipsWithName)
    verdict.problem = flyFormat(arena, "%s has no %s: it belongs to older chips", chip, fullName);
  else if (!accepted.length)
    verdict.problem = flyFormat(arena, "%s has no %s: it needs %s", chip, verdict.name,
                                flyChipSetNames(arena, chipsWithName));
  else
    verdict.problem =
        flyFormat(arena, "on %s, %s takes the types %s, not %s%s%s", chip, verdict.name,
                  flyTextString(&accepted), types, chipsWithTypes ? ", which are for " : "",
                  flyChipSetNames(arena, chipsWithTypes));
  return verdict;
}

static Verdict *verdictOn(FlyTargetJob *job, LLVMValueRef callee) {
  Verdict *verdict = flyMapGet(&job->verdicts, flyPointerKey(callee));
  if (!verdict) {
    verdict = FLY_NEW(&job->arena, Verdict);
    *verdict = lookUp(job, callee);
    flyMapSet(&job->arena, &job->verdicts, flyPointerKey(callee), verdict);
  }
  return verdict;
}

// `values` is a list such as "1,2,8..15".
static bool isAmong(int64_t value, const char *values) {
  for (char *end;; values = end + 1) {
    int64_t low = strtoll(values, &end, 0);
    int64_t high = *end == '.' ? strtoll(end + 2, &end, 0) : low;
    if (low <= value && value <= high)
      return true;
    if (*end != ',')
      return false;
  }
}

// Null if all are in range. The verifier has seen to it that they are constants.
static const char *findBadImmediate(FlyTargetJob *job, LLVMValueRef call, const Verdict *verdict) {
  for (const char *rule = verdict->row->immediates; rule && *rule;) {
    char *equals;
    unsigned index = (unsigned)strtoul(rule, &equals, 10);
    const char *values = equals + 1;
    int length = (int)strcspn(values, " ");
    LLVMValueRef argument = LLVMGetOperand(call, index);
    long long value = LLVMGetIntTypeWidth(LLVMTypeOf(argument)) == 1
                          ? !LLVMIsNull(argument)
                          : LLVMConstIntGetSExtValue(argument);
    if (!isAmong(value, values))
      return flyFormat(&job->arena, "on %s, argument %u of %s must be one of %.*s, not %lld",
                       job->chip->name, index + 1, verdict->name, length, values, value);
    rule = values + length + (values[length] == ' ');
  }
  return NULL;
}

static bool isAmdgcn(const char *name) {
  return !strncmp(name, amdgcnPrefix, strlen(amdgcnPrefix));
}

void flyTargetCheckIntrinsics(FlyTargetJob *job) {
  FlyIrValues calls = flyIrCalls(&job->arena, job->module);
  FLY_FOR_EACH (call, calls) {
    const char *name = flyIrCalleeName(*call);
    bool isNvidia = flyIsNvidia(job->chip);
    if (isNvidia ? isAmdgcn(name) : flyPatternMatches("llvm.nvvm.*", name))
      return flyTargetError(job, *call, "%s is for %s's chips, and the target is %s", name,
                            isNvidia ? "AMD" : "NVIDIA", job->chip->name);
    if (!isAmdgcn(name))
      continue;
    Verdict *verdict = verdictOn(job, flyIrCallee(*call));
    const char *problem = verdict->row ? findBadImmediate(job, *call, verdict) : verdict->problem;
    // An unrolled loop would repeat it hundreds of times.
    if (problem && !verdict->isReported) {
      flyTargetError(job, *call, "%s", problem);
      verdict->isReported = true;
    }
  }
}

// The generic intrinsics that the back end expands or selects on every chip.
static bool isSafeGeneric(const char *name) {
  static const char *const patterns[] = {
      "llvm.{assume,trap,experimental.noalias.scope.decl}",
      "llvm.{lifetime.start,lifetime.end,expect}.*",
      "llvm.{smin,smax,umin,umax,abs,ctpop,ctlz,cttz,bswap,bitreverse,fshl,fshr}.*",
      "llvm.{u,s}{add,sub}.sat.*",
      "llvm.{fabs,copysign,fma,fmuladd,sqrt,minnum,maxnum,minimum,maximum}.*",
      "llvm.{floor,ceil,trunc,rint,round,roundeven,is.fpclass}.*",
      "llvm.{exp,exp2,log,log2,log10}.{f16,f32}",
      "llvm.{ldexp,frexp}.{f32,f64}.i32",
      "llvm.vector.reduce.*",
  };
  for (size_t i = 0; i < FLY_COUNT(patterns); ++i)
    if (flyPatternMatches(patterns[i], name))
      return true;
  return false;
}

bool flyTargetKnowsIntrinsic(FlyTargetJob *job, LLVMValueRef call) {
  const char *name = flyIrCalleeName(call);
  if (!isAmdgcn(name))
    return !flyIsNvidia(job->chip) && isSafeGeneric(name);
  // The strategies for attention kernels read the instructions around them, and crash on others.
  if (!strcmp(name, "llvm.amdgcn.iglp.opt"))
    return false;
  const Verdict *verdict = verdictOn(job, flyIrCallee(call));
  return verdict->row && !findBadImmediate(job, call, verdict);
}
