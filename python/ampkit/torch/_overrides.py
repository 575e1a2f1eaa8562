"""Putting the plug-in's kernels into PyTorch's dispatcher.

A module's table of kernels says at which level they sit:

- AUTOCAST_KERNELS stand in for autocast. Each is called with the matmul mode, the low dtype and the
  op's arguments, none of them cast yet. Autocast and autograd are still on.
- AUTOGRAD_KERNELS bring their own backward, and KERNELS are below autograd, where they see forward
  and backward alike. Both are called with the mode and the arguments, if the first has 16 bits.

A kernel sees only plain tensors on the CPU. It returns the op's result, or raises `Declined`.

The kernels are Python's, since PyTorch's stable ABI can neither pass addmm's scalars nor call the
kernel that it replaced.
"""

import sys
import threading
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import torch
from torch.autograd import forward_ad

from ampkit.torch import (
    _attention,
    _conv,
    _encoder,
    _linear,
    _matmul,
    _onednn,
    _probes,
    _recurrent,
    _sdpa,
    _settings,
)
from ampkit.torch._kernel import (
    FOREIGN_KEYS,
    Declined,
    Kernel,
    Kernels,
    attempt,
    hidden_from_compiler,
)
from ampkit.torch._probes import LOW_DTYPES
from ampkit.torch._report import left
from ampkit.torch._settings import Settings

Library: TypeAlias = Any  # a torch.library.Library, whose methods are untyped
Keys: TypeAlias = Any  # a DispatchKeySet

_Key = torch._C.DispatchKey
_CPU = torch._C.DispatchKeySet(_Key.CPU)
_SMALL_OPERANDS = 1 << 28  # the product of their sizes, as for 128 x 128 each
_NESTED = torch._C.DispatchKeySet(_Key.NestedTensorCPU).add(_Key.AutogradNestedTensor).raw_repr()
_FOREIGN = "a tracer, a transform, a subclass or another layout must see it"
_WIDE = "it is not in 16 bits"

_libraries: list[Library] = []
_lock = threading.Lock()


def _leave(*_: object, **__: object) -> None:
    raise Declined("ampkit has no kernel for it")


# The rest of what autocast lowers. With a row here, an op gets no stale copy of a weight.
_OTHER_LOWERED_OPS = "addbmm", "conv_tbc", "linalg_vecdot", "prelu"


def _next_kernel(op: str, key: str) -> Kernel:
    """PyTorch's own, as a function of the dispatch keys and the op's arguments."""
    own = getattr(_Key, key)
    if key != "AutogradCPU" and not torch._C._dispatch_has_kernel_for_dispatch_key(
        f"aten::{op}", own
    ):
        redispatch = _probes.find_op(op)._handle.redispatch_boxed
        return lambda keys, *rest, **keywords: redispatch(keys.remove(own), *rest, **keywords)
    kernel: Kernel = torch.library.get_kernel(f"aten::{op}", key).call_boxed
    return kernel


def _without_cast_cache(function: Kernel, *arguments: object, **keywords: object) -> object:
    was_enabled = torch.is_autocast_cache_enabled()
    torch.set_autocast_cache_enabled(False)
    try:
        return function(*arguments, **keywords)
    finally:
        torch.set_autocast_cache_enabled(was_enabled)


def _at_autocast(op: str, kernel: Kernel, original: Kernel) -> Kernel:
    foreign = FOREIGN_KEYS & ~_NESTED if op in _encoder.AUTOCAST_KERNELS else FOREIGN_KEYS

    def override(keys: Keys, *arguments: object, **keywords: object) -> object:
        now, dtype = _settings.current, torch.get_autocast_dtype("cpu")
        if now is None:
            return original(keys, *arguments, **keywords)
        if dtype not in now.autocast_dtypes:
            left[op, f"PyTorch has native kernels for {dtype}"] += 1
            return original(keys, *arguments, **keywords)
        if keys.raw_repr() & foreign or forward_ad._current_level >= 0:
            left[op, _FOREIGN] += 1
        else:
            result = attempt(op, kernel, (now.mode, dtype, *arguments), keywords)
            if result is not NotImplemented:
                return result
        return _without_cast_cache(original, keys, *arguments, **keywords)

    return override


def _takes(op: str, now: Settings, dtype: torch.dtype) -> bool:
    """Whether the plug-in has this dtype outside autocast. If not, it counts the call as left."""
    if dtype in now.dtypes:
        return True
    left[op, f"PyTorch has native kernels for {dtype}" if dtype in LOW_DTYPES else _WIDE] += 1
    return False


def _below_autocast(op: str, kernel: Kernel, original: Kernel) -> Kernel:
    def override(keys: Keys, *arguments: Any, **keywords: object) -> object:
        now = _settings.current
        if now and not keys.raw_repr() & FOREIGN_KEYS and _takes(op, now, arguments[0].dtype):
            result = attempt(op, kernel, (now.mode, *arguments), keywords)
            if result is not NotImplemented:
                return result
        return original(keys, *arguments, **keywords)

    return override


def _in_place_of_cpu_kernel(op: str, kernel: Kernel, original: Kernel) -> Kernel:
    """The cheapest place, with no keys to look at. But `original` then holds the GIL, so a large
    call goes to the kernel of the op's `out=` form."""
    with_out = _probes.find_op(f"{op}.out")._handle.redispatch_boxed

    def override(*arguments: Any, **keywords: object) -> object:
        now = _settings.current
        if now and _takes(op, now, arguments[0].dtype):
            result = attempt(op, kernel, (now.mode, *arguments), keywords)
            if result is not NotImplemented:
                return result
        if arguments[-2].numel() * arguments[-1].numel() <= _SMALL_OPERANDS:
            return original(_CPU, *arguments, **keywords)
        return with_out(_CPU, *arguments, **keywords, out=arguments[0].new_empty(0))

    return override


class _Level(NamedTuple):
    key: str
    wrap: Callable[[str, Kernel, Kernel], Kernel]
    kernels: Kernels


def _gather(table: str) -> Kernels:
    modules = _attention, _conv, _encoder, _linear, _matmul, _recurrent, _sdpa
    return {op: kernel for each in modules for op, kernel in getattr(each, table, {}).items()}


_LOW, _COMMON = _gather("KERNELS"), ("mm", "addmm", "bmm", "baddbmm")
LEVELS = (
    _Level(
        "AutocastCPU",
        _at_autocast,
        dict.fromkeys(_OTHER_LOWERED_OPS, _leave) | _gather("AUTOCAST_KERNELS"),
    ),
    _Level("AutogradCPU", _below_autocast, _gather("AUTOGRAD_KERNELS")),
    # Just above the CPU's own kernel, which is then called without the GIL. One that had been
    # replaced could only be called with it.
    _Level("BackendSelect", _below_autocast, {op: _LOW[op] for op in _LOW if op not in _COMMON}),
    _Level("CPU", _in_place_of_cpu_kernel, {op: _LOW[op] for op in _COMMON}),
)


def _register(library: Library) -> None:
    for key, wrap, kernels in LEVELS:
        for op, kernel in kernels.items():
            override = hidden_from_compiler(wrap(op, kernel, _next_kernel(op, key)))
            library.impl(op, override, key, with_keyset=key != "CPU")


def _open() -> list[Library]:
    aten, onednn = (torch.library.Library(name, "IMPL") for name in ("aten", "mkldnn"))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        _register(aten)
        _onednn.register(onednn)
    return [aten, onednn]


def swap_settings(new: Settings | None) -> Settings | None:
    """Makes `new` the current settings and returns the old ones. With no dtype to take, PyTorch is
    untouched."""
    global _libraries
    with _lock:
        previous, _settings.current = _settings.current, new
        if new and new.autocast_dtypes:
            _libraries = _libraries or _open()
        # The dispatcher takes no lock, and frees a kernel that another thread may be about to run.
        # So with such threads the overrides stay, and pass every call on.
        elif len(sys._current_frames()) == 1:
            while _libraries:
                _libraries.pop()._destroy()
    return previous
