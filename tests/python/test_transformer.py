"""What the parity table cannot show of softmax, the norms and attention."""

import ampkit
import numpy as np
import pytest
import torch
from ampkit.nn import functional as F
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


def test_attention_refuses_dropout_rather_than_ignore_it():
    x = ampkit.zeros(2, 3)
    with pytest.raises(NotImplementedError, match="dropout"):
        F.scaled_dot_product_attention(x, x, x, dropout_p=0.1)
