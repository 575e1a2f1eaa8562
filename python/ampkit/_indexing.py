"""Python's ways of naming a part of a tensor, as slices, reshapes and embeddings."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from ampkit import _dtype, _tensor
from ampkit._core import lib

if TYPE_CHECKING:
    from ampkit._tensor import Tensor


def _position(index: int, count: int, what: str) -> int:
    if not -count <= index < count:
        raise IndexError(f"{what} {index} is out of range for {count}")
    return index % count


def dimension(dim: int, ndim: int) -> int:
    return _position(dim, max(ndim, 1), "dimension")


def _spelled_out(index: object, ndim: int) -> list[Any]:
    """One entry for each dimension, and the Nones."""
    entries = list(index) if isinstance(index, tuple) else [index]
    ellipses = [i for i, entry in enumerate(entries) if entry is Ellipsis]
    missing = ndim - sum(entry is not None for entry in entries) + len(ellipses)
    if missing < 0 or len(ellipses) > 1:
        raise IndexError(f"too many indices for a tensor of {ndim} dimensions")
    at = ellipses[0] if ellipses else len(entries)
    entries[at : at + 1] = [slice(None)] * missing
    return entries


def _span(entry: Any, size: int) -> range:
    if isinstance(entry, slice):
        return range(*entry.indices(size))
    is_mask = isinstance(entry, bool | np.bool_) or getattr(entry, "dtype", None) is _dtype.bool
    if is_mask or isinstance(entry, list) or getattr(entry, "ndim", 0) > 0:
        raise NotImplementedError(
            "an index must be an integer, a slice, None or ...; one may be a list or tensor of "
            "integers, for reading only"
        )
    position = _position(operator.index(entry), size, "index")
    return range(position, position + 1)


def view(tensor: Tensor, index: object) -> Tensor:
    sizes = enumerate(tensor.shape)
    shape = []
    for entry in _spelled_out(index, tensor.ndim):
        if entry is None:
            shape.append(1)
            continue
        dim, size = next(sizes)
        span = _span(entry, size)
        if len(span) != size or span.step < 0:
            tensor = _tensor.wrap(
                lib.amp_slice(tensor._handle, dim, span.start, span.stop, span.step)
            )
        if isinstance(entry, slice):
            shape.append(len(span))
    return tensor.reshape(shape)


def _rows(tensor: Tensor, indices: Tensor) -> Tensor:
    count, *row = tensor.shape
    indices = indices.to(tensor.device)
    indices = (indices + count).where((indices < 0) & (indices >= -count), indices)
    table = tensor.reshape(count, math.prod(row))
    picked = _tensor.wrap(lib.amp_embedding(indices._handle, table._handle))
    return picked.reshape(*indices.shape, *row)


def _is_selection(entry: object) -> bool:
    return isinstance(entry, _tensor.Tensor) and entry.ndim > 0 and entry.dtype is _dtype.int64


def _moved(tensor: Tensor, dims: range, to: int) -> Tensor:
    others = [dim for dim in range(tensor.ndim) if dim not in dims]
    return tensor if dims.start == to else tensor.permute(*others[:to], *dims, *others[to:])


def get(tensor: Tensor, index: object) -> Tensor:
    """A view; or a copy, if one index is a list or a tensor of positions."""
    entries = _spelled_out(index, tensor.ndim)
    for at, entry in enumerate(entries):
        positions = (
            _tensor.from_data(entry, None, "cpu") if isinstance(entry, list | np.ndarray) else entry
        )
        if _is_selection(positions):
            rest = view(tensor, (*entries[:at], slice(None), *entries[at + 1 :]))
            dim = sum(each is None or isinstance(each, slice) for each in entries[:at])
            picked = _rows(_moved(rest, range(dim, dim + 1), 0), positions)
            return _moved(picked, range(positions.ndim), dim)
    return view(tensor, index)
