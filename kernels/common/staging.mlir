// The way of a tile from global memory through a ring of slots in LDS to the matrix unit. AMD's
// chips carry it to LDS in registers, and NVIDIA's copy it there asynchronously.
fly.import "tiles.mlir"

// A copy to LDS has two halves, with work between them that hides its time.
fly.func @fetch(%from) {
  %fetched = fly.var if @IS_NVIDIA then 0 else %from
  fly.return if @IS_NVIDIA then %from else %fetched
}

fly.func @deposit(%to, %fetched) {
  fly.if @IS_NVIDIA {
    fly.do copy(atom("sm80.cp_async", 128, type_of(%to)), %fetched, %to)
  } else {
    fly.set %to = %fetched
  }
}

fly.func @slot_before(%slot, %slots) {
  fly.return if %slots == 2 then %slot xor 1 else (%slot + %slots - 1) mod %slots
}

// Makes one batch of the deposits since the last.
fly.func @end_batch() {
  fly.do if @IS_NVIDIA then intrinsic("llvm.nvvm.cp.async.commit.group", ()) else ()
}

// The threads meet, and all but their last `%pending` batches have arrived.
fly.func @await_batches(%pending) {
  fly.do if @IS_NVIDIA then intrinsic("llvm.nvvm.cp.async.wait.group", (), %pending) else ()
  fly.do barrier()
}

// This thread's fragments of operand "a" or "b", from a row-major tile in LDS.
fly.func @fragments_of(%mma, %tile, %role) {
  %share = fly.let tiled_mma.partition(%mma, %tile, @thread_id(), %role)
  %fragments = fly.let registers(type_of(%tile), get_shape(%share))
  fly.if @IS_NVIDIA {
    fly.do copy(atom("sm75.ldmatrix", 128, type_of(%tile)), @matrix_rows(%mma, %tile, %role),
                make_view(get_iter(%fragments), (8, size(%share) / 8):(1, 8)))
  } else {
    fly.set %fragments = %share
  }
  fly.return %fragments
}

// A thread's fragments are pairs from 8x8 blocks, which ldmatrix takes four at a time. Lane
// 8 * b + r names row r of block b: the 8 elements that start where lane 4 * r's pair does.
fly.func @matrix_rows(%mma, %tile, %role) {
  %m, %k = fly.let (@extent(%tile, 0), @extent(%tile, 1))
  %runs = fly.let composition(%tile, (%m, (8, %k / 8), 8):(1, (0, 8 * %m), %m))
  %holder = fly.let @thread_id() / 32 * 32 + @thread_id() mod 8 * 4
  %blocks = fly.let tiled_mma.partition(%mma, %runs, %holder, %role)
  %values = fly.let size(%blocks) / 8
  fly.return composition(%blocks, (8, %values / 8, 4):(%values, 8, 2))[*, *, @lane_id() / 8]
}

// These two are for C = A * B^T. On AMD's chips they form it transposed, which there leaves
// neighbours in a row of C in one lane.
fly.func @result_share(%mma, %c) {
  %formed = fly.let if @IS_NVIDIA then %c else @transposed(%c)
  fly.return tiled_mma.partition(%mma, %formed, @thread_id(), "c")
}

fly.func @multiply_tiles(%mma, %sums, %a, %b) {
  %left, %right = fly.let if @IS_NVIDIA then (%a, %b) else (%b, %a)
  fly.do gemm(%mma, %sums, @fragments_of(%mma, %left, "a"), @fragments_of(%mma, %right, "b"), %sums)
}
