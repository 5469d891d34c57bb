"""Triton, with no GPU. The options are the best that a search found: see docs/performance.md."""

import functools
import math
import os
from typing import Any

import triton
from triton.backends.compiler import GPUTarget

from measuring import timed
from peers import in_triton
from peers.compilers import Built, scratch
from peers.problems import GEMM_K, GEMM_N, JOBS, KV_HEADS, Q_HEADS, ROW, D

os.environ.update(
    TRITON_ALWAYS_COMPILE="1",
    TRITON_CACHE_DIR=str(scratch() / "triton"),
    TRITON_DISABLE_LINE_INFO="1",
)

GEMM: dict[str, object] = {"N": GEMM_N, "K": GEMM_K, "matrix_instr_nonkdim": 16}
ATTENTION = {"D": D, "matrix_instr_nonkdim": 32, "UNIT": math.log2(math.e) / math.sqrt(D)}
ROPE: dict[str, object] = {"Q_HEADS": Q_HEADS, "KV_HEADS": KV_HEADS, "D": D}
# The kernel's constants, which are in capitals, the compiler's options, and its AMD knobs.
SETTINGS: dict[tuple[str, str], dict[str, object]] = {
    ("gemm", "gfx942"): {**GEMM, "use_block_pingpong": True},
    ("gemm", "gfx950"): GEMM,
    ("attention", "gfx942"): {
        **ATTENTION,
        "KEYS": 32,
        "BY_BITS": True,
        "num_stages": 4,
        "kpack": 2,
    },
    ("attention", "gfx950"): {**ATTENTION, "KEYS": 64, "BY_BITS": False},
    ("rope", "gfx942"): ROPE,
    ("rope", "gfx950"): ROPE,
    ("rmsnorm", "gfx942"): {"ROW": ROW},
    ("rmsnorm", "gfx950"): {"ROW": ROW},
}


def version() -> str:
    return str(triton.__version__)


@functools.cache
def _signature(job: str) -> tuple[dict[str, str], dict[tuple[int], object]]:
    """What Triton's launcher would find: aligned tensors of under 2 GiB, and arbitrary sizes."""
    problem = JOBS[job].problem(True)
    types = {
        name: "*i32" if array.itemsize == 4 else "*bf16" for name, array in problem.arrays.items()
    }
    hints: dict[tuple[int], object] = {
        (i,): [["tt.divisibility", 16], ["tt.pointer_range", 32]] for i in range(len(types))
    }
    types |= {name: "i32" if isinstance(n, int) else "fp32" for name, n in problem.numbers.items()}
    return types, hints


def _compile(job: str, chip: str) -> Any:
    settings, (types, hints) = SETTINGS[job, chip], _signature(job)
    constants = {name: value for name, value in settings.items() if name.isupper()}
    # Subnormal f32 may be flushed, as Fly's kernels do in exp2 and rsqrt.
    options: dict[str, object] = {"num_warps": JOBS[job].threads // 64, "allow_flush_denorm": True}
    with triton.knobs.amd.scope():
        for name, value in settings.items():
            if name.startswith("use_"):
                setattr(triton.knobs.amd, name, value)
            elif name not in constants:
                options[name] = value
        signature = types | dict.fromkeys(constants, "constexpr")
        source = triton.compiler.ASTSource(getattr(in_triton, job), signature, constants, hints)
        return triton.compile(source, target=GPUTarget("hip", chip, 64), options=options)


def compile_time(job: str, chip: str) -> float:
    return timed(lambda: _compile(job, chip))


def build(job: str, chip: str) -> Built:
    compiled, source = _compile(job, chip), scratch() / f"triton-{job}-{chip}.ll"
    source.write_text(compiled.asm["llir"])
    # Triton adds two pointers to scratch memory, which these kernels do not use.
    return Built(compiled.asm["amdgcn"], source, compiled.metadata.shared, ("i8[1]", "i8[1]"))
