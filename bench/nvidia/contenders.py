"""The ways to compute a workload, and how each is checked and timed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from plan import Result, Variant
from torch import Tensor
from workloads import Workload

import fly

Call = Callable[[], Sequence[Tensor]]  # queues the work, and gives its outputs

# What an element may be off by, as a share of itself and a sixteenth of the typical element: a step
# of bf16, just over half a step of fp8, and some roundings of f32.
TOLERANCES = {torch.bfloat16: 2**-7, torch.float8_e4m3fn: 1.01 * 2**-4, torch.float32: 1e-6}


@dataclass
class Contender:
    result: Result
    build: Callable[[], Call]
    reference: Sequence[Tensor]


def _writing(outputs: Sequence[Tensor], launch: Callable[[], object]) -> Call:
    def call() -> Sequence[Tensor]:
        launch()
        return outputs

    return call


def build_fly(work: Workload, variant: Variant, device: fly.Device) -> Call:
    module = fly.Module([variant.source], {**work.fly_parameters, **variant.parameters})
    entry = fly.Program(module, device).entry()
    stream = 0 if device.is_simulator else torch.cuda.current_stream().cuda_stream
    # Exported once, as an export may order streams. The workload keeps the tensors alive.
    arguments = entry.read(work.fly_arguments, stream, [])
    return _writing(work.outputs, partial(entry, *arguments, stream=stream))


def in_triton(work: Workload, reference: Sequence[Tensor]) -> Iterator[Contender]:
    for setting, launch in work.triton_launches.items():
        build = partial(_writing, work.outputs, launch)
        yield Contender(Result("Triton", f"Triton {setting}"), build, reference)


def build_compiled(work: Workload, mode: str) -> Call:
    """It allocates its outputs, which in a graph costs nothing."""
    options = {"mode": mode} if work.inputs[0].is_cuda else {"backend": "aot_eager"}
    compiled = torch.compile(work.formula, fullgraph=True, dynamic=False, **options)
    return partial(compiled, torch.float32, *work.outputs, *work.inputs)


def cublas(work: Workload, reference: Sequence[Tensor]) -> Contender:
    call = partial(work.formula, torch.bfloat16, *work.outputs, *work.inputs)
    return Contender(Result("cuBLAS", "cuBLAS"), lambda: call, reference)


def copies(bytes_moved: int) -> Iterator[Contender]:
    """They read and write as many bytes as the workload. The faster one is the yardstick."""
    x = torch.randn(bytes_moved // 8)
    y = torch.empty_like(x)
    ways = {"memcpy": partial(y.copy_, x), "a kernel": partial(torch.mul, x, 1, out=y)}
    for name, launch in ways.items():
        yield Contender(Result("copy", f"copy by {name}"), partial(_writing, [y], launch), [x])


class Recording:
    """Several calls in a CUDA graph, which replays them without Python. On the host, one call."""

    def __init__(self, call: Call, calls: int) -> None:
        self._call, self.calls = call, calls
        self.outputs = call()
        self.replay: Callable[[], object] = call
        if self.outputs[0].is_cuda:
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
                for _ in range(calls):
                    self.outputs = call()
            self.replay = graph.replay

    def error(self, reference: Sequence[Tensor]) -> float:
        """That of the worst element after a replay, as a share of what is allowed; or NaN."""
        for output in self.outputs:
            output.view(-1).view(torch.uint8).fill_(0xFF)  # NaN in each type
        written = self.replay() or self.outputs
        assert isinstance(written, Sequence)
        worst = []
        for output, exact in zip(written, reference, strict=True):
            allowed = TOLERANCES[output.dtype] * (exact.abs() + exact.square().mean().sqrt() / 16)
            worst.append(((output.float() - exact).abs() / allowed).max())
        return float(torch.stack(worst).max())


def time_in_turns(recordings: Sequence[Recording], rounds: int) -> list[list[float]]:
    """The microseconds of each one's call in each round. The GPU never waits for the host."""
    warmups, count, marks = 2, len(recordings), []
    for turn in range(-warmups, rounds):
        for i in ((turn + offset) % count for offset in range(count)):
            start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
            start.record()
            recordings[i].replay()
            end.record()
            marks.append((i, start, end))
    torch.cuda.synchronize()
    times: list[list[float]] = [[] for _ in recordings]
    for i, start, end in marks[warmups * count :]:
        times[i].append(1000 * start.elapsed_time(end) / recordings[i].calls)
    return times
