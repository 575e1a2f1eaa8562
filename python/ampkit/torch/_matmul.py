"""Matmuls of 16-bit tensors, below autocast and autograd."""

from functools import partial
from typing import Any, cast

import torch
from torch import Tensor

from ampkit.torch._buffers import FORWARD, GRAD_INPUT, GRAD_WEIGHT, matmul
from ampkit.torch._kernel import Declined, Kernel, Kernels

_MATMUL_NODES = {"MmBackward0", "AddmmBackward0", "BmmBackward0", "BaddbmmBackward0"}
_MISFIT = "its operands differ in dtype, or have the wrong rank"


def _role(a: Tensor) -> int:
    """A gradient's role for the matmuls of PyTorch's own derivatives, and else forward.

    A checkpoint reruns forward code from inside such a node, with its saved-tensor hooks on.
    """
    node = torch._C._current_autograd_node()
    is_gradient = (
        node is not None
        and not torch.is_grad_enabled()
        and node.name() in _MATMUL_NODES
        and torch._C._autograd._top_saved_tensors_default_hooks(False) is None
    )
    if not is_gradient:
        return FORWARD
    # A weight's gradient sums over tokens, so its first factor is a transpose.
    return GRAD_INPUT if a.stride(-1) == 1 else GRAD_WEIGHT


def _require_separate(out: Tensor, *inputs: Tensor) -> None:
    memory = out.untyped_storage().data_ptr()
    if any(t.dtype is not out.dtype or t.untyped_storage().data_ptr() == memory for t in inputs):
        raise Declined("`out` has another dtype, or shares an operand's memory")


def _addmm(
    rank: int,
    mode: int,
    addend: Tensor | None,
    a: Tensor,
    b: Tensor,
    *,
    beta: complex = 1,
    alpha: complex = 1,
    out: Tensor | None = None,
) -> Tensor:
    """`rank` is 2 for matrices, and 3 for batches of them."""
    dtype = a.dtype
    if b.dtype is not dtype or a.ndim != rank or b.ndim != rank:
        raise Declined(_MISFIT)
    if addend is not None and addend.dtype is not dtype:
        raise Declined(_MISFIT)
    if out is not None:
        _require_separate(out, a, b, *([] if addend is None or addend is out else [addend]))
    return matmul(a, b, dtype, mode, _role(a), addend, out, alpha, beta)


def _addmv(
    mode: int,
    addend: Tensor | None,
    a: Tensor,
    vector: Tensor,
    *,
    out: Tensor | None = None,
    **factors: complex,
) -> Tensor:
    if a.ndim != 2 or vector.ndim != 1 or (addend is not None and addend.ndim > 1):
        raise Declined(_MISFIT)
    if out is None:
        out = a.new_empty(len(a))
    row = out[None]
    _addmm(2, mode, row if addend is out else addend, vector[None], a.T, out=row, **factors)
    return out


def _addbmm(mode: int, addend: Tensor, a: Tensor, b: Tensor, **keywords: Any) -> Tensor:
    """The sum over the batch is one deeper matmul."""
    if a.ndim != 3 or b.ndim != 3 or a.shape[::2] != b.shape[:2]:
        raise Declined(_MISFIT)
    return _addmm(2, mode, addend, a.transpose(0, 1).flatten(1), b.flatten(0, 1), **keywords)


def activate_(result: Tensor, use_gelu: bool) -> Tensor:
    """The activation of `_addmm_activation`."""
    activation = torch.ops.aten.gelu_ if use_gelu else torch.relu_
    return cast(Tensor, activation(result))


def _addmm_activation(
    mode: int, *operands: Tensor, use_gelu: bool = False, **keywords: Any
) -> Tensor:
    return activate_(_addmm(2, mode, *operands, **keywords), use_gelu)


def _without_addend(kernel: Kernel) -> Kernel:
    return lambda mode, a, b, out=None: kernel(mode, None, a, b, out=out)


def _in_place(kernel: Kernel) -> Kernel:
    return lambda mode, addend, a, b, **factors: kernel(mode, addend, a, b, out=addend, **factors)


_ADDING: Kernels = {
    "addmv": _addmv,
    "addmm": partial(_addmm, 2),
    "baddbmm": partial(_addmm, 3),
    "addbmm": _addbmm,
}
_WITH_OUT: Kernels = {
    **_ADDING,
    "mv": _without_addend(_ADDING["addmv"]),
    "mm": _without_addend(_ADDING["addmm"]),
    "bmm": _without_addend(_ADDING["baddbmm"]),
    "_addmm_activation": _addmm_activation,
}
KERNELS: Kernels = {
    **_WITH_OUT,
    **{f"{op}.out": kernel for op, kernel in _WITH_OUT.items()},
    **{f"{op}_": _in_place(kernel) for op, kernel in _ADDING.items()},
}
