// The chip's bare conversion to fp8, for values that are known to fit.
fly.import "chips.mlir"

// For a tensor of whole runs of 4. It saves the three instructions an element with which `@to_fp8`
// saturates: what rounds to more than `@FP8_MAX` gives a NaN.
fly.func @to_fp8_in_range(%t) {
  fly.assert size(%t) mod 4 == 0, "fp8 is converted four elements at a time"
  %runs = fly.let make_view(get_iter(f32(%t)), (4, size(%t) / 4):(1, 4))
  %pack = fly.let (intrinsic, "llvm.amdgcn.cvt.pk.fp8.f32", i32)
  %low_halves = fly.let map(%pack, %runs[0, *], %runs[1, *], 0, false)
  %words = fly.let map(%pack, %runs[2, *], %runs[3, *], %low_halves, true)
  fly.return composition(recast(@FP8, %words), make_ordered_layout(get_shape(%t), 0))
}
