"""A replay gives the very bits that eager code does, in results, gradients and state."""

import random

import ampkit
import numpy as np
import pytest
from op_table import Below
from random_programs import ROWS, WIDTH, RandomProgram, random_state
from support import values
from test_parity_ops import draw, each_row


def assert_identical(ours, theirs, what):
    assert len(ours) == len(theirs)
    for number, (a, b) in enumerate(zip(ours, theirs, strict=True)):
        assert (a is None) == (b is None), f"{what}, tensor {number}"
        if a is not None:
            forms = [(x.dtype, x.shape, x.stride(), x.device, x.requires_grad) for x in (a, b)]
            assert forms[0] == forms[1], f"{what}, tensor {number}"
            np.testing.assert_array_equal(values(a), values(b), f"{what}, tensor {number}")


def one_step(model, function, state, seed, device):
    """Everything that a call, a backward and an update leave behind."""
    rng = random.Random(seed)
    ampkit.manual_seed(seed)
    x, y = (ampkit.randn(ROWS, WIDTH, device=device) for _ in range(2))
    with state(model):
        outputs = function(x.requires_grad_(), y)
    used = rng.choice([outputs, outputs, outputs[:1], outputs[1:]])
    weigh = rng.choice([lambda each: each, lambda each: each * ampkit.randn_like(each)])
    loss = sum(weigh(each).float().sum() for each in used)
    leaves = [x, *model.parameters()]
    way = rng.choice(["backward"] * 3 + ["some", "with a history"]) if loss.requires_grad else None
    if way == "backward":
        loss.backward()
    grads = [each.grad for each in leaves]
    if way in ("some", "with a history"):
        grads = ampkit.autograd.grad(
            loss, leaves[::2], allow_unused=True, create_graph=way != "some"
        )
        grads = [each if each is None else each.detach() for each in grads]
    with ampkit.no_grad():
        for parameter in model.parameters():
            parameter.grad = None
            parameter.add_(ampkit.randn_like(parameter), alpha=0.05)
    return [*outputs, *grads, *(each.clone() for each in model.buffers()), ampkit.rand(1)]


def check_program(seed):
    device = ("cpu", "cpu", "cuda")[seed % 3]
    eager, model = RandomProgram(seed, device), RandomProgram(seed, device)
    static = seed % 4 == 0  # with much that cannot be skipped, which must then run
    compiled = ampkit.compile(
        model, fullgraph=not static, optimize=seed % 7 != 0, assume_static=static
    )
    rng = random.Random(seed)
    states = [random_state(rng, device) for _ in range(3)]
    for call in range(8):
        state, data = rng.choice(states), 100 * seed + call
        expected = one_step(eager, eager, state, data, device)
        assert_identical(
            one_step(model, compiled, state, data, device), expected, f"{seed=} {call=}"
        )
    assert len(compiled.traces) <= len(states)
    if not any(trace.obstacle for trace in compiled.traces):
        assert sum(trace.replays for trace in compiled.traces) == 8 - len(compiled.traces)


@pytest.mark.filterwarnings("ignore:.*runs eagerly")
@pytest.mark.parametrize("first", range(0, 120, 20))
def test_random_programs_under_changing_autocast(first):
    for seed in range(first, first + 20):
        check_program(seed)


@pytest.mark.long
@pytest.mark.filterwarnings("ignore:.*runs eagerly")
def test_many_more_random_programs():
    for seed in range(120, 3000):
        check_program(seed)


@each_row
@pytest.mark.parametrize(("device", "low"), [("cpu", "bfloat16"), ("xpu", "float16")])
def test_every_op(row, device, low):
    def function(*inputs):
        return row.call(ampkit, *inputs)

    def run(call, seed):
        rng = np.random.default_rng(seed)
        ampkit.manual_seed(seed)
        inputs = [ampkit.tensor(draw(rng, spec), device=device) for spec in row.inputs]
        inputs = [
            x if isinstance(spec, Below) else x.float().requires_grad_()
            for x, spec in zip(inputs, row.inputs, strict=True)
        ]
        with ampkit.autocast(device, getattr(ampkit, low), enabled=row.name != "bce"):
            result = call(*inputs)
        if result.requires_grad:
            result.backward(ampkit.randn(result.shape, device=device).to(result.dtype))
        return [result, *(x.grad for x in inputs)]

    compiled = ampkit.compile(function, fullgraph=True)
    for seed in range(2):
        assert_identical(run(compiled, seed), run(function, seed), f"call {seed}")
    assert [trace.replays for trace in compiled.traces] == [1]
