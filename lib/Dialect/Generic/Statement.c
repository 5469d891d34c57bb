// The forms of the generic ops, and their verifier.

#include "Dialect/Generic/Statement.h"

#include "Dialect/Generic/Hooks.h"

#include <mlir-c/BuiltinAttributes.h>

#define CLAUSE(kind, ...) {FLY_##kind##_CLAUSE, __VA_ARGS__}

const FlyStatementForm flyStatementForms[FLY_NOT_GENERIC] = {
    [FLY_IMPORT] = {"fly.import", {CLAUSE(STRING)}},
    [FLY_PARAM] = {"fly.param", {CLAUSE(NAME), CLAUSE(EXPRESSION, "=")}},
    [FLY_FUNC] = {"fly.func", {CLAUSE(NAME), CLAUSE(ARGUMENTS), CLAUSE(BODY)}},
    [FLY_KERNEL] = {"fly.kernel", {CLAUSE(NAME), CLAUSE(ARGUMENTS), CLAUSE(BODY)}},
    [FLY_ENTRY] = {"fly.entry", {CLAUSE(NAME), CLAUSE(TYPED_ARGUMENTS), CLAUSE(BODY)}},
    [FLY_LET] = {"fly.let", {CLAUSE(EXPRESSION)}},
    [FLY_VAR] = {"fly.var", {CLAUSE(EXPRESSION)}},
    [FLY_SET] = {"fly.set", {CLAUSE(EXPRESSION), CLAUSE(EXPRESSION, "=")}},
    [FLY_DO] = {"fly.do", {CLAUSE(EXPRESSION)}},
    [FLY_FOR] = {"fly.for",
                 {CLAUSE(ARGUMENT), CLAUSE(EXPRESSION, "="), CLAUSE(EXPRESSION, "to"),
                  CLAUSE(EXPRESSION, "step", true), CLAUSE(FLAG, "unroll", true), CLAUSE(BODY)}},
    [FLY_IF] = {"fly.if", {CLAUSE(EXPRESSION), CLAUSE(BODY), CLAUSE(BODY, "else", true)}},
    [FLY_ASSERT] = {"fly.assert", {CLAUSE(EXPRESSION), CLAUSE(STRING, ",")}},
    [FLY_LAUNCH] = {"fly.launch",
                    {CLAUSE(CALL), CLAUSE(EXPRESSION, "grid"), CLAUSE(EXPRESSION, "block"),
                     CLAUSE(EXPRESSION, "cluster", true),
                     CLAUSE(EXPRESSION, "waves_per_eu", true)}},
    [FLY_RETURN] = {"fly.return", {CLAUSE(EXPRESSION)}},
};

FlyStatementKind flyStatementKindNamed(MlirStringRef name) {
  FlyStatementKind kind = 0;
  while (kind < FLY_NOT_GENERIC &&
         !mlirStringRefEqual(name, flyStringRef(flyStatementForms[kind].name)))
    ++kind;
  return kind;
}

static MlirAttribute attributeOf(MlirOperation op, const char *name) {
  return mlirOperationGetAttributeByName(op, flyStringRef(name));
}

MlirStringRef flyValueNameIn(MlirOperation op, intptr_t index) {
  return mlirStringAttrGetValue(mlirArrayAttrGetElement(attributeOf(op, "names"), index));
}

static MlirBlock bodyOf(MlirOperation op, intptr_t region) {
  return mlirRegionGetFirstBlock(mlirOperationGetRegion(op, region));
}

static bool isTypedArguments(const FlyNode *tree) {
  FLY_FOR_EACH (argument, tree->parts) {
    FlyNodes parts = (*argument)->parts;
    if ((*argument)->kind != FLY_NODE_TUPLE || parts.count < 2 || parts.count > 3 ||
        parts.items[0]->kind != FLY_NODE_VALUE)
      return false;
  }
  return tree->kind == FLY_NODE_TUPLE;
}

static bool fitsClause(const FlyNode *tree, FlyClauseKind kind) {
  return kind == FLY_STRING_CLAUSE            ? tree->kind == FLY_NODE_STRING
         : kind == FLY_CALL_CLAUSE            ? tree->kind == FLY_NODE_CALL
         : kind == FLY_TYPED_ARGUMENTS_CLAUSE ? isTypedArguments(tree)
                                              : true;
}

bool flyReadStatement(FlyArena *arena, MlirOperation op, FlyStatement *statement) {
  *statement = (FlyStatement){flyStatementKindOf(op), op};
  MlirAttribute trees = attributeOf(op, "expressions");
  intptr_t valueCount = statement->kind == FLY_ENTRY ? mlirBlockGetNumArguments(bodyOf(op, 0))
                                                     : mlirOperationGetNumOperands(op);
  intptr_t count = 0;
  for (const FlyClause *clause = flyStatementForms[statement->kind].clauses; clause->kind;
       ++clause) {
    if (!flyHasTree(clause))
      continue;
    if (count == mlirArrayAttrGetNumElements(trees))
      return false;
    MlirAttribute attribute = mlirArrayAttrGetElement(trees, count);
    const FlyNode *tree = flyNodeOfAttribute(arena, attribute, valueCount);
    if (tree ? !fitsClause(tree, clause->kind)
             : !(clause->isOptional && mlirAttributeIsAUnit(attribute)))
      return false;
    statement->trees[count++] = tree;
  }
  return count == mlirArrayAttrGetNumElements(trees);
}

static bool verifyPlace(MlirOperation op, FlyStatementKind kind) {
  MlirOperation parent = mlirOperationGetParentOperation(op);
  FlyStatementKind outer = parent.ptr ? flyStatementKindOf(parent) : FLY_NOT_GENERIC;
  if (kind == FLY_RETURN)
    return (outer == FLY_FUNC && !mlirOperationGetNextInBlock(op).ptr) ||
           flyOpError(op, "must come last in a fly.func");
  if (kind >= FLY_LET)
    return outer != FLY_NOT_GENERIC ||
           flyOpError(op, "must be within a fly.func, a fly.kernel or a fly.entry");
  if (mlirOperationGetNumOperands(op))
    return flyOpError(op, "is static, so it cannot use %%values");
  return (parent.ptr && mlirModuleFromOperation(parent).ptr) ||
         flyOpError(op, "must be at the top level of its file");
}

static bool verifyBodies(MlirOperation op, FlyStatementKind kind, intptr_t *argumentCount) {
  for (intptr_t i = 0; i < mlirOperationGetNumRegions(op) && bodyOf(op, i).ptr; ++i) {
    MlirBlock body = bodyOf(op, i);
    *argumentCount = mlirBlockGetNumArguments(body);
    if (kind >= FLY_LET && *argumentCount != (kind == FLY_FOR))
      return flyOpError(op, "has the wrong number of block arguments");
    for (intptr_t j = 0; j < *argumentCount; ++j)
      if (!flyShimIsAutoType(mlirValueGetType(mlirBlockGetArgument(body, j))))
        return flyOpError(op, "needs block arguments of the type !fly.auto");
    for (MlirOperation inner = mlirBlockGetFirstOperation(body); inner.ptr;
         inner = mlirOperationGetNextInBlock(inner))
      if (flyStatementKindOf(inner) == FLY_NOT_GENERIC)
        return flyOpError(inner, "is not generic, so it cannot be within a %s",
                          flyStatementForms[kind].name);
  }
  return true;
}

static bool isWord(FlyArena *arena, const char *prefix, MlirStringRef name) {
  const char *word = flyFormat(arena, "%s%.*s", prefix, (int)name.length, name.data);
  return name.length && flyWordLength(word) == strlen(prefix) + name.length;
}

static bool verifyNames(FlyArena *arena, MlirOperation op, intptr_t count) {
  MlirAttribute symbol = attributeOf(op, "sym_name");
  bool areValid = mlirArrayAttrGetNumElements(attributeOf(op, "names")) == count;
  for (intptr_t i = 0; areValid && i < count; ++i)
    areValid = isWord(arena, "_", flyValueNameIn(op, i));
  if (!areValid)
    return flyOpError(op, "needs a name of letters, digits and '_' for each value that it defines");
  return !symbol.ptr || isWord(arena, "", mlirStringAttrGetValue(symbol)) ||
         flyOpError(op, "needs a name of letters, digits and '_'");
}

static bool verify(FlyArena *arena, MlirOperation op) {
  FlyStatement statement;
  if (!flyReadStatement(arena, op, &statement))
    return flyOpError(op, "has malformed expressions");
  // The op's own syntax has no place to print them.
  if (mlirOperationGetNumDiscardableAttributes(op))
    return flyOpError(op, "takes no attributes besides its own");
  intptr_t named = mlirOperationGetNumResults(op);
  if (statement.kind == FLY_LET && named == 0)
    return flyOpError(op, "must name its value; fly.do evaluates for the effect alone");
  return verifyPlace(op, statement.kind) && verifyBodies(op, statement.kind, &named) &&
         verifyNames(arena, op, named);
}

bool flyHookVerifyStatement(MlirOperation op) {
  FlyArena arena = {0};
  bool isValid = verify(&arena, op);
  flyArenaRelease(&arena);
  return isValid;
}
