# RUN: env PYTHONPATH=%S/Inputs %python %s
"""Random control flow, irreducible loops included, in which every lane goes its own way.

Each program runs as written (variables in allocas), in SSA form, and after -O3. Python gives the
reference, a thread at a time.
"""

import random
import subprocess

import numpy as np
from simtest import run, same

PROGRAMS, VARIABLES, THREADS, FUEL = 40, 4, 100, 40
OPERATORS = {"add": int.__add__, "sub": int.__sub__, "mul": int.__mul__, "xor": int.__xor__}


def make_block(count):
    """Assignments, the variable to branch on, and targets, of which `count` is the exit."""

    def variable():
        return random.randrange(VARIABLES)

    assignments = [
        (variable(), random.choice([*OPERATORS, "swap"]), variable(), random.getrandbits(16))
        for _ in range(random.randint(0, 3))
    ]
    return assignments, variable(), [random.randint(0, count) for _ in range(random.randint(1, 4))]


def interpret(blocks, thread):
    values, at = [thread * (2 * i + 3) for i in range(VARIABLES)], 0
    for _ in range(FUEL):
        if at == len(blocks):
            break
        assignments, selector, targets = blocks[at]
        for to, operator, other, constant in assignments:
            if operator == "swap":
                values[to], values[other] = values[other], values[to]
            else:
                values[to] = OPERATORS[operator](values[to], values[other] + constant) % 2**32
        at = targets[(values[selector] >> 2) % len(targets)]
    return values


def block_text(b, assignments, selector, targets, exit_):
    lines = [f"b{b}:"]
    for i, (to, operator, other, constant) in enumerate(assignments):
        x, y = f"%x{b}.{i}", f"%y{b}.{i}"
        lines += [
            f"{x} = load i32, ptr addrspace(5) %v{to}",
            f"{y} = load i32, ptr addrspace(5) %v{other}",
        ]
        if operator == "swap":
            lines += [
                f"store i32 {x}, ptr addrspace(5) %v{other}",
                f"store i32 {y}, ptr addrspace(5) %v{to}",
            ]
        else:
            lines += [f"{y}.c = add i32 {y}, {constant}", f"{x}.r = {operator} i32 {x}, {y}.c"]
            lines.append(f"store i32 {x}.r, ptr addrspace(5) %v{to}")
    cases = " ".join(f"i32 {i}, label %b{target}" for i, target in enumerate(targets) if i)
    return f"""{chr(10).join(lines)}
      %had{b} = load i32, ptr addrspace(5) %fuel
      %left{b} = sub i32 %had{b}, 1
      store i32 %left{b}, ptr addrspace(5) %fuel
      %empty{b} = icmp eq i32 %left{b}, 0
      br i1 %empty{b}, label %b{exit_}, label %branch{b}
    branch{b}:
      %s{b} = load i32, ptr addrspace(5) %v{selector}
      %t{b} = lshr i32 %s{b}, 2
      %u{b} = urem i32 %t{b}, {len(targets)}
      switch i32 %u{b}, label %b{targets[0]} [{cases}]
    """


def function_text(number, blocks):
    text = f"define internal void @program{number}(i32 %thread, ptr addrspace(1) %out) {{\n"
    text += f"%fuel = alloca i32, addrspace(5)\nstore i32 {FUEL}, ptr addrspace(5) %fuel\n"
    for i in range(VARIABLES):
        text += f"%v{i} = alloca i32, addrspace(5)\n%start{i} = mul i32 %thread, {2 * i + 3}\n"
        text += f"store i32 %start{i}, ptr addrspace(5) %v{i}\n"
    text += "br label %b0\n"
    text += "".join(block_text(b, *block, len(blocks)) for b, block in enumerate(blocks))
    text += f"b{len(blocks)}:\n"
    for i in range(VARIABLES):
        row = f"[{PROGRAMS} x [{VARIABLES + 1} x i32]], ptr addrspace(1) %out, i32 %thread"
        text += f"%end{i} = load i32, ptr addrspace(5) %v{i}\n"
        text += f"%to{i} = getelementptr {row}, i32 {number}, i32 {i}\n"
        text += f"store i32 %end{i}, ptr addrspace(1) %to{i}\n"
    return f"""{text}
      %lanes = call i64 @llvm.amdgcn.ballot(i1 true)
      %count = call i64 @llvm.ctpop(i64 %lanes)
      %narrow = trunc i64 %count to i32
      %last = getelementptr {row}, i32 {number}, i32 {VARIABLES}
      store i32 %narrow, ptr addrspace(1) %last
      ret void
    }}
    """


random.seed(1)
programs = []
for _ in range(PROGRAMS):
    size = random.randint(1, 9)
    programs.append([make_block(size) for _ in range(size)])
calls = "\n".join(f"call void @program{n}(i32 %id, ptr addrspace(1) %out)" for n in range(PROGRAMS))
source = f"""target triple = "amdgcn-amd-amdhsa"
{"".join(function_text(n, blocks) for n, blocks in enumerate(programs))}
define amdgpu_kernel void @test(ptr addrspace(1) %out) {{
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  {calls}
  ret void
}}"""
expected = np.array([[interpret(blocks, t) for blocks in programs] for t in range(THREADS)])

for passes in ["verify", "mem2reg", "default<O3>"]:
    ir = subprocess.check_output(["opt", "-S", f"-passes={passes}"], input=source, text=True)
    for chip, lanes in [("gfx942", 64), ("gfx1201", 32)]:
        out = np.zeros((THREADS, PROGRAMS, VARIABLES + 1), np.uint32)
        run(ir, chip, out, block=THREADS)
        same(out[..., :VARIABLES], expected, passes)
        # Whatever happened on the way, the whole wave is together again at the exit.
        together = np.minimum(lanes, THREADS - np.arange(THREADS) // lanes * lanes)
        same(out[..., VARIABLES], np.tile(together[:, None], PROGRAMS), f"rejoining, {passes}")
