// The gated delta rule's state S at the start of each chunk of 64 tokens, and the corrected values
// v_new = u - w * S^T. A chunk scales S by exp(gamma[last]), and adds to it
// (v_new * exp(gamma[last] - gamma))^T * k. Sequence b starts from pool[slots[b]], and leaves its
// last state there.
fly.import "chunks.mlir"

fly.param @T = bf16
fly.param @HEADS = 32
fly.param @KEY_HEADS = 16
fly.param @K = 128
fly.param @V = 128
fly.param @STATE = @T

fly.func @load_chunk(%k, %w, %u, %chunk) {
  %k_runs = fly.var @paired_runs(@chunk_of(%k, %chunk))
  %w_runs = fly.var @row_runs(@chunk_of(%w, %chunk))
  %u_runs = fly.var @paired_runs(@chunk_of(%u, %chunk))
  fly.return (%k_runs, %w_runs, %u_runs)
}

// 64 rows of a head's state stay in registers, in f32. The next chunk loads while one is used.
fly.func @scan_chunks(%states, %v_new, %saved, %k, %w, %u, %gamma) {
  %k_lds, %w_lds = fly.let (@operand_lds(@K, @CHUNK), @operand_lds(@CHUNK, @K))
  %v_lds, %gammas = fly.let (@operand_lds(64, @CHUNK), @gate_lds())
  %state = fly.var f32(@result(%saved))
  %next = fly.let @load_chunk(%k, %w, %u, 0)
  %next_gamma = fly.var @load_gate(%gamma, 0)
  %chunks = fly.let @extent(%states, 0)
  fly.for %chunk = 0 to %chunks {
    fly.do @stage_transposed(%k_lds, %next[0])
    fly.set @row_runs(%w_lds) = %next[1]
    fly.do @stage_transposed(%v_lds, %next[2])
    fly.do @stage_gate(%gammas, %next_gamma)
    fly.if %chunk + 1 < %chunks {
      %loaded = fly.let @load_chunk(%k, %w, %u, %chunk + 1)
      fly.for %i = 0 to 3 unroll {
        fly.set %next[%i] = %loaded[%i]
      }
      fly.set %next_gamma = @load_gate(%gamma, %chunk + 1)
    }
    fly.set @result(%states[%chunk, *, *]) = %state
    fly.do barrier()

    %values = fly.let @result(%v_lds) - @product(%w_lds, %state)
    fly.set @result(%v_lds) = %values
    %last = fly.let %gammas[min(size(%gamma) - %chunk * @CHUNK, @CHUNK) - 1]
    fly.set %state = %state * @exp(%last)
    fly.do @accumulate(%state, %k_lds, %values * @decay(%last - @by_row(%gammas)))
    fly.do barrier()
    fly.set @paired_runs(@chunk_of(%v_new, %chunk)) = @unstage_transposed(%v_lds)
  }
  fly.set @result(%saved) = %state
}

fly.kernel @carry_state(%states, %v_new, %pool, %k, %w, %u, %gamma, %slots) {
  %block, %head, %batch = fly.let (@block_id(0), @block_id(1), @block_id(2))
  %by_block = fly.let logical_divide(%states[%batch, *, %head, *, *], (*, 64:1, *))
  fly.do @scan_chunks(%by_block[*, (*, %block), *],
                      @column_block(%v_new[%batch, *, %head, *], %block),
                      @row_block(%pool[%slots[%batch], %head, *, *], %block),
                      %k[%batch, *, %head / (@HEADS / @KEY_HEADS), *], %w[%batch, *, %head, *],
                      @column_block(%u[%batch, *, %head, *], %block), %gamma[%batch, *, %head])
}

fly.entry @chunk_state(%states: @T[%batch, %chunks, @HEADS, @V, @K],
                       %v_new: @T[%batch, %tokens, @HEADS, @V],
                       %pool: @STATE[i64(%pool_size), @HEADS, @V, @K],
                       %k: @T[%batch, %tokens, @KEY_HEADS, @K], %w: @T[%batch, %tokens, @HEADS, @K],
                       %u: @T[%batch, %tokens, @HEADS, @V], %gamma: f32[%batch, %tokens, @HEADS],
                       %slots: i32[%batch] align 4) {
  fly.do @check_heads(@HEADS, @KEY_HEADS, (@K, @V))
  fly.assert @K < 256 or @target <> "gfx942", "gfx942 lacks the LDS for K = 256"
  fly.assert %chunks == ceil_div(%tokens, @CHUNK), "states must have one entry for each chunk"
  fly.launch @carry_state(%states, %v_new, %pool, %k, %w, %u, %gamma, %slots)
      grid (if %tokens > 0 then @V / 64 else 0, @HEADS, %batch) block @THREADS
}
