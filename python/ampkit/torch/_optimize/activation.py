"""SiLU and GELU, alone or as the gate of a gated MLP."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ampkit._core import lib
from ampkit.torch._buffers import matrix
from ampkit.torch._kernel import Declined, hidden_from_compiler
from ampkit.torch._optimize import trial
from ampkit.torch._optimize.functions import (
    as_rows,
    call,
    dense_rows,
    differentiate,
    needs_composing,
    optional_matrix,
)
from ampkit.torch._optimize.replacement import Replacement, low_dtype, require_floats, require_rows

_NAMES = "gelu", "silu", "swish"


@dataclass
class Activation(Replacement):
    kind: str
    code: int  # an amp_activation
    formula: Callable[[Tensor], Tensor]

    def run(self, module: nn.Module, x: Tensor) -> Tensor:
        require_rows(x)
        low_dtype(x)
        result: Tensor = _apply(x, None, self)
        return result

    def times(self, module: nn.Module, x: Tensor, up: Tensor) -> Tensor:
        """module(x) * up"""
        require_floats(x, up)
        low_dtype(x)
        if x.shape != up.shape or x.dtype != up.dtype or not (x.ndim and x.numel()):
            raise Declined("its operands are empty, or differ in shape or dtype")
        if not all(t.stride(-1) == 1 for t in (x, up)):
            raise Declined("its operands are not rows")
        result: Tensor = _apply(x, up, self)
        return result

    def composed(self, x: Tensor, up: Tensor | None) -> Tensor:
        value = self.formula(x.float())
        return value if up is None else value * up


_ACTIVATIONS = (
    Activation("SiLU", lib.AMP_ACTIVATION_SILU, F.silu),
    Activation("GELU", lib.AMP_ACTIVATION_GELU, F.gelu),
    Activation("GELU", lib.AMP_ACTIVATION_GELU_TANH, partial(F.gelu, approximate="tanh")),
)


class _Activate(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, up: Tensor | None, activation: Activation) -> Tensor:
        ctx.activation = activation
        ctx.save_for_backward(x, up)
        y, rows, up_rows = x.new_empty(x.shape), as_rows(x), None if up is None else as_rows(up)
        inputs = matrix(rows), optional_matrix(up_rows), activation.code
        call(lib.amp_raw_activation, dense_rows(y), *inputs)
        return y

    @staticmethod
    @hidden_from_compiler
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, up = ctx.saved_tensors
        if needs_composing(grad):
            return *differentiate(ctx.activation.composed, (x, up), grad), None
        grad_x, grad_up = x.new_empty(x.shape), None if up is None else up.new_empty(up.shape)
        rows, grad_rows = as_rows(x), as_rows(grad)
        up_rows, grad_up_rows = (None if t is None else as_rows(t) for t in (up, grad_up))
        results = dense_rows(grad_x), optional_matrix(grad_up_rows)
        inputs = matrix(grad_rows), matrix(rows), optional_matrix(up_rows), ctx.activation.code
        call(lib.amp_raw_activation_backward, *results, *inputs)
        return grad_x, grad_up, None


_apply: Any = _Activate.apply


def recognise(module: nn.Module) -> Activation | None:
    """Any module without state whose name suggests one of them, and which computes it."""
    is_named = any(name in type(module).__name__.lower() for name in _NAMES)
    if not is_named or module._modules or module._parameters or module._buffers:
        return None
    # The large row would show a clamp.
    x = torch.stack([trial.noise(64), 3 * trial.noise(64), 100 * trial.noise(64)]).requires_grad_()
    copy = trial.stand_in(module)
    theirs = trial.pure_outcome(copy, x)
    for activation in _ACTIVATIONS:
        ours = _apply(x, None, activation)
        if trial.agree(ours, theirs, trial.FLOAT32_TOLERANCE):
            if not trial.gradients_agree(ours, theirs, [x]):
                break
            return _keeping_dtype(activation, copy)
    raise Declined(trial.DIFFERS)


def _keeping_dtype(activation: Activation, module: nn.Module) -> Activation:
    x = trial.noise(1, 1).bfloat16()
    with torch.autocast("cpu", torch.bfloat16):
        if trial.outcome(module.forward, x).dtype != x.dtype:
            raise Declined("it changes the dtype")
    return activation
