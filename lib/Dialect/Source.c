#include "Dialect/Source.h"

#include <ctype.h>
#include <mlir-c/Diagnostics.h>
#include <string.h>

#define MAX_NESTING 256
#define MAX_RESULT_DIGITS 5
#define QUOTED(x) #x
#define TEXT_OF(x) QUOTED(x)

static bool startsWith(MlirStringRef text, const char *prefix) {
  return text.length >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

// The open brackets, and enough of the last token to tell whether a `<` after it is one.
typedef struct Nesting {
  char open[MAX_NESTING];
  size_t depth;
  char first, last; // of the last token
  bool inWord, sawDistinct;
} Nesting;

// Of all that nests with `<`, only `distinct[0]<...>` has anything but a name before it.
static bool endsOperand(const Nesting *n) {
  return n->first == '%' || n->first == '@' || n->first == ')' || n->first == '<' ||
         (n->first == ']' && !n->sawDistinct) ||
         (isdigit((unsigned char)n->first) && isdigit((unsigned char)n->last));
}

// False if brackets now nest too deeply.
static bool advance(Nesting *n, MlirStringRef rest) {
  char c = *rest.data;
  bool isWordPart = isalnum((unsigned char)c) || c == '_' || c == '.' || c == '$';
  if (c == '(' || c == '[' || c == '{' || (c == '<' && !endsOperand(n))) {
    if (n->depth == MAX_NESTING)
      return false;
    n->open[n->depth++] = c;
  } else if (c == ')' || c == ']' || c == '}') {
    while (n->depth && n->open[n->depth - 1] == '<')
      --n->depth;
    n->depth -= n->depth > 0;
  } else if (c == '>' && n->last != '-' && n->depth && n->open[n->depth - 1] == '<') {
    --n->depth;
  }
  n->sawDistinct |= c == 'd' && startsWith(rest, "distinct");
  if (!isspace((unsigned char)c) && c != '/') {
    n->first = isWordPart && n->inWord ? n->first : c;
    n->last = c;
  }
  n->inWord = isWordPart || c == '%' || c == '@';
  return true;
}

// On reading `%r#N`, MLIR makes room for N values before it asks whether there are so many.
static bool isHugeResultNumber(MlirStringRef rest) {
  size_t end = 1;
  while (*rest.data == '#' && end < rest.length && isdigit((unsigned char)rest.data[end]))
    ++end;
  return end - 1 > MAX_RESULT_DIGITS;
}

const char *flySourceCheck(MlirStringRef *source, unsigned *line, unsigned *column) {
  *line = *column = 1;
  if (startsWith(*source, "ML\xEFR"))
    return NULL;
  if (startsWith(*source, "\xFF\xFE") || startsWith(*source, "\xFE\xFF"))
    return "the file is UTF-16; save it as UTF-8";
  if (startsWith(*source, "\xEF\xBB\xBF"))
    *source = (MlirStringRef){source->data + 3, source->length - 3};
  enum { CODE, STRING, ESCAPE, COMMENT } state = CODE;
  Nesting nesting = {0};
  char previous = 0;
  for (size_t i = 0; i < source->length; previous = source->data[i++], ++*column) {
    char c = source->data[i];
    // Most bytes are letters that go on with a word, or are within a comment.
    if (c >= 'a' && c <= 'z' && c != 'd' && state == CODE && nesting.inWord) {
      nesting.last = c;
      continue;
    }
    if (c >= ' ' && state == COMMENT)
      continue;
    if (c == '\0')
      return "found a zero byte; this is neither MLIR text nor MLIR bytecode";
    if (c == '\n' || c == '\r') {
      *line += c == '\n';
      *column = 0;
      state = CODE;
    }
    if (state == STRING || state == ESCAPE)
      state = state == ESCAPE ? STRING : c == '\\' ? ESCAPE : c == '"' ? CODE : STRING;
    else if (state == COMMENT || (c == '/' && previous == '/'))
      state = COMMENT;
    else if (!advance(&nesting, (MlirStringRef){source->data + i, source->length - i}))
      return "brackets may nest " TEXT_OF(MAX_NESTING) " deep at most";
    else if (isHugeResultNumber((MlirStringRef){source->data + i, source->length - i}))
      return "a result's number may have " TEXT_OF(MAX_RESULT_DIGITS) " digits at most";
    else if (c == '"')
      state = STRING;
  }
  return NULL;
}

MlirModule flySourceParse(MlirContext context, MlirStringRef source, MlirStringRef name) {
  unsigned line, column;
  const char *refusal = flySourceCheck(&source, &line, &column);
  if (refusal)
    mlirEmitError(mlirLocationFileLineColGet(context, name, line, column), refusal);
  return refusal ? (MlirModule){0} : flyShimParseModule(context, source, name);
}
