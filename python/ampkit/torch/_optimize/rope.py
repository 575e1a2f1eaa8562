"""Rotary position embeddings, which Hugging Face's attention gets from a global function."""

from collections.abc import Callable
from types import FunctionType
from typing import Any

import torch
from torch import Tensor

from ampkit._core import lib
from ampkit.torch._buffers import aligned, strided
from ampkit.torch._kernel import Declined, hidden_from_compiler
from ampkit.torch._optimize import trial
from ampkit.torch._optimize.functions import call, needs_composing
from ampkit.torch._optimize.replacement import low_dtype, require_floats
from ampkit.torch._report import left, taken

KIND = "RoPE"
_NAME = "apply_rotary_pos_emb"


def _readable(tensor: Tensor) -> Tensor:
    return aligned(tensor if tensor.stride(-1) == 1 else tensor.contiguous())


def _run(kernel: Callable[..., int], out: Tensor, *inputs: Tensor) -> Tensor:
    readable = [_readable(tensor) for tensor in inputs]
    call(kernel, strided(out), *map(strided, readable))
    return out


class _Rotate(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, cos: Tensor, sin: Tensor, promotes: bool) -> Tensor:
        dtype = torch.promote_types(x.dtype, cos.dtype) if promotes else x.dtype
        y = torch.empty_like(x, dtype=dtype)
        ctx.dtype, ctx.strides = x.dtype, y.stride()
        ctx.save_for_backward(cos, sin)
        return _run(lib.amp_raw_rope, y, x, cos, sin)

    @staticmethod
    @hidden_from_compiler
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        cos, sin = ctx.saved_tensors
        if needs_composing(grad):
            first, second = (grad * sin).chunk(2, -1)
            return grad * cos + torch.cat([second, -first], -1), None, None, None
        # In x's order, so that its projection reads it as it is.
        grad_x = grad.new_empty_strided(grad.shape, ctx.strides, dtype=ctx.dtype)
        return _run(lib.amp_raw_rope_backward, grad_x, grad, cos, sin), None, None, None


_apply: Any = _Rotate.apply


def _fits(x: Tensor, cos: Tensor) -> bool:
    if x.ndim != 4 or not x.numel() or x.stride(-1) != 1 or x.shape[-1] % 2:
        return False
    return cos.shape[1:] == x.shape[2:] and len(cos) in (1, len(x))


def _rotate(
    promotes: bool, q: Tensor, k: Tensor, cos: Tensor, sin: Tensor
) -> tuple[Tensor, Tensor]:
    cos, sin = cos.unsqueeze(1), sin.unsqueeze(1)
    return _apply(q, cos, sin, promotes), _apply(k, cos, sin, promotes)


def _require_fit(q: Tensor, k: Tensor, cos: Tensor, sin: Tensor) -> None:
    require_floats(q, k, cos, sin)
    low_dtype(q)
    if cos.requires_grad or sin.requires_grad:
        raise Declined("its angles are trained")
    if (cos.shape, cos.dtype) != (sin.shape, sin.dtype) or not (_fits(q, cos) and _fits(k, cos)):
        raise Declined("it turns a part of each head, or its shapes do not fit")


class _Globals(dict[str, Any]):
    """A function's globals as they are at each look-up, with the fused function for the checked."""

    def __init__(self, real: dict[str, Any], promotes: bool) -> None:
        super().__init__((name, value) for name, value in real.items() if name.startswith("__"))
        self._real, self._checked = real, real[_NAME]
        self._promotes = promotes

    def __missing__(self, name: str) -> Any:
        value = self._real[name]
        return self._fused if value is self._checked else value

    def _fused(self, *arguments: Any, **keywords: Any) -> Any:
        try:
            if len(arguments) != 4 or keywords not in ({}, {"unsqueeze_dim": 1}):
                raise Declined("it is called with other arguments")
            _require_fit(*arguments)
        except Declined as reason:
            left[KIND, str(reason)] += 1
            return self._checked(*arguments, **keywords)
        taken[KIND] += 1
        return _rotate(self._promotes, *arguments)


def _check(function: Callable[..., Any]) -> bool:
    """Declines unless it is RoPE. Tells whether float32 angles make its results float32."""
    cos, sin = trial.noise(2, 2, 5, 16)
    for dtype in torch.float32, torch.bfloat16:
        q, k = (trial.noise(2, heads, 5, 16).to(dtype).requires_grad_() for heads in (6, 3))
        theirs = trial.outcome(lambda *given: torch.cat(function(*given), 1), q, k, cos, sin)
        promotes = bool(theirs.dtype is cos.dtype)
        ours = torch.cat(_rotate(promotes, q, k, cos, sin), 1)
        tolerance = trial.FLOAT32_TOLERANCE if promotes else trial.BFLOAT16_TOLERANCE
        if not trial.agree(ours, theirs, tolerance):
            raise Declined(trial.DIFFERS)
        if dtype is torch.float32 and not trial.gradients_agree(ours, theirs, [q, k]):
            raise Declined(trial.DIFFERS)
    return promotes


def with_fused_rope(forward: Any) -> Callable[..., Any] | None:
    """The same code on globals of its own, so that no other model changes; or None."""
    if type(forward) is not FunctionType or _NAME not in forward.__code__.co_names:
        return None
    if _NAME not in forward.__globals__:
        return None
    own = _Globals(forward.__globals__, _check(forward.__globals__[_NAME]))
    copy = FunctionType(forward.__code__, own, None, forward.__defaults__, forward.__closure__)
    copy.__kwdefaults__ = forward.__kwdefaults__
    return copy
