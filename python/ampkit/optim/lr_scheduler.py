"""PyTorch's schedulers. One that steps with its optimizer does not advance when a scaler skips that
step. Finding that out waits for the device, which an optimizer's `set_schedule` never does."""

from __future__ import annotations

import bisect
import itertools
import math
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ampkit.optim.optimizer import Optimizer

if TYPE_CHECKING:
    from typing_extensions import Self

__all__ = [
    "CosineAnnealingLR",
    "ExponentialLR",
    "LRScheduler",
    "LambdaLR",
    "LinearLR",
    "MultiStepLR",
    "SequentialLR",
    "StepLR",
]

# By age. A checkpoint finds an optimizer's schedulers here.
_alive: weakref.WeakValueDictionary[int, LRScheduler] = weakref.WeakValueDictionary()
_numbers = itertools.count()


def _schedulers_of(optimizer: Optimizer) -> list[LRScheduler]:
    alive = [reference() for reference in _alive.valuerefs()]  # a copy: other threads may add one
    return [each for each in alive if each and getattr(each, "optimizer", None) is optimizer]


class LRScheduler:
    """Subclass it and define `get_lr`. Most here change the rate that they find, so they chain."""

    def __new__(cls, *_: Any, **__: Any) -> Self:
        self = _alive[next(_numbers)] = super().__new__(cls)  # copies and pickles come here too
        return self

    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None:
        if not isinstance(optimizer, Optimizer):
            raise TypeError(f"expected an ampkit.optim.Optimizer, not {type(optimizer)}")
        for group in optimizer.param_groups:
            if last_epoch == -1:
                group.setdefault("initial_lr", group["lr"])
            elif "initial_lr" not in group:
                raise KeyError("to resume from last_epoch, load the optimizer's state first")
        self.optimizer, self.last_epoch = optimizer, last_epoch
        self.base_lrs = [group["initial_lr"] for group in optimizer.param_groups]
        self._starting = True
        self.step()
        self._starting = False

    def get_lr(self) -> list[float]:
        """Define it to compute each group's next learning rate."""
        raise NotImplementedError

    def _rates(self) -> list[float]:
        return [group["lr"] for group in self.optimizer.param_groups]

    def _set_rates(self, rates: Iterable[float]) -> None:
        for group, rate in zip(self.optimizer.param_groups, rates, strict=False):
            group["lr"] = rate
        self._last_lr = self._rates()

    def _times(self, factor: float) -> list[float]:
        return [rate * factor for rate in self._rates()]

    def step(self) -> None:
        """Moves on, unless a scaler skipped the optimizer's step.

        Under a scaler it waits for the device.
        """
        if not self.optimizer._skipped_step_of(self):
            self._advance()

    def _advance(self) -> None:
        self.last_epoch += 1
        self._set_rates(self.get_lr())

    def get_last_lr(self) -> list[float]:
        """Each group's learning rate, as the latest step set it."""
        return self._last_lr

    def state_dict(self) -> dict[str, Any]:
        """The scheduler's attributes, without the optimizer."""
        return {name: value for name, value in vars(self).items() if name != "optimizer"}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Restores what `state_dict` gave."""
        vars(self).update(state_dict)


class LambdaLR(LRScheduler):
    """Sets the learning rate to the initial one times `lr_lambda(step)`.

    The functions are not saved with its state.
    """

    def __init__(
        self,
        optimizer: Optimizer,
        lr_lambda: Callable[[int], float] | Sequence[Callable[[int], float]],
        last_epoch: int = -1,
    ) -> None:
        count = len(optimizer.param_groups)
        self.lr_lambdas = (
            list(lr_lambda) if isinstance(lr_lambda, Sequence) else [lr_lambda] * count
        )
        if len(self.lr_lambdas) != count:
            raise ValueError(f"there are {len(self.lr_lambdas)} functions for {count} groups")
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        pairs = zip(self.base_lrs, self.lr_lambdas, strict=True)
        return [base * factor(self.last_epoch) for base, factor in pairs]

    def state_dict(self) -> dict[str, Any]:
        return {name: each for name, each in super().state_dict().items() if name != "lr_lambdas"}


class StepLR(LRScheduler):
    """Multiplies the learning rate by `gamma` every `step_size` steps."""

    def __init__(
        self, optimizer: Optimizer, step_size: int, gamma: float = 0.1, last_epoch: int = -1
    ) -> None:
        self.step_size, self.gamma = step_size, gamma
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        due = self.last_epoch > 0 and self.last_epoch % self.step_size == 0
        return self._times(self.gamma if due else 1)


class MultiStepLR(LRScheduler):
    """Multiplies the learning rate by `gamma` at each milestone."""

    def __init__(
        self,
        optimizer: Optimizer,
        milestones: Iterable[int],
        gamma: float = 0.1,
        last_epoch: int = -1,
    ) -> None:
        self.milestones, self.gamma = list(milestones), gamma
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        return self._times(self.gamma ** self.milestones.count(self.last_epoch))


class ExponentialLR(LRScheduler):
    """Multiplies the learning rate by `gamma` at each step."""

    def __init__(self, optimizer: Optimizer, gamma: float, last_epoch: int = -1) -> None:
        self.gamma = gamma
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        return self._times(1 if self._starting else self.gamma)


class LinearLR(LRScheduler):
    """Moves a factor on the learning rate from `start_factor` to `end_factor` in equal steps."""

    def __init__(
        self,
        optimizer: Optimizer,
        start_factor: float = 1 / 3,
        end_factor: float = 1,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        if not (0 < start_factor <= 1 and 0 <= end_factor <= 1):
            raise ValueError("the factors must be from 0 to 1, and start_factor above 0")
        self.start_factor, self.end_factor, self.total_iters = start_factor, end_factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: int) -> float:
        return self.start_factor + (self.end_factor - self.start_factor) * epoch / self.total_iters

    def get_lr(self) -> list[float]:
        if self.last_epoch == 0:
            return self._times(self.start_factor)
        if self._starting or self.last_epoch > self.total_iters:
            return self._rates()
        return self._times(self._factor(self.last_epoch) / self._factor(self.last_epoch - 1))


class CosineAnnealingLR(LRScheduler):
    """Lowers the learning rate along half a cosine, to `eta_min` after `T_max` steps."""

    def __init__(
        self, optimizer: Optimizer, T_max: int, eta_min: float = 0, last_epoch: int = -1
    ) -> None:
        self.T_max, self.eta_min = T_max, eta_min
        super().__init__(optimizer, last_epoch)

    def _height(self, epoch: int) -> float:
        return (1 + math.cos(math.pi * epoch / self.T_max)) / 2

    def get_lr(self) -> list[float]:
        if self._starting and self.last_epoch == 0:
            return self._rates()
        now, before = self._height(self.last_epoch), self._height(self.last_epoch - 1)
        if self._starting:
            return [self.eta_min + (base - self.eta_min) * now for base in self.base_lrs]
        if before == 0:  # it turns at the bottom, where there is no ratio to go by
            pairs = zip(self._rates(), self.base_lrs, strict=True)
            return [rate + (base - self.eta_min) * now for rate, base in pairs]
        return [self.eta_min + (rate - self.eta_min) * now / before for rate in self._rates()]


class SequentialLR(LRScheduler):
    """Hands over to the next scheduler at each milestone, which starts from the initial rates."""

    def __init__(
        self, optimizer: Optimizer, schedulers: Sequence[LRScheduler], milestones: Sequence[int]
    ) -> None:
        if len(milestones) != len(schedulers) - 1:
            raise ValueError(f"{len(schedulers)} schedulers need one milestone fewer")
        if any(each.optimizer is not optimizer for each in schedulers):
            raise ValueError("the schedulers must all belong to this optimizer")
        self._schedulers, self._milestones = list(schedulers), list(milestones)
        for each in schedulers:
            each.last_epoch -= 1  # the step that making it took
        super().__init__(optimizer)

    def _advance(self) -> None:
        self.last_epoch += 1
        current = self._schedulers[bisect.bisect_right(self._milestones, self.last_epoch)]
        current._starting = self._starting or self.last_epoch in self._milestones
        if current._starting:
            self._set_rates(self.base_lrs)
            current.last_epoch = -1
        self.optimizer._skipped_step_of(current)  # this step counts, whatever it last saw
        current.step()
        current._starting = False
        self._last_lr = self._rates()

    def state_dict(self) -> dict[str, Any]:
        parts = [each.state_dict() for each in self._schedulers]
        return {**super().state_dict(), "_schedulers": parts}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        for scheduler, state in zip(self._schedulers, state_dict["_schedulers"], strict=True):
            scheduler.load_state_dict(state)
        super().load_state_dict({**state_dict, "_schedulers": self._schedulers})
