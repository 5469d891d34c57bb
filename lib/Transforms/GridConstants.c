// fly-nvvm-grid-constants: an argument that a kernel copies to memory only to have its address is
// passed by value in memory instead, where the kernel may point to it.

#include "Transforms/Nvvm/Nvvm.h"

#include <mlir-c/Dialect/LLVM.h>

static void setArgumentAttributes(FlyBuilder *b, MlirOperation kernel, intptr_t index,
                                  MlirAttribute attributes) {
  intptr_t count = mlirBlockGetNumArguments(flyBodyOf(kernel));
  MlirAttribute old = flyAttributeOf(kernel, "arg_attrs");
  MlirAttribute *all = FLY_NEW_ARRAY(b->arena, MlirAttribute, count);
  for (intptr_t i = 0; i < count; ++i)
    all[i] = i == index ? attributes
             : old.ptr  ? mlirArrayAttrGetElement(old, i)
                        : mlirDictionaryAttrGet(b->context, 0, NULL);
  flySetAttribute(kernel, "arg_attrs", mlirArrayAttrGet(b->context, count, all));
}

static void updateType(FlyBuilder *b, MlirOperation kernel) {
  FlyTypeList types = {0};
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(flyBodyOf(kernel)); ++i)
    FLY_PUSH(b->arena, types, mlirValueGetType(mlirBlockGetArgument(flyBodyOf(kernel), i)));
  flySetAttribute(kernel, "function_type",
                  mlirTypeAttrGet(mlirLLVMFunctionTypeGet(
                      mlirLLVMVoidTypeGet(b->context), (intptr_t)types.count, types.items, false)));
}

static void passInMemory(FlyBuilder *b, MlirOperation store) {
  MlirValue argument = flyOperandAt(store, 0), copy = flyOperandAt(store, 1);
  MlirOperation kernel = mlirOperationGetParentOperation(store);
  MlirType type = mlirValueGetType(argument);
  mlirOperationDestroy(store);
  mlirValueSetType(argument, mlirValueGetType(copy));
  flyInsertAtStart(b, flyBodyOf(kernel));
  MlirValue value = flyEmit(b, "llvm.load", type, FLY_VALUES(argument), FLY_NO_NAMED);
  mlirValueReplaceAllUsesExcept(argument, value, 1, (MlirOperation[]){flyDefiningOp(value)});
  mlirValueReplaceAllUsesOfWith(copy, argument);
  setArgumentAttributes(
      b, kernel, mlirBlockArgumentGetArgNumber(argument),
      flyParsedAttr(b, flyFormat(b->arena, "{llvm.align = 64, llvm.byval = %s, nvvm.grid_constant}",
                                 flyTypeText(b->arena, type))));
  updateType(b, kernel);
}

static bool copiesArgument(MlirOperation op) {
  MlirOperation parent = mlirOperationGetParentOperation(op);
  if (!flyOpIs(op, "llvm.store") || !flyOpIs(parent, "llvm.func") ||
      !flyAttributeOf(parent, "nvvm.kernel").ptr)
    return false;
  MlirValue value = flyOperandAt(op, 0);
  MlirOperation memory = flyDefiningOp(flyOperandAt(op, 1));
  return flyOpIs(memory, "llvm.alloca") && flyAttributeOf(memory, FLY_GRID_CONSTANT).ptr &&
         mlirValueIsABlockArgument(value) &&
         mlirBlockArgumentGetOwner(value).ptr == flyBodyOf(parent).ptr;
}

bool flyRunGridConstants(MlirOperation root) {
  FlyArena arena = {0};
  FlyBuilder b = flyBuilder(&arena, root);
  FlyOpList ops = flyOpsIn(&arena, root);
  FLY_FOR_EACH (op, ops)
    if (copiesArgument(*op)) {
      b.location = mlirOperationGetLocation(*op);
      passInMemory(&b, *op);
    }
  flyArenaRelease(&arena);
  return true;
}
