// The types of tuples, layouts, tiles, swizzles, pointers and tensors.

#include "CAPI/TypeSupport.h"
#include "Fly/Algebra.h"
#include "Fly/Dialects.h"

#include <inttypes.h>

#define VALUE(type) flyShimTypeValue(type)

bool flyTypeIsStatic(MlirType type) { return VALUE(type) && flyValueIsStatic(VALUE(type)); }
bool flyTypeIsAIntTuple(MlirType type) { return flyTypeIsOfKind(type, FLY_INT_TUPLE); }
bool flyTypeIsABasis(MlirType type) { return flyTypeIsOfKind(type, FLY_BASIS); }
bool flyTypeIsALayout(MlirType type) { return flyTypeIsOfKind(type, FLY_LAYOUT); }
bool flyTypeIsAComposedLayout(MlirType type) { return flyTypeIsOfKind(type, FLY_COMPOSED_LAYOUT); }
bool flyTypeIsATile(MlirType type) { return flyTypeIsOfKind(type, FLY_TILE); }
bool flyTypeIsASwizzle(MlirType type) { return flyTypeIsOfKind(type, FLY_SWIZZLE); }
bool flyTypeIsACoordSwizzle(MlirType type) { return flyTypeIsOfKind(type, FLY_COORD_SWIZZLE); }
bool flyTypeIsAPointer(MlirType type) { return flyTypeIsOfKind(type, FLY_POINTER); }
bool flyTypeIsAMemRef(MlirType type) { return flyTypeIsOfKind(type, FLY_MEMREF); }
bool flyTypeIsACoordTensor(MlirType type) { return flyTypeIsOfKind(type, FLY_COORD_TENSOR); }

FLY_PRINTF(2) static MlirType parse(MlirLocation location, const char *format, ...) {
  FlyTypeWriter w;
  flyStartType(&w, location);
  FLY_FORMAT_ARGUMENTS(&w.text, format);
  return flyFinishType(&w);
}

static MlirType infer(MlirLocation location, const char *op, intptr_t count,
                      const MlirType *types) {
  return flyAlgebraInfer(location, flyStringRef(op), count, types, (MlirAttribute){0});
}

static MlirType partBy(const char *op, MlirType type) {
  return infer(mlirLocationUnknownGet(mlirTypeGetContext(type)), op, 1, &type);
}

static void writeTuple(FlyTypeWriter *w, MlirType type) {
  const FlyValue *v = flyExpectType(w, type, 1u << FLY_INT_TUPLE, "an int tuple");
  if (v)
    flyTuplePrint(&w->text, v->tuple);
}

MlirType flyIntTupleTypeGet(MlirLocation location, intptr_t numModes, const MlirType *modes) {
  FlyTypeWriter w;
  flyStartType(&w, location);
  flyTextPut(&w.text, "!fly.int_tuple<(");
  for (intptr_t i = 0; i < numModes; ++i) {
    flyTextPut(&w.text, i ? "," : "");
    writeTuple(&w, modes[i]);
  }
  flyTextPut(&w.text, ")>");
  return flyFinishType(&w);
}

MlirType flyIntTupleTypeGetConstant(MlirLocation location, int64_t value) {
  return parse(location, "!fly.int_tuple<%" PRId64 ">", value);
}

MlirType flyIntTupleTypeGetDynamic(MlirLocation location, unsigned width, int64_t divisor) {
  return parse(location, "!fly.int_tuple<?{i%u div=%" PRId64 "}>", width, divisor);
}

MlirType flyIntTupleTypeGetNone(MlirLocation location) {
  return parse(location, "!fly.int_tuple<*>");
}

MlirType flyIntTupleTypeGetBasis(MlirLocation location, MlirType coefficient, intptr_t pathLength,
                                 const int32_t *path) {
  FlyTypeWriter w;
  flyStartType(&w, location);
  flyTextPut(&w.text, "!fly.int_tuple<");
  writeTuple(&w, coefficient);
  for (intptr_t i = 0; i < pathLength; ++i)
    flyTextFormat(&w.text, "E%" PRId32, path[i]);
  flyTextPut(&w.text, ">");
  return flyFinishType(&w);
}

intptr_t flyIntTupleTypeGetNumModes(MlirType type) { return VALUE(type)->tuple->count; }

MlirType flyIntTupleTypeGetMode(MlirType type, intptr_t index) {
  return flyPartType(
      type, (FlyValue){FLY_INT_TUPLE, .tuple = flyMode(VALUE(type)->tuple, (unsigned)index)});
}

bool flyIntTupleTypeIsNone(MlirType leaf) { return VALUE(leaf)->tuple->isNone; }
unsigned flyIntTupleTypeGetWidth(MlirType leaf) { return VALUE(leaf)->tuple->n.width; }
int64_t flyIntTupleTypeGetValue(MlirType leaf) { return VALUE(leaf)->tuple->n.value; }
intptr_t flyIntTupleTypeGetPathLength(MlirType leaf) { return VALUE(leaf)->tuple->basis.length; }

int32_t flyIntTupleTypeGetPathIndex(MlirType leaf, intptr_t step) {
  return VALUE(leaf)->tuple->basis.indices[step];
}

MlirType flyBasisTypeGet(MlirLocation location, MlirType leaf) {
  FlyTypeWriter w;
  flyStartType(&w, location);
  flyTextPut(&w.text, "!fly.basis<");
  writeTuple(&w, leaf);
  flyTextPut(&w.text, ">");
  return flyFinishType(&w);
}

MlirType flyBasisTypeGetLeaf(MlirType type) {
  return flyPartType(type, (FlyValue){FLY_INT_TUPLE, .tuple = VALUE(type)->tuple});
}

MlirType flyLayoutTypeGet(MlirLocation location, MlirType shape, MlirType stride) {
  return infer(location, "fly.make_layout", 2, (MlirType[]){shape, stride});
}

MlirType flyLayoutTypeGetShape(MlirType type) { return partBy("fly.get_shape", type); }
MlirType flyLayoutTypeGetStride(MlirType type) { return partBy("fly.get_stride", type); }

MlirType flyComposedLayoutTypeGet(MlirLocation location, MlirType inner, MlirType offset,
                                  MlirType outer) {
  return infer(location, "fly.make_composed_layout", 3, (MlirType[]){inner, offset, outer});
}

MlirType flyComposedLayoutTypeGetInner(MlirType type) {
  return partBy("fly.composed_get_inner", type);
}
MlirType flyComposedLayoutTypeGetOffset(MlirType type) {
  return partBy("fly.composed_get_offset", type);
}
MlirType flyComposedLayoutTypeGetOuter(MlirType type) {
  return partBy("fly.composed_get_outer", type);
}

static void writeTileMode(FlyTypeWriter *w, MlirType type, unsigned moreKinds) {
  const FlyValue *v = flyExpectType(w, type, 1u << FLY_INT_TUPLE | 1u << FLY_LAYOUT | moreKinds,
                                    "a mode of a tile");
  if (v && v->tile)
    flyTilePrint(&w->text, v->tile);
  else if (v)
    flyTuplePrint(&w->text, v->tuple ? v->tuple : v->function->plain);
}

MlirType flyTileTypeGet(MlirLocation location, intptr_t numModes, const MlirType *modes) {
  FlyTypeWriter w;
  flyStartType(&w, location);
  flyTextPut(&w.text, "!fly.tile<[");
  for (intptr_t i = 0; i < numModes; ++i) {
    flyTextPut(&w.text, i ? "|" : "");
    writeTileMode(&w, modes[i], 1u << FLY_TILE);
  }
  flyTextPut(&w.text, "]>");
  return flyFinishType(&w);
}

MlirType flyTileTypeGetWhole(MlirLocation location, MlirType leafOrLayout) {
  FlyTypeWriter w;
  flyStartType(&w, location);
  flyTextPut(&w.text, "!fly.tile<");
  writeTileMode(&w, leafOrLayout, 0);
  flyTextPut(&w.text, ">");
  return flyFinishType(&w);
}

intptr_t flyTileTypeGetNumModes(MlirType type) { return VALUE(type)->tile->count; }

MlirType flyTileTypeGetMode(MlirType type, intptr_t index) {
  return flyPartType(type, (FlyValue){FLY_TILE, .tile = VALUE(type)->tile->modes[index]});
}

MlirType flyTileTypeGetLeaf(MlirType type) {
  const FlyTuple *leaf = VALUE(type)->tile->leaf;
  FlyFunction layout = {FLY_PLAIN_FUNCTION, .plain = leaf};
  return flyPartType(type, (FlyValue){flyHasStrides(leaf) ? FLY_LAYOUT : FLY_INT_TUPLE,
                                      .tuple = leaf, .function = &layout});
}

MlirType flySwizzleTypeGet(MlirLocation location, int mask, int base, int shift) {
  return parse(location, "!fly.swizzle<S<%d,%d,%d>>", mask, base, shift);
}

int flySwizzleTypeGetMask(MlirType type) { return VALUE(type)->function->swizzle.mask; }
int flySwizzleTypeGetBase(MlirType type) { return VALUE(type)->function->swizzle.base; }
int flySwizzleTypeGetShift(MlirType type) { return VALUE(type)->function->swizzle.shift; }

MlirType flyCoordSwizzleTypeGet(MlirLocation location, int mask, FlyCoordSwizzleSide row,
                                FlyCoordSwizzleSide column) {
  FlyFunction swizzle = {FLY_COORD_SWIZZLE_FUNCTION,
                         .coordSwizzle = {mask,
                                          row.base,
                                          column.base,
                                          {row.path, (unsigned)row.pathLength},
                                          {column.path, (unsigned)column.pathLength}}};
  FlyTypeWriter w;
  flyStartType(&w, location);
  flyValuePrint(&w.text, &(FlyValue){FLY_COORD_SWIZZLE, .function = &swizzle});
  return flyFinishType(&w);
}

int flyCoordSwizzleTypeGetMask(MlirType type) { return VALUE(type)->function->coordSwizzle.mask; }

FlyCoordSwizzleSide flyCoordSwizzleTypeGetRow(MlirType type) {
  const FlyCoordSwizzle *swizzle = &VALUE(type)->function->coordSwizzle;
  return (FlyCoordSwizzleSide){swizzle->rowBase, swizzle->row.length, swizzle->row.indices};
}

FlyCoordSwizzleSide flyCoordSwizzleTypeGetColumn(MlirType type) {
  const FlyCoordSwizzle *swizzle = &VALUE(type)->function->coordSwizzle;
  return (FlyCoordSwizzleSide){swizzle->columnBase, swizzle->column.length,
                               swizzle->column.indices};
}

MlirType flyPointerTypeGet(MlirLocation location, MlirType elementType, MlirAttribute addressSpace,
                           int64_t alignment) {
  FlyTypeWriter w;
  flyStartType(&w, location);
  flyTextFormat(&w.text, "!fly.ptr<%s, ",
                flyNumberText(&w.arena, flyExpectNumber(&w, elementType)));
  if (addressSpace.ptr)
    mlirAttributePrint(addressSpace, flyAppendToText, &w.text);
  if (alignment)
    flyTextFormat(&w.text, ", align<%" PRId64 ">", alignment);
  flyTextPut(&w.text, ">");
  return flyFinishType(&w);
}

MlirType flyPointerTypeGetSwizzled(MlirLocation location, MlirType pointer, MlirType swizzle) {
  FlyTypeWriter w;
  flyStartType(&w, location);
  const FlyValue *plain = flyExpectType(&w, pointer, 1u << FLY_POINTER, "a pointer");
  const FlyValue *function = flyExpectType(&w, swizzle, 1u << FLY_SWIZZLE, "a swizzle");
  if (plain && function) {
    FlyValue swizzled = *plain;
    swizzled.address.swizzle = function->function->swizzle;
    flyValuePrint(&w.text, &swizzled);
  }
  return flyFinishType(&w);
}

MlirType flyPointerTypeGetElementType(MlirType type) {
  return flyTypeOfNumber(mlirTypeGetContext(type), VALUE(type)->number);
}

MlirAttribute flyPointerTypeGetAddressSpace(MlirType type) {
  const FlyAddress *address = &VALUE(type)->address;
  MlirContext context = mlirTypeGetContext(type);
  return address->space == FLY_OTHER_SPACE
             ? mlirAttributeParseGet(context, flyStringRef(address->otherSpace))
             : flyAddressSpaceAttrGet(context, (FlyAddressSpace)address->space);
}

int64_t flyPointerTypeGetAlignment(MlirType type) { return VALUE(type)->address.alignment; }

MlirType flyPointerTypeGetSwizzle(MlirType type) {
  FlyFunction swizzle = {FLY_SWIZZLE_FUNCTION, .swizzle = VALUE(type)->address.swizzle};
  return flyPartType(type, (FlyValue){FLY_SWIZZLE, .function = &swizzle});
}

static MlirType viewOf(MlirLocation location, MlirType iterator, FlyKind kind, MlirType layout) {
  FlyTypeWriter w;
  flyStartType(&w, location);
  const FlyValue *start =
      flyExpectType(&w, iterator, 1u << kind, kind == FLY_POINTER ? "a pointer" : "an int tuple");
  const FlyValue *function =
      flyExpectType(&w, layout, 1u << FLY_LAYOUT | 1u << FLY_COMPOSED_LAYOUT, "a layout");
  if (start && function)
    flyValuePrint(&w.text, flyViewValue(&w.alg, start, function->function));
  return flyFinishType(&w);
}

MlirType flyMemRefTypeGet(MlirLocation location, MlirType pointer, MlirType layout) {
  return viewOf(location, pointer, FLY_POINTER, layout);
}

MlirType flyMemRefTypeGetPointer(MlirType type) { return partBy("fly.get_iter", type); }
MlirType flyMemRefTypeGetLayout(MlirType type) { return partBy("fly.get_layout", type); }

MlirType flyCoordTensorTypeGet(MlirLocation location, MlirType base, MlirType layout) {
  return viewOf(location, base, FLY_INT_TUPLE, layout);
}

MlirType flyCoordTensorTypeGetBase(MlirType type) { return partBy("fly.get_iter", type); }
MlirType flyCoordTensorTypeGetLayout(MlirType type) { return partBy("fly.get_layout", type); }
