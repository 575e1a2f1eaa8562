"""Tensors in pickles, and `save` and `load`."""

from __future__ import annotations

import functools
import os
import pickle
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ampkit import _arrays, _dtype, _files, _tensor

if TYPE_CHECKING:
    from ampkit._device import DeviceLike
    from ampkit._tensor import Tensor

File: TypeAlias = str | os.PathLike[str] | IO[bytes]
MapLocation: TypeAlias = (
    "DeviceLike | Mapping[str, str] | Callable[[Tensor, str], Tensor | None] | None"
)

_HARMLESS = {
    ("ampkit._device", "device"),
    ("ampkit._tensor", "Size"),
    ("ampkit._tensor", "Tensor"),
    ("ampkit.nn.parameter", "Parameter"),
    ("collections", "OrderedDict"),
}


def reduce(tensor: Tensor) -> tuple[Any, ...]:
    """In plain values, so that loading it needs none of NumPy's classes."""
    array = _arrays.copy_out(tensor)
    data = array.tobytes(), array.dtype.str, array.shape
    state = {name: value for name, value in vars(tensor).items() if name != "_handle"}
    arguments = type(tensor), data, tensor.dtype, str(tensor.device), tensor.requires_grad
    return restore, arguments, state


def restore(
    kind: type[Tensor],
    data: tuple[bytes, str, tuple[int, ...]],
    dtype: _dtype.dtype,
    device: str,
    requires_grad: bool,
    map_location: MapLocation = None,
) -> Tensor:
    if not issubclass(kind, _tensor.Tensor):
        raise pickle.UnpicklingError(f"{kind} is no kind of tensor")
    tensor, array = object.__new__(kind), np.frombuffer(data[0], data[1]).reshape(data[2])
    if isinstance(map_location, Mapping):
        map_location = map_location.get(device)
    if callable(map_location):
        on_cpu = _tensor.from_data(array, dtype, "cpu")
        placed = map_location(on_cpu, device)
        tensor._handle = _tensor.handle_of(on_cpu.to(device) if placed is None else placed)
    else:
        tensor._handle = _arrays.copy_in(array, dtype, map_location or device)
    return tensor.requires_grad_(requires_grad)


class _Unpickler(pickle.Unpickler):
    map_location: MapLocation
    weights_only: bool

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == (__name__, "restore"):
            return functools.partial(restore, map_location=self.map_location)
        is_dtype = module == _dtype.__name__ and _dtype.dtype_named(name) is not None
        if self.weights_only and not is_dtype and (module, name) not in _HARMLESS:
            raise pickle.UnpicklingError(
                f"the file holds a {module}.{name}; if you trust it, give weights_only=False"
            )
        return super().find_class(module, name)


def save(obj: object, f: File) -> None:
    """Pickles `obj`. A file that is given by its path is replaced all or nothing."""
    if not isinstance(f, str | os.PathLike):
        pickle.dump(obj, f, protocol=4)
        return
    with _files.Replacement(f) as file:
        pickle.dump(obj, file, protocol=4)


def load(f: File, map_location: MapLocation = None, *, weights_only: bool = True) -> Any:
    """Reads what `save` wrote. With `weights_only`, that may be only tensors and plain data.

    `map_location` is a device, a dictionary from saved devices to others, or a function. That gets
    each tensor on the CPU with its saved device's name, and returns it placed, or None."""
    if isinstance(f, str | os.PathLike):
        with Path(f).open("rb") as file:
            return load(file, map_location, weights_only=weights_only)
    start = f.tell()
    if f.read(1) != pickle.PROTO:
        raise ValueError("ampkit.save did not write this file; from PyTorch, use safetensors")
    f.seek(start)
    reader = _Unpickler(f)
    reader.map_location, reader.weights_only = map_location, weights_only
    return reader.load()
