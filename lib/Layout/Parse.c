#include "Layout/Parse.h"

#include <ctype.h>
#include <inttypes.h>

static bool isDigit(char c) { return c >= '0' && c <= '9'; }
static bool isLetter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

char flyParserPeek(FlyParser *p) {
  if (p->alg->error)
    return 0;
  for (; p->next != p->end; ++p->next) {
    if (*p->next == '/' && p->end - p->next > 1 && p->next[1] == '/')
      while (p->next + 1 != p->end && p->next[1] != '\n')
        ++p->next;
    else if (!isspace((unsigned char)*p->next))
      return *p->next;
  }
  return 0;
}

bool flyParserAccept(FlyParser *p, const char *token) {
  if (flyParserPeek(p) != token[0])
    return false;
  size_t length = strlen(token), left = (size_t)(p->end - p->next);
  if (length > left || memcmp(p->next, token, length) != 0 ||
      (isLetter(token[length - 1]) && length < left && isLetter(p->next[length])))
    return false;
  p->next += length;
  return true;
}

bool flyParserExpected(FlyParser *p, const char *what) {
  char found = flyParserPeek(p);
  if (p->next == p->end)
    return flyRefuse(p->alg, "expected %s, but the text ends", what);
  if (!isprint((unsigned char)found))
    return flyRefuse(p->alg, "expected %s, found the byte 0x%02X", what, (unsigned char)found);
  return flyRefuse(p->alg, "expected %s, found '%c'", what, found);
}

bool flyParserExpect(FlyParser *p, const char *token) {
  return flyParserAccept(p, token) || flyParserExpected(p, flyFormat(p->alg->arena, "'%s'", token));
}

void flyParserExpectEnd(FlyParser *p) {
  flyParserPeek(p);
  if (p->next != p->end)
    flyParserExpected(p, "nothing more");
}

const char *flyParseWord(FlyParser *p) {
  if (!isLetter(flyParserPeek(p)))
    return "";
  const char *start = p->next;
  while (p->next != p->end && (isLetter(*p->next) || isDigit(*p->next) || *p->next == '.'))
    ++p->next;
  return flyArenaString(p->alg->arena, start, (size_t)(p->next - start));
}

int64_t flyParseInt(FlyParser *p) {
  bool negative = flyParserAccept(p, "-");
  if (!isDigit(flyParserPeek(p)))
    return flyParserExpected(p, "an integer");
  const char *start = p->next;
  int64_t value = 0;
  for (; p->next != p->end && isDigit(*p->next); ++p->next)
    if (!flyFoldArith(FLY_MUL, value, 10, &value) ||
        !flyFoldArith(FLY_ADD, value, *p->next - '0', &value)) {
      p->next = start;
      return flyRefuse(p->alg, "the integer does not fit in 64 bits");
    }
  return negative ? -value : value;
}

int64_t flyParseIntBetween(FlyParser *p, int64_t low, int64_t high, const char *what) {
  flyParserPeek(p);
  const char *start = p->next;
  int64_t value = flyParseInt(p);
  if (p->alg->error)
    return low;
  if (value >= low && value <= high)
    return value;
  p->next = start;
  flyRefuse(p->alg, "%s must be from %" PRId64 " to %" PRId64 ", not %" PRId64, what, low, high,
            value);
  return low;
}

static FlyInt parseRunTimeInt(FlyParser *p) {
  FlyInt n = {1, 32, NULL};
  if (!flyParserAccept(p, "{"))
    return n;
  if (flyParserAccept(p, "i64"))
    n.width = 64;
  else
    flyParserAccept(p, "i32");
  if (flyParserAccept(p, "div") && flyParserExpect(p, "=")) {
    // FlyDSL keeps the sign of a negative factor.
    flyParserAccept(p, "-");
    n.value = flyParseIntBetween(p, 1, n.width == 64 ? INT64_MAX : INT32_MAX, "a divisor");
  }
  flyParserExpect(p, "}");
  return n;
}

typedef FLY_ARRAY(int32_t) Indices;

static void parseIndex(FlyParser *p, Indices *path) {
  if (path->count == FLY_MAX_DEPTH)
    flyRefuse(p->alg, "a path may have %d steps at most", FLY_MAX_DEPTH);
  FLY_PUSH(p->alg->arena, *path,
           (int32_t)flyParseIntBetween(p, 0, FLY_MAX_LEAVES - 1, "a mode index"));
}

static const FlyTuple *parseLeaf(FlyParser *p) {
  FlyInt n = flyConstant(0);
  bool none = flyParserAccept(p, "*");
  if (!none && flyParserAccept(p, "?"))
    n = parseRunTimeInt(p);
  else if (!none && (isDigit(flyParserPeek(p)) || flyParserPeek(p) == '-'))
    n.value = flyParseInt(p);
  else if (!none)
    flyParserExpected(p, "an integer, '?', '*' or '('");
  Indices basis = {0};
  while (flyParserAccept(p, "E"))
    parseIndex(p, &basis);
  if (none && basis.count == 0)
    return flyNone();
  return flyBasisLeaf(p->alg, n, (FlyPath){basis.items, (unsigned)basis.count});
}

// Opens a bracket, unless that would nest too deep.
static bool enter(FlyParser *p, const char *bracket) {
  if (flyParserPeek(p) != bracket[0])
    return false;
  if (p->depth == 3 * FLY_MAX_DEPTH)
    return flyRefuse(p->alg, "a tuple, tile or composed layout may nest %d deep at most",
                     FLY_MAX_DEPTH);
  ++p->depth;
  return flyParserAccept(p, bracket);
}

static void leave(FlyParser *p, const char *bracket) {
  --p->depth;
  flyParserExpect(p, bracket);
}

const FlyTuple *flyParseTuple(FlyParser *p) {
  if (!enter(p, "("))
    return parseLeaf(p);
  FlyModes modes = {0};
  if (flyParserPeek(p) != ')')
    do
      FLY_PUSH(p->alg->arena, modes, flyParseTuple(p));
    while (modes.count <= FLY_MAX_LEAVES && flyParserAccept(p, ","));
  const FlyTuple *tuple = flyTuple(p->alg, modes);
  leave(p, ")");
  return tuple;
}

static const FlyLayout *parseStride(FlyParser *p, const FlyTuple *shape, const char *start) {
  flyParserExpect(p, ":");
  const FlyTuple *stride = flyParseTuple(p);
  bool wellFormed = !p->alg->error;
  const FlyLayout *layout = flyLayout(p->alg, shape, stride);
  if (wellFormed && p->alg->error)
    p->next = start;
  return layout;
}

const FlyLayout *flyParseLayout(FlyParser *p) {
  flyParserPeek(p);
  const char *start = p->next;
  return parseStride(p, flyParseTuple(p), start);
}

static const FlyTile *parseTile(FlyParser *p, unsigned depth, unsigned *leaves) {
  if (depth > FLY_MAX_DEPTH || *leaves > FLY_MAX_LEAVES)
    flyRefuse(p->alg, "a tile may have %d leaves and nest %d deep at most", FLY_MAX_LEAVES,
              FLY_MAX_DEPTH);
  if (!enter(p, "[")) {
    const char *start = p->next;
    const FlyTuple *leaf = flyParseTuple(p);
    if (!flyIsLeaf(leaf) || flyParserPeek(p) == ':')
      leaf = parseStride(p, leaf, start);
    *leaves += leaf->leaves;
    return flyTileLeaf(p->alg, leaf);
  }
  FLY_ARRAY(const FlyTile *) modes = {0};
  do
    FLY_PUSH(p->alg->arena, modes, parseTile(p, depth + 1, leaves));
  while (flyParserAccept(p, "|"));
  leave(p, "]");
  FlyTile *tile = FLY_NEW(p->alg->arena, FlyTile);
  *tile = (FlyTile){(unsigned)modes.count, modes.items};
  return tile;
}

const FlyTile *flyParseTile(FlyParser *p) {
  unsigned leaves = 0;
  return parseTile(p, 0, &leaves);
}

static int parseBitCount(FlyParser *p, const char *before, const char *what) {
  flyParserExpect(p, before);
  return (int)flyParseIntBetween(p, 0, 62, what);
}

FlySwizzle flyParseSwizzle(FlyParser *p) {
  flyParserExpect(p, "S");
  FlySwizzle swizzle;
  swizzle.mask = parseBitCount(p, "<", "a swizzle's mask");
  swizzle.base = parseBitCount(p, ",", "a swizzle's base");
  swizzle.shift = parseBitCount(p, ",", "a swizzle's shift");
  if (!flySwizzleCheck(p->alg, swizzle.mask, swizzle.base, swizzle.shift))
    swizzle = (FlySwizzle){0};
  flyParserExpect(p, ">");
  return swizzle;
}

static FlyPath parsePath(FlyParser *p) {
  Indices path = {0};
  flyParserExpect(p, ",");
  flyParserExpect(p, "[");
  if (flyParserPeek(p) != ']')
    do
      parseIndex(p, &path);
    while (flyParserAccept(p, ","));
  flyParserExpect(p, "]");
  return (FlyPath){path.items, (unsigned)path.count};
}

static const FlyFunction *parseCoordSwizzle(FlyParser *p) {
  FlyCoordSwizzle swizzle;
  swizzle.mask = parseBitCount(p, "<", "a swizzle's mask");
  swizzle.rowBase = parseBitCount(p, ",", "a swizzle's row base");
  swizzle.row = parsePath(p);
  swizzle.columnBase = parseBitCount(p, ",", "a swizzle's column base");
  swizzle.column = parsePath(p);
  const FlyFunction *f = flyCoordSwizzleFunction(p->alg, swizzle);
  flyParserExpect(p, ">");
  return f;
}

static const FlyFunction *parseOuter(FlyParser *p) {
  if (!enter(p, "["))
    return flyPlainFunction(p->alg, flyParseLayout(p));
  const FlyFunction *outer = flyParseFunction(p);
  if (!outer->plain) {
    flyRefuse(p->alg, "the outer part of a composed layout must be a layout");
    outer = flyPlainFunction(p->alg, flyConstantLayout(p->alg, 1, 0));
  }
  leave(p, "]");
  return outer;
}

const FlyFunction *flyParseFunction(FlyParser *p) {
  const FlyFunction *f = flyParserAccept(p, "CS")  ? parseCoordSwizzle(p)
                         : flyParserPeek(p) == 'S' ? flySwizzleFunction(p->alg, flyParseSwizzle(p))
                                                   : flyPlainFunction(p->alg, flyParseLayout(p));
  while (flyParserAccept(p, "o")) {
    const FlyTuple *offset = flyParseTuple(p);
    flyParserExpect(p, "o");
    f = flyComposedFunction(p->alg, f, offset, parseOuter(p));
  }
  return f;
}
