"""Tensors in pickles, and `save` and `load`."""

from __future__ import annotations

import functools
import os
import pickle
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ampkit import _dtype, _files, _memory, _tensor
from ampkit._core import Handle, check, ffi, lib

if TYPE_CHECKING:
    from ampkit._device import DeviceLike
    from ampkit._tensor import Tensor

File: TypeAlias = str | os.PathLike[str] | IO[bytes]
MapLocation: TypeAlias = (
    "DeviceLike | Mapping[str, str] | Callable[[Tensor, str], Tensor | None] | None"
)

_HARMLESS = {
    ("ampkit._device", "device"),
    ("ampkit._pickling", "restore_view"),
    ("ampkit._tensor", "Size"),
    ("ampkit._tensor", "Tensor"),
    ("ampkit.nn.parameter", "Parameter"),
    ("collections", "OrderedDict"),
}


class _Stored:
    """A memory on its way into a pickle, in plain values, so that loading needs no NumPy class."""

    def __init__(self, memory: Tensor) -> None:
        self.memory = memory

    def __reduce__(self) -> tuple[Any, ...]:
        memory = self.memory
        data = ffi.new("char[]", memory.numel() * memory.element_size())
        check(lib.amp_tensor_read(memory._handle, data, lib.AMP_DTYPE_DEFAULT, memory.numel()))
        return restore_memory, (ffi.buffer(data)[:], memory.dtype, str(memory.device))


def _reduced(tensor: Tensor, stored: _Stored, place: _memory.Place) -> tuple[Any, ...]:
    state = {name: value for name, value in vars(tensor).items() if name != "_handle"}
    return restore_view, (type(tensor), stored, tuple(place), tensor.requires_grad), state


def reduce(tensor: Tensor) -> tuple[Any, ...]:
    """For a plain pickle, in which, as in PyTorch, tensors share nothing."""
    memory, place = _memory.Memories().locate(tensor)
    steps = zip(place.shape, place.strides, strict=True)
    span = 1 + sum((size - 1) * stride for size, stride in steps) if tensor.numel() else 0
    part = memory.narrow(0, place.offset if span else 0, span)
    return _reduced(tensor, _Stored(part), place._replace(offset=0))


class _Pickler(pickle.Pickler):
    """Writes each memory once, so that views stay views."""

    def __init__(self, file: Any) -> None:
        super().__init__(file, protocol=4)
        self._memories = _memory.Memories()
        self._stored: dict[int, _Stored] = {}

    def reducer_override(self, obj: Any) -> Any:
        if (
            not isinstance(obj, _tensor.Tensor)
            or type(obj).__reduce__ is not _tensor.Tensor.__reduce__
        ):
            return NotImplemented
        memory, place = self._memories.locate(obj)
        return _reduced(obj, self._stored.setdefault(id(memory), _Stored(memory)), place)


def _placed(on_cpu: Tensor, device: str, map_location: MapLocation) -> Tensor:
    if isinstance(map_location, Mapping):
        map_location = map_location.get(device)
    if not callable(map_location):
        return on_cpu.to(map_location or device)
    placed = map_location(on_cpu, device)
    return on_cpu.to(device) if placed is None else placed


def _of_kind(kind: type[Tensor], handle: Handle, requires_grad: bool) -> Tensor:
    if not issubclass(kind, _tensor.Tensor):
        raise pickle.UnpicklingError(f"{kind} is no kind of tensor")
    tensor = object.__new__(kind)
    tensor._handle = handle
    return tensor.requires_grad_(requires_grad)


def restore_memory(
    data: bytes, dtype: _dtype.dtype, device: str, map_location: MapLocation = None
) -> Tensor:
    code, count = _dtype.dtype_code(dtype), len(data) // dtype.itemsize
    on_cpu = _tensor.wrap(lib.amp_from_data(ffi.from_buffer(data), [count], 1, code, b"cpu"))
    return _placed(on_cpu, device, map_location)


def restore_view(
    kind: type[Tensor], memory: Tensor, place: _memory.Place, requires_grad: bool
) -> Tensor:
    return _of_kind(kind, _memory.place_in(memory, place), requires_grad)


def restore(
    kind: type[Tensor],
    data: tuple[bytes, str, tuple[int, ...]],
    dtype: _dtype.dtype,
    device: str,
    requires_grad: bool,
    map_location: MapLocation = None,
) -> Tensor:
    """Files of 0.1.0 hold each tensor by itself, as a NumPy array's bytes, type and shape."""
    on_cpu = _tensor.from_data(np.frombuffer(data[0], data[1]).reshape(data[2]), dtype, "cpu")
    return _of_kind(kind, _tensor.handle_of(_placed(on_cpu, device, map_location)), requires_grad)


class _Unpickler(pickle.Unpickler):
    map_location: MapLocation
    weights_only: bool

    def find_class(self, module: str, name: str) -> Any:
        if module == __name__ and name in ("restore", "restore_memory"):
            return functools.partial(globals()[name], map_location=self.map_location)
        is_dtype = module == _dtype.__name__ and _dtype.dtype_named(name) is not None
        if self.weights_only and not is_dtype and (module, name) not in _HARMLESS:
            raise pickle.UnpicklingError(
                f"the file holds a {module}.{name}; if you trust it, give weights_only=False"
            )
        return super().find_class(module, name)


def save(obj: object, f: File) -> None:
    """Pickles `obj`, with all the memory that its tensors are views of.

    A file that is given by its path is replaced all or nothing."""
    if not isinstance(f, str | os.PathLike):
        _Pickler(f).dump(obj)
        return
    with _files.Replacement(f) as file:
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
