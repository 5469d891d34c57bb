"""The 99 tasks of AMD's public kernel-translation suite, by the operator that each asks for.

t/ marks a task whose source is a PyTorch model. a/, s/ and g/ mark Triton kernels from AITER,
SGLang and generative-recommenders.
"""

import re
from dataclasses import dataclass

from fly.task.chips import CDNA
from fly.task.gates import EXACT, QUANTISED, Gate, close, near_peak

_OPERATORS = """
GEMM: dense, batched [matrix]
    t/hgemm t/batched_gemm_bf16 a/gemm_a16w16 a/batched_gemm_bf16
GEMM: row and column scales [matrix]
    t/gemm_a8w8 t/gemm_a8w8_per_token_scale t/gemm_a8w8_bpreshuffle t/batched_gemm_a8w8
    a/gemm_a8w8 a/batched_gemm_a8w8
GEMM: f32 block scales [matrix]
    t/gemm_a8w8_blockscale t/gemm_a16w8_blockscale a/gemm_a8w8_blockscale a/gemm_a16w8_blockscale
GEMM: MX scales [matrix]
    t/gemm_a4w4 t/gemm_afp4wfp4 t/gemm_a16wfp4 t/gemm_a8wfp4 t/gemm_afp8wfp8 a/gemm_afp8wfp8
GEMM: with activation [matrix]
    a/ff_a16w16 g/swiglu
GEMM: jagged [matrix]
    t/jagged_dense_bmm g/jagged_dense_bmm_broadcast_add
Pointwise: activation [rows]
    t/silu_and_mul t/gelu_and_mul t/gelu_tanh_and_mul t/swiglu_and_mul t/gelu_fast
    a/fused_silu_mul a/fused_clamp_act_mul
Pointwise: jagged add [rows]
    g/jagged_dense_broadcast_add
Pointwise: expert combine [rows]
    s/experts_combine
Norm: RMS, L2 [rows]
    t/rmsnorm2d t/fused_add_rmsnorm a/rmsnorm a/fused_add_rmsnorm s/fused_dual_residual_rmsnorm
    s/gdn_l2norm_fwd
Norm: layer, gated [rows]
    t/layernorm2d t/layernorm2d_with_add a/layernorm g/layer_norm s/fused_norm_gate
Norm: softmax [rows]
    a/softmax
Quantise: per row or group [rows]
    t/per_token_fp8_quant t/per_token_i8_quant t/per_1x128_fp8_quant t/smoothquant
Quantise: per tensor [rows]
    t/per_tensor_fp8_quant a/dynamic_quant_fp8
Quantise: fused [rows]
    t/rmsnorm2d_dynamicquant t/rmsnorm2d_smoothquant t/silu_and_mul_quant
Quantise: MX, per 32 [memory]
    t/dynamic_mxfp8_quant t/quant_mxfp4 a/dynamic_mxfp8_quant s/dsv4_fp4_indexer
RoPE: rotary [memory]
    t/rope_fwd t/rope_thd_fwd t/rope_2d_fwd a/rope_fwd s/triton_mrope_fused
RoPE: norm then rotary [memory]
    t/qk_norm_rope_quant
Attention: prefill [matrix]
    a/mha s/prefill_attention
Attention: paged [matrix]
    a/unified_attention s/decode_attention s/extend_attention
Attention: latent (MLA) [matrix]
    a/mla a/unified_attention_sparse_mla
Attention: quantised (Sage) [matrix]
    a/fav3_sage a/fav3_sage_mxfp4
Attention: merge [memory]
    s/merge_state
Attention: indexer logits [matrix]
    a/fp8_mqa_logits
MoE: top-k routing [other]
    t/moe_topk_softmax t/moe_topk_sigmoid t/moe_topk_softplus t/moe_biased_grouped_topk
MoE: router [matrix]
    a/moe_routing_sigmoid_top1 s/fused_moe_router
MoE: sorting [other]
    t/moe_sorting
MoE: expert GEMM [matrix]
    a/moe_fused_gemm t/moe_2stage_generic s/sglang_fused_moe
MoE: quantised block [matrix]
    t/fmoe_fp8_blockscale_g1u1 t/fmoe_g1u1_tkw1 t/moe t/moe_a8w4 t/moe_swiglu
Linear attention: gates [memory]
    s/fused_gdn_gating
Linear attention: chunk scan [memory]
    s/chunk_local_cumsum
Linear attention: chunk products [matrix]
    s/chunk_scaled_dot_kkt_fwd s/wy_fast
Linear attention: chunk state [matrix]
    s/gdn_chunk_fwd_h
Linear attention: chunk output [matrix]
    s/gdn_chunk_fwd_o
Linear attention: decode step [memory]
    s/gdn_fused_recurrent_decode s/lightning_attn
Linear attention: SSD chunk state [matrix]
    s/ssd_chunk_state
"""

# These quantise groups of 128 columns, so their rows are whole vectors.
_WHOLE_GROUPS = ("t/per_1x128_fp8_quant", "t/silu_and_mul_quant")
_NEED_MX = (
    "t/gemm_a4w4", "t/gemm_afp4wfp4", "t/gemm_a16wfp4", "t/gemm_a8wfp4", "t/gemm_afp8wfp8",
    "a/gemm_afp8wfp8", "t/quant_mxfp4", "a/fav3_sage_mxfp4", "t/moe", "t/moe_a8w4", "t/moe_swiglu",
)  # fmt: skip
_OWN_GATES = {
    "t/moe_sorting": EXACT,
    "a/rope_fwd": close(0.1),
    "a/gemm_a16w8_blockscale": close(0.1),
    "a/dynamic_quant_fp8": close(0.1),
    "s/gdn_chunk_fwd_h": close(0.01, outliers=0.05),
    "a/fav3_sage": near_peak(0.05),
    "a/fav3_sage_mxfp4": near_peak(0.25),
}


@dataclass(frozen=True)
class PublicTask:
    operator: str
    multiplies_matrices: bool
    is_bound_by_memory: bool
    takes_any_row_length: bool
    targets: tuple[str, ...]  # that it must run on
    gate: Gate


def _targets(name: str, kind: str) -> tuple[str, ...]:
    cdna = ("gfx950",) if name in _NEED_MX else CDNA
    return cdna if kind == "matrix" else (*cdna, "gfx1201")


def _gate(name: str, operator: str) -> Gate:
    usual = near_peak(0.01) if name.startswith("t/") else close(0.01)
    return _OWN_GATES.get(name, QUANTISED if operator.startswith("Quantise") else usual)


PUBLIC_TASKS = {
    name: PublicTask(
        operator,
        multiplies_matrices=kind == "matrix",
        is_bound_by_memory=kind in ("memory", "rows"),
        takes_any_row_length=kind == "rows" and name not in _WHOLE_GROUPS,
        targets=_targets(name, kind),
        gate=_gate(name, operator),
    )
    for operator, kind, names in re.findall(r"(?m)^(\S.*) \[(\w+)\]\n((?: .*\n)+)", _OPERATORS)
    for name in names.split()
}
