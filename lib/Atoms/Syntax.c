// Reading, printing and comparing operations, all driven by their family's parameter list.

#include "Atoms/Atom.h"

static const char *const atomicNames[] = {"add", "max", "min", "and", "or", "inc", "dec"};

FlyFamily flyFamilyFind(const char *name) {
  FlyFamily family = 0;
  while (family < FLY_FAMILY_COUNT && strcmp(flyFamilies[family].name, name) != 0)
    ++family;
  return family;
}

static int64_t parseAtomic(FlyParser *p) {
  for (size_t i = 0; i < FLY_COUNT(atomicNames); ++i)
    if (flyParserAccept(p, atomicNames[i]))
      return (int64_t)i;
  return flyParserExpected(p, "add, max, min, and, or, inc or dec");
}

static const char *parseScope(FlyParser *p) {
  if (!flyParserExpect(p, "\""))
    return NULL;
  const char *start = p->next;
  while (p->next != p->end && *p->next > ' ' && *p->next != '"' && *p->next != '\\')
    ++p->next;
  size_t length = (size_t)(p->next - start);
  flyParserExpect(p, "\"");
  return length ? flyArenaString(p->alg->arena, start, length) : NULL;
}

static void parseSignature(FlyParser *p, FlyAtomOp *op) {
  static const char *const before[] = {"(", ",", "->"};
  for (int i = 0; i < 3; ++i) {
    op->extents[i] = flyParseIntBetween(p, 1, 1024, "an MMA extent");
    flyParserExpect(p, i < 2 ? "x" : ",");
  }
  for (int i = 0; i < 3; ++i) {
    flyParserExpect(p, before[i]);
    op->operands[i] = flyParseScalar(p);
    if (i == 1)
      flyParserExpect(p, ")");
  }
}

static void parseBox(FlyParser *p, FlyAtomOp *op) {
  flyParserExpect(p, "[");
  do
    op->box[op->rank++] = flyParseIntBetween(p, 1, FLY_TMA_MAX_EXTENT, "an extent of the box");
  while (op->rank < FLY_TDM_MAX_RANK && flyParserAccept(p, ","));
  flyParserExpect(p, "]");
}

static void parseParameter(FlyParser *p, const FlyParameter *parameter, FlyAtomOp *op) {
  if (parameter->keyed && flyParserExpect(p, parameter->name))
    flyParserExpect(p, "=");
  int64_t *value = flyParameterIn(op, parameter);
  switch (parameter->kind) {
  case FLY_INT_PARAMETER:
  case FLY_OPTIONAL_PARAMETER:
  case FLY_GRANULE_PARAMETER:
    *value = flyParseIntBetween(p, parameter->low, parameter->high, parameter->name);
    if (parameter->kind == FLY_GRANULE_PARAMETER)
      flyParserExpect(p, "b");
    break;
  case FLY_BOOL_PARAMETER:
    *value = flyParserAccept(p, "true");
    if (!*value && !flyParserAccept(p, "false"))
      flyParserExpected(p, "true or false");
    break;
  case FLY_ATOMIC_PARAMETER:
    *value = parseAtomic(p);
    break;
  case FLY_ELEMENT_PARAMETER:
    op->element = flyParseNumber(p);
    op->bits = flyTotalBits(op->element);
    break;
  case FLY_SCOPE_PARAMETER:
    op->scope = parseScope(p);
    break;
  case FLY_BOX_PARAMETER:
    parseBox(p, op);
    break;
  case FLY_SIGNATURE_PARAMETER:
    parseSignature(p, op);
  }
}

static bool isOptional(const FlyParameter *parameter) {
  return parameter->kind == FLY_OPTIONAL_PARAMETER || parameter->kind == FLY_SCOPE_PARAMETER;
}

const FlyAtomOp *flyParseAtomOp(FlyParser *p, FlyFamily family) {
  FlyAtomOp *op = FLY_NEW(p->alg->arena, FlyAtomOp);
  op->family = family;
  const char *start = p->next;
  const FlyParameter *first = flyFamilies[family].parameters;
  for (const FlyParameter *parameter = first; parameter->name; ++parameter) {
    if (parameter != first && !flyParserAccept(p, ",")) {
      if (!isOptional(parameter))
        flyParserExpected(p, flyFormat(p->alg->arena, "the parameter %s", parameter->name));
      break;
    }
    parseParameter(p, parameter, op);
  }
  if (flyIsTensorMap(op))
    flyParseTensorMap(p, op);
  if (!p->alg->error && !(flyIsTensorMap(op) ? flyFinishTensorMap(p->alg, op)
                          : flyIsMma(op)     ? flyMmaOpCheck(p->alg, op)
                                             : flyCopyOpCheck(p->alg, op)))
    p->next = start;
  return op;
}

static void printParameter(FlyText *out, const FlyParameter *parameter, const FlyAtomOp *op) {
  if (parameter->keyed) {
    flyTextPut(out, parameter->name);
    flyTextPut(out, " = ");
  }
  switch (parameter->kind) {
  case FLY_INT_PARAMETER:
  case FLY_OPTIONAL_PARAMETER:
  case FLY_GRANULE_PARAMETER:
    flyTextPutInt(out, *flyParameterIn(op, parameter));
    flyTextPut(out, parameter->kind == FLY_GRANULE_PARAMETER ? "b" : "");
    break;
  case FLY_BOOL_PARAMETER:
    flyTextPut(out, *flyParameterIn(op, parameter) ? "true" : "false");
    break;
  case FLY_ATOMIC_PARAMETER:
    flyTextPut(out, atomicNames[op->atomic]);
    break;
  case FLY_ELEMENT_PARAMETER:
    flyNumberPrint(out, op->element);
    break;
  case FLY_SCOPE_PARAMETER:
    flyTextFormat(out, "\"%s\"", op->scope);
    break;
  case FLY_BOX_PARAMETER:
    for (int64_t i = 0; i < op->rank; ++i)
      flyTextFormat(out, "%s%d", i ? ", " : "[", (int)op->box[i]);
    flyTextPut(out, "]");
    break;
  case FLY_SIGNATURE_PARAMETER:
    for (int i = 0; i < 3; ++i) {
      flyTextPutInt(out, op->extents[i]);
      flyTextPut(out, i < 2 ? "x" : ", (");
    }
    for (int i = 0; i < 3; ++i) {
      flyNumberPrint(out, op->operands[i]);
      flyTextPut(out, i == 0 ? ", " : i == 1 ? ") -> " : "");
    }
  }
}

void flyAtomOpPrint(FlyText *out, const FlyAtomOp *op) {
  flyTextPut(out, "!");
  flyTextPut(out, flyFamilies[op->family].name);
  const FlyParameter *first = flyFamilies[op->family].parameters;
  for (const FlyParameter *parameter = first; parameter->name; ++parameter) {
    if (parameter->kind == FLY_SCOPE_PARAMETER
            ? !op->scope
            : isOptional(parameter) && *flyParameterIn(op, parameter) == 0)
      continue;
    flyTextPut(out, parameter == first ? "<" : ", ");
    printParameter(out, parameter, op);
  }
  if (flyIsTensorMap(op))
    flyTensorMapPrint(out, op);
  flyTextPut(out, ">");
}

const char *flyAtomOpText(FlyArena *arena, const FlyAtomOp *op) {
  FlyText text = {arena};
  flyAtomOpPrint(&text, op);
  return flyTextString(&text);
}

bool flyAtomOpSame(const FlyAtomOp *a, const FlyAtomOp *b) {
  if (a == b || !a || !b)
    return a == b;
  FlyArena arena = {0};
  bool same = strcmp(flyAtomOpText(&arena, a), flyAtomOpText(&arena, b)) == 0;
  flyArenaRelease(&arena);
  return same;
}

bool flyAtomOpCheckChips(FlyAlgebra *alg, const FlyAtomOp *op, FlyChipSet wanted) {
  FlyChipSet chips = op->family == FLY_UNIVERSAL_FMA ? FLY_ALL_CHIPS : 0;
  const FlyMmaRow *mma = flyIsMma(op) ? flyMmaRow(op) : NULL;
  const FlyCopyRow *copy = flyIsMma(op) ? NULL : flyCopyRow(op);
  if (mma || copy)
    chips = mma ? mma->chips : copy->chips;
  if (chips & wanted)
    return true;
  const char *name = flyAtomOpText(alg->arena, op);
  const char *advice = op->family == FLY_BUFFER_ATOMIC
                           ? "; !fly.universal_atomic on a global pointer works on every chip"
                           : "";
  if (chips == 0)
    return flyRefuse(alg, "%s exists on none of %s%s", name,
                     flyChipSetNames(alg->arena, FLY_ALL_CHIPS), advice);
  return flyRefuse(alg, "%s does not exist on %s, only on %s%s", name,
                   flyChipSetNames(alg->arena, wanted), flyChipSetNames(alg->arena, chips), advice);
}
