#include "Dialect/Rules.h"

enum { DATA = FLY_OP_IS_DATA, GIVEN = FLY_OP_IS_GIVEN, OTHER = FLY_OP_HAS_ALTERNATIVE };

const FlyOpInfo flyOps[FLY_OP_COUNT] = {
#define FLY_OP(code, name, operands, rule, variant, flags, ...)                                    \
  {FLY_OP_##code, name, sizeof(name) - 1, operands, flyRule##rule, variant, flags, {__VA_ARGS__}},
#include "Dialect/Ops.def"
};

const FlyOpInfo *flyOpFind(const char *name, size_t length) {
  if (length < 4 || memcmp(name, "fly", 3) != 0)
    return NULL;
  // From the end, where the ops of unrolled code are.
  for (size_t i = FLY_OP_COUNT; i-- > 0;)
    if (flyOps[i].nameLength == length && flyOps[i].name[length - 1] == name[length - 1] &&
        memcmp(flyOps[i].name, name, length) == 0)
      return &flyOps[i];
  return NULL;
}

#define KIND(name) (1u << FLY_##name)
enum {
  ANY_LAYOUT = KIND(LAYOUT) | KIND(COMPOSED_LAYOUT),
  TENSOR = KIND(MEMREF) | KIND(COORD_TENSOR),
  ANY_COPY = KIND(COPY_ATOM) | KIND(TILED_COPY),
  ANY_MMA = KIND(MMA_ATOM) | KIND(TILED_MMA),
};

static const struct {
  unsigned kinds;
  const char *what;
} operandClasses[] = {
    ['I'] = {KIND(INT_TUPLE), "an int tuple"},
    ['L'] = {KIND(LAYOUT), "a plain layout"},
    ['N'] = {ANY_LAYOUT, "a layout"},
    ['F'] = {ANY_LAYOUT | KIND(SWIZZLE) | KIND(COORD_SWIZZLE), "a layout or a swizzle"},
    ['D'] = {KIND(COMPOSED_LAYOUT), "a composed layout"},
    ['T'] = {KIND(TILE), "a tile"},
    ['B'] = {KIND(LAYOUT) | KIND(TILE), "a plain layout or a tile"},
    ['S'] = {KIND(SWIZZLE), "a swizzle"},
    ['P'] = {KIND(POINTER), "a pointer"},
    ['Q'] = {KIND(POINTER) | KIND(INT_TUPLE), "a pointer or an int tuple"},
    ['M'] = {KIND(MEMREF), "a memref"},
    ['X'] = {TENSOR, "a tensor"},
    ['Y'] = {ANY_LAYOUT | TENSOR, "a layout or a tensor"},
    ['A'] = {KIND(INT_TUPLE) | ANY_LAYOUT | TENSOR, "an int tuple, a layout or a tensor"},
    ['K'] = {KIND(INT_TUPLE) | KIND(LAYOUT), "an int tuple or a plain layout"},
    ['c'] = {KIND(COPY_ATOM), "a copy atom"},
    ['m'] = {KIND(MMA_ATOM), "an MMA atom"},
    ['t'] = {KIND(TILED_COPY), "a tiled copy"},
    ['u'] = {KIND(TILED_MMA), "a tiled MMA"},
    ['C'] = {ANY_COPY, "a copy atom or a tiled copy"},
    ['U'] = {ANY_MMA, "an MMA atom or a tiled MMA"},
    ['a'] = {ANY_COPY | ANY_MMA, "an atom"},
    ['n'] = {KIND(NUMBER), "an integer, a float or a 1-D vector of them"},
    ['i'] = {KIND(NUMBER), "an i32 or an i64"},
    ['V'] = {KIND(NUMBER) | KIND(MEMREF), "a scalar, a 1-D vector or a memref"},
    ['.'] = {~0u, "anything"},
};

static bool isOfClass(const FlyValue *v, unsigned char letter) {
  if (letter == 'i')
    return v->kind == FLY_NUMBER && (flyNumberSame(v->number, flyIntNumber(32)) ||
                                     flyNumberSame(v->number, flyIntNumber(64)));
  return operandClasses[letter].kinds & 1u << v->kind;
}

static bool checkOperands(FlyCall *call) {
  const char *letter = call->op->operands;
  for (size_t i = 0; i < call->operands.count; ++i) {
    if (!*letter)
      return flyRefuse(call->alg, "takes %zu operands at most, not %zu", i, call->operands.count);
    if (!isOfClass(flyOperand(call, i), (unsigned char)*letter))
      return flyRefuse(call->alg, "operand #%zu must be %s", i,
                       operandClasses[(unsigned char)*letter].what);
    letter += letter[1] == '*' ? 0 : letter[1] == '?' ? 2 : 1;
  }
  return !*letter || letter[1] == '*' || letter[1] == '?' ||
         flyRefuse(call->alg, "needs %s as operand #%zu",
                   operandClasses[(unsigned char)*letter].what, call->operands.count);
}

bool flyCallInfer(FlyCall *call) {
  call->results = (FlyValues){0};
  if (checkOperands(call))
    call->op->rule(call);
  return !call->alg->error;
}

static bool resultsAreWritten(const FlyCall *call) {
  if (call->results.count != call->written.count)
    return false;
  for (size_t i = 0; i < call->results.count; ++i)
    if (!flyValueSame(call->results.items[i], call->written.items[i]))
      return false;
  return true;
}

static const char *listTypes(FlyArena *arena, FlyValues types) {
  FlyText text = {arena};
  FLY_FOR_EACH (type, types) {
    flyTextPut(&text, text.length ? ", " : "");
    flyValuePrint(&text, *type);
  }
  return types.count ? flyTextString(&text) : "nothing";
}

bool flyCallMatch(FlyCall *call) {
  FlyAlgebra *alg = call->alg;
  alg->alternative = false;
  if (flyCallInfer(call) && resultsAreWritten(call))
    return true;
  flyRefuse(alg, "yields %s, but is written to yield %s",
            alg->error ? "" : listTypes(alg->arena, call->results),
            listTypes(alg->arena, call->written));
  if (!(call->op->flags & FLY_OP_HAS_ALTERNATIVE))
    return false;
  const char *error = alg->error;
  alg->error = NULL;
  alg->alternative = true;
  if (flyCallInfer(call) && resultsAreWritten(call))
    return true;
  alg->error = error;
  alg->alternative = false;
  return false;
}

const FlyValue *flyWrittenResult(FlyCall *call, FlyKind kind, const char *what) {
  if (call->written.count == 1 && call->written.items[0]->kind == kind)
    return call->written.items[0];
  flyRefuse(call->alg, "must yield %s", what);
  return NULL;
}

bool flyCheckPlain(FlyAlgebra *alg, const FlyValue *v) {
  return v->function->kind == FLY_PLAIN_FUNCTION ||
         flyRefuse(alg, "has no meaning for the composed layout %s",
                   flyFunctionText(alg->arena, v->function));
}
