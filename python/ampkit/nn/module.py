"""The base of all modules."""

from __future__ import annotations

import textwrap
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from ampkit import _dtype
from ampkit._core import Handle, check, ffi, lib, new_options, own, state_lock
from ampkit._device import DeviceLike, device_name, device_of_type
from ampkit._dtype import dtype as DType
from ampkit._dtype import dtype_code
from ampkit._tensor import Tensor, new_list, parse_target
from ampkit.nn.parameter import Parameter
from ampkit.optim.optimizer import zero_gradients

if TYPE_CHECKING:
    from typing_extensions import Self

_KINDS = {"_parameters": "a Parameter", "_buffers": "a Tensor", "_modules": "a Module"}


# By id(), the C module that stands for a module in overrides. Most modules never need one.
_identities: dict[int, Handle] = {}


def c_identity(module: Module) -> Handle:
    key = id(module)
    if key not in _identities:
        name = ffi.new("char[]", type(module).__name__.encode())
        made = own(lib.amp_module_new(new_options("amp_module_def", name=name)))
        if _identities.setdefault(key, made) is made:
            weakref.finalize(module, _identities.pop, key)
    return _identities[key]


class IncompatibleKeys(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]


def _joined(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


def _no_forward(module: Module, *_: Any, **__: Any) -> Any:
    raise NotImplementedError(f"{type(module).__name__} has no forward()")


class Module:
    """Subclass it and define `forward`. Parameters and modules assigned to it are registered."""

    training: bool
    forward: Callable[..., Any] = _no_forward
    _parameters: dict[str, Parameter | None]
    _buffers: dict[str, Tensor | None]
    _modules: dict[str, Module | None]
    _unsaved_buffers: set[str]

    def __init__(self) -> None:
        vars(self).update(training=True, _unsaved_buffers=set(), **{kind: {} for kind in _KINDS})

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        identity = _identities.get(id(self))
        if identity is None:
            return self.forward(*args, **kwargs)
        check(lib.amp_module_enter(identity))
        try:
            return self.forward(*args, **kwargs)
        finally:
            check(lib.amp_module_leave())

    # Members. Each is also a plain attribute, so reading one costs nothing extra.

    def _register(self, kind: str, name: str, value: object, expected: type) -> None:
        if kind not in vars(self):
            raise AttributeError(f"call super().__init__() before assigning {name!r}")
        if not name or "." in name:
            raise KeyError(f"the name {name!r} is empty or has a dot")
        if value is not None and not isinstance(value, expected):
            raise TypeError(f"{name!r} must be {_KINDS[kind]} or None, not {type(value).__name__}")
        for other in _KINDS.keys() - {kind}:
            vars(self)[other].pop(name, None)
        vars(self)[kind][name] = vars(self)[name] = value

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        self._register("_parameters", name, param, Parameter)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        self._register("_buffers", name, tensor, Tensor)
        (self._unsaved_buffers.discard if persistent else self._unsaved_buffers.add)(name)

    def add_module(self, name: str, module: Module | None) -> None:
        self._register("_modules", name, module, Module)

    def __setattr__(self, name: str, value: Any) -> None:
        members = vars(self)
        if isinstance(value, Parameter) or name in members.get("_parameters", ()):
            self.register_parameter(name, value)
        elif isinstance(value, Module) or name in members.get("_modules", ()):
            self.add_module(name, value)
        elif name in members.get("_buffers", ()):
            self._register("_buffers", name, value, Tensor)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        super().__delattr__(name)
        for kind in _KINDS:
            vars(self)[kind].pop(name, None)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    # Walking the tree

    def _walk(self, prefix: str, seen: set[int] | None) -> Iterator[tuple[str, Module]]:
        """With `seen` None, a module that is used twice comes twice."""
        if seen is not None:
            if id(self) in seen:
                return
            seen.add(id(self))
        yield prefix, self
        for name, child in self._modules.items():
            if child is not None:
                yield from child._walk(_joined(prefix, name), seen)

    def _named(self, kind: str, prefix: str, recurse: bool) -> Iterator[tuple[str, Any]]:
        seen = {id(None)}
        for path, module in self.named_modules(prefix=prefix) if recurse else [(prefix, self)]:
            for name, member in vars(module)[kind].items():
                if id(member) not in seen:
                    seen.add(id(member))
                    yield _joined(path, name), member

    def named_modules(self, *, prefix: str = "") -> Iterator[tuple[str, Module]]:
        return self._walk(prefix, set())

    def named_children(self) -> Iterator[tuple[str, Module]]:
        return self._named("_modules", "", recurse=False)

    def named_parameters(
        self, prefix: str = "", recurse: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        return self._named("_parameters", prefix, recurse)

    def named_buffers(self, prefix: str = "", recurse: bool = True) -> Iterator[tuple[str, Tensor]]:
        return self._named("_buffers", prefix, recurse)

    def modules(self) -> Iterator[Module]:
        return (module for _, module in self.named_modules())

    def children(self) -> Iterator[Module]:
        return (child for _, child in self.named_children())

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        return (parameter for _, parameter in self.named_parameters(recurse=recurse))

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def get_submodule(self, target: str) -> Module:
        found = dict(self._walk("", None)).get(target)
        if found is None:
            raise AttributeError(f"{type(self).__name__} has no submodule {target!r}")
        return found

    def apply(self, fn: Callable[[Module], object]) -> Self:
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    # Saved state

    def state_dict(self, *, prefix: str = "", keep_vars: bool = False) -> dict[str, Tensor]:
        """Parameters and buffers by path. They share the module's memory."""
        return {
            prefix + _joined(path, name): tensor if keep_vars else tensor.detach()
            for path, module in self._walk("", None)
            for name, tensor in (*module._parameters.items(), *module._buffers.items())
            if tensor is not None and name not in module._unsaved_buffers
        }

    def load_state_dict(
        self, state_dict: Mapping[str, Tensor], strict: bool = True
    ) -> IncompatibleKeys:
        """Copies the values in. If anything does not fit, nothing is changed."""
        ours = self.state_dict()
        keys = IncompatibleKeys(
            [name for name in ours if name not in state_dict],
            [name for name in state_dict if name not in ours],
        )
        faults = [f"{kind}: {names}" for kind, names in keys._asdict().items() if strict and names]
        common = {name: value for name, value in state_dict.items() if name in ours}
        for name, value in common.items():
            if not isinstance(value, Tensor):
                faults.append(f"{name} is a {type(value)}, not an ampkit.Tensor")
            elif value.shape != ours[name].shape:
                faults.append(f"{name} has shape {list(value.shape)}, not {list(ours[name].shape)}")
        if faults:
            raise RuntimeError(f"the state does not fit {type(self).__name__}: {'; '.join(faults)}")
        for name, value in common.items():
            ours[name].copy_(value.detach())
        return keys

    # Modes

    def train(self, mode: bool = True) -> Self:
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Self:
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        for parameter in self.parameters():
            parameter.requires_grad = requires_grad
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        zero_gradients(self.parameters(), set_to_none)

    def extra_repr(self) -> str:
        return ""

    def __repr__(self) -> str:
        lines = [self.extra_repr()] if self.extra_repr() else []
        if not self._modules:
            return f"{type(self).__name__}({''.join(lines)})"
        lines += [f"({name}): {child!r}" for name, child in self._modules.items()]
        body = textwrap.indent("\n".join(lines), "  ")
        return f"{type(self).__name__}(\n{body}\n)"

    # Moving, in place

    def to(
        self,
        *target: DeviceLike | DType | Tensor | None,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
        non_blocking: bool = False,
    ) -> Self:
        device, dtype = parse_target(target, device, dtype)
        tensors = new_list([*self.named_parameters(), *self.named_buffers()])
        where = ffi.NULL if device is None else device_name(device)
        with state_lock:
            check(lib.amp_list_to(tensors, where, dtype_code(dtype)))
        return self

    def cpu(self) -> Self:
        return self.to("cpu")

    def cuda(self, device: DeviceLike | int | None = None) -> Self:
        return self.to(device_of_type("cuda", device))

    def xpu(self, device: DeviceLike | int | None = None) -> Self:
        return self.to(device_of_type("xpu", device))

    def float(self) -> Self:
        return self.to(_dtype.float32)

    def double(self) -> Self:
        return self.to(_dtype.float64)

    def half(self) -> Self:
        return self.to(_dtype.float16)

    def bfloat16(self) -> Self:
        return self.to(_dtype.bfloat16)
