import copy

import ampkit
import pytest
import torch

pytestmark = pytest.mark.filterwarnings("ignore:Detected call of `lr_scheduler.step")

SCHEDULERS = {
    "lambda": lambda s, o: [s.LambdaLR(o, [lambda n: 1 / (n + 1), lambda n: 0.9**n])],
    "step": lambda s, o: [s.StepLR(o, 3, 0.5)],
    "multi-step": lambda s, o: [s.MultiStepLR(o, [0, 2, 2, 9])],
    "linear": lambda s, o: [s.LinearLR(o, 0.5, 0, 9)],
    "cosine past its end": lambda s, o: [s.CosineAnnealingLR(o, 4, 0.01)],
    "chained": lambda s, o: [s.ExponentialLR(o, 0.9), s.CosineAnnealingLR(o, 20)],
    "warm-up": lambda s, o: [
        s.SequentialLR(o, [s.LinearLR(o, 0.1, 1, 3), s.CosineAnnealingLR(o, 9)], [3])
    ],
}


def rates(t, make):
    """Of a run that is stopped halfway, and resumed by new objects."""
    seen, saved = [], []
    for _ in range(2):
        groups = [{"params": [t.nn.Parameter(t.ones(1))], "lr": lr} for lr in (1, 0.25)]
        optimizer = t.optim.SGD(groups)
        schedulers = make(t.optim.lr_scheduler, optimizer)
        for part, state in zip([optimizer, *schedulers], saved, strict=False):
            part.load_state_dict(state)
        for _ in range(7):
            seen += [group["lr"] for group in optimizer.param_groups]
            for scheduler in schedulers:
                scheduler.step()
                seen += scheduler.get_last_lr()
        saved = copy.deepcopy([part.state_dict() for part in [optimizer, *schedulers]])
    return seen


@pytest.mark.parametrize("name", SCHEDULERS)
def test_rates_are_pytorchs(name):
    assert rates(ampkit, SCHEDULERS[name]) == pytest.approx(rates(torch, SCHEDULERS[name]))


def test_the_rate_reaches_a_scaled_step():
    weight = ampkit.nn.Parameter(ampkit.zeros(1))
    optimizer, scaler = ampkit.optim.SGD([weight], lr=1), ampkit.GradScaler("cpu")
    scheduler = ampkit.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)
    for _ in range(3):
        optimizer.zero_grad()
        scaler.scale(weight).backward()
        scaler.step(optimizer)
        scaler.update()
        scheduler.step()
    assert weight.item() == -1.75


class Descent(ampkit.optim.Optimizer):
    def __init__(self, params, lr):
        super().__init__(params, {"lr": lr})

    def step(self):
        pass


def scaled_rates(name, kind, factors, steps_each=1):
    """A second optimizer, which never overflows, steps last."""
    weights = [ampkit.nn.Parameter(ampkit.ones(1)) for _ in range(3)]
    optimizer = kind([{"params": [weight]} for weight in weights[:2]], lr=1)
    other, scaler = ampkit.optim.SGD(weights[2:]), ampkit.GradScaler("cpu")
    schedulers, seen = SCHEDULERS[name](ampkit.optim.lr_scheduler, optimizer), []
    for step, factor in enumerate(factors, 1):
        scaler.scale(weights[0] * factor + weights[2]).backward()
        for each in (optimizer, other):
            scaler.step(each)
            each.zero_grad()
        scaler.update()
        for scheduler in schedulers if step % steps_each == 0 else ():
            scheduler.step()
        seen.append([group["lr"] for group in optimizer.param_groups])
    return seen


@pytest.mark.parametrize("kind", [ampkit.optim.AdamW, Descent])
@pytest.mark.parametrize("name", SCHEDULERS)
def test_skipped_steps_are_not_counted(name, kind):
    factors = [ampkit.inf, 1, 1, ampkit.nan, ampkit.inf, 1, 1, ampkit.inf, 1]
    seen = scaled_rates(name, kind, factors)
    applied = [each for each, factor in zip(seen, factors, strict=True) if factor == 1]
    assert applied == scaled_rates(name, kind, [1] * 5)


def test_an_epoch_counts_even_if_its_last_step_was_skipped():
    def per_epoch(factors):
        return scaled_rates("lambda", ampkit.optim.SGD, factors, steps_each=2)

    assert per_epoch([1, ampkit.inf] * 3) == per_epoch([1] * 6)
