"""A matmul's node in autograd, whose gradients have each operand's own dtype."""

from typing import Any, TypeAlias

import torch
from torch import Tensor

from ampkit import _torch_matmul
from ampkit.torch._buffers import FORWARD, follow_thread_count, matmul
from ampkit.torch._kernel import autocast_off, hidden_from_compiler, is_plain, wanted_gradients

Options: TypeAlias = tuple[torch.dtype, int, Any, Any, bool]
"""dtype, mode, alpha, beta and transpose_b."""
Gradients: TypeAlias = tuple[Tensor | None, Tensor | None, Tensor | None]


def _as_rows(tensor: Tensor) -> Tensor:
    return tensor.reshape(tensor.shape[:-1].numel(), tensor.shape[-1])


def _of_addend(ctx: Any, grad: Tensor) -> Tensor:
    """Autograd sums what was broadcast."""
    *_, beta, _ = ctx.options
    grad = grad.to(ctx.dtypes[2])
    return grad if beta == 1 else grad.mul(beta)


def _composed(ctx: Any, a: Tensor, b: Tensor, grad: Tensor, wanted: list[bool]) -> Gradients:
    """From PyTorch's ops, for a second derivative, a transform or an unusual layout."""
    dtype, _, alpha, _, transpose_b = ctx.options

    def product(left: Tensor, right: Tensor) -> Tensor:
        with autocast_off():
            return torch.matmul(left.to(dtype), right.to(dtype)).mul(alpha)

    def of_b() -> Tensor:
        left, right = (grad, a) if transpose_b else (a, grad)
        if ctx.is_b_shared:
            left, right = _as_rows(left), _as_rows(right)
        return product(left.transpose(-1, -2), right)

    return (
        product(grad, b if transpose_b else b.transpose(-1, -2)) if wanted[0] else None,
        of_b() if wanted[1] else None,
        _of_addend(ctx, grad) if wanted[2] else None,
    )


def _direct(ctx: Any, a: Tensor, b: Tensor, grad: Tensor, wanted: list[bool]) -> Gradients | None:
    follow_thread_count()
    a_dtype, b_dtype, addend_dtype = ctx.dtypes
    gradients = _torch_matmul.gradients(
        a,
        b,
        grad.contiguous() if grad.ndim > 2 else grad,
        a_dtype if wanted[0] else None,
        b_dtype if wanted[1] else None,
        addend_dtype if wanted[2] and ctx.has_bias else None,
        ctx.is_b_shared,
        *ctx.options,
    )
    if gradients and wanted[2] and not ctx.has_bias:
        return gradients[0], gradients[1], _of_addend(ctx, grad)
    return gradients


class Matmul(torch.autograd.Function):
    """alpha * a @ b + beta * addend, on operands as `_buffers.matmul` takes them."""

    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor, addend: Tensor | None, options: Options) -> Tensor:
        dtype, mode, alpha, beta, transpose_b = ctx.options = options
        result = matmul(a, b, dtype, mode, FORWARD, addend, dtype, alpha, beta, transpose_b)
        ctx.dtypes = a.dtype, b.dtype, None if addend is None else addend.dtype
        ctx.is_b_shared = b.ndim == 2
        ctx.has_bias = addend is not None and addend.shape == (result.shape[-1],)
        ctx.save_for_backward(a if b.requires_grad else None, b if a.requires_grad else None)
        return result

    @staticmethod
    @hidden_from_compiler
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (a, b), wanted = ctx.saved_tensors, wanted_gradients(ctx)
        may_be_direct = not torch.is_grad_enabled() and is_plain(grad)
        gradients = _direct(ctx, a, b, grad, wanted) if may_be_direct else None
        return *(gradients or _composed(ctx, a, b, grad, wanted)), None
