# RUN: env PYTHONPATH=%S/../Inputs %python %s
"""Shuffles, votes and reductions of a warp, against what CUDA's functions of those names promise."""

import numpy as np
from simtest import NVIDIA, fails, per_lane, ptx_kernel, rng, run, same

lane = np.arange(32)
x = rng.integers(-(2**31), 2**31, 32).astype(np.int32)
b = rng.integers(0, 32, 32).astype(np.int32) >> rng.integers(0, 4, 32).astype(np.int32)

for width in (32, 8):
    start = lane // width * width
    end = start + width
    sources = {
        "up": (lane - b, lane - b >= start),
        "down": (lane + b, lane + b < end),
        "bfly": (lane ^ b, lane ^ b < end),
        "idx": (start + b % width, lane >= 0),
    }
    for mode, (source, valid) in sources.items():
        control = (32 - width) << 8 | (0 if mode == "up" else 31)
        call = f"@llvm.nvvm.shfl.sync.{mode}.i32p(i32 -1, i32 %x, i32 %b, i32 {control})"
        floats = call.replace("i32p", "f32").replace("i32 %x", "float %f")
        pair, single = per_lane(
            NVIDIA,
            {"x": ("i32", x), "b": ("i32", b), "f": ("float", x)},
            [("{i32, i1}", 8, f"call {{i32, i1}} {call}"), ("float", 4, f"call float {floats}")],
        )
        expected = x[np.where(valid, source, lane)]
        same(pair.view(np.int32), np.stack([expected, valid], 1), (mode, width))
        same(single.view(np.int32), expected, (mode, width))

# Four teams, each with a mask of its own.
team = rng.permutation(32) % 4
together = team[:, None] == team
masks = (together @ 2**lane).astype(np.uint32)
vote = np.select([team == 0, team == 1], [0, 1], lane % 2).astype(np.uint8)
inputs = {"x": ("i32", x), "mask": ("i32", masks), "vote": ("i1", vote)}
ayes, size = together @ vote, together.sum(1)
for name, expected in {"all": ayes == size, "any": ayes > 0, "uni": ayes % size == 0}.items():
    call = f"call i1 @llvm.nvvm.vote.{name}.sync(i32 %mask, i1 %vote)"
    same(per_lane(NVIDIA, inputs, [("i1", 1, call)])[0], expected, name)
words = {"vote.ballot.sync(i32 %mask, i1 %vote)": together @ (vote * 2**lane)}
reductions = {"add": np.add, "and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
reductions |= {"min": np.minimum, "max": np.maximum, "umin": np.minimum, "umax": np.maximum}
for name, function in reductions.items():
    values = x.view(np.uint32) if name[0] == "u" else x
    words[f"redux.sync.{name}(i32 %x, i32 %mask)"] = [function.reduce(values[t]) for t in together]
results = per_lane(NVIDIA, inputs, [("i32", 4, f"call i32 @llvm.nvvm.{call}") for call in words])
for (call, expected), actual in zip(words.items(), results, strict=True):
    same(actual.view(np.uint32), np.int64(expected) % 2**32, call)
(elected,) = per_lane(
    NVIDIA, inputs, [("{i32, i1}", 8, "call {i32, i1} @llvm.nvvm.elect.sync(i32 %mask)")]
)
leader, isLeader = elected.view(np.int32).T
assert (together @ isLeader == 1).all() and (isLeader[leader] == 1).all()
assert (team[leader] == team).all()


def in_low_lanes(instructions):
    body = f"""%low = icmp ult i32 %lane, 16
      br i1 %low, label %then, label %end
    then:
      {instructions}
      br label %end
    end:"""
    return ptx_kernel(body, "ptr %out")


def shuffle(mask, distance):
    return in_low_lanes(
        f"call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 {mask}, i32 0, i32 {distance}, i32 31)"
    )


out = np.zeros(1, np.int32)
run(in_low_lanes("%m = call i32 @llvm.nvvm.activemask()\nstore i32 %m, ptr %out"), NVIDIA, out)
assert out[0] == 0xFFFF
run(shuffle(0xFFFF, 8), NVIDIA, out)
run(shuffle(-1, 8), NVIDIA, out, block=16)
fails("names lane 16, which is idle", shuffle(-1, 8), NVIDIA, out)
fails("reads lane 16, which takes no part", shuffle(0xFFFF, 16), NVIDIA, out)
fails("leaves out the lane that gives it", shuffle(0xFF, 1), NVIDIA, out)
fails("which is idle", in_low_lanes("call void @llvm.nvvm.bar.warp.sync(i32 -1)"), NVIDIA, out)
uneven = "%m = or i32 %lane, 65535\n%n = shl i32 %lane, 16\n%o = or i32 %m, %n\n"
uneven += "call void @llvm.nvvm.bar.warp.sync(i32 %o)"
fails("which gives the mask", in_low_lanes(uneven), NVIDIA, out)
