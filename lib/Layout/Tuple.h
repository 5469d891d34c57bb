// Int tuples: immutable trees of integers.
//
// A layout is the same tree with a stride on every leaf. Its shape and stride therefore cannot
// differ in nesting, and each structural operation here serves tuples and layouts alike.

#ifndef FLY_LAYOUT_TUPLE_H
#define FLY_LAYOUT_TUPLE_H

#include "Layout/Int.h"
#include "Support/Array.h"

enum { FLY_MAX_DEPTH = 32, FLY_MAX_LEAVES = 1024 };

// A position in a tree, outermost index first.
typedef struct FlyPath {
  const int32_t *indices;
  unsigned length;
} FlyPath;

typedef struct FlyTuple FlyTuple;
struct FlyTuple {
  unsigned count; // of modes; 0 for a leaf
  unsigned depth, leaves;
  bool isStatic;
  bool isNone; // the leaf `*`, which counts as 0
  const FlyTuple *const *modes;
  FlyInt n;               // a leaf's value; in a layout, its extent
  FlyPath basis;          // if not empty, the leaf stands for `n` at this place of a coordinate
  const FlyTuple *stride; // a leaf, on each leaf of a layout
};

typedef FLY_ARRAY(const FlyTuple *) FlyModes;

const FlyTuple *flyLeaf(FlyAlgebra *alg, FlyInt n);
const FlyTuple *flyBasisLeaf(FlyAlgebra *alg, FlyInt n, FlyPath basis);
const FlyTuple *flyNone(void);
static inline const FlyTuple *flyConstantLeaf(FlyAlgebra *alg, int64_t n) {
  return flyLeaf(alg, flyConstant(n));
}
// The modes are kept, not copied.
const FlyTuple *flyTuple(FlyAlgebra *alg, FlyModes modes);
// As flyTuple, but a single mode comes back bare.
const FlyTuple *flyTupleOrMode(FlyAlgebra *alg, FlyModes modes);
const FlyTuple *flyPair(FlyAlgebra *alg, const FlyTuple *first, const FlyTuple *second);

static inline bool flyIsLeaf(const FlyTuple *t) { return t->count == 0; }
static inline bool flyIsInteger(const FlyTuple *t) { return flyIsLeaf(t) && !t->basis.length; }
// A leaf has rank 1 and is its own mode.
static inline unsigned flyRank(const FlyTuple *t) { return t->count ? t->count : 1; }
// Past the rank, which only follows a failure, this gives `t`.
static inline const FlyTuple *flyMode(const FlyTuple *t, unsigned i) {
  return i < t->count ? t->modes[i] : t;
}

// Appends modes `begin` and up.
void flyPushModes(FlyAlgebra *alg, FlyModes *modes, const FlyTuple *t, unsigned begin);
// Depth first, from the left.
FlyModes flyLeaves(FlyAlgebra *alg, const FlyTuple *t);
// The nesting of `t` around other leaves, one for each of its own.
const FlyTuple *flyTupleWithLeaves(FlyAlgebra *alg, const FlyTuple *t, FlyModes leaves);
// Strips outer 1-tuples.
const FlyTuple *flyTupleUnwrap(const FlyTuple *t);

bool flyPathSame(FlyPath a, FlyPath b);
// Whether the two have one type: handles are not compared.
bool flyTupleSame(const FlyTuple *a, const FlyTuple *b);
bool flyTupleCongruent(const FlyTuple *a, const FlyTuple *b);

const FlyTuple *flyTupleGet(FlyAlgebra *alg, const FlyTuple *t, FlyPath path);
// In these two, an `end` of -1 means the rank.
const FlyTuple *flyTupleTake(FlyAlgebra *alg, const FlyTuple *t, int64_t begin, int64_t end);
const FlyTuple *flyTupleGroup(FlyAlgebra *alg, const FlyTuple *t, int64_t begin, int64_t end);
const FlyTuple *flyTupleSelect(FlyAlgebra *alg, const FlyTuple *t, FlyPath indices);
// Adds copies of `mode`, at the back or the front, until the rank is `rank`.
const FlyTuple *flyTuplePad(FlyAlgebra *alg, const FlyTuple *t, const FlyTuple *mode, int64_t rank,
                            bool atFront);
// The parts of `t` where the coordinate is `*`; for dice, where it is not.
const FlyTuple *flyTupleSlice(FlyAlgebra *alg, const FlyTuple *t, const FlyTuple *coord);
const FlyTuple *flyTupleDice(FlyAlgebra *alg, const FlyTuple *t, const FlyTuple *coord);

// Leaf by leaf; surplus modes of either side are kept.
const FlyTuple *flyTupleArith(FlyAlgebra *alg, FlyArith op, const FlyTuple *a, const FlyTuple *b);
// The tuple that a basis element stands for; any other tuple as it is.
const FlyTuple *flyTupleExpandBasis(FlyAlgebra *alg, const FlyTuple *t);
// The product of the leaves; of a layout, its size.
FlyInt flySize(FlyAlgebra *alg, const FlyTuple *t);
const FlyTuple *flyTupleProductEach(FlyAlgebra *alg, const FlyTuple *t);
const FlyTuple *flyTupleProductLike(FlyAlgebra *alg, const FlyTuple *t, const FlyTuple *guide);
// If `exact`, each pair of constants must divide one way or the other.
const FlyTuple *flyTupleCeilDiv(FlyAlgebra *alg, const FlyTuple *a, const FlyTuple *b, bool exact);
// These two give 0 or 1.
FlyInt flyTupleAllLess(FlyAlgebra *alg, const FlyTuple *a, const FlyTuple *b);
FlyInt flyTupleEqual(FlyAlgebra *alg, const FlyTuple *a, const FlyTuple *b);

#endif
