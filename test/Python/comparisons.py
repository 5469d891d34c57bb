# RUN: %python %s
"""What `expect` accepts and rejects. The kernel copies bytes, so it can give any answer."""

import ml_dtypes
import numpy as np
from checking import INPUTS
from flytest import run_all

import fly
from fly.check.running import run_trial
from fly.task import Case, bf16, e4m3, e8m0, f16, f32, fp4, i8, i32, pack, rounded, u8, wide
from fly.task.bench import Bench
from fly.task.failures import Failure

BENCH = Bench(fly.Device.simulator("gfx950"), INPUTS / "copy.mlir", "", INPUTS)
DATA = np.array([[1.0, -2.0, 3.0], [40.0, 50.0, -60.0]])


def verdict(body):
    try:
        run_trial(Case("case", body), BENCH, 0)
    except Failure as failure:
        assert "comparisons.py:" in str(failure), failure
        return f"{failure.stage}: {failure}"
    return ""


def write(t, output, answer):
    t.compile()(np.ascontiguousarray(answer).reshape(-1).view(u8), output.reshape(-1).view(u8))


def judge(answer, *args, **kwargs):
    def body(t):
        y = t.output(answer.shape, answer.dtype)
        write(t, y, answer)
        t.expect(y, *args, **kwargs)

    return verdict(body)


def changed(array, at, value):
    array = array.copy()
    array[at] = value
    return array


def test_bounds():
    right = rounded(DATA, f32)
    assert not judge(changed(right, (1, 2), -60.25), DATA, 0.25)
    message = judge(changed(right, (1, 2), -60.5), DATA, 0.25)
    assert message.startswith("correctness") and "1 of 6 elements fail" in message
    assert "[1, 2] is -60.5, but must be -60 within 0.25" in message
    assert "[0, 1] is -2.25" in judge(right - 0.25, DATA, np.array([[0.5, 0.1, 0.5]]))
    for bad in (np.nan, np.inf):
        assert f"[0, 0] is {bad}" in judge(changed(right, (0, 0), bad), DATA, 0.25)


def test_the_worst_elements_come_first():
    errors = np.array([3, 9, 0, 7, 2, 8, 5, 4])
    lines = judge(rounded(100 + errors, f32), np.full(8, 100.0), 1).splitlines()
    assert [line.split()[0] for line in lines[1:]] == ["[1]", "[5]", "[3]", "[6]", "[7]"]


def test_the_reference_is_not_rounded():
    assert "must be 1.001 within" in judge(rounded([1], bf16), [1.001], 1e-4)


def test_the_subnormal_is_added():
    assert not judge(rounded([2**-24, 1], f16), [0.0, 1.0], 0)
    assert judge(rounded([2**-23, 1], f16), [0.0, 1.0], 0)


def test_infinities():
    reference = changed(DATA, (0, 0), -np.inf)
    options = {"bound": 1e-3 * abs(reference), "row_l2": 1e-3}
    assert not judge(rounded(reference, f32), reference, **options)
    for bad in (np.inf, -3e38, np.nan):
        assert "must be -inf" in judge(
            rounded(changed(DATA, (0, 0), bad), f32), reference, **options
        )
    assert not judge(rounded([np.inf, 1], f16), [1e6, 1.0], 0.01)
    assert judge(rounded([np.inf], f16), [65504.0], codes=1)


def test_exact_and_bitwise():
    assert not judge(rounded([-0.0, 1], bf16), [0.0, 1.001])
    assert "must be 1.0078125" in judge(rounded([1], bf16), [1.005])
    assert "bits 0x8000, not 0x0" in judge(rounded([-0.0, 1], bf16), rounded([0, 1], bf16))
    assert not judge(np.array([2**62 + 1, -1]), np.array([2**62 + 1, -1]))
    assert judge(np.array([2**62 + 1]), np.array([2**62], np.uint64))
    assert not judge(rounded([5, -1], i32), np.array([5, -1]))
    assert not judge(rounded([0.5, 4], e8m0), [0.5, 4.0])


def test_codes():
    for dtype in (e4m3, ml_dtypes.float8_e4m3fnuz):
        tiny = float(ml_dtypes.finfo(dtype).smallest_subnormal)
        reference = [16, 15, 0, 1e9, tiny, 12.4]
        near = rounded([15, 16, -tiny, 1e9, 0, 12], dtype)
        assert not judge(near, reference, codes=1)
        for at, value in ((0, 14), (1, 18), (3, np.nan), (4, -tiny), (0, -16)):
            assert "within 1 code" in judge(changed(near, at, value), reference, codes=1)
    assert not judge(rounded([101, -128], i8), [100.2, -300], codes=1)
    assert judge(rounded([102, -128], i8), [100.2, -300], codes=1)


def test_rows():
    off = rounded(DATA + 0.25, f32)
    assert not judge(off, DATA, 0.3, row_l2=0.12)
    message = judge(off, DATA, 0.3, row_l2=0.1)
    assert "1 of 2 rows fail" in message and "row from [0, 0] is off by 1.16 times" in message
    assert not judge(np.zeros((2, 3), f32), np.zeros((2, 3)), 0.0, row_l2=0.1)


def test_packed():
    reference = np.array([[0.5, -6, 0, 4]])
    assert not judge(pack(rounded([[0.5, -6, -0.0, 4]], fp4)), reference, packed=fp4)
    wrong = pack(rounded([[0.5, -6, 0, 3]], fp4))
    assert "[0, 1] (element 3) is 3, but must be 4" in judge(wrong, reference, packed=fp4)


def test_stand_ins():
    right = rounded(DATA, f32)
    message = judge(right, DATA, 61.0)
    assert message.startswith("task") and "too loose: all zeros would pass" in message
    assert "the reference times 1.1 would pass" in judge(right, DATA, 0.2 * abs(DATA))
    assert not judge(right, DATA, 61.0, row_l2=0.05)
    assert "without its last tile would" in judge(right, DATA, 0.5, without_last_tile=DATA - 0.4)
    assert not judge(right, DATA, 0.5, without_last_tile=DATA - 0.6)
    assert not judge(np.zeros(3, f32), 0.0, 1e-3, without_last_tile=0.0)


def test_mistakes_in_the_task():
    right = rounded(DATA, f32)
    for arguments, options, message in (
        ((right, 0.1), {}, "the reference is f32, but must be f64"),
        ((DATA[0], 0.1), {}, "the reference has the shape (3,), but the output has (2, 3)"),
        ((DATA, np.ones(2)), {}, "the bound has the shape (2,)"),
        ((DATA, DATA), {}, "the bound is -2.0 at [0, 1]"),
        ((DATA, np.inf), {}, "the bound is inf"),
        ((DATA * np.nan, 0.1), {}, "the reference is NaN at [0, 0]"),
        ((DATA, 0.1), {"codes": 1}, "either a bound or"),
        ((DATA, 0.1), {"row_l2": np.nan}, "row_l2 must be"),
    ):
        found = judge(right, *arguments, **options)
        assert found.startswith("task") and message in found, found
    assert "checks no output" in verdict(lambda t: write(t, t.output(6, f32), right))
    assert "no kernel has been given" in verdict(lambda t: t.expect(right, DATA))
    assert "stored packed" in verdict(lambda t: t.output(2, fp4))
    assert "does not fit" in verdict(lambda t: t.padded(right, (2, 2)))
    assert "not 4 indices below 3" in verdict(lambda t: t.distinct(4, i32, 3))


def test_parts_of_an_output():
    def body(t, rows, also=lambda t, cache: None):
        cache = t.output((4, 3), f32)
        for row in rows:
            write(t, cache[row], rounded(DATA[row // 2], f32))
        t.expect(cache, DATA[::-1], at=np.array([3, 1]))
        also(t, cache)

    assert not verdict(lambda t: body(t, [1, 3]))
    assert "[3, 0], still as it was, is nan" in verdict(lambda t: body(t, [1]))
    assert "3 of the elements of its f32[4, 3], first at [2, 0]" in verdict(
        lambda t: body(t, [1, 2, 3])
    )
    assert not verdict(lambda t: body(t, [1, 2, 3], lambda t, c: t.ignore(c, at=2)))
    assert "first at [2, 1]" in verdict(
        lambda t: body(t, [1, 2, 3], lambda t, c: t.ignore(c.T[::2]))
    )
    assert "It may be a copy" in verdict(
        lambda t: body(t, [1, 3], lambda t, c: t.expect(c[[1]], 0))
    )


def test_copied_poison_shows():
    def body(t, dtype):
        x = t.padded(rounded(DATA, dtype), (2, 4))
        y = t.output((2, 4), dtype)
        write(t, y, x.base)
        t.expect(y[:, :3], DATA)

    for dtype in (f32, f16, bf16, i32):
        assert "first at [0, 3]" in verdict(lambda t, dtype=dtype: body(t, dtype))


def test_data():
    def body(t):
        for dtype in (f32, f16, bf16, e4m3, e8m0, ml_dtypes.float8_e4m3fnuz, np.float64):
            assert np.isnan(wide(t.output(3, dtype))).all()
        assert set(wide(t.integers(200, fp4, -2, 2))) == {-2, -1, 0, 1, 2}
        assert 2.7 < wide(t.normal((40, 50), bf16, 3)).std() < 3.3
        assert sorted(order := list(t.distinct(20, i32, 20))) == list(range(20)) != order
        assert ((x := t.uniform(100, f32, 2, 3)) >= 2).all() and (x <= 3).all()

    assert "checks no output" in verdict(body)


run_all(globals())
