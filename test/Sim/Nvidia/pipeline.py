# RUN: env PYTHONPATH=%S/../Inputs %python %s
"""A GEMM as Hopper's are written: a cluster of two workgroups that share B by multicast, each with
a producer and two consumers around a ring of stages. Each step of its protocol is needed."""

import re
import subprocess

import numpy as np
from hopper import (
    MAP,
    arrive_at,
    call,
    cluster_sync,
    descriptor,
    expect,
    fragment,
    load_box,
    roles,
    set_up,
    tensor_map,
    wait,
    wgmma,
    when,
)
from simtest import NVIDIA, counts, launch, rng, same

N, STEPS, STAGES = 16, 5, 2
A_BYTES, B_BYTES = 128 * 128, N * 128
STAGE = A_BYTES + B_BYTES
FULL, EMPTY = 0, STAGES
SUMS = "{" + ", ".join(["float"] * (N // 2)) + "}"


def producer(rank, flaw):
    for step in range(STEPS):
        stage, round_ = step % STAGES, step // STAGES
        if flaw != "no wait for room":
            yield wait(EMPTY + stage, 1 - round_ % 2)
        yield expect(FULL + stage, STAGE - (B_BYTES // 2 if flaw == "too few bytes" else 0))
        yield load_box(stage * STAGE, FULL + stage, "%a", [64 * step, 128 * rank])
        half = stage * STAGE + A_BYTES + rank * B_BYTES // 2
        yield load_box(half, FULL + stage, "%b", [64 * step, rank * N // 2], mask=3)


def consumer(rank, half, flaw):
    name, sums = f"{rank}.{half}", "zeroinitializer"
    yield f"%inGroup{name} = and i32 %warp, 3\n%signals{name} = icmp eq i32 %inGroup{name}, 0"
    for step in range(STEPS):
        stage = step % STAGES
        yield wait(FULL + stage, 0 if flaw == "one parity" else step // STAGES % 2)
        yield call("wgmma.fence.sync.aligned")
        for k in range(4):
            starts = stage * STAGE + 32 * k + np.array([half * A_BYTES // 2, A_BYTES])
            a, b = (("i64", descriptor(int(start), 16, 1024, 128)) for start in starts)
            result = f"%d{name}.{step}.{k}"
            yield wgmma(result, sums, f"m64n{N}k16.f32.f16.f16", [a, ", ", b, ", p, 1, 1, 0, 0"])
            sums = result
        yield call("wgmma.commit_group.sync.aligned")
        yield call("wgmma.wait_group.sync.aligned", f"i64 {2 if flaw == 'early release' else 1}")
        targets = [rank, rank] if flaw == "own release only" else [0, 1]
        for target in targets if step else []:
            yield when(f"%signals{name}", arrive_at(target, EMPTY + (step - 1) % STAGES))
    yield call("wgmma.wait_group.sync.aligned", "i64 0")
    yield f"%row{name} = add i32 %lane, {256 * rank}"
    yield f"%to{name} = getelementptr {SUMS}, ptr %c, i32 %row{name}"
    yield f"store {SUMS} {sums}, ptr %to{name}"


def gemm(flaw=None):
    warps = {}
    for rank in range(2):
        warps[9 * rank + 8] = list(producer(rank, flaw))
        for half in range(2):
            first = 9 * rank + 4 * half
            warps[range(first, first + 4)] = list(consumer(rank, half, flaw))
    start = [set_up(*[1] * STAGES, *[4] * STAGES), cluster_sync()]
    end = [] if flaw == "no last barrier" else [cluster_sync()]
    return roles(start, warps, end, f"{MAP} %a, {MAP} %b, ptr %c", '"nvvm.cluster_dim"="2"')


a, b = (rng.integers(-8, 9, (rows, 64 * STEPS - 8)).astype(np.float16) for rows in (250, N))
c = np.zeros((4, 128, N // 2), np.float32)
arguments = [NVIDIA, *tensor_map(a, [128, 64], 128), *tensor_map(b, [N // 2, 64], 128), c]
found = counts(gemm(), *arguments, grid=2, block=288)
product = np.pad(a.astype(np.float64) @ b.T.astype(np.float64), [(0, 6), (0, 0)])
same(c + 0, np.stack([fragment(rows) for rows in np.split(product, 4)]) + 0, "the product")
assert found["global_bytes_read"] == a.nbytes + b.nbytes

command = ["opt", "-mtriple=nvptx64-nvidia-cuda", "-O3", "-S"]
optimised = subprocess.check_output(command, input=gemm(), text=True)
written, c[...] = c.copy(), 0
counts(optimised, *arguments, grid=2, block=288)
same(c, written, "the product after optimisation")

for flaw, message in {
    "no wait for room": "missing wait|LDS race|too many arrivals",
    "too few bytes": "missing wait|uninitialised LDS|deadlock",
    "one parity": "missing wait|LDS race|deadlock",
    "early release": "missing wait",
    "own release only": "missing wait|LDS race",
    "no last barrier": "can end before this arrival",
}.items():
    report = launch(gemm(flaw), *arguments, grid=2, block=288).stderr
    assert re.search(message, report), (flaw, report)
