"""Initialising parameters, in place and unrecorded."""

import math

from ampkit._random import Generator
from ampkit._tensor import Tensor

__all__ = ["constant_", "normal_", "ones_", "uniform_", "xavier_uniform_", "zeros_"]


def constant_(tensor: Tensor, val: float) -> Tensor:
    tensor.detach().fill_(val)
    return tensor


def zeros_(tensor: Tensor) -> Tensor:
    return constant_(tensor, 0)


def ones_(tensor: Tensor) -> Tensor:
    return constant_(tensor, 1)


def uniform_(
    tensor: Tensor, a: float = 0, b: float = 1, generator: Generator | None = None
) -> Tensor:
    tensor.detach().uniform_(a, b, generator=generator)
    return tensor


def normal_(
    tensor: Tensor, mean: float = 0, std: float = 1, generator: Generator | None = None
) -> Tensor:
    tensor.detach().normal_(mean, std, generator=generator)
    return tensor


def xavier_uniform_(tensor: Tensor, gain: float = 1, generator: Generator | None = None) -> Tensor:
    if tensor.ndim < 2:
        raise ValueError("Xavier initialisation needs at least two dimensions")
    outputs, inputs, *kernel = tensor.shape
    bound = gain * math.sqrt(6 / ((inputs + outputs) * math.prod(kernel)))
    return uniform_(tensor, -bound, bound, generator)
