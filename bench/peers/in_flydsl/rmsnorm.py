"""RMSNorm, with a row in the registers of a block of 256 threads."""

import flydsl.compiler as flyc
import flydsl.expr as fx

from peers.in_flydsl.common import (
    BF16,
    F32,
    Value,
    buffer,
    load_run,
    rocdl,
    shared,
    store_run,
    view,
)
from peers.problems import ROW

THREADS = 256


def runs(row: Value) -> list[Value]:
    mine = buffer(row, ROW) + fx.thread_idx.x * 8
    return [mine + first for first in range(0, ROW, 8 * THREADS)]


def wave_sum(x: Value) -> Value:
    """In the last lane, by DPP alone: rotations within rows of 16, then two broadcasts."""
    for control in 0x121, 0x122, 0x124, 0x128, 0x142, 0x143:
        zero = F32(0).ir_value()
        x = x + F32(rocdl.update_dpp(fx.T.f32, zero, x.ir_value(), control, 15, 15, True))
    return x


def program(chip: str) -> Value:
    @flyc.kernel
    def rmsnorm(y: fx.Pointer, x: fx.Pointer, w: fx.Pointer, eps: fx.Float32) -> None:
        first = fx.Int64(fx.block_idx.x) * ROW
        values = [load_run(run).to(F32) for run in runs(x + first)]
        weights = [load_run(run) for run in runs(w)]
        rocdl.sched_barrier(0)
        with fx.fastmath(fx.FastMathFlags.contract):
            squares = [run[i] * run[i] for run in values for i in fx.range_constexpr(8)]
            total = wave_sum(sum(squares[1:], squares[0]))
        totals = view(shared(F32, THREADS // 64, fx.SharedAllocator()), THREADS // 64, 1)
        if fx.thread_idx.x & 63 == 63:
            totals[fx.thread_idx.x >> 6] = total
        fx.barrier()
        mean = totals.load().reduce(fx.ReductionOp.ADD) * (1 / ROW) + eps
        scale = F32(rocdl.rsq(fx.T.f32, mean.ir_value()))
        outputs = runs(y + first)
        for i in fx.range_constexpr(len(outputs)):
            store_run(outputs[i], (values[i] * scale * weights[i].to(F32)).to(BF16))

    @flyc.jit
    def launch(
        y: fx.Pointer, x: fx.Pointer, w: fx.Pointer, eps: fx.Float32, rows: fx.Int32
    ) -> None:
        rmsnorm(y, x, w, eps).launch(grid=(rows, 1, 1), block=(THREADS, 1, 1))

    return launch
