"""The plug-in for PyTorch: after `enable()`, its 16-bit work on the CPU runs on fast kernels.

PyTorch is first imported by `enable()`.
"""

from __future__ import annotations

import importlib.util
import os
from typing import TYPE_CHECKING, Literal, TypeVar

from ampkit._core import warn
from ampkit.amp.autocast_mode import MatmulMode, matmul_mode_code
from ampkit.torch import _report, _settings
from ampkit.torch._report import Report
from ampkit.torch._settings import Settings

if TYPE_CHECKING:
    from collections.abc import Callable

    import torch

_Model = TypeVar("_Model", bound="torch.nn.Module")

__all__ = ["Activation", "Report", "disable", "enable", "is_enabled", "optimize", "report"]


class Activation:
    """What `enable()` returns. As a context manager, it restores on exit what held before."""

    def __init__(self, dtypes: frozenset[torch.dtype], previous: Settings | None) -> None:
        self.dtypes = dtypes
        """The dtypes that the plug-in took over, outside autocast too."""
        self._previous = previous

    def __enter__(self) -> Activation:
        return self

    def __exit__(self, *exception: object) -> None:
        from ampkit.torch import _overrides

        _overrides.swap_settings(self._previous)

    def __repr__(self) -> str:
        return f"<ampkit.torch, enabled for {_names(self.dtypes) or 'no dtype'}>"


def enable(matmul: MatmulMode | None = None, *, force: bool = False) -> Activation:
    """Takes over PyTorch's bfloat16 and float16 matmuls, convolutions and attention on the CPU.

    It holds for all threads, and for explicit 16-bit tensors as for autocast's. `matmul` is
    "fast" or "exact"; the default is "fast" unless AMPKIT_MATMUL says otherwise. Unless `force` is
    set, a dtype for which PyTorch has native kernels on this CPU is taken over only under autocast,
    or, with a warning, not at all where those are the faster.
    The first call lowers PyTorch's default thread count to the CPUs that the process may use.
    Raises ImportError without PyTorch, and RuntimeError if it lacks what the plug-in needs.
    """
    mode = matmul_mode_code(_default_mode() if matmul is None else matmul)
    if importlib.util.find_spec("torch") is None:
        raise ModuleNotFoundError(
            "ampkit.torch needs PyTorch: pip install 'ampkit[torch]'", name="torch"
        )
    from ampkit.torch import _probes

    _probes.require_features()
    from ampkit.torch import _overrides, _threads

    _threads.fit_default()
    native = frozenset() if force else _probes.native_dtypes()
    skipped = frozenset() if force else _probes.faster_native_dtypes()
    if skipped:
        warn(
            f"ampkit.torch leaves {_names(skipped)} to PyTorch, which has native kernels for this "
            "CPU; enable(force=True) takes over all the same"
        )
    settings = Settings(_probes.LOW_DTYPES - native, _probes.LOW_DTYPES - skipped, mode)
    _report.start()
    return Activation(settings.dtypes, _overrides.swap_settings(settings))


def disable() -> None:
    """Gives PyTorch its own kernels back."""
    if is_enabled():
        from ampkit.torch import _overrides

        _overrides.swap_settings(None)


def is_enabled() -> bool:
    """Whether `enable()` is in force, even if it left every dtype to PyTorch."""
    return _settings.current is not None


def optimize(
    model: _Model,
    recipe: Literal["int8", "int8-backward"] | None = None,
    *,
    module_filter_fn: Callable[[torch.nn.Module, str], bool] | None = None,
) -> _Model:
    """Gives the model fused layers and a fused loss, in place, and returns it.

    They act while the plug-in is on, under CPU autocast or on 16-bit weights. This calls `enable()`
    if it is off. Parameters and `state_dict` keys stay, and `report()` tells what was replaced.
    While gradients are on, `recipe` holds for each linear layer that the filter accepts, given the
    layer and its qualified name. Raises ValueError for an unknown recipe.
    """
    from ampkit.torch import _optimize

    _optimize.check_arguments(model, recipe)
    if not is_enabled():
        enable()
    _optimize.optimize(model, recipe, module_filter_fn)
    return model


def report(*, reset: bool = False) -> Report:
    """What ran on which engine, and what was left to PyTorch and why. Print it, or read its fields.

    It counts from the first `enable()`, or from the last call with `reset` set.
    """
    result = _report.current()
    if reset:
        _report.reset()
    return result


def __getattr__(name: str) -> object:
    if name != "optim":  # it imports PyTorch
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(f"{__name__}.optim")


def _default_mode() -> MatmulMode:
    return "exact" if os.environ.get("AMPKIT_MATMUL", "").lower() == "exact" else "fast"


def _names(dtypes: frozenset[torch.dtype]) -> str:
    return " and ".join(sorted(map(str, dtypes)))
