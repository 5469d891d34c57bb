// The builtin `atom`. It spells the atom's type, so that the type's own parser does the checking.

#include "Support/Spelling.h"
#include "Transforms/Specialize/Specializer.h"

static FlyFamily familyNamed(FlySpecializer *s, const char *name) {
  for (FlyFamily family = 0; family < FLY_FAMILY_COUNT; ++family)
    if (strcmp(name, strchr(flyFamilies[family].name, '.') + 1) == 0)
      return family;
  FlySpelling spelling = {name};
  for (FlyFamily family = 0; family < FLY_FAMILY_COUNT; ++family)
    flySpellingOffer(&spelling, strchr(flyFamilies[family].name, '.') + 1);
  flyFail(s, "there is no atom '%s'%s", name, flySpellingHint(&s->m.arena, &spelling, ""));
}

static const FlyTerm *takeArgument(FlySpecializer *s, FlyTerms *rest, const char *name) {
  if (!rest->count)
    flyFail(s, "the atom also needs its %s", name);
  const FlyTerm *first = rest->items[0];
  *rest = flyTermsFrom(*rest, 1);
  return first;
}

static void spellSignature(FlySpecializer *s, FlyText *out, FlyTerms *rest) {
  static const char *const names[] = {"M", "N", "K", "type of A", "type of B", "type of C"};
  static const char *const endings[] = {"x", "x", ", (", ", ", ") -> ", ""};
  for (int i = 0; i < 6; ++i) {
    const FlyTerm *t = takeArgument(s, rest, names[i]);
    if (i < 3)
      flyTextPutInt(out, flyAsStaticInteger(s, t, names[i]));
    else
      flyNumberPrint(out, flyAsScalarType(s, t, names[i]));
    flyTextPut(out, endings[i]);
  }
}

static void spellParameter(FlySpecializer *s, FlyText *out, const FlyParameter *parameter,
                           FlyTerms *rest) {
  const char *name = parameter->name;
  FlyParameterKind kind = parameter->kind;
  if (kind == FLY_SIGNATURE_PARAMETER)
    return spellSignature(s, out, rest);
  if (parameter->keyed)
    flyTextFormat(out, "%s = ", name);
  // Settings that can be off may be left out.
  bool isBlockSize = strcmp(name, "blockSize") == 0;
  bool isSetting = kind == FLY_BOOL_PARAMETER || (kind == FLY_INT_PARAMETER && !parameter->low);
  const FlyTerm *t = rest->count || !(isSetting || isBlockSize)
                         ? takeArgument(s, rest, name)
                         : flyIntegerTerm(s, isBlockSize ? parameter->high : 0);
  if (kind == FLY_ATOMIC_PARAMETER)
    flyTextPut(out, flyAsString(s, t, name));
  else if (kind == FLY_SCOPE_PARAMETER)
    flyStringPrint(out, flyAsString(s, t, name));
  else if (kind == FLY_ELEMENT_PARAMETER)
    flyNumberPrint(out, flyAsVectorType(s, t, name));
  else if (kind == FLY_BOOL_PARAMETER)
    flyTextPut(out, flyAsStaticInteger(s, t, name) ? "true" : "false");
  else
    flyTextFormat(out, kind == FLY_GRANULE_PARAMETER ? "%lldb" : "%lld",
                  (long long)flyAsStaticInteger(s, t, name));
}

const FlyTerm *flyBuiltinAtom(FlySpecializer *s, FlyTerms arguments) {
  FlyFamily family = familyNamed(s, flyAsString(s, arguments.items[0], "the atom's name"));
  if (family == FLY_TMA)
    flyFail(s, "this atom comes from make_tma_atom");
  FlyTerms rest = flyFlatten(s, flyTermsFrom(arguments, 1));
  bool isMma = flyIsMma(&(FlyAtomOp){family});
  unsigned valueBits = 0;
  if (!isMma && rest.count)
    valueBits = flyAsScalarType(s, rest.items[--rest.count], "a copy's last argument").bits;
  FlyText text = {&s->m.arena};
  flyTextFormat(&text, "!fly.%s_atom<!%s", isMma ? "mma" : "copy", flyFamilies[family].name);
  const FlyParameter *first = flyFamilies[family].parameters;
  for (const FlyParameter *parameter = first; parameter->name; ++parameter) {
    if (!rest.count &&
        (parameter->kind == FLY_OPTIONAL_PARAMETER || parameter->kind == FLY_SCOPE_PARAMETER))
      break;
    flyTextPut(&text, parameter == first ? "<" : ", ");
    spellParameter(s, &text, parameter, &rest);
  }
  if (rest.count)
    flyFail(s, "the atom has no parameter for %s", flyTermText(&s->m.arena, rest.items[0]));
  flyTextPut(&text, isMma ? ">>" : flyFormat(&s->m.arena, ">, %u>", valueBits));
  FlyParser parser = {&s->m.alg, text.data, text.data + text.length};
  const FlyValue *atom = flyParseType(&parser);
  flyParserExpectEnd(&parser);
  flyCheck(s);
  flyAtomOpCheckChips(&s->m.alg, atom->op, s->chip->bit);
  return flyTermOfValue(s, atom);
}
