// Tuples of any values, made by a function.

// (f(0), ..., f(count - 1))
fly.func @tuple_of(%count, %f) {
  fly.return if %count == 0 then () else append(@tuple_of(%count - 1, %f), %f(%count - 1))
}

// f of each part.
fly.func @each_of(%parts, %f) { fly.return @tuple_of(rank(%parts), (@of_part, %f, %parts)) }
fly.func @of_part(%f, %parts, %i) { fly.return %f(%parts[%i]) }
