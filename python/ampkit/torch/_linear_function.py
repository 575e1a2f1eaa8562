"""A matmul's node in autograd, whose gradients have each operand's own dtype."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from ampkit.torch._buffers import FORWARD, GRAD_INPUT, GRAD_WEIGHT, matmul
from ampkit.torch._kernel import autocast_off, hidden_from_compiler, is_plain, wanted_gradients

_ONE = torch.ones((), device="cpu", dtype=torch.float32)


class Options(NamedTuple):
    dtype: torch.dtype
    mode: int
    alpha: Any
    beta: Any
    transpose_b: bool


class _Form(NamedTuple):
    """What a gradient takes from its operand, which may not be kept."""

    dtype: torch.dtype
    shape: torch.Size
    is_by_columns: bool


def _form(tensor: Tensor | None) -> _Form | None:
    if tensor is None or not tensor.requires_grad:
        return None
    is_by_columns = tensor.ndim > 1 and tensor.stride(-1) > tensor.stride(-2) == 1
    return _Form(tensor.dtype, tensor.shape, is_by_columns)


class _Gradients(NamedTuple):
    grad: Tensor
    a: Tensor
    b: Tensor
    options: Options
    is_composed: bool
    """Of PyTorch's ops, for a second derivative or a transform."""

    def _matmul(self, left: Tensor, right: Tensor, role: int, form: _Form) -> Tensor:
        dtype, mode, alpha, *_ = self.options
        if self.is_composed:
            with autocast_off():
                return torch.matmul(left.to(dtype), right.to(dtype)).mul(alpha)
        # In another order than its own, a weight's gradient would be copied into `.grad`.
        if form.is_by_columns and role == GRAD_WEIGHT:
            return matmul(right.mT, left.mT, dtype, mode, role, None, form.dtype, alpha).mT
        return matmul(left, right, dtype, mode, role, None, form.dtype, alpha)

    def of_a(self, form: _Form) -> Tensor:
        b = self.b if self.options.transpose_b else self.b.mT
        return self._matmul(self.grad, b, GRAD_INPUT, form)

    def of_b(self, form: _Form) -> Tensor:
        a, grad = self.a, self.grad
        if len(form.shape) == 2:
            a, grad = _as_rows(a), _as_rows(grad)
        left, right = (grad, a) if self.options.transpose_b else (a, grad)
        return self._matmul(left.transpose(-1, -2), right, GRAD_WEIGHT, form)

    def of_addend(self, form: _Form) -> Tensor:
        dtype, mode, _, beta, _ = self.options
        if self.is_composed or form.shape != self.grad.shape[-1:]:
            return self.grad.to(form.dtype).mul(beta)  # autograd sums what was broadcast
        # PyTorch's sum would round to 16 bits, or else copy the whole gradient to float32.
        rows = _as_rows(self.grad)
        return matmul(_ONE.expand(1, len(rows)), rows, dtype, mode, out=form.dtype, alpha=beta)[0]


def _as_rows(tensor: Tensor) -> Tensor:
    return tensor.reshape(tensor.shape[:-1].numel(), tensor.shape[-1])


class Matmul(torch.autograd.Function):
    """alpha * a @ b + beta * addend, on operands as `_buffers.matmul` takes them."""

    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor, addend: Tensor | None, options: Options) -> Tensor:
        dtype, mode, alpha, beta, transpose_b = options
        ctx.options, ctx.forms = options, (_form(a), _form(b), _form(addend))
        ctx.save_for_backward(a if b.requires_grad else None, b if a.requires_grad else None)
        return matmul(a, b, dtype, mode, FORWARD, addend, None, alpha, beta, transpose_b)

    @staticmethod
    @hidden_from_compiler
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        is_composed = torch.is_grad_enabled() or not is_plain(grad)
        if not is_composed and grad.ndim > 2:
            grad = grad.contiguous()
        a, b = ctx.saved_tensors
        gradients = _Gradients(grad, a, b, ctx.options, is_composed)
        formulas = gradients.of_a, gradients.of_b, gradients.of_addend
        wanted = zip(formulas, ctx.forms, wanted_gradients(ctx), strict=False)
        return *(formula(form) if is_wanted else None for formula, form, is_wanted in wanted), None
