"""Calling the C library: ownership, errors and warnings.

The binding opens no scope, so it owns each reference that it gets and no error sticks.
"""

import os
import sys
import threading
import warnings
import weakref
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn, TypeAlias, TypeVar

from ampkit._core import openmp as openmp
from ampkit._native import ffi as ffi
from ampkit._native import lib as lib

T = TypeVar("T")
Handle: TypeAlias = Any  # a cffi pointer

_EXCEPTIONS: dict[int, type[Exception]] = {
    lib.AMP_ERR_ARGUMENT: ValueError,
    lib.AMP_ERR_FORMAT: ValueError,
    lib.AMP_ERR_INDEX: IndexError,
    lib.AMP_ERR_IO: OSError,
    lib.AMP_ERR_MEMORY: MemoryError,
    lib.AMP_ERR_UNSUPPORTED: NotImplementedError,
}
_PACKAGE = f"{Path(__file__).parents[1]}{os.sep}"

# Kernels run without the GIL, and C leaves it to callers not to change one gradient, optimizer or
# scaler from two threads. Calls that do so hold this.
state_lock = threading.RLock()
os.register_at_fork(after_in_child=state_lock._at_fork_reinit)  # type: ignore[attr-defined]

# By thread. A warning waits until its call has returned, since a filter may make it an exception.
_waiting_warnings: dict[int, list[str]] = {}
_held_exceptions: dict[int, BaseException] = {}


def text(pointer: Handle) -> str:
    return bytes(ffi.string(pointer)).decode(errors="replace")


def c_string(value: str, what: str) -> bytes:
    if not isinstance(value, str) or "\0" in value:
        raise ValueError(f"{what} must be a string, not {value!r}")
    return value.encode()


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warns at the nearest line that is not ampkit's."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def _on_warning(_kind: int, message: Handle, _user_data: Handle) -> None:
    _waiting_warnings.setdefault(threading.get_ident(), []).append(text(message))


ffi.def_extern(name="on_warning")(_on_warning)
lib.amp_set_warning_handler(lib.on_warning, ffi.NULL)


def _issue_warnings() -> None:
    for message in _waiting_warnings.pop(threading.get_ident(), ()):
        warn(message)


def hold_exception(error: BaseException) -> int:
    """Fails a callback. Its exception is raised again once C has unwound."""
    _held_exceptions[threading.get_ident()] = error
    return int(
        lib.amp_error_set(lib.AMP_ERR_CALLBACK, f"it raised {type(error).__name__}".encode())
    )


def _take_error() -> BaseException:
    code, message = lib.amp_error_code(), text(lib.amp_error_message())
    lib.amp_error_clear()
    held = _held_exceptions.pop(threading.get_ident(), None)
    if held is None or code != lib.AMP_ERR_CALLBACK:
        return _EXCEPTIONS.get(code, RuntimeError)(message)
    vars(held).setdefault("__notes__", []).append(message)
    return held


def raise_error() -> NoReturn:
    """Raises the thread's recorded error."""
    try:
        # Not through a variable, which its traceback would hold in a cycle, with callers' tensors.
        raise _take_error()
    finally:
        _issue_warnings()


def check(status: int) -> None:
    if status:
        raise_error()
    if _waiting_warnings:
        _issue_warnings()


def own(pointer: Handle) -> Handle:
    """Takes over a new reference, which is released when the result is collected."""
    if not pointer:
        raise_error()
    handle = ffi.gc(pointer, lib.amp_release)
    if _waiting_warnings:
        _issue_warnings()
    return handle


def query(function: Callable[..., T], *arguments: object) -> T:
    """Calls a function whose result cannot tell that it failed."""
    lib.amp_error_clear()
    result = function(*arguments)
    check(lib.amp_error_code())
    return result


def new_options(struct: str, *init_arguments: object, **fields: object) -> Handle:
    """An option struct with its defaults, and then `fields`."""
    options = ffi.new(f"{struct} *")
    getattr(lib, f"{struct}_init")(options, ffi.sizeof(struct), *init_arguments)
    for name, value in fields.items():
        try:
            setattr(options, name, value)
        except (TypeError, OverflowError) as error:
            raise type(error)(f"{name} cannot be {value!r}: {error}") from None
    return options


# The C strings that an option struct points to, for as long as it lives.
_option_strings: weakref.WeakKeyDictionary[Handle, list[Handle]] = weakref.WeakKeyDictionary()


def options_from(struct: str, /, **keywords: object) -> Handle:
    """`new_options` for a user's keywords. None keeps a default, and strings and paths will do."""
    known = {name for name, _ in ffi.typeof(struct).fields} - {"size"}
    fields, strings = {}, []
    for name, value in keywords.items():
        if name not in known:
            raise TypeError(f"unexpected keyword argument {name!r}")
        if isinstance(value, str | os.PathLike):
            encoded = (
                os.fsencode(value) if isinstance(value, os.PathLike) else c_string(value, name)
            )
            value = ffi.new("char[]", encoded)
            strings.append(value)
        if value is not None:
            fields[name] = value
    options = new_options(struct, **fields)
    _option_strings[options] = strings
    return options


def take_text(pointer: Handle) -> str:
    """The string of a new reference to an amp_text. Bytes that are not UTF-8 become U+FFFD."""
    with own(pointer) as handle:
        data = ffi.unpack(lib.amp_text_data(handle), lib.amp_text_size(handle))
    return bytes(data).decode(errors="replace")


def read_struct(struct: str, function: Callable[..., int], *arguments: object) -> Handle:
    """Calls a function that fills in a struct, given last with its size."""
    result = ffi.new(f"{struct} *")
    check(function(*arguments, result, ffi.sizeof(struct)))
    return result
