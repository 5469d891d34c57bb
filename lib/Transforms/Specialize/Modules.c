#include "Transforms/Specialize/Modules.h"

#include "Dialect/Generic/Statement.h"
#include "Dialect/Source.h"
#include "Support/Spelling.h"
#include "Transforms/Specialize/Library.h"

#include <errno.h>
#include <mlir-c/Diagnostics.h>

const char *flySymbolOf(MlirOperation op) {
  MlirAttribute name = flyAttributeOf(op, "sym_name");
  return name.ptr && mlirAttributeIsAString(name) ? mlirStringAttrGetValue(name).data : NULL;
}

bool flyHasGenericOps(MlirOperation module) {
  if (flyOpIs(module, "builtin.module"))
    FLY_FOR_EACH_OP (op, flyBodyOf(module))
      if (flyStatementKindOf(op) != FLY_NOT_GENERIC)
        return true;
  return false;
}

static bool isReplaceable(MlirOperation op, MlirOperation by) {
  static const char *const generic[] = {"fly.param", "fly.func", NULL};
  // Two host functions of one name are a mistake.
  bool isPlain = flyOpIs(op, "func.func") && flyOpIs(by, "func.func");
  if (isPlain)
    return mlirFunctionTypeGetNumResults(mlirTypeAttrGetValue(flyAttributeOf(op, "function_type")));
  return (flyOpIsOneOf(op, generic) || flyOpIs(op, "func.func")) &&
         (flyOpIsOneOf(by, generic) || flyOpIs(by, "func.func"));
}

// Two gpu.modules of one name become one. Other names defined twice are left to the verifier.
static void moveOps(FlyArena *arena, MlirBlock from, MlirBlock to, bool replaces) {
  FlyMap symbols = {0};
  FLY_FOR_EACH_OP (op, to)
    flyMapSet(arena, &symbols, flyPointerKey(flySymbolOf(op)), op.ptr);
  for (MlirOperation op; (op = mlirBlockGetFirstOperation(from)).ptr;) {
    MlirOperation twin = {flySymbolOf(op) ? flyMapGet(&symbols, flyPointerKey(flySymbolOf(op)))
                                          : NULL};
    if (flyOpIs(op, "gpu.module") && flyOpIs(twin, "gpu.module")) {
      moveOps(arena, flyBodyOf(op), flyBodyOf(twin), false);
      mlirOperationDestroy(op);
      continue;
    }
    if (replaces && twin.ptr && isReplaceable(twin, op))
      mlirOperationDestroy(twin);
    mlirOperationRemoveFromParent(op);
    mlirBlockAppendOwnedOperation(to, op);
  }
}

static void absorb(FlyArena *arena, MlirOperation module, MlirModule part, bool replaces) {
  MlirAttribute container = flyAttributeOf(mlirModuleGetOperation(part), "gpu.container_module");
  if (container.ptr)
    flySetAttribute(module, "gpu.container_module", container);
  moveOps(arena, mlirModuleGetBody(part), flyBodyOf(module), replaces);
  mlirModuleDestroy(part);
}

//===-- Imports ---------------------------------------------------------------------------------===

typedef struct Importer {
  FlyArena arena;
  MlirOperation module;
  FlyMap seen; // by the identifier of a path, as written and in full
} Importer;

static const char *fileOf(MlirOperation op) {
  MlirLocation location = mlirOperationGetLocation(op);
  return mlirLocationIsAFileLineColRange(location)
             ? mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(location)).data
             : "";
}

// Whether it is the first time.
static bool see(Importer *importer, const char *path, bool isFull) {
  MlirContext context = mlirOperationGetContext(importer->module);
  FlyKey key = {{(uintptr_t)mlirIdentifierGet(context, flyStringRef(path)).ptr, isFull}};
  if (flyMapGet(&importer->seen, key))
    return false;
  flyMapSet(&importer->arena, &importer->seen, key, importer);
  return isFull || see(importer, flyFullPath(&importer->arena, path), true);
}

static bool import(Importer *importer, MlirOperation op) {
  FlyArena *arena = &importer->arena;
  FlyStatement statement;
  flyReadStatement(arena, op, &statement);
  const FlyNode *name = statement.trees[0];
  FlyText searched = {arena}, source = {arena};
  const char *path = flyFindImport(arena, name->text, fileOf(op), &searched);
  if (path && !see(importer, path, false))
    return true;
  if (!path || !flyReadSource(path, &source)) {
    mlirEmitError(
        name->location,
        path ? flyFormat(arena, "cannot read '%s': %s", path, strerror(errno))
             : flyFormat(arena, "there is no file '%s'%s", name->text, flyTextString(&searched)));
    return false;
  }
  MlirModule part =
      flySourceParse(mlirOperationGetContext(op),
                     (MlirStringRef){flyTextString(&source), source.length}, flyStringRef(path));
  if (part.ptr)
    absorb(arena, importer->module, part, false);
  return part.ptr;
}

static bool hasNameTwice(FlyArena *arena, MlirOperation module) {
  FlyMap names = {0};
  FLY_FOR_EACH_OP (op, flyBodyOf(module)) {
    const char *name = flySymbolOf(op);
    if (name && flyMapGet(&names, flyPointerKey(name)))
      return true;
    flyMapSet(arena, &names, flyPointerKey(name), name);
  }
  return false;
}

bool flyResolveImports(MlirOperation module) {
  Importer importer = {.module = module};
  bool hasImports = false, ok = true;
  FLY_FOR_EACH_OP (op, flyBodyOf(module))
    hasImports |= flyOpIs(op, "fly.import");
  if (!hasImports)
    return true;
  FLY_FOR_EACH_OP (op, flyBodyOf(module))
    see(&importer, fileOf(op), false);
  for (MlirOperation op = mlirBlockGetFirstOperation(flyBodyOf(module)), next; ok && op.ptr;
       op = next) {
    bool imports = flyOpIs(op, "fly.import");
    ok = !imports || import(&importer, op);
    next = mlirOperationGetNextInBlock(op);
    if (imports && ok)
      mlirOperationDestroy(op);
  }
  // Each file has been verified, so only a name that two of them define can be wrong.
  ok = ok && (!hasNameTwice(&importer.arena, module) || mlirOperationVerify(module));
  flyArenaRelease(&importer.arena);
  return ok;
}

bool flyMergeInput(MlirOperation module, MlirModule input) {
  if (!flyResolveImports(module)) {
    mlirModuleDestroy(input);
    return false;
  }
  FlyArena arena = {0};
  absorb(&arena, module, input, true);
  flyArenaRelease(&arena);
  return flyResolveImports(module) && mlirOperationVerify(module);
}

//===-- Parameters ------------------------------------------------------------------------------===

// Its text counts as a file of one line.
typedef struct Definition {
  MlirContext context;
  const char *file, *text;
} Definition;

static MlirLocation locate(void *userData, const char *at) {
  const Definition *definition = userData;
  return mlirLocationFileLineColGet(definition->context, flyStringRef(definition->file), 1,
                                    (unsigned)(at - definition->text) + 1);
}

static MlirOperation findParameter(FlyArena *arena, MlirOperation module, const char *name) {
  FlySpelling spelling = {name};
  FlyText known = {arena};
  FLY_FOR_EACH_OP (op, flyBodyOf(module)) {
    if (!flyOpIs(op, "fly.param"))
      continue;
    if (strcmp(flySymbolOf(op), name) == 0)
      return op;
    flySpellingOffer(&spelling, flySymbolOf(op));
    flyTextFormat(&known, "%s%s", known.length ? ", " : "; there are ", flySymbolOf(op));
  }
  mlirEmitError(
      mlirOperationGetLocation(module),
      flyFormat(arena, "there is no parameter named '%s'%s", name,
                spelling.nearest ? flySpellingHint(arena, &spelling, "") : flyTextString(&known)));
  return (MlirOperation){0};
}

static bool givesString(const FlyNode *tree) {
  return tree->kind == FLY_NODE_IF ? givesString(tree->parts.items[1])
                                   : tree->kind == FLY_NODE_STRING;
}

static bool define(FlyArena *arena, MlirOperation module, const char *name, MlirStringRef value) {
  MlirOperation parameter = findParameter(arena, module, name);
  if (!parameter.ptr)
    return false;
  FlyStatement statement;
  flyReadStatement(arena, parameter, &statement);
  Definition definition = {mlirOperationGetContext(module), flyFormat(arena, "-D %s", name),
                           flyArenaString(arena, value.data, value.length)};
  FlyAlgebra alg = {arena};
  FlyLexer lexer = {&alg, definition.text, locate, &definition, true};
  const FlyNode *tree;
  // A shell would eat the quotes.
  if (givesString(statement.trees[0]) && !strchr("\"@", *definition.text)) {
    FlyNode *string = flyStartNode(&lexer, FLY_NODE_STRING);
    string->text = definition.text;
    tree = string;
  } else {
    tree = flyParseExpression(&lexer);
    if (flyLexerPeek(&lexer))
      flyLexerExpected(&lexer, "the end of the value");
  }
  if (alg.error) {
    mlirEmitError(locate(&definition, lexer.next), alg.error);
    return false;
  }
  MlirAttribute attribute = flyAttributeOfNode(arena, definition.context, tree);
  flySetAttribute(parameter, "expressions", mlirArrayAttrGet(definition.context, 1, &attribute));
  return true;
}

bool flyDefineParameter(MlirOperation module, MlirStringRef name, MlirStringRef value) {
  FlyArena arena = {0};
  bool ok = flyResolveImports(module) &&
            define(&arena, module, flyArenaString(&arena, name.data, name.length), value);
  flyArenaRelease(&arena);
  return ok;
}
