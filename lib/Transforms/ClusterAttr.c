// fly-rocdl-cluster-attr: MLIR's translation does not know rocdl.cluster_dims, so it goes to LLVM
// as a passthrough attribute.

#include "Transforms/Common/Builder.h"

static const char clusterDims[] = "rocdl.cluster_dims";

static bool isThreeSizes(MlirStringRef text) {
  FlyArena arena = {0};
  FlyAlgebra alg = {&arena};
  FlyParser parser = {&alg, text.data, text.data + text.length};
  for (int i = 0; i < 3 && (i == 0 || flyParserExpect(&parser, ",")); ++i)
    flyParseIntBetween(&parser, 0, INT32_MAX, "a size");
  flyParserExpectEnd(&parser);
  flyArenaRelease(&arena);
  return alg.error == NULL;
}

static bool passThrough(FlyBuilder *b, MlirOperation function, MlirAttribute sizes) {
  if (!mlirAttributeIsAString(sizes) || !isThreeSizes(mlirStringAttrGetValue(sizes)))
    return flyOpError(function, "needs a string like \"2,1,1\" as its %s", clusterDims);
  FLY_ARRAY(MlirAttribute) entries = {0};
  MlirAttribute old = flyAttributeOf(function, "passthrough");
  for (intptr_t i = 0; old.ptr && i < mlirArrayAttrGetNumElements(old); ++i)
    FLY_PUSH(b->arena, entries, mlirArrayAttrGetElement(old, i));
  const MlirAttribute pair[] = {flyStringAttr(b, "amdgpu-cluster-dims"), sizes};
  FLY_PUSH(b->arena, entries, mlirArrayAttrGet(b->context, 2, pair));
  flySetAttribute(function, "passthrough",
                  mlirArrayAttrGet(b->context, (intptr_t)entries.count, entries.items));
  return mlirOperationRemoveAttributeByName(function, flyStringRef(clusterDims));
}

bool flyRunClusterAttr(MlirOperation root) {
  FlyArena arena = {0};
  FlyBuilder b = flyBuilder(&arena, root);
  bool succeeded = true;
  FlyOpList ops = flyOpsIn(&arena, root);
  FLY_FOR_EACH (op, ops)
    if (flyOpIs(*op, "llvm.func") && flyAttributeOf(*op, clusterDims).ptr)
      succeeded &= passThrough(&b, *op, flyAttributeOf(*op, clusterDims));
  flyArenaRelease(&arena);
  return succeeded;
}
