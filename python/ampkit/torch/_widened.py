"""16-bit convolution on PyTorch's float32 kernels.

The batch is widened a slice at a time. A slice's float32 copies stay in cache and their memory is
reused, whereas whole copies can cost more in page faults than the kernel takes.
A 1x1 convolution is the exception: it is a matmul, and runs as one.
"""

import math
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import Any

import torch
from torch import Tensor

from ampkit.torch._buffers import matmul
from ampkit.torch._kernel import Declined, Kernels

aten = torch.ops.aten

_MISFIT = "its operands are empty, or do not fit"
_SLICE_ELEMENTS_PER_THREAD = 1 << 20
# Each call to a convolution reorders its weight, which the slice's own work should dwarf.
_SLICE_ELEMENTS_PER_WEIGHT = 8


class Join(Enum):
    """How the slices' results become the batch's."""

    NARROW = auto()  # end to end, in 16 bits

    SUM = auto()  # added up in float32, then narrowed


def _slice_length(batch: int, sample_elements: int, weight_elements: int = 0) -> int:
    """Samples in a slice: as many for each thread, and about as many in every slice."""
    threads = torch.get_num_threads()
    budget = max(_SLICE_ELEMENTS_PER_THREAD * threads, _SLICE_ELEMENTS_PER_WEIGHT * weight_elements)
    slices = max(1, round(batch * sample_elements / budget))
    return max(1, math.ceil(batch / slices / threads)) * threads


def _empty_batch_like(part: Tensor, batch: int, dtype: torch.dtype) -> Tensor:
    """Keeps the order in memory that PyTorch's kernel chose, such as channels last."""
    order = sorted(range(part.dim()), key=part.stride, reverse=True)
    return torch.empty_permuted((batch, *part.shape[1:]), order, dtype=dtype, device=part.device)


def _in_slices(
    kernel: Callable[..., Sequence[Tensor | None]],
    batched: Sequence[Tensor],
    joins: Sequence[Join],
    length: int,
) -> tuple[Tensor | None, ...]:
    """Calls `kernel` on float32 slices of `batched`, whose first tensor gives the 16-bit dtype."""
    batch, low = len(batched[0]), batched[0].dtype
    wholes: dict[int, Tensor] = {}
    for start in range(0, batch, length):
        samples = slice(start, start + length)
        try:
            parts = kernel(*(tensor[samples].float() for tensor in batched))
        except RuntimeError:  # its message would give the slice's shape, not the caller's
            raise Declined(_MISFIT) from None
        for i, (part, join) in enumerate(zip(parts, joins, strict=True)):
            if part is None:
                continue
            if join is Join.SUM:
                wholes[i] = wholes[i].add_(part) if start else part
                continue
            if not start:
                wholes[i] = _empty_batch_like(part, batch, low)
            wholes[i][samples] = part
    return tuple(
        wholes[i].to(low) if join is Join.SUM and i in wholes else wholes.get(i)
        for i, join in enumerate(joins)
    )


def _alike(*batched: Tensor) -> bool:
    """Whether the tensors are batches of one length and dtype, and none is empty."""
    first = batched[0]
    return all(
        t.dim() >= 3 and t.numel() and t.dtype is first.dtype and len(t) == len(first)
        for t in batched
    )


def _is_matmul(images: Tensor, weight: Tensor, bias: Tensor | None, *geometry: Any) -> bool:
    """Whether the convolution only mixes each pixel's channels."""
    stride, padding, dilation, transposed, _, groups, *_ = geometry
    return (
        images.dim() == 4
        and weight.shape[1:] == (images.shape[1], 1, 1)
        and weight.numel() > 0
        and (bias is None or bias.shape == weight.shape[:1])
        and (stride, padding, dilation, transposed, groups) == ([1, 1], [0, 0], [1, 1], False, 1)
    )


def _convolve_by_matmul(mode: int, images: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    batch, _, height, width = images.shape
    channels_last = images.stride(1) == 1 < images.stride(3) or weight.stride(3) > 1
    layout = torch.channels_last if channels_last else torch.contiguous_format
    shape = batch, len(weight), height, width
    out = torch.empty(shape, dtype=images.dtype, device=images.device, memory_format=layout)
    filters = weight.flatten(1).T.expand(batch, -1, -1)
    matmul(images.flatten(2).mT, filters, images.dtype, mode, addend=bias, out=out.flatten(2).mT)
    return out


def _convolution(
    mode: int, images: Tensor, weight: Tensor, bias: Tensor | None, *geometry: Any
) -> Tensor | None:
    parameters = (weight,) if bias is None else (weight, bias)
    if not _alike(images) or any(p.dtype is not images.dtype or not p.dim() for p in parameters):
        raise Declined(_MISFIT)
    if _is_matmul(images, weight, bias, *geometry):
        return _convolve_by_matmul(mode, images, weight, bias)
    wide_weight, wide_bias = weight.float(), None if bias is None else bias.float()
    # The output is taken to have the input's area, which is near enough to size a slice.
    sample_elements = (images.shape[1] + len(weight)) * math.prod(images.shape[2:])
    results = _in_slices(
        lambda part: [aten._convolution.default(part, wide_weight, wide_bias, *geometry)],
        [images],
        [Join.NARROW],
        _slice_length(len(images), sample_elements, weight.numel()),
    )
    return results[0]


def _convolution_backward(
    _mode: int, gradient: Tensor, images: Tensor, weight: Tensor, *geometry: Any
) -> tuple[Tensor | None, ...]:
    if not _alike(gradient, images) or weight.dtype is not images.dtype:
        raise Declined(_MISFIT)
    wide_weight = weight.float()
    sample_elements = (gradient.numel() + images.numel()) // len(images)
    return _in_slices(
        lambda *parts: aten.convolution_backward.default(*parts, wide_weight, *geometry),
        [gradient, images],
        [Join.NARROW, Join.SUM, Join.SUM],
        _slice_length(len(images), sample_elements, weight.numel()),
    )


KERNELS: Kernels = {
    "_convolution": _convolution,
    "convolution_backward": _convolution_backward,
}
