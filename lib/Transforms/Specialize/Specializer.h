// The interpreter of generic ops. It walks each entry once, inlining calls, and runs the op table's
// rules and the lowering's expansions on its values, so what it emits has few layouts left in it.
//
// The first error ends the walk: flyFail reports it and jumps out. All memory is in one arena.

#ifndef FLY_TRANSFORMS_SPECIALIZE_SPECIALIZER_H
#define FLY_TRANSFORMS_SPECIALIZE_SPECIALIZER_H

#include "Dialect/Generic/Statement.h"
#include "Transforms/Lowering/Lowering.h"
#include "Transforms/Specialize/Term.h"

#include <setjmp.h>

// What is being worked out, for locations and messages.
typedef struct FlySite {
  MlirLocation location; // within the locations of its callers
  FlyNodeKind kind;      // how the operands are shown
  FlyTerms operands;
} FlySite;

// One call of a function.
typedef struct FlyFrame {
  size_t number;
  unsigned depth;
  MlirLocation caller; // null in an entry or a parameter
  const FlyStatement *statement;
} FlyFrame;

typedef enum FlySide { FLY_IN_PARAMETER, FLY_ON_HOST, FLY_ON_DEVICE } FlySide;

typedef struct FlySpecializer {
  FlyMaterializer m;
  const FlyChip *chip;
  jmp_buf failure;
  FlySite site;
  FlyFrame frame;
  FlySide side;
  size_t steps, frames;
  unsigned nesting, regions;
  MlirOperation source, kernels; // the generic module, and the gpu.module being filled
  MlirBlock output, scratch;
  MlirValue stream;
  MlirAttribute contract;
  struct FlyDimensions *dimensions; // set while an entry's argument types are evaluated
  FlyMap symbols, bindings, statements, meanings, kernelNames, checkedCalls;
} FlySpecializer;

// Sites.c

void flyGoTo(FlySpecializer *s, FlySite site);
void flyGoToNode(FlySpecializer *s, const FlyNode *node, FlyTerms operands);
MlirLocation flyWithinCallers(FlySpecializer *s, MlirLocation location);
// As in "4 / 0"; empty if the site has no operands.
const char *flySiteText(FlySpecializer *s);
FLY_PRINTF(2) _Noreturn void flyFail(FlySpecializer *s, const char *format, ...);
// Fails with "WHAT must be KIND, not TERM".
_Noreturn void flyFailKind(FlySpecializer *s, const char *what, const char *kind, const FlyTerm *t);
// Fails if the algebra has.
void flyCheck(FlySpecializer *s);
// Counts work towards the limits.
void flyCharge(FlySpecializer *s, int64_t steps);
// Goes one level deeper into the C stack. The caller takes `nesting` down again.
void flyNest(FlySpecializer *s);
void flyRequireDevice(FlySpecializer *s, const char *what);

// Terms.c

const FlyTerm *flyKeepTerm(FlySpecializer *s, FlyTerm term);
const FlyTerm *flyIntegerTerm(FlySpecializer *s, int64_t value);
const FlyTerm *flyBooleanTerm(FlySpecializer *s, bool value);
const FlyTerm *flyRealTerm(FlySpecializer *s, double value);
const FlyTerm *flyTypeTerm(FlySpecializer *s, FlyNumber type);
const FlyTerm *flyTupleTerm(FlySpecializer *s, FlyTerms parts);
const FlyTerm *flyNothing(void);
// With the parts of each tuple in its place.
FlyTerms flyFlatten(FlySpecializer *s, FlyTerms terms);
const FlyTerm *flyTermOfInt(FlySpecializer *s, FlyInt n);
// An int tuple becomes a tuple of numbers.
const FlyTerm *flyTermOfValue(FlySpecializer *s, const FlyValue *v);
// Each of these fails unless the term is what is asked for. `what` names it in the message.
int64_t flyAsStaticInteger(FlySpecializer *s, const FlyTerm *t, const char *what);
const char *flyAsString(FlySpecializer *s, const FlyTerm *t, const char *what);
FlyNumber flyAsScalarType(FlySpecializer *s, const FlyTerm *t, const char *what);
// `T` or `T[n]`.
FlyNumber flyAsVectorType(FlySpecializer *s, const FlyTerm *t, const char *what);
FlyInt flyAsInt(FlySpecializer *s, const FlyTerm *t, const char *what);
const FlyTuple *flyAsIntTuple(FlySpecializer *s, const FlyTerm *t, const char *what);
const FlyTile *flyAsTile(FlySpecializer *s, const FlyTerm *t);

// Numbers.c

// A value of the IR as a term.
const FlyTerm *flyTermOfIr(FlySpecializer *s, MlirValue value);
// The same for an integer that is known to have only these bits, and this divisor.
const FlyTerm *flyTermOfKnownIr(FlySpecializer *s, MlirValue value, uint64_t bits, int64_t divisor);
// The bits that may be one in an i32 or an i64.
uint64_t flyBitsOf(FlySpecializer *s, const FlyTerm *t);
// A number, a typed value or an LLVM pointer as IR. A static number without a type takes its
// default.
MlirValue flyIrOf(FlySpecializer *s, const FlyTerm *t);
// As flyIrOf, but a scalar is repeated if `type` is a vector.
MlirValue flyIrOfType(FlySpecializer *s, const FlyTerm *t, FlyNumber type);
// The type that numbers meet in; none if they are all static without one. Unless it `widens`, a
// type that they share is kept, however narrow.
FlyNumber flyCommonType(FlyTerms numbers, bool widens);
// The same without widening, and i32 or f32 in place of none.
FlyNumber flyStoredType(FlyTerms numbers);
const FlyTerm *flyConvert(FlySpecializer *s, const FlyTerm *number, FlyNumber to);
// The conversion that is not spelled out: a static number must fit, and a float stays one.
const FlyTerm *flyCoerce(FlySpecializer *s, const FlyTerm *number, FlyNumber to);

// Operators.c

enum { FLY_MINIMUM = FLY_NODE_KIND_COUNT, FLY_MAXIMUM };
// `op` is an infix operator or one of the two above. These two also take tensors.
const FlyTerm *flyOperate(FlySpecializer *s, int op, const FlyTerm *a, const FlyTerm *b);
const FlyTerm *flyOperateOn(FlySpecializer *s, FlyNodeKind prefix, const FlyTerm *a);
const FlyTerm *flySelect(FlySpecializer *s, const FlyTerm *condition, const FlyTerm *a,
                         const FlyTerm *b);

// Tensors.c

const FlyValue *flyAllocateRegisters(FlySpecializer *s, FlyNumber element, const FlyLayout *layout);
// Fresh compact registers that hold the vector.
const FlyTerm *flyToRegisters(FlySpecializer *s, const FlyTerm *vector, const FlyLayout *shape);
// Fails if the host would touch device memory.
void flyCheckAccess(FlySpecializer *s, const FlyValue *v);
FlyNumber flyElementTypeOf(FlySpecializer *s, const FlyValue *tensor);
const FlyTerm *flyReadTensor(FlySpecializer *s, const FlyValue *tensor);
// The shape of the largest tensor among the operands, over which the others repeat; or null.
const FlyLayout *flyCommonShape(FlySpecializer *s, FlyTerms operands);
// A tensor as a vector of that shape's size; a number as it is.
const FlyTerm *flyReadRepeated(FlySpecializer *s, const FlyTerm *t, const FlyLayout *shape);
// `place` is a variable, a pointer or a tensor.
void flyAssign(FlySpecializer *s, const FlyTerm *place, const FlyTerm *value);
const FlyTerm *flyReadElement(FlySpecializer *s, const FlyValue *pointer);

// Indexing.c

// An element of a memref is given as a variable, to be read or set.
const FlyTerm *flyIndex(FlySpecializer *s, const FlyTerm *base, FlyTerms indices);

// RunTimeParts.c

typedef const FlyTerm *FlyPartCallback(FlySpecializer *s, const FlyTerm *part, void *userData);
// The term with each run-time number, pointer and atom replaced, in a fixed order.
const FlyTerm *flyReplaceRunTimeParts(FlySpecializer *s, const FlyTerm *t, FlyPartCallback *replace,
                                      void *userData);

// Evaluate.c

void flyBind(FlySpecializer *s, MlirValue name, const FlyTerm *t);
// Null if the name is not bound.
const FlyTerm *flyBoundTo(FlySpecializer *s, MlirValue name);
const FlyTerm *flyEvaluate(FlySpecializer *s, const FlyNode *node);
// As flyEvaluate, but a variable or an element is not read.
const FlyTerm *flyEvaluatePlace(FlySpecializer *s, const FlyNode *node);
FlyTerms flyEvaluateParts(FlySpecializer *s, const FlyNode *node);

// Symbols.c

void flyCollectSymbols(FlySpecializer *s);
const FlyTerm *flySymbolNamed(FlySpecializer *s, const char *name);
const FlyTerm *flyWordNamed(FlySpecializer *s, const char *word);

// Calls.c

const FlyTerm *flyCallTerm(FlySpecializer *s, const FlyTerm *callee, FlyTerms arguments);
// Runs the body of a fly.func or a fly.kernel in a new frame.
const FlyTerm *flyRunDefinition(FlySpecializer *s, MlirOperation definition, FlyTerms arguments);

// Branches.c

// Moves to the end of a block within the current one, and returns the one to come back to.
MlirBlock flyEnterBlock(FlySpecializer *s, MlirBlock block);
void flyLeaveBlock(FlySpecializer *s, MlirBlock outer);
// An scf.if with two empty blocks.
MlirOperation flyCreateIf(FlySpecializer *s, const FlyTerm *condition, MlirBlock blocks[2]);
// `if`, `and` or `or`, whose first part has been evaluated to a run-time boolean.
const FlyTerm *flyEvaluateBranches(FlySpecializer *s, const FlyNode *node,
                                   const FlyTerm *condition);
// Fails unless `b` can follow the boolean `a` in this `and` or `or`.
void flyCheckLogical(FlySpecializer *s, const FlyNode *node, const FlyTerm *a, const FlyTerm *b);

// Statements.c

const FlyStatement *flyStatementOf(FlySpecializer *s, MlirOperation op);
// Gives what a fly.return does, or else `()`.
const FlyTerm *flyRunBlock(FlySpecializer *s, MlirBlock block);
// A check on the host.
void flyEmitAssert(FlySpecializer *s, const FlyTerm *condition, const char *message);

// Launches.c

void flyRunLaunch(FlySpecializer *s, const FlyStatement *launch);

// Entries.c

void flySpecializeEntry(FlySpecializer *s, MlirOperation entry);
// Stands for a name that an argument's type mentions first.
const FlyTerm *flyNewDimension(FlySpecializer *s, const FlyNode *name, unsigned width);

// TypedOps.c

// Null unless a word names this op.
const char *flyWordForOp(const FlyOpInfo *op);
const FlyTerm *flyCallTypedOp(FlySpecializer *s, const FlyOpInfo *op, FlyTerms given);
MlirValue flyLlvmPointerOf(FlySpecializer *s, const FlyTerm *pointer);

// Builtins.c has the table. The others are in Memory.c, Atoms.c, Intrinsics.c and Bounds.c.

typedef const FlyTerm *FlyBuiltinFunction(FlySpecializer *s, FlyTerms arguments);
typedef struct FlyBuiltin {
  const char *name;
  FlyBuiltinFunction *call;
  unsigned least;
  bool takesMore;
} FlyBuiltin;

// Ends with one that has no name.
extern const FlyBuiltin flyBuiltins[];
FlyBuiltinFunction flyBuiltinRegisters, flyBuiltinShared, flyBuiltinBuffer, flyBuiltinRecast,
    flyBuiltinAtomic, flyBuiltinAtom, flyBuiltinIntrinsic, flyBuiltinAsm, flyBuiltinBounds;

#endif
