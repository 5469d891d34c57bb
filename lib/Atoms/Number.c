#include "Atoms/Number.h"

static const struct {
  const char *name; // for an integer, what comes before its width
  unsigned bits;
} kinds[FLY_NUMBER_KIND_COUNT] = {
    [FLY_NO_NUMBER] = {"none"},
    [FLY_SIGNLESS] = {"i"},
    [FLY_SIGNED] = {"si"},
    [FLY_UNSIGNED] = {"ui"},
    [FLY_F64] = {"f64", 64},
    [FLY_F32] = {"f32", 32},
    [FLY_F16] = {"f16", 16},
    [FLY_BF16] = {"bf16", 16},
    [FLY_F8E4M3FN] = {"f8E4M3FN", 8},
    [FLY_F8E5M2] = {"f8E5M2", 8},
    [FLY_F8E4M3FNUZ] = {"f8E4M3FNUZ", 8},
    [FLY_F8E5M2FNUZ] = {"f8E5M2FNUZ", 8},
    [FLY_F8E4M3] = {"f8E4M3", 8},
    [FLY_F8E3M4] = {"f8E3M4", 8},
    [FLY_F8E4M3B11FNUZ] = {"f8E4M3B11FNUZ", 8},
    [FLY_F8E8M0FNU] = {"f8E8M0FNU", 8},
    [FLY_F6E2M3FN] = {"f6E2M3FN", 6},
    [FLY_F6E3M2FN] = {"f6E3M2FN", 6},
    [FLY_F4E2M1FN] = {"f4E2M1FN", 4},
};

FlyNumber flyFloatNumber(FlyNumberKind kind) { return (FlyNumber){kind, kinds[kind].bits, 0}; }

FlyNumber flyParseScalar(FlyParser *p) {
  flyParserPeek(p);
  const char *start = p->next, *word = flyParseWord(p);
  for (FlyNumberKind kind = FLY_SIGNLESS; kind < FLY_NUMBER_KIND_COUNT; ++kind) {
    size_t length = strlen(kinds[kind].name);
    if (strncmp(word, kinds[kind].name, length) != 0)
      continue;
    const char *rest = word + length;
    if (kinds[kind].bits && !*rest)
      return flyFloatNumber(kind);
    if (!kinds[kind].bits && *rest && !rest[strspn(rest, "0123456789")]) {
      p->next = start + length;
      return (FlyNumber){
          kind, (unsigned)flyParseIntBetween(p, 1, FLY_MAX_INTEGER_BITS, "an integer's width")};
    }
  }
  if (*word) {
    p->next = start;
    flyRefuse(p->alg, "expected an integer or float type, found '%s'", word);
  }
  flyParserExpected(p, "an integer or float type");
  return flyIntNumber(8);
}

FlyNumber flyParseNumber(FlyParser *p) {
  if (!flyParserAccept(p, "vector"))
    return flyParseScalar(p);
  flyParserExpect(p, "<");
  int64_t lanes = flyParseIntBetween(p, 1, FLY_MAX_LANES, "a vector's length");
  if (flyParserPeek(p) == 'x')
    ++p->next;
  else
    flyParserExpected(p, "'x'");
  FlyNumber vector = flyVectorOf(flyParseScalar(p), lanes);
  flyParserExpect(p, ">");
  return vector;
}

void flyNumberPrint(FlyText *out, FlyNumber n) {
  if (n.lanes)
    flyTextFormat(out, "vector<%ux", n.lanes);
  flyTextPut(out, kinds[n.kind].name);
  if (!flyIsFloat(n))
    flyTextPutInt(out, n.bits);
  if (n.lanes)
    flyTextPut(out, ">");
}

const char *flyNumberText(FlyArena *arena, FlyNumber n) {
  FlyText text = {arena};
  flyNumberPrint(&text, n);
  return flyTextString(&text);
}
