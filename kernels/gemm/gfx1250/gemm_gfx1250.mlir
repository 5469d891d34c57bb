// C = A * B^T in fp8, a8w4 or fp4 on gfx1250, with MX or per-token, per-channel scales, for any M.
// The tensor data mover fills a ring of LDS slots, STAGES - 1 tiles of K ahead of the product.
// B and the MX scales come shuffled: see shuffle_weights.mlir and shuffle_scales.mlir.
fly.import "epilogue.mlir"
fly.import "product.mlir"
fly.import "ring.mlir"

fly.param @FORMAT = "fp8"
fly.param @SCALES = "mx"
fly.param @OUT = bf16
fly.param @N = 4096
fly.param @K = 4096
fly.param @BM = 256
fly.param @BN = 256
fly.param @BK = 128
fly.param @WAVES_M = 2
fly.param @WAVES_N = 2
fly.param @STAGES = 4
fly.param @SPLIT_K = 1
fly.param @PARTIALS = false
fly.param @CLUSTER_M = 1
fly.param @CLUSTER_N = 1

fly.param @A_TYPE = if @FORMAT == "fp4" then f4E2M1FN else f8E4M3FN
fly.param @B_TYPE = if @FORMAT == "fp8" then f8E4M3FN else f4E2M1FN
fly.param @IS_MX = @SCALES == "mx"
fly.param @WAVES = @WAVES_M * @WAVES_N
fly.param @WAVE_TILE = (@BM / @WAVES_M, @BN / @WAVES_N)
fly.param @K_TILES = @K / (@SPLIT_K * @BK)
fly.param @ADDS = @SPLIT_K > 1 and not @PARTIALS
fly.param @LDS_BYTES = max(@STAGES * @SLOT_BYTES, @STAGING_BYTES)
// What ldc must be a multiple of: 16-bit atomics add aligned pairs.
fly.param @LDC_UNIT = if @ADDS then 32 / bits(@OUT) else 1

fly.kernel @gemm_gfx1250_tile(%c, %a, %b, %a_scales, %b_scales) {
  %corner = fly.let (@block_id(0) * @BM, @block_id(1) * @BN)
  %wave_id = fly.let @wave_id()
  %wave = fly.let (%wave_id mod @WAVES_M, %wave_id / @WAVES_M)
  %lds = fly.let shared(i8, @LDS_BYTES)
  %streams = fly.let @streams(%corner, %a, %b, %a_scales, %b_scales)
  %sums = fly.let @zeros(f32, get_shape(@lane_share(make_view(0, @WAVE_TILE:(0, 0)))))

  fly.do @meet_cluster()
  fly.for %k = 0 to @STAGES - 1 unroll {
    fly.do @fetch(%streams, %lds, %k, %wave_id)
  }
  fly.for %k = 0 to @K_TILES {
    fly.do @await_tile(%k)
    // Every wave has now left the slot of tile k - 1.
    fly.if %k + @STAGES - 1 < @K_TILES {
      fly.do @fetch(%streams, %lds, %k + @STAGES - 1, %wave_id)
    }
    fly.do @multiply_tile(%sums, @landed(%lds, %k), %corner, %wave)
  }

  fly.if not @IS_MX {
    fly.do @apply_scales(%sums, %a_scales, %b_scales, %corner, %wave)
  }
  fly.do @write_tile(if @PARTIALS then %c[@block_id(2), *, *] else %c, %sums, %lds, %corner, %wave)
}

fly.func @check_configuration() {
  fly.assert @target == "gfx1250", "this kernel is for gfx1250"
  fly.assert @FORMAT == "fp8" or @FORMAT == "a8w4" or @FORMAT == "fp4",
             "FORMAT must be fp8, a8w4 or fp4"
  fly.assert @IS_MX or @SCALES == "ptpc", "SCALES must be mx or ptpc"
  fly.assert @IS_MX or @FORMAT <> "fp4", "fp4 needs MX scales"
  fly.assert @OUT == f32 or @OUT == bf16 or @OUT == f16, "OUT must be f32, bf16 or f16"
  fly.assert min(@WAVES_M, @WAVES_N) > 0 and @WAVES <= 32, "a workgroup has 32 to 1024 threads"
  fly.assert @BM > 0 and @BM mod (16 * @WAVES_M) == 0, "BM / WAVES_M must be a multiple of 16"
  fly.assert @BN > 0 and @BN mod (@WMMA_N * @WAVES_N) == 0,
             "BN / WAVES_N must be a multiple of 16, and of 32 for fp4"
  fly.assert @BK > 0 and @BK mod 128 == 0, "BK must be a multiple of 128"
  fly.assert @N > 0 and @N mod @BN == 0, "N must be a multiple of BN"
  fly.assert @SPLIT_K > 0 and @K mod (@SPLIT_K * @BK) == 0, "K must be a multiple of SPLIT_K * BK"
  fly.assert @STAGES >= 2 and @STAGES <= 4, "STAGES must be 2, 3 or 4"
  fly.assert @K_TILES >= @STAGES, "each split of K must have at least STAGES tiles"
  fly.assert min(@CLUSTER_M, @CLUSTER_N) > 0 and @CLUSTER_M * @CLUSTER_N <= 16,
             "a cluster has 1 to 16 workgroups"
  fly.assert @LDS_BYTES <= 320 * 1024, "the stages, and C's tile, must fit in 320 KiB of LDS"
}

fly.entry @gemm_gfx1250(
    %c: if @PARTIALS then @OUT[(@SPLIT_K, %m, @N):(i64(%c_slab), i64(%c_pitch), 1)]
        else @OUT[(%m, @N):(@LDC_UNIT * i64(%c_pitch), 1)],
    %a: @A_TYPE[(%m, @K):(8 / bits(@A_TYPE) * i64(%a_pitch), 1)],
    %b: @B_TYPE[@N, @K],
    %a_scales: if @IS_MX then f8E8M0FNU[32 * %a_groups, @K / 32] else f32[%m] align 4,
    %b_scales: if @IS_MX then f8E8M0FNU[32 * ceil_div(@N, 32), @K / 32] else f32[@N]) {
  fly.do @check_configuration()
  fly.assert @extent(%a_scales, 0) >= %m, "a_scales has fewer rows than A"
  // Rows past M are dropped by their 32-bit offsets, so even a lone row needs a true stride.
  %ldc = fly.let if %m > 1 then @LDC_UNIT * %c_pitch else i64(@N)
  fly.assert %ldc >= @N, "the rows of C overlap"
  fly.assert %ldc < (1 << 34) / (@BM * bits(@OUT)), "BM rows of C must span under 2 GiB"
  %stride = fly.let if @PARTIALS then (%c_slab, %ldc, 1) else (%ldc, 1)
  %clusters = fly.let ceil_div((%m, @N), (@BM * @CLUSTER_M, @BN * @CLUSTER_N))
  fly.launch @gemm_gfx1250_tile(make_view(get_iter(%c), get_shape(%c):%stride), %a, %b,
                                %a_scales, %b_scales)
    grid (%clusters[0] * @CLUSTER_M, %clusters[1] * @CLUSTER_N, @SPLIT_K)
    block @WAVES * @wave_size cluster (@CLUSTER_M, @CLUSTER_N)
}
