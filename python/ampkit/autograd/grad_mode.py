"""Whether this thread's ops are recorded for backward."""

import threading
from typing import Any

from ampkit._core import lib
from ampkit._core.region import F, Region

__all__ = ["enable_grad", "inference_mode", "is_grad_enabled", "no_grad", "set_grad_enabled"]


class _Saved(threading.local):
    def __init__(self) -> None:
        self.modes: list[bool] = []


_saved = _Saved()


def is_grad_enabled() -> bool:
    """Whether this thread's ops are recorded for backward."""
    return bool(lib.amp_is_grad_enabled())


class _GradMode(Region):
    _mode: bool

    def __new__(cls, function: Any = None) -> Any:
        """As a decorator it works with parentheses and without."""
        region = super().__new__(cls)
        return region(function) if callable(function) else region

    def __enter__(self) -> None:
        _saved.modes.append(is_grad_enabled())
        lib.amp_set_grad_enabled(self._mode)

    def __exit__(self, *exception: object) -> None:
        lib.amp_set_grad_enabled(_saved.modes.pop())


class no_grad(_GradMode):
    """A context manager and decorator in which nothing is recorded."""

    _mode = False


class enable_grad(_GradMode):
    """Turns recording on again inside `no_grad`."""

    _mode = True


def inference_mode(mode: Any = True) -> Any:
    """The same as `no_grad`; with `mode` False, as `enable_grad`."""
    return no_grad(mode) if mode else enable_grad()


class set_grad_enabled(_GradMode):
    """Sets the mode at once. As a context manager or decorator, it restores it afterwards."""

    def __new__(cls, mode: bool) -> Any:
        return super().__new__(cls)

    def __init__(self, mode: bool) -> None:
        self._before: bool | None = is_grad_enabled()
        self._mode = mode
        lib.amp_set_grad_enabled(mode)

    def _undo_construction(self) -> None:
        if self._before is not None:
            lib.amp_set_grad_enabled(self._before)
        self._before = None

    def __enter__(self) -> None:
        self._undo_construction()
        super().__enter__()

    def __call__(self, function: F) -> F:
        self._undo_construction()
        return super().__call__(function)
