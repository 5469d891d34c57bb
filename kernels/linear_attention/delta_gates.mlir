// The gates of the gated delta rule: g = -exp(a_log) * softplus(a + dt_bias) and beta = sigmoid(b).
// Runs ignore where a token ends, so any number of heads moves in 128-bit accesses.
fly.import "common/copies.mlir"
fly.import "gate.mlir"

fly.param @T = bf16
fly.param @HEADS = 32
fly.param @WEIGHTS = f32

fly.param @RUN = @run_of(@T)
fly.param @THREADS = 256

fly.func @of_head(%weights, %element) { fly.return %weights[%element mod @HEADS] }

// `%width` elements from element `%index * %width` on.
fly.func @gate_run(%g, %beta, %a, %b, %a_log, %dt_bias, %width, %index) {
  %elements = fly.let make_view(%width * %index, %width:1)
  %gates = fly.let @log_decay(@nth_run(%a, %width, %index), map((@of_head, %a_log), %elements),
                              map((@of_head, %dt_bias), %elements))
  %betas = fly.let @sigmoid(@nth_run(%b, %width, %index))
  fly.set @nth_run(%g, %width, %index) = %gates
  fly.set @nth_run(%beta, %width, %index) = %betas
}

// The threads after the last whole run take one element each.
fly.kernel @gate_tokens(%g, %beta, %a, %b, %a_log, %dt_bias) {
  %thread, %runs = fly.let (@block_id(0) * @THREADS + @thread_id(), size(%a) / @RUN)
  %gate = fly.let (@gate_run, %g, %beta, %a, %b, %a_log, %dt_bias)
  fly.if %thread < %runs {
    fly.do %gate(@RUN, %thread)
  } else {
    fly.if @HEADS mod @RUN > 0 and %thread - %runs < size(%a) mod @RUN {
      fly.do %gate(1, %runs * @RUN + %thread - %runs)
    }
  }
}

fly.func @flat(%t) { fly.return make_view(get_iter(%t), size(%t):1) }

fly.entry @delta_gates(%g: f32[%tokens, @HEADS], %beta: f32[%tokens, @HEADS],
                       %a: @T[%tokens, @HEADS], %b: @T[%tokens, @HEADS],
                       %a_log: @WEIGHTS[@HEADS], %dt_bias: @WEIGHTS[@HEADS]) {
  fly.launch @gate_tokens(@flat(%g), @flat(%beta), @flat(%a), @flat(%b), %a_log, %dt_bias)
      grid ceil_div(size(%a) / @RUN + size(%a) mod @RUN, @THREADS) block @THREADS
}
