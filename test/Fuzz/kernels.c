// Generic kernels, through the parser, the printer and the compiler.

#include "Fuzz/Fuzz.h"
#include "Transforms/Specialize/Specializer.h"

static MlirModule parse(MlirContext context, const char *text, size_t size, FlyText *error) {
  return flyModuleCreateParse(context, (MlirStringRef){text, size}, flyStringRef("input"),
                              keepFirstError, error);
}

static const char *print(FlyArena *arena, MlirModule module) {
  FlyText text = {arena};
  mlirOperationPrint(mlirModuleGetOperation(module), flyAppendToText, &text);
  return flyTextString(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  FlyArena arena = {0};
  FlyText error = {&arena};
  MlirContext context = recentContext();
  MlirModule module = parse(context, (const char *)data, size, &error);
  require(mlirModuleIsNull(module) == (error.length != 0), "status and errors disagree", "");
  if (!mlirModuleIsNull(module)) {
    const char *printed = print(&arena, module);
    MlirModule again = parse(context, printed, strlen(printed), &error);
    require(!mlirModuleIsNull(again), "the printed text does not parse", flyTextString(&error));
    require(strcmp(print(&arena, again), printed) == 0, "it prints differently", printed);
    mlirModuleDestroy(again);
    // The verifier's own words would mean that the specializer let something through, unless the
    // message only quotes them from the input.
    static const char *const words[] = {"'arith.", "'vector.", "'scf.", "dominate"};
    const char *message = compileSomehow(&arena, module, size);
    for (size_t i = 0; i < FLY_COUNT(words) && !memmem(data, size, "func.", 5); ++i)
      require(!strstr(message, words[i]) || memmem(data, size, words[i], strlen(words[i])),
              "invalid IR was made", message);
    mlirModuleDestroy(module);
  }
  flyArenaRelease(&arena);
  return 0;
}

static const char *choose(uint64_t *seed, const char *const *options, size_t count) {
  return options[nextRandom(seed) % count];
}

// Each `_` is a smaller expression, and `F` the name of a builtin.
static void putExpression(FlyText *out, uint64_t *seed, int depth) {
  static const char *const leaves[] = {"0",
                                       "1",
                                       "2",
                                       "4",
                                       "8",
                                       "-1",
                                       "64",
                                       "0x7FFFFFFF",
                                       "1 << 62",
                                       "0.5",
                                       "inf",
                                       "*",
                                       "()",
                                       "true",
                                       "i1",
                                       "i8",
                                       "ui8",
                                       "i32",
                                       "i64",
                                       "f16",
                                       "f32",
                                       "f64",
                                       "%n",
                                       "%n",
                                       "%n",
                                       "%x",
                                       "%x",
                                       "%t",
                                       "%t",
                                       "%t",
                                       "%v",
                                       "f8E4M3FN",
                                       "i4",
                                       "\"a\"",
                                       "F",
                                       "f4E2M1FN",
                                       "(%n > 0)",
                                       "%t[*, 1]",
                                       "(4, 2):(1, 4)",
                                       "swizzle(1, 1, 1)",
                                       "get_iter(%t)",
                                       "registers(f16, 8)",
                                       "shared(i8, (4, 4))",
                                       "make_view(%n, 4:1)",
                                       "make_identity_layout((2, 2))",
                                       "atom(\"universal_copy\", 32, f32)",
                                       "atom(\"universal_fma\", 1, 1, 1, f32, f32, f32)"};
  static const char *const forms[] = {"F(_)",
                                      "F(_)",
                                      "F(_, _)",
                                      "F(_, _)",
                                      "F(_, _, _)",
                                      "F(_, _, _, _)",
                                      "_(_)",
                                      "_[_]",
                                      "_[_, _]",
                                      "(_, _)",
                                      "(_,)",
                                      "(_:_)",
                                      "(_ + _)",
                                      "(_ - _)",
                                      "(_ * _)",
                                      "(_ / _)",
                                      "(_ mod _)",
                                      "(_ < _)",
                                      "(_ == _)",
                                      "(_ and _)",
                                      "(_ or _)",
                                      "(_ << _)",
                                      "(_ >> _)",
                                      "(-_)",
                                      "(not _)",
                                      "(if _ then _ else _)",
                                      "(if %n > 0 then _ else _)"};
  const char *form =
      depth ? choose(seed, forms, FLY_COUNT(forms)) : choose(seed, leaves, FLY_COUNT(leaves));
  size_t builtinCount = 1;
  while (flyBuiltins[builtinCount].name)
    ++builtinCount;
  for (const char *c = form; *c; ++c) {
    const char *op = flyWordForOp(&flyOps[nextRandom(seed) % FLY_OP_COUNT]);
    if (*c == '_' && depth)
      putExpression(out, seed, (int)(nextRandom(seed) % (unsigned)depth));
    else if (*c == 'F' && c == form)
      flyTextPut(
          out, op && nextRandom(seed) % 2 ? op : flyBuiltins[nextRandom(seed) % builtinCount].name);
    else
      flyTextAppend(out, c, 1);
  }
}

// Replaces one word or number by an expression, since changed bytes seldom get past the parser.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
  uint64_t state = seed;
  size_t start = size ? nextRandom(&state) % size : 0;
  while (start < size &&
         !(start > 1 && strchr(" ([", data[start - 1]) &&
           (isdigit(data[start]) || (data[start] == '%' && data[start - 1] != '('))))
    ++start;
  if (start == size || nextRandom(&state) % 4 == 0)
    return LLVMFuzzerMutate(data, size, room);
  size_t end = start + 1;
  while (end < size && (isalnum(data[end]) || data[end] == '.'))
    ++end;
  FlyArena arena = {0};
  FlyText changed = {&arena};
  if (nextRandom(&state) % 3) {
    flyTextAppend(&changed, (const char *)data, start);
    putExpression(&changed, &state, (int)(nextRandom(&state) % 3));
    flyTextAppend(&changed, (const char *)data + end, size - end);
  } else {
    flyTextPut(&changed, "fly.kernel @k(%n, %x, %t, %v) { fly.do print(\"{}\", ");
    putExpression(&changed, &state, 1 + (int)(nextRandom(&state) % 3));
    flyTextPut(&changed, ") } fly.entry @e(%n: i32, %x: f32, %t: f32[4, 8], %v: f32[%m]) {"
                         " fly.launch @k(%n, %x, %t, %v) grid 1 block 1 }");
  }
  size = changed.length < room ? changed.length : room;
  memcpy(data, flyTextString(&changed), size);
  flyArenaRelease(&arena);
  return size;
}
