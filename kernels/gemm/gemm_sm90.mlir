// C = A * B^T in f16 or bf16 with wgmma and the tensor copy engine, for any M. Blocks stay resident
// and take tile after tile. In each, one thread keeps a ring of slots filled, and each warpgroup
// multiplies 64 rows. The blocks of a cluster lie along M, and share the loading of B.
fly.import "common/hopper.mlir"
fly.import "common/tiles.mlir"

fly.param @T = bf16
fly.param @N = 4096
fly.param @K = 4096
fly.param @BM = 128
fly.param @BN = 256
fly.param @SLOTS = 4
fly.param @CLUSTER = 2
// As many as the GPU has multiprocessors.
fly.param @BLOCKS = 132
// So many clusters' rows of tiles are taken together, to share B in the L2 cache.
fly.param @GROUP = 8

fly.param @BK = 64
fly.param @WARPGROUPS = @BM / 64
fly.param @STEPS = ceil_div(@K, @BK)
fly.param @COLUMNS = ceil_div(@N, @BN)

fly.func @rank() { fly.return @block_id(0) mod @CLUSTER }
fly.func @tile_rows(%m) { fly.return ceil_div(%m, @CLUSTER * @BM) }

// Calls `%work(first turn, row, column)` for each of this block's tiles.
fly.func @for_my_tiles(%m, %work) {
  %clusters = fly.let @BLOCKS / @CLUSTER
  fly.for %tile = @block_id(0) / @CLUSTER to @tile_rows(%m) * @COLUMNS step %clusters {
    %first, %within = fly.let (%tile / (@GROUP * @COLUMNS) * @GROUP, %tile mod (@GROUP * @COLUMNS))
    %height = fly.let min(@GROUP, @tile_rows(%m) - %first)
    %row = fly.let (%first + %within mod %height) * @CLUSTER + @rank()
    fly.do %work(%tile / %clusters * @STEPS, %row * @BM, %within / %height * @BN)
  }
}

fly.func @load_tiles(%a_map, %b_map, %ring, %first_turn, %row, %column) {
  %a, %b, %filled, %emptied = fly.let %ring
  %share, %sharers = fly.let (@BN / @CLUSTER, if @CLUSTER > 1 then (1 << @CLUSTER) - 1 else 0)
  fly.for %k = 0 to @STEPS {
    %turn = fly.let %first_turn + %k
    fly.do @await_turn(%emptied, %turn - @SLOTS)
    fly.do @arrive_expecting(%filled, %turn, (@BM + @BN) * @BK * 2)
    fly.do @load_box(%a[*, *, %turn mod @SLOTS], %a_map, (%row, %k * @BK), %filled, %turn, 0)
    fly.do @load_box(logical_divide(%b, (%share, *, *))[(*, @rank()), *, %turn mod @SLOTS], %b_map,
                     (%column + @rank() * %share, %k * @BK), %filled, %turn, %sharers)
  }
}

// A slot is free once every warpgroup of the cluster has said so.
fly.func @release(%emptied, %turn) {
  fly.if @thread_id() mod 128 < @CLUSTER {
    fly.do @arrive_in(@thread_id() mod 128, %emptied, %turn)
  }
}

fly.func @multiply_tiles(%c_map, %staging, %ring, %group, %first_turn, %row, %column) {
  %a, %b, %filled, %emptied = fly.let %ring
  %mma = fly.let make_tiled_mma(atom("sm90.wgmma", 64, @BN, 16, @T, @T, f32),
                                (@WARPGROUPS, 1, 1):(1, 0, 0))
  %sums = fly.var @pin(@zeros(f32, (@BN / 2, 1, 1)))
  fly.for %k = 0 to @STEPS {
    %turn = fly.let %first_turn + %k
    fly.do @await_turn(%filled, %turn)
    fly.do @start_wgmma(%mma, %sums,
                        tiled_mma.partition(%mma, %a[*, *, %turn mod @SLOTS], 128 * %group, "a"),
                        tiled_mma.partition(%mma, %b[*, *, %turn mod @SLOTS], 128 * %group, "b"))
    fly.do @await_wgmma(1)
    fly.if %k > 0 {
      fly.do @release(%emptied, %turn - 1)
    }
  }
  fly.do @await_wgmma(0)
  fly.do @release(%emptied, %first_turn + @STEPS - 1)
  fly.do @store_sums(%c_map, %staging, %group, @pin(%sums), %row + 64 * %group, %column)
}

// Through shared memory, 64 columns at a time: one box is written while the one before leaves.
fly.func @store_sums(%c_map, %staging, %group, %sums, %row, %column) {
  %dealer = fly.let make_tiled_mma(atom("sm90.wgmma", 64, 64, 16, @T, @T, f32), (1, 1, 1):(0, 0, 0))
  %is_leader = fly.let @thread_id() mod 128 == 0
  fly.for %i = 0 to @BN / 64 unroll {
    %box = fly.let %staging[*, *, 2 * %group + %i mod 2]
    fly.if %is_leader {
      fly.do @await_stores(1)
    }
    fly.do @warpgroup_barrier(%group)
    fly.set tiled_mma.partition(%dealer, %box, @thread_id() mod 128, "c") = @nth_run(%sums, 32, %i)
    fly.do @publish_shared()
    fly.do @warpgroup_barrier(%group)
    fly.if %is_leader {
      fly.do @store_box(%c_map, (%row, %column + 64 * %i), %box)
    }
  }
}

fly.kernel @gemm_tiles(%c_map, %a_map, %b_map, %m) {
  %ring = fly.let (@swizzled_tiles(@T, @BM, @BK, @SLOTS), @swizzled_tiles(@T, @BN, @BK, @SLOTS),
                   @mbarriers(@SLOTS, 1), @mbarriers(@SLOTS, @CLUSTER * @WARPGROUPS))
  %staging = fly.let @swizzled_tiles(@T, 64, 64, 2 * @WARPGROUPS)
  %group = fly.let @warpgroup_id()
  fly.do @cluster_barrier()
  fly.if %group < @WARPGROUPS {
    fly.do @for_my_tiles(%m, (@multiply_tiles, %c_map, %staging, %ring, %group))
    fly.do @await_stores(0)
  } else {
    fly.if @lane_id() == 0 {
      fly.do @for_my_tiles(%m, (@load_tiles, %a_map, %b_map, %ring))
    }
  }
  // A block's mbarriers must outlast the others' arrivals.
  fly.do @cluster_barrier()
}

fly.func @map_of(%matrix, %rows) {
  fly.return make_tma_atom(%matrix, @swizzled_layout(@T, %rows, 64, 1)[*, *, 0])
}

fly.entry @gemm_sm90(%c: @T[i64(%m), @N], %a: @T[%m, @K], %b: @T[@N, @K]) {
  fly.assert @IS_NVIDIA, "this kernel is for sm_90"
  fly.assert @T == f16 or @T == bf16, "T must be f16 or bf16"
  fly.assert @N > 0 and @N mod 8 == 0 and @K > 0 and @K mod 8 == 0,
             "N and K must be positive multiples of 8"
  fly.assert (@BM == 64 or @BM == 128) and (@BN == 128 or @BN == 256),
             "BM must be 64 or 128, and BN 128 or 256"
  fly.assert (@CLUSTER == 1 or @CLUSTER == 2) and @BLOCKS > 0 and @BLOCKS mod @CLUSTER == 0,
             "CLUSTER must be 1 or 2, and BLOCKS a positive multiple of it"
  fly.assert @SLOTS >= 2 and @GROUP > 0, "SLOTS must be at least 2, and GROUP positive"
  fly.assert %m <= 1 << 30, "M may be 2^30 at most"
  fly.launch @gemm_tiles(@map_of(%c, 64), @map_of(%a, @BM), @map_of(%b, @BN / @CLUSTER), i32(%m))
      grid min(@BLOCKS, @tile_rows(%m) * @COLUMNS * @CLUSTER) block 2 * @BM + 32 cluster @CLUSTER
}
