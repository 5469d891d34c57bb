// fly-canonicalize: a static value is its type, so whatever computes one gives way to constructors.

#include "Transforms/Common/Materialize.h"

// Tiles and swizzles have no constructors but fly.static, and atoms are their own.
static bool hasConstructors(const FlyValue *type, FlyOpCode code) {
  if (type->op)
    return type->kind != FLY_ATOM_OP && code == FLY_OP_STATIC;
  return type->kind == FLY_INT_TUPLE || (type->function && type->function->plain);
}

static void canonicalize(FlyMaterializer *m, MlirOperation op) {
  if (mlirOperationGetNumResults(op) != 1)
    return;
  MlirValue result = flyResultOf(op);
  const FlyValue *type = flyTypeOf(result);
  FlyOpCode code = flyOpCodeOf(op);
  flyInsertBefore(&m->builder, op);
  if (type && flyValueIsStatic(type) && hasConstructors(type, code))
    mlirValueReplaceAllUsesOfWith(result, flyMaterialize(m, type));
  else if (code == FLY_OP_MAKE_SHAPE || code == FLY_OP_MAKE_STRIDE || code == FLY_OP_MAKE_COORD)
    mlirValueReplaceAllUsesOfWith(result, flyEmit(&m->builder, "fly.make_int_tuple",
                                                  mlirValueGetType(result),
                                                  flyOperandsOf(&m->arena, op), FLY_NO_NAMED));
}

bool flyRunCanonicalize(MlirOperation root) {
  FlyMaterializer m;
  flyMaterializerInit(&m, root);
  FlyOpList ops = flyOpsIn(&m.arena, root);
  for (size_t i = 1; i < ops.count; ++i)
    canonicalize(&m, ops.items[i]);
  flyEraseDeadOps(&m.arena, root);
  flyArenaRelease(&m.arena);
  return true;
}
