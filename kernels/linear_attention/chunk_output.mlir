// The output of chunked linear attention, from the state S at the start of each chunk of 64 tokens:
// o[i] = scale * (exp(gamma[i]) * S * q[i] + the sum over j <= i of (q[i] . k[j]) *
// exp(gamma[i] - gamma[j]) * v[j]). For the delta rule, v is the v_new of chunk_state.
fly.import "chunks.mlir"

fly.param @T = bf16
fly.param @HEADS = 32
fly.param @KEY_HEADS = 16
fly.param @K = 128
fly.param @V = 128

// A block gives 64 columns of o. The keys and then the state take turns in one part of LDS.
fly.kernel @attend_in_chunk(%o, %q, %k, %v, %states, %gamma, %scale) {
  %block, %chunk = fly.let (@block_id(0) mod (@V / 64), @block_id(0) / (@V / 64))
  %head, %batch = fly.let (@block_id(1), @block_id(2))
  %key_head = fly.let %head / (@HEADS / @KEY_HEADS)
  %lds, %values, %gammas = fly.let (@operand_lds(64, @K), @operand_lds(64, @CHUNK), @gate_lds())
  %v_chunk = fly.let @chunk_of(%v[%batch, *, %head, *], %chunk)
  %o_chunk = fly.let @chunk_of(%o[%batch, *, %head, *], %chunk)
  %key_runs = fly.var @row_runs(@chunk_of(%k[%batch, *, %key_head, *], %chunk))
  %value_runs = fly.var @paired_runs(@column_block(%v_chunk, %block))
  %query = fly.var @operand(@chunk_of(%q[%batch, *, %key_head, *], %chunk), "b")
  %state_runs = fly.var @row_runs(@row_block(%states[%batch, %chunk, %head, *, *], %block))
  fly.do @stage_gate(%gammas, @load_gate(%gamma[%batch, *, %head], %chunk))
  fly.set @row_runs(%lds) = %key_runs
  fly.do @stage_transposed(%values, %value_runs)
  fly.do barrier()

  %i = fly.let @my_column()
  %scores = fly.let @product(%lds, %query) * @decay(%gammas[%i] - @by_row(%gammas))
  fly.do barrier()
  fly.set @row_runs(%lds) = %state_runs
  fly.do barrier()

  %sums = fly.let @product(%lds, %query) * @exp(%gammas[%i])
  fly.do @accumulate(%sums, %values, if @row_numbers() <= %i then %scores else 0)
  fly.set @result(@column_block(%o_chunk, %block)) = %sums * %scale
}

fly.entry @chunk_output(%o: @T[%batch, %tokens, @HEADS, @V],
                        %q: @T[%batch, %tokens, @KEY_HEADS, @K],
                        %k: @T[%batch, %tokens, @KEY_HEADS, @K],
                        %v: @T[%batch, %tokens, @HEADS, @V],
                        %states: @T[%batch, %chunks, @HEADS, @V, @K],
                        %gamma: f32[%batch, %tokens, @HEADS], %scale: f32) {
  fly.do @check_heads(@HEADS, @KEY_HEADS, (@K, @V))
  fly.assert %chunks == ceil_div(%tokens, @CHUNK), "states must have one entry for each chunk"
  fly.launch @attend_in_chunk(%o, %q, %k, %v, %states, %gamma, %scale)
      grid (@V / 64 * %chunks, @HEADS, %batch) block @THREADS
}
