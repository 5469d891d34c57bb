// Functions of numbers, and of tensors element by element. Those on floats compute in f32.
fly.import "chips.mlir"

fly.param @LOG2E = 1.4426950408889634
fly.param @LN2 = 0.6931471805599453

fly.func @add(%a, %b) { fly.return %a + %b }
fly.func @multiply(%a, %b) { fly.return %a * %b }
fly.func @both(%a, %b) { fly.return %a and %b }
fly.func @either(%a, %b) { fly.return %a or %b }
fly.func @clamp(%x, %low, %high) { fly.return min(max(%x, %low), %high) }

fly.func @in_f32(%intrinsic, %x) { fly.return map(intrinsic, %intrinsic, f32, f32(%x)) }
fly.func @abs(%x) { fly.return @in_f32("llvm.fabs", %x) }
fly.func @floor(%x) { fly.return @in_f32("llvm.floor", %x) }
fly.func @round(%x) { fly.return @in_f32("llvm.roundeven", %x) }
fly.func @fma(%a, %b, %c) { fly.return map(intrinsic, "llvm.fma", f32, f32(%a), f32(%b), f32(%c)) }

// One instruction each, which takes subnormal inputs and results for 0. Near 1, NVIDIA's logarithm
// is good only to 2^-22 of 1, and not of the result.
fly.func @native(%amd, %nvidia, %x) { fly.return @in_f32(if @IS_NVIDIA then %nvidia else %amd, %x) }
fly.func @exp2(%x) { fly.return @native("llvm.amdgcn.exp2", "llvm.nvvm.ex2.approx.ftz", %x) }
fly.func @log2(%x) { fly.return @native("llvm.amdgcn.log", "llvm.nvvm.lg2.approx.ftz.f", %x) }
fly.func @rcp(%x) { fly.return @native("llvm.amdgcn.rcp", "llvm.nvvm.rcp.approx.ftz.f", %x) }
fly.func @sqrt(%x) { fly.return @native("llvm.amdgcn.sqrt", "llvm.nvvm.sqrt.approx.ftz.f", %x) }
fly.func @rsqrt(%x) { fly.return @native("llvm.amdgcn.rsq", "llvm.nvvm.rsqrt.approx.ftz.f", %x) }

// For angles within half a turn of 0.
fly.func @cos_of_turns(%x) {
  fly.return @native("llvm.amdgcn.cos", "llvm.nvvm.cos.approx.ftz.f", @as_angle(%x))
}
fly.func @sin_of_turns(%x) {
  fly.return @native("llvm.amdgcn.sin", "llvm.nvvm.sin.approx.ftz.f", @as_angle(%x))
}
fly.func @as_angle(%turns) { fly.return if @IS_NVIDIA then %turns * 6.283185307179586 else %turns }

fly.func @exp(%x) { fly.return @exp2(%x * @LOG2E) }
fly.func @log(%x) { fly.return @log2(%x) * @LN2 }
fly.func @sigmoid(%x) { fly.return @rcp(1 + @exp2(%x * -@LOG2E)) }
fly.func @tanh(%x) { fly.return @in_f32("llvm.tanh", %x) }

// The static e with 2^e <= n < 2^(e + 1).
fly.func @floor_log2(%n) { fly.return if %n < 2 then 0 else 1 + @floor_log2(%n / 2) }
