// What the norms share. The importing file defines @T, and what common/rows.mlir asks for.
fly.import "common/rows.mlir"

fly.func @sum_of_squares(%source) {
  fly.return @row_reduce(@add, @zipped(@multiply, %source, %source))
}

fly.func @inverse_rms(%source, %eps) {
  fly.return @rsqrt(@sum_of_squares(%source) * (1.0 / @N) + %eps)
}

// The source of w * x / sqrt(mean(x^2) + eps), in f32.
fly.func @rms_normalized(%x, %w, %eps) {
  fly.return @zipped(@multiply, @zipped(@multiply, %x, @constant(@inverse_rms(%x, %eps))), %w)
}

// A residual sum is normalised as it is stored, so the result is the same fused or not.
fly.func @rounded_sum(%a, %b) { fly.return @T(%a + %b) }
