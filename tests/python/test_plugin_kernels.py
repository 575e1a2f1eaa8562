"""The plug-in's kernels, compared with PyTorch's own."""

import itertools

import ampkit.torch
import pytest
import torch
from ampkit._core import lib, read_struct
from ampkit.torch import _matmul
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

pytestmark = pytest.mark.usefixtures("torch_seeded")


def multiply_adds(*kernels):
    stats = read_struct("amp_matmul_stats", lib.amp_matmul_get_stats)
    return sum(getattr(stats, k) for k in kernels or ("fast", "refused", "exact", "library"))


def on_ampkit(function, *arguments, **keywords):
    with ampkit.torch.enable(force=True):
        before = multiply_adds()
        result = function(*arguments, **keywords)
        assert multiply_adds() > before
    return result


def integers(*shape, dtype):
    """Sums of their products are exact in any order, so results can be compared bit for bit."""
    return torch.randint(-3, 4, shape).to(dtype)


def assert_same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True, check_stride=True)


def assert_rounded(actual, expected, dtype):
    """`actual` is the float32 `expected`, give or take a rounding or two to `dtype`."""
    assert actual.dtype == dtype
    assert (actual.float() - expected).norm() <= torch.finfo(dtype).eps * expected.norm()


LAYOUTS = {
    "dense": lambda t: t,
    "reversed axes": lambda t: (
        t.permute(*range(t.dim())[::-1]).contiguous().permute(*range(t.dim())[::-1])
    ),
    "gaps": lambda t: torch.stack([t, t + 1], dim=-1)[..., 0],
    "offset": lambda t: F.pad(t, (1, 2))[..., 1:-2],
    "first axis repeated": lambda t: t[:1].expand(t.shape),
    "last axis repeated": lambda t: t[..., :1].expand(t.shape),
    "negated lazily": torch._neg_view,
}

# The operands' axes, in terms of a batch, the result's rows and columns, and K.
MATMULS = {
    "mv": ("mk", "k"),
    "addmv": ("m", "mk", "k"),
    "mm": ("mk", "kn"),
    "addmm": ("mn", "mk", "kn"),
    "bmm": ("bmk", "bkn"),
    "baddbmm": ("bmn", "bmk", "bkn"),
}


def operands_of(op, dtype, **sizes):
    sizes = {"b": 3, "m": 5, "n": 7, "k": 9} | sizes
    return [integers(*(sizes[axis] for axis in axes), dtype=dtype) for axes in MATMULS[op]]


@pytest.mark.parametrize("op", MATMULS)
def test_every_layout_of_every_operand(op, dtype):
    function = getattr(torch, op)
    for layout, position in itertools.product(LAYOUTS.values(), range(len(MATMULS[op]))):
        operands = operands_of(op, dtype)
        operands[position] = layout(operands[position])
        assert_same(on_ampkit(function, *operands), function(*operands))


@pytest.mark.parametrize("op", MATMULS)
def test_empty_and_one_wide_operands(op, dtype):
    function = getattr(torch, op)
    cases = [
        operands_of(op, dtype, **dict(zip("bmnk", sizes, strict=True)))
        for sizes in itertools.product((0, 1, 3), repeat=4)
    ]
    expected = [function(*operands) for operands in cases]
    actual = on_ampkit(lambda: [function(*operands) for operands in cases])
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("op", "shape"),
    [("addmv", shape) for shape in [(), (1,)]]
    + [("addmm", shape) for shape in [(), (7,), (5, 1), (1, 7)]]
    + [("baddbmm", shape) for shape in [(), (7,), (5, 7), (3, 1, 7), (1, 5, 1)]],
)
def test_addends_broadcast_and_scale(op, shape, dtype):
    operands = [integers(*shape, dtype=dtype), *operands_of(op, dtype)[1:]]
    function, factors = getattr(torch, op), {"beta": -2, "alpha": 0.5}
    assert_same(on_ampkit(function, *operands, **factors), function(*operands, **factors))


@pytest.mark.parametrize("op", ["addmv", "addmm", "baddbmm"])
def test_beta_of_zero_ignores_nan_in_the_addend(op, dtype):
    addend, a, b = operands_of(op, dtype)
    addend.fill_(torch.nan)
    assert_same(on_ampkit(getattr(torch, op), addend, a, b, beta=0), a @ b)
    assert on_ampkit(getattr(torch, op), addend, a, b).isnan().all()


@pytest.mark.parametrize("op", MATMULS)
@pytest.mark.parametrize("layout", ["dense", "reversed axes", "gaps"])
def test_writes_to_out_and_in_place(op, layout, dtype):
    function, operands = getattr(torch, op), operands_of(op, dtype)
    expected = function(*operands)
    out = LAYOUTS[layout](torch.zeros_like(expected))
    assert on_ampkit(function, *operands, out=out) is out
    assert out.equal(expected)
    if len(operands) == 3:
        version = out.copy_(operands[0])._version
        assert on_ampkit(getattr(out, f"{op}_"), *operands[1:]) is out
        assert out.equal(expected)
        assert out._version > version


def test_an_out_that_needs_resizing_is_resized(plugin, dtype):
    a, b = operands_of("mm", dtype)
    assert torch.mm(a, b, out=a.new_empty(0)).equal(a @ b)


def low(*shape):
    return torch.ones(shape, dtype=torch.bfloat16)


INVALID_CALLS = {
    "depths": lambda: low(2, 3).mm(low(4, 5)),
    "large depths": lambda: low(200, 300).mm(low(400, 500)),
    "large float32 operand": lambda: low(200, 200).mm(torch.ones(200, 200)),
    "empty depths": lambda: low(0, 3).mm(low(4, 5)),
    "batch to mm": lambda: low(2, 2, 2).mm(low(2, 2, 2)),
    "vector to mm": lambda: low(2, 2).mm(low(2)),
    "scalar to mm": lambda: low().mm(low()),
    "matrix to mv": lambda: low(2, 2).mv(low(2, 1)),
    "matrix to bmm": lambda: low(2, 2).bmm(low(2, 2)),
    "batches": lambda: low(2, 3, 3).bmm(low(1, 3, 3)),
    "float32 operand": lambda: low(2, 2).mm(torch.ones(2, 2)),
    "float16 operand": lambda: low(2, 2).mm(low(2, 2).half()),
    "float32 addend": lambda: torch.ones(2).addmm(low(2, 2), low(2, 2)),
    "float32 operands": lambda: low(2).addmm(torch.ones(2, 2), torch.ones(2, 2)),
    "addend": lambda: low(3).addmm(low(2, 2), low(2, 2)),
    "unread addend": lambda: low(3).addmm(low(2, 2), low(2, 2), beta=0),
    "addend's rank": lambda: low(1, 2, 2).addmm(low(2, 2), low(2, 2)),
    "broadcast in place": lambda: low(1, 2).addmm_(low(2, 2), low(2, 2)),
    "complex factor": lambda: low(2).addmm(low(2, 2), low(2, 2), alpha=1j),
    "float32 out": lambda: torch.mm(low(2, 2), low(2, 2), out=torch.ones(2, 2)),
    "overlapping out": lambda: torch.addmm(low(2), low(2, 2), low(2, 2), out=low(2).expand(2, 2)),
}


@pytest.mark.parametrize("name", INVALID_CALLS)
def test_invalid_calls_raise_what_pytorch_raises(name):
    with pytest.raises((RuntimeError, IndexError)) as expected:
        INVALID_CALLS[name]()
    with ampkit.torch.enable(force=True), pytest.raises(expected.type) as actual:
        INVALID_CALLS[name]()
    assert str(actual.value) == str(expected.value)


def with_gradients(function, *inputs):
    leaves = [tensor.detach().requires_grad_() for tensor in inputs]
    result = function(*leaves)
    weights = integers(*result.shape, dtype=result.dtype) if result.dim() else None
    return result.detach(), *torch.autograd.grad(result, leaves, weights)


def alike_seeded(function, *arguments):
    torch.manual_seed(1)
    return function(*arguments)


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        (F.linear, [(2, 70, 80), (90, 80), (90,)]),
        (torch.matmul, [(2, 1, 70, 80), (3, 80, 90)]),
        (torch.matmul, [(70, 80), (80,)]),
        (lambda a, b: torch.einsum("bik,bjk->bij", a, b), [(2, 70, 80), (2, 90, 80)]),
    ],
)
def test_composite_ops_forward_and_backward(function, shapes, dtype):
    inputs = [torch.randn(shape).to(dtype) for shape in shapes]
    expected = alike_seeded(with_gradients, function, *(tensor.float() for tensor in inputs))
    actual = on_ampkit(alike_seeded, with_gradients, function, *inputs)
    for ours, theirs in zip(actual, expected, strict=True):
        assert_rounded(ours, theirs, dtype)


def test_all_three_matmuls_of_an_autocast_layer_run_on_ampkit(plugin, dtype):
    layer, x = torch.nn.Linear(8, 16, bias=False), torch.randn(4, 8, requires_grad=True)
    before = multiply_adds()
    with torch.autocast("cpu", dtype):
        y = layer(x)
    y.sum().backward()
    assert multiply_adds() - before == 3 * 4 * 8 * 16
    assert (y.dtype, layer.weight.grad.dtype) == (dtype, torch.float32)


def test_overflow_reaches_the_gradient_scaler(plugin):
    layer, scaler = torch.nn.Linear(96, 96), torch.amp.GradScaler("cpu", init_scale=2.0**30)
    weight = layer.weight.detach().clone()
    with torch.autocast("cpu", torch.float16):
        loss = layer(torch.randn(96, 96)).float().sum()
    scaler.scale(loss).backward()
    scaler.step(torch.optim.SGD(layer.parameters(), 1))
    assert layer.weight.equal(weight)


def test_function_transforms_and_subclasses(dtype):
    class Tagged(torch.Tensor):
        pass

    def transformed(a, b):
        rows = torch.func.vmap(torch.func.grad(lambda x: (x @ b).sum()))(a)
        jacobian = torch.func.jacrev(torch.mv)(a, b[:, 0])
        with torch.inference_mode(), torch.device("meta"):
            return rows, jacobian, a.as_subclass(Tagged) @ b

    operands = operands_of("mm", dtype)
    actual = on_ampkit(transformed, *operands)
    assert_same(actual, transformed(*operands))
    assert type(actual[-1]) is Tagged


@pytest.mark.filterwarnings("ignore:The .grad attribute")  # the compiler reads it itself
def test_the_compiler_does_not_trace_into_the_kernels(plugin):
    graphs = []

    @torch.compile(backend=lambda graph, _: graphs.append(graph) or graph.forward)
    def compiled(loss):
        loss.backward()

    a = low(2, 2).requires_grad_()
    on_ampkit(compiled, (a @ a).sum())
    assert a.grad.eq(4).all() and not graphs


@pytest.mark.parametrize("wide", [torch.float32, torch.float64])
def test_wider_dtypes_are_unchanged(wide):
    cases = [(getattr(torch, op), [t / 7 for t in operands_of(op, wide)]) for op in MATMULS]
    large = {"m": 130, "n": 131, "k": 132}
    cases += [
        (getattr(torch, op), [t / 7 for t in operands_of(op, wide, **large)]) for op in MATMULS
    ]

    def run_all():
        return [alike_seeded(with_gradients, function, *inputs) for function, inputs in cases]

    expected, before = run_all(), multiply_adds()
    with ampkit.torch.enable(force=True):
        assert_same(run_all(), expected)
    assert multiply_adds() == before


def test_only_pytorchs_own_derivatives_get_a_gradients_role(plugin, monkeypatch):
    roles = []
    role_of = _matmul._role
    monkeypatch.setattr(_matmul, "_role", lambda a: roles.append(role_of(a)) or roles[-1])

    def layer(x, weight):
        with torch.no_grad():
            gate = x @ weight
        return (x * gate) @ weight

    x, weight = (torch.randn(8, 8, dtype=torch.bfloat16, requires_grad=True) for _ in range(2))
    checkpoint(layer, x, weight, use_reentrant=False).float().square().sum().backward()
    assert set(roles[:-2]) == {lib.AMP_MATMUL_FORWARD}
    assert len(roles[:-2]) > 2  # so some are the second run's
    assert set(roles[-2:]) == {lib.AMP_MATMUL_GRAD_INPUT, lib.AMP_MATMUL_GRAD_WEIGHT}

    roles.clear()
    torch.autograd.grad(layer(x, weight).sum(), x, create_graph=True)
    assert set(roles) == {lib.AMP_MATMUL_FORWARD}
