// The types and the op of `fly_nvvm`.

#ifndef FLY_NVVM_TD
#define FLY_NVVM_TD

include "Fly/FlyBase.td"

class FlyNVVM_Type<string className, string name, string what, string details>
    : Fly_TypeBase<FlyNVVM_Dialect, className, name, what, details>;

def FlyNVVM_LdMatrixType : FlyNVVM_Type<"LdMatrix", "sm75.ldmatrix",
    "A warp's load of 8x8 matrices from shared memory", [{
  `<32>`, `<64>` or `<128>`: the bits that a thread gets, from one, two or four matrices. A matrix
  has rows of 16 bytes, each of which must lie together.
}]>;
def FlyNVVM_LdMatrixTransType : FlyNVVM_Type<"LdMatrixTrans", "sm75.ldmatrix_trans",
    "The same, with each matrix transposed", [{
  `<trans = 16b, 128>`, with the sizes of `ldmatrix`.
}]>;
def FlyNVVM_CpAsyncType : FlyNVVM_Type<"CpAsync", "sm80.cp_async",
    "A thread's asynchronous copy to shared memory", [{
  `<32>`, `<64>` or `<128>`, from global memory or a buffer. The widest bypasses the L1 cache.
  Commit and wait with the `cp.async` group intrinsics.
}]>;
def FlyNVVM_TmaType : FlyNVVM_Type<"Tma", "sm90.tma",
    "A box of a global tensor, moved to or from shared memory by the tensor copy engine", [{
  `<box = [128, 64], swizzle = 128>`. `make_tma_atom` infers it, and fills the field `map`. A load
  reports its bytes to the mbarrier whose shared address is the field `barrier`. If the kernel sets
  `multicast`, and not to the constant 0, the load goes to each block of the cluster that has a bit
  there. `fly.copy` sets `start_0` to `start_4`.
}]>;
def FlyNVVM_MmaSyncType : FlyNVVM_Type<"MmaSync", "sm80.mma_sync", "A warp's matrix product", [{
  `<16x8x16, (f16, f16) -> f32>`
}]>;
def FlyNVVM_WgmmaType : FlyNVVM_Type<"Wgmma", "sm90.wgmma",
    "Four warps' asynchronous product of tiles in shared memory", [{
  `<64x256x16, (bf16, bf16) -> f32>`, or with a smaller multiple of 8 as N. A call takes `a` and `b`
  as 64-bit descriptors, which `fly.gemm` makes from tensors in shared memory.
}]>;

def FlyNVVM_MakeTmaAtomOp : Fly_InferredOpBase<FlyNVVM_Dialect, "make_tma_atom",
    "A tma atom that knows a whole global tensor", [{
  It is made on the host, and passed to a kernel. `tile` is the layout of one box in shared memory:
  row-major, and perhaps swizzled. `fly.copy` takes a coordinate tensor in place of a part of the
  tensor. Past the tensor's ends, loads give 0 and stores are dropped.
}], [NoMemoryEffect]> {
  let arguments = (ins Fly_Any<"global memref">:$tensor, Fly_Any<"layout">:$tile);
  let results = (outs Fly_Any<"copy atom">:$atom);
}

#endif
