"""Block-scaled tensors, checked against torchao."""

import dataclasses
import math

import ampkit
import pytest
import torch
from ampkit import quant
from support import sum_error_bound
from torchao.prototype.mx_formats import mx_tensor, nvfp4_tensor

FORMATS = [("float8", (1, 128)), ("float8", (128, 128)), ("float8", (1, 0))]
FORMATS += [("mxfp8", None), ("mxfp8", (32, 1)), ("nvfp4", None), ("nvfp4", (16, 1))]
each_format = pytest.mark.parametrize(("name", "block"), FORMATS)
each_source = pytest.mark.parametrize("source", [torch.float32, torch.bfloat16])


def quantized(x, *arguments, **options):
    return quant.quantize(ampkit.from_dlpack(x), *arguments, **options)


def as_bytes(tensor):
    return torch.from_dlpack(tensor).view(torch.uint8)


def assert_equal(ours, theirs):
    torch.testing.assert_close(torch.from_dlpack(ours), theirs, rtol=0, atol=0, equal_nan=True)


def with_neighbours(values):
    steps = torch.tensor([-9, -2, -1, 0, 1, 2, 3, 9], dtype=torch.int32)
    return (values.flatten()[:, None].view(torch.int32) + steps).view(torch.float32).flatten()


def hard_blocks(width, exponents):
    """Blocks led by a value at each point where a scale changes, and filled with ties and noise."""
    fractions = torch.tensor([1, 1.25, 1.5, 1.75, 1.875, 1.9375])
    leaders = with_neighbours((fractions[:, None] * exponents.double().exp2()).float())
    leaders = leaders[leaders.isfinite()][:, None]
    generator = torch.Generator().manual_seed(1)
    noise = torch.rand(len(leaders), width // 2, generator=generator) ** 8
    ties = torch.randint(0, 48, (len(leaders), width // 2 - 1), generator=generator) / 64
    powers = torch.ldexp(torch.ones_like(leaders).double(), leaders.frexp().exponent - 1).float()
    blocks = torch.cat([leaders, leaders * noise, powers * ties], 1)
    return blocks * (2 * torch.randint(0, 2, blocks.shape, generator=generator) - 1)


@each_source
@pytest.mark.parametrize("dtype", ["float8_e4m3fn", "float8_e5m2"])
@pytest.mark.parametrize("mode", ["floor", "rceil", "ceil", "even"])
def test_mxfp8_is_torchaos(mode, dtype, source):
    special = torch.randn(4, 32, generator=torch.Generator().manual_seed(2))
    special[0], special[1, 3], special[2, 4], special[3, 5] = 0, math.inf, -math.inf, math.nan
    x = torch.cat([hard_blocks(32, torch.arange(-149, 128)), special]).to(source)
    their_mode, their_dtype = mx_tensor.ScaleCalculationMode(mode), getattr(torch, dtype)
    scales, codes = mx_tensor.to_mx(x, their_dtype, 32, their_mode)
    ours = quantized(x, "mxfp8", dtype=getattr(ampkit, dtype), scale_mode=mode)
    assert ours.scales.dtype == ampkit.float8_e8m0fnu and ours.tensor_scale is None
    assert torch.equal(as_bytes(ours.scales), as_bytes(scales))
    is_number = ~codes.float().isnan()
    assert torch.equal(as_bytes(ours.codes)[is_number], as_bytes(codes)[is_number])
    assert torch.from_dlpack(ours.codes).float()[~is_number].isnan().all()
    assert_equal(
        ours.dequantize(), mx_tensor.to_dtype(codes, scales, their_dtype, 32, torch.float32)
    )


@each_source
@pytest.mark.parametrize("top", [-100, 0, 7, 126])
def test_nvfp4_is_torchaos(top, source):
    x = torch.cat([hard_blocks(16, torch.arange(top - 24, top + 1)), torch.zeros(2, 16)])
    x[-1, 0] = 1.3125 * 2.0 ** (top + 1)  # the tensor's scale is a power of two, so ties stay
    for each in (x.to(source), x[:-1].to(source)):
        scale = nvfp4_tensor.per_tensor_amax_to_scale(each.abs().max())
        theirs = nvfp4_tensor.NVFP4Tensor.to_nvfp4(each, per_tensor_scale=scale)
        ours = quantized(each, "nvfp4")
        assert ours.codes.dtype == ampkit.float4_e2m1fn_x2
        assert_equal(ours.tensor_scale, scale)
        assert torch.equal(as_bytes(ours.scales), as_bytes(theirs.scale))
        assert torch.equal(as_bytes(ours.codes), as_bytes(theirs.qdata))
        assert_equal(ours.dequantize(), theirs.dequantize(torch.float32))


@pytest.mark.parametrize("power_of_two", [False, True])
@pytest.mark.parametrize("block", [(1, 128), (128, 128), (128, 1)])
def test_each_float8_block_is_the_dynamic_cast_of_its_tile(block, power_of_two):
    torch.manual_seed(0)
    x = torch.randn(131, 260) * torch.randn(131, 260).exp()
    ours = quantized(x, "float8", block=block, round_scales_to_power_of_2=power_of_two)
    for row, strip in enumerate(x.split(block[0])):
        for col, tile in enumerate(strip.split(block[1], 1)):
            codes, scale = ampkit.float8.quantize(
                ampkit.from_dlpack(tile), round_scales_to_power_of_2=power_of_two
            )
            assert ours.scales[row, col].item() == scale.item()
            mine = as_bytes(ours.codes)[row * block[0] :, col * block[1] :]
            assert torch.equal(mine[: tile.shape[0], : tile.shape[1]], as_bytes(codes))


def in_blockwise_float8(x, block_rows):
    """Transformer Engine's rule, in PyTorch alone: 448 / amax, rounded down to a power of two."""

    def tile_rounded(tile):
        scale = 2.0 ** ((448 / tile.abs().max()).frexp().exponent.item() - 1)
        return (tile * scale).to(torch.float8_e4m3fn).double() / scale

    strips = (map(tile_rounded, strip.split(128, 1)) for strip in x.split(block_rows))
    return torch.cat([torch.cat(list(tiles), 1) for tiles in strips])


def test_the_blockwise_recipe_follows_its_published_rule():
    torch.manual_seed(0)
    # Values far below their block's largest are subnormal codes, which show a wrong block or scale.
    x, w, dy = (
        torch.randn(shape) * (4 * torch.randn(shape)).exp()
        for shape in [(141, 260), (135, 260), (141, 135)]
    )
    our_x, our_w = (ampkit.from_dlpack(each).requires_grad_() for each in (x, w))
    with ampkit.autocast("cpu", enabled=False, matmul="exact"):
        y = quant.linear(our_x, our_w, recipe="blockwise")
    y.backward(ampkit.from_dlpack(dy))
    for ours, left, right, right_rows in [
        (y.detach(), x, w, 128),
        (our_x.grad, dy, w.T, 128),
        (our_w.grad, dy.T, x.T, 1),
    ]:
        a, b = in_blockwise_float8(left, 1), in_blockwise_float8(right, right_rows).T
        bound = sum_error_bound(len(b) + 1) * (a.abs() @ b.abs())
        assert ((torch.from_dlpack(ours) - a @ b).abs() <= bound).all()


@each_format
@pytest.mark.parametrize("shape", [(), (1,), (37,), (0, 5), (5, 0), (2, 3, 33), (130, 17)])
def test_any_shape_is_as_if_padded_with_zeros(name, block, shape):
    torch.manual_seed(0)
    x = torch.randn(shape)
    rows, cols = math.prod(shape[:-1]), math.prod(shape[-1:])
    padded = torch.zeros(256, 128)
    padded[:rows, :cols] = x.reshape(rows, cols)
    expected = torch.from_dlpack(quantized(padded, name, block=block).dequantize())
    assert_equal(
        quantized(x, name, block=block).dequantize(), expected[:rows, :cols].reshape(shape)
    )


@each_format
def test_zeros_stay_and_inf_and_nan_come_back(name, block):
    assert_equal(quantized(torch.zeros(3, 40), name, block=block).dequantize(), torch.zeros(3, 40))
    for nonfinite in (math.inf, -math.inf, math.nan):
        x = torch.ones(3, 40)
        x[1, 35] = nonfinite
        assert not math.isfinite(quantized(x, name, block=block).dequantize()[1, 35].item())


@each_format
@pytest.mark.parametrize("size", [1e-45, 1e-38, 1e-34, 3e38])
def test_both_ends_of_the_range_stay_finite(name, block, size):
    x = torch.linspace(-1, 1, 65) * size
    back = torch.from_dlpack(quantized(x, name, block=block).dequantize()).double()
    assert ((back - x).abs() <= (size / 5 if size > 1 else 2 * size)).all()


def test_the_parts_survive_a_file(tmp_path):
    for name in ("mxfp8", "nvfp4"):
        value = quant.quantize(ampkit.randn(4, 33), name)
        ampkit.safetensors.save_file({"c": value.codes, "s": value.scales}, tmp_path / name)
        read = ampkit.safetensors.load_file(tmp_path / name)
        again = dataclasses.replace(value, codes=read["c"], scales=read["s"])
        assert_equal(
            again.dequantize(ampkit.bfloat16), torch.from_dlpack(value.dequantize()).bfloat16()
        )


@pytest.mark.parametrize(
    ("name", "options", "complaint"),
    [
        ("mxfp4", {}, "is no format; there are float8, mxfp8, nvfp4 and int8"),
        ("nvfp4", {"dtype": ampkit.float8_e5m2}, "nvfp4 has no codes of float8_e5m2"),
        ("nvfp4", {"scale_mode": "floor"}, "nvfp4 has no scale modes"),
        ("mxfp8", {"scale_mode": "up"}, "scale_mode must be one of"),
        ("mxfp8", {"round_scales_to_power_of_2": True}, "only float8's scales"),
        ("float8", {"block": (1, -2)}, "each side must be positive"),
    ],
)
def test_an_option_that_the_format_lacks_is_named(name, options, complaint):
    with pytest.raises((ValueError, RuntimeError, TypeError), match=complaint):
        quant.quantize(ampkit.randn(2, 32), name, **options)


def test_parts_that_do_not_fit_are_named():
    value = quant.quantize(ampkit.randn(4, 32), "nvfp4")
    for change, complaint in [
        ({"cols": 64}, r"the codes must have shape \[4, 32\]"),
        ({"cols": -1}, "dequantize"),
        ({"block": (1, 8)}, r"the scales must have shape \[4, 4\]"),
        ({"scales": value.scales.float()}, "the scales must be float8_e4m3fn"),
        ({"tensor_scale": None}, "the tensor's scale"),
        ({"format": "mxfp8"}, "mxfp8 has no codes of"),
    ]:
        with pytest.raises((ValueError, RuntimeError, TypeError), match=complaint):
            dataclasses.replace(value, **change).dequantize()
