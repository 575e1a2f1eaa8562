"""Python code that C calls back: functions' forward and backward, and checkpoints."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any

from ampkit._core import Handle, ffi, hold_exception, lib, new_options
from ampkit._tensor.base import NONE, borrowed, handle_of
from ampkit._tensor.tensor import Tensor


class Call:
    """One call of a user's code. C keeps it alive for as long as a graph may need it."""

    name: str

    def forward(self, context: Handle, tensors: Sequence[Handle]) -> None:
        raise NotImplementedError

    def backward(self, context: Handle, tensors: Sequence[Handle]) -> None:
        raise NotImplementedError

    def run(self, function: Handle, arguments: Sequence[object]) -> Handle:
        """Runs amp_apply or amp_checkpoint. An argument that is no tensor goes as amp_none()."""
        handles = [handle_of(each) if isinstance(each, Tensor) else NONE for each in arguments]
        key = next(_keys)
        name = ffi.new("char[]", self.name.encode())
        described = new_options(
            "amp_function",
            name=name,
            forward=lib.on_forward,
            backward=lib.on_backward,
            destroy=lib.on_destroy,
            user_data=ffi.cast("void *", key),
        )
        _live[key] = self
        return function(described, handles, len(handles))


_keys = itertools.count(1)
_live: dict[int, Call] = {}


def tensor_or_none(pointer: Handle) -> Tensor | None:
    return None if pointer == NONE else borrowed(pointer)


def _callback(phase: str) -> Callable[..., int]:
    def callback(context: Handle, tensors: Handle, count: int, key: Handle) -> int:
        call = _live[int(ffi.cast("uintptr_t", key))]
        try:
            getattr(call, phase)(context, [tensors[i] for i in range(count)])
        except BaseException as error:
            return hold_exception(error)
        return int(lib.AMP_OK)

    return callback


def _forget(key: Handle, live: dict[int, Call] = _live, cast: Any = ffi.cast) -> None:
    """It may run while the interpreter is taking this module apart, so it needs no global."""
    del live[cast("uintptr_t", key).__int__()]


ffi.def_extern(name="on_forward", error=lib.AMP_ERR_CALLBACK)(_callback("forward"))
ffi.def_extern(name="on_backward", error=lib.AMP_ERR_CALLBACK)(_callback("backward"))
ffi.def_extern(name="on_destroy")(_forget)
