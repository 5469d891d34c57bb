# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %root
"""The report on PTX: without ptxas, with a stand-in for it, and with the real one if it is here."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

from flytest import output, tool

Path("k.ll").write_text("""
@tile = internal addrspace(3) global [20484 x i8] poison, align 16
@both = internal addrspace(3) global [100 x float] poison, align 16
@dynamic = external addrspace(3) global [0 x i8], align 16

define ptx_kernel void @loops(ptr addrspace(1) %data, i32 %n) "nvvm.reqntid"="64,2,1" {
entry:
  br label %outer
outer:
  %i = phi i32 [0, %entry], [%nextI, %latch]
  %loaded = load volatile <4 x float>, ptr addrspace(1) %data
  store volatile <4 x float> %loaded, ptr addrspace(3) @both
  store volatile <4 x float> %loaded, ptr addrspace(3) @dynamic
  call void @llvm.nvvm.cp.async.cg.shared.global.16(ptr addrspace(3) @tile, ptr addrspace(1) %data)
  call void @llvm.nvvm.cp.async.commit.group()
  call void @llvm.nvvm.cp.async.wait.group(i32 0)
  br label %inner
inner:
  %j = phi i32 [0, %outer], [%nextJ, %inner]
  call void asm sideeffect "{ .reg .pred p; setp.ne.b32 p, $0, 0; @p bar.sync 0; }", "r"(i32 %j)
  %from = getelementptr <4 x i32>, ptr addrspace(3) @tile, i32 %j
  %a = call i32 @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x1.b16(ptr addrspace(3) %from)
  %sums = call {float, float, float, float} @llvm.nvvm.mma.m16n8k16.row.col.bf16(
      i32 %a, i32 %a, i32 %a, i32 %a, i32 %a, i32 %a, float 0.0, float 0.0, float 0.0, float 0.0)
  %sum = extractvalue {float, float, float, float} %sums, 0
  store volatile float %sum, ptr addrspace(1) %data
  %nextJ = add i32 %j, 1
  %moreJ = icmp ne i32 %nextJ, %n
  br i1 %moreJ, label %inner, label %latch, !llvm.loop !0
latch:
  %nextI = add i32 %i, 1
  %moreI = icmp ne i32 %nextI, %n
  br i1 %moreI, label %outer, label %done, !llvm.loop !1
done:
  ret void
}

define ptx_kernel void @spills(ptr addrspace(1) %data) "nvvm.maxntid"="1024" {
  store volatile i32 1, ptr addrspace(3) @both
  %held = load volatile <128 x i32>, ptr addrspace(1) %data
  %twice = add <128 x i32> %held, %held
  store volatile <128 x i32> %twice, ptr addrspace(1) %data
  ret void
}
!0 = distinct !{!0, !{!"llvm.loop.unroll.disable"}}
!1 = distinct !{!1, !{!"llvm.loop.unroll.disable"}}
""")
FROM_PTXAS = ["vgprs", "spills", "scratch_bytes", "occupancy"]
GEMM = [f"{sys.argv[1]}/kernels/gemm/gemm.mlir", "--target", "sm_90"]


def report(ptxas, goal="json"):
    os.environ["FLY_PTXAS"] = ptxas
    text = output("target-driver", "sm_90", goal, "k.ll")
    return json.loads(text)["kernels"] if goal == "json" else text


def stand_in(log):
    Path("ptxas").write_text(f"#!/bin/sh\ncat >&2 <<END\n{log}\nEND\n")
    Path("ptxas").chmod(0o755)
    return "./ptxas"


def counted(loop):
    ignored = ["label", "instructions", "vector_alu", "scalar"]
    return {key: value for key, value in loop.items() if value and key not in ignored}


loops, spills = report("./absent")
assert (loops["lds_bytes"], spills["lds_bytes"]) == (20496 + 400, 400)
assert [loops[key] for key in [*FROM_PTXAS, "sgprs"]] == [None] * 5, loops
outer, inner = loops["loops"]
assert counted(outer) == dict(
    depth=1, lds_writes=2, global_loads=1, loads_to_lds=1, waits=1, other=1
), outer
assert counted(inner) == dict(depth=2, matrix=1, lds_reads=1, global_stores=1, barriers=1), inner
ptx = output("target-driver", "sm_90", "asm", "k.ll")
body = re.search(rf"{re.escape(inner['label'])}:.*?bra\s[^\n]*", ptx, re.S)[0]
assert inner["instructions"] == body.count(";") - body.count(".reg") - body.count(".pragma"), body
text = report("./absent", "report")
assert re.search("registers +unknown +ptxas is not found", text) and "stimate" not in text, text
assert output("fly", "tune", *GEMM, "-DBK=32,48").startswith("Not ranked")

# 130 registers take 136 of a lane's 512. 20,896 bytes and CUDA's 1,024 fit ten times in 228 KiB.
LOG = """ptxas info    : Function properties for spills
    24 bytes stack frame, 16 bytes spill stores, 32 bytes spill loads
ptxas info    : Used 130 registers, used 0 barriers, 400 bytes smem
ptxas info    : Function properties for callee
    8 bytes stack frame, 8 bytes spill stores, 8 bytes spill loads
ptxas info    : Function properties for loops
    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 18 registers, used 1 barriers, 20896 bytes smem"""
found = [[kernel[key] for key in FROM_PTXAS] for kernel in report(stand_in(LOG))]
assert found == [[18, 0, 0, 10], [130, 4, 24, 3]], found
assert report(stand_in("Used 18 apples"))[0]["vgprs"] is None
assert "too old" in report(stand_in("ptxas k.ptx, line 5; fatal   : too old"), "report")
refused = tool("fly", "tune", *GEMM)
assert refused.returncode == 1 and "ptxas refuses the PTX: too old" in refused.stdout, refused

if real := shutil.which("ptxas", path=os.environ["PATH"] + ":/usr/local/cuda/bin"):
    Path("k.ptx").write_text(ptx)
    log = tool(real, "-v", "-arch=sm_90", "k.ptx", "-o", "k.cubin").stderr
    loops, spills = report(real)
    assert f"Used {loops['vgprs']} registers" in log and not loops["spills"], (log, loops)
    assert f"{4 * spills['spills']} bytes spill stores" in log and spills["spills"], (log, spills)
    del os.environ["FLY_PTXAS"]
    assert json.loads(output("fly", "report", *GEMM, "--json"))["kernels"][0]["vgprs"] > 64
