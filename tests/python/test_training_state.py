"""Saving and resuming a run from Python. tests/io has the format's own tests."""

import collections
import copy
import math

import ampkit
import numpy as np
import pytest
import safetensors.torch
from ampkit import nn, optim, training_state
from ampkit.optim import lr_scheduler


class Run:
    """A tied weight, a buffer, two optimizers, a scaler and random batches."""

    def __init__(self, seed, lr):
        ampkit.manual_seed(seed)
        self.model = nn.Sequential(nn.Linear(4, 4), nn.ReLU(), nn.Linear(4, 4))
        first, last = self.model[0], self.model[2]
        last.weight = first.weight
        self.model.register_buffer("offset", ampkit.randn(4))
        groups = [{"params": [first.weight]}, {"params": [first.bias], "betas": (lr, 0.9)}]
        self.optimizers = [optim.AdamW(groups, lr), optim.SGD([last.bias], lr, momentum=0.9)]
        self.optimizers[0].set_schedule(warmup_steps=seed, total_steps=20)
        self.scaler = ampkit.GradScaler("cpu", init_scale=2.0**20, growth_interval=2)
        self.parts = (self.model, self.optimizers, self.scaler)

    def step(self):
        x = ampkit.randn(8, 4)
        with ampkit.autocast("cpu", ampkit.float16):
            loss = nn.functional.mse_loss(self.model(x + self.model.offset), x)
        self.scaler.scale(loss).backward()
        for optimizer in self.optimizers:
            self.scaler.step(optimizer)
            optimizer.zero_grad()
        self.scaler.update()
        return loss.item()


@pytest.mark.parametrize("stop", [0, 1, 7])
def test_a_run_resumes_bit_for_bit(tmp_path, stop):
    run = Run(seed=1, lr=0.05)
    for _ in range(stop):
        run.step()
    training_state.save(tmp_path / "stopped", *run.parts, position=stop)
    losses = [run.step() for _ in range(stop, 12)]
    training_state.save(tmp_path / "through", *run.parts)

    resumed = Run(seed=2, lr=0.5)
    position = training_state.load(tmp_path / "stopped", *resumed.parts)
    assert resumed.optimizers[0].param_groups[1]["betas"] == (0.05, 0.9)
    assert resumed.optimizers[0].state_dict()["schedule"] == (1, 20, 0)
    assert [resumed.step() for _ in range(position, 12)] == losses
    training_state.save(tmp_path / "resumed", *resumed.parts)
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "through").read_bytes()


def test_parts_and_options_can_be_left_as_they_are(tmp_path):
    saved, run = Run(seed=1, lr=0.05), Run(seed=2, lr=0.5)
    training_state.save(tmp_path / "run", *saved.parts)
    ampkit.manual_seed(9)
    training_state.load(tmp_path / "run", run.model, generator=None)
    assert ampkit.initial_seed() == 9
    assert run.model.offset.tolist() == saved.model.offset.tolist()
    training_state.load(tmp_path / "run", *run.parts, keep_options=True)
    assert run.optimizers[0].get_lr() == [0.25, 0.25]


def test_the_safetensors_package_finds_each_weight_once(tmp_path):
    training_state.save(tmp_path / "run", *Run(1, 0.1).parts, metadata={"note": "mine"})
    with safetensors.safe_open(tmp_path / "run", "pt") as file:
        names = file.keys()
        metadata = file.metadata()
    assert len(metadata.pop("ampkit.checksum")) == 16
    assert metadata == {"ampkit.training_state": "2", "note": "mine"}
    weights = [name.removeprefix("model.") for name in names if name.startswith("model.")]
    assert weights == ["0.bias", "0.weight", "2.bias", "offset"]


def test_what_does_not_fit_is_refused(tmp_path):
    run = Run(1, 0.1)
    training_state.save(tmp_path / "run", run.model)
    with pytest.raises(ValueError, match="run: is from another optimizer"):
        training_state.load(tmp_path / "run", *run.parts)
    with pytest.raises(ValueError, match="run: is from another model"):
        training_state.load(tmp_path / "run", nn.Linear(4, 4))
    with pytest.raises(TypeError, match="own optimizers"):
        training_state.save(
            tmp_path / "run", run.model, optim.Optimizer(run.model.parameters(), {})
        )


class Halving(lr_scheduler.LRScheduler):
    def __init__(self, optimizer):
        self.rule = lambda rate: np.float64(rate) / 2
        super().__init__(optimizer)

    def get_lr(self):
        return [self.rule(group["lr"]) for group in self.optimizer.param_groups]


SCHEDULERS = {
    "cosine": lambda o: lr_scheduler.CosineAnnealingLR(o, 12),
    "lambda": lambda o: lr_scheduler.LambdaLR(o, lambda step: np.cos(step / 9)),
    "steps": lambda o: lr_scheduler.MultiStepLR(o, [2, 7]),
    "own": Halving,
    "sequence": lambda o: lr_scheduler.SequentialLR(
        o, [lr_scheduler.LinearLR(o), Halving(o), lr_scheduler.StepLR(o, 2)], [3, 7]
    ),
}


def scheduled_run(name, lr=0.1):
    model = nn.Linear(2, 2)
    optimizer = optim.AdamW(model.parameters(), lr)
    return model, optimizer, SCHEDULERS[name](optimizer)


def rates_of(model, optimizer, scheduler, steps):
    rates = []
    for _ in range(steps):
        model(ampkit.ones(1, 2)).sum().backward()
        optimizer.step()
        scheduler.step()
        rates.append(optimizer.param_groups[0]["lr"])
    return rates


@pytest.mark.parametrize("name", SCHEDULERS)
def test_a_scheduler_goes_on_where_it_was(tmp_path, name):
    first, second = scheduled_run(name), scheduled_run(name, lr=0.7)
    rates_of(*first, 5)
    training_state.save(tmp_path / "run", *first[:2])
    training_state.load(tmp_path / "run", *second[:2])
    assert second[1].param_groups[0]["initial_lr"] == 0.1
    assert rates_of(*second, 6) == rates_of(*first, 6)


def test_a_copied_scheduler_is_found_too(tmp_path):
    first = scheduled_run("cosine")
    second = copy.deepcopy(first)
    rates_of(*first, 5)
    training_state.save(tmp_path / "run", *first[:2])
    training_state.load(tmp_path / "run", *second[:2])
    assert second[2].last_epoch == 5


def test_other_schedulers_are_refused_unless_they_are_meant(tmp_path):
    saved, (model, optimizer, scheduler) = scheduled_run("cosine"), scheduled_run("steps", lr=0.7)
    training_state.save(tmp_path / "run", *saved[:2])
    before = model.weight.tolist()
    with pytest.raises(ValueError, match=r"only the file has the scheduler 0 \(Cosine"):
        training_state.load(tmp_path / "run", model, optimizer)
    assert model.weight.tolist() == before
    training_state.load(tmp_path / "run", model)
    training_state.load(tmp_path / "run", model, optimizer, keep_options=True)
    assert model.weight.tolist() == saved[0].weight.tolist() and scheduler.get_last_lr() == [0.7]


def test_version_1_says_that_it_has_no_scheduler(tmp_path):
    saved, run = scheduled_run("cosine"), scheduled_run("cosine")
    training_state.save(tmp_path / "run", *saved[:2], position=3)
    tensors = ampkit.safetensors.load_file(tmp_path / "run")
    ampkit.safetensors.save_file(tensors, tmp_path / "run", {"ampkit.training_state": "1"})
    with pytest.warns(UserWarning, match="version 1, which has no scheduler 0"):
        assert training_state.load(tmp_path / "run", *run[:2]) == 3


class Remembering(nn.Module):
    def __init__(self, memory=None):
        super().__init__()
        self.memory = memory

    def get_extra_state(self):
        return self.memory

    def set_extra_state(self, state):
        self.memory = state


@pytest.mark.parametrize("wrap", [nn.Sequential, ampkit.compile])
def test_extra_state_comes_back_as_it_was(tmp_path, wrap):
    memory = {
        1: (2**70, -math.inf, 0.1, None, True, "é\0", b"\xff", {3}),
        "seen": collections.Counter("aab"),
        "recent": collections.deque([[1]], maxlen=4),
        "arrays": [ampkit.ones(2, 3).bfloat16(), np.arange(6, dtype="u1").reshape(2, 3).T],
    }
    training_state.save(tmp_path / "run", wrap(Remembering(memory)))
    fresh = Remembering()
    training_state.load(tmp_path / "run", wrap(fresh))
    assert repr(fresh.memory) == repr(memory)
    with pytest.raises(ValueError, match="only the file has the extra state"):
        training_state.load(tmp_path / "run", wrap(nn.ReLU()))
    with pytest.raises(TypeError, match=r"cannot save the extra state of .*: it has a range"):
        training_state.save(tmp_path / "run", wrap(Remembering(range(3))))


def test_own_entries_of_an_optimizers_state_come_back(tmp_path):
    first, second = scheduled_run("cosine"), scheduled_run("cosine")
    rates_of(*first, 1)
    first[1].state[first[0].bias]["average"] = ampkit.tensor([1.0, 2.0])
    first[1].state["restarts"] = 3
    training_state.save(tmp_path / "run", *first[:2])
    training_state.load(tmp_path / "run", second[0])
    training_state.load(tmp_path / "run", *second[:2])
    entry = second[1].state[second[0].bias]
    assert (entry["average"].tolist(), entry["step"].item()) == ([1, 2], 1)
    assert second[1].state["restarts"] == 3


def test_a_run_that_diverged_does_not_replace_a_good_file(tmp_path):
    model = nn.Linear(2, 2)
    training_state.save(tmp_path / "run", model)
    good = (tmp_path / "run").read_bytes()
    model.bias.detach().fill_(math.nan)
    with pytest.raises(RuntimeError, match='"bias" is no longer finite'):
        training_state.save(tmp_path / "run", model)
    assert (tmp_path / "run").read_bytes() == good
