"""What the parity table cannot show of softmax, the norms and attention."""

import ampkit
import numpy as np
import pytest
import torch
from ampkit.nn import functional as F
from ampkit.nn.attention.bias import CausalBias, causal_lower_right, causal_upper_left
from ampkit.utils.checkpoint import checkpoint
from support import dtype_name, values

LAYERS = {
    "LayerNorm": lambda t: t.nn.LayerNorm(4),
    "LayerNorm without bias": lambda t: t.nn.LayerNorm((3, 4), 0.5, bias=False),
    "LayerNorm without parameters": lambda t: t.nn.LayerNorm([4], elementwise_affine=False),
    "RMSNorm": lambda t: t.nn.RMSNorm(4),
    "RMSNorm without parameters": lambda t: t.nn.RMSNorm((3, 4), 0.5, False),
    "Softmax": lambda t: t.nn.Softmax(dim=1),
}


@pytest.mark.filterwarnings("ignore:Mismatch dtype")
@pytest.mark.parametrize("make", LAYERS.values(), ids=LAYERS)
def test_float32_layers_are_pytorchs_on_bfloat16_input(make):
    ours, theirs = make(ampkit), make(torch)
    assert repr(ours) == repr(theirs)
    assert list(ours.state_dict()) == list(theirs.state_dict())
    x = np.random.default_rng(0).normal(size=(2, 3, 4)) * 1e-3  # small, so that eps matters
    y, expected = ours(ampkit.tensor(x).bfloat16()), theirs(torch.tensor(x).bfloat16())
    assert dtype_name(y.dtype) == dtype_name(expected.dtype)
    np.testing.assert_allclose(values(y), values(expected), rtol=2**-7)


@pytest.mark.parametrize("shape", [(3,), (2, 3), (2, 3, 4), (2, 3, 4, 5)])
def test_softmax_without_a_dim_warns_and_picks_pytorchs(shape):
    with pytest.warns(UserWarning, match="dim"):
        ours = F.softmax(ampkit.zeros(shape))
    with pytest.warns(UserWarning, match="dim"):
        theirs = torch.nn.functional.softmax(torch.zeros(shape))
    np.testing.assert_allclose(values(ours), values(theirs), rtol=1e-6)


def test_attention_dropout_zeroes_some_weights_and_scales_up_the_rest():
    ampkit.manual_seed(0)
    q, k = ampkit.randn(2, 40, 8).requires_grad_(), ampkit.randn(2, 40, 8)
    v = ampkit.tensor(np.eye(40, dtype=np.float32))  # so that the result is the weights
    seen = ampkit.rand(40, 40) < 0.5
    seen[3] = False
    whole = values(F.scaled_dot_product_attention(q, k, v, seen, is_causal=True))
    result = F.scaled_dot_product_attention(q, k, v, seen, 0.25, is_causal=True)
    kept = values(result) != 0
    np.testing.assert_allclose(values(result), whole * kept / 0.75, atol=1e-6)
    assert kept.sum() / (whole != 0).sum() == pytest.approx(0.75, abs=0.05)
    result.sum().backward()
    assert np.isfinite(values(q.grad)).all()
    with pytest.raises(ValueError, match="dropout"):
        F.scaled_dot_product_attention(q, k, v, dropout_p=1.5)


def with_dropout(x):
    heads = x.transpose(1, 2) * 2
    shared = heads.narrow(1, 0, 2)
    bias = causal_lower_right(20, 20)
    return F.scaled_dot_product_attention(heads, shared, shared, bias, 0.5, enable_gqa=True)


def seeded_steps(function):
    """The results and gradients of three calls in a row."""
    ampkit.manual_seed(0)
    x, found = ampkit.randn(2, 20, 4, 8).requires_grad_(), []
    for _ in range(3):
        with ampkit.autocast("cpu"):
            result = function(x)
        found += [result, *ampkit.autograd.grad(result.float().sum(), x)]
    return [values(tensor) for tensor in found]


def test_attention_dropout_is_drawn_anew_and_alike_in_graphs_and_checkpoints():
    expected = seeded_steps(with_dropout)
    assert (expected[0] != expected[2]).any()
    compiled = ampkit.compile(with_dropout, fullgraph=True)
    for function in (compiled, lambda x: checkpoint(with_dropout, x, use_reentrant=False)):
        np.testing.assert_equal(seeded_steps(function), expected)
    assert [trace.replays for trace in compiled.traces] == [2]


def test_attention_with_dropout_obeys_an_override():
    x = ampkit.randn(2, 20, 4, 8)
    ampkit.manual_seed(0)
    expected = with_dropout(x)
    ampkit.manual_seed(0)
    with ampkit.autocast("cpu"), ampkit.amp.override("scaled_dot_product_attention", "fp32"):
        np.testing.assert_array_equal(values(with_dropout(x)), values(expected))


def test_a_causal_bias_must_fit_the_call():
    q, k = ampkit.randn(3, 4), ampkit.randn(5, 4)
    np.testing.assert_array_equal(
        values(F.scaled_dot_product_attention(q, k, k, causal_upper_left(3, 5))),
        values(F.scaled_dot_product_attention(q, k, k, is_causal=True)),
    )
    with pytest.raises(ValueError, match="3 queries and 4 keys"):
        F.scaled_dot_product_attention(q, k, k, causal_lower_right(3, 4))
    with pytest.raises(ValueError, match="is_causal"):
        F.scaled_dot_product_attention(q, k, k, causal_lower_right(3, 5), is_causal=True)
    with pytest.raises(TypeError, match="CausalVariant"):
        CausalBias(2, 3, 5)
