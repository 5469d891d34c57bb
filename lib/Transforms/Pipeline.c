// The pipeline: which passes take Fly IR down to the LLVM dialect, with ROCDL or NVVM.

#include "Transforms/Pipeline.h"

#include "Transforms/Common/Ir.h"

#include <mlir-c/Dialect/Arith.h>
#include <mlir-c/Dialect/ControlFlow.h>
#include <mlir-c/Dialect/Func.h>
#include <mlir-c/Dialect/GPU.h>
#include <mlir-c/Dialect/LLVM.h>
#include <mlir-c/Dialect/Math.h>
#include <mlir-c/Dialect/NVVM.h>
#include <mlir-c/Dialect/ROCDL.h>
#include <mlir-c/Dialect/SCF.h>
#include <mlir-c/Dialect/UB.h>
#include <mlir-c/Dialect/Vector.h>
#include <mlir-c/RegisterEverything.h>
#include <pthread.h>

// `$` stands for the chip. There is no canonicalize or cse: lowering emits each value once, and
// LLVM does the rest faster.
#define BEFORE_CONVERSION                                                                          \
  "fly-specialize{chip=$},"                                                                        \
  "fly-rewrite-func-signature,"                                                                    \
  "fly-layout-lowering,"                                                                           \
  "fly-int-swizzle-simplify,"                                                                      \
  "fly-convert-atom-call-to-ssa-form,"                                                             \
  "fly-promote-regmem-to-vectorssa{split=true},"

// If NVVM is loaded and allowed, its patterns change the order of the others, and math ops are
// expanded inexactly instead of calling the device library.
#define ALLOWED_DIALECTS "allowed-dialects=arith,cf,complex,func,index,math,memref,ub,vector"

#define MLIRS_CONVERSIONS                                                                          \
  "convert-scf-to-cf,"                                                                             \
  "convert-arith-to-amdgpu{chipset=$},"                                                            \
  "convert-gpu-to-rocdl{chipset=$ index-bitwidth=0 runtime=HIP " ALLOWED_DIALECTS                  \
  " use-bare-ptr-memref-call-conv=true},"                                                          \
  "convert-math-to-llvm,"                                                                          \
  "convert-vector-to-llvm,"                                                                        \
  "convert-arith-to-llvm,"                                                                         \
  "convert-ub-to-llvm,"                                                                            \
  "reconcile-unrealized-casts"

#define AMD_PIPELINE(otherwise)                                                                    \
  BEFORE_CONVERSION                                                                                \
  "convert-fly-to-rocdl{chip=$},"                                                                  \
  "fly-fix-bitcast-width,"                                                                         \
  "gpu.module("                                                                                    \
  "fly-expand-for-chip{chip=$},"                                                                   \
  "fly-convert-to-llvm{chip=$" otherwise "},"                                                      \
  "fly-rocdl-cluster-attr)"

static const char *const amdPipelines[] = {
    [FLY_WHOLE_PIPELINE] = AMD_PIPELINE(" otherwise=any(" MLIRS_CONVERSIONS ")"),
    [FLY_USUAL_PASSES] = AMD_PIPELINE(""),
    [FLY_REMAINING_PASSES] = "gpu.module(" MLIRS_CONVERSIONS ",fly-rocdl-cluster-attr)"};

static const char nvidiaPipeline[] = BEFORE_CONVERSION
    "convert-fly-to-nvvm{chip=$},"
    "fly-fix-bitcast-width,"
    "gpu.module("
    "fly-expand-for-chip{chip=$},"
    "convert-scf-to-cf,"
    "convert-gpu-to-nvvm{index-bitwidth=0 " ALLOWED_DIALECTS " use-bare-ptr-memref-call-conv=true},"
    "convert-math-to-llvm,"
    "convert-vector-to-llvm,"
    "convert-arith-to-llvm,"
    "convert-ub-to-llvm,"
    "convert-nvvm-to-llvm,"
    "reconcile-unrealized-casts,"
    "fly-nvvm-grid-constants)";

const char *flyPipelineFor(FlyArena *arena, const FlyChip *chip, FlyPipelinePart part) {
  FlyText text = {arena};
  for (const char *rest = flyIsNvidia(chip) ? nvidiaPipeline : amdPipelines[part]; *rest;) {
    size_t length = strcspn(rest, "$");
    flyTextAppend(&text, rest, length);
    flyTextPut(&text, rest[length] ? chip->name : "");
    rest += length + (rest[length] != '\0');
  }
  return flyTextString(&text);
}

bool flyPipelineText(const char *target, MlirStringCallback callback, void *userData) {
  FlyArena arena = {0};
  const FlyChip *chip = flyChipFind(target, strlen(target));
  callback(flyStringRef(chip ? flyPipelineFor(&arena, chip, FLY_WHOLE_PIPELINE)
                             : flyUnknownChipMessage(&arena, target)),
           userData);
  flyArenaRelease(&arena);
  return chip != NULL;
}

void flyInsertPassDialects(MlirDialectRegistry registry) {
  const MlirDialectHandle dialects[] = {
      flyShimDialectHandle(FLY_CORE_DIALECT), flyShimDialectHandle(FLY_ROCDL_DIALECT),
      flyShimDialectHandle(FLY_NVVM_DIALECT), mlirGetDialectHandle__arith__(),
      mlirGetDialectHandle__gpu__(),          mlirGetDialectHandle__llvm__(),
      mlirGetDialectHandle__rocdl__(),        mlirGetDialectHandle__scf__(),
      mlirGetDialectHandle__ub__(),           mlirGetDialectHandle__vector__(),
      mlirGetDialectHandle__cf__(),           mlirGetDialectHandle__func__(),
      mlirGetDialectHandle__math__()};
  for (size_t i = 0; i < FLY_COUNT(dialects); ++i)
    mlirDialectHandleInsertDialect(dialects[i], registry);
}

// NVVM is slow to load.
void flyInsertChipDialects(MlirDialectRegistry registry, const char *name) {
  const FlyChip *chip = flyChipFind(name, strlen(name));
  if (!chip || flyIsNvidia(chip))
    mlirDialectHandleInsertDialect(mlirGetDialectHandle__nvvm__(), registry);
}

static void registerPasses(void) {
  flyShimRegisterPasses();
  mlirRegisterAllPasses();
}

void flyRegisterPipeline(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, registerPasses);
}
