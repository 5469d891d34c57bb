// The types of `fly_nvvm`.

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
def FlyNVVM_MmaSyncType : FlyNVVM_Type<"MmaSync", "sm80.mma_sync", "A warp's matrix product", [{
  `<16x8x16, (f16, f16) -> f32>`
}]>;

#endif
