// Waits, for data that reaches LDS without passing through registers, and barriers that do not
// wait for it. Each returns once at most `%pending` of the wave's own operations are unfinished.
fly.import "chips.mlir"

fly.func @wait_for_loads(%pending) {
  fly.assert %pending >= 0 and %pending < 64, "the counter of loads has 6 bits"
  fly.do if @IS_GFX12 then intrinsic("llvm.amdgcn.s.wait.loadcnt", (), i16(%pending))
    else if @IS_CDNA then @wait_count(0x0F70 + %pending mod 16 + (%pending / 16 << 14))
    else @wait_count(0x03F7 + (%pending << 10))
}

fly.func @wait_for_lds(%pending) {
  fly.assert %pending >= 0 and %pending < (if @IS_CDNA then 16 else 64),
             "the counter of LDS operations has 4 bits on CDNA, and 6 elsewhere"
  fly.do if @IS_GFX12 then intrinsic("llvm.amdgcn.s.wait.dscnt", (), i16(%pending))
    else if @IS_CDNA then @wait_count(0xC07F + (%pending << 8))
    else @wait_count(0xFC07 + (%pending << 4))
}

fly.func @wait_count(%fields) { fly.do intrinsic("llvm.amdgcn.s.waitcnt", (), %fields) }

// These two are for gfx1250.
fly.func @wait_for_tensors(%pending) {
  fly.do intrinsic("llvm.amdgcn.s.wait.tensorcnt", (), i16(%pending))
}
fly.func @wait_for_async(%pending) {
  fly.do intrinsic("llvm.amdgcn.s.wait.asynccnt", (), i16(%pending))
}

// The waves meet, and nothing is waited for. On CDNA, `barrier()` would drain the loads to LDS.
fly.func @bare_barrier() { fly.do intrinsic("llvm.amdgcn.s.barrier", ()) }

// The waves meet once their LDS reads and writes are done. Loads stay in flight.
fly.func @lds_barrier() {
  fly.do @wait_for_lds(0)
  fly.do @bare_barrier()
}
