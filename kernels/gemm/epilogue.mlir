// What becomes of a tile's sums: factors and terms by row and by column, and the way out to C.
fly.import "places.mlir"

fly.func @nearest_index(%index, %extent) { fly.return @clamp(%index, 0, %extent - 1) }
fly.func @nearest_element(%vector, %index) {
  fly.return %vector[@nearest_index(%index, size(%vector))]
}

// The rows of the matrix that this thread's sums lie in, as (down).
fly.func @my_rows(%place) { fly.return map(%place[1], @sum_rows(%place[0])[0, 0, *]) }

// Registers shaped (down), viewed so that they pair with sums.
fly.func @along_rows(%tiling, %values) {
  %across = fly.let @extent(@sum_rows(%tiling), 1)
  fly.return make_view(get_iter(%values), (4, %across, size(%values)):(0, 0, 1))
}

// A vector with an element for each row of C, or for each column, in f32 to pair with sums.
fly.func @by_row(%place, %vector) {
  fly.return @along_rows(%place[0], f32(map((@nearest_element, %vector), @my_rows(%place))))
}

fly.func @by_column(%place, %vector) {
  %columns = fly.let @sum_columns(%place[0])[*, *, 0] + %place[2]
  %values = fly.let registers(f32, (4, @extent(%columns, 1)))
  fly.for %j = 0 to @extent(%columns, 1) unroll {
    fly.set %values[*, %j] = if size(%vector) mod 4 == 0
      then logical_divide(%vector, 4:1)[*, min(%columns[0, %j], size(%vector) - 4) / 4]
      else map((@nearest_element, %vector), %columns[*, %j])
  }
  fly.return %values
}

// Each of these steps is left out if it is given `()`.
fly.func @scale_rows(%place, %sums, %scales) {
  fly.return if %scales == () then %sums else %sums * @by_row(%place, %scales)
}
fly.func @scale_columns(%place, %sums, %scales) {
  fly.return if %scales == () then %sums else %sums * @by_column(%place, %scales)
}
fly.func @add_bias(%place, %sums, %bias) {
  fly.return if %bias == () then %sums else %sums + @by_column(%place, %bias)
}
fly.func @activate(%activation, %sums) {
  fly.return if %activation == () then %sums else %activation(%sums)
}

// Calls `%write(to, values)` for each run of sums, or for as much of it as lies within C.
fly.func @write_tile(%write, %c, %place, %values) {
  %tiling, %rows = fly.let (%place[0], @my_rows(%place))
  %columns = fly.let @sum_columns(%tiling)[0, *, 0] + %place[2]
  %width, %tail = fly.let (@extent(%c, 1), (@extent(%c, 1) mod 4):1)
  fly.for %i = 0 to size(%rows) unroll {
    fly.if %rows[%i] >= 0 and %rows[%i] < @extent(%c, 0) {
      %runs = fly.let logical_divide(%c[%rows[%i], *], 4:1)
      fly.for %j = 0 to size(%columns) unroll {
        %to, %run = fly.let (%runs[*, %columns[%j] / 4], %values[*, %j, %i])
        fly.if %width mod %tiling[1] == 0 or %columns[%j] + 4 <= %width {
          fly.do %write(%to, %run)
        }
        fly.if %width mod 4 > 0 and %columns[%j] == %width - %width mod 4 {
          fly.do %write(composition(%to, %tail), composition(%run, %tail))
        }
      }
    }
  }
}

fly.func @store_run(%to, %values) { fly.set %to = %values }

fly.func @add_run(%to, %values) {
  %width = fly.let 32 / bits(type_of(%to))
  fly.assert size(%to) mod %width == 0, "atomic sums of 16 bits need an even number of columns"
  %words = fly.let logical_divide(type_of(%to)(%values), %width:1)
  fly.for %i = 0 to size(%to) / %width unroll {
    fly.do atomic("add", @address(%to, %i * %width),
                  if %width == 1 then %words[%i] else %words[*, %i])
  }
}

// C = values, or C += values by atomics. C has a static number of columns.
fly.func @store_tile(%c, %place, %values) {
  fly.do @write_tile(@store_run, %c, %place, type_of(%c)(%values))
}
fly.func @add_to_tile(%c, %place, %values) { fly.do @write_tile(@add_run, %c, %place, %values) }
