"""PyTorch's tuning flags. They can be set and read, and change nothing.

Each only permits less precision or less repeatable results, or asks for what ampkit always does.
"""

import dataclasses
from types import SimpleNamespace

__all__ = ["cuda", "cudnn", "get_float32_matmul_precision", "mps", "set_float32_matmul_precision"]


@dataclasses.dataclass(slots=True)
class _Matmul:
    allow_tf32: bool = False
    allow_fp16_reduced_precision_reduction: bool = True
    allow_bf16_reduced_precision_reduction: bool = True
    _precision: str = "highest"


@dataclasses.dataclass(slots=True)
class _Cudnn:
    """cuDNN's flags, such as `benchmark` and `deterministic`."""

    enabled: bool = True
    benchmark: bool = False
    deterministic: bool = False
    allow_tf32: bool = True

    def is_available(self) -> bool:
        return False


cuda = SimpleNamespace(matmul=_Matmul())
cuda.__doc__ = "Holds `matmul`, with flags such as `allow_tf32`."
cudnn = _Cudnn()
mps = SimpleNamespace(is_available=lambda: False, is_built=lambda: False)
mps.__doc__ = "Its `is_available` and `is_built` are always False."


def set_float32_matmul_precision(precision: str) -> None:
    """Accepted for PyTorch's sake: float32 matmuls are always computed in float32."""
    if precision not in ("highest", "high", "medium"):
        raise ValueError(f'the precision must be "highest", "high" or "medium", not {precision!r}')
    cuda.matmul._precision = precision


def get_float32_matmul_precision() -> str:
    """What `set_float32_matmul_precision` was last given."""
    return str(cuda.matmul._precision)
