// What turns LLVM instructions into ops. Each topic has one file, with its handlers beside the code
// that emits them. After an error the functions here go on with rows of zeros.

#ifndef FLY_SIM_DECODER_H
#define FLY_SIM_DECODER_H

#include "Sim/Machine.h"
#include "Support/SmallFloat.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>

typedef struct FlySimRows {
  const FlySimRow *at;
  unsigned count;
} FlySimRows;

// A list that lasts to the end of the enclosing block.
#define FLY_SIM_ROWS(...)                                                                          \
  ((FlySimRows){(FlySimRow[]){__VA_ARGS__}, sizeof((FlySimRow[]){__VA_ARGS__}) / sizeof(FlySimRow)})

typedef struct FlySimRowInfo {
  uint32_t block; // that writes it
  uint8_t bits;   // above these it is 0
  bool isUniform, isConstant, isPhi, isField;
  uint8_t shift; // a field is `bits` bits of `source`, from `shift` on
  FlySimRow source;
  uint32_t constant;
} FlySimRowInfo;

typedef struct FlySimDecoder {
  FlySimModule *module;
  const FlySimChip *chip;
  LLVMTargetDataRef layout;
  FlyDiagnosticSink sink;
  bool failed;
  FlyMap globalSlots; // lives in the module's arena

  FlyArena *arena; // for what is dropped once the kernel is decoded
  FlySimKernel *kernel;
  bool isOptimized;
  LLVMValueRef instruction;
  uint32_t block;
  FLY_ARRAY(FlySimOp *) ops; // of this block
  FLY_ARRAY(FlySimRowInfo) rows;
  FlyMap values, constants, intrinsics, doubts, tables, unwrappedOffsets;
  uint32_t dynamicLdsAlignment;
  size_t dynamicLdsUniform;
} FlySimDecoder;

// Reports at the instruction being decoded, unless something already failed. Returns no rows.
FLY_PRINTF(2) FlySimRows flySimFail(FlySimDecoder *d, const char *format, ...);
// Warns that the instruction being decoded is modelled on weak evidence.
void flySimDoubt(FlySimDecoder *d, const char *message);

//===-- Types (Types.c) -------------------------------------------------------------------------===

typedef enum FlySimNumber {
  FLY_SIM_INT, // or a pointer
  FLY_SIM_F16,
  FLY_SIM_BF16,
  FLY_SIM_F32,
  FLY_SIM_F64,
} FlySimNumber;

// A scalar or a vector.
typedef struct FlySimShape {
  FlySimNumber number;
  unsigned bits, limbs; // of one element, and its rows
  unsigned count;
} FlySimShape;

// A scalar or vector inside a struct or an array.
typedef struct FlySimLeaf {
  LLVMTypeRef type;
  uint64_t offset;
} FlySimLeaf;
typedef FLY_ARRAY(FlySimLeaf) FlySimLeaves;

enum { FLY_SIM_MAX_INTEGER_BITS = 8192, FLY_SIM_MAX_VALUE_ROWS = 16384 };

static inline unsigned flySimLimbs(unsigned bits) { return (bits + 31) / 32; }

// Fails for a type that is not modelled. The other functions take only types that pass.
bool flySimCheckType(FlySimDecoder *d, LLVMTypeRef type);
bool flySimIsAggregate(LLVMTypeRef type);
FlySimShape flySimShape(FlySimDecoder *d, LLVMTypeRef type);
FlySimShape flySimShapeOf(FlySimDecoder *d, LLVMValueRef value);
unsigned flySimRowCount(FlySimDecoder *d, LLVMTypeRef type);
FlySimLeaves flySimLeaves(FlySimDecoder *d, LLVMTypeRef type);
// Of a pointer or a vector of them.
FlySimSpace flySimSpaceOf(LLVMValueRef pointer);
const char *flySimTypeName(FlyArena *arena, LLVMTypeRef type);

//===-- Rows and ops (Rows.c) -------------------------------------------------------------------===

static inline FlySimRows flySimSlice(FlySimRows rows, unsigned first, unsigned count) {
  return (FlySimRows){rows.at + first, count};
}

static inline FlySimRows flySimElement(FlySimRows rows, FlySimShape shape, unsigned index) {
  return flySimSlice(rows, index * shape.limbs, shape.limbs);
}

static inline FlySimRows flySimResults(const FlySimOp *op) {
  return (FlySimRows){op->out, op->outCount};
}

typedef FLY_ARRAY(FlySimRow) FlySimRowList;
void flySimAppend(FlySimDecoder *d, FlySimRowList *list, FlySimRows rows);
static inline FlySimRows flySimListRows(FlySimRowList list) {
  return (FlySimRows){list.items, (unsigned)list.count};
}

FlySimRows flySimJoin(FlySimDecoder *d, FlySimRows first, FlySimRows second);
FlySimRows flySimOneRow(FlySimDecoder *d, FlySimRow row);
FlySimRow flySimNewRow(FlySimDecoder *d);
FlySimRow flySimUniformRow(FlySimDecoder *d, uint32_t value, bool isArgument);
FlySimRow flySimWord(FlySimDecoder *d, uint32_t value);
// `value`, cut or zero-extended to `bits`.
FlySimRows flySimInteger(FlySimDecoder *d, uint64_t value, unsigned bits);

// An op that is dropped if nothing uses its results, and one that is not.
FlySimOp *flySimEmit(FlySimDecoder *d, FlySimHandler *run, FlySimRows in, unsigned outCount);
FlySimOp *flySimEmitEffect(FlySimDecoder *d, FlySimHandler *run, FlySimRows in, unsigned outCount);
// The one result of an op on words.
FlySimRow flySimCompute(FlySimDecoder *d, FlySimHandler *run, FlySimRows in, uint32_t mode);
// A copy that lasts as long as the kernel, for FlySimOp.data.
#define FLY_SIM_KEEP(d, value) flyArenaCopy(&(d)->module->arena, &(value), sizeof(value))

// `count` bits, at most 32, of the rows laid end to end.
FlySimRow flySimBits(FlySimDecoder *d, FlySimRows rows, unsigned first, unsigned count);
// Between a value and the dwords that hold it in memory.
FlySimRows flySimPack(FlySimDecoder *d, FlySimRows value, FlySimShape shape);
FlySimRows flySimUnpack(FlySimDecoder *d, FlySimRows words, FlySimShape shape);

//===-- Values (Values.c) -----------------------------------------------------------------------===

void flySimDefine(FlySimDecoder *d, LLVMValueRef value, FlySimRows rows);
FlySimRows flySimValue(FlySimDecoder *d, LLVMValueRef value);
FlySimRows flySimOperand(FlySimDecoder *d, LLVMValueRef user, unsigned index);
FlySimRows flySimPackedOperand(FlySimDecoder *d, LLVMValueRef user, unsigned index);
// An operand that LLVM's verifier requires to be a constant.
uint64_t flySimImmediate(LLVMValueRef call, unsigned index);
FlySimRows flySimDecodeAlloca(FlySimDecoder *d, LLVMValueRef alloca);
void flySimDecodeArguments(FlySimDecoder *d, LLVMValueRef function);
// The pointer of a space that an address of 32 bits stands for.
FlySimRows flySimWidenAddress(FlySimDecoder *d, FlySimRow address, FlySimSpace space);
// Puts dynamic LDS after the variables that the kernel turned out to use.
void flySimPlaceDynamicLds(FlySimDecoder *d);

//===-- Arithmetic on one element (Integers.c, WideIntegers.c, Floats.c) ------------------------===

// `opcode` is one of LLVM's binary operators on integers.
FlySimRows flySimIntegerOp(FlySimDecoder *d, LLVMOpcode opcode, unsigned bits, FlySimRows a,
                           FlySimRows b);
FlySimRow flySimCompare(FlySimDecoder *d, LLVMIntPredicate predicate, unsigned bits, FlySimRows a,
                        FlySimRows b);
FlySimRows flySimSelect(FlySimDecoder *d, FlySimRow condition, FlySimRows a, FlySimRows b);
FlySimRows flySimResize(FlySimDecoder *d, FlySimRows value, unsigned from, unsigned to,
                        bool isSigned);
// For any width. `mode` is the opcode, or for the second whether it is a signed a < b.
FlySimHandler flySimRunWideOp, flySimRunWideLess;

typedef enum FlySimFloatOp {
  FLY_SIM_FADD,
  FLY_SIM_FSUB,
  FLY_SIM_FMUL,
  FLY_SIM_FDIV,
  FLY_SIM_FREM,
  FLY_SIM_FMA,
  FLY_SIM_MINNUM,
  FLY_SIM_MAXNUM,
  FLY_SIM_MINIMUM,
  FLY_SIM_MAXIMUM,
} FlySimFloatOp;

typedef double FlySimMath(double a, double b, double c);

FlySimMath *flySimFloatFunction(FlySimFloatOp op);
// `operands` holds up to three elements, one after another.
FlySimRows flySimFloatOp(FlySimDecoder *d, FlySimFloatOp kind, FlySimNumber number,
                         FlySimRows operands);
// Computes in double precision, and rounds once.
FlySimRows flySimApplyMath(FlySimDecoder *d, FlySimMath *function, FlySimNumber number,
                           FlySimRows operands);
FlySimRow flySimFloatCompare(FlySimDecoder *d, LLVMRealPredicate predicate, FlySimNumber number,
                             FlySimRows a, FlySimRows b);
// Applies AND, OR or XOR to the sign bit: AND clears it.
FlySimRows flySimChangeSign(FlySimDecoder *d, LLVMOpcode opcode, unsigned bits, FlySimRows value);
FlySimRows flySimConvertFloat(FlySimDecoder *d, FlySimRows value, FlySimNumber from,
                              FlySimNumber to);
FlySimRows flySimIntegerToFloat(FlySimDecoder *d, FlySimRows value, unsigned bits, bool isSigned,
                                FlySimNumber to);
// Saturates.
FlySimRows flySimFloatToInteger(FlySimDecoder *d, FlySimRows value, FlySimNumber from,
                                unsigned bits, bool isSigned);

// The format that an intrinsic's name calls fp8, bf8, fp6, bf6, fp4 or bf16.
FlySmallFloat flySimNarrowFormat(const FlySimChip *chip, const char *name);
// The values of the 256 codes of a format of up to 8 bits.
const float *flySimFloatTable(FlySimDecoder *d, FlySmallFloat format);

//===-- Instructions ----------------------------------------------------------------------------===

// Any instruction but a phi or a terminator, or a constant expression.
FlySimRows flySimDecodeOperation(FlySimDecoder *d, LLVMValueRef value, LLVMOpcode opcode);
FlySimRows flySimDecodeCall(FlySimDecoder *d, LLVMValueRef call);
FlySimRows flySimDecodeLoad(FlySimDecoder *d, LLVMValueRef load);
FlySimRows flySimDecodeStore(FlySimDecoder *d, LLVMValueRef store);
// Stores `value`, or if that is null loads and returns one. The form gives space and alignment.
FlySimRows flySimMove(FlySimDecoder *d, FlySimRows pointer, FlySimAccessForm form,
                      FlySimShape shape, const FlySimRows *value);
FlySimRows flySimDecodeAtomic(FlySimDecoder *d, LLVMValueRef value);
FlySimRows flySimDecodeFence(FlySimDecoder *d, LLVMValueRef fence);
// Faults with `message`, a literal, in the lanes where `condition` is 0.
void flySimEmitCheck(FlySimDecoder *d, FlySimRow condition, const char *message);
// Fails unless loads and stores can go through the pointer.
bool flySimCheckSpace(FlySimDecoder *d, LLVMValueRef pointer);

typedef struct FlySimAtomic {
  LLVMAtomicRMWBinOp operation;
  bool compares; // a compare-and-swap, whose expected value follows the new one
  FlySimShape shape;
} FlySimAtomic;

// Updates memory lane by lane, from the operands at `first`, and leaves the old values in `data`.
bool flySimUpdate(FlySimWave *wave, FlySimAccess *access, const FlySimAtomic *atomic, size_t first);

// The first operands of a buffer op. `resource` and `offsets` say where the call has them.
enum { FLY_SIM_BUFFER_ROWS = 8 };
FlySimRows flySimBufferOperands(FlySimDecoder *d, LLVMValueRef call, unsigned resource,
                                unsigned offsets);
// Fills in `data` for the running lanes, with zeros for what is out of bounds.
bool flySimReadBuffer(FlySimWave *wave, FlySimAccess *access, const FlySimOp *op, unsigned bytes,
                      uint32_t immediate);

typedef struct FlySimCall {
  LLVMValueRef value;
  const char *name; // without "llvm." and the types of an overload
  unsigned variant;
} FlySimCall;

// Returns the rows of the result. Tables of these end with a zeroed row.
typedef struct FlySimIntrinsic {
  const char *pattern; // for fnmatch, where @(a|b) is a choice
  FlySimChipSet chips;
  FlySimRows (*decode)(FlySimDecoder *d, FlySimCall call);
  unsigned variant;
} FlySimIntrinsic;

extern const FlySimIntrinsic flySimIntegerIntrinsics[], flySimFloatIntrinsics[],
    flySimMemoryIntrinsics[], flySimBufferIntrinsics[], flySimTransferIntrinsics[],
    flySimTensorIntrinsics[], flySimLaneIntrinsics[], flySimTransposeIntrinsics[],
    flySimSyncIntrinsics[], flySimMatrixIntrinsics[], flySimConversionIntrinsics[],
    flySimIdIntrinsics[], flySimPrintfFunctions[];

// NVIDIA's, in the folder of that name.
extern const FlySimIntrinsic flySimNvidiaIdIntrinsics[], flySimNvidiaLaneIntrinsics[],
    flySimNvidiaBarrierIntrinsics[], flySimNvidiaMathIntrinsics[],
    flySimNvidiaConversionIntrinsics[], flySimNvidiaMatrixIntrinsics[],
    flySimNvidiaCopyIntrinsics[], flySimNvidiaMbarrierIntrinsics[], flySimNvidiaBulkIntrinsics[],
    flySimNvidiaWarpgroupIntrinsics[], flySimNvidiaPrintfFunctions[];

// Runs the statements of inline PTX. `text` and `constraints` end with a NUL.
FlySimRows flySimDecodePtx(FlySimDecoder *d, LLVMValueRef call, const char *text,
                           const char *constraints);

// Decoders that both makers' tables use. The variant of the second is a slot.
FlySimRows flySimDecodeThreadId(FlySimDecoder *d, FlySimCall call);
FlySimRows flySimDecodeSpaceTest(FlySimDecoder *d, FlySimCall call);
FlySimRows flySimDecodeNothing(FlySimDecoder *d, FlySimCall call);

//===-- Whole kernels ---------------------------------------------------------------------------===

// The blocks that the entry reaches, each after those that dominate it.
typedef struct FlySimBlockOrder {
  FLY_ARRAY(LLVMBasicBlockRef) blocks;
  FlyMap indices;
  uint32_t *ranks, *repeatRanks; // for lanes that come to a block from above, and from below
} FlySimBlockOrder;

FlySimBlockOrder flySimOrderBlocks(FlyArena *arena, LLVMValueRef function);
uint32_t flySimBlockIndex(const FlySimBlockOrder *order, LLVMBasicBlockRef block);
// Adds the kernel to the module.
void flySimDecodeKernel(FlySimDecoder *d, LLVMValueRef function);
// Drops unused ops, and turns row numbers into register offsets.
void flySimAssignRegisters(FlySimDecoder *d);

#endif
