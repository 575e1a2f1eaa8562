"""Autocast for the forward and backward of a Function."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Mapping
from typing import Any, overload

from ampkit._core import dtypes, lib, text
from ampkit._core.dtypes import dtype as DType
from ampkit._core.region import F
from ampkit._tensor.tensor import Tensor
from ampkit.amp.autocast_mode import autocast, device_type_name, is_autocast_enabled
from ampkit.amp.autocast_state import AutocastState
from ampkit.autograd.function import running


def _cast(value: Any, device_type: str, dtype: DType) -> Any:
    """Casts what autocast may cast, in nested lists, tuples and dictionaries too."""
    if isinstance(value, Tensor):
        eligible = value.is_floating_point() and value.dtype is not dtypes.float64
        on_device = value.device.type == device_type.partition(":")[0]
        return value.to(dtype) if eligible and on_device else value
    if isinstance(value, Mapping):
        return {key: _cast(item, device_type, dtype) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [_cast(item, device_type, dtype) for item in value]
        return getattr(value, "_make", type(value))(items)
    return value


def _enabled_types(device_type: str | None) -> list[str]:
    """Those whose autocast is on. None stands for all."""
    names = itertools.takewhile(bool, map(lib.amp_device_type_name, itertools.count()))
    candidates = map(text, names) if device_type is None else [device_type]
    return [each for each in candidates if is_autocast_enabled(each)]


def _note_state(device_type: str | None) -> None:
    """The outermost wrapper in a Function's forward is the one that counts for its backward."""
    if running.ctx is not None and not hasattr(running.ctx, "_forward_autocast"):
        running.ctx._forward_autocast = AutocastState(device_type)


@overload
def custom_fwd(
    fwd: F, *, device_type: str | None = None, cast_inputs: DType | None = None
) -> F: ...
@overload
def custom_fwd(
    *, device_type: str | None = None, cast_inputs: DType | None = None
) -> Callable[[F], F]: ...
def custom_fwd(
    fwd: Any = None, *, device_type: str | None = None, cast_inputs: DType | None = None
) -> Any:
    """Decorates a forward. With `cast_inputs`, a call under autocast has its floating-point
    arguments cast to that type, and runs with autocast off. With no `device_type`, that is so for
    the autocast of any."""
    if device_type is not None:
        device_type_name(device_type)
    if fwd is None:
        return functools.partial(custom_fwd, device_type=device_type, cast_inputs=cast_inputs)

    @functools.wraps(fwd)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        with contextlib.ExitStack() as regions:
            if cast_inputs is not None:
                for each in _enabled_types(device_type):
                    regions.enter_context(autocast(each, enabled=False))
                    args, kwargs = _cast((args, kwargs), each, cast_inputs)
            _note_state(device_type)
            return fwd(*args, **kwargs)

    return wrapper


@overload
def custom_bwd(bwd: F, *, device_type: str | None = None) -> F: ...
@overload
def custom_bwd(*, device_type: str | None = None) -> Callable[[F], F]: ...
def custom_bwd(bwd: Any = None, *, device_type: str | None = None) -> Any:
    """Decorates a backward, which then runs under autocast just as its forward did."""
    if device_type is not None:
        device_type_name(device_type)
    if bwd is None:
        return functools.partial(custom_bwd, device_type=device_type)

    @functools.wraps(bwd)
    def wrapper(ctx: Any, *grad_outputs: Any) -> Any:
        if not hasattr(ctx, "_forward_autocast"):
            raise AttributeError("custom_bwd needs custom_fwd on the same Function's forward")
        with ctx._forward_autocast:
            return bwd(ctx, *grad_outputs)

    return wrapper
