import gc

import ampkit
import pytest
from ampkit import nn
from ampkit.utils.checkpoint import checkpoint, checkpoint_sequential
from support import bits


def plain(function, *args, use_reentrant=None, **kwargs):
    return function(*args, **kwargs)


class Cube(ampkit.autograd.Function):
    @staticmethod
    @ampkit.amp.custom_fwd(device_type="cpu", cast_inputs=ampkit.float32)
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x * x * x

    @staticmethod
    @ampkit.amp.custom_bwd(device_type="cpu")
    def backward(ctx, grad):
        return grad * 3 * ctx.saved_tensors[0] ** 2


def outcome(call, low, second_order):
    ampkit.manual_seed(4)
    layer, pinned = nn.Linear(8, 8), nn.Linear(8, 8)

    def inner(x, *, shift, label):
        return {label: nn.functional.dropout(layer(x), 0.3) + shift}

    def outer(x, noise):
        x = call(inner, pinned(x).relu(), shift=ampkit.rand(8) * noise, label="y")["y"]
        return Cube.apply(layer(x)), "unused"

    parameters = [*layer.parameters(), *pinned.parameters()]
    with ampkit.autocast("cpu", low), ampkit.amp.override(pinned, "fp32"):
        x = layer(ampkit.randn(5, 8))
        loss = call(outer, x, 0.5, use_reentrant=True)[0].sum() + call(layer, ampkit.ones(8)).sum()
    if second_order:
        loss = ampkit.autograd.grad(loss, layer.weight, create_graph=True)[0].pow(2).sum()
    loss.backward()
    return [bits(parameter.grad) for parameter in parameters], bits(ampkit.rand(3))


@pytest.mark.parametrize("second_order", [False, True])
@pytest.mark.parametrize("low", [ampkit.bfloat16, ampkit.float16], ids=str)
def test_gradients_are_the_same_bit_for_bit(low, second_order):
    assert outcome(checkpoint, low, second_order) == outcome(plain, low, second_order)


def test_a_gradient_can_be_taken_inside():
    def slope_times_x(x):
        return ampkit.autograd.grad((x * x * x).sum(), x, create_graph=True)[0] * x

    x = ampkit.full((1,), 2.0, requires_grad=True)
    checkpoint(slope_times_x, x).backward()
    assert x.grad.item() == 36


def test_sequential_segments_hold_less_and_free_it_all():
    net = nn.Sequential(*(part for _ in range(16) for part in (nn.Linear(32, 32), nn.ReLU())))
    x = ampkit.randn(2048, 32)

    def held(run):
        gc.collect()
        before = ampkit.cpu.memory_allocated()
        loss = run().mean()
        during = ampkit.cpu.memory_allocated() - before
        loss.backward()
        gradient = bits(net[0].weight.grad)
        net.zero_grad()
        assert ampkit.cpu.memory_allocated() - before == loss.element_size()
        return during, gradient

    whole, segmented = held(lambda: net(x)), held(lambda: checkpoint_sequential(net, 4, x))
    assert segmented[0] <= whole[0] / 2 and segmented[1] == whole[1]


@pytest.mark.parametrize(
    ("second_run", "error", "text"),
    [
        (lambda x: x[:1].relu(), RuntimeError, r"saves float32 \[1\]"),
        (lambda x: x, RuntimeError, 'checkpoint "fickle" differs'),
        (lambda x: 1 / 0, ZeroDivisionError, 'recomputation of "fickle"'),
    ],
)
def test_a_second_run_that_differs_is_named(second_run, error, text):
    runs = [second_run, ampkit.relu]

    def fickle(x):
        return runs.pop()(x)

    with ampkit.autocast("cpu"):
        y = checkpoint(fickle, ampkit.ones(2, requires_grad=True)).sum()
    with pytest.raises(error, match=text):
        y.backward()


def test_the_second_run_can_tell_its_arguments_apart_as_the_first_did():
    def function(query, key, weight):
        same = query is key and isinstance(weight, nn.Parameter)
        return (query * weight * (1 if same else 2)).exp()

    def gradient(call):
        weight, x = nn.Parameter(ampkit.ones(2)), ampkit.ones(2)
        call(function, x, x, weight).sum().backward()
        return bits(weight.grad)

    assert gradient(checkpoint) == gradient(plain)


def test_seeding_inside_does_not_reset_the_stream_in_backward():
    def seeded(x):
        ampkit.manual_seed(1)
        return (x * ampkit.rand(2)).exp()

    y = checkpoint(lambda x: checkpoint(seeded, x).exp(), ampkit.ones(2, requires_grad=True))
    state = ampkit.manual_seed(2).get_state().tolist()
    y.sum().backward()
    assert ampkit.get_rng_state().tolist() == state


@pytest.mark.parametrize(
    "change",
    [
        lambda weight: setattr(weight, "data", ampkit.zeros(2)),
        lambda weight: weight.data.add_(weight.detach().numpy().sum()),
    ],
    ids=["swapped", "lent and written"],
)
def test_a_parameter_that_changed_in_any_way_stops_backward(change):
    weight = nn.Parameter(ampkit.ones(2))
    loss = checkpoint(lambda: weight.exp()).sum()
    weight.detach().numpy()
    loss.backward(retain_graph=True)
    change(weight)
    with pytest.raises(RuntimeError, match="changed in place"):
        loss.backward()
