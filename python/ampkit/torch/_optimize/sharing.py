"""Linear layers that a forward calls on one input. The first call does the work of all."""

import ast
import functools
import inspect
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn

from ampkit.torch._kernel import Declined
from ampkit.torch._optimize import linear, trial
from ampkit.torch._optimize.replacement import bypassable, is_inference

Groups: TypeAlias = tuple[tuple[str, ...], ...]
"""Names of children."""


def _child_calls(node: ast.AST) -> Iterator[tuple[str, str]]:
    """Each `self.child(variable)` that is sure to run, as those two names."""
    if isinstance(node, ast.IfExp | ast.BoolOp | ast.Lambda):
        return
    for part in ast.iter_child_nodes(node):
        yield from _child_calls(part)
    match node:
        case ast.Call(ast.Attribute(ast.Name("self"), child), [ast.Name(variable)], []):
            yield child, variable


def _groups_in(block: Sequence[ast.stmt]) -> Iterator[list[str]]:
    callers: dict[str, list[str]] = {}
    for statement in block:
        if isinstance(statement, ast.Assign | ast.AnnAssign | ast.Return):
            for child, variable in _child_calls(statement):
                callers.setdefault(variable, []).append(child)
        for node in ast.walk(statement):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                yield callers.pop(node.id, [])
    yield from callers.values()


@functools.cache
def _groups_of(forward: Callable[..., Any]) -> list[list[str]]:
    """Only a prediction from the source code: the inputs are still compared at each call."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(forward)))
    except (OSError, TypeError, SyntaxError):
        return []
    blocks = [getattr(node, part, None) for node in ast.walk(tree) for part in ("body", "orelse")]
    return [group for block in blocks if isinstance(block, list) for group in _groups_in(block)]


def _state(x: Tensor) -> tuple[object, ...]:
    """What a linear layer's result for the same tensor depends on."""
    autocast = torch.is_autocast_enabled("cpu"), torch.get_autocast_dtype("cpu")
    return x._version, torch.is_grad_enabled(), autocast


class _Group:
    """The members' results for one input, until each is called for."""

    def __init__(self, members: list[nn.Module]) -> None:
        self._members = members
        self._input: Tensor | None = None
        self._state: tuple[object, ...] = ()
        self._results: dict[int, Tensor] = {}

    def _layers(self, x: Tensor) -> dict[int, linear.Layer]:
        layers = {}
        for member in self._members:
            replacement = bypassable(member)
            if isinstance(replacement, linear.LinearKind):
                try:
                    layers[id(member)] = replacement.layer(member, x)
                except Declined:
                    continue  # its own call will say so
        return layers

    def __call__(self, kind: linear.LinearKind, module: nn.Module, x: Tensor) -> Tensor:
        if self._input is None:
            layers = self._layers(x)
            if id(module) in layers and not x.is_inference():
                results = linear.run_layers(x, list(layers.values()))
                self._input, self._state = x, _state(x)
                self._results = dict(zip(layers, results, strict=True))
        if id(module) in self._results and x is self._input and _state(x) == self._state:
            return self._results.pop(id(module))
        return linear.run_layers(x, [kind.layer(module, x)])[0]


def shared(module: nn.Module, groups: Groups) -> AbstractContextManager[None]:
    """For the length of one call of the module."""
    if not groups or is_inference(module):
        return nullcontext()
    routes: dict[int, linear.Route] = {}
    for names in groups:
        members = [child for name in names if (child := module._modules.get(name)) is not None]
        routes.update(dict.fromkeys(map(id, members), _Group(members)))
    return linear.routed(routes)


def _check(module: nn.Module, names: tuple[str, ...], width: int) -> None:
    ours, theirs = trial.stand_in(module, replaced=True), trial.stand_in(module)
    x = trial.noise(1, 2, width).to(next(module.get_submodule(names[0]).parameters()).dtype)
    with torch.autocast("cpu", torch.bfloat16, cache_enabled=False), shared(ours, (names,)):
        for name in names:
            results = (trial.outcome(side.get_submodule(name), x) for side in (ours, theirs))
            if not trial.agree(next(results), next(results), trial.BFLOAT16_TOLERANCE):
                raise Declined(trial.DIFFERS)


def find_groups(module: nn.Module) -> Groups:
    children = linear.linear_children(module)
    groups = []
    for callers in _groups_of(type(module).forward) if len(children) > 1 else ():
        names = tuple(dict.fromkeys(name for name in callers if name in children))
        if len(names) > 1:
            for name in names:
                del children[name]
            first = module.get_submodule(names[0])
            _check(module, names, linear.linear_children(module)[names[0]].width(first, 1))
            groups.append(names)
    return tuple(groups)
