// y = f(x) + bias, and the sums of x's rows, a thread to a row. @BUG makes it wrong in one way.

fly.param @T = f32
fly.param @N = 16
fly.param @BIAS = false
fly.param @BUG = "none"
// How y is written: "whole" rows, or by "elements" in a loop, or by way of "scratch" memory.
fly.param @WAY = "whole"

fly.func @f(%x) { fly.return 2 * %x }

fly.kernel @each_row(%y, %sums, %x, %bias, %m, %n) {
  %i = fly.let intrinsic("llvm.amdgcn.workitem.id.x", i32)
  fly.if %i < (if @BUG == "short" then %m - 1 else if @BUG == "long" then %m + 1 else %m) {
    %row = fly.var %x[%i, *]
    %result = fly.var @f(%row) + (if @BIAS then %bias else 0)
    fly.if @WAY == "whole" {
      fly.set %y[%i, *] = %result
    } else {
      fly.for %j = 0 to %n {
        fly.set %y[%i, %j] = if @WAY == "scratch" then %result[%j] else @f(%x[%i, %j])
      }
    }
    %sum = fly.var 0.0
    fly.for %j = 0 to (if @BUG == "last_tile" then @N - 4 else @N) unroll {
      fly.set %sum = %sum + %row[%j]
    }
    fly.set %sums[%i] = if @BUG == "accumulates" then %sums[%i] + %sum else %sum

    fly.if @BUG == "outlier" and %i == 2 { fly.set %y[2, 5] = %result[5] * 1.001 }
    fly.if @BUG == "input" { fly.set %x[%i, 0] = 0 }
    fly.if @BUG == "padding" and %i == 0 { fly.set %y[0, %n] = 0 }
    fly.if @BUG == "race" {
      %flag = fly.let shared(i32, 1)
      fly.set %flag[0] = %i
    }
  }
}

fly.entry @rows(%y: @T[(%m, @N):(8 * %pitch, 1)], %sums: f32[%m], %x: @T[%m, @N],
                %bias: if @BIAS then @T[@N] else (), %n: i32) {
  fly.assert @N mod 8 == 0, "N must be a multiple of 8"
  fly.launch @each_row(%y, %sums, %x, %bias, %m, %n) grid 1 block 128
}
