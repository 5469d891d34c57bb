// Quantises the rows that go into the experts' products, in groups that share a scale.
fly.import "common/wave.mlir"
fly.import "quant/quantizers.mlir"

// A power of two of lanes takes a group, 16 bytes of codes at a time.
fly.func @lanes_of_group(%codes, %group) {
  fly.return min(1 << @floor_log2(%group / @run_of(type_of(%codes))), @wave_size)
}

// The scales have a column for each group of a row, and are f32 or E8M0. Only the rows for which
// `%is_used` holds are written.
fly.func @quantize_matrix(%codes, %scales, %values, %is_used) {
  %group = fly.let @extent(%values, 1) / @extent(%scales, 1)
  fly.launch @quantize_groups(%codes, %scales, %values, %is_used, %group)
    grid ceil_div(size(%scales), 256 / @lanes_of_group(%codes, %group)) block 256
}

fly.func @runs_of_group(%matrix, %run, %group, %index) {
  %first = fly.let add_offset(get_iter(%matrix), %index * %group)
  fly.return make_view(%first, (%run, %group / %run):(1, %run))
}

fly.kernel @quantize_groups(%codes, %scales, %values, %is_used, %group) {
  %type, %lanes = fly.let (type_of(%codes), @lanes_of_group(%codes, %group))
  %index = fly.let @block_id(0) * (256 / %lanes) + @thread_id() / %lanes
  %lane = fly.let @thread_id() mod %lanes
  %from = fly.let @runs_of_group(%values, @run_of(%type), %group, min(%index, size(%scales) - 1))
  %to = fly.let @runs_of_group(%codes, @run_of(%type), %group, %index)
  %first = fly.var %from[*, %lane]
  %peak = fly.var @amax(%first)
  fly.for %i = %lane + %lanes to @extent(%from, 1) step %lanes {
    fly.set %peak = max(%peak, @amax(%from[*, %i]))
  }
  %scale = fly.let @scale_of_group(%type, type_of(%scales), @lanes_reduce(max, %peak, %lanes, 1))
  fly.if %index < size(%scales) and %is_used(%index / @extent(%scales, 1)) {
    fly.set %to[*, %lane] = @codes_under(%type, %first, %scale)
    fly.for %i = %lane + %lanes to @extent(%from, 1) step %lanes {
      fly.set %to[*, %i] = @codes_under(%type, %from[*, %i], %scale)
    }
    fly.if %lane == 0 {
      fly.set make_view(get_iter(%scales), size(%scales):1)[%index] = %scale
    }
  }
}

// As AITER's experts quantise: an MX scale is the power of two nearest to amax / 4 for fp4, and to
// amax / 256 for fp8.
fly.func @scale_of_group(%type, %scale_type, %amax) {
  fly.return if %scale_type == f32 then @scale_for(%type, %amax)
             else @power_of_two_scale(%amax, @floor_log2(i32(@largest_code(%type))), 1.5)
}

fly.func @codes_under(%type, %values, %scale) {
  fly.return if type_of(%scale) == f32 then @quantize_by(%type, %values, %scale)
             else @to_codes(%type, %values * @mx_inverse(%scale))
}
