# RUN: env PYTHONPATH=%S/../Inputs %python %s
"""Guards, tied operands and accesses in inline PTX, and what is refused."""

import numpy as np
from simtest import NVIDIA, counts, fails, ptx_kernel, same


def program(text, constraints="=r,=r,0,l,b", result="{i32, i32}"):
    body = f"""%p = getelementptr [4 x i32], ptr %data, i32 %lane
      %odd = trunc i32 %lane to i1
      %x = call {result} asm sideeffect "{text}", "{constraints}"(i32 7, ptr %p, i1 %odd)
      store {result} %x, ptr %p"""
    return ptx_kernel(body, "ptr %data")


data = np.arange(128, dtype=np.int32).reshape(32, 4)
expected = data.copy()
expected[1::2, :2] = data[1::2, 2:]
expected[::2] = [7, -1, 7, 0x10]
text = """// a comment; with a semicolon
  mov.u32 $1, -1;
  @$4 ld.global.nc.L1::no_allocate.v2.b32 { $0, $1 }, [ $3 + 8 ];
  @!$4 st.v2.u32 [$3+8], {$2, 0x10};"""
found = counts(program(text), NVIDIA, data)
same(data, expected, "guarded accesses")
assert (found["global_loads"], found["global_bytes_read"]) == (1, 16 * 8)

counts(program("", "=r,0,l,b", "i32"), NVIDIA, data)
assert (data[:, 0] == 7).all()

for message, text in {
    "misaligned": "ld.v2.b32 {$0, $1}, [$3+4];",
    "'add.s32' is not modelled": "add.s32 $1, $0, 1;",
    "'bra' is not modelled": "again: bra again;",
    "does not set its result $1": "",
    "'%clock' has no value": "mov.u32 $1, %clock;",
    "'$9' has no value": "mov.u32 $1, $9;",
    "'' has no value": "ld.b32 $1, [$3 + ];",
    "'ld.v4.b32' is not modelled with these operands": "ld.v4.b32 {$0, $1, $1}, [$3];",
    "'mov.u32' is not modelled with these operands": "mov.u32",
}.items():
    fails(message, program(text), NVIDIA, data)
