// Compiling a module's kernels for a chip. This needs no GPU, driver or ROCm.

#ifndef FLY_COMPILE_H
#define FLY_COMPILE_H

#include <mlir-c/Diagnostics.h>
#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct FlyCompileOptions {
  void *ptr;
} FlyCompileOptions;

typedef struct FlyCompilation {
  void *ptr;
} FlyCompilation;

/// Lasts as long as its compilation.
typedef struct FlyKernel {
  const void *ptr;
} FlyKernel;

/// As in "0.1.0".
MLIR_CAPI_EXPORTED MlirStringRef flyGetVersion(void);
MLIR_CAPI_EXPORTED intptr_t flyGetNumTargets(void);
MLIR_CAPI_EXPORTED MlirStringRef flyGetTargetName(intptr_t index);

//===----------------------------------------------------------------------===//
// Diagnostics and input
//===----------------------------------------------------------------------===//

/// `file` is empty where the place is not known. A note belongs to the diagnostic before it. The
/// strings last only for the call.
typedef void (*FlyDiagnosticCallback)(MlirDiagnosticSeverity severity, MlirStringRef file,
                                      unsigned line, unsigned column, MlirStringRef message,
                                      void *userData);

/// Parses and verifies MLIR text or bytecode, after registering Fly's dialects and MLIR's own.
/// Unlike mlirModuleCreateParse it refuses text that nests deeply enough to overflow the stack.
/// Null on failure. With no callback, diagnostics go to the context's handlers, here and below.
MLIR_CAPI_EXPORTED MlirModule flyModuleCreateParse(MlirContext context, MlirStringRef source,
                                                   MlirStringRef sourceName,
                                                   FlyDiagnosticCallback callback, void *userData);

/// Moves everything from `source` to `module` and destroys `source`. Two `gpu.module`s of one name
/// become one, and a generic function or parameter replaces one of its name. Fails if a symbol is
/// then defined twice. The files that either module imports are read in.
MLIR_CAPI_EXPORTED MlirLogicalResult flyModuleMerge(MlirModule module, MlirModule source,
                                                    FlyDiagnosticCallback callback, void *userData);

/// Replaces a `fly.param`, as `-D NAME=VALUE` does. The value is the text of an expression. The
/// files that the module imports are read in; they are sought beside its `sourceName`.
MLIR_CAPI_EXPORTED MlirLogicalResult flyModuleDefine(MlirModule module, MlirStringRef name,
                                                     MlirStringRef value,
                                                     FlyDiagnosticCallback callback,
                                                     void *userData);

/// The chip in the `#rocdl.target` or `#nvvm.target` of the module's first `gpu.module`; empty if
/// it names none that Fly knows.
MLIR_CAPI_EXPORTED MlirStringRef flyModuleGetTarget(MlirModule module);

//===----------------------------------------------------------------------===//
// Options
//===----------------------------------------------------------------------===//

typedef enum FlyOutputFormat {
  FlyOutputFormatCodeObject, ///< The default: an AMD code object (hsaco), or for sm_90 PTX.
  FlyOutputFormatAssembly,
  FlyOutputFormatLLVM, ///< The optimised LLVM IR that goes to the back end.
  FlyOutputFormatMLIR, ///< The module after the pipeline.
  FlyOutputFormatReport,
  FlyOutputFormatReportJSON,
} FlyOutputFormat;

/// An empty `target` means the chip that the module names itself.
MLIR_CAPI_EXPORTED FlyCompileOptions flyCompileOptionsCreate(MlirStringRef target);
MLIR_CAPI_EXPORTED void flyCompileOptionsDestroy(FlyCompileOptions options);
MLIR_CAPI_EXPORTED void flyCompileOptionsSetFormat(FlyCompileOptions options,
                                                   FlyOutputFormat format);
/// Asks for a further output, for flyCompilationGetOutput. Code is generated once for all of them.
MLIR_CAPI_EXPORTED void flyCompileOptionsAddFormat(FlyCompileOptions options,
                                                   FlyOutputFormat format);
/// These two have MLIR write to standard error: the IR after each pass, and each pass's time.
MLIR_CAPI_EXPORTED void flyCompileOptionsEnableIRPrinting(FlyCompileOptions options);
MLIR_CAPI_EXPORTED void flyCompileOptionsEnableTiming(FlyCompileOptions options);

//===----------------------------------------------------------------------===//
// Compilations
//===----------------------------------------------------------------------===//

/// Compiles the kernels of all the module's `gpu.module`s into one output. Null on failure, after
/// at least one error. Either way the module is unchanged and its context stays usable.
MLIR_CAPI_EXPORTED FlyCompilation flyCompilationCreate(MlirModule module, FlyCompileOptions options,
                                                       FlyDiagnosticCallback callback,
                                                       void *userData);
MLIR_CAPI_EXPORTED void flyCompilationDestroy(FlyCompilation compilation);
static inline bool flyCompilationIsNull(FlyCompilation compilation) { return !compilation.ptr; }

/// The output. It lasts as long as the compilation, which does not need the context.
MLIR_CAPI_EXPORTED MlirStringRef flyCompilationGetBytes(FlyCompilation compilation);
/// The output in a format that was set or added; empty for any other.
MLIR_CAPI_EXPORTED MlirStringRef flyCompilationGetOutput(FlyCompilation compilation,
                                                         FlyOutputFormat format);
/// 0 for FlyOutputFormatMLIR alone, which stops before arguments are laid out.
MLIR_CAPI_EXPORTED intptr_t flyCompilationGetNumKernels(FlyCompilation compilation);
MLIR_CAPI_EXPORTED FlyKernel flyCompilationGetKernel(FlyCompilation compilation, intptr_t index);

/// One argument of a kernel, after flattening.
typedef struct FlyKernelArgument {
  size_t offset, size, alignment; ///< In bytes, within the kernel's argument block.
  bool isPointer;
  /// The argument of the `gpu.func` that this comes from. A static one gives none, and a memref
  /// with a run-time layout gives two.
  intptr_t source;
} FlyKernelArgument;

MLIR_CAPI_EXPORTED MlirStringRef flyKernelGetName(FlyKernel kernel);
MLIR_CAPI_EXPORTED intptr_t flyKernelGetNumArguments(FlyKernel kernel);
MLIR_CAPI_EXPORTED FlyKernelArgument flyKernelGetArgument(FlyKernel kernel, intptr_t index);

#ifdef __cplusplus
}
#endif

#endif
