# RUN: %python %s
"""`rocdl` ops as FlyDSL's LLVM prints them mean what LLVM 22's own spelling does."""

import re

from flytest import compile_to, opt, refused, run_all

TYPES = {
    **{"i": "i32", "f": "f32", "r": "!llvm.ptr<8>", "l": "!llvm.ptr<3>", "g": "!llvm.ptr<1>"},
    **{"q": "vector<4xi32>", "o": "vector<8xi32>", "d": "vector<4xf32>", "c": "vector<8xf32>"},
    **{"h": "vector<4xf16>", "w": "vector<16xf16>", "e": "vector<8xf16>"},
}
# (newer, LLVM 22). `!x` is the type of `%x`, and `%3` is the constant 3.
SAME = [
    ("rocdl.sched.barrier none", "rocdl.sched.barrier 0"),
    ("rocdl.sched.barrier valu|all_vmem | ds_write", "rocdl.sched.barrier 530"),
    ("rocdl.sched.group.barrier mfma_wmma, 4, 1", "rocdl.sched.group.barrier 8, 4, 1"),
    ("%x = rocdl.mfma.f32.16x16x4f32 %f, %f, %d, 1, 3, bcast_second_32 : (f32, f32, !d) -> !d",
     "%x = rocdl.mfma.f32.16x16x4f32 %f, %f, %d, %1, %3, %2 : (f32, f32, !d, i32, i32, i32) -> !d"),
    ("%x = rocdl.smfmac.f32.16x16x32.f16 %h, %e, %d, %i, 0, 1 : (!h, !e, !d, i32) -> !d",
     "%x = rocdl.smfmac.f32.16x16x32.f16 %h, %e, %d, %i, %0, %1 : (!h, !e, !d, i32, i32, i32) -> !d"),
    ("%x = rocdl.mfma.scale.f32.16x16x128.f8f6f4 %o, %q, %d, fp8_e5m2, fp4_e2m1, 2, %i, 3, %i : (!o, !q, !d, i32, i32) -> !d",
     "%x = rocdl.mfma.scale.f32.16x16x128.f8f6f4 %o, %q, %d, %1, %4, %2, %i, %3, %i : (!o, !q, !d, i32, i32, i32, i32, i32, i32) -> !d"),
    ("%x = rocdl.wmma.f32.16x16x32.f16 %w, %w, %c, modC = abs {reuseA = true} : (!w, !w, !c) -> !c",
     "%x = rocdl.wmma.f32.16x16x32.f16 %w, %w, %c {modC = 2 : i16, reuseA = true} : (!w, !w, !c) -> !c"),
    ("%x = rocdl.wmma.scale.f32.16x16x128.f8f6f4 %o, %o, %c, %i, %i, fmtA = fp4_e2m1, fmtB = fp6_e3m2, modC = none, scaleAType = row1, fmtScaleA = e8, scaleBType = row0, fmtScaleB = e4m3 : (!o, !o, !c, i32, i32) -> !c",
     "%x = rocdl.wmma.scale.f32.16x16x128.f8f6f4 %o, %o, %c, %i, %i {fmtA = 4 : i32, fmtB = 3 : i32, scaleAType = 1 : i32, fmtScaleB = 2 : i32} : (!o, !o, !c, i32, i32) -> !c"),
    ("%x = rocdl.raw.ptr.buffer.load %r, %i, %i, 2 : !d loc(unknown)", "%x = rocdl.raw.ptr.buffer.load %r, %i, %i, %2 : !d"),
    ("%x = rocdl.raw.buffer.load %q, %i, %i, 2 : f32 // a, b", "%x = rocdl.raw.buffer.load %q, %i, %i, %2 : f32"),
    ("rocdl.raw.ptr.buffer.store %f, %r, %i, %i, 3 : f32\r", "rocdl.raw.ptr.buffer.store %f, %r, %i, %i, %3 : f32"),
    ("%x = rocdl.raw.ptr.buffer.atomic.cmpswap %i, %i, %r, %i, %i, 0 : i32", "%x = rocdl.raw.ptr.buffer.atomic.cmpswap %i, %i, %r, %i, %i, %0 : i32"),
    ("%x = rocdl.raw.ptr.buffer.atomic.smax %i, %r, %i, %i, 0 : i32",
     '%x = llvm.call_intrinsic "llvm.amdgcn.raw.ptr.buffer.atomic.smax"(%i, %r, %i, %i, %0) : (i32, !r, i32, i32, i32) -> i32'),
    ("rocdl.raw.ptr.buffer.load.lds %r, %l, %4, %i, %i, %0, 1", "rocdl.raw.ptr.buffer.load.lds %r, %l, %4, %i, %i, %0, %1"),
    ("rocdl.raw.ptr.buffer.load.async.lds %r, %l, %4, %i, %i, %0, 1", "rocdl.raw.ptr.buffer.load.lds %r, %l, %4, %i, %i, %0, %1"),
    ("rocdl.global.load.async.lds %g, %l, 4, 8, 2 : !g, !l", "rocdl.global.load.lds %g, %l, 4, 8, 2"),
    ("rocdl.asyncmark loc(unknown)\nrocdl.wait.asyncmark 1", "fly_rocdl.wait_async"),
    ("rocdl.tensor.load.to.lds %q, %o, %q, %q, %o, 1 : !q, !o", "rocdl.tensor.load.to.lds %q, %o, %q, %q cachepolicy 1 : !q, !o"),
    ("rocdl.global.store.async.from.lds.b128 %g, %l, 4, 0 : !g, !l",
     'llvm.call_intrinsic "llvm.amdgcn.global.store.async.from.lds.b128"(%g, %l, %4, %0) : (!g, !l, i32, i32) -> ()'),
    ("%x = rocdl.wave.id : i32", '%x = llvm.call_intrinsic "llvm.amdgcn.wave.id"() : () -> i32'),
    ("%x = rocdl.cluster.workgroup.id.y : i32", '%x = llvm.call_intrinsic "llvm.amdgcn.cluster.workgroup.id.y"() : () -> i32'),
    ("rocdl.wave.barrier", 'llvm.call_intrinsic "llvm.amdgcn.wave.barrier"() : () -> ()'),
    ("%x = rocdl.rsq %f f32 -> f32", '%x = llvm.call_intrinsic "llvm.amdgcn.rsq"(%f) : (f32) -> f32'),
]  # fmt: skip


def kernel(body):
    """The body starts on line 2."""
    arguments = ", ".join(f"%{name}: {type_}" for name, type_ in TYPES.items())
    constants = " ".join(f"%{n} = arith.constant {n} : i32" for n in range(5))
    body = re.sub(r"!(\w)\b", lambda match: TYPES[match[1]], body)
    return (
        f"gpu.module @m {{ gpu.func @k({arguments}) kernel {{ {constants}\n{body}\ngpu.return }} }}"
    )


def test_each_spelling():
    def normal(body):
        """As printed, with constants replaced by their values."""
        text = re.sub(r"%c(\d)_i32\w*", r"\1", opt(kernel(body)))
        return [line for line in text.split("\n") if "arith.constant" not in line]

    for newer, own in SAME:
        assert normal(newer) == normal(own), newer


def test_waiting_for_a_group_waits_for_all():
    wait = kernel("rocdl.wait.asyncmark 2")
    assert "s.waitcnt(i32 3952)" in compile_to("llvm", wait, "gfx950")
    counters = re.findall(r"call.*s\.wait\.(\w+)\(i16 0\)", compile_to("llvm", wait, "gfx1250"))
    assert counters == ["asynccnt", "tensorcnt"], counters


def test_errors_keep_their_lines():
    for message, body in [
        ("does not know 'valve' in rocdl.sched.barrier", "rocdl.sched.barrier salu|valve"),
        ("does not know 'gfx942<nt>'", "%x = rocdl.raw.ptr.buffer.load %r, %i, %i, gfx942<nt> : f32"),
        ("needs all its types on its own line", "%x = rocdl.mfma.f32.16x16x4f32 %f, %f, %d, 0, 0, none\n: (f32, f32, !d) -> !d"),
        ("'rocdl.wait.asyncmark' is unknown", "rocdl.wait.asyncmark 0 gpu.barrier"),
        ("'rocdl.asyncmark' is unknown", "%x = rocdl.asyncmark\nrocdl.wave.id : i32"),
        ("'rocdl.udot4' is unknown", "%x = rocdl.udot4 %i, %i, %i : (i32, i32, i32) -> i32"),
    ]:  # fmt: skip
        assert refused(message, kernel(f"{SAME[3][0].replace('%x', '%y')}\n{body}")) == 3


run_all(globals())
