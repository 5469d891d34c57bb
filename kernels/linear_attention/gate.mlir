// The gate of the gated delta rule: the logarithm of what a token leaves of the state.
fly.import "common/activations.mlir"

fly.func @log_decay(%a, %a_log, %dt_bias) { fly.return -@exp(%a_log) * @softplus(%a + %dt_bias) }
