// What becomes of a wave's sums: the per-token and per-channel scales, and three ways to C.
fly.import "common/copies.mlir"
fly.import "product.mlir"
fly.import "ring.mlir"

// A wave's tile of C on its way out through LDS. Rows that are a power of two would start in one
// bank, and get 16 bytes of padding.
fly.param @STAGING_PAD = if (@WAVE_TILE[1] and @WAVE_TILE[1] - 1) == 0
                         then (@WAVE_TILE[1], @run_of(@OUT)) else (0, 0)
fly.param @STAGING_PITCH = @WAVE_TILE[1] + @STAGING_PAD[1]
fly.param @STAGING_BYTES = if @ADDS then 0 else @WAVES_N * @BM * @STAGING_PITCH * bits(@OUT) / 8

// This wave's tile of a matrix that starts at the workgroup's first row.
fly.func @wave_tile(%band, %corner, %wave) {
  %column = fly.let %corner[1] + %wave[1] * @WAVE_TILE[1]
  %offset = fly.let get_layout(%band)[%wave[0] * @WAVE_TILE[0], %column]
  fly.return make_view(add_offset(get_iter(%band), %offset), @WAVE_TILE:get_stride(%band))
}

// The buffers end with the scales, so rows past M read 0.
fly.func @apply_scales(%sums, %a_scales, %b_scales, %corner, %wave) {
  %first = fly.let add_offset(get_iter(buffer(%a_scales)), %corner[0])
  %of_rows = fly.let make_view(%first, (@BM, @N):(1, 0))
  %of_columns = fly.let make_view(get_iter(buffer(%b_scales)), (@BM, @N):(0, 1))
  %by_row = fly.var @lane_share(@wave_tile(%of_rows, %corner, %wave))[0, 0, *]
  %by_column = fly.var @lane_share(@wave_tile(%of_columns, %corner, %wave))[*, *, 0]
  fly.for %i = 0 to size(%by_row) unroll {
    fly.set %sums[*, *, %i] = %sums[*, *, %i] * %by_column * %by_row[%i]
  }
}

fly.func @write_tile(%c, %sums, %lds, %corner, %wave) {
  %rows = fly.let @rows_present(@extent(%c, 0), %corner[0], @BM)
  %band = fly.let make_view(get_iter(%c[%corner[0], *]), (@BM, @N):get_stride(%c))
  // A cluster may reach past C.
  fly.if %rows > 0 and (@N mod (@BN * @CLUSTER_N) == 0 or %corner[1] < @N) {
    fly.if @ADDS {
      fly.do @add_tile(@wave_tile(%band, %corner, %wave), %sums, %rows - %wave[0] * @WAVE_TILE[0])
    } else {
      fly.if %rows == @BM {
        fly.do @send_tile(@wave_tile(%band, %corner, %wave), %sums, %lds)
      } else {
        fly.set @lane_share(@wave_tile(@clipped_rows(%c, %corner[0], @BM), %corner, %wave)) = %sums
      }
    }
  }
}

// Each wave stages its own tile where the ring was, once all have left that.
fly.func @send_tile(%tile, %sums, %lds) {
  %staged = fly.let @lds_view(%lds, @wave_id() * (@STAGING_BYTES / @WAVES), @OUT,
                              @WAVE_TILE:(@STAGING_PITCH, 1))
  fly.do barrier()
  fly.set @lane_share(%staged) = %sums
  fly.do copy(atom("gfx1250.tdm", 2, 1, @STAGING_PAD, @OUT), %staged, %tile)
  fly.do @wait_for_tensors(0)
}

// A dword at a time. Atomics pass through no descriptor, so each lane tests its row.
fly.func @add_tile(%tile, %sums, %rows) {
  %row_of = fly.let @lane_share(make_view(0, @WAVE_TILE:(1, 0)))[0, 0, *]
  %unit = fly.let 32 / bits(@OUT)
  fly.for %i = 0 to size(%row_of) unroll {
    %to, %from = fly.let (@lane_share(%tile)[*, *, %i], @OUT(%sums[*, *, %i]))
    fly.if %row_of[%i] < %rows {
      fly.for %j = 0 to size(%from) / %unit unroll {
        fly.do atomic("add", @address(%to, %j * %unit),
                      if %unit == 1 then %from[%j] else @nth_run(group(%from, 0, -1), %unit, %j))
      }
    }
  }
}
