# RUN: %python %s
# UNSUPPORTED: sanitizers
"""Ten times the unrolling takes about ten times as long to specialize."""

import resource

from flytest import opt

SOURCE = """
fly.import "common/tiles.mlir"
fly.import "common/wave.mlir"
fly.param @STEPS = 0
fly.kernel @k(%x) {
  %lds = fly.let @swizzled_tiles(f16, 32, 64, 2)
  %sum = fly.var 0.0
  fly.for %i = 0 to @STEPS unroll {
    fly.set @deal(%lds[*, *, %i mod 2], 256) = @deal(%x[%i, *, *], 256)
    fly.if %sum < 1 and @thread_id() > %i {
      fly.set %sum = %sum + @wave_reduce(max, @fold(@add, @exp2(%lds[%i mod 32, 0, 0] * @zeros(f32, 4))))
    }
  }
}
fly.entry @e(%x: f16[%n, 32, 64]) { fly.launch @k(%x) grid 1 block 256 }
"""


def seconds(steps):
    """Of the processor, which other work on the machine changes little."""
    times = []
    for _ in range(2):
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        opt(
            SOURCE,
            f"--fly-specialize=chip=gfx942 define=STEPS={steps}",
            "--emit-bytecode",
            "--mlir-disable-threading",
            "-o",
            "/dev/null",
        )
        times.append(resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before)
    return min(times)


small, large = seconds(60), seconds(600)
assert large < 15 * small, (small, large)
