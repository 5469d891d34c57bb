// Making and viewing tensors, and folding the elements that one thread holds.

fly.func @filled(%type, %shape, %value) {
  %t = fly.let registers(%type, %shape)
  fly.set %t = %value
  fly.return %t
}

fly.func @zeros(%type, %shape) { fly.return @filled(%type, %shape, 0) }

// The size of one mode.
fly.func @extent(%t, %mode) { fly.return size(get_shape(%t)[%mode]) }

// How many elements make the widest access.
fly.func @run_of(%type) { fly.return 128 / bits(%type) }

fly.func @transposed(%matrix) { fly.return select(%matrix, (1, 0)) }

// The pointer to an element, as `atomic` takes it.
fly.func @address(%t, %coordinate) {
  fly.return add_offset(get_iter(%t), get_layout(%t)[%coordinate])
}

// f(f(t[0], t[1]), t[2]) and so on.
fly.func @fold(%f, %t) {
  fly.return @fold_each(%f, composition(%t, (1, size(%t)):(0, 1)))[0]
}

// The same across all modes but the first, which is kept.
fly.func @fold_each(%f, %t) {
  %columns = fly.var group(%t, 1, -1)
  %count = fly.let @extent(%columns, 1)
  %total = fly.var if %count == 1 then %columns[*, 0] else map(%f, %columns[*, 0], %columns[*, 1])
  fly.for %i = 2 to %count unroll {
    fly.set %total = map(%f, %total, %columns[*, %i])
  }
  fly.return %total
}
