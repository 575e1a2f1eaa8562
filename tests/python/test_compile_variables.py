"""ampkit.compile follows the variables that a function reads, and what it asks of tensors."""

import dataclasses
import functools
import types

import ampkit
import numpy as np
import pytest
from ampkit import nn

SCALE = 2


def scaled_by_the_global(x):
    return x * SCALE


def assert_follows(function, change):
    """`function` doubles its input, and trebles it after `change`."""
    compiled, one = ampkit.compile(function, fullgraph=True), ampkit.ones(1)
    assert [compiled(one).item() for _ in range(2)] == [2, 2]
    change()
    assert [compiled(one).item() for _ in range(2)] == [3, 3]
    assert [trace.replays for trace in compiled.traces] == [1, 1]
    return compiled.traces[1].reason


@pytest.mark.parametrize(
    "function",
    [
        scaled_by_the_global,
        lambda x: sum(scaled_by_the_global(each) for each in [x]),
        functools.partial(lambda inner, x: inner(x), scaled_by_the_global),
        ampkit.no_grad()(scaled_by_the_global),
        lambda x, inner=ampkit.compile(scaled_by_the_global): inner(x),  # noqa: B008
    ],
)
def test_a_global(function, monkeypatch):
    reason = assert_follows(function, lambda: monkeypatch.setitem(globals(), "SCALE", 3))
    assert reason == "SCALE has changed"


@pytest.mark.parametrize("make", [float, ampkit.tensor])
def test_a_closures_variable(make):
    scale = make(2.0)

    def change():
        nonlocal scale
        scale = make(3.0)

    assert_follows(lambda x: x * scale, change)


@pytest.mark.parametrize("slots", [False, True])
def test_an_attribute_behind_a_method_and_a_property(slots):
    @dataclasses.dataclass(slots=slots)
    class Trainer:
        beta: int = 2

        @property
        def weight(self):
            return self.beta

        def loss(self, x):
            return x * self.weight

    trainer = Trainer()
    reason = assert_follows(trainer.loss, lambda: setattr(trainer, "beta", 3))
    assert reason == "Trainer.beta has changed"


def test_what_is_inside_a_modules_attributes():
    class Layer(nn.Module):
        factor = 1

        def __init__(self):
            super().__init__()
            self.config = types.SimpleNamespace(scale=2)
            self.nested, self.array = {"offsets": [0]}, np.zeros(1, np.float32)

        def forward(self, x):
            offset = self.nested["offsets"][0] + ampkit.tensor(self.array)
            return x * self.config.scale * self.factor + offset

    for change in (
        lambda layer: setattr(layer.config, "scale", 3),
        lambda layer: layer.nested["offsets"].insert(0, 1),
        lambda layer: layer.array.fill(1),
        lambda _: setattr(Layer, "factor", 1.5),
    ):
        layer = Layer()
        assert_follows(nn.Sequential(layer), functools.partial(change, layer))


def test_an_attribute_of_an_argument():
    class Options:
        scale = 2

    options, compiled = Options(), ampkit.compile(lambda x, given: x * given.scale)
    assert compiled(ampkit.ones(1), options).item() == 2
    options.scale = 3
    assert compiled(ampkit.ones(1), options).item() == 3


def test_a_log_and_an_attribute_that_is_not_named_cost_no_trace():
    state, log = types.SimpleNamespace(scale=2, epoch=0), []
    compiled = ampkit.compile(lambda x: (log.append("ran"), x * state.scale)[1], fullgraph=True)
    for state.epoch in range(3):
        compiled(ampkit.ones(1))
        log.append("outside")
    assert [trace.replays for trace in compiled.traces] == [2]


def test_a_function_that_counts_its_calls_runs_eagerly():
    step = 0

    @ampkit.compile
    def warm_up(x):
        nonlocal step
        step += 1
        return x * step

    with pytest.warns(UserWarning, match="it changes step") as caught:
        assert [warm_up(ampkit.ones(1)).item() for _ in range(12)] == list(range(1, 13))
    assert len(caught) == 1


def test_an_attribute_of_a_tensor_is_not_baked_in():
    compiled, x = ampkit.compile(lambda x: x * x.scale), ampkit.ones(1)
    x.scale = 2
    with pytest.warns(UserWarning, match="the attribute scale of a tensor"):
        compiled(x)
    x.scale = 3
    assert compiled(x).item() == 3


def test_whether_a_tensor_that_no_op_uses_requires_a_gradient():
    weight = ampkit.ones(1, requires_grad=True)
    assert_follows(
        lambda x: x * (2 if weight.requires_grad else 3), lambda: weight.requires_grad_(False)
    )


def test_whether_an_argument_is_a_leaf():
    compiled = ampkit.compile(lambda x: x * (2 if x.is_leaf else 3))
    leaf = ampkit.ones(1, requires_grad=True)
    with pytest.warns(UserWarning, match="is a leaf"):
        assert [compiled(each).item() for each in (leaf, leaf * 1, leaf)] == [2, 3, 2]


@pytest.mark.parametrize("starts_same", [False, True])
def test_whether_two_arguments_are_one(starts_same):
    compiled = ampkit.compile(lambda a, b: a * b if a is b else a - b, fullgraph=True)
    for is_same in [starts_same, not starts_same] * 2:
        a = ampkit.tensor([3.0], requires_grad=True)
        result = compiled(a, a if is_same else ampkit.ones(1, requires_grad=True))
        result.backward()
        assert (result.item(), a.grad.item()) == ((9, 6) if is_same else (2, 1))
    assert [trace.replays for trace in compiled.traces] == [1, 1]
    assert "the same tensor as input 0" in compiled.traces[1].reason


def test_a_result_that_is_an_outdated_view_is_refused_after_a_replay_too():
    @ampkit.compile
    def function(x):
        y = x + 1
        row = y[0]
        return y.mul_(3), row

    for _ in range(2):
        _, row = function(ampkit.ones(2, 2, requires_grad=True))
        with pytest.raises(RuntimeError, match="take the view again"):
            row.sum()
    assert function.traces[0].replays == 1
