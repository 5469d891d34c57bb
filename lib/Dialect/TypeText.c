// The text of Fly's types and attributes. What is printed here is also the key that MLIR uniques
// them by, so equal types must print alike.

#include "Dialect/Value.h"

#include <ctype.h>

static const char *const typeNames[] = {
    [FLY_INT_TUPLE] = "fly.int_tuple",
    [FLY_BASIS] = "fly.basis",
    [FLY_LAYOUT] = "fly.layout",
    [FLY_COMPOSED_LAYOUT] = "fly.composed_layout",
    [FLY_SWIZZLE] = "fly.swizzle",
    [FLY_COORD_SWIZZLE] = "fly.coord_swizzle",
    [FLY_TILE] = "fly.tile",
    [FLY_POINTER] = "fly.ptr",
    [FLY_MEMREF] = "fly.memref",
    [FLY_COORD_TENSOR] = "fly.coord_tensor",
    [FLY_COPY_ATOM] = "fly.copy_atom",
    [FLY_MMA_ATOM] = "fly.mma_atom",
    [FLY_TILED_COPY] = "fly.tiled_copy",
    [FLY_TILED_MMA] = "fly.tiled_mma",
};
static const char *const spaceNames[] = {"generic", "global", "shared", "register",
                                         "#fly_rocdl.buffer_desc"};
enum { MAX_ALIGNMENT = 1 << 30, MAX_TYPE_DEPTH = 8 };

// FLY_ATOM_OP for any other name.
static FlyKind kindNamed(const char *name) {
  FlyKind kind = FLY_INT_TUPLE;
  while (kind < FLY_ATOM_OP && strcmp(typeNames[kind], name) != 0)
    ++kind;
  return kind;
}

// Any other attribute: all up to the next comma or closing bracket of the enclosing type.
static const char *parseOtherSpace(FlyParser *p) {
  const char *start = p->next;
  bool quoted = false;
  for (int depth = 0; p->next != p->end; ++p->next) {
    char c = *p->next;
    bool pair = p->next + 1 != p->end && (quoted ? c == '\\' : c == '-' && p->next[1] == '>');
    if (pair)
      ++p->next;
    else if (c == '"')
      quoted = !quoted;
    else if (!quoted && depth == 0 && (c == ',' || c == '>'))
      break;
    else if (!quoted && c)
      depth += (strchr("<([{", c) != NULL) - (strchr(">)]}", c) != NULL);
  }
  return flyArenaString(p->alg->arena, start, (size_t)(p->next - start));
}

static void parseSpace(FlyParser *p, FlyAddress *address) {
  flyParserPeek(p);
  const char *start = p->next;
  bool wrapped =
      flyParserAccept(p, "#fly") && flyParserAccept(p, "<") && flyParserAccept(p, "address_space");
  if (!wrapped && !p->alg->error)
    p->next = start;
  for (address->space = FLY_GENERIC; address->space < FLY_OTHER_SPACE; ++address->space)
    if (flyParserAccept(p, spaceNames[address->space])) {
      if (wrapped)
        flyParserExpect(p, ">");
      return;
    }
  char first = flyParserPeek(p);
  if (wrapped || !(isdigit((unsigned char)first) || (first && strchr("#\"[{@", first))))
    flyParserExpected(p, "generic, global, shared, register or an attribute");
  address->otherSpace = p->alg->error ? "" : parseOtherSpace(p);
}

static int64_t parseAlignment(FlyParser *p) {
  flyParserExpect(p, "<");
  int64_t alignment = flyParseIntBetween(p, 1, MAX_ALIGNMENT, "an alignment");
  flyParserExpect(p, ">");
  return alignment;
}

static const FlyFunction *parseAnyLayout(FlyParser *p) {
  const FlyFunction *f = flyParseFunction(p);
  if (!f->plain)
    flyParserExpected(p, "'o' and the rest of a composed layout");
  return f;
}

static void parsePointerOrMemref(FlyParser *p, FlyValue *v) {
  v->number = flyParseScalar(p);
  flyParserExpect(p, ",");
  parseSpace(p, &v->address);
  if (v->kind == FLY_MEMREF && flyParserExpect(p, ","))
    v->function = parseAnyLayout(p);
  v->address.alignment = flyDefaultAlignment(v->number);
  if (!flyParserAccept(p, ","))
    return;
  if (flyParserAccept(p, "align")) {
    v->address.alignment = parseAlignment(p);
    if (!flyParserAccept(p, ","))
      return;
  }
  v->address.swizzle = flyParseSwizzle(p);
}

// A type within a type, in full or as its bare `<...>`.
static FlyValue parsePart(FlyParser *p, FlyKind kind, const char *what) {
  bool bare = flyParserPeek(p) == '<' && kind != FLY_ATOM_OP;
  const char *start = p->next;
  if (!bare && flyParserPeek(p) != '!')
    flyParserExpected(p, what);
  const FlyValue *part = bare ? flyParseTypeBody(p, typeNames[kind]) : flyParseType(p);
  if (!p->alg->error && part->kind != kind) {
    p->next = start;
    flyRefuse(p->alg, "expected %s, found %s", what, flyValueText(p->alg->arena, part));
  }
  return *part;
}

static void parseAtom(FlyParser *p, FlyValue *v) {
  bool mma = v->kind == FLY_MMA_ATOM;
  const char *what = mma ? "an MMA operation" : "a copy operation";
  v->op = parsePart(p, FLY_ATOM_OP, what).op;
  if (!p->alg->error && flyIsMma(v->op) != mma)
    flyRefuse(p->alg, "expected %s, found %s", what, flyAtomOpText(p->alg->arena, v->op));
  if (!mma && flyParserExpect(p, ","))
    v->valueBits = flyParseIntBetween(p, 0, 1 << 16, "the width of a value");
}

static void parseTiled(FlyParser *p, FlyValue *v) {
  bool mma = v->kind == FLY_TILED_MMA;
  FlyValue atom =
      mma ? parsePart(p, FLY_MMA_ATOM, "an MMA atom") : parsePart(p, FLY_COPY_ATOM, "a copy atom");
  v->op = atom.op;
  v->valueBits = atom.valueBits;
  flyParserExpect(p, ",");
  v->function = parsePart(p, FLY_LAYOUT, "a layout type").function;
  if (mma ? flyParserAccept(p, ",") : flyParserExpect(p, ","))
    v->tile = parsePart(p, FLY_TILE, "a tile type").tile;
  else
    v->tile = flyDefaultPermutation(p->alg);
}

static void parseFunctionOfKind(FlyParser *p, FlyValue *v) {
  flyParserPeek(p);
  const char *start = p->next;
  v->function = flyParseFunction(p);
  FlyKind found = flyFunctionValue(p->alg, v->function)->kind;
  if (!p->alg->error && found != v->kind) {
    p->next = start;
    flyRefuse(p->alg, "%s is the body of a !%s, not of a !%s",
              flyFunctionText(p->alg->arena, v->function), typeNames[found], typeNames[v->kind]);
  }
}

static void parseBody(FlyParser *p, FlyValue *v) {
  switch (v->kind) {
  case FLY_INT_TUPLE:
  case FLY_BASIS:
    v->tuple = flyParseTuple(p);
    if (v->kind == FLY_BASIS && !v->tuple->basis.length)
      flyRefuse(p->alg, "expected a basis element, such as 2E0");
    return;
  case FLY_TILE:
    v->tile = flyParseTile(p);
    return;
  case FLY_POINTER:
  case FLY_MEMREF:
    return parsePointerOrMemref(p, v);
  case FLY_COORD_TENSOR:
    v->tuple = flyParseTuple(p);
    flyParserExpect(p, ",");
    v->function = parseAnyLayout(p);
    return;
  case FLY_COPY_ATOM:
  case FLY_MMA_ATOM:
    return parseAtom(p, v);
  case FLY_TILED_COPY:
  case FLY_TILED_MMA:
    return parseTiled(p, v);
  default:
    return parseFunctionOfKind(p, v);
  }
}

const FlyValue *flyParseTypeBody(FlyParser *p, const char *name) {
  FlyValue *v = FLY_NEW(p->alg->arena, FlyValue);
  FlyKind kind = kindNamed(name);
  FlyFamily family = kind == FLY_ATOM_OP ? flyFamilyFind(name) : 0;
  if (family == FLY_FAMILY_COUNT)
    flyRefuse(p->alg, "there is no type !%s", name);
  if (p->depth == MAX_TYPE_DEPTH)
    flyRefuse(p->alg, "Fly's types do not nest this deep");
  if (!flyParserExpect(p, "<"))
    return v;
  const char *start = p->next;
  v->kind = kind;
  ++p->depth;
  if (kind == FLY_ATOM_OP)
    v->op = flyParseAtomOp(p, family);
  else
    parseBody(p, v);
  --p->depth;
  if (flyParserExpect(p, ">") && !flyValueCheck(p->alg, v))
    p->next = start;
  return v;
}

const FlyValue *flyParseType(FlyParser *p) {
  flyParserExpect(p, "!");
  return flyParseTypeBody(p, flyParseWord(p));
}

static void printPart(FlyText *out, FlyValue v, FlyKind kind) {
  v.kind = kind;
  flyValuePrint(out, &v);
}

static void printPointerOrMemref(FlyText *out, const FlyValue *v) {
  const FlyAddress *address = &v->address;
  flyNumberPrint(out, v->number);
  flyTextPut(out, ", ");
  flyTextPut(out,
             address->space == FLY_OTHER_SPACE ? address->otherSpace : spaceNames[address->space]);
  if (v->kind == FLY_MEMREF) {
    flyTextPut(out, ", ");
    flyFunctionPrint(out, v->function);
  }
  if (address->alignment != flyDefaultAlignment(v->number)) {
    flyTextPut(out, ", align<");
    flyTextPutInt(out, address->alignment);
    flyTextPut(out, ">");
  }
  if (address->swizzle.mask || address->swizzle.base || address->swizzle.shift) {
    flyTextPut(out, ", ");
    flySwizzlePrint(out, address->swizzle);
  }
}

static void printBody(FlyText *out, const FlyValue *v) {
  switch (v->kind) {
  case FLY_INT_TUPLE:
  case FLY_BASIS:
    return flyTuplePrint(out, v->tuple);
  case FLY_TILE:
    return flyTilePrint(out, v->tile);
  case FLY_POINTER:
  case FLY_MEMREF:
    return printPointerOrMemref(out, v);
  case FLY_COORD_TENSOR:
    flyTuplePrint(out, v->tuple);
    flyTextPut(out, ", ");
    return flyFunctionPrint(out, v->function);
  case FLY_COPY_ATOM:
    flyAtomOpPrint(out, v->op);
    flyTextPut(out, ", ");
    return flyTextPutInt(out, v->valueBits);
  case FLY_MMA_ATOM:
    return flyAtomOpPrint(out, v->op);
  case FLY_TILED_COPY:
  case FLY_TILED_MMA:
    printPart(out, *v, v->kind == FLY_TILED_MMA ? FLY_MMA_ATOM : FLY_COPY_ATOM);
    flyTextPut(out, ", ");
    printPart(out, *v, FLY_LAYOUT);
    if (v->kind == FLY_TILED_MMA &&
        flyTileSame(v->tile, flyDefaultPermutation(&(FlyAlgebra){out->arena})))
      return;
    flyTextPut(out, ", ");
    return printPart(out, *v, FLY_TILE);
  default:
    return flyFunctionPrint(out, v->function);
  }
}

void flyValuePrint(FlyText *out, const FlyValue *v) {
  if (v->kind == FLY_FOREIGN)
    return flyTextPut(out, "a type of another dialect");
  if (v->kind == FLY_NUMBER)
    return flyNumberPrint(out, v->number);
  if (v->kind == FLY_LLVM_POINTER)
    return flyTextFormat(out, "!llvm.ptr<%d>", (int)v->integer.value);
  if (v->kind == FLY_ATOM_OP)
    return flyAtomOpPrint(out, v->op);
  flyTextPut(out, "!");
  flyTextPut(out, typeNames[v->kind]);
  flyTextPut(out, "<");
  printBody(out, v);
  flyTextPut(out, ">");
}

const char *flyValueText(FlyArena *arena, const FlyValue *v) {
  FlyText text = {arena};
  flyValuePrint(&text, v);
  return flyTextString(&text);
}

const char *flyParseAttributeText(FlyParser *p) {
  const char *mnemonic = flyParseWord(p);
  FlyText text = {p->alg->arena};
  flyTextFormat(&text, "%s ", mnemonic);
  if (strcmp(mnemonic, "align") == 0) {
    flyParserExpect(p, "align");
    flyTextFormat(&text, "align<%d>", (int)parseAlignment(p));
    return flyTextString(&text);
  }
  bool scalar = strcmp(mnemonic, "int") == 0;
  FlyValue v = {scalar ? FLY_INT_TUPLE : kindNamed(flyFormat(text.arena, "fly.%s", mnemonic))};
  if (v.kind > FLY_TILE) {
    flyRefuse(p->alg, "there is no attribute #fly<%s>", mnemonic);
    return "";
  }
  parseBody(p, &v);
  if (scalar && !flyIsInteger(v.tuple))
    flyRefuse(p->alg, "expected a single integer");
  if (!p->alg->error)
    printBody(&text, &v);
  return flyTextString(&text);
}
