"""Each old name warns as PyTorch's does, at the caller's line, and equals its replacement."""

import contextlib
import inspect
import warnings

import ampkit
import pytest
import torch
from support import dtype_name


@contextlib.contextmanager
def warns_once(category, replacement):
    with pytest.warns(category) as caught:
        yield
    (warning,) = caught
    assert (warning.category, warning.filename) == (category, __file__)
    assert f"use ampkit.{replacement}" in str(warning.message)


def state(t, device):
    return (
        t.is_autocast_enabled(device),
        dtype_name(t.get_autocast_dtype(device)),
        t.is_autocast_cache_enabled(),
    )


def product_dtype(device):
    x = ampkit.ones(2, device=device)
    return (x @ x).dtype


@pytest.mark.parametrize(
    ("device", "default", "other"),
    [("cuda", "float16", "bfloat16"), ("cpu", "bfloat16", "float16")],
)
def test_autocast(device, default, other):
    old, default, other = (
        getattr(ampkit, device).amp.autocast,
        getattr(ampkit, default),
        getattr(ampkit, other),
    )
    for arguments, (enabled, dtype, cache) in [
        ((), (True, default, True)),
        ((False,), (False, default, True)),
        ((True, other, False), (True, other, False)),
    ]:
        with ampkit.autocast(device, other, cache_enabled=False):
            replacement = (
                f'amp.autocast("{device}", dtype={dtype}, enabled={enabled}, cache_enabled={cache})'
            )
            with warns_once(FutureWarning, replacement):
                region = old(*arguments)
            with region:
                seen = state(ampkit, device)
                assert product_dtype(device) is (dtype if enabled else ampkit.float32)
            with ampkit.amp.autocast(device, dtype, enabled, cache):
                assert seen == state(ampkit, device)


@pytest.mark.parametrize("device", ["cuda", "cpu"])
def test_scaler(device):
    with warns_once(FutureWarning, f'amp.GradScaler("{device}", ...)'):
        old = getattr(ampkit, device).amp.GradScaler(1024.0, 4.0, 0.25, 7)
    assert old.state_dict() == ampkit.amp.GradScaler(device, 1024.0, 4.0, 0.25, 7).state_dict()
    assert old.scale(ampkit.ones((), device=device)).item() == 1024


@pytest.mark.parametrize("cast_inputs", [None, ampkit.float32])
def test_custom_fwd_and_bwd(cast_inputs):
    def observe(wrap_forward, wrap_backward):
        log = []

        class Probe(ampkit.autograd.Function):
            forward = staticmethod(
                wrap_forward(
                    lambda ctx, x: (log.append((x.dtype, product_dtype("cuda"))), x * 1)[1]
                )
            )
            backward = staticmethod(
                wrap_backward(lambda ctx, grad: log.append(product_dtype("cuda")))
            )

        with ampkit.autocast("cuda"):
            y = Probe.apply(ampkit.ones(1, device="cuda", dtype=ampkit.float16, requires_grad=True))
        y.backward()
        return log

    def old_backward(function):
        with warns_once(FutureWarning, 'amp.custom_bwd(device_type="cuda")'):
            return ampkit.cuda.amp.custom_bwd(function)

    with warns_once(
        FutureWarning, f'amp.custom_fwd(device_type="cuda", cast_inputs={cast_inputs})'
    ):
        old_forward = ampkit.cuda.amp.custom_fwd(cast_inputs=cast_inputs)
    new_forward = ampkit.amp.custom_fwd(device_type="cuda", cast_inputs=cast_inputs)
    dtype = cast_inputs or ampkit.float16
    assert observe(old_forward, old_backward) == [(dtype, dtype), dtype]
    assert observe(new_forward, ampkit.amp.custom_bwd(device_type="cuda")) == [
        (dtype, dtype),
        dtype,
    ]


ACCESSORS = [
    ("get_autocast_gpu_dtype", None, 'get_autocast_dtype("cuda")'),
    ("get_autocast_cpu_dtype", None, 'get_autocast_dtype("cpu")'),
    ("is_autocast_cpu_enabled", None, 'is_autocast_enabled("cpu")'),
    ("set_autocast_gpu_dtype", "bfloat16", 'set_autocast_dtype("cuda", dtype)'),
    ("set_autocast_cpu_dtype", "float16", 'set_autocast_dtype("cpu", dtype)'),
    ("set_autocast_cpu_enabled", True, 'set_autocast_enabled("cpu", enabled)'),
]


@pytest.mark.parametrize(("name", "argument", "replacement"), ACCESSORS)
def test_getters_and_setters(name, argument, replacement):
    def effect(t, call):
        value = getattr(t, argument) if isinstance(argument, str) else argument
        with t.autocast("cuda", enabled=False), t.autocast("cpu", enabled=False):
            return dtype_name(call(value)), state(t, "cuda"), state(t, "cpu")

    def old(t):
        return effect(t, lambda value: getattr(t, name)(*([] if value is None else [value])))

    with warns_once(DeprecationWarning, replacement):
        ours = old(ampkit)
    with pytest.warns(DeprecationWarning):
        assert ours == old(torch)
    assert ours == effect(
        ampkit, lambda value: eval(replacement, vars(ampkit), {"dtype": value, "enabled": value})
    )


@pytest.mark.parametrize(
    ("device", "name"),
    [("cuda", name) for name in ampkit.cuda.amp.__all__]
    + [("cpu", name) for name in ampkit.cpu.amp.__all__],
)
def test_arguments_and_warning_are_pytorchs(device, name):
    def describe(t):
        member = getattr(getattr(t, device).amp, name)
        parameters = inspect.signature(
            member.__init__ if inspect.isclass(member) else member
        ).parameters.values()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            member(*([print] if name.startswith("custom") else []))
        return caught[0].category, [
            (p.name, p.kind, str(p.default).replace(t.__name__, "")) for p in parameters
        ]

    assert describe(ampkit) == describe(torch)
