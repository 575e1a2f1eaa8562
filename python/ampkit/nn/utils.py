"""Gradient clipping."""

from collections.abc import Iterable

from ampkit._core import check, lib, new_options, state_lock
from ampkit._tensor.base import new_list, wrap
from ampkit._tensor.tensor import Tensor

__all__ = ["clip_grad_norm_", "clip_grad_value_"]


def _each(parameters: Tensor | Iterable[Tensor]) -> Iterable[Tensor]:
    return [parameters] if isinstance(parameters, Tensor) else parameters


def clip_grad_norm_(
    parameters: Tensor | Iterable[Tensor],
    max_norm: float,
    norm_type: float | str = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    """Scales the gradients down to a joint norm of `max_norm`; returns the norm that they had."""
    tensors = new_list(("", p) for p in _each(parameters))
    options = new_options(
        "amp_clip_options", norm_type=float(norm_type), error_if_nonfinite=error_if_nonfinite
    )
    with state_lock:
        return wrap(lib.amp_clip_grad_norm_with(tensors, max_norm, options))


def clip_grad_value_(
    parameters: Tensor | Iterable[Tensor], clip_value: float, foreach: bool | None = None
) -> None:
    """Clamps each element of the gradients. With a scaler, call `unscale_` first."""
    tensors = new_list(("", p) for p in _each(parameters))
    with state_lock:
        check(lib.amp_clip_grad_value(tensors, clip_value))
