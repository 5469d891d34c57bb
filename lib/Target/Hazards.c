// Repairs for valid IR that LLVM 22 compiles wrongly without a word. Those for buffer accesses are
// in Buffers.c.

#include "Target/Steps.h"

// Where the f8f6f4 matrix instructions keep their two inputs and the formats of those.
typedef struct MixedFormatFamily {
  const char *name;
  unsigned inputs[2], formats[2];
  unsigned elementsPerLane;
  bool overloadsResult;
} MixedFormatFamily;

static const MixedFormatFamily families[] = {
    {"llvm.amdgcn.mfma.scale.f32.{16x16x128,32x32x64}.f8f6f4.*", {0, 1}, {3, 4}, 32, false},
    {"llvm.amdgcn.wmma.{,scale.,scale16.}f32.16x16x128.f8f6f4.*", {1, 3}, {0, 2}, 64, true},
};

enum { MAX_MATRIX_ARGUMENTS = 16, MAX_INPUT_DWORDS = 16 };

static LLVMValueRef takeFirstDwords(LLVMBuilderRef builder, LLVMValueRef input, unsigned count) {
  LLVMValueRef indices[MAX_INPUT_DWORDS];
  for (unsigned i = 0; i < count; ++i)
    indices[i] = LLVMConstInt(LLVMGetElementType(LLVMTypeOf(input)), i, false);
  return LLVMBuildShuffleVector(builder, input, LLVMGetPoison(LLVMTypeOf(input)),
                                LLVMConstVector(indices, count), "");
}

// An input wider than its format needs gives an instruction that does not exist. The verifier has
// refused unknown formats and inputs that are too narrow.
static void trimInputs(LLVMValueRef call, const MixedFormatFamily *family) {
  LLVMValueRef arguments[MAX_MATRIX_ARGUMENTS];
  unsigned count = LLVMGetNumArgOperands(call);
  for (unsigned i = 0; i < count; ++i)
    arguments[i] = LLVMGetOperand(call, i);

  LLVMBuilderRef builder = flyIrBuilderBefore(call);
  LLVMTypeRef overloads[3] = {LLVMTypeOf(call)};
  bool isTrimmed = false;
  for (unsigned side = 0; side < 2; ++side) {
    LLVMValueRef *input = &arguments[family->inputs[side]];
    uint64_t format = LLVMConstIntGetZExtValue(LLVMGetOperand(call, family->formats[side]));
    unsigned dwords = family->elementsPerLane * (format < 2 ? 8 : format < 4 ? 6 : 4) / 32;
    if (LLVMGetVectorSize(LLVMTypeOf(*input)) > dwords) {
      *input = takeFirstDwords(builder, *input, dwords);
      isTrimmed = true;
    }
    overloads[1 + side] = LLVMTypeOf(*input);
  }
  if (isTrimmed)
    flyIrReplace(call, flyIrBuildIntrinsic(builder, LLVMGetIntrinsicID(flyIrCallee(call)),
                                           overloads + !family->overloadsResult,
                                           2 + family->overloadsResult, arguments, count));
  LLVMDisposeBuilder(builder);
}

void flyTargetTrimMatrixOperands(FlyTargetJob *job) {
  FlyIrValues calls = flyIrCalls(&job->arena, job->module);
  FLY_FOR_EACH (call, calls)
    for (size_t i = 0; i < FLY_COUNT(families); ++i)
      if (flyPatternMatches(families[i].name, flyIrCalleeName(*call))) {
        trimInputs(*call, &families[i]);
        break;
      }
}

// A fence of one wave stops the optimiser and costs no instruction: it drains no queue.
static void buildWaveFence(LLVMBuilderRef builder) {
  static const char scope[] = "wavefront";
  LLVMBuildFenceSyncScope(builder, LLVMAtomicOrderingAcquireRelease,
                          LLVMGetSyncScopeID(LLVMGetBuilderContext(builder), scope, strlen(scope)),
                          "");
}

// Tensor transfers and the waits for asynchronous copies are declared to touch no visible memory,
// so the optimiser would delete a store that a transfer reads, or reuse a value that one replaced.
// A copy out of LDS also runs beside the wave's own LDS writes, so it waits for those alone.
void flyTargetOrderTransfers(FlyTargetJob *job) {
  if (job->chip->bit != FLY_GFX1250)
    return;
  FlyIrValues calls = flyIrCalls(&job->arena, job->module);
  FLY_FOR_EACH (call, calls) {
    const char *name = flyIrCalleeName(*call);
    bool isWait = flyPatternMatches("llvm.amdgcn.s.wait.{tensor,async}cnt", name);
    bool readsLds = flyPatternMatches("llvm.amdgcn.{tensor,global}.store.*from.lds*", name);
    if (!isWait && !readsLds && !flyPatternMatches("llvm.amdgcn.tensor.load.to.lds*", name))
      continue;
    LLVMBuilderRef builder = flyIrBuilderBefore(*call);
    if (isWait)
      LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(*call));
    buildWaveFence(builder);
    if (readsLds) {
      LLVMValueRef none = LLVMConstNull(LLVMInt16TypeInContext(LLVMGetValueContext(*call)));
      flyIrBuildIntrinsic(builder, flyIrIntrinsicId("llvm.amdgcn.s.wait.dscnt"), NULL, 0, &none, 1);
    }
    LLVMDisposeBuilder(builder);
  }
}
