// The matrix instruction for a pair of input types, and a thread's operands for it.
fly.import "common/tuples.mlir"
fly.import "places.mlir"

// On gfx950 the MX instruction is also the fastest for plain fp8.
fly.func @takes_mx_instruction(%type) {
  fly.return @target == "gfx950" and bits(%type) <= 8 and %type <> i8
}

// K is ordered so that a lane's inputs lie in runs of 16 bytes.
fly.func @product_mma(%tiling, %a_type, %b_type) {
  %lane = fly.let @mma_depth(%a_type) / 4
  %run = fly.let @run_of(%a_type)
  fly.return if @takes_mx_instruction(%a_type)
    then @spread_mma(%tiling, atom("cdna4.mfma_scale", 16, 16, 128, %b_type, %a_type, f32), 128)
    else @spread_mma(%tiling, atom("cdna3.mfma", 16, 16, 4 * %lane, %b_type, %a_type,
                                   @sum_type(%a_type)), (%lane, 4, %run / %lane):(1, %run, %lane))
}

// This thread's part of a (rows, K) tile of A or of B, as (values, blocks of rows, steps of K).
fly.func @part_of_a(%mma, %tile) { fly.return tiled_mma.partition(%mma, %tile, @thread_id(), "b") }
fly.func @part_of_b(%mma, %tile) { fly.return tiled_mma.partition(%mma, %tile, @thread_id(), "a") }

fly.func @accumulate(%mma, %sums, %a, %b) { fly.do gemm(%mma, %sums, %b, %a, %sums) }
