"""The Python reference: each public module's names, with their signatures and docstrings."""

import ast
import importlib
import inspect
import re
from collections.abc import Iterator
from enum import Enum
from functools import cached_property
from types import ModuleType
from typing import Any

import ampkit

from reference.entries import Section, escaped

DEPRECATED = re.compile("_(gpu|cpu)_")


def public_names(module: ModuleType) -> list[str]:
    """Without submodules, deprecated names, and what a module only imports for its own use."""
    if hasattr(module, "__all__"):
        names = list(module.__all__)
    elif hasattr(module, "__path__"):
        names = [name for name in dir(module) if name[0] != "_"]
    else:
        offered = r"^(?:(?:def|class) |from .+ import \w+ as )([a-zA-Z]\w*)"
        names = re.findall(offered, inspect.getsource(module), re.MULTILINE)
    return [
        name
        for name in sorted(set(names))
        if not inspect.ismodule(getattr(module, name)) and not DEPRECATED.search(name)
    ]


def parameter_text(parameter: inspect.Parameter) -> str:
    text = str(parameter.replace(annotation=parameter.empty, default=parameter.empty))
    if parameter.default is parameter.empty:
        return text
    default = (str if isinstance(parameter.default, Enum) else repr)(parameter.default)
    return f"{text}={'...' if '<' in default else default}"


def signature(function: Any, is_method: bool) -> str:
    """Names and defaults. The package is typed, so an editor has the annotations."""
    parameters = list(inspect.signature(function).parameters.values())[is_method:]
    parts = [parameter_text(parameter) for parameter in parameters]
    kinds = [parameter.kind for parameter in parameters]
    if inspect.Parameter.KEYWORD_ONLY in kinds and inspect.Parameter.VAR_POSITIONAL not in kinds:
        parts.insert(kinds.index(inspect.Parameter.KEYWORD_ONLY), "*")
    return f"({', '.join(parts)})"


def is_ours(cls: type) -> bool:
    return cls.__module__.partition(".")[0] == "ampkit"


def class_signature(cls: type) -> str:
    if issubclass(cls, Enum):
        return f": {', '.join(cls.__members__)}"
    constructors = (vars(base).get("__init__") for base in cls.__mro__ if is_ours(base))
    constructor = next(filter(inspect.isfunction, constructors), None)
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return f"({', '.join(cls._fields)})"
    return signature(constructor, is_method=True) if constructor else ""


def docstring(value: object) -> str:
    """Not the one that `dataclass` or `NamedTuple` makes up, nor a class's base's."""
    if isinstance(value, type):
        text = vars(value).get("__doc__") or ""
        made_up = text.startswith(f"{value.__name__}(") or text == "An enumeration."
        return "" if made_up else inspect.cleandoc(text)
    return inspect.cleandoc(value.__doc__ or "")


def module_docstring(module: ModuleType) -> str:
    """From the source, since `cleandoc`, and Python 3.13 itself, would dedent a sample in it."""
    return (ast.get_docstring(ast.parse(inspect.getsource(module)), clean=False) or "").strip()


def member_docstring(bases: list[type], name: str) -> str:
    """A method that has none takes that of the one which it overrides."""
    return next(filter(None, (docstring(getattr(b, name)) for b in bases if name in vars(b))), "")


def members(cls: type, listed: set[type]) -> Iterator[tuple[str, str, str]]:
    """Name, signature and docstring, but for those of a base that has an entry of its own."""
    bases = [base for base in cls.__mro__ if is_ours(base)]
    inherited = {name for base in bases[1:] if base in listed for name in dir(base)}
    for name in sorted({name for base in bases for name in vars(base) if name[0] != "_"}):
        stored, value = inspect.getattr_static(cls, name), getattr(cls, name, None)
        if name in inherited and not (name in vars(cls) and getattr(stored, "__doc__", None)):
            continue
        if isinstance(stored, property | cached_property):
            yield name, "", member_docstring(bases, name)
        elif inspect.isfunction(value) or inspect.ismethod(value):
            call = signature(value, is_method=inspect.isfunction(stored))
            yield name, call, member_docstring(bases, name)


def describe_constant(value: object) -> str:
    if isinstance(value, ampkit.dtype):
        return f"The dtype `{value}`, of {8 * value.itemsize} bits."
    return f"`{value!r}`." if isinstance(value, float | tuple) else docstring(value)


def add_entry(section: Section, name: str, call: str, description: str, depth: int = 0) -> None:
    if not description:
        section.undescribed.append(f"{section.title}.{name}")
    indent = "  " * depth
    text = re.sub(r"\n(?=.)", f"\n{indent}  ", escaped(description))
    section.blocks[-1] += f"\n{indent}- **`{name}{call}`** {text}"


def read_modules(names: list[str]) -> dict[str, Section]:
    modules = {name: importlib.import_module(name) for name in names}
    offered = {
        name: {key: getattr(module, key) for key in public_names(module)}
        for name, module in modules.items()
    }
    everything = (value for values in offered.values() for value in values.values())
    listed = {value for value in everything if isinstance(value, type)}
    return {name: read_module(modules[name], offered[name], listed) for name in names}


def read_module(module: ModuleType, values: dict[str, Any], listed: set[type]) -> Section:
    section = Section(module.__name__, [escaped(module_docstring(module)) + "\n"])
    for name, value in values.items():
        if isinstance(value, type):
            add_entry(section, name, class_signature(value), docstring(value))
            for member, call, description in members(value, listed):
                add_entry(section, f"{name}.{member}", call, description, depth=1)
        elif callable(value):
            add_entry(section, name, signature(value, is_method=False), docstring(value))
        else:
            add_entry(section, name, "", describe_constant(value))
    return section
