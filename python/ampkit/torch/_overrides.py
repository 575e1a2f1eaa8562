"""Putting the plug-in's kernels into PyTorch's dispatcher, and taking them out.

They sit at the CPU key, below autocast and autograd, so they see forward and backward alike. One
that brings its own backward sits at autograd's key.
"""

import threading
import warnings
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import torch

from ampkit.torch import _attention, _matmul, _sdpa, _widened

Library: TypeAlias = Any  # a torch.library.Library, whose methods are untyped

KERNELS: dict[str, Callable[..., object]] = {
    **_matmul.KERNELS,
    **_attention.KERNELS,
    **_sdpa.KERNELS,
    **_widened.KERNELS,
}


@dataclass(frozen=True)
class Settings:
    dtypes: frozenset[torch.dtype]
    mode: int  # an amp_matmul_mode


settings: Settings | None = None
_library: Library | None = None
_lock = threading.Lock()
# PyTorch frees a kernel once it is unregistered, though another thread may be inside it, waiting
# for the GIL. Handles keep the latest ones alive.
_retired: deque[list[object]] = deque(maxlen=32)


def _hidden_from_compiler(function: Callable[..., object]) -> Callable[..., object]:
    """torch.compile would trace any Python that an op left out of its graph happens to run."""
    try:
        frames = torch._C._dynamo.eval_frame
        skip = frames._FrameAction.SKIP
        frames.set_code_exec_strategy(function.__code__, frames._FrameExecStrategy(skip, skip))
    except AttributeError:
        # The public way, which is slower to import and to call.
        function = torch.compiler.disable(function)  # type: ignore[no-untyped-call]
    return function


def _dispatch_key(op: str) -> str:
    return "AutogradCPU" if op in _sdpa.KERNELS else "CPU"


def _override(op: str) -> Callable[..., object]:
    kernel = KERNELS[op]
    original = torch.library.get_kernel(f"aten::{op}", _dispatch_key(op)).call_boxed

    def override(keys: Any, first: torch.Tensor, *rest: object, **keywords: object) -> object:
        now = settings
        if now and first.dtype in now.dtypes:
            result = kernel(now.mode, first, *rest, **keywords)
            if result is not None:
                return result
        return original(keys, first, *rest, **keywords)

    return _hidden_from_compiler(override)


def _register() -> Library:
    overrides = {op: _override(op) for op in KERNELS}
    library: Library = torch.library.Library("aten", "IMPL")  # type: ignore[no-untyped-call]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        for op, override in overrides.items():
            library.impl(op, override, _dispatch_key(op), with_keyset=True)
    return library


def _unregister(library: Library) -> None:
    _retired.append([torch.library.get_kernel(f"aten::{op}", _dispatch_key(op)) for op in KERNELS])
    library._destroy()


def exchange(new: Settings | None) -> Settings | None:
    """Puts `new` in force and returns what was. With no dtype to take, PyTorch is untouched."""
    global settings, _library
    with _lock:
        if new and new.dtypes:
            _library = _library or _register()
        elif _library:
            _unregister(_library)
            _library = None
        previous, settings = settings, new
    return previous
