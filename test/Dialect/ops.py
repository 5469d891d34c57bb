# RUN: %python %s %root %t
"""Every op: its inferred type, its three stored forms, and what it declares to MLIR."""

import re
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent / "Inputs"))
from flytest import full, infer, op_name, opt, output, run_all
from signatures import ALSO_ACCEPTED, GIVEN, INFERRED, function

ROOT, SCRATCH = Path(sys.argv[1]), sys.argv[2]
CASES = INFERRED + ALSO_ACCEPTED + GIVEN
MODULE = "".join(function(*case).replace("@f", f"@f{i}") for i, case in enumerate(CASES))


def test_the_cases_cover_every_op():
    table = set(
        re.findall(r'^FLY_OP\(\w+, +"(.*?)"', (ROOT / "lib/Dialect/Ops.def").read_text(), re.M)
    )
    assert len(table) == 110 and table == {op_name(case[0]) for case in CASES}


def test_inferred_types():
    for op, operands, result, *attributes in INFERRED:
        actual = infer(op, operands, *attributes)
        assert actual == full(result), f"{op} {operands}: {actual}"


def test_text_generic_form_and_bytecode_round_trip():
    text = opt(MODULE)
    assert '"fly' not in text and opt(text) == text
    assert opt(opt(text, "--mlir-print-op-generic")) == text
    opt(text, "--emit-bytecode", "-o", SCRATCH)
    assert output("fly-opt", SCRATCH) == text


def test_only_ops_that_write_outlive_their_results():
    kept = set(re.findall(r"^ +(?:%\S+ = )?fly\.([\w.]+)", opt(MODULE, "--canonicalize"), re.M))
    assert kept == {
        *["ptr.store", "memref.store", "memref.store_vec", "copy", "gemm", "print"],
        *["copy_atom_call", "mma_atom_call", "copy_atom_call_ssa", "mma_atom_call_ssa"],
    }, kept


def test_each_pass_takes_each_op_alone():
    for name in [
        "rewrite-func-signature",
        "canonicalize",
        "layout-lowering",
        "convert-atom-call-to-ssa-form",
    ]:
        once = opt(MODULE, f"--fly-{name}")
        assert opt(once, f"--fly-{name}") == once, name


run_all(globals())
