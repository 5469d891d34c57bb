// Integer and float types, and vectors of them, named as MLIR names them.

#ifndef FLY_ATOMS_NUMBER_H
#define FLY_ATOMS_NUMBER_H

#include "Layout/Parse.h"

typedef enum FlyNumberKind {
  FLY_NO_NUMBER,
  FLY_SIGNLESS,
  FLY_SIGNED,
  FLY_UNSIGNED,
  FLY_F64,
  FLY_F32,
  FLY_F16,
  FLY_BF16,
  FLY_F8E4M3FN,
  FLY_F8E5M2,
  FLY_F8E4M3FNUZ,
  FLY_F8E5M2FNUZ,
  FLY_F8E4M3,
  FLY_F8E3M4,
  FLY_F8E4M3B11FNUZ,
  FLY_F8E8M0FNU,
  FLY_F6E2M3FN,
  FLY_F6E3M2FN,
  FLY_F4E2M1FN,
  FLY_NUMBER_KIND_COUNT,
} FlyNumberKind;

enum { FLY_MAX_INTEGER_BITS = 4096, FLY_MAX_LANES = 1 << 16 };

typedef struct FlyNumber {
  FlyNumberKind kind;
  unsigned bits;  // of one element
  unsigned lanes; // 0 for a scalar
} FlyNumber;

FlyNumber flyFloatNumber(FlyNumberKind kind);
static inline FlyNumber flyIntNumber(unsigned bits) { return (FlyNumber){FLY_SIGNLESS, bits, 0}; }
static inline FlyNumber flyVectorOf(FlyNumber element, int64_t lanes) {
  return (FlyNumber){element.kind, element.bits, (unsigned)lanes};
}
// As flyVectorOf, but a single element is a scalar.
static inline FlyNumber flyRunOf(FlyNumber element, int64_t count) {
  return flyVectorOf(element, count == 1 ? 0 : count);
}
static inline FlyNumber flyElementOf(FlyNumber n) { return flyVectorOf(n, 0); }
static inline bool flyIsFloat(FlyNumber n) { return n.kind >= FLY_F64; }
static inline int64_t flyLaneCount(FlyNumber n) { return n.lanes ? n.lanes : 1; }
static inline int64_t flyTotalBits(FlyNumber n) { return n.bits * flyLaneCount(n); }
static inline bool flyNumberSame(FlyNumber a, FlyNumber b) {
  return a.kind == b.kind && a.bits == b.bits && a.lanes == b.lanes;
}
// How LLVM holds it: integers have no sign, and floats under 16 bits are integers.
static inline FlyNumber flyStorageOf(FlyNumber n) {
  return flyIsFloat(n) && n.bits >= 16 ? n : (FlyNumber){FLY_SIGNLESS, n.bits, n.lanes};
}
// The room that an element takes in memory. Narrow types are packed, but an i1 has a byte.
static inline int64_t flyMemoryBits(FlyNumber n) { return n.bits == 1 ? 8 : n.bits; }

FlyNumber flyParseScalar(FlyParser *p);
FlyNumber flyParseNumber(FlyParser *p);
void flyNumberPrint(FlyText *out, FlyNumber n);
const char *flyNumberText(FlyArena *arena, FlyNumber n);

#endif
