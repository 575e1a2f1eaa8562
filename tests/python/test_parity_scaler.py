"""The scaler against PyTorch's, bit for bit."""

import copy
import math
import pickle

import ampkit
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import bits

# PyTorch rounds after each multiply and ampkit need not, so the rate is a power of two.
RATE = 0.125

options = st.fixed_dictionaries(
    {
        "init_scale": st.floats(2.0**16, 2.0**100),
        "growth_factor": st.floats(1.001, 4),
        "backoff_factor": st.floats(0.5, 0.999),
        "growth_interval": st.integers(1, 4),
    }
)
per_optimizer = st.tuples(st.sampled_from([0, 0, 0, math.inf, math.nan]), st.booleans())
iterations = st.tuples(
    st.tuples(per_optimizer, per_optimizer),  # what to add to a gradient; whether to unscale first
    st.sampled_from([None] * 6 + [70000.5]),  # a scale for update
    st.booleans(),  # whether to save and load afterwards
)


def history(t, options, iterations, device="cpu"):
    rng = np.random.default_rng(0)
    scaler = t.amp.GradScaler(device, **options)
    weights = [
        t.zeros(11, dtype=dtype, device=device, requires_grad=True)
        for dtype in (t.float32, t.float64)
    ]
    optimizers = [t.optim.SGD([weight], lr=RATE) for weight in weights]
    log = []
    for choices, new_scale, reload in iterations:
        for weight, optimizer, (poison, unscale_first) in zip(
            weights, optimizers, choices, strict=True
        ):
            optimizer.zero_grad()
            slope = rng.normal(size=11).astype(np.float32) / 16
            slope[3] += poison
            scaler.scale((weight * t.tensor(slope, device=device)).sum()).backward()
            if unscale_first:
                scaler.unscale_(optimizer)
            scaler.step(optimizer)
            log.append(np.nan_to_num(weight.grad.cpu().numpy(), nan=-1).tobytes())
            log.append(bits(weight))
        scaler.update(new_scale)
        log.append(scaler.state_dict())
        if reload:
            saved, scaler = scaler.state_dict(), t.amp.GradScaler(device)
            scaler.load_state_dict(saved)
    return log


@given(options, st.lists(iterations, max_size=13), st.sampled_from(["cpu", "cuda"]))
def test_random_histories(options, iterations, device):
    assert history(ampkit, options, iterations, device) == history(torch, options, iterations)


def ready(t, make_optimizer=None, slope=1.0, dtype=None, **options):
    """A scaler, an optimizer and its weight, just after backward."""
    weight = t.ones(1, dtype=dtype, requires_grad=True)
    optimizer = (make_optimizer or t.optim.SGD)([weight], lr=RATE)
    scaler = t.amp.GradScaler("cpu", 4.0, **options)
    scaler.scale((weight * slope).sum()).backward()
    return scaler, optimizer, weight


@pytest.mark.parametrize("t", [ampkit, torch], ids=["ampkit", "torch"])
class TestInBoth:
    def test_scale_maps_over_containers(self, t):
        one = t.ones(())
        scaled = t.amp.GradScaler("cpu", 4.0).scale([one, (one, one.half())])
        assert isinstance(scaled, list) and isinstance(scaled[1], tuple)
        assert (scaled[1][1].item(), scaled[1][1].dtype) == (4, t.float32)
        with pytest.raises(ValueError):
            t.amp.GradScaler("cpu").scale([1.0])

    def test_misuse(self, t):
        scaler, optimizer, _ = ready(t)
        with pytest.raises(RuntimeError, match=r"[Cc]losure"):
            scaler.step(optimizer, closure=lambda: 0)
        scaler.unscale_(optimizer)
        with pytest.raises(RuntimeError, match="already"):
            scaler.unscale_(optimizer)
        with pytest.raises(RuntimeError, match="empty"):
            scaler.load_state_dict({})
        with pytest.raises(KeyError):
            scaler.load_state_dict({"scale": 2.0})
        scaler, optimizer, _ = ready(t, dtype=t.float16)
        with pytest.raises(ValueError, match="16"):
            scaler.step(optimizer)

    def test_disabled(self, t):
        scaler, optimizer, weight = ready(t, slope=math.inf, enabled=False)
        scaler.step(optimizer)
        scaler.update()
        assert (weight.item(), scaler.get_scale(), scaler.state_dict()) == (-math.inf, 1, {})

    @pytest.mark.parametrize(
        ("slope", "result", "after"), [(2, "stepped", 0.75), (math.nan, None, 1)]
    )
    def test_an_optimizer_written_in_python(self, t, slope, result, after):
        class Descent(t.optim.Optimizer):
            def __init__(self, params, lr):
                super().__init__(params, {"lr": lr})

            @t.no_grad()
            def step(self):
                for group in self.param_groups:
                    for parameter in group["params"]:
                        parameter -= group["lr"] * parameter.grad
                return "stepped"

        scaler, optimizer, weight = ready(t, Descent, slope)
        assert (scaler.step(optimizer), weight.item()) == (result, after)

    def test_copies_keep_the_state(self, t):
        scaler, optimizer, _ = ready(t, growth_interval=7)
        scaler.step(optimizer)
        scaler.update()
        scaler.set_backoff_factor(0.25)
        for duplicate in (copy.deepcopy(scaler), pickle.loads(pickle.dumps(scaler))):
            assert duplicate.state_dict() == scaler.state_dict()
            assert (duplicate.get_backoff_factor(), duplicate.get_growth_interval()) == (0.25, 7)


def test_a_number_for_the_device_shows_the_right_call():
    with pytest.raises(TypeError, match=r'GradScaler\("cuda", init_scale=1024.0\)'):
        ampkit.GradScaler(1024.0)


def test_bad_values_leave_the_scaler_as_it_was():
    scaler = ampkit.GradScaler("cpu")
    before = scaler.state_dict()
    with pytest.raises(ValueError, match="growth_interval"):
        scaler.load_state_dict({**before, "scale": 2.0, "growth_interval": 0})
    assert scaler.state_dict() == before


def test_overflow_at_the_floor_is_an_error_and_spares_the_weights():
    scaler, optimizer, weight = ready(ampkit, slope=math.nan, min_scale=4)
    scaler.step(optimizer)
    assert not scaler.last_step_applied
    with pytest.raises(RuntimeError, match="no scale can cure"):
        scaler.update()
    assert weight.item() == 1


def test_a_nan_written_through_numpy_after_unscaling_skips_the_step():
    scaler, optimizer, weight = ready(ampkit)
    scaler.unscale_(optimizer)
    weight.grad.numpy()[0] = math.nan
    scaler.step(optimizer)
    assert (weight.item(), scaler.last_step_applied) == (1, False)


@pytest.mark.parametrize("clip", ["clip_grad_norm_", "clip_grad_value_"])
def test_clipping_before_unscaling_is_refused(clip):
    scaler, optimizer, weight = ready(ampkit)
    weight.grad /= 2
    with pytest.raises(RuntimeError, match="still scaled"):
        getattr(ampkit.nn.utils, clip)(weight, 0.25)
    scaler.step(optimizer)
    assert weight.item() == 1 - RATE / 2


def test_only_a_new_scale_outdates_the_gradients():
    scaler, optimizer, _ = ready(ampkit)
    scaler.load_state_dict({**scaler.state_dict(), "scale": 8.0})
    with pytest.raises(RuntimeError, match="earlier scale"):
        scaler.step(optimizer)
    scaler, optimizer, weight = ready(ampkit)
    scaler.set_growth_interval(3)
    scaler.step(optimizer)
    assert weight.item() == 1 - RATE


def test_a_plain_step_refuses_gradients_that_are_still_scaled():
    weight = ampkit.nn.Parameter(ampkit.ones(1))
    optimizer, scaler = ampkit.optim.SGD([weight], lr=0.5), ampkit.GradScaler("cpu")
    scaler.scale(weight.sum()).backward()
    with pytest.raises(RuntimeError, match="still scaled"):
        optimizer.step()
    weight.grad /= scaler.get_scale()
    optimizer.step()
    assert weight.item() == 0.5
