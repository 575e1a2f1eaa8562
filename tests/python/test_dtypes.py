"""Narrow integers and the microscaling types, against PyTorch, ml_dtypes and safetensors."""

import ampkit
import ml_dtypes
import numpy as np
import pytest
import safetensors.torch
import torch
from ampkit.nn import functional as F

INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32"]
NEW = [*INTEGERS, "float8_e8m0fnu", "float4_e2m1fn_x2"]


def every_byte(name):
    return torch.arange(256, dtype=torch.uint8).reshape(4, 64).view(getattr(torch, name))


def codes(tensor):
    return torch.from_dlpack(tensor).view(torch.uint8)


def floats_near_every_tie():
    """All bfloat16 values, and their neighbours in float32."""
    bits = np.arange(2**16, dtype=np.uint32) << 16
    return np.concatenate([bits - 1, bits, bits + 1]).view(np.float32)


@pytest.mark.parametrize("name", NEW)
def test_dlpack_and_safetensors_carry_every_code(name, tmp_path):
    theirs = every_byte(name)
    ours = ampkit.from_dlpack(theirs)
    assert (ours.dtype, ours.shape) == (getattr(ampkit, name), theirs.shape)
    assert torch.from_dlpack(ours).dtype == theirs.dtype

    safetensors.torch.save_file({"x": theirs}, tmp_path / "theirs")
    read = ampkit.safetensors.load_file(tmp_path / "theirs")["x"]
    ampkit.safetensors.save_file({"x": read, "t": read.t()}, tmp_path / "ours")
    back = safetensors.torch.load_file(tmp_path / "ours")
    assert (read.dtype, back["x"].dtype) == (ours.dtype, theirs.dtype)
    assert torch.equal(back["x"].view(torch.uint8), theirs.view(torch.uint8))
    assert torch.equal(codes(ampkit.from_dlpack(back["t"]).t().contiguous()), codes(ours))


def test_float4_with_an_odd_last_size_is_refused_by_name(tmp_path):
    header = b'{"x":{"dtype":"F4","shape":[2,3],"data_offsets":[0,3]}}'
    (tmp_path / "odd").write_bytes(len(header).to_bytes(8, "little") + header + b"abc")
    with pytest.raises(RuntimeError, match=r'"x" has shape \[2, 3\], and float4_e2m1fn_x2 packs'):
        ampkit.safetensors.load_file(tmp_path / "odd")


def test_e8m0_casts_as_pytorch_does():
    values, scales = floats_near_every_tie(), every_byte("float8_e8m0fnu")
    theirs = torch.from_numpy(values).to(scales.dtype).view(torch.uint8)
    assert torch.equal(codes(ampkit.tensor(values).to(ampkit.float8_e8m0fnu)), theirs)
    ours = ampkit.from_dlpack(scales)
    np.testing.assert_array_equal(ours.float().numpy(), scales.float().numpy())
    np.testing.assert_array_equal(ours.float().numpy(), ours.numpy().astype(np.float32))


def test_float4_casts_as_ml_dtypes_does():
    values = floats_near_every_tie()
    values = np.where(np.isnan(values), np.float32(0), values)
    theirs = values.astype(ml_dtypes.float4_e2m1fn)
    ours, nibbles = ampkit.tensor(values).to(ampkit.float4_e2m1fn_x2), theirs.view(np.uint8)
    np.testing.assert_array_equal(codes(ours).numpy(), nibbles[::2] | nibbles[1::2] << 4)
    np.testing.assert_array_equal(ours.float().numpy(), theirs.astype(np.float32))


@pytest.mark.parametrize("name", [*INTEGERS, "int64"])
def test_iinfo_is_pytorchs(name):
    ours, theirs = (t.iinfo(getattr(t, name)) for t in (ampkit, torch))
    assert (ours.bits, ours.min, ours.max) == (theirs.bits, theirs.min, theirs.max)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("name", [*INTEGERS, "uint64"])
def test_labels_and_indices_may_be_any_integers(name, device):
    x, table = ampkit.randn(3, 4, device=device), ampkit.randn(4, 4, device=device)
    weight = ampkit.rand(4, device=device)
    uses = [
        lambda labels: F.cross_entropy(x, labels),
        lambda labels: F.cross_entropy(x, labels, weight, ignore_index=259),
        lambda labels: F.nll_loss(x, labels, weight),
        lambda labels: F.linear_cross_entropy(x, table, labels, weight=weight),
        lambda labels: F.embedding(labels, table, padding_idx=1),
        lambda labels: x.gather(1, labels[:, None]),
        lambda labels: (x.argmax(1) == labels).sum(),
        lambda labels: labels.float() / 255,
    ]
    narrow, wide = (ampkit.tensor(np.array([3, 0, 1], each)).to(device) for each in (name, "int64"))
    for use in uses:
        assert ampkit.equal(use(narrow), use(wide))


def test_a_compiled_function_wraps_where_eager_code_does():
    def step(x, weight):
        wrapped = (x * 3 + 100).to(ampkit.int8).int() * 70001
        return wrapped + 1, (x.float() @ weight) * x, (wrapped.short().float() * 2).byte().float()

    x, weight = ampkit.arange(192, 256, dtype=ampkit.uint8).reshape(8, 8), ampkit.eye(8)
    compiled = ampkit.compile(step)
    for _ in range(2):
        assert all(map(ampkit.equal, compiled(x, weight), step(x, weight)))
