"""`optimize`: gives a model's modules forwards that run ampkit's fused layers."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeAlias

import torch
from torch import nn

from ampkit._core import lib
from ampkit.torch import _report
from ampkit.torch._kernel import Declined
from ampkit.torch._optimize import (
    activation,
    attention,
    block,
    dropout,
    embedding,
    linear,
    logits,
    norm,
    trial,
)
from ampkit.torch._optimize.replacement import (
    Replacement,
    has_changed_forward,
    install,
    replacement_of,
)

Filter: TypeAlias = Callable[[nn.Module, str], bool]

RECIPES = {"int8": lib.AMP_MATMUL_INT8, "int8-backward": lib.AMP_MATMUL_INT8_BACKWARD}

# The first that gives a replacement applies. Each gives None for a module of another kind, checks
# the replacement against the module, and raises `Declined` if that fails.
_RECOGNISERS: tuple[Callable[[nn.Module], Replacement | None], ...] = (
    linear.recognise,
    norm.recognise,
    activation.recognise,
    dropout.recognise,
    embedding.recognise,
    logits.recognise,
    block.recognise,
    attention.recognise,
)


def check_arguments(model: object, recipe: object) -> None:
    if not isinstance(model, nn.Module):
        raise TypeError(f"optimize takes a torch.nn.Module, not {type(model).__name__}")
    if recipe is not None and not (isinstance(recipe, str) and recipe in RECIPES):
        raise ValueError(
            f"recipe is {recipe!r}; it must be {', '.join(map(repr, RECIPES))} or None"
        )


def _recognise(module: nn.Module) -> Replacement | None:
    if has_changed_forward(module):
        raise Declined("its forward was changed")
    for recogniser in _RECOGNISERS:
        if replacement := recogniser(module):
            return replacement
    if not module._modules and type(module).forward not in (nn.Module.forward, nn.Identity.forward):
        raise Declined("ampkit has no fused form of it")
    return None


def _children_first(module: nn.Module, seen: set[int]) -> Iterator[nn.Module]:
    if id(module) not in seen and not isinstance(module, torch.jit.ScriptModule):
        seen.add(id(module))
        for child in module.children():
            yield from _children_first(child, seen)
        yield module


def _set_recipes(model: nn.Module, recipe: str | None, accepts: Filter | None) -> None:
    layers = [
        (module, each, recipe if recipe and (not accepts or accepts(module, name)) else None)
        for name, module in model.named_modules()
        if isinstance(each := replacement_of(module), linear.Linear)
    ]
    for module, each, chosen in layers:
        install(module, replace(each, recipe=chosen, recipe_mode=RECIPES.get(chosen or "")))


def optimize(model: nn.Module, recipe: str | None, module_filter_fn: Filter | None) -> None:
    """The plug-in is on, and `check_arguments` has passed."""
    modules = list(_children_first(model, set()))
    _report.replaced.clear()
    _report.kept.clear()
    _set_recipes(model, None, None)  # the checks hold to 16 bits
    with trial.undisturbed():
        for module in modules:
            try:
                if replacement_of(module) is None and (replacement := _recognise(module)):
                    install(module, replacement)
            except Declined as reason:
                _report.kept[type(module).__name__, str(reason)] += 1
    _set_recipes(model, recipe, module_filter_fn)
    _report.replaced.update(each.kind for each in map(replacement_of, modules) if each)
