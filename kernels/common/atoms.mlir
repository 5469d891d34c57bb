// The matrix instruction of each target, by the type of its inputs.
fly.import "chips.mlir"

// The K of the deepest 16x16 instruction that takes no scales.
fly.func @mma_depth(%type) {
  %is_deep = fly.let @target == "gfx1250" or @target == "gfx950" and %type <> @FP8
  fly.return if %type == f32 then 4
        else if @target == "gfx1100" or @target == "gfx1201" or @IS_NVIDIA then 16
        else (if %is_deep then 512 else 256) / bits(%type)
}

fly.func @mma_16x16(%type) {
  fly.assert not @IS_NVIDIA, "sm_90 has no 16x16 instruction; @portable_mma gives its 16x8 one"
  %signature = fly.let (16, 16, @mma_depth(%type), %type, %type, @sum_type(%type))
  %family = fly.let if @target == "gfx1100" then "gfx11.wmma"
               else if @target == "gfx1201" then "gfx120x.wmma"
               else "gfx1250.wmma"
  fly.return if @IS_CDNA then atom("cdna3.mfma", %signature)
             else atom(%family, %signature, %type == i8, %type == i8)
}

// The one that every target has for 16-bit floats. NVIDIA's is 16x8.
fly.func @portable_mma(%type) {
  fly.return if @IS_NVIDIA then atom("sm80.mma_sync", 16, 8, 16, %type, %type, f32)
             else @mma_16x16(%type)
}

// Only CDNA has these.
fly.func @mma_32x32(%type) {
  fly.return atom("cdna3.mfma", 32, 32, @mma_depth(%type) / 2, %type, %type, @sum_type(%type))
}

fly.func @sum_type(%type) { fly.return if %type == i8 then i32 else f32 }

// An order of K in which a lane's inputs of 16 bits lie in 16-byte runs, as a permutation for
// `make_tiled_mma`. Any order gives the same product, since A and B share it.
fly.param @RUNS_ALONG_K = if @target == "gfx942" then (4, 4, 2):(1, 8, 4)
                     else @mma_depth(f16):1
