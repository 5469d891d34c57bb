# RUN: %python %s
"""`bounds` holds at every point of its ranges, and is tight where its rules say so."""

import numpy as np
from flytest import refused, run_all
from generic import kernel, run

LANES = 64
rng = np.random.default_rng(5)
TABLE = rng.integers(-50, 50, 64).astype(np.int32)

PLAIN = """
func.func @near(%i: index, %j: index) -> i1 {
  %nine = arith.constant 9 : index
  %distance = arith.subi %i, %j : index
  %is_near = arith.cmpi ult, %distance, %nine : index
  return %is_near : i1
}
func.func @apart(%i: i32, %j: i32) -> i32 {
  %difference = arith.subi %i, %j : i32
  %distance = math.absi %difference : i32
  return %distance : i32
}
func.func @thirds(%i: i32, %j: i32) -> i32 {
  %three = arith.constant 3 : i32
  %signed = arith.divsi %i, %three : i32
  %unsigned = arith.divui %j, %three : i32
  %larger = arith.maxsi %signed, %unsigned : i32
  return %larger : i32
}
func.func @read(%t: !fly.memref<i32, global, 64:1, align<16>>, %i: i32) -> i32 {
  %at = fly.make_coord(%i) : (i32) -> !fly.int_tuple<?>
  %x = fly.memref.load(%t, %at) : (!fly.memref<i32, global, 64:1, align<16>>, !fly.int_tuple<?>) -> i32
  return %x : i32
}
fly.func @through_registers(%i, %j) {
  %x = fly.var %i
  fly.set %x = %x + %j
  fly.return %x
}
"""

# Functions of %i and %j, which lie from -32 to 31. NumPy's i32 wraps as the kernel's does.
EXACT = {
    "%i + %j": lambda i, j: i + j,
    "3 - %i - 5 * %j": lambda i, j: 3 - i - 5 * j,
    "%i * %j": lambda i, j: i * j,
    "min(%i, 2 * %j) / 7": lambda i, j: np.minimum(i, 2 * j) // 7,
    "max(%i, %j) / 4 << 3": lambda i, j: np.maximum(i, j) // 4 << 3,
    "i64(%i) * 3 + %j": lambda i, j: 3 * i + j,
    "%i < %j": np.less,
    "%i <= %j": np.less_equal,
    "%i > %j": np.greater,
    "%i >= %j": np.greater_equal,
    "%i == %j": np.equal,
    "not (%i <> %j)": np.equal,
    "%i > 0 and %j < 3": lambda i, j: (i > 0) & (j < 3),
    "%i > 0 or %j < 3": lambda i, j: (i > 0) | (j < 3),
    "(%i > 0) xor (%j < 3)": lambda i, j: (i > 0) ^ (j < 3),
    "if %i > 0 then %j else 100": lambda i, j: np.where(i > 0, j, 100),
    "if %i > 0 then %j / 3 else 100": lambda i, j: np.where(i > 0, j // 3, 100),
    "%i mod 16 + (%j and 5)": lambda i, j: i % 16 + (j & 5),
    "%t[%i + 32] - %t[%j + 32] + %t[3]": lambda i, j: TABLE[i + 32] - TABLE[j + 32] + TABLE[3],
    "%j + (if %i >= 0 then %t[%i] else 0)": lambda i, j: j + np.where(i >= 0, TABLE[i], 0),
    "@read(%t, %j + 32)": lambda i, j: TABLE[j + 32],
    "f32(%i) > 2.5": lambda i, j: i > 2.5,
    "@apart(%i, %j)": lambda i, j: abs(i - j),
    "7": lambda i, j: 7 + 0 * i,
}
SOUND = {
    "%i * 100000000 + %j": lambda i, j: i * np.int32(100000000) + j,
    "%i + 2147483640 > %j": lambda i, j: i + np.int32(2147483640) > j,
    "i64(%i) * 0x1000000000000000 > %j": lambda i, j: (i.astype(np.int64) << 60) > j,
    "(%i - %j) >> 1": lambda i, j: (i - j).view(np.uint32) >> 1,
    "%i xor %j": lambda i, j: i ^ j,
    "%t[(%i + %j) mod 64]": lambda i, j: TABLE[(i + j) % 64],
    "%i > %j and %t[%i - %j] > 0": lambda i, j: (i > j) & (TABLE[i - j] > 0),
    "@through_registers(%i, %j)": lambda i, j: i + j,
    "@near(%i, %j)": lambda i, j: (i - j >= 0) & (i - j < 9),
    "@thirds(%i, %j)": lambda i, j: np.maximum(np.fix(i / 3), j.view(np.uint32) // 3),
}


def limits(functions):
    """For each function and each lane's ranges: what `bounds` gives, and the true limits."""
    lows = rng.integers(-32, 32, (LANES, 2))
    highs = np.minimum(lows + rng.choice([0, 1, 7, 8, 9, 40], (LANES, 2)), 31)
    ranges = np.stack([lows, highs], axis=2).astype(np.int32)
    before, body = PLAIN, "%r = fly.let %ranges[@thread_id(), *, *]\n"
    for n, text in enumerate(functions):
        before += f"fly.func @f{n}(%t, %i, %j) {{ fly.return {text} }}\n"
        body += f"""
            %b{n} = fly.let bounds((@f{n}, %t), (%r[0, 0], %r[0, 1]), (%r[1, 0], %r[1, 1]))
            fly.set %out[{n}, @thread_id(), 0] = i64(%b{n}[0])
            fly.set %out[{n}, @thread_id(), 1] = i64(%b{n}[1])"""
    out = np.zeros((len(functions), LANES, 2), np.int64)
    types = {"out": f"i64{list(out.shape)}", "ranges": f"i32[{LANES}, 2, 2]", "t": "i32[64]"}
    run(kernel(types, body, LANES, before), out, ranges, TABLE)
    for (text, f), found in zip(functions.items(), out, strict=True):
        for box, (low, high) in zip(ranges, found, strict=True):
            values = f(*np.meshgrid(*(np.arange(a, b + 1, dtype=np.int32) for a, b in box)))
            yield f"{text} over {box.tolist()}", (low, high), (values.min(), values.max())


def test_exact():
    for what, found, true in limits(EXACT):
        assert found == true, (what, found, true)


def test_sound():
    for what, found, true in limits(SOUND):
        assert found[0] <= true[0] and true[1] <= found[1], (what, found, true)


def test_refusals():
    for message, call in {
        "a range must be two integers": "bounds(max, (0, 1), 2)",
        "two integers, not (0, 1.5)": "bounds(i32, (0, 1.5))",
        "must be an integer or a boolean": "bounds(f32, (0, 1))",
        "8 ranges at most": f"bounds(max{', (0, 1)' * 9})",
        "but is given a !fly.memref<i32, global, 8:1": "@read(%t, 0)",
    }.items():
        refused(message, kernel({"t": "i32[8]"}, f"fly.do {call}", before=PLAIN))
    refused("only a kernel can take bounds", "fly.entry @e() { fly.do bounds(i32, (0, 1)) }")


run_all(globals())
