"""Convolutional layers against PyTorch's: any geometry, running statistics, whole networks."""

import ampkit
import numpy as np
import pytest
import torch
from ampkit.utils.checkpoint import checkpoint
from hypothesis import given, settings
from hypothesis import strategies as st
from support import values


def pairs(least, most):
    return st.tuples(st.integers(least, most), st.integers(least, most))


def outcome(t, device, op, arrays, arguments):
    """The result and the gradients, or None if the sizes are refused."""
    inputs = [t.tensor(array, device=device, requires_grad=True) for array in arrays]
    try:
        result = getattr(t.nn.functional, op)(*inputs, **arguments)
    except (RuntimeError, ValueError):
        return None
    result.backward(t.tensor(integers(tuple(result.shape)), device=device))
    return [values(result), *(values(x.grad) for x in inputs)]


def integers(shape):
    """Few enough that windows have ties, and that sums are exact."""
    return np.random.default_rng(shape).integers(-3, 4, shape).astype(np.float32)


def assert_like_pytorch(op, shapes, **arguments):
    arrays = [integers(shape) for shape in shapes]
    expected = outcome(torch, "cpu", op, arrays, arguments)
    for device in ("cpu", "cuda"):
        ours = outcome(ampkit, device, op, arrays, arguments)
        assert (ours is None) == (expected is None)
        for actual, wanted in zip(ours or [], expected or [], strict=True):
            np.testing.assert_allclose(actual, wanted, atol=1e-5, strict=True)


seeded = settings(max_examples=60, derandomize=True, deadline=None)


@seeded
@given(pairs(1, 12), pairs(1, 4), pairs(1, 4), pairs(0, 4), pairs(1, 3), pairs(1, 3), pairs(1, 3))
def test_any_convolution(image, kernel, stride, padding, dilation, channels, batch_and_groups):
    (batch, groups), (ins, outs) = batch_and_groups, channels
    shapes = [(batch, groups * ins, *image), (groups * outs, ins, *kernel), (groups * outs,)]
    assert_like_pytorch(
        "conv2d", shapes, stride=stride, padding=padding, dilation=dilation, groups=groups
    )


@pytest.mark.filterwarnings("ignore:Using padding='same'")
def test_same_padding_puts_an_odd_zero_at_the_end():
    assert_like_pytorch("conv2d", [(1, 2, 5, 6), (3, 2, 2, 4)], padding="same")


@seeded
@given(pairs(2, 9), pairs(1, 4), pairs(1, 4), pairs(0, 2), pairs(1, 2), st.booleans())
def test_any_pooling(image, kernel, stride, padding, dilation, ceil_mode):
    window = {"kernel_size": kernel, "stride": stride, "padding": padding, "ceil_mode": ceil_mode}
    assert_like_pytorch("max_pool2d", [(2, 3, *image)], dilation=dilation, **window)
    assert_like_pytorch("avg_pool2d", [(2, 3, *image)], count_include_pad=dilation[0] > 1, **window)


def network(nn, **norm):
    return nn.Sequential(
        *(nn.Conv2d(2, 8, 3, padding=1, bias=False), nn.BatchNorm2d(8, **norm), nn.ReLU()),
        *(nn.MaxPool2d(2), nn.Conv2d(8, 4, (2, 3), groups=2), nn.ReLU(), nn.AvgPool2d(2, 1)),
        *(nn.Flatten(), nn.BatchNorm1d(8, **norm), nn.Linear(8, 3)),
    )


def train_and_test(t, model):
    optimizer = t.optim.SGD(model.parameters(), lr=0.02)
    for batch in (6, 7, 8):
        optimizer.zero_grad()
        labels = t.tensor(np.arange(batch) % 3)
        images = np.random.default_rng(batch).normal(1, 2, (batch, 2, 8, 8)).astype(np.float32)
        t.nn.functional.cross_entropy(model(t.tensor(images)), labels).backward()
        optimizer.step()
    return {"logits": model.eval()(t.tensor(images)), **model.state_dict()}


@pytest.mark.parametrize(
    "norm", [{}, {"momentum": None}, {"affine": False, "eps": 0.1}, {"track_running_stats": False}]
)
def test_a_network_trains_as_in_pytorch(norm):
    torch.manual_seed(0)
    ours, theirs = network(ampkit.nn, **norm), network(torch.nn, **norm)
    ours.load_state_dict({k: ampkit.tensor(v.numpy()) for k, v in theirs.state_dict().items()})
    actual, expected = train_and_test(ampkit, ours), train_and_test(torch, theirs)
    assert list(actual) == list(expected)
    for name in expected:
        np.testing.assert_allclose(values(actual[name]), values(expected[name]), atol=2e-4)


@pytest.mark.parametrize("momentum", [0.1, None])
def test_a_checkpoint_updates_the_statistics_once(momentum):
    def state_after_a_step(run):
        ampkit.manual_seed(0)
        model = network(ampkit.nn, momentum=momentum)
        with ampkit.autocast("cpu"):
            logits = run(model, ampkit.randn(4, 2, 8, 8))
        logits[0].sum().backward()
        assert model[1].num_batches_tracked.item() == 1
        return [*model.buffers(), *(parameter.grad for parameter in model.parameters())]

    plain = state_after_a_step(lambda model, x: model(x))
    for actual, expected in zip(state_after_a_step(checkpoint), plain, strict=True):
        np.testing.assert_array_equal(values(actual), values(expected))


def test_what_is_not_offered_is_refused():
    x = ampkit.zeros(1, 1, 4, 4)
    with pytest.raises(NotImplementedError, match="padding_mode"):
        ampkit.nn.Conv2d(1, 1, 3, padding_mode="reflect")
    with pytest.raises(NotImplementedError, match="indices"):
        ampkit.nn.MaxPool2d(2, return_indices=True)(x)
    with pytest.raises(ValueError, match="one number or two"):
        ampkit.nn.functional.max_pool2d(x, (2, 2, 2))
    with pytest.raises(ValueError, match='"same" or "valid"'):
        ampkit.nn.Conv2d(1, 1, 3, padding="full")
    with pytest.raises(ValueError, match="2D or 3D"):
        ampkit.nn.BatchNorm1d(1)(x)
