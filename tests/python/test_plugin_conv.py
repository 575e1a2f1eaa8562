"""The plug-in's convolutions, compared with PyTorch's float32 and by its own 16-bit kernels."""

import itertools
from functools import partial

import ampkit.torch
import pytest
import torch
from ampkit.torch import _conv_kernels
from test_plugin_kernels import LAYOUTS, assert_same, integers, multiply_adds, on_ampkit
from test_plugin_opinfo import assert_right, op_infos, samples_of  # noqa: F401 (a fixture)
from torch import nn
from torch.nn import functional as F
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import FlopCounterMode

FLOAT, LOW = torch.float32, torch.bfloat16
aten = torch.ops.aten

pytestmark = [
    pytest.mark.usefixtures("torch_seeded"),
    pytest.mark.filterwarnings("ignore:Using padding=.same."),
]


@pytest.fixture
def small_slices(monkeypatch):
    """Has small batches cut into several slices, of unequal length."""
    monkeypatch.setattr(
        _conv_kernels, "_slices", lambda x, *_: [slice(i, i + 2) for i in range(0, len(x), 2)]
    )


def both_passes(function, inputs, autocast=None):
    leaves = [tensor.detach().requires_grad_() for tensor in inputs]
    with torch.autocast("cpu", autocast, enabled=autocast is not None):
        result = function(*leaves)
    weights = torch.randint(-3, 4, result.shape, generator=torch.Generator().manual_seed(1))
    return result.detach(), *torch.autograd.grad(result, leaves, weights.to(result.dtype))


def channels_last(tensor):
    return tensor.movedim(1, -1).contiguous().movedim(-1, 1) if tensor.ndim > 2 else tensor


IMAGES, FILTERS = (3, 4, 8, 7), (6, 4, 3, 2)
ON_AMPKIT = {
    "1-D": (partial(F.conv1d, stride=2, padding=1), [(3, 4, 9), (6, 4, 3), (6,)]),
    "1-D, same": (partial(F.conv1d, padding="same"), [(3, 4, 9), (6, 4, 4), (6,)]),
    "1-D depthwise": (partial(F.conv1d, groups=33, padding=3), [(2, 33, 9), (33, 1, 4), (33,)]),
    "strided": (partial(F.conv2d, stride=(2, 3), padding=1), [IMAGES, FILTERS, (6,)]),
    "same": (partial(F.conv2d, padding="same", dilation=(2, 1)), [IMAGES, FILTERS, (6,)]),
    "valid": (partial(F.conv2d, padding="valid"), [IMAGES, FILTERS]),
    "unbatched": (F.conv2d, [IMAGES[1:], FILTERS, (6,)]),
    "grouped": (partial(F.conv2d, groups=2, dilation=2), [IMAGES, (6, 2, 3, 3), (6,)]),
    "depthwise": (partial(F.conv2d, groups=32, stride=2), [(2, 32, 6, 7), (32, 1, 3, 3)]),
    "1x1": (F.conv2d, [IMAGES, (6, 4, 1, 1), (6,)]),
    "strided 1x1": (partial(F.conv2d, stride=2), [IMAGES, (6, 4, 1, 1)]),
    "one channel": (F.conv2d, [(2, 1, 7, 5), (8, 1, 1, 1), (8,)]),
    "one pixel": (F.conv2d, [(2, 4, 1, 1), (6, 4, 1, 1), (6,)]),
}
IN_FLOAT32 = {
    "narrow depthwise": (partial(F.conv2d, groups=4), [IMAGES, (4, 1, 3, 3), (4,)]),
    "transposed 1-D": (partial(F.conv_transpose1d, groups=2), [(3, 4, 5), (4, 3, 3), (6,)]),
    "transposed": (
        partial(F.conv_transpose2d, stride=2, padding=1, output_padding=1),
        [IMAGES, (4, 6, 3, 3), (6,)],
    ),
    "3-D": (F.conv3d, [(3, 2, 4, 4, 4), (3, 2, 2, 2, 2), (3,)]),
}
CALLS = ON_AMPKIT | IN_FLOAT32


def order_in_memory(tensor):
    return [stride for side, stride in zip(tensor.shape, tensor.stride(), strict=True) if side > 1]


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("autocast", [False, True])
def test_results_have_pytorchs_form_and_float32s_values(name, autocast, dtype, small_slices):
    """Small integers make every sum exact."""
    function, shapes = CALLS[name]
    given, region = (FLOAT, dtype) if autocast else (dtype, None)
    layouts = [(LAYOUTS["dense"], 0), *itertools.product([channels_last, LAYOUTS["gaps"]], [0, 1])]
    for layout, position in [*layouts, (LAYOUTS["gaps"], -1)]:
        inputs = [integers(*shape, dtype=given) for shape in shapes]
        inputs[position] = layout(inputs[position])
        with torch.autocast("cpu", dtype):
            stock = function(*inputs)
        exact = both_passes(function, [tensor.float() for tensor in inputs])
        with ampkit.torch.enable(force=True):
            ampkit.torch.report(reset=True)
            before = multiply_adds()
            actual = both_passes(function, inputs, region)
            assert (multiply_adds() > before) == (name in ON_AMPKIT)
            assert {reason for _, reason in ampkit.torch.report().left} <= {"it is not in 16 bits"}
            with torch.inference_mode(), torch.autocast("cpu", dtype, enabled=autocast):
                assert_same(function(*inputs), actual[0])
        assert order_in_memory(actual[0]) == order_in_memory(stock)
        rounded = [exact[0].to(dtype), exact[1].to(dtype).to(given)]
        expected = [*rounded, *(each.to(given) for each in exact[2:])]
        torch.testing.assert_close(list(actual), expected, rtol=0, atol=0)


LARGE = {
    "3x3": (partial(F.conv2d, padding=1), [(3, 64, 12, 13), (80, 64, 3, 3), (80,)]),
    "strided": (partial(F.conv2d, stride=2), [(2, 96, 21, 21), (96, 96, 3, 3)]),
    "1x1": (F.conv2d, [(2, 96, 12, 13), (80, 96, 1, 1), (80,)]),
    "1-D": (partial(F.conv1d, padding=1), [(1, 96, 600), (192, 96, 3), (192,)]),
}


@pytest.mark.parametrize("name", LARGE)
@pytest.mark.parametrize("layout", [LAYOUTS["dense"], channels_last], ids=["first", "last"])
def test_sizes_that_reach_the_fast_engine(name, layout, dtype):
    function, shapes = LARGE[name]
    inputs = [layout(torch.randn(shape)).to(dtype).float() for shape in shapes]
    inputs[0].relu_()
    before = multiply_adds("fast", "library")
    actual = on_ampkit(both_passes, function, inputs, dtype)
    assert multiply_adds("fast", "library") > before or not torch.cpu._is_avx2_supported()
    # The fast mode's limit for a row, and one rounding.
    limit = 2e-3 + torch.finfo(dtype).eps / 2
    for ours, exact in zip(actual, both_passes(function, inputs), strict=True):
        assert (ours - exact).norm() <= limit * exact.norm()


def with_more_channels(sample, axes):
    def grown(tensor, channel_axes):
        shape = list(tensor.shape)
        for axis in channel_axes:
            shape[axis] *= 32
        return torch.randn(shape).to(LOW)

    weight, *rest = sample.args
    rest = [grown(each, [0]) if torch.is_tensor(each) else each for each in rest]
    x = grown(sample.input, [-axes - 1])
    x = x.repeat_interleave(16 if axes == 1 else 3, -1)
    return type(sample)(x, args=(grown(weight, [0, 1]), *rest), kwargs=sample.kwargs)


@pytest.mark.parametrize("axes", [1, 2])
def test_pytorchs_samples_at_sizes_that_reach_the_fast_engine(axes, op_infos):  # noqa: F811
    op, before = op_infos[f"nn.functional.conv{axes}d"], multiply_adds("fast", "library")
    for index, sample in enumerate(samples_of(op)):
        assert_right(op, with_more_channels(sample, axes), autocast=index % 2 == 0)
    assert multiply_adds("fast", "library") > before or not torch.cpu._is_avx2_supported()


@pytest.mark.parametrize("name", ["1-D", "3-D"])
def test_parameters_gradients_are_not_rounded(name, plugin):
    function, (images, filters, _) = CALLS[name]
    x = torch.zeros(257, *images[1:])  # bfloat16 stops counting at 256
    x[(slice(None), *[0] * (x.ndim - 1))] = 1
    weight, bias = (nn.Parameter(torch.ones(shape)) for shape in (filters, filters[:1]))
    with torch.autocast("cpu"):
        y = function(x, weight, bias)
    y.flatten(2)[..., 0].sum().backward()
    assert weight.grad.max() == 257 and bias.grad.eq(257).all()


def test_backward_keeps_the_weight_itself_and_a_16_bit_input(plugin):
    layer, saved = nn.Conv2d(4, 6, 3), []
    hooks = torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t) or t, lambda t: t)
    with torch.autocast("cpu"), hooks:
        layer(torch.ones(IMAGES))
    assert [each.dtype for each in saved] == [LOW, FLOAT] and saved[1] is layer.weight


@pytest.mark.parametrize("name", ["strided", "transposed"])
@pytest.mark.parametrize("given", [FLOAT, LOW], ids=str)
def test_each_gradient_alone(name, given, plugin):
    function, shapes = CALLS[name]
    inputs = [integers(*shape, dtype=given).requires_grad_() for shape in shapes]
    with torch.autocast("cpu", enabled=given is FLOAT):
        loss = function(*inputs).sum()
    together = torch.autograd.grad(loss, inputs, retain_graph=True)
    alone = [torch.autograd.grad(loss, each, retain_graph=True)[0] for each in inputs]
    assert_same(alone, list(together))


@pytest.mark.parametrize("name", ["1x1", "strided"])
@pytest.mark.parametrize("given", [FLOAT, torch.float16], ids=str)
def test_operands_at_odd_addresses(name, given):
    def odd(tensor):
        memory = bytearray(b"\0" + tensor.numpy().tobytes())
        return torch.frombuffer(memory, dtype=given, offset=1).view(tensor.shape)

    function, shapes = CALLS[name]
    inputs = [integers(*shape, dtype=given) for shape in shapes]
    region = torch.float16 if given is FLOAT else None
    actual = on_ampkit(both_passes, function, list(map(odd, inputs)), region)
    assert_same(actual, on_ampkit(both_passes, function, inputs, region))


@pytest.mark.parametrize("given", [FLOAT, LOW], ids=str)
def test_an_empty_batch(given, plugin):
    inputs = [torch.ones(0, *IMAGES[1:], dtype=given), torch.ones(FILTERS, dtype=given)]
    result, _, gradient = both_passes(F.conv2d, inputs, LOW)
    assert (result.shape, result.dtype) == ((0, 6, 6, 6), LOW)
    assert not gradient.any()


@pytest.mark.parametrize("wide", [torch.float32, torch.float64])
def test_wider_dtypes_are_unchanged(wide):
    cases = [(f, [torch.randn(s, dtype=wide) for s in shapes]) for f, shapes in CALLS.values()]
    expected, before = [both_passes(*case) for case in cases], multiply_adds()
    with ampkit.torch.enable(force=True):
        assert_same([both_passes(*case) for case in cases], expected)
    assert multiply_adds() == before


def second_derivative(x, weight):
    first = torch.autograd.grad(F.conv1d(x, weight).square().sum(), (x, weight), create_graph=True)
    return torch.autograd.grad(first[0].sum() + first[1].sum(), (x, weight))


def forward_mode(x, weight):
    with torch.autograd.forward_ad.dual_level():
        y = F.conv1d(torch.autograd.forward_ad.make_dual(x, x.detach()), weight)
        return torch.autograd.forward_ad.unpack_dual(y).tangent


def counted(x, weight):
    with FlopCounterMode(display=False) as counter:
        F.conv1d(x, weight)
    return torch.tensor(counter.get_total_flops())


class Tagged(torch.Tensor):
    pass


def on_a_subclass(x, weight):
    y = F.conv1d(x.as_subclass(Tagged), weight)
    assert type(y) is Tagged
    return y.as_subclass(torch.Tensor)


OBSERVERS = {
    "second derivative": second_derivative,
    "forward mode": forward_mode,
    "batched gradients": lambda x, w: torch.autograd.grad(
        F.conv1d(x, w), (x, w), torch.ones(3, 2, 2, 2), is_grads_batched=True
    ),
    "vmap": lambda x, w: torch.vmap(lambda sample: F.conv1d(sample, w))(x),
    "jacobian": lambda x, w: torch.func.jacrev(F.conv1d, 1)(x, w),
    "dispatch mode": counted,
    "subclass": on_a_subclass,
    "trace": lambda x, w: torch.jit.trace(F.conv1d, (x, w), check_trace=False)(-x, w),
    "compile": lambda x, w: torch.compile(lambda *t: F.conv1d(*t), backend="aot_eager")(x, w),
    "negated lazily": lambda x, w: F.conv1d(torch._neg_view(x), w),
}


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize("name", OBSERVERS)
def test_what_must_see_each_op_still_does(name):
    inputs = [torch.randint(-1, 2, s).float().requires_grad_() for s in [(2, 2, 3), (2, 2, 2)]]
    expected = tree_leaves(OBSERVERS[name](*inputs))
    with ampkit.torch.enable(force=True), torch.autocast("cpu"):
        actual = tree_leaves(OBSERVERS[name](*inputs))
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, check_dtype=False)


@pytest.mark.parametrize(
    ("images", "filters"),
    [
        (IMAGES, FILTERS),
        ((2, 1, 7, 5), (8, 1, 1, 1)),
        ((2, 4, 1, 1), (6, 4, 1, 1)),
        ((2, 4, 7, 5), (1, 4, 1, 1)),
        ((2, 32, 7, 5), (32, 1, 3, 3)),
        ((2, 4, 9), (6, 4, 3)),
        ((2, 2, 4, 4, 4), (3, 2, 2, 2, 2)),
    ],
)
def test_real_kernels_agree_with_the_fake_ones(images, filters, plugin):
    ones, zeros = [1] * (len(images) - 2), [0] * (len(images) - 2)
    geometry = ones, zeros, ones, False, zeros, images[1] // filters[1]
    for of_x, of_weight in itertools.product([LAYOUTS["dense"], channels_last], repeat=2):
        x, weight = of_x(integers(*images, dtype=LOW)), of_weight(integers(*filters, dtype=LOW))
        forward = x, weight, integers(filters[0], dtype=LOW), *geometry
        backward = aten.convolution(*forward), x, weight, [filters[0]], *geometry, [True] * 3
        for op, arguments in (aten.convolution, forward), (aten.convolution_backward, backward):
            ampkit.torch.report(reset=True)
            torch.library.opcheck(op.default, arguments, test_utils="test_faketensor")
            assert ampkit.torch.report().taken


def backward_of(grad, x, weight):
    return aten.convolution_backward(
        grad, x, weight, None, [1], [0], [1], False, [0], 1, [True] * 3
    )


INVALID_CALLS = {
    "channels": lambda t: F.conv2d(t(64, 3, 8, 8), t(4, 2, 3, 3)),
    "large filter": lambda t: F.conv2d(t(2, 3, 2, 2), t(4, 3, 3, 3)),
    "rank": lambda t: F.conv2d(t(3, 8), t(4, 3, 3, 3)),
    "filter's rank": lambda t: F.conv2d(t(2, 3, 8, 8), t(4, 3, 3)),
    "empty filter": lambda t: F.conv1d(t(2, 3, 8), t(4, 3, 0)),
    "bias": lambda t: F.conv1d(t(2, 3, 8), t(4, 3, 3), t(1)),
    "float64 filter": lambda t: F.conv1d(t(2, 3, 8), t(4, 3, 3).double()),
    "float64 bias": lambda t: F.conv1d(t(2, 3, 8), t(4, 3, 3), t(4).double()),
    "integers": lambda t: F.conv1d(t(2, 3, 8).long(), t(4, 3, 3)),
    "no groups": lambda t: F.conv1d(t(2, 3, 8), t(4, 3, 3), groups=0),
    "uneven groups": lambda t: F.conv1d(t(2, 4, 8), t(3, 2, 3), groups=2),
    "stride": lambda t: F.conv1d(t(2, 3, 8), t(4, 3, 3), stride=0),
    "strides": lambda t: F.conv2d(t(2, 3, 8, 8), t(4, 3, 3, 3), stride=(1, 1, 1)),
    "padding": lambda t: F.conv1d(t(2, 3, 8), t(4, 3, 3), padding=-1),
    "padding's name": lambda t: F.conv1d(t(2, 3, 8), t(4, 3, 3), padding="full"),
    "strided same": lambda t: F.conv1d(t(2, 3, 8), t(4, 3, 3), stride=2, padding="same"),
    "dilation": lambda t: F.conv1d(t(2, 3, 8), t(4, 3, 2), dilation=-1, padding="same"),
    "transposed channels": lambda t: F.conv_transpose1d(t(5, 3, 8), t(4, 3, 3)),
    "output padding": lambda t: F.conv_transpose1d(t(5, 3, 8), t(3, 3, 3), output_padding=4),
    "gradient's rank": lambda t: backward_of(t(4, 6), t(2, 3, 8), t(4, 3, 3)),
}


@pytest.mark.parametrize("name", INVALID_CALLS)
@pytest.mark.parametrize("given", [FLOAT, LOW], ids=str)
def test_invalid_calls_raise_what_pytorch_raises(name, given, small_slices):
    call = torch.autocast("cpu", enabled=given is FLOAT)(INVALID_CALLS[name])
    tensor = partial(torch.ones, dtype=given)
    with pytest.raises((RuntimeError, IndexError)) as expected:
        call(tensor)
    with ampkit.torch.enable(force=True), pytest.raises(expected.type) as actual:
        call(tensor)
    assert str(actual.value) == str(expected.value)
