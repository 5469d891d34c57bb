// What the dialect knows of a value. A Fly type is such a description without handles; during
// lowering the handles say where the run-time parts are. Nothing here needs MLIR.

#ifndef FLY_DIALECT_VALUE_H
#define FLY_DIALECT_VALUE_H

#include "Atoms/Atom.h"
#include "Layout/Print.h"

typedef enum FlyKind {
  FLY_FOREIGN,      // any type not listed here
  FLY_NUMBER,       // number; for an integer also `integer`
  FLY_LLVM_POINTER, // `integer` is the address space
  FLY_INT_TUPLE,    // tuple; this and those below are Fly's own
  FLY_BASIS,        // tuple
  FLY_LAYOUT,       // function
  FLY_COMPOSED_LAYOUT,
  FLY_SWIZZLE,
  FLY_COORD_SWIZZLE,
  FLY_TILE,         // tile
  FLY_POINTER,      // number, address
  FLY_MEMREF,       // number, address, function
  FLY_COORD_TENSOR, // tuple, function
  FLY_COPY_ATOM,    // op, valueBits
  FLY_MMA_ATOM,     // op
  FLY_TILED_COPY,   // op, valueBits, function, tile
  FLY_TILED_MMA,    // op, function, tile
  FLY_ATOM_OP,      // op
} FlyKind;

typedef struct FlyAddress {
  FlySpace space;
  const char *otherSpace; // the attribute's text, for FLY_OTHER_SPACE
  int64_t alignment;      // in bytes
  FlySwizzle swizzle;     // acts on byte addresses
  FlyInt offset;          // in elements, from the pointer that the value's handle names
} FlyAddress;

typedef struct FlyValue {
  FlyKind kind;
  FlyNumber number;
  FlyInt integer;
  const FlyTuple *tuple;
  const FlyFunction *function;
  const FlyTile *tile;
  FlyAddress address;
  const FlyAtomOp *op;
  int64_t valueBits;
  const void *handle; // of a pointer, or of an atom's state
} FlyValue;

const FlyValue *flyValueKeep(FlyAlgebra *alg, FlyValue value);
const FlyValue *flyTupleValue(FlyAlgebra *alg, const FlyTuple *tuple);
const FlyValue *flyFunctionValue(FlyAlgebra *alg, const FlyFunction *function);
const FlyValue *flyLayoutValue(FlyAlgebra *alg, const FlyLayout *layout);
const FlyValue *flyNumberValue(FlyAlgebra *alg, FlyNumber number);
// A pointer with the default alignment and no swizzle.
const FlyValue *flyPointerValue(FlyAlgebra *alg, FlyNumber element, FlySpace space);
// The tensor of a pointer or an int tuple, and the reverse.
const FlyValue *flyViewValue(FlyAlgebra *alg, const FlyValue *iterator, const FlyFunction *layout);
const FlyValue *flyIteratorOf(FlyAlgebra *alg, const FlyValue *tensor);
// The atom of a tiled copy or MMA; an atom as it is.
const FlyValue *flyAtomOf(FlyAlgebra *alg, const FlyValue *tiled);
const FlyTile *flyDefaultPermutation(FlyAlgebra *alg);

static inline bool flyIsFlyValue(const FlyValue *v) { return v->kind >= FLY_INT_TUPLE; }
static inline bool flyHasAddress(const FlyValue *v) {
  return v->kind == FLY_POINTER || v->kind == FLY_MEMREF;
}
static inline int64_t flyDefaultAlignment(FlyNumber element) { return (element.bits + 7) / 8; }
// Whether the type has just one value.
bool flyValueIsStatic(const FlyValue *v);
// Whether the two have one type.
bool flyValueSame(const FlyValue *a, const FlyValue *b);
// Refuses a type that breaks a rule between its parts.
bool flyValueCheck(FlyAlgebra *alg, const FlyValue *v);

// Moves a pointer, an int tuple or a tensor's iterator by `offset`.
const FlyValue *flyValueAdvance(FlyAlgebra *alg, const FlyValue *v, const FlyTuple *offset);
// The tensor or layout with another plain part, moved by `offset` if that is given. A composed
// layout takes the offset inside its inner function.
const FlyValue *flyValueWithPlain(FlyAlgebra *alg, const FlyValue *v, const FlyLayout *plain,
                                  const FlyTuple *offset);

// TypeText.c

// Reads a whole type, as in `!fly.layout<4:1>`.
const FlyValue *flyParseType(FlyParser *p);
// Reads `<...>`, for the type with this name, as in "fly.layout".
const FlyValue *flyParseTypeBody(FlyParser *p, const char *name);
void flyValuePrint(FlyText *out, const FlyValue *v);
const char *flyValueText(FlyArena *arena, const FlyValue *v);
// Reads an attribute's `MNEMONIC BODY` and returns its canonical text.
const char *flyParseAttributeText(FlyParser *p);

#endif
