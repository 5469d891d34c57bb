"""Kernels that are compiled side by side come out as they do alone, on any number of processors.

RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""

import os
import re
import subprocess
from pathlib import Path

KERNELS, STEPS = 11, 60


def kernel(index, extra=""):
    """A loop, with LDS that all the kernels name, and large enough for a part of its own."""
    steps = "\n".join(
        f"""%m{i} = mul i32 %v{i}, %lane
        %s{i} = lshr i32 %m{i}, {(index + i) % 30 + 1}
        %v{i + 1} = xor i32 %s{i}, %v{i}"""
        for i in range(STEPS)
    )
    return f"""define amdgpu_kernel void @k{index}(ptr addrspace(1) %p, i32 %n) {{
      entry:
        %lane = call i32 @llvm.amdgcn.workitem.id.x()
        {extra}
        br label %loop
      loop:
        %i = phi i32 [0, %entry], [%next, %loop]
        %v0 = load volatile i32, ptr addrspace(3) @shared
        {steps}
        store volatile i32 %v{STEPS}, ptr addrspace(1) %p
        %next = add i32 %i, 1
        %more = icmp slt i32 %next, %n
        br i1 %more, label %loop, label %exit
      exit:
        ret void
    }}\n"""


def run(*command, alone=False):
    def restrict():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    return subprocess.run(command, capture_output=True, preexec_fn=restrict if alone else None)


def drive(goal, text, alone=False):
    Path("in.ll").write_text("@shared = internal addrspace(3) global i32 poison\n" + text)
    return run("target-driver", "gfx942", goal, "in.ll", alone=alone)


def disassembled(code):
    """Each kernel's instructions."""
    Path("code").write_bytes(code)
    listing = run("llvm-objdump", "-d", "--mcpu=gfx942", "code").stdout.decode()
    bodies = re.findall(r"<(k\d+)>:\n(.*?s_endpgm)", listing, re.S)
    return {name: re.sub(r" *//.*", "", body) for name, body in bodies}


def notes(code):
    Path("code").write_bytes(code)
    return run("llvm-readelf", "--notes", "code").stdout.decode()


module = "".join(map(kernel, range(KERNELS)))
names = [f"k{i}" for i in range(KERNELS)]
code, assembly = drive("hsaco", module).stdout, drive("asm", module).stdout
assert 2 <= notes(code).count("amdhsa.kernels") <= 8, notes(code)
assert re.findall(r"\.name: +(k\d+)", notes(code)) == names
assert (code, assembly) == tuple(drive(goal, module, True).stdout for goal in ("hsaco", "asm"))

together = disassembled(code)
for i in (0, 5, KERNELS - 1):
    assert disassembled(drive("hsaco", kernel(i)).stdout) == {names[i]: together[names[i]]}

# The assembly is one file that assembles to the same code, and the report finds each loop in it.
Path("all.s").write_bytes(assembly)
assembled = run("llvm-mc", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj", "all.s")
assert disassembled(assembled.stdout) == together, assembled.stderr
assert re.findall(r"\.name: +(k\d+)", notes(assembled.stdout)) == names
labels = re.findall(r'"label": "\.LBB(\d+)_', drive("json", module).stdout.decode())
assert labels == [str(i) for i in range(KERNELS)], labels

# Kernels that share a variable in memory stay together.
shares = "@total = addrspace(1) global i32 0\n" + "".join(
    kernel(i, "store volatile i32 %n, ptr addrspace(1) @total") for i in range(2)
)
assert notes(drive("hsaco", shares).stdout).count("amdhsa.kernels") == 1

# Errors come in the order of the kernels.
broken = [kernel(i, f'call void asm sideeffect "{word}", ""()') for i, word in enumerate(["", "a"])]
lacking = "%r = call i32 @llvm.amdgcn.prng.b32(i32 %n)\nstore volatile i32 %r, ptr addrspace(1) %p"
failed = drive("hsaco", "".join(broken) + kernel(2, lacking))
assert failed.returncode == 1 and not failed.stdout
errors = failed.stderr.decode()
assert re.fullmatch(r"in.ll: error: .*inline assembly.*\nin.ll: error: .*prng.*\n", errors), errors
