"""PyTorch's old per-device names. Each warns, and then calls its replacement."""

from typing import ClassVar

from ampkit import amp
from ampkit._core import warn
from ampkit._core.dtypes import dtype as DType
from ampkit.amp import autocast_mode

__all__ = [
    "get_autocast_cpu_dtype",
    "get_autocast_gpu_dtype",
    "is_autocast_cpu_enabled",
    "set_autocast_cpu_dtype",
    "set_autocast_cpu_enabled",
    "set_autocast_gpu_dtype",
]


def warn_of(old: str, new: str, category: type[Warning] = DeprecationWarning) -> None:
    warn(f"ampkit.{old} is deprecated; use ampkit.{new}", category)


class PerDeviceAutocast(amp.autocast):
    def __init__(self, device_type: str, enabled: bool, dtype: DType, cache_enabled: bool) -> None:
        arguments = f"dtype={dtype}, enabled={enabled}, cache_enabled={cache_enabled}"
        warn_of(
            f"{device_type}.amp.autocast",
            f'amp.autocast("{device_type}", {arguments})',
            FutureWarning,
        )
        super().__init__(device_type, dtype, enabled, cache_enabled)


class PerDeviceGradScaler(amp.GradScaler):
    _device_type: ClassVar[str]

    def __init__(
        self,
        init_scale: float = 2.0**16,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        enabled: bool = True,
    ) -> None:
        device = self._device_type
        warn_of(f"{device}.amp.GradScaler(...)", f'amp.GradScaler("{device}", ...)', FutureWarning)
        super().__init__(
            device, init_scale, growth_factor, backoff_factor, growth_interval, enabled
        )


def get_autocast_gpu_dtype() -> DType:
    warn_of("get_autocast_gpu_dtype()", 'get_autocast_dtype("cuda")')
    return autocast_mode.get_autocast_dtype("cuda")


def set_autocast_gpu_dtype(dtype: DType) -> None:
    warn_of("set_autocast_gpu_dtype(dtype)", 'set_autocast_dtype("cuda", dtype)')
    autocast_mode.set_autocast_dtype("cuda", dtype)


def get_autocast_cpu_dtype() -> DType:
    warn_of("get_autocast_cpu_dtype()", 'get_autocast_dtype("cpu")')
    return autocast_mode.get_autocast_dtype("cpu")


def set_autocast_cpu_dtype(dtype: DType) -> None:
    warn_of("set_autocast_cpu_dtype(dtype)", 'set_autocast_dtype("cpu", dtype)')
    autocast_mode.set_autocast_dtype("cpu", dtype)


def is_autocast_cpu_enabled() -> bool:
    warn_of("is_autocast_cpu_enabled()", 'is_autocast_enabled("cpu")')
    return autocast_mode.is_autocast_enabled("cpu")


def set_autocast_cpu_enabled(enabled: bool) -> None:
    warn_of("set_autocast_cpu_enabled(enabled)", 'set_autocast_enabled("cpu", enabled)')
    autocast_mode.set_autocast_enabled("cpu", enabled)
