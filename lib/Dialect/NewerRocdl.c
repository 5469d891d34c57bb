#include "Dialect/NewerRocdl.h"

#include "Support/Array.h"
#include "Support/Text.h"

#include <ctype.h>
#include <fnmatch.h>

typedef struct Keyword {
  const char *name;
  int value;
} Keyword;

// clang-format off
static const Keyword scheduled[] = {
  {"none", 0}, {"non_mem_non_sideeffect", 1}, {"valu", 2}, {"salu", 4}, {"mfma_wmma", 8},
  {"all_vmem", 0x10}, {"vmem_read", 0x20}, {"vmem_write", 0x40}, {"all_ds", 0x80},
  {"ds_read", 0x100}, {"ds_write", 0x200}, {"transcendental", 0x400}, {"ldsdma", 0x800}, {0}};
static const Keyword laneGroups[] = {
  {"none", 0}, {"bcast_first_32", 1}, {"bcast_second_32", 2}, {"bcast_first_16", 4},
  {"bcast_second_16", 5}, {"neg_a", 1}, {"neg_b", 2}, {"neg_c", 4}, {0}};
static const Keyword modifiers[] = {
  {"fp8_e4m3", 0}, {"fp8_e5m2", 1}, {"fp6_e2m3", 2}, {"fp6_e3m2", 3}, {"fp4_e2m1", 4},
  {"none", 0}, {"neg", 1}, {"abs", 2}, {"neg_abs", 3},
  {"row0", 0}, {"row1", 1}, {"e8", 0}, {"e5m3", 1}, {"e4m3", 2}, {0}};
// clang-format on

// An op is taken as `RESULT = rocdl.NAME ARGUMENTS {ATTRIBUTES} : TYPES loc(...)`. In a spelling:
//
//   $N   argument N, which becomes an i32 constant if it is not a value
//   #N   argument N as a number
//   =N   the arguments from N on, each `key = keyword`, as attributes along with the op's own
//   :N   type N: of the operands if TYPES is a function type, whose result is the last
//   $n $a $t   NAME, {ATTRIBUTES} and TYPES
typedef struct Spelling {
  const char *names; // a pattern
  int arguments;
  int literal; // the argument that is a value in LLVM 22's own spelling; ALWAYS if there is none
  const char *text;
  const Keyword *keywords;
} Spelling;

enum { ALWAYS = -1, MAX_ITEMS = 16 };
#define CALL "llvm.call_intrinsic \"llvm.amdgcn.$n\""
#define BUFFER_LOAD_LDS "rocdl.raw.ptr.buffer.load.lds $0, $1, $2, $3, $4, $5, $6 $a"

// clang-format off
static const Spelling spellings[] = {
  {"sched.barrier",       1, 0, "rocdl.$n #0 $a", scheduled},
  {"sched.group.barrier", 3, 0, "rocdl.$n #0, #1, #2 $a", scheduled},

  {"mfma.scale.*", 9, 3, "rocdl.$n $0, $1, $2, $3, $4, $5, $6, $7, $8 $a "
                         ": (:0, :1, :2, i32, i32, i32, :3, i32, :4) -> :5", modifiers},
  {"mfma.*",   6, 3, "rocdl.$n $0, $1, $2, $3, $4, $5 $a : (:0, :1, :2, i32, i32, i32) -> :3", laneGroups},
  {"smfmac.*", 6, 4, "rocdl.$n $0, $1, $2, $3, $4, $5 $a : (:0, :1, :2, :3, i32, i32) -> :4"},
  {"wmma.*",       4, 3, "rocdl.$n $0, $1, $2 =3 : $t", modifiers},
  {"wmma.scale*", 10, 5, "rocdl.$n $0, $1, $2, $3, $4 =5 : $t", modifiers},
  {"wmma.scale*", 12, 5, "rocdl.$n $0, $1, $2, $3, $4 =5 : $t", modifiers},

  {"raw.*buffer.load",              4, 3, "rocdl.$n $0, $1, $2, $3 $a : $t"},
  {"raw.*buffer.store",             5, 4, "rocdl.$n $0, $1, $2, $3, $4 $a : $t"},
  {"raw.ptr.buffer.atomic.cmpswap", 6, 5, "rocdl.$n $0, $1, $2, $3, $4, $5 $a : $t"},
  {"raw.ptr.buffer.atomic.*",       5, 4, CALL "($0, $1, $2, $3, $4) : ($t, !llvm.ptr<8>, i32, i32, i32) -> $t"},

  // LLVM 22 has no groups of asynchronous transfers. Waiting for all of them is slower, but right.
  {"raw.ptr.buffer.load.lds",       7, 6,      BUFFER_LOAD_LDS},
  {"raw.ptr.buffer.load.async.lds", 7, ALWAYS, BUFFER_LOAD_LDS},
  {"global.load.async.lds",         5, ALWAYS, "rocdl.global.load.lds $0, $1, #2, #3, #4 $a"},
  {"asyncmark",                     0, ALWAYS, "// "},
  {"wait.asyncmark",                1, ALWAYS, "fly_rocdl.wait_async"},
  // The fifth group of the descriptor is reserved.
  {"tensor.*.lds", 6, 5, "rocdl.$n $a $0, $1, $2, $3 cachepolicy #5 : $t"},
  {"global.store.async.from.lds.b*", 4, ALWAYS, CALL "($0, $1, $2, $3) : ($t, i32, i32) -> ()"},

  {"wave.id",                0, ALWAYS, CALL "() : () -> $t"},
  {"cluster.workgroup.id.?", 0, ALWAYS, CALL "() : () -> $t"},
  {"wave.barrier",           0, ALWAYS, CALL "() : () -> ()"},
  {"rsq",                    1, ALWAYS, CALL "($0) : (:0) -> :1"},
};
// clang-format on

typedef struct Items {
  const char *items[MAX_ITEMS];
  int count;
} Items;

typedef struct Statement {
  FlyArena arena;
  unsigned line;
  const char *start, *next; // of a terminated copy of the line
  const char *result, *name, *attributes, *typeText;
  Items arguments, types;
  const char *error;
} Statement;

static const char *trimmed(Statement *s, const char *begin, const char *end) {
  while (begin < end && isspace((unsigned char)*begin))
    ++begin;
  while (begin < end && isspace((unsigned char)end[-1]))
    --end;
  return flyArenaString(&s->arena, begin, (size_t)(end - begin));
}

// The first of these characters that is outside brackets, or else the op's location or the end.
static const char *findOutside(const char *at, const char *stops) {
  char previous = 0;
  for (int depth = 0; *at; previous = *at++) {
    if (depth == 0 && (strchr(stops, *at) || !strncmp(at, " loc(", 5) || !strncmp(at, "//", 2)))
      break;
    depth += !!strchr("([{<", *at) - (strchr(")]}>", *at) && !(*at == '>' && previous == '-'));
  }
  return at;
}

static void split(Statement *s, const char *text, Items *into) {
  for (const char *end; *text && into->count < MAX_ITEMS; text = end + !!*end) {
    end = findOutside(text, ",");
    into->items[into->count++] = trimmed(s, text, end);
  }
}

static void splitTypes(Statement *s) {
  const char *text = s->typeText, *arrow = strstr(text, "->");
  bool listed = arrow && *text == '(';
  split(s, arrow ? trimmed(s, text + listed, listed ? findOutside(text + 1, ")") : arrow) : text,
        &s->types);
  if (arrow)
    split(s, arrow + 2, &s->types);
}

// False if the line does not start with a `rocdl` op.
static bool readStatement(Statement *s) {
  const char *at = s->start + strspn(s->start, " \t");
  if (*at == '%' && strchr(at, '='))
    at = strchr(at, '=') + 1;
  at += strspn(at, " \t");
  if (strncmp(at, "rocdl.", 6) != 0)
    return false;
  s->result = flyArenaString(&s->arena, s->start, (size_t)(at - s->start));
  const char *name = at + 6;
  at = name + strcspn(name, " \t\r:");
  s->name = trimmed(s, name, at);
  // The type of a math op follows its operand, with no colon.
  bool isMath = !strcmp(s->name, "rsq") && *at;
  const char *end = isMath ? findOutside(at + 1, " ") : findOutside(at, "{:");
  split(s, trimmed(s, at, end), &s->arguments);
  at = *end == '{' ? findOutside(end, ":") : end;
  s->attributes = trimmed(s, end, at);
  s->next = findOutside(at, "");
  s->typeText = trimmed(s, at + (*at == ':'), s->next);
  splitTypes(s);
  return true;
}

static bool fits(const Spelling *row, const Statement *s) {
  if (row->arguments != s->arguments.count || fnmatch(row->names, s->name, 0) != 0)
    return false;
  if (row->literal != ALWAYS)
    return !strchr("%", *s->arguments.items[row->literal]);
  // Some spellings drop text, which must not be a result or another op.
  return row->arguments ? !strpbrk(s->arguments.items[row->arguments - 1], " \t")
                        : *s->typeText || !strchr(s->result, '%');
}

static const Spelling *findSpelling(const Statement *s) {
  for (const Spelling *row = spellings; row != spellings + FLY_COUNT(spellings); ++row)
    if (fits(row, s))
      return row;
  return NULL;
}

// A number, which is kept as it is, or keywords joined by `|`.
static const char *numberOf(Statement *s, const char *text, const Keyword *keywords) {
  if (isdigit((unsigned char)*text) || *text == '-')
    return text;
  int value = 0;
  for (bool more = true; more;) {
    const char *end = text + strcspn(text, "|"), *word = trimmed(s, text, end);
    more = *end;
    text = end + more;
    const Keyword *keyword = keywords;
    while (keyword && keyword->name && strcmp(keyword->name, word) != 0)
      ++keyword;
    if (keyword && keyword->name)
      value |= keyword->value;
    else
      s->error = flyFormat(&s->arena, "Fly does not know '%s' in rocdl.%s; write its number", word,
                           s->name);
  }
  return flyFormat(&s->arena, "%d", value);
}

static void putAttributes(Statement *s, const Spelling *row, int first, FlyText *out) {
  for (int i = first; i < s->arguments.count; ++i) {
    const char *pair = s->arguments.items[i], *equals = pair + strcspn(pair, "=");
    const char *key = trimmed(s, pair, equals);
    const char *value = trimmed(s, equals + !!*equals, pair + strlen(pair));
    flyTextFormat(out, "%s%s = %s : %s", i == first ? "{" : ", ", key,
                  numberOf(s, value, row->keywords), strcmp(key, "modC") ? "i32" : "i16");
  }
  flyTextPut(out, *s->attributes ? ", " : "}");
  flyTextPut(out, s->attributes + !!*s->attributes);
}

static const char *respell(Statement *s, const Spelling *row) {
  FlyText constants = {&s->arena}, op = {&s->arena};
  for (const char *c = row->text; *c; ++c) {
    if (!strchr("$#=:", *c) || c[1] == ' ') {
      flyTextAppend(&op, c, 1);
      continue;
    }
    char sigil = *c++;
    int index = *c - '0';
    if (!isdigit((unsigned char)*c)) {
      flyTextPut(&op, *c == 'n' ? s->name : *c == 'a' ? s->attributes : s->typeText);
    } else if (sigil == '=') {
      putAttributes(s, row, index, &op);
    } else if (sigil == ':' && index >= s->types.count) {
      s->error = flyFormat(&s->arena, "rocdl.%s needs all its types on its own line", s->name);
    } else if (sigil == ':') {
      flyTextPut(&op, s->types.items[index]);
    } else if (*s->arguments.items[index] == '%') {
      flyTextPut(&op, s->arguments.items[index]);
    } else {
      const char *number = numberOf(s, s->arguments.items[index], row->keywords);
      const char *name = flyFormat(&s->arena, "%%rocdl.%u.%d", s->line, index);
      if (sigil == '$')
        flyTextFormat(&constants, "%s = arith.constant %s : i32 ", name, number);
      flyTextPut(&op, sigil == '$' ? name : number);
    }
  }
  return flyFormat(&s->arena, "%s%s%s%s", flyTextString(&constants), s->result, flyTextString(&op),
                   s->next);
}

bool flyRespellRocdl(MlirStringRef source, MlirStringCallback onText, void *text,
                     FlyRespellErrorCallback *onError, void *userData) {
  const char *copied = source.data, *end = source.data + source.length;
  bool isBytecode = source.length >= 4 && memcmp(source.data, "ML\xEFR", 4) == 0, failed = false;
  unsigned line = 1;
  for (const char *at = copied, *stop; at < end && !isBytecode && !failed; at = stop + 1, ++line) {
    stop = memchr(at, '\n', (size_t)(end - at));
    stop = stop ? stop : end;
    if (!memmem(at, (size_t)(stop - at), "rocdl.", 6))
      continue;
    Statement s = {.line = line};
    s.start = flyArenaString(&s.arena, at, (size_t)(stop - at));
    const Spelling *row = readStatement(&s) ? findSpelling(&s) : NULL;
    const char *respelled = row ? respell(&s, row) : NULL;
    failed = s.error != NULL;
    if (failed) {
      onError(line, (unsigned)strlen(s.result) + 1, s.error, userData);
    } else if (respelled) {
      onText((MlirStringRef){copied, (size_t)(at - copied)}, text);
      onText((MlirStringRef){respelled, strlen(respelled)}, text);
      copied = stop;
    }
    flyArenaRelease(&s.arena);
  }
  onText((MlirStringRef){copied, (size_t)(end - copied)}, text);
  return !failed;
}
