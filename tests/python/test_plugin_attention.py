"""PyTorch's attention under the plug-in, compared with PyTorch's own in float32."""

import ampkit.torch
import pytest
import torch
from ampkit.torch._attention import Attention
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.checkpoint import checkpoint

pytestmark = pytest.mark.usefixtures("torch_seeded")


@pytest.fixture
def launches(monkeypatch):
    """Switches the plug-in on, and lists the passes that ampkit's kernel runs."""
    names = []
    for name in ("forward", "backward"):

        def noting(*arguments, name=name, run=getattr(Attention, name)):  # noqa: B008
            names.append(name)
            return run(*arguments)

        monkeypatch.setattr(Attention, name, noting)
    with ampkit.torch.enable(force=True):
        yield names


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
def test_values_and_strides_are_pytorchs(name, dtype, launches):
    function, shapes = CASES[name]
    inputs = [torch.randn(shape).to(dtype) for shape in shapes]
    expected = both_passes(function, *(tensor.float() for tensor in inputs))
    assert not launches
    actual = both_passes(function, *inputs)
    assert launches == ["forward", "backward"]
    assert_rounded(actual, expected, dtype)
    assert [t.stride() for t in actual] == [t.stride() for t in expected]
    for mode in (torch.no_grad, torch.inference_mode):
        launches.clear()
        with mode():
            torch.testing.assert_close(
                function(*inputs), actual[0], rtol=0, atol=0, check_stride=True
            )
        assert launches == ["forward"]


@pytest.mark.parametrize("turned", range(3), ids=["query", "key", "value"])
def test_a_strided_head_dim_gives_a_contiguous_result(turned, dtype, launches):
    """As from a convolution's channels. PyTorch composes these, and callers view its result."""
    inputs = [torch.randn(2, 6, 4, 8).to(dtype).transpose(1, 2) for _ in range(3)]
    inputs[turned] = inputs[turned].mT.contiguous().mT
    expected = F.scaled_dot_product_attention(*(tensor.float() for tensor in inputs))
    actual = F.scaled_dot_product_attention(*inputs)
    assert launches == ["forward"]
    assert_rounded([actual], [expected], dtype)
    assert actual.stride() == expected.stride()


@pytest.mark.parametrize("hidden", ["-inf", "lowest", "bool"])
def test_gradients_of_rows_that_are_wholly_masked(hidden, dtype, launches):
    """PyTorch's own fused kernel gets the finite mask wrong, so its composed one is the
    reference."""
    mask = torch.ones(6, 6, dtype=torch.bool).tril(-3)
    if hidden != "bool":
        mask = torch.where(mask, 0, -torch.inf if hidden == "-inf" else torch.finfo(dtype).min)
    inputs = [torch.randn(HEADS).to(dtype) for _ in range(3)]
    with sdpa_kernel(SDPBackend.MATH):
        expected = both_passes(attention(mask), *(tensor.float() for tensor in inputs))
    assert_rounded(both_passes(attention(mask), *inputs), expected, dtype)
    assert launches[-1] == "backward"


def low(*shape):
    return torch.randn(shape).bfloat16()


INVALID_CALLS = {
    "mask": lambda p: attention(low(3, 1, 5, 5), dropout_p=p)(*low(3, 4, 2, 5, 8)),
    "heads": lambda p: attention(dropout_p=p)(low(1, 4, 5, 8), *low(2, 1, 2, 5, 8)),
    "dtypes": lambda p: attention(dropout_p=p)(low(*HEADS), low(*HEADS), low(*HEADS).half()),
    "dropout": lambda p: attention(dropout_p=p + 2)(*low(3, *HEADS)),
}


@pytest.mark.parametrize("name", INVALID_CALLS)
@pytest.mark.parametrize("dropout", [0, 0.5])
def test_invalid_calls_raise_what_pytorch_raises(name, dropout):
    with pytest.raises(RuntimeError) as expected:
        INVALID_CALLS[name](dropout)
    with ampkit.torch.enable(force=True), pytest.raises(RuntimeError) as actual:
        INVALID_CALLS[name](dropout)
    assert str(actual.value) == str(expected.value)


def alike_seeded(function, *arguments):
    torch.manual_seed(2)
    return function(*arguments)


def by_the_formula(mask, dropout):
    """With the weights dropped that the kernel drops after the same seed."""
    zeros = torch.zeros(5, 4, 6, 6).bfloat16()
    one_hot = torch.eye(6).bfloat16().expand(zeros.shape)
    kept = alike_seeded(attention(dropout_p=dropout), zeros, zeros, one_hot) != 0
    # Four standard deviations.
    assert kept.float().mean() == pytest.approx(1 - dropout, abs=2 / kept.numel() ** 0.5)

    def attend(query, key, value):
        key, value = (t.repeat_interleave(4 // t.shape[1], 1) for t in (key, value))
        scores = (query @ key.mT / 8**0.5).masked_fill(~mask, -torch.inf)
        return (scores.softmax(-1) * kept / (1 - dropout)) @ value

    return attend


DROPOUT_CASES = {
    "causal": ({"is_causal": True}, torch.ones(6, 6, dtype=torch.bool).tril(), HEADS),
    "groups": ({"mask": padding_mask(5), "enable_gqa": True}, padding_mask(5), (5, 2, 6, 8)),
}


@pytest.mark.parametrize("name", DROPOUT_CASES)
def test_dropout_runs_fused_and_follows_pytorchs_seed(name, dtype, launches):
    options, mask, key_shape = DROPOUT_CASES[name]
    inputs = [torch.randn(shape).to(dtype) for shape in (HEADS, key_shape, key_shape)]
    function = attention(dropout_p=0.25, **options)
    actual = alike_seeded(both_passes, function, *inputs)
    assert launches == ["forward", "backward"]
    assert not function(*inputs).equal(actual[0])
    expected = both_passes(by_the_formula(mask, 0.25), *(tensor.float() for tensor in inputs))
    assert_rounded(actual, expected, dtype)


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing_drops_the_same_weights_again(reentrant, launches):
    def gradient(function):
        x = torch.randn(3, *HEADS, requires_grad=True)
        with torch.autocast("cpu"):
            function(*x).float().square().sum().backward()
        return x.grad

    function = attention(dropout_p=0.5)
    actual = alike_seeded(gradient, lambda *x: checkpoint(function, *x, use_reentrant=reentrant))
    assert launches == ["forward", "forward", "backward"]
    assert actual.equal(alike_seeded(gradient, function))


def test_dropout_keeps_its_second_derivative_and_batched_gradients(launches):
    def derivatives(function, x):
        x = x.detach().requires_grad_()
        result = function(x, x.flip(2), x.flip(3))
        ones = torch.ones(2, *result.shape, dtype=x.dtype)
        batched = torch.autograd.grad(result, x, ones, retain_graph=True, is_grads_batched=True)
        (first,) = torch.autograd.grad(result.sum(), x, create_graph=True)
        return *batched, first, *torch.autograd.grad(first.sum(), x)

    x = torch.randn(HEADS).half()
    actual = alike_seeded(derivatives, attention(dropout_p=0.25), x)
    assert launches
    formula = by_the_formula(torch.tensor(True), 0.25)
    assert_rounded(actual, derivatives(formula, x.float()), torch.float16)


def on_pytorchs_math_path(function, x):
    with sdpa_kernel(SDPBackend.MATH):
        return function(x)


OBSERVERS = {
    "math": on_pytorchs_math_path,
    "vmap": lambda function, x: torch.vmap(function, randomness="same")(x[None]),
    "grad": lambda function, x: torch.func.grad(lambda x: function(x).sum())(x),
    "compile": lambda function, x: torch.compile(function, backend="aot_eager")(x),
    "learned mask": lambda _, x: attention(low(6, 6).requires_grad_(), dropout_p=0.5)(x, x, x),
}


@pytest.mark.parametrize("name", OBSERVERS)
def test_dropout_is_left_to_pytorch_where_it_must_see_each_op(name, launches):
    def call():
        return OBSERVERS[name](lambda x: attention(dropout_p=0.5)(x, x, x), low(*HEADS))

    assert alike_seeded(call).isfinite().all()
    assert not launches
