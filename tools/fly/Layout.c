// `fly layout`.

#include "CAPI/Reporter.h"
#include "Common/Files.h"
#include "Dialect/Bridge.h"
#include "Transforms/Specialize/Modules.h"
#include "fly/Commands.h"
#include "fly/Picture.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct Job {
  FlyArena *arena;
  const char *target, *svg, *type, *access, *operand, *colour;
  bool writes;
  MlirContext context;
} Job;

// The expression is given to the compiler as a parameter's value, but is no such thing to the user.
static void printDiagnostic(MlirDiagnosticSeverity severity, MlirStringRef file, unsigned line,
                            unsigned column, MlirStringRef message, void *name) {
  bool isOwn = mlirStringRefEqual(file, flyStringRef("-D expression"));
  if (file.length || severity != MlirDiagnosticNote)
    flyPrintDiagnostic(severity, isOwn ? flyStringRef(name) : file, line, column, message, NULL);
}

// A type's text if the value has one, or else how the language prints it. Null after an error.
static const char *evaluate(const Job *job, const char *expression, const char *name) {
  static const char prelude[] = "fly.import \"common/tiles.mlir\" fly.param @expression = 0";
  // As Fly prints them.
  if (*expression == '!')
    return expression;
  if (strncmp(expression, "S<", 2) == 0)
    return flyFormat(job->arena, "!fly.%s<%s>",
                     strchr(expression, ':') ? "composed_layout" : "swizzle", expression);
  MlirModule module = flyModuleCreateParse(job->context, flyStringRef(prelude), flyStringRef(""),
                                           printDiagnostic, (void *)name);
  FlyReporter reporter;
  flyReporterStart(&reporter, job->context, printDiagnostic, (void *)name);
  FlyText text = {job->arena};
  bool ok = flyDefineParameter(mlirModuleGetOperation(module), flyStringRef("expression"),
                               flyStringRef(expression)) &&
            flyPrintParameter(mlirModuleGetOperation(module), job->target, "expression", &text);
  flyReporterEnd(&reporter);
  mlirModuleDestroy(module);
  return ok ? flyTextString(&text) : NULL;
}

static const FlyValue *readValue(FlyAlgebra *alg, const char *text) {
  static const FlyValue other = {FLY_FOREIGN};
  if (*text != '!')
    return &other;
  FlyParser parser = {alg, text, text + strlen(text)};
  const FlyValue *v = flyParseType(&parser);
  flyParserExpectEnd(&parser);
  if (!alg->error && !v->op && !flyValueIsStatic(v))
    flyRefuse(alg, "only a static value can be drawn");
  return alg->error ? &other : v;
}

static FlyPictures explainBanks(const Job *job, FlyAlgebra *alg, const FlyValue *v,
                                const char *accessText, FlyText *out) {
  FlyParser parser = {alg, job->type, job->type + strlen(job->type)};
  FlyBankQuestion question = {flyChipFind(job->target, strlen(job->target)), v->function,
                              .element = flyParseScalar(&parser), .writes = job->writes};
  flyParserExpectEnd(&parser);
  if (v->kind != FLY_LAYOUT && v->kind != FLY_COMPOSED_LAYOUT)
    flyRefuse(alg, "--type goes with a layout");
  if (accessText) {
    question.access = readValue(alg, accessText);
    FlyKind kind = question.access->kind;
    if (kind != FLY_TILED_COPY && kind != FLY_MMA_ATOM && kind != FLY_TILED_MMA)
      flyRefuse(alg, "--access takes a tiled copy, a matrix atom or a tiled MMA");
    question.side = kind == FLY_TILED_COPY ? job->writes : job->operand ? *job->operand - 'a' : 0;
  }
  return alg->error ? (FlyPictures){0} : flyExplainBanks(alg, question, out);
}

static bool show(const Job *job, const char *text, const char *accessText) {
  FlyAlgebra alg = {job->arena};
  FlyText out = {job->arena}, verdict = {job->arena}, svg = {job->arena};
  const FlyValue *v = readValue(&alg, text);
  bool isFunction = v->function && !v->op && !v->tuple;
  flyTextFormat(&out, "%s\n", isFunction ? flyFunctionText(job->arena, v->function) : text);
  bool isRead = !alg.error;
  FlyPictures pictures =
      job->type ? explainBanks(job, &alg, v, accessText, &verdict) : flyPicturesOf(&alg, v);
  if (job->svg && !pictures.count)
    flyRefuse(&alg, "%s has no picture", text);
  // A value that is too large to draw is still worth printing.
  bool isFatal = alg.error && (!isRead || job->svg || job->type);
  if (alg.error)
    fprintf(stderr, "<expression>:1:1: %s: %s\n", isFatal ? "error" : "warning", alg.error);
  if (isFatal)
    return false;

  bool hasColour = job->colour ? strcmp(job->colour, "always") == 0
                               : isatty(STDOUT_FILENO) && !getenv("NO_COLOR");
  for (size_t i = 0; !job->svg && i < pictures.count; ++i) {
    if (i || !isFunction || v->kind == FLY_SWIZZLE)
      flyTextFormat(&out, "\n%s\n", pictures.items[i].title);
    flyDrawText(&out, pictures.items[i], hasColour);
  }
  flyTextPut(&out, flyTextString(&verdict));
  if (job->svg)
    flyDrawSvg(&svg, pictures);
  return (!job->svg || flyWriteFile(job->svg, flyStringRef(svg.data))) &&
         ((job->svg && strcmp(job->svg, "-") == 0) || flyWriteFile("-", flyStringRef(out.data)));
}

static const char *findMisuse(const Job *job, size_t expressions) {
  if (expressions != 1)
    return "one expression is needed, in quotes";
  if (!flyChipFind(job->target, strlen(job->target)))
    return flyUnknownChipMessage(job->arena, job->target);
  if (job->colour && strcmp(job->colour, "always") != 0 && strcmp(job->colour, "never") != 0)
    return "--color takes always or never";
  if (job->operand && (!job->access || !strchr("abc", *job->operand) || job->operand[1]))
    return "--operand takes a, b or c, and goes with --access";
  return !job->type && (job->access || job->writes) ? "--access and --write go with --type" : NULL;
}

static FlyExit runLayout(FlyArena *arena, int argc, char **argv) {
  Job job = {arena};
  FlyWords words = {0};
  const FlyOption options[] = {
      {"--target", .value = &job.target},   {"--svg", .value = &job.svg},
      {"--type", .value = &job.type},       {"--access", .value = &job.access},
      {"--operand", .value = &job.operand}, {"--write", &job.writes},
      {"--color", .value = &job.colour},    {0}};
  if (!flyParseArguments(arena, argc, argv, options, &words, NULL))
    return FLY_EXIT_BAD_USAGE;
  job.target = job.target ? job.target : flyChips[0].name;
  const char *misuse = findMisuse(&job, words.count);
  if (misuse)
    return flyUsageError("%s", misuse);
  job.context = flyContextCreate();
  const char *text = evaluate(&job, words.items[0], "<expression>");
  const char *access = text && job.access ? evaluate(&job, job.access, "<access>") : NULL;
  mlirContextDestroy(job.context);
  return text && (access || !job.access) && show(&job, text, access) ? FLY_EXIT_SUCCESS
                                                                     : FLY_EXIT_BAD_INPUT;
}

const FlyCommand flyLayoutCommand = {
    "layout", "Evaluate and draw a layout, a swizzle or an atom",
    "Usage: fly layout 'EXPR' [--svg OUT] [--type T [--access 'EXPR']] [--target CHIP]\n\n"
    "Evaluates a static expression of the kernel language, such as\n"
    "'logical_divide((4, 8):(8, 1), (2, 4))' or '@mma_16x16(f16)', and draws the result.\n\n"
    "  --svg OUT       draw into this file instead of the terminal\n"
    "  --color WHEN    always or never; by default on a terminal, unless NO_COLOR is set\n"
    "  --target CHIP   for atoms and banks; gfx942 by default\n"
    "  --type T        count the LDS bank conflicts of an access to elements of this type, and\n"
    "                  suggest a swizzle. Mode 0 of the layout is the thread, unless\n"
    "  --access EXPR   gives a tiled copy or a matrix atom, which then accesses the layout\n"
    "  --operand X     which operand of a matrix atom: a (the default), b or c\n"
    "  --write         the access is a write\n",
    runLayout};
