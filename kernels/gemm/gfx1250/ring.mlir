// The ring of LDS slots, and the tensor loads that fill it. A slot holds a tile of K:
// A, then B, then with MX the scales of each.
fly.import "common/ids.mlir"
fly.import "common/math.mlir"
fly.import "common/waits.mlir"
fly.import "shuffled.mlir"

// 16 bytes of padding spread the rows of A over the banks. The mover pads at a power of two.
fly.param @A_ROW_BYTES = @BK * bits(@A_TYPE) / 8
fly.param @A_INTERVAL = min(@A_ROW_BYTES and -@A_ROW_BYTES, 1024)
fly.param @A_PITCH = @A_ROW_BYTES / @A_INTERVAL * (@A_INTERVAL + 16)

// The mover sees each operand as a matrix of bytes, a row of which holds 1, 16 or 32 of its rows.
// These are the tiles of those matrices, and where they start in a slot.
fly.param @BYTE_TILES = ((@BM, @A_ROW_BYTES), (@BN / 16, 2 * @BK * bits(@B_TYPE)),
                         (ceil_div(@BM, 32), @BK), (ceil_div(@BN, 32), @BK))
fly.func @slot_offset(%operand) {
  fly.return if %operand < 2 then %operand * @BM * @A_PITCH
             else @slot_offset(%operand - 1) + size(@BYTE_TILES[%operand - 1])
}

fly.param @OPERANDS = if @IS_MX then 4 else 2
fly.param @SLOT_BYTES = @slot_offset(@OPERANDS)
// The waves that load. Each takes whole operands, and all take as many.
fly.param @LOADERS = min(1 << @floor_log2(@WAVES), @OPERANDS)

fly.func @lds_view(%lds, %offset, %type, %layout) {
  %bytes = fly.let make_view(add_offset(get_iter(%lds), %offset), 16:1)
  fly.return make_view(get_iter(recast(%type, %bytes)), %layout)
}

fly.func @in_slot(%lds, %k, %operand, %type, %layout) {
  fly.return @lds_view(%lds, %k mod @STAGES * @SLOT_BYTES + @slot_offset(%operand), %type, %layout)
}

// How many of the `%count` rows from `%first` on a matrix has. All support for any M is here.
fly.func @rows_present(%rows, %first, %count) { fly.return min(%rows - %first, %count) }

// The bits of the cluster's workgroups that differ from this one only along `%axis`, or 0 for none.
fly.func @sharers(%axis) {
  %ranks = fly.let (@CLUSTER_M, @CLUSTER_N):(1, @CLUSTER_M)
  %place = fly.let (@block_id(0) mod @CLUSTER_M, @block_id(1) mod @CLUSTER_N)
  %line = fly.let make_view(0, %ranks)[if %axis == 0 then (*, %place[1]) else (%place[0], *)]
  fly.return if size(%line) == 1 then 0 else i32(@fold(@either, 1 << %line))
}

// The atom that loads an operand, and this workgroup's tiles of it. Rows that the operand lacks are
// not fetched, and arrive as zeros. `%fold` rows of the operand make one row of bytes.
fly.func @stream(%operand, %matrix, %fold, %corner) {
  %axis = fly.let %operand mod 2
  %rows, %width = fly.let @BYTE_TILES[%operand]
  %first = fly.let %corner[%axis] / %fold
  %bytes = fly.let recast(i8, %matrix)
  %pitch = fly.let %fold * get_stride(%bytes)[0]
  %band = fly.let (%rows, %width, @K_TILES, @SPLIT_K):(%pitch, 1, %width, @K_TILES * %width)
  %tiles = fly.let make_view(get_iter(%bytes[%first * %fold, *]), %band)
  %padding = fly.let if %operand == 0 then (@A_INTERVAL, 16) else (0, 0)
  %mover = fly.let atom("gfx1250.tdm", 2, 1, %padding, i8)
  %present = fly.let @rows_present(@extent(%matrix, 0) / %fold, %first, %rows)
  %clipped = fly.let atom.set_value(%mover, %present, "extent_0")
  fly.return (atom.set_value(%clipped, @sharers(1 - %axis), "workgroup_mask"),
              %tiles[*, *, *, @block_id(2) mod @SPLIT_K])
}

fly.func @streams(%corner, %a, %b, %a_scales, %b_scales) {
  fly.return (@stream(0, %a, 1, %corner), @stream(1, %b, 16, %corner),
              if @IS_MX then @stream(2, %a_scales, 32, %corner) else (),
              if @IS_MX then @stream(3, %b_scales, 32, %corner) else ())
}

// Starts the loads of tile k.
fly.func @fetch(%streams, %lds, %k, %wave_id) {
  fly.for %operand = 0 to @OPERANDS unroll {
    %mover, %tiles = fly.let %streams[%operand]
    fly.if %wave_id == %operand mod @LOADERS {
      fly.do copy(%mover, %tiles[*, *, %k], @in_slot(%lds, %k, %operand, i8, 16:1))
    }
  }
}

// Returns once tile k is in LDS. The later tiles stay in flight.
fly.func @await_tile(%k) {
  fly.for %later = 0 to @STAGES - 1 unroll {
    fly.if %later == min(@K_TILES - 1 - %k, @STAGES - 2) {
      fly.do @wait_for_tensors(%later * @OPERANDS / @LOADERS)
    }
  }
  fly.do barrier()
  fly.do @meet_cluster()
}

// A multicast writes to other workgroups' slots, so those must be free too.
fly.func @meet_cluster() {
  fly.if @CLUSTER_M * @CLUSTER_N > 1 {
    fly.if @wave_id() == 0 {
      fly.do intrinsic("llvm.amdgcn.s.barrier.signal", (), -3)
    }
    fly.do intrinsic("llvm.amdgcn.s.barrier.wait", (), i16(-3))
  }
}

// Tile k as (A, B, the scale words of A, those of B).
fly.func @landed(%lds, %k) {
  %run, %pad = fly.let (@A_INTERVAL * 8 / bits(@A_TYPE), @run_of(@A_TYPE))
  %padded = fly.let (@BM, (%run, @BK / %run)):(@BK / %run * (%run + %pad), (1, %run + %pad))
  %shuffled = fly.let @shuffled_weights(@B_TYPE, @BN / 16, @BK / @run_of(@B_TYPE))
  fly.return (@in_slot(%lds, %k, 0, @A_TYPE, %padded), @in_slot(%lds, %k, 1, @B_TYPE, %shuffled),
              @in_slot(%lds, %k, 2, i32, @shuffled_scales(ceil_div(@BM, 32), @BK / 128)),
              @in_slot(%lds, %k, 3, i32, @shuffled_scales(ceil_div(@BN, 32), @BK / 128)))
}
