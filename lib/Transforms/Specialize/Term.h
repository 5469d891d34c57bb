// The values that fly-specialize computes with. What is static is data; the rest is named by IR.

#ifndef FLY_TRANSFORMS_SPECIALIZE_TERM_H
#define FLY_TRANSFORMS_SPECIALIZE_TERM_H

#include "Dialect/Bridge.h"

typedef enum FlyTermKind {
  FLY_TERM_INTEGER,  // static: `integer`, and `type` if it has one. A boolean is an i1
  FLY_TERM_REAL,     // static: `real`, likewise
  FLY_TERM_NUMBER,   // run-time: `type`, and `integer` for an i32 or an i64, else `value`
  FLY_TERM_STRING,   // text
  FLY_TERM_TYPE,     // type; for a tensor's also `fly`, the layout
  FLY_TERM_FUNCTION, // text, and one of `definition`, `builtin` and `op`
  FLY_TERM_STAR,
  FLY_TERM_TUPLE,    // parts
  FLY_TERM_TYPED,    // fly: a layout, a pointer, a tensor or an atom
  FLY_TERM_VARIABLE, // fly: the register of a number variable
  FLY_TERM_FOREIGN,  // value: an LLVM pointer
} FlyTermKind;

typedef struct FlyTerm FlyTerm;
typedef FLY_ARRAY(const FlyTerm *) FlyTerms;

// A tensor's elements travel as one run-time number whose type is a vector. Kernels never see that.
struct FlyTerm {
  FlyTermKind kind;
  FlyNumber type;
  FlyInt integer;
  double real;
  MlirValue value;
  const char *text;
  const FlyValue *fly;
  union {
    struct {
      FlyTerms parts;
      unsigned weight, depth; // of the whole tree
    };
    struct {
      MlirOperation definition;
      const struct FlyBuiltin *builtin;
      const FlyOpInfo *op;
    };
  };
};

#define FLY_TERMS(...) FLY_LIST(FlyTerms, const FlyTerm *, __VA_ARGS__)

static inline FlyTerms flyTermsFrom(FlyTerms terms, size_t first) {
  return (FlyTerms){terms.items + first, terms.count - first};
}
static inline bool flyIsNumber(const FlyTerm *t) { return t->kind <= FLY_TERM_NUMBER; }
static inline bool flyIsStaticNumber(const FlyTerm *t) { return t->kind < FLY_TERM_NUMBER; }
static inline bool flyIsBoolean(const FlyTerm *t) { return flyIsNumber(t) && t->type.bits == 1; }
static inline bool flyIsIntegral(const FlyTerm *t) {
  return t->kind == FLY_TERM_INTEGER || (t->kind == FLY_TERM_NUMBER && !flyIsFloat(t->type));
}
static inline bool flyIsTyped(const FlyTerm *t, FlyKind kind) {
  return t->kind == FLY_TERM_TYPED && t->fly->kind == kind;
}
static inline bool flyIsTensor(const FlyTerm *t) {
  return flyIsTyped(t, FLY_MEMREF) || flyIsTyped(t, FLY_COORD_TENSOR);
}
static inline bool flyIsLayout(const FlyTerm *t) {
  return flyIsTyped(t, FLY_LAYOUT) || flyIsTyped(t, FLY_COMPOSED_LAYOUT);
}
static inline bool flyIsNothing(const FlyTerm *t) {
  return t->kind == FLY_TERM_TUPLE && t->parts.count == 0;
}

// A run-time number prints as `?` and its type.
void flyTermPrint(FlyText *out, const FlyTerm *t);
void flyTermsPrint(FlyText *out, FlyTerms terms);
const char *flyTermText(FlyArena *arena, const FlyTerm *t);
bool flyTermIsStatic(const FlyTerm *t);
// False unless both are static.
bool flyTermsEqual(const FlyTerm *a, const FlyTerm *b);

#endif
