"""A tensor's repr."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ampkit import _arrays, _dtype

if TYPE_CHECKING:
    from ampkit._tensor import Tensor

_EVIDENT_DTYPES = (_dtype.float32, _dtype.int64, _dtype.bool)


def describe(tensor: Tensor) -> str:
    values = _arrays.copy_out(tensor)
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
