"""Forward attention for GQA and any lengths, with the pipeline of kernels/attention/flex."""

import functools
import math

import flydsl.compiler as flyc
import flydsl.expr as fx
from flydsl._mlir import ir
from flydsl._mlir.dialects import llvm

from peers.in_flydsl.common import (
    BF16,
    F32,
    I32,
    Value,
    bare_barrier,
    buffer,
    rocdl,
    shared,
    view,
    wave_id,
)
from peers.problems import D

WAVES, BLOCK_QUERIES = 8, 256
UNIT = math.log2(math.e) / math.sqrt(D)
RESCALE_LAG = 8.0
VALU, MFMA, TRANSCENDENTAL = 0x2, 0x8, 0x400


def exp2(x: Value) -> Value:
    return F32(rocdl.exp2(fx.T.f32, x.ir_value()))


def pin(x: Value) -> Value:
    """It is computed by this point. LLVM would sink it out from between the MFMAs."""
    llvm.inline_asm(None, [x.ir_value()], "", "v", has_side_effects=True)
    return x


def pin_all(registers: Value, words: int) -> None:
    floats = registers.load().bitcast(F32)
    for i in range(words):
        pin(floats[i])


class Attention:
    """A wave's 32 queries. Lanes n and n + 32 hold query n, as both products are transposed."""

    def __init__(
        self, chip: str, query: Value, k: Value, v: Value, pitch: Value, length: Value
    ) -> None:
        self.caches, self.pitch, self.length = (k, v), pitch, length
        self.is_gfx950 = chip == "gfx950"
        # The keys of a tile and of a line of LDS; a lane's elements of a load and of an operand.
        self.keys, self.line_keys, self.run, self.size = (
            (64, 4, 8, 8) if self.is_gfx950 else (32, 1, 2, 4)
        )
        self.lines = self.keys // self.line_keys
        self.wave, self.lane = wave_id(), fx.thread_idx.x & 63
        self.n, self.half = self.lane & 31, self.lane >> 5
        self.mma = fx.make_mma_atom(rocdl.MFMA(32, 32, 2 * self.size, BF16))
        self.line_pitches = [self.line_keys * D + padding for padding in (8, 32)]
        allocator = fx.SharedAllocator()
        self.slot_pitch = self.lines * max(self.line_pitches)
        self.lds = [shared(BF16, 2 * self.slot_pitch, allocator) for _ in range(2)]

        self.query = self.operand(view(query + self.half * 8, (8, D // 16), (1, 16)), 1)
        self.output = fx.make_rmem_tensor((16, D // 32, 1), F32)
        self.scores = fx.make_rmem_tensor((16, self.keys // 32, 1), F32)
        self.pending = fx.make_rmem_tensor(self.keys // 2, F32)
        self.base, self.sum = fx.make_rmem_tensor(1, F32), fx.make_rmem_tensor(1, F32)
        self.output.fill(0)
        self.base.fill(-3.4e38)
        self.sum.fill(0)

    def as_operand(self, registers: Value, count: int, blocks: int) -> Value:
        depth = count // blocks
        return view(registers.iter, (self.size, blocks, depth // self.size), (1, depth, self.size))

    def operand(self, runs: Value, blocks: int) -> Value:
        registers = fx.make_rmem_tensor((8, D // 16 * blocks), BF16)
        fx.copy(fx.make_copy_atom(fx.UniversalCopy128b(), BF16), runs, registers)
        return self.as_operand(registers, D // 2 * blocks, blocks)

    def row(self, which: int, slot: Value, row: Value) -> Value:
        """Rows are numbered down the lines first, so that neighbours start in different banks."""
        line, within = row & self.lines - 1, row >> self.lines.bit_length() - 1
        first = self.lds[which] + (line * self.line_pitches[which] + within * D)
        return first + slot * self.slot_pitch

    def load(self, which: int, tile: Value, slot: Value) -> None:
        """Starts this wave's share of a tile of K or V. Keys that do not exist become zeros."""
        count, lines = self.keys // WAVES, self.lines // WAVES
        exists = tile >= 0 if which == 0 else fx.Boolean(True)
        extent = exists.select(self.length * self.pitch, I32(0))
        keys = buffer(self.caches[which], I32(extent))
        lanes = D // self.run
        mine = (self.lane >> lanes.bit_length() - 1) * self.pitch + (
            self.lane & lanes - 1
        ) * self.run
        atom = fx.make_copy_atom(rocdl.BufferCopyLDS(16 * self.run), BF16)
        for i in range(lines):
            line = self.lds[which] + (self.wave * lines + i) * self.line_pitches[which]
            run = keys + (mine + (self.wave * count + i * self.line_keys) * self.pitch)
            to = view(line + slot * self.slot_pitch, self.run, 1)
            fx.copy(atom, view(run, self.run, 1), to, soffset=tile * (self.keys * self.pitch))

    def read_keys(self, slot: Value) -> Value:
        blocks = self.keys // 32
        first = self.row(0, slot, self.n) + self.half * 8
        return self.operand(view(first, (8, (D // 16, blocks)), (1, (16, 2 * D))), blocks)

    def read_values(self, slot: Value) -> Value:
        pitch, n = self.line_pitches[1], self.n
        if self.is_gfx950:
            column = (n & 1) * 8 + (n & 2) * 2 + (n & 16)
            first = self.row(1, slot, (n >> 2 & 3) + 4 * self.half) + column
            values = fx.make_rmem_tensor((4, 32), BF16)
            atom = fx.make_copy_atom(rocdl.cdna4.LDSReadTrans16_64b(), BF16)
            fx.copy(atom, view(first, (4, (2, 4, 4)), (1, (8 * pitch, 32, D))), values)
            return view(values.iter, (8, 4, 4), (1, 8, 32))
        first = self.row(1, slot, 4 * self.half) + 4 * n
        rows, values = fx.make_rmem_tensor((4, 16), BF16), fx.make_rmem_tensor((4, 4, 4), BF16)
        atom = fx.make_copy_atom(fx.UniversalCopy64b(), BF16)
        fx.copy(atom, view(first, (4, (4, 4)), (1, (pitch, 8 * pitch))), rows)
        read = rows.load()
        values.store(read.shuffle(read, [i // 16 * 16 + i % 4 * 4 + i // 4 % 4 for i in range(64)]))
        return values

    def both_halves(self, x: Value) -> tuple[Value, Value]:
        if not self.is_gfx950:
            return x, fx.shuffle_xor(x, 32, 64)
        word = x.bitcast(I32).ir_value()
        pair = rocdl.permlane32_swap(
            ir.Type.parse("!llvm.struct<(i32, i32)>"), word, word, False, False
        )
        low, high = (I32(llvm.extractvalue(fx.T.i32, pair, [i])).bitcast(F32) for i in range(2))
        return low, high

    def hide_absent_keys(self, tile: Value) -> None:
        scores, present = self.scores.load(), self.length - tile * self.keys
        kept = []
        for i in range(self.keys // 2):
            row = i // 4 * 8 + i % 4
            key = (row % self.lines + 4 * self.half) * self.line_keys + row // self.lines
            kept.append((key < present).select(scores[i], F32(-math.inf)))
        self.scores.store(fx.Vector.from_elements(kept, F32))

    def next_base(self) -> tuple[Value, Value]:
        """The base for the scores, and whether that of any lane has moved."""
        larger = fx.maximumf if self.is_gfx950 else fx.maxnumf
        scores = self.scores.load()
        top = functools.reduce(larger, [scores[i] for i in range(self.keys // 2)])
        top = F32(larger(*self.both_halves(F32(top)))) * UNIT
        raised = fx.fma(fx.absf(top), F32(1.2e-7), top)
        moves = top > self.base[0] + RESCALE_LAG
        has_moved = fx.Int64(rocdl.ballot(fx.T.i64, moves)) != 0
        return pin(F32(moves.select(raised, self.base[0]))), has_moved

    def begin_weights(self, base: Value) -> None:
        scores, count = self.scores.load(), self.keys // 2
        powers = [F32(fx.fma(scores[i], F32(UNIT), -base)) for i in range(count)]
        powers[: count // 2] = map(exp2, powers[: count // 2])
        self.pending.store(fx.Vector.from_elements(powers, F32))

    def finish_weights(self) -> Value:
        pending, count = self.pending.load(), self.keys // 2
        weights = [pending[i] if i < count // 2 else exp2(pending[i]) for i in range(count)]
        self.sum[0] = sum(weights, self.sum[0])
        rounded = fx.make_rmem_tensor(count, BF16)
        exact = fx.Vector.from_elements(weights, F32)
        if self.is_gfx950:
            rounded.store(exact.to(BF16))
        else:
            halves = (exact.bitcast(I32) + 0x8000).bitcast(BF16)
            rounded.store(halves.shuffle(halves, list(range(1, 2 * count, 2))))
        return self.as_operand(rounded, count, 1)

    def end_memory_phase(self, in_flight: int) -> None:
        rocdl.sched_barrier(0)
        rocdl.s_waitcnt(vmcnt=in_flight, lgkmcnt=0)
        rocdl.s_barrier()
        rocdl.s_setprio(1)
        rocdl.sched_barrier(0)

    def end_matrix_phase(self, instructions: int, others: int) -> None:
        for _ in range(instructions):
            for mask, count in (MFMA, 1), (VALU, others), (TRANSCENDENTAL, 1):
                rocdl.sched_group_barrier(mask, count, 0)
        rocdl.sched_barrier(0)
        rocdl.s_setprio(0)
        bare_barrier()

    def step(self, tile: Value, slot: Value, is_first: bool) -> tuple[Value, Value]:
        """Tiles go from the last down, so only the first step can lack keys."""
        loads, interleaved = self.lines // WAVES, 0 if is_first else 16
        keys = self.read_keys(slot)
        self.load(0, tile - 1, slot ^ 1)
        self.end_memory_phase(loads)

        self.scores.fill(0)
        fx.gemm(self.mma, self.scores, keys, self.query, self.scores)
        weights = None if is_first else self.finish_weights()
        if not is_first:
            pin_all(weights, self.keys // 4)
            pin_all(self.sum, 1)
        self.end_matrix_phase(interleaved, 3)

        if is_first:
            self.hide_absent_keys(tile)
        values = None if is_first else self.read_values(slot ^ 1)
        self.load(1, tile, slot)
        base, has_moved = self.next_base()
        self.end_memory_phase(loads)

        if not is_first:
            fx.gemm(self.mma, self.output, values, weights, self.output)
        self.begin_weights(base)
        pin_all(self.pending, self.keys // 2)
        self.end_matrix_phase(interleaved, 2)
        return base, has_moved

    def rebase(self, base: Value) -> None:
        shrink = exp2(self.base[0] - base)
        self.base[0] = base
        self.output.store(self.output.load() * shrink)
        self.sum[0] = self.sum[0] * shrink

    def finish(self, weights: Value, slot: Value) -> Value:
        """This lane's half of its query's output, in runs of eight."""
        fx.gemm(self.mma, self.output, self.read_values(slot), weights, self.output)
        low, high = self.both_halves(self.sum[0])
        output = self.output.load() * F32(rocdl.rcp(fx.T.f32, (low + high).ir_value()))
        if not self.is_gfx950:
            output = output.shuffle(output, [i % 4 * 16 + i // 4 for i in range(64)])
        runs = fx.make_rmem_tensor((8, 8), BF16)
        runs.store(output.to(BF16))
        return runs

    def store(self, runs: Value, row: Value) -> None:
        half, pair = (8, 16) if self.is_gfx950 else (16, 8)
        to = view(row + self.half * half, (8, (2, 4)), (1, (pair, 32)))
        fx.copy(fx.make_copy_atom(fx.UniversalCopy128b(), BF16), runs, to)


def program(chip: str) -> Value:
    @flyc.kernel
    def attention(
        o: fx.Pointer,
        q: fx.Pointer,
        k: fx.Pointer,
        v: fx.Pointer,
        queries: fx.Int32,
        length: fx.Int32,
        heads: fx.Int32,
        kv_heads: fx.Int32,
    ) -> None:
        block, batch = fx.Uint32(fx.block_idx.x), fx.Int64(fx.block_idx.z)
        kv_head = I32(block % fx.Uint32(kv_heads))
        head = kv_head * I32(fx.Uint32(heads) // fx.Uint32(kv_heads)) + I32(
            block // fx.Uint32(kv_heads)
        )
        query = fx.block_idx.y * BLOCK_QUERIES + wave_id() * 32 + (fx.thread_idx.x & 31)
        row = ((batch * queries + fx.min(query, queries - 1)) * heads + head) * D
        cache = (batch * length * kv_heads + kv_head) * D
        wave = Attention(chip, q + row, k + cache, v + cache, kv_heads * D, length)
        step, rebase, store = wave.step, wave.rebase, wave.store

        last = (length - 1) >> wave.keys.bit_length() - 1
        wave.load(0, last, I32(0))
        wave.end_memory_phase(0)
        if wave.wave >= 4:
            rocdl.s_barrier()
        wave.base[0] = step(last, I32(0), True)[0]
        for count in range(1, last + 1):
            base, has_moved = step(last - I32(count), I32(count) & 1, False)
            if has_moved:
                rebase(base)
        weights = wave.finish_weights()
        wave.end_memory_phase(0)
        if wave.wave < 4:
            rocdl.s_barrier()
        runs = wave.finish(weights, last & 1)
        if query < queries:
            store(runs, o + row)

    @flyc.jit
    def launch(
        o: fx.Pointer,
        q: fx.Pointer,
        k: fx.Pointer,
        v: fx.Pointer,
        queries: fx.Int32,
        length: fx.Int32,
        heads: fx.Int32,
        kv_heads: fx.Int32,
        batch: fx.Int32,
    ) -> None:
        grid = heads, (queries + (BLOCK_QUERIES - 1)) // BLOCK_QUERIES, batch
        attention(o, q, k, v, queries, length, heads, kv_heads).launch(
            grid=grid, block=(64 * WAVES, 1, 1)
        )

    return launch
