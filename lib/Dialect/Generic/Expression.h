// The expressions of generic ops: their tree, their text, and the attribute that holds them.
//
//   E       ::= 'if' E 'then' E 'else' E | infix
//   infix   ::= the operators of flyNodeForms, over postfix
//   postfix ::= primary ('(' list ')' | '[' list ']')*
//   primary ::= %value | @symbol | word | integer | float | string | '*' | '(' list ')'
//   list    ::= (E (',' E)* ','?)?

#ifndef FLY_DIALECT_GENERIC_EXPRESSION_H
#define FLY_DIALECT_GENERIC_EXPRESSION_H

#include "Dialect/Bridge.h"

enum { FLY_MAX_EXPRESSION_DEPTH = 128 };

typedef enum FlyNodeKind {
  FLY_NODE_VALUE,  // `integer` is the number of an operand, or in an entry of a block argument
  FLY_NODE_SYMBOL, // text
  FLY_NODE_WORD,   // text
  FLY_NODE_STRING, // text
  FLY_NODE_INTEGER,
  FLY_NODE_REAL,
  FLY_NODE_STAR,
  FLY_NODE_TUPLE, // this and those below have parts
  FLY_NODE_CALL,  // the callee, then the arguments
  FLY_NODE_INDEX,
  FLY_NODE_IF,
  FLY_NODE_NOT,
  FLY_NODE_NEGATE,
  FLY_NODE_OR, // the first infix operator
  FLY_NODE_XOR,
  FLY_NODE_AND,
  FLY_NODE_SHIFT_LEFT,
  FLY_NODE_SHIFT_RIGHT,
  FLY_NODE_EQUAL,
  FLY_NODE_UNEQUAL,
  FLY_NODE_AT_MOST,
  FLY_NODE_AT_LEAST,
  FLY_NODE_LESS,
  FLY_NODE_GREATER,
  FLY_NODE_LAYOUT,
  FLY_NODE_ADD,
  FLY_NODE_SUBTRACT,
  FLY_NODE_MULTIPLY,
  FLY_NODE_DIVIDE,
  FLY_NODE_MOD,
  FLY_NODE_KIND_COUNT,
} FlyNodeKind;

// Loosest first.
typedef enum FlyPrecedence {
  FLY_BINDS_IF,
  FLY_BINDS_OR,
  FLY_BINDS_AND,
  FLY_BINDS_NOT,
  FLY_BINDS_COMPARISON,
  FLY_BINDS_LAYOUT,
  FLY_BINDS_SHIFT,
  FLY_BINDS_SUM,
  FLY_BINDS_PRODUCT,
  FLY_BINDS_NEGATION,
  FLY_BINDS_POSTFIX,
} FlyPrecedence;

typedef struct FlyNodeForm {
  const char *tag; // in the attribute, so stored files depend on it; also an infix operator's text
  FlyPrecedence precedence;
} FlyNodeForm;

extern const FlyNodeForm flyNodeForms[FLY_NODE_KIND_COUNT];

static inline bool flyChains(FlyPrecedence precedence) {
  return precedence != FLY_BINDS_COMPARISON && precedence != FLY_BINDS_LAYOUT;
}

typedef struct FlyNode FlyNode;
typedef FLY_ARRAY(const FlyNode *) FlyNodes;
struct FlyNode {
  FlyNodeKind kind;
  unsigned depth;
  MlirLocation location;
  const char *text;
  int64_t integer;
  double real;
  FlyNodes parts;
};

// Lexer.c

// A `%name` in the text.
typedef struct FlyMention {
  const char *at, *name;
} FlyMention;

// Reads text that ends in a zero byte. After a failure `next` stays where it was found, and nothing
// more is read.
typedef struct FlyLexer {
  FlyAlgebra *alg;
  const char *next;
  MlirLocation (*locate)(void *userData, const char *at);
  void *userData;
  bool isOutsideMlir; // so `1e-6` is a float, and there are no values
  bool sharesNames;   // mentions of one name have one number
  unsigned depth;
  const char *gapStart, *gapEnd; // the last white space and comments that were skipped
  FLY_ARRAY(FlyMention) mentions;
} FlyLexer;

// Skips white space and comments. 0 at the end, and after a failure.
char flyLexerPeek(FlyLexer *lexer);
// A word matches only as a whole.
bool flyLexerAccept(FlyLexer *lexer, const char *token);
bool flyLexerExpect(FlyLexer *lexer, const char *token);
// Fails with "expected WHAT" and what stands there instead. Always false.
bool flyLexerExpected(FlyLexer *lexer, const char *what);
// The length of the word that the text starts with.
size_t flyWordLength(const char *text);
bool flyIsReservedWord(const char *word);
// Each reads one token, which starts as it should.
const char *flyLexWord(FlyLexer *lexer);
const char *flyLexString(FlyLexer *lexer);
void flyLexNumber(FlyLexer *lexer, FlyNode *node);
// Returns the number of the mention.
int64_t flyLexValue(FlyLexer *lexer);
// The shortest text that reads back as this float.
const char *flyRealText(FlyArena *arena, double real);
void flyStringPrint(FlyText *out, const char *string);

// Expression.c

// A node without parts, at the next token.
FlyNode *flyStartNode(FlyLexer *lexer, FlyNodeKind kind);
void flyAddPart(FlyLexer *lexer, FlyNode *node, const FlyNode *part);
const FlyNode *flyParseExpression(FlyLexer *lexer);
// `values` has the text of each value.
void flyNodePrint(FlyText *out, const FlyNode *node, const char *const *values);

// Attribute.c. A node is the array [tag, location, payload or parts...].

MlirAttribute flyAttributeOfNode(FlyArena *arena, MlirContext context, const FlyNode *node);
// Null unless the attribute is a tree that could have been parsed, over so many values.
const FlyNode *flyNodeOfAttribute(FlyArena *arena, MlirAttribute attribute, int64_t valueCount);

#endif
