// Ready mods for flex attention. A mod's own settings come first, so `(@window, 256)` is one.
//
//   score mod   (score, batch, head, query, key, shift, extra) to a score
//   mask mod    (batch, head, query, key, shift, extra) to whether the key is visible
//
// Query i lines up with key i + shift, and `extra` is the tuple of the entry's extra arguments.
fly.import "common/math.mlir"

fly.func @causal(%b, %h, %q, %kv, %shift, %extra) { fly.return %kv <= %q + %shift }

// A query's own key and the `%width` before it.
fly.func @window(%width, %b, %h, %q, %kv, %shift, %extra) {
  %distance = fly.let %q + %shift - %kv
  fly.return %distance >= 0 and %distance <= %width
}

// Causal, but every query sees the first `%length` keys.
fly.func @prefix_lm(%length, %b, %h, %q, %kv, %shift, %extra) {
  fly.return %kv <= %q + %shift or %kv < %length
}

// The keys of a query's own document, by the `@document_ids` in extra argument `%slot`. A query
// that lines up with no key is in no document.
fly.func @document(%slot, %b, %h, %q, %kv, %shift, %extra) {
  %ids = fly.let %extra[%slot][%b, *]
  %own = fly.let @clamp(%q + %shift, 0, size(%ids) - 1)
  fly.return @both(%own == %q + %shift, %ids[%own] == %ids[%kv])
}

// What both masks show, and what either does. `and` and `or` would put the second mask's reads
// under a condition, where they could hide no tile.
fly.func @and_masks(%first, %second, %b, %h, %q, %kv, %shift, %extra) {
  fly.return @both(%first(%b, %h, %q, %kv, %shift, %extra),
                   %second(%b, %h, %q, %kv, %shift, %extra))
}
fly.func @or_masks(%first, %second, %b, %h, %q, %kv, %shift, %extra) {
  fly.return @either(%first(%b, %h, %q, %kv, %shift, %extra),
                     %second(%b, %h, %q, %kv, %shift, %extra))
}

// A penalty for distance, by the `@head_slopes` in extra argument `%slot`.
fly.func @alibi(%slot, %score, %b, %h, %q, %kv, %shift, %extra) {
  fly.return %score + %extra[%slot][%h] * (%kv - (%q + %shift))
}

// cap * tanh(score / cap), by one exponential. Its error is a few times 2^-24 * cap.
fly.func @soft_cap(%cap, %score, %b, %h, %q, %kv, %shift, %extra) {
  fly.return %cap - 2.0 * %cap * @rcp(1 + @exp2(%score * (2 * @LOG2E / %cap)))
}

// One score mod and then another.
fly.func @chain_scores(%first, %second, %score, %b, %h, %q, %kv, %shift, %extra) {
  %between = fly.let %first(%score, %b, %h, %q, %kv, %shift, %extra)
  fly.return %second(%between, %b, %h, %q, %kv, %shift, %extra)
}

// A mod that takes just PyTorch's arguments.
fly.func @plain_score(%mod, %score, %b, %h, %q, %kv, %shift, %extra) {
  fly.return %mod(%score, %b, %h, %q, %kv)
}
fly.func @plain_mask(%mod, %b, %h, %q, %kv, %shift, %extra) { fly.return %mod(%b, %h, %q, %kv) }

// Types of extra arguments, from the sizes of a call.
fly.func @head_slopes(%batch, %heads, %queries, %keys) { fly.return f32[%heads] }
fly.func @document_ids(%batch, %heads, %queries, %keys) { fly.return i32[%batch, %keys] }
