// Creating ops. A builder inserts before one op, and gives new ops that op's location.

#ifndef FLY_TRANSFORMS_COMMON_BUILDER_H
#define FLY_TRANSFORMS_COMMON_BUILDER_H

#include "Transforms/Common/Ir.h"

typedef struct FlyBuilder {
  FlyArena *arena;
  MlirContext context;
  MlirBlock block;
  MlirOperation before; // null for the end of the block
  MlirLocation location;
  size_t created;   // ops so far
  FlyMap constants; // each is made once, at the start of its function
} FlyBuilder;

typedef struct FlyNamed {
  const char *name;
  MlirAttribute value;
} FlyNamed;

typedef struct FlyNamedList {
  const FlyNamed *items;
  size_t count;
} FlyNamedList;

#define FLY_LIST(List, Item, ...)                                                                  \
  ((List){(Item[]){__VA_ARGS__}, sizeof((Item[]){__VA_ARGS__}) / sizeof(Item)})
#define FLY_VALUES(...) FLY_LIST(FlyValueList, MlirValue, __VA_ARGS__)
#define FLY_NAMED(...) FLY_LIST(FlyNamedList, FlyNamed, __VA_ARGS__)
#define FLY_NO_VALUES ((FlyValueList){0})
#define FLY_NO_NAMED ((FlyNamedList){0})
#define FLY_NO_TYPE ((MlirType){0})

FlyBuilder flyBuilder(FlyArena *arena, MlirOperation root);
void flyInsertBefore(FlyBuilder *b, MlirOperation op);
void flyInsertAfter(FlyBuilder *b, MlirOperation op);
// These two keep the location.
void flyInsertAtStart(FlyBuilder *b, MlirBlock block);
void flyInsertAtEnd(FlyBuilder *b, MlirBlock block);
// The first block of the function, or other isolated op, around the insertion point.
MlirBlock flyEntryBlock(const FlyBuilder *b);

// With `regions` empty regions. Null attributes are left out.
MlirOperation flyCreate(FlyBuilder *b, const char *name, FlyTypeList results, FlyValueList operands,
                        FlyNamedList attributes, int regions);
// An op with one result, or with none if the type is null.
MlirValue flyEmit(FlyBuilder *b, const char *name, MlirType result, FlyValueList operands,
                  FlyNamedList attributes);
// A copy of the op with other results and operands, which takes over its regions. The old op stays.
MlirOperation flyRebuild(FlyBuilder *b, MlirOperation op, FlyTypeList results,
                         FlyValueList operands);
// Gives an empty region its block.
MlirBlock flyAddBlock(MlirRegion region);

MlirType flyIntType(const FlyBuilder *b, unsigned bits);
static inline MlirType flyNumberType(const FlyBuilder *b, FlyNumber number) {
  return flyTypeOfNumber(b->context, number);
}
static inline MlirType flyValueType(const FlyBuilder *b, const FlyValue *v) {
  return flyTypeOfValue(b->arena, b->context, v);
}
MlirAttribute flyIntAttr(const FlyBuilder *b, unsigned bits, int64_t value);
MlirAttribute flyStringAttr(const FlyBuilder *b, const char *string);
MlirAttribute flyParsedAttr(const FlyBuilder *b, const char *text);
// #rocdl.target or #nvvm.target.
MlirAttribute flyTargetAttribute(const FlyBuilder *b, const FlyChip *chip);

// `type` is an integer type or a vector of one.
MlirValue flyEmitConstant(FlyBuilder *b, MlirType type, int64_t value);
static inline MlirValue flyEmitInt(FlyBuilder *b, unsigned bits, int64_t value) {
  return flyEmitConstant(b, flyIntType(b, bits), value);
}
MlirValue flyEmitPoison(FlyBuilder *b, MlirType type);
// Not for the comparisons.
const char *flyArithOpName(FlyArith op);
// An op whose result has the type of `x`. The second form takes a constant of that type.
MlirValue flyEmitBinary(FlyBuilder *b, const char *name, MlirValue x, MlirValue y);
MlirValue flyEmitWithConstant(FlyBuilder *b, const char *name, MlirValue x, int64_t y);
// `x` itself if `y` is 0.
MlirValue flyEmitPlus(FlyBuilder *b, MlirValue x, int64_t y);
MlirValue flyEmitConversion(FlyBuilder *b, const char *name, MlirValue x, MlirType to);

// These two give null if the result's type is. The assembly has side effects.
MlirValue flyEmitIntrinsic(FlyBuilder *b, const char *name, MlirType result, FlyValueList operands);
MlirValue flyEmitAssembly(FlyBuilder *b, const char *text, const char *constraints, MlirType result,
                          FlyValueList operands);

// The predicates of arith.cmpi.
typedef enum FlyPredicate { FLY_EQ, FLY_NE, FLY_SLT, FLY_ULT = 6, FLY_UGT = 8 } FlyPredicate;
MlirValue flyEmitCompare(FlyBuilder *b, FlyPredicate predicate, MlirValue x, MlirValue y);
MlirValue flyEmitSelect(FlyBuilder *b, MlirValue condition, MlirValue x, MlirValue y);
// `element`, or a vector of it if `shape` is a vector type.
MlirType flyTypeLike(MlirType shape, MlirType element);

// Vectors.c

// The same bits as another number type.
MlirValue flyEmitBitcast(FlyBuilder *b, MlirValue value, FlyNumber to);
// `count` elements from `first` on; one element is a scalar. A scalar counts as one element.
MlirValue flyEmitSlice(FlyBuilder *b, MlirValue vector, int64_t first, int64_t count);
MlirValue flyEmitInsertSlice(FlyBuilder *b, MlirValue slice, MlirValue vector, int64_t first);
// One vector of all these scalars and vectors, which have one element type.
MlirValue flyEmitConcat(FlyBuilder *b, FlyValueList pieces);
// Element i of the result is element mask[i] of the vector.
MlirValue flyEmitPermute(FlyBuilder *b, MlirValue vector, const int64_t *mask, int64_t count);

MlirValue flyEmitInsertField(FlyBuilder *b, MlirValue structure, MlirValue field, int64_t index);
// Takes the field from where it was inserted, if that is in sight.
MlirValue flyEmitExtractField(FlyBuilder *b, MlirValue structure, MlirType type, int64_t index);
MlirValue flyEmitStruct(FlyBuilder *b, MlirType type, FlyValueList fields);

#endif
