"""Host functions under `fly run`: several launches, both kinds of module, and what may go wrong.

RUN: env PYTHONPATH=%S/Inputs %python %s %t
"""

import numpy as np
from flyrun import INPUTS, refuse, run, write

with open(f"{INPUTS}/two-kernels.mlir") as file:
    TWO_KERNELS = file.read()
EXPLICIT = TWO_KERNELS.replace("@kernels {", "@kernels <#fly.explicit_module> {")

x = np.random.default_rng(1).integers(-99, 99, (5, 70)).astype("f4")
np.save("x.npy", x)
for text, chip in [(TWO_KERNELS, "gfx942"), (TWO_KERNELS, "gfx1201"), (EXPLICIT, "gfx950")]:
    saves = "--save 0=scaled.npy --save 1=y.npy"
    run(write("two.mlir", text), "x.npy f32[70,5] 0.5", saves, target=f"--target {chip}")
    # The simulator runs it twice, each time from the file.
    assert np.array_equal(np.load("scaled.npy"), x / 2)
    assert np.array_equal(np.load("y.npy"), x.T / 2)

# An empty grid does nothing. A kernel's fault has the kernel's line, a bad launch its own.
run("two.mlir", "f32[0,70] f32[70,0] 1")
refuse("two.mlir", "x.npy f32[69,5] 1", "two.mlir:27:7: error: ")
refuse("two.mlir", "f32[1,2000] f32[2000,1] 1", "two.mlir:39:14: error: cannot launch 'scale' with")


def host(body, more=""):
    """The body starts on line 11, and may launch @count, which adds 1 to its argument."""
    return write(
        "h.mlir",
        f"""module attributes {{gpu.container_module}} {{
  gpu.module @kernels {{
    gpu.func @count(%p: !llvm.ptr<1>) kernel {{
      %one = arith.constant 1 : i32
      %old = llvm.atomicrmw add %p, %one monotonic : !llvm.ptr<1>, i32
      gpu.return
  }} }}
  func.func @run(%p: !llvm.ptr<1>, %n: index, %flag: i1) {{
    %zero = arith.constant 0 : index
    %one = arith.constant 1 : index
{body}
    return
  }} {more}
}}""",
    )


def launch(grid="%one", pointer="%p", extra=""):
    return (
        f"gpu.launch_func @kernels::@count blocks in ({grid}, %one, %one) "
        f"threads in (%one, %one, %one) {extra} args({pointer} : !llvm.ptr<1>)"
    )


def counted(source, arguments, options=""):
    run(source, f"i32[1] {arguments}", f"--save 0=count.npy {options}")
    return np.load("count.npy")[0]


loop = host(f"scf.for %i = %zero to %n step %one {{ {launch('%i')} }}")
assert counted(loop, "5 true") == 0 + 1 + 2 + 3 + 4

# Scratch memory: fill it, count in it, and copy it out by way of the host.
scratch = f"""%t0 = gpu.wait async
  %m, %t1 = gpu.alloc async [%t0] () : memref<1xi32>
  %start = arith.constant 40 : i32
  %t2 = gpu.memset async [%t1] %m, %start : memref<1xi32>, i32
  gpu.wait [%t2]
  %address = memref.extract_aligned_pointer_as_index %m : memref<1xi32> -> index
  %bits = arith.index_cast %address : index to i64
  %q = llvm.inttoptr %bits : i64 to !llvm.ptr<1>
  {launch("%n", "%q")}
  %local = memref.alloca() : memref<1xi32>
  %t3 = gpu.wait async
  %t4 = gpu.memcpy async [%t3] %local, %m : memref<1xi32>, memref<1xi32>
  %t5 = gpu.dealloc async [%t4] %m : memref<1xi32>
  gpu.wait [%t5]
  %total = memref.load %local[%zero] : memref<1xi32>
  %grid = arith.index_cast %total : i32 to index
  {launch("%grid")}"""
assert counted(host(scratch), "2 true") == 42

# Host code may use the math dialect, and print. It prints once, though it runs twice.
printing = """%count = arith.index_cast %n : index to i32
  %x = arith.sitofp %count : i32 to f32
  %y = math.erf %x : f32
  %half = arith.truncf %x : f32 to f16
  %pair = vector.broadcast %half : f16 to vector<2xf16>
  fly.print(%count, %y) {format = "erf({}) = {}"} : (i32, f32) -> ()
  vector.print %pair : vector<2xf16>"""
printed = run(host(printing), "i32[1] -1 true")
assert printed.startswith("erf(-1) = -0.842701") and printed.endswith("( -1, -1 )\n"), printed
assert printed.count("erf") == 1, printed

checked = host(f'cf.assert %flag, "the flag must be set"\n{launch()}')
assert counted(checked, "1 true") == 1
refuse(checked, "i32[1] 1 false", "h.mlir:11:1: error: the flag must be set")

divided = host(f"%grid = arith.divsi %one, %n : index\n{launch('%grid')}")
assert counted(divided, "1 true") == 1
refuse(divided, "i32[1] 0 true", "h.mlir:11:9: error: division by zero")
refuse(divided, "i32[1] -1 true", "h.mlir:12:1: error: cannot launch a grid of -1 x 1 x 1")

lds = "%lds = arith.index_cast %n : index to i32\n" + launch(
    extra="dynamic_shared_memory_size %lds"
)
refuse(
    host(lds), "i32[1] -4 true", "h.mlir:12:1: error: cannot launch with -4 bytes of dynamic LDS"
)

for body, more, message in [
    (
        "%v = llvm.load volatile %p : !llvm.ptr<1> -> i32",
        "",
        "h.mlir:11:6: error: host code cannot read or write device memory",
    ),
    (
        'llvm.call_intrinsic "llvm.amdgcn.s.barrier"() : () -> ()',
        "",
        "h.mlir:11:1: error: llvm.amdgcn.s.barrier belongs in a kernel",
    ),
    ("%id = gpu.thread_id x\n" + launch("%id"), "", "h.mlir:11:7: error: "),
    (
        "func.call @absent() : () -> ()",
        "func.func private @absent()",
        "h.mlir:11:1: error: call to 'absent', which neither the module nor this process defines",
    ),
    (
        "",
        "func.func @peek(%p: !llvm.ptr) { llvm.load volatile %p : !llvm.ptr -> i8\nreturn }",
        "h.mlir:13:38: error: host code cannot read or write device memory",
    ),
    (
        "func.call @run(%p, %n, %flag) : (!llvm.ptr<1>, index, i1) -> ()",
        "",
        "h.mlir:11:1: error: this call of 'run' is recursive",
    ),
    (
        "func.call @mgpuSetDefaultDevice() : () -> ()",
        "func.func private @mgpuSetDefaultDevice()",
        "h.mlir:11:1: error: this needs mgpuSetDefaultDevice, which Fly's runtime does not have",
    ),
    (
        "%m = gpu.alloc host_shared () : memref<1xi32>\n"
        "%at = memref.extract_aligned_pointer_as_index %m : memref<1xi32> -> index\n"
        + launch("%at"),
        "",
        "h.mlir:11:6: error: memory shared with the host is not supported",
    ),
    ("", "func.func @other() { return }", "there are 2 host functions, so name one: run, other"),
    ("", "func.func private @fly_call_run() { return }", "the name 'fly_call_run' is reserved"),
]:
    refuse(host(body, more), "i32[1] 1 true", message)

several = host(launch(), "func.func @value(%x: i32) -> i32 { return %x : i32 }")
assert counted(several, "1 true", "--entry run") == 1
refuse(several, "1", "cannot call 'value': it returns a value", "--entry value")
refuse(several, "", "there is no host function 'walk', only run, value", "--entry walk")
refuse(several, "", "'count' is a kernel, so it needs a grid and a block", "--entry count")
refuse(several, "", "'run' is a host function, so it takes no", "--entry run --grid 1 --block 1")
refuse(several, "", "there is no kernel 'k', only count", "--entry k --grid 1 --block 1")
refuse(write("none.ll", ""), "", "the module has no kernel", "--grid 1 --block 1")
refuse(f"{INPUTS}/scale.ll", "", "'scale' is a kernel, so it needs a grid and a block")

second = "gpu.module @more <#fly.explicit_module> {}\n  func.func @run"
twice = write("twice.mlir", EXPLICIT.replace("func.func @run", second))
refuse(twice, "", "twice.mlir:31:3: error: only one GPU module may have #fly.explicit_module")
