// Sage attention: 16-bit attention that is computed on Q and a centred K in int8 or MX fp4, and on
// V in fp8. The arguments between `o` and `q` receive those quantised operands.
fly.import "sage/attend.mlir"

fly.param @T = bf16
fly.param @D = 128
// The query heads of a KV head.
fly.param @GROUP = 1
// i8 has a scale for each 128 queries and each 64 keys. f4E2M1FN has one for each 32 values of a
// row, after a Hadamard rotation.
fly.param @CODE = i8
// Whether a query sees only the keys up to its own. The last query lines up with the last key.
fly.param @CAUSAL = false

fly.entry @sage_attention(
    %o: @T[i64(%b), %queries, @GROUP * %kv_heads, @D],
    %q_codes: @CODE[%b, @GROUP * %kv_heads, @BLOCK_QUERIES * %q_blocks, @D],
    %q_scales: if @IS_MX then f8E8M0FNU[%b, @GROUP * %kv_heads, @BLOCK_QUERIES * %q_blocks, @D / 32]
               else f32[%b, @GROUP * %kv_heads, %q_blocks],
    %k_codes: @CODE[%b, %kv_heads, @TILE * %tiles, @D],
    %k_scales: if @IS_MX then f8E8M0FNU[%b, %kv_heads, @TILE * %tiles, @D / 32]
               else f32[%b, %kv_heads, %tiles],
    %k_means: f32[%b, %kv_heads, @D],
    %v_codes: @FP8[%b, %kv_heads, %tiles, @D, @TILE],
    %v_scales: f32[%b, %kv_heads, @D],
    %q: @T[%b, %queries, @GROUP * %kv_heads, @D],
    %k: @T[%b, %keys, %kv_heads, @D],
    %v: @T[%b, %keys, %kv_heads, @D],
    %scale: f32) {
  fly.assert @IS_CDNA, "Sage attention is for gfx942 and gfx950"
  fly.assert @T == bf16 or @T == f16, "T must be bf16 or f16"
  fly.assert @CODE == i8 or @IS_MX, "CODE must be i8 or f4E2M1FN"
  fly.assert not @IS_MX or @target == "gfx950", "MX fp4 needs gfx950"
  fly.assert @D == 128 or @D == 64 and not @IS_MX, "D must be 128, or with i8 also 64"
  fly.assert %q_blocks == ceil_div(%queries, @BLOCK_QUERIES) and %tiles == ceil_div(%keys, @TILE),
             "the codes must have the queries rounded up to 128, and the keys to 64"
  %heads = fly.let @GROUP * %kv_heads
  fly.launch @measure_columns(%k_means, %v_scales, %k, %v) grid (@D / 64, %kv_heads, %b) block 512
  fly.launch @quantise_rows(%q_codes, %q_scales, %q, (), @BLOCK_QUERIES)
    grid (%q_blocks, %heads, %b) block @BLOCK_QUERIES * @D / 32
  fly.launch @quantise_rows(%k_codes, %k_scales, %k, %k_means, @TILE)
    grid (%tiles, %kv_heads, %b) block @TILE * @D / 32
  fly.launch @quantise_values(%v_codes, %v_scales, %v)
    grid (%tiles, %kv_heads, %b) block @TILE * @D / 128
  fly.launch @attend_block(%o, %q_codes, %q_scales, %k_codes, %k_scales, %v_codes, %v_scales, %keys,
                           %scale)
    grid (%heads, %q_blocks, %b) block @THREADS waves_per_eu 2
}
