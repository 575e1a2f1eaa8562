"""Matmuls at autocast's level, which read float32 weights as they are.

PyTorch's autocast multiplies 16-bit copies. It makes them again at each call for frozen weights and
under `inference_mode`, keeps stale ones otherwise, and sums a reused weight's gradients in 16 bits.
Here nothing is kept between calls.
"""

import math
from functools import partial
from typing import Any

import torch
from torch import Tensor

from ampkit.torch._buffers import DTYPE_CODES, FORWARD, matmul
from ampkit.torch._kernel import NOT_LOWERED, Declined, Kernels, is_weight, lowered
from ampkit.torch._linear_function import Matmul
from ampkit.torch._matmul import activate_

_WRONG_RANK = "its operands have ranks that do not fit"
_apply: Any = Matmul.apply


def _to_save(tensor: Tensor, dtype: torch.dtype) -> Tensor:
    return tensor if tensor.dtype is dtype or is_weight(tensor) else lowered(tensor, dtype)


def _multiply(
    mode: int,
    dtype: torch.dtype,
    a: Tensor,
    b: Tensor,
    addend: Tensor | None = None,
    alpha: complex = 1,
    beta: complex = 1,
    is_linear: bool = False,
) -> Tensor:
    """A linear layer's `b` is its weight, which is read transposed."""
    if a.dtype not in DTYPE_CODES or b.dtype not in DTYPE_CODES:
        raise Declined(NOT_LOWERED)
    if a.ndim > b.ndim and not a.is_contiguous():
        a = a.contiguous()  # or else `b` is packed again for each matrix of the batch
    if torch.is_grad_enabled():
        for_a, for_b = a.requires_grad, b.requires_grad
        if for_a or for_b or (addend is not None and addend.requires_grad):
            a = _to_save(a, dtype) if for_b else a
            # A weight that is computed, as by weight_norm, gets a float32 gradient too.
            b = _to_save(b, dtype) if for_a and not (is_linear and for_b) else b
            # In another order than its own, a weight's gradient would be copied into `.grad`.
            is_turned = for_b and b.ndim == 2 and b.stride(1) > b.stride(0) == 1
            options = dtype, mode, alpha, beta, is_linear != is_turned
            result: Tensor = _apply(a, b.T if is_turned else b, addend, options)
            return result
    return matmul(a, b, dtype, mode, FORWARD, addend, dtype, alpha, beta, is_linear)


def linear(
    mode: int, dtype: torch.dtype, x: Tensor, weight: Tensor, bias: Tensor | None = None
) -> Tensor:
    if weight.ndim != 2 or (bias is not None and bias.ndim > 1):
        raise Declined("its weight is no matrix, or its bias no vector")
    if x.ndim == 1:
        return _multiply(mode, dtype, x[None], weight, bias, 1, 1, True)[0]
    return _multiply(mode, dtype, x, weight, bias, 1, 1, True)


def _addmm(
    rank: int,
    mode: int,
    dtype: torch.dtype,
    addend: Tensor | None,
    a: Tensor,
    b: Tensor,
    *,
    beta: complex = 1,
    alpha: complex = 1,
) -> Tensor:
    if a.ndim != rank or b.ndim != rank:
        raise Declined(_WRONG_RANK)
    return _multiply(mode, dtype, a, b, addend, alpha, beta)


def _mm(rank: int, mode: int, dtype: torch.dtype, a: Tensor, b: Tensor) -> Tensor:
    return _addmm(rank, mode, dtype, None, a, b)


def _addmm_activation(
    mode: int, dtype: torch.dtype, *operands: Tensor, use_gelu: bool = False, **factors: Any
) -> Tensor:
    return activate_(_addmm(2, mode, dtype, *operands, **factors), use_gelu)


def _as_batch(tensor: Tensor, batch: torch.Size) -> Tensor:
    sides = tensor.shape[-2:]
    return tensor.expand(*batch, *sides).reshape(math.prod(batch), *sides)


def _matmul(mode: int, dtype: torch.dtype, a: Tensor, b: Tensor) -> Tensor:
    if not a.ndim or not b.ndim:
        raise Declined(_WRONG_RANK)
    if a.ndim == 1:
        return _matmul(mode, dtype, a[None], b).squeeze(-min(b.ndim, 2))
    if b.ndim == 1:
        return _matmul(mode, dtype, a, b[:, None]).squeeze(-1)
    if b.ndim == 2 or a.shape[:-2] == b.shape[:-2]:
        return _multiply(mode, dtype, a, b)
    try:
        batch = torch.broadcast_tensors(a[..., :0, :0], b[..., :0, :0])[0].shape[:-2]
    except RuntimeError:
        raise Declined("its batches do not broadcast") from None
    result = _multiply(mode, dtype, _as_batch(a, batch), _as_batch(b, batch))
    return result.view(*batch, *result.shape[1:])


AUTOCAST_KERNELS: Kernels = {
    "linear": linear,
    "matmul": _matmul,
    "mm": partial(_mm, 2),
    "bmm": partial(_mm, 3),
    "addmm": partial(_addmm, 2),
    "baddbmm": partial(_addmm, 3),
    "_addmm_activation": _addmm_activation,
}
