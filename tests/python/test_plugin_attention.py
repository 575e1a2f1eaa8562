"""PyTorch's attention under the plug-in, judged by PyTorch's own in float32."""

import ampkit.torch
import pytest
import torch
from torch.nn import functional as F


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(params=[torch.bfloat16, torch.float16], ids=str)
def dtype(request):
    return request.param


def attention(mask=None, **options):
    def attend(query, key, value):
        is_additive = mask is not None and mask.is_floating_point()
        alike = mask.to(query.dtype) if is_additive else mask
        return F.scaled_dot_product_attention(query, key, value, alike, **options)

    return attend


def padding_mask(batch):
    return (torch.arange(6) <= torch.arange(batch)[:, None] + 1).view(batch, 1, 1, 6)


def both_passes(function, *inputs):
    """The result, and the inputs' gradients."""
    leaves = [tensor.detach().requires_grad_() for tensor in inputs]
    result = function(*leaves)
    weights = torch.randint(-3, 4, result.shape, generator=torch.Generator().manual_seed(1))
    return result.detach(), *torch.autograd.grad(result, leaves, weights.to(result.dtype))


def assert_rounded(actual, expected, dtype):
    """Each of `actual` is its float32 `expected`, give or take a rounding or two to `dtype`."""
    for ours, theirs in zip(actual, expected, strict=True):
        assert ours.dtype == dtype
        assert (ours.float() - theirs).norm() <= torch.finfo(dtype).eps * theirs.norm()


HEADS = (5, 4, 6, 8)
CASES = {
    "no key seen": (attention(torch.ones(6, 6, dtype=torch.bool).tril(-1)), [HEADS] * 3),
    "plain": (attention(), [HEADS] * 3),
    "causal": (attention(is_causal=True, scale=0.2), [HEADS] * 3),
    "shared heads": (attention(enable_gqa=True), [HEADS, (5, 2, 7, 8), (5, 2, 7, 8)]),
    "mask by sample": (attention(padding_mask(5)), [HEADS] * 3),
    "shared mask": (attention(padding_mask(1)), [HEADS] * 3),
    "additive mask": (attention(torch.arange(36).view(6, 6) / 16), [HEADS] * 3),
}


@pytest.mark.parametrize("name", CASES)
def test_values_and_strides_are_pytorchs(name, dtype):
    function, shapes = CASES[name]
    inputs = [torch.randn(shape).to(dtype) for shape in shapes]
    expected = both_passes(function, *(tensor.float() for tensor in inputs))
    with ampkit.torch.enable(force=True):
        actual = both_passes(function, *inputs)
    assert_rounded(actual, expected, dtype)
    assert [t.stride() for t in actual] == [t.stride() for t in expected]
