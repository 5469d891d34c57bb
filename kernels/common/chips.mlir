// What differs between the targets.

fly.param @IS_CDNA = @target == "gfx942" or @target == "gfx950"
fly.param @IS_NVIDIA = @target == "sm_90"
fly.param @IS_GFX12 = @target == "gfx1201" or @target == "gfx1250"

// The 8-bit float that the chip's instructions mean by "fp8", and its largest value.
fly.param @FP8 = if @target == "gfx942" then f8E4M3FNUZ else f8E4M3FN
fly.param @FP8_MAX = if @FP8 == f8E4M3FNUZ then 240.0 else 448.0
