"""View ops. Tensor takes them as its methods."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ampkit._core import Handle, lib
from ampkit._ops.indexing import dimension
from ampkit._tensor.base import as_dims, handle_of, wrap

if TYPE_CHECKING:
    from ampkit._tensor.base import Dims
    from ampkit._tensor.tensor import Tensor


def _view(function: Handle, input: Tensor, *arguments: object) -> Tensor:
    return wrap(function(handle_of(input), *arguments))


def reshape(input: Tensor, *shape: Dims) -> Tensor:
    """The elements in another shape: a view where PyTorch gives one, and else a copy."""
    return _view(lib.amp_torch_reshape, input, *as_dims(shape))


def view(input: Tensor, *shape: Dims) -> Tensor:
    """The same memory in another shape.

    Where the strides allow no view it copies, and a write that would show it is an error.
    """
    return _view(lib.amp_view, input, *as_dims(shape))


def expand(input: Tensor, *sizes: Dims) -> Tensor:
    """A view that repeats dimensions of size 1 and adds leading ones. -1 keeps a size."""
    return _view(lib.amp_expand, input, *as_dims(sizes))


def permute(input: Tensor, *dims: Dims) -> Tensor:
    """A view with the dimensions in the given order."""
    return _view(lib.amp_permute, input, *as_dims(dims))


def narrow(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    """A view of `length` entries of `dim`, from `start`."""
    return _view(lib.amp_narrow, input, dim, start, length)


def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """A view with two dimensions swapped."""
    return _view(lib.amp_transpose, input, dim0, dim1)


def t(input: Tensor) -> Tensor:
    """The transpose of a matrix, as a view."""
    if input.ndim > 2:
        raise RuntimeError(f"t() takes at most 2 dimensions, not {input.ndim}; use transpose()")
    return transpose(input, 0, -1)


def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    """Merges the dimensions from `start_dim` to `end_dim`, as `reshape` would."""
    shape = input.shape
    start, end = dimension(start_dim, len(shape)), dimension(end_dim, len(shape)) + 1
    if start >= end:
        raise RuntimeError("flatten: start_dim comes after end_dim")
    return reshape(input, [*shape[:start], math.prod(shape[start:end]), *shape[end:]])


def squeeze(input: Tensor, dim: Dims | None = None) -> Tensor:
    """A view without the dimensions of size 1: all of them, or those among `dim`."""
    dims = range(input.ndim) if dim is None else as_dims([dim])[0]
    chosen = {dimension(each, input.ndim) for each in dims}
    sizes = enumerate(input.shape)
    return reshape(input, [size for each, size in sizes if size != 1 or each not in chosen])


def unsqueeze(input: Tensor, dim: int) -> Tensor:
    """A view with a new dimension of size 1 at `dim`."""
    at = dimension(dim, input.ndim + 1)
    return reshape(input, [*input.shape[:at], 1, *input.shape[at:]])
