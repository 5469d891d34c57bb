// Parsing and printing expressions. Functions are named for the rules in Expression.h.

#include "Dialect/Generic/Expression.h"

#include <ctype.h>

const FlyNodeForm flyNodeForms[FLY_NODE_KIND_COUNT] = {
    [FLY_NODE_VALUE] = {"value", FLY_BINDS_POSTFIX},
    [FLY_NODE_SYMBOL] = {"symbol", FLY_BINDS_POSTFIX},
    [FLY_NODE_WORD] = {"word", FLY_BINDS_POSTFIX},
    [FLY_NODE_STRING] = {"string", FLY_BINDS_POSTFIX},
    [FLY_NODE_INTEGER] = {"integer", FLY_BINDS_POSTFIX},
    [FLY_NODE_REAL] = {"float", FLY_BINDS_POSTFIX},
    [FLY_NODE_STAR] = {"star", FLY_BINDS_POSTFIX},
    [FLY_NODE_TUPLE] = {"tuple", FLY_BINDS_POSTFIX},
    [FLY_NODE_CALL] = {"call", FLY_BINDS_POSTFIX},
    [FLY_NODE_INDEX] = {"index", FLY_BINDS_POSTFIX},
    [FLY_NODE_IF] = {"if", FLY_BINDS_IF},
    [FLY_NODE_NOT] = {"not", FLY_BINDS_NOT},
    [FLY_NODE_NEGATE] = {"negate", FLY_BINDS_NEGATION},
    [FLY_NODE_OR] = {"or", FLY_BINDS_OR},
    [FLY_NODE_XOR] = {"xor", FLY_BINDS_OR},
    [FLY_NODE_AND] = {"and", FLY_BINDS_AND},
    [FLY_NODE_SHIFT_LEFT] = {"<<", FLY_BINDS_SHIFT},
    [FLY_NODE_SHIFT_RIGHT] = {">>", FLY_BINDS_SHIFT},
    [FLY_NODE_EQUAL] = {"==", FLY_BINDS_COMPARISON},
    [FLY_NODE_UNEQUAL] = {"<>", FLY_BINDS_COMPARISON},
    [FLY_NODE_AT_MOST] = {"<=", FLY_BINDS_COMPARISON},
    [FLY_NODE_AT_LEAST] = {">=", FLY_BINDS_COMPARISON},
    [FLY_NODE_LESS] = {"<", FLY_BINDS_COMPARISON},
    [FLY_NODE_GREATER] = {">", FLY_BINDS_COMPARISON},
    [FLY_NODE_LAYOUT] = {":", FLY_BINDS_LAYOUT},
    [FLY_NODE_ADD] = {"+", FLY_BINDS_SUM},
    [FLY_NODE_SUBTRACT] = {"-", FLY_BINDS_SUM},
    [FLY_NODE_MULTIPLY] = {"*", FLY_BINDS_PRODUCT},
    [FLY_NODE_DIVIDE] = {"/", FLY_BINDS_PRODUCT},
    [FLY_NODE_MOD] = {"mod", FLY_BINDS_PRODUCT},
};

FlyNode *flyStartNode(FlyLexer *lexer, FlyNodeKind kind) {
  flyLexerPeek(lexer);
  FlyNode *node = FLY_NEW(lexer->alg->arena, FlyNode);
  *node = (FlyNode){kind, .location = lexer->locate(lexer->userData, lexer->next)};
  return node;
}

static bool checkDepth(FlyLexer *lexer, unsigned depth) {
  return depth < FLY_MAX_EXPRESSION_DEPTH ||
         flyRefuse(lexer->alg, "an expression may nest %d deep at most", FLY_MAX_EXPRESSION_DEPTH);
}

void flyAddPart(FlyLexer *lexer, FlyNode *node, const FlyNode *part) {
  FLY_PUSH(lexer->alg->arena, node->parts, part);
  if (part->depth >= node->depth)
    node->depth = part->depth + 1;
  checkDepth(lexer, node->depth);
}

// Returns whether it ended in a comma.
static bool parseList(FlyLexer *lexer, FlyNode *node, const char *closer) {
  bool comma = false;
  while (!flyLexerAccept(lexer, closer) && !lexer->alg->error) {
    flyAddPart(lexer, node, flyParseExpression(lexer));
    comma = flyLexerAccept(lexer, ",");
    if (!comma && flyLexerPeek(lexer) != *closer)
      flyLexerExpected(lexer, flyFormat(lexer->alg->arena, "',' or '%s'", closer));
  }
  return comma;
}

static void parseWord(FlyLexer *lexer, FlyNode *node) {
  const char *start = lexer->next;
  node->kind = FLY_NODE_WORD;
  node->text = flyLexWord(lexer);
  bool isNextOp = strncmp(node->text, "fly.", 4) == 0;
  if (!isNextOp && !flyIsReservedWord(node->text))
    return;
  lexer->next = start;
  if (strcmp(node->text, "if") == 0 || strcmp(node->text, "not") == 0)
    flyRefuse(lexer->alg, "'%s' needs parentheses here", node->text);
  flyLexerExpected(lexer, "an expression");
}

static const FlyNode *parsePrimary(FlyLexer *lexer) {
  FlyNode *node = flyStartNode(lexer, FLY_NODE_STAR);
  char first = flyLexerPeek(lexer);
  if (first == '%') {
    node->kind = FLY_NODE_VALUE;
    node->integer = flyLexValue(lexer);
  } else if (flyLexerAccept(lexer, "@")) {
    node->kind = FLY_NODE_SYMBOL;
    node->text = flyLexWord(lexer);
  } else if (first == '"') {
    node->kind = FLY_NODE_STRING;
    node->text = flyLexString(lexer);
  } else if (isdigit((unsigned char)first)) {
    flyLexNumber(lexer, node);
  } else if (first && flyWordLength(lexer->next)) {
    parseWord(lexer, node);
  } else if (flyLexerAccept(lexer, "(")) {
    node->kind = FLY_NODE_TUPLE;
    if (!parseList(lexer, node, ")") && node->parts.count == 1)
      return node->parts.items[0];
  } else if (!flyLexerAccept(lexer, "*")) {
    flyLexerExpected(lexer, "an expression");
  }
  return node;
}

static const FlyNode *parsePostfix(FlyLexer *lexer) {
  const FlyNode *result = parsePrimary(lexer);
  for (char opener; (opener = flyLexerPeek(lexer)) == '(' || opener == '[';) {
    FlyNode *node = flyStartNode(lexer, opener == '(' ? FLY_NODE_CALL : FLY_NODE_INDEX);
    // A call is best shown by its name.
    if (opener == '(' && result->kind < FLY_NODE_TUPLE)
      node->location = result->location;
    ++lexer->next;
    flyAddPart(lexer, node, result);
    parseList(lexer, node, opener == '(' ? ")" : "]");
    result = node;
  }
  return result;
}

// The operators of other languages, most of which MLIR's lexer would refuse without a reason.
static void refuseForeignOperator(FlyLexer *lexer) {
  static const char *const spellings[][2] = {
      {"!=", "<>"}, {"&", "and"}, {"|", "or"}, {"^", "xor"}, {"% ", "mod"}};
  for (size_t i = 0; i < FLY_COUNT(spellings) && flyLexerPeek(lexer); ++i)
    if (strncmp(lexer->next, spellings[i][0], strlen(spellings[i][0])) == 0)
      flyRefuse(lexer->alg, "this operator is written '%s'", spellings[i][1]);
}

// The infix operator that comes next, or else FLY_NODE_KIND_COUNT. Longer ones are listed first.
static FlyNodeKind peekOperator(FlyLexer *lexer) {
  // Most operands end at one of these.
  if (strchr(",)]", flyLexerPeek(lexer)))
    return FLY_NODE_KIND_COUNT;
  refuseForeignOperator(lexer);
  const char *start = lexer->next;
  FlyNodeKind kind = FLY_NODE_OR;
  while (kind < FLY_NODE_KIND_COUNT && !flyLexerAccept(lexer, flyNodeForms[kind].tag))
    ++kind;
  lexer->next = start;
  return kind;
}

static const FlyNode *parseInfix(FlyLexer *lexer, FlyPrecedence loosest);

static const FlyNode *parsePrefix(FlyLexer *lexer, FlyPrecedence loosest) {
  char first = flyLexerPeek(lexer);
  const char *start = lexer->next;
  if (first == '!' || first == '~')
    flyRefuse(lexer->alg, "this operator is written 'not'");
  if (!flyLexerAccept(lexer, "-") && !(loosest <= FLY_BINDS_NOT && flyLexerAccept(lexer, "not")))
    return parsePostfix(lexer);
  FlyNode *node = flyStartNode(lexer, first == '-' ? FLY_NODE_NEGATE : FLY_NODE_NOT);
  node->location = lexer->locate(lexer->userData, start);
  flyAddPart(lexer, node, parseInfix(lexer, flyNodeForms[node->kind].precedence));
  return node;
}

static const FlyNode *parseIf(FlyLexer *lexer, const char *start) {
  FlyNode *node = flyStartNode(lexer, FLY_NODE_IF);
  node->location = lexer->locate(lexer->userData, start);
  flyAddPart(lexer, node, flyParseExpression(lexer));
  flyLexerExpect(lexer, "then");
  flyAddPart(lexer, node, flyParseExpression(lexer));
  flyLexerExpect(lexer, "else");
  flyAddPart(lexer, node, flyParseExpression(lexer));
  return node;
}

static const FlyNode *parseOperators(FlyLexer *lexer, FlyPrecedence loosest) {
  const FlyNode *left = parsePrefix(lexer, loosest);
  FlyPrecedence previous = FLY_BINDS_POSTFIX;
  for (FlyNodeKind kind; (kind = peekOperator(lexer)) != FLY_NODE_KIND_COUNT;) {
    FlyNodeForm form = flyNodeForms[kind];
    if (form.precedence < loosest)
      break;
    if (form.precedence == previous && !flyChains(previous))
      flyRefuse(lexer->alg, "'%s' does not chain; use parentheses", form.tag);
    FlyNode *node = flyStartNode(lexer, kind);
    flyLexerAccept(lexer, form.tag);
    flyAddPart(lexer, node, left);
    flyAddPart(lexer, node, parseInfix(lexer, form.precedence + 1));
    left = node;
    previous = form.precedence;
  }
  return left;
}

static const FlyNode *parseInfix(FlyLexer *lexer, FlyPrecedence loosest) {
  // An operand in parentheses takes two of these calls for one level of the tree.
  checkDepth(lexer, lexer->depth++ / 2);
  flyLexerPeek(lexer);
  const char *start = lexer->next;
  const FlyNode *node = loosest == FLY_BINDS_IF && flyLexerAccept(lexer, "if")
                            ? parseIf(lexer, start)
                            : parseOperators(lexer, loosest);
  --lexer->depth;
  return node;
}

const FlyNode *flyParseExpression(FlyLexer *lexer) { return parseInfix(lexer, FLY_BINDS_IF); }

//===-- Printing --------------------------------------------------------------------------------===

static void printOperand(FlyText *out, const char *before, const FlyNode *node,
                         FlyPrecedence loosest, const char *const *values) {
  bool isBracketed = flyNodeForms[node->kind].precedence < loosest;
  flyTextPut(out, before);
  flyTextPut(out, isBracketed ? "(" : "");
  flyNodePrint(out, node, values);
  flyTextPut(out, isBracketed ? ")" : "");
}

static void printList(FlyText *out, const FlyNode *node, const char *const *values) {
  size_t first = node->kind != FLY_NODE_TUPLE;
  if (first)
    printOperand(out, "", node->parts.items[0], FLY_BINDS_POSTFIX, values);
  flyTextPut(out, node->kind == FLY_NODE_INDEX ? "[" : "(");
  for (size_t i = first; i < node->parts.count; ++i)
    printOperand(out, i > first ? ", " : "", node->parts.items[i], FLY_BINDS_IF, values);
  flyTextPut(out, node->kind == FLY_NODE_INDEX       ? "]"
                  : !first && node->parts.count == 1 ? ",)"
                                                     : ")");
}

void flyNodePrint(FlyText *out, const FlyNode *node, const char *const *values) {
  const FlyNode *const *parts = node->parts.items;
  FlyNodeForm form = flyNodeForms[node->kind];
  switch (node->kind) {
  case FLY_NODE_VALUE:
    return flyTextPut(out, values[node->integer]);
  case FLY_NODE_SYMBOL:
    return flyTextFormat(out, "@%s", node->text);
  case FLY_NODE_WORD:
    return flyTextPut(out, node->text);
  case FLY_NODE_STRING:
    return flyStringPrint(out, node->text);
  case FLY_NODE_INTEGER:
    return flyTextPutInt(out, node->integer);
  case FLY_NODE_REAL:
    return flyTextPut(out, flyRealText(out->arena, node->real));
  case FLY_NODE_STAR:
    return flyTextPut(out, "*");
  case FLY_NODE_TUPLE:
  case FLY_NODE_CALL:
  case FLY_NODE_INDEX:
    return printList(out, node, values);
  case FLY_NODE_IF:
    printOperand(out, "if ", parts[0], FLY_BINDS_IF, values);
    printOperand(out, " then ", parts[1], FLY_BINDS_IF, values);
    return printOperand(out, " else ", parts[2], FLY_BINDS_IF, values);
  case FLY_NODE_NOT:
  case FLY_NODE_NEGATE:
    return printOperand(out, node->kind == FLY_NODE_NOT ? "not " : "-", parts[0], form.precedence,
                        values);
  default:
    printOperand(out, "", parts[0], form.precedence + !flyChains(form.precedence), values);
    flyTextFormat(out, node->kind == FLY_NODE_LAYOUT ? "%s" : " %s ", form.tag);
    return printOperand(out, "", parts[1], form.precedence + 1, values);
  }
}
