"""Devices, threads and memory."""

import operator
from typing import TypeAlias

from ampkit._core import c_string, check, lib, query, read_struct


class device:
    """A device's name, such as `device("cpu")` or `device("cuda", 1)`. It need not exist."""

    __slots__ = ("index", "type")

    def __init__(self, type: "DeviceLike", index: int | None = None) -> None:
        name = str(type) if isinstance(type, device) else type
        if index is not None:
            name = f"{name}:{operator.index(index)}"
        # This checks the name and, unlike a question about the hardware, starts no driver.
        query(lib.amp_get_autocast_dtype, c_string(name, "the device"))
        self.type: str = name.partition(":")[0]
        self.index: int | None = int(name.partition(":")[2]) if ":" in name else None

    def __str__(self) -> str:
        return self.type if self.index is None else f"{self.type}:{self.index}"

    def __repr__(self) -> str:
        index = "" if self.index is None else f", index={self.index}"
        return f"device(type={self.type!r}{index})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, device) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))


DeviceLike: TypeAlias = device | str

_default = device("cpu")


def device_name(where: DeviceLike | None) -> bytes:
    """The name for C. None is the default device."""
    where = _default if where is None else where
    return c_string(str(where) if isinstance(where, device) else where, "the device")


def device_of_type(device_type: str, which: DeviceLike | int | None) -> device:
    """For the argument of `Tensor.cuda` and its like: an index, a device, or None for the first."""
    if not isinstance(which, device | str):
        return device(device_type, which)
    if device(which).type != device_type:
        raise ValueError(f"expected a {device_type} device, not {which}")
    return device(which)


def get_default_device() -> device:
    """The device on which new tensors are made."""
    return _default


def set_default_device(where: DeviceLike | None) -> None:
    """Sets where new tensors and layers go, for the whole process."""
    global _default
    _default = device("cpu" if where is None else where)


def get_num_threads() -> int:
    """The number of threads that the CPU's kernels use."""
    return int(lib.amp_get_num_threads())


def set_num_threads(count: int) -> None:
    """Sets the threads of the CPU's kernels for the whole process. 0 follows OpenMP."""
    check(lib.amp_set_num_threads(count))


class DeviceType:
    """What every device type offers. With no such device, all but asking is a no-op."""

    def __init__(self, name: str) -> None:
        self._name = name

    def _device(self, which: DeviceLike | int | None) -> bytes:
        return device_name(device_of_type(self._name, which))

    def _statistic(self, field: str, which: DeviceLike | int | None) -> int:
        if not self.is_available():
            return 0
        stats = read_struct("amp_memory_stats", lib.amp_memory_get_stats, self._device(which))
        return int(getattr(stats, field))

    def device_count(self) -> int:
        """How many devices of this type there are."""
        info = read_struct("amp_device_type_info", lib.amp_device_type_get_info, self._device(None))
        return int(info.device_count)

    def is_available(self) -> bool:
        """Whether there is a device of this type."""
        return self.device_count() > 0

    def synchronize(self, device: DeviceLike | int | None = None) -> None:
        """Waits until the device has finished its queued work."""
        if self.is_available():
            check(lib.amp_synchronize(self._device(device)))

    def empty_cache(self) -> None:
        """Gives cached memory back to the system."""
        for index in range(self.device_count()):
            check(lib.amp_memory_empty_cache(self._device(index)))

    def memory_allocated(self, device: DeviceLike | int | None = None) -> int:
        """Bytes that tensors hold now."""
        return self._statistic("bytes_in_use", device)

    def max_memory_allocated(self, device: DeviceLike | int | None = None) -> int:
        """The most bytes that tensors have held since the last reset."""
        return self._statistic("peak_bytes_in_use", device)

    def memory_reserved(self, device: DeviceLike | int | None = None) -> int:
        """Those bytes, and the freed ones that are kept for reuse."""
        return self.memory_allocated(device) + self._statistic("bytes_cached", device)

    def reset_peak_memory_stats(self, device: DeviceLike | int | None = None) -> None:
        """Starts the peak again from what is in use now."""
        if self.is_available():
            check(lib.amp_memory_reset_peak(self._device(device)))

    reset_max_memory_allocated = reset_peak_memory_stats
