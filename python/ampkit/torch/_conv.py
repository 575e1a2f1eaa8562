"""Convolution, at autocast's level with float32 parameters as they are, and below it on 16-bit
tensors."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from ampkit.torch._buffers import DTYPE_CODES
from ampkit.torch._conv_kernels import Gradients, backward, float32_gradients, forward
from ampkit.torch._conv_plan import MISFIT, Plan, plan_for
from ampkit.torch._kernel import (
    NOT_LOWERED,
    Declined,
    Kernels,
    hidden_from_compiler,
    is_plain,
    is_weight,
    lowered,
    wanted_gradients,
)


def _check_bias(plan: Plan, weight: Tensor, bias: Tensor | None) -> None:
    if bias is not None and (bias.dtype is not weight.dtype or bias.shape != plan.y.shape[1:2]):
        raise Declined(MISFIT)


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, how: tuple[Plan, int]
    ) -> Tensor:
        ctx.how = how
        ctx.save_for_backward(x, weight)
        return forward(*how, x, weight, bias)

    @staticmethod
    @hidden_from_compiler
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        plan, mode = ctx.how
        x, weight = ctx.saved_tensors
        wanted = wanted_gradients(ctx)[:3]
        if torch.is_grad_enabled() or not is_plain(grad):
            gradients = float32_gradients(plan, grad, x, weight, wanted)
            return *(g if w else None for g, w in zip(gradients, wanted, strict=True)), None
        return *backward(plan, mode, grad, x, weight, wanted), None


_apply: Any = _Convolution.apply


def _lowered_convolution(
    mode: int, dtype: torch.dtype, x: Tensor, weight: Tensor, bias: Tensor | None, *geometry: Any
) -> Tensor:
    if x.dtype not in DTYPE_CODES or weight.dtype not in DTYPE_CODES:
        raise Declined(NOT_LOWERED)
    x = lowered(x, dtype)
    if weight.dtype is not torch.float32:
        weight = lowered(weight, dtype)
    if bias is not None:
        bias = lowered(bias, weight.dtype)
    plan = plan_for(x, weight, *geometry[:6])
    _check_bias(plan, weight, bias)
    if torch.is_grad_enabled() and (
        x.requires_grad or weight.requires_grad or (bias is not None and bias.requires_grad)
    ):
        kept = weight if weight.requires_grad or is_weight(weight) else weight.clone()
        result: Tensor = _apply(x, kept, bias, (plan, mode))
        return result
    return forward(plan, mode, x, weight, bias)


def _on_batch(axes: int, mode: int, dtype: torch.dtype, x: Tensor, *rest: Any) -> Tensor:
    if x.ndim == axes + 2:
        return _lowered_convolution(mode, dtype, x, *rest)
    if x.ndim == axes + 1:
        return _lowered_convolution(mode, dtype, x.unsqueeze(0), *rest).squeeze(0)
    raise Declined(MISFIT)


def _conv(
    axes: int,
    mode: int,
    dtype: torch.dtype,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sequence[int] = (1,),
    padding: Sequence[int] = (0,),
    dilation: Sequence[int] = (1,),
    groups: int = 1,
) -> Tensor:
    geometry = stride, padding, dilation, False, (0,), groups
    return _on_batch(axes, mode, dtype, x, weight, bias, *geometry)


def _conv_transpose(
    axes: int,
    mode: int,
    dtype: torch.dtype,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sequence[int] = (1,),
    padding: Sequence[int] = (0,),
    output_padding: Sequence[int] = (0,),
    groups: int = 1,
    dilation: Sequence[int] = (1,),
) -> Tensor:
    geometry = stride, padding, dilation, True, output_padding, groups
    return _on_batch(axes, mode, dtype, x, weight, bias, *geometry)


def _conv_with_named_padding(
    axes: int,
    mode: int,
    dtype: torch.dtype,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sequence[int] = (1,),
    padding: str = "valid",
    dilation: Sequence[int] = (1,),
    groups: int = 1,
) -> Tensor:
    if padding == "valid":
        return _conv(axes, mode, dtype, x, weight, bias, stride, (0,), dilation, groups)
    dilations = list(dilation) * (axes if len(dilation) == 1 else 1)
    fits = len(dilations) == weight.ndim - 2 == axes and x.ndim > axes and x.numel() > 0
    if padding != "same" or set(stride) != {1} or not fits:
        raise Declined(MISFIT)
    spans = [step * (taps - 1) for step, taps in zip(dilations, weight.shape[2:], strict=True)]
    if any(span % 2 for span in spans):  # the end of an axis gets the odd one
        ends = [end for span in reversed(spans) for end in (0, span % 2)]
        x = torch.constant_pad_nd(lowered(x, dtype), ends)
    halves = [span // 2 for span in spans]
    return _conv(axes, mode, dtype, x, weight, bias, stride, halves, dilation, groups)


def _convolution(
    mode: int, x: Tensor, weight: Tensor, bias: Tensor | None, *geometry: Any
) -> Tensor:
    if weight.dtype is not x.dtype:
        raise Declined(MISFIT)
    plan = plan_for(x, weight, *geometry[:6])
    _check_bias(plan, weight, bias)
    return forward(plan, mode, x, weight, bias)


def _convolution_backward(
    mode: int, grad: Tensor, x: Tensor, weight: Tensor, _bias_shape: object, *rest: Any
) -> Gradients:
    *geometry, wanted = rest
    if not grad.dtype is x.dtype is weight.dtype:
        raise Declined(MISFIT)
    plan = plan_for(x, weight, *geometry)
    if grad.shape != plan.y.shape:
        raise Declined(MISFIT)
    return backward(plan, mode, grad, x, weight, wanted)


AUTOCAST_KERNELS: Kernels = {
    **{f"conv{axes}d": partial(_conv, axes) for axes in (1, 2, 3)},
    **{f"conv{axes}d.padding": partial(_conv_with_named_padding, axes) for axes in (1, 2, 3)},
    "conv_transpose1d": partial(_conv_transpose, 1),
    "conv_transpose2d.input": partial(_conv_transpose, 2),
    "conv_transpose3d.input": partial(_conv_transpose, 3),
    "_convolution.deprecated": _lowered_convolution,
}
KERNELS: Kernels = {"_convolution": _convolution, "convolution_backward": _convolution_backward}
