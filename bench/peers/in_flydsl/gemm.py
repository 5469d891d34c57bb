"""C = A * B^T in bf16, with the ping-pong loop of kernels/gemm/loops/ping_pong.mlir."""

import flydsl.compiler as flyc
import flydsl.expr as fx

from peers.in_flydsl.common import (
    BF16,
    F32,
    I32,
    Value,
    bare_barrier,
    buffer,
    meet,
    rocdl,
    shared,
    view,
    wave_id,
)
from peers.problems import GEMM_K as K
from peers.problems import GEMM_N as N

TILE, HALF, DEPTH, THREADS = 256, 128, 64, 512
STEPS = K // DEPTH
# The halves of the two tiles, in the order in which a step's four rounds first need them.
A0, B0, B1, A1 = range(4)
READS = ((A0, B0), (B1,), (A1,), ())


def tile_of_block(down: Value) -> tuple[Value, Value]:
    """Each of the 8 dies gets consecutive tiles, which are numbered down bands of four rows."""
    across = N // TILE
    block, blocks = fx.Uint32(fx.block_idx.x), fx.Uint32(down * across)
    index = block % 8 * (blocks // 8) + fx.min(block % 8, blocks % 8) + block // 8
    top, within = index // (4 * across) * 4, index % (4 * across)
    height = fx.min(fx.Uint32(down) - top, fx.Uint32(4))
    return I32(top + within % height), I32(within // height)


class Product:
    """A block's LDS and a thread's sums. The product is transposed, for wide stores of C."""

    def __init__(self, chip: str, a: Value, b: Value, rows: Value) -> None:
        self.a, self.b, self.rows, self.is_direct = a, b, rows, chip == "gfx950"
        self.thread, self.wave = fx.thread_idx.x, wave_id()
        lane = 8 if self.is_direct else 4
        order_of_k = fx.make_layout((lane, 4, 8 // lane), (1, 8, lane))
        self.mma = fx.make_tiled_mma(
            fx.make_mma_atom(rocdl.MFMA(16, 16, 4 * lane, BF16)),
            fx.make_layout((4, 2, 1), (1, 4, 0)),
            fx.make_tile(None, None, order_of_k),
        )
        allocator = fx.SharedAllocator()
        self.slots = [
            [shared(BF16, HALF * DEPTH, allocator) for _ in range(4)]
            for _ in range(2 if self.is_direct else 1)
        ]
        self.staged = [fx.make_rmem_tensor((8, 2), BF16) for _ in range(4)]
        self.sums = [fx.make_rmem_tensor((4, 2, 4), F32) for _ in range(4)]
        for quadrant in self.sums:
            quadrant.fill(0)

    def tile(self, slot: int, half: int) -> Value:
        swizzle = fx.static(fx.SwizzleType.get(3, 3, 3))
        plain = fx.make_layout((HALF, DEPTH), (DEPTH, 1))
        return fx.make_view(self.slots[slot][half], fx.make_composed_layout(swizzle, plain))

    def source(self, k: Value, half: int, piece: Value) -> Value:
        """This thread's two runs of a half. Past the last step the buffer is empty."""
        band, rows = (self.a, self.rows) if half in (A0, A1) else (self.b, I32(TILE))
        runs = buffer(band, I32((I32(k) < STEPS).select(rows * K, I32(0))))
        first = ((self.thread >> 3) + half // 2 * HALF) * K + piece * 8
        return view(runs + first, (8, 2), (1, 64 * K))

    def load_to_lds(self, k: Value, slot: int, count: int) -> None:
        """Starts the half that is `count` on from the first of step k."""
        k, slot, half = k + count // 4, (slot + count // 4) % 2, count % 4
        source = self.source(k, half, (self.thread ^ self.thread >> 3) & 7)
        lines = view(self.slots[slot][half] + self.wave * 512, (8, 2), (1, 8 * THREADS))
        atom = fx.make_copy_atom(rocdl.BufferCopyLDS128b(), BF16)
        fx.copy(atom, source, lines, soffset=I32(k * DEPTH))

    def load_to_registers(self, k: Value, half: int) -> None:
        atom = fx.make_copy_atom(rocdl.BufferCopy128b(), BF16)
        source = self.source(k, half, self.thread & 7)
        fx.copy(atom, source, self.staged[half], soffset=I32(k * DEPTH))

    def pass_on(self, k: Value, half: int) -> None:
        place = (self.thread >> 3) * DEPTH + ((self.thread ^ self.thread >> 3) & 7) * 8
        runs = view(self.slots[0][half] + place, (8, 2), (1, 8 * THREADS))
        fx.copy(fx.make_copy_atom(fx.UniversalCopy128b(), BF16), self.staged[half], runs)
        self.load_to_registers(k, half)
        rocdl.sched_barrier(0)

    def start(self) -> None:
        if self.is_direct:
            for count in range(7):
                self.load_to_lds(0, 0, count)
            rocdl.s_waitcnt(vmcnt=6)
        else:
            for half in range(4):
                self.load_to_registers(0, half)
            for half in range(4):
                self.pass_on(1, half)
        meet()

    def refill(self, k: Value, slot: int, turn: int) -> None:
        if self.is_direct:
            self.load_to_lds(k, slot, turn + 7)
            if turn == 3:
                rocdl.s_waitcnt(vmcnt=6)
        elif turn % 2 == 1:
            rocdl.s_waitcnt(vmcnt=4)
            for half in ((A0, B0), (B1, A1))[turn // 2]:
                self.pass_on(k + 2, half)

    def read(self, slot: int, half: int) -> Value:
        atom, tile = fx.make_copy_atom(fx.UniversalCopy128b(), BF16), self.tile(slot, half)
        mine = self.mma.get_slice(self.thread)
        if half in (A0, A1):
            copy, part = fx.make_tiled_copy_B(atom, self.mma), mine.make_fragment_B(tile)
        else:
            copy, part = fx.make_tiled_copy_A(atom, self.mma), mine.make_fragment_A(tile)
        reader = copy.get_slice(self.thread)
        fx.copy(atom, reader.partition_S(tile), reader.retile(part))
        return part

    def steps(self, first: Value) -> None:
        """One step for each slot of LDS."""
        for slot in range(len(self.slots)):
            parts: dict[int, Value] = {}
            for turn, sums in enumerate(self.sums):
                parts |= {half: self.read(slot, half) for half in READS[turn]}
                self.refill(first + slot, slot, turn)
                meet()
                rocdl.s_setprio(1)
                a, b = parts[(A0, A1)[turn // 2]], parts[(B0, B1)[turn % 2]]
                fx.gemm(self.mma, sums, b, a, sums)
                rocdl.s_setprio(0)
                bare_barrier()

    def store(self, corner: Value) -> None:
        rocdl.s_waitcnt(vmcnt=0)
        for turn, sums in enumerate(self.sums):
            quadrant = view(corner + (turn // 2 * N + turn % 2) * HALF, (HALF, HALF), (1, N))
            self.mma.get_slice(self.thread).partition_C(quadrant).store(sums.load().to(BF16))


def program(chip: str) -> Value:
    @flyc.kernel
    def gemm(c: fx.Pointer, a: fx.Pointer, b: fx.Pointer, m: fx.Int32) -> None:
        i, j = tile_of_block((m + (TILE - 1)) >> 8)
        rows = fx.min(m - i * TILE, I32(TILE))
        product = Product(chip, a + i * (TILE * K), b + j * (TILE * K), rows)
        steps = product.steps
        product.start()
        if product.wave >= 4:
            rocdl.s_barrier()
        for first in range(0, STEPS, len(product.slots)):
            steps(I32(first))
        if product.wave < 4:
            rocdl.s_barrier()
        product.store(buffer(c + i * (TILE * N), rows * N) + j * TILE)

    @flyc.jit
    def launch(c: fx.Pointer, a: fx.Pointer, b: fx.Pointer, m: fx.Int32) -> None:
        blocks = (m + (TILE - 1)) // TILE * (N // TILE)
        gemm(c, a, b, m).launch(grid=(blocks, 1, 1), block=(THREADS, 1, 1))

    return launch
