// The rotation of RoPE, on tensors of (token, head, d). A lane's share of a head is two runs that
// hold both elements of each pair: lanes exchange nothing, and a head may take any number of them.
// The importing file defines ROTARY_DIM, TRAILING, PAIRING and RUN.
fly.import "common/ids.mlir"
fly.import "common/tensors.mlir"

fly.param @THREADS = 256

// The longest run, up to `%widest`, that cuts a head and its rotated slice into whole shares.
fly.func @longest_run(%d, %widest) {
  fly.assert %d > 0 and %d mod 2 == 0 and @ROTARY_DIM > 0 and @ROTARY_DIM mod 2 == 0 and
             @ROTARY_DIM <= %d, "the rotated slice must be even, not empty, and within the head"
  fly.return if (%d or @ROTARY_DIM) mod (2 * %widest) == 0 then %widest
             else @longest_run(%d, %widest / 2)
}

fly.func @lanes_per_head(%x) { fly.return @extent(%x, 2) / (2 * @RUN) }

// Threads are dealt over (lane, head, token) without gaps, so that few heads still fill a wave.
// In the last block, the token may lie past the end.
fly.func @my_place(%block, %lanes, %heads) {
  %thread = fly.let %block * @THREADS + @thread_id()
  fly.return (%thread mod %lanes, %thread / %lanes mod %heads, %thread / (%lanes * %heads))
}

fly.func @blocks_for(%x, %lanes) {
  fly.return ceil_div(%lanes * @extent(%x, 1) * @extent(%x, 0), @THREADS)
}

// From (which of two, pair) to a place among `%width`. NeoX pairs the halves, GPT-J neighbours.
fly.func @pairing(%width) {
  fly.assert @PAIRING == "neox" or @PAIRING == "gptj", "PAIRING must be neox or gptj"
  fly.return (2, %width / 2):(if @PAIRING == "neox" then (%width / 2, 1) else (1, 2))
}

// The first lanes hold the rotated slice, and the others the rest of the head.
fly.func @is_rotating(%lane, %d) {
  fly.return %d == @ROTARY_DIM or %lane < @ROTARY_DIM / (2 * @RUN)
}

// One of a lane's two runs. In the rotated slice, runs pair up as elements do.
fly.func @my_run(%head, %lane, %which) {
  %runs, %rotated = fly.let (size(%head) / @RUN, @ROTARY_DIM / @RUN)
  %first = fly.let if @TRAILING then %runs - %rotated else 0
  %run = fly.let if @is_rotating(%lane, size(%head)) then %first + @pairing(%rotated)[%which, %lane]
                 else (%first + 2 * %lane + %which) mod %runs
  fly.return logical_divide(%head, @RUN:1)[*, %run]
}

fly.func @load_share(%head, %lane) {
  %share = fly.let registers(type_of(%head), (@RUN, 2))
  fly.for %which = 0 to 2 unroll {
    fly.set %share[*, %which] = @my_run(%head, %lane, %which)
  }
  fly.return %share
}

fly.func @store_share(%head, %lane, %share) {
  fly.for %which = 0 to 2 unroll {
    fly.set @my_run(%head, %lane, %which) = %share[*, %which]
  }
}

// A rotating lane's part of a table's row, which has an entry for each element or for each pair.
fly.func @table_share(%row, %lane) {
  fly.assert size(%row) == @ROTARY_DIM or 2 * size(%row) == @ROTARY_DIM,
             "TABLE_WIDTH must be the rotated width, or half of it"
  fly.return if size(%row) == @ROTARY_DIM then @load_share(%row, %lane)
             else logical_divide(%row, @RUN:1)[*, %lane]
}

// The usual `%cos_sin`, once its first three arguments are bound.
fly.func @look_up(%cos, %sin, %positions, %lane, %head, %token) {
  %position = fly.let %positions[%token]
  fly.return (@table_share(%cos[%position, *], %lane), @table_share(%sin[%position, *], %lane))
}

// Either kind of share, in f32 and as (which of two, pair).
fly.func @as_pairs(%share) {
  %layout = fly.let if size(%share) == @RUN then (2, @RUN):(0, 1) else @pairing(2 * @RUN)
  fly.return make_view(get_iter(f32(%share)), %layout)
}

// A share of a head of size `%d`, rotated in f32. `%cos_sin(lane, head, token)` gives table shares.
fly.func @rotated(%share, %d, %place, %cos_sin) {
  %result = fly.var f32(%share)
  %lane, %head, %token = fly.let %place
  fly.if @is_rotating(%lane, %d) {
    %cos, %sin = fly.let %cos_sin(%lane, %head, %token)
    %z, %c, %s = fly.let (@as_pairs(%share), @as_pairs(%cos), @as_pairs(%sin))
    %pairs = fly.let make_view(get_iter(%result), @pairing(2 * @RUN))
    fly.set %pairs[0, *] = %z[0, *] * %c[0, *] - %z[1, *] * %s[0, *]
    fly.set %pairs[1, *] = %z[1, *] * %c[1, *] + %z[0, *] * %s[1, *]
  }
  fly.return %result
}

// Rotates one share of `%x` into `%y`, and returns it as stored.
fly.func @rotate_share(%y, %x, %place, %cos_sin) {
  %lane, %head, %token = fly.let %place
  %share = fly.let @load_share(%x[%token, %head, *], %lane)
  %stored = fly.let type_of(%y)(@rotated(%share, @extent(%x, 2), %place, %cos_sin))
  fly.do @store_share(%y[%token, %head, *], %lane, %stored)
  fly.return %stored
}

// One of the `@rotation_blocks(%x)` blocks that rotate all of `%x` into `%y`.
fly.func @rotate_block(%y, %x, %block, %cos_sin) {
  %place = fly.let @my_place(%block, @lanes_per_head(%x), @extent(%x, 1))
  fly.if %place[2] < @extent(%x, 0) {
    fly.do @rotate_share(%y, %x, %place, %cos_sin)
  }
}

fly.func @rotation_blocks(%x) { fly.return @blocks_for(%x, @lanes_per_head(%x)) }

fly.kernel @rotate_heads(%y, %x, %cos_sin) { fly.do @rotate_block(%y, %x, @block_id(0), %cos_sin) }
