"""The base of all optimizers."""

from __future__ import annotations

import copy
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

from ampkit._core import Handle, check, lib, new_options, own, query, state_lock
from ampkit._tensor.base import new_list
from ampkit._tensor.tensor import Tensor

Params: TypeAlias = Iterable[Tensor] | Iterable[tuple[str, Tensor]] | Iterable[dict[str, Any]]


def group_list(group: Mapping[str, Any]) -> Handle:
    names = group.get("param_names") or [""] * len(group["params"])
    return new_list(zip(names, group["params"], strict=True))


def add_c_group(optimizer: Handle | None, group: Mapping[str, Any], options: Handle) -> Handle:
    """Adds a group to a C optimizer, or makes one with it."""
    if optimizer is None:
        return own(lib.amp_optimizer_new(group_list(group), options))
    check(lib.amp_optimizer_add_group(optimizer, group_list(group), options))
    return optimizer


def _fitted(value: Any, parameter: object) -> Any:
    """A copy of a parameter's saved state, with its device and, if floating-point, its dtype."""
    if isinstance(value, dict):
        return {k: _fitted(v, None if k == "step" else parameter) for k, v in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_fitted(each, parameter) for each in value)
    if isinstance(value, Tensor) and isinstance(parameter, Tensor):
        dtype = parameter.dtype if value.is_floating_point() else None
        return value.detach().to(parameter.device, dtype, copy=True)
    return copy.deepcopy(value)


class Optimizer:
    """Holds parameter groups. A subclass that defines `step` works with the GradScaler."""

    def __init__(self, params: Params, defaults: dict[str, Any]) -> None:
        if isinstance(params, Tensor | set):
            raise TypeError("params must be a list of tensors or of groups, in a fixed order")
        entries: list[Any] = list(params)
        if not entries:
            raise ValueError("the optimizer got no parameters")
        self.defaults = defaults
        self.state: dict[Any, Any] = defaultdict(dict)
        self.param_groups: list[dict[str, Any]] = []
        self._registered: list[list[int]] = []  # the ids of each group's parameters in C
        # The scaler works on C optimizers. This one, SGD at rate 0, stands in for a Python step.
        self._stand_in: Handle | None = None
        # How often a scaler has stepped it, and how often it had when each scheduler last moved.
        self._scaled_steps = 0
        self._scheduled_at: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
        for group in entries if isinstance(entries[0], dict) else [{"params": entries}]:
            self.add_param_group(group)

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        """The dictionary itself becomes the group, so later edits of it take effect."""
        group = param_group
        for name, default in self.defaults.items():
            group.setdefault(name, default)
        params = group["params"]
        group["params"] = params = [params] if isinstance(params, Tensor) else list(params)
        if params and isinstance(params[0], tuple):
            group["param_names"], group["params"] = map(list, zip(*params, strict=True))
        with state_lock:
            self._register(group)
            self.param_groups.append(group)
            self._registered.append(list(map(id, group["params"])))

    def _register(self, group: dict[str, Any]) -> None:
        idle = new_options("amp_optimizer_options", lib.AMP_SGD, lr=0, stochastic_rounding=False)
        self._stand_in = add_c_group(self._stand_in, group, idle)

    def _check_groups(self) -> None:
        if [list(map(id, group["params"])) for group in self.param_groups] != self._registered:
            raise RuntimeError(
                "the parameters in param_groups were edited; use add_param_group or a new optimizer"
            )

    def _steps_in_c(self) -> bool:
        return False

    def _handle_for_scaler(self) -> Handle:
        self._check_groups()
        return self._stand_in

    def _note_scaled_step(self) -> None:
        self._scaled_steps += 1

    def _skipped_step_of(self, scheduler: object) -> bool:
        """Whether there was just one step since the scheduler last asked, and a scaler skipped it.
        After several steps, as at the end of an epoch, the last one says nothing."""
        before = self._scheduled_at.get(scheduler)
        self._scheduled_at[scheduler] = self._scaled_steps
        if before != self._scaled_steps - 1:
            return False
        with state_lock:
            return bool(query(lib.amp_optimizer_last_step_skipped, self._handle_for_scaler()))

    def _parameters(self) -> list[Tensor]:
        return [parameter for group in self.param_groups for parameter in group["params"]]

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Updates each parameter that has a gradient."""
        raise NotImplementedError

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Drops the parameters' gradients, or fills them with zeros."""
        if set_to_none:
            self._check_groups()
            with state_lock:
                check(lib.amp_optimizer_zero_grad(self._stand_in))
        else:
            zero_gradients(self._parameters(), set_to_none=False)

    def _saved_groups(self) -> list[dict[str, Any]]:
        numbers = iter(range(len(self._parameters())))
        return [
            {**group, "params": [next(numbers) for _ in group["params"]]}
            for group in self.param_groups
        ]

    def _groups_from(self, state_dict: Mapping[str, Any]) -> list[dict[str, Any]]:
        saved = state_dict["param_groups"]
        sizes = [[len(group["params"]) for group in each] for each in (saved, self.param_groups)]
        if sizes[0] != sizes[1]:
            raise ValueError(f"the state has groups of {sizes[0]} parameters, not of {sizes[1]}")
        return [
            {**ours, **theirs, "params": ours["params"]}
            for ours, theirs in zip(self.param_groups, saved, strict=True)
        ]

    def _state_from(self, state_dict: Mapping[str, Any]) -> dict[Any, Any]:
        """By parameter. The saved groups say which number is which; other keys stay."""
        numbers = [number for group in state_dict["param_groups"] for number in group["params"]]
        parameters = dict(zip(numbers, self._parameters(), strict=True))
        return {parameters.get(key, key): each for key, each in state_dict["state"].items()}

    def _numbered(self, state: Mapping[Any, Any]) -> dict[Any, Any]:
        numbers = {parameter: i for i, parameter in enumerate(self._parameters())}
        return {numbers[key] if isinstance(key, Tensor) else key: v for key, v in state.items()}

    def state_dict(self) -> dict[str, Any]:
        """Each parameter's state and each group's options, in PyTorch's layout."""
        return {"state": self._numbered(self.state), "param_groups": self._saved_groups()}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Restores what `state_dict` gave."""
        groups = self._groups_from(state_dict)
        state = {p: _fitted(each, p) for p, each in self._state_from(state_dict).items()}
        self.param_groups, self.state = groups, defaultdict(dict, state)

    def __getstate__(self) -> dict[str, Any]:
        return {"defaults": self.defaults, "groups": self.param_groups, "saved": self.state_dict()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Optimizer.__init__(self, state["groups"], state["defaults"])
        self.load_state_dict(state["saved"])

    def __repr__(self) -> str:
        groups = [{**group, "params": len(group["params"])} for group in self.param_groups]
        return f"{type(self).__name__}({', '.join(map(str, groups))})"


def zero_gradients(parameters: Iterable[Tensor], set_to_none: bool) -> None:
    for parameter in parameters:
        # Dropping it first also tells the scaler that the gradient starts afresh.
        grad, parameter.grad = parameter.grad, None
        if grad is not None and not set_to_none:
            parameter.grad = grad.detach().zero_()
