# RUN: %python %s
"""What the language and MLIR's dialects give on AMD's chips, they give on sm_90."""

import generic
import ml_dtypes
import numpy as np
from flytest import compile_to, refused, run_all, tool
from generic import kernel
from sm90 import DEVICE, rng, run


def each(to, from_, count):
    body = f"fly.set %y[@thread_id(), *] = {to}(%x[@thread_id(), *])"
    return kernel({"y": f"{to}[256, {count}]", "x": f"{from_}[256, {count}]"}, body, 256)


def test_fp8_rounds_to_even_and_saturates():
    for name, dtype in ("f8E4M3FN", ml_dtypes.float8_e4m3fn), ("f8E5M2", ml_dtypes.float8_e5m2):
        codes = np.arange(256, dtype=np.uint8).view(dtype)
        exact, largest = codes.astype(np.float32), float(ml_dtypes.finfo(dtype).max)
        with np.errstate(invalid="ignore"):
            near = [exact, (exact + np.roll(exact, 1)) / 2, exact * 1.01, exact * 4, -exact]
        for count in (1, 4, 5):
            x, y = np.stack(near[:count], 1), np.zeros((256, count), dtype)
            assert "cvt.rn.satfinite" in run(each(name, "f32", count), y, x)
            expected = x.clip(-largest, largest).astype(dtype).astype(np.float32)
            np.testing.assert_array_equal(y.astype(np.float32), expected)
            back = np.zeros_like(x)
            run(each("f32", name, count), back, y)
            np.testing.assert_array_equal(back, expected)


def test_bf16_widens_exactly():
    for count in (3, 8):
        x = rng.normal(size=(256, count)).astype(ml_dtypes.bfloat16)
        y = np.zeros(x.shape, np.float32)
        run(each("f32", "bf16", count), y, x)
        assert (y == x.astype(np.float32)).all()


def test_atomics_and_registers_at_run_time_indices():
    body = """%mine = fly.var %x[@thread_id(), *]
      fly.do atomic("add", get_iter(%sums), %mine[@thread_id() mod 8])
      fly.do atomic("max", add_offset(get_iter(%sums), 1), %mine[%x[0, 0] mod 8])
      fly.do copy(atom("universal_atomic", "add", i32, "workgroup", i32), make_view(get_iter(%mine), 1:1),
                  make_view(add_offset(get_iter(%sums), 2), 1:1))"""
    x, sums = rng.integers(0, 1000, (96, 8)).astype(np.int32), np.zeros(3, np.int32)
    ptx = run(kernel({"sums": "i32[3]", "x": "i32[96, 8]"}, body, 96), sums, x)
    threads = np.arange(96)
    assert sums.tolist() == [x[threads, threads % 8].sum(), x[:, x[0, 0] % 8].max(), x[:, 0].sum()]
    assert ".local" in ptx and "cvta.local" not in ptx


def test_much_shared_memory_asks_for_sm_90a():
    for words, target in (12000, "sm_90"), (12289, "sm_90a"), (58000, "sm_90a"):
        body = f"""%lds = fly.let shared(i32, {words})
          fly.set %lds[{words - 1} - @thread_id()] = @thread_id()
          fly.do barrier()
          fly.set %y[@thread_id()] = %lds[{words - 64} + @thread_id()]"""
        y = np.zeros(64, np.int32)
        assert f".target {target}\n" in run(kernel({"y": "i32[64]"}, body, 64), y)
        assert (y == np.arange(64)[::-1]).all()


def test_launch_settings():
    source = kernel({}, "", "256 cluster (2, 1) waves_per_eu 3").replace("grid 1", "grid 2")
    ptx = run(source)
    assert all(line in ptx for line in (".maxntid 256", ".minnctapersm 2", ".reqnctapercluster 2"))


def test_printing():
    source = kernel({"n": "i32"}, 'fly.do print("{} {}", %n + 1, f32(%n) / 2)')
    assert generic.run(source, 5, chip="sm_90", device=DEVICE) == generic.run(source, 5)


TYPED = """gpu.module @m [#nvvm.target<chip = "sm_90">] {{ gpu.func @k(%p: !llvm.ptr<1>) kernel {{
  %x = llvm.load %p : !llvm.ptr<1> -> f32
  {}
  llvm.store %x, %p : f32, !llvm.ptr<1>
  gpu.return }} }}"""


def test_typed_ir_names_its_own_target():
    text = TYPED.format("%y = gpu.subgroup_reduce add %x : (f32) -> f32\ngpu.barrier")
    result = tool(
        "fly", "compile", "-", "--emit", "asm", "-o", "-", text=text.replace("e %x,", "e %y,")
    )
    assert result.stdout.count("shfl.sync.bfly") == 5 and "bar.sync" in result.stdout, result.stderr
    assert compile_to("hsaco", text, "sm_90") == compile_to("asm", text, "sm_90")


def test_remainders_are_exact():
    # PTX has no remainder, and LLVM's x - trunc(x / y) * y is wrong for large quotients.
    x = np.float32(rng.normal(size=(256, 2)) * 10.0 ** rng.integers(-44, 38, (256, 2)))
    y = np.zeros_like(x)
    body = "fly.set %y[@thread_id(), *] = %x[@thread_id(), *] mod -2.5"
    source = kernel({"y": "f32[256, 2]", "x": "f32[256, 2]"}, body, 256)
    run(source, y, x)
    np.testing.assert_array_equal(y, np.mod(x, np.float32(-2.5)))
    assert "frem" not in compile_to("llvm", source, "sm_90")


def test_a_load_that_is_taken_apart_counts_as_the_one_that_ptx_has():
    body = "fly.set %y[@thread_id(), *] = max(%x[@thread_id(), *], 0.0)"
    source, x = kernel({"y": "f32[64, 4]", "x": "f32[64, 4]"}, body, 64), np.ones((64, 4), "f4")
    assert run(source, x.copy(), x).count("ld.global") == 1
    assert compile_to("llvm", source, "sm_90").count(" = load ") == 1


def test_each_conversion_takes_its_own_chips():
    refused("exists only on AMD's chips", TYPED.format("fly_rocdl.wait_async"), "sm_90")
    for option, message in [
        ("--convert-fly-to-rocdl", "cannot be converted to ROCDL, since its chip is sm_90"),
        (
            "--convert-fly-to-nvvm=chip=gfx942",
            "cannot be converted to NVVM, since its chip is gfx942",
        ),
    ]:
        assert message in tool("fly-opt", option, text=TYPED.format("")).stderr


run_all(globals())
