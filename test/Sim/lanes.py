# RUN: env PYTHONPATH=%S/Inputs %python %s
"""Cross-lane operations and transposing reads, against the published formulas."""

import numpy as np
from simtest import fails, kernel, pack, per_lane, rng, run, same, unpack, wave_size


def check(chip, expected, body="", **inputs):
    """Each instruction gives an i32, from %v, which is 100 + lane, and %old, 200 + lane."""
    lane = np.arange(wave_size(chip), dtype=np.int32)
    inputs = {name: ("i32", array) for name, array in inputs.items()}
    inputs |= {"v": ("i32", 100 + lane), "old": ("i32", 200 + lane)}
    results = per_lane(chip, inputs, [("i32", 4, text) for text in expected], body)
    for (text, reference), result in zip(expected.items(), results, strict=True):
        same(result.view(np.int32), np.broadcast_to(reference, lane.shape), f"{chip} {text}")


def test_dpp(chip):
    lane = np.arange(wave_size(chip))
    r, row = lane % 16, lane // 16 * 16
    sources = {0x1B: lane ^ 3, 0xB1: lane ^ 1, 0xAA: lane // 4 * 4 + 2}
    sources |= {0x140: lane ^ 15, 0x141: lane ^ 7}
    for n in [1, 6, 15]:
        sources[0x100 + n] = np.where(r + n > 15, -1, lane + n)
        sources[0x110 + n] = np.where(r < n, -1, lane - n)
        sources[0x120 + n] = row + (r + 16 - n) % 16
        sources[0x150 + n] = row + n
    if wave_size(chip) == 64:
        sources |= {0x130: np.where(lane == 63, -1, lane + 1), 0x138: lane - 1}
        sources |= {0x134: (lane + 1) % 64, 0x13C: (lane + 63) % 64}
        sources |= {0x142: row - 1, 0x143: np.where(lane < 32, -1, 31)}
    else:
        sources[0x165] = lane ^ 5
    expected = {}
    for control, source in sources.items():
        for rows, banks, zeroes in [(15, 15, 0), (15, 15, 1), (10, 6, 1)]:
            enabled = (rows >> lane // 16) & (banks >> r // 4) & 1
            value = np.where(source >= 0, 100 + source, 0 if zeroes else 200 + lane)
            options = f"i32 {control}, i32 {rows}, i32 {banks}, i1 {zeroes}"
            text = f"call i32 @llvm.amdgcn.update.dpp(i32 %old, i32 %v, {options})"
            expected[text] = np.where(enabled, value, 200 + lane)
    check(chip, expected)


def test_permutes(chip):
    size = wave_size(chip)
    lane = np.arange(size)
    address = rng.integers(0, 1000, size).astype(np.int32)
    scattered = np.zeros(size, int)
    for source in lane:
        scattered[address[source] // 4 % size] = 100 + source
    f = "call i32 @llvm.amdgcn"
    expected = {
        f"{f}.ds.bpermute(i32 %address, i32 %v)": 100 + address // 4 % size,
        f"{f}.ds.permute(i32 %address, i32 %v)": scattered,
        f"{f}.ds.swizzle(i32 %v, i32 {16 << 10 | 0x1F})": 100 + (lane ^ 16),
        f"{f}.ds.swizzle(i32 %v, i32 {1 << 10 | 4 << 5 | 0x18})": 100 + (lane // 8 * 8 + 5),
        f"{f}.ds.swizzle(i32 %v, i32 {0x801B})": 100 + (lane ^ 3),
        f"{f}.readlane(i32 %v, i32 17)": 117,
        f"{f}.readfirstlane(i32 %v)": 100,
        f"{f}.writelane(i32 7, i32 3, i32 %old)": np.where(lane == 3, 7, 200 + lane),
        f"{f}.mbcnt.hi(i32 -1, i32 %below)": lane,
        f"{f}.mbcnt.lo(i32 u0x55555555, i32 9)": 9 + (np.minimum(lane, 32) + 1) // 2,
        "trunc i64 %ballot to i32": 0x7F,
        f"{f}.wavefrontsize()": size,
    }
    body = f"""%below = {f}.mbcnt.lo(i32 -1, i32 0)
               %few = icmp ult i32 %lane, 7
               %ballot = call i64 @llvm.amdgcn.ballot(i1 %few)"""
    for n in {"gfx950": [16, 32], "gfx1250": [16]}.get(chip, []):
        body += f"\n%swap{n} = call {{i32, i32}} @llvm.amdgcn.permlane{n}.swap"
        body += "(i32 %v, i32 %old, i1 0, i1 0)"
        expected[f"extractvalue {{i32, i32}} %swap{n}, 0"] = np.where(
            lane & n, 200 + lane - n, 100 + lane
        )
        expected[f"extractvalue {{i32, i32}} %swap{n}, 1"] = np.where(
            lane & n, 200 + lane, 100 + lane + n
        )
    if size == 32:
        straight, backwards = "i32 u0x76543210, i32 u0xFEDCBA98", "i32 u0x89ABCDEF, i32 u0x01234567"
        expected[f"{f}.permlanex16(i32 %old, i32 %v, {straight}, i1 0, i1 0)"] = 100 + (lane ^ 16)
        expected[f"{f}.permlane16(i32 %old, i32 %v, {backwards}, i1 0, i1 0)"] = 100 + (lane ^ 15)
    check(chip, expected, body, address=address)


def in_odd_lanes(instruction):
    body = f"""%odd = trunc i32 %lane to i1
      br i1 %odd, label %then, label %end
    then:
      %v = add i32 %lane, 100
      %address = mul i32 %lane, 2
      %r = {instruction}
      %p = getelementptr i32, ptr %out, i32 %lane
      store i32 %r, ptr %p
      br label %end
    end:"""
    return kernel(body, "ptr %out")


def test_idle_lanes():
    out, odd = np.zeros(32, np.int32), np.arange(1, 32, 2)
    for instruction, expected in [
        ("readfirstlane(i32 %v)", 101 + 0 * odd),
        ("ballot(i1 true)", np.int32(-0x55555556) + 0 * odd),
        ("ds.bpermute(i32 %address, i32 %v)", np.where(odd // 2 % 2, 100 + odd // 2, 0)),
    ]:
        run(in_odd_lanes(f"call i32 @llvm.amdgcn.{instruction}"), "gfx1201", out)
        same(out[1::2], expected, instruction)
    dpp = "call i32 @llvm.amdgcn.update.dpp(i32 5, i32 %v, i32 {}, i32 15, i32 15, i1 0)"
    run(in_odd_lanes(dpp.format(0xB1)), "gfx1201", out, warning="reads lane 0, which is idle")
    fails("gfx1201 has no DPP control 0x142", in_odd_lanes(dpp.format(0x142)), "gfx1201", out)
    uneven = in_odd_lanes("call i32 @llvm.amdgcn.readlane(i32 %v, i32 %lane)")
    fails("the number of a lane must be the same in every lane", uneven, "gfx1201", out)


def test_wide_values():
    values = rng.integers(0, 1 << 16, (64, 3)).astype(np.uint16)
    t = "<3 x i16>"
    call = f"call {t} @llvm.amdgcn.readlane({t} %a, i32 40)"
    (result,) = per_lane("gfx942", {"a": (t, values)}, [(t, 6, call)])
    same(result.view(np.uint16), np.tile(values[40], (64, 1)), call)


def test_transposes():
    def formulas(lane, s):
        i, b = lane % 16, lane // 16 * 16
        eights = (8 * (lane // 8) + s, lane % 8)
        return {
            "gfx950 ds.read.tr16.b64 16": (b + 4 * s + i // 4, i % 4),
            "gfx950 ds.read.tr8.b64 8": (b + 2 * s + i // 8, i % 8),
            "gfx950 ds.read.tr6.b96 6": (b + s, i),
            "gfx950 ds.read.tr4.b64 4": (b + s, i),
            "gfx1250 ds.load.tr16.b128 16": eights,
            "gfx1250 ds.load.tr8.b64 8": (b + 4 * (i // 8) + 8 * (s // 4) + s % 4, lane % 8),
            "gfx1250 ds.load.tr6.b96 6": (4 * (lane // 16) + 8 * (s // 4) + s % 4, i),
            "gfx1250 ds.load.tr4.b64 4": (8 * (lane // 16) + 16 * (s // 8) + s % 8, i),
            "gfx1201 global.load.tr.b128 16": eights,
            "gfx1250 global.load.tr.b64 8": eights,
        }

    for key in formulas(0, 0):
        chip, name, bits = key.split()
        bits, size = int(bits), int(name.rsplit("b", 1)[1]) // 8
        slots, lanes = 8 * size // bits, wave_size(chip)
        t = f"<{slots} x i16>" if bits == 16 else f"<{size // 4} x i32>"
        read = rng.integers(0, 1 << bits, (lanes, slots))
        data = np.pad(pack(read, bits), [(0, 0), (0, 16 - size)])
        body = """%lds = getelementptr [16 x i8], ptr addrspace(3) @tile, i32 %lane
                  store <4 x i32> %a, ptr addrspace(3) %lds
                  %global = addrspacecast ptr %at.a to ptr addrspace(1)"""
        pointer = "ptr addrspace(3) %lds" if name.startswith("ds") else "ptr addrspace(1) %global"
        (result,) = per_lane(
            chip,
            {"a": ("<4 x i32>", data)},
            [(t, size, f"call {t} @llvm.amdgcn.{name}({pointer})")],
            body,
            "@tile = addrspace(3) global [1024 x i8] undef, align 16",
            warning="unconfirmed" if bits < 8 else None,
        )
        same(unpack(result, bits), read[formulas(*np.indices((lanes, slots)))[key]], key)

    call = """%p = inttoptr i32 4 to ptr addrspace(3)
              %r = call <2 x i32> @llvm.amdgcn.ds.read.tr8.b64(ptr addrspace(3) %p)"""
    fails("a transposing read needs every lane", kernel(call), "gfx950", block=32, lds=64)
    fails("misaligned: 8-byte read at byte 4 of LDS", kernel(call), "gfx950", lds=64)


for name in ["gfx950", "gfx1100", "gfx1250"]:
    test_dpp(name)
    test_permutes(name)
test_idle_lanes()
test_wide_values()
test_transposes()
