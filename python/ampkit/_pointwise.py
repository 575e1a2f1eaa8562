"""Ops on each element. Tensor takes them as its methods."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from typing import TYPE_CHECKING

from ampkit import _dtype, _tensor
from ampkit._core import Handle, lib

if TYPE_CHECKING:
    from ampkit._tensor import Operand, Tensor


def _apply(function: Handle, *operands: Operand) -> Tensor:
    return _tensor.wrap(function(*map(_tensor.operand_handle, operands)))


def unary(function: Handle) -> Callable[[Tensor], Tensor]:
    def op(input: Tensor) -> Tensor:
        return _tensor.wrap(function(_tensor.handle_of(input)))

    return op


def binary(function: Handle) -> Callable[[Operand, Operand], Tensor]:
    def op(input: Operand, other: Operand) -> Tensor:
        return _apply(function, input, other)

    return op


def operator(function: Handle, swapped: bool = False) -> Callable[[Tensor, object], Tensor]:
    """Like `binary`, but it leaves an operand of another type to Python."""

    def method(self: Tensor, other: object) -> Tensor:
        if isinstance(other, _tensor.Tensor):
            theirs = other._handle
        elif isinstance(other, numbers.Real):
            theirs = _tensor.operand_handle(other)
        else:
            return NotImplemented  # type: ignore[no-any-return]
        ours = self._handle
        return _tensor.wrap(function(theirs, ours) if swapped else function(ours, theirs))

    return method


def times(other: Operand, alpha: float) -> Handle:
    return _tensor.operand_handle(other if alpha == 1 else other * alpha)


def add(input: Tensor, other: Operand, *, alpha: float = 1) -> Tensor:
    return _tensor.wrap(lib.amp_add(_tensor.handle_of(input), times(other, alpha)))


def sub(input: Tensor, other: Operand, *, alpha: float = 1) -> Tensor:
    return _tensor.wrap(lib.amp_sub(_tensor.handle_of(input), times(other, alpha)))


def pow(input: Operand, exponent: Operand) -> Tensor:
    return _apply(lib.amp_pow, input, exponent)


def where(condition: Tensor, input: Operand, other: Operand) -> Tensor:
    return _apply(lib.amp_where, condition, input, other)


def where_method(self: Tensor, condition: Tensor, other: Operand) -> Tensor:
    return where(condition, self, other)


def masked_fill(input: Tensor, mask: Tensor, value: Operand) -> Tensor:
    return where(mask, value, input).to(input.dtype)


def _require_masks(symbol: str, *operands: Tensor) -> None:
    if any(getattr(operand, "dtype", None) is not _dtype.bool for operand in operands):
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
