"""Convolution, pooling and batch normalisation as functions."""

import operator
from collections.abc import Sequence
from typing import TypeAlias

from ampkit._core import Handle, lib, new_options
from ampkit._tensor.base import handle_of, optional_handle, wrap
from ampkit._tensor.tensor import Tensor

Size2: TypeAlias = int | Sequence[int]


def pair(size: Size2, name: str) -> tuple[int, int]:
    """Height and width, from one number for both or from two."""
    sizes = size if isinstance(size, Sequence) else [size]
    if len(sizes) not in (1, 2):
        raise ValueError(f"{name} must be one number or two, not {size!r}")
    return operator.index(sizes[0]), operator.index(sizes[-1])


def conv_options(stride: Size2, padding: Size2 | str, dilation: Size2, groups: int) -> Handle:
    if isinstance(padding, str) and padding not in ("same", "valid"):
        raise ValueError(f'padding must be numbers, "same" or "valid", not {padding!r}')
    return new_options(
        "amp_conv2d_options",
        stride=pair(stride, "stride"),
        padding=pair(0 if isinstance(padding, str) else padding, "padding"),
        dilation=pair(dilation, "dilation"),
        groups=groups,
        same_padding=padding == "same",
    )


def conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Size2 = 1,
    padding: Size2 | str = 0,
    dilation: Size2 = 1,
    groups: int = 1,
) -> Tensor:
    """A 2-D convolution. `padding` may be "same" at stride 1.

    The result has its channels last in memory. On the CPU, groups of a few channels are slow unless
    they are depthwise.
    """
    options = conv_options(stride, padding, dilation, groups)
    return wrap(lib.amp_conv2d(handle_of(input), handle_of(weight), optional_handle(bias), options))


def _pool_options(
    stride: Size2 | None, padding: Size2, ceil_mode: bool, **fields: object
) -> Handle:
    return new_options(
        "amp_pool2d_options",
        stride=pair(stride or 0, "stride"),
        padding=pair(padding, "padding"),
        ceil_mode=bool(ceil_mode),
        **fields,
    )


def max_pool2d(
    input: Tensor,
    kernel_size: Size2,
    stride: Size2 | None = None,
    padding: Size2 = 0,
    dilation: Size2 = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Tensor:
    """The largest value of each window, whose first occurrence gets the gradient.

    There is no `return_indices`.
    """
    if return_indices:
        raise NotImplementedError("max_pool2d keeps no indices, so it cannot return them")
    options = _pool_options(stride, padding, ceil_mode, dilation=pair(dilation, "dilation"))
    return wrap(lib.amp_max_pool2d(handle_of(input), *pair(kernel_size, "kernel_size"), options))


def avg_pool2d(
    input: Tensor,
    kernel_size: Size2,
    stride: Size2 | None = None,
    padding: Size2 = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    """The mean of each window of `[batch, channels, height, width]`, or of one image."""
    if divisor_override == 0:
        raise ValueError("divisor_override cannot be 0")
    options = _pool_options(
        stride,
        padding,
        ceil_mode,
        count_include_pad=bool(count_include_pad),
        divisor_override=divisor_override or 0,
    )
    return wrap(lib.amp_avg_pool2d(handle_of(input), *pair(kernel_size, "kernel_size"), options))


def batch_norm_options(momentum: float | None, eps: float, **fields: object) -> Handle:
    return new_options(
        "amp_batch_norm_options",
        momentum=momentum or 0,
        cumulative=momentum is None,
        eps=eps,
        **fields,
    )


def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float | None = 0.1,
    eps: float = 1e-5,
    *,
    num_batches_tracked: Tensor | None = None,
) -> Tensor:
    """Normalises each channel, by the batch's statistics in training and else by the running ones.

    `num_batches_tracked` counts the updates; with it, no `momentum` means a plain average.
    """
    options = batch_norm_options(
        momentum, eps, num_batches_tracked=optional_handle(num_batches_tracked)
    )
    per_channel = map(optional_handle, (running_mean, running_var, weight, bias))
    return wrap(lib.amp_batch_norm(handle_of(input), *per_channel, bool(training), options))
