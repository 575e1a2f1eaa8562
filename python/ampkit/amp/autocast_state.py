"""Autocast's state as a value."""

from __future__ import annotations

from ampkit._core import check, ffi, lib, own
from ampkit._core.region import Region
from ampkit.amp.autocast_mode import device_type_name


class AutocastState(Region):
    """This thread's autocast state and overrides as they are now. It is a context manager and
    decorator that brings them back, on any thread. With `device_type`, it leaves the other device
    types and the cache flag alone."""

    def __init__(self, device_type: str | None = None) -> None:
        name = ffi.NULL if device_type is None else device_type_name(device_type)
        self._handle = own(lib.amp_autocast_capture(name))

    def __enter__(self) -> AutocastState:
        check(lib.amp_autocast_begin_from(self._handle))
        return self

    def __exit__(self, *exception: object) -> None:
        check(lib.amp_autocast_end())
