// Line tables, from which the back end and the simulator take the places in their messages.

#include "CAPI/Driver.h"
#include "Transforms/Common/Builder.h"

#include <mlir-c/Dialect/LLVM.h>

// MLIR's pass crashes on a call-site location that is not within an llvm.func.
static MlirWalkResult dropCallersOutsideFunctions(MlirOperation op, void *userData) {
  (void)userData;
  MlirLocation location = mlirOperationGetLocation(op);
  while (mlirLocationIsACallSite(location))
    location = mlirLocationCallSiteGetCallee(location);
  mlirOperationSetLocation(op, location);
  return flyOpIs(op, "llvm.func") ? MlirWalkResultSkip : MlirWalkResultAdvance;
}

typedef struct Function {
  FlyBuilder builder;
  MlirAttribute scope;
  FlyMap scoped;
} Function;

// The pass gives no scope to the callers in a call site, and translation leaves out any without
// one.
static MlirLocation withScopes(Function *f, MlirLocation location) {
  MlirLocation result = {flyMapGet(&f->scoped, flyPointerKey(location.ptr))};
  if (result.ptr)
    return result;
  MlirContext context = f->builder.context;
  if (mlirLocationIsACallSite(location)) {
    result = mlirLocationCallSiteGet(withScopes(f, mlirLocationCallSiteGetCallee(location)),
                                     withScopes(f, mlirLocationCallSiteGetCaller(location)));
  } else if (mlirLocationIsAFileLineColRange(location)) {
    MlirStringRef path = mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(location));
    MlirAttribute file = mlirLLVMDIFileAttrGet(context, mlirStringAttrGet(context, path),
                                               flyStringAttr(&f->builder, ""));
    result = mlirLocationFusedGet(context, 1, &location,
                                  mlirLLVMDILexicalBlockFileAttrGet(context, f->scope, file, 0));
  } else {
    result = location;
  }
  flyMapSet(f->builder.arena, &f->scoped, flyPointerKey(location.ptr), result.ptr);
  return result;
}

static MlirWalkResult keepCallers(MlirOperation op, void *userData) {
  Function *f = userData;
  MlirLocation location = mlirOperationGetLocation(op);
  if (flyOpIs(op, "llvm.func"))
    *f = (Function){f->builder, mlirLocationIsAFused(location)
                                    ? mlirLocationFusedGetMetadata(location)
                                    : (MlirAttribute){0}};
  else if (f->scope.ptr && mlirLocationIsACallSite(location))
    mlirOperationSetLocation(op, withScopes(f, location));
  return MlirWalkResultAdvance;
}

bool flyAddLineTables(MlirOperation module) {
  mlirOperationWalk(module, dropCallersOutsideFunctions, NULL, MlirWalkPreOrder);
  if (!flyRunPipeline(module, "ensure-debug-info-scope-on-llvm-func{emission-kind=LineTablesOnly}",
                      NULL))
    return false;
  FlyArena arena = {0};
  mlirOperationWalk(module, keepCallers, &(Function){flyBuilder(&arena, module)}, MlirWalkPreOrder);
  flyArenaRelease(&arena);
  return true;
}
