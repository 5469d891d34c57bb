// Activations, of numbers and of tensors element by element. They compute in f32.
// activation_reference.py has their definitions, and bounds on their errors.
fly.import "math.mlir"

fly.func @relu(%x) { fly.return max(f32(%x), 0.0) }
fly.func @silu(%x) { fly.return %x * @sigmoid(%x) }

// x * P(X < x) for a standard normal X. The logarithm of the tail P(X > |x|) is close to a
// polynomial, so this takes one exponential, and keeps its relative accuracy where x is negative.
fly.func @gelu(%x) {
  %tail = fly.let @exp2(@polynomial(@abs(%x), @LOG2_NORMAL_TAIL, 0))
  fly.return %x * (if %x > 0 then 1 - %tail else %tail)
}

// A minimax fit, constant term first. It leaves an error under 2^-18 * (|gelu(x)| + 2^-14).
fly.param @LOG2_NORMAL_TAIL = (-1.0, -1.15118591, -0.458678608, -0.0536789408, 0.00833020505,
                               -0.000873053201, 5.24539469e-5, -1.26877062e-6)

// Horner's rule, on the coefficients from `%first` on.
fly.func @polynomial(%x, %coefficients, %first) {
  fly.return if %first == rank(%coefficients) - 1 then %coefficients[%first]
             else @fma(@polynomial(%x, %coefficients, %first + 1), %x, %coefficients[%first])
}

// x * (1 + tanh(z)) / 2 with z = sqrt(2 / pi) * (x + 0.044715 * x^3), which is x * sigmoid(2 * z).
fly.func @gelu_tanh(%x) {
  %slope = fly.let -2 * 0.7978845608028654 * @LOG2E
  fly.return %x * @rcp(1 + @exp2(%x * @fma(%x * %x, 0.044715 * %slope, %slope)))
}

fly.func @quick_gelu(%x) { fly.return %x * @rcp(1 + @exp2(%x * (-1.702 * @LOG2E))) }

// log(1 + e^x). The last term gives back what rounding took from 1 + e^-|x|. NVIDIA's own
// logarithm is too coarse near 1.
fly.func @softplus(%x) {
  %small = fly.let @exp(-@abs(%x))
  %sum = fly.let 1 + %small
  %log = fly.let if @IS_NVIDIA then @in_f32("llvm.log", %sum) else @log(%sum)
  fly.return @relu(%x) + (%log + (%small - (%sum - 1)))
}

// The two inputs of a gated unit, with gate <= limit and |up| <= limit. `()` is no limit.
fly.func @limited(%gate, %up, %limit) {
  fly.return if %limit == () then (%gate, %up)
             else (min(f32(%gate), %limit), @clamp(f32(%up), -%limit, %limit))
}

// The gated unit of GPT-OSS.
fly.func @swiglu(%gate, %up) {
  %x, %y = fly.let @limited(%gate, %up, 7.0)
  fly.return @quick_gelu(%x) * (%y + 1)
}
