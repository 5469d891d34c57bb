"""MX scales into groups of 32 rows."""

from formats import shuffled_scales

from fly.task import Task, Trial, e8m0, u8


def shuffle(t: Trial, rows: int, k: int, multiple: int = 32) -> None:
    scales = t.integers((rows, k // 32), u8, 0, 254).view(e8m0)
    reference = shuffled_scales(scales, multiple)
    shuffled = t.output(reference.shape, e8m0)
    kernel = t.compile()
    kernel(shuffled, scales)
    t.expect(shuffled.view(u8), reference.view(u8))
    kernel.limit_traffic(shuffled, scales, narrow=1)


def too_few_rows(t: Trial) -> None:
    t.compile()(t.output((32, 4), e8m0), t.output((33, 4), e8m0))


task = Task().only("gfx1250", because="the layout is that of the gfx1250 GEMM")
task.case(shuffle, rows=64, k=128)
task.case(shuffle, rows=33, k=1152)
task.case(shuffle, rows=1, k=256, multiple=128)
task.case(too_few_rows).refused("shuffled has fewer rows than scales")
task.case(shuffle, rows=1000, k=7168).full()
task.case(shuffle, rows=65536, k=7168).timed()
