"""y += a * x. Run it with `fly-check examples/saxpy.py`."""

from fly.task import Task, Trial, f32, roundoff, wide


def saxpy(t: Trial, n: int) -> None:
    x, y = t.normal(n, f32), t.normal(n, f32)
    reference = wide(y) + 0.75 * wide(x)
    kernel = t.compile()
    kernel(0.75, x, y)
    t.expect(y, reference, roundoff(f32) * abs(reference))
    kernel.limit_array(x, global_bytes_read=x.nbytes)


def unequal_lengths(t: Trial) -> None:
    t.compile()(0.75, t.normal(5, f32), t.normal(6, f32))


task = Task()
task.case(saxpy, n=0)
task.case(saxpy, n=1000)
task.case(saxpy, n=1_000_001).full()
task.case(unequal_lengths).refused("must have the same length")
