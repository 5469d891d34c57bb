# RUN: env PYTHONPATH=%S/Inputs %python %s
"""Integer instructions and intrinsics at many widths, against Python's integers."""

import random

import numpy as np
from simtest import fails, kernel, pack, per_lane, rng, same, unpack

THREADS = 256
random.seed(1)


def cases(bits):
    """Result width, instruction and reference, on %a, %b, %d (a divisor) and %s (a shift count)."""
    t, top = f"i{bits}", 1 << bits

    def signed(x):
        return x - top if x >= top // 2 else x

    def clamp(x, low, high):
        return max(low, min(x, high))

    def quotient(x, y):
        return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)

    def remainder(x, y):
        return x - quotient(x, y) * y

    def call(name, *operands, result=t):
        return f"call {result} @llvm.{name}({', '.join(f'{t} %{x}' for x in operands)})"

    s, low, high = signed, -top // 2, top // 2 - 1
    found = [
        (f"add {t} %a, %b", lambda v: v.a + v.b),
        (f"sub {t} %a, %b", lambda v: v.a - v.b),
        (f"mul {t} %a, %b", lambda v: v.a * v.b),
        (f"and {t} %a, %b", lambda v: v.a & v.b),
        (f"or {t} %a, %b", lambda v: v.a | v.b),
        (f"xor {t} %a, {-(top // 3)}", lambda v: v.a ^ -(top // 3)),
        (f"shl {t} %a, %s", lambda v: v.a << v.s),
        (f"lshr {t} %a, %s", lambda v: v.a >> v.s),
        (f"lshr {t} %a, {bits * 2 // 3}", lambda v: v.a >> bits * 2 // 3),
        (f"ashr {t} %a, %s", lambda v: s(v.a) >> v.s),
        (f"udiv {t} %a, %d", lambda v: v.a // v.d),
        (f"urem {t} %a, %d", lambda v: v.a % v.d),
        (f"sdiv {t} %a, %d", lambda v: quotient(s(v.a), s(v.d))),
        (f"srem {t} %a, %d", lambda v: remainder(s(v.a), s(v.d))),
        (call("smin", "a", "b"), lambda v: min(s(v.a), s(v.b))),
        (call("smax", "a", "b"), lambda v: max(s(v.a), s(v.b))),
        (call("umin", "a", "b"), lambda v: min(v.a, v.b)),
        (call("umax", "a", "b"), lambda v: max(v.a, v.b)),
        (f"call {t} @llvm.abs({t} %a, i1 0)", lambda v: abs(s(v.a))),
        (call("ctpop", "a"), lambda v: v.a.bit_count()),
        (f"call {t} @llvm.ctlz({t} %a, i1 0)", lambda v: bits - v.a.bit_length()),
        (
            f"call {t} @llvm.cttz({t} %a, i1 0)",
            lambda v: ((v.a | top) & -(v.a | top)).bit_length() - 1,
        ),
        (call("bitreverse", "a"), lambda v: int(f"{v.a:0{bits}b}"[::-1], 2)),
        (call("fshl", "a", "b", "d"), lambda v: (v.a << bits | v.b) << v.d % bits >> bits),
        (call("fshr", "a", "b", "d"), lambda v: (v.a << bits | v.b) >> v.d % bits),
        (call("uadd.sat", "a", "b"), lambda v: min(v.a + v.b, top - 1)),
        (call("usub.sat", "a", "b"), lambda v: max(v.a - v.b, 0)),
        (call("sadd.sat", "a", "b"), lambda v: clamp(s(v.a) + s(v.b), low, high)),
        (call("ssub.sat", "a", "b"), lambda v: clamp(s(v.a) - s(v.b), low, high)),
    ]
    if bits % 16 == 0:
        found.append(
            (call("bswap", "a"), lambda v: int.from_bytes(v.a.to_bytes(bits // 8), "little"))
        )
    for power in {1, 1 << min(bits // 2, 31), 1 << min(bits - 1, 31)}:
        found += [
            (f"udiv {t} %a, {s(power)}", lambda v, p=power: v.a // p),
            (f"urem {t} %a, {s(power)}", lambda v, p=power: v.a % p),
            (f"sdiv {t} %a, {s(power)}", lambda v, p=power: quotient(s(v.a), s(p))),
            (f"srem {t} %a, {s(power)}", lambda v, p=power: remainder(s(v.a), s(p))),
        ]
    found = [(bits, *case) for case in found]

    orders = {"lt": int.__lt__, "le": int.__le__, "gt": int.__gt__, "ge": int.__ge__}
    for name, order in orders.items():
        found.append((1, f"icmp u{name} {t} %a, %b", lambda v, o=order: o(v.a, v.b)))
        found.append((1, f"icmp s{name} {t} %a, %b", lambda v, o=order: o(s(v.a), s(v.b))))
    found.append((1, f"icmp eq {t} %a, %b", lambda v: v.a == v.b))
    found.append((1, f"icmp ne {t} %a, %b", lambda v: v.a != v.b))
    found.append((8, call("ucmp", "a", "b", result="i8"), lambda v: (v.a > v.b) - (v.a < v.b)))
    found.append((8, call("scmp", "a", "b", result="i8"), lambda v: np.sign(s(v.a) - s(v.b))))
    for other in [1, 7, 32, 40, 64, 100]:
        if other < bits:
            found.append((other, f"trunc {t} %a to i{other}", lambda v: v.a))
        elif other > bits:
            found.append((other, f"zext {t} %a to i{other}", lambda v: v.a))
            found.append((other, f"sext {t} %a to i{other}", lambda v: s(v.a)))

    body = ""
    for name, f in {"add": int.__add__, "sub": int.__sub__, "mul": int.__mul__}.items():
        for sign, read, fits in [("u", int, (0, top - 1)), ("s", s, (low, high))]:
            pair = f"{{{t}, i1}}"
            body += (
                f"%{sign}{name} = {call(f'{sign}{name}.with.overflow', 'a', 'b', result=pair)}\n"
            )

            def exact(v, f=f, read=read):
                return f(read(v.a), read(v.b))

            def overflows(v, exact=exact, fits=fits):
                return exact(v) != clamp(exact(v), *fits)

            found.append((bits, f"extractvalue {pair} %{sign}{name}, 0", exact))
            found.append((1, f"extractvalue {pair} %{sign}{name}, 1", overflows))
    return body, found


class Operands:
    def __init__(self, bits):
        top = 1 << bits
        edges = [0, 1, top - 1, top // 2, top // 2 - 1]

        def pick():
            narrow = random.getrandbits(random.randint(1, bits))
            return random.choice([random.choice(edges), random.getrandbits(bits), narrow])

        self.a, self.b, self.d, self.s = pick(), pick(), pick() or 1, random.randrange(bits)


def test_width(bits):
    rows = [Operands(bits) for _ in range(THREADS)]
    inputs = {}
    for name in "abds":
        data = b"".join(getattr(row, name).to_bytes(32, "little") for row in rows)
        inputs[name] = (f"i{bits}", np.frombuffer(data, np.uint8).reshape(THREADS, 32).copy())
    body, found = cases(bits)
    results = per_lane("gfx942", inputs, [(f"i{w}", 32, text) for w, text, _ in found], body)
    for (width, text, reference), result in zip(found, results, strict=True):
        actual = np.array([int.from_bytes(row.tobytes(), "little") for row in result], object)
        same(actual, np.array([int(reference(row)) % (1 << width) for row in rows], object), text)


def test_odd_vectors():
    for bits, count in [(1, 24), (4, 8), (6, 32), (8, 3), (16, 6), (24, 5), (40, 3)]:
        t, size, mask = f"<{count} x i{bits}>", bits * count // 8, (1 << bits) - 1
        a, b = rng.integers(0, mask + 1, (2, 32, count))
        index = rng.integers(0, count, 32).astype(np.int32)
        order = rng.integers(0, 2 * count, count)
        shuffle = ", ".join(f"i32 {i}" for i in order)
        chosen = np.arange(count) == index[:, None]
        expected = {
            f"add {t} %a, %b": (a + b) & mask,
            f"shufflevector {t} %a, {t} %b, <{count} x i32> <{shuffle}>": np.hstack([a, b])[
                :, order
            ],
            f"select <{count} x i1> %less, {t} %a, {t} %b": np.minimum(a, b),
            f"insertelement {t} %b, i{bits} %one, i32 %i": np.where(chosen, a, b),
            f"bitcast i{8 * size} %moved to {t}": np.hstack([a[:, 1:], 0 * a[:, :1]]),
            f"insertelement {t} zeroinitializer, i{bits} %sum, i32 0": np.hstack(
                [a.sum(1, keepdims=True) & mask, 0 * a[:, 1:]]
            ),
            f"insertelement {t} %b, i{bits} %most, i32 2": np.where(
                np.arange(count) == 2, a.max(1, keepdims=True), b
            ),
        }
        body = f"""
          %less = icmp ult {t} %a, %b
          %one = extractelement {t} %a, i32 %i
          %whole = bitcast {t} %a to i{8 * size}
          %moved = lshr i{8 * size} %whole, {bits}
          %sum = call i{bits} @llvm.vector.reduce.add({t} %a)
          %most = call i{bits} @llvm.vector.reduce.umax({t} %a)"""
        inputs = {"a": (t, pack(a, bits)), "b": (t, pack(b, bits)), "i": ("i32", index)}
        results = per_lane("gfx1201", inputs, [(t, size, text) for text in expected], body)
        for (text, reference), result in zip(expected.items(), results, strict=True):
            same(unpack(result, bits), reference, text)


def test_amdgpu():
    a, b = rng.integers(0, 1 << 32, (2, 64))
    selectors = rng.integers(0, 15, (64, 4))
    inputs = {"a": ("i32", a.astype(np.uint32)), "b": ("i32", b.astype(np.uint32))}
    permuted, unsigned, signed = per_lane(
        "gfx942",
        inputs | {"s": ("i32", pack(selectors, 8))},
        [
            ("i32", 4, "call i32 @llvm.amdgcn.perm(i32 %a, i32 %b, i32 %s)"),
            ("i64", 8, "call i64 @llvm.amdgcn.mul.u24(i32 %a, i32 %b)"),
            ("i64", 8, "call i64 @llvm.amdgcn.mul.i24(i32 %a, i32 %b)"),
        ],
    )
    data = pack(np.stack([b, a], 1), 32)
    choices = np.hstack([data, data[:, 1::2] // 128 * 255, np.tile([0, 255, 255], (64, 1))])
    same(permuted, np.take_along_axis(choices, selectors, 1), "perm")
    same(unsigned.view(np.int64), a % 2**24 * (b % 2**24), "mul.u24")
    same(
        signed.view(np.int64), ((a + 2**23) % 2**24 - 2**23) * ((b + 2**23) % 2**24 - 2**23), "i24"
    )


for width in [1, 4, 8, 16, 31, 32, 33, 48, 64, 65, 128, 192]:
    test_width(width)
test_odd_vectors()
test_amdgpu()
fails(
    "division by zero [workgroup (0,0,0), wave 0, lane 5]",
    kernel("%d = sub i32 %lane, 5\n%q = sdiv i32 7, %d"),
    "gfx942",
)
