"""The options of `fly run`, and what it prints.

RUN: env PYTHONPATH=%S/Inputs %python %s %t
"""

import os
import pty
import subprocess

import numpy as np
from flyrun import INPUTS, refuse, run, write

SCALE = f"{INPUTS}/scale.ll"
LAUNCH = "--grid 2 --block 64"
np.save("x.npy", np.arange(128, dtype="f4"))

for options, message in [
    ("--grid 2", "give both --grid and --block"),
    ("--lds 4", "give both --grid and --block"),
    ("--grid 0 --block 1", "--grid takes one to three positive numbers, as in 4,2,1, not '0'"),
    ("--grid 1 --block 1,1,1,1", "--block takes one to three"),
    ("--grid 4294967296 --block 1", "--grid takes one to three"),
    (f"{LAUNCH} --lds -1", "--lds takes a number from 0 to 4294967295, not '-1'"),
    (f"{LAUNCH} --device tpu", "--device takes sim, hip or cuda, not 'tpu'"),
    (f"{LAUNCH} --ir fast", "--ir takes written, optimized or both, not 'fast'"),
    (f"{LAUNCH} --save out.npy", "--save out.npy: it takes N=FILE"),
    (f"{LAUNCH} --save 2=out.npy", "there is no such argument"),
    (f"{LAUNCH} --save 1=out.npy", "that argument is a number, not a tensor"),
    (f"{LAUNCH} -D N=1", "LLVM IR comes as one file"),
]:
    refuse(SCALE, "x.npy 2", message, options, status=2)
refuse(SCALE, "x.npy 2", "the simulator needs --target", f"{LAUNCH} --device sim", 2, target="")
refuse(SCALE, "x.npy 2", "none/y.npy: error: cannot write", f"{LAUNCH} --save 0=none/y.npy")
refuse(SCALE, "x.npy 2", "limit", f"{LAUNCH} --step-limit 3")
broken = write("broken.ll", "define void @f() {\n  frob\n}")
refuse(broken, "", "broken.ll:2:3: error: cannot read the LLVM IR", LAUNCH)
undefined = "declare void @g()\ndefine amdgpu_kernel void @f() {\n call void @g()\n ret void }"
refuse(write("undefined.ll", undefined), "", "undefined.ll:1:1: error: call to 'g'", LAUNCH)

# A run that fails saves nothing. One that succeeds may replace its input.
write("kept.npy", "old")
refuse(SCALE, "x.npy 2", "out of bounds", "--grid 3 --block 64 --save 0=kept.npy")
assert os.path.getsize("kept.npy") == 3
subprocess.run(["llvm-as", SCALE, "-o", "scale.bc"], check=True)
run("scale.bc", "x.npy 2", f"{LAUNCH} --save 0=x.npy")
assert np.array_equal(np.load("x.npy"), 2 * np.arange(128))

# The optimiser removes this read of LDS that nothing wrote, and the first of the two stores.
wasteful = write(
    "wasteful.ll",
    """@lds = internal addrspace(3) global i32 poison
    define amdgpu_kernel void @k(ptr addrspace(1) %p, i1 %reads) {
      store i32 1, ptr addrspace(1) %p
      br i1 %reads, label %read, label %done
    read:
      %v = load i32, ptr addrspace(3) @lds
      store i32 %v, ptr addrspace(1) %p
      br label %done
    done:
      store i32 2, ptr addrspace(1) %p
      ret void
    }""",
)
ONE = "--grid 1 --block 1"
refuse(wasteful, "i32[1] true", "error: ", ONE)
run(wasteful, "i32[1] true", f"{ONE} --ir optimized")


def bytes_written(options):
    lines = run(wasteful, "i32[1] false", f"{ONE} --stats {options}").splitlines()
    return next(int(line.split()[-1]) for line in lines if "global" in line and "written" in line)


assert (bytes_written(""), bytes_written("--ir written")) == (4, 8)

# The kernel prints once, though it runs twice. The module names its own chip.
greeting = write(
    "greeting.mlir",
    """gpu.module @kernels [#rocdl.target<chip = "gfx1100">] { gpu.func @k(%n: i32) kernel {
      gpu.printf "n is %d\\n", %n : i32
      gpu.return } }""",
)
assert run(greeting, "-7", f"{ONE} --device sim", target="") == "n is -7\n"

# Progress shows on a terminal. This run would take hours.
spin = write(
    "spin.ll",
    """define amdgpu_kernel void @spin(ptr addrspace(1) %p) {
      %v = load volatile i32, ptr addrspace(1) %p
      ret void
    }""",
)
command = f"fly run {spin} --target gfx942 --device sim --grid 60000,60000 --block 64 -- i32[1]"
screen, terminal = pty.openpty()
with subprocess.Popen(command.split(), stderr=terminal) as process:
    os.close(terminal)
    shown = os.read(screen, 200).decode()
    process.kill()
assert "spin: " in shown and " of 3600000000 workgroups" in shown, shown
