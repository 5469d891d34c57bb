// One wave's part of the product. B is the instruction's first operand, which leaves
// each lane with runs of 8 neighbours in a row of C.
fly.import "common/ids.mlir"
fly.import "common/schedule.mlir"
fly.import "common/tensors.mlir"

fly.param @WMMA_N = if @FORMAT == "fp4" then 32 else 16

// Each half says which 16 lanes hold that operand's scales. Scales that are not set are 1.
fly.func @wmma(%b_half, %a_half) {
  fly.return atom("gfx1250.wmma_scale", @WMMA_N, 16, 128, @B_TYPE, @A_TYPE, f32, %b_half, %a_half)
}

fly.func @fragment(%tile, %role) {
  fly.return tiled_mma.partition(make_tiled_mma(@wmma(0, 0), (1, 1, 1):(0, 0, 0)), %tile,
                                 @lane_id(), %role)
}

// This lane's part of a wave's tile of C, as (values, blocks across, blocks down).
fly.func @lane_share(%tile) { fly.return @fragment(@transposed(%tile), "c") }

fly.func @wave_rows(%tile, %axis, %wave) {
  %rows = fly.let @WAVE_TILE[%axis]
  fly.return flat_divide(%tile, (%rows, @extent(%tile, 1)))[*, *, %wave[%axis], 0]
}

// The rows whose scales one register holds. With 32, it serves two blocks of 16.
fly.func @rows_per_word(%axis) { fly.return if @WAVE_TILE[%axis] mod 32 == 0 then 32 else 16 }

// This lane's scale words for the wave's rows. A tile may start in the middle of a group of 32.
fly.func @load_scales(%words, %axis, %corner, %wave) {
  %rows = fly.let @rows_per_word(%axis)
  %first = fly.let (%corner[%axis] mod 32 + %wave[%axis] * @WAVE_TILE[%axis]) / %rows
  %by_lane = fly.let logical_divide(%words, %rows:1)[@lane_id() mod %rows, *]
  fly.return map(@element, (%by_lane,), %first + make_view(0, (@WAVE_TILE[%axis] / %rows):1))
}

fly.func @element(%boxed, %i) { fly.return %boxed[0][%i] }

// All of B's blocks stay in registers. Each block of A is read while the one before is multiplied.
fly.func @multiply_tile(%sums, %landed, %corner, %wave) {
  %a_tile, %b_tile, %a_words, %b_words = fly.let %landed
  %a_blocks = fly.let group(@fragment(@wave_rows(%a_tile, 0, %wave), "b"), 1, 3)
  %b_steps = fly.let @fragment(@wave_rows(%b_tile, 1, %wave), "a")
  %down = fly.let @extent(%sums, 2)
  %a_next = fly.var %a_blocks[*, 0]
  fly.for %step = 0 to @BK / 128 unroll {
    %a_scales = fly.let if @IS_MX then @load_scales(%a_words[*, %step], 0, %corner, %wave) else ()
    %b_scales = fly.let if @IS_MX then @load_scales(%b_words[*, %step], 1, %corner, %wave) else ()
    %b = fly.var %b_steps[*, *, %step]
    fly.for %i = 0 to %down unroll {
      %a = fly.var %a_next
      fly.if %step * %down + %i + 1 < @extent(%a_blocks, 1) {
        fly.set %a_next = %a_blocks[*, %step * %down + %i + 1]
        fly.do @schedule_barrier()
      }
      fly.for %j = 0 to @extent(%sums, 1) unroll {
        %wmma = fly.let if @IS_MX then @scaled_wmma(%a_scales, 16 * %i, %b_scales, @WMMA_N * %j)
                        else @wmma(0, 0)
        %block = fly.let coalesce(%sums[*, %j, %i])
        fly.do gemm(%wmma, %block, coalesce(%b[*, %j]), coalesce(%a), %block)
      }
    }
  }
}

// The instruction for the block at this row and column of the wave's tile.
fly.func @scaled_wmma(%a_scales, %row, %b_scales, %column) {
  %a_rows, %b_rows = fly.let (@rows_per_word(0), @rows_per_word(1))
  %wmma = fly.let @wmma(%column mod %b_rows / 16, %row mod %a_rows / 16)
  fly.return atom.set_value(atom.set_value(%wmma, %b_scales[%column / %b_rows], "scale_a"),
                            %a_scales[%row / %a_rows], "scale_b")
}
