// The types, the attribute and the ops of `fly_rocdl`.

#ifndef FLY_ROCDL_TD
#define FLY_ROCDL_TD

include "Fly/FlyBase.td"

class FlyROCDL_Type<string className, string name, string what, string details>
    : Fly_TypeBase<FlyROCDL_Dialect, className, name, what, details>;

def FlyROCDL_BufferCopyType : FlyROCDL_Type<"BufferCopy", "cdna3.buffer_copy",
    "A load or store through a buffer descriptor", [{
  `<128, cache = 2>`; the cache policy is optional. The fields `soffset` and `unchecked_soffset`
  count elements.
}]>;
def FlyROCDL_BufferCopyLdsType : FlyROCDL_Type<"BufferCopyLds", "cdna3.buffer_copy_lds",
    "A load from a buffer straight into LDS", [{
  `<32>` or `<128>`. The destination is the wave's; lanes land 4 or 16 bytes apart. The fields
  `soffset` and `unchecked_soffset` count elements, and `imm_offset` bytes.
}]>;
def FlyROCDL_BufferAtomicType : FlyROCDL_Type<"BufferAtomic", "cdna3.buffer_atomic",
    "An atomic update through a buffer descriptor", [{
  `<add, vector<2xf16>>`. The fields `soffset` and `unchecked_soffset` count elements.
}]>;
def FlyROCDL_LdsReadTransType : FlyROCDL_Type<"LdsReadTrans", "cdna4.lds_read_trans",
    "gfx950's transposing read of LDS", [{
  `<trans = 16b, 64>` transposes 16-bit elements among 16 lanes that each read 64 bits.
}]>;
def FlyROCDL_BufferLoadAsyncLdsType : FlyROCDL_Type<"BufferLoadAsyncLds",
    "cdna4.buffer_load_async_lds", "gfx950's load from a buffer straight into LDS", [{
  `<32>`, `<96>` or `<128>`, with the fields of `buffer_copy_lds`. Wait for it on `vmcnt`.
}]>;
def FlyROCDL_GlobalLoadAsyncLdsType : FlyROCDL_Type<"GlobalLoadAsyncLds",
    "cdna4.global_load_async_lds", "gfx950's load from global memory straight into LDS", [{
  `<32>`, `<96>` or `<128>`. Wait for it on `vmcnt`.
}]>;
def FlyROCDL_GlobalLoadTransType : FlyROCDL_Type<"GlobalLoadTrans", "gfx12.global_load_trans",
    "A transposing load from global memory on gfx1201 and gfx1250", [{
  `<trans = 16b, 128>` or `<trans = 8b, 64>`, among 8 lanes.
}]>;
def FlyROCDL_LdsLoadTransType : FlyROCDL_Type<"LdsLoadTrans", "gfx1250.lds_load_trans",
    "gfx1250's transposing read of LDS", [{
  `<trans = 16b, 128>` among 8 lanes, or `<trans = 8b, 64>` among 16.
}]>;
def FlyROCDL_TdmType : FlyROCDL_Type<"Tdm", "gfx1250.tdm",
    "A whole tile moved between global memory and LDS", [{
  `<rank = 2, warps = 4, pad = 64, 8, cache = 0, barrier = false, timeout = false>`. The fields are
  `workgroup_mask`, `extent_0` to `extent_4`, `stride_0` to `stride_3`, and `imm_offset`.
}]>;
def FlyROCDL_TensorLoadType : FlyROCDL_Type<"TensorLoad", "cdna5.tensor_load",
    "One wave's box of a global tensor, moved to LDS on gfx1250", [{
  `<shape = [8, 32], elem = f32, tensor2tdm = (1E0,1E1)>`, and optionally `atomicBarrier = true`,
  `cacheModifier`, `padInterval` and `padAmount`. `make_tiled_tdm_load_atom` infers it.
}]>;
def FlyROCDL_TensorStoreType : FlyROCDL_Type<"TensorStore", "cdna5.tensor_store",
    "One wave's box of a global tensor, moved from LDS on gfx1250", [{
  It has the parameters of `tensor_load`.
}]>;
def FlyROCDL_MfmaType : FlyROCDL_Type<"Mfma", "cdna3.mfma", "MFMA on gfx942 and gfx950", [{
  `<16x16x16, (f16, f16) -> f32>`
}]>;
def FlyROCDL_MfmaScaleType : FlyROCDL_Type<"MfmaScale", "cdna4.mfma_scale",
    "Block-scaled MFMA on gfx950", [{
  `<16x16x128, (f8E4M3FN, f4E2M1FN) -> f32, opselA = 0, opselB = 0>`. The fields `scale_a` and
  `scale_b` hold four E8M0 bytes, of which `opsel` picks one.
}]>;
def FlyROCDL_Gfx11WmmaType : FlyROCDL_Type<"Gfx11Wmma", "gfx11.wmma", "WMMA on gfx1100", [{
  `<16x16x16, (f16, f16) -> f32, signA = false, signB = false, clamp = false>`
}]>;
def FlyROCDL_Gfx120xWmmaType : FlyROCDL_Type<"Gfx120xWmma", "gfx120x.wmma", "WMMA on gfx1201", [{
  It has the parameters of `gfx11.wmma`.
}]>;
def FlyROCDL_Gfx1250WmmaType : FlyROCDL_Type<"Gfx1250Wmma", "gfx1250.wmma", "WMMA on gfx1250", [{
  It has the parameters of `gfx11.wmma`, and for floats an optional `modC`: 1 negates `c`, 2 takes
  its magnitude, and 3 does both.
}]>;
def FlyROCDL_WmmaScaleType : FlyROCDL_Type<"WmmaScale", "gfx1250.wmma_scale",
    "Block-scaled WMMA on gfx1250", [{
  `<16x16x128, (f8E4M3FN, f4E2M1FN) -> f32, opselA = 0, opselB = 0, modC = 0, reuseA = false,
  reuseB = false, blockSize = 32>`. The fields `scale_a` and `scale_b` hold E8M0 bytes, and `opsel`
  picks the half of the wave that they are taken from.
}]>;

def FlyROCDL_BufferDescAttr : AttrDef<FlyROCDL_Dialect, "BufferDesc"> {
  let mnemonic = "buffer_desc";
  let summary = "The address space of buffer pointers";
  let description = [{ Such a pointer is a buffer resource and a 32-bit byte offset. }];
}

def FlyROCDL_GetBufferRsrcOp : Fly_InferredOpBase<FlyROCDL_Dialect, "get_buffer_rsrc",
    "The resource of a buffer pointer", "An `!llvm.ptr<8>`, without the offset.", [Pure]> {
  let arguments = (ins Fly_Any<"buffer pointer">:$pointer);
  let results = (outs Fly_Any<"LLVM pointer">:$result);
}

class FlyROCDL_MakeTensorMapOp<string kind> : Fly_InferredOpBase<FlyROCDL_Dialect,
    "make_tiled_tdm_" # kind # "_atom", "A tdm atom that knows a whole global tensor", [{
  `fly.copy` takes a part of `coordinates` in place of a part of the tensor, and checks the tensor's
  bounds unless `initBoundaryCheck` is false. A call moves the `numWarps`-th part of a tile that is
  one stretch of LDS. The result types are not written.
}], [NoMemoryEffect]> {
  let arguments = (ins Fly_Any<"global memref">:$tensor, Fly_Any<"plain layout">:$ldsLayout,
                       Fly_Any<"tile">:$tile, OptionalAttr<I32Attr>:$numWarps,
                       OptionalAttr<BoolAttr>:$initBoundaryCheck,
                       OptionalAttr<I32Attr>:$cacheModifier, OptionalAttr<BoolAttr>:$atomicBarrier);
  let results = (outs Fly_Any<"copy atom">:$atom, Fly_Any<"coordinate tensor">:$coordinates);
  let format = "operands attr-dict `:` type(operands)";
}
def FlyROCDL_MakeTensorLoadOp : FlyROCDL_MakeTensorMapOp<"load">;
def FlyROCDL_MakeTensorStoreOp : FlyROCDL_MakeTensorMapOp<"store">;

def FlyROCDL_WaitAsyncOp : Fly_OpBase<FlyROCDL_Dialect, "wait_async",
    "Waits for all of the wave's transfers to and from LDS", [{
  On gfx1250 that is `asynccnt` and `tensorcnt`, and on gfx942 and gfx950 it is `vmcnt`. The other
  chips have no such transfers.
}], [MemoryEffects<[MemRead, MemWrite]>]> {
  let format = "attr-dict";
}

#endif
