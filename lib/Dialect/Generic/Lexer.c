// The tokens of expressions. They are MLIR's, whose lexer passes over the same text afterwards;
// this one comes first so that it can say what to write instead.

#include "Dialect/Generic/Expression.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

#define DIGITS "0123456789"
#define WORD_PARTS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_$." DIGITS

char flyLexerPeek(FlyLexer *lexer) {
  if (lexer->alg->error)
    return 0;
  const char *at = lexer->next;
  if (*at > ' ' && *at != '/')
    return *at;
  while (strncmp(at += strspn(at, " \t\r\n"), "//", 2) == 0)
    at += strcspn(at, "\r\n");
  if (at != lexer->next) {
    lexer->gapStart = lexer->next;
    lexer->gapEnd = lexer->next = at;
  }
  return *at;
}

size_t flyWordLength(const char *text) {
  size_t length = 0;
  for (char c; (c = text[length]); ++length) {
    bool isLetter = ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_';
    if (!isLetter && !(length && ((c >= '0' && c <= '9') || c == '$' || c == '.')))
      break;
  }
  return length;
}

bool flyIsReservedWord(const char *word) {
  static const char *const reserved[] = {"if", "then", "else", "or", "xor", "and", "not", "mod"};
  for (size_t i = 0; i < FLY_COUNT(reserved); ++i)
    if (*word == *reserved[i] && strcmp(word, reserved[i]) == 0)
      return true;
  return false;
}

bool flyLexerAccept(FlyLexer *lexer, const char *token) {
  if (flyLexerPeek(lexer) != *token)
    return false;
  size_t length = strlen(token);
  if (strncmp(lexer->next, token, length) != 0 ||
      (flyWordLength(token) && flyWordLength(lexer->next) != length))
    return false;
  lexer->next += length;
  return true;
}

bool flyLexerExpected(FlyLexer *lexer, const char *what) {
  if (!flyLexerPeek(lexer))
    return flyRefuse(lexer->alg, "expected %s, found the end", what);
  if (!isgraph((unsigned char)*lexer->next))
    return flyRefuse(lexer->alg, "expected %s, found the byte 0x%02X", what,
                     (unsigned char)*lexer->next);
  size_t length = strchr(WORD_PARTS "%@", *lexer->next) ? strspn(lexer->next + 1, WORD_PARTS) : 0;
  return flyRefuse(lexer->alg, "expected %s, found '%.*s'", what, (int)length + 1, lexer->next);
}

bool flyLexerExpect(FlyLexer *lexer, const char *token) {
  return flyLexerAccept(lexer, token) ||
         flyLexerExpected(lexer, flyFormat(lexer->alg->arena, "'%s'", token));
}

static const char *take(FlyLexer *lexer, size_t length) {
  lexer->next += length;
  return flyArenaString(lexer->alg->arena, lexer->next - length, length);
}

const char *flyLexWord(FlyLexer *lexer) {
  size_t length = lexer->alg->error ? 0 : flyWordLength(lexer->next);
  if (!length)
    flyRefuse(lexer->alg, "expected a name of letters, digits and '_'");
  return take(lexer, length);
}

int64_t flyLexValue(FlyLexer *lexer) {
  const char *at = lexer->next, *name = at + 1;
  size_t length = strspn(name, isdigit((unsigned char)*name) ? DIGITS : WORD_PARTS);
  if (lexer->isOutsideMlir)
    return flyRefuse(lexer->alg, "there are no %%values here");
  if (!length)
    return flyRefuse(lexer->alg, "expected a name after '%%'; the remainder is written 'mod'");
  if (name[length] == '-' && !isdigit((unsigned char)*name))
    return flyRefuse(lexer->alg, "a name cannot hold '-'; to subtract, write '%%%.*s - '",
                     (int)length, name);
  if (name[length] == '#')
    length += 1 + strspn(name + length + 1, DIGITS);
  name = take(lexer, length + 1) + 1;
  for (size_t i = 0; lexer->sharesNames && i < lexer->mentions.count; ++i)
    if (strcmp(lexer->mentions.items[i].name, name) == 0)
      return (int64_t)i;
  FLY_PUSH(lexer->alg->arena, lexer->mentions, {at, name});
  return (int64_t)lexer->mentions.count - 1;
}

// Returns 0 after a failure.
static char lexEscape(FlyLexer *lexer) {
  const char *at = lexer->next + 1;
  bool isHex = isxdigit((unsigned char)at[0]) && isxdigit((unsigned char)at[1]);
  char c = isHex                       ? (char)strtol((char[]){at[0], at[1], 0}, NULL, 16)
           : *at == 'n'                ? '\n'
           : *at == 't'                ? '\t'
           : *at == '"' || *at == '\\' ? *at
                                       : 0;
  if (c)
    lexer->next += isHex ? 3 : 2;
  else
    flyRefuse(lexer->alg, "the escapes are \\n, \\t, \\\", \\\\ and two hex digits other than 00");
  return c;
}

const char *flyLexString(FlyLexer *lexer) {
  FlyText text = {lexer->alg->arena};
  for (++lexer->next; !lexer->alg->error;) {
    size_t plain = strcspn(lexer->next, "\"\\\n\r\v\f");
    flyTextAppend(&text, lexer->next, plain);
    lexer->next += plain;
    if (*lexer->next == '"') {
      ++lexer->next;
      break;
    }
    if (*lexer->next == '\\')
      flyTextAppend(&text, (char[]){lexEscape(lexer)}, 1);
    else
      flyRefuse(lexer->alg, "the string does not end on its line");
  }
  return flyTextString(&text);
}

void flyStringPrint(FlyText *out, const char *string) {
  flyTextPut(out, "\"");
  for (const unsigned char *c = (const unsigned char *)string; *c; ++c)
    if (*c < ' ' || *c == '"' || *c == '\\' || *c == 0x7F)
      flyTextFormat(out, "\\%02X", *c);
    else
      flyTextAppend(out, (const char *)c, 1);
  flyTextPut(out, "\"");
}

// A program that embeds Fly may have set a locale with a decimal comma.
static locale_t useCLocale(void) { return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0)); }
static void restoreLocale(locale_t previous) { freelocale(uselocale(previous)); }

static size_t exponentLength(const char *text) {
  if (*text != 'e' && *text != 'E')
    return 0;
  size_t start = text[1] == '+' || text[1] == '-' ? 2 : 1, digits = strspn(text + start, DIGITS);
  return digits ? start + digits : 0;
}

void flyLexNumber(FlyLexer *lexer, FlyNode *node) {
  const char *start = lexer->next;
  bool isHex = strncmp(start, "0x", 2) == 0 && isxdigit((unsigned char)start[2]);
  size_t whole = isHex ? 2 + strspn(start + 2, DIGITS "abcdefABCDEF") : strspn(start, DIGITS);
  size_t fraction = !isHex && start[whole] == '.' ? 1 + strspn(start + whole + 1, DIGITS) : 0;
  size_t exponent = isHex ? 0 : exponentLength(start + whole + fraction);
  size_t length = whole + fraction + exponent;
  const char *text = flyArenaString(lexer->alg->arena, start, length);
  node->kind = fraction || exponent ? FLY_NODE_REAL : FLY_NODE_INTEGER;
  locale_t previous = useCLocale();
  errno = 0;
  if (node->kind == FLY_NODE_REAL)
    node->real = strtod(text, NULL);
  else
    node->integer = strtoll(text, NULL, isHex ? 16 : 10);
  bool isTooLarge = node->kind == FLY_NODE_REAL ? isinf(node->real) : errno == ERANGE;
  restoreLocale(previous);

  if (exponent && !fraction && !lexer->isOutsideMlir)
    flyRefuse(lexer->alg, "a float needs a point: write %.*s.0%s", (int)whole, text, text + whole);
  else if (strspn(start + length, WORD_PARTS))
    flyRefuse(lexer->alg, "'%.*s' is not a number",
              (int)(length + strspn(start + length, WORD_PARTS)), start);
  else if (isTooLarge)
    flyRefuse(lexer->alg, "%s does not fit in 64 bits", text);
  else
    lexer->next += length;
}

const char *flyRealText(FlyArena *arena, double real) {
  enum { ENOUGH_DIGITS = 17 };
  if (!isfinite(real))
    return isnan(real) ? "NaN" : real < 0 ? "-inf" : "inf";
  locale_t previous = useCLocale();
  const char *text;
  int digits = fabs(real) >= 1 && fabs(real) < 1e9 ? (int)log10(fabs(real)) + 1 : 1;
  do
    text = flyFormat(arena, "%.*g", digits, real);
  while (strtod(text, NULL) != real && ++digits <= ENOUGH_DIGITS);
  restoreLocale(previous);
  int mantissa = (int)strcspn(text, "e");
  return strchr(text, '.') ? text : flyFormat(arena, "%.*s.0%s", mantissa, text, text + mantissa);
}
