"""Forward attention with score and mask mods."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from flex_reference import (
    CAUSAL,
    NO_MASK,
    NO_SCORE_MOD,
    Attention,
    Mod,
    Place,
    alibi,
    document,
    logits,
    prefix_lm,
    soft_cap,
    window,
    without_last_keys,
)

from fly.task import (
    CDNA,
    Array,
    DType,
    Kernel,
    Task,
    Trial,
    bf16,
    exactly,
    f16,
    f32,
    i32,
    rounded,
    roundoff,
    wide,
)

# The meanings of own_mods.mlir.
OWN_CAUSAL = replace(CAUSAL, text="@own_causal")
OWN_PREFIX = Mod("@own_prefix", lambda at: (at.distance >= 0) | (at.kv < at.extra[0][at.b]))
OWN_DOCUMENT = replace(CAUSAL & document(0), text="@own_document")
OWN_ALIBI = replace(alibi(0), text="@own_alibi")
OWN_SOFT_CAP = replace(soft_cap(5.0), text="@own_soft_cap")
SINKS = Mod(
    "@sinks_and_window",
    lambda at: (at.distance >= 0) & ((at.kv < 4) | (at.distance < 40 * (at.h + 1))),
)
SCATTERED = Mod("@scattered", lambda at: ((at.q * 7) ^ (at.kv + at.b)) % 5 < 2)
BIAS = Mod("@add_bias", lambda s, at: s + wide(at.extra[0])[at.b, at.h, at.q, at.kv])
TYPED_BIAS = replace(BIAS, text="@typed_bias")
ARITH_WINDOW = replace(window(256), text="(@plain_mask, @arith_window)")
ARITH_QUADRATIC = Mod(
    "(@plain_score, @arith_quadratic)", lambda s, at: s - (at.q - at.kv) ** 2 / 4096
)


def extra_argument(t: Trial, kind: str, batch: int, heads: int, queries: int, keys: int) -> Array:
    if kind == "head_slopes":
        return t.uniform(heads, f32, 0.01, 0.25)
    if kind == "prefix_lengths":
        return t.integers(batch, i32, keys // 2, keys - 1)
    if kind == "biases":
        # Many models hide keys with a bias like this one, whose rounding errors are huge.
        is_hidden = (np.arange(keys) + 40 * np.arange(queries)[:, None]) % keys > 60
        hidden = is_hidden * t.uniform((queries, 1), f32, -1e12, -1e9)
        return rounded(t.normal((batch, heads, queries, keys), f32, 2) + hidden, f32)
    # Documents of 250 keys. The first sequence numbers them in order, and the others do not.
    ids = (np.arange(keys) + t.integers((batch, 1), i32, 0, 249)) // 250
    ids[1:] = t.distinct(keys + 1, i32, 10 * keys + 1)[ids[1:]]
    return np.asarray(ids, i32)


@dataclass
class Flex:
    """One build of the kernel, and the check of a call."""

    t: Trial
    dtype: DType = bf16
    d: int = 128
    mask: Mod = NO_MASK
    score: Mod = NO_SCORE_MOD
    extra: Sequence[str] = ()
    top_left: bool = False
    scale: float = 0.0
    lse: bool = True
    page: int = 0
    splits: int = 1
    waves: int = 8
    log2_span: int = 0

    def __post_init__(self) -> None:
        self.kernel: Kernel = self.t.compile(
            "own_mods.mlir",
            T=self.dtype,
            D=self.d,
            MASK_MOD=self.mask.text,
            SCORE_MOD=self.score.text,
            EXTRA=tuple(f"@{kind}" for kind in self.extra),
            TOP_LEFT=self.top_left,
            LSE=self.lse,
            PAGE=self.page,
            SPLITS=self.splits,
            WAVES=self.waves,
            **({"SCALE": self.scale} if self.scale else {}),
            **({"LOG2_SPAN": self.log2_span} if self.log2_span else {}),
        )
        self.kernel.limit(bank_conflicts=0, assumed_bank_conflicts=0, agprs=0)
        self.tile = 64 if self.t.target == "gfx950" else 32

    def inputs(self, sq: int, skv: int, batch: int, heads: tuple[int, int]) -> list[Array]:
        shapes = [(batch, sq, heads[0], self.d)] + 2 * [(batch, skv, heads[1], self.d)]
        return [self.t.normal(shape, self.dtype) for shape in shapes]

    def paged(self, k: Array, v: Array, lengths: Sequence[int]) -> list[Array]:
        """Shuffled pages. What lies past a context is NaN, and its table entries lead nowhere."""
        batch, most = len(k), -(-k.shape[1] // self.page)
        table = self.t.distinct((batch, most), i32, batch * most + 3)
        caches = [self.t.output((batch * most + 3, self.page, *k.shape[2:]), k.dtype) for _ in "kv"]
        for b, length in enumerate(lengths):
            pages, rows = np.divmod(np.arange(length), self.page)
            for cache, data in zip(caches, (k, v), strict=True):
                cache[table[b, pages], rows] = data[b, :length]
            table[b, -(-length // self.page) :] = 1 << 28
        return [*caches, table, np.array(lengths, i32)]

    def check(self, q: Array, k: Array, v: Array, lengths: Sequence[int] = ()) -> Array:
        """Calls the kernel and checks all that it writes. Returns the output."""
        t, (batch, sq, heads, d) = self.t, q.shape
        cache = self.paged(k, v, lengths) if self.page else [k, v]
        keys = cache[2].shape[1] * self.page if self.page else k.shape[1]
        extra = [extra_argument(t, kind, batch, heads, sq, keys) for kind in self.extra]
        o = t.output(q.shape, self.dtype)
        lse = t.output((batch, heads, sq), f32) if self.lse else None
        split_shapes = [(self.splits, batch, heads, sq, n) for n in (d, 2) if self.splits > 1]
        splits = [t.output(shape, f32) for shape in split_shapes]
        self.kernel(o, lse, *splits, q, *cache, *extra)

        whole, last_rows, parts = [], [], []
        for b, h in np.ndindex(batch, heads):
            length, g = lengths[b] if lengths else k.shape[1], h // (heads // k.shape[2])
            shift = 0 if self.top_left else length - sq
            at = Place(b, h, np.arange(sq)[:, None], np.arange(length)[None], shift, extra)
            x = logits(
                q[b, :, h], k[b, :length, g], self.scale or d**-0.5, self.score, self.mask, at
            )
            self.visible = np.isfinite(x)
            values = v[b, :length, g]
            whole.append(Attention.of(x, values))
            last_rows.append(Attention.of(without_last_keys(x[-32:], self.tile), values).output)
            share = self.tile * -(-length // (self.tile * self.splits))
            cuts = [slice(p * share, (p + 1) * share) for p in range(self.splits) if splits]
            parts.append([Attention.of(x[:, cut], values[cut]) for cut in cuts])

        def joined(each: Sequence[Attention], field: str) -> Array:
            shape = (batch, heads, sq) if field == "lse" else (batch, heads, sq, d)
            return np.array([getattr(head, field) for head in each]).reshape(shape)

        u = roundoff(self.dtype)
        output, spread = joined(whole, "output"), joined(whole, "spread")
        early = output.copy()
        early[:, :, -32:] = np.reshape(last_rows, early[:, :, -32:].shape)
        t.expect(o.swapaxes(1, 2), output, 4 * u * spread, row_l2=2 * u, without_last_tile=early)
        if lse is not None:
            t.expect(lse, joined(whole, "lse"), 1e-3)
        for p, part in enumerate(zip(*parts, strict=True)):
            t.expect(splits[0][p], joined(part, "output"), 4 * u * joined(part, "spread"))
            base = wide(t.ignore(splits[1], at=(p, ..., 0))[p, ..., 0])
            total = np.exp(joined(part, "lse") - np.log(2) * np.where(base == -np.inf, 0, base))
            t.expect(splits[1][p, ..., 1], total, 1e-3 * total)
        return o


def attention(
    t: Trial,
    *shapes: tuple[int, int],
    batch: int = 1,
    heads: tuple[int, int] = (2, 1),
    gains: Sequence[tuple[int, int]] = ((1, 1), (4, 1)),
    **options: Any,
) -> None:
    """For each (Sq, Skv), with Q and K times each of the gains."""
    flex = Flex(t, **options)
    for sq, skv in shapes:
        for q_gain, k_gain in gains:
            q, k, v = flex.inputs(sq, skv, batch, heads)
            flex.check(rounded(wide(q) * q_gain, q.dtype), rounded(wide(k) * k_gain, k.dtype), v)


def paged(t: Trial, sq: int, lengths: Sequence[int], **options: Any) -> None:
    flex = Flex(t, **options)
    for gain in (1, 4):
        q, k, v = flex.inputs(sq, max(lengths), len(lengths), (4, 2))
        flex.check(rounded(wide(q) * gain, q.dtype), k, v, lengths)


def low_scores(t: Trial) -> None:
    """All scores lie near -300, where a finite stand-in for -inf would win."""
    flex = Flex(t, mask=CAUSAL)
    q, k, v = flex.inputs(70, 200, 1, (1, 1))
    q[..., 0], k[..., 0] = 58, -58
    flex.check(q, k, v)


def main_loop(t: Trial, dtype: DType = bf16) -> None:
    """The dense loop's instructions. test/Kernels/Flex checks their order."""
    flex = Flex(t, dtype, lse=False)
    q, k, v = flex.inputs(256, 320, 1, (1, 1))
    o = flex.check(q, k, v)
    flex.kernel.limit(occupancy=exactly(2), matrix_flops=exactly(4 * 256 * 320 * 128), lds_writes=0)
    flex.kernel.limit_traffic(q, o, narrow=0)
    for operand in (k, v):
        flex.kernel.limit_array(operand, global_bytes_read=exactly(operand.nbytes))
    flex.kernel.limit_loop(matrix=exactly(32), lds_writes=0, global_loads=0, barriers=4, scalar=26)
    if t.target == "gfx950":
        # The vector instructions include those of a rescale.
        flex.kernel.limit_loop(lds_reads=48, loads_to_lds=exactly(4), vector_alu=200, waits=2)
        flex.kernel.limit_traffic(k, v, narrow=0)


def skipping(t: Trial, s: int, share: float = 1, **options: Any) -> None:
    """Just the tiles with a visible key are loaded and computed: at most this share of all."""
    flex = Flex(t, **options)
    q, k, v = flex.inputs(s, s, 1, (1, 1))
    flex.check(q, k, v)
    tiles = flex.visible.reshape(s // 256, 256, -1, flex.tile).any(axis=(1, 3))
    keys = int(tiles.sum()) * flex.tile
    flex.kernel.limit(matrix_flops=exactly(4 * 256 * keys * flex.d))
    flex.kernel.limit(matrix_flops=share * 4 * s * s * flex.d)
    for operand in (k, v):
        flex.kernel.limit_array(operand, global_bytes_read=exactly(2 * keys * flex.d))


task = Task().only(*CDNA, because="it is built on MFMA and on loads straight to LDS")
SLOPES, IDS = ("head_slopes",), ("document_ids",)
ONE_GAIN = ((1, 1),)

task.case(main_loop)
for share, mask in ((0.58, CAUSAL), (0.28, window(256))):
    task.case(skipping, 2048, share, mask=mask).only(
        "gfx950", because="--full runs these masks on both"
    )
task.case(skipping, 768, mask=OWN_CAUSAL, d=64)
task.case(skipping, 768, mask=ARITH_WINDOW, d=64)
task.case(skipping, 768, mask=document(0), extra=IDS)
task.case(skipping, 768, mask=SINKS, d=64)
task.case(skipping, 2048, 0.58, mask=OWN_CAUSAL).full()
task.case(skipping, 2048, 0.28, mask=ARITH_WINDOW).full()
task.case(skipping, 1024, mask=OWN_DOCUMENT, extra=IDS).full()

# The mods.
task.case(attention, (100, 333), (270, 90), mask=CAUSAL, top_left=True, dtype=f16)
task.case(attention, (70, 130), mask=window(0), d=64)
task.case(attention, (260, 700), (90, 60), batch=2, mask=document(0), extra=IDS)
task.case(attention, (40, 300), batch=2, mask=OWN_PREFIX, extra=("prefix_lengths",), d=64).full()
task.case(attention, (33, 4500), heads=(2, 2), mask=SINKS, d=64).named("holes, and two plans")
task.case(attention, (50, 131), batch=2, mask=SCATTERED, score=ARITH_QUADRATIC)
task.case(attention, (45, 203), batch=2, score=BIAS, extra=("biases",), dtype=f16).full()
task.case(attention, (45, 203), batch=2, score=TYPED_BIAS, extra=("biases",), dtype=f16)
task.case(attention, (64, 150), score=OWN_SOFT_CAP, scale=0.3, d=64).full()
task.case(attention, (64, 150), score=OWN_ALIBI, extra=SLOPES, mask=window(9) | prefix_lm(3)).full()
task.case(
    attention,
    (130, 400),
    heads=(3, 3),
    score=soft_cap(5.0).then(alibi(1)),
    mask=window(97) & document(0),
    extra=IDS + SLOPES,
).named("all kinds of ready mod")

# Pages and splits, with contexts and parts that are empty.
task.case(paged, 40, (0, 1, 64, 65, 300), page=64, mask=CAUSAL)
task.case(paged, 3, (17, 0, 250), page=16, splits=3, dtype=f16, d=64)
task.case(attention, (300, 400), (5, 70), splits=4, mask=window(33), gains=((4, 1),))
task.case(attention, (5, 0), (0, 5), gains=ONE_GAIN).named("no keys, and no queries")
task.case(attention, (20, 450), heads=(3, 3), gains=((4, 1),), log2_span=16).named("many buffers")

# Faults that other flex kernels have had. Every case checks for races, conflicts and spills, and
# for Q times 4.
LENGTHS = [(33, keys) for keys in (1, 32, 33, 64, 96, 128, 129, 160, 192, 256, 257, 320)]
for name, case in {
    "missing wait": task.case(attention, (9, 130), batch=4, heads=(8, 2), gains=ONE_GAIN),
    "slot reuse": task.case(attention, (256, 512), heads=(1, 1)),
    "odd tile counts, and pipeline ends": task.case(attention, *LENGTHS, heads=(1, 1)),
    "-inf in rows without keys": task.case(attention, (600, 70), heads=(1, 1), mask=CAUSAL),
    "units": task.case(attention, (90, 200), score=alibi(0), extra=SLOPES, mask=CAUSAL),
    "mask skipping": task.case(attention, (300, 411), heads=(1, 1), mask=CAUSAL),
    "swizzle direction, and operand width": task.case(attention, (40, 200), d=64),
    "over-read": task.case(attention, (1, 1), (257, 63), batch=2, gains=ONE_GAIN),
    "approximation": task.case(attention, (64, 200), gains=((4, 1), (4, 2))),
    "fragment rank": task.case(attention, (150, 200), waves=2, d=64, mask=CAUSAL),
    "code motion": task.case(main_loop, f16),
    "registers": task.case(attention, (8, 4200), heads=(1, 1), gains=ONE_GAIN),
    "lazy rescale": task.case(attention, (64, 640), gains=((1, 32),)),
    "prefix range": task.case(attention, (600, 600), heads=(1, 1), mask=prefix_lm(400)),
    "finite sentinels": task.case(low_scores),
}.items():
    case.named(name)

task.case(attention, (8, 8), heads=(3, 2)).refused("a multiple of the KV heads")
task.case(attention, d=96).refused("D must be 64 or 128")
task.case(attention, dtype=f32).refused("T must be bf16 or f16")
task.case(attention, page=12).refused("PAGE must be a multiple of 64 / WAVES")
task.case(attention, scale=-1.0).refused("SCALE must be positive")

for dtype in (bf16, f16):
    for d in (64, 128):
        task.case(attention, (256, 32), (512, 1024), dtype=dtype, d=d).full()
        task.case(attention, (70, 640), gains=((1, 32),), dtype=dtype, d=d).full()
    task.case(paged, 260, (700, 31), page=32, dtype=dtype, mask=CAUSAL, waves=4).full()
for heads in ((8, 1), (8, 2), (32, 8)):
    task.case(attention, (256, 256), heads=heads, mask=CAUSAL, gains=ONE_GAIN).full()
for width in (16, 33, 97, 512):
    task.case(attention, (512, 512), mask=window(width)).full()
task.case(paged, 70, (4400, 9), page=128, splits=2, mask=SINKS, top_left=True).full()
task.case(paged, 70, (500, 90), page=8, mask=document(0), extra=IDS, lse=False).full()
task.case(attention, (3, 9000), splits=70, lse=False).full()

for name, mask, share in (("dense", NO_MASK, 1), ("causal", CAUSAL, 0.5)):
    case = task.case(attention, (8192, 8192), heads=(32, 8), mask=mask, gains=ONE_GAIN)
    case.named(f"8192 tokens, 32 heads, {name}").timed(flops=share * 4 * 32 * 8192**2 * 128)
