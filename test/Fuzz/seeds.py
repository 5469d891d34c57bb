"""Writes each fuzzer's first inputs, and a dictionary, into a folder: seeds.py FOLDER."""

import re
import sys
from pathlib import Path

TESTS = Path(__file__).parents[1]
sys.path += [
    str(TESTS / "Inputs"),
    str(TESTS / "Dialect" / "Inputs"),
    str(TESTS / "Specialize" / "Inputs"),
]
from flytest import full, op_name  # noqa: E402
from mistakes import MISTAKES  # noqa: E402
from signatures import ALSO_ACCEPTED, GIVEN, INFERRED, function  # noqa: E402

seeds = {"types": [], "modules": [], "programs": []}
for case in INFERRED + ALSO_ACCEPTED + GIVEN:
    op, operands, result, attributes = (*case, "")[:4]
    types = [full(t) for t in operands]
    numbers = "".join(f" ={n}" for n in re.findall(r"(?:= |: )(-?\d+)", attributes)[:2])
    seeds["types"].append(" ".join([op_name(op) + (numbers or " =0"), *types]))
    seeds["modules"].append("gpu.module @m {\n" + function(*case) + "}")
    written = full(result) if case in GIVEN and isinstance(result, str) else ""
    places = " ".join(map(str, reversed(range(len(types)))))
    seeds["programs"].append(
        "\n".join([*types, f"{op_name(op)} {places} {{{attributes}}} {written}\n"])
    )

for path in [*TESTS.glob("Dialect/*.mlir"), *TESTS.glob("Transforms/*.mlir")]:
    seeds["modules"] += [re.sub(r"//.*\n", "", part) for part in path.read_text().split("// -----")]
seeds["modules"].append((TESTS / "Inputs/typed-ir/gemm_f16_mfma16.mlir").read_text())

# Every kind of copy and product, between every kind of memory.
spaces = ["global", "shared", "register", "#fly_rocdl.buffer_desc"]
atoms = re.findall(r'"(!fly[\w.]+<[^{"]*>)"', (TESTS / "Atoms/copies.py").read_text())
atoms += [
    f"!fly_rocdl.{name}"
    for name in [
        "cdna3.buffer_copy<64>",
        "cdna3.buffer_copy_lds<32>",
        "cdna4.lds_read_trans<trans = 16b, 64>",
    ]
]
atoms += [
    "!fly_rocdl.gfx1250.tdm<rank = 2, warps = 4, pad = 2, 1, cache = 0, barrier = false, timeout = false>"
]
for atom in atoms:
    for source in spaces:
        for destination in spaces:
            views = [f"!fly.memref<i32, {space}, (4,2):(?,1)>" for space in (source, destination)]
            lines = [
                f"fly.make_copy_atom {{valBits = 32 : i32}} !fly.copy_atom<{atom}, 32>",
                *views,
            ]
            seeds["programs"].append(
                "\n".join([*lines, "fly.copy 2 1 0\n"]).replace(
                    "(4,2):(?,1)", "(4,2):(?,1)" if "tdm" in atom else "(2,4):(1,?)"
                )
            )

# Those that run into a limit are slow.
seeds["kernels"] = [text.replace("»", "") for text, message in MISTAKES if "steps" not in message]
seeds["kernels"].append(re.sub(r"//.*\n", "", (TESTS / "Specialize/meaning.mlir").read_text()))
seeds["kernels"] += re.findall(
    r"```mlir\n(.*?)```", (TESTS.parent / "docs/tutorial.md").read_text(), re.S
)

folder = Path(sys.argv[1])
for name, texts in seeds.items():
    (folder / name).mkdir(parents=True, exist_ok=True)
    for i, text in enumerate(texts):
        (folder / name / f"seed-{i}").write_text(text)
words = set(re.findall(r"[!#]?[A-Za-z][\w.]+", " ".join(seeds["programs"])))
words |= {
    "?{i64}",
    "?{div=8}",
    "E0",
    "E1",
    "S<2,3,3>",
    " o 0 o ",
    "2147483648",
    "4611686018427387904",
    "-1",
}
(folder / "dictionary").write_text("".join(f'"{word}"\n' for word in sorted(words)))
