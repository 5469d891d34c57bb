// Index functions: layouts, swizzles, and their compositions `inner o offset o outer`.

#ifndef FLY_LAYOUT_FUNCTION_H
#define FLY_LAYOUT_FUNCTION_H

#include "Layout/Layout.h"

enum { FLY_MAX_COMPOSED_PARTS = 32 };

// column -> column ^ (((row >> rowBase) & (2^mask - 1)) << columnBase), on a coordinate.
typedef struct FlyCoordSwizzle {
  int mask, rowBase, columnBase;
  FlyPath row, column;
} FlyCoordSwizzle;

typedef enum FlyFunctionKind {
  FLY_PLAIN_FUNCTION,
  FLY_COMPOSED_FUNCTION,
  FLY_SWIZZLE_FUNCTION,
  FLY_COORD_SWIZZLE_FUNCTION,
} FlyFunctionKind;

// A composed function maps c to inner(offset + outer(c)).
typedef struct FlyFunction FlyFunction;
struct FlyFunction {
  FlyFunctionKind kind;
  unsigned parts;
  bool isStatic;
  // The layout that is applied first and so gives the shape. Swizzles have none.
  const FlyLayout *plain;
  const FlyFunction *inner, *outer;
  const FlyTuple *offset;
  FlySwizzle swizzle;
  FlyCoordSwizzle coordSwizzle;
};

const FlyFunction *flyPlainFunction(FlyAlgebra *alg, const FlyLayout *layout);
const FlyFunction *flySwizzleFunction(FlyAlgebra *alg, FlySwizzle swizzle);
const FlyFunction *flyCoordSwizzleFunction(FlyAlgebra *alg, FlyCoordSwizzle swizzle);
// `outer` must have a plain part.
const FlyFunction *flyComposedFunction(FlyAlgebra *alg, const FlyFunction *inner,
                                       const FlyTuple *offset, const FlyFunction *outer);
// Whether the two have one type: handles are not compared.
bool flyFunctionSame(const FlyFunction *a, const FlyFunction *b);

const FlyTuple *flyFunctionApply(FlyAlgebra *alg, const FlyFunction *f, const FlyTuple *coord);
// What `f` gives where its plain part gives `index`.
const FlyTuple *flyFunctionAfterPlain(FlyAlgebra *alg, const FlyFunction *f, const FlyTuple *index);
// `f` with another plain part. A composed `f` also takes `shift`, if given, into the offset next
// to that part.
const FlyFunction *flyFunctionWithPlain(FlyAlgebra *alg, const FlyFunction *f,
                                        const FlyLayout *plain, const FlyTuple *shift);
// How many consecutive indices of the plain part, from `index` on, are certain to give consecutive
// values of `f`; `most` at most.
int64_t flyFunctionRun(FlyAlgebra *alg, const FlyFunction *f, FlyInt index, int64_t most);

// The same bits, counted in elements of `newBits` instead of `oldBits`.
const FlyFunction *flyFunctionRecast(FlyAlgebra *alg, const FlyFunction *f, int64_t oldBits,
                                     int64_t newBits);
const FlyLayout *flyLayoutRecast(FlyAlgebra *alg, const FlyLayout *layout, int64_t oldBits,
                                 int64_t newBits);

#endif
