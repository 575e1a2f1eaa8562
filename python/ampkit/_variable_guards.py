"""Guards on the globals, closures' variables and attributes that a compiled function's code names.

They are found from the bytecode, before the function runs. That may take in one that the call does
not read, which can cost a trace but never a right result.
"""

from __future__ import annotations

import dis
import functools
import sys
import types
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ampkit._trees import contents_of, has_contents, is_same
from ampkit.nn.module import Module

# Each call checks every guard, so data sets and the like are guarded by identity alone.
_MOST_ITEMS = 1024
_MOST_ARRAY_BYTES = 1 << 16
_MOST_GUARDS = 10_000

_MISSING = object()
_LIBRARIES = (sys.stdlib_module_names | {"ampkit", "numpy", "torch"}) - {"__main__"}
_CALLED_UNNAMED = frozenset({"__call__", "__getitem__", "__getattr__"})
_WRAPPERS = {
    types.MethodType: ("__func__", "__self__"),
    functools.partial: ("func", "args", "keywords"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget",),
}


def _is_library(module_name: object) -> bool:
    return str(module_name).partition(".")[0] in _LIBRARIES


@functools.lru_cache(maxsize=1024)
def _names_in(code: types.CodeType) -> tuple[frozenset[str], frozenset[str]]:
    """Of globals, and of attributes. A string counts as one of those, for the sake of getattr."""
    variables, attributes = set[str](), set[str]()
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            variables.add(instruction.argval)
        elif instruction.opname in ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR"):
            attributes.add(instruction.argval)
    for constant in code.co_consts:
        if isinstance(constant, str) and constant.isidentifier():
            attributes.add(constant)
        elif isinstance(constant, types.CodeType):
            variables |= _names_in(constant)[0]
            attributes |= _names_in(constant)[1]
    return frozenset(variables), frozenset(attributes)


def _in_cell(cell: types.CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return _MISSING


def _attributes_of(value: object) -> Mapping[str, Any]:
    try:
        return object.__getattribute__(value, "__dict__")  # type: ignore[no-any-return]
    except AttributeError:
        return {}


class _Variable(NamedTuple):
    name: str
    read: Callable[[], object]
    value: object


class _Container(NamedTuple):
    name: str
    container: object
    contents: list[object]


class _Walk:
    """One pass over all that the roots lead to, by the attributes' names that are known so far."""

    def __init__(self, roots: Iterable[object], attribute_names: set[str]) -> None:
        self.names = attribute_names
        self.variables: dict[tuple[int, str], _Variable] = {}
        self.containers: list[_Container] = []
        self._waiting = deque(("an argument", root) for root in roots)
        seen: dict[int, object] = {}
        while self._waiting and len(self.variables) + len(self.containers) < _MOST_GUARDS:
            name, value = self._waiting.popleft()
            if id(value) not in seen:
                seen[id(value)] = value
                self._visit(name, value)

    def _follow(self, name: str, values: Iterable[object]) -> None:
        self._waiting.extend((name, value) for value in values)

    def _guard(self, owner: object, name: str, read: Callable[..., object], *how: object) -> None:
        variable = _Variable(name, functools.partial(read, *how), read(*how))
        self.variables[id(owner), name] = variable
        self._follow(name, [variable.value])

    def _visit(self, name: str, value: Any) -> None:
        kind = type(value)
        if kind is types.FunctionType:
            self._visit_function(value)
        elif kind in _WRAPPERS:
            self._follow(name, (getattr(value, part) for part in _WRAPPERS[kind]))
        elif issubclass(kind, types.ModuleType):
            if not _is_library(value.__name__):
                self._visit_namespace(value, self.names)
        elif issubclass(kind, type):
            self._visit_class(value, self.names)
        elif issubclass(kind, np.ndarray):
            if value.nbytes <= _MOST_ARRAY_BYTES:
                self._guard(value, name, value.tobytes)
        else:
            if issubclass(kind, list | tuple | set | dict) and len(value) <= _MOST_ITEMS:
                self._visit_container(name, value)
            self._visit_object(value)

    def _visit_function(self, function: types.FunctionType) -> None:
        self._follow(function.__name__, [vars(function).get("__wrapped__")])
        namespace, code = function.__globals__, function.__code__
        if _is_library(namespace.get("__name__")):
            return
        variables, attributes = _names_in(code)
        self.names |= attributes
        for name in sorted(namespace.keys() & variables):
            self._guard(namespace, name, namespace.get, name, _MISSING)
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            self._guard(cell, name, _in_cell, cell)
        defaults = *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()
        self._follow(f"a default of {function.__name__}", defaults)

    def _visit_container(self, name: str, container: Any) -> None:
        contents = contents_of(container)
        if contents is not None:
            self.containers.append(_Container(name, container, contents))
        self._follow(name, container if contents is None else contents)

    def _visit_namespace(self, owner: Any, names: set[str]) -> None:
        namespace = vars(owner)
        for name in sorted(namespace.keys() & names):
            self._guard(owner, f"{owner.__name__}.{name}", namespace.get, name, _MISSING)

    def _visit_class(self, kind: type, names: set[str]) -> None:
        for base in kind.__mro__:
            if not _is_library(base.__module__):
                self._visit_namespace(base, names)

    def _visit_object(self, value: Any) -> None:
        kind, attributes = type(value), _attributes_of(value)
        self._follow(kind.__name__, [attributes.get("__wrapped__")])
        if issubclass(kind, Module):
            self._visit_module(value, attributes)
            return
        self._visit_class(kind, self.names | _CALLED_UNNAMED)
        inherited = {
            name: vars(base)[name]
            for base in kind.__mro__
            if not _is_library(base.__module__)
            for name in vars(base).keys() & self.names
        }
        for name in sorted((attributes.keys() & self.names) | inherited.keys()):
            is_slot = isinstance(inherited.get(name), types.MemberDescriptorType)
            how = (getattr, value) if is_slot else (attributes.get,)
            self._guard(value, f"{kind.__name__}.{name}", *how, name, _MISSING)

    def _visit_module(self, module: Module, attributes: Mapping[str, Any]) -> None:
        """`ModuleGuards` has its own attributes, but not what is inside them."""
        kind, names = type(module), self.names | _CALLED_UNNAMED | {"forward"}
        self._visit_class(kind, names)
        self._follow(kind.__name__, attributes.get("_modules", {}).values())
        for name in sorted(attributes.keys() & (names | {"_orig_mod"})):
            self._follow(f"{kind.__name__}.{name}", [attributes[name]])


class VariableGuards:
    """What the functions and objects in `roots` can reach by name, as it is now."""

    def __init__(self, roots: list[object]) -> None:
        self.attribute_names: set[str] = set()
        known = -1
        while known < len(self.attribute_names):
            known = len(self.attribute_names)
            walk = _Walk(roots, self.attribute_names)
        self._variables, self._containers = list(walk.variables.values()), walk.containers

    def forget_what_grew(self) -> None:
        """A container that the traced call added to is its log, or its cache."""
        self._containers = [
            each
            for each in self._containers
            if len(contents_of(each.container) or ()) <= len(each.contents)
        ]

    def first_change(self) -> str | None:
        for name, read, value in self._variables:
            if (now := read()) is not value and not is_same(now, value):
                return name
        for name, container, contents in self._containers:
            if not has_contents(container, contents):
                return name
        return None
