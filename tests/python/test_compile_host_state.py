"""A compiled function follows every kind of host state, since it runs at every call."""

import collections
import concurrent.futures
import itertools
import os
import random
import types

import ampkit
import numpy as np
import pytest
from ampkit import nn
from ampkit.nn import functional as F
from support import bits

CALLS = 12  # more than the limit on traces

# Each of these returns a function that gives another number at every call.


def python_random():
    random.seed(0)
    return random.random


def numpy_random():
    np.random.seed(0)
    return lambda: np.random.beta(1, 1)


def iterator():
    return itertools.count(1).__next__


def generator():
    squares = (i * i for i in itertools.count(1))
    return lambda: next(squares)


def dictionary():
    state = {}

    def count():
        state["step"] = state.get("step", 0) + 1
        return state["step"]

    return count


def deque():
    recent = collections.deque([1.0], 2)
    return lambda: (recent.append(sum(recent) + 1), recent[-1])[1]


def long_list():
    history = [1.0] * 5000
    return lambda: (history.append(history[-1] * 2), history[-1])[1]


def large_array():
    array = np.zeros(100_000)
    return lambda: float(np.add(array, 1, out=array)[-1])


def computed_attribute():
    state = types.SimpleNamespace()

    def count():
        setattr(state, f"step{len(vars(state))}", len(vars(state)) + 1)
        return getattr(state, f"step{len(vars(state)) - 1}")

    return count


def environment():
    def count():
        os.environ["STEP"] = str(int(os.environ["STEP"]) + 1)
        return int(os.environ["STEP"])

    os.environ["STEP"] = "0"
    return count


def learning_rate():
    weight = nn.Parameter(ampkit.ones(1))
    weight.grad = ampkit.ones(1)
    optimizer = ampkit.optim.SGD([weight], lr=1)
    schedule = ampkit.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 0.5**step)
    return lambda: (optimizer.step(), schedule.step(), schedule.get_last_lr()[0])[2]


SOURCES = [
    *(python_random, numpy_random, iterator, generator, dictionary, deque, long_list),
    *(large_array, computed_attribute, environment, learning_rate),
]

# The ways in which a number can reach an op, and whether one trace serves all its values.
USES = {
    "operand": (lambda x, number: x * number, True),
    "new tensor": (lambda x, number: x + ampkit.tensor([float(number)]), True),
    "fill": (lambda x, number: x * ampkit.full((3,), float(number)), True),
    "attribute": (lambda x, number: F.layer_norm(x, (3,), eps=number), True),
    "shape": (lambda x, number: x.expand(int(number * 7) % 5 + 1, 3).sum(0), False),
    "branch": (lambda x, number: x.exp() if int(number * 7) % 2 else x.tanh(), False),
}


def outcomes(wrap, source, use):
    draw = source()
    function, found = wrap(lambda x: use(x, draw())), []
    for _ in range(CALLS):
        x = ampkit.tensor([0.5, -1.0, 2.0], requires_grad=True)
        result = function(x)
        (result * result).sum().backward()
        found.append((bits(result), bits(x.grad)))
    return function, found


@pytest.mark.filterwarnings("ignore:.*graph break")  # the learning rate may be read from a tensor
@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("source", SOURCES)
def test_host_state_is_never_stale(source, use, monkeypatch):
    monkeypatch.setenv("STEP", "0")
    function, has_one_trace = USES[use]
    _, expected = outcomes(lambda plain: plain, source, function)
    compiled, found = outcomes(ampkit.compile, source, function)
    assert found == expected
    if has_one_trace:
        assert found[1] != found[0]
        assert len(compiled.traces) <= 1 + (source is learning_rate)  # its first step makes state


def test_a_constant_inside_a_formula_is_part_of_the_key():
    x = ampkit.tensor([2.0])
    compiled = ampkit.compile(lambda x, power: x**power + 1, fullgraph=True)
    assert [compiled(x, power).item() for power in (2, 3, 2, 0)] == [5, 9, 5, 2]


def test_side_effects_happen_at_every_call_and_kept_tensors_have_their_values():
    log = []

    @ampkit.compile(fullgraph=True)
    def function(x):
        hidden = x * 2
        if len(log) < 2:
            log.append(hidden)
        return hidden + 1

    assert [function(ampkit.tensor(float(i))).item() for i in range(4)] == [1, 3, 5, 7]
    assert [each.item() for each in log] == [0, 2]


def test_a_module_may_carry_state_from_call_to_call():
    class Recurrent(nn.Module):
        def __init__(self):
            super().__init__()
            self.hidden, self.steps = ampkit.zeros(1), 0

        def forward(self, x):
            self.steps += 1
            self.hidden = self.hidden * 2 + x
            return self.hidden / self.steps

    compiled = ampkit.compile(Recurrent(), fullgraph=True)
    assert [compiled(ampkit.full((1,), 6.0)).item() for _ in range(3)] == [6, 9, 14]
    assert len(compiled.traces) == 1


def test_numpy_may_write_to_an_input_between_two_ops():
    array = np.ones(2, np.float32)

    @ampkit.compile(fullgraph=True)
    def function(x):
        before = x * 10
        array[:] += 1
        return before + x

    x = ampkit.from_numpy(array)
    assert [function(x).tolist() for _ in range(2)] == [[12, 12], [23, 23]]


def test_work_may_be_handed_to_another_thread():
    inner = ampkit.compile(lambda x: x + 1)
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        outer = ampkit.compile(lambda x: pool.submit(inner, x * 2).result() * x, fullgraph=True)
        assert [outer(ampkit.tensor(float(i))).item() for i in range(3)] == [0, 3, 10]


def test_an_unused_op_still_raises_for_its_values():
    compiled = ampkit.compile(lambda x, rows: (F.embedding(rows, x), x + 1)[1])
    compiled(ampkit.ones(2, 2), ampkit.tensor([1]))
    with pytest.raises(IndexError):
        compiled(ampkit.ones(2, 2), ampkit.tensor([2]))


def test_ops_before_an_exception_have_run():
    kept = []

    @ampkit.compile
    def function(x):
        kept.append(x + 1)
        return x @ ampkit.ones(3)

    with pytest.raises(RuntimeError, match="matmul"):
        function(ampkit.ones(2))
    assert kept[0].tolist() == [2, 2]


def test_a_whole_training_step_may_be_compiled():
    def train(wrap):
        ampkit.manual_seed(0)
        model = nn.Sequential(nn.Linear(8, 8), nn.GELU(), nn.LayerNorm(8), nn.Linear(8, 8))
        optimizer = ampkit.optim.AdamW(model.parameters())
        scaler = ampkit.GradScaler("cpu", init_scale=2.0**19)

        @wrap
        def step(x):
            with ampkit.autocast("cpu", ampkit.float16):
                loss = F.mse_loss(model(x), x)
            scaler.scale(loss).backward()
            scaler.step(optimizer)
            scaler.update()
            optimizer.zero_grad()
            return loss

        losses = [bits(step(ampkit.randn(4, 8))) for _ in range(CALLS)]
        return losses, list(map(bits, model.parameters())), scaler.get_scale()

    assert train(ampkit.compile) == train(lambda plain: plain)
