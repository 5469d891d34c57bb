// Conversions to floats of 8 and 4 bits. They round to nearest even, and saturate.
fly.import "chips.mlir"
fly.import "tensors.mlir"

// A NaN stays one.
fly.func @to_fp8(%x) { fly.return @FP8(%x) }

// For a tensor of whole runs of 4. It saves the three instructions an element with which `@to_fp8`
// saturates on AMD's chips: what rounds to more than `@FP8_MAX` may give a NaN.
fly.func @to_fp8_in_range(%t) {
  fly.assert size(%t) mod 4 == 0, "fp8 is converted four elements at a time"
  fly.return if @IS_NVIDIA then @FP8(%t) else @packed_fp8(%t)
}

fly.func @packed_fp8(%t) {
  %runs = fly.let make_view(get_iter(f32(%t)), (4, size(%t) / 4):(1, 4))
  %pack = fly.let (intrinsic, "llvm.amdgcn.cvt.pk.fp8.f32", i32)
  %low_halves = fly.let map(%pack, %runs[0, *], %runs[1, *], 0, false)
  %words = fly.let map(%pack, %runs[2, *], %runs[3, *], %low_halves, true)
  fly.return composition(recast(@FP8, %words), make_ordered_layout(get_shape(%t), 0))
}

// For a tensor of whole runs of 8. Where the chip has an instruction for it, a NaN gives any value.
fly.func @to_fp4(%t) {
  fly.assert size(%t) mod 8 == 0, "fp4 is converted eight elements at a time"
  %runs = fly.let make_view(get_iter(f32(%t)), (8, size(%t) / 8):(1, 8))
  %words = fly.let registers(i32, size(%t) / 8)
  fly.for %i = 0 to size(%words) unroll {
    fly.set %words[%i] = @fp4_word(%runs[*, %i])
  }
  fly.return composition(recast(f4E2M1FN, %words), make_ordered_layout(get_shape(%t), 0))
}

fly.func @fp4_word(%run) {
  fly.return if @target == "gfx950" then @fp4_pairs(%run, 3)
        else if @target == "gfx1250"
          then intrinsic("llvm.amdgcn.cvt.scalef32.pk8.fp4.f32", i32, %run, 1.0)
        else recast(i32, f4E2M1FN(%run))[0]
}

// Fills the word's bytes up to this one.
fly.func @fp4_pairs(%run, %byte) {
  %word = fly.let if %byte == 0 then 0 else @fp4_pairs(%run, %byte - 1)
  fly.return intrinsic("llvm.amdgcn.cvt.scalef32.pk.fp4.f32", i32, %word, %run[2 * %byte],
                       %run[2 * %byte + 1], 1.0, %byte)
}
