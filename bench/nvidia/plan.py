"""What is measured, and what a measurement gives. This file needs no PyTorch."""

import itertools
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

LIBRARY = Path(__file__).resolve().parents[2] / "kernels"


@dataclass(frozen=True)
class Kernel:
    # Fly's files in the library, with the same arguments, and the share of the yardstick to reach.
    sources: dict[str, float]
    sizes: tuple[str, ...]
    dry_size: str
    # Sweeps of the first source for those sizes, unless others are asked for. Triton has its own.
    tuning: tuple[str, ...] = ()


KERNELS = {
    # Rows x columns. The yardstick is the copy bandwidth.
    "rmsnorm": Kernel({"norm/rmsnorm.mlir": 0.85}, ("32768x4096",), "4x512", ("TEAM=128",)),
    "softmax": Kernel({"norm/softmax.mlir": 0.85}, ("32768x4096",), "4x512", ("TEAM=64,128",)),
    "silu_mul": Kernel(
        {"pointwise/activation.mlir": 0.85},
        ("32768x4096",),
        "4x512",
        ("RUN/TEAM/TILES=4/256/4,4/224/5,2/256/4,8/512/1",),
    ),
    "quant": Kernel({"quant/quantize_rows.mlir": 0.85}, ("32768x4096",), "4x512", ("TEAM=128",)),
    # Tokens x query heads x key heads x head size.
    "rope": Kernel(
        {"rope/rope_cache.mlir": 0.85},
        ("32768x32x8x128",),
        "16x16x8x32",
        ("GROUPED/RUN/THREADS=true/8/32,true/4/32,false/4/256,false/4/512",),
    ),
    # M x N x K. The yardstick is cuBLAS.
    "gemm": Kernel(
        {"gemm/gemm.mlir": 0.6, "gemm/gemm_sm90.mlir": 0.9},
        ("4096x4096x4096", "8192x8192x8192"),
        "256x256x128",
    ),
}


@dataclass(frozen=True)
class Variant:
    """One of Fly's sources, with the parameters that differ from its defaults."""

    source: Path
    target_share: float
    parameters: dict[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return " ".join(["Fly", self.source.stem, *map("=".join, self.parameters.items())])


@dataclass(frozen=True)
class Job:
    kernel: str
    size: tuple[int, ...]
    variants: list[Variant]

    @property
    def name(self) -> str:
        return f"{self.kernel} {'x'.join(map(str, self.size))}"


Family = Literal["Fly", "Triton", "torch.compile", "cuBLAS", "copy"]


@dataclass
class Result:
    family: Family
    name: str
    failure: str = ""
    error: float = 0  # of the worst element, as a share of what is allowed
    microseconds: list[float] = field(default_factory=list)  # of one call, in each round


@dataclass
class Outcome:
    """All that is known of a job."""

    failure: str = ""
    machine: str = ""
    bytes_moved: int = 0
    operations: int = 0  # if those and not the bytes set its pace
    results: list[Result] = field(default_factory=list)


def read_sweep(text: str) -> tuple[str, list[dict[str, str]]]:
    """`gemm:BM/BN=64/128,128/64` gives "gemm", and two settings of two parameters."""
    if not (match := re.fullmatch(r"([^:]+):([\w/]+)=(.+)", text)):
        raise ValueError(f"a sweep is KERNEL:NAME=VALUE,VALUE..., not '{text}'")
    names = match[2].split("/")
    # A comma in parentheses belongs to a tuple.
    rows = [row.split("/") for row in re.split(r",(?![^(]*\))", match[3])]
    if any(len(row) != len(names) for row in rows):
        raise ValueError(f"each setting of '{text}' needs {len(names)} values")
    return match[1], [dict(zip(names, row, strict=True)) for row in rows]


def _sources(kernel: str, further: list[str]) -> dict[str, Variant]:
    """By what a sweep calls them: the first by the kernel's name, the others by their file's."""
    listed = [Variant(LIBRARY / file, share) for file, share in KERNELS[kernel].sources.items()]
    for name, _, file in (text.partition(":") for text in further):
        if name not in KERNELS or not Path(file).is_file():
            raise ValueError(f"a source is KERNEL:FILE with a file that exists, not {name}:{file}")
        if name == kernel:
            listed.append(Variant(Path(file), listed[0].target_share))
    stems = [variant.source.stem for variant in listed]
    if len(set(stems)) < len(stems):
        raise ValueError(f"two sources of {kernel} have the same name: {', '.join(stems)}")
    return dict(zip([kernel, *stems[1:]], listed, strict=True))


def _swept(base: Variant, axes: list[list[dict[str, str]]]) -> list[Variant]:
    points = itertools.product(*axes) if axes else ()
    merged = ({name: value for part in point for name, value in part.items()} for point in points)
    swept = (Variant(base.source, base.target_share, each) for each in merged)
    return list({variant.name: variant for variant in (base, *swept)}.values())


def make_jobs(chosen: list[str], further: list[str], sweeps: list[str], is_dry: bool) -> list[Job]:
    axes, jobs, keys = [read_sweep(text) for text in sweeps], [], set()
    for name, _, given in (text.partition(":") for text in chosen or KERNELS):
        if name not in KERNELS:
            raise ValueError(f"there is no kernel '{name}', only {', '.join(KERNELS)}")
        kernel, variants = KERNELS[name], []
        for key, base in _sources(name, further).items():
            asked = [axis for owner, axis in axes if owner == key]
            usual = () if key != name or given or is_dry else kernel.tuning
            variants += _swept(base, asked or [read_sweep(f"{key}:{text}")[1] for text in usual])
            keys.add(key)
        if given and not re.fullmatch(re.sub(r"\d+", r"[1-9]\\d*", kernel.dry_size), given):
            raise ValueError(f"a size of {name} is like {kernel.sizes[0]}, not '{given}'")
        for size in [given] if given else [kernel.dry_size] if is_dry else kernel.sizes:
            jobs.append(Job(name, tuple(map(int, size.split("x"))), variants))
    if unknown := [owner for owner, _ in axes if owner not in keys]:
        raise ValueError(f"cannot sweep '{unknown[0]}': this run has {', '.join(sorted(keys))}")
    return jobs
