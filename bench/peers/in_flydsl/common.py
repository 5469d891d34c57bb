"""What the FlyDSL kernels share."""

from typing import Any, TypeAlias

import flydsl.expr as fx

# A traced value, a tensor or a layout. FlyDSL has no type stubs.
Value: TypeAlias = Any

BF16, F32, I32 = fx.BFloat16, fx.Float32, fx.Int32
rocdl = fx.rocdl


def view(pointer: Value, shape: Value, stride: Value) -> Value:
    return fx.make_view(pointer, fx.make_layout(shape, stride))


def shared(dtype: Value, count: int, allocator: Value) -> Value:
    """Each call gives a variable of its own, which LLVM can tell from the others."""
    return allocator.allocate(fx.Array[dtype, count, 16]).peek().ptr


def wave_id() -> Value:
    return I32(rocdl.readfirstlane(fx.T.i32, fx.thread_idx.x >> 6))


def buffer(pointer: Value, elements: Value) -> Value:
    """Of 16-bit elements. Past those, reads give 0 and writes are dropped."""
    return rocdl.make_buffer_ptr(pointer, num_records_bytes=2 * elements)


def load_run(pointer: Value) -> Value:
    """Eight elements from a buffer."""
    run = fx.make_rmem_tensor(8, BF16)
    fx.copy(fx.make_copy_atom(rocdl.BufferCopy128b(), BF16), view(pointer, 8, 1), run)
    return run.load()


def store_run(pointer: Value, values: Value) -> None:
    run = fx.make_rmem_tensor(8, BF16)
    run.store(values)
    fx.copy(fx.make_copy_atom(rocdl.BufferCopy128b(), BF16), run, view(pointer, 8, 1))


def meet() -> None:
    """A barrier that waits for LDS accesses, and leaves loads in flight."""
    rocdl.sched_barrier(0)
    rocdl.s_waitcnt(lgkmcnt=0)
    rocdl.s_barrier()
    rocdl.sched_barrier(0)


def bare_barrier() -> None:
    rocdl.sched_barrier(0)
    rocdl.s_barrier()
    rocdl.sched_barrier(0)
