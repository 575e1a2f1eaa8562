"""A convolution's result and gradients, on plain tensors and with no autograd.

The images have 16 bits, and the parameters have their dtype or are float32. What ampkit cannot win
runs on PyTorch's float32 kernels, a slice of the batch at a time. A slice's float32 copies stay in
cache and their memory is reused, whereas whole copies can cost more in page faults than the kernel
takes.
"""

import math
from collections.abc import Sequence
from itertools import compress
from typing import Any

import torch
from torch import Tensor

from ampkit._core import check, ffi, lib
from ampkit.torch._buffers import DTYPE_CODES, aligned, follow_thread_count, pointer, strided
from ampkit.torch._conv_plan import MISFIT, Plan
from ampkit.torch._kernel import Declined, autocast_off

Gradients = tuple[Tensor | None, Tensor | None, Tensor | None]
"""Of the images, the weight and the bias."""

_OPTIONS = ffi.typeof("amp_raw_conv2d_options *")
_OPTIONS_SIZE = ffi.sizeof("amp_raw_conv2d_options")
_SLICE_ELEMENTS_PER_THREAD = 1 << 20
# Each call to a convolution reorders its weight, which the slice's own work should dwarf.
_SLICE_ELEMENTS_PER_WEIGHT = 8


def _images(tensor: Tensor) -> tuple[object, ...]:
    """An amp_images. A 1-D convolution's have one row."""
    if tensor.ndim == 4:
        return strided(tensor)
    (batch, channels, length), (image, channel, step) = tensor.shape, tensor.stride()
    code = DTYPE_CODES[tensor.dtype]
    return pointer(tensor), code, (batch, channels, 1, length), (image, channel, 0, step)


def _options(plan: Plan, mode: int) -> Any:
    stride, padding, dilation, _, _, groups = plan.geometry
    if len(stride) == 1:
        stride, padding, dilation = (1, *stride), (0, *padding), (1, *dilation)
    follow_thread_count()
    return ffi.new(_OPTIONS, (_OPTIONS_SIZE, stride, padding, dilation, groups, False, mode, True))


def _slices(x: Tensor, y: Tensor, weight: Tensor) -> list[slice]:
    """Of the batch. They have as many samples for each thread, and are of about one length."""
    threads = torch.get_num_threads()
    budget = max(_SLICE_ELEMENTS_PER_THREAD * threads, _SLICE_ELEMENTS_PER_WEIGHT * weight.numel())
    count = max(1, round((x.numel() + y.numel()) / budget))
    length = math.ceil(len(x) / count / threads) * threads
    return [slice(start, start + length) for start in range(0, len(x), length)]


def _forward_in_float32(
    plan: Plan, y: Tensor, x: Tensor, weight: Tensor, bias: Tensor | None
) -> None:
    weight, bias = weight.float(), None if bias is None else bias.float()
    for samples in _slices(x, y, weight):
        try:
            with autocast_off():
                y[samples] = torch.convolution(x[samples].float(), weight, bias, *plan.geometry)
        except RuntimeError:  # its message would give the slice's shape, not the caller's
            raise Declined(MISFIT) from None


def forward(plan: Plan, mode: int, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    y = plan.y.empty(x.dtype)
    x, weight = aligned(x), aligned(weight)
    if bias is not None:
        bias = aligned(bias.contiguous())
    if not plan.is_ours:
        _forward_in_float32(plan, y, x, weight, bias)
        return y
    options = _options(plan, mode)
    check(lib.amp_raw_conv2d(_images(y), _images(x), _images(weight), pointer(bias), options))
    return y


def float32_gradients(
    plan: Plan, grad: Tensor, x: Tensor, weight: Tensor, wanted: Sequence[bool]
) -> Gradients:
    """By PyTorch's ops alone, so that they can be differentiated and transformed."""
    with autocast_off():
        gradients: Gradients = torch.ops.aten.convolution_backward.default(
            grad.float(), x.float(), weight.float(), plan.y.shape[1:2], *plan.geometry, wanted
        )
    return gradients


def _backward_in_float32(
    plan: Plan, grad: Tensor, x: Tensor, weight: Tensor, results: Gradients
) -> None:
    grad_x, *of_parameters = results
    wanted, weight = [each is not None for each in results], weight.float()
    sums: list[Any] = []
    for samples in _slices(x, grad, weight):
        parts: Any = float32_gradients(plan, grad[samples], x[samples], weight, wanted)
        if grad_x is not None:
            grad_x[samples] = parts[0]
        terms = list(compress(parts[1:], wanted[1:]))
        sums = list(map(Tensor.add_, sums, terms)) if sums else terms
    for result in of_parameters:
        if result is not None:
            result.copy_(sums.pop(0))


def backward(
    plan: Plan, mode: int, grad: Tensor, x: Tensor, weight: Tensor, wanted: Sequence[bool]
) -> Gradients:
    """The parameters' gradients have the weight's dtype."""
    results = grad_x, grad_weight, grad_bias = (
        plan.grad_x.empty(x.dtype) if wanted[0] else None,
        plan.grad_weight.empty(weight.dtype) if wanted[1] else None,
        weight.new_empty(plan.y.shape[1]) if wanted[2] else None,
    )
    grad, x, weight = aligned(grad), aligned(x), aligned(weight)
    if not plan.is_ours:
        _backward_in_float32(plan, grad, x, weight, results)
        return results
    options = _options(plan, mode)
    if grad_x is not None:
        check(lib.amp_raw_conv2d_grad_input(*map(_images, (grad_x, grad, weight)), options))
    if grad_weight is not None:
        into = _images(grad_weight), pointer(grad_bias)
        check(lib.amp_raw_conv2d_grad_weight(*into, _images(grad), _images(x), options))
    elif grad_bias is not None:
        torch.sum(grad, (0, *range(2, grad.ndim)), dtype=grad_bias.dtype, out=grad_bias)
    return results
