// The gated delta rule's WY form of each chunk of 64 tokens: u = inverse * (beta * v) and
// w = inverse * (beta * exp(gamma) * k). `inverse` is (I + a)^-1 for the a of chunk_kkt, in a's
// layout.
fly.import "chunks.mlir"

fly.param @T = bf16
fly.param @HEADS = 32
fly.param @KEY_HEADS = 16
fly.param @K = 128
fly.param @V = 128
fly.param @BETA = f32

// The gains go to the columns of the inverse, which has fewer elements than k or v.
fly.func @mix(%out, %mixing, %runs, %gain, %lds, %gains) {
  %source = fly.let composition(%lds, (@extent(%out, 1):1, *))
  fly.do @stage_transposed(%source, %runs)
  fly.do @stage_gate(%gains, %gain)
  fly.do barrier()
  fly.set @result(%out) = @product(%source, %mixing * @by_row(%gains))
}

// The keys and then the values take turns in LDS, so that several blocks fit on a CU.
fly.kernel @mix_tokens(%w, %u, %inverse, %k, %v, %beta, %gamma) {
  %chunk, %head, %batch = fly.let (@block_id(0), @block_id(1), @block_id(2))
  %lds, %gains = fly.let (@operand_lds(max(@K, @V), @CHUNK), @gate_lds())
  %key_head = fly.let %head / (@HEADS / @KEY_HEADS)
  %keys = fly.var @paired_runs(@chunk_of(%k[%batch, *, %key_head, *], %chunk))
  %values = fly.var @paired_runs(@chunk_of(%v[%batch, *, %head, *], %chunk))
  %mixing = fly.var @operand(@chunk_of(%inverse[%batch, *, %head, *], %chunk), "b")
  %value_gain = fly.let @load_gate(%beta[%batch, *, %head], %chunk)
  %key_gain = fly.let %value_gain * @exp(@load_gate(%gamma[%batch, *, %head], %chunk))
  fly.do @mix(@chunk_of(%w[%batch, *, %head, *], %chunk), %mixing, %keys, %key_gain, %lds, %gains)
  fly.do barrier()
  fly.do @mix(@chunk_of(%u[%batch, *, %head, *], %chunk), %mixing, %values, %value_gain, %lds,
              %gains)
}

fly.entry @chunk_wy(%w: @T[%batch, %tokens, @HEADS, @K], %u: @T[%batch, %tokens, @HEADS, @V],
                    %inverse: @T[%batch, %tokens, @HEADS, @CHUNK],
                    %k: @T[%batch, %tokens, @KEY_HEADS, @K], %v: @T[%batch, %tokens, @HEADS, @V],
                    %beta: @BETA[%batch, %tokens, @HEADS], %gamma: f32[%batch, %tokens, @HEADS]) {
  fly.do @check_heads(@HEADS, @KEY_HEADS, (@K, @V))
  fly.launch @mix_tokens(%w, %u, %inverse, %k, %v, %beta, %gamma)
      grid (ceil_div(%tokens, @CHUNK), @HEADS, %batch) block @THREADS
}
