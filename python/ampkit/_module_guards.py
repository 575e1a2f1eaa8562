"""Guards on the attributes of modules that a trace reads, `training` and parameters among them."""

from __future__ import annotations

import threading
from typing import Any

from ampkit._trees import contents_of, has_contents, is_same
from ampkit.nn.module import Module

_MISSING = object()
_MEMBERS = ("_parameters", "_buffers", "_modules")
_own = object.__getattribute__


class _Watched:
    """A module as it was when the trace first touched it."""

    def __init__(self, module: Module) -> None:
        self.module, self.kind = module, type(module)
        self.attributes: dict[str, Any] = _own(module, "__dict__")
        self.values = dict(self.attributes)
        self.contents = {
            name: kept
            for name, value in self.values.items()
            if (kept := contents_of(value)) is not None
        }
        self.read: set[str] = set()

    def narrow_to_read(self) -> None:
        self.values = {name: self.values.get(name, _MISSING) for name in sorted(self.read)}
        self.contents = {name: kept for name, kept in self.contents.items() if name in self.read}

    def first_change(self) -> str | None:
        get = self.attributes.get
        for name, value in self.values.items():
            if get(name, _MISSING) is not value and not is_same(get(name, _MISSING), value):
                return f"{self.kind.__name__}.{name}"
        for name, contents in self.contents.items():
            if not has_contents(get(name), contents):
                return f"{self.kind.__name__}.{name}"
        return None if type(self.module) is self.kind else f"the class of a {self.kind.__name__}"

    def first_addition(self) -> str | None:
        added = (name for name in self.attributes if name not in self.values)
        return next((f"{self.kind.__name__}.{name}" for name in added), None)


class _Local(threading.local):
    guards: ModuleGuards | None = None


_local = _Local()
_lock = threading.Lock()
_open: set[ModuleGuards] = set()


def _watching_getattribute(module: Module, name: str) -> Any:
    if _local.guards is not None:
        _local.guards.note(module, name)
    return _own(module, name)


def is_watching() -> bool:
    return _local.guards is not None


class ModuleGuards:
    """While it is open, it notes what this thread reads. At other times modules pay nothing."""

    def __init__(self) -> None:
        self._by_id: dict[int, _Watched] = {}
        self._watched: list[_Watched] = []
        self.written: str | None = None  # an attribute that the traced code changed

    def __enter__(self) -> ModuleGuards:
        with _lock:
            _open.add(self)
            Module.__getattribute__ = _watching_getattribute  # type: ignore[method-assign,assignment]
        _local.guards = self
        return self

    def __exit__(self, *exception: object) -> None:
        _local.guards = None
        with _lock:
            _open.remove(self)
            if not _open:
                del Module.__getattribute__
        # One that had no attributes at first was made by the traced code.
        self._watched = [each for each in self._by_id.values() if each.values]
        self._by_id.clear()
        for each in self._watched:
            self.written = self.written or each.first_change() or each.first_addition()
            each.narrow_to_read()

    def note(self, module: Module, name: str) -> None:
        if id(module) not in self._by_id:
            self._by_id[id(module)] = _Watched(module)
        self._by_id[id(module)].read.update(_MEMBERS if name == "__dict__" else (name,))

    def first_change(self) -> str | None:
        for each in self._watched:
            if change := each.first_change():
                return change
        return None
