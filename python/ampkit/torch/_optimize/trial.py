"""Checking a replacement against its module by running both, on copies that share the weights."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.nn import Module, Parameter

from ampkit.torch import _report
from ampkit.torch._kernel import Declined
from ampkit.torch._optimize.replacement import Replacement, install, replacement_of

T = TypeVar("T")

DIFFERS = "it computes something else"
# Of a row's norm. Each side rounds a few times, and a wrong formula is further off than this.
FLOAT32_TOLERANCE = 2**-17
BFLOAT16_TOLERANCE = 2**-5
_HOOKS = "_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks"


@contextmanager
def undisturbed() -> Iterator[None]:
    """Trials run in one known state, and leave no trace in the generator or the report."""
    with (
        torch.random.fork_rng(devices=[]),
        torch.inference_mode(False),
        torch.enable_grad(),
        torch.autocast("cpu", enabled=False),
        warnings.catch_warnings(),
        _report.uncounted(),
    ):
        warnings.simplefilter("ignore")
        torch.default_generator.manual_seed(0)
        yield


def noise(*shape: int) -> Tensor:
    return torch.randn(shape, dtype=torch.float32, device="cpu")


def _randomized_if_zero(parameter: Any) -> Any:
    """A parameter that is still zero, as a new adapter is, would hide a fault."""
    if type(parameter) is not Parameter or not parameter.is_cpu:
        return parameter
    if not parameter.is_floating_point() or parameter.detach().flatten()[-64:].any():
        return parameter
    values = torch.arange(parameter.numel(), dtype=torch.float32, device="cpu").sin()
    return Parameter(values.view(parameter.shape).to(parameter.dtype))


def stand_in(module: Module, *, replaced: bool = False) -> Module:
    """A shallow copy in eval mode and with no hooks. It has the replacements so far only if
    asked."""
    copy = object.__new__(type(module))
    state = vars(copy)
    for name, value in vars(module).items():
        state[name] = value.copy() if type(value) in (list, dict, set) else value
    state.pop("forward", None)
    state.update({name: {} for name in _HOOKS}, training=False, _compiled_call_impl=None)
    state["_parameters"] = {name: _randomized_if_zero(p) for name, p in module._parameters.items()}
    state["_buffers"] = {name: b if b is None else b.clone() for name, b in module._buffers.items()}
    state["_modules"] = {
        name: None if child is None else stand_in(child, replaced=replaced)
        for name, child in module._modules.items()
    }
    if replaced and (replacement := replacement_of(module)):
        install(copy, replacement)
    return copy


def outcome(function: Callable[..., T], *arguments: object) -> T:
    """Foreign code may raise anything at an input that it does not expect."""
    try:
        return function(*arguments)
    except Declined:
        raise
    except Exception as error:
        raise Declined(f"a trial of it raised {type(error).__name__}") from None


def _marks(module: Module) -> dict[str, object]:
    return {
        name: (id(value), len(value) if isinstance(value, list | dict | set) else None)
        for name, value in vars(module).items()
    }


def pure_outcome(module: Module, x: Tensor) -> Any:
    """Declines a module that changes itself or its input, or that differs in training."""
    results = []
    for module.training in (True, False):
        marks, given = _marks(module), x.clone()
        results.append(outcome(module.forward, given))
        if _marks(module) != marks or given._version:
            raise Declined("it changes its input or its own state")
    if not agree(results[0], results[1], 0):
        raise Declined(DIFFERS)
    return results[1]


def agree(ours: Tensor, theirs: Any, tolerance: float) -> bool:
    if type(theirs) is not Tensor or (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
        return False
    ours, theirs = ours.detach().float(), theirs.detach().float()
    return bool(((ours - theirs).norm(dim=-1) <= tolerance * theirs.norm(dim=-1)).all())


def gradients_agree(ours: Tensor, theirs: Tensor, inputs: Sequence[Tensor]) -> bool:
    """Of float32 results that agree."""
    grad = noise(*ours.shape)
    mine, others = (outcome(torch.autograd.grad, y, inputs, grad) for y in (ours, theirs))
    return all(agree(a, b, FLOAT32_TOLERANCE) for a, b in zip(mine, others, strict=True))


def require_cpu(module: Module) -> None:
    if not all(parameter.is_cpu for parameter in module.parameters()):
        raise Declined("it is not on the CPU")


def check_under_autocast(module: Module, replacement: Replacement, widths: Sequence[int]) -> None:
    """Declines unless the two agree on inputs of those widths."""
    require_cpu(module)
    ours = stand_in(module, replaced=True)
    install(ours, replacement)
    dtype = next(module.parameters()).dtype
    inputs = [noise(1, 2, width).to(dtype) for width in widths]
    with torch.autocast("cpu", torch.bfloat16, cache_enabled=False):
        theirs = outcome(stand_in(module).forward, *inputs)
        if not agree(outcome(ours.forward, *inputs), theirs, BFLOAT16_TOLERANCE):
            raise Declined(DIFFERS)
