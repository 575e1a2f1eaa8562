"""The part of a checkpoint that C does not handle: schedulers, and users' own state."""

from __future__ import annotations

import functools
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from ampkit._core import warn
from ampkit._tensor import plain_data
from ampkit._tensor.tensor import Tensor
from ampkit.nn import Module
from ampkit.optim.algorithms import _BuiltIn
from ampkit.optim.optimizer import Optimizer, _fitted

METADATA_KEY = "python.state"
SCHEDULER = "scheduler "
# Optional on both sides: most optimizers have none, and a new one has none yet.
OWN_ENTRIES = "own entries of optimizer "


class Scheduler(Protocol):
    def state_dict(self) -> dict[str, Any]: ...

    def load_state_dict(self, state_dict: Any, /) -> None: ...


class Holder(NamedTuple):
    get: Callable[[], Any]
    set: Callable[[Any], object]


def _is_code(value: object) -> bool:
    return callable(value) or (isinstance(value, list) and any(map(callable, value)))


def _without_code(state: Any) -> Any:
    """A scheduler's state is its attributes. Its functions are made anew with it."""
    if type(state) is dict:
        return {key: _without_code(each) for key, each in state.items() if not _is_code(each)}
    return [_without_code(each) for each in state] if type(state) is list else state


def _scheduler_holder(scheduler: Scheduler) -> Holder:
    optimizer: Optimizer | None = getattr(scheduler, "optimizer", None)
    groups = optimizer.param_groups if optimizer else []

    def get() -> Any:
        return _without_code(scheduler.state_dict()), [each.get("initial_lr") for each in groups]

    def restore(saved: Any) -> None:
        state, initial_rates = saved
        scheduler.load_state_dict(state)
        for group, rate in zip(groups, initial_rates, strict=False):
            if rate is not None:
                group["initial_lr"] = rate

    return Holder(get, restore)


def of_schedulers(schedulers: Sequence[Scheduler]) -> dict[str, Holder]:
    return {
        f"{SCHEDULER}{number} ({type(each).__name__})": _scheduler_holder(each)
        for number, each in enumerate(schedulers)
    }


def _own_entries_holder(optimizer: _BuiltIn) -> Holder:
    """Of what a subclass or the user keeps in `optimizer.state`, beside the moments."""

    def restore(saved: dict[Any, Any]) -> None:
        parameters = optimizer._parameters()
        for key, entry in saved.items():
            if isinstance(key, int):
                optimizer.state[parameters[key]].update(_fitted(entry, parameters[key]))
            else:
                optimizer.state[key] = entry

    return Holder(
        lambda: optimizer._numbered(optimizer._users_part(optimizer._shown or {})), restore
    )


def of_optimizers(optimizers: Sequence[_BuiltIn]) -> dict[str, Holder]:
    return {f"{OWN_ENTRIES}{n}": _own_entries_holder(each) for n, each in enumerate(optimizers)}


def of_modules(model: Module) -> dict[str, Holder]:
    return {
        f"extra state of {path!r}": Holder(module.get_extra_state, module.set_extra_state)
        for path, module in model.named_modules()
        if hasattr(module, "get_extra_state")
    }


def capture(holders: Mapping[str, Holder], tensors: list[Tensor]) -> dict[str, str]:
    """The holders' states as metadata, which refers to the tensors that it appends."""
    states = {}
    for name, holder in holders.items():
        state = holder.get()
        if name.startswith(OWN_ENTRIES) and not state:
            continue
        try:
            states[name] = plain_data.encode(state, tensors)
        except TypeError as error:
            raise TypeError(f"cannot save the {name}: {error}") from None
    return {METADATA_KEY: json.dumps(states)} if states else {}


def prepare_restore(
    path: str,
    metadata: Mapping[str, str],
    holders: Mapping[str, Holder],
    read_tensor: Callable[[int, bool], Tensor],
    *,
    with_schedulers: bool,
) -> list[Callable[[], object]]:
    """Checks that the file has states for just these holders. Returns the calls that set them."""
    states = json.loads(metadata.get(METADATA_KEY, "{}"))
    if not with_schedulers:
        states = {name: each for name, each in states.items() if not name.startswith(SCHEDULER)}
    differing = sorted(n for n in states.keys() ^ holders.keys() if not n.startswith(OWN_ENTRIES))
    if differing and metadata.get("ampkit.training_state") == "1":
        warn(f"{path} is of version 1, which has no {', '.join(differing)}; restore that yourself")
    elif differing:
        side = "the file" if differing[0] in states else "this run"
        remedy = "; build the same schedulers before loading, or give keep_options=True"
        raise ValueError(
            f"{path}: only {side} has the {differing[0]}"
            f"{remedy if differing[0].startswith(SCHEDULER) else ''}"
        )
    return [
        functools.partial(holders[name].set, plain_data.decode(state, read_tensor))
        for name, state in states.items()
        if name in holders
    ]
