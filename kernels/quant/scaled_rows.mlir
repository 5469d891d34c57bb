// Stores rows as codes, with an f32 scale for each row or group. The importing file defines @Q and
// @GROUP, and what common/rows.mlir asks for.
fly.import "common/rows.mlir"
fly.import "quantizers.mlir"

fly.param @GROUP_LANES = @GROUP / @RUN

fly.func @check_groups() {
  fly.assert bits(@Q) == 8, "Q must have 8 bits"
  fly.assert @GROUP == @N or @GROUP == 1 << @clamp(@floor_log2(@GROUP), 4, 9),
             "GROUP must be N, or a power of two from 16 to 512"
  fly.assert @N mod @GROUP == 0, "N must be a multiple of GROUP"
  fly.assert @GROUP == @N or @TEAM >= @GROUP_LANES, "TEAM must span a group"
}

// `%floor` is the least that counts as a largest magnitude.
fly.func @store_quantized(%q, %scales, %source, %floor) {
  fly.do (if @GROUP == @N then @store_by_row else @store_by_group)(%q, %scales, %source, %floor)
}

fly.func @magnitudes(%source, %step) { fly.return @abs(%source(%step)) }

fly.func @store_by_row(%q, %scales, %source, %floor) {
  %scale = fly.let @scale_for(@Q, max(@row_reduce(max, (@magnitudes, %source)), %floor))
  fly.for %step = 0 to @STEPS {
    fly.do @store(%q, %step, @quantize_by(@Q, %source(%step), %scale))
  }
  fly.do @store_for_row(%scales[*, 0], %scale)
}

// A group is one run in each of some neighbouring lanes, and the first of them stores its scale.
fly.func @store_by_group(%q, %scales, %source, %floor) {
  fly.for %step = 0 to @STEPS {
    %values = fly.let %source(%step)
    fly.for %i = 0 to @ROUNDS unroll {
      %length, %held, %index, %is_present = fly.let @piece(@tile_at(%step), %i)
      %run = fly.let @nth_run(%values, @RUN, %held)
      %amax = fly.let @lanes_reduce(max, @amax(%run), @GROUP_LANES, 1)
      %codes, %scale = fly.let @quantize(@Q, %run, max(%amax, %floor))
      %is_first = fly.let %is_present and %index mod @GROUP_LANES == 0
      fly.set @run_if(%is_present, @my_row(%q), @RUN, %index) = %codes
      fly.set @run_if(%is_first, @my_row(%scales), 1, %index / @GROUP_LANES) = %scale
    }
  }
}
