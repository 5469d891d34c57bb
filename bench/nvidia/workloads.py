"""Each kernel's tensors, and its formula in PyTorch."""

from collections.abc import Callable
from dataclasses import dataclass, field

import in_triton_sm90 as in_triton
import torch
from torch import Tensor, bfloat16

EPS, LARGEST_FP8, CACHE_BLOCK, POSITIONS = 1e-6, 448, 16, 8192


@dataclass
class Workload:
    outputs: tuple[Tensor, ...]
    inputs: tuple[Tensor, ...]
    # Takes the type to compute in, the outputs and the inputs. It gives tensors of the outputs'
    # types, and is free to make new ones.
    formula: Callable[..., tuple[Tensor, ...]]
    fly_parameters: dict[str, int]
    fly_arguments: tuple[object, ...]
    triton_launches: in_triton.Launches = field(default_factory=dict)
    operations: int = 0

    def reference(self) -> list[Tensor]:
        exact = (torch.empty_like(output, dtype=torch.float64) for output in self.outputs)
        return [each.float() for each in self.formula(torch.float64, *exact, *self.inputs)]


def _normal(*shape: int) -> Tensor:
    return torch.randn(shape, dtype=bfloat16)


def _empty(*shape: int, dtype: torch.dtype = bfloat16) -> Tensor:
    return torch.empty(shape, dtype=dtype)


def rmsnorm(m: int, n: int) -> Workload:
    def formula(wide: torch.dtype, y: Tensor, x: Tensor, w: Tensor) -> tuple[Tensor]:
        x = x.to(wide)
        return ((x * torch.rsqrt((x * x).mean(1, keepdim=True) + EPS) * w).to(y.dtype),)

    # Rows of different scales show a sum that is taken from the wrong one.
    y, x, w = _empty(m, n), _normal(m, n) * _normal(m, 1).exp(), _normal(n)
    launches = in_triton.row_launches(in_triton.rmsnorm, m, n, y, x, w, EPS)
    return Workload((y,), (x, w), formula, {"N": n}, (y, x, w, EPS), launches)


def softmax(m: int, n: int) -> Workload:
    def formula(wide: torch.dtype, y: Tensor, x: Tensor) -> tuple[Tensor]:
        return (torch.softmax(x.to(wide), 1).to(y.dtype),)

    y, x = _empty(m, n), _normal(m, n)
    launches = in_triton.row_launches(in_triton.softmax, m, n, y, x)
    return Workload((y,), (x,), formula, {"N": n}, (y, x), launches)


def silu_mul(m: int, n: int) -> Workload:
    def formula(wide: torch.dtype, y: Tensor, x: Tensor) -> tuple[Tensor]:
        gate, up = x.to(wide).chunk(2, 1)
        return ((torch.nn.functional.silu(gate) * up).to(y.dtype),)

    y, x = _empty(m, n), _normal(m, 2 * n)
    launches = in_triton.row_launches(in_triton.silu_mul, m, n, y, x)
    return Workload((y,), (x,), formula, {"N": n}, (y, x), launches)


def quant(m: int, n: int) -> Workload:
    def formula(wide: torch.dtype, q: Tensor, _: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
        largest = x.to(wide).abs().amax(1, keepdim=True)
        scales = torch.where(largest == 0, 1.0, largest / LARGEST_FP8)
        return (x.to(wide) * scales.reciprocal()).to(q.dtype), scales

    outputs = _empty(m, n, dtype=torch.float8_e4m3fn), _empty(m, 1, dtype=torch.float32)
    x = _normal(m, n)
    launches = in_triton.row_launches(in_triton.quant, m, n, *outputs, x)
    return Workload(outputs, (x,), formula, {"N": n}, (*outputs, x), launches)


def _rope_formula(wide: torch.dtype, *tensors: Tensor) -> tuple[Tensor, ...]:
    _, _, k_cache, v_cache, q, k, v, cosines, sines, positions, slots = tensors
    cos, sin = cosines[positions].unsqueeze(1).to(wide), sines[positions].unsqueeze(1).to(wide)

    def rotated(x: Tensor) -> Tensor:
        left, right = x.to(wide).chunk(2, 2)
        halves = left * cos - right * sin, right * cos + left * sin
        return torch.cat([half.to(k_cache.dtype) for half in halves], 2)

    k_out = rotated(k)
    k_cache[slots], v_cache[slots] = k_out, v.to(v_cache.dtype)
    return rotated(q), k_out, k_cache, v_cache


def rope(tokens: int, q_heads: int, kv_heads: int, d: int) -> Workload:
    """The tokens fill the cache, in a random order."""
    if tokens % CACHE_BLOCK:
        raise ValueError(f"the tokens must fill blocks of {CACHE_BLOCK}")
    q, k, v = (_normal(tokens, heads, d) for heads in (q_heads, kv_heads, kv_heads))
    outputs = tuple(torch.empty_like(each) for each in (q, k, k, v))
    angles = torch.rand(POSITIONS, d // 2) * 2 * torch.pi
    positions, slots = torch.randint(POSITIONS, (tokens,)).int(), torch.randperm(tokens).int()
    inputs = q, k, v, angles.cos().to(bfloat16), angles.sin().to(bfloat16), positions, slots
    pages = (cache.view(-1, CACHE_BLOCK, kv_heads, d) for cache in outputs[2:])
    parameters = {"Q_HEADS": q_heads, "KV_HEADS": kv_heads, "D": d, "BLOCK_SIZE": CACHE_BLOCK}
    launches = in_triton.rope_launches((tokens, q_heads, kv_heads, d), *outputs, *inputs)
    arguments = (*outputs[:2], *pages, *inputs)
    return Workload(outputs, inputs, _rope_formula, parameters, arguments, launches)


def gemm(m: int, n: int, k: int) -> Workload:
    def formula(wide: torch.dtype, c: Tensor, a: Tensor, b: Tensor) -> tuple[Tensor]:
        return (torch.mm(a.to(wide), b.to(wide).T, out=c),)

    c, a, b = _empty(m, n), _normal(m, k), _normal(n, k)
    return Workload((c,), (a, b), formula, {"N": n, "K": k}, (c, a, b), operations=2 * m * n * k)
