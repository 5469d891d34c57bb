// Mods as a user would write them, which flex.py checks. Each ready mod has a second spelling here.

fly.func @own_causal(%b, %h, %q, %kv, %shift, %extra) { fly.return not (%kv - %shift > %q) }

fly.func @own_prefix(%b, %h, %q, %kv, %shift, %extra) {
  fly.return %kv <= max(%q + %shift, %extra[0][%b] - 1)
}
fly.func @prefix_lengths(%batch, %heads, %queries, %keys) { fly.return i32[%batch] }

fly.func @own_document(%b, %h, %q, %kv, %shift, %extra) {
  %is_same = fly.let %extra[0][%b, %q] == %extra[0][%b, %kv]
  fly.return %is_same and %kv <= %q
}

// Hidden tiles lie between visible ones: the first keys, and a window that differs by head.
fly.func @sinks_and_window(%b, %h, %q, %kv, %shift, %extra) {
  fly.return %kv <= %q + %shift and (%kv < 4 or %q + %shift - %kv < 40 * (%h + 1))
}

// Nothing can be said of a tile.
fly.func @scattered(%b, %h, %q, %kv, %shift, %extra) { fly.return (%q * 7 xor %kv + %b) mod 5 < 2 }

fly.func @own_alibi(%score, %b, %h, %q, %kv, %shift, %extra) {
  fly.return %score - (%q + %shift - %kv) * %extra[0][%h]
}

fly.func @own_soft_cap(%score, %b, %h, %q, %kv, %shift, %extra) {
  fly.return 5 * @tanh(%score / 5)
}

fly.func @add_bias(%score, %b, %h, %q, %kv, %shift, %extra) {
  fly.return %score + %extra[0][%b, %h, %q, %kv]
}
fly.func @biases(%batch, %heads, %queries, %keys) {
  fly.return f32[%batch, %heads, %queries, %keys]
}

// A window of 256, as another compiler would give it.
func.func @arith_window(%b: i32, %h: i32, %q: i32, %kv: i32) -> i1 {
  %width = arith.constant 256 : i32
  %distance = arith.subi %q, %kv : i32
  %is_past = arith.cmpi sle, %kv, %q : i32
  %is_near = arith.cmpi sle, %distance, %width : i32
  %is_seen = arith.andi %is_past, %is_near : i1
  return %is_seen : i1
}

// The same bias, read by a func.func.
!biases = !fly.memref<f32, global, (?{i64},?,?,?):(?{i64},?{i64},?{i64},1), align<16>>
func.func @typed_bias(%score: f32, %b: i32, %h: i32, %q: i32, %kv: i32, %shift: i32,
                      %biases: !biases) -> f32 {
  %at = fly.make_coord(%b, %h, %q, %kv) : (i32, i32, i32, i32) -> !fly.int_tuple<(?,?,?,?)>
  %bias = fly.memref.load(%biases, %at) : (!biases, !fly.int_tuple<(?,?,?,?)>) -> f32
  %result = arith.addf %score, %bias : f32
  return %result : f32
}

// score - (q - kv)^2 / 4096
func.func @arith_quadratic(%score: f32, %b: i32, %h: i32, %q: i32, %kv: i32) -> f32 {
  %factor = arith.constant 0.000244140625 : f32
  %steps = arith.subi %q, %kv : i32
  %distance = arith.sitofp %steps : i32 to f32
  %square = arith.mulf %distance, %distance : f32
  %penalty = arith.mulf %square, %factor : f32
  %result = arith.subf %score, %penalty : f32
  return %result : f32
}
