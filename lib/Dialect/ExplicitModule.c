#include "Dialect/ExplicitModule.h"

#include "Support/Text.h"

#include <llvm-c/Core.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/Diagnostics.h>
#include <mlir-c/Dialect/GPU.h>
#include <string.h>

enum { ASSEMBLY_FORMAT = 2, MAX_CALL_ARGUMENTS = 14 };

static const char loadFunction[] = "flydsl_gpu_module_load_to_device";

static LLVMModuleRef moduleOf(LLVMBuilderRef builder) {
  return LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
}

static LLVMValueRef buildCall(LLVMBuilderRef builder, const char *name, LLVMTypeRef result,
                              LLVMValueRef *arguments, unsigned count) {
  LLVMTypeRef types[MAX_CALL_ARGUMENTS];
  for (unsigned i = 0; i < count; ++i)
    types[i] = LLVMTypeOf(arguments[i]);
  LLVMTypeRef type = LLVMFunctionType(result, types, count, false);
  LLVMValueRef callee = LLVMGetOrInsertFunction(moduleOf(builder), name, strlen(name), type);
  return LLVMBuildCall2(builder, type, callee, arguments, count, "");
}

// The variable that holds the module's handle. A launch may be translated before its binary.
static LLVMValueRef handleOf(FlyArena *arena, LLVMModuleRef host, MlirStringRef module) {
  const char *name = flyFormat(arena, "%.*s_module", (int)module.length, module.data);
  LLVMValueRef handle = LLVMGetNamedGlobal(host, name);
  if (!handle) {
    LLVMTypeRef pointer = LLVMPointerTypeInContext(LLVMGetModuleContext(host), 0);
    handle = LLVMAddGlobal(host, pointer, name);
    LLVMSetLinkage(handle, LLVMInternalLinkage);
    LLVMSetInitializer(handle, LLVMConstNull(pointer));
  }
  return handle;
}

// Defines `void name(void **module, int32_t *error)`. With no image it resets both.
static void addLoader(LLVMModuleRef host, const char *name, LLVMValueRef handle, LLVMValueRef image,
                      size_t size, bool isAssembly) {
  LLVMContextRef context = LLVMGetModuleContext(host);
  LLVMTypeRef pointer = LLVMPointerTypeInContext(context, 0), i32 = LLVMInt32TypeInContext(context);
  LLVMValueRef function = LLVMAddFunction(
      host, name,
      LLVMFunctionType(LLVMVoidTypeInContext(context), (LLVMTypeRef[]){pointer, pointer}, 2, 0));
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, ""));
  LLVMValueRef module = LLVMConstNull(pointer), error = LLVMConstNull(i32);
  if (image) {
    LLVMValueRef arguments[] = {
        image,
        isAssembly ? LLVMConstNull(i32) : LLVMConstInt(LLVMInt64TypeInContext(context), size, 0)};
    module = buildCall(builder, isAssembly ? "mgpuModuleLoadJIT" : "mgpuModuleLoad", pointer,
                       arguments, 2);
    error = LLVMBuildSExt(builder, LLVMBuildIsNull(builder, module, ""), i32, "");
    LLVMBuildStore(builder, module, handle);
  }
  LLVMBuildStore(builder, module, LLVMGetParam(function, 0));
  LLVMBuildStore(builder, error, LLVMGetParam(function, 1));
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
}

static MlirAttribute attributeOf(MlirOperation op, const char *name) {
  return mlirOperationGetAttributeByName(op, mlirStringRefCreateFromCString(name));
}

bool flyEmbedExplicitModule(MlirOperation binary, LLVMModuleRef host) {
  if (LLVMGetNamedFunction(host, loadFunction)) {
    mlirEmitError(mlirOperationGetLocation(binary),
                  "only one GPU module may have #fly.explicit_module: the functions that load it "
                  "have fixed names");
    return false;
  }
  MlirAttribute object = mlirArrayAttrGetElement(attributeOf(binary, "objects"), 0);
  MlirStringRef bytes = mlirGPUObjectAttrGetObject(object);
  MlirStringRef name = mlirStringAttrGetValue(attributeOf(binary, "sym_name"));
  bool isAssembly = mlirGPUObjectAttrGetFormat(object) == ASSEMBLY_FORMAT;

  FlyArena arena = {0};
  LLVMValueRef contents =
      LLVMConstStringInContext2(LLVMGetModuleContext(host), bytes.data, bytes.length, !isAssembly);
  LLVMValueRef image = LLVMAddGlobal(host, LLVMTypeOf(contents),
                                     flyFormat(&arena, "%.*s_binary", (int)name.length, name.data));
  LLVMSetLinkage(image, LLVMInternalLinkage);
  LLVMSetInitializer(image, contents);
  LLVMSetGlobalConstant(image, true);
  LLVMSetAlignment(image, 8);
  LLVMValueRef handle = handleOf(&arena, host, name);
  addLoader(host, "flydsl_gpu_module_init", handle, NULL, 0, false);
  addLoader(host, loadFunction, handle, image, bytes.length, isAssembly);
  flyArenaRelease(&arena);
  return true;
}

// An array of pointers to copies of the arguments, all allocated once in the function's entry.
static LLVMValueRef buildArguments(LLVMBuilderRef builder, const FlyExplicitLaunch *launch) {
  LLVMContextRef context = LLVMGetBuilderContext(builder);
  LLVMTypeRef pointer = LLVMPointerTypeInContext(context, 0), i64 = LLVMInt64TypeInContext(context);
  LLVMBasicBlockRef entry =
      LLVMGetEntryBasicBlock(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
  LLVMBuilderRef atEntry = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilder(atEntry, entry, LLVMGetFirstInstruction(entry));
  LLVMValueRef list =
      LLVMBuildArrayAlloca(atEntry, pointer, LLVMConstInt(i64, launch->argumentCount, false), "");
  for (unsigned i = 0; i < launch->argumentCount; ++i) {
    LLVMValueRef copy = LLVMBuildAlloca(atEntry, LLVMTypeOf(launch->arguments[i]), "");
    LLVMValueRef index = LLVMConstInt(i64, i, false);
    LLVMBuildStore(builder, launch->arguments[i], copy);
    LLVMBuildStore(builder, copy, LLVMBuildGEP2(builder, pointer, list, &index, 1, ""));
  }
  LLVMDisposeBuilder(atEntry);
  return list;
}

// Unlike MLIR's own handler, this takes a missing stream for the default one, and does not wait.
void flyBuildExplicitLaunch(LLVMBuilderRef builder, const FlyExplicitLaunch *launch) {
  FlyArena arena = {0};
  LLVMContextRef context = LLVMGetBuilderContext(builder);
  LLVMTypeRef pointer = LLVMPointerTypeInContext(context, 0), i64 = LLVMInt64TypeInContext(context);
  LLVMValueRef handle = handleOf(&arena, moduleOf(builder), launch->module);
  const char *name = flyArenaString(&arena, launch->kernel.data, launch->kernel.length);
  LLVMValueRef lookup[] = {LLVMBuildLoad2(builder, pointer, handle, ""),
                           LLVMBuildGlobalString(builder, name, "kernel_name")};

  LLVMValueRef call[MAX_CALL_ARGUMENTS];
  unsigned count = 0;
  call[count++] = buildCall(builder, "mgpuModuleGetFunction", pointer, lookup, 2);
  bool hasClusters = launch->sizes[0];
  for (size_t i = hasClusters ? 0 : 3; i < FLY_COUNT(launch->sizes); ++i)
    call[count++] = LLVMBuildIntCast2(builder, launch->sizes[i], i64, true, "");
  call[count++] =
      launch->ldsBytes ? launch->ldsBytes : LLVMConstNull(LLVMInt32TypeInContext(context));
  call[count++] = launch->stream ? launch->stream : LLVMConstNull(pointer);
  call[count++] = buildArguments(builder, launch);
  call[count++] = LLVMConstNull(pointer);
  if (!hasClusters)
    call[count++] = LLVMConstInt(i64, launch->argumentCount, false);
  buildCall(builder, hasClusters ? "mgpuLaunchClusterKernel" : "mgpuLaunchKernel",
            LLVMVoidTypeInContext(context), call, count);
  flyArenaRelease(&arena);
}
