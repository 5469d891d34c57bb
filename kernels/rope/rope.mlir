// Rotary position embedding of each head of x, by the token's index in its sequence. Sequences are
// the columns of a batch, or packed end to end; cosines and sines come from tables or from angles.
fly.import "common/math.mlir"
fly.import "common/search.mlir"
fly.import "rotation.mlir"

fly.param @T = bf16
fly.param @HEADS = 8
fly.param @D = 128
fly.param @ROTARY_DIM = @D
fly.param @TRAILING = false
fly.param @PAIRING = "neox"
fly.param @TABLE = @T
fly.param @TABLE_WIDTH = @ROTARY_DIM / 2
fly.param @FROM_ANGLES = false
fly.param @PACKED = false

fly.param @RUN = @longest_run(@D, 8)

// The angle is reduced in turns. 1 / 2pi comes in two parts, and the product's rounding error is
// recovered, so that a large angle loses nothing.
fly.func @cos_and_sin(%angles) {
  %high, %low = fly.let (0.15915493667125702, 6.4206383266e-9)
  %whole = fly.let @round(%angles * %high)
  %turns = fly.let @fma(%angles, %low, @fma(%angles, %high, -%whole))
  fly.return (@cos_of_turns(%turns), @sin_of_turns(%turns))
}

fly.func @sequence_start(%offsets, %token) {
  fly.return %offsets[@segments_of(%offsets, size(%offsets) - 1, @filled(i32, 1, %token))[0]]
}

fly.func @by_index(%cos, %sin, %angles, %offsets, %batch, %lane, %head, %token) {
  %position = fly.let if @PACKED then %token - @sequence_start(%offsets, %token)
                      else %token / %batch
  fly.return if @FROM_ANGLES then @cos_and_sin(@table_share(%angles[%position, *], %lane))
             else (@table_share(%cos[%position, *], %lane), @table_share(%sin[%position, *], %lane))
}

fly.func @by_token(%x) { fly.return if @PACKED then %x else group(select(%x, (1, 0, 2, 3)), 0, 2) }

fly.entry @rope(
    %y: if @PACKED then @T[(%tokens, @HEADS, @D):(8 * %y_pitch, @D, 1)]
        else @T[(%length, %batch, @HEADS, @D):(8 * %y_pitch, 8 * %y_batch_pitch, @D, 1)],
    %x: if @PACKED then @T[(%tokens, @HEADS, @D):(8 * %x_pitch, @D, 1)]
        else @T[(%length, %batch, @HEADS, @D):(8 * %x_pitch, 8 * %x_batch_pitch, @D, 1)],
    %cos: if @FROM_ANGLES then () else @TABLE[%max_position, @TABLE_WIDTH],
    %sin: if @FROM_ANGLES then () else @TABLE[%max_position, @TABLE_WIDTH],
    %angles: if @FROM_ANGLES then @TABLE[%max_position, @TABLE_WIDTH] else (),
    %offsets: if @PACKED then i32[%sequences + 1] else () align 4) {
  fly.assert if @PACKED then %sequences > 0 or %tokens == 0 else true, "tokens need a sequence"
  fly.assert @PACKED or %length <= %max_position, "the table must have a row for each position"
  %cos_sin = fly.let (@by_index, %cos, %sin, %angles, %offsets, if @PACKED then 1 else %batch)
  fly.launch @rotate_heads(@by_token(%y), @by_token(%x), %cos_sin)
      grid @rotation_blocks(@by_token(%x)) block @THREADS
}
