// fly.launch: a gpu.func for the kernel as these arguments specialize it, and its gpu.launch_func.

#include "Transforms/Specialize/Modules.h"
#include "Transforms/Specialize/Specializer.h"

enum { KERNEL, GRID, BLOCK, CLUSTER, WAVES_PER_EU };
enum { MAX_THREADS = 1024, MAX_CLUSTER_SIZE = 16 };

typedef struct Sizes {
  const FlyTerm *of[3];
} Sizes;

// Static, and with a product up to `most`, unless that is 0.
static Sizes evaluateSizes(FlySpecializer *s, const FlyNode *tree, const char *what, int64_t most) {
  const FlyTerm *t = flyEvaluate(s, tree);
  flyGoToNode(s, tree, (FlyTerms){0});
  FlyTerms parts = t->kind == FLY_TERM_TUPLE ? t->parts : (FlyTerms){&t, 1};
  Sizes sizes;
  bool fit = parts.count >= 1 && parts.count <= 3;
  double product = 1;
  for (size_t i = 0; i < 3; ++i) {
    const FlyTerm *size = sizes.of[i] = i < parts.count ? parts.items[i] : flyIntegerTerm(s, 1);
    fit &= size->kind == FLY_TERM_INTEGER ? size->integer.value >= (most > 0)
                                          : flyIsIntegral(size) && !most;
    product *= (double)size->integer.value;
  }
  if (!fit)
    flyFailKind(s, what,
                most ? "one to three positive static integers" : "one to three integers from 0", t);
  if (most && product > (double)most)
    flyFail(s, "%s may have a size of %lld at most, not %.0f", what, (long long)most, product);
  return sizes;
}

typedef struct Passing {
  MlirBlock body;
  FlyValueList operands;
  FlyMap received;
} Passing;

// Clears the bits that its divisor rules out, for later passes to see. A buffer whose size is known
// to be whole accesses takes fewer predicates.
static MlirValue withDivisorShown(FlyBuilder *b, MlirValue argument, int64_t divisor) {
  MlirBlock block = b->block;
  MlirOperation before = b->before;
  flyInsertAtEnd(b, mlirBlockArgumentGetOwner(argument));
  MlirValue shown = flyEmitWithConstant(b, "arith.andi", argument, -(divisor & -divisor));
  b->block = block;
  b->before = before;
  return shown;
}

// A value that several arguments share, such as an extent, is passed once.
static const FlyTerm *pass(FlySpecializer *s, const FlyTerm *part, void *userData) {
  Passing *passing = userData;
  bool isTensorMap = flyIsTyped(part, FLY_COPY_ATOM) && part->fly->op->family == FLY_TMA;
  if (!flyIsNumber(part) && !isTensorMap &&
      !(flyIsTyped(part, FLY_POINTER) && part->fly->address.space == FLY_GLOBAL))
    flyFailKind(s, "a run-time part of a kernel's argument", "a number or in global memory", part);
  MlirValue value = flyIrOf(s, part);
  const FlyTerm *received = flyMapGet(&passing->received, flyPointerKey(value.ptr));
  if (received)
    return received;
  FLY_PUSH(&s->m.arena, passing->operands, value);
  MlirValue argument =
      mlirBlockAddArgument(passing->body, mlirValueGetType(value), s->site.location);
  if (flyIsNvidia(s->chip) && part->kind == FLY_TERM_NUMBER && part->integer.handle &&
      part->integer.value % 2 == 0)
    argument = withDivisorShown(&s->m.builder, argument, part->integer.value);
  received = flyTermOfKnownIr(s, argument, flyBitsOf(s, part), part->integer.value);
  flyMapSet(&s->m.arena, &passing->received, flyPointerKey(value.ptr), received);
  return received;
}

static MlirAttribute freeKernelName(FlySpecializer *s, const char *stem) {
  FlyBuilder *b = &s->m.builder;
  MlirAttribute first = flyStringAttr(b, stem), name = first;
  size_t *suffix = flyMapGet(&s->kernelNames, flyPointerKey(first.ptr));
  while (suffix && flyMapGet(&s->kernelNames, flyPointerKey(name.ptr)))
    name = flyStringAttr(b, flyFormat(b->arena, "%s_%zu", stem, ++*suffix));
  flyMapSet(b->arena, &s->kernelNames, flyPointerKey(name.ptr), FLY_NEW(b->arena, size_t));
  return name;
}

static MlirOperation createKernel(FlySpecializer *s, MlirOperation definition, Sizes block) {
  FlyBuilder b = s->m.builder;
  int32_t threads[3];
  for (int i = 0; i < 3; ++i)
    threads[i] = (int32_t)block.of[i]->integer.value;
  flyInsertAtEnd(&b, flyBodyOf(s->kernels));
  b.location = mlirOperationGetLocation(definition);
  MlirOperation kernel =
      flyCreate(&b, "gpu.func", (FlyTypeList){0}, FLY_NO_VALUES,
                FLY_NAMED({"sym_name", freeKernelName(s, flySymbolOf(definition))},
                          {"gpu.kernel", mlirUnitAttrGet(b.context)},
                          {"known_block_size", mlirDenseI32ArrayGet(b.context, 3, threads)}),
                1);
  flyAddBlock(mlirOperationGetRegion(kernel, 0));
  return kernel;
}

static Sizes setCluster(FlySpecializer *s, MlirOperation kernel, const FlyNode *tree) {
  Sizes cluster = evaluateSizes(s, tree, "the cluster", MAX_CLUSTER_SIZE);
  long long x = cluster.of[0]->integer.value, y = cluster.of[1]->integer.value,
            z = cluster.of[2]->integer.value;
  if (x * y * z == 1)
    return (Sizes){0};
  if (!(s->chip->bit & (FLY_GFX1250 | FLY_SM_90)))
    flyFail(s, "%s has no clusters; only gfx1250 and sm_90 have", s->chip->name);
  if (flyIsNvidia(s->chip))
    flySetAttribute(kernel, "nvvm.cluster_dim",
                    mlirDenseI32ArrayGet(s->m.builder.context, 3,
                                         (int32_t[]){(int32_t)x, (int32_t)y, (int32_t)z}));
  else
    flySetAttribute(
        kernel, "rocdl.cluster_dims",
        flyStringAttr(&s->m.builder, flyFormat(&s->m.arena, "%lld,%lld,%lld", x, y, z)));
  return cluster;
}

static void setWavesPerUnit(FlySpecializer *s, MlirOperation kernel, const FlyNode *tree,
                            Sizes block) {
  const FlyTerm *waves = flyEvaluate(s, tree);
  flyGoToNode(s, tree, (FlyTerms){0});
  int64_t count = flyAsStaticInteger(s, waves, "waves_per_eu");
  if (count < 1 || count > s->chip->maxWavesPerSimd)
    flyFail(s, "waves_per_eu must be from 1 to %u on %s, not %lld", s->chip->maxWavesPerSimd,
            s->chip->name, (long long)count);
  // PTX counts the blocks on four SIMDs.
  int64_t threads =
      block.of[0]->integer.value * block.of[1]->integer.value * block.of[2]->integer.value;
  if (flyIsNvidia(s->chip))
    count = (4 * count * s->chip->waveSize + threads - 1) / threads;
  flySetAttribute(kernel, flyIsNvidia(s->chip) ? "nvvm.minctasm" : "rocdl.waves_per_eu",
                  flyIntAttr(&s->m.builder, 32, count));
}

static void emitLaunch(FlySpecializer *s, MlirOperation kernel, const Sizes sizes[3],
                       FlyValueList arguments) {
  FlyBuilder *b = &s->m.builder;
  // The stream; nine sizes; dynamic LDS; the arguments; and an asynchronous object.
  int32_t segments[13] = {1, [11] = (int32_t)arguments.count};
  FlyValueList operands = {0};
  FLY_PUSH(b->arena, operands, s->stream);
  for (int i = 0; i < 9 && sizes[i / 3].of[0]; ++i) {
    const FlyTerm *size = sizes[i / 3].of[i % 3];
    MlirType index = mlirIndexTypeGet(b->context);
    segments[1 + i] = 1;
    FLY_PUSH(b->arena, operands,
             flyIsStaticNumber(size)
                 ? flyEmitConstant(b, index, size->integer.value)
                 : flyEmitConversion(b, "arith.index_cast", flyIrOfType(s, size, flyIntNumber(64)),
                                     index));
  }
  FLY_FOR_EACH (argument, arguments)
    FLY_PUSH(b->arena, operands, *argument);
  MlirAttribute inner = mlirFlatSymbolRefAttrGet(b->context, flyStringRef(flySymbolOf(kernel)));
  flyEmit(b, "gpu.launch_func", mlirValueGetType(s->stream), operands,
          FLY_NAMED({"kernel", mlirSymbolRefAttrGet(
                                   b->context, flyStringRef(flySymbolOf(s->kernels)), 1, &inner)},
                    {"operandSegmentSizes",
                     mlirDenseI32ArrayGet(b->context, FLY_COUNT(segments), segments)}));
}

void flyRunLaunch(FlySpecializer *s, const FlyStatement *launch) {
  FlyBuilder *b = &s->m.builder;
  if (s->side != FLY_ON_HOST)
    flyFail(s, "only an entry, or a function that it calls, can launch a kernel");
  FlyTerms call = flyEvaluateParts(s, launch->trees[KERNEL]), arguments = {0};
  FlySite site = s->site;
  const FlyTerm *callee = call.items[0];
  if (callee->kind != FLY_TERM_FUNCTION || !flyOpIs(callee->definition, "fly.kernel"))
    flyFailKind(s, "what is launched", "a fly.kernel", callee);
  Sizes sizes[3] = {evaluateSizes(s, launch->trees[GRID], "the grid", 0)};
  sizes[1] = evaluateSizes(s, launch->trees[BLOCK], "the block", MAX_THREADS);
  MlirOperation kernel = createKernel(s, callee->definition, sizes[1]);
  if (launch->trees[CLUSTER])
    sizes[2] = setCluster(s, kernel, launch->trees[CLUSTER]);
  if (launch->trees[WAVES_PER_EU])
    setWavesPerUnit(s, kernel, launch->trees[WAVES_PER_EU], sizes[1]);

  flyGoTo(s, site);
  Passing passing = {flyBodyOf(kernel)};
  for (size_t i = 1; i < call.count; ++i)
    FLY_PUSH(b->arena, arguments, flyReplaceRunTimeParts(s, call.items[i], pass, &passing));
  flySetSignatureFromBody(b->arena, kernel);
  emitLaunch(s, kernel, sizes, passing.operands);

  MlirBlock host = flyEnterBlock(s, passing.body);
  s->side = FLY_ON_DEVICE;
  flyRunDefinition(s, callee->definition, arguments);
  b->location = mlirOperationGetLocation(callee->definition);
  flyEmit(b, "gpu.return", FLY_NO_TYPE, FLY_NO_VALUES, FLY_NO_NAMED);
  s->side = FLY_ON_HOST;
  flyLeaveBlock(s, host);
}
