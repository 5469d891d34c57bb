// What `@symbols` and words stand for. A parameter is evaluated when it is first used.

#include "Support/Spelling.h"
#include "Transforms/Specialize/Modules.h"
#include "Transforms/Specialize/Specializer.h"

#include <math.h>

typedef struct Symbol {
  MlirOperation op;
  const FlyTerm *term;
  bool isBeingEvaluated;
} Symbol;

static FlyKey keyOf(FlySpecializer *s, const char *name) {
  return flyPointerKey(flyStringAttr(&s->m.builder, name).ptr);
}

static void define(FlySpecializer *s, const char *name, Symbol symbol) {
  flyMapSet(&s->m.arena, &s->symbols, keyOf(s, name),
            flyArenaCopy(&s->m.arena, &symbol, sizeof symbol));
}

void flyCollectSymbols(FlySpecializer *s) {
  define(s, "target",
         (Symbol){.term = flyKeepTerm(s, (FlyTerm){FLY_TERM_STRING, .text = s->chip->name})});
  define(s, "wave_size", (Symbol){.term = flyIntegerTerm(s, s->chip->waveSize)});
  FLY_FOR_EACH_OP (op, flyBodyOf(s->source)) {
    const char *name = flySymbolOf(op);
    if (!name || (flyStatementKindOf(op) == FLY_NOT_GENERIC && !flyOpIs(op, "func.func")))
      continue;
    flyGoTo(s, (FlySite){mlirOperationGetLocation(op)});
    if (flyMapGet(&s->symbols, keyOf(s, name)))
      flyFail(s, "@%s is given by the compiler, and cannot be defined", name);
    define(s, name, (Symbol){op});
  }
}

static const FlyTerm *evaluateParameter(FlySpecializer *s, Symbol *symbol, const char *name) {
  if (symbol->isBeingEvaluated)
    flyFail(s, "the parameter @%s depends on itself", name);
  symbol->isBeingEvaluated = true;
  FlyFrame frame = s->frame;
  FlySite site = s->site;
  FlySide side = s->side;
  MlirBlock block = s->m.builder.block;
  size_t created = s->m.builder.created;
  s->frame = (FlyFrame){++s->frames, frame.depth, site.location, flyStatementOf(s, symbol->op)};
  s->side = FLY_IN_PARAMETER;
  flyInsertAtEnd(&s->m.builder, s->scratch);

  const FlyTerm *t = flyEvaluate(s, s->frame.statement->trees[0]);
  flyGoToNode(s, s->frame.statement->trees[0], (FlyTerms){0});
  if (!flyTermIsStatic(t))
    flyFailKind(s, "a parameter", "static", t);
  if (s->m.builder.created != created)
    flyFail(s, "a parameter cannot use variables or have effects");

  flyInsertAtEnd(&s->m.builder, block);
  s->side = side;
  s->frame = frame;
  flyGoTo(s, site);
  return t;
}

const FlyTerm *flySymbolNamed(FlySpecializer *s, const char *name) {
  Symbol *symbol = flyMapGet(&s->symbols, keyOf(s, name));
  if (!symbol) {
    FlySpelling spelling = {name};
    flySpellingOffer(&spelling, "target");
    flySpellingOffer(&spelling, "wave_size");
    FLY_FOR_EACH_OP (op, flyBodyOf(s->source))
      if (flySymbolOf(op))
        flySpellingOffer(&spelling, flySymbolOf(op));
    flyFail(s, "@%s is not defined%s", name, flySpellingHint(&s->m.arena, &spelling, "@"));
  }
  if (!symbol->term)
    symbol->term = flyStatementKindOf(symbol->op) == FLY_PARAM
                       ? evaluateParameter(s, symbol, name)
                       : flyKeepTerm(s, (FlyTerm){FLY_TERM_FUNCTION,
                                                  .text = flyFormat(&s->m.arena, "@%s", name),
                                                  .definition = symbol->op});
  return symbol->term;
}

static _Noreturn void failUnknownWord(FlySpecializer *s, const char *word) {
  if (flyMapGet(&s->symbols, keyOf(s, word)))
    flyFail(s, "'%s' is not a builtin; did you mean '@%s'?", word, word);
  FlySpelling spelling = {word};
  for (const FlyBuiltin *builtin = flyBuiltins; builtin->name; ++builtin)
    flySpellingOffer(&spelling, builtin->name);
  for (const FlyOpInfo *op = flyOps; op != flyOps + FLY_OP_COUNT; ++op)
    if (flyWordForOp(op))
      flySpellingOffer(&spelling, flyWordForOp(op));
  for (FlyNumberKind kind = FLY_F64; kind < FLY_NUMBER_KIND_COUNT; ++kind)
    flySpellingOffer(&spelling, flyNumberText(&s->m.arena, flyFloatNumber(kind)));
  flyFail(s, "'%s' is not a builtin or a type%s", word,
          flySpellingHint(&s->m.arena, &spelling, ""));
}

const FlyTerm *flyWordNamed(FlySpecializer *s, const char *word) {
  if (strcmp(word, "true") == 0 || strcmp(word, "false") == 0)
    return flyBooleanTerm(s, *word == 't');
  if (strcmp(word, "inf") == 0)
    return flyRealTerm(s, INFINITY);
  for (const FlyBuiltin *builtin = flyBuiltins; builtin->name; ++builtin)
    if (strcmp(word, builtin->name) == 0)
      return flyKeepTerm(s, (FlyTerm){FLY_TERM_FUNCTION, .text = word, .builtin = builtin});
  for (const FlyOpInfo *op = flyOps; op != flyOps + FLY_OP_COUNT; ++op)
    if (flyWordForOp(op) && strcmp(word, flyWordForOp(op)) == 0)
      return flyKeepTerm(s, (FlyTerm){FLY_TERM_FUNCTION, .text = word, .op = op});
  FlyAlgebra reading = {&s->m.arena};
  FlyParser parser = {&reading, word, word + strlen(word)};
  FlyNumber type = flyParseScalar(&parser);
  flyParserExpectEnd(&parser);
  if (reading.error)
    failUnknownWord(s, word);
  if (type.bits > 64 || (type.bits == 64 && type.kind == FLY_UNSIGNED) ||
      (type.bits == 1 && type.kind != FLY_SIGNLESS))
    flyFail(s, "the values of '%s' do not fit the integers here, which are signed and have 64 bits",
            word);
  return flyTypeTerm(s, type);
}
