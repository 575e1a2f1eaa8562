"""Optimizers' trajectories, and whole training runs, against PyTorch's."""

import copy
import math

import ampkit
import numpy as np
import pytest
import torch
from support import ROUNDOFF, values

OPTIMIZERS = [
    ("SGD", {"lr": 0.1}),
    ("SGD", {"lr": 0.05, "momentum": 0.9, "dampening": 0.2, "weight_decay": 0.1}),
    ("SGD", {"lr": 0.05, "momentum": 0.9, "nesterov": True}),
    ("Adam", {"lr": 0.01}),
    ("Adam", {"lr": 0.01, "betas": (0.5, 0.9), "eps": 1e-3, "weight_decay": 0.1}),
    ("AdamW", {"lr": 0.01}),
    ("AdamW", {"lr": 0.01, "weight_decay": 0.5}),
]
each_optimizer = pytest.mark.parametrize(("name", "options"), OPTIMIZERS, ids=str)


class Run:
    """A small classifier with two parameter groups, from the same weights in either library."""

    def __init__(self, t, name, options, dtype="float32"):
        rng = np.random.default_rng(1)
        self.t = t
        self.net = t.nn.Sequential(t.nn.Linear(12, 33), t.nn.ReLU(), t.nn.Linear(33, 4))
        shapes = {key: tuple(value.shape) for key, value in self.net.state_dict().items()}
        self.net.load_state_dict(
            {key: t.tensor(rng.normal(0, 0.2, shape)) for key, shape in shapes.items()}
        )
        self.net.to(getattr(t, dtype))
        groups = [
            {"params": self.net[0].parameters()},
            {"params": self.net[2].parameters(), "lr": 0.02},
        ]
        self.optimizer = getattr(t.optim, name)(groups, **options)
        self.x = t.tensor(rng.normal(size=(40, 12)).astype(dtype))
        self.labels = t.tensor(rng.integers(4, size=40))

    def loss(self):
        return self.t.nn.functional.cross_entropy(self.net(self.x), self.labels)

    def train(self, steps):
        for step in steps:
            self.optimizer.zero_grad(set_to_none=step % 2 == 0)
            self.loss().backward()
            if step % 3 == 0:
                self.net[0].bias.grad = None
            self.t.nn.utils.clip_grad_norm_(self.net.parameters(), 0.5, [2, 1, "inf"][step % 3])
            self.optimizer.param_groups[1]["lr"] = 0.02 / (1 + step)
            self.optimizer.step()
        return np.concatenate([values(parameter).ravel() for parameter in self.net.parameters()])


def drift(steps, dtype):
    """Weights are below 1, so a step's two roundings, of decay and update, add one roundoff."""
    return steps * ROUNDOFF[dtype]


@each_optimizer
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_trajectory(name, options, dtype):
    """PyTorch runs in float64, so that the order of its sums is of no account."""
    ours = Run(ampkit, name, options, dtype).train(range(25))
    theirs = Run(torch, name, options, "float64").train(range(25))
    limit = drift(25, dtype) + drift(25, "float64")
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=limit)


def converted(t, state):
    if isinstance(state, dict):
        return {key: converted(t, value) for key, value in state.items()}
    return t.from_dlpack(state).clone() if hasattr(state, "__dlpack__") else state


@each_optimizer
@pytest.mark.parametrize("source", [ampkit, torch], ids=["ampkit", "torch"])
def test_resumes_from_either_librarys_state(name, options, source):
    first, second = Run(source, name, options), Run(ampkit, name, options)
    first.train(range(5))
    second.net.load_state_dict(converted(ampkit, first.net.state_dict()))
    second.optimizer.load_state_dict(converted(ampkit, first.optimizer.state_dict()))
    for run in (first, second):
        run.optimizer.zero_grad()
    tolerance = 0 if source is ampkit else 2 * drift(6, "float32")
    np.testing.assert_allclose(
        second.train(range(6, 12)), first.train(range(6, 12)), rtol=0, atol=tolerance
    )


@pytest.mark.parametrize("low", ["bfloat16", "float16"])
def test_mixed_precision_run(low):
    def losses(t):
        run = Run(t, "AdamW", {"lr": 0.01})
        scaler = t.amp.GradScaler("cpu", 2.0**24, growth_interval=5)
        for _ in range(30):
            with t.autocast("cpu", getattr(t, low)):
                loss = run.loss()
            scaler.scale(loss).backward()
            scaler.step(run.optimizer)
            scaler.update()
            run.optimizer.zero_grad()
            yield loss.item(), scaler.get_scale()

    np.testing.assert_allclose(list(losses(ampkit)), list(losses(torch)), rtol=2e-2)


def test_schedule_follows_applied_steps_and_is_saved():
    run = Run(ampkit, "SGD", {"lr": 1})
    run.optimizer.set_schedule(warmup_steps=2, total_steps=6)
    scaler, rates = ampkit.GradScaler("cpu"), []
    for factor in [1, math.inf, 1, 1, 1]:
        rates.append(run.optimizer.get_lr()[0])
        scaler.scale(run.loss() * factor).backward()
        scaler.step(run.optimizer)
        scaler.update()
        run.optimizer.zero_grad()
    assert rates == pytest.approx([0.5, 1, 1, 1, (1 + math.cos(math.pi / 4)) / 2])
    assert copy.deepcopy(run.optimizer).get_lr() == pytest.approx([0.5, 0.01])


def test_bad_optimizers_are_refused():
    weight = ampkit.ones(1, requires_grad=True)
    for error, params, options in [
        (ValueError, [], {}),
        (TypeError, weight, {}),
        (TypeError, [torch.ones(1)], {}),
        (ValueError, [weight, weight], {}),
        (ValueError, [weight * 2], {}),
        (ValueError, [weight], {"lr": -1}),
        (TypeError, [weight], {"lr": "fast"}),
        (NotImplementedError, [weight], {"amsgrad": True}),
    ]:
        with pytest.raises(error):
            ampkit.optim.Adam(params, **options)


def test_a_parameter_slipped_into_a_group_is_not_passed_over():
    class Own(ampkit.optim.SGD):
        def step(self):
            raise AssertionError("it would step on a gradient that is still scaled")

    for kind in (ampkit.optim.SGD, Own):
        first, second = (ampkit.nn.Parameter(ampkit.ones(1)) for _ in range(2))
        optimizer, scaler = kind([first]), ampkit.GradScaler("cpu")
        optimizer.param_groups[0]["params"].append(second)
        scaler.scale(first + second).backward()
        with pytest.raises(RuntimeError, match="add_param_group"):
            scaler.step(optimizer)
        with pytest.raises(RuntimeError, match="add_param_group"):
            optimizer.zero_grad()


@pytest.mark.parametrize("t", [ampkit, torch], ids=["ampkit", "torch"])
def test_clipping_by_value_does_not_hide_an_overflow(t):
    weight = t.nn.Parameter(t.zeros(2))
    optimizer, scaler = t.optim.SGD([weight], lr=1), t.GradScaler("cpu")
    for slopes in ([-9, 0.5], [t.inf, 1]):
        optimizer.zero_grad()
        scaler.scale(weight @ t.tensor(slopes)).backward()
        scaler.unscale_(optimizer)
        t.nn.utils.clip_grad_value_(weight, 2)
        scaler.step(optimizer)
        scaler.update()
        assert weight.tolist() == [2, -0.5]


def test_sixteen_bit_weights_and_moments_keep_small_updates():
    """Each element's noise is within a spacing of 2^-8 a step, and the mean is of 1024."""
    weights = [
        t.ones(1024, dtype=t.bfloat16 if t is ampkit else t.float64) for t in (ampkit, torch)
    ]
    seen = []
    for t, weight in zip((ampkit, torch), weights, strict=True):
        optimizer = t.optim.AdamW([weight.requires_grad_()], lr=1e-3, betas=(0.9, 0.999))
        for step in range(400):
            weight.grad = t.full_like(weight, 1 if step < 100 else 2**-7)
            optimizer.step()
        seen.append([values(x).mean() for x in (weight, optimizer.state[weight]["exp_avg_sq"])])
    assert seen[0] == pytest.approx(seen[1], rel=3 * 2**-8 * math.sqrt(400 / 1024))


@pytest.mark.parametrize("stochastic", [False, True])
def test_a_training_state_keeps_the_rounding_and_shows_in_state(stochastic, tmp_path):
    first, second = (
        Run(ampkit, "Adam", {"stochastic_rounding": each}) for each in (stochastic, not stochastic)
    )
    first.train(range(1, 3))
    second.train(range(1, 2))
    weight = second.net[0].weight
    assert second.optimizer.state[weight]["step"].item() == 1
    ampkit.training_state.save(tmp_path / "run", first.net, first.optimizer)
    ampkit.training_state.load(tmp_path / "run", second.net, second.optimizer)
    assert second.optimizer.param_groups[0]["stochastic_rounding"] is stochastic
    assert second.optimizer.state[weight]["step"].item() == 2
    np.testing.assert_array_equal(second.train(range(4, 6)), first.train(range(4, 6)))
