"""What task files import. See docs/tasks.md."""

import ml_dtypes
import numpy as np

from fly.dtypes import Array, DType, largest, pack, rounded, roundoff, unpack, wide
from fly.task.cases import Case, Task
from fly.task.chips import AMD, CDNA
from fly.task.kernel import Kernel
from fly.task.limits import Limit, at_least, exactly
from fly.task.pytorch import Model
from fly.task.trial import Trial

f32: DType = np.dtype(np.float32)
f16: DType = np.dtype(np.float16)
bf16: DType = np.dtype(ml_dtypes.bfloat16)
e4m3: DType = np.dtype(ml_dtypes.float8_e4m3fn)
e8m0: DType = np.dtype(ml_dtypes.float8_e8m0fnu)
fp4: DType = np.dtype(ml_dtypes.float4_e2m1fn)
i8: DType = np.dtype(np.int8)
i32: DType = np.dtype(np.int32)
i64: DType = np.dtype(np.int64)
u8: DType = np.dtype(np.uint8)

__all__ = [
    "AMD",
    "CDNA",
    "Array",
    "Case",
    "DType",
    "Kernel",
    "Limit",
    "Model",
    "Task",
    "Trial",
    "at_least",
    "bf16",
    "e4m3",
    "e8m0",
    "exactly",
    "f16",
    "f32",
    "fp4",
    "i8",
    "i32",
    "i64",
    "largest",
    "pack",
    "rounded",
    "roundoff",
    "u8",
    "unpack",
    "wide",
]
