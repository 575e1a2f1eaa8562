"""Overrides, policies by name, and the autocast state as a value."""

import copy
from concurrent.futures import ThreadPoolExecutor

import ampkit
import pytest
from ampkit import amp, nn


class Pair(nn.Module):
    def forward(self, a, b):
        self.explanation = amp.explain("matmul", "cpu")
        return a @ b


def test_a_module_with_several_inputs_is_pinned():
    pair, other, x = Pair(), Pair(), ampkit.ones(2)
    with ampkit.autocast("cpu"):
        with amp.override(pair, "fp32"):
            assert (pair(x, x).dtype, other(x, x).dtype) == (ampkit.float32, ampkit.bfloat16)
            assert pair.explanation == (
                "fp32",
                ampkit.float32,
                'an override pins the running module "Pair"',
            )
            assert copy.deepcopy(pair)(x, x).dtype is ampkit.bfloat16
            with pytest.raises(RuntimeError):
                pair(x, ampkit.ones(3))
            assert (x @ x).dtype is ampkit.bfloat16
        assert pair(x, x).dtype is ampkit.bfloat16


def test_an_op_is_pinned_by_a_decorator():
    @amp.override("matmul", "fp32")
    def positions(x):
        return x @ ampkit.ones(1, 1)

    with ampkit.autocast("cpu"):
        assert positions(ampkit.full((1, 1), 2047.0)).item() == 2047
    assert amp.explain("matmul", "cpu") == ("none", None, "autocast is off on cpu")
    with pytest.warns(UserWarning, match="matmull"), amp.override("matmull", "fp32"):
        pass
    with pytest.raises(ValueError, match="fp32"):
        amp.override("matmul", ampkit.float32)


def test_a_function_gets_a_policy_by_name():
    class Blend(ampkit.autograd.Function):
        forward = staticmethod(
            lambda ctx, a, b: (a.dtype, b.dtype, ampkit.is_autocast_enabled("cuda"))
        )

    a, b = ampkit.ones(1, device="cuda"), ampkit.ones(1, device="cuda").half()
    with ampkit.autocast("cuda"):
        assert Blend.apply(a, b) == (ampkit.float32, ampkit.float16, True)
        amp.register_policy(Blend, "promote", "cuda")
        assert Blend.apply(a, b) == (ampkit.float32, ampkit.float32, False)
        assert amp.explain(Blend, "cuda").policy == "promote"


def test_a_captured_state_goes_to_worker_threads():
    def dtypes(x):
        return (x @ x).dtype, (x + x).dtype

    with ampkit.autocast("cpu", ampkit.float16), amp.override("add", "lower"):
        state = amp.AutocastState()
    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(state(dtypes), [ampkit.ones(1)] * 8)) == {(ampkit.float16,) * 2}
        assert pool.submit(dtypes, ampkit.ones(1)).result() == (ampkit.float32,) * 2
