// Loads that step through one buffer, at the cost of one scalar offset.

// The tensor through a buffer of so many elements from its start, whatever its layout spans.
fly.func @through_buffer(%t, %length) {
  fly.return make_view(get_iter(buffer(make_view(get_iter(%t), %length:1))), get_layout(%t))
}

// Copies from `%skip` elements further on in a buffer. That must be the same in all lanes, and must
// not decide whether an access is in bounds.
fly.func @copy_skipping(%atom, %to, %from, %skip) {
  fly.do copy(atom.set_value(%atom, %skip, "unchecked_soffset"), %from, %to)
}
