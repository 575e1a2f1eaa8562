"""Autocast's state against PyTorch's."""

import contextlib
import threading
import warnings

import ampkit
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import dtype_name, run_python

DEVICES = ["cpu", "xpu", "mps"]

regions = st.fixed_dictionaries(
    {
        "device_type": st.sampled_from(DEVICES),
        "dtype": st.sampled_from([None, "bfloat16", "float16"]),
        "enabled": st.booleans(),
        "cache_enabled": st.sampled_from([None, True, False]),
    }
)
# A region, whether it is made before its parent is entered, whether it raises, and its children.
trees = st.recursive(
    st.just([]),
    lambda children: st.lists(
        st.tuples(regions, st.booleans(), st.booleans(), children), max_size=3
    ),
    max_leaves=12,
)


def observe(t):
    x = t.ones(2, 2)
    states = [(t.is_autocast_enabled(d), dtype_name(t.get_autocast_dtype(d))) for d in DEVICES]
    product = x @ x
    loss = t.nn.functional.mse_loss(product, product)
    return states, t.is_autocast_cache_enabled(), dtype_name(product.dtype), dtype_name(loss.dtype)


def make(t, region):
    return t.autocast(**{**region, "dtype": region["dtype"] and getattr(t, region["dtype"])})


def walk(t, tree, made_early, log):
    for (region, _, raises, children), early in zip(tree, made_early, strict=True):
        for_children = [make(t, child[0]) if child[1] else None for child in children]
        with contextlib.suppress(KeyError), early or make(t, region):
            log.append(observe(t))
            walk(t, children, for_children, log)
            if raises:
                raise KeyError
        log.append(observe(t))
    return log


@given(trees)
def test_random_nestings(tree):
    none_early = [None] * len(tree)
    assert walk(ampkit, tree, none_early, []) == walk(torch, tree, none_early, [])


@pytest.mark.parametrize("t", [ampkit, torch], ids=["ampkit", "torch"])
class TestInBoth:
    def test_decorator_wraps_each_call(self, t):
        @t.autocast("cpu", t.float16)
        def product_type():
            """Its own docstring."""
            return (t.ones(1, 1) @ t.ones(1, 1)).dtype

        assert product_type() is t.float16
        assert product_type.__doc__ == "Its own docstring."
        assert not t.is_autocast_enabled("cpu")

    def test_a_thread_starts_with_autocast_off(self, t):
        seen = []
        with t.autocast("cpu", t.float16):
            thread = threading.Thread(target=lambda: seen.append(observe(t)))
            thread.start()
            thread.join()
        assert seen == [observe(t)]

    def test_another_dtype_warns_and_disables(self, t):
        with pytest.warns(UserWarning), t.autocast("cpu", t.float32):
            assert not t.is_autocast_enabled("cpu")

    def test_device_names(self, t):
        assert t.amp.is_autocast_available("mps")
        assert not t.amp.is_autocast_available("meta")
        for name in ["meta", "CPU", "", "gpu"]:
            with pytest.raises(RuntimeError):
                t.autocast(name, enabled=False)
        with pytest.raises(RuntimeError):
            t.amp.is_autocast_available("gpu")
        with pytest.raises(ValueError):
            t.autocast(t.device("cpu"))

    def test_no_device_means_cuda(self, t):
        with t.autocast("cpu"):
            assert not t.is_autocast_enabled()
        t.set_autocast_enabled(True)
        assert t.is_autocast_enabled("cuda")
        t.set_autocast_enabled("cuda", False)
        assert not t.is_autocast_enabled()


def test_one_region_object_nests_in_itself():
    region = ampkit.autocast("cpu")
    with region, region:
        pass
    assert not ampkit.is_autocast_enabled("cpu")


def test_a_generator_is_autocast_only_while_it_runs():
    @ampkit.autocast("cpu")
    def flags():
        while True:
            yield ampkit.is_autocast_enabled("cpu")

    running = flags()
    assert [next(running), ampkit.is_autocast_enabled("cpu"), next(running)] == [True, False, True]


def test_old_argument_order_is_refused_at_once():
    with pytest.raises(TypeError, match="dtype must be"):
        ampkit.autocast("cpu", False)


def test_a_warning_points_at_the_caller_and_can_be_an_error():
    with pytest.warns(UserWarning, match="not float64") as caught:
        ampkit.autocast("cpu", ampkit.float64)
    assert caught[0].filename == __file__
    with warnings.catch_warnings(), pytest.raises(UserWarning):
        warnings.simplefilter("error")
        ampkit.autocast("cpu", ampkit.float64)


def test_cuda_without_hardware_warns_and_disables(monkeypatch):
    monkeypatch.setenv("AMPKIT_CUDA", "0")
    printed = run_python("""
        import ampkit, warnings
        with warnings.catch_warnings(record=True) as caught, ampkit.autocast("cuda"):
            print(ampkit.is_autocast_enabled(), ampkit.GradScaler().is_enabled(), len(caught))
    """)
    assert printed.split() == ["False", "False", "2"]
