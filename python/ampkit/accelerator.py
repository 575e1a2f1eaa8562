"""The first type of GPU that has a device here, under the names of `torch.accelerator`."""

from ampkit._accelerators import Accelerator
from ampkit._core.devices import DeviceLike, device

__all__ = [
    "current_accelerator",
    "device_count",
    "empty_cache",
    "is_available",
    "max_memory_allocated",
    "memory_allocated",
    "synchronize",
]

# Not opencl, whose device may be the CPU over again.
_TYPES = ("cuda", "xpu")


def current_accelerator(check_available: bool = False) -> device | None:
    """The accelerator's device. None without a device, whatever `check_available` says."""
    return next((device(name) for name in _TYPES if Accelerator(name).is_available()), None)


def _type() -> Accelerator:
    found = current_accelerator()
    return Accelerator(found.type if found else _TYPES[0])


def is_available() -> bool:
    """Whether there is an accelerator."""
    return _type().is_available()


def device_count() -> int:
    """How many accelerators there are."""
    return _type().device_count()


def synchronize(device: DeviceLike | int | None = None, /) -> None:
    """Waits until the accelerator has finished its queued work."""
    _type().synchronize(device)


def empty_cache() -> None:
    """Gives the accelerators' cached memory back to the system."""
    _type().empty_cache()


def memory_allocated(device_index: DeviceLike | int | None = None, /) -> int:
    """The bytes that tensors hold on the accelerator."""
    return _type().memory_allocated(device_index)


def max_memory_allocated(device_index: DeviceLike | int | None = None, /) -> int:
    """The most bytes that tensors have held on the accelerator."""
    return _type().max_memory_allocated(device_index)
