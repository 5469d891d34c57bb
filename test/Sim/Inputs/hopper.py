"""Kernels for the tests of sm_90's asynchronous units, from a few words for each warp."""

import itertools

import numpy as np
from simtest import ptx_kernel

SHARED = "ptr addrspace(3)"
MAP = 'ptr byval([128 x i8]) align 64 "nvvm.grid_constant"'
BEFORE = """@tile = addrspace(3) global [49152 x i8] undef, align 1024
@barriers = addrspace(3) global [16 x i64] undef, align 8"""
numbers = itertools.count()


def at(offset):
    return f"{SHARED} getelementptr (i8, {SHARED} @tile, i32 {offset})"


def mbarrier(index):
    return f"{SHARED} getelementptr (i64, {SHARED} @barriers, i32 {index})"


def call(intrinsic, *operands, result="void"):
    name = "" if result == "void" else f"%v{next(numbers)} = "
    return f"{name}call {result} @llvm.nvvm.{intrinsic}({', '.join(operands)})"


def when(condition, code):
    n = next(numbers)
    return f"br i1 {condition}, label %if{n}, label %fi{n}\nif{n}:\n{code}\nbr label %fi{n}\nfi{n}:"


def once(*code):
    """In the first lane of the warp."""
    return when("%isFirst", "\n".join(code))


def init(index, count):
    return once(call("mbarrier.init.shared", mbarrier(index), f"i32 {count}"))


def arrive(index, count=1):
    name = "mbarrier.arrive.scope.cta.space.cta"
    return once(call(name, mbarrier(index), f"i32 {count}", result="i64"))


def arrive_at(rank, index):
    n = next(numbers)
    return once(
        f"%far{n} = call ptr addrspace(7) @llvm.nvvm.mapa.shared.cluster({mbarrier(index)},",
        f"  i32 {rank})",
        call("mbarrier.arrive.scope.cluster.space.cluster", f"ptr addrspace(7) %far{n}", "i32 1"),
    )


def expect(index, size):
    name = "mbarrier.arrive.expect.tx.scope.cta.space.cta"
    return once(call(name, mbarrier(index), f"i32 {size}", result="i64"))


def wait(index, parity):
    n = next(numbers)
    return f"""br label %spin{n}
    spin{n}:
      %over{n} = call i1 @llvm.nvvm.mbarrier.try.wait.parity.scope.cta.space.cta(
        {mbarrier(index)}, i32 {parity})
      br i1 %over{n}, label %done{n}, label %spin{n}
    done{n}:"""


def sync(number=0, threads=None, kind="sync"):
    if threads is None:
        return call("barrier.cta.sync.aligned.all", f"i32 {number}")
    return call(f"barrier.cta.{kind}.aligned.count", f"i32 {number}", f"i32 {threads}")


def cluster_sync():
    return call("barrier.cluster.arrive") + "\n" + call("barrier.cluster.wait")


def read(offset):
    return f"%v{next(numbers)} = load i32, {at(offset)}"


def write(offset):
    """A value that nothing else writes."""
    return f"store i32 {next(numbers) + 1}, {at(offset)}"


def load_box(offset, index, tensor, corner, mask=None):
    operands = [f"ptr addrspace(7) addrspacecast ({at(offset)} to ptr addrspace(7))"]
    operands += [mbarrier(index), f"ptr {tensor}", *(f"i32 {x}" for x in corner)]
    operands += [f"i16 {mask or 0}", "i64 0", f"i1 {int(mask is not None)}", "i1 0", "i32 0"]
    return once(call(f"cp.async.bulk.tensor.g2s.tile.{len(corner)}d", *operands))


def store_box(offset, tensor, corner):
    operands = [at(offset), f"ptr {tensor}", *(f"i32 {x}" for x in corner), "i64 0", "i1 0"]
    return once(call(f"cp.async.bulk.tensor.s2g.tile.{len(corner)}d", *operands))


def tensor_map(array, box, swizzle=0, shape=None):
    """The arguments for sim-run. As in NumPy, the innermost dimension is last."""
    axes = zip(shape or array.shape, array.strides, box, strict=True)
    fields = [array.itemsize, swizzle, *itertools.chain(*reversed(list(axes)))]
    return array, "map:" + ",".join(map(str, fields))


def swizzled(offsets, span):
    """Swizzle<B,4,3> of byte offsets, as the manual writes it."""
    bits = {0: 0, 32: 1, 64: 2, 128: 3}[span]
    return offsets ^ (offsets >> 7) % 2**bits << 4


def descriptor(start, leading, stride, span):
    mode = {0: 0, 128: 1, 64: 2, 32: 3}[span]
    return start >> 4 | leading >> 4 << 16 | stride >> 4 << 32 | mode << 62


def wgmma(result, sums, form, sources, t="float"):
    """`sums` names a struct of the registers, and `result` will. `sources` is text, or (type,
    value) for an operand."""
    count, n = int(form.split("n")[1].split("k")[0]) // (2 if t == "float" else 4), next(numbers)
    struct = "{" + ", ".join([t] * count) + "}"
    lines = [f"%s{n}.{i} = extractvalue {struct} {sums}, {i}" for i in range(count)]
    operands = [f"{t} %s{n}.{i}" for i in range(count)]
    constraints = ["=f" if t == "float" else "=r"] * count + [str(i) for i in range(count)]
    text = ""
    for source in sources:
        if isinstance(source, tuple):
            text += f"${len(constraints)}"
            constraints.append("l" if source[0] == "i64" else "r")
            operands.append(f"{source[0]} {source[1]}")
        else:
            text += source
    registers = ", ".join(f"${i}" for i in range(count))
    text = f"wgmma.mma_async.sync.aligned.{form} {{{registers}}}, {text};"
    text = f"{{ .reg .pred p; setp.ne.b32 p, 1, 0; {text} }}"
    asm = f'asm sideeffect "{text}", "{",".join(constraints)}"'
    return "\n".join([*lines, f"{result} = call {struct} {asm}({', '.join(operands)})"])


def fragment(matrix):
    """The elements of a matrix of 64 rows that each of 128 threads holds, for wgmma's A or D."""
    thread, i = np.arange(128)[:, None], np.arange(matrix.shape[1] // 2)
    row = thread // 32 * 16 + thread % 32 // 4 + i // 2 % 2 * 8
    return matrix[row, i // 4 * 8 + thread % 4 * 2 + i % 2]


def roles(start, warps, end=(), parameters="", attributes=""):
    """All run `start`, then each its own list of `warps`, and then all `end`. A key of `warps` is
    the number of a warp in its cluster, or a range of them."""
    lines = [
        # The first variable that is used lies at 0, where descriptors expect the tile.
        f'call void asm sideeffect "", "l"({SHARED} @tile)',
        "%inWarp = and i32 %lane, 31",
        "%isFirst = icmp eq i32 %inWarp, 0",
        "%rank = call i32 @llvm.nvvm.read.ptx.sreg.cluster.ctarank()",
        "%threads = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()",
        "%before = mul i32 %rank, %threads",
        "%thread = add i32 %before, %lane",
        "%warp = lshr i32 %thread, 5",
        "%isLeader = icmp ult i32 %lane, 32",
        *start,
    ]
    for who, steps in warps.items():
        span, n = who if isinstance(who, range) else range(who, who + 1), next(numbers)
        lines.append(f"%place{n} = sub i32 %warp, {span.start}")
        lines.append(f"%is{n} = icmp ult i32 %place{n}, {len(span)}")
        lines.append(when(f"%is{n}", "\n".join(steps)))
    return ptx_kernel("\n".join([*lines, *end]), parameters, BEFORE, attributes)


def set_up(*counts):
    """The first warp of each workgroup makes mbarriers with these counts of arrivals."""
    return when("%isLeader", "\n".join(init(i, count) for i, count in enumerate(counts)))
