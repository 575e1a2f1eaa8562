"""The base of all modules."""

from __future__ import annotations

import textwrap
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from ampkit._core import Handle, check, dtypes, ffi, lib, new_options, own, state_lock
from ampkit._core.devices import DeviceLike, device_name, device_of_type
from ampkit._core.dtypes import dtype as DType
from ampkit._core.dtypes import dtype_code
from ampkit._core.fixed import Fixed
from ampkit._tensor.base import new_list
from ampkit._tensor.tensor import Tensor, parse_target
from ampkit.nn.parameter import Parameter
from ampkit.optim.optimizer import zero_gradients

if TYPE_CHECKING:
    from typing_extensions import Self

_KINDS = {"_parameters": "a Parameter", "_buffers": "a Tensor", "_modules": "a Module"}
_EXTRA_STATE = "_extra_state"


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


def _misfit(name: str, value: object, target: Tensor) -> str | None:
    if not isinstance(value, Tensor):
        return f"{name} is a {type(value)}, not an ampkit.Tensor"
    if value.shape != target.shape:
        return f"{name} has shape {list(value.shape)}, not {list(target.shape)}"
    return None


def _no_forward(module: Module, *_: Any, **__: Any) -> Any:
    """Define it to compute the module's result. Calling the module runs it."""
    raise NotImplementedError(f"{type(module).__name__} has no forward()")


class Module:
    """Subclass it and define `forward`. Parameters and modules assigned to it are registered."""

    training: bool
    forward: Callable[..., Any] = _no_forward
    _parameters: dict[str, Parameter | None]
    _buffers: dict[str, Tensor | None]
    _modules: dict[str, Module | None]
    _non_persistent_buffers_set: set[str]
    _forward_hooks, _forward_pre_hooks = Fixed(), Fixed()
    _backward_hooks, _backward_pre_hooks = Fixed(), Fixed()

    def __init__(self) -> None:
        members: dict[str, Any] = {kind: {} for kind in _KINDS}
        vars(self).update(training=True, _non_persistent_buffers_set=set(), **members)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_unsaved_buffers" in state:  # in such a file each member is a plain attribute too
            self._non_persistent_buffers_set = vars(self).pop("_unsaved_buffers")
            for name in [name for kind in _KINDS for name in state[kind]]:
                vars(self).pop(name, None)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        identity = _identities.get(id(self))
        if identity is None:
            return self.forward(*args, **kwargs)
        check(lib.amp_module_enter(identity))
        try:
            return self.forward(*args, **kwargs)
        finally:
            check(lib.amp_module_leave())

    # Members. The three dictionaries alone hold them, so code may edit those.

    def _register(self, kind: str, name: str, value: object, expected: type) -> None:
        if kind not in vars(self):
            raise AttributeError(f"call super().__init__() before assigning {name!r}")
        if not name or "." in name:
            raise KeyError(f"the name {name!r} is empty or has a dot")
        if value is not None and not isinstance(value, expected):
            raise TypeError(f"{name!r} must be {_KINDS[kind]} or None, not {type(value).__name__}")
        if hasattr(type(self), name):
            raise KeyError(f"{name!r} is an attribute of the class, which would hide the member")
        vars(self).pop(name, None)
        for other in _KINDS.keys() - {kind}:
            vars(self)[other].pop(name, None)
        vars(self)[kind][name] = value

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        """Adds a parameter under `name`, as assigning it would."""
        self._register("_parameters", name, param, Parameter)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        """Adds a tensor that moves with the module, untrained. It is saved if `persistent`."""
        self._register("_buffers", name, tensor, Tensor)
        unsaved = self._non_persistent_buffers_set
        (unsaved.discard if persistent else unsaved.add)(name)

    def add_module(self, name: str, module: Module | None) -> None:
        """Adds a child under `name`, as assigning it would."""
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
        for kind in _KINDS:
            if name in vars(self).get(kind, ()):
                del vars(self)[kind][name]
                self._non_persistent_buffers_set.discard(name)
                return
        super().__delattr__(name)

    def __getattr__(self, name: str) -> Any:
        attributes = self.__dict__
        for kind in _KINDS:
            if name in attributes.get(kind, ()):
                return attributes[kind][name]
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __dir__(self) -> list[str]:
        members = (name for kind in _KINDS for name in getattr(self, kind))
        return [*super().__dir__(), *(name for name in members if name.isidentifier())]

    def _refuse_method(self, name: str) -> None:
        """For those that a subclass overrides in PyTorch, and that nothing here would call."""
        if hasattr(type(self), name):
            raise NotImplementedError(f"ampkit would not call {type(self).__name__}.{name}")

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
        """This module and each descendant once, with its path."""
        return self._walk(prefix, set())

    def named_children(self) -> Iterator[tuple[str, Module]]:
        """Each child once, with its name."""
        return self._named("_modules", "", recurse=False)

    def named_parameters(
        self, prefix: str = "", recurse: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        """Each parameter once, with its path."""
        return self._named("_parameters", prefix, recurse)

    def named_buffers(self, prefix: str = "", recurse: bool = True) -> Iterator[tuple[str, Tensor]]:
        """Each buffer once, with its path."""
        return self._named("_buffers", prefix, recurse)

    def modules(self) -> Iterator[Module]:
        """`named_modules` without the names."""
        return (module for _, module in self.named_modules())

    def children(self) -> Iterator[Module]:
        """`named_children` without the names."""
        return (child for _, child in self.named_children())

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        """`named_parameters` without the names."""
        return (parameter for _, parameter in self.named_parameters(recurse=recurse))

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        """`named_buffers` without the names."""
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def get_submodule(self, target: str) -> Module:
        """The descendant at a path such as "h.0.mlp". Raises AttributeError if there is none."""
        found = dict(self._walk("", None)).get(target)
        if found is None:
            raise AttributeError(f"{type(self).__name__} has no submodule {target!r}")
        return found

    def apply(self, fn: Callable[[Module], object]) -> Self:
        """Calls `fn` on each descendant, children first, and then on this module."""
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    # Saved state

    def _own_state(self) -> Iterator[tuple[str, Tensor]]:
        yield from ((name, each) for name, each in self._parameters.items() if each is not None)
        for name, buffer in self._buffers.items():
            if buffer is not None and name not in self._non_persistent_buffers_set:
                yield name, buffer

    def _state_tensors(self) -> dict[str, Tensor]:
        """The parameters and persistent buffers themselves, under each of their paths."""
        modules = self._walk("", None)
        return {
            _joined(path, n): each for path, module in modules for n, each in module._own_state()
        }

    def state_dict(
        self,
        *,
        destination: dict[str, Any] | None = None,
        prefix: str = "",
        keep_vars: bool = False,
    ) -> dict[str, Any]:
        """Parameters and buffers by path, which share the module's memory; and what any
        `get_extra_state` gives."""
        self._refuse_method("_save_to_state_dict")
        destination = {} if destination is None else destination
        for name, tensor in self._own_state():
            destination[prefix + name] = tensor if keep_vars else tensor.detach()
        if hasattr(self, "get_extra_state"):
            destination[prefix + _EXTRA_STATE] = self.get_extra_state()
        for name, child in self._modules.items():
            if child is not None:
                inner = f"{prefix}{name}."
                child.state_dict(destination=destination, prefix=inner, keep_vars=keep_vars)
        return destination

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True
    ) -> IncompatibleKeys:
        """Copies the values in. If anything does not fit, nothing is changed. `strict` asks for
        only one of a tied weight's names."""
        tensors, setters = self._state_tensors(), {}
        for path, module in self._walk("", None):
            module._refuse_method("_load_from_state_dict")
            if hasattr(module, "set_extra_state"):
                setters[_joined(path, _EXTRA_STATE)] = module.set_extra_state
        given = {name: state_dict[name] for name in tensors if name in state_dict}
        excused = {id(tensors[name]) for name in given} if strict else set()
        keys = IncompatibleKeys(
            [n for n in tensors if n not in given and id(tensors[n]) not in excused]
            + [name for name in setters if name not in state_dict],
            [name for name in state_dict if name not in tensors and name not in setters],
        )
        faults = [f"{kind}: {names}" for kind, names in keys._asdict().items() if strict and names]
        faults += filter(None, (_misfit(name, given[name], tensors[name]) for name in given))
        if faults:
            raise RuntimeError(f"the state does not fit {type(self).__name__}: {'; '.join(faults)}")
        for name, value in given.items():
            tensors[name].detach().copy_(value.detach())
        for name, setter in setters.items():
            if name in state_dict:
                setter(state_dict[name])
        return keys

    # Modes

    def train(self, mode: bool = True) -> Self:
        """Puts this module and its descendants in training mode, or in evaluation mode."""
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Self:
        """`train(False)`."""
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Freezes or thaws all parameters."""
        for parameter in self.parameters():
            parameter.requires_grad = requires_grad
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Drops the parameters' gradients, or fills them with zeros."""
        zero_gradients(self.parameters(), set_to_none)

    def extra_repr(self) -> str:
        """Define it to add settings to the module's `repr`."""
        return ""

    def __repr__(self) -> str:
        lines = [self.extra_repr()] if self.extra_repr() else []
        if not self._modules:
            return f"{type(self).__name__}({''.join(lines)})"
        lines += [f"({name}): {child!r}" for name, child in self._modules.items()]
        body = textwrap.indent("\n".join(lines), "  ")
        return f"{type(self).__name__}(\n{body}\n)"

    # Moving

    def to(
        self,
        *target: DeviceLike | DType | Tensor | None,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
        non_blocking: bool = False,
    ) -> Self:
        """Moves the module to a device, or converts its floating-point tensors.

        Parameters move in place, for their optimizers' sake. Buffers are replaced, since code
        outside the module may hold them; those that are tied within it stay so.
        """
        device, dtype = parse_target(target, device, dtype)
        for module in self.modules():
            module._refuse_method("_apply")
        moved = {
            id(each): each.to(device, dtype if each.is_floating_point() else None)
            for each in self.buffers()
        }
        where = ffi.NULL if device is None else device_name(device)
        with state_lock:
            check(lib.amp_list_to(new_list(self.named_parameters()), where, dtype_code(dtype)))
        for module in self.modules():
            buffers = module._buffers
            buffers.update({name: moved.get(id(each), each) for name, each in buffers.items()})
        return self

    def cpu(self) -> Self:
        """`to("cpu")`."""
        return self.to("cpu")

    def cuda(self, device: DeviceLike | int | None = None) -> Self:
        """`to` a device of type `cuda`."""
        return self.to(device_of_type("cuda", device))

    def xpu(self, device: DeviceLike | int | None = None) -> Self:
        """`to` a device of type `xpu`."""
        return self.to(device_of_type("xpu", device))

    def float(self) -> Self:
        """`to(float32)`."""
        return self.to(dtypes.float32)

    def double(self) -> Self:
        """`to(float64)`."""
        return self.to(dtypes.float64)

    def half(self) -> Self:
        """`to(float16)`."""
        return self.to(dtypes.float16)

    def bfloat16(self) -> Self:
        """`to(bfloat16)`."""
        return self.to(dtypes.bfloat16)
