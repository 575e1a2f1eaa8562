"""Python's ways of naming a view, as narrows and reshapes."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ampkit._tensor import Tensor


def _position(index: int, count: int, what: str) -> int:
    if not -count <= index < count:
        raise IndexError(f"{what} {index} is out of range for {count}")
    return index % count


def _dimension(dim: int, ndim: int) -> int:
    return _position(dim, max(ndim, 1), "dimension")


def flattened(shape: Sequence[int], start_dim: int, end_dim: int) -> list[int]:
    start, end = _dimension(start_dim, len(shape)), _dimension(end_dim, len(shape)) + 1
    if start >= end:
        raise RuntimeError("flatten: start_dim comes after end_dim")
    return [*shape[:start], math.prod(shape[start:end]), *shape[end:]]


def squeezed(shape: Sequence[int], dims: Iterable[int]) -> list[int]:
    chosen = {_dimension(dim, len(shape)) for dim in dims}
    return [size for dim, size in enumerate(shape) if size != 1 or dim not in chosen]


def unsqueezed(shape: Sequence[int], dim: int) -> list[int]:
    at = _dimension(dim, len(shape) + 1)
    return [*shape[:at], 1, *shape[at:]]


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


def _span(entry: Any, size: int) -> tuple[int, int]:
    if isinstance(entry, slice):
        start, stop, step = entry.indices(size)
        if step != 1:
            raise NotImplementedError("a slice's step must be 1")
        return start, max(stop - start, 0)
    if isinstance(entry, bool | list) or getattr(entry, "ndim", 0) > 0:
        raise NotImplementedError("an index must be an integer, a slice, None or ...")
    return _position(operator.index(entry), size, "index"), 1


def select(tensor: Tensor, index: object) -> Tensor:
    sizes = enumerate(tensor.shape)
    shape = []
    for entry in _spelled_out(index, tensor.ndim):
        if entry is None:
            shape.append(1)
            continue
        dim, size = next(sizes)
        start, length = _span(entry, size)
        if length != size:
            tensor = tensor.narrow(dim, start, length)
        if isinstance(entry, slice):
            shape.append(length)
    return tensor.reshape(shape)
