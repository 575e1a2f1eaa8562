"""linear_cross_entropy with the rest of the package. test_parity_ops.py holds its values."""

import dataclasses
import inspect

import ampkit
import numpy as np
import pytest
import torch
from ampkit import nn
from ampkit.nn import functional as F
from ampkit.utils.checkpoint import checkpoint
from support import bits, values

CHUNKED = nn.LinearCrossEntropyOptions(batch_chunk_size=7)


def operands(rows=20, width=8, classes=33):
    ampkit.manual_seed(0)
    x, weight = ampkit.randn(rows, width), ampkit.randn(classes, width)
    return x.requires_grad_(), weight.requires_grad_(), ampkit.randint(0, classes, (rows,))


def outcome(function, x, weight, target, dtype=ampkit.bfloat16):
    x.grad = weight.grad = None
    with ampkit.autocast("cpu", dtype):
        loss = function(x, weight, target)
    (loss * 3).sum().backward()
    return [bits(loss), bits(x.grad), bits(weight.grad)]


def described(function):
    return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]


def test_the_arguments_are_pytorchs():
    assert described(F.linear_cross_entropy) == described(torch.nn.functional.linear_cross_entropy)
    assert described(nn.LinearCrossEntropyLoss) == described(torch.nn.LinearCrossEntropyLoss)
    assert described(nn.LinearCrossEntropyOptions) == described(torch.nn.LinearCrossEntropyOptions)


@pytest.mark.parametrize("method", ["aspect_ratio", "aspect_ratio:2", "aspect_ratio:64", None])
@pytest.mark.parametrize("rows", [1, 100, 4096])
def test_chunking_methods_give_pytorchs_sizes(method, rows):
    theirs = torch.nn.LinearCrossEntropyOptions(chunking_method=method)
    ours = nn.LinearCrossEntropyOptions(**dataclasses.asdict(theirs))
    expected = theirs._adjust(rows, 24, 1000, torch.float32).batch_chunk_size
    assert ours._chunk_rows(rows, ampkit.empty(1000, 24)) == expected


def test_the_module_loads_pytorchs_state_and_gives_its_loss():
    x, _, target = operands()
    theirs = torch.nn.LinearCrossEntropyLoss(8, 33, bias=True, weight=torch.rand(33)).double()
    ours = nn.LinearCrossEntropyLoss(8, 33, bias=True, weight=ampkit.ones(33)).double()
    ours.load_state_dict({k: ampkit.tensor(v.numpy()) for k, v in theirs.state_dict().items()})
    expected = theirs(torch.tensor(values(x)), torch.tensor(target.numpy()))
    assert ours(x.double(), target).item() == pytest.approx(expected.item(), rel=1e-12)


@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
@pytest.mark.parametrize("weighted", [False, True])
def test_checkpoints_and_graphs_give_the_same_bits(reduction, weighted):
    inputs = operands()
    class_weight = ampkit.rand(33) if weighted else None

    def loss(x, weight, target):
        return F.linear_cross_entropy(
            x.tanh(), weight, target, weight=class_weight, reduction=reduction, options=CHUNKED
        )

    def checkpointed(*arguments):
        return checkpoint(loss, *arguments, use_reentrant=False)

    expected = outcome(loss, *inputs)
    assert outcome(checkpointed, *inputs) == expected
    for function in (loss, checkpointed):
        compiled = ampkit.compile(function, fullgraph=True)
        assert [outcome(compiled, *inputs) for _ in range(3)] == [expected] * 3


def test_a_graph_follows_what_requires_a_gradient():
    x, weight, target = operands()
    compiled = ampkit.compile(lambda x: F.linear_cross_entropy(x, weight, target), fullgraph=True)
    for trained in (False, True, False):
        weight.requires_grad_(trained)
        grads = []
        for function in (compiled, compiled, lambda x: F.linear_cross_entropy(x, weight, target)):
            x.grad = weight.grad = None
            loss = function(x)
            loss.backward(retain_graph=True)
            loss.backward()
            grads.append([bits(x.grad), trained and bits(weight.grad)])
        assert grads[0] == grads[1] == grads[2]


def test_an_override_keeps_it_in_float32():
    inputs = operands()
    with ampkit.autocast("cpu"), ampkit.amp.override("linear_cross_entropy", "fp32"):
        pinned = F.linear_cross_entropy(*inputs)
    assert bits(pinned) == bits(F.linear_cross_entropy(*inputs))


def test_the_scaler_steps_on_a_finite_loss_and_skips_an_overflow():
    x, weight, target = operands()
    optimizer, scaler = ampkit.optim.SGD([weight], lr=0.1), ampkit.amp.GradScaler("cpu")
    for gain, moves in ((1, True), (1e5, False)):
        before = values(weight).copy()
        optimizer.zero_grad()
        with ampkit.autocast("cpu", ampkit.float16):
            loss = F.linear_cross_entropy(x * gain, weight, target, options=CHUNKED)
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        assert np.array_equal(values(weight), before) != moves
    assert scaler.get_scale() == 32768


def test_what_it_does_not_do_is_an_error():
    x, weight, target = operands()
    with pytest.raises((RuntimeError, TypeError), match="probabilities"):
        F.linear_cross_entropy(x, weight, ampkit.rand(20, 33))
    with pytest.raises(RuntimeError, match=r"\[out, in\]"):
        F.linear_cross_entropy(x, weight.reshape(11, 3, 8), target)
    with pytest.raises(RuntimeError, match="label smoothing"):
        F.linear_cross_entropy(x, weight, target, weight=ampkit.ones(33), label_smoothing=0.1)
    with pytest.raises(IndexError, match="label 33"):
        F.linear_cross_entropy(x, weight, target * 0 + 33)
    with pytest.raises(TypeError, match="options must be"):
        F.linear_cross_entropy(x, weight, target, options=torch.nn.LinearCrossEntropyOptions())
    with pytest.raises(NotImplementedError, match="out_features"):
        nn.LinearCrossEntropyLoss(8, 11, out_features=(3,))


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"batch_chunk_size": 0}, ValueError),
        ({"chunking_method": "aspect_ratio:0"}, ValueError),
        ({"chunking_method": "aspect_ratio", "batch_chunk_size": 3}, ValueError),
        ({"acc_policy": "fast"}, ValueError),
        ({"acc_dtype": ampkit.int64}, ValueError),
        ({"acc_dtype": ampkit.float64}, NotImplementedError),
    ],
)
def test_options_that_cannot_hold_are_errors(fields, error):
    with pytest.raises(error):
        F.linear_cross_entropy(*operands(), options=nn.LinearCrossEntropyOptions(**fields))
