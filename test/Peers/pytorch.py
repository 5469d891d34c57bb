# RUN: rm -rf %t && mkdir %t && cd %t
# RUN: env PYTHONPATH=%root/python:%inputs:%root/test/Python/Inputs FLY_LIBRARY=%build/lib/libFly.so \
# RUN:   %root/build/env/torch/bin/python %s
"""PyTorch's tensors as arguments, and its models as references. All of it is on the CPU."""

import numpy as np
import torch
from checking import SAXPY, fly_check, raises, records, write
from flytest import run_all

import fly
from fly.task import bf16, wide
from fly.task.pytorch import run_model

# OpenMP's threads would not survive the forks of `fly_check`.
torch.set_num_threads(1)

MODEL = """
import torch

rows, columns = 3, 64

class Model(torch.nn.Module):
    def __init__(self, columns):
        super().__init__()
        self.gain = torch.nn.Linear(1, columns)

    def forward(self, x, shift):
        y = x.float() * self.gain.bias + self.gain.weight[:, 0] + shift
        return y.to(torch.bfloat16), (x > 0).to(torch.int32)

def get_inputs():
    return [torch.randn(rows, columns, dtype=torch.bfloat16), 0.5]

def get_init_inputs():
    return [columns]
"""


def test_tensors():
    saxpy = fly.compile(SAXPY, target="gfx942")
    x, y = torch.arange(300.0), torch.ones(2, 300)
    saxpy(2, x, y[1])
    assert torch.equal(y, torch.stack([torch.ones(300), 2 * x + 1]))
    with raises("the stride 2"):
        saxpy(2, x[::2], y[0, :150])
    with raises("argument 1", "does not export it"):
        saxpy(2, x.clone().requires_grad_(), y[0])
    for dtype, name in (
        (torch.bfloat16, "bf16"),
        (torch.float8_e4m3fn, "f8E4M3FN"),
        (torch.float8_e4m3fnuz, "f8E4M3FNUZ"),
        (torch.float8_e5m2, "f8E5M2"),
        (torch.float8_e8m0fnu, "f8E8M0FNU"),
        (torch.float4_e2m1fn_x2, "ui8"),
        (torch.int64, "i64"),
        (torch.bool, "i1"),
    ):
        with raises(f"holds {name}, but must hold f32"):
            saxpy(2, torch.empty(300, dtype=dtype), y[0])


def test_a_model_runs_in_f64():
    path = write("f64/model.py", MODEL)
    model = run_model(path, 1, {"rows": 5})
    x, weight, bias = map(wide, (model.inputs["x"], *model.weights.values()))
    assert x.shape == (5, 64) and model.types == [bf16, np.int32]
    assert np.allclose(model.references[0], x * bias + weight[:, 0] + 0.5, rtol=0, atol=1e-14)
    assert (model.references[1] == (x > 0)).all()
    assert (wide(run_model(path, 1, {"rows": 5}).inputs["x"]) == x).all()
    assert (wide(run_model(path, 2, {"rows": 5}).inputs["x"]) != x).any()


def test_from_a_model_to_a_graded_kernel():
    write("new/model.py", MODEL)
    assert "wrote new/affine.mlir" in fly_check("new/affine.py", "--new", "new/model.py").stdout
    assert "exists already" in fly_check("new/affine.py", "--new=new/model.py", status=1).stderr
    text = fly_check("new", "--target=gfx942").stdout
    assert "still a skeleton" in text and text.endswith("0 passed, 0 failed, 1 skipped\n")

    with open("new/affine.mlir") as file:
        lines = [line for line in file if "fly.assert" not in line]
    empty = write("empty.mlir", "".join(lines))
    body = """{
  fly.for %i = 0 to 3 { fly.for %j = 0 to 64 {
    fly.set %out0[%i, %j] = %x[%i, %j] * %gain_bias[%j] + %gain_weight[%j, 0] + %shift
    fly.set %out1[%i, %j] = if %x[%i, %j] > 0 then 1 else 0
  } }
}"""
    mine = write("mine.mlir", "".join(lines).replace("{\n}", body))
    for kernel, status, score in ((empty, 1, 20), (mine, 0, 120)):
        [record] = records("new", "--kernel", kernel, "--target=gfx942", status=status)["records"]
        assert record["score"] == score, record
    mine.replace("new/affine.mlir")
    assert "8 PASS" in fly_check("new", "--validate", "--target=gfx942").stdout


def test_bad_models():
    for old, new, message in (
        ("get_inputs", "inputs", "does not define get_inputs"),
        ("+ shift", "+ absent", "bad.py:12: error: NameError"),
        ("0.5]", "'half']", "the input shift is a str"),
        ("return y.to(torch.bfloat16),", "return 1,", "must return a tensor"),
    ):
        model = write("bad.py", MODEL.replace(old, new))
        assert message in fly_check("--new", model, status=1).stderr


run_all(globals())
