"""The plug-in for PyTorch: after `enable()`, its 16-bit work on the CPU runs on fast kernels.

PyTorch is first imported by `enable()`.
"""

from __future__ import annotations

import importlib.util
import os
import sys
from typing import TYPE_CHECKING

from ampkit._core import warn
from ampkit.amp.autocast_mode import MatmulMode, matmul_mode_code

if TYPE_CHECKING:
    import torch

    from ampkit.torch._overrides import Settings

__all__ = ["Activation", "disable", "enable", "is_enabled"]


class Activation:
    """What `enable()` returns. As a context manager, it restores on exit what held before."""

    def __init__(self, dtypes: frozenset[torch.dtype], previous: Settings | None) -> None:
        self.dtypes = dtypes
        """The dtypes that the plug-in took over."""
        self._previous = previous

    def __enter__(self) -> Activation:
        return self

    def __exit__(self, *exception: object) -> None:
        from ampkit.torch import _overrides

        _overrides.exchange(self._previous)

    def __repr__(self) -> str:
        return f"<ampkit.torch, enabled for {_names(self.dtypes) or 'no dtype'}>"


def enable(matmul: MatmulMode | None = None, *, force: bool = False) -> Activation:
    """Takes over PyTorch's bfloat16 and float16 matmuls, convolutions and attention on the CPU.

    It holds for all threads, and for explicit 16-bit tensors as for autocast's. `matmul` is
    "fast" or "exact"; the default is "fast" unless AMPKIT_MATMUL says otherwise. A dtype for which
    PyTorch has native kernels on this CPU is left to it, with a warning, unless `force` is set.
    Raises ImportError without PyTorch, and RuntimeError if it lacks what the plug-in needs.
    """
    mode = matmul_mode_code(_default_mode() if matmul is None else matmul)
    if importlib.util.find_spec("torch") is None:
        raise ModuleNotFoundError("ampkit.torch needs PyTorch: pip install torch", name="torch")
    from ampkit.torch import _overrides, _probes

    _probes.require_features(_overrides.KERNELS)
    native = frozenset() if force else _probes.native_dtypes()
    if native:
        warn(
            f"ampkit.torch leaves {_names(native)} to PyTorch, which has native kernels for this "
            "CPU; enable(force=True) takes over all the same"
        )
    dtypes = _probes.LOW_DTYPES - native
    return Activation(dtypes, _overrides.exchange(_overrides.Settings(dtypes, mode)))


def disable() -> None:
    """Gives PyTorch its own kernels back."""
    if is_enabled():
        from ampkit.torch import _overrides

        _overrides.exchange(None)


def is_enabled() -> bool:
    """Whether `enable()` is in force, even if it left every dtype to PyTorch."""
    overrides = sys.modules.get(f"{__name__}._overrides")
    return getattr(overrides, "settings", None) is not None


def _default_mode() -> MatmulMode:
    return "exact" if os.environ.get("AMPKIT_MATMUL", "").lower() == "exact" else "fast"


def _names(dtypes: frozenset[torch.dtype]) -> str:
    return " and ".join(sorted(map(str, dtypes)))
