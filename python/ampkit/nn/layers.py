"""Basic layers."""

import math
from typing import Any

from ampkit._core import Handle, lib, own
from ampkit._core.devices import DeviceLike, get_default_device
from ampkit._core.dtypes import dtype as DType
from ampkit._core.fixed import Fixed
from ampkit._tensor.base import read_list
from ampkit._tensor.tensor import Tensor
from ampkit.nn import functional as F
from ampkit.nn import init
from ampkit.nn.module import Module
from ampkit.nn.parameter import Parameter


def adopt_parameters(
    layer: Module, c_layer: Handle, device: DeviceLike | None, dtype: DType | None
) -> None:
    """Gives `layer` the parameters of a new C layer, so that a seed means the same in both."""
    c_layer = own(c_layer)
    for name, value in read_list(lib.amp_module_parameters(c_layer)).items():
        layer.register_parameter(name, Parameter(value))
    layer.to(device or get_default_device(), dtype)


class WeightedLayer(Module):
    """A layer that multiplies its input by `weight`, and adds `bias`: linear or convolutional."""

    weight: Parameter
    bias: Parameter | None

    def reset_parameters(self) -> None:
        """Draws the weight and the bias anew, uniformly within 1 / sqrt(fan_in) of 0."""
        fan_in = math.prod(self.weight.shape[1:])
        bound = 1 / math.sqrt(fan_in) if fan_in else 0
        for parameter in (self.weight, self.bias):
            if parameter is not None:
                init.uniform_(parameter, -bound, bound)


class Norm(Module):
    """A layer that normalises, and may then scale by `weight` and shift by `bias`."""

    def reset_parameters(self) -> None:
        """Sets the weight to ones and the bias to zeros."""
        for name, value in (("weight", 1), ("bias", 0)):
            if (parameter := getattr(self, name, None)) is not None:
                init.constant_(parameter, value)


class Linear(WeightedLayer):
    """`input @ weight.T + bias`, with a weight `[out_features, in_features]`."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
    ) -> None:
        super().__init__()
        self.in_features, self.out_features = in_features, out_features
        adopt_parameters(
            self, lib.amp_nn_linear(in_features, out_features, bool(bias)), device, dtype
        )
        if not bias:
            self.register_parameter("bias", None)

    def forward(self, input: Tensor) -> Tensor:
        return F.linear(input, self.weight, self.bias)

    def extra_repr(self) -> str:
        sizes = f"in_features={self.in_features}, out_features={self.out_features}"
        return f"{sizes}, bias={self.bias is not None}"


class Embedding(Module):
    """A table of vectors, looked up by `functional.embedding`."""

    weight: Parameter
    padding_idx: int | None = None  # also for one that was pickled without it
    max_norm, scale_grad_by_freq, sparse = Fixed(None), Fixed(False), Fixed(False)

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        *,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
    ) -> None:
        super().__init__()
        self.num_embeddings, self.embedding_dim = num_embeddings, embedding_dim
        adopt_parameters(self, lib.amp_nn_embedding(num_embeddings, embedding_dim), device, dtype)
        if padding_idx is not None:
            self.weight.detach()[padding_idx] = 0
            padding_idx %= num_embeddings
        self.padding_idx = padding_idx

    def reset_parameters(self) -> None:
        """Draws the table from the standard normal distribution, with zeros at `padding_idx`."""
        init.normal_(self.weight)
        if self.padding_idx is not None:
            self.weight.detach()[self.padding_idx] = 0

    def forward(self, input: Tensor) -> Tensor:
        return F.embedding(input, self.weight, self.padding_idx)

    def extra_repr(self) -> str:
        padding = "" if self.padding_idx is None else f", padding_idx={self.padding_idx}"
        return f"{self.num_embeddings}, {self.embedding_dim}{padding}"


class ReLU(Module):
    """Applies `functional.relu`."""

    def __init__(self, inplace: bool = False) -> None:
        super().__init__()
        self.inplace = inplace

    def forward(self, input: Tensor) -> Tensor:
        return F.relu(input, self.inplace)


class SiLU(Module):
    """Applies `functional.silu`."""

    def __init__(self, inplace: bool = False) -> None:
        super().__init__()
        self.inplace = inplace

    def forward(self, input: Tensor) -> Tensor:
        return F.silu(input, self.inplace)


class GELU(Module):
    """Applies `functional.gelu`."""

    def __init__(self, approximate: str = "none") -> None:
        super().__init__()
        self.approximate = approximate

    def forward(self, input: Tensor) -> Tensor:
        return F.gelu(input, self.approximate)

    def extra_repr(self) -> str:
        return f"approximate={self.approximate!r}"


class Sigmoid(Module):
    """Applies `sigmoid`."""

    def forward(self, input: Tensor) -> Tensor:
        return F.sigmoid(input)


class Tanh(Module):
    """Applies `tanh`."""

    def forward(self, input: Tensor) -> Tensor:
        return F.tanh(input)


class Identity(Module):
    """Returns its input."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()

    def forward(self, input: Tensor) -> Tensor:
        return input


class Flatten(Module):
    """Merges the dimensions from `start_dim` to `end_dim`."""

    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        super().__init__()
        self.start_dim, self.end_dim = start_dim, end_dim

    def forward(self, input: Tensor) -> Tensor:
        return input.flatten(self.start_dim, self.end_dim)
