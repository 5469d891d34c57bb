# RUN: env PYTHONPATH=%S/Inputs %python %s
"""What orders LDS accesses and what does not: barriers, split barriers, waits and fences.

A case gives each wave its own list of steps. It must get the same verdict whichever wave comes
first. Random cases are judged by a happens-before graph that is built here.
"""

import itertools
import random

import numpy as np
from simtest import kernel, launch, wave_size

RACE, NO_WAIT, UNWRITTEN = "LDS race", "missing wait", "uninitialised LDS"
AMDGCN = "call void @llvm.amdgcn."
ONLY_GLOBAL = '!mmra !{!"amdgpu-synchronize-as", !"global"}'
TENSOR = "<8 x i32> <i32 u0x20000, i32 u0x200000, i32 0, i32 u0x200000, i32 0, i32 0, i32 0, i32 0>"


def step_text(step, n):
    """A step is a name, and for most a number: a row of LDS, which has one word for each lane."""
    name, _, number = step.partition(":")
    row = f"ptr addrspace(3) getelementptr ([64 x i32], ptr addrspace(3) @tile, i32 {number})"
    at = f"%p{n} = getelementptr i32, {row}, i32 %index\n"
    p = f"ptr addrspace(3) %p{n}"
    upper = at + f"%q{n} = getelementptr i8, {p}, i32 2\n"
    # Every transfer and plain write brings bytes of its own.
    source = f"%g{n} = getelementptr i32, ptr addrspace(1) %data, i32 {n}\n"
    g = f"ptr addrspace(1) %g{n}"
    descriptor = f"""{source}%a{n} = ptrtoint {g} to i64
      %l{n} = ptrtoint {row} to i32
      %b{n} = insertelement <2 x i64> <i64 1, i64 0>, i64 %a{n}, i32 1
      %c{n} = bitcast <2 x i64> %b{n} to <4 x i32>
      %d{n} = insertelement <4 x i32> %c{n}, i32 %l{n}, i32 1
      %e{n} = or <4 x i32> %d{n}, <i32 0, i32 0, i32 0, i32 u0x80000000>\n"""
    groups = f"(<4 x i32> %e{n}, {TENSOR}, i32 0)"
    vmcnt = int(number or 0)
    return {
        "write": f"{at}store i32 {-1 - n}, {p}",
        "zero": f"{at}store i32 0, {p}",
        "read": f"{at}load i32, {p}",
        "write-low": f"{at}store i16 {n}, {p}",
        "write-high": f"{upper}store i16 {n}, ptr addrspace(3) %q{n}",
        "read-low": f"{at}load i16, {p}",
        "add": f"{at}atomicrmw add {p}, i32 1 monotonic",
        "peek": f"{at}load atomic i32, {p} monotonic, align 4",
        "barrier": f"{AMDGCN}s.barrier()",
        "signal": f"{AMDGCN}s.barrier.signal(i32 -1)",
        "wait": f"{AMDGCN}s.barrier.wait(i16 -1)",
        "release": 'fence syncscope("workgroup") release',
        "release-global": 'fence syncscope("workgroup") release, ' + ONLY_GLOBAL,
        "release-wave": 'fence syncscope("wavefront") release',
        "acquire": 'fence syncscope("workgroup") acquire',
        "load": f"{source}load i32, {g}",
        "fetch": f"{source}{AMDGCN}global.load.lds({g}, {row}, i32 4, i32 0, i32 0)",
        "vmcnt": f"{AMDGCN}s.waitcnt(i32 {0xF70 | vmcnt % 16 | vmcnt // 16 << 14})",
        "async": f"{at}{source}{AMDGCN}global.load.async.to.lds.b32({g}, {p}, i32 0, i32 0)",
        "async-out": f"{at}{source}{AMDGCN}global.store.async.from.lds.b32({g}, {p}, i32 0, i32 0)",
        "asynccnt": f"{AMDGCN}s.wait.asynccnt(i16 {number})",
        "tensor": f"{descriptor}{AMDGCN}tensor.load.to.lds.d2{groups}",
        "tensor-out": f"{descriptor}{AMDGCN}tensor.store.from.lds.d2{groups}",
        "tensorcnt": f"{AMDGCN}s.wait.tensorcnt(i16 {number})",
    }[name]


def verdict(chip, waves):
    size, numbers = wave_size(chip), itertools.count()
    cases = " ".join(f"i32 {w}, label %wave{w}" for w in range(len(waves)))
    body = f"""%index = urem i32 %lane, {size}
               %wave = udiv i32 %lane, {size}
               switch i32 %wave, label %end [{cases}]\n"""
    for w, steps in enumerate(waves):
        lines = [step_text(step, next(numbers)) for step in steps.split()]
        body += "\n".join([f"wave{w}:", *lines, "br label %end\n"])
    ir = kernel(
        body + "end:", "ptr addrspace(1) %data", "@tile = addrspace(3) global [256 x i32] undef"
    )
    return launch(ir, chip, np.arange(1, 500, dtype=np.int32), block=size * len(waves)).stderr


def expect(chip, message, *waves):
    for order in dict.fromkeys([waves, waves[::-1]]):
        found = verdict(chip, order)
        allowed = message if isinstance(message, tuple) else (message,)
        assert any(m in found for m in allowed) if message else not found, f"{order}: {found}"


def test_plain_accesses():
    expect("gfx942", RACE, "write:0", "write:0")
    expect("gfx942", None, "zero:0 read:0", "zero:0 read:0")
    expect("gfx942", RACE, "zero:0 barrier zero:0", "barrier read:0")
    expect("gfx942", RACE, "write:0 barrier read:0 write:0", "barrier read:0", "barrier")
    expect("gfx942", RACE, "write:0 release", "acquire read:0")
    expect("gfx942", None, "write-low:0 read-low:0 barrier", "write-high:0 barrier read:0")
    expect("gfx942", RACE, "write:0 barrier write-high:0", "barrier read:0")
    expect("gfx942", UNWRITTEN, "write-low:0 barrier", "barrier read:0")
    expect("gfx942", UNWRITTEN, "read:0 barrier", "barrier write:0")
    expect("gfx942", None, "zero:0 barrier add:0 barrier read:0", "barrier add:0 peek:0 barrier")
    expect("gfx942", RACE, "zero:0 add:0", "add:0")
    expect("gfx942", RACE, "zero:0 barrier add:0 read:0", "barrier add:0")
    expect("gfx942", UNWRITTEN, "add:0")
    # Staggered groups: the same loop, one barrier apart, each writing what the other reads.
    first = "write:0 barrier barrier read:1 " * 3 + "barrier"
    expect("gfx942", None, first, "barrier " + "read:0 write:1 barrier barrier " * 3)
    expect("gfx942", RACE, first, "read:0 write:1 barrier barrier " * 3 + "barrier")


def test_split_barriers():
    expect("gfx1201", None, "write:0 signal write:1 wait", "signal wait read:0")
    expect("gfx1201", RACE, "signal write:0 wait", "signal wait read:0")
    expect("gfx1201", RACE, "write:0 signal wait", "signal read:0 wait")
    expect("gfx1201", "waits for a barrier that it has not signalled", "wait")
    expect("gfx1201", "signals the barrier again", "signal signal")
    expect("gfx1201", "unmatched barrier", "barrier barrier", "barrier")


def test_loads_to_lds():
    expect("gfx950", NO_WAIT, "fetch:0 read:0")
    expect("gfx950", NO_WAIT, "fetch:0 barrier", "barrier read:0")
    expect("gfx950", NO_WAIT, "fetch:0 write:0")
    expect("gfx950", RACE, "fetch:0 vmcnt:0", "read:0")
    expect("gfx950", (RACE, NO_WAIT), "fetch:0 barrier vmcnt:0", "barrier read:0")
    expect("gfx950", None, "fetch:0 vmcnt:0 read:0 barrier", "barrier read:0")
    expect("gfx950", None, "fetch:0 fetch:1 vmcnt:1 barrier", "barrier read:0")
    expect("gfx950", NO_WAIT, "fetch:0 fetch:1 vmcnt:1 barrier", "barrier read:1")
    expect("gfx950", None, "fetch:0 fetch:0 vmcnt:0 read:0")
    # Other loads take their turn in the same counter, whose field is split in two.
    expect("gfx942", None, "fetch:0 " + "load " * 17 + "vmcnt:17 read:0")
    expect("gfx942", NO_WAIT, "fetch:0 " + "load " * 17 + "vmcnt:18 read:0")
    expect("gfx942", None, "fetch:0 release barrier", "barrier read:0")
    for weak in ["release-global", "release-wave", "acquire"]:
        expect("gfx942", NO_WAIT, f"fetch:0 {weak} read:0")


def test_gfx1250():
    for kind, other in [("async", "tensor"), ("tensor", "async")]:
        expect("gfx1250", None, f"{kind}:0 {kind}:1 {kind}cnt:1 barrier", "barrier read:0")
        expect("gfx1250", NO_WAIT, f"{kind}:0 {kind}:1 {kind}cnt:1 read:1")
        expect("gfx1250", NO_WAIT, f"{kind}:0 {other}cnt:0 release barrier read:0")
        expect("gfx1250", RACE, f"{kind}:0 {kind}cnt:0", "read:0")
        expect("gfx1250", NO_WAIT, f"write:0 {kind}-out:0 read:0 write:0")
        expect("gfx1250", None, f"write:0 {kind}-out:0 {kind}cnt:0 barrier", "barrier write:0")
        expect("gfx1250", RACE, "write:0", f"{kind}-out:0 {kind}cnt:0")


def has_race(waves):
    """Whether two accesses conflict and no path of program order and barriers joins them."""
    edges, accesses = {}, []
    for w, steps in enumerate(waves):
        pending, signals, waits = [], 0, 0
        for i, (name, _, number) in enumerate(step.partition(":") for step in steps):
            edges[w, i] = [(w, i + 1)]
            if name == "signal":
                signals += 1
                edges[w, i].append(signals)
            elif name == "wait":
                waits += 1
                edges.setdefault(waits, []).append((w, i))
            elif name == "asynccnt":
                while len(pending) > int(number):
                    pending.pop(0)["end"] = (w, i)
            else:
                accesses.append({"kind": name, "row": number, "start": (w, i), "end": (w, i)})
                if name == "async":
                    accesses[-1]["end"] = None
                    pending.append(accesses[-1])

    def before(a, b):
        seen, work = set(), [a["end"]]
        while work:
            node = work.pop()
            work += [] if node in seen else edges.get(node, [])
            seen.add(node)
        in_one_queue = a["kind"] == b["kind"] == "async" and a["start"][0] == b["start"][0]
        return b["start"] in seen or in_one_queue

    return any(
        a["row"] == b["row"]
        and (a["kind"], b["kind"]) != ("read", "read")
        and not (before(a, b) or before(b, a))
        for a, b in itertools.combinations(accesses, 2)
    )


def test_random():
    random.seed(1)
    steps = [f"{name}:{row}" for name in ["read", "read", "write", "async"] for row in range(2)]
    steps += ["asynccnt:0"] * 3 + ["asynccnt:1"]
    racy = 0
    for _ in range(120):
        waves = [["signal", "wait"] * 6 for _ in range(3)]
        for _ in range(6):
            wave = random.choice(waves)
            wave.insert(random.randint(0, len(wave)), random.choice(steps))
        texts = ["zero:0 zero:1 barrier " + " ".join(wave) for wave in waves]
        found = verdict("gfx1250", texts)
        assert (RACE in found or NO_WAIT in found) if has_race(waves) else not found, (texts, found)
        racy += has_race(waves)
    assert 30 < racy < 90, racy


test_plain_accesses()
test_split_barriers()
test_loads_to_lds()
test_gfx1250()
test_random()
