"""The optimizers that run in C. `foreach` and `fused` are accepted, and change nothing.

`stochastic_rounding=True` rounds 16-bit weights and state up or down at random, so that updates
below their spacing still add up. The noise follows from `rounding_seed` and the count of steps.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from ampkit._core import Handle, check, lib, new_options, query, read_struct, state_lock
from ampkit._creation import as_tensor
from ampkit._tensor import new_list, read_list
from ampkit.autograd.grad_mode import enable_grad
from ampkit.optim.optimizer import Optimizer, Params, add_c_group

_PLAIN_OPTIONS: tuple[str, ...] = ("lr", "weight_decay", "eps", "momentum", "dampening", "nesterov")
_PLAIN_OPTIONS += ("stochastic_rounding", "rounding_seed")


class _BuiltIn(Optimizer):
    """Its state lives in C: read it with `state_dict`, since `state` stays empty."""

    _algorithm: ClassVar[int]
    _handle: Handle = None
    _sent: list[dict[str, Any]] | None = None  # the groups' options as C has them

    @staticmethod
    def _fields(group: Mapping[str, Any]) -> dict[str, Any]:
        for unsupported in ("amsgrad", "maximize"):
            if group.get(unsupported):
                raise NotImplementedError(f"ampkit's optimizers have no {unsupported}")
        fields = {name: group[name] for name in _PLAIN_OPTIONS if name in group}
        if "betas" in group:
            fields["beta1"], fields["beta2"] = group["betas"]
        return fields

    def _options(self, fields: Mapping[str, Any]) -> Handle:
        return new_options("amp_optimizer_options", self._algorithm, **fields)

    def _register(self, group: dict[str, Any]) -> None:
        self._handle = add_c_group(self._handle, group, self._options(self._fields(group)))
        super()._register(group)

    def _send(self, groups: list[dict[str, Any]]) -> Handle:
        """The C optimizer, told of any change to the groups' options."""
        self._check_groups()
        current = [self._fields(group) for group in groups]
        if current != self._sent:
            self._sent = None
            for number, fields in enumerate(current):
                check(lib.amp_optimizer_set_options(self._handle, number, self._options(fields)))
            plain = all(isinstance(v, int | float) for fields in current for v in fields.values())
            self._sent = current if plain else None
        return self._handle

    def _receive(self) -> None:
        """Updates the groups' options from C, which has loaded others."""
        for number, group in enumerate(self.param_groups):
            options = read_struct(
                "amp_optimizer_options", lib.amp_optimizer_get_options, self._handle, number
            )
            group.update({name: getattr(options, name) for name in _PLAIN_OPTIONS if name in group})
            if "betas" in group:
                group["betas"] = (options.beta1, options.beta2)
        self._sent = None

    def _steps_in_c(self) -> bool:
        return type(self).step is _BuiltIn.step and "step" not in vars(self)

    def _handle_for_scaler(self) -> Handle:
        return self._send(self.param_groups) if self._steps_in_c() else super()._handle_for_scaler()

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with enable_grad():
            loss = None if closure is None else closure()
        with state_lock:
            check(lib.amp_optimizer_step(self._send(self.param_groups)))
        return loss

    def set_schedule(
        self, warmup_steps: int = 0, total_steps: int = 0, final_factor: float = 0
    ) -> None:
        """Warms each group's rate up linearly, then lowers it along a cosine until `total_steps`.

        The schedule needs no stepping: it follows the steps applied, and not those that the scaler
        skipped. `total_steps=0` means no decay.
        """
        schedule = new_options(
            "amp_schedule",
            warmup_steps=warmup_steps,
            total_steps=total_steps,
            final_factor=final_factor,
        )
        with state_lock:
            check(lib.amp_optimizer_set_schedule(self._handle, schedule))

    @property
    def _schedule(self) -> tuple[int, int, float]:
        schedule = read_struct("amp_schedule", lib.amp_optimizer_get_schedule, self._handle)
        return schedule.warmup_steps, schedule.total_steps, schedule.final_factor

    def get_lr(self) -> list[float]:
        """Each group's rate for the next step, with the schedule applied."""
        with state_lock:
            handle = self._send(self.param_groups)
            return [
                query(lib.amp_optimizer_get_lr, handle, i) for i in range(len(self.param_groups))
            ]

    def state_dict(self) -> dict[str, Any]:
        """Copies, laid out as PyTorch's, with the schedule and the count of applied steps."""
        with state_lock:
            entries = read_list(lib.amp_optimizer_get_state(self._handle))
        steps = entries.pop("step").item()
        state: dict[int, dict[str, Any]] = {}
        for name, value in entries.items():
            number, _, field = name.partition(".")
            state.setdefault(int(number), {})[field] = value
        groups = self._saved_groups()
        return {"state": state, "param_groups": groups, "step": steps, "schedule": self._schedule}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        groups = self._groups_from(state_dict)
        # PyTorch's SGD keeps no count; all that matters is that the first step is past.
        state = {number: {"step": 1, **each} for number, each in state_dict["state"].items()}
        steps = max((int(each["step"]) for each in state.values()), default=0)
        entries = {
            f"{n}.{field}": value for n, each in state.items() for field, value in each.items()
        }
        entries["step"] = state_dict.get("step", steps)
        tensors = new_list((name, as_tensor(value)) for name, value in entries.items())
        with state_lock:
            check(lib.amp_optimizer_set_state(self._send(groups), tensors))
            self.param_groups = groups
            self.set_schedule(*state_dict.get("schedule", self._schedule))


class SGD(_BuiltIn):
    _algorithm = lib.AMP_SGD

    def __init__(
        self,
        params: Params,
        lr: float = 1e-3,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        fused: bool | None = None,
        stochastic_rounding: bool = False,
        rounding_seed: int = 0,
    ) -> None:
        defaults = {
            "lr": lr,
            "momentum": momentum,
            "dampening": dampening,
            "weight_decay": weight_decay,
            "nesterov": nesterov,
            "maximize": maximize,
            "stochastic_rounding": stochastic_rounding,
            "rounding_seed": rounding_seed,
        }
        super().__init__(params, defaults)


class Adam(_BuiltIn):
    _algorithm = lib.AMP_ADAM

    def __init__(
        self,
        params: Params,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        fused: bool | None = None,
        stochastic_rounding: bool = False,
        rounding_seed: int = 0,
    ) -> None:
        defaults = {
            "lr": lr,
            "betas": betas,
            "eps": eps,
            "weight_decay": weight_decay,
            "amsgrad": amsgrad,
            "maximize": maximize,
            "stochastic_rounding": stochastic_rounding,
            "rounding_seed": rounding_seed,
        }
        super().__init__(params, defaults)


class AdamW(Adam):
    _algorithm = lib.AMP_ADAMW

    def __init__(
        self,
        params: Params,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        **others: Any,
    ) -> None:
        super().__init__(params, lr, betas, eps, weight_decay, amsgrad, **others)
