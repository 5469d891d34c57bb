// The types of atoms, tiled atoms, and the operations within them.

#include "CAPI/TypeSupport.h"
#include "Fly/Algebra.h"
#include "Fly/Dialects.h"

#define VALUE(type) flyShimTypeValue(type)

bool flyTypeIsACopyAtom(MlirType type) { return flyTypeIsOfKind(type, FLY_COPY_ATOM); }
bool flyTypeIsAMmaAtom(MlirType type) { return flyTypeIsOfKind(type, FLY_MMA_ATOM); }
bool flyTypeIsATiledCopy(MlirType type) { return flyTypeIsOfKind(type, FLY_TILED_COPY); }
bool flyTypeIsATiledMma(MlirType type) { return flyTypeIsOfKind(type, FLY_TILED_MMA); }

bool flyTypeIsACopyOperation(MlirType type) {
  return flyTypeIsOfKind(type, FLY_ATOM_OP) && !flyIsMma(VALUE(type)->op);
}

bool flyTypeIsAMmaOperation(MlirType type) {
  return flyTypeIsOfKind(type, FLY_ATOM_OP) && flyIsMma(VALUE(type)->op);
}

bool flyTypeIsAOperationNamed(MlirType type, MlirStringRef name) {
  return flyTypeIsOfKind(type, FLY_ATOM_OP) &&
         mlirStringRefEqual(flyOperationTypeGetName(type), name);
}

// A type holds its parts as the same fields that they have alone.
static MlirType partOfKind(MlirType type, FlyKind kind) {
  FlyValue part = *VALUE(type);
  part.kind = kind;
  return flyPartType(type, part);
}

static MlirType atomOf(MlirLocation location, FlyKind kind, MlirType operation, int valueBits) {
  FlyTypeWriter w;
  flyStartType(&w, location);
  const FlyValue *v = flyExpectType(&w, operation, 1u << FLY_ATOM_OP, "a copy or MMA operation");
  if (v)
    flyValuePrint(&w.text, &(FlyValue){kind, .op = v->op, .valueBits = valueBits});
  return flyFinishType(&w);
}

// `side` is an MMA operand, or for a copy whether it is the destination.
static MlirType threadValueLayout(MlirType atom, int side) {
  FlyArena arena = {0};
  FlyAlgebra alg = {&arena};
  const FlyValue *v = VALUE(atom);
  const FlyLayout *layout = flyIsMma(v->op) ? flyMmaLayout(&alg, v->op, (FlyMmaOperand)side)
                                            : flyCopyLayout(&alg, v->op, v->valueBits, side);
  MlirType type = alg.error ? (MlirType){0} : flyPartType(atom, *flyLayoutValue(&alg, layout));
  flyArenaRelease(&arena);
  return type;
}

MlirType flyCopyAtomTypeGet(MlirLocation location, MlirType operation, int valueBits) {
  return atomOf(location, FLY_COPY_ATOM, operation, valueBits);
}

MlirType flyCopyAtomTypeGetOperation(MlirType type) { return partOfKind(type, FLY_ATOM_OP); }
int flyCopyAtomTypeGetValueBits(MlirType type) { return (int)VALUE(type)->valueBits; }
MlirType flyCopyAtomTypeGetSourceLayout(MlirType type) { return threadValueLayout(type, false); }
MlirType flyCopyAtomTypeGetDestinationLayout(MlirType type) {
  return threadValueLayout(type, true);
}

MlirType flyMmaAtomTypeGet(MlirLocation location, MlirType operation) {
  return atomOf(location, FLY_MMA_ATOM, operation, 0);
}

MlirType flyMmaAtomTypeGetOperation(MlirType type) { return partOfKind(type, FLY_ATOM_OP); }

MlirType flyMmaAtomTypeGetLayout(MlirType type, FlyMatrixOperand operand) {
  return threadValueLayout(type, (int)operand);
}

static MlirType tiledBy(const char *op, MlirLocation location, intptr_t count,
                        const MlirType *types) {
  return flyAlgebraInfer(location, flyStringRef(op), count, types, (MlirAttribute){0});
}

MlirType flyTiledCopyTypeGet(MlirLocation location, MlirType atom, MlirType layout, MlirType tile) {
  return tiledBy("fly.make_tiled_copy", location, 3, (MlirType[]){atom, layout, tile});
}

MlirType flyTiledCopyTypeGetAtom(MlirType type) { return partOfKind(type, FLY_COPY_ATOM); }
MlirType flyTiledCopyTypeGetLayout(MlirType type) { return partOfKind(type, FLY_LAYOUT); }
MlirType flyTiledCopyTypeGetTile(MlirType type) { return partOfKind(type, FLY_TILE); }

MlirType flyTiledMmaTypeGet(MlirLocation location, MlirType atom, MlirType layout) {
  return tiledBy("fly.make_tiled_mma", location, 2, (MlirType[]){atom, layout});
}

MlirType flyTiledMmaTypeGetPermuted(MlirLocation location, MlirType atom, MlirType layout,
                                    MlirType permutation) {
  return tiledBy("fly.make_tiled_mma", location, 3, (MlirType[]){atom, layout, permutation});
}

MlirType flyTiledMmaTypeGetAtom(MlirType type) { return partOfKind(type, FLY_MMA_ATOM); }
MlirType flyTiledMmaTypeGetLayout(MlirType type) { return partOfKind(type, FLY_LAYOUT); }
MlirType flyTiledMmaTypeGetPermutation(MlirType type) { return partOfKind(type, FLY_TILE); }

static int64_t *integerParameter(const FlyAtomOp *op, MlirStringRef name) {
  for (const FlyParameter *p = flyFamilies[op->family].parameters; p->name; ++p)
    if (p->kind <= FLY_ATOMIC_PARAMETER && mlirStringRefEqual(flyStringRef(p->name), name))
      return flyParameterIn(op, p);
  return NULL;
}

static bool hasParameter(FlyFamily family, FlyParameterKind kind) {
  const FlyParameter *p = flyFamilies[family].parameters;
  while (p->name && p->kind != kind)
    ++p;
  return p->name != NULL;
}

// `op` holds all but the family and the integer parameters.
static MlirType finishOperation(FlyTypeWriter *w, MlirStringRef name, FlyAtomOp op, intptr_t count,
                                const FlyOperationParameter *parameters) {
  const char *own = flyArenaString(&w->arena, name.data, name.length);
  op.family = flyFamilyFind(own);
  if (op.family == FLY_FAMILY_COUNT)
    flyRefuse(&w->alg, "there is no operation named '%s'", own);
  else if (flyIsMma(&op) != (op.operands[0].kind != FLY_NO_NUMBER) ||
           hasParameter(op.family, FLY_ELEMENT_PARAMETER) != (op.element.kind != FLY_NO_NUMBER))
    flyRefuse(&w->alg, "'%s' is another kind of operation, with a constructor of its own", own);
  else if (op.scope && !hasParameter(op.family, FLY_SCOPE_PARAMETER))
    flyRefuse(&w->alg, "'%s' has no scope", own);
  for (intptr_t i = 0; i < count && !w->alg.error; ++i) {
    int64_t *value = integerParameter(&op, parameters[i].name);
    if (value)
      *value = parameters[i].value;
    else
      flyRefuse(&w->alg, "'%s' has no parameter '%.*s'", own, (int)parameters[i].name.length,
                parameters[i].name.data);
  }
  if (op.atomic < FLY_ATOMIC_ADD || op.atomic > FLY_ATOMIC_DEC)
    flyRefuse(&w->alg, "there is no such kind of atomic");
  if (!w->alg.error)
    flyAtomOpPrint(&w->text, &op);
  return flyFinishType(w);
}

MlirType flyCopyOperationTypeGet(MlirLocation location, MlirStringRef name, intptr_t numParameters,
                                 const FlyOperationParameter *parameters) {
  FlyTypeWriter w;
  flyStartType(&w, location);
  return finishOperation(&w, name, (FlyAtomOp){0}, numParameters, parameters);
}

MlirType flyAtomicOperationTypeGet(MlirLocation location, MlirStringRef name, FlyAtomicKind kind,
                                   MlirType valueType, MlirStringRef scope) {
  FlyTypeWriter w;
  flyStartType(&w, location);
  FlyAtomOp op = {.atomic = kind,
                  .element = flyExpectNumber(&w, valueType),
                  .scope =
                      scope.length ? flyArenaString(&w.arena, scope.data, scope.length) : NULL};
  return finishOperation(&w, name, op, 0, NULL);
}

MlirType flyMmaOperationTypeGet(MlirLocation location, MlirStringRef name, const int64_t extents[3],
                                const MlirType elementTypes[3], intptr_t numParameters,
                                const FlyOperationParameter *parameters) {
  FlyTypeWriter w;
  flyStartType(&w, location);
  FlyAtomOp op = {0};
  for (int i = 0; i < 3; ++i) {
    op.extents[i] = extents[i];
    op.operands[i] = flyExpectNumber(&w, elementTypes[i]);
  }
  return finishOperation(&w, name, op, numParameters, parameters);
}

MlirStringRef flyOperationTypeGetName(MlirType type) {
  return flyStringRef(flyFamilies[VALUE(type)->op->family].name);
}

MlirLogicalResult flyOperationTypeGetParameter(MlirType type, MlirStringRef name, int64_t *value) {
  const int64_t *held = integerParameter(VALUE(type)->op, name);
  if (!held)
    return mlirLogicalResultFailure();
  *value = *held;
  return mlirLogicalResultSuccess();
}

bool flyOperationTypeExistsOn(MlirType type, MlirStringRef target) {
  FlyArena arena = {0};
  const FlyChip *chip = flyChipFind(target.data, target.length);
  bool exists = chip && flyAtomOpCheckChips(&(FlyAlgebra){&arena}, VALUE(type)->op, chip->bit);
  flyArenaRelease(&arena);
  return exists;
}

MlirType flyAtomicOperationTypeGetValueType(MlirType type) {
  return flyTypeOfNumber(mlirTypeGetContext(type), VALUE(type)->op->element);
}

MlirStringRef flyAtomicOperationTypeGetScope(MlirType type) {
  return flyStringRef(VALUE(type)->op->scope ? VALUE(type)->op->scope : "");
}

int64_t flyMmaOperationTypeGetExtent(MlirType type, intptr_t dimension) {
  return VALUE(type)->op->extents[dimension];
}

MlirType flyMmaOperationTypeGetElementType(MlirType type, FlyMatrixOperand operand) {
  return flyTypeOfNumber(
      mlirTypeGetContext(type),
      VALUE(type)->op->operands[operand < FlyMatrixOperandC ? operand : FlyMatrixOperandC]);
}
