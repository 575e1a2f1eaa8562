"""A forward that only calls its children, adds and multiplies, such as a gated MLP's.

It is recorded once, on symbols. A child's call is then fused with the sum or product that reads it.
"""

import inspect
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, NoReturn

from torch import Tensor, nn

from ampkit.torch._kernel import Declined
from ampkit.torch._optimize import linear, sharing, trial
from ampkit.torch._optimize.activation import Activation
from ampkit.torch._optimize.dropout import Dropout
from ampkit.torch._optimize.replacement import Replacement, bypassable, replacement_of
from ampkit.torch._report import left


class _Fusion(NamedTuple):
    """child(x) `combine` other, which `method` of the child's replacement does in one pass."""

    kind: str
    combine: Callable[[Any, Any], Any]
    child: type[Replacement]
    method: str

    def run(self, child: nn.Module, x: Any, other: Any) -> Any:
        replacement = bypassable(child)
        try:
            if not isinstance(replacement, self.child):
                raise Declined("a part of it has hooks or another forward")
            return getattr(replacement, self.method)(child, x, other)
        except Declined as reason:
            left[self.kind, str(reason)] += 1
        return self.combine(child(x), other)


_FUSIONS = (
    _Fusion("gated MLP", operator.mul, Activation, "times"),
    _Fusion("dropout with residual", operator.add, Dropout, "plus"),
)


class _Step(NamedTuple):
    """Values are numbered: the arguments, and then one for each step."""

    function: Callable[..., Any]
    operands: tuple[int, ...]
    child: str | None = None  # the function's first argument, if any


def _call(child: nn.Module, *operands: Any) -> Any:
    return child(*operands)


def _halves(x: Tensor) -> tuple[Tensor, ...]:
    return x.chunk(2, -1)


class _Recorder:
    """Stands for `self`. Only children can be read, so no branch on an attribute is missed."""

    def __init__(self, module: nn.Module, count: int) -> None:
        self.__dict__.update(_children=set(module._modules), _count=count, _steps=[])

    def _record(self, function: Callable[..., Any], child: str | None, *operands: Any) -> "_Symbol":
        self._steps.append(_Step(function, tuple(each._number for each in operands), child))
        return _Symbol(self, self._count + len(self._steps) - 1)

    def __getattr__(self, name: str) -> Any:
        if name not in self._children:
            raise LookupError(name)  # which hasattr() does not take for an answer
        return partial(self._record, _call, name)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise LookupError(name)


class _Symbol:
    __slots__ = "_number", "_recorder"

    def __init__(self, recorder: _Recorder, number: int) -> None:
        self._recorder, self._number = recorder, number

    def __add__(self, other: "_Symbol") -> "_Symbol":
        return self._recorder._record(operator.add, None, self, other)

    def __mul__(self, other: "_Symbol") -> "_Symbol":
        return self._recorder._record(operator.mul, None, self, other)

    def chunk(self, chunks: int, dim: int = 0) -> list["_Symbol"]:
        if (chunks, dim) != (2, -1):
            self._refuse()
        both = self._recorder._record(_halves, None, self)
        return [self._recorder._record(operator.itemgetter(i), None, both) for i in range(2)]

    def _refuse(self, *_: object) -> NoReturn:
        raise LookupError

    __bool__ = __eq__ = __iadd__ = __imul__ = __getattr__ = _refuse


def _record(module: nn.Module) -> tuple[int, list[_Step]] | None:
    """How many arguments forward has, and its steps. The last gives its result."""
    forward: Any = type(module).forward
    try:
        _, *parameters = inspect.signature(forward).parameters.values()
        if any(p.kind != p.POSITIONAL_OR_KEYWORD or p.default is not p.empty for p in parameters):
            return None
        recorder = _Recorder(module, len(parameters))
        result = forward(recorder, *(_Symbol(recorder, i) for i in range(len(parameters))))
        is_last = result._number == len(parameters) + len(recorder._steps) - 1
    except Exception:  # it does something else
        return None
    return (len(parameters), recorder._steps) if is_last else None


def _fuse(module: nn.Module, count: int, steps: list[_Step]) -> list[str]:
    """Rewrites the steps, and names each fusion. A fused call leaves its input in its place."""
    kinds = []
    for index, fusion in ((i, fusion) for i in range(len(steps)) for fusion in _FUSIONS):
        operands = steps[index].operands if steps[index].function is fusion.combine else ()
        for value, other in (operands, operands[::-1]) if operands else ():
            source = steps[value - count] if value >= count else None
            if source is None or source.function is not _call or len(source.operands) != 1:
                continue
            readers = sum(step.operands.count(value) for step in steps)
            child = module.get_submodule(str(source.child))
            if readers == 1 and isinstance(replacement_of(child), fusion.child):
                steps[value - count] = _Step(lambda x: x, source.operands)
                steps[index] = _Step(fusion.run, (value, other), source.child)
                kinds.append(fusion.kind)
                break
    return kinds


@dataclass
class Block(Replacement):
    kind: str
    steps: list[_Step]
    groups: sharing.Groups
    tensor_count: int = 1

    def run(self, module: nn.Module, *values: Any) -> Any:
        if not all(isinstance(value, Tensor) for value in values):
            raise Declined("it is called with other arguments")
        found = list(values)
        with sharing.shared(module, self.groups):
            for function, operands, child in self.steps:
                first = () if child is None else (getattr(module, child),)
                found.append(function(*first, *(found[i] for i in operands)))
        return found[-1]


def recognise(module: nn.Module) -> Block | None:
    linears = linear.linear_children(module)
    has_part = any(
        isinstance(replacement_of(child), fusion.child)
        for child in module.children()
        for fusion in _FUSIONS
    )
    recorded = _record(module) if linears and has_part else None
    if recorded is None:
        return None
    count, steps = recorded
    called = [str(step.child) for step in steps if step.child in linears]
    kinds = _fuse(module, count, steps)
    if not (kinds and called):
        return None
    block = Block(", and ".join(dict.fromkeys(kinds)), steps, sharing.find_groups(module), count)
    # The first argument goes into the first layer, and any other is added to the last one's result.
    first, last = (
        linears[name].width(module.get_submodule(name), side)
        for name, side in ((called[0], 1), (called[-1], 0))
    )
    trial.check_under_autocast(module, block, [first, *[last] * (count - 1)])
    return block
