"""Deprecated: use `ampkit.amp` with the device type "cpu"."""

from ampkit._core.dtypes import bfloat16
from ampkit._core.dtypes import dtype as DType
from ampkit._deprecated import PerDeviceAutocast, PerDeviceGradScaler

__all__ = ["GradScaler", "autocast"]


class autocast(PerDeviceAutocast):
    def __init__(
        self, enabled: bool = True, dtype: DType = bfloat16, cache_enabled: bool = True
    ) -> None:
        super().__init__("cpu", enabled, dtype, cache_enabled)


class GradScaler(PerDeviceGradScaler):
    _device_type = "cpu"
