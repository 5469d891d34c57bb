// What sm_90's asynchronous units need around them: mbarriers, clusters, and their waits.
fly.import "ids.mlir"
fly.import "schedule.mlir"
fly.import "tensors.mlir"

//===-- Clusters --------------------------------------------------------------------------------===

fly.func @cluster_barrier() {
  fly.do intrinsic("llvm.nvvm.barrier.cluster.arrive", ())
  fly.do intrinsic("llvm.nvvm.barrier.cluster.wait", ())
}

//===-- mbarriers -------------------------------------------------------------------------------===

// A ring of them. A phase of each ends once so many threads have arrived, and all bytes that they
// announced. Pass a `@cluster_barrier` before using them.
fly.func @mbarriers(%count, %arrivals) {
  %ring = fly.let shared(i64, %count)
  fly.if @thread_id() < %count {
    fly.do intrinsic("llvm.nvvm.mbarrier.init.shared", (), @address(%ring, @thread_id()), %arrivals)
    fly.do intrinsic("llvm.nvvm.fence.mbarrier_init.release.cluster", ())
  }
  fly.return %ring
}

// These count the turns of a ring on and on: turn `%n` is phase n / count of mbarrier n mod count.
fly.func @mbarrier_of(%ring, %n) { fly.return @address(%ring, %n mod size(%ring)) }

// The turns from -count to -1 have always ended.
fly.func @await_turn(%ring, %n) {
  fly.do asm("{ .reg .pred p; L: mbarrier.try_wait.parity.shared.b64 p, [$0], $1; @!p bra L; }",
             "r,r,~{memory}", (), ptrtoint(@mbarrier_of(%ring, %n)), %n / size(%ring) mod 2)
}

fly.func @arrive_expecting(%ring, %n, %bytes) {
  fly.do intrinsic("llvm.nvvm.mbarrier.arrive.expect.tx.scope.cta.space.cta", i64,
                   @mbarrier_of(%ring, %n), %bytes)
}

// At the mbarrier that the block of this rank in the cluster has.
fly.func @arrive_in(%rank, %ring, %n) {
  %remote = fly.let asm("mapa.shared::cluster.u32 $0, $1, $2;", "=r,r,r", i32,
                        ptrtoint(@mbarrier_of(%ring, %n)), %rank)
  fly.do asm("mbarrier.arrive.shared::cluster.b64 _, [$0];", "r,~{memory}", (), %remote)
}

//===-- The tensor copy engine ------------------------------------------------------------------===

fly.func @box_at(%start, %tile) {
  fly.return make_view(%start, make_identity_layout((@extent(%tile, 0), @extent(%tile, 1))))
}

// `%blocks` has a bit for each block of the cluster that gets the tile; 0 means just this one.
fly.func @load_box(%tile, %map, %start, %ring, %n, %blocks) {
  %reporting = fly.let atom.set_value(%map, ptrtoint(@mbarrier_of(%ring, %n)), "barrier")
  fly.do copy(atom.set_value(%reporting, %blocks, "multicast"), @box_at(%start, %tile), %tile)
}

// Each thread that wrote the tile must have passed this, and then a barrier, before `@store_box`.
fly.func @publish_shared() { fly.do intrinsic("llvm.nvvm.fence.proxy.async.shared_cta", ()) }

fly.func @store_box(%map, %start, %tile) {
  fly.do copy(%map, %tile, @box_at(%start, %tile))
  fly.do intrinsic("llvm.nvvm.cp.async.bulk.commit.group", ())
}

// All but this thread's last `%pending` stores have read their tiles.
fly.func @await_stores(%pending) {
  fly.do intrinsic("llvm.nvvm.cp.async.bulk.wait.group.read", (), %pending)
}

//===-- Warpgroups ------------------------------------------------------------------------------===

// The shuffle shows the assembler that all lanes agree.
fly.func @warpgroup_id() {
  fly.return intrinsic("llvm.nvvm.shfl.sync.idx.i32", i32, -1, @thread_id() / 128, 0, 31) and 7
}

fly.func @warpgroup_barrier(%warpgroup) {
  fly.do intrinsic("llvm.nvvm.barrier.cta.sync.aligned.count", (), 1 + %warpgroup, 128)
}

// Starts to add a product to the sums, which nothing else may touch until it has been awaited.
fly.func @start_wgmma(%mma, %sums, %a, %b) {
  fly.do intrinsic("llvm.nvvm.wgmma.fence.sync.aligned", ())
  fly.do gemm(%mma, %sums, %a, %b, %sums)
  fly.do intrinsic("llvm.nvvm.wgmma.commit_group.sync.aligned", ())
}

fly.func @await_wgmma(%pending) {
  fly.do intrinsic("llvm.nvvm.wgmma.wait_group.sync.aligned", (), i64(%pending))
}
