// The type parser and the ops' rules, without MLIR. The input is an op's name and then types. Every
// type that is read or inferred must print as text that reads back the same.

#include "Fuzz/Fuzz.h"

static void requireRoundTrip(FlyArena *arena, const FlyValue *v) {
  if (!flyIsFlyValue(v) || v->address.space == FLY_OTHER_SPACE)
    return;
  const char *text = flyValueText(arena, v);
  FlyAlgebra alg = {arena};
  FlyParser parser = {&alg, text, text + strlen(text)};
  const FlyValue *again = flyParseType(&parser);
  flyParserExpectEnd(&parser);
  require(!alg.error && flyValueSame(v, again), "no round trip", text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  FlyArena arena = {0};
  FlyAlgebra alg = {&arena};
  FlyParser parser = {&alg, (const char *)data, (const char *)data + size};
  const char *name = flyParseWord(&parser);
  FlyCall call = {&alg, flyOpFind(name, strlen(name))};
  for (int i = 0; i < 2 && flyParserAccept(&parser, "="); ++i) {
    int32_t *number = FLY_NEW(&arena, int32_t);
    *number = (int32_t)flyParseInt(&parser);
    call.attributes[i] = (FlyAttribute){true, *number, {number, 1}};
  }
  while (flyParserPeek(&parser)) {
    const FlyValue *v = flyParserPeek(&parser) == '!'
                            ? flyParseType(&parser)
                            : flyNumberValue(&alg, flyParseNumber(&parser));
    if (!alg.error)
      requireRoundTrip(&arena, v);
    FLY_PUSH(&arena, call.operands, v);
  }
  alg.alternative = call.op && (call.op->flags & FLY_OP_HAS_ALTERNATIVE) && size % 2;
  if (call.op && !alg.error && flyCallInfer(&call))
    FLY_FOR_EACH (result, call.results)
      requireRoundTrip(&arena, *result);
  flyArenaRelease(&arena);
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
  return mutateNumber(data, size, room, seed);
}
