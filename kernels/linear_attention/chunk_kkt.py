"""The products of keys within each chunk, decayed and strictly lower triangular."""

import numpy as np
from chunked import CHUNK, WHY_CDNA, by_chunk, decay, expect_by_token, limit_code, running_gates
from numpy.typing import DTypeLike
from product_reference import Sums

from fly.task import CDNA, Task, Trial, bf16, f16, f32


def kkt(
    t: Trial,
    batch: int,
    tokens: int,
    heads: tuple[int, int],
    k: int = 128,
    dtype: DTypeLike = bf16,
    beta_type: DTypeLike = bf16,
    gated: bool = True,
) -> None:
    key_heads, h = heads
    keys = t.normal((batch, tokens, key_heads, k), dtype)
    beta = t.uniform((batch, tokens, h), beta_type, 0, 1)
    gamma = running_gates(t, (batch, tokens, h))
    a = t.output((batch, tokens, h, CHUNK), f32)
    kernel = t.compile(T=dtype, HEADS=h, KEY_HEADS=key_heads, K=k, BETA=beta_type, GATED=gated)
    kernel(a, keys, beta, gamma if gated else None)

    gammas = by_chunk(gamma, h) * gated
    decayed, error = decay(gammas - gammas.swapaxes(3, 4))
    gains = by_chunk(beta, h) * np.tri(CHUNK, k=-1)
    products = Sums.of(by_chunk(keys, h), by_chunk(keys, h))
    expect_by_token(t, a, products.times(Sums(gains * decayed, gains * error, gains * decayed)))
    limit_code(kernel, a, keys)
    kernel.limit_array(keys, global_bytes_read=keys.nbytes * h // key_heads)


task = Task().only(*CDNA, because=WHY_CDNA)
task.case(kkt, 2, 100, (2, 4)).covers("s/chunk_scaled_dot_kkt_fwd")
task.case(kkt, 1, 64, (3, 3), k=64, dtype=f16, beta_type=f32, gated=False)
task.case(kkt, 1, 64, (2, 3)).refused("HEADS must be a multiple of KEY_HEADS")
task.case(kkt, 1, 64, (2, 2), k=96).refused("head sizes must be multiples of 64")
task.case(kkt, 1, 1000, (4, 8)).covers("s/chunk_scaled_dot_kkt_fwd").full()
task.case(kkt, 3, 65, (1, 3), k=192).full()
task.case(kkt, 2, 8192, (16, 32)).timed()
