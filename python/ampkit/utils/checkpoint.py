"""Activation checkpointing: a second forward pass in exchange for memory."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from ampkit._core import Handle, lib, own
from ampkit._tensor.base import borrowed
from ampkit._tensor.callbacks import Call
from ampkit._tensor.tensor import Tensor
from ampkit.nn.parameter import Parameter

__all__ = ["checkpoint", "checkpoint_sequential"]

T = TypeVar("T")


class _HeldInC(NamedTuple):
    """Stands for a tensor argument. One that was given twice has its first position both times."""

    position: int


def _without_activations(arguments: list[Any]) -> list[Any]:
    first: dict[int, int] = {}
    return [
        _HeldInC(first.setdefault(id(each), position))
        if isinstance(each, Tensor) and not isinstance(each, Parameter)
        else each
        for position, each in enumerate(arguments)
    ]


class _Checkpoint(Call):
    """C keeps the tensor arguments, so that an enclosing checkpoint can drop them too."""

    def __init__(
        self, function: Callable[..., Any], arguments: list[Any], keywords: list[str]
    ) -> None:
        self.name = getattr(function, "__name__", type(function).__name__)
        self.function = function
        self.arguments = arguments  # the positional ones, then those of the keywords
        self.keywords = keywords
        self.results: list[Any] | None = []

    def forward(self, context: Handle, tensors: Sequence[Handle]) -> None:
        held = {each.position for each in self.arguments if isinstance(each, _HeldInC)}
        again = {position: borrowed(tensors[position]) for position in held}
        arguments = [
            again[each.position] if isinstance(each, _HeldInC) else each for each in self.arguments
        ]
        split = len(arguments) - len(self.keywords)
        results, self.results = self.results, None
        result = self.function(
            *arguments[:split], **dict(zip(self.keywords, arguments[split:], strict=True))
        )
        if results is not None:
            results.append(result)

    def first_run(self) -> Any:
        results = self.results = []
        try:
            own(self.run(lib.amp_checkpoint, self.arguments))
        finally:
            self.arguments = _without_activations(self.arguments)
        return results[0]


def checkpoint(
    function: Callable[..., T],
    *args: Any,
    use_reentrant: bool | None = None,
    preserve_rng_state: bool = True,
    **kwargs: Any,
) -> T:
    """Returns `function(*args, **kwargs)`, keeps none of its activations, and runs it again in
    backward under the same autocast state, overrides and random numbers.

    There is one mechanism, like PyTorch's non-reentrant one, and it always replays random numbers:
    `use_reentrant` and `preserve_rng_state` are accepted and ignored.
    """
    result: T = _Checkpoint(function, [*args, *kwargs.values()], list(kwargs)).first_run()
    return result


def _run_in_order(functions: Sequence[Callable[[Any], Any]], value: Any) -> Any:
    for function in functions:
        value = function(value)
    return value


def checkpoint_sequential(
    functions: Iterable[Callable[[Any], Any]],
    segments: int,
    input: Any,
    use_reentrant: bool | None = None,
    preserve_rng_state: bool = True,
) -> Any:
    """Runs `functions` in order in equal segments. The last, which backward needs at once, is not
    checkpointed."""
    steps = list(functions)
    if not 1 <= segments <= len(steps):
        raise ValueError(f"{len(steps)} functions cannot be split into {segments} segments")
    size = len(steps) // segments
    for start in range(0, size * (segments - 1), size):
        input = checkpoint(functools.partial(_run_in_order, steps[start : start + size]), input)
    return _run_in_order(steps[size * (segments - 1) :], input)
