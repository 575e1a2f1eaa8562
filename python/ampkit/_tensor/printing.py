"""A tensor's repr."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ampkit._core import dtypes
from ampkit._tensor import arrays

if TYPE_CHECKING:
    from ampkit._tensor.tensor import Tensor

_EVIDENT_DTYPES = (dtypes.float32, dtypes.int64, dtypes.bool)


def describe(tensor: Tensor) -> str:
    values = arrays.copy_out(tensor)
    parts = [np.array2string(values, precision=4, separator=", ", prefix="tensor(")]
    if values.size == 0 and values.ndim > 1:
        parts.append(f"size={values.shape}")
    if tensor.device.type != "cpu":
        parts.append(f"device='{tensor.device}'")
    if tensor.dtype not in _EVIDENT_DTYPES:
        parts.append(f"dtype={tensor.dtype}")
    if tensor.requires_grad:
        parts.append("requires_grad=True")
    return f"tensor({', '.join(parts)})"
