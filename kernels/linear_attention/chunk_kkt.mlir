// The gated delta rule's products of keys within each chunk of 64 tokens: a[i, j] = beta[i] *
// (k[i] . k[j]) * exp(gamma[i] - gamma[j]) for j < i, and 0 elsewhere.
fly.import "chunks.mlir"

fly.param @T = bf16
fly.param @HEADS = 32
fly.param @KEY_HEADS = 16
fly.param @K = 128
fly.param @BETA = f32
fly.param @GATED = true

fly.kernel @key_products(%a, %k, %beta, %gamma) {
  %chunk, %head, %batch = fly.let (@block_id(0), @block_id(1), @block_id(2))
  %keys, %betas, %gammas = fly.let (@operand_lds(@CHUNK, @K), @gate_lds(), @gate_lds())
  %key_head = fly.let %head / (@HEADS / @KEY_HEADS)
  %key_runs = fly.var @row_runs(@chunk_of(%k[%batch, *, %key_head, *], %chunk))
  %my_gamma = fly.let if @GATED then @load_gate(%gamma[%batch, *, %head], %chunk) else 0
  fly.do @stage_gate(%betas, @load_gate(%beta[%batch, *, %head], %chunk))
  fly.do @stage_gate(%gammas, %my_gamma)
  fly.set @row_runs(%keys) = %key_runs
  fly.do barrier()

  %i = fly.let @my_column()
  %products = fly.let @product(%keys, @operand(%keys, "b")) * %betas[%i]
  %decayed = fly.let if @GATED then %products * @decay(%gammas[%i] - @by_row(%gammas))
                     else %products
  fly.set @result(@chunk_of(%a[%batch, *, %head, *], %chunk)) =
      if @row_numbers() < %i then %decayed else 0
}

fly.entry @chunk_kkt(%a: f32[%batch, %tokens, @HEADS, @CHUNK],
                     %k: @T[%batch, %tokens, @KEY_HEADS, @K],
                     %beta: @BETA[%batch, %tokens, @HEADS],
                     %gamma: if @GATED then f32[%batch, %tokens, @HEADS] else ()) {
  fly.do @check_heads(@HEADS, @KEY_HEADS, (@K,))
  fly.launch @key_products(%a, %k, %beta, %gamma)
      grid (ceil_div(%tokens, @CHUNK), @HEADS, %batch) block @THREADS
}
