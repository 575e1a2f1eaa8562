"""What follows from a convolution's shapes: whether it is valid, its results' strides, and which
kernels compute it."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ampkit.torch._kernel import Declined

MISFIT = "its operands are empty, or do not fit"

_MAX_OPTION = 2**31 - 1  # of raw_conv.h
# The depthwise kernel gives each channel a lane, and is slow unless they fill two vectors.
_MIN_DEPTHWISE_CHANNELS = 32


class Geometry(NamedTuple):
    """The last arguments of `aten.convolution`."""

    stride: Sequence[int]
    padding: Sequence[int]
    dilation: Sequence[int]
    transposed: bool
    output_padding: Sequence[int]
    groups: int


class Layout(NamedTuple):
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def empty(self, dtype: torch.dtype) -> Tensor:
        return torch.empty_strided(self.shape, self.strides, dtype=dtype, device="cpu")


class Plan(NamedTuple):
    geometry: Geometry
    """With a number for each axis."""
    y: Layout
    grad_x: Layout
    grad_weight: Layout
    is_ours: bool
    """Whether ampkit's kernels compute it, and not PyTorch's float32 ones."""


def _for_each_axis(geometry: Geometry, axes: int) -> Geometry:
    def spread(values: Sequence[int], least: int) -> tuple[int, ...]:
        if len(values) not in (1, axes) or not least <= min(values) <= max(values) <= _MAX_OPTION:
            raise Declined(MISFIT)
        return tuple(values) * (axes // len(values))

    stride, padding, dilation, transposed, output_padding, groups = geometry
    if groups < 1:
        raise Declined(MISFIT)
    return Geometry(
        spread(stride, 1),
        spread(padding, 0),
        spread(dilation, 1),
        transposed,
        spread(output_padding, 0),
        groups,
    )


def _result_shape(x: Layout, weight: Layout, geometry: Geometry) -> tuple[int, ...]:
    strides, paddings, dilations, transposed, extras, groups = geometry
    axes = zip(x.shape[2:], weight.shape[2:], strides, paddings, dilations, extras, strict=True)
    sides = [
        (side - 1) * stride - 2 * padding + (taps - 1) * dilation + extra + 1
        if transposed
        else (side + 2 * padding - (taps - 1) * dilation - 1) // stride + 1
        for side, taps, stride, padding, dilation, extra in axes
    ]
    return x.shape[0], weight.shape[1] * groups if transposed else weight.shape[0], *sides


def _memory_format(x: Layout, weight: Layout, geometry: Geometry, dtype: torch.dtype) -> Any:
    """Asks PyTorch as its fake kernel does. It checks the shapes meanwhile, and reads no memory."""
    is_1d = len(x.shape) == 3
    images = torch.empty(x.shape, dtype=dtype, device="cpu") if is_1d else x.empty(dtype)
    filters = weight.empty(dtype)
    try:
        backend = torch._C._select_conv_backend(images, filters, None, *geometry)
    except RuntimeError:
        raise Declined(MISFIT) from None
    if is_1d:
        images, filters = images.unsqueeze(2), filters.unsqueeze(2)
    return torch._C._conv_determine_backend_memory_format(images, filters, backend)


def _dense(shape: tuple[int, ...], memory_format: torch.memory_format) -> Layout:
    axes = list(range(len(shape)))
    if memory_format != torch.contiguous_format:
        axes.append(axes.pop(1))
    strides = {
        axis: math.prod(shape[each] for each in axes[i + 1 :]) for i, axis in enumerate(axes)
    }
    return Layout(shape, tuple(strides[axis] for axis in range(len(shape))))


def _is_ours(weight: Layout, geometry: Geometry) -> bool:
    if geometry.transposed or len(weight.shape) > 4:
        return False
    is_depthwise = weight.shape[:2] == (geometry.groups, 1)
    return not is_depthwise or geometry.groups >= _MIN_DEPTHWISE_CHANNELS


@lru_cache(maxsize=1024)
def _plan(dtype: torch.dtype, *fields: Any) -> Plan:
    x, weight = Layout(*fields[:2]), Layout(*fields[2:4])
    rank = len(x.shape)
    if not 3 <= rank <= 5 or len(weight.shape) != rank or 0 in x.shape or 0 in weight.shape:
        raise Declined(MISFIT)
    geometry = _for_each_axis(Geometry(*fields[4:]), rank - 2)
    y_shape = _result_shape(x, weight, geometry)
    if min(y_shape) < 1:
        raise Declined(MISFIT)
    memory_format = _memory_format(x, weight, geometry, dtype)
    y, grad_x, grad_weight = (_dense(s, memory_format) for s in (y_shape, x.shape, weight.shape))
    return Plan(geometry, y, grad_x, grad_weight, _is_ours(weight, geometry))


def plan_for(
    x: Tensor,
    weight: Tensor,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
) -> Plan:
    """`x` has 16 bits. Raises `Declined` for invalid arguments."""
    return _plan(
        x.dtype,
        x.shape,
        x.stride(),
        weight.shape,
        weight.stride(),
        tuple(stride),
        tuple(padding),
        tuple(dilation),
        transposed,
        tuple(output_padding),
        groups,
    )
