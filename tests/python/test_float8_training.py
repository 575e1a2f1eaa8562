"""Float8 layers, checked against torchao's."""

import copy
import dataclasses
import math

import ampkit
import pytest
import torch
import torchao.float8 as ao
from ampkit import float8, nn
from ampkit.float8 import CastConfig, Float8LinearConfig, ScalingGranularity, ScalingType
from support import bits, sum_error_bound, train
from torchao.float8.float8_scaling_utils import hp_tensor_to_float8_dynamic

RECIPES = [recipe.value for recipe in float8.Float8LinearRecipeName]
each_recipe = pytest.mark.parametrize("recipe", RECIPES)
each_device = pytest.mark.parametrize("device", ["cpu", "cuda"])  # fused, and composed


def ours(tensor, device="cpu"):
    return ampkit.from_dlpack(tensor.detach().clone()).to(device)


def theirs(tensor):
    return torch.from_dlpack(tensor.detach().cpu())


def uneven(*shape, dtype=torch.float32):
    """Rows and columns of very different sizes, so that a misplaced scale shows."""
    sizes = torch.randn(*shape[:-1], 1).mul(2).exp() * torch.randn(shape[-1]).exp()
    return (torch.randn(*shape) * sizes).clamp(-6e4, 6e4).to(dtype)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def quantized_by_torchao(x, name, axis, power_of_two):
    granularity = ao.ScalingGranularity("tensorwise" if axis is None else "axiswise")
    cast = hp_tensor_to_float8_dynamic(
        x,
        getattr(torch, name),
        ao.LinearMMConfig(),
        scaling_granularity=granularity,
        axiswise_dim=axis,
        round_scales_to_power_of_2=power_of_two,
    )
    return cast._data, cast._scale


@each_device
@pytest.mark.parametrize("name", ["e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz"])
@pytest.mark.parametrize("block, axis", [((0, 0), None), ((1, 0), -1), ((0, 1), 0)])
def test_scales_and_values_are_torchaos_bit_for_bit(device, name, block, axis):
    name = f"float8_{name}"
    inputs = [uneven(37, 1101, dtype=dtype) for dtype in (torch.float, torch.bfloat16, torch.half)]
    inputs += [uneven(3, 5, dtype=torch.double), uneven(70, 9).t(), uneven(8, 6)[::2, 1:]]
    inputs += [uneven(4, 7) * size for size in (0, 1e-14, 1e-12, 1e30)]
    for x in inputs:
        for power_of_two in (False, True):
            values, scales = float8.quantize(
                ours(x, device),
                getattr(ampkit, name),
                block=block,
                round_scales_to_power_of_2=power_of_two,
            )
            their_values, their_scales = quantized_by_torchao(x, name, axis, power_of_two)
            assert bits(scales.flatten()) == bits(their_scales.flatten())
            assert torch.equal(theirs(values).view(torch.uint8), their_values.view(torch.uint8))


@each_device
def test_a_power_of_two_scale_never_rounds_up(device):
    x = torch.tensor([[448 / 2**20]]).nextafter(torch.tensor(1.0))
    assert quantized_by_torchao(x, "float8_e4m3fn", None, True)[1].item() == 2**20
    assert float8.quantize(ours(x, device), round_scales_to_power_of_2=True)[1].item() == 2**19


def run_layer(layer, x, grad):
    """The output, and the gradients of the input, the weight and the bias."""
    layer.zero_grad()
    x = x.detach().requires_grad_()
    y = layer(x)
    y.backward(grad.to(y.dtype))
    return [y.detach(), x.grad, layer.weight.grad, layer.bias.grad]


def twin_layers(features, outputs, our_config, their_config, device):
    plain = torch.nn.Linear(features, outputs)
    plain.weight.data = uneven(outputs, features)
    layer = nn.Linear(features, outputs, device=device)
    layer.load_state_dict({name: ours(value) for name, value in plain.state_dict().items()})
    return (
        float8.convert_to_float8_training(layer, config=our_config),
        ao.convert_to_float8_training(
            plain, config=dataclasses.replace(their_config, emulate=True)
        ),
    )


def term_magnitudes(layer, x, grad):
    """The sum of |a| |b| behind each element of `run_layer`, since a cast ignores signs."""
    layer = copy.deepcopy(layer)
    for parameter in layer.parameters():
        parameter.data.abs_()
    return run_layer(layer, x.abs(), grad.abs())


def assert_matches(our_layer, their_layer, rows, device):
    x, grad = uneven(*rows, our_layer.in_features), uneven(*rows, our_layer.out_features)
    with ampkit.autocast(device, enabled=False, matmul="exact"):
        results = run_layer(our_layer, ours(x, device), ours(grad, device))
    expected, sizes = run_layer(their_layer, x, grad), term_magnitudes(their_layer, x, grad)
    terms = [our_layer.in_features, our_layer.out_features, math.prod(rows), math.prod(rows)]
    for actual, wanted, size, count in zip(results, expected, sizes, terms, strict=True):
        # The float8 operands are the same, so the sides differ only in how they round a sum.
        # Applying the two scales and the bias adds at most four roundings.
        assert ((theirs(actual) - wanted).abs() <= 2 * sum_error_bound(count + 4) * size).all()


@each_recipe
@each_device
@pytest.mark.parametrize("rows, features, outputs", [((3,), 5, 7), ((2, 65), 600, 140)])
def test_recipes_match_torchaos_emulated_layer(recipe, device, rows, features, outputs):
    configs = (each.Float8LinearConfig.from_recipe_name(recipe) for each in (float8, ao))
    assert_matches(*twin_layers(features, outputs, *configs, device), rows, device)


def test_each_operand_follows_its_own_configuration():
    def config(package, library):
        def cast(granularity, dtype):
            return package.CastConfig(
                scaling_granularity=package.ScalingGranularity(granularity),
                target_dtype=getattr(library, f"float8_{dtype}"),
            )

        def disabled(dtype):
            return package.CastConfig(
                package.ScalingType.DISABLED, target_dtype=getattr(library, f"float8_{dtype}")
            )

        return package.Float8LinearConfig(
            cast_config_input=disabled("e5m2fnuz"),
            cast_config_weight=disabled("e4m3fnuz"),
            cast_config_grad_output=cast("tensorwise", "e5m2"),
            cast_config_weight_for_grad_input=cast("axiswise", "e4m3fnuz"),
            cast_config_grad_output_for_grad_weight=cast("axiswise", "e5m2"),
            cast_config_input_for_grad_weight=cast("tensorwise", "e5m2fnuz"),
        )

    layers = twin_layers(33, 17, config(float8, ampkit), config(ao, torch), "cpu")
    assert_matches(*layers, (20,), "cpu")


@each_recipe
def test_autocast_rounds_where_torchao_does_on_a_16_bit_input(recipe):
    configs = (each.Float8LinearConfig.from_recipe_name(recipe) for each in (float8, ao))
    our_layer, their_layer = twin_layers(48, 32, *configs, "cpu")
    x, grad = uneven(40, 48), uneven(40, 32)
    with ampkit.autocast("cpu", matmul="exact"):
        results = run_layer(our_layer, ours(x), ours(grad))
    assert [each.dtype for each in results] == [ampkit.bfloat16] + [ampkit.float32] * 3
    for actual, expected in zip(results, run_layer(their_layer, x.bfloat16(), grad), strict=True):
        assert (theirs(actual) == expected).float().mean() > 0.99


def test_the_layer_reads_the_autocast_of_its_inputs_device():
    layer = float8.Float8Linear(4, 3, device="cuda")
    x = ampkit.randn(2, 4, device="cuda")
    with ampkit.autocast("cpu"):
        assert layer(x).dtype is ampkit.float32
    with ampkit.autocast("cuda"):
        assert layer(x).dtype is ampkit.float16
        assert layer(x.double()).dtype is ampkit.float16
        assert layer.cpu()(x.cpu()).dtype is ampkit.float32


def make_model():
    return nn.Sequential(
        nn.Linear(6, 8), nn.GELU(), nn.Sequential(nn.Linear(8, 8), nn.Linear(8, 2))
    )


def test_conversion_shares_parameters_and_obeys_the_filter():
    model, plain, seen = make_model(), make_model(), []
    parameters = dict(model.named_parameters())

    def not_the_last(layer, name):
        seen.append(name)
        return layer.out_features != 2

    assert float8.convert_to_float8_training(model, module_filter_fn=not_the_last) is model
    assert seen == ["0", "2.0", "2.1"]
    converted = [name for name, m in model.named_modules() if isinstance(m, float8.Float8Linear)]
    assert converted == ["0", "2.0"]
    assert all(parameters[name] is each for name, each in model.named_parameters())
    plain.load_state_dict(model.state_dict())
    model.load_state_dict(plain.state_dict())
    x = ampkit.randn(4, 6)
    assert bits(copy.deepcopy(model)(x)) == bits(model(x)) != bits(plain(x))


def test_a_shared_layer_stays_shared_and_a_custom_one_stays_as_it_is():
    class Doubled(nn.Linear):
        def forward(self, input):
            return 2 * super().forward(input)

    shared = nn.Linear(3, 3)
    model = nn.Sequential(shared, Doubled(3, 3), shared)
    with pytest.warns(UserWarning, match="1 has its own forward"):
        float8.convert_to_float8_training(model)
    assert model[0] is model[2]
    assert [type(each) for each in model] == [float8.Float8Linear, Doubled, float8.Float8Linear]


def test_an_fp32_override_switches_float8_off():
    layer, x = float8.Float8Linear(9, 5), ampkit.randn(4, 9)
    plain = bits(nn.functional.linear(x, layer.weight, layer.bias))
    for target in (layer, "linear", "float8_linear"):
        with ampkit.autocast("cpu"), ampkit.amp.override(target, "fp32"):
            assert bits(layer(x)) == plain
    with ampkit.autocast("cpu"):
        usual = bits(layer(x))
        with ampkit.amp.override(layer, "lower"):
            assert bits(layer(x)) == usual != plain


def test_an_override_reaches_the_layer_as_one_op():
    layer, x = float8.Float8Linear(9, 5), ampkit.randn(4, 9)
    with ampkit.autocast("cpu"):
        usual = bits(layer(x))
        with ampkit.amp.override("add", "fp32"):
            assert bits(layer(x)) == usual
            assert (x.bfloat16() + 1).dtype is ampkit.float32
        for outer, inner in [
            (layer, "linear"),
            (layer, "float8_linear"),
            ("linear", "float8_linear"),
        ]:
            with ampkit.amp.override(outer, "fp32"), ampkit.amp.override(inner, "lower"):
                assert bits(layer(x)) == usual


def test_a_layer_that_is_compiled_alone_is_not_passed_over_in_silence():
    alone, whole = ampkit.compile(nn.Linear(3, 3)), ampkit.compile(make_model())
    for model, name in [(alone, "the module"), (nn.Sequential(alone), "0")]:
        with pytest.warns(UserWarning, match=f"{name} is compiled alone"):
            float8.convert_to_float8_training(model)
    x = ampkit.randn(4, 6)
    plain = bits(whole(x))
    assert bits(float8.convert_to_float8_training(whole)(x)) != plain


@each_recipe
def test_a_configuration_has_torchaos_fields_and_values(recipe):
    def described(config):
        return repr(config).replace("torch.", "ampkit.").removesuffix(")")

    made = [each.Float8LinearConfig.from_recipe_name(recipe) for each in (float8, ao)]
    defaults = [each.Float8LinearConfig() for each in (float8, ao)]
    for our_config, their_config in (made, defaults):
        assert described(our_config) == f"{described(their_config)}, keep_input_in_float8=False"
    assert repr(float8.Float8Linear(2, 3, config=made[0])).endswith(f"recipe={recipe})")
    custom = dataclasses.replace(made[0], round_scales_to_power_of_2=recipe == "tensorwise")
    assert "recipe=custom" in repr(float8.Float8Linear(2, 3, config=custom))


def test_a_torchao_script_trains_alike_with_its_imports_changed():
    def script(library, package):
        model = library.nn.Sequential(
            library.nn.Linear(16, 32), library.nn.ReLU(), library.nn.Linear(32, 3)
        )
        model.load_state_dict({name: library.from_dlpack(w.clone()) for name, w in start.items()})
        optimizer = library.optim.SGD(model.parameters(), lr=0.1)
        config = package.Float8LinearConfig(emulate=True, enable_fsdp_float8_all_gather=False)
        package.convert_to_float8_training(
            model, config=config, module_filter_fn=lambda mod, fqn: mod.out_features % 16 == 0
        )
        for _ in range(3):
            optimizer.zero_grad()
            loss = model(library.from_dlpack(x)).pow(2).mean()
            loss.backward()
            optimizer.step()
            yield loss.item()

    x = torch.randn(8, 16)
    shapes = {"0.weight": (32, 16), "0.bias": (32,), "2.weight": (3, 32), "2.bias": (3,)}
    start = {name: torch.randn(shape) / 4 for name, shape in shapes.items()}
    assert list(script(ampkit, float8)) == pytest.approx(list(script(torch, ao)), rel=1e-5)


DISABLED = CastConfig(ScalingType.DISABLED)
E5M2 = CastConfig(target_dtype=ampkit.float8_e5m2)


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda: Float8LinearConfig(cast_config_input=DISABLED), "input and weight are operands"),
        (lambda: Float8LinearConfig(cast_config_weight_for_grad_input=E5M2), "has one format"),
        (lambda: Float8LinearConfig.from_recipe_name("blockwise"), "there are tensorwise"),
        (lambda: CastConfig(target_dtype=ampkit.float16), "float8 types"),
        (lambda: CastConfig(ScalingType.DISABLED, ScalingGranularity.AXISWISE), "only with"),
        (lambda: Float8LinearConfig(*[DISABLED] * 6, keep_input_in_float8=True), "neither matmul"),
    ],
)
def test_a_contradictory_configuration_is_refused_when_it_is_made(make, message):
    with pytest.raises(AssertionError, match=message) as caught:
        make()
    assert isinstance(caught.value, ValueError)


@pytest.mark.long
def test_mlp_accuracy_is_within_half_a_point_of_bf16():
    baseline = train("--model", "mlp", "--precision", "bf16")["accuracy"]
    for recipe in RECIPES:
        report = train("--model", "mlp", "--precision", "fp8", "--fp8-recipe", recipe)
        assert abs(report["accuracy"] - baseline) <= 0.005


@pytest.mark.long
def test_gpt_validation_loss_is_within_2_percent_of_bf16():
    small = ["--model", "gpt", "--layers", 2, "--width", 128, "--heads", 4, "--context", 64]
    baseline = train(*small, "--steps", 300, "--precision", "bf16")["validation_loss"]
    for recipe in RECIPES:
        report = train(*small, "--steps", 300, "--precision", "fp8", "--fp8-recipe", recipe)
        assert report["validation_loss"] == pytest.approx(baseline, rel=0.02)
