"""Attributes that configure PyTorch's class but not ampkit's. Assigning to one raises an error."""

from typing import Any

_ABSENT = object()


class Fixed:
    """An attribute that can have only `value`. With none, it can be neither read nor assigned."""

    def __init__(self, value: object = _ABSENT, *, instead: str = "") -> None:
        self._value, self._advice = value, f"; use {instead}" if instead else ""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = f"{owner.__name__}.{name}"

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        if self._value is _ABSENT and instance is not None:
            raise AttributeError(f"ampkit has no {self._name}{self._advice}")
        return self if instance is None else self._value

    def __set__(self, instance: object, value: object) -> None:
        if self._value is _ABSENT:
            raise AttributeError(f"ampkit has no {self._name}{self._advice}")
        if value != self._value:
            raise NotImplementedError(f"the only {self._name} is {self._value!r}, not {value!r}")
