"""autograd.Function, custom_fwd and custom_bwd, and gradients as values, against PyTorch."""

import gc
import itertools
import weakref
from concurrent.futures import ThreadPoolExecutor

import ampkit
import numpy as np
import pytest
import torch
from support import ROUNDOFF, dtype_name, values

both = pytest.mark.parametrize("t", [ampkit, torch], ids=["ampkit", "torch"])


def observe_custom(t, cast_inputs, on_at_call, backward_in_region):
    log = []

    def note(*tensors):
        enabled = t.is_autocast_enabled("cpu")
        log.append(
            (
                enabled,
                dtype_name(t.get_autocast_dtype("cpu")),
                [dtype_name(x.dtype) for x in tensors],
            )
        )

    class Product(t.autograd.Function):
        @staticmethod
        @t.amp.custom_fwd(device_type="cpu", cast_inputs=cast_inputs and getattr(t, cast_inputs))
        def forward(ctx, a, b, nested, text):
            note(a, b, nested["pair"][0], nested["pair"][1][0], nested["wide"])
            assert text == "kept"
            ctx.save_for_backward(a, b)
            return a @ b

        @staticmethod
        @t.amp.custom_bwd(device_type="cpu")
        def backward(ctx, grad):
            a, b = ctx.saved_tensors
            note(grad, a, grad @ b.t())
            return grad @ b.t(), a.t() @ grad, None, None

    a, b = (t.full((2, 2), value, dtype=t.bfloat16, requires_grad=True) for value in (1.5, 2.0))
    nested = {"pair": (t.ones(1).half(), [t.ones(1).long()]), "wide": t.ones(1).double()}
    with t.autocast("cpu", t.float16, enabled=on_at_call):
        y = Product.apply(a, b, nested, "kept")
        note(y)
    with t.autocast("cpu", t.bfloat16, enabled=backward_in_region):
        y.float().sum().backward()
        note(a.grad, b.grad)
    return log, a.grad.tolist(), b.grad.tolist()


@pytest.mark.parametrize(
    "row",
    list(itertools.product([None, "float32", "float16"], [True, False], [True, False])),
    ids=str,
)
def test_custom_fwd_and_bwd_do_what_pytorchs_do(row):
    assert observe_custom(ampkit, *row) == observe_custom(torch, *row)


@both
class TestInBoth:
    def test_several_outputs_and_other_values(self, t):
        seen = {}

        class Spread(t.autograd.Function):
            @staticmethod
            def forward(x, factor, unused=None):
                return x * factor, "label", x + 1, x * 0, x.argmax()

            @staticmethod
            def setup_context(ctx, inputs, output):
                ctx.factor = inputs[1]
                ctx.mark_non_differentiable(output[3])
                ctx.save_for_backward(None, output[0])

            @staticmethod
            def backward(ctx, first, label, second, *rest):
                seen.update(needs=ctx.needs_input_grad[:2], label=label, second=second.tolist())
                seen.update(saved=[None if x is None else x.tolist() for x in ctx.saved_tensors])
                return first * ctx.factor + second, None, None

        x = t.ones(2, requires_grad=True)
        first, label, second, constant, position = Spread.apply(x, 3)
        assert (label, second.requires_grad, constant.requires_grad, position.item()) == (
            "label",
            True,
            False,
            0,
        )
        first.sum().backward()
        assert x.grad.tolist() == [3, 3]
        assert seen == {
            "needs": (True, False),
            "label": None,
            "second": [0, 0],
            "saved": [None, [3, 3]],
        }

    def test_custom_fwd_on_a_plain_method(self, t):
        class Wide(t.nn.Module):
            @t.amp.custom_fwd(device_type="cpu", cast_inputs=t.float32)
            def forward(self, x):
                return x @ x

        x = t.ones(2, dtype=t.bfloat16, requires_grad=True)
        with t.autocast("cpu"):
            y = Wide()(x)
        y.backward()
        assert (y.dtype, x.grad.tolist()) == (t.float32, [2, 2])

    def test_misused_decorators(self, t):
        with pytest.raises(ValueError):
            t.amp.custom_fwd(device_type=0)

        class Half(t.autograd.Function):
            forward = staticmethod(lambda ctx, x: x * 1)
            backward = staticmethod(t.amp.custom_bwd(lambda ctx, grad: grad, device_type="cpu"))

        with pytest.raises(AttributeError):
            Half.apply(t.ones(1, requires_grad=True)).backward()

    def test_second_derivative_through_a_saved_output(self, t):
        class Exp(t.autograd.Function):
            @staticmethod
            def forward(ctx, x):
                ctx.save_for_backward(y := x.exp())
                return y

            @staticmethod
            def backward(ctx, grad):
                return grad * ctx.saved_tensors[0]

        class Once(Exp):
            backward = staticmethod(t.autograd.function.once_differentiable(Exp.backward))

        x = t.zeros(1, requires_grad=True)
        (derivative,) = t.autograd.grad(Exp.apply(2 * x), x, create_graph=True)
        assert t.autograd.grad(derivative, x)[0].item() == 4
        (derivative,) = t.autograd.grad(Once.apply(x) * x, x, create_graph=True)
        with pytest.raises(RuntimeError, match="once_differentiable"):
            derivative.backward()

    def test_grad_of_several_outputs(self, t):
        a, unused = t.full((2,), 3.0, requires_grad=True), t.ones(1, requires_grad=True)
        outputs, seeds = [a * a, a.sum()], [t.tensor([1.0, 10]), None]
        grads = t.autograd.grad(outputs, [a, unused], seeds, retain_graph=True, allow_unused=True)
        assert (grads[0].tolist(), grads[1], a.grad) == ([7, 61], None, None)
        assert t.autograd.grad(outputs[1], unused, materialize_grads=True)[0].item() == 0
        with pytest.raises(RuntimeError):
            t.autograd.grad(outputs[1], unused)
        t.autograd.backward(outputs, seeds)
        assert a.grad.tolist() == [7, 61]


@pytest.mark.parametrize("low", [None, "float16", "bfloat16"])
def test_gradient_penalty_with_the_scaler(low):
    def penalised_gradients(t, dtype):
        rng = np.random.default_rng(0)
        x, y, w1, b1, w2 = (
            t.tensor(rng.normal(0, 0.5, shape).astype("f").astype(dtype))
            for shape in [(9, 6), (9, 3), (8, 6), 8, (8, 3)]
        )
        weights = [w.requires_grad_() for w in (w1, b1, w2)]
        scaler, optimizer = t.amp.GradScaler("cpu", 256.0), t.optim.SGD(weights)
        with t.autocast("cpu", getattr(t, low or "float16"), enabled=low is not None):
            loss = t.nn.functional.mse_loss(t.nn.functional.linear(x, w1, b1).tanh() @ w2, y)
        grads = t.autograd.grad(scaler.scale(loss), weights, create_graph=True)
        penalty = sum((grad / scaler.get_scale()).pow(2).sum() for grad in grads).sqrt()
        scaler.scale(penalty).backward()
        scaler.unscale_(optimizer)
        return np.concatenate([values(w.grad).ravel() for w in weights])

    # Autocast leaves float64 alone. The longest path goes out and back through four matmuls.
    expected = penalised_gradients(torch, "float64")
    limit = 8 * ROUNDOFF[low or "float32"] * abs(expected).max()
    np.testing.assert_allclose(penalised_gradients(ampkit, "float32"), expected, rtol=0, atol=limit)


def function_with(forward=lambda ctx, x: x * 1, backward=lambda ctx, grad: grad):
    members = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    return type("Odd", (ampkit.autograd.Function,), members)


def interrupt(*_):
    ampkit.autocast("cpu").__enter__()
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("callbacks", "error", "text"),
    [
        ({"forward": interrupt}, KeyboardInterrupt, 'forward of "Odd"'),
        ({"backward": interrupt}, KeyboardInterrupt, 'backward of "Odd"'),
        ({"backward": lambda ctx, g: (g, g)}, RuntimeError, '"Odd": it returned 2 gradients for 1'),
        ({"backward": lambda ctx, g: g[:1]}, RuntimeError, r'"Odd": gradient 0 has shape \[1\]'),
        ({"backward": lambda ctx, g: 1.0}, TypeError, 'backward of "Odd"'),
        ({"backward": lambda ctx, g: g @ g.long()}, RuntimeError, 'backward of "Odd"'),
        ({"forward": lambda ctx, x: x.mul_(2)}, RuntimeError, '"Odd": it changed an input'),
    ],
)
def test_a_bad_function_is_named_and_nothing_leaks(callbacks, error, text):
    gc.collect()
    before = ampkit.cpu.memory_allocated()
    with pytest.raises(error, match=text):
        function_with(**callbacks).apply(ampkit.ones(3, requires_grad=True)).sum().backward()
    gc.collect()
    assert ampkit.cpu.memory_allocated() == before


def test_the_context_lives_just_as_long_as_the_graph():
    contexts = []

    def forward(ctx, x):
        contexts.append(weakref.ref(ctx))
        ctx.save_for_backward(y := x * 1)
        return y

    y = function_with(forward).apply(ampkit.ones(1, requires_grad=True))
    assert contexts[0]() is not None
    del y
    assert contexts[0]() is None


def test_a_plain_backward_is_never_autocast():
    seen = []
    function = function_with(backward=lambda ctx, g: seen.append(ampkit.is_autocast_enabled("cpu")))
    with ampkit.autocast("cpu"):
        function.apply(ampkit.ones(1, requires_grad=True)).backward()
    assert seen == [False]


def test_another_thread_can_make_tensors_during_backward():
    class AsksAWorker(ampkit.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return x * 1

        @staticmethod
        def backward(ctx, grad):
            return pool.submit(lambda: ampkit.randn(1).zero_().add_(3)).result(timeout=30)

    x = ampkit.ones(1, requires_grad=True)
    with ThreadPoolExecutor(1) as pool:
        AsksAWorker.apply(x).backward()
    assert x.grad.item() == 3


def test_an_output_kept_as_an_attribute_rules_out_a_second_derivative():
    class Exp(ampkit.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.y = x.exp()
            return ctx.y

        @staticmethod
        def backward(ctx, grad):
            return grad * ctx.y

    x = ampkit.zeros(1, requires_grad=True)
    assert ampkit.autograd.grad(Exp.apply(x), x)[0].item() == 1
    with pytest.raises(NotImplementedError, match="save_for_backward"):
        ampkit.autograd.grad(Exp.apply(x), x, create_graph=True)
