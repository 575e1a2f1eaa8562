"""The plug-in at autocast's level, compared with PyTorch's float32 and by its own autocast."""

import contextlib
import itertools

import ampkit.torch
import pytest
import torch
from test_plugin_kernels import LAYOUTS, assert_rounded, assert_same, integers, on_ampkit
from torch import nn
from torch.nn import functional as F
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import FlopCounterMode

FLOAT = torch.float32

pytestmark = pytest.mark.usefixtures("torch_seeded")


@contextlib.contextmanager
def mixed(dtype=torch.bfloat16):
    with ampkit.torch.enable(force=True), torch.autocast("cpu", dtype):
        ampkit.torch.report(reset=True)
        yield


def both_passes(function, inputs, dtype=None):
    leaves = [tensor.detach().requires_grad_() for tensor in inputs]
    with torch.autocast("cpu", dtype, enabled=dtype is not None):
        result = function(*leaves)
    weights = torch.randint(-2, 3, result.shape, generator=torch.Generator().manual_seed(1))
    return result.detach(), *torch.autograd.grad(result, leaves, weights.to(result.dtype))


CALLS = {
    "linear": (F.linear, [(2, 3, 4), (5, 4), (5,)]),
    "linear of a vector": (F.linear, [(4,), (5, 4), (5,)]),
    "linear of no rows": (F.linear, [(2, 0, 4), (5, 4), (5,)]),
    "linear with K of 0": (F.linear, [(2, 3, 0), (5, 0), (5,)]),
    "linear with one bias": (F.linear, [(2, 3, 2, 4), (5, 4), (1,)]),
    "mm": (torch.mm, [(3, 4), (4, 5)]),
    "bmm": (torch.bmm, [(2, 3, 4), (2, 4, 5)]),
    "addmm": (lambda *t: torch.addmm(*t, alpha=2, beta=-3), [(5,), (3, 4), (4, 5)]),
    "addmm of a column": (torch.addmm, [(3, 1), (3, 4), (4, 5)]),
    "baddbmm": (lambda *t: torch.baddbmm(*t, alpha=-1), [(3, 5), (2, 3, 4), (2, 4, 5)]),
    "einsum": (lambda *t: torch.einsum("bik,bjk->bij", *t), [(2, 3, 4), (2, 5, 4)]),
} | {
    f"matmul {a} {b}": (torch.matmul, [a, b])
    for a, b in itertools.product(
        [(4,), (3, 4), (2, 3, 4), (3, 1, 3, 4), (3, 2, 1, 4)], [(4,), (4, 5), (2, 4, 5), (1, 4, 1)]
    )
}


@pytest.mark.parametrize("name", CALLS)
def test_results_are_autocasts_and_gradients_are_float32s(name, dtype):
    """Small integers make every sum exact."""
    function, shapes = CALLS[name]
    layouts = [LAYOUTS[each] for each in ("dense", "reversed axes", "gaps")]
    for layout, position in itertools.product(layouts, range(len(shapes))):
        inputs = [integers(*shape, dtype=FLOAT) for shape in shapes]
        inputs[position] = layout(inputs[position])
        stock, exact = both_passes(function, inputs, dtype), both_passes(function, inputs)
        with ampkit.torch.enable(force=True):
            ampkit.torch.report(reset=True)
            result, *gradients = both_passes(function, inputs, dtype)
            with torch.inference_mode(), torch.autocast("cpu", dtype):
                assert function(*inputs).equal(result)
        assert not ampkit.torch.report().left
        torch.testing.assert_close(result, stock[0], rtol=0, atol=0)
        assert result.is_contiguous() == stock[0].is_contiguous()
        torch.testing.assert_close(gradients, exact[1:], rtol=0, atol=0)


@pytest.mark.parametrize("name", ["linear", "addmm", "bmm"])
def test_sizes_that_reach_the_fast_engine(name, dtype):
    function, shapes = CALLS[name]
    inputs = [torch.randn([n * 32 if n > 2 else n for n in shape]) for shape in shapes]
    actual = on_ampkit(both_passes, function, inputs, dtype)
    for ours, exact in zip(actual, both_passes(function, inputs), strict=True):
        assert (ours - exact).norm() <= torch.finfo(dtype).eps * exact.norm()


def fused_step(weight):
    weight.grad = -weight.detach().clone()
    torch.optim.SGD([weight], 1, fused=True).step()


DOUBLINGS = {
    "in place": lambda weight: weight.detach().mul_(2),
    "through data": lambda weight: weight.data.mul_(2),
    "through NumPy": lambda weight: weight.detach().numpy().__imul__(2),
    "fused optimizer": fused_step,
}
USES = {
    "linear": lambda x, weight: F.linear(x, weight.flatten(1)),
    "conv1d": lambda x, weight: F.conv1d(x[None], weight),
    "transposed convolution": lambda x, weight: F.conv_transpose1d(x[None], weight),
    "addbmm": lambda x, weight: torch.addbmm(x, x[None], weight, beta=0),
}


@pytest.mark.parametrize(("doubling", "use"), list(itertools.product(DOUBLINGS, USES)))
def test_a_weight_that_changes_inside_a_region_is_seen(doubling, use):
    x, weight = torch.ones(1, 1), nn.Parameter(torch.ones(1, 1, 1))
    with mixed():
        assert USES[use](x, weight).item() == 1
        DOUBLINGS[doubling](weight)
        assert USES[use](x, weight).item() == 2


def test_a_reused_weights_gradients_are_summed_in_float32():
    weight, x, uses = nn.Parameter(torch.ones(1, 1)), torch.ones(1, 1), 301
    with mixed():
        sum(F.linear(x, weight).float() for _ in range(uses)).backward()
    assert weight.grad.item() == uses  # bfloat16 stops counting at 256


@pytest.mark.parametrize("frozen", [False, True])
def test_backward_keeps_the_weight_itself_and_a_16_bit_input(frozen):
    layer, saved = nn.Linear(8, 8).requires_grad_(not frozen), []
    x = torch.randn(4, 8, requires_grad=True) * 1
    hooks = torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t) or t, lambda t: t)
    with mixed(), hooks:
        layer(x)
    *inputs, weight = saved
    assert weight is layer.weight
    assert [each.dtype for each in inputs] == ([] if frozen else [torch.bfloat16])


def test_an_input_may_change_after_the_call_as_under_pytorchs_autocast():
    layer, x = nn.Linear(4, 4), torch.ones(2, 4)
    with mixed():
        x += layer(x).relu_()
    x.sum().backward()
    assert set(layer.weight.grad.unique().tolist()) <= {0, 2}


def dropping_attention(query, other):
    return F.scaled_dot_product_attention(query, other, other, other[0, 0, :, :4], dropout_p=0.5)


# Each with the dtype of its operands, of which only the first is trained.
COPYING_OPS = {
    "linear": (FLOAT, lambda x, bank: F.linear(x, bank[0, 0])),
    "conv2d": (FLOAT, F.conv2d),
    "mask": (FLOAT, lambda x, mask: F.scaled_dot_product_attention(x, x, x, mask[..., :4]) * 1),
    "dropout": (torch.bfloat16, dropping_attention),
    "rnn": (FLOAT, lambda x, data: nn.RNN(8, 8)(data[0])[0] * x),
}


@pytest.mark.parametrize("name", COPYING_OPS)
@pytest.mark.parametrize("other_is", ["changed", "an inference tensor"])
def test_backward_needs_nothing_that_pytorch_would_have_copied(name, other_is):
    dtype, function = COPYING_OPS[name]

    def gradient(other_is):
        torch.manual_seed(0)
        x = torch.randn(1, 2, 4, 8, dtype=dtype, requires_grad=True)
        with torch.inference_mode(other_is == "an inference tensor"):
            other = torch.randn(1, 2, 4, 8, dtype=dtype)
        with mixed():
            y = function(x, other)
        if other_is == "changed":
            other.zero_()
            y += 1
        return torch.autograd.grad(y.sum(), x)[0]

    assert_same(gradient(other_is), gradient("left alone"))


def test_a_weights_gradient_has_its_order_and_is_skipped_when_unwanted():
    weight, x = nn.Parameter(torch.ones(6, 4)), torch.ones(3, 4, requires_grad=True)
    with mixed():
        y = (x @ weight.T).sum()
        (gradient,) = torch.autograd.grad(y, weight, retain_graph=True)
        torch.autograd.grad(y, x)
    assert gradient.is_contiguous()
    assert ampkit.torch.report().multiply_adds == 3 * (3 * 4 * 6)


def test_operands_at_odd_addresses():
    def odd(tensor):
        memory = bytearray(b"\0" + tensor.numpy().tobytes())
        return torch.frombuffer(memory, dtype=FLOAT, offset=1).view(tensor.shape)

    function, shapes = CALLS["linear"]
    inputs = [integers(*shape, dtype=FLOAT) for shape in shapes]
    actual = on_ampkit(both_passes, function, list(map(odd, inputs)), torch.float16)
    assert_same([each.float() for each in actual], list(both_passes(function, inputs)))


def second_derivative(x, weight):
    (first,) = torch.autograd.grad(F.linear(x, weight).square().sum(), x, create_graph=True)
    return torch.autograd.grad(first.sum(), (x, weight))


def forward_mode(x, weight):
    with torch.autograd.forward_ad.dual_level():
        y = F.linear(torch.autograd.forward_ad.make_dual(x, x.detach()), weight)
        return torch.autograd.forward_ad.unpack_dual(y).tangent


def counted(x, weight):
    with FlopCounterMode(display=False) as counter:
        F.linear(x, weight)
    return torch.tensor(counter.get_total_flops())


OBSERVERS = {
    "second derivative": second_derivative,
    "forward mode": forward_mode,
    "batched gradients": lambda x, w: torch.autograd.grad(
        F.linear(x, w), (x, w), torch.ones(3, 2, 3, 2), is_grads_batched=True
    ),
    "vmap": lambda x, w: torch.vmap(lambda row: F.linear(row, w))(x),
    "jacobian": lambda x, w: torch.func.jacrev(F.linear, 1)(x, w),
    "dispatch mode": counted,
    "trace": lambda x, w: torch.jit.trace(F.linear, (x, w), check_trace=False)(-x, w),
    "compile": lambda x, w: torch.compile(lambda *t: F.linear(*t), backend="aot_eager")(x, w),
    "sparse": lambda x, w: torch.mm(x[0].detach().to_sparse(), w.T),
    "negated lazily": lambda x, w: F.linear(torch._neg_view(x), w),
}


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize("name", OBSERVERS)
def test_what_must_see_each_op_still_does(name):
    inputs = [torch.randint(-1, 2, shape).float().requires_grad_() for shape in [(2, 3, 4), (2, 4)]]
    expected = tree_leaves(OBSERVERS[name](*inputs))
    with mixed():
        actual = tree_leaves(OBSERVERS[name](*inputs))
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, check_dtype=False)


ones = torch.ones
INVALID_CALLS = {
    "depths": lambda: F.linear(ones(2, 3), ones(4, 5)),
    "bias": lambda: F.linear(ones(2, 3), ones(4, 3), ones(3)),
    "scalar": lambda: F.linear(ones(()), ones(4, 1)),
    "integers": lambda: F.linear(ones(2, 3).long(), ones(4, 3)),
    "float64": lambda: F.linear(ones(2, 3), ones(4, 3).double()),
    "float64 bias": lambda: F.linear(ones(2, 3), ones(4, 3), ones(4).double()),
    "with gradients": lambda: ones(2, 3, requires_grad=True) @ ones(4, 5),
    "vectors": lambda: ones(3) @ ones(4),
    "batches": lambda: ones(2, 3, 3) @ ones(3, 3, 3),
    "batch to mm": lambda: ones(2, 2, 2).mm(ones(2, 2)),
    "broadcast in bmm": lambda: ones(2, 3, 3).bmm(ones(1, 3, 3)),
    "addend": lambda: ones(3).addmm(ones(2, 2), ones(2, 2)),
    "attention": lambda: F.scaled_dot_product_attention(ones(1, 1, 2, 4), *[ones(1, 1, 2, 3)] * 2),
}


@pytest.mark.parametrize("name", INVALID_CALLS)
def test_invalid_calls_raise_what_pytorch_raises(name):
    with pytest.raises(RuntimeError) as expected, torch.autocast("cpu"):
        INVALID_CALLS[name]()
    with pytest.raises(RuntimeError) as actual, mixed():
        INVALID_CALLS[name]()
    assert str(actual.value) == str(expected.value)


@pytest.mark.parametrize("use_gelu", [False, True])
def test_addmm_with_an_activation(use_gelu, dtype):
    def call(*operands):
        return torch._addmm_activation(*operands, alpha=0.25, use_gelu=use_gelu)

    inputs = [integers(*shape, dtype=FLOAT) for shape in CALLS["addmm"][1]]
    assert_rounded(on_ampkit(call, *(t.to(dtype) for t in inputs)), call(*inputs), dtype)
    assert_rounded(on_ampkit(torch.autocast("cpu", dtype)(call), *inputs), call(*inputs), dtype)


def tensors_of(results):
    output, state = results
    return [output.data if isinstance(output, PackedSequence) else output, *tree_leaves(state)]


RECURRENT = {
    "LSTM": lambda: nn.LSTM(6, 8, 2, bidirectional=True),
    "projected LSTM": lambda: nn.LSTM(6, 8, proj_size=4),
    "GRU": lambda: nn.GRU(6, 8),
    "RNN": lambda: nn.RNN(6, 8),
    "ReLU RNN": lambda: nn.RNN(6, 8, nonlinearity="relu"),
}


@pytest.mark.filterwarnings("ignore:LSTM with projections")
@pytest.mark.parametrize("name", RECURRENT)
@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("given", [FLOAT, torch.bfloat16], ids=str)
def test_recurrent_layers_round_float32s_results_once(name, packed, given):
    def run(x):
        return tensors_of(layer(pack_padded_sequence(x, [5, 3, 2]) if packed else x))

    layer, x = RECURRENT[name](), torch.randn(5, 3, 6).bfloat16().to(given)
    with mixed():
        actual = run(x)
    is_one_op = name == "LSTM" and not packed  # which raises on some CPUs
    with torch.autocast("cpu"):
        dtypes = [torch.bfloat16] * 3 if is_one_op else [each.dtype for each in run(x)]
    expected = [each.to(dtype) for each, dtype in zip(run(x.float()), dtypes, strict=True)]
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)
    actual[0].sum().backward()
    assert layer.weight_ih_l0.grad.dtype == FLOAT


PADDING = torch.arange(6) >= torch.tensor([[4], [6]])
MASKS = {
    "none": (None, None),
    "padding": (None, PADDING),
    "padding in front": (None, PADDING.flip(1)),
    "causal": (torch.ones(6, 6, dtype=torch.bool).triu(1), None),
    "both": (torch.ones(6, 6, dtype=torch.bool).triu(1), PADDING),
}
ROUNDINGS = 16  # in two layers; independent errors add up as the root of their number


@pytest.mark.filterwarnings("ignore:The PyTorch API of nested", "ignore:enable_nested_tensor")
@pytest.mark.parametrize("masks", MASKS)
@pytest.mark.parametrize("options", [{}, {"norm_first": True, "activation": "gelu"}], ids=str)
@torch.no_grad()
def test_the_encoders_fast_path(masks, options, dtype):
    layer = nn.TransformerEncoderLayer(32, 4, 64, batch_first=True, **options)
    encoder, x = nn.TransformerEncoder(layer, 2).eval(), torch.randn(2, 6, 32)
    with mixed(dtype):
        actual = encoder(x, *MASKS[masks])
    report = ampkit.torch.report()
    assert report.taken["_transformer_encoder_layer_fwd"] == 2 and not report.left
    expected = encoder(x, *MASKS[masks])
    assert actual.dtype == dtype
    assert (actual - expected).norm() <= ROUNDINGS**0.5 * torch.finfo(dtype).eps * expected.norm()


@pytest.mark.parametrize("masks", MASKS)
@torch.no_grad()
def test_the_fast_path_of_multi_head_attention(masks):
    def attend():
        return layer(x, x, x, padding, need_weights=False, attn_mask=mask)

    layer, x = nn.MultiheadAttention(32, 4, batch_first=True).eval(), torch.randn(2, 6, 32)
    mask, padding = MASKS[masks]
    with mixed():
        actual, weights = attend()
    assert ampkit.torch.report().taken["_native_multi_head_attention"] == 1 and weights is None
    assert_rounded(actual, attend()[0], torch.bfloat16)


def test_the_report_tells_what_ran_where_and_why():
    with mixed():
        ones(2, 64) @ ones(64, 64)
        ones(2, 2).double() @ ones(2, 2).double()
    report = ampkit.torch.report(reset=True)
    assert (report.engines, report.multiply_adds) == ({"thin": 1}, 2 * 64 * 64)
    assert report.taken == {"matmul": 1}
    assert report.left["matmul", "autocast does not lower its dtype"] == 1
    assert "100.0%  thin" in str(report) and "1  mm: it is not in 16 bits" in str(report)
    assert "Nothing has run" in str(ampkit.torch.report())
