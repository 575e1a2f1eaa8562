"""Dropout."""

from ampkit._core import lib
from ampkit._tensor.base import handle_of, wrap
from ampkit._tensor.tensor import Tensor
from ampkit.nn.module import Module


def _checked(p: float) -> float:
    if not 0 <= p <= 1:
        raise ValueError(f"dropout: p is {p}; it must be from 0 to 1")
    return p


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """In training, zeroes each element with probability `p`, and divides the rest by `1 - p`."""
    if _checked(p) == 0 or not training:
        return input
    result = wrap(lib.amp_dropout(handle_of(input), p, lib.amp_default_generator()))
    return input.copy_(result) if inplace else result


class Dropout(Module):
    """Applies `functional.dropout` while it is in training mode."""

    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        super().__init__()
        self.p, self.inplace = _checked(p), inplace

    def forward(self, input: Tensor) -> Tensor:
        return dropout(input, self.p, self.training, self.inplace)

    def extra_repr(self) -> str:
        return f"p={self.p}, inplace={self.inplace}"
