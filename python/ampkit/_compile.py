"""`compile`: graphs for Python functions and modules."""

from __future__ import annotations

import functools
import itertools
import threading
import types
from collections.abc import Callable, Hashable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict, cast, overload

from ampkit._core import (
    Handle,
    c_string,
    check,
    ffi,
    hold_exception,
    lib,
    new_options,
    own,
    read_struct,
    text,
)
from ampkit._core.devices import get_default_device
from ampkit._tensor.base import borrowed
from ampkit._tensor.tensor import Tensor
from ampkit._tensor.trees import Outline, flatten, unflatten
from ampkit.nn.module import Module

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

_NO_RESULT = object()


class Trace:
    """One trace of a compiled function. `str()` gives its graph as text."""

    def __init__(self, graph: Handle, number: int) -> None:
        self._graph, self._number = graph, number

    def _info(self) -> Handle:
        return read_struct("amp_trace_info", lib.amp_graph_get_trace, self._graph, self._number)

    @property
    def reason(self) -> str:
        """How its first call differed from that of the trace before it."""
        return text(self._info().reason)

    @property
    def obstacle(self) -> str | None:
        """Its first graph break, or why its function is not skipped; or None."""
        obstacle = self._info().obstacle
        return text(obstacle) if obstacle else None

    @property
    def replays(self) -> int:
        """The later calls that used it."""
        return int(self._info().replays)

    def _print(self, format: int) -> str:
        room = ffi.new("char[]", 1)
        while (
            length := lib.amp_graph_print(self._graph, self._number, format, room, len(room))
        ) >= len(room):
            room = ffi.new("char[]", length + 1)
        check(length < 0)
        return text(room)

    def __str__(self) -> str:
        return self._print(lib.AMP_GRAPH_TEXT)

    def dot(self) -> str:
        """The graph for Graphviz, with nodes coloured by dtype."""
        return self._print(lib.AMP_GRAPH_DOT)

    def __repr__(self) -> str:
        return f"Trace(reason={self.reason!r}, obstacle={self.obstacle!r}, replays={self.replays})"


class _Call:
    """One call, for as long as C may call back. Its result does not go through C."""

    def __init__(
        self, owner: CompiledFunction, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        self.owner, self.args, self.kwargs = owner, args, kwargs
        self.result: Any = _NO_RESULT
        self.tensors: list[Tensor] = self._list_tensors()

    def _list_tensors(self) -> list[Tensor]:
        """C needs them only to say why a trace was made."""
        return [each for each in (*self.args, *self.kwargs.values()) if isinstance(each, Tensor)]

    def run(self, context: Handle) -> None:
        self.result = self.owner._function(*self.args, **self.kwargs)

    def finish(self, outputs: Handle) -> Any:
        return self.result


class _Signature(NamedTuple):
    """What C cannot know of a trace whose function is skipped."""

    guards: dict[str, object]
    result: Outline


def _abandon(obstacle: str) -> None:
    check(lib.amp_trace_abandon(obstacle.encode()))


class _StaticCall(_Call):
    """One under `assume_static`, which may skip the function."""

    signature: _Signature  # of the trace that serves it
    interruption: BaseException | None = None

    def _list_tensors(self) -> list[Tensor]:
        tensors = super()._list_tensors()
        self.others: list[object] = []
        outline: Outline = ()
        if self.kwargs or len(tensors) < len(self.args):
            tensors.clear()
            outline = flatten((self.args, self.kwargs), tensors, self.others)
        self.guards = {
            "an argument other than a tensor": outline,
            "the default device": get_default_device(),
            "the module's training mode": getattr(self.owner._function, "training", None),
        }
        self.is_nested = lib.amp_is_tracing()
        return tensors

    def find_change(self, number: int) -> str | None:
        self.signature = self.owner._signatures[number]
        then = self.signature.guards
        if self.guards == then:
            return None
        return next(name for name, now in self.guards.items() if now != then[name])

    def run(self, context: Handle) -> None:
        if self.interruption:
            raise self.interruption
        super().run(context)
        if self.is_nested or not lib.amp_is_tracing():
            return
        tensors: list[Tensor] = []
        others: list[object] = []
        outline = flatten(self.result, tensors, others)
        for other in self.others:
            if not isinstance(other, Hashable):
                _abandon(f"an argument is a {type(other).__name__}, which can change unseen")
        if others:
            _abandon(f"it returns a {type(others[0]).__name__}, which only it can make")
        for tensor in tensors:
            check(lib.amp_context_return(context, tensor._handle))
        number = lib.amp_graph_trace_count(self.owner._graph)
        self.owner._signatures[number] = _Signature(self.guards, outline)

    def finish(self, outputs: Handle) -> Any:
        if self.result is not _NO_RESULT:
            return self.result
        tensors = (borrowed(lib.amp_list_tensor(outputs, i)) for i in itertools.count())
        return unflatten(self.signature.result, tensors)


class _Running(threading.local):
    call: _Call
    change: Handle  # kept for C to copy


# C holds no reference to Python's objects, so a compiled function in a cycle can be collected.
_running = _Running()
_INTERRUPTED = ffi.new("char[]", b"its guards were interrupted")


def _on_call(context: Handle, _tensors: Handle, _count: int, _user_data: Handle) -> int:
    try:
        _running.call.run(context)
    except BaseException as error:
        return hold_exception(error)
    return int(lib.AMP_OK)


def _on_guard(number: int, _user_data: Handle) -> Handle:
    call = cast(_StaticCall, _running.call)
    try:
        change = None if call.interruption else call.find_change(number)
    except BaseException as error:  # no trace fits then, and the call that follows raises it
        call.interruption = error
    if call.interruption:
        return _INTERRUPTED
    if change is None:
        return ffi.NULL
    _running.change = ffi.new("char[]", f"{change} has changed".encode())
    return _running.change


ffi.def_extern(name="on_graph_call", error=lib.AMP_ERR_CALLBACK)(_on_call)
ffi.def_extern(name="on_graph_guard", error=_INTERRUPTED)(_on_guard)


class CompiledFunction:
    """What `compile` makes of a function."""

    def __init__(self, function: Callable[..., Any], name: str, settings: dict[str, Any]) -> None:
        if not isinstance(function, Module):
            functools.update_wrapper(self, function, updated=())
        self._function, self._name, self._settings = function, name, settings
        self._new_call = _StaticCall if settings.get("assume_static") else _Call
        self._signatures: dict[int, _Signature] = {}
        c_name = ffi.new("char[]", c_string(name, "the name"))
        described = new_options("amp_function", name=c_name, forward=lib.on_graph_call)
        options = new_options("amp_graph_options", guard=lib.on_graph_guard, **settings)
        self._graph = own(lib.amp_compile(described, options))

    @property
    def traces(self) -> list[Trace]:
        """Oldest first."""
        return [Trace(self._graph, i) for i in range(lib.amp_graph_trace_count(self._graph))]

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        call, running = self._new_call(self, args, kwargs), vars(_running)
        handles = [tensor._handle for tensor in call.tensors]
        outer, running["call"] = running.get("call"), call
        try:
            outputs = own(lib.amp_graph_call(self._graph, handles, len(handles)))
        finally:
            running["call"] = outer
        return call.finish(outputs)

    def __get__(self, instance: object, owner: type | None = None) -> Callable[..., Any]:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts with no traces."""
        return CompiledFunction, (self._function, self._name, self._settings)


class CompiledModule(Module):
    """What `compile` makes of a module. It has the original's attributes, and its names for
    parameters, so the two load each other's state."""

    _orig_mod: Module

    def __init__(self, compiled: CompiledFunction) -> None:
        vars(self).update(forward=compiled, _orig_mod=compiled._function)

    @property
    def traces(self) -> list[Trace]:
        compiled: CompiledFunction = vars(self)["forward"]
        return compiled.traces

    def __getattr__(self, name: str) -> Any:
        return getattr(self._orig_mod, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._orig_mod, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self._orig_mod, name)

    def _register(self, kind: str, name: str, value: object, expected: type) -> None:
        self._orig_mod._register(kind, name, value, expected)

    def _walk(self, prefix: str, seen: set[int] | None) -> Iterator[tuple[str, Module]]:
        return self._orig_mod._walk(prefix, seen)

    def _named(self, kind: str, prefix: str, recurse: bool) -> Iterator[tuple[str, Any]]:
        return self._orig_mod._named(kind, prefix, recurse)

    def train(self, mode: bool = True) -> Self:
        self._orig_mod.train(mode)
        return self

    def __repr__(self) -> str:
        return f"compiled {self._orig_mod!r}"

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledModule, (self.forward,)


class _Options(TypedDict, total=False):
    fullgraph: bool
    recompile_limit: int | None
    name: str | None
    disable: bool
    optimize: bool
    assume_static: bool
    dynamic: bool | None
    backend: object
    mode: str | None
    options: object


@overload
def compile(model: Module, **settings: Unpack[_Options]) -> CompiledModule: ...  # type: ignore[overload-overlap]
@overload
def compile(model: Callable[..., Any], **settings: Unpack[_Options]) -> CompiledFunction: ...
@overload
def compile(**settings: Unpack[_Options]) -> Callable[[Callable[..., Any]], CompiledFunction]: ...
def compile(
    model: Any = None,
    *,
    fullgraph: bool = False,
    recompile_limit: int | None = None,
    name: str | None = None,
    disable: bool = False,
    optimize: bool = True,
    assume_static: bool = False,
    dynamic: bool | None = None,
    backend: object = None,
    mode: str | None = None,
    options: object = None,
) -> Any:
    """Has a function or a module launch its ops, and their backward, as an optimised graph. The
    results are eager code's, bit for bit. It is a decorator too, and `traces` tell what happened.

    The function runs at every call, and other ops make another trace, up to `recompile_limit` (8).
    Reading a value, as `item()` does, is a graph break: it warns once, or is an error under
    `fullgraph`. `assume_static` lets calls skip the function. It is your promise that the ops
    depend on nothing but the arguments, grad mode and autocast's state.
    `dynamic`, `backend`, `mode` and `options` are accepted and ignored.
    """
    switches = {"fullgraph": fullgraph, "optimize": optimize, "assume_static": assume_static}
    settings: dict[str, Any] = {key: bool(value) for key, value in switches.items()}
    if recompile_limit is not None:
        settings["max_traces"] = recompile_limit

    def wrap(function: Any) -> Any:
        if not callable(function):
            raise TypeError(f"compile takes a function or a module, not {type(function).__name__}")
        if disable:
            return function
        own_name = getattr(function, "__name__", type(function).__name__)
        compiled = CompiledFunction(function, name or own_name, settings)
        return CompiledModule(compiled) if isinstance(function, Module) else compiled

    return wrap if model is None else wrap(model)
