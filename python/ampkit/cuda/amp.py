"""Deprecated: use `ampkit.amp` with the device type "cuda"."""

from typing import Any

from ampkit import amp
from ampkit._core.dtypes import dtype as DType
from ampkit._core.dtypes import float16
from ampkit._deprecated import PerDeviceAutocast, PerDeviceGradScaler, warn_of

__all__ = ["GradScaler", "autocast", "custom_bwd", "custom_fwd"]


class autocast(PerDeviceAutocast):
    def __init__(
        self, enabled: bool = True, dtype: DType = float16, cache_enabled: bool = True
    ) -> None:
        super().__init__("cuda", enabled, dtype, cache_enabled)


class GradScaler(PerDeviceGradScaler):
    _device_type = "cuda"


def custom_fwd(fwd: Any = None, *, cast_inputs: DType | None = None) -> Any:
    new = f'amp.custom_fwd(device_type="cuda", cast_inputs={cast_inputs})'
    warn_of("cuda.amp.custom_fwd", new, FutureWarning)
    return amp.custom_fwd(fwd, device_type="cuda", cast_inputs=cast_inputs)


def custom_bwd(bwd: Any) -> Any:
    warn_of("cuda.amp.custom_bwd", 'amp.custom_bwd(device_type="cuda")', FutureWarning)
    return amp.custom_bwd(bwd, device_type="cuda")
