"""Plain Python values as JSON and a list of tensors, so that loading them runs no code."""

from __future__ import annotations

import collections
from collections.abc import Callable
from typing import Any

import numpy as np

from ampkit._tensor.base import Size
from ampkit._tensor.tensor import Tensor

_SEQUENCES = {kind.__name__: kind for kind in (list, tuple, set, frozenset, bytes, Size)}
_MAPPINGS = {kind.__name__: kind for kind in (dict, collections.OrderedDict, collections.Counter)}


def encode(value: Any, tensors: list[Tensor]) -> Any:
    """What is not a JSON scalar becomes `[kind, contents]`. Tensors are appended to the list."""
    kind = type(value)
    if isinstance(value, np.number | np.bool_):
        return value.item()
    if value is None or kind in (bool, int, float, str):
        return value
    if isinstance(value, Tensor):
        tensors.append(value)
        return ["Tensor", [len(tensors) - 1, value.device.type == "cpu"]]
    if kind is np.ndarray and value.dtype.kind in "biuf":
        return ["ndarray", [value.dtype.str, value.shape, value.tobytes().hex()]]
    if kind is collections.deque:
        return ["deque", [encode(list(value), tensors), value.maxlen]]
    if kind in _SEQUENCES.values():
        return [kind.__name__, [encode(each, tensors) for each in value]]
    if kind in _MAPPINGS.values():
        return [kind.__name__, [encode(pair, tensors) for pair in value.items()]]
    raise TypeError(f"it has a {kind.__name__}, which is not a number, string, array or container")


def decode(encoded: Any, read_tensor: Callable[[int, bool], Tensor]) -> Any:
    """`read_tensor` takes a tensor's place in the list, and whether it was on the CPU."""
    if not isinstance(encoded, list):
        return encoded
    kind, contents = encoded
    if kind == "Tensor":
        return read_tensor(*contents)
    if kind == "ndarray":
        return np.frombuffer(bytearray.fromhex(contents[2]), contents[0]).reshape(contents[1])
    if kind == "deque":
        return collections.deque(decode(contents[0], read_tensor), contents[1])
    items = [decode(each, read_tensor) for each in contents]
    return _MAPPINGS[kind](dict(items)) if kind in _MAPPINGS else _SEQUENCES[kind](items)
