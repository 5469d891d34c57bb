// fly-specialize: interprets each fly.entry, and puts the typed IR that comes of it in place of the
// generic ops. That IR is built apart, so a failure leaves them as they were.

#include "Transforms/Specialize/Modules.h"
#include "Transforms/Specialize/Specializer.h"

static MlirOperation createHolder(FlySpecializer *s, const char *name, FlyNamedList attributes) {
  MlirOperation op = flyCreate(&s->m.builder, name, (FlyTypeList){0}, FLY_NO_VALUES, attributes, 1);
  flyAddBlock(mlirOperationGetRegion(op, 0));
  return op;
}

static MlirAttribute freeModuleName(FlySpecializer *s) {
  MlirSymbolTable table = mlirSymbolTableCreate(s->source);
  const char *name = "kernels";
  for (int i = 1; mlirSymbolTableLookup(table, flyStringRef(name)).ptr; ++i)
    name = flyFormat(&s->m.arena, "kernels_%d", i);
  mlirSymbolTableDestroy(table);
  return flyStringAttr(&s->m.builder, name);
}

static void prepare(FlySpecializer *s) {
  FlyBuilder *b = &s->m.builder;
  s->contract = flyParsedAttr(b, "#arith.fastmath<contract>");
  flyInsertAtEnd(b, s->output);
  s->scratch = flyBodyOf(createHolder(s, "func.func", FLY_NO_NAMED));
  MlirAttribute target = flyTargetAttribute(b, s->chip);
  s->kernels = createHolder(s, "gpu.module",
                            FLY_NAMED({"sym_name", freeModuleName(s)},
                                      {"targets", mlirArrayAttrGet(b->context, 1, &target)}));
  flyCollectSymbols(s);
}

typedef void Work(FlySpecializer *s, void *userData);

static bool attempt(FlySpecializer *s, Work *work, void *userData) {
  if (setjmp(s->failure))
    return false;
  prepare(s);
  work(s, userData);
  return true;
}

static bool run(MlirOperation module, const FlyChip *chip, Work *work, void *userData) {
  MlirModule output = mlirModuleCreateEmpty(mlirOperationGetLocation(module));
  FlySpecializer s = {.chip = chip, .source = module, .output = mlirModuleGetBody(output)};
  flyMaterializerInit(&s.m, module);
  bool succeeded = attempt(&s, work, userData);
  mlirModuleDestroy(output);
  flyArenaRelease(&s.m.arena);
  return succeeded;
}

static bool givesValues(FlyArena *arena, MlirOperation op) {
  return flyOpIs(op, "func.func") && flySignatureOf(arena, op).results.count;
}

// Plain functions that give values were there to be inlined, unless typed host code may call them.
static void replaceGenericOps(FlySpecializer *s) {
  FlyArena *arena = &s->m.arena;
  MlirBlock body = flyBodyOf(s->source);
  bool hasHostCode = false;
  FLY_FOR_EACH_OP (op, body)
    hasHostCode |= flyOpIs(op, "func.func") && !givesValues(arena, op);
  for (MlirOperation op = mlirBlockGetFirstOperation(body), next; op.ptr; op = next) {
    next = mlirOperationGetNextInBlock(op);
    if (flyStatementKindOf(op) != FLY_NOT_GENERIC || (!hasHostCode && givesValues(arena, op)))
      mlirOperationDestroy(op);
  }
  mlirOperationDestroy(mlirBlockGetParentOperation(s->scratch));
  if (!mlirOperationGetNextInBlock(s->kernels).ptr)
    return;
  flyEraseDeadOps(arena, mlirBlockGetParentOperation(s->output));
  for (MlirOperation op; (op = mlirBlockGetFirstOperation(s->output)).ptr;) {
    mlirOperationRemoveFromParent(op);
    mlirBlockAppendOwnedOperation(body, op);
  }
  flySetAttribute(s->source, "gpu.container_module", mlirUnitAttrGet(s->m.builder.context));
}

static void specializeEntries(FlySpecializer *s, void *userData) {
  (void)userData;
  FLY_FOR_EACH_OP (op, flyBodyOf(s->source))
    if (flyStatementKindOf(op) == FLY_ENTRY)
      flySpecializeEntry(s, op);
  replaceGenericOps(s);
}

typedef struct Question {
  const char *name;
  FlyText *answer;
} Question;

static void printParameter(FlySpecializer *s, void *userData) {
  const Question *question = userData;
  flyGoTo(s, (FlySite){0});
  const FlyTerm *t = flySymbolNamed(s, question->name);
  if (t->kind == FLY_TERM_TYPED)
    flyValuePrint(question->answer, t->fly);
  else
    flyTermPrint(question->answer, t);
}

bool flyPrintParameter(MlirOperation module, const char *chip, const char *name, FlyText *out) {
  mlirContextLoadAllAvailableDialects(mlirOperationGetContext(module));
  return run(module, flyChipFind(chip, strlen(chip)), printParameter, &(Question){name, out});
}

bool flyDefineForPass(MlirOperation root, MlirStringRef definition) {
  const char *equals = memchr(definition.data, '=', definition.length);
  if (!equals || !flyOpIs(root, "builtin.module"))
    return flyOpError(root, "cannot take '%.*s': a definition is NAME=VALUE, for a module",
                      (int)definition.length, definition.data);
  size_t length = (size_t)(equals - definition.data);
  return flyDefineParameter(root, (MlirStringRef){definition.data, length},
                            (MlirStringRef){equals + 1, definition.length - length - 1});
}

bool flyRunSpecialize(MlirOperation root, const char *chipName) {
  const FlyChip *chip;
  if (!flyHasGenericOps(root))
    return true;
  if (!flyChipFor(root, chipName, &chip) || !flyResolveImports(root))
    return false;
  if (!chip)
    return flyOpError(root, "has generic ops, so fly-specialize needs its option 'chip'");
  return run(root, chip, specializeEntries, NULL);
}
