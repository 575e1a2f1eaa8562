"""The audit must find the module that low precision breaks, and leave all else as it was."""

import json
import math

import ampkit
import numpy as np
import pytest
from ampkit import nn
from ampkit.monitor import Monitor, audit
from ampkit.nn import functional as F
from support import bits, values

POSITIONS = 2048


class Rotary(nn.Module):
    """The angles come from a matmul, which autocast lowers."""

    def __init__(self, width):
        super().__init__()
        self.register_buffer("frequencies", 10000 ** -(ampkit.arange(0, width, 2) / width))

    def forward(self, count):
        return ampkit.arange(count).float()[:, None] @ self.frequencies[None, :]


def wave(angles):
    """The sine, as a function of the user's."""
    return ampkit.tensor(np.sin(values(angles)).astype(np.float32), device=angles.device)


class Mixer(nn.Module):
    def __init__(self):
        super().__init__()
        self.query, self.rotary, self.out = nn.Linear(8, 8), Rotary(16), nn.Linear(8, 8)

    def forward(self, x):
        return self.out(self.query(x) * wave(self.rotary(len(x))))


def test_rotary_positions_collapse_and_the_override_cures_it():
    model = nn.Sequential(nn.Linear(8, 8), Mixer(), nn.GELU(), nn.Linear(8, 4))
    x = ampkit.randn(POSITIONS, 8)

    def distinct_positions():
        with ampkit.autocast("cpu", ampkit.bfloat16):
            return len(np.unique(values(model[1].rotary(POSITIONS))[:, 0]))

    def error():
        exact = values(model(x))
        with ampkit.autocast("cpu", ampkit.bfloat16):
            return np.linalg.norm(values(model(x)) - exact) / np.linalg.norm(exact)

    found = audit(model, x, dtype=ampkit.bfloat16)
    assert found.overrides == ["1.rotary"] == [found.ranking[0].path]
    assert found.within_tolerance and "Override to fp32: 1.rotary." in found.summary()
    assert distinct_positions() == 641
    assert found.output_error == pytest.approx(error(), rel=1e-3) and error() > 0.05
    with found.apply():
        assert distinct_positions() == POSITIONS
        assert found.overridden_output_error == pytest.approx(error(), rel=1e-3) and error() < 0.01
        assert audit(model, x, dtype=ampkit.bfloat16).overrides == []
    assert distinct_positions() == 641


def smooth_model():
    inner = nn.Sequential(nn.Linear(16, 16), nn.Tanh(), nn.Linear(16, 16))
    return nn.Sequential(nn.Linear(8, 16), inner, nn.Linear(16, 4))


@pytest.mark.parametrize("dtype", [ampkit.bfloat16, ampkit.float16])
def test_a_healthy_model_needs_no_override(dtype):
    # In fp16 these gradients vanish unless they are scaled.
    found = audit(
        smooth_model(), ampkit.randn(64, 8), loss=lambda y: y.float().sum() * 1e-8, dtype=dtype
    )
    assert found.overrides == [] and 0 < found.gradient_error < 0.02
    assert len(found.ranking) == 5


def test_a_module_that_only_follows_its_input_is_ranked_too():
    class Cancel(nn.Module):
        def forward(self, x):
            return (x + 100) - 100

    found = audit(nn.Sequential(nn.Linear(8, 8), Cancel(), nn.Linear(8, 8)), ampkit.randn(64, 8))
    assert found.overrides == ["1"] == [found.ranking[0].path]


def test_a_tolerance_that_nothing_meets_names_the_whole_model():
    found = audit(smooth_model(), ampkit.randn(64, 8), tolerance=1e-6)
    assert found.overrides == [""] and found.overridden_output_error == 0


def test_an_error_from_outside_the_model_is_owned_up_to():
    matrix = ampkit.randn(4, 4)
    found = audit(
        smooth_model(), ampkit.randn(64, 8), loss=lambda y: (y @ matrix).sum(), tolerance=1e-6
    )
    assert not found.within_tolerance and "outside the model" in found.summary()


@pytest.mark.parametrize("device", ["cpu", "xpu"])
def test_an_overflow_is_cured(device):
    model = nn.Sequential(nn.Linear(8, 8), nn.Linear(8, 8), nn.LayerNorm(8), nn.Linear(8, 2))
    model[1].weight.detach().mul_(1e6)
    found = audit(model.to(device), ampkit.randn(32, 8).to(device), dtype=ampkit.float16)
    assert found.output_error == math.inf and json.loads(found.to_json())["output_error"] is None
    assert found.overrides == ["1"] and found.within_tolerance


def test_float8_layers_are_set_against_fp32():
    model = nn.Sequential(nn.Linear(16, 16), nn.Linear(16, 16))
    ampkit.float8.convert_to_float8_training(model, module_filter_fn=lambda _, path: path == "1")
    found = audit(model, ampkit.randn(64, 16), tolerance=0.01)
    assert found.overrides == ["1"] and found.output_error > 0.01


@pytest.mark.filterwarnings("error")  # such as that of too many traces
def test_a_compiled_model_is_audited_as_it_is_written():
    model, x = smooth_model(), ampkit.randn(16, 8)
    eager, compiled = (audit(each, x, tolerance=2e-3) for each in (model, ampkit.compile(model)))
    assert [e.output_error for e in compiled.ranking] == [e.output_error for e in eager.ranking]


class Counter(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("assigned", ampkit.zeros(1))
        self.register_buffer("changed", ampkit.zeros(1))

    def forward(self, x):
        self.assigned = self.assigned + 1
        self.changed.add_(1)
        return {"y": x + self.assigned + self.changed, "note": "no tensor"}


@pytest.mark.parametrize("fails", [False, True])
def test_it_leaves_everything_as_it_was(fails):
    model = nn.Sequential(nn.Linear(8, 8), nn.BatchNorm1d(8), nn.Dropout(), Counter())
    x = ampkit.randn(32, 8)
    model(x)["y"].sum().backward()
    model[0].bias.grad = None

    def state():
        grads = [each.grad for each in model.parameters() if each.grad is not None]
        return [ampkit.get_rng_state().tolist(), *map(bits, [*model.state_dict().values(), *grads])]

    before = state()
    if fails:
        with pytest.raises(KeyError):
            audit(model, x, loss=lambda output: output["missing"])
    else:
        with ampkit.no_grad():
            found = audit(model, x, loss=lambda output: F.mse_loss(output["y"], x))
        assert 0 < found.gradient_error < 0.02  # so each run dropped the same values
    assert state() == before


def test_an_input_that_the_model_changes_in_place_is_put_back():
    class Doubling(nn.Linear):
        def forward(self, x):
            return super().forward(x.mul_(2))

    x = ampkit.ones(4, 8)
    assert audit(Doubling(8, 8), x).output_error < 0.01
    assert (values(x) == 1).all()


def test_invalid_calls():
    model, x = smooth_model(), ampkit.randn(4, 8)
    with pytest.raises(ValueError, match="tolerance"):
        audit(model, x, tolerance=0)
    with pytest.raises(RuntimeError, match="bfloat16 or float16"):
        audit(model, x, dtype=ampkit.float32)
    with pytest.raises(ValueError, match="even in fp32"):
        audit(model, x * math.nan)
    with pytest.raises(ValueError, match="no floating-point output"):
        audit(nn.Identity(), ampkit.arange(3))
    with pytest.raises(RuntimeError, match="between steps"), Monitor(model):
        audit(model, x)


def test_a_layer_that_is_fused_with_its_loss_is_ranked():
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.body, self.head = nn.Linear(32, 32), nn.LinearCrossEntropyLoss(32, 64)

        def forward(self, x):
            return self.head(self.body(x), ampkit.arange(len(x)))

    ampkit.manual_seed(0)
    found = audit(Model(), ampkit.randn(16, 32), dtype=ampkit.bfloat16, tolerance=1e-5)
    assert sorted(each.path for each in found.ranking) == ["body", "head"]
    assert found.within_tolerance
