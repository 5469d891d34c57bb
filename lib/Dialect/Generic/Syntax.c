// Parsing and printing the generic ops. The text is read here first; MLIR's parser then catches up
// with it, resolving the values on its way, and parses the bodies.

#include "Dialect/Generic/Hooks.h"
#include "Dialect/Generic/Statement.h"

#include <mlir-c/BuiltinAttributes.h>

typedef struct Parser {
  FlyOpParser *mlir;
  MlirContext context;
  FlyLexer lexer;
  FLY_ARRAY(FlyMention) arguments;
  size_t mentionsPassed, argumentsPassed;
  FLY_ARRAY(MlirAttribute) trees;
} Parser;

static MlirLocation locate(void *parser, const char *at) { return flyShimLocationAt(parser, at); }

static bool pass(Parser *p, FlyMention mention, bool isArgument) {
  return flyShimSkipTo(p->mlir, mention.at) && flyShimParseValue(p->mlir, isArgument);
}

// Arguments stand before any operand.
static bool catchUp(Parser *p) {
  bool ok = !p->lexer.alg->error;
  while (ok && p->argumentsPassed < p->arguments.count)
    ok = pass(p, p->arguments.items[p->argumentsPassed++], true);
  while (ok && p->mentionsPassed < p->lexer.mentions.count)
    ok = pass(p, p->lexer.mentions.items[p->mentionsPassed++], false);
  // With --split-input-file, MLIR's part of the text may end within a gap.
  const FlyLexer *lexer = &p->lexer;
  return ok && flyShimSkipTo(p->mlir, lexer->next == lexer->gapEnd ? lexer->gapStart : lexer->next);
}

static void takeMentionsAsArguments(Parser *p) {
  FLY_FOR_EACH (mention, p->lexer.mentions)
    FLY_PUSH(p->lexer.alg->arena, p->arguments, *mention);
  p->lexer.mentions.count = 0;
}

static const FlyNode *parseArgument(FlyLexer *lexer) {
  FlyNode *value = flyStartNode(lexer, FLY_NODE_VALUE);
  if (flyLexerPeek(lexer) == '%')
    value->integer = flyLexValue(lexer);
  else
    flyLexerExpected(lexer, "a name that starts with '%'");
  return value;
}

static const FlyNode *parseTypedArgument(FlyLexer *lexer, const FlyNode *earlier) {
  FlyNode *argument = flyStartNode(lexer, FLY_NODE_TUPLE);
  const char *start = lexer->next;
  const FlyNode *value = parseArgument(lexer);
  FLY_FOR_EACH (other, earlier->parts)
    if (!lexer->alg->error && (*other)->parts.items[0]->integer == value->integer) {
      lexer->next = start;
      flyRefuse(lexer->alg, "two arguments have this name");
    }
  flyAddPart(lexer, argument, value);
  flyLexerExpect(lexer, ":");
  flyAddPart(lexer, argument, flyParseExpression(lexer));
  if (flyLexerAccept(lexer, "align"))
    flyAddPart(lexer, argument, flyParseExpression(lexer));
  return argument;
}

static const FlyNode *parseArguments(Parser *p, bool areTyped) {
  FlyLexer *lexer = &p->lexer;
  FlyNode *list = flyStartNode(lexer, FLY_NODE_TUPLE);
  lexer->sharesNames = areTyped;
  flyLexerExpect(lexer, "(");
  while (!flyLexerAccept(lexer, ")") && !lexer->alg->error) {
    flyAddPart(lexer, list, areTyped ? parseTypedArgument(lexer, list) : parseArgument(lexer));
    if (!areTyped && flyLexerPeek(lexer) == ':')
      flyRefuse(lexer->alg, "only the arguments of a fly.entry have types");
    if (!flyLexerAccept(lexer, ",") && flyLexerPeek(lexer) != ')')
      flyLexerExpected(lexer, "',' or ')'");
  }
  takeMentionsAsArguments(p);
  return list;
}

static const FlyNode *parseTree(Parser *p, FlyClauseKind kind) {
  if (kind == FLY_TYPED_ARGUMENTS_CLAUSE)
    return parseArguments(p, true);
  flyLexerPeek(&p->lexer);
  const char *start = p->lexer.next;
  const FlyNode *tree = flyParseExpression(&p->lexer);
  bool isString = kind == FLY_STRING_CLAUSE;
  if (!p->lexer.alg->error && kind != FLY_EXPRESSION_CLAUSE &&
      tree->kind != (isString ? FLY_NODE_STRING : FLY_NODE_CALL)) {
    p->lexer.next = start;
    flyLexerExpected(&p->lexer, isString ? "a string" : "a kernel and its arguments");
  }
  return tree;
}

static bool parseBody(Parser *p, bool isPresent) {
  if (isPresent && flyLexerPeek(&p->lexer) != '{')
    return flyLexerExpected(&p->lexer, "'{'");
  if (!catchUp(p) || !flyShimParseBody(p->mlir, isPresent))
    return false;
  p->lexer.next = flyShimNextToken(p->mlir);
  return true;
}

static bool parseClause(Parser *p, const FlyClause *clause) {
  FlyLexer *lexer = &p->lexer;
  FlyArena *arena = lexer->alg->arena;
  bool isPresent = !clause->keyword ||
                   (clause->isOptional ? flyLexerAccept : flyLexerExpect)(lexer, clause->keyword);
  if (clause->kind == FLY_BODY_CLAUSE)
    return parseBody(p, isPresent);
  if (flyHasTree(clause)) {
    const FlyNode *tree = isPresent ? parseTree(p, clause->kind) : NULL;
    FLY_PUSH(arena, p->trees,
             tree && !lexer->alg->error ? flyAttributeOfNode(arena, p->context, tree)
                                        : mlirUnitAttrGet(p->context));
  } else if (clause->kind == FLY_NAME_CLAUSE && flyLexerExpect(lexer, "@")) {
    flyShimAddAttribute(p->mlir, "sym_name",
                        mlirStringAttrGet(p->context, flyStringRef(flyLexWord(lexer))));
  } else if (clause->kind == FLY_ARGUMENT_CLAUSE) {
    parseArgument(lexer);
    takeMentionsAsArguments(p);
  } else if (clause->kind == FLY_ARGUMENTS_CLAUSE) {
    parseArguments(p, false);
  } else if (clause->kind == FLY_FLAG_CLAUSE && isPresent) {
    flyShimAddAttribute(p->mlir, clause->keyword, mlirUnitAttrGet(p->context));
  }
  return !lexer->alg->error;
}

bool flyHookParseStatement(FlyOpParser *parser, MlirContext context, MlirStringRef opName,
                           intptr_t resultCount, const MlirStringRef *resultNames) {
  FlyArena arena = {0};
  FlyAlgebra alg = {&arena};
  Parser p = {parser, context, {&alg, flyShimNextToken(parser), locate, parser}};
  bool ok = true;
  for (const FlyClause *clause = flyStatementForms[flyStatementKindNamed(opName)].clauses;
       ok && clause->kind; ++clause)
    ok = parseClause(&p, clause);
  ok = ok && catchUp(&p);
  if (alg.error)
    flyShimParseError(parser, p.lexer.next, alg.error);

  FLY_ARRAY(MlirAttribute) names = {0};
  for (intptr_t i = 0; i < resultCount; ++i)
    FLY_PUSH(&arena, names, mlirStringAttrGet(context, resultNames[i]));
  FLY_FOR_EACH (argument, p.arguments)
    FLY_PUSH(&arena, names, mlirStringAttrGet(context, flyStringRef(argument->name)));
  flyShimAddAttribute(parser, "names",
                      mlirArrayAttrGet(context, (intptr_t)names.count, names.items));
  flyShimAddAttribute(parser, "expressions",
                      mlirArrayAttrGet(context, (intptr_t)p.trees.count, p.trees.items));
  flyArenaRelease(&arena);
  return ok;
}

//===-- Printing --------------------------------------------------------------------------------===

typedef FLY_ARRAY(const char *) Names;

typedef struct Printer {
  FlyOpPrinter *mlir;
  FlyText text; // what is not printed yet
  FlyStatement statement;
  Names operands, arguments;
  intptr_t treesPrinted, bodiesPrinted;
} Printer;

static void addName(Printer *p, Names *names, MlirValue value) {
  FlyText name = {p->text.arena};
  flyShimValueName(p->mlir, value, flyAppendToText, &name);
  FLY_PUSH(name.arena, *names, flyTextString(&name));
}

static void printArguments(Printer *p, const FlyNode *typed) {
  static const char *const separators[] = {"", ": ", " align "};
  flyTextPut(&p->text, "(");
  for (size_t i = 0; i < (typed ? typed->parts.count : p->arguments.count); ++i) {
    flyTextPut(&p->text, i ? ", " : "");
    flyTextPut(&p->text, typed ? "" : p->arguments.items[i]);
    for (size_t j = 0; typed && j < FLY_COUNT(separators) && j < typed->parts.items[i]->parts.count;
         ++j) {
      flyTextPut(&p->text, separators[j]);
      flyNodePrint(&p->text, typed->parts.items[i]->parts.items[j], p->arguments.items);
    }
  }
  flyTextPut(&p->text, ")");
}

static void flush(Printer *p) {
  flyShimPrintText(p->mlir, flyTextString(&p->text));
  p->text = (FlyText){p->text.arena};
}

static void printClause(Printer *p, const FlyClause *clause) {
  MlirOperation op = p->statement.op;
  const FlyNode *tree = flyHasTree(clause) ? p->statement.trees[p->treesPrinted++] : NULL;
  MlirRegion body = clause->kind == FLY_BODY_CLAUSE ? mlirOperationGetRegion(op, p->bodiesPrinted++)
                                                    : (MlirRegion){0};
  if (clause->kind == FLY_ARGUMENTS_CLAUSE || clause->kind == FLY_TYPED_ARGUMENTS_CLAUSE)
    return printArguments(p, tree);
  if (clause->isOptional && !tree && !(body.ptr && mlirRegionGetFirstBlock(body).ptr) &&
      !mlirOperationGetAttributeByName(op, flyStringRef(clause->keyword)).ptr)
    return;
  if (clause->keyword)
    flyTextFormat(&p->text, *clause->keyword == ',' ? "%s" : " %s", clause->keyword);
  flyTextPut(&p->text, clause->kind == FLY_FLAG_CLAUSE ? "" : " ");
  if (tree) {
    flyNodePrint(&p->text, tree, p->operands.items);
  } else if (body.ptr) {
    flush(p);
    flyShimPrintBody(p->mlir, body);
  } else if (clause->kind == FLY_NAME_CLAUSE) {
    mlirAttributePrint(
        mlirFlatSymbolRefAttrGet(
            mlirOperationGetContext(op),
            mlirStringAttrGetValue(mlirOperationGetAttributeByName(op, flyStringRef("sym_name")))),
        flyAppendToText, &p->text);
  } else if (clause->kind == FLY_ARGUMENT_CLAUSE && p->arguments.count) {
    flyTextPut(&p->text, p->arguments.items[0]);
  }
}

void flyHookPrintStatement(FlyOpPrinter *printer, MlirOperation op) {
  FlyArena arena = {0};
  Printer p = {printer, {&arena}};
  flyReadStatement(&arena, op, &p.statement);
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i)
    addName(&p, &p.operands, mlirOperationGetOperand(op, i));
  MlirBlock body = mlirOperationGetNumRegions(op)
                       ? mlirRegionGetFirstBlock(mlirOperationGetRegion(op, 0))
                       : (MlirBlock){0};
  for (intptr_t i = 0; body.ptr && i < mlirBlockGetNumArguments(body); ++i)
    addName(&p, &p.arguments, mlirBlockGetArgument(body, i));
  for (const FlyClause *clause = flyStatementForms[p.statement.kind].clauses; clause->kind;
       ++clause)
    printClause(&p, clause);
  flush(&p);
  flyArenaRelease(&arena);
}
