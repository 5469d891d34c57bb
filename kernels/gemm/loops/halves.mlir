// Square tiles in halves. A step of K has four rounds, each the product of a half of A and a half
// of B, so a half can be refilled while the others are still in use.
fly.import "steps.mlir"

// The halves, in the order in which the rounds first need them.
fly.param @A0 = 0
fly.param @B0 = 1
fly.param @B1 = 2
fly.param @A1 = 3

fly.func @is_of_a(%half) { fly.return %half == @A0 or %half == @A1 }

// With `%a` and `%b` given, this is a `%source(k, half)`.
fly.func @half_of_step(%a, %b, %k, %half) {
  %tile, %skip = fly.let if @is_of_a(%half) then %a(%k) else %b(%k)
  fly.return (logical_divide(%tile, (@extent(%tile, 0) / 2, *))[(*, %half / 2), *], %skip)
}

// Room in LDS for so many halves, as (rows, depth, count).
fly.func @shared_halves(%source, %count) {
  %like = fly.let %source(0, @A0)[0]
  %rows, %depth = fly.let (@extent(%like, 0), @extent(%like, 1))
  fly.assert %rows == @extent(%source(0, @B0)[0], 0) and %rows mod 64 == 0 and
             %depth * bits(type_of(%like)) == 1024,
             "this loop needs BM = BN, in multiples of 128, and a BK of 128 bytes"
  fly.return @swizzled_tiles(type_of(%like), %rows, %depth, %count)
}

// Registers for this thread's part of each of four halves in LDS, and a read of one.
fly.func @half_parts(%mma, %tiles) { fly.return @tuple_of(4, (@half_part, %mma, %tiles)) }
fly.func @half_part(%mma, %tiles, %half) {
  fly.return registers(type_of(%tiles[%half]), get_shape(@part_in_lds(%mma, %tiles, %half)))
}
fly.func @part_in_lds(%mma, %tiles, %half) {
  fly.return (if @is_of_a(%half) then @part_of_a else @part_of_b)(%mma, %tiles[%half])
}
fly.func @read_half(%mma, %parts, %tiles, %half) {
  fly.set %parts[%half] = @part_in_lds(%mma, %tiles, %half)
}

// The rounds take A0 * B0, A0 * B1, A1 * B0 and A1 * B1. This gives one's (sums, A, B).
fly.func @round_of(%sums, %parts, %round) {
  %i, %j = fly.let (%round / 2, %round mod 2)
  %quadrants = fly.let flat_divide(%sums, (4, @extent(%sums, 1) / 2, @extent(%sums, 2) / 2))
  fly.return (%quadrants[*, *, *, 0, %j, %i], %parts[(@A0, @A1)[%i]], %parts[(@B0, @B1)[%j]])
}

// On gfx950: two slots of four halves, which are loaded straight into LDS. This starts the first
// `%count` halves, and gives (slots, load, loads a half). `load(k, slot, n)` starts the nth half,
// counting from the first of step k, whose slot that is.
fly.func @start_ring(%source, %threads, %count) {
  %slots = fly.let @tuple_of(2, (@separate_halves, %source))
  %loads = fly.let size(%slots[0][0]) / (@run_of(type_of(%slots[0][0])) * %threads)
  %load = fly.let (@load_half, %source, %slots, %loads, @wave_id())
  fly.do @tuple_of(%count, append(append(%load, 0), 0))
  fly.return (%slots, %load, %loads)
}

fly.func @separate_halves(%source, %slot) { fly.return @tuple_of(4, (@separate_half, %source)) }
fly.func @separate_half(%source, %half) { fly.return @shared_halves(%source, 1)[*, *, 0] }

// A wave's lanes land side by side, so each asks for the run that belongs there. The swizzle is its
// own inverse.
fly.func @load_half(%source, %slots, %loads, %wave, %k, %slot, %n) {
  %tile = fly.let %slots[(%slot + %n / 4) mod 2][%n mod 4]
  %run, %depth = fly.let (@run_of(type_of(%tile)), @extent(%tile, 1))
  %offset = fly.let composed_get_inner(get_layout(%tile))[@thread_id() * %run]
  %half, %skip = fly.let %source(%k + %n / 4, %n mod 4)
  %runs = fly.let flat_divide(%half, (@extent(%tile, 0) / %loads, %run))
  %to = fly.let make_view(add_offset(get_iter(%tile), %wave * @wave_size * %run),
                          (%run, %loads):(1, size(%tile) / %loads))
  fly.do @copy_skipping(atom("cdna3.buffer_copy_lds", 128, type_of(%tile)), %to,
                        %runs[%offset / %depth, *, *, %offset mod %depth / %run], %skip)
}
