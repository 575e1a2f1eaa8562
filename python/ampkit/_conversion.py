"""Replacing a model's linear layers, for every recipe."""

from collections.abc import Callable
from typing import TypeVar

from ampkit._core import warn
from ampkit.nn import Linear, LinearCrossEntropyLoss, Module

LayerFilter = Callable[[Module, str], bool]
Layer = TypeVar("Layer", bound=Linear)


def sharing_members(cls: type[Layer], original: Linear) -> Layer:
    """A layer of that class with the parameters and attributes of `original`, less its recipe."""
    layer = cls.__new__(cls)
    for name, value in vars(original).items():  # the lists of members are its own
        if name != "recipe":
            vars(layer)[name] = value.copy() if isinstance(value, dict | set) else value
    return layer


def _has_own_forward(layer: Linear) -> bool:
    return not type(layer).forward.__module__.startswith("ampkit.")


def convert_linear_layers(
    module: Module,
    accepts: LayerFilter | None,
    recipe: str,
    convert: Callable[[Linear], Module],
    *,
    fuses_with_loss: bool,
) -> Module:
    if not isinstance(module, Module):
        raise TypeError(f"expected an ampkit.nn.Module, not {type(module).__name__}")
    # By their parents, since one layer may be there under several names.
    places = [(each, *child) for each in module.modules() for child in each._modules.items()]
    replaceable = {id(module), *(id(child) for _, _, child in places)}
    converted: dict[int, Module] = {}
    for name, layer in module.named_modules():
        if not isinstance(layer, Linear) or (accepts and not accepts(layer, name)):
            continue
        if id(layer) not in replaceable:
            reason = "is compiled alone"
        elif _has_own_forward(layer):
            reason = "has its own forward"
        elif not fuses_with_loss and any(
            child is layer and isinstance(parent, LinearCrossEntropyLoss)
            for parent, _, child in places
        ):
            reason = "is fused with its loss"
        else:
            converted[id(layer)] = convert(layer)
            continue
        warn(f"{name or 'the module'} {reason}, so it is not converted to {recipe}")
    for parent, name, child in places:
        if id(child) in converted:
            parent.add_module(name, converted[id(child)])
    return converted.get(id(module), module)
