"""Tensors as views of storages, so that copies share memory as the originals do."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ampkit._core import Handle, check, ffi, lib, own
from ampkit._tensor.base import handle_of, wrap

if TYPE_CHECKING:
    from ampkit._tensor.tensor import Tensor


class ViewLayout(NamedTuple):
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int


def torch_layout(tensor: Tensor) -> Handle:
    """The storage id, offset and strides that PyTorch would report."""
    found = ffi.new("amp_torch_layout *")
    check(lib.amp_torch_get_layout(tensor._handle, found))
    return found


def from_storage(memory: Tensor, layout: tuple[tuple[int, ...], tuple[int, ...], int]) -> Handle:
    shape, strides, offset = layout
    where = ffi.new("amp_torch_layout *", {"offset": offset, "strides": strides})
    return own(lib.amp_from_storage(handle_of(memory), shape, len(shape), where))


class Storages:
    """Finds the storage of each tensor, and gives one object for all that share it."""

    def __init__(self) -> None:
        # A tensor is kept with each, so that no other storage can reuse its id.
        self._found: dict[int, tuple[Tensor, Tensor]] = {}

    def locate(self, tensor: Tensor) -> tuple[Tensor, ViewLayout]:
        where = torch_layout(tensor)
        if where.storage_id not in self._found:
            try:
                memory = wrap(lib.amp_torch_storage(tensor._handle))
            except NotImplementedError:  # a flipped NumPy array, which PyTorch would not share
                return self.locate(tensor.detach().clone())
            self._found[where.storage_id] = memory, tensor
        layout = ViewLayout(
            tuple(tensor.shape), tuple(where.strides[0 : tensor.ndim]), where.offset
        )
        return self._found[where.storage_id][0], layout
