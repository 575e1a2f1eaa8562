"""Dropout, alone or with a residual. It keeps a seed in place of a mask."""

from typing import Any

import torch
from torch import Tensor, nn

from ampkit._core import lib
from ampkit.torch._buffers import matrix
from ampkit.torch._kernel import Declined, hidden_from_compiler, is_plain
from ampkit.torch._optimize import trial
from ampkit.torch._optimize.functions import as_rows, call, dense_rows, optional_matrix
from ampkit.torch._optimize.replacement import Replacement, low_dtype, require_rows


def _drop(x: Tensor, residual: Tensor | None, dtype: torch.dtype, p: float, seed: int) -> Tensor:
    y, rows = torch.empty(x.shape, dtype=dtype, device="cpu"), as_rows(x)
    residual_rows = None if residual is None else as_rows(residual)
    call(lib.amp_raw_dropout, dense_rows(y), matrix(rows), optional_matrix(residual_rows), p, seed)
    return y


class _Drop(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, residual: Tensor | None, dtype: torch.dtype, p: float, seed: int
    ) -> Tensor:
        ctx.again = x.dtype, p, seed
        return _drop(x, residual, dtype, p, seed)

    @staticmethod
    @hidden_from_compiler
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        if is_plain(grad):
            grad_x = _apply(grad, None, *ctx.again)
        else:
            ones = torch.ones(grad.shape, dtype=torch.float32, device="cpu")
            grad_x = grad * _drop(ones, None, ones.dtype, *ctx.again[1:])
        return grad_x, grad if ctx.needs_input_grad[1] else None, None, None, None


_apply: Any = _Drop.apply


def is_active(module: Any) -> bool:
    return bool(module.training and module.p != 0)


class Dropout(Replacement):
    kind = "dropout"

    def run(self, module: Any, x: Tensor) -> Tensor:
        if isinstance(x, Tensor) and not is_active(module):
            return x
        return self.plus(module, x, None)

    def plus(self, module: Any, x: Tensor, residual: Tensor | None) -> Tensor:
        """module(x) + residual"""
        require_rows(x)
        low_dtype(x)
        dtype = x.dtype
        if residual is not None:
            require_rows(residual)
            dtype = torch.promote_types(dtype, residual.dtype)
        if module.inplace or not 0 <= module.p <= 1:
            raise Declined("it works in place, or its p is out of range")
        if residual is not None and residual.shape != x.shape:
            raise Declined("its residual is broadcast")
        result: Tensor
        if is_active(module):
            # From PyTorch's generator, which its seed sets and its checkpointing rewinds.
            seed = int(x.new_empty((), dtype=torch.int64).random_())
            result = _apply(x, residual, dtype, module.p, seed)
        else:
            result = x if residual is None else x + residual
        return result


def recognise(module: nn.Module) -> Dropout | None:
    if type(module).forward is not nn.Dropout.forward:
        return None
    # The masks differ, but not the two values that they give.
    copy, ones = trial.stand_in(module).train(), trial.noise(1, 256).fill_(1)
    vars(copy)["p"] = 0.5
    theirs = trial.outcome(copy.forward, ones.clone())
    if not trial.agree(_drop(ones, None, ones.dtype, 0.5, 0).unique(), theirs.unique(), 0):
        raise Declined(trial.DIFFERS)
    return Dropout()
