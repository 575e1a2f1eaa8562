"""Overrides, policies by name, and the autocast state as a value."""

import contextlib
import copy
from concurrent.futures import ThreadPoolExecutor

import ampkit
import pytest
from ampkit import amp, nn
from ampkit.nn import functional as F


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


def call_by_name(name):
    """Its result for bfloat16 matrices, or None if they are not what it takes."""
    function = getattr(F, name, None) or getattr(ampkit.Tensor, name)
    x, labels = ampkit.ones(2, 2).bfloat16(), ampkit.tensor([0, 1])
    for arguments in [(x,), (x, x), (x, labels), (x, 1), (x, [2])]:
        with contextlib.suppress(Exception):
            result = function(*arguments)
            if isinstance(result, ampkit.Tensor) and result.is_floating_point():
                return result
    return None


@pytest.mark.filterwarnings("ignore:softmax without a dim")
def test_any_name_is_pinned_as_explained_or_refused():
    pinned = set()
    for name in {*F.__all__, *dir(ampkit.Tensor)}:
        try:
            pin = amp.override(name, "fp32")
        except ValueError:
            continue
        with ampkit.autocast("cpu"), pin:
            assert amp.explain(name, "cpu").dtype is ampkit.float32, name
            if (result := call_by_name(name)) is not None:
                assert result.dtype is ampkit.float32, name
                pinned.add(name)
    assert pinned >= {"mm", "matmul", "linear", "gelu", "sum", "norm", "var", "nll_loss"}
    with ampkit.autocast("cpu"), amp.override("gelu", "fp32"):
        assert F.gelu(ampkit.ones(1).bfloat16(), "tanh").dtype is ampkit.float32


@pytest.mark.parametrize("name", ["matmull", "addmm", "reshape"])
def test_a_name_that_would_pin_nothing_is_refused(name):
    with pytest.raises(ValueError, match=name):
        amp.override(name, "fp32")


def test_a_misspelt_name_is_not_explained():
    with pytest.raises(ValueError, match="matmull"):
        amp.explain("matmull", "cpu")


def test_a_function_with_no_policy_is_pinned():
    class Twice(ampkit.autograd.Function):
        forward = staticmethod(lambda ctx, x: x + x)

    for target in (Twice, "Twice"):
        with ampkit.autocast("cpu"), amp.override(target, "lower"):
            assert Twice.apply(ampkit.ones(1)).dtype is ampkit.bfloat16


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("cast", [None, ampkit.float32])
def test_custom_fwd_with_no_device_type_follows_any(device, cast):
    seen = []

    class Probe(ampkit.autograd.Function):
        @staticmethod
        @amp.custom_fwd(cast_inputs=cast)
        def forward(ctx, x):
            seen.append(ampkit.is_autocast_enabled(device))
            return x + x

        @staticmethod
        @amp.custom_bwd
        def backward(ctx, grad):
            seen.append(ampkit.is_autocast_enabled(device))
            return grad

    with ampkit.autocast(device):
        y = Probe.apply(ampkit.ones(1, device=device, requires_grad=True).half())
    y.backward()
    assert (y.dtype, seen) == (cast or ampkit.float16, [cast is None] * 2)
