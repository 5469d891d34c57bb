// Quantises to MX fp8 or fp4, with a power-of-two scale for each 32 columns. quantizers.mlir has
// the rules. INDEXER follows DeepSeek V4's fp4 indexer instead: amax / 6 counts as 1e-4 at least,
// ties go toward zero, and zero has no sign. With PAGE, q is a paged cache, and row r goes to slot
// slots[r] unless that is negative. A page is the codes of its PAGE slots, and then their scales.
fly.import "common/rows.mlir"
fly.import "quantizers.mlir"

fly.param @T = bf16
fly.param @Q = f8E4M3FN
fly.param @N = 4096
fly.param @INDEXER = false
fly.param @PAGE = 0
fly.param @INDEX = i64

// A thread holds one run: half a group of fp8, or a whole one of fp4.
fly.param @RUN = @run_of(@Q)
fly.param @MAX_HELD = 0
fly.param @GROUP_LANES = 32 / @RUN
fly.param @CODE_BYTES = @N * bits(@Q) / 8

// Values of 16 bits are far enough apart that shrinking by an f32 step moves nothing but ties.
fly.func @quantize_for_indexer(%x, %amax) {
  %scale = fly.let @mx_scale_for(@Q, max(%amax, 6.0e-4))
  %scaled = fly.let %x * (@mx_inverse(%scale) * (1 - 1.0 / (1 << 24)))
  fly.return (@to_fp4(if @abs(%scaled) < 0.25 then 0 else %scaled), %scale)
}

fly.func @quantize_run(%x) {
  %amax = fly.let @lanes_reduce(max, @amax(%x), @GROUP_LANES, 1)
  fly.return if @INDEXER then @quantize_for_indexer(%x, %amax) else @quantize_mx(@Q, %x, %amax)
}

// The rows of codes and of scales that a slot has.
fly.func @slot_rows(%cache, %slot) {
  %page = fly.let get_iter(%cache[%slot / @PAGE, *])
  %codes = fly.let make_view(%page, (@PAGE, @CODE_BYTES):(@CODE_BYTES, 1))
  %scales = fly.let make_view(add_offset(%page, size(%codes)), (@PAGE, @N / 32):(@N / 32, 1))
  %place = fly.let %slot mod @PAGE
  fly.return (recast(@Q, %codes[%place, *]), recast(f8E8M0FNU, %scales[%place, *]))
}

fly.kernel @quantize_mx_rows(%q, %scales, %x, %slots) {
  %row = fly.let @first_row(@block_id(0)) + @team_id()
  %slot = fly.let if @PAGE > 0 then @my_row(@as_column(%slots))[0] else 0
  %codes, %scale = fly.let @quantize_run(@load(%x, 0))
  %length, %held, %index, %is_present = fly.let @piece(@tile_at(0), 0)
  fly.if %is_present and %row < @extent(%x, 0) and %slot >= 0 {
    %code_row, %scale_row = fly.let if @PAGE > 0 then @slot_rows(%q, %slot)
                                    else (%q[%row, *], %scales[%row, *])
    fly.set @nth_run(%code_row, @RUN, %index) = %codes
    fly.if %index mod @GROUP_LANES == 0 {
      fly.set %scale_row[%index / @GROUP_LANES] = %scale
    }
  }
}

fly.entry @quantize_microscaled(
    %q: if @PAGE > 0 then ui8[i64(%pages), @PAGE * (@CODE_BYTES + @N / 32)] else @Q[i64(%m), @N],
    %scales: if @PAGE > 0 then () else f8E8M0FNU[%m, @N / 32],
    %x: @T[i64(%m), @N], %slots: if @PAGE > 0 then @INDEX[%m] else ()) {
  fly.assert @N mod 32 == 0, "N must be a multiple of 32"
  fly.assert @ROUNDS == 1, "TEAM must have a thread for each run of a tile"
  fly.assert @PAGE >= 0 and (@INDEX == i32 or @INDEX == i64),
             "PAGE must not be negative, and INDEX must be i32 or i64"
  fly.assert not @INDEXER or @Q == f4E2M1FN and bits(@T) == 16, "INDEXER takes 16 bits to fp4"
  fly.launch @quantize_mx_rows(%q, %scales, %x, %slots) grid @row_blocks(%m) block @THREADS
}
