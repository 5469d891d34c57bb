// RUN: test-capi-types

// Each type's test, constructor and accessors, and the algebra, against types that MLIR parsed.

#include "Check.h"
#include "Fly/Algebra.h"
#include "Fly/Dialects.h"

#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Diagnostics.h>

static MlirContext context;
static MlirLocation at;
static char lastError[1024];
static int errors;

static MlirStringRef str(const char *text) { return mlirStringRefCreateFromCString(text); }
static MlirType parse(const char *text) { return mlirTypeParseGet(context, str(text)); }

static void append(MlirStringRef text, void *userData) {
  (void)userData;
  size_t used = strlen(lastError);
  snprintf(lastError + used, sizeof lastError - used, "%.*s", (int)text.length, text.data);
}

static MlirLogicalResult keepError(MlirDiagnostic diagnostic, void *userData) {
  lastError[0] = '\0';
  mlirDiagnosticPrint(diagnostic, append, userData);
  ++errors;
  return mlirLogicalResultSuccess();
}

#define SAME(a, b) CHECK((a).ptr && (a).ptr == (b).ptr, "%s", lastError)
#define IS(type, text) SAME(type, parse(text))
#define REFUSED(type, message)                                                                     \
  do {                                                                                             \
    errors = 0;                                                                                    \
    CHECK(mlirTypeIsNull(type) && errors == 1 && strstr(lastError, message), "%s", lastError);     \
  } while (0)

static MlirType constant(int64_t value) { return flyIntTupleTypeGetConstant(at, value); }

static void testTuples(void) {
  MlirType dynamic = flyIntTupleTypeGetDynamic(at, 64, 8), none = flyIntTupleTypeGetNone(at);
  MlirType basis = flyIntTupleTypeGetBasis(at, constant(2), 2, (int32_t[]){1, 0});
  MlirType tuple = flyIntTupleTypeGet(at, 3, (MlirType[]){dynamic, none, basis});
  IS(tuple, "!fly.int_tuple<(?{i64 div=8},*,2E1E0)>");
  CHECK(flyTypeIsAIntTuple(tuple) && !flyTypeIsALayout(tuple) && !flyTypeIsAIntTuple(parse("i32")),
        "kinds");
  CHECK(!flyTypeIsStatic(tuple) && flyTypeIsStatic(basis), "static");
  CHECK(flyIntTupleTypeGetNumModes(tuple) == 3 && flyIntTupleTypeGetNumModes(none) == 0, "modes");
  SAME(flyIntTupleTypeGetMode(tuple, 2), basis);
  CHECK(flyIntTupleTypeIsNone(none) && !flyIntTupleTypeIsNone(constant(0)), "none");
  CHECK(flyIntTupleTypeGetWidth(dynamic) == 64 && flyIntTupleTypeGetValue(dynamic) == 8, "leaf");
  CHECK(flyIntTupleTypeGetPathLength(basis) == 2 && flyIntTupleTypeGetPathIndex(basis, 0) == 1,
        "path");
  MlirType element = flyBasisTypeGet(at, basis);
  CHECK(flyTypeIsABasis(element), "basis");
  SAME(flyBasisTypeGetLeaf(element), basis);
  REFUSED(flyIntTupleTypeGet(at, 0, NULL), "a tuple cannot be empty");
  REFUSED(flyIntTupleTypeGet(at, 1, (MlirType[]){parse("f32")}),
          "expected an int tuple, found f32");
  REFUSED(flyLayoutTypeGet(at, flyIntTupleTypeGetDynamic(at, 32, 0), constant(1)),
          "a divisor must be");
}

static void testLayouts(void) {
  MlirType layout = flyLayoutTypeGet(at, constant(4), constant(2));
  IS(layout, "!fly.layout<4:2>");
  SAME(flyLayoutTypeGetShape(layout), constant(4));
  SAME(flyLayoutTypeGetStride(layout), constant(2));

  MlirType swizzle = flySwizzleTypeGet(at, 1, 2, 3);
  CHECK(flyTypeIsASwizzle(swizzle) && flySwizzleTypeGetMask(swizzle) == 1 &&
            flySwizzleTypeGetBase(swizzle) == 2 && flySwizzleTypeGetShift(swizzle) == 3,
        "swizzle");
  MlirType composed = flyComposedLayoutTypeGet(at, swizzle, constant(5), layout);
  IS(composed, "!fly.composed_layout<S<1,2,3> o 5 o 4:2>");
  CHECK(flyTypeIsAComposedLayout(composed) && flyTypeIsALayout(layout), "kinds");
  SAME(flyComposedLayoutTypeGetInner(composed), swizzle);
  SAME(flyComposedLayoutTypeGetOffset(composed), constant(5));
  SAME(flyComposedLayoutTypeGetOuter(composed), layout);

  MlirType coords = flyCoordSwizzleTypeGet(at, 2, (FlyCoordSwizzleSide){1, 1, (int32_t[]){0}},
                                           (FlyCoordSwizzleSide){3, 2, (int32_t[]){1, 4}});
  IS(coords, "!fly.coord_swizzle<CS<2,1,[0],3,[1, 4]>>");
  CHECK(flyTypeIsACoordSwizzle(coords) && flyCoordSwizzleTypeGetMask(coords) == 2 &&
            flyCoordSwizzleTypeGetRow(coords).base == 1 &&
            flyCoordSwizzleTypeGetColumn(coords).path[1] == 4,
        "coordinate swizzle");

  MlirType whole = flyTileTypeGetWhole(at, layout);
  MlirType tile = flyTileTypeGet(at, 2, (MlirType[]){constant(8), whole});
  IS(tile, "!fly.tile<[8|4:2]>");
  CHECK(flyTypeIsATile(tile) && flyTileTypeGetNumModes(tile) == 2, "tile");
  SAME(flyTileTypeGetLeaf(flyTileTypeGetMode(tile, 0)), constant(8));
  SAME(flyTileTypeGetLeaf(flyTileTypeGetMode(tile, 1)), layout);
}

static void testTensors(void) {
  MlirType f16 = mlirF16TypeGet(context), layout = parse("!fly.layout<4:1>"),
           swizzle = flySwizzleTypeGet(at, 1, 4, 3);
  MlirAttribute buffer = flyAddressSpaceAttrGet(context, FlyAddressSpaceBuffer);
  MlirType pointer = flyPointerTypeGetSwizzled(at, flyPointerTypeGet(at, f16, buffer, 16), swizzle);
  IS(pointer, "!fly.ptr<f16, #fly_rocdl.buffer_desc, align<16>, S<1,4,3>>");
  IS(flyPointerTypeGet(at, f16, flyAddressSpaceAttrGet(context, FlyAddressSpaceShared), 0),
     "!fly.ptr<f16, shared>");
  CHECK(flyTypeIsAPointer(pointer) && flyPointerTypeGetAlignment(pointer) == 16, "pointer");
  SAME(flyPointerTypeGetElementType(pointer), f16);
  SAME(flyPointerTypeGetAddressSpace(pointer), buffer);
  SAME(flyPointerTypeGetSwizzle(pointer), swizzle);
  REFUSED(flyPointerTypeGet(at, f16, buffer, 3), "must be a multiple of 2");

  MlirType memref = flyMemRefTypeGet(at, pointer, layout),
           coords = flyCoordTensorTypeGet(at, constant(3), layout);
  IS(coords, "!fly.coord_tensor<3, 4:1>");
  CHECK(flyTypeIsAMemRef(memref) && flyTypeIsACoordTensor(coords), "kinds");
  SAME(flyMemRefTypeGetPointer(memref), pointer);
  SAME(flyMemRefTypeGetLayout(memref), layout);
  SAME(flyCoordTensorTypeGetBase(coords), constant(3));
  SAME(flyCoordTensorTypeGetLayout(coords), layout);
}

static void testCopies(void) {
  MlirStringRef name = str("fly_rocdl.cdna4.lds_read_trans");
  const FlyOperationParameter parameters[] = {
      {str("trans"), 16}, {str("bits"), 64}, {str("speed"), 1}};
  MlirType operation = flyCopyOperationTypeGet(at, name, 2, parameters);
  IS(operation, "!fly_rocdl.cdna4.lds_read_trans<trans = 16b, 64>");
  int64_t bits = 0;
  CHECK(
      mlirLogicalResultIsSuccess(flyOperationTypeGetParameter(operation, str("bits"), &bits)) &&
          bits == 64 &&
          mlirLogicalResultIsFailure(flyOperationTypeGetParameter(operation, str("cache"), &bits)),
      "parameters");
  CHECK(flyTypeIsACopyOperation(operation) && !flyTypeIsAMmaOperation(operation) &&
            flyTypeIsAOperationNamed(operation, name),
        "kinds");
  CHECK(flyOperationTypeExistsOn(operation, str("gfx950")) &&
            !flyOperationTypeExistsOn(operation, str("gfx942")),
        "chips");
  REFUSED(flyCopyOperationTypeGet(at, name, 3, parameters), "has no parameter 'speed'");
  REFUSED(flyCopyOperationTypeGet(at, str("fly.teleport"), 0, NULL), "there is no operation named");
  REFUSED(flyCopyOperationTypeGet(at, str("fly.universal_fma"), 0, NULL),
          "is another kind of operation");

  MlirType atom = flyCopyAtomTypeGet(at, operation, 16),
           layout = parse("!fly.layout<(16,4):(4,1)>");
  CHECK(flyTypeIsACopyAtom(atom) && flyCopyAtomTypeGetValueBits(atom) == 16, "atom");
  SAME(flyCopyAtomTypeGetOperation(atom), operation);
  SAME(flyCopyAtomTypeGetSourceLayout(atom), layout);
  IS(flyCopyAtomTypeGetDestinationLayout(atom), "!fly.layout<(16,(1,4)):(1,(1,16))>");
  MlirType tile = parse("!fly.tile<[64]>"), tiled = flyTiledCopyTypeGet(at, atom, layout, tile);
  CHECK(flyTypeIsATiledCopy(tiled), "tiled");
  SAME(flyTiledCopyTypeGetAtom(tiled), atom);
  SAME(flyTiledCopyTypeGetLayout(tiled), layout);
  SAME(flyTiledCopyTypeGetTile(tiled), tile);

  MlirType pair = parse("vector<2xf16>");
  MlirType atomic = flyAtomicOperationTypeGet(at, str("fly.universal_atomic"), FlyAtomicKindMin,
                                              pair, str("agent"));
  IS(atomic, "!fly.universal_atomic<min, vector<2xf16>, \"agent\">");
  SAME(flyAtomicOperationTypeGetValueType(atomic), pair);
  CHECK(mlirStringRefEqual(flyAtomicOperationTypeGetScope(atomic), str("agent")), "scope");
  name = str("fly_rocdl.cdna3.buffer_atomic");
  REFUSED(flyAtomicOperationTypeGet(at, name, FlyAtomicKindAdd, pair, str("agent")),
          "has no scope");
  REFUSED(flyAtomicOperationTypeGet(at, name, (FlyAtomicKind)7, pair, str("")),
          "no such kind of atomic");
}

static void testProducts(void) {
  const MlirType types[] = {parse("i8"), parse("ui8"), parse("i32")};
  MlirType operation =
      flyMmaOperationTypeGet(at, str("fly_rocdl.gfx120x.wmma"), (int64_t[]){16, 16, 16}, types, 1,
                             &(FlyOperationParameter){str("signA"), 1});
  IS(operation, "!fly_rocdl.gfx120x.wmma<16x16x16, (i8, ui8) -> i32, signA = true, signB = false, "
                "clamp = false>");
  CHECK(flyTypeIsAMmaOperation(operation) && flyMmaOperationTypeGetExtent(operation, 2) == 16,
        "operation");
  SAME(flyMmaOperationTypeGetElementType(operation, FlyMatrixOperandB), types[1]);

  MlirType atom = flyMmaAtomTypeGet(at, operation), layout = parse("!fly.layout<(2,2,1):(1,2,0)>");
  SAME(flyMmaAtomTypeGetOperation(atom), operation);
  IS(flyMmaAtomTypeGetLayout(atom, FlyMatrixOperandD), "!fly.layout<((16,2),8):((16,8),1)>");
  MlirType tiled = flyTiledMmaTypeGet(at, atom, layout), tile = parse("!fly.tile<[64|*|*]>");
  CHECK(flyTypeIsAMmaAtom(atom) && flyTypeIsATiledMma(tiled), "kinds");
  SAME(flyTiledMmaTypeGetAtom(tiled), atom);
  SAME(flyTiledMmaTypeGetLayout(tiled), layout);
  IS(flyTiledMmaTypeGetPermutation(tiled), "!fly.tile<[*|*|*]>");
  SAME(flyTiledMmaTypeGetPermutation(flyTiledMmaTypeGetPermuted(at, atom, layout, tile)), tile);
  SAME(flyMmaOperandAttrGet(context, FlyMatrixOperandB),
       mlirAttributeParseGet(context, str("#fly<mma_operand b>")));
  SAME(flyGemmTraversalOrderAttrGet(context, str("kmn")),
       mlirAttributeParseGet(context, str("#fly<gemm_traversal_order kmn>")));
  MlirType shape = parse("!fly.int_tuple<(32,32)>");
  REFUSED(flyAlgebraInfer(at, str("fly.tiled_mma.partition_shape"), 2, (MlirType[]){tiled, shape},
                          (MlirAttribute){0}),
          "needs a, b, c or d as its operand_id");
}

static void testAlgebra(void) {
  MlirType a = parse("!fly.layout<(4,6):(6,1)>"), tile = parse("!fly.tile<[2|3]>");
  MlirType two = parse("!fly.layout<2:1>"), three = parse("!fly.layout<3:1>");
  SAME(flyAlgebraSize(at, a), constant(24));
  SAME(flyAlgebraCosize(at, parse("!fly.layout<4:2>")), constant(7));
  SAME(flyAlgebraCrd2Idx(at, flyAlgebraIdx2Crd(at, constant(13), a), a), constant(13));
  IS(flyAlgebraSlice(at, a, parse("!fly.int_tuple<(1,*)>")), "!fly.layout<6:1>");
  IS(flyAlgebraCoalesce(at, flyAlgebraComposition(at, a, flyAlgebraRightInverse(at, a))),
     "!fly.layout<24:1>");
  IS(flyAlgebraLeftInverse(at, a), "!fly.layout<(6,4):(4,1)>");
  IS(flyAlgebraComplement(at, two, constant(6)), "!fly.layout<3:2>");
  IS(flyAlgebraLogicalDivide(at, a, tile), "!fly.layout<((2,2),(3,2)):((6,12),(1,3))>");
  IS(flyAlgebraZippedDivide(at, a, tile), "!fly.layout<((2,3),(2,2)):((6,1),(12,3))>");
  IS(flyAlgebraTiledDivide(at, a, tile), "!fly.layout<((2,3),2,2):((6,1),12,3)>");
  IS(flyAlgebraFlatDivide(at, a, tile), "!fly.layout<(2,3,2,2):(6,1,12,3)>");
  IS(flyAlgebraLogicalProduct(at, two, three), "!fly.layout<(2,3):(1,2)>");
  IS(flyAlgebraBlockedProduct(at, a, two), "!fly.layout<((4,2),(6,1)):((6,24),(1,0))>");
  IS(flyAlgebraRakedProduct(at, two, three), "!fly.layout<(3,2):(2,1)>");
  REFUSED(flyAlgebraSize(at, flyAlgebraComposition(at, a, parse("!fly.layout<6:1>"))),
          "no layout has these offsets");
  REFUSED(flyAlgebraInfer(at, str("fly.static"), 0, NULL, (MlirAttribute){0}),
          "is not a Fly op with one inferred result");
  REFUSED(flyAlgebraInfer(at, str("fly.size"), 0, NULL, (MlirAttribute){0}),
          "needs an int tuple, a layout or a tensor as operand #0");
  REFUSED(flyAlgebraInfer(at, str("fly.size"), 2, (MlirType[]){a, a}, (MlirAttribute){0}),
          "takes 1 operands at most, not 2");
}

int main(void) {
  context = mlirContextCreateWithThreading(false);
  mlirDialectHandleRegisterDialect(mlirGetDialectHandle__fly__(), context);
  mlirDialectHandleRegisterDialect(mlirGetDialectHandle__fly_rocdl__(), context);
  mlirContextAttachDiagnosticHandler(context, keepError, NULL, NULL);
  at = mlirLocationUnknownGet(context);
  testTuples();
  testLayouts();
  testTensors();
  testCopies();
  testProducts();
  testAlgebra();
  mlirContextDestroy(context);
  return finishChecks();
}
