"""What shares memory with what, beyond the differential test's cases."""

import copy
import io
import pickle

import ampkit
import ml_dtypes
import numpy as np
import pytest
import torch
from ampkit._tensor import storage
from ampkit.nn import functional as F


def images():
    return F.conv2d(ampkit.randn(2, 3, 4, 4), ampkit.randn(5, 3, 1, 1))


def reloaded(value):
    ampkit.save(value, file := io.BytesIO())
    return ampkit.load(io.BytesIO(file.getvalue()))


@pytest.mark.parametrize("autocasts", [False, True])
def test_images_look_contiguous_and_keep_their_channels_last(autocasts):
    with ampkit.autocast("cpu", enabled=autocasts):
        x = F.batch_norm(images(), None, None, training=True).relu().float()
        x = F.max_pool2d(F.conv2d(F.dropout(x, 0.5), ampkit.randn(5, 5, 1, 1)), 2).float()
    assert (x.stride(), x.is_contiguous()) == ((20, 4, 2, 1), True)
    assert x.numpy().strides[1] == x.element_size()
    assert x.contiguous().numpy().flags.c_contiguous


def test_a_write_that_pytorch_would_pass_on_is_refused():
    x = images()
    with pytest.raises(RuntimeError, match="would not reach the original"):
        x.contiguous().zero_()
    x.clone().view(-1).zero_()
    alone = images().contiguous().zero_()
    assert x.any() and not alone.any()


@pytest.mark.parametrize("duplicate", [copy.deepcopy, reloaded])
def test_views_of_images_keep_their_values_when_copied(duplicate):
    x = images()
    rewritten = images()[1].view(-1).mul_(2)  # its original is gone
    pixels = x.permute(0, 2, 3, 1).view(-1, 5)  # which PyTorch refuses
    views = [x[:, 1:3].view(2, -1)[:, 5:], x.contiguous(), pixels, pixels[3:], x, rewritten]
    assert all(map(ampkit.equal, duplicate(views), views))


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, reloaded, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_any_tensor_is_copied_whole(duplicate):
    flipped = ampkit.from_numpy(np.arange(6, dtype=np.uint16)[::-2])
    scales = ampkit.tensor(np.array([0.5, 4], ml_dtypes.float8_e8m0fnu))
    packed = ampkit.arange(-4.0, 4).reshape(2, 4).to(ampkit.float4_e2m1fn_x2).t()
    elsewhere = ampkit.arange(6, device="cuda").reshape(2, 3)[:, 1:]
    for x in (flipped, scales, packed, elsewhere, ampkit.ones(3)[3:], ampkit.tensor(True)):
        twin = duplicate(x)
        assert (twin.tolist(), twin.dtype, twin.device) == (x.tolist(), x.dtype, x.device)


def test_a_plain_pickle_of_a_slice_is_small():
    assert len(pickle.dumps(ampkit.zeros(1000, 100)[5])) < 1000


@pytest.mark.parametrize(
    "layout", [((2,), (4,), 0), ((2,), (1,), 3), ((2,), (-1,), 1), ((3,), (2**62,), 0)]
)
def test_a_view_outside_its_storage_is_refused(layout):
    with pytest.raises(RuntimeError, match="does not lie in"):
        storage.from_storage(ampkit.ones(4), layout)


def test_a_move_keeps_the_order_of_dimensions():
    x = ampkit.ones(2, 3).t()
    assert x.to("cpu") is x and x.to("cuda").stride() == x.stride()


def stepped(t, name, options, part):
    """Trains on a strided gradient, through a scaler and a clip."""
    weight, whole = t.nn.Parameter(t.ones(3, 2)), t.zeros(4, 6)
    optimizer = getattr(t.optim, name)([weight], lr=0.25, **options)
    scaler = t.amp.GradScaler("cpu", init_scale=4.0)
    weight.grad = part(whole)
    whole.add_(t.arange(24.0).reshape(4, 6) - 9)
    scaler.scale((weight * t.arange(2.0)).sum()).backward()
    scaler.unscale_(optimizer)
    t.nn.utils.clip_grad_value_([weight], 2)
    scaler.step(optimizer)
    return weight.detach().numpy(), whole.numpy()


@pytest.mark.filterwarnings("ignore:grad and param do not obey")
@pytest.mark.parametrize("part", [lambda x: x[0].view(2, 3).t(), lambda x: x[1:, ::3]])
@pytest.mark.parametrize(("name", "options"), [("SGD", {"momentum": 0.5}), ("AdamW", {})])
def test_a_strided_gradient_is_shared(name, options, part):
    ours, theirs = (stepped(t, name, options, part) for t in (ampkit, torch))
    np.testing.assert_allclose(ours[0], theirs[0], rtol=8 * 2**-24)
    np.testing.assert_array_equal(ours[1], theirs[1])


def test_an_expanded_gradient_is_refused_once_its_source_has_changed():
    weight, source = ampkit.nn.Parameter(ampkit.ones(3)), ampkit.ones(1)
    optimizer = ampkit.optim.SGD([weight], lr=0.25)
    weight.grad = source.expand(3)
    weight.sum().backward()
    optimizer.step()
    source.zero_()
    with pytest.raises(RuntimeError, match="original has changed"):
        optimizer.step()
    assert weight.tolist() == [0.5] * 3


def test_a_fused_optimizer_reads_a_strided_gradient():
    grad = ampkit.randn(64, 128).t()
    weights = [ampkit.nn.Parameter(ampkit.ones(128, 64)) for _ in range(2)]
    for weight, given in zip(weights, (grad, grad.contiguous()), strict=True):
        weight.grad = given
        ampkit.optim.AdamW8bit([weight]).step()
    assert ampkit.equal(*weights)
