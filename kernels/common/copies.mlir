// Copies that leave out what lies past the end of a tensor.
fly.import "ids.mlir"
fly.import "math.mlir"
fly.import "tensors.mlir"

// Copies (run, ...) where `%keep` is true. It has a boolean for each run, or for each element; a
// run that is kept whole is one access. Nothing else is read or written.
fly.func @copy_where(%to, %from, %keep) {
  %run = fly.let @extent(%from, 0)
  %each = fly.let size(%keep) == size(%from)
  fly.assert %each or size(%keep) * %run == size(%from), "each run or element needs a boolean"
  fly.for %i = 0 to size(%from) / %run unroll {
    fly.if (if %each then @fold(@both, @nth_run(%keep, %run, %i)) else %keep[%i]) {
      fly.set @nth_run(%to, %run, %i) = @nth_run(%from, %run, %i)
    } else {
      fly.for %j = %i * %run to (if %each then %i + 1 else %i) * %run unroll {
        fly.if %keep[%j] {
          fly.set %to[%j] = %from[%j]
        }
      }
    }
  }
}

fly.func @nth_run(%t, %run, %i) { fly.return logical_divide(%t, %run:1)[*, %i] }

// This thread's share of a row, as (run, rounds). The last round may reach past the end.
fly.func @deal_row(%row, %run, %threads) {
  fly.return logical_divide(coalesce(%row), (%run, %threads):(1, %run))[(*, @thread_id()), *]
}

// Copies the elements of such a share that lie within the row's static length.
fly.func @copy_share(%to, %from, %length, %threads) {
  %run = fly.let @extent(%from, 0)
  fly.for %round = 0 to @extent(%from, 1) unroll {
    %whole = fly.let %length / %run - %round * %threads
    fly.if %whole >= %threads or @thread_id() < %whole {
      fly.set %to[*, %round] = %from[*, %round]
    }
    fly.if %whole < %threads and %length mod %run > 0 and @thread_id() == %whole {
      %tail = fly.let (%length mod %run):1
      fly.set composition(%to[*, %round], %tail) = composition(%from[*, %round], %tail)
    }
  }
}

// This thread's share of a row of any static length, in registers, with `%fill` past the end.
fly.func @load_row(%row, %run, %threads, %fill) {
  %share = fly.let @deal_row(%row, %run, %threads)
  %values = fly.let @filled(type_of(%row), get_shape(%share), %fill)
  fly.do @copy_share(%values, %share, size(%row), %threads)
  fly.return %values
}

fly.func @store_row(%row, %values, %threads) {
  fly.do @copy_share(@deal_row(%row, @extent(%values, 0), %threads), %values, size(%row), %threads)
}

// Rows `%first` to `%first + %count` of a row-major matrix, through a buffer: those that the matrix
// lacks read as 0 and are not written. `%first` must be the same in all lanes, and rows
// whole dwords.
fly.func @clipped_rows(%matrix, %first, %count) {
  %rows, %columns = fly.let get_shape(%matrix)
  %stride = fly.let get_stride(%matrix)
  %present = fly.let (min(%rows - %first, %count), %columns):%stride
  %base = fly.let get_iter(buffer(make_view(get_iter(%matrix[%first, *]), %present)))
  fly.return make_view(%base, (%count, %columns):%stride)
}
