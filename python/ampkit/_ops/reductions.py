"""Sums, means, maxima and softmaxes. Tensor takes them as its methods."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from ampkit._core import Handle, ffi, lib
from ampkit._core.dtypes import dtype as DType
from ampkit._core.dtypes import dtype_code
from ampkit._ops import pointwise, views
from ampkit._tensor.base import as_dims, handle_of, is_tensor, wrap

if TYPE_CHECKING:
    from ampkit._tensor.base import Dims
    from ampkit._tensor.tensor import Tensor


class Extreme(NamedTuple):
    values: Tensor
    indices: Tensor


def _reduce(function: Handle, input: Tensor, dim: Dims | None, *rest: object) -> Tensor:
    dims = as_dims([() if dim is None else dim])
    return wrap(function(handle_of(input), *dims, *rest))


def sum(
    input: Tensor, dim: Dims | None = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """The sum along `dim` or overall. 16-bit values are summed in float32."""
    return _reduce(lib.amp_sum_dims, input, dim, keepdim, dtype_code(dtype))


def mean(
    input: Tensor, dim: Dims | None = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """The mean along `dim` or overall. 16-bit values are summed in float32."""
    return _reduce(lib.amp_mean_dims, input, dim, keepdim, dtype_code(dtype))


def amax(input: Tensor, dim: Dims | None = None, keepdim: bool = False) -> Tensor:
    """The largest values along `dim`. Ties share the gradient."""
    return _reduce(lib.amp_max_dims, input, dim, keepdim)


def max(input: Tensor, dim: int | Tensor | None = None, keepdim: bool = False) -> Any:
    """The largest element; with `dim`, an `Extreme`; with a second tensor, as `maximum`."""
    if dim is None:
        return amax(input)
    if is_tensor(dim):
        return pointwise.binary(lib.amp_maximum)(input, dim)
    indices = ffi.new("amp_tensor **")
    values = wrap(lib.amp_max_with_indices(handle_of(input), dim, keepdim, indices))
    return Extreme(values, wrap(indices[0]))


def argmax(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """The position of the first largest value, along `dim` or overall. NaN is the largest."""
    if dim is not None:
        return wrap(lib.amp_argmax(handle_of(input), dim, keepdim))
    position = argmax(views.reshape(input, -1), 0)
    return position.reshape([1] * input.ndim) if keepdim else position


def topk(
    input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> Extreme:
    """The `k` largest or smallest values along `dim`, and their indices.

    The result is always sorted.
    """
    indices = ffi.new("amp_tensor **")
    values = wrap(lib.amp_topk(handle_of(input), k, dim, bool(largest), indices))
    return Extreme(values, wrap(indices[0]))


def softmax(input: Tensor, dim: int, dtype: DType | None = None) -> Tensor:
    """The softmax along `dim`, computed in float32 or wider. The last dimension is the fastest."""
    return wrap(lib.amp_softmax(handle_of(input), dim, dtype_code(dtype)))


def log_softmax(input: Tensor, dim: int, dtype: DType | None = None) -> Tensor:
    """The logarithm of the softmax along `dim`, without its underflow."""
    return wrap(lib.amp_log_softmax(handle_of(input), dim, dtype_code(dtype)))
