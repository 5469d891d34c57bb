// Functions of numbers, and of tensors element by element. Those on floats compute in f32.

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

// One instruction each, which takes subnormal inputs and results for 0.
fly.func @exp2(%x) { fly.return @in_f32("llvm.amdgcn.exp2", %x) }
fly.func @log2(%x) { fly.return @in_f32("llvm.amdgcn.log", %x) }
fly.func @rcp(%x) { fly.return @in_f32("llvm.amdgcn.rcp", %x) }
fly.func @sqrt(%x) { fly.return @in_f32("llvm.amdgcn.sqrt", %x) }
fly.func @rsqrt(%x) { fly.return @in_f32("llvm.amdgcn.rsq", %x) }

fly.func @exp(%x) { fly.return @exp2(%x * @LOG2E) }
fly.func @log(%x) { fly.return @log2(%x) * @LN2 }
fly.func @sigmoid(%x) { fly.return @rcp(1 + @exp2(%x * -@LOG2E)) }
fly.func @tanh(%x) { fly.return @in_f32("llvm.tanh", %x) }

// The static e with 2^e <= n < 2^(e + 1).
fly.func @floor_log2(%n) { fly.return if %n < 2 then 0 else 1 + @floor_log2(%n / 2) }
