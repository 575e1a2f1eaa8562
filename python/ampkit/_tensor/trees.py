"""Tensors inside tuples, lists, dictionaries and dataclasses."""

from __future__ import annotations

import dataclasses
import enum
from collections import OrderedDict
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from ampkit._core.devices import device
from ampkit._core.dtypes import dtype
from ampkit._tensor.base import Size
from ampkit._tensor.tensor import Tensor

# Everything about a value but its tensors. Equal outlines mean the same value around them.
Outline: TypeAlias = tuple[Any, ...]

_PLAIN = (type(None), int, float, complex, str, bytes, np.generic, enum.Enum, Size, dtype, device)
_TENSOR: Outline = ("tensor",)


def _is_same(a: object, b: object) -> bool:
    """By identity; plain values by type and text, which tell 1 from True and 0.0 from -0.0."""
    return a is b or (type(a) is type(b) and isinstance(a, _PLAIN) and repr(a) == repr(b))


@dataclasses.dataclass(eq=False, slots=True)
class _Leaf:
    value: object

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Leaf) and _is_same(self.value, other.value)


def _items(value: Any) -> dict[Any, Any] | None:
    """None for what is no container."""
    kind = type(value)
    if kind in (list, tuple) or (isinstance(value, tuple) and hasattr(kind, "_make")):
        return dict(enumerate(value))
    if kind in (dict, OrderedDict):
        return dict(value)
    if dataclasses.is_dataclass(kind) and not isinstance(value, dict):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(kind)}
    return None


def flatten(value: Any, tensors: list[Tensor], others: list[object]) -> Outline:
    """Appends its tensors to one list, and the objects that it cannot see into to the other."""
    if isinstance(value, Tensor):
        tensors.append(value)
        return _TENSOR
    items = _items(value)
    if items is None:
        if not isinstance(value, _PLAIN):
            others.append(value)
        return ("leaf", _Leaf(value))
    inner = tuple(flatten(item, tensors, others) for item in items.values())
    return ("container", type(value), tuple(items), inner)


def unflatten(outline: Outline, tensors: Iterator[Tensor]) -> Any:
    if outline is _TENSOR:
        return next(tensors)
    if outline[0] == "leaf":
        return outline[1].value
    _, kind, keys, inner = outline
    items = [unflatten(each, tensors) for each in inner]
    if issubclass(kind, list | tuple):
        return kind._make(items) if hasattr(kind, "_make") else kind(items)
    if issubclass(kind, dict):
        return kind(zip(keys, items, strict=True))
    made = object.__new__(kind)
    for key, item in zip(keys, items, strict=True):
        object.__setattr__(made, key, item)
    return made
