"""Python's ways of naming a part of a tensor.

As in PyTorch, integers, slices and None give a view, and masks and lists then pick from that.
"""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ampkit._core import dtypes, lib
from ampkit._tensor.base import (
    from_data,
    handle_of,
    is_tensor,
    operand_handle,
    optional_handle,
    wrap,
)

if TYPE_CHECKING:
    from ampkit._tensor.base import Operand
    from ampkit._tensor.tensor import Tensor


def _position(index: int, count: int, what: str) -> int:
    if not -count <= index < count:
        raise IndexError(f"{what} {index} is out of range for {count}")
    return index % count


def dimension(dim: int, ndim: int) -> int:
    return _position(dim, max(ndim, 1), "dimension")


def _from_sequence(entry: Sequence[Any] | np.ndarray[Any, Any]) -> Tensor:
    array = np.asarray(entry, None if isinstance(entry, np.ndarray) or entry else np.int64)
    return from_data(array, None, "cpu")


def _read_entry(entry: Any) -> Any:
    """An int, a slice, None, Ellipsis, or a tensor with dimensions."""
    if entry is None or entry is Ellipsis or type(entry) in (int, slice):
        return entry
    if isinstance(entry, list | tuple | range | np.ndarray):
        entry = _from_sequence(entry)
    if is_tensor(entry) and (entry.ndim > 0 or entry.dtype is dtypes.uint8):
        if entry.is_floating_point():
            raise IndexError(f"an index must be int64 or bool, not {entry.dtype}")
        return entry
    if isinstance(entry, bool | np.bool_) or getattr(entry, "dtype", None) is dtypes.bool:
        raise NotImplementedError("an index must be an integer or a mask, not a single bool")
    return operator.index(entry)


def _dims_covered(entry: Any) -> int:
    if is_tensor(entry) and entry.dtype is dtypes.bool:
        return entry.ndim
    return entry is not None and entry is not Ellipsis


def _spelled_out(index: object, ndim: int) -> list[Any]:
    """The entries, with whole slices for the Ellipsis or for the dimensions left over."""
    # PyTorch reads a list of fewer than 32 of those as a tuple, and NumPy as an array.
    if isinstance(index, list) and len(index) < 32 and any(hasattr(i, "__len__") for i in index):
        raise IndexError(
            "a list of lists or tensors is an ambiguous index; give a tuple or a tensor"
        )
    entries = list(map(_read_entry, index if isinstance(index, tuple) else [index]))
    ellipses = [i for i, entry in enumerate(entries) if entry is Ellipsis]
    missing = ndim - sum(map(_dims_covered, entries))
    if missing < 0 or len(ellipses) > 1:
        raise IndexError(f"too many indices for a tensor of {ndim} dimensions")
    at = ellipses[0] if ellipses else len(entries)
    entries[at : at + 1] = [slice(None)] * missing
    return entries


def _span(entry: int | slice, size: int) -> range:
    if isinstance(entry, slice):
        return range(*entry.indices(size))
    position = _position(entry, size, "index")
    return range(position, position + 1)


def _split(tensor: Tensor, index: object) -> tuple[Tensor, list[Tensor | None]]:
    """The view, or the tensor itself; and what to pick from it, with None for a whole dimension."""
    sizes, dim = tuple(tensor.shape), 0
    shape: list[int] = []
    picks: list[Tensor | None] = []
    for entry in _spelled_out(index, len(sizes)):
        if is_tensor(entry):
            shape += sizes[dim : dim + _dims_covered(entry)]
            picks.append(entry)
        elif entry is None:
            shape.append(1)
            picks.append(None)
        else:
            span = _span(entry, sizes[dim])
            if len(span) != sizes[dim] or span.step < 0:
                bounds = span.start, span.stop, span.step
                tensor = wrap(lib.amp_slice(tensor._handle, dim, *bounds))
            if isinstance(entry, slice):
                shape.append(len(span))
                picks.append(None)
        dim += _dims_covered(entry)
    while picks and picks[-1] is None:
        picks.pop()
    return tensor if tensor.shape == tuple(shape) else tensor.reshape(shape), picks


def get(tensor: Tensor, index: object) -> Tensor:
    part, picks = _split(tensor, index)
    if not picks:
        return part.reshape(part.shape) if part is tensor else part
    handles = list(map(optional_handle, picks))
    return wrap(lib.amp_index(part._handle, handles, len(handles)))


def put(tensor: Tensor, index: object, value: Operand) -> None:
    part, picks = _split(tensor, index)
    while is_tensor(value) and value.shape[:1] == (1,):
        value = value.squeeze(0)  # leading dimensions of size 1 may be more than the part has
    if not picks:
        part.copy_(value)
        return
    handles, source = list(map(optional_handle, picks)), operand_handle(value)
    part._write(lib.amp_index_put, handles, len(handles), source, source=source)


def gather(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """Picks along `dim`: for 1, `result[i][j]` is `input[i][index[i][j]]`."""
    return wrap(lib.amp_gather(handle_of(input), dim, handle_of(index)))
