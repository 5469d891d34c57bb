// Each family's name, parameters and run-time fields.

#include "Atoms/Atom.h"

#define AT(field) offsetof(FlyAtomOp, field)
#define BITS {"bits", FLY_INT_PARAMETER, false, AT(bits), 1, 1 << 16}
#define KEYED(name, field, low, high) {name, FLY_INT_PARAMETER, true, AT(field), low, high}
#define FLAG(field) {#field, FLY_BOOL_PARAMETER, true, AT(field)}
#define ATOMIC                                                                                     \
  {"op", FLY_ATOMIC_PARAMETER, false, AT(atomic)}, { "type", FLY_ELEMENT_PARAMETER }
#define SIGNATURE {"signature", FLY_SIGNATURE_PARAMETER}

static const FlyParameter sized[] = {BITS, {0}};
static const FlyParameter cached[] = {
    BITS, {"cache", FLY_OPTIONAL_PARAMETER, true, AT(cache), 0, INT32_MAX}, {0}};
static const FlyParameter atomic[] = {ATOMIC, {0}};
static const FlyParameter scopedAtomic[] = {ATOMIC, {"scope", FLY_SCOPE_PARAMETER}, {0}};
static const FlyParameter transposing[] = {
    {"trans", FLY_GRANULE_PARAMETER, true, AT(granule), 1, 64}, BITS, {0}};
static const FlyParameter tdm[] = {
    KEYED("rank", rank, 1, 5),
    KEYED("warps", warps, 1, 32),
    KEYED("pad", padInterval, 0, INT32_MAX),
    {"padAmount", FLY_INT_PARAMETER, false, AT(padAmount), 0, INT32_MAX},
    KEYED("cache", cache, 0, INT32_MAX),
    FLAG(barrier),
    FLAG(timeout),
    {0}};
static const FlyParameter tma[] = {
    {"box", FLY_BOX_PARAMETER, true}, KEYED("swizzle", swizzle, 0, 128), {0}};
static const FlyParameter ownSyntax[] = {{0}};
static const FlyParameter plainMma[] = {SIGNATURE, {0}};
static const FlyParameter wmma[] = {SIGNATURE, FLAG(signA), FLAG(signB), FLAG(clamp), {0}};
static const FlyParameter gfx1250Wmma[] = {SIGNATURE,
                                           FLAG(signA),
                                           FLAG(signB),
                                           FLAG(clamp),
                                           {"modC", FLY_OPTIONAL_PARAMETER, true, AT(modC), 0, 3},
                                           {0}};
static const FlyParameter mfmaScale[] = {
    SIGNATURE, KEYED("opselA", opselA, 0, 3), KEYED("opselB", opselB, 0, 3), {0}};
static const FlyParameter wmmaScale[] = {SIGNATURE,
                                         KEYED("opselA", opselA, 0, 1),
                                         KEYED("opselB", opselB, 0, 1),
                                         KEYED("modC", modC, 0, 65535),
                                         FLAG(reuseA),
                                         FLAG(reuseB),
                                         KEYED("blockSize", blockSize, 16, 32),
                                         {0}};

static const FlyField bufferFields[] = {{"soffset", 32}, {"unchecked_soffset", 32}, {0}};
static const FlyField bufferToLdsFields[] = {
    {"soffset", 32}, {"imm_offset", 32}, {"unchecked_soffset", 32}, {0}};
static const FlyField scaleFields[] = {
    {"scale_a", 32, FLY_UNIT_SCALES}, {"scale_b", 32, FLY_UNIT_SCALES}, {0}};
// clang-format off
#define TDM_FIELDS \
  {"workgroup_mask", 32}, \
  {"extent_0", 32, INT32_MAX}, {"extent_1", 32, INT32_MAX}, {"extent_2", 32, INT32_MAX}, \
  {"extent_3", 32, INT32_MAX}, {"extent_4", 32, INT32_MAX}, \
  {"stride_0", 64, FLY_TDM_UNSET_STRIDE}, {"stride_1", 64, FLY_TDM_UNSET_STRIDE}, \
  {"stride_2", 64, FLY_TDM_UNSET_STRIDE}, {"stride_3", 64, FLY_TDM_UNSET_STRIDE}, \
  {"imm_offset", 64}
static const FlyField tdmFields[] = {TDM_FIELDS, {0}};
static const FlyField tensorMapFields[] = {TDM_FIELDS,
  {"start_0", 32}, {"start_1", 32}, {"start_2", 32}, {"start_3", 32}, {"start_4", 32}, {0}};
static const FlyField tmaFields[] = {{"map", 1024}, {"barrier", 32}, {"multicast", 32},
  {"start_0", 32}, {"start_1", 32}, {"start_2", 32}, {"start_3", 32}, {"start_4", 32}, {0}};
// clang-format on

const FlyFamilyInfo flyFamilies[FLY_FAMILY_COUNT] = {
    [FLY_UNIVERSAL_COPY] = {"fly.universal_copy", sized},
    [FLY_UNIVERSAL_ATOMIC] = {"fly.universal_atomic", scopedAtomic},
    [FLY_BUFFER_COPY] = {"fly_rocdl.cdna3.buffer_copy", cached, bufferFields},
    [FLY_BUFFER_COPY_LDS] = {"fly_rocdl.cdna3.buffer_copy_lds", sized, bufferToLdsFields},
    [FLY_BUFFER_ATOMIC] = {"fly_rocdl.cdna3.buffer_atomic", atomic, bufferFields},
    [FLY_LDS_READ_TRANS] = {"fly_rocdl.cdna4.lds_read_trans", transposing},
    [FLY_BUFFER_LOAD_ASYNC_LDS] = {"fly_rocdl.cdna4.buffer_load_async_lds", sized,
                                   bufferToLdsFields},
    [FLY_GLOBAL_LOAD_ASYNC_LDS] = {"fly_rocdl.cdna4.global_load_async_lds", sized},
    [FLY_GLOBAL_LOAD_TRANS] = {"fly_rocdl.gfx12.global_load_trans", transposing},
    [FLY_LDS_LOAD_TRANS] = {"fly_rocdl.gfx1250.lds_load_trans", transposing},
    [FLY_TDM] = {"fly_rocdl.gfx1250.tdm", tdm, tdmFields},
    [FLY_TENSOR_LOAD] = {"fly_rocdl.cdna5.tensor_load", ownSyntax, tensorMapFields},
    [FLY_TENSOR_STORE] = {"fly_rocdl.cdna5.tensor_store", ownSyntax, tensorMapFields},
    [FLY_LDMATRIX] = {"fly_nvvm.sm75.ldmatrix", sized},
    [FLY_LDMATRIX_TRANS] = {"fly_nvvm.sm75.ldmatrix_trans", transposing},
    [FLY_CP_ASYNC] = {"fly_nvvm.sm80.cp_async", sized},
    [FLY_TMA] = {"fly_nvvm.sm90.tma", tma, tmaFields},
    [FLY_UNIVERSAL_FMA] = {"fly.universal_fma", plainMma},
    [FLY_MFMA] = {"fly_rocdl.cdna3.mfma", plainMma},
    [FLY_MFMA_SCALE] = {"fly_rocdl.cdna4.mfma_scale", mfmaScale, scaleFields},
    [FLY_GFX11_WMMA] = {"fly_rocdl.gfx11.wmma", wmma},
    [FLY_GFX120X_WMMA] = {"fly_rocdl.gfx120x.wmma", wmma},
    [FLY_GFX1250_WMMA] = {"fly_rocdl.gfx1250.wmma", gfx1250Wmma},
    [FLY_WMMA_SCALE] = {"fly_rocdl.gfx1250.wmma_scale", wmmaScale, scaleFields},
    [FLY_MMA_SYNC] = {"fly_nvvm.sm80.mma_sync", plainMma},
    [FLY_WGMMA] = {"fly_nvvm.sm90.wgmma", plainMma},
};

unsigned flyFieldCount(const FlyAtomOp *op) {
  const FlyField *fields = flyFamilies[op->family].fields;
  unsigned count = 0;
  while (fields && fields[count].name)
    ++count;
  return count;
}

FlyField flyFieldAt(const FlyAtomOp *op, unsigned index) {
  FlyField field = flyFamilies[op->family].fields[index];
  // Blocks of 16 need eight scale bytes for K = 128.
  if (op->blockSize == 16)
    field.width = 64;
  return field;
}

int flyFieldIndex(const FlyAtomOp *op, const char *name) {
  for (unsigned i = 0, count = flyFieldCount(op); i < count; ++i)
    if (strcmp(flyFieldAt(op, i).name, name) == 0)
      return (int)i;
  return -1;
}
