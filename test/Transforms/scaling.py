# RUN: %python %s
"""The work grows linearly with unrolling, and past the limits the answer is a quick error."""

from flytest import Kernel, opt, pointer, refused, run_all


def copy_kernel(steps, repeats=1):
    k = Kernel(pointer("f32"), pointer("f32"))
    layout, start = f"(4,{steps}):(1,8)", k.tuple("?", k.thread())
    ends = [k.view(k.op("add_offset", p, start), layout) for p in k.arguments]
    atom, registers = (
        k.copy_atom("universal_copy<128>", 32),
        k.registers("f32", f"(4,{steps}):(1,4)"),
    )
    for _ in range(repeats):
        k.do("copy", atom, ends[1], registers)
        k.do("copy", atom, registers, ends[0])
    return k


def gemm_kernel(steps):
    k = Kernel(pointer("f32"), pointer("f16"))
    total, inputs = (
        k.view(k.arguments[0], "(4,2,2):(1,4,8)"),
        k.view(k.arguments[1], f"(4,2,{steps // 4}):(1,4,8)"),
    )
    registers = k.op("make_fragment_like", total)
    k.assign(registers, total)
    k.do(
        "gemm",
        k.mma_atom("!fly_rocdl.cdna3.mfma<16x16x16, (f16, f16) -> f32>"),
        registers,
        inputs,
        inputs,
        registers,
    )
    k.assign(total, registers)
    return k


def test_the_lowered_code_grows_linearly():
    for build in copy_kernel, gemm_kernel:
        sizes = [
            len(opt(build(steps), "--fly-pipeline=target=gfx942")) for steps in (256, 1024, 4096)
        ]
        assert sizes[1] < 4.4 * sizes[0] and sizes[2] < 4.4 * sizes[1], sizes


def test_a_long_chain_of_ops_does_not_overflow_the_stack():
    k = Kernel(pointer("i32"), "i32")
    step = total = k.tuple("?", k.arguments[1])
    for _ in range(50000):
        total = k.given("int_tuple_mul", "?", total, step)
    k.do("ptr.store", k.op("get_scalar", total), k.arguments[0])
    assert opt(k, "--fly-layout-lowering").count("arith.muli") == 50000


def test_the_limit_on_unrolled_code():
    refused("takes the unrolled code past the limit of 1048576 ops", copy_kernel(16384, repeats=40))


run_all(globals())
