"""A tensor in a pickle: its storage, and its shape, strides and offset in that."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from ampkit._core import Handle, check, dtypes, ffi, lib
from ampkit._tensor import storage
from ampkit._tensor.base import TensorBase, wrap

if TYPE_CHECKING:
    from ampkit._core.devices import DeviceLike
    from ampkit._tensor.tensor import Tensor

MapLocation: TypeAlias = (
    "DeviceLike | Mapping[str, str] | Callable[[Tensor, str], Tensor | None] | None"
)


class Stored:
    """A storage to be pickled, in plain values, so that loading needs no NumPy class."""

    def __init__(self, memory: Tensor) -> None:
        self.memory = memory

    def __reduce__(self) -> tuple[Any, ...]:
        memory = self.memory
        data = ffi.new("char[]", memory.numel() * memory.element_size())
        check(lib.amp_tensor_read(memory._handle, data, lib.AMP_DTYPE_DEFAULT, memory.numel()))
        return restore_memory, (ffi.buffer(data)[:], memory.dtype, str(memory.device))


def reduced(tensor: Tensor, stored: Stored, layout: storage.ViewLayout) -> tuple[Any, ...]:
    state = {name: value for name, value in vars(tensor).items() if name != "_handle"}
    return restore_view, (type(tensor), stored, tuple(layout), tensor.requires_grad), state


def reduce(tensor: Tensor) -> tuple[Any, ...]:
    """For a plain pickle, in which, as in PyTorch, tensors share nothing."""
    memory, layout = storage.Storages().locate(tensor)
    steps = zip(layout.shape, layout.strides, strict=True)
    span = 1 + sum((size - 1) * stride for size, stride in steps) if tensor.numel() else 0
    part = memory.narrow(0, layout.offset if span else 0, span)
    return reduced(tensor, Stored(part), layout._replace(offset=0))


def placed(on_cpu: Tensor, device: str, map_location: MapLocation) -> Tensor:
    if isinstance(map_location, Mapping):
        map_location = map_location.get(device)
    if not callable(map_location):
        return on_cpu.to(map_location or device)
    moved = map_location(on_cpu, device)
    return on_cpu.to(device) if moved is None else moved


def of_kind(kind: type[Tensor], handle: Handle, requires_grad: bool) -> Tensor:
    if not issubclass(kind, TensorBase):
        raise pickle.UnpicklingError(f"{kind} is no kind of tensor")
    tensor = object.__new__(kind)
    tensor._handle = handle
    return tensor.requires_grad_(requires_grad)


def restore_memory(
    data: bytes, dtype: dtypes.dtype, device: str, map_location: MapLocation = None
) -> Tensor:
    code, count = dtypes.dtype_code(dtype), len(data) // dtype.itemsize
    on_cpu = wrap(lib.amp_from_data(ffi.from_buffer(data), [count], 1, code, b"cpu"))
    return placed(on_cpu, device, map_location)


def restore_view(
    kind: type[Tensor], memory: Tensor, layout: storage.ViewLayout, requires_grad: bool
) -> Tensor:
    return of_kind(kind, storage.from_storage(memory, layout), requires_grad)
