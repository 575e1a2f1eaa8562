"""`compile`: graphs for Python functions and modules."""

from __future__ import annotations

import functools
import gc
import itertools
import threading
import types
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict, overload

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
from ampkit._device import get_default_device
from ampkit._module_guards import ModuleGuards, is_watching
from ampkit._tensor import Tensor, borrowed
from ampkit._trees import Outline, flatten, replace_tensors, unflatten
from ampkit._variable_guards import VariableGuards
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
        """Why it was traced."""
        return text(self._info().reason)

    @property
    def obstacle(self) -> str | None:
        """Why calls like this one run eagerly; None if it was captured."""
        obstacle = self._info().obstacle
        return text(obstacle) if obstacle else None

    @property
    def replays(self) -> int:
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


class _PythonSide(NamedTuple):
    """What C cannot know of a trace."""

    arguments: Outline
    default_device: object
    modules: ModuleGuards
    variables: VariableGuards
    result: Outline


def _abandon(obstacle: str) -> None:
    check(lib.amp_trace_abandon(obstacle.encode()))


def _standing_in(argument: Tensor, pointer: Handle) -> Tensor:
    stand_in = object.__new__(type(argument))
    vars(stand_in).update(vars(argument), _handle=borrowed(pointer)._handle)
    return stand_in


class _Call:
    """One call, for as long as C may call back."""

    side: _PythonSide  # of the trace that serves it

    def __init__(
        self, owner: CompiledFunction, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        self.owner, self.arguments = owner, (args, kwargs)
        self.result: Any = _NO_RESULT  # unless it does not come back through C
        self.interruption: BaseException | None = None
        self.others: list[object] = []
        self.tensors: list[Tensor] = [each for each in args if isinstance(each, Tensor)]
        self.outline: Outline = ()
        if kwargs or len(self.tensors) < len(args):
            self.tensors.clear()
            self.outline = flatten(self.arguments, self.tensors, self.others)

    def find_change(self, number: int) -> str | None:
        side = self.side = self.owner._sides[number]
        if self.outline != side.arguments:
            return "an argument other than a tensor"
        if get_default_device() != side.default_device:
            return "the default device"
        return side.modules.first_change() or side.variables.first_change()

    def run(self, context: Handle, pointers: Sequence[Handle]) -> None:
        if self.interruption:
            raise self.interruption
        if is_watching() or not lib.amp_is_tracing():
            self.result = self.owner._function(*self.arguments[0], **self.arguments[1])
            return
        default_device = get_default_device()
        variables = VariableGuards([self.owner._function, *self.others])
        for name in (name for each in self.tensors for name in vars(each)):
            if name in variables.attribute_names:
                _abandon(f"it may read the attribute {name} of a tensor among its arguments")
        with ModuleGuards() as modules:
            result = self._trace(context, pointers)
        variables.forget_what_grew()
        if written := modules.written or variables.first_change():
            _abandon(f"it changes {written}, which a replay would not")
        self.side = _PythonSide(self.outline, default_device, modules, variables, result)
        self.owner._sides[lib.amp_graph_trace_count(self.owner._graph)] = self.side
        gc.collect(1)  # so that C does not take garbage for tensors that the function keeps

    def _trace(self, context: Handle, pointers: Sequence[Handle]) -> Outline:
        for other in self.others:
            if not isinstance(other, Hashable):
                _abandon(f"an argument is a {type(other).__name__}, which can change unseen")
        by_pointer = dict(zip(pointers, map(_standing_in, self.tensors, pointers), strict=True))
        stand_ins = [by_pointer[pointer] for pointer in pointers]
        originals = dict(zip(map(id, stand_ins), self.tensors, strict=True))
        coming = iter(stand_ins)
        given = replace_tensors(self.arguments, lambda _: next(coming))
        try:
            before, left = flatten(given, [], []), list[Tensor]()
            result = self.owner._function(*given[0], **given[1])
            if flatten(given, left, []) != before or [*map(id, left)] != [*map(id, stand_ins)]:
                _abandon("it changes a list, dictionary or dataclass among its arguments")
            return self._hand_over(context, result)
        finally:
            replace_tensors(given, lambda tensor: originals.get(id(tensor), tensor))

    def _hand_over(self, context: Handle, result: Any) -> Outline:
        tensors: list[Tensor] = []
        others: list[object] = []
        outline = flatten(result, tensors, others)
        if others:
            _abandon(f"it returns a {type(others[0]).__name__}, which a replay could not make")
            self.result = result
        for tensor in tensors:
            check(lib.amp_context_return(context, tensor._handle))
        return outline


class _Running(threading.local):
    call: _Call
    change: Handle  # kept for C to copy


# C holds no reference to Python's objects, so a compiled function in a cycle can be collected.
_running = _Running()
_INTERRUPTED = ffi.new("char[]", b"its guards were interrupted")


def _on_call(context: Handle, tensors: Handle, count: int, _user_data: Handle) -> int:
    call = _running.call
    try:
        call.run(context, [tensors[i] for i in range(count)])
    except BaseException as error:
        return hold_exception(error)
    return int(lib.AMP_OK)


def _on_guard(number: int, _user_data: Handle) -> Handle:
    call = _running.call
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
        self._sides: dict[int, _PythonSide] = {}
        c_name = ffi.new("char[]", c_string(name, "the name"))
        described = new_options("amp_function", name=c_name, forward=lib.on_graph_call)
        options = new_options("amp_graph_options", guard=lib.on_graph_guard, **settings)
        self._graph = own(lib.amp_compile(described, options))

    @property
    def traces(self) -> list[Trace]:
        """Oldest first."""
        return [Trace(self._graph, i) for i in range(lib.amp_graph_trace_count(self._graph))]

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        call, running = _Call(self, args, kwargs), vars(_running)
        handles = [tensor._handle for tensor in call.tensors]
        outer, running["call"] = running.get("call"), call
        try:
            outputs = own(lib.amp_graph_call(self._graph, handles, len(handles)))
        finally:
            running["call"] = outer
        if call.result is not _NO_RESULT:
            return call.result
        tensors = (borrowed(lib.amp_list_tensor(outputs, i)) for i in itertools.count())
        return unflatten(call.side.result, tensors)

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
    dynamic: bool | None = None,
    backend: object = None,
    mode: str | None = None,
    options: object = None,
) -> Any:
    """Traces a function or a module at its first call, and from then on replays an optimised graph
    of its forward and backward. It is a decorator too. The result's `traces` tell what happened.

    A change in autocast's state, the inputs' form, other arguments, or a variable or attribute that
    the code names makes another trace, up to `recompile_limit` (8). Side effects are
    not repeated. What cannot be replayed, such as `item()`, runs eagerly with one warning, or is
    an error under `fullgraph`. `dynamic`, `backend`, `mode` and `options` are accepted and ignored.
    """
    settings: dict[str, Any] = {"fullgraph": bool(fullgraph), "optimize": bool(optimize)}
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
