"""PyTorch's own samples of each op that the plug-in overrides, and its check of fake kernels."""

import warnings

import ampkit.torch
import pytest
import torch
from ampkit.torch import _onednn
from test_plugin_kernels import multiply_adds
from torch._subclasses import FakeTensorMode
from torch.utils._pytree import tree_map_only

LOW = torch.bfloat16
MATMULS = ["mm", "bmm", "addmm", "baddbmm", "addbmm", "matmul", "nn.functional.linear"]
CONVOLUTIONS = [f"nn.functional.conv{kind}{n}d" for kind in ("", "_transpose") for n in (1, 2, 3)]
OPS = [*MATMULS, "mv", "addmv", *CONVOLUTIONS, "nn.functional.scaled_dot_product_attention"]
GROWN_SIDE = 96

pytestmark = pytest.mark.filterwarnings("ignore:Using padding=.same.")


@pytest.fixture(scope="module")
def op_infos():
    with warnings.catch_warnings(action="ignore"), torch.backends.__allow_nonbracketed_mutation():
        from torch.testing._internal.common_methods_invocations import op_db
    return {each.name: each for each in op_db if not each.variant_test_name}


def arguments_of(sample, change):
    arguments, keywords = tree_map_only(
        torch.Tensor,
        lambda t: change(t.detach()).requires_grad_() if t.is_floating_point() else t,
        ((sample.input, *sample.args), sample.kwargs),
    )
    if "attn_mask" in keywords:
        keywords["attn_mask"] = tree_map_only(torch.Tensor, torch.detach, keywords["attn_mask"])
    return arguments, keywords


def both_passes(op, sample, change, autocast=False):
    """The result and its gradients."""
    arguments, keywords = arguments_of(sample, change)
    with torch.autocast("cpu", LOW, enabled=autocast):
        result = op(*arguments, **keywords)
    leaves = [each for each in arguments if torch.is_tensor(each) and each.requires_grad]
    seeded = torch.Generator().manual_seed(0)
    weights = torch.randint(1, 4, result.shape, generator=seeded).to(result.dtype)
    return result.detach(), *torch.autograd.grad(result, leaves, weights)


def assert_right(op, sample, autocast, grow=lambda t: t):
    """Each value is within a few roundings of the sum of its terms' magnitudes."""
    given = torch.float32 if autocast else LOW
    with ampkit.torch.enable(force=True):
        actual = both_passes(op, sample, lambda t: grow(t).to(given), autocast)
    exact = both_passes(op, sample, lambda t: grow(t).double())
    assert [(t.shape, t.dtype) for t in actual[1:]] == [(t.shape, given) for t in exact[1:]]
    if op.name.endswith("attention"):  # its weights sum to 1, and no term is known in advance
        largest = [t.abs().max() if t.numel() else 0 for t in exact]
        bounds = [4 * max(largest)] * len(exact)
    else:
        positive = sample.transform(lambda t: t)
        positive.kwargs = {
            name: abs(value) if name in ("alpha", "beta") else value
            for name, value in sample.kwargs.items()
        }
        bounds = both_passes(op, positive, lambda t: grow(t).double().abs())
    for ours, theirs, bound in zip(actual, exact, bounds, strict=True):
        assert ours.shape == theirs.shape
        assert ((ours - theirs).abs() <= 2 * torch.finfo(LOW).eps * bound).all(), sample


def samples_of(op):
    torch.manual_seed(0)
    samples = op.sample_inputs("cpu", LOW, set_seed=False)
    return [each for each in samples if not each.kwargs.get("dropout_p")]


@pytest.mark.parametrize("autocast", [False, True])
def test_every_sample(op_infos, autocast):
    for name in OPS:
        for sample in samples_of(op_infos[name]):
            assert_right(op_infos[name], sample, autocast)


@pytest.mark.parametrize("autocast", [False, True])
def test_matmul_samples_at_sizes_that_reach_the_fast_engine(op_infos, autocast):
    def grow(tensor):
        """Every side but those of 0 or 1, and of a batch of matrices, becomes the same size."""
        shape = [GROWN_SIDE if side > 1 else side for side in tensor.shape]
        shape[:-2] = tensor.shape[:-2]
        return torch.randn(shape, generator=torch.Generator().manual_seed(len(shape))).to(LOW)

    for name in MATMULS:
        before = multiply_adds()
        for sample in samples_of(op_infos[name]):
            assert_right(op_infos[name], sample, autocast, grow)
        assert multiply_adds() - before >= GROWN_SIDE**3


def test_every_wrong_sample_raises_its_error(op_infos):
    for op in (op_infos[name] for name in OPS if op_infos[name].error_inputs_func):
        for wrong in op.error_inputs("cpu", set_seed=False):
            arguments, keywords = arguments_of(wrong.sample_input, lambda t: t.to(LOW))
            with pytest.raises(Exception) as expected:
                op(*arguments, **keywords)
            with ampkit.torch.enable(force=True), pytest.raises(expected.type) as actual:
                op(*arguments, **keywords)
            assert str(actual.value) == str(expected.value)


def low(*shape):
    return torch.randn(shape).to(LOW)


aten = torch.ops.aten
FLASH = aten._scaled_dot_product_flash_attention_for_cpu.default


@pytest.mark.parametrize("turned", [False, True])
def test_real_kernels_agree_with_the_fake_ones(turned):
    def side(*shape):
        return low(*shape).mT.contiguous().mT if turned else low(*shape)

    heads = [low(2, 5, 3, 8).transpose(1, 2) if turned else low(2, 3, 5, 8) for _ in range(3)]
    out, logsumexp = FLASH(*heads)
    calls = {
        aten.mm.default: (side(3, 4), side(4, 5)),
        aten.mv.default: (side(3, 4), low(4)),
        aten.addmm.default: (side(3, 5), side(3, 4), side(4, 5)),
        aten._addmm_activation.default: (low(5), side(3, 4), side(4, 5)),
        aten.bmm.default: (side(2, 3, 4), side(2, 4, 5)),
        aten.baddbmm.default: (side(2, 3, 5), side(2, 3, 4), side(2, 4, 5)),
        aten.addbmm.default: (low(3, 5), side(2, 3, 4), side(2, 4, 5)),
        FLASH: tuple(heads),
        aten._scaled_dot_product_flash_attention_for_cpu_backward.default: (
            *(out.clone(), *heads, out, logsumexp),
            *(0.0, False),
        ),
    }
    with ampkit.torch.enable(force=True):
        for op, arguments in calls.items():
            ampkit.torch.report(reset=True)
            torch.library.opcheck(op, arguments, test_utils=("test_schema", "test_faketensor"))
            assert ampkit.torch.report().taken


def test_inductor_is_told_not_to_freeze_weights_in_onednns_form():
    query = torch.ops.mkldnn._is_mkldnn_bf16_supported
    own_answer = query()
    with ampkit.torch.enable(force=True):
        with FakeTensorMode():  # as when inductor asks
            assert not query()
        assert _onednn.supports(LOW) == own_answer
    assert query() == own_answer
