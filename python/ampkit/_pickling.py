"""`save` and `load`, and the names that older pickles have for what is in them."""

from __future__ import annotations

import functools
import importlib
import os
import pickle
import sys
from collections import OrderedDict
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np

from ampkit._core import dtypes, files
from ampkit._core.devices import device as Device
from ampkit._tensor import storage
from ampkit._tensor.base import Size, from_data, handle_of
from ampkit._tensor.pickling import (
    MapLocation,
    Stored,
    of_kind,
    placed,
    reduced,
    restore_memory,
    restore_view,
)
from ampkit._tensor.tensor import Tensor
from ampkit.nn.parameter import Parameter

File: TypeAlias = str | os.PathLike[str] | IO[bytes]

# Where pickles of 0.1.0 look for its classes and functions, and where those are.
_MOVED_MODULES = {
    "ampkit._composed": "ampkit._ops.composed",
    "ampkit._creation": "ampkit._tensor.creation",
    "ampkit._device": "ampkit._core.devices",
    "ampkit._dtype": "ampkit._core.dtypes",
    "ampkit._functions": "ampkit._tensor.functions",
    "ampkit._indexing": "ampkit._ops.indexing",
    "ampkit._joining": "ampkit._ops.concat",
    "ampkit._pointwise": "ampkit._ops.pointwise",
    "ampkit._random": "ampkit._tensor.random",
    "ampkit._reductions": "ampkit._ops.reductions",
    "ampkit._region": "ampkit._core.region",
    "ampkit._views": "ampkit._ops.views",
}


def _register_old_names() -> None:
    """For plain `pickle.load` as for `load`, since both go through `sys.modules`."""
    for old, new in _MOVED_MODULES.items():
        sys.modules[old] = importlib.import_module(new)
    vars(sys.modules["ampkit._tensor"]).update(Size=Size, Tensor=Tensor)


_register_old_names()


class _Pickler(pickle.Pickler):
    """Writes each storage once, so that views stay views."""

    def __init__(self, file: Any) -> None:
        super().__init__(file, protocol=4)
        self._storages = storage.Storages()
        self._stored: dict[int, Stored] = {}

    def reducer_override(self, obj: Any) -> Any:
        if not isinstance(obj, Tensor) or type(obj).__reduce__ is not Tensor.__reduce__:
            return NotImplemented
        memory, place = self._storages.locate(obj)
        return reduced(obj, self._stored.setdefault(id(memory), Stored(memory)), place)


def restore(
    kind: type[Tensor],
    data: tuple[bytes, str, tuple[int, ...]],
    dtype: dtypes.dtype,
    device: str,
    requires_grad: bool,
    map_location: MapLocation = None,
) -> Tensor:
    """Files of 0.1.0 hold each tensor by itself, as a NumPy array's bytes, type and shape."""
    on_cpu = from_data(np.frombuffer(data[0], data[1]).reshape(data[2]), dtype, "cpu")
    return of_kind(kind, handle_of(placed(on_cpu, device, map_location)), requires_grad)


_HARMLESS = (Device, OrderedDict, Parameter, Size, Tensor, restore, restore_memory, restore_view)
_HARMLESS_NAMES = {(each.__module__, each.__name__) for each in _HARMLESS} | {
    (__name__, "restore_memory"),
    (__name__, "restore_view"),
    ("ampkit._tensor", "Size"),
    ("ampkit._tensor", "Tensor"),
}


def _is_harmless(module: str, name: str) -> bool:
    """By name, since to import a module is already to run it."""
    module = _MOVED_MODULES.get(module, module)
    is_dtype = module == dtypes.__name__ and dtypes.dtype_named(name) is not None
    return is_dtype or (module, name) in _HARMLESS_NAMES


class _Unpickler(pickle.Unpickler):
    map_location: MapLocation
    weights_only: bool

    def find_class(self, module: str, name: str) -> Any:
        if self.weights_only and not _is_harmless(module, name):
            raise pickle.UnpicklingError(
                f"the file holds a {module}.{name}; if you trust it, give weights_only=False"
            )
        found = super().find_class(module, name)
        if found is restore or found is restore_memory:
            return functools.partial(found, map_location=self.map_location)
        return found


def save(obj: object, f: File) -> None:
    """Pickles `obj`, with all the memory that its tensors are views of.

    A file that is given by its path is replaced all or nothing."""
    if not isinstance(f, str | os.PathLike):
        _Pickler(f).dump(obj)
        return
    with files.Replacement(f) as file:
        _Pickler(file).dump(obj)


def load(f: File, map_location: MapLocation = None, *, weights_only: bool = True) -> Any:
    """Reads what `save` wrote. With `weights_only`, that may be only tensors and plain data.

    `map_location` is a device, a dictionary from saved devices to others, or a function. That gets
    each memory, as a vector on the CPU, with its saved device's name, and returns it placed, or
    None."""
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
