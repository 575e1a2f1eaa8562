"""The gradient scaler."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from ampkit._core import (
    Handle,
    check,
    lib,
    new_options,
    own,
    query,
    read_struct,
    state_lock,
    text,
)
from ampkit._core.devices import device as Device
from ampkit._core.devices import device_name
from ampkit._core.fixed import Fixed
from ampkit._tensor.base import wrap
from ampkit._tensor.tensor import Tensor
from ampkit.optim.optimizer import Optimizer

Outputs = TypeVar("Outputs")

# PyTorch's keys, and the fields of amp_scaler_state.
_STATE_FIELDS = {
    "scale": "scale",
    "growth_factor": "growth_factor",
    "backoff_factor": "backoff_factor",
    "growth_interval": "growth_interval",
    "_growth_tracker": "growth_tracker",
}


def _require_optimizer(optimizer: object) -> Optimizer:
    if not isinstance(optimizer, Optimizer):
        raise TypeError(f"expected an ampkit.optim.Optimizer, not {type(optimizer)}")
    return optimizer


class GradScaler:
    """Scales the loss so that float16 gradients do not underflow, and skips steps that overflow.

    Beyond PyTorch's options: the scale stays from `min_scale` to `max_scale`, and backs off after
    `hysteresis` overflows in a row. An overflow at `min_scale` is a RuntimeError from `update`.
    """

    _scale = Fixed(instead="get_scale() and update(new_scale)")
    _init_scale = Fixed(instead="load_state_dict()")
    _growth_tracker = Fixed(instead="state_dict() and load_state_dict()")
    _growth_factor = Fixed(instead="get_growth_factor() and its setter")
    _backoff_factor = Fixed(instead="get_backoff_factor() and its setter")
    _growth_interval = Fixed(instead="get_growth_interval() and its setter")
    _enabled = Fixed(instead="is_enabled(), or a new scaler")

    def __init__(
        self,
        device: str | Device = "cuda",
        init_scale: float = 2.0**16,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        enabled: bool = True,
        *,
        min_scale: float = 2.0**-14,
        max_scale: float | None = None,
        hysteresis: int = 1,
    ) -> None:
        if not isinstance(device, str | Device):
            raise TypeError(
                f'the device comes first, as in GradScaler("cuda", init_scale={device!r})'
            )
        self._device = device
        self._limits: dict[str, Any] = {"min_scale": min_scale, "hysteresis": hysteresis}
        if max_scale is not None:
            self._limits["max_scale"] = max_scale
        options = new_options(
            "amp_scaler_options",
            init_scale=init_scale,
            growth_factor=growth_factor,
            backoff_factor=backoff_factor,
            growth_interval=growth_interval,
            enabled=bool(enabled),
            **self._limits,
        )
        self._handle = own(lib.amp_scaler_new(device_name(device), options))

    def scale(self, outputs: Outputs) -> Outputs:
        """A tensor times the scale; or the same for each in nested lists and tuples."""
        if not self.is_enabled():
            return outputs
        scaled: Any
        if isinstance(outputs, Tensor):
            with state_lock:
                scaled = wrap(lib.amp_scaler_scale(self._handle, outputs._handle))
        elif isinstance(outputs, Iterable) and not isinstance(outputs, str | bytes):
            scaled = map(self.scale, outputs)
            scaled = type(outputs)(scaled) if isinstance(outputs, list | tuple) else scaled
        else:
            raise ValueError(f"scale takes a tensor or an iterable of them, not {type(outputs)}")
        return scaled  # type: ignore[no-any-return]

    def _run(self, function: Handle, optimizer: Handle) -> None:
        status = function(self._handle, optimizer)
        if status == lib.AMP_ERR_DTYPE:
            raise ValueError(text(lib.amp_error_message()))
        check(status)

    def unscale_(self, optimizer: Optimizer) -> None:
        """Divides the optimizer's gradients by the scale, so that they can be clipped or read."""
        with state_lock:
            self._run(lib.amp_scaler_unscale, _require_optimizer(optimizer)._handle_for_scaler())

    def step(self, optimizer: Optimizer, *args: Any, **kwargs: Any) -> Any:
        """Unscales if that is still to do, and steps unless a gradient is inf or NaN."""
        runs_in_c = _require_optimizer(optimizer)._steps_in_c()
        has_closure = "closure" in kwargs or (runs_in_c and any(arg is not None for arg in args))
        if self.is_enabled() and has_closure:
            raise RuntimeError("a closure cannot be used while the scaler is enabled")
        if has_closure or not (runs_in_c or self.is_enabled()):
            return optimizer.step(*args, **kwargs)
        with state_lock:
            self._run(lib.amp_scaler_step, optimizer._handle_for_scaler())
            optimizer._note_scaled_step()
            if not runs_in_c and self.last_step_applied:
                return optimizer.step(*args, **kwargs)
        return None

    def update(self, new_scale: float | Tensor | None = None) -> None:
        """Ends the iteration, and adjusts the scale or sets it to `new_scale`."""
        with state_lock:
            if new_scale is None:
                check(lib.amp_scaler_update(self._handle))
            else:
                check(lib.amp_scaler_update_to(self._handle, float(new_scale)))

    @property
    def last_step_applied(self) -> bool:
        """Whether the latest `step` changed the parameters. It waits for the device."""
        with state_lock:
            return bool(query(lib.amp_scaler_last_step_applied, self._handle))

    def is_enabled(self) -> bool:
        """False if the scaler passes losses and steps straight through."""
        return bool(lib.amp_scaler_is_enabled(self._handle))

    def _state(self) -> Handle:
        with state_lock:
            return read_struct("amp_scaler_state", lib.amp_scaler_get_state, self._handle)

    def _set(self, **fields: float) -> None:
        with state_lock:
            state = self._state()
            for name, value in fields.items():
                setattr(state, name, value)
            check(lib.amp_scaler_set_state(self._handle, state))

    def get_scale(self) -> float:
        """The loss scale, or 1 if disabled. It waits for the device."""
        return float(self._state().scale)

    def get_growth_factor(self) -> float:
        """What the scale is multiplied by after `growth_interval` clean steps."""
        return float(self._state().growth_factor)

    def get_backoff_factor(self) -> float:
        """What the scale is multiplied by after an overflow."""
        return float(self._state().backoff_factor)

    def get_growth_interval(self) -> int:
        """The clean steps in a row that it takes for the scale to grow."""
        return int(self._state().growth_interval)

    def set_growth_factor(self, new_factor: float) -> None:
        """Sets the growth factor, which is above 1."""
        self._set(growth_factor=new_factor)

    def set_backoff_factor(self, new_factor: float) -> None:
        """Sets the backoff factor, which is between 0 and 1."""
        self._set(backoff_factor=new_factor)

    def set_growth_interval(self, new_interval: int) -> None:
        """Sets the growth interval, which is 1 or more."""
        self._set(growth_interval=new_interval)

    def state_dict(self) -> dict[str, Any]:
        """PyTorch's five entries, and a sixth with hysteresis. Empty if disabled."""
        if not self.is_enabled():
            return {}
        state = self._state()
        saved = {key: getattr(state, field) for key, field in _STATE_FIELDS.items()}
        if self._limits["hysteresis"] > 1:
            saved["_overflow_tracker"] = state.overflow_tracker
        return saved

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Restores what `state_dict` gave. A disabled scaler ignores it."""
        if not self.is_enabled():
            return
        if not state_dict:
            raise RuntimeError("the state is empty, perhaps because a disabled scaler saved it")
        fields = {field: state_dict[key] for key, field in _STATE_FIELDS.items()}
        self._set(**fields, overflow_tracker=state_dict.get("_overflow_tracker", 0))

    def __getstate__(self) -> dict[str, Any]:
        return {"device": self._device, "limits": self._limits, "state": self.state_dict()}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        state = saved["state"]
        scale = state.get("scale", 1)
        GradScaler.__init__(self, saved["device"], scale, enabled=bool(state), **saved["limits"])
        self.load_state_dict(state)
