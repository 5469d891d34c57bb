// Where the walk is, its limits, and how it fails.

#include "Transforms/Specialize/Specializer.h"

#include <mlir-c/Diagnostics.h>

enum { MAX_STEPS = 1 << 22, MAX_OPS = 1 << 20, MAX_NESTING = 2048, LONGEST_SITE_TEXT = 600 };

void flyGoTo(FlySpecializer *s, FlySite site) {
  s->site = site;
  s->m.builder.location = site.location;
}

MlirLocation flyWithinCallers(FlySpecializer *s, MlirLocation location) {
  return s->frame.caller.ptr ? mlirLocationCallSiteGet(location, s->frame.caller) : location;
}

void flyGoToNode(FlySpecializer *s, const FlyNode *node, FlyTerms operands) {
  flyGoTo(s, (FlySite){flyWithinCallers(s, node->location), node->kind, operands});
}

const char *flySiteText(FlySpecializer *s) {
  FlyText text = {&s->m.arena};
  FlyTerms operands = s->site.operands;
  FlyNodeKind kind = s->site.kind;
  if (operands.count && (kind == FLY_NODE_CALL || kind == FLY_NODE_INDEX)) {
    flyTermPrint(&text, operands.items[0]);
    flyTextPut(&text, kind == FLY_NODE_CALL ? "(" : "[");
    flyTermsPrint(&text, flyTermsFrom(operands, 1));
    flyTextPut(&text, kind == FLY_NODE_CALL ? ")" : "]");
  } else {
    const char *between = kind >= FLY_NODE_OR   ? flyNodeForms[kind].tag
                          : kind == FLY_NODE_IF ? "else"
                                                : "=";
    flyTextPut(&text, kind == FLY_NODE_NOT ? "not " : kind == FLY_NODE_NEGATE ? "-" : "");
    for (size_t i = 0; i < operands.count; ++i) {
      if (i)
        flyTextFormat(&text, " %s ", between);
      flyTermPrint(&text, operands.items[i]);
    }
  }
  if (text.length > LONGEST_SITE_TEXT)
    return flyFormat(&s->m.arena, "%.*s...", LONGEST_SITE_TEXT, text.data);
  return operands.count ? flyTextString(&text) : "";
}

void flyFail(FlySpecializer *s, const char *format, ...) {
  FlyText message = {&s->m.arena};
  FLY_FORMAT_ARGUMENTS(&message, format);
  if (s->site.operands.count)
    flyTextFormat(&message, " (in %s)", flySiteText(s));
  mlirEmitError(s->site.location, flyTextString(&message));
  longjmp(s->failure, 1);
}

void flyFailKind(FlySpecializer *s, const char *what, const char *kind, const FlyTerm *t) {
  flyFail(s, "%s must be %s, not %.*s", what, kind, LONGEST_SITE_TEXT, flyTermText(&s->m.arena, t));
}

void flyCheck(FlySpecializer *s) {
  if (s->m.alg.error)
    flyFail(s, "%s", s->m.alg.error);
}

void flyCharge(FlySpecializer *s, int64_t steps) {
  s->steps += (size_t)steps;
  if (s->steps > MAX_STEPS)
    flyFail(s, "unrolling and inlining take more than the limit of %d steps", MAX_STEPS);
  if (s->m.builder.created > MAX_OPS)
    flyFail(s, "unrolling and inlining make more than the limit of %d ops", MAX_OPS);
}

void flyNest(FlySpecializer *s) {
  if (++s->nesting > MAX_NESTING)
    flyFail(s, "expressions and bodies may nest %d deep at most, through all calls", MAX_NESTING);
}

void flyRequireDevice(FlySpecializer *s, const char *what) {
  if (s->side != FLY_ON_DEVICE)
    flyFail(s, "only a kernel can %s, and this is %s", what,
            s->side == FLY_ON_HOST ? "the host" : "a parameter");
}
