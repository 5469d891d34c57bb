// Copy and MMA operations. A family is one type name, such as `fly_rocdl.cdna3.mfma`; an operation
// is a family with its parameters; a row of Copy.c or Mma.c is an instruction that carries it out.

#ifndef FLY_ATOMS_ATOM_H
#define FLY_ATOMS_ATOM_H

#include "Atoms/Chip.h"
#include "Atoms/Number.h"
#include "Layout/Partition.h"

typedef enum FlyFamily {
  FLY_UNIVERSAL_COPY,
  FLY_UNIVERSAL_ATOMIC,
  FLY_BUFFER_COPY,
  FLY_BUFFER_COPY_LDS,
  FLY_BUFFER_ATOMIC,
  FLY_LDS_READ_TRANS,
  FLY_BUFFER_LOAD_ASYNC_LDS,
  FLY_GLOBAL_LOAD_ASYNC_LDS,
  FLY_GLOBAL_LOAD_TRANS,
  FLY_LDS_LOAD_TRANS,
  FLY_TDM,
  FLY_TENSOR_LOAD,
  FLY_TENSOR_STORE,
  FLY_LDMATRIX,
  FLY_LDMATRIX_TRANS,
  FLY_CP_ASYNC,
  FLY_TMA,
  FLY_UNIVERSAL_FMA, // the first MMA family
  FLY_MFMA,
  FLY_MFMA_SCALE,
  FLY_GFX11_WMMA,
  FLY_GFX120X_WMMA,
  FLY_GFX1250_WMMA,
  FLY_WMMA_SCALE,
  FLY_MMA_SYNC,
  FLY_WGMMA,
  FLY_FAMILY_COUNT,
} FlyFamily;

typedef enum FlyAtomic {
  FLY_ATOMIC_ADD,
  FLY_ATOMIC_MAX,
  FLY_ATOMIC_MIN,
  FLY_ATOMIC_AND,
  FLY_ATOMIC_OR,
  FLY_ATOMIC_INC,
  FLY_ATOMIC_DEC,
} FlyAtomic;

enum { FLY_TDM_MAX_RANK = 5, FLY_TDM_MAX_EXTENT = 0xFFFF, FLY_TMA_MAX_EXTENT = 256 };

// Parameters that a family does not have are 0.
typedef struct FlyAtomOp {
  FlyFamily family;
  int64_t bits, cache, granule, atomic;
  FlyNumber element; // of an atomic
  const char *scope; // of an atomic, as written between its quotes; may be null
  int64_t rank, warps, padInterval, padAmount, barrier, timeout;
  int64_t box[FLY_TDM_MAX_RANK]; // of a tensor map: what one call moves, outermost first
  int64_t swizzle;               // of a tma atom: the bytes of a swizzled row, or 0
  const FlyTuple *dimensions;    // likewise: where each leaf of the tensor is in the box
  int64_t extents[3];            // M, N, K
  FlyNumber operands[3];         // the elements of A, B and C
  int64_t signA, signB, clamp, opselA, opselB, modC, reuseA, reuseB, blockSize;
} FlyAtomOp;

// Families.c

typedef enum FlyParameterKind {
  FLY_INT_PARAMETER,
  FLY_OPTIONAL_PARAMETER, // an integer that is left out when 0
  FLY_BOOL_PARAMETER,
  FLY_GRANULE_PARAMETER, // as in 16b
  FLY_ATOMIC_PARAMETER,
  FLY_ELEMENT_PARAMETER,
  FLY_SCOPE_PARAMETER,
  FLY_BOX_PARAMETER,       // as in [128, 64]
  FLY_SIGNATURE_PARAMETER, // MxNxK, (A, B) -> C
} FlyParameterKind;

typedef struct FlyParameter {
  const char *name;
  FlyParameterKind kind;
  bool keyed;    // written `name = value`
  size_t offset; // of an integer's field in FlyAtomOp
  int64_t low, high;
} FlyParameter;

typedef enum FlySpace {
  FLY_GENERIC,
  FLY_GLOBAL,
  FLY_SHARED,
  FLY_REGISTER,
  FLY_BUFFER,
  FLY_OTHER_SPACE,
} FlySpace;

// A run-time setting of an atom.
typedef struct FlyField {
  const char *name;
  unsigned width;
  int64_t initial;
} FlyField;

typedef struct FlyFamilyInfo {
  const char *name;
  const FlyParameter *parameters; // up to one with no name
  const FlyField *fields;         // likewise; null if the family has no state
} FlyFamilyInfo;

// A tdm stride with this value is taken from the tensor's layout.
#define FLY_TDM_UNSET_STRIDE INT32_MIN
// E8M0 bytes that all mean 1. A byte of 0 means 2^-127.
#define FLY_UNIT_SCALES 0x7F7F7F7F7F7F7F7F

extern const FlyFamilyInfo flyFamilies[FLY_FAMILY_COUNT];

static inline bool flyIsMma(const FlyAtomOp *op) { return op->family >= FLY_UNIVERSAL_FMA; }
static inline bool flyIsTensorMap(const FlyAtomOp *op) {
  return op->family == FLY_TENSOR_LOAD || op->family == FLY_TENSOR_STORE;
}
static inline bool flyIsTdm(const FlyAtomOp *op) {
  return op->family == FLY_TDM || flyIsTensorMap(op);
}
static inline int64_t *flyParameterIn(const FlyAtomOp *op, const FlyParameter *parameter) {
  return (int64_t *)((char *)op + parameter->offset);
}
unsigned flyFieldCount(const FlyAtomOp *op);
FlyField flyFieldAt(const FlyAtomOp *op, unsigned index);
// -1 if there is none.
int flyFieldIndex(const FlyAtomOp *op, const char *name);

// Syntax.c

// FLY_FAMILY_COUNT if there is none.
FlyFamily flyFamilyFind(const char *name);
// Reads the parameters, between but without the angle brackets, and checks them.
const FlyAtomOp *flyParseAtomOp(FlyParser *p, FlyFamily family);
// The whole type, as in `!fly.universal_copy<128>`.
void flyAtomOpPrint(FlyText *out, const FlyAtomOp *op);
const char *flyAtomOpText(FlyArena *arena, const FlyAtomOp *op);
bool flyAtomOpSame(const FlyAtomOp *a, const FlyAtomOp *b);
// Refuses an operation that none of these chips can carry out.
bool flyAtomOpCheckChips(FlyAlgebra *alg, const FlyAtomOp *op, FlyChipSet wanted);

// TensorMap.c

void flyParseTensorMap(FlyParser *p, FlyAtomOp *op);
// Fills in what follows from the parameters, and checks them.
bool flyFinishTensorMap(FlyAlgebra *alg, FlyAtomOp *op);
// From the opening bracket on, without the closing one.
void flyTensorMapPrint(FlyText *out, const FlyAtomOp *op);

// Copy.c

typedef struct FlyCopyRow {
  FlyFamily family;
  int bits;   // 0 for any
  int detail; // a transposing load's granule, or an atomic's FlyAtomic
  FlyChipSet chips;
  const char *name; // of the rocdl op, or of an intrinsic if it starts with "llvm."
  FlyNumber value;  // what the instruction returns or takes, if that is fixed
  // Of a load that lanes share: (thread, bit) to the bit among those that the threads read.
  const char *destination;
  const char *source; // likewise; null if each thread reads the next run
} FlyCopyRow;

extern const FlyCopyRow flyCopyRows[];
extern const size_t flyCopyRowCount;

// Null if no instruction does this.
const FlyCopyRow *flyCopyRow(const FlyAtomOp *op);
bool flyCopyOpCheck(FlyAlgebra *alg, const FlyAtomOp *op);
bool flyCopyCheckSpaces(FlyAlgebra *alg, const FlyAtomOp *op, FlySpace source,
                        FlySpace destination);
// How far apart the lanes of a load straight into LDS land, in bytes; 0 for other copies.
int64_t flyCopyLaneStride(const FlyAtomOp *op);
// (thread, value) layouts. The destination is also the reference.
const FlyLayout *flyCopyLayout(FlyAlgebra *alg, const FlyAtomOp *op, int64_t valueBits,
                               bool destination);

// Mma.c

// How A and B are passed.
typedef enum FlyPacking {
  FLY_AS_ELEMENTS,
  FLY_AS_I16,
  FLY_AS_I32,
  FLY_AS_I64,
  FLY_AS_BYTES, // 4-bit elements widened to the first half of an 8-bit operand
} FlyPacking;

typedef struct FlyMmaRow {
  FlyFamily family;
  int m, n, k;     // a wgmma's n is the largest: any multiple of 8 will do
  unsigned inputs; // a set of element types; A and B are each one of them
  FlyNumberKind accumulator;
  FlyChipSet chips;
  FlyPacking packing;
  const char *name; // as a copy's; each `@` stands for fp8 or bf8, first of A and then of B
} FlyMmaRow;

extern const FlyMmaRow flyMmaRows[];
extern const size_t flyMmaRowCount;

bool flyMmaRowTakes(const FlyMmaRow *row, FlyNumber input);
// Null for universal_fma, and if no instruction does this.
const FlyMmaRow *flyMmaRow(const FlyAtomOp *op);
bool flyMmaOpCheck(FlyAlgebra *alg, const FlyAtomOp *op);
const char *flyMmaOpName(FlyArena *arena, const FlyAtomOp *op);
// The code of an element type in the format field of a scaled instruction.
int flyMmaFormatCode(FlyNumber input);
int64_t flyMmaThreads(const FlyAtomOp *op);
// The elements of an operand that one thread holds. Of a wgmma's inputs it holds a descriptor.
FlyNumber flyMmaFragment(const FlyAtomOp *op, FlyMmaOperand operand);
// (thread, value) to the colex index in MxK, NxK or MxN. For a scaled instruction whose inputs have
// one width, the alternative result has FlyDSL's order of k.
const FlyLayout *flyMmaLayout(FlyAlgebra *alg, const FlyAtomOp *op, FlyMmaOperand operand);

#endif
