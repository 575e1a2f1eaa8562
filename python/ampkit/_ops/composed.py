"""Ops that are written in other ops, and so work on every device and have second derivatives."""

from __future__ import annotations

import builtins
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ampkit._core import dtypes, lib, read_struct
from ampkit._core.dtypes import dtype as DType
from ampkit._ops import pointwise, reductions
from ampkit._tensor.base import TensorBase, as_dims, from_data, is_tensor, wrap

if TYPE_CHECKING:
    from ampkit._tensor.base import Dims, Operand
    from ampkit._tensor.tensor import Tensor


def upcast(op: str, input: Tensor) -> tuple[Tensor, DType]:
    """The operand in at least float32, and the dtype that autocast wants of `op`."""
    if not TensorBase.is_floating_point(input):
        raise RuntimeError(f"{op} takes a floating-point tensor, not {input.dtype}")
    if input.dtype is dtypes.float64:
        return input, input.dtype
    where = input.device.type.encode()
    wanted = read_struct("amp_explanation", lib.amp_autocast_explain, op.encode(), where).dtype
    return input.float(), dtypes.dtype_from_code(wanted) if wanted else input.dtype


# Element by element


def square(input: Tensor) -> Tensor:
    """Each element times itself."""
    return pointwise.pow(input, 2)


def rsqrt(input: Tensor) -> Tensor:
    """1 over the square root of each element."""
    wide, dtype = upcast("rsqrt", input if input.is_floating_point() else input.float())
    return (1 / wide.sqrt()).to(dtype)


def clamp(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """Limits each element to the range from `min` to `max`.

    NaN passes through, and so does the gradient of a value that equals a limit.
    """
    if min is None and max is None:
        raise RuntimeError("clamp needs a min or a max")
    if min is not None:
        input = _limited(input, input < min, min)
    return input if max is None else _limited(input, input > max, max)


def _limited(input: Tensor, beyond: Tensor, limit: Operand) -> Tensor:
    if is_tensor(limit):
        beyond = beyond | isnan(limit)
    elif math.isnan(limit):
        beyond = ~beyond
    return pointwise.where(beyond, limit, input)


def isnan(input: Tensor) -> Tensor:
    """Whether each element is NaN."""
    return pointwise.binary(lib.amp_ne)(input, input)


def isinf(input: Tensor) -> Tensor:
    """Whether each element is inf or -inf."""
    return input.eq(math.inf) | input.eq(-math.inf)


def isfinite(input: Tensor) -> Tensor:
    """Whether each element is neither inf nor NaN."""
    return input.lt(math.inf) & input.gt(-math.inf)


def _on_or_below(input: Tensor, diagonal: int) -> Tensor:
    if input.ndim < 2:
        raise RuntimeError(f"a triangle needs at least two dimensions, not {input.ndim}")
    lower = np.tri(input.shape[-2], input.shape[-1], diagonal, dtype=np.bool_)
    return from_data(lower, None, input.device)


def tril(input: Tensor, diagonal: int = 0) -> Tensor:
    """A copy with zeros above the given diagonal of each matrix."""
    return pointwise.dense(input.where(_on_or_below(input, diagonal), False))


def triu(input: Tensor, diagonal: int = 0) -> Tensor:
    """A copy with zeros below the given diagonal of each matrix."""
    return input.masked_fill(_on_or_below(input, diagonal - 1), False)


# Reductions


def _mirrored(input: Tensor) -> Tensor:
    """Reverses the order of values. It is its own inverse, and never overflows."""
    if input.dtype is dtypes.bool:
        return ~input
    return -input if input.is_floating_point() else -1 - input


def amin(input: Tensor, dim: Dims | None = None, keepdim: bool = False) -> Tensor:
    """The smallest values along `dim`. Ties share the gradient."""
    return _mirrored(_mirrored(input).amax(dim, keepdim))


def argmin(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """The position of the first smallest value, along `dim` or overall."""
    return _mirrored(input).argmax(dim, keepdim)


def min(input: Tensor, dim: int | Tensor | None = None, keepdim: bool = False) -> Any:
    """The smallest element; with `dim`, an `Extreme`; with a second tensor, as `minimum`."""
    if dim is None:
        return amin(input)
    if is_tensor(dim):
        return input.minimum(dim)
    values, indices = _mirrored(input).max(dim, keepdim)
    return reductions.Extreme(_mirrored(values), indices)


def _truth_of(input: Tensor, truth: Tensor) -> Tensor:
    """PyTorch answers in uint8 for uint8, which was once its type for masks."""
    return truth.to(input.dtype) if input.dtype is dtypes.uint8 else truth


def any(input: Tensor, dim: Dims | None = None, keepdim: bool = False) -> Tensor:
    """Whether some element is not 0, along `dim` or overall."""
    found = pointwise.dense(input.ne(0)) if dim in ((), []) else input.ne(0).sum(dim, keepdim) > 0
    return _truth_of(input, found)


def all(input: Tensor, dim: Dims | None = None, keepdim: bool = False) -> Tensor:
    """Whether no element is 0, along `dim` or overall."""
    return _truth_of(input, ~any(input.eq(0), dim, keepdim))


def _power(base: Tensor, exponent: float) -> Tensor:
    """Its gradient at 0 is 0, and not the NaN that would spoil a gradient penalty."""
    zero = base.eq(0)
    return (base.masked_fill(zero, 1) ** exponent).masked_fill(zero, 0)


def norm(
    input: Tensor,
    p: float | str | None = "fro",
    dim: Dims | None = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    """The p-norm of the elements, for a positive `p` or infinity."""
    p = 2 if p is None or p == "fro" else p
    if isinstance(p, str) or not p > 0:
        raise NotImplementedError(f'norm: p must be positive or "fro", not {p!r}')
    wide, usual = upcast("norm", input.to(dtype))
    if p == math.inf:
        return wide.abs().amax(dim, keepdim).to(dtype or usual)
    powers = wide**2 if p == 2 else _power(wide.abs(), p)
    return _power(powers.sum(dim, keepdim), 1 / p).to(dtype or usual)


def _variance(wide: Tensor, dim: Dims | None, keepdim: bool, correction: float) -> Tensor:
    if isinstance(dim, bool):
        raise TypeError(f"give the choice by name, as unbiased={dim}")
    squares = ((wide - wide.mean(dim, True)) ** 2).sum(dim, keepdim)
    return squares / builtins.max(wide.numel() // (squares.numel() or 1) - correction, 0)


def var(
    input: Tensor,
    dim: Dims | None = None,
    unbiased: bool = True,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Tensor:
    """The variance along `dim` or overall, with Bessel's correction by default."""
    wide, dtype = upcast("var", input)
    return _variance(wide, dim, keepdim, unbiased if correction is None else correction).to(dtype)


def std(
    input: Tensor,
    dim: Dims | None = None,
    unbiased: bool = True,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Tensor:
    """The standard deviation along `dim` or overall, with Bessel's correction by default."""
    wide, dtype = upcast("std", input)
    variance = _variance(wide, dim, keepdim, unbiased if correction is None else correction)
    return _power(variance, 0.5).to(dtype)


# Comparing whole tensors


def equal(input: Tensor, other: Tensor) -> bool:
    """Whether two tensors have the same shape and elements."""
    return input.shape == other.shape and bool(all(input.eq(other)))


def allclose(
    input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    """Whether each element is within `atol + rtol * abs(other)` of `other`'s."""
    if input.dtype is not other.dtype:
        raise RuntimeError(f"allclose: the tensors are {input.dtype} and {other.dtype}")
    input, other = input.detach(), other.detach()
    close = input.eq(other)
    if input.dtype is not dtypes.bool:
        gap = (input - other).abs()
        close |= isfinite(gap) & (gap <= atol + rtol * other.abs())
    return bool(all(close | (isnan(input) & isnan(other)) if equal_nan else close))


# Conversions


def _to(dtype: DType) -> Callable[[Tensor], Tensor]:
    def cast(input: Tensor) -> Tensor:
        return input.to(dtype)

    cast.__doc__ = f"`to({dtype})`."
    return cast


def type_as(input: Tensor, other: Tensor) -> Tensor:
    """`to` the dtype and device of `other`."""
    return input.to(other)


def view_as(input: Tensor, other: Tensor) -> Tensor:
    """`view` with the shape of `other`."""
    return input.view(other.shape)


def reshape_as(input: Tensor, other: Tensor) -> Tensor:
    """`reshape` to the shape of `other`."""
    return input.reshape(other.shape)


def expand_as(input: Tensor, other: Tensor) -> Tensor:
    """`expand` to the shape of `other`."""
    return input.expand(other.shape)


def repeat(input: Tensor, *repeats: Dims) -> Tensor:
    """A copy that is tiled so many times along each dimension."""
    counts, ndim = as_dims(repeats)
    if ndim < input.ndim or builtins.any(count < 0 for count in counts):
        raise RuntimeError(f"repeat needs a count, 0 or more, for each of {input.ndim} dimensions")
    result = input.reshape([1] * (ndim - input.ndim) + list(input.shape))
    for dim, count in enumerate(counts):
        before, (size, *after) = result.shape[:dim], result.shape[dim:]
        copies = result.unsqueeze(dim).expand(*before, count, size, *after)
        result = copies.reshape(*before, count * size, *after)
    return wrap(lib.amp_clone(result._handle))


class Composed:
    """A base of Tensor, which gives it these ops as methods."""

    all = all
    allclose = allclose
    amin = amin
    any = any
    argmin = argmin
    clamp = clip = clamp
    clamp_ = clip_ = pointwise.in_place(clamp)
    equal = equal
    expand_as = expand_as
    isfinite = isfinite
    isinf = isinf
    isnan = isnan
    masked_fill_ = pointwise.in_place(pointwise.masked_fill)
    min = min
    norm = norm
    repeat = repeat
    reshape_as = reshape_as
    rsqrt = rsqrt
    square = square
    std = std
    tril = tril
    triu = triu
    type_as = type_as
    var = var
    view_as = view_as

    bfloat16 = _to(dtypes.bfloat16)
    bool = _to(dtypes.bool)
    double = _to(dtypes.float64)
    float = _to(dtypes.float32)
    half = _to(dtypes.float16)
    long = _to(dtypes.int64)
    int = _to(dtypes.int32)
    short = _to(dtypes.int16)
    char = _to(dtypes.int8)
    byte = _to(dtypes.uint8)
