// The pipeline leaves host functions free of Fly's types. Here each gpu.module gives way to a
// gpu.binary of the compiled kernels, and MLIR's own passes lower the rest.

#include "CAPI/HostCode.h"

#include "Runtime/Image.h"
#include "Target/CodeGen.h"
#include "Target/Host.h"
#include "Transforms/Common/Builder.h"
#include "Transforms/Specialize/Modules.h"

#include <llvm-c/Core.h>
#include <mlir-c/Conversion.h>
#include <mlir-c/Dialect/GPU.h>
#include <mlir-c/Target/LLVMIR.h>
#include <pthread.h>

static const char hostPipeline[] = "func.func(fly-expand-for-chip),"
                                   "convert-math-to-libm,"
                                   "convert-vector-to-scf,"
                                   "convert-scf-to-cf,"
                                   "gpu-to-llvm{use-bare-pointers-for-kernels=true},"
                                   "reconcile-unrealized-casts";

static void registerHostPasses(void) {
  mlirRegisterConversionConvertMathToLibmPass();
  mlirRegisterConversionConvertVectorToSCF();
  mlirRegisterConversionGpuToLLVMConversionPass();
}

//===-- Signatures ------------------------------------------------------------------------------===

static const char *copyString(FlyArena *arena, MlirStringRef string) {
  return flyArenaString(arena, string.data, string.length);
}

static FlySourceLocation placeOf(FlyArena *arena, MlirOperation op) {
  MlirLocation place = flyFileLocation(arena, mlirOperationGetLocation(op));
  if (!place.ptr)
    return (FlySourceLocation){0};
  return (FlySourceLocation){
      copyString(arena, mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(place))),
      mlirLocationFileLineColRangeGetStartLine(place),
      mlirLocationFileLineColRangeGetStartColumn(place)};
}

// A kernel takes one of MLIR's own memrefs as a bare pointer, if its shape is static and it is
// dense. This is the Fly type that says the same, or null.
static const char *spellAsFlyMemRef(FlyArena *arena, MlirType type) {
  if (!mlirTypeIsAMemRef(type) || !mlirShapedTypeHasStaticShape(type) ||
      !mlirAffineMapIsIdentity(mlirMemRefTypeGetAffineMap(type)))
    return NULL;
  const char *sizes = "", *strides = "";
  int64_t stride = 1;
  for (intptr_t i = mlirShapedTypeGetRank(type); i--;) {
    int64_t size = mlirShapedTypeGetDimSize(type, i);
    sizes = flyFormat(arena, "%s%lld%s", i ? "," : "", (long long)size, sizes);
    strides = flyFormat(arena, "%s%lld%s", i ? "," : "", (long long)stride, strides);
    if (__builtin_mul_overflow(stride, size, &stride))
      return NULL;
  }
  return flyFormat(arena, "!fly.memref<%s, global, (%s):(%s)>",
                   flyTypeText(arena, mlirShapedTypeGetElementType(type)), sizes, strides);
}

static void addArgument(FlyArena *arena, FlyEntrySignature *signature, MlirType type,
                        bool isOfKernel) {
  if (mlirTypeIsAGPUAsyncTokenType(type)) {
    flySignatureAddStream(arena, signature);
    return;
  }
  FlyAlgebra alg = {arena};
  const char *text = flyTypeText(arena, type);
  const FlyValue *value =
      mlirTypeIsAIndex(type) ? flyNumberValue(&alg, flyIntNumber(64)) : flyValueOfType(&alg, type);
  // A type's own value dies with its context, so it is read again.
  if (flyIsFlyValue(value)) {
    text = flyValueText(arena, value);
    value = flyParseType(&(FlyParser){&alg, text, text + strlen(text)});
  }
  const char *asFly = isOfKernel ? spellAsFlyMemRef(arena, type) : NULL;
  if (asFly) {
    const FlyValue *read = flyParseType(&(FlyParser){&alg, asFly, asFly + strlen(asFly)});
    value = alg.error ? value : read;
  }
  flySignatureAddValue(arena, signature, value, text);
}

static FlyEntrySignature signatureOf(FlyArena *arena, MlirOperation function) {
  FlyEntrySignature signature = {
      copyString(arena, mlirStringAttrGetValue(flyAttributeOf(function, "sym_name"))),
      placeOf(arena, function)};
  FlySignature types = flySignatureOf(arena, function);
  FLY_FOR_EACH (type, types.inputs)
    addArgument(arena, &signature, *type, flyOpIs(function, "gpu.func"));
  MlirAttribute names = flyAttributeOf(function, FLY_ARGUMENT_NAMES);
  bool isNamed = names.ptr && mlirAttributeIsAArray(names) &&
                 (size_t)mlirArrayAttrGetNumElements(names) == signature.parameters.count;
  for (size_t i = 0; isNamed && i < signature.parameters.count; ++i) {
    MlirAttribute name = mlirArrayAttrGetElement(names, (intptr_t)i);
    if (mlirAttributeIsAString(name))
      signature.parameters.items[i].name = copyString(arena, mlirStringAttrGetValue(name));
  }
  if (types.results.count)
    signature.obstacle = "it returns a value";
  return signature;
}

static bool isHostFunction(MlirOperation op) {
  if (!(flyOpIs(op, "func.func") && flyBodyOf(op).ptr))
    return false;
  MlirAttribute visibility = flyAttributeOf(op, "sym_visibility");
  return !visibility.ptr ||
         mlirStringRefEqual(mlirStringAttrGetValue(visibility), flyStringRef("public"));
}

static bool isKernel(MlirOperation op) {
  return (flyOpIs(op, "gpu.func") && flyAttributeOf(op, "gpu.kernel").ptr) ||
         (flyOpIs(op, "llvm.func") &&
          (flyAttributeOf(op, "rocdl.kernel").ptr || flyAttributeOf(op, "nvvm.kernel").ptr) &&
          flyBodyOf(op).ptr);
}

static void readSignatures(FlyArena *arena, MlirOperation module, FlyWholeModule *result) {
  FLY_FOR_EACH_OP (op, flyBodyOf(module)) {
    if (isHostFunction(op))
      FLY_PUSH(arena, result->hostFunctions, signatureOf(arena, op));
    if (!flyOpIs(op, "gpu.module"))
      continue;
    FLY_FOR_EACH_OP (inner, flyBodyOf(op))
      if (isKernel(inner))
        FLY_PUSH(arena, result->kernels, signatureOf(arena, inner));
  }
}

//===-- Compiling -------------------------------------------------------------------------------===

bool flyBuildImage(LLVMModuleRef kernels, const FlyChip *chip, FlyDestination destination,
                   FlyDiagnosticSink sink, FlyText *image) {
  FlyText ir = {image->arena};
  if (destination != FLY_FOR_GPU)
    flyImageAppendIr(&ir, kernels);
  if (destination != FLY_FOR_SIMULATOR &&
      !(flyTargetPrepare(kernels, chip, sink) &&
        flyTargetCompile(kernels, chip, sink, (FlyTargetOutputs){image})))
    return false;
  // The driver reads PTX up to a null.
  if (destination != FLY_FOR_SIMULATOR && flyIsNvidia(chip))
    flyTextAppend(image, "", 1);
  flyTextAppend(image, ir.data, ir.length);
  return true;
}

static void embedImage(FlyArena *arena, MlirOperation module, const FlyChip *chip,
                       FlyWholeModule *result) {
  enum { BINARY_FORMAT = 3 };
  FlyBuilder b = flyBuilder(arena, module);
  MlirAttribute object = mlirGPUObjectAttrGet(
      b.context, flyTargetAttribute(&b, chip), BINARY_FORMAT,
      (MlirStringRef){result->image.data, result->image.length}, mlirAttributeGetNull());
  MlirAttribute explicit = flyParsedAttr(&b, "#fly.explicit_module");
  for (MlirOperation op = mlirBlockGetFirstOperation(flyBodyOf(module)), next; op.ptr; op = next) {
    next = mlirOperationGetNextInBlock(op);
    if (!flyOpIs(op, "gpu.module"))
      continue;
    // Any other handler would choose among objects, of which there is one.
    bool isExplicit = flyAttributeOf(op, "offloadingHandler").ptr == explicit.ptr;
    result->loadsExplicitly |= isExplicit;
    flyInsertBefore(&b, op);
    flyEmit(&b, "gpu.binary", FLY_NO_TYPE, FLY_NO_VALUES,
            FLY_NAMED({"sym_name", flyAttributeOf(op, "sym_name")},
                      {"offloadingHandler",
                       isExplicit ? explicit : flyParsedAttr(&b, "#gpu.select_object")},
                      {"objects", mlirArrayAttrGet(b.context, 1, &object)}));
    mlirOperationDestroy(op);
  }
}

static bool compileHostCode(FlyArena *arena, MlirOperation lowered, LLVMContextRef context,
                            const FlyOptions *options, bool isForJit, FlyDiagnosticSink sink,
                            FlyWholeModule *result) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, registerHostPasses);
  LLVMModuleRef host = flyRunPipeline(lowered, hostPipeline, options) && flyAddLineTables(lowered)
                           ? mlirTranslateModuleToLLVMIR(lowered, context)
                           : NULL;
  FLY_ARRAY(const char *) entries = {0};
  FLY_FOR_EACH (function, result->hostFunctions)
    if (!function->obstacle)
      FLY_PUSH(arena, entries, function->name);
  return host &&
         flyTargetEmitHostObject(host, (FlyHostOptions){entries.items, entries.count, isForJit},
                                 sink, &result->object);
}

typedef struct GpuImage {
  const FlyChip *chip;
  FlyText *bytes;
} GpuImage;

static bool buildForGpu(void *userData, LLVMModuleRef kernels, FlyDiagnosticSink sink) {
  const GpuImage *image = userData;
  image->bytes->length = 0;
  return flyBuildImage(kernels, image->chip, FLY_FOR_GPU, sink, image->bytes);
}

bool flyCompileWholeModule(FlyArena *arena, MlirOperation module, const FlyChip *chip,
                           const FlyOptions *options, FlyDestination destination,
                           FlyDiagnosticSink sink, FlyWholeModule *result) {
  *result = (FlyWholeModule){.image = {arena}, .object = {arena}};
  MlirOperation lowered = flySpecializeModule(module, chip, options);
  if (lowered.ptr)
    readSignatures(arena, lowered, result);
  lowered = flyLowerModule(lowered, chip, options);
  if (!lowered.ptr)
    return false;
  LLVMContextRef context = LLVMContextCreate();
  bool ok;
  if (destination == FLY_FOR_GPU) {
    ok = flyUseTranslation(lowered, buildForGpu, &(GpuImage){chip, &result->image}, sink);
  } else {
    LLVMModuleRef kernels = flyTranslateModule(lowered, context);
    ok = kernels && flyBuildImage(kernels, chip, destination, sink, &result->image);
  }
  if (ok && result->hostFunctions.count) {
    embedImage(arena, lowered, chip, result);
    ok = compileHostCode(arena, lowered, context, options, destination != FLY_FOR_FILE, sink,
                         result);
  }
  LLVMContextDispose(context);
  mlirOperationDestroy(lowered);
  return ok;
}

//===-- Object files ----------------------------------------------------------------------------===

typedef struct HostObject {
  FlyArena arena; // holds this struct too
  FlyWholeModule module;
  FlyText header;
} HostObject;

static bool compileObject(HostObject *object, MlirOperation module, const FlyOptions *options,
                          FlyDiagnosticSink sink) {
  const FlyChip *chip = flyChooseChip(module, options);
  FlyWholeModule *whole = &object->module;
  if (!chip ||
      !flyCompileWholeModule(&object->arena, module, chip, options, FLY_FOR_FILE, sink, whole))
    return false;
  if (!whole->hostFunctions.count) {
    flyDiagnose(sink, FLY_ERROR, placeOf(&object->arena, module),
                "the module has no public host function for an object file to export");
    return false;
  }
  return flyWriteHostHeader(whole->hostFunctions.items, whole->hostFunctions.count, chip->name,
                            whole->loadsExplicitly, sink, &object->header);
}

FlyHostObject flyHostObjectCreate(MlirModule module, FlyCompileOptions options,
                                  FlyDiagnosticCallback callback, void *userData) {
  FlyArena arena = {0};
  HostObject *object = FLY_NEW(&arena, HostObject);
  *object = (HostObject){arena, .header = {&object->arena}};
  FlyReporter reporter;
  flyReporterStart(&reporter, mlirModuleGetContext(module), callback, userData);
  bool ok = compileObject(object, mlirModuleGetOperation(module), options.ptr, reporter.sink);
  flyReporterEnd(&reporter);
  if (!ok)
    flyHostObjectDestroy((FlyHostObject){object});
  return (FlyHostObject){ok ? object : NULL};
}

void flyHostObjectDestroy(FlyHostObject object) {
  if (object.ptr)
    flyArenaRelease(&((HostObject *)object.ptr)->arena);
}

MlirStringRef flyHostObjectGetBytes(FlyHostObject object) {
  const FlyText *bytes = &((HostObject *)object.ptr)->module.object;
  return (MlirStringRef){bytes->data, bytes->length};
}

MlirStringRef flyHostObjectGetHeader(FlyHostObject object) {
  const FlyText *header = &((HostObject *)object.ptr)->header;
  return (MlirStringRef){header->data, header->length};
}
