"""Autocast."""

from __future__ import annotations

from typing import Literal, TypeAlias

from ampkit._core import c_string, check, lib, new_options, query
from ampkit._core.dtypes import dtype as DType
from ampkit._core.dtypes import dtype_code, dtype_from_code
from ampkit._core.fixed import Fixed
from ampkit._core.region import Region

__all__ = [
    "autocast",
    "clear_autocast_cache",
    "get_autocast_dtype",
    "is_autocast_cache_enabled",
    "is_autocast_enabled",
    "set_autocast_cache_enabled",
    "set_autocast_dtype",
    "set_autocast_enabled",
]

MatmulMode: TypeAlias = Literal["fast", "exact"]

_MATMUL_MODES = {
    None: lib.AMP_MATMUL_DEFAULT,
    "fast": lib.AMP_MATMUL_FAST,
    "exact": lib.AMP_MATMUL_EXACT,
}
_SWITCHES = {None: lib.AMP_INHERIT, True: lib.AMP_ON, False: lib.AMP_OFF}


def matmul_mode_code(mode: MatmulMode | None) -> int:
    if mode not in _MATMUL_MODES:
        raise ValueError(f'matmul must be "fast" or "exact", not {mode!r}')
    return int(_MATMUL_MODES[mode])


def device_type_name(device_type: str) -> bytes:
    return c_string(device_type, "device_type")


def _flag(name: str, value: bool) -> bool:
    if not isinstance(value, bool):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return value


class autocast(Region):
    """A context manager and decorator in which each op runs in the precision that suits it.

    `dtype` and `cache_enabled` default to the current setting when the object is made. `matmul` is
    how a CPU multiplies what autocast has lowered; it defaults to the current setting on entry.
    """

    device, fast_dtype, _enabled, _cache_enabled = Fixed(), Fixed(), Fixed(), Fixed()

    def __init__(
        self,
        device_type: str,
        dtype: DType | None = None,
        enabled: bool = True,
        cache_enabled: bool | None = None,
        *,
        matmul: MatmulMode | None = None,
    ) -> None:
        self._device_type = device_type_name(device_type)
        mode = matmul_mode_code(matmul)
        self._options = new_options(
            "amp_autocast_options",
            dtype=dtype_code(dtype),
            enabled=_flag("enabled", enabled),
            cache_enabled=_SWITCHES[
                None if cache_enabled is None else _flag("cache_enabled", cache_enabled)
            ],
        )
        check(lib.amp_autocast_resolve(self._device_type, self._options))
        self._options.matmul = mode

    def __enter__(self) -> autocast:
        check(lib.amp_autocast_begin_with(self._device_type, self._options))
        return self

    def __exit__(self, *exception: object) -> None:
        check(lib.amp_autocast_end())


def is_autocast_available(device_type: str) -> bool:
    """Whether `device_type` has autocast, with or without its hardware."""
    return bool(query(lib.amp_is_autocast_available, device_type_name(device_type)))


def is_autocast_enabled(device_type: str = "cuda") -> bool:
    """Whether autocast is on for a device type.

    As in PyTorch, no argument means cuda, and not any device.
    """
    return bool(query(lib.amp_is_autocast_enabled, device_type_name(device_type)))


def set_autocast_enabled(device_type: str | bool, enabled: bool | None = None) -> None:
    """Turns autocast on or off for a device type, without opening a region.

    As in PyTorch, `set_autocast_enabled(flag)` means cuda.
    """
    name, flag = ("cuda", device_type) if enabled is None else (device_type, enabled)
    if not isinstance(name, str) or not isinstance(flag, bool):
        raise TypeError("call it as set_autocast_enabled(device_type, enabled)")
    check(lib.amp_set_autocast_enabled(device_type_name(name), flag))


def get_autocast_dtype(device_type: str) -> DType:
    """The dtype that autocast lowers to on `device_type`, on this thread."""
    return dtype_from_code(query(lib.amp_get_autocast_dtype, device_type_name(device_type)))


def set_autocast_dtype(device_type: str, dtype: DType) -> None:
    """Sets the dtype that autocast lowers to on `device_type`, without opening a region."""
    check(lib.amp_set_autocast_dtype(device_type_name(device_type), dtype_code(dtype)))


def is_autocast_cache_enabled() -> bool:
    """Whether a weight is cast only once in a region."""
    return bool(lib.amp_is_autocast_cache_enabled())


def set_autocast_cache_enabled(enabled: bool) -> None:
    """Sets whether a weight is cast only once in a region."""
    lib.amp_set_autocast_cache_enabled(_flag("enabled", enabled))


def clear_autocast_cache() -> None:
    """Frees this thread's cached casts of weights. They never go stale, so it only saves memory."""
    lib.amp_clear_autocast_cache()
