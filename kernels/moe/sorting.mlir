// A stable counting sort of (token, slot) pairs by expert. The importing file defines @EXPERTS,
// @TOPK and @BM, the rows of a block. A plan is (entries, weights, block_experts, totals):
//
//   entries        slot * 2^24 + token. TOPK * 2^24 + M pads each expert's run to whole blocks
//   weights        those of the entries, and 0 for padding
//   block_experts  the expert of each block
//   totals         the number of entries, padding included, and M
fly.import "common/wave.mlir"

fly.param @SLOT_UNIT = 1 << 24
fly.param @SORT_THREADS = 256
fly.param @SORT_WAVES = @SORT_THREADS / @wave_size
// The pairs that one wave places.
fly.param @SEGMENT = 16 * @wave_size

// The most blocks that any routing of so many tokens fills.
fly.func @most_blocks(%tokens) {
  fly.return (%tokens * @TOPK + min(@EXPERTS, %tokens * @TOPK) * (@BM - 1)) / @BM
}

// Ids of no expert, such as -1, are left out.
fly.func @is_expert(%id) { fly.return %id >= 0 and %id < @EXPERTS }

fly.func @sort_by_expert(%plan, %ids, %weights) {
  fly.assert @EXPERTS > 0 and @EXPERTS <= 1024, "EXPERTS must be from 1 to 1024"
  fly.assert @TOPK > 0 and @TOPK < 128, "TOPK must be from 1 to 127"
  fly.assert @BM > 0 and @BM <= 4096, "BM must be from 1 to 4096"
  fly.assert @extent(%ids, 0) < @SLOT_UNIT, "there must be fewer than 2^24 tokens"
  fly.launch @sort_pairs(%plan, @as_pairs(%ids), @as_pairs(%weights))
    grid max(ceil_div(size(%ids), @SORT_WAVES * @SEGMENT), 1) block @SORT_THREADS
}

fly.func @as_pairs(%matrix) { fly.return make_view(get_iter(%matrix), size(%matrix):1) }

// Each block counts all pairs, so none waits for another, and then places its own. The table has a
// column for each expert. Its rows are the pairs of earlier blocks, those of each wave, those of
// later blocks, and the end. The block's own ids wait in LDS.
fly.kernel @sort_pairs(%plan, %ids, %weights) {
  %table = fly.let shared(i32, (@SORT_WAVES + 3, @EXPERTS):(@EXPERTS, 1))
  %own = fly.let shared(i32, (@SEGMENT, @SORT_WAVES):(1, @SEGMENT))
  fly.for %expert = @thread_id() to @EXPERTS step @SORT_THREADS {
    fly.set %table[*, %expert] = 0
  }
  fly.do barrier()
  fly.do @count_pairs(%table, %own, %ids)
  fly.do barrier()
  fly.if @wave_id() == 0 {
    %total = fly.let @counts_to_starts(%table)
    fly.if @block_id(0) == 0 and @lane_id() == 0 {
      fly.set %plan[3][0] = %total
      fly.set %plan[3][1] = size(%ids) / @TOPK
    }
  }
  fly.do barrier()
  fly.do @place_pairs(%plan, %table[1 + @wave_id(), *], %own[*, @wave_id()], %weights)
  fly.if @block_id(0) == 0 {
    fly.do @finish_runs(%plan, %table[0, *], %table[@SORT_WAVES + 2, *], size(%ids) / @TOPK)
  }
}

fly.func @count_pairs(%table, %own, %ids) {
  fly.for %i = 4 * @thread_id() to size(%ids) step 4 * @SORT_THREADS {
    %run = fly.var make_view(@address(buffer(%ids), %i), 4:1)
    %row = fly.let @clamp(1 + %i / @SEGMENT - @block_id(0) * @SORT_WAVES, 0, @SORT_WAVES + 1)
    fly.if %row > 0 and %row <= @SORT_WAVES {
      fly.set logical_divide(%own[*, %row - 1], 4:1)[*, %i mod @SEGMENT / 4] = %run
    }
    fly.for %j = 0 to 4 unroll {
      fly.if %i + %j < size(%ids) and @is_expert(%run[%j]) {
        fly.do atomic("add", @address(%table, (%row, %run[%j])), 1)
      }
    }
  }
}

// For one wave. Each count becomes the place of the first pair that it counted. Gives the total.
fly.func @counts_to_starts(%table) {
  %total = fly.var 0
  fly.for %first = 0 to @EXPERTS step @wave_size {
    %expert = fly.let %first + @lane_id()
    %counts = fly.var if %expert < @EXPERTS then %table[*, %expert] else 0
    %length = fly.let ceil_div(@fold(@add, %counts), @BM) * @BM
    %end = fly.let %total + @running_sum(%length, 1)
    fly.if %expert < @EXPERTS {
      %place = fly.var %end - %length
      fly.for %row = 0 to size(%counts) unroll {
        fly.set %table[%row, %expert] = %place
        fly.set %place = %place + %counts[%row]
      }
    }
    fly.set %total = @shuffle(%end, @wave_size - 1)
  }
  fly.return %total
}

// The sum over this lane and those below it.
fly.func @running_sum(%x, %distance) {
  %below = fly.let @shuffle(%x, @lane_id() - %distance)
  %sum = fly.let %x + (if @lane_id() >= %distance then %below else 0)
  fly.return if 2 * %distance == @wave_size then %sum else @running_sum(%sum, 2 * %distance)
}

// `%next` has the place of this wave's next pair for each expert, and `%ids` its segment.
fly.func @place_pairs(%plan, %next, %ids, %weights) {
  %start = fly.let (@block_id(0) * @SORT_WAVES + @wave_id()) * @SEGMENT
  fly.for %first = %start to min(%start + @SEGMENT, size(%weights)) step @wave_size {
    %i = fly.let %first + @lane_id()
    %expert = fly.let if %i < size(%weights) then %ids[%i - %start] else -1
    %rank = fly.let @equals_below(%expert)
    fly.if @is_expert(%expert) {
      %place = fly.let %next[%expert] + %rank
      fly.do atomic("add", @address(%next, %expert), 1)
      fly.set %plan[0][%place] = %i mod @TOPK * @SLOT_UNIT + %i / @TOPK
      fly.set %plan[1][%place] = %weights[%i]
    }
  }
}

// How many lower lanes have the same expert. They are found one bit of it at a time.
fly.func @equals_below(%expert) {
  %equals = fly.var @lanes_where(@is_expert(%expert)) and (i64(1) << @lane_id()) - 1
  fly.for %bit = 0 to @floor_log2(@EXPERTS - 1) + 1 unroll {
    %is_set = fly.let (%expert and 1 << %bit) <> 0
    %set = fly.let @lanes_where(%is_set)
    fly.set %equals = %equals and (if %is_set then %set else not %set)
  }
  fly.return i32(intrinsic("llvm.ctpop", i64, %equals))
}

fly.func @lanes_where(%condition) { fly.return intrinsic("llvm.amdgcn.ballot", i64, %condition) }

// Pads each expert's run, and names the expert in its blocks.
fly.func @finish_runs(%plan, %starts, %ends, %tokens) {
  fly.for %expert = @wave_id() to @EXPERTS step @SORT_WAVES {
    %blocks_end = fly.let ceil_div(%ends[%expert], @BM)
    fly.for %place = %ends[%expert] + @lane_id() to %blocks_end * @BM step @wave_size {
      fly.set %plan[0][%place] = @TOPK * @SLOT_UNIT + %tokens
      fly.set %plan[1][%place] = 0
    }
    fly.for %block = %starts[%expert] / @BM + @lane_id() to %blocks_end step @wave_size {
      fly.set %plan[2][%block] = %expert
    }
  }
}
