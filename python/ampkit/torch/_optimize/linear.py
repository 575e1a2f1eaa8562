"""Linear layers, with a recipe or a LoRA adapter, alone or with others that share their input."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple, TypeAlias

import torch
from torch import Tensor, nn

from ampkit.torch import _linear, _settings
from ampkit.torch._kernel import Declined
from ampkit.torch._linear_function import Matmul
from ampkit.torch._optimize import dropout, trial
from ampkit.torch._optimize.projections import Projection, project
from ampkit.torch._optimize.replacement import (
    Replacement,
    bypassable,
    has_changed_forward,
    has_hooks,
    low_dtype,
    replacement_of,
    require_floats,
    require_parameters,
)


class Adapter(NamedTuple):
    down: Projection
    up: Projection
    scale: float
    dropout: nn.Module | None


class Layer(NamedTuple):
    """A module as it is at one call."""

    base: Projection
    dtype: torch.dtype
    adapter: Adapter | None = None


_add_matmul: Any = Matmul.apply
Route: TypeAlias = Callable[["LinearKind", nn.Module, Tensor], Tensor]
_routes: ContextVar[Mapping[int, Route]] = ContextVar("routes", default=MappingProxyType({}))


@contextmanager
def routed(routes: Mapping[int, Route]) -> Iterator[None]:
    """While a parent's forward runs, these do the work of the linear layers with those ids."""
    token = _routes.set({**_routes.get(), **routes})
    try:
        yield
    finally:
        _routes.reset(token)


def _alone(x: Tensor, projection: Projection, dtype: torch.dtype) -> Tensor:
    return _linear.linear(projection.mode, dtype, x, projection.weight, projection.bias)


def run_layers(x: Tensor, layers: Sequence[Layer]) -> list[Tensor]:
    dtype = layers[0].dtype
    if len(layers) == 1 and layers[0].adapter is None:
        return [_alone(x, layers[0].base, dtype)]
    x = x.to(dtype).contiguous()
    # An adapter's first factor is one more projection of x, unless it has a dropout of its own.
    downs = [each.down for _, _, each in layers if each and each.dropout is None]
    projected = project(x, [*(layer.base for layer in layers), *downs])
    results, narrow = list(projected[: len(layers)]), iter(projected[len(layers) :])
    for i, (_, _, adapter) in enumerate(layers):
        if adapter:
            down, up, scale, drop = adapter
            low = next(narrow) if drop is None else _alone(drop(x), down, dtype)
            results[i] = _add_matmul(low, up.weight, results[i], (dtype, up.mode, scale, 1, True))
    return results


class LinearKind(Replacement):
    def width(self, module: Any, side: int) -> int:
        """Of the result at side 0, and of the input at side 1."""
        raise NotImplementedError

    def layer(self, module: Any, x: Tensor) -> Layer:
        """Declines unless ampkit can do the module's work on x."""
        raise NotImplementedError

    def run(self, module: nn.Module, x: Tensor) -> Tensor:
        route = _routes.get().get(id(module))
        return route(self, module, x) if route else run_layers(x, [self.layer(module, x)])[0]


@dataclass
class Linear(LinearKind):
    min_inference_elements = None  # the plug-in does the same
    is_transposed: bool
    """Its weight is [in, out], as GPT-2's are."""
    recipe: str | None = None
    recipe_mode: int | None = None

    def __post_init__(self) -> None:
        self.kind = f"linear, {self.recipe}" if self.recipe else "linear"

    def width(self, module: Any, side: int) -> int:
        return int(module.weight.shape[side ^ self.is_transposed])

    def projection(self, module: Any) -> Projection:
        weight, bias = module.weight, module.bias
        require_parameters(weight, bias)
        if weight.ndim != 2 or not weight.numel():
            raise Declined("its weight is empty or no matrix")
        weight = weight.T if self.is_transposed else weight
        if bias is not None and bias.shape != weight.shape[:1]:
            raise Declined("its bias does not fit")
        if self.recipe_mode is not None and torch.is_grad_enabled():
            return Projection(weight, bias, self.recipe_mode)
        return Projection(weight, bias, _in_force().mode)

    def layer(self, module: Any, x: Tensor) -> Layer:
        weight, bias, _ = projection = self.projection(module)
        dtype = low_dtype(weight)
        require_floats(x)
        if x.ndim < 2 or not x.numel() or x.shape[-1] != weight.shape[1]:
            raise Declined("its input is empty, a vector or of another width")
        is_uniform = x.dtype is dtype and (bias is None or bias.dtype is dtype)
        if not (is_uniform or torch.is_autocast_enabled("cpu")):
            raise Declined("its dtypes differ")
        if dtype not in _in_force().autocast_dtypes:
            raise Declined(f"PyTorch has native kernels for {dtype}")
        return Layer(projection, dtype)


def _in_force() -> _settings.Settings:
    now = _settings.current
    if now is None:
        raise Declined("the plug-in is off")
    return now


def _bypassed(module: nn.Module) -> Linear:
    replacement = bypassable(module)
    if not isinstance(replacement, Linear):
        raise Declined("a part of it has hooks or another forward")
    return replacement


def _is_idle(module: nn.Module) -> bool:
    """Whether an adapter's dropout would return its input, with nothing to see the call."""
    if isinstance(bypassable(module), dropout.Dropout):
        return not dropout.is_active(module)
    return type(module) is nn.Identity and not (has_hooks(module) or has_changed_forward(module))


class Lora(LinearKind):
    kind = "LoRA"

    def width(self, module: Any, side: int) -> int:
        return int((module.out_features, module.in_features)[side])

    def layer(self, module: Any, x: Tensor) -> Layer:
        if module.disable_adapters or module.merged:
            raise Declined("its adapter is off or merged")
        layer = _bypassed(module.base_layer).layer(module.base_layer, x)
        names = [name for name in module.active_adapters if name in module.lora_A]
        if len(names) != 1 or names[0] in module.lora_variant:
            raise Declined("it has not one plain adapter")
        (name,) = names
        down, up = (_bypassed(m[name]).projection(m[name]) for m in (module.lora_A, module.lora_B))
        scale, drop = module.scaling[name], module.lora_dropout[name]
        if up.bias is not None or not isinstance(scale, int | float):
            raise Declined("it has not one plain adapter")
        return layer._replace(adapter=Adapter(down, up, scale, None if _is_idle(drop) else drop))


def _has_forward_of(module: nn.Module, package: str, name: str) -> bool:
    """A model of that class has imported it."""
    known = getattr(sys.modules.get(package), name, None)
    return known is not None and type(module).forward is known.forward


def _checked(module: nn.Module, replacement: LinearKind) -> LinearKind:
    trial.check_under_autocast(module, replacement, [trial.outcome(replacement.width, module, 1)])
    return replacement


def recognise(module: nn.Module) -> LinearKind | None:
    if type(module).forward is nn.Linear.forward:
        return _checked(module, Linear(is_transposed=False))
    if _has_forward_of(module, "transformers.pytorch_utils", "Conv1D"):
        return _checked(module, Linear(is_transposed=True))
    if isinstance(module, nn.Linear):
        raise Declined("it has its own forward")
    if _has_forward_of(module, "peft.tuners.lora.layer", "Linear"):
        return _checked(module, Lora())
    return None


def linear_children(module: nn.Module) -> dict[str, LinearKind]:
    found = {name: replacement_of(child) for name, child in module.named_children()}
    return {name: each for name, each in found.items() if isinstance(each, LinearKind)}
