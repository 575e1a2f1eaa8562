"""Ops on each element. Tensor takes them as its methods."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ampkit._core import Handle, dtypes, lib
from ampkit._tensor.base import from_data, handle_of, is_tensor, operand_handle, wrap

if TYPE_CHECKING:
    from ampkit._tensor.base import Operand
    from ampkit._tensor.tensor import Tensor


def _apply(function: Handle, *operands: Operand) -> Tensor:
    return wrap(function(*map(operand_handle, operands)))


def unary(function: Handle, docstring: str) -> Callable[[Tensor], Tensor]:
    def op(input: Tensor) -> Tensor:
        return wrap(function(handle_of(input)))

    op.__doc__ = docstring
    return op


def binary(function: Handle, docstring: str | None = None) -> Callable[[Operand, Operand], Tensor]:
    def op(input: Operand, other: Operand) -> Tensor:
        return _apply(function, input, other)

    op.__doc__ = docstring
    return op


def operator(function: Handle, swapped: bool = False) -> Callable[[Tensor, object], Tensor]:
    """Like `binary`, but it leaves an operand of another type to Python."""

    def method(self: Tensor, other: object) -> Tensor:
        if is_tensor(other):
            theirs = other._handle
        elif isinstance(other, numbers.Real):
            theirs = operand_handle(other)
        else:
            return NotImplemented  # type: ignore[no-any-return]
        ours = self._handle
        return wrap(function(theirs, ours) if swapped else function(ours, theirs))

    return method


def comparison(function: Handle) -> Callable[[Tensor, object], Tensor]:
    """Like `operator`, but it leaves no array to Python, whose `==` would be a plain False."""
    compare = operator(function)

    def method(self: Tensor, other: object) -> Tensor:
        if isinstance(other, np.ndarray):
            array = from_data(other, None, self.device)
            if array.dtype is self.dtype or not (
                self.is_floating_point() or array.is_floating_point()
            ):
                return compare(self, array)
            return compare(self.double(), array.double())  # exactly, as NumPy does
        result = compare(self, other)
        if result is NotImplemented and (isinstance(other, numbers.Number) or _is_array(other)):
            raise TypeError(f"a tensor cannot be compared with a {type(other)}; convert it first")
        return result

    return method


def _is_array(value: object) -> bool:
    return hasattr(type(value), "__array__") or hasattr(type(value), "__dlpack__")


def in_place(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """The form of an op that stores its result in its first operand."""

    def method(self: Tensor, *arguments: Any, **options: Any) -> Tensor:
        # What backward saves must not be the memory that is about to be overwritten.
        before = self.clone()
        result = function(before, *(before if x is self else x for x in arguments), **options)
        widens = result.is_floating_point() > self.is_floating_point()
        if widens or (self.dtype is dtypes.bool and result.dtype is not dtypes.bool):
            raise RuntimeError(f"a {result.dtype} result cannot be stored in place in {self.dtype}")
        return self.copy_(result)

    method.__doc__ = f"`{function.__name__}`, in place."
    return method


def add(input: Operand, other: Operand, *, alpha: float = 1) -> Tensor:
    """`input + alpha * other`, rounded once."""
    if alpha == 1:
        return _apply(lib.amp_add, input, other)
    return wrap(lib.amp_add_scaled(*map(operand_handle, (input, other)), alpha))


def sub(input: Operand, other: Operand, *, alpha: float = 1) -> Tensor:
    """`input - alpha * other`, rounded once."""
    if alpha == 1:
        return _apply(lib.amp_sub, input, other)
    return wrap(lib.amp_add_scaled(*map(operand_handle, (input, other)), -alpha))


def dense(result: Tensor) -> Tensor:
    """For the few elementwise ops that PyTorch does not lay out like their inputs."""
    return result if result.is_contiguous() else result.contiguous()


def pow(input: Operand, exponent: Operand) -> Tensor:
    """Each element to the power `exponent`."""
    result = _apply(lib.amp_pow, input, exponent)
    return result if is_tensor(input) else dense(result)


def reflected_pow(self: Tensor, base: object) -> Tensor:
    if not isinstance(base, numbers.Real):
        return NotImplemented  # type: ignore[no-any-return]
    return dense(wrap(lib.amp_pow(operand_handle(base), self._handle)))


def where(condition: Tensor, input: Operand, other: Operand) -> Tensor:
    """`input` where the bool `condition` is true, and `other` elsewhere."""
    return _apply(lib.amp_where, condition, input, other)


def where_method(self: Tensor, condition: Tensor, other: Operand) -> Tensor:
    """This tensor's elements where `condition` is true, and `other`'s elsewhere."""
    return where(condition, self, other)


def masked_fill(input: Tensor, mask: Tensor, value: Operand) -> Tensor:
    """A copy with `value` where the bool `mask` is true. The value must fit the dtype."""
    return dense(_apply(lib.amp_masked_fill, input, mask, value))


def _require_masks(symbol: str, *operands: Tensor) -> None:
    if any(getattr(operand, "dtype", None) is not dtypes.bool for operand in operands):
        raise TypeError(f"{symbol} takes bool tensors only")


def invert(input: Tensor) -> Tensor:
    _require_masks("~", input)
    return input.eq(0)


def both(input: Tensor, other: Tensor) -> Tensor:
    _require_masks("&", input, other)
    return input.minimum(other)


def either(input: Tensor, other: Tensor) -> Tensor:
    _require_masks("|", input, other)
    return input.maximum(other)
