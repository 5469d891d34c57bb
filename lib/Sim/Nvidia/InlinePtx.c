// Inline PTX, for what LLVM has no intrinsic for or other compilers write so. Its statements are
// decoded in order, as if they were instructions. The only jumps are those of a loop around a wait.

#include "Sim/Nvidia/Nvidia.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>

typedef struct Register {
  const char *name;
  FlySimRow rows[2];
  bool isSet;
} Register;

typedef struct Line {
  const char *label, *guard; // empty if there is none; the guard may start with '!'
  const char *name, *operands;
} Line;

typedef struct Assembly {
  FlySimDecoder *d;
  Register *operands;
  size_t operandCount;
  FLY_ARRAY(Register *) locals;
  FLY_ARRAY(Line) lines; // the last has no name
} Assembly;

static const char spaces[] = " \t\r\n";

//===-- Instructions on registers and memory ----------------------------------------------------===

FlySimRows flySimLowRows(FlySimDecoder *d, FlySimRows operands) {
  FlySimRowList rows = {0};
  for (unsigned i = 0; i < operands.count; i += 2)
    FLY_PUSH(d->arena, rows, operands.at[i]);
  return flySimListRows(rows);
}

FlySimRows flySimRefuseOperands(FlySimDecoder *d, FlySimStatement s) {
  return flySimFail(d, "the PTX instruction '%s' is not modelled with these operands", s.name);
}

// Of the type that ends the name.
static unsigned typeBits(FlySimStatement s) { return strtoul(strrchr(s.name, '.') + 2, NULL, 10); }

static FlySimRows decodeMove(FlySimDecoder *d, FlySimStatement s) {
  return flySimResize(d, s.sources, 64, typeBits(s), false);
}

static FlySimRows decodeComparison(FlySimDecoder *d, FlySimStatement s) {
  return flySimOneRow(d, flySimCompare(d, s.variant, 32, FLY_SIM_ROWS(flySimSource(s, 0)),
                                       FLY_SIM_ROWS(flySimSource(s, 1))));
}

// The variant says whether it stores.
static FlySimRows decodeAccess(FlySimDecoder *d, FlySimStatement s) {
  const unsigned count = flySimHasModifier(s.name, "v4")   ? 4
                         : flySimHasModifier(s.name, "v2") ? 2
                                                           : 1;
  const FlySimShape shape = {FLY_SIM_INT, typeBits(s), flySimLimbs(typeBits(s)), count};
  if (s.variant && flySimSourceCount(s) != 1 + count)
    return flySimRefuseOperands(d, s);
  FlySimRowList list = {0};
  for (unsigned i = 1; i < flySimSourceCount(s); ++i)
    flySimAppend(d, &list, flySimResize(d, flySimWideSource(s, i), 64, shape.bits, false));
  FlySimRows value = flySimListRows(list);
  FlySimSpace space = strstr(s.name, ".shared")   ? FLY_SIM_LDS
                      : strstr(s.name, ".global") ? FLY_SIM_GLOBAL
                                                  : FLY_SIM_FLAT;
  FlySimAccessForm form = {space, .alignment = shape.bits / 8 * count};
  return flySimMove(d, flySimWideSource(s, 0), form, shape, s.variant ? &value : NULL);
}

static FlySimRows decodeHint(FlySimDecoder *d, FlySimStatement s) {
  (void)d, (void)s;
  return (FlySimRows){0};
}

#define TYPE ".@([bu]@(8|16|32|64)|[fs]@(32|64))"
#define ACCESS                                                                                     \
  "*(.global|.shared|.shared::cta|.nc|.c[agsv]|.w[bt]|.lu|.L1::+([a-z_])|.L2::+([0-9])B)?(.v[24]"  \
  ")" TYPE

static const FlySimInstruction ownInstructions[] = {
    {"mov" TYPE, true, 1, 1, decodeMove},
    {"setp.eq.[bsu]32", true, 2, 2, decodeComparison, LLVMIntEQ},
    {"setp.ne.[bsu]32", true, 2, 2, decodeComparison, LLVMIntNE},
    {"ld" ACCESS, true, 1, 1, decodeAccess, false},
    {"st" ACCESS, false, 2, 5, decodeAccess, true},
    {"prefetch.*", false, 1, 1, decodeHint},
    {0},
};

static const FlySimInstruction *findInstruction(const char *name) {
  static const FlySimInstruction *const tables[] = {ownInstructions,
                                                    flySimBarrierInstructions,
                                                    flySimMatrixInstructions,
                                                    flySimCopyInstructions,
                                                    flySimMbarrierInstructions,
                                                    flySimBulkInstructions,
                                                    flySimWarpgroupInstructions};
  for (size_t i = 0; i < FLY_COUNT(tables); ++i)
    for (const FlySimInstruction *row = tables[i]; row->pattern; ++row)
      if (fnmatch(row->pattern, name, FNM_EXTMATCH) == 0)
        return row;
  return NULL;
}

//===-- Text ------------------------------------------------------------------------------------===

static const char *take(Assembly *a, const char **next, const char *stops) {
  size_t length = strcspn(*next, stops);
  const char *word = flyArenaString(a->d->arena, *next, length);
  *next += length;
  return word;
}

static void skip(const char **next, const char *letters) { *next += strspn(*next, letters); }

static const char *dropComments(Assembly *a, const char *text) {
  FlyText code = {a->d->arena};
  for (const char *comment; (comment = strstr(text, "//")); text = comment + strcspn(comment, "\n"))
    flyTextAppend(&code, text, comment - text);
  flyTextPut(&code, text);
  return flyTextString(&code);
}

// Braces around statements only limit the scope of names, and are dropped.
static void splitLines(Assembly *a, const char *next) {
  Line line = {"", ""};
  while (skip(&next, " \t\r\n{};"), *next) {
    const char *word = take(a, &next, " \t\r\n;");
    size_t length = strlen(word);
    if (word[length - 1] == ':') {
      line.label = flyArenaString(a->d->arena, word, length - 1);
    } else if (*word == '@') {
      line.guard = word + 1;
    } else {
      skip(&next, spaces);
      line.name = word;
      line.operands = take(a, &next, ";");
      FLY_PUSH(a->d->arena, a->lines, line);
      line = (Line){"", ""};
    }
  }
  line.name = line.operands = "";
  FLY_PUSH(a->d->arena, a->lines, line);
}

//===-- Operands --------------------------------------------------------------------------------===

// A name needs no declaration here: it is made where it first appears.
static Register *findRegister(Assembly *a, const char *name) {
  char *end = NULL;
  size_t index = *name == '$' ? strtoul(name + 1, &end, 10) : SIZE_MAX;
  if (index < a->operandCount && end != name + 1 && !*end)
    return &a->operands[index];
  FLY_FOR_EACH (local, a->locals)
    if (strcmp((*local)->name, name) == 0)
      return *local;
  Register *local = FLY_NEW(a->d->arena, Register);
  *local = (Register){name, {flySimWord(a->d, 0), flySimWord(a->d, 0)}};
  FLY_PUSH(a->d->arena, a->locals, local);
  return local;
}

static void assign(Assembly *a, Register *to, FlySimRows value) {
  to->rows[0] = value.at[0];
  to->rows[1] = value.count > 1 ? value.at[1] : flySimWord(a->d, 0);
  to->isSet = true;
}

static FlySimRows valueOf(Assembly *a, const char *word) {
  char *end;
  uint64_t number = strtoull(word, &end, 0);
  if (*word && !*end)
    return flySimInteger(a->d, number, 64);
  const Register *found = findRegister(a, word);
  if (!found->isSet)
    flySimFail(a->d, "'%s' has no value in this inline PTX, or is not modelled", word);
  return flySimJoin(a->d, (FlySimRows){found->rows, 2}, (FlySimRows){0});
}

static const char separators[] = " \t\r\n,{}[]", wordEnds[] = " \t\r\n,{}[]+";

static FlySimRows readSources(Assembly *a, const char *next) {
  FlySimRowList rows = {0};
  while (skip(&next, separators), *next && !a->d->failed) {
    FlySimRows value = valueOf(a, take(a, &next, wordEnds));
    skip(&next, spaces);
    if (*next == '+') {
      skip(&next, "+ ");
      value = flySimIntegerOp(a->d, LLVMAdd, 64, value, valueOf(a, take(a, &next, wordEnds)));
    }
    flySimAppend(a->d, &rows, value);
  }
  return flySimListRows(rows);
}

// Results come first among the constraints. A digit ties an operand to one of them.
static void bindOperands(Assembly *a, LLVMValueRef call, const char *next) {
  FlySimDecoder *d = a->d;
  a->operands = FLY_NEW_ARRAY(d->arena, Register, strlen(next));
  for (unsigned argument = 0; *next && *next != '~' && !d->failed; next += *next == ',') {
    const char *constraint = take(a, &next, ",");
    Register *operand = &a->operands[a->operandCount++];
    *operand = (Register){.rows = {flySimWord(d, 0), flySimWord(d, 0)}};
    if (*constraint == '=' && !strchr(constraint, '*'))
      continue;
    LLVMValueRef value = LLVMGetOperand(call, argument++);
    FlySimShape shape = flySimShapeOf(d, value);
    if (strchr(constraint, '*') || !shape.bits || shape.bits * shape.count > 64) {
      flySimFail(d, "an operand of inline PTX must be a register of up to 64 bits");
      return;
    }
    assign(a, operand, flySimPack(d, flySimValue(d, value), shape));
    size_t tied = isdigit((unsigned char)*constraint) ? strtoul(constraint, NULL, 10) : SIZE_MAX;
    if (tied < a->operandCount)
      assign(a, &a->operands[tied], (FlySimRows){operand->rows, 2});
  }
}

static FlySimRows collectResults(Assembly *a, LLVMValueRef call) {
  FlySimDecoder *d = a->d;
  FlySimLeaves leaves = flySimLeaves(d, LLVMTypeOf(call));
  FlySimRowList rows = {0};
  for (size_t i = 0; i < leaves.count && i < a->operandCount; ++i) {
    if (!a->operands[i].isSet)
      return flySimFail(d, "the inline PTX does not set its result $%zu", i);
    flySimAppend(d, &rows,
                 flySimUnpack(d, (FlySimRows){a->operands[i].rows, 2},
                              flySimShape(d, leaves.items[i].type)));
  }
  return flySimListRows(rows);
}

//===-- Guards and loops ------------------------------------------------------------------------===

// `data` is the op as it was. The guard is its new last operand.
static void runGuarded(FlySimWave *wave, const FlySimOp *op) {
  const FlySimOp *original = op->data;
  FlySimOp inner = *op;
  inner.data = original->data;
  const uint64_t lanes = wave->lanes;
  wave->lanes = flySimLanesWhere(wave, flySimIn(wave, op, --inner.inCount));
  if (wave->lanes)
    original->run(wave, &inner);
  wave->lanes = lanes;
}

static void guardOps(FlySimDecoder *d, size_t first, FlySimRow guard) {
  for (size_t i = first; i < d->ops.count; ++i) {
    FlySimOp *op = d->ops.items[i], original = {op->run, .data = op->data};
    if (!op->hasEffect)
      continue;
    op->run = runGuarded;
    op->data = FLY_SIM_KEEP(d, original);
    op->in = (FlySimRow *)flySimJoin(d, (FlySimRows){op->in, op->inCount}, FLY_SIM_ROWS(guard)).at;
    ++op->inCount;
  }
}

static bool isJump(const Line *line, const char *guard, const char *label) {
  size_t length = strcspn(line->operands, spaces);
  return (!strcmp(line->name, "bra") || !strcmp(line->name, "bra.uni")) &&
         !strcmp(line->guard, guard) && length && length == strlen(label) &&
         !strncmp(line->operands, label, length);
}

// The number of jumps after a wait that repeat it until its result is true, or 0.
static unsigned countJumps(Assembly *a, const Line *wait) {
  const char *next = wait->operands, *result = take(a, &next, wordEnds);
  const size_t left = a->lines.items + a->lines.count - wait;
  if (*wait->guard || fnmatch("mbarrier.*_wait*", wait->name, 0) != 0)
    return 0;
  if (isJump(wait + 1, flyFormat(a->d->arena, "!%s", result), wait->label))
    return 1;
  return left > 3 && isJump(wait + 1, result, wait[3].label) && isJump(wait + 2, "", wait->label)
             ? 2
             : 0;
}

//===-- Statements ------------------------------------------------------------------------------===

static void decodeLine(Assembly *a, const Line *line, bool repeats) {
  FlySimDecoder *d = a->d;
  const FlySimInstruction *instruction = findInstruction(line->name);
  if (!instruction) {
    flySimFail(d, "the PTX instruction '%s' is not modelled", line->name);
    return;
  }
  const char *next = line->operands;
  const char *names = instruction->hasResults ? take(a, &next, *next == '{' ? "}" : ",") : "";
  FLY_ARRAY(Register *) results = {0};
  FlySimRowList before = {0};
  while (skip(&names, separators), *names) {
    FLY_PUSH(d->arena, results, findRegister(a, take(a, &names, separators)));
    flySimAppend(d, &before, (FlySimRows){results.items[results.count - 1]->rows, 2});
  }
  FlySimStatement s = {line->name, instruction->variant, flySimListRows(before),
                       readSources(a, next), repeats};
  const bool isNegated = *line->guard == '!';
  FlySimRow guard = *line->guard ? valueOf(a, line->guard + isNegated).at[0] : flySimWord(d, 1);
  if (isNegated)
    guard = flySimCompare(d, LLVMIntEQ, 32, FLY_SIM_ROWS(guard), flySimInteger(d, 0, 32));
  if (flySimSourceCount(s) < instruction->fewestSources ||
      flySimSourceCount(s) > instruction->mostSources)
    flySimRefuseOperands(d, s);
  if (d->failed)
    return;

  size_t firstOp = d->ops.count;
  FlySimRows rows = instruction->decode(d, s);
  const bool isGuarded = guard != flySimWord(d, 1);
  if (isGuarded)
    guardOps(d, firstOp, guard);
  if (rows.count != results.count && rows.count != 2 * results.count)
    flySimRefuseOperands(d, s);
  for (unsigned i = 0; i < results.count && !d->failed; ++i) {
    const unsigned limbs = rows.count / results.count;
    FlySimRows value = flySimSlice(rows, i * limbs, limbs);
    assign(a, results.items[i],
           isGuarded ? flySimSelect(d, guard, value, flySimSlice(s.results, 2 * i, limbs)) : value);
  }
}

FlySimRows flySimDecodePtx(FlySimDecoder *d, LLVMValueRef call, const char *text,
                           const char *constraints) {
  Assembly a = {d};
  bindOperands(&a, call, constraints);
  splitLines(&a, dropComments(&a, text));
  for (const Line *line = a.lines.items; *line->name && !d->failed; ++line) {
    if (strncmp(line->name, ".reg", strlen(".reg")) == 0)
      continue;
    unsigned jumps = countJumps(&a, line);
    decodeLine(&a, line, jumps);
    line += jumps;
  }
  return d->failed ? (FlySimRows){0} : collectResults(&a, call);
}
