"""Replacing one module's forward, with a fallback to the original."""

import functools
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any, ClassVar
from weakref import WeakKeyDictionary, WeakSet

import torch
from torch import Tensor
from torch.nn import Module, Parameter
from torch.nn.modules import module as every_module

from ampkit.torch import _settings
from ampkit.torch._buffers import DTYPE_CODES
from ampkit.torch._kernel import Declined, attempt, is_plain
from ampkit.torch._probes import LOW_DTYPES

_is_grad_enabled, _is_compiling = torch.is_grad_enabled, torch.compiler.is_compiling


class Replacement:
    """It holds no module or tensor, and so serves a deep copy of the model too."""

    kind: str
    """For `report()`."""
    min_inference_elements: ClassVar[int | None] = 1 << 17
    """Inference on less would gain less than the call costs. None if it never gains."""
    takes_tensors: ClassVar[bool] = True
    """It takes only calls with `tensor_count` positional tensors."""
    tensor_count = 1

    def run(self, module: Module, /, *arguments: Any, **keywords: Any) -> Any:
        """The module's result. Raises `Declined`, before any work, to leave the call to it."""
        raise NotImplementedError


_installed: WeakKeyDictionary[Callable[..., Any], Replacement] = WeakKeyDictionary()
_COPY_METHODS = "__copy__", "__setstate__", "_replicate_for_data_parallel"
_copy_wrappers: WeakSet[Callable[..., Any]] = WeakSet()


def is_inference(module: Module) -> bool:
    """A checkpoint's first pass has no gradients either, but must draw what its second draws."""
    return not (module.training or torch.is_grad_enabled())


def _run(
    replacement: Replacement, module: Module, arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    if replacement.takes_tensors and (keywords or len(arguments) != replacement.tensor_count):
        raise Declined("it is called with other arguments")
    return replacement.run(module, *arguments, **keywords)


def install(module: Module, replacement: Replacement) -> None:
    """Gives this one instance another forward. A pickle of it has the class's own again."""
    checked, least = type(module).forward, replacement.min_inference_elements

    @functools.wraps(checked)
    def forward(self: Module, /, *arguments: Any, **keywords: Any) -> Any:
        own = type(self).forward
        # Decoding comes this way for every module, so the tests are inline.
        may_gain = self.training or _is_grad_enabled()
        if not may_gain and least and not _is_compiling():
            first = arguments[0] if arguments else keywords.get("hidden_states")
            may_gain = type(first) is Tensor and first.numel() >= least
        if may_gain and not _is_compiling() and _settings.current and own is checked:
            result = attempt(replacement.kind, _run, (replacement, self, arguments, keywords), {})
            if result is not NotImplemented:
                return result
        return own(self, *arguments, **keywords)

    forward.__name__ = "forward"  # by which pickle finds it
    _installed[forward] = replacement
    vars(module)["forward"] = MethodType(forward, module)
    _rebind_in_copies(type(module))


def _rebind(module: Module) -> None:
    forward = vars(module).get("forward")
    if type(forward) is MethodType and forward.__func__ in _installed:
        vars(module)["forward"] = MethodType(forward.__func__, module)


def _rebinding(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def wrapper(self: Module, /, *arguments: Any) -> Any:
        copy = method(self, *arguments)
        _rebind(copy if isinstance(copy, Module) else self)
        return copy

    _copy_wrappers.add(wrapper)
    return wrapper


def _rebind_in_copies(cls: type[Module]) -> None:
    """A shallow copy takes over a forward that is bound to the original. Python looks for the
    methods that make one on the class, so that is where they are wrapped."""
    for name in _COPY_METHODS:
        owner = next((each for each in cls.__mro__ if name in vars(each)), None)
        method = vars(owner)[name] if owner else None
        if type(method) is FunctionType and method not in _copy_wrappers:
            setattr(owner, name, _rebinding(method))


def replacement_of(module: Module) -> Replacement | None:
    forward = vars(module).get("forward")
    if type(forward) is not MethodType or forward.__self__ is not module:
        return None
    function: Any = forward.__func__
    is_current = getattr(function, "__wrapped__", None) is type(module).forward
    return _installed.get(function) if is_current else None


def has_changed_forward(module: Module) -> bool:
    """By someone else, on this instance."""
    forward = vars(module).get("forward")
    is_own = forward is None or forward == MethodType(type(module).forward, module)
    return not is_own and replacement_of(module) is None


def has_hooks(module: Module) -> bool:
    return bool(
        module._forward_hooks
        or module._forward_pre_hooks
        or module._backward_hooks
        or module._backward_pre_hooks
        or every_module._global_forward_hooks
        or every_module._global_forward_pre_hooks
        or every_module._global_backward_hooks
        or every_module._global_backward_pre_hooks
    )


def bypassable(module: Module) -> Replacement | None:
    """The module's replacement, if its work may be done without calling it."""
    return None if has_hooks(module) else replacement_of(module)


def low_dtype(tensor: Tensor) -> torch.dtype:
    """Autocast's dtype, or else the tensor's own 16-bit one."""
    if torch.is_autocast_enabled("cpu"):
        return torch.get_autocast_dtype("cpu")
    if tensor.dtype not in LOW_DTYPES:
        raise Declined("it is not in 16 bits")
    return tensor.dtype


def require_floats(*tensors: Any) -> None:
    """Declines unless kernels can read them all, and nothing must see the ops."""
    for tensor in tensors:
        if type(tensor) not in (Tensor, Parameter) or tensor.dtype not in DTYPE_CODES:
            raise Declined("it is not a plain tensor of float32 or 16 bits")
    if not is_plain(*tensors):
        raise Declined("a tracer, a transform, a device or another layout must see it")


def require_parameters(*tensors: Any) -> None:
    """The same at less cost, beside a check of the call's input. None is an absent one."""
    for tensor in tensors:
        is_dense = type(tensor) is Parameter and tensor.is_cpu and tensor.layout is torch.strided
        if tensor is not None and not (is_dense and tensor.dtype in DTYPE_CODES):
            require_floats(tensor)


def require_rows(x: Any) -> None:
    """Declines an input whose result PyTorch would lay out in another order."""
    require_floats(x)
    if not (x.ndim and x.numel() and x.is_contiguous()):
        raise Declined("its input is empty, a scalar or not contiguous")
