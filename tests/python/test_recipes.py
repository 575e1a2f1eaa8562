"""Linear layers by the recipes that are not plain float8, and their diagnosis."""

import copy
import math

import ampkit
import numpy as np
import pytest
from ampkit import nn, quant
from ampkit._core import check, ffi, lib, new_options, text
from ampkit.monitor import Monitor, audit
from ampkit.utils.checkpoint import checkpoint
from support import bits, sum_error_bound, values

INT8 = ["int8", "int8-backward"]
EMULATED = ["blockwise", "mxfp8", "nvfp4"]
each_recipe = pytest.mark.parametrize("recipe", INT8 + EMULATED)
SIDE = 256


@pytest.fixture(autouse=True)
def seeded():
    ampkit.manual_seed(0)


def int8_work():
    stats, total = ffi.new("amp_matmul_engine_stats *"), 0
    for index in range(lib.amp_matmul_engine_count()):
        check(lib.amp_matmul_get_engine_stats(index, stats, ffi.sizeof(stats[0])))
        total += stats.multiply_adds if "int8" in text(stats.name) else 0
    return total


@pytest.fixture(scope="module")
def one_matmul():
    """The int8 work of one square matmul in that mode: 0 on a CPU where bf16 is faster."""
    memory = [ffi.new("uint16_t[]", [0x3F80] * SIDE**2) for _ in range(3)]
    matrices = (lib.amp_matrix_dense(each, lib.AMP_BFLOAT16, SIDE, SIDE) for each in memory)
    before = int8_work()
    options = new_options("amp_raw_matmul_options", mode=lib.AMP_MATMUL_INT8)
    check(lib.amp_raw_matmul(*matrices, options))
    return int8_work() - before


def network(width=SIDE):
    return nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.Linear(width, width))


def step(model, x, forward=None):
    """The output, and the gradients of the input and the parameters."""
    model.zero_grad()
    x = x.detach().requires_grad_()
    with ampkit.autocast("cpu"):
        y = (forward or model)(x)
    y.float().square().sum().backward()
    return [y, x.grad, *(each.grad for each in model.parameters())]


def relative_error(ours, exact):
    return np.linalg.norm(values(ours) - values(exact)) / np.linalg.norm(values(exact))


# ---- int8 ----


@pytest.mark.parametrize(("recipe", "matmuls"), [("int8", 3), ("int8-backward", 2)])
def test_int8_runs_in_the_chosen_layers_and_roles(recipe, matmuls, one_matmul):
    model, x = network(), ampkit.randn(SIDE, SIDE)
    plain = step(model, x)
    quant.convert(model, recipe, module_filter_fn=lambda _, name: name == "2")
    before = int8_work()
    results = step(model, x)
    assert int8_work() - before == matmuls * one_matmul
    assert (bits(results[0]) == bits(plain[0])) == (recipe == "int8-backward" or not one_matmul)
    # A matmul's error is 1 to 2%, and no result comes through more than two.
    assert max(map(relative_error, results, plain)) < 0.04


@pytest.mark.parametrize("recipe", INT8)
def test_int8_is_bf16_with_gradients_off(recipe):
    model, x = network(), ampkit.randn(SIDE, SIDE)
    with ampkit.no_grad(), ampkit.autocast("cpu"):
        assert bits(model(x)) == bits(quant.convert(model, recipe)(x))


@pytest.mark.parametrize("dtype", [ampkit.float32, ampkit.bfloat16, ampkit.float64])
def test_int8_needs_no_autocast(dtype, one_matmul):
    layer = quant.RecipeLinear(SIDE, SIDE, dtype=dtype, recipe="int8")
    before = int8_work()
    assert layer(ampkit.randn(SIDE, SIDE).to(dtype)).dtype == dtype
    assert int8_work() - before == one_matmul
    assert not ampkit.is_autocast_enabled("cpu")


@pytest.mark.parametrize(("recipe", "matmuls"), [("int8", 3), ("int8-backward", 2)])
def test_the_fused_loss_takes_int8(recipe, matmuls, one_matmul):
    head, x = nn.LinearCrossEntropyLoss(SIDE, SIDE), ampkit.randn(SIDE, SIDE)
    labels = ampkit.arange(SIDE)
    plain = step(head, x, lambda x: head(x, labels))
    quant.convert(head, recipe)
    before = int8_work()
    results = step(head, x, lambda x: head(x, labels))
    assert int8_work() - before == matmuls * one_matmul
    assert max(map(relative_error, results, plain)) < 0.04
    before = int8_work()
    with ampkit.no_grad():
        head(x, labels)
    assert int8_work() == before


def test_the_fused_loss_says_that_it_takes_no_other_recipe():
    head = nn.LinearCrossEntropyLoss(8, 8)
    with pytest.warns(UserWarning, match="linear is fused with its loss"):
        assert type(quant.convert(head, "mxfp8").linear) is nn.Linear
    with pytest.raises(RuntimeError, match="only the int8 recipes are fused"):
        quant.linear_cross_entropy(
            ampkit.randn(2, 8), head.linear.weight, ampkit.arange(2), recipe="nvfp4"
        )


# ---- The emulated recipes ----


def rounded(x, recipe, is_weight=False):
    """Along its rows, as float64."""
    name, options = recipe, {"block": (16, 16)} if is_weight and recipe == "nvfp4" else {}
    if recipe == "blockwise":
        name = "float8"
        options = {"block": (128 if is_weight else 1, 128), "round_scales_to_power_of_2": True}
    return values(quant.quantize(x, name, **options).dequantize())


def assert_is_product(ours, a, b):
    bound = sum_error_bound(a.shape[1] + 1) * (np.abs(a) @ np.abs(b).T)
    assert (np.abs(values(ours) - a @ b.T) <= bound).all()


@pytest.mark.parametrize("recipe", EMULATED)
def test_each_matmul_has_blocks_along_its_sum(recipe):
    x, w, dy = (
        ampkit.randn(shape) * ampkit.randn(shape).exp()
        for shape in [(141, 150), (135, 150), (141, 135)]
    )
    with ampkit.autocast("cpu", enabled=False, matmul="exact"):
        y = quant.linear(x.requires_grad_(), w.requires_grad_(), recipe=recipe)
    y.backward(dy)
    assert_is_product(y, rounded(x, recipe), rounded(w, recipe, True))
    if recipe != "nvfp4":  # whose gradients are rounded at random
        assert_is_product(x.grad, rounded(dy, recipe), rounded(w.t(), recipe, True))
        assert_is_product(w.grad, rounded(dy.t(), recipe), rounded(x.t(), recipe))


def test_nvfp4_gradients_are_right_on_average():
    x, w = ampkit.randn(24, 32).requires_grad_(), ampkit.randn(32, 32).requires_grad_()
    dy, rounds = ampkit.randn(24, 32), 100
    for _ in range(rounds):
        quant.linear(x, w, recipe="nvfp4").backward(dy)
    # One round is off by 14%. The mean keeps a tenth of that, and the 2% that scales clip.
    assert (
        relative_error(
            x.grad / rounds, dy @ ampkit.tensor(rounded(w.t(), "nvfp4", True)).float().t()
        )
        < 0.04
    )
    # What remains here is the rounding of x to nearest, 10%.
    assert relative_error(w.grad / rounds, dy.t() @ x) < 0.12


# ---- All of them ----


@each_recipe
@pytest.mark.parametrize("shape", [(0, 5, 3), (4, 0, 3), (4, 5, 0), (1, 1, 1), (3, 33, 17)])
def test_any_shape_trains(recipe, shape):
    rows, inputs, outputs = shape
    x, w = ampkit.ones(rows, inputs).requires_grad_(), ampkit.ones(outputs, inputs).requires_grad_()
    y = quant.linear(x, w, recipe=recipe)
    y.sum().backward()
    np.testing.assert_allclose(values(y), np.full((rows, outputs), inputs), rtol=0.02)
    assert x.grad.shape == x.shape and w.grad.shape == w.shape


@each_recipe
@pytest.mark.parametrize("nonfinite", [math.inf, math.nan])
def test_inf_and_nan_reach_the_result_and_the_scaler(recipe, nonfinite):
    layer, x = quant.RecipeLinear(SIDE, SIDE, recipe=recipe), ampkit.randn(SIDE, SIDE)
    flawed = x.clone()
    flawed[3, 5] = nonfinite
    with ampkit.autocast("cpu", ampkit.float16):
        assert not np.isfinite(values(layer(flawed))[3]).any()
        y = layer(x)
    layer.bias.requires_grad_(False)
    optimizer, scaler = ampkit.optim.SGD([layer.weight], lr=1), ampkit.GradScaler("cpu", 2.0)
    before = bits(layer.weight)
    scaler.scale((y * flawed).sum()).backward()
    scaler.step(optimizer)
    scaler.update()
    assert bits(layer.weight) == before and scaler.get_scale() == 1


@each_recipe
def test_compiling_and_checkpointing_change_no_bit(recipe):
    model, x = quant.convert(network(), recipe), ampkit.randn(SIDE, SIDE)

    def results(forward):
        ampkit.manual_seed(1)
        return [values(each).tobytes() for _ in range(3) for each in step(model, x, forward)]

    eager = results(model)
    assert results(lambda x: checkpoint(model, x)) == eager
    assert results(ampkit.compile(model, fullgraph=True)) == eager
    assert results(ampkit.compile(model, assume_static=True)) == eager


def test_a_compiled_model_follows_a_conversion(one_matmul):
    model, x = network(), ampkit.randn(SIDE, SIDE)
    compiled = ampkit.compile(model)
    step(model, x, compiled)
    quant.convert(model, "int8")
    before = int8_work()
    step(model, x, compiled)
    assert int8_work() - before == 6 * one_matmul


@each_recipe
def test_an_fp32_override_makes_a_plain_layer(recipe):
    plain, x = nn.Linear(SIDE, SIDE), ampkit.randn(SIDE, SIDE)
    layer = quant.convert(plain, recipe)
    with ampkit.autocast("cpu"), ampkit.amp.override(layer, "fp32"):
        y = layer(x)
    assert bits(y) == bits(plain(x))


def test_conversion_shares_parameters_and_replaces_a_recipe():
    model = network(8)
    parameters, keys = list(model.parameters()), list(model.state_dict())
    quant.convert(ampkit.float8.convert_to_float8_training(quant.convert(model, "nvfp4")), "int8")
    assert "recipe=int8" in repr(copy.deepcopy(model)[0])
    assert all(a is b for a, b in zip(parameters, model.parameters(), strict=True))
    assert list(model.state_dict()) == keys
    with pytest.raises(ValueError, match=r"'int4' is no recipe; there are .*int8-backward"):
        quant.convert(model, "int4")


# ---- Diagnosis ----


def cancelling_network():
    """The second layer's inputs share a large offset, which its weights cancel."""
    model = nn.Sequential(*(nn.Linear(SIDE, SIDE) for _ in range(3)))
    with ampkit.no_grad():
        model[0].bias.fill_(8)
        model[1].weight -= model[1].weight.mean(1, keepdim=True)
    return model


def watched(model):
    monitor = Monitor(model)
    with monitor:
        step(model, ampkit.randn(SIDE, SIDE))
    return monitor


@each_recipe
def test_the_monitor_measures_a_healthy_recipe(recipe, one_matmul):
    monitor = watched(quant.convert(network(), recipe))
    assert monitor.findings == [] and monitor.modules["1"].quantization_error is None
    least = {"blockwise": 0.03, "mxfp8": 0.03, "nvfp4": 0.1}.get(recipe, 0.005 if one_matmul else 0)
    assert monitor.modules["0"].quantization_error > least


@pytest.mark.parametrize("recipe", ["int8", "rowwise", *EMULATED])
def test_the_monitor_names_a_layer_that_should_stay_in_bf16(recipe, one_matmul):
    findings = watched(quant.convert(cancelling_network(), recipe)).findings
    found = [
        each for each in findings if each.kind == "quantization_error" and not each.in_backward
    ]
    assert [each.module for each in found] == (["1"] if one_matmul or recipe != "int8" else [])
    assert all(f"the recipe {recipe}" in each.text and "16 bits" in each.text for each in found)


def test_the_monitor_finds_what_a_blocks_outlier_flushes():
    model, x = quant.convert(network(64), "nvfp4"), ampkit.randn(64, 64)
    x[:, ::16] = 100
    monitor = Monitor(model)
    with monitor:
        model(x)
    (finding,) = monitor.findings
    assert (finding.kind, finding.module) == ("float8_flushed", "0")
    assert finding.dtype == ampkit.float4_e2m1fn_x2 and "blocks' scales" in finding.text


@pytest.mark.parametrize("recipe", ["int8", "mxfp8"])
def test_the_audit_names_the_layers_to_keep_in_bf16(recipe, one_matmul):
    model, x = cancelling_network(), ampkit.randn(SIDE, SIDE)
    tolerance = {"int8": 0.06, "mxfp8": 0.1}[recipe]
    only_last_two = quant.convert(
        copy.deepcopy(model), recipe, module_filter_fn=lambda _, n: n != "0"
    )
    found = audit(only_last_two, x, tolerance=tolerance)
    assert found.unquantized == (["1"] if one_matmul or recipe != "int8" else [])
    assert f"with {recipe} layers" in found.summary()
    assert ("Keep in bf16: 1." in found.summary()) == bool(found.unquantized)
    kept = {"0", *found.unquantized}
    again = audit(
        quant.convert(model, recipe, module_filter_fn=lambda _, n: n not in kept),
        x,
        tolerance=tolerance,
    )
    assert again.output_error == found.unquantized_output_error and again.unquantized == []
