# RUN: env PYTHONPATH=%S/Inputs %python %s
"""What is not modelled, or not allowed, is an error that names it."""

from simtest import fails, kernel, per_lane, run

AMDGCN = "call void @llvm.amdgcn."
LDS = "store i8 0, ptr addrspace(3) @v"

for message, body, before in [
    (
        "the intrinsic 'llvm.amdgcn.s.memtime' is not modelled",
        "call i64 @llvm.amdgcn.s.memtime()",
        "",
    ),
    (
        "the intrinsic 'llvm.amdgcn.made.up' is not modelled",
        f"{AMDGCN}made.up()",
        "declare void @llvm.amdgcn.made.up()",
    ),
    ("gfx942 does not have 'llvm.amdgcn.s.wait.dscnt'", f"{AMDGCN}s.wait.dscnt(i16 0)", ""),
    (
        "the function '__ocml_erf_f32' is not defined",
        "call void @__ocml_erf_f32()",
        "declare void @__ocml_erf_f32()",
    ),
    (
        "the call of 'f' cannot be inlined",
        "call void @f()",
        "define void @f() {\ncall void @f()\nret void\n}",
    ),
    (
        "a call through a pointer is not modelled",
        "%f = inttoptr i32 %lane to ptr\ncall void %f()",
        "",
    ),
    ("@test is not modelled as an operand", "ptrtoint ptr @test to i64", ""),
    (
        "the inline assembly 's_endpgm' is not modelled",
        'call void asm "; first\\0As_endpgm", ""()',
        "",
    ),
    ("only if each result is tied to an operand", 'call i32 asm "", "=v,v"(i32 1)', ""),
    ("values of type fp128 are not modelled", "sitofp i32 %lane to fp128", ""),
    ("values of type i100000 are not modelled", "zext i32 %lane to i100000", ""),
    ("values of type [99999 x i32] are not modelled", "load [99999 x i32], ptr null", ""),
    (
        "between floats and integers of 128 bits",
        "%x = zext i32 %lane to i128\nsitofp i128 %x to float",
        "",
    ),
    ("memory in address space 7 is not modelled", "load i32, ptr addrspace(7) null", ""),
    ("an alloca of run-time size", "alloca i32, i32 %lane, addrspace(5)", ""),
    ("bytes of private memory", "alloca [1000000000000 x i32], addrspace(5)", ""),
    ("atomic operations on 128 bits", "atomicrmw xchg ptr null, i128 0 monotonic", ""),
    ("setting bits 23 to 23 of hardware register 1", f"{AMDGCN}s.setreg(i32 1473, i32 1)", ""),
    ("FFT modes of ds.swizzle", "call i32 @llvm.amdgcn.ds.swizzle(i32 0, i32 u0xE000)", ""),
    (
        "needs 65537 bytes of LDS, but gfx942 has 65536",
        LDS,
        "@v = addrspace(3) global [65537 x i8] undef",
    ),
    ("@v has an initial value, which LDS cannot have", LDS, "@v = addrspace(3) global i8 1"),
    ("@v is declared but not defined", "load i8, ptr @v", "@v = external global i8"),
    ("the initial value of @v is not modelled", "load i8, ptr @v", "@v = global ptr @v"),
    ("invalid LLVM IR: Instruction does not dominate", "%a = add i32 %b, 1\n%b = add i32 1, 1", ""),
    ("the module is for 'x86_64-pc-linux'", "", 'target triple = "x86_64-pc-linux"'),
]:
    fails(message, kernel(body, "", before), "gfx942")
for message, body, before in [
    ("gfx950 has no ballot of 32 bits", "call i32 @llvm.amdgcn.ballot.i32(i1 true)", ""),
    (
        "the result has no part 4",
        "call i32 @llvm.amdgcn.cvt.sr.fp8.f32(float 1.0, i32 0, i32 0, i32 4)",
        "",
    ),
    ("the source has no part 4", "call float @llvm.amdgcn.cvt.f32.fp8(i32 0, i32 4)", ""),
    (
        "is called with other operands than HIP's runtime takes",
        "call i64 @__ockl_printf_begin()",
        "declare i64 @__ockl_printf_begin()",
    ),
]:
    fails(message, kernel(body, "", before), "gfx950")
large = ", ".join(["ptr addrspace(4) byref([1000 x i32])"] * 300)
fails("the arguments take more than", kernel("", large), "gfx942")
fails("barrier 2 is not modelled on gfx1250", kernel(f"{AMDGCN}s.barrier.signal(i32 2)"), "gfx1250")


def bare(attributes):
    return f"define amdgpu_kernel void @test() {attributes} {{\nret void\n}}"


for message, attributes, chip, options in [
    ("compiled for gfx950, not for gfx942", '"target-cpu"="gfx950"', "gfx942", {}),
    ("waves of 64 lanes are not modelled", '"target-features"="+wavefrontsize64"', "gfx1100", {}),
    ('must be 3 numbers, not "2,x"', '"amdgpu-cluster-dims"="2,x"', "gfx1250", {}),
    ("blocks of 1 to 1024 threads, not (33,32,1)", "", "gfx942", {"block": "33,32"}),
    ("blocks of 1 to 1024 threads, not (0,1,1)", "", "gfx942", {"block": 0}),
    ("blocks of 128 to 256 threads", '"amdgpu-flat-work-group-size"="128,256"', "gfx942", {}),
    (
        "requires the block (8,8,1), not (64,1,1)",
        "!reqd_work_group_size !{i32 8, i32 8, i32 1}",
        "gfx942",
        {},
    ),
    ("2^32 threads or more", "", "gfx942", {"grid": 2**26}),
    ("65537 of dynamic LDS, but gfx1201 has 65536", "", "gfx1201", {"lds": 65537}),
    ("gfx950 has no clusters", "", "gfx950", {"grid": 2, "cluster": 2}),
    ("more than 16 workgroups", "", "gfx1250", {"grid": 17, "cluster": 17}),
    (
        "(3,1,1) is not made of whole clusters (2,1,1)",
        '"amdgpu-cluster-dims"="2,1,1"',
        "gfx1250",
        {"grid": 3},
    ),
    (
        "requires the cluster (2,1,1), not (4,1,1)",
        '"amdgpu-cluster-dims"="2,1,1"',
        "gfx1250",
        {"grid": 4, "cluster": 4},
    ),
]:
    fails(message, bare(attributes), chip, **options)
fails("cannot launch kernel 'test': it takes 0 arguments, not 1", bare(""), "gfx942", 7)

# An empty grid runs nothing, and hints change nothing.
run(kernel("call void @llvm.trap()"), "gfx942", grid=0)
hints = f"""{AMDGCN}sched.barrier(i32 0)
  {AMDGCN}sched.group.barrier(i32 8, i32 1, i32 0)
  {AMDGCN}iglp.opt(i32 0)
  {AMDGCN}s.setprio(i16 1)
  {AMDGCN}s.setreg(i32 2074, i32 2)
  {AMDGCN}global.prefetch(ptr addrspace(1) null, i32 0)
  {AMDGCN}s.wait.loadcnt(i16 0)
  %pinned = call {{i32, i32}} asm sideeffect "", "=v,=v,0,1,~{{memory}}"(i32 5, i32 %lane)"""
(pinned,) = per_lane("gfx1250", {}, [("i32", 4, "extractvalue {i32, i32} %pinned, 1")], hints)
assert list(pinned[:, 0]) == list(range(32))
