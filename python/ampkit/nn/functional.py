"""Layers and losses as functions."""

from ampkit._core import Handle, lib, new_options
from ampkit._tensor import Tensor, handle_of, optional_handle, wrap
from ampkit.nn._conv_functional import avg_pool2d, batch_norm, conv2d, max_pool2d

__all__ = [
    "avg_pool2d",
    "batch_norm",
    "conv2d",
    "cross_entropy",
    "linear",
    "max_pool2d",
    "mse_loss",
    "relu",
]

_REDUCTIONS = {
    "mean": lib.AMP_REDUCTION_MEAN,
    "sum": lib.AMP_REDUCTION_SUM,
    "none": lib.AMP_REDUCTION_NONE,
}


def _loss_options(reduction: str, **fields: object) -> Handle:
    if reduction not in _REDUCTIONS:
        raise ValueError(f'reduction must be "mean", "sum" or "none", not {reduction!r}')
    return new_options("amp_loss_options", reduction=_REDUCTIONS[reduction], **fields)


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return wrap(lib.amp_linear(handle_of(input), handle_of(weight), optional_handle(bias)))


def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """`inplace` changes `input`, but saves neither time nor memory."""
    result = Tensor.relu(input)
    return input.copy_(result) if inplace else result


def mse_loss(input: Tensor, target: Tensor, *, reduction: str = "mean") -> Tensor:
    options = _loss_options(reduction)
    return wrap(lib.amp_mse_loss_with(handle_of(input), handle_of(target), options))


def cross_entropy(input: Tensor, target: Tensor, *, reduction: str = "mean") -> Tensor:
    """`target` holds class indices."""
    options = _loss_options(reduction)
    return wrap(lib.amp_cross_entropy_with(handle_of(input), handle_of(target), options))
