"""The optimizers that run in C. `foreach` and `fused` are accepted, and change nothing.

They round 16-bit weights and state up or down at random, so that updates below their spacing still
add up. The noise follows from `rounding_seed` and the count of steps. `stochastic_rounding=False`
rounds to the nearest value, as PyTorch does. `master_weights=True` has either AdamW keep 8 more
bits of each bfloat16 weight. With a `max_grad_norm` above 0, a step first clips the gradients.
"""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from ampkit._core import Handle, check, lib, new_options, query, read_struct, state_lock
from ampkit._tensor.base import new_list, read_list
from ampkit._tensor.creation import as_tensor
from ampkit._tensor.tensor import Tensor
from ampkit.autograd.grad_mode import enable_grad
from ampkit.optim.optimizer import Optimizer, Params, add_c_group

_PLAIN_OPTIONS: tuple[str, ...] = ("lr", "weight_decay", "eps", "momentum", "dampening", "nesterov")
_PLAIN_OPTIONS += ("stochastic_rounding", "rounding_seed", "max_grad_norm", "master_weights")
_SLOTS: tuple[str, ...] = ("momentum_buffer", "exp_avg", "exp_avg_sq", "max_exp_avg_sq")
_SLOTS += ("exp_avg_codes", "exp_avg_sq_codes", "block_scales", "weight_correction")


def _can_show(held: object, tensor: Tensor) -> bool:
    if not isinstance(held, Tensor) or held.requires_grad:
        return False
    return (held.shape, held.dtype, held.device) == (tensor.shape, tensor.dtype, tensor.device)


class _BuiltIn(Optimizer):
    """C holds its state. Once `state` has been asked for, C adopts the tensors in that before
    each step and hands its own back after it, so any edit takes effect."""

    _algorithm: ClassVar[int]
    _shows_step: ClassVar[bool] = True  # in `state`, as PyTorch's does
    _decouples_decay: ClassVar[bool] = False
    _handle: Handle = None
    _sent: list[dict[str, Any]] | None = None  # the groups' options as C has them
    _shown: dict[Any, Any] | None = None  # `state`, once it is in use
    _is_sharded = False

    @property
    def state(self) -> dict[Any, Any]:
        """Each parameter's state, which may be edited.

        Once it has been read, each step waits for the device.
        """
        self._refuse_if_sharded()
        if self._shown is None:
            self._shown = defaultdict(dict)
            self._show_state()
        return self._shown

    @state.setter
    def state(self, state: dict[Any, Any]) -> None:
        if self._handle is not None:  # not the empty one of Optimizer.__init__
            self._refuse_if_sharded()
            self._shown = state

    def _refuse_if_sharded(self) -> None:
        if self._is_sharded:
            raise RuntimeError(
                "the optimizer is sharded, so this rank has only a part of its state; "
                "call ampkit.training_state.save on all ranks"
            )

    def _shard(self, replica: Handle, ranks: int, reduce_scatter: bool) -> None:
        if self._users_part(self._shown or {}):
            raise ValueError("an optimizer with entries of your own in `state` cannot be sharded")
        with state_lock:
            handle = self._send(self.param_groups)
            check(lib.amp_replica_shard_optimizer(replica, handle, reduce_scatter))
            if ranks > 1:
                self._shown, self._is_sharded = None, True

    def _read_state(self, getter: Handle) -> dict[Tensor, dict[str, Any]]:
        with state_lock:
            entries = read_list(getter(self._handle))
        del entries["step"]
        parameters, state = self._parameters(), defaultdict[Tensor, dict[str, Any]](dict)
        for name, value in entries.items():
            number, _, field = name.partition(".")
            state[parameters[int(number)]][field] = value
        return state

    def _show_state(self) -> None:
        if self._shown is None:
            return
        for parameter, fields in self._read_state(lib.amp_optimizer_share_state).items():
            if not self._shows_step:
                del fields["step"]
            entry = self._shown.setdefault(parameter, {})
            for name, tensor in fields.items():
                if _can_show(entry.get(name), tensor):
                    entry[name].data = tensor
                else:
                    entry[name] = tensor

    def _part_for_c(self, entry: Mapping[str, Any]) -> dict[str, Any]:
        """The rest of a parameter's entry is the user's own, or a subclass's."""
        part = {name: entry[name] for name in _SLOTS if entry.get(name) is not None}
        if "step" in entry and (part or self._steps_in_c()):
            part["step"] = entry["step"]
        elif part and not self._shows_step:
            part["step"] = 1  # PyTorch's keeps no count; what matters is that the first is past
        return part

    def _write_state(self, setter: Handle, state: Mapping[Any, Any], steps: int) -> None:
        entries = [("step", as_tensor(steps, device="cpu"))]
        for number, parameter in enumerate(self._parameters()):
            part = self._part_for_c(state.get(parameter, {}))
            entries += [(f"{number}.{name}", as_tensor(value)) for name, value in part.items()]
        check(setter(self._handle, new_list(entries)))

    def _users_part(self, state: Mapping[Any, Any]) -> dict[Any, Any]:
        own = {}
        for key, entry in state.items():
            if not isinstance(key, Tensor):
                own[key] = entry
                continue
            in_c = {*_SLOTS, *self._part_for_c(entry)}
            if rest := {name: value for name, value in entry.items() if name not in in_c}:
                own[key] = rest
        return own

    def _receive_state(self) -> None:
        """After C has loaded another."""
        if self._shown is not None:
            self._shown = defaultdict(dict, self._users_part(self._shown))
            self._show_state()

    def _step_count(self) -> int:
        return int(query(lib.amp_optimizer_step_count, self._handle))

    def _fields(self, group: Mapping[str, Any]) -> dict[str, Any]:
        for unsupported in ("amsgrad", "maximize", "differentiable"):
            if group.get(unsupported):
                raise NotImplementedError(f"ampkit's optimizers have no {unsupported}")
        is_adamw = self._decouples_decay
        if group.get("decoupled_weight_decay", is_adamw) != is_adamw and group["weight_decay"]:
            raise NotImplementedError("decoupled_weight_decay is AdamW's, and never Adam's")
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
        """The C optimizer, told of any change to the groups' options or to `state`."""
        if self._shown is not None:
            self._check_groups()
            self._write_state(lib.amp_optimizer_adopt_state, self._shown, self._step_count())
        return self._send_options(groups)

    def _send_options(self, groups: list[dict[str, Any]]) -> Handle:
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

    def _note_scaled_step(self) -> None:
        super()._note_scaled_step()
        if self._steps_in_c():
            self._show_state()

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with enable_grad():
            loss = None if closure is None else closure()
        with state_lock:
            check(lib.amp_optimizer_step(self._send(self.param_groups)))
            self._show_state()
        return loss

    def set_schedule(
        self, warmup_steps: int = 0, total_steps: int = 0, final_factor: float = 0
    ) -> None:
        """Warms each group's learning rate up linearly, then lowers it along a cosine until
        `total_steps`.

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
        self._refuse_if_sharded()
        with state_lock:
            self._send(self.param_groups)
            state: dict[Any, Any] = self._read_state(lib.amp_optimizer_get_state)
            steps = self._step_count()
        for key, own in self._users_part(self._shown or {}).items():
            own = copy.deepcopy(own)
            state[key] = {**state[key], **own} if key in state else own
        return {
            "state": self._numbered(state),
            "param_groups": self._saved_groups(),
            "step": steps,
            "schedule": self._schedule,
        }

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        groups, state = self._groups_from(state_dict), self._state_from(state_dict)
        if strays := [key for key in state if isinstance(key, int)]:
            raise ValueError(f"the state has parameters {strays} that its groups lack")
        parts = (self._part_for_c(state.get(each, {})) for each in self._parameters())
        steps = state_dict.get("step", max(int(part.get("step", 0)) for part in parts))
        own = {key: copy.deepcopy(each) for key, each in self._users_part(state).items()}
        if own:
            self._refuse_if_sharded()
        with state_lock:
            self._send_options(groups)
            self._write_state(lib.amp_optimizer_set_state, state, steps)
            self.param_groups = groups
            self.set_schedule(*state_dict.get("schedule", self._schedule))
            self._shown = defaultdict(dict, own) if own else None
            self._show_state()


class SGD(_BuiltIn):
    """PyTorch's SGD. The added keywords are fields of amp_optimizer_options."""

    _algorithm = lib.AMP_SGD
    _shows_step = False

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
        stochastic_rounding: bool = True,
        rounding_seed: int = 0,
        max_grad_norm: float = 0,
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
            "max_grad_norm": max_grad_norm,
        }
        super().__init__(params, defaults)


class Adam(_BuiltIn):
    """PyTorch's Adam. The added keywords are fields of amp_optimizer_options."""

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
        stochastic_rounding: bool = True,
        rounding_seed: int = 0,
        max_grad_norm: float = 0,
        master_weights: bool = False,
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
            "max_grad_norm": max_grad_norm,
            "master_weights": master_weights,
        }
        super().__init__(params, defaults)


class AdamW(Adam):
    """Adam with decoupled weight decay. It takes Adam's keywords."""

    _algorithm = lib.AMP_ADAMW
    _decouples_decay = True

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


class AdamW8bit(AdamW):
    """AdamW with its two moments in 8 bits each."""

    _algorithm = lib.AMP_ADAMW8BIT
