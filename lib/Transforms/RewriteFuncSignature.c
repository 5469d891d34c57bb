// fly-rewrite-func-signature: flattens Fly values wherever a function or control flow carries them.
//
// What a value flattens to depends on its type alone, so each sender and each receiver is rewritten
// by itself. A struct's members that are static are left out.
//
//   int tuple        {run-time leaves}        coordinate tensor  {base, layout}
//   layout           {shape, stride}          memref             its pointer, then its layout
//   composed layout  {outer, offset, inner}   static type        nothing

#include "Transforms/Common/Materialize.h"

#include <mlir-c/Dialect/LLVM.h>

// A part of a value, and the op that extracts it.
typedef struct Member {
  const char *getter;
  const FlyValue *type;
} Member;
typedef FLY_ARRAY(Member) Members;

static bool isFlattened(const FlyValue *type) {
  return type && (flyValueIsStatic(type) ||
                  (type->kind != FLY_POINTER && type->kind != FLY_BASIS && !type->op));
}

static Members membersOf(FlyMaterializer *m, const FlyValue *v) {
  FlyAlgebra *alg = &m->alg;
  const FlyFunction *f = v->function;
  Members members = {0};
  if (v->kind == FLY_LAYOUT) {
    FLY_PUSH(alg->arena, members,
             {"fly.get_shape", flyTupleValue(alg, flyLayoutShape(alg, f->plain))});
    FLY_PUSH(alg->arena, members,
             {"fly.get_stride", flyTupleValue(alg, flyLayoutStride(alg, f->plain))});
  } else if (v->kind == FLY_COMPOSED_LAYOUT) {
    FLY_PUSH(alg->arena, members, {"fly.composed_get_outer", flyFunctionValue(alg, f->outer)});
    FLY_PUSH(alg->arena, members, {"fly.composed_get_offset", flyTupleValue(alg, f->offset)});
    FLY_PUSH(alg->arena, members, {"fly.composed_get_inner", flyFunctionValue(alg, f->inner)});
  } else {
    FLY_PUSH(alg->arena, members, {"fly.get_iter", flyIteratorOf(alg, v)});
    FLY_PUSH(alg->arena, members, {"fly.get_layout", flyFunctionValue(alg, f)});
  }
  return members;
}

static FlyTypeList leafTypes(FlyMaterializer *m, const FlyTuple *tuple) {
  FlyTypeList types = {0};
  FlyModes leaves = flyLeaves(&m->alg, tuple);
  FLY_FOR_EACH (leaf, leaves)
    if (!(*leaf)->isStatic)
      FLY_PUSH(&m->arena, types, flyIntType(&m->builder, (*leaf)->n.width));
  return types;
}

static void pushFlatTypes(FlyMaterializer *m, const FlyValue *v, FlyTypeList *flat) {
  if (flyValueIsStatic(v))
    return;
  if (v->kind == FLY_POINTER) {
    FLY_PUSH(&m->arena, *flat, flyValueType(&m->builder, v));
    return;
  }
  FlyTypeList fields = v->kind == FLY_INT_TUPLE ? leafTypes(m, v->tuple) : (FlyTypeList){0};
  Members members = v->kind == FLY_INT_TUPLE ? (Members){0} : membersOf(m, v);
  FLY_FOR_EACH (member, members)
    pushFlatTypes(m, member->type, v->kind == FLY_MEMREF ? flat : &fields);
  if (v->kind != FLY_MEMREF)
    FLY_PUSH(&m->arena, *flat,
             mlirLLVMStructTypeLiteralGet(m->builder.context, (intptr_t)fields.count, fields.items,
                                          true));
}

static FlyTypeList flatTypes(FlyMaterializer *m, MlirType type) {
  FlyTypeList flat = {0};
  if (isFlattened(flyShimTypeValue(type)))
    pushFlatTypes(m, flyShimTypeValue(type), &flat);
  else
    FLY_PUSH(&m->arena, flat, type);
  return flat;
}

static void pushFlatValues(FlyMaterializer *m, MlirValue value, FlyValueList *flat) {
  FlyBuilder *b = &m->builder;
  const FlyValue *v = flyTypeOf(value);
  if (!isFlattened(v)) {
    FLY_PUSH(&m->arena, *flat, value);
    return;
  }
  if (flyValueIsStatic(v))
    return;
  FlyValueList fields = {0};
  if (v->kind == FLY_INT_TUPLE) {
    MlirOperation leaves =
        flyCreate(b, "fly.get_leaves", leafTypes(m, v->tuple), FLY_VALUES(value),
                  FLY_NAMED({"dynamicOnly", mlirBoolAttrGet(b->context, true)}), 0);
    for (intptr_t i = 0; i < mlirOperationGetNumResults(leaves); ++i)
      FLY_PUSH(&m->arena, fields, mlirOperationGetResult(leaves, i));
  } else {
    Members members = membersOf(m, v);
    FLY_FOR_EACH (member, members)
      if (!flyValueIsStatic(member->type))
        pushFlatValues(m,
                       flyEmitConversion(b, member->getter, value, flyValueType(b, member->type)),
                       v->kind == FLY_MEMREF ? flat : &fields);
  }
  if (v->kind != FLY_MEMREF)
    FLY_PUSH(&m->arena, *flat,
             flyEmitStruct(b, flatTypes(m, mlirValueGetType(value)).items[0], fields));
}

static FlyValueList fieldsOf(FlyMaterializer *m, MlirValue structure) {
  MlirType type = mlirValueGetType(structure);
  FlyValueList fields = {0};
  for (intptr_t i = 0; i < mlirLLVMStructTypeGetNumElementTypes(type); ++i)
    FLY_PUSH(
        &m->arena, fields,
        flyEmitExtractField(&m->builder, structure, mlirLLVMStructTypeGetElementType(type, i), i));
  return fields;
}

static MlirValue takeFirst(FlyValueList *values) {
  if (values->count == 0)
    return (MlirValue){0};
  --values->count;
  return *values->items++;
}

// Builds a value from its flat form, which it takes from the front of `next`.
static MlirValue unflatten(FlyMaterializer *m, const FlyValue *v, FlyValueList *next) {
  FlyBuilder *b = &m->builder;
  // Blocks are not visited in the order of their ops here, so nothing made earlier can be reused.
  m->made = (FlyMap){0};
  if (flyValueIsStatic(v))
    return flyMaterialize(m, v);
  if (v->kind == FLY_POINTER)
    return takeFirst(next);
  FlyValueList fields = v->kind == FLY_MEMREF ? FLY_NO_VALUES : fieldsOf(m, takeFirst(next));
  if (v->kind == FLY_INT_TUPLE)
    return flyEmit(b, "fly.make_int_tuple", flyValueType(b, v), fields, FLY_NO_NAMED);

  Members members = membersOf(m, v);
  MlirValue parts[3] = {0};
  for (size_t i = 0; i < members.count; ++i)
    parts[v->kind == FLY_COMPOSED_LAYOUT ? 2 - i : i] =
        unflatten(m, members.items[i].type, v->kind == FLY_MEMREF ? next : &fields);
  const char *constructor = v->kind == FLY_LAYOUT            ? "fly.make_layout"
                            : v->kind == FLY_COMPOSED_LAYOUT ? "fly.make_composed_layout"
                                                             : "fly.make_view";
  return flyEmit(b, constructor, flyValueType(b, v), (FlyValueList){parts, members.count},
                 FLY_NO_NAMED);
}

static void replaceByFlat(FlyMaterializer *m, MlirValue old, FlyValueList *next) {
  const FlyValue *type = flyTypeOf(old);
  mlirValueReplaceAllUsesOfWith(old,
                                isFlattened(type) ? unflatten(m, type, next) : takeFirst(next));
}

static void flattenArguments(FlyMaterializer *m, MlirBlock block) {
  for (intptr_t i = mlirBlockGetNumArguments(block); i-- > 0;) {
    MlirValue old = mlirBlockGetArgument(block, i);
    if (!isFlattened(flyTypeOf(old)))
      continue;
    flyInsertAtStart(&m->builder, block);
    m->builder.location = mlirValueGetLocation(old);
    FlyTypeList types = flatTypes(m, mlirValueGetType(old));
    MlirValue flat[2] = {0};
    for (size_t j = 0; j < types.count; ++j)
      flat[j] =
          mlirBlockInsertArgument(block, i + 1 + (intptr_t)j, types.items[j], m->builder.location);
    replaceByFlat(m, old, &(FlyValueList){flat, types.count});
    mlirBlockEraseArgument(block, (unsigned)i);
  }
}

// Flattens the argument or result types of a function or call. Each flat value's attributes, if the
// op has that list, are its original's for the first and none for the second.
static FlyTypeList flattenTypes(FlyMaterializer *m, MlirOperation op, FlyTypeList types,
                                const char *listName) {
  MlirContext context = m->builder.context;
  MlirAttribute list = flyAttributeOf(op, listName);
  bool hasList = list.ptr && mlirAttributeIsAArray(list) &&
                 (size_t)mlirArrayAttrGetNumElements(list) == types.count;
  FlyTypeList all = {0};
  FLY_ARRAY(MlirAttribute) entries = {0};
  for (size_t i = 0; i < types.count; ++i) {
    FlyTypeList flat = flatTypes(m, types.items[i]);
    for (size_t j = 0; j < flat.count; ++j) {
      FLY_PUSH(&m->arena, all, flat.items[j]);
      if (hasList)
        FLY_PUSH(&m->arena, entries,
                 j ? mlirDictionaryAttrGet(context, 0, NULL)
                   : mlirArrayAttrGetElement(list, (intptr_t)i));
    }
  }
  if (hasList)
    flySetAttribute(op, listName,
                    mlirArrayAttrGet(context, (intptr_t)entries.count, entries.items));
  return all;
}

static void flattenSignature(FlyMaterializer *m, MlirOperation function) {
  FlySignature old = flySignatureOf(&m->arena, function);
  flySetSignature(function, (FlySignature){flattenTypes(m, function, old.inputs, "arg_attrs"),
                                           flattenTypes(m, function, old.results, "res_attrs")});
}

static FlyValueList flatOperands(FlyMaterializer *m, MlirOperation op, intptr_t first,
                                 intptr_t count) {
  FlyValueList flat = {0};
  for (intptr_t i = first; i < first + count; ++i)
    pushFlatValues(m, flyOperandAt(op, i), &flat);
  return flat;
}

// The kernel's arguments are the last segment but one.
static void resizeKernelArguments(FlyMaterializer *m, MlirOperation launch, intptr_t growth) {
  MlirAttribute old = flyAttributeOf(launch, "operandSegmentSizes");
  intptr_t count = mlirDenseArrayGetNumElements(old);
  int32_t *sizes = FLY_NEW_ARRAY(&m->arena, int32_t, count);
  for (intptr_t i = 0; i < count; ++i)
    sizes[i] = mlirDenseI32ArrayGetElement(old, i) + (i == count - 2 ? (int32_t)growth : 0);
  flySetAttribute(launch, "operandSegmentSizes",
                  mlirDenseI32ArrayGet(m->builder.context, count, sizes));
}

static void flattenOperands(FlyMaterializer *m, MlirOperation op) {
  intptr_t first, count;
  for (intptr_t i = 0; i < mlirOperationGetNumSuccessors(op); ++i)
    if (flyShimSuccessorOperands(op, i, &first, &count)) {
      FlyValueList flat = flatOperands(m, op, first, count);
      flyShimSetSuccessorOperands(op, i, (intptr_t)flat.count, flat.items);
    }
  count = mlirOperationGetNumOperands(op);
  FlyTypeList types = {0};
  for (intptr_t i = 0; i < count; ++i)
    FLY_PUSH(&m->arena, types, mlirValueGetType(flyOperandAt(op, i)));
  flattenTypes(m, op, types, "arg_attrs");
  FlyValueList flat = flatOperands(m, op, 0, count);
  mlirOperationSetOperands(op, (intptr_t)flat.count, flat.items);
  if (flyOpIs(op, "gpu.launch_func"))
    resizeKernelArguments(m, op, (intptr_t)flat.count - count);
}

// The flat results: of a new op, or for a select, of one select each.
static FlyValueList rebuild(FlyMaterializer *m, MlirOperation op) {
  FlyValueList results = {0}, operands = flyOperandsOf(&m->arena, op);
  FlyTypeList types = flattenTypes(m, op, flyResultTypesOf(&m->arena, op), "res_attrs");
  if (flyOpIs(op, "arith.select")) {
    for (size_t i = 1; i <= types.count; ++i)
      FLY_PUSH(&m->arena, results,
               flyEmitSelect(&m->builder, operands.items[0], operands.items[i],
                             operands.items[i + types.count]));
    return results;
  }
  MlirOperation rebuilt = flyRebuild(&m->builder, op, types, operands);
  for (size_t i = 0; i < types.count; ++i)
    FLY_PUSH(&m->arena, results, mlirOperationGetResult(rebuilt, (intptr_t)i));
  return results;
}

static bool anyFlattened(MlirOperation op, intptr_t count,
                         MlirValue (*valueAt)(MlirOperation, intptr_t)) {
  for (intptr_t i = 0; i < count; ++i)
    if (isFlattened(flyTypeOf(valueAt(op, i))))
      return true;
  return false;
}

static void rewrite(FlyMaterializer *m, MlirOperation op) {
  if (flyIsFunction(op))
    flattenSignature(m, op);
  for (intptr_t i = 0; i < mlirOperationGetNumRegions(op); ++i) {
    MlirRegion region = mlirOperationGetRegion(op, i);
    FLY_FOR_EACH_BLOCK (block, region)
      flattenArguments(m, block);
  }
  flyInsertBefore(&m->builder, op);
  if (anyFlattened(op, mlirOperationGetNumOperands(op), mlirOperationGetOperand))
    flattenOperands(m, op);
  if (!anyFlattened(op, mlirOperationGetNumResults(op), mlirOperationGetResult))
    return;
  FlyValueList next = rebuild(m, op);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    replaceByFlat(m, mlirOperationGetResult(op, i), &next);
  mlirOperationDestroy(op);
}

bool flyRunRewriteFuncSignature(MlirOperation root) {
  FlyMaterializer m;
  flyMaterializerInit(&m, root);
  FlyOpList ops = flyOpsIn(&m.arena, root);
  FLY_FOR_EACH (op, ops)
    if (flyIsCarrier(*op))
      rewrite(&m, *op);
  flyArenaRelease(&m.arena);
  return true;
}
