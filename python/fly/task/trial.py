"""One run of one case on one target: its data, its kernels and its checks."""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn, TypeAlias

import ml_dtypes
import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from fly.dtypes import Array, DType, bits, rounded, unpack, wide
from fly.errors import Error
from fly.module import expression
from fly.task.bench import Bench, compiled
from fly.task.compare import Expectation
from fly.task.failures import Failure, Refusal, Skip, Stage, located, misuse, task_line
from fly.task.kernel import Kernel
from fly.task.memory import Ledger, poison
from fly.task.public import PUBLIC_TASKS
from fly.task.pytorch import Model, run_model

Shape: TypeAlias = int | Sequence[int]

# What the assertion in a kernel from `fly-check --new` says.
SKELETON = "the kernel is still a skeleton"


def _sizes(shape: Shape) -> tuple[int, ...]:
    return tuple(shape) if isinstance(shape, Sequence) else (shape,)


class Trial:
    """Any NumPy array can be an argument. What no `expect` or `ignore` names must not change."""

    def __init__(self, bench: Bench, seed: Sequence[int], public_tasks: Sequence[str] = ()) -> None:
        self.target = bench.device.target
        self.wave_size = 64 if self.target.startswith("gfx9") else 32
        is_fnuz = self.target == "gfx942"
        self.fp8: DType = np.dtype(
            ml_dtypes.float8_e4m3fnuz if is_fnuz else ml_dtypes.float8_e4m3fn
        )
        self.rng = np.random.default_rng(seed)

        # What fly-check reads afterwards.
        self.kernels: list[Kernel] = []
        self.files: set[Path] = set()
        self.ledger = Ledger()
        self.checks = 0
        self.checks_a_reduction = False
        self.worst = 0.0  # the largest share of a bound that an error used
        self.missed_gates: dict[str, str] = {}  # by public task, the first output that missed

        self._bench = bench
        self._public_tasks = public_tasks
        self._has_public_reference = False
        self._serials = itertools.count()

    def _random(self, shape: Shape, draw: Callable[[tuple[int, ...]], Array]) -> Array:
        sizes, period = _sizes(shape), self._bench.period
        return draw(sizes) if math.prod(sizes) <= period else np.resize(draw((int(period),)), sizes)

    def normal(self, shape: Shape, dtype: DTypeLike, scale: ArrayLike = 1.0) -> Array:
        """N(0, 1) times `scale`, rounded to the type."""
        draw, scales = self.rng.standard_normal, np.asarray(scale)
        if scales.ndim:
            return rounded(self._random(shape, draw) * scales, dtype)
        return self._random(shape, lambda sizes: rounded(draw(sizes) * scales, dtype))

    def uniform(self, shape: Shape, dtype: DTypeLike, low: float, high: float) -> Array:
        return self._random(shape, lambda sizes: rounded(self.rng.uniform(low, high, sizes), dtype))

    def integers(self, shape: Shape, dtype: DTypeLike, low: int, high: int) -> Array:
        """Whole numbers from `low` to `high`, both included, in any type."""
        draw = functools.partial(self.rng.integers, low, high, endpoint=True)
        return self._random(shape, lambda sizes: rounded(draw(sizes), dtype))

    def distinct(self, shape: Shape, dtype: DTypeLike, below: int) -> Array:
        """Shuffled indices, no two alike."""
        if math.prod(_sizes(shape)) > below:
            raise misuse(f"there are not {math.prod(_sizes(shape))} indices below {below}")
        return rounded(self.rng.choice(below, _sizes(shape), replace=False), dtype)

    def output(self, shape: Shape, dtype: DTypeLike) -> Array:
        """An array of poison."""
        return poison(_sizes(shape), np.dtype(dtype), next(self._serials))

    def padded(self, data: Array, shape: Shape) -> Array:
        """The same data, as the leading corner of a larger array of poison."""
        sizes = _sizes(shape)
        if len(sizes) != data.ndim or any(np.less(sizes, data.shape)):
            raise misuse(f"an array of the shape {data.shape} does not fit in {sizes}")
        view = self.output(sizes, data.dtype)[tuple(map(slice, data.shape))]
        view[...] = data
        return view

    def model(self, file: str, **sizes: object) -> Model:
        """Runs the PyTorch `Model` in a file beside the task. `sizes` replace its globals."""
        self.files.add(self._bench.folder / file)
        return run_model(self._bench.folder / file, int(self.rng.integers(2**63)), sizes)

    def compile(self, *later_files: str, entry: object = "", **parameters: object) -> Kernel:
        """The task's source, then files beside the task that replace some of its functions.

        `entry` is a name. It is typed loosely so that mypy takes `**` of any dict of parameters.
        """
        bench = self._bench
        files = (bench.source, *(bench.folder / file for file in later_files))
        texts = tuple((name, expression(value)) for name, value in parameters.items())
        self.files.update(files)
        stage: Stage = "compile" if all(file.is_file() for file in files) else "source"
        try:
            program = compiled(bench.device, files, texts)
            stage = "entry"
            found = program.entry(str(entry or bench.entry))
        except Error as error:
            if SKELETON in str(error):
                raise Skip(SKELETON) from None
            raise Refusal(stage, f"{error}\n{task_line()}: note: compiled here") from None
        self.kernels.append(Kernel(found, bench, self.ledger))
        return self.kernels[-1]

    def expect(
        self,
        output: Array,
        reference: ArrayLike,
        bound: ArrayLike | None = None,
        *,
        at: Any = ...,
        codes: int = 0,
        row_l2: float | None = None,
        without_last_tile: ArrayLike | None = None,
        packed: DTypeLike | None = None,
    ) -> None:
        """Checks every element of `output[at]`, where `output` is an argument or a view of one.

        With a `bound`, |output - reference| may be that plus the smallest subnormal. Without one,
        it must be within `codes` values of the rounded reference; and if the reference has the
        output's type, the same bits. `row_l2` limits the relative L2 error along the last dimension
        too. `without_last_tile` is what a reduction that stops early would give, which must fail.
        `packed` is the type of fewer than 8 bits that an output of bytes holds.
        """
        buffer = self.ledger.find(output)
        got = np.asarray(output[at])
        got = got if packed is None else unpack(got, packed)
        expectation = Expectation(got, reference, bound, codes, row_l2)
        miss = expectation.measure(got)

        def label(place: tuple[int, ...]) -> str:
            stored = place if packed is None else (*place[:-1], place[-1] * bits(packed) // 8)
            flat = np.arange(output.size).reshape(output.shape)[at][stored]
            index = tuple(map(int, np.unravel_index(flat, output.shape)))
            part = "" if packed is None else f" (element {place[-1]})"
            is_changed = buffer.over(buffer.changed, output)[index]
            return f"{list(index)}{part}{'' if is_changed else ', still as it was,'}"

        if miss.worst > 1:
            problem = expectation.explain(got, miss, label)
            raise Failure("correctness", located(f"in {buffer.name}, {problem}"))
        if self._bench.is_optimized:
            expectation.check_stand_ins(buffer.name, without_last_tile)
            if not self._has_public_reference:
                self._apply_gates(buffer.name, got, expectation.exact)
        buffer.mark(buffer.checked, output, at)
        self.checks += 1
        self.checks_a_reduction |= without_last_tile is not None
        self.worst = max(self.worst, miss.worst)

    def _apply_gates(self, name: str, got: Array, reference: Array) -> None:
        for public in self._public_tasks:
            if not PUBLIC_TASKS[public].gate.admits(got, reference):
                self.missed_gates.setdefault(public, name)

    def public_reference(self, output: Array, reference: ArrayLike) -> None:
        """What the public tasks compare with, if that is not what `expect` is given.

        Their gates then apply to these pairs alone.
        """
        if np.shape(reference) != output.shape:
            shapes = f"{np.shape(reference)}, but the output has {output.shape}"
            raise misuse(f"the reference has the shape {shapes}")
        if not self._has_public_reference:
            self.missed_gates.clear()
        self._has_public_reference = True
        self._apply_gates(self.ledger.find(output).name, output, wide(reference))

    def ignore(self, array: Array, at: Any = ...) -> Array:
        """Lets kernels leave anything in `array[at]`, as in scratch memory. Returns the array."""
        buffer = self.ledger.enter(array)
        buffer.mark(buffer.ignored, array, at)
        return array

    def skip(self, reason: str) -> NoReturn:
        raise Skip(reason)
