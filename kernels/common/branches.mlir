// Conditions for branches that a whole wave takes or skips.

// A bit for each lane in which the condition holds.
fly.func @lane_bits(%condition) { fly.return intrinsic("llvm.amdgcn.ballot", i64, %condition) }

// The same condition, with the hint that it is usually false.
fly.func @seldom(%condition) { fly.return intrinsic("llvm.expect", i1, %condition, false) }
