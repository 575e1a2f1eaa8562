"""The float8 types, checked against PyTorch, ml_dtypes and safetensors."""

import ampkit
import ml_dtypes
import numpy as np
import pytest
import safetensors.torch
import torch
from ampkit import float8

FORMATS = ["float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz"]
each_format = pytest.mark.parametrize("name", FORMATS)


def every_code(name):
    return torch.arange(256).byte().view(getattr(torch, name))


def boundaries(name):
    """Each value, each tie, the tie past the largest value, and their float32 neighbours."""
    steps = every_code(name).float()
    steps = steps[steps.isfinite()].abs().unique()
    steps = torch.cat([steps, 2 * steps[-1:] - steps[-2:-1]])
    points = torch.cat([steps, (steps[1:] + steps[:-1]) / 2])
    points = torch.cat([points, points.nextafter(points * 2 + 1), points.nextafter(points * 0)])
    return torch.cat([points, -points])


def sources(name):
    every_16_bits = torch.arange(65536).short()
    return [every_16_bits.view(torch.bfloat16), every_16_bits.view(torch.half), boundaries(name)]


def assert_same_codes(ours, theirs, source):
    """PyTorch's own upcast may change the sign of a NaN, so those are only required to be NaN."""
    ours, is_nan = torch.from_dlpack(ours), source.isnan()
    assert ours.dtype == theirs.dtype
    assert torch.equal(ours.view(torch.uint8)[~is_nan], theirs.view(torch.uint8)[~is_nan])
    assert ours.float()[is_nan].isnan().all()


@each_format
@pytest.mark.parametrize("wide", ["float32", "bfloat16", "float16", "float64"])
def test_every_code_upcasts_as_in_pytorch(name, wide):
    ours = torch.from_dlpack(ampkit.from_dlpack(every_code(name)).to(getattr(ampkit, wide)))
    theirs = every_code(name).to(getattr(torch, wide))
    torch.testing.assert_close(ours, theirs, rtol=0, atol=0, equal_nan=True)
    assert torch.equal(ours.signbit()[theirs == 0], theirs.signbit()[theirs == 0])


@each_format
def test_the_plain_cast_is_pytorchs(name):
    for source in sources(name):
        ours = ampkit.from_dlpack(source).to(getattr(ampkit, name))
        assert_same_codes(ours, source.to(getattr(torch, name)), source)


@each_format
def test_the_saturating_cast_is_pytorchs_after_a_clamp(name):
    dtype = getattr(torch, name)
    for source in sources(name):
        ours = float8.cast(ampkit.from_dlpack(source), getattr(ampkit, name), saturate=True)
        clamped = source.float().clamp(torch.finfo(dtype).min, torch.finfo(dtype).max)
        assert_same_codes(ours, clamped.to(dtype), source)


@each_format
def test_the_overflowing_cast_is_that_of_ml_dtypes(name):
    for source in sources(name):
        ours = float8.cast(ampkit.from_dlpack(source), getattr(ampkit, name), saturate=False)
        with np.errstate(all="ignore"):
            theirs = source.float().numpy().astype(getattr(ml_dtypes, name))
        assert ours.numpy().dtype == theirs.dtype
        codes = torch.from_numpy(theirs.view(np.uint8)).view(getattr(torch, name))
        assert_same_codes(ours, codes, source)


@each_format
def test_finfo_is_pytorchs(name):
    ours, theirs = ampkit.finfo(getattr(ampkit, name)), torch.finfo(getattr(torch, name))
    assert (ours.bits, ours.max, ours.tiny) == (theirs.bits, theirs.max, theirs.tiny)
    assert ours.eps == ml_dtypes.finfo(getattr(ml_dtypes, name)).eps


def test_files_pass_both_ways(tmp_path):
    theirs = {name: every_code(name).reshape(16, 16) for name in FORMATS}
    safetensors.torch.save_file(theirs, tmp_path / "theirs")
    ours = ampkit.safetensors.load_file(tmp_path / "theirs")
    ampkit.safetensors.save_file(ours, tmp_path / "ours")
    for name, back in safetensors.torch.load_file(tmp_path / "ours").items():
        assert ours[name].dtype is getattr(ampkit, name)
        assert back.dtype == theirs[name].dtype
        assert torch.equal(back.view(torch.uint8), theirs[name].view(torch.uint8))


def test_a_float8_tensor_is_storage():
    x = ampkit.tensor([[1.0, 2.2], [-500.0, 0.0]], dtype=ampkit.float8_e4m3fn)
    assert x.t().contiguous()[0].tolist() == [1, -448]
    assert "2.25" in repr(x) and "float8_e4m3fn" in repr(x)
    for compute in (lambda: x + x, lambda: x @ x, x.sum, lambda: x.softmax(0)):
        with pytest.raises(RuntimeError, match="float8_e4m3fn is only for storage"):
            compute()
    with pytest.raises(RuntimeError, match="cannot be trained"):
        x.requires_grad_()
    with ampkit.autocast("cpu"):
        assert (x @ x).dtype is ampkit.bfloat16


@each_format
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_concat_indexing_and_comparing_are_pytorchs(name, device):
    theirs = every_code(name).reshape(16, 16)
    ours = ampkit.from_dlpack(theirs).to(device)
    for use in (
        lambda library, x: library.cat([x, x.t()], 1),
        lambda library, x: library.stack([x[3], x[:, 5]]),
        lambda library, x: x[[15, 0, 7]],
        lambda library, x: x[:, [2, 2]],
        lambda library, x: library.where(x.float() > 1, x, x.t()),
        lambda library, x: x == x.t(),
        lambda library, x: x != 1,
        lambda library, x: x.isnan(),
    ):
        actual, expected = torch.from_dlpack(use(ampkit, ours).cpu()), use(torch, theirs)
        assert actual.dtype == expected.dtype
        torch.testing.assert_close(actual.float(), expected.float(), rtol=0, atol=0, equal_nan=True)


@each_format
def test_a_number_is_not_rounded_to_float8_for_a_comparison(name):
    ours, wide = ampkit.from_dlpack(every_code(name)), every_code(name).float()
    for use in (
        lambda x: x < 1e6,
        lambda x: x == 1.01,
        lambda x: x.isinf(),
        lambda x: x.isfinite(),
    ):
        assert use(ours).tolist() == use(wide).tolist()


def test_a_graph_rounds_to_float8_between_ops():
    def choose(x):
        low = x.to(ampkit.float8_e4m3fn)
        return ampkit.cat([ampkit.where(low > 0, low, 2.2), low]).float() * 3

    compiled, x = ampkit.compile(choose), ampkit.tensor([1.01, -1.01])
    assert [compiled(x).tolist() for _ in range(3)] == [[3, 6.75, 3, -3]] * 3
