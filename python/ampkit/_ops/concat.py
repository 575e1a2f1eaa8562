"""Concatenating and splitting tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ampkit._core import Handle, check, ffi, lib
from ampkit._ops import indexing
from ampkit._tensor.base import as_dims, handle_of, wrap

if TYPE_CHECKING:
    from ampkit._tensor.base import Dims
    from ampkit._tensor.tensor import Tensor


def _concat(function: Handle, tensors: Sequence[Tensor], dim: int) -> Tensor:
    if not isinstance(tensors, Sequence):
        raise TypeError(f"expected a list or tuple of tensors, not {type(tensors).__name__}")
    handles = [handle_of(tensor) for tensor in tensors]
    return wrap(function(handles, len(handles), dim))


def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Concatenates tensors along a dimension that they have."""
    return _concat(lib.amp_cat, tensors, dim)


def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Concatenates tensors of one shape along a new dimension."""
    return _concat(lib.amp_stack, tensors, dim)


def _length(tensor: Tensor, dim: int) -> int:
    if lib.amp_tensor_ndim(handle_of(tensor)) == 0:
        raise RuntimeError("a tensor with no dimensions cannot be cut into pieces")
    return tensor.shape[indexing.dimension(dim, tensor.ndim)]


def _lengths_of_pieces(whole: int, length: int) -> list[int]:
    if length < (1 if whole else 0):
        raise RuntimeError(f"split: {whole} entries cannot be cut into pieces of {length}")
    return [min(length, whole - start) for start in range(0, whole, length)] if whole else [0]


def split(tensor: Tensor, split_size: Dims, dim: int = 0) -> tuple[Tensor, ...]:
    """Views of `split_size` entries each, the last perhaps fewer; or of the sizes listed."""
    lengths, count = as_dims([split_size])
    if not isinstance(split_size, Sequence):
        lengths, count = as_dims(_lengths_of_pieces(_length(tensor, dim), lengths[0]))
    parts = ffi.new("amp_tensor *[]", count)
    check(lib.amp_split(handle_of(tensor), lengths, count, dim, parts))
    return tuple(map(wrap, parts))


def chunk(input: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    """`split` into at most `chunks` views of one size, but for the last."""
    if chunks < 1:
        raise RuntimeError(f"chunk: there must be at least one chunk, not {chunks}")
    whole = _length(input, dim)
    return split(input, -(-whole // chunks) if whole else [0] * chunks, dim)


def unbind(input: Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    """A view of each entry of `dim`, without that dimension."""
    return tuple(part.squeeze(dim) for part in split(input, 1, dim)) if _length(input, dim) else ()
