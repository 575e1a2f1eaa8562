"""Tensors as large as a vocabulary's weights, which each step needs again.

malloc maps so large an array afresh each time, and the system then clears it page by page.
"""

import contextlib
import mmap
import weakref

import torch
from torch import Tensor

_MIN_BYTES = 32 << 20
_MAX_SPARE = 3  # a weight's copy, its gradient and the input's
_spare: dict[int, mmap.mmap] = {}  # by size, the oldest first


def _advise(memory: mmap.mmap, advice: str) -> None:
    with contextlib.suppress(AttributeError, OSError):  # a system without it
        memory.madvise(getattr(mmap, advice))


def _keep(memory: mmap.mmap) -> None:
    _advise(memory, "MADV_FREE")  # so the system takes the pages back if it runs short
    _spare[len(memory)] = memory
    for size in list(_spare)[:-_MAX_SPARE]:
        _spare.pop(size, None)


def large_empty(shape: torch.Size, dtype: torch.dtype) -> Tensor:
    """`torch.empty`. A large tensor's memory serves the next of its size, once it is deleted."""
    size = shape.numel() * dtype.itemsize
    if size < _MIN_BYTES:
        return torch.empty(shape, dtype=dtype, device="cpu")
    memory = _spare.pop(size, None)
    if memory is None:
        memory = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
        _advise(memory, "MADV_HUGEPAGE")
    lent = memoryview(memory)  # lives as long as the tensor's storage
    weakref.finalize(lent, _keep, memory).atexit = False
    # Not a view, to which autograd would not add in place.
    return torch.frombuffer(lent, dtype=dtype).resize_(shape)
