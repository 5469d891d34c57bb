// Exchanges and reductions between threads. They take 32-bit numbers, or tensors of them, and all
// lanes must take part. A reduction's `%f` must be commutative; every thread gets the result.
fly.import "chips.mlir"
fly.import "ids.mlir"
fly.import "math.mlir"
fly.import "tensors.mlir"

// A bit for each lane in which the condition holds.
fly.func @lane_bits(%condition) {
  fly.return if @IS_NVIDIA
             then i64(recast(ui32, intrinsic("llvm.nvvm.vote.ballot.sync", i32, -1, %condition)))
             else intrinsic("llvm.amdgcn.ballot", i64, %condition)
}

// What lane `%source` holds.
fly.func @shuffle(%x, %source) {
  fly.return recast(type_of(%x), if @IS_NVIDIA
      then map(intrinsic, "llvm.nvvm.shfl.sync.idx.i32", i32, -1, recast(i32, %x), %source, 31)
      else map(intrinsic, "llvm.amdgcn.ds.bpermute", i32, 4 * %source, recast(i32, %x)))
}

// What the lane holds whose number differs in the static bit `%distance`.
fly.func @shuffle_xor(%x, %distance) {
  fly.assert bits(type_of(%x)) == 32, "lanes exchange 32-bit values"
  fly.assert %distance < @wave_size and %distance == 1 << @floor_log2(%distance),
             "the distance must be a power of two within the wave"
  fly.return recast(type_of(%x), map(@xor_dword, recast(i32, %x), %distance))
}

// The cheapest instruction for each distance: the last two go through the LDS crossbar.
fly.func @xor_dword(%x, %distance) {
  fly.return if @IS_NVIDIA
          then intrinsic("llvm.nvvm.shfl.sync.bfly.i32", i32, -1, %x, %distance, 31)
        else if %distance == 1 then @dpp(%x, 0xB1)
        else if %distance == 2 then @dpp(%x, 0x4E)
        else if %distance == 8 then @dpp(%x, 0x128)
        else if %distance == 4 and not @IS_CDNA then @dpp(%x, 0x164)
        else if not @IS_CDNA then intrinsic("llvm.amdgcn.permlanex16", i32, %x, %x, 0x76543210,
                                            i32(0xFEDCBA98), false, false)
        else if %distance < 32
          then intrinsic("llvm.amdgcn.ds.swizzle", i32, %x, (%distance << 10) + 31)
        else @shuffle(%x, @lane_id() xor %distance)
}

fly.func @dpp(%x, %control) {
  fly.return intrinsic("llvm.amdgcn.update.dpp", i32, 0, %x, %control, 15, 15, true)
}

// On gfx950, for a distance of 16 or 32: the upper lane's `%a` and the lower lane's `%b` change
// places.
fly.func @swap_lanes(%a, %b, %distance) {
  %name = fly.let ("llvm.amdgcn.permlane16.swap", "llvm.amdgcn.permlane32.swap")[%distance / 32]
  %pair = fly.let intrinsic(%name, (i32, i32), recast(i32, %a), recast(i32, %b), false, false)
  fly.return (recast(type_of(%a), %pair[0]), recast(type_of(%b), %pair[1]))
}

// `%f` of a number and its partner's.
fly.func @butterfly(%f, %x, %distance) {
  %a, %b = fly.let if @target == "gfx950" and %distance >= 16 then @swap_lanes(%x, %x, %distance)
                   else (%x, @shuffle_xor(%x, %distance))
  fly.return %f(%a, %b)
}

// Over groups of `%count` lanes that lie `%stride` apart. Both are static powers of two.
fly.func @lanes_reduce(%f, %x, %count, %stride) {
  fly.assert %count == 1 << @floor_log2(%count), "a group's lanes must be a power of two"
  fly.return if %count == 1 then %x
             else @lanes_reduce(%f, map(@butterfly, %f, %x, %stride), %count / 2, 2 * %stride)
}

fly.func @wave_reduce(%f, %x) { fly.return @lanes_reduce(%f, %x, @wave_size, 1) }

// Over a block of so many threads, in whole waves. It may be called in a loop.
fly.func @block_reduce(%f, %x, %threads) {
  fly.assert %threads mod @wave_size == 0, "the block must have whole waves"
  fly.return if %threads == @wave_size then @wave_reduce(%f, %x)
             else map(@across_waves, %f, @wave_reduce(%f, %x), %threads / @wave_size)
}

fly.func @across_waves(%f, %x, %waves) {
  %totals = fly.let shared(type_of(%x), %waves)
  fly.if @lane_id() == 0 {
    fly.set %totals[@wave_id()] = %x
  }
  fly.do barrier()
  %total = fly.let @fold(%f, %totals)
  fly.do barrier()
  fly.return %total
}
