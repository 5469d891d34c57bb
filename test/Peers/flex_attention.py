# RUN: env PYTHONPATH=%root/python:%inputs FLY_LIBRARY=%build/lib/libFly.so \
# RUN:   %root/build/env/torch/bin/python %s %root
"""Flex attention agrees with PyTorch's own flex_attention, which runs on the CPU in f64."""

import sys
import warnings
from pathlib import Path

import torch
from flytest import run_all
from torch.nn.attention.flex_attention import AuxRequest, create_block_mask, flex_attention

import fly

FLEX = Path(sys.argv[1], "kernels/attention/flex")
BATCH, HEADS, KV_HEADS, QUERIES, KEYS = 2, 4, 2, 150, 330
SHIFT = KEYS - QUERIES

warnings.filterwarnings("ignore", "flex_attention called without torch.compile")
torch.manual_seed(0)
torch.set_num_threads(1)
SLOPES = torch.tensor([0.25, 0.0625, 0.125, 0.01])
IDS = (torch.rand(BATCH, KEYS) < 0.02).cumsum(1).int()


def compare(score_mod=None, mask_mod=None, extra=(), dtype=torch.bfloat16, d=128, **parameters):
    q = (3 * torch.randn(BATCH, QUERIES, HEADS, d)).to(dtype)
    k, v = torch.randn(2, BATCH, KEYS, KV_HEADS, d).to(dtype)
    blocks = mask_mod and create_block_mask(mask_mod, BATCH, HEADS, QUERIES, KEYS, device="cpu")

    def theirs(values):
        # PyTorch puts the head before the sequence.
        inputs = (x.double().transpose(1, 2) for x in (q, k, values))
        output, aux = flex_attention(
            *inputs, score_mod, blocks, enable_gqa=True, return_aux=AuxRequest(lse=True)
        )
        return output.transpose(1, 2), aux.lse

    (expected, expected_lse), (spread, _) = theirs(v), theirs(v.abs())
    name, u = ("bf16", 2**-8) if dtype == torch.bfloat16 else ("f16", 2**-11)
    for chip in ("gfx942", "gfx950"):
        files = FLEX / "flex.mlir", FLEX / "own_mods.mlir"
        device = fly.Device.simulator(chip)
        ours = fly.compile(*files, target=chip, device=device, T=name, D=d, LSE=True, **parameters)
        o, lse = torch.full_like(q, torch.nan), torch.full((BATCH, HEADS, QUERIES), torch.nan)
        ours(o, lse, q, k, v, *extra)
        assert ((o - expected).abs() <= 4 * u * spread + 2**-24).all(), chip
        torch.testing.assert_close(lse.double(), expected_lse.double(), rtol=0, atol=1e-3)


def test_dense():
    compare()


def test_causal_as_pytorch_aligns_it():
    compare(mask_mod=lambda b, h, q, kv: q >= kv, MASK_MOD="@causal", TOP_LEFT=True, d=64)


def test_window_and_alibi():
    compare(
        lambda score, b, h, q, kv: score + SLOPES[h] * (kv - q - SHIFT),
        lambda b, h, q, kv: (kv <= q + SHIFT) & (q + SHIFT - kv <= 97),
        [SLOPES],
        SCORE_MOD="(@alibi, 0)",
        MASK_MOD="(@window, 97)",
        EXTRA="(@head_slopes,)",
    )


def test_prefix_documents_and_soft_cap():
    compare(
        lambda score, b, h, q, kv: 4 * torch.tanh(score / 4),
        lambda b, h, q, kv: ((kv <= q + SHIFT) | (kv < 260)) & (IDS[b, q + SHIFT] == IDS[b, kv]),
        [IDS],
        dtype=torch.float16,
        SCORE_MOD="(@soft_cap, 4)",
        MASK_MOD="(@and_masks, (@prefix_lm, 260), (@document, 0))",
        EXTRA="(@document_ids,)",
    )


def test_plain_functions():
    compare(
        lambda score, b, h, q, kv: score - (q - kv) ** 2 / 4096,
        lambda b, h, q, kv: (kv <= q) & (q - kv <= 256),
        SCORE_MOD="(@plain_score, @arith_quadratic)",
        MASK_MOD="(@plain_mask, @arith_window)",
    )


def test_rows_without_keys():
    compare(
        mask_mod=lambda b, h, q, kv: (kv <= q + SHIFT) & (q + SHIFT - kv <= -1),
        MASK_MOD="(@window, -1)",
    )


run_all(globals())
