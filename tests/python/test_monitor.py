"""Faults are planted, and must be found at the right place."""

import json
import math
from concurrent.futures import ThreadPoolExecutor

import ampkit
import numpy as np
import pytest
from ampkit import nn
from ampkit.monitor import Monitor
from ampkit.nn import functional as F
from ampkit.utils.checkpoint import checkpoint
from support import bits


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.up, self.down = nn.LayerNorm(16), nn.Linear(16, 32), nn.Linear(32, 16)
        self.drop = nn.Dropout(0.1)

    def forward(self, x):
        return x + self.drop(self.down(F.relu(self.up(self.norm(x)))))


class Net(nn.Module):
    def __init__(self, checkpointed=False):
        super().__init__()
        self.stem, self.stats = nn.Linear(8, 16), nn.BatchNorm1d(16)
        self.blocks = nn.Sequential(Block(), Block())
        self.head = nn.Linear(16, 4)
        self.checkpointed = checkpointed

    def forward(self, x):
        x = self.stats(self.stem(x))
        return self.head(checkpoint(self.blocks, x) if self.checkpointed else self.blocks(x))


class Lambda(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def train(model, monitor, dtype=ampkit.float16, *, x=None, scaler=None, weight=1.0, steps=1):
    device = next(model.parameters()).device.type
    x = ampkit.randn(32, 8) if x is None else x
    scaler = scaler or ampkit.GradScaler(device, enabled=False)
    optimizer = ampkit.optim.AdamW(model.parameters())
    for _ in range(steps):
        with monitor:
            with ampkit.autocast(device, dtype):
                output = model(x.to(device))
                loss = F.mse_loss(output, ampkit.ones_like(output)) * weight
            scaler.scale(loss).backward()
            scaler.step(optimizer)
            scaler.update()
            optimizer.zero_grad()
        monitor.record(loss)
    return monitor


def watch(model, *args, scaler=None, **options):
    return train(model, Monitor(model, scaler=scaler), *args, scaler=scaler, **options)


def places(monitor):
    return [(each.kind, each.module, each.op) for each in monitor.findings]


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf])
def test_bad_data(device, value):
    x = np.ones((2000, 8), np.float32)
    x[1234, 5] = value
    monitor = watch(Net().to(device), x=ampkit.tensor(x), steps=2)
    assert places(monitor) == [("data", "stem", "linear")]
    assert monitor.first_nonfinite.step == 1


@pytest.mark.parametrize(("value", "kind"), [(math.nan, "data"), (6e4, "forward_overflow")])
def test_an_op_in_place_is_judged_by_what_it_overwrote(value, kind):
    model = Lambda(lambda x: x.mul_(2))
    with Monitor(model) as monitor:
        model(ampkit.tensor([1, value]).half())
    assert places(monitor) == [(kind, "", "mul")]


def test_a_bad_weight():
    model = Net()
    model.blocks[1].up.weight.detach()[3, 3].fill_(math.nan)
    (finding,) = watch(model).findings
    assert (finding.kind, finding.parameter) == ("weights", "blocks.1.up.weight")


@pytest.mark.parametrize("checkpointed", [False, True])
@pytest.mark.parametrize("factor", [2e5, 1e7])  # the matmul overflows; so does the weight's cast
def test_a_forward_overflow(checkpointed, factor):
    model = Net(checkpointed)
    weight = model.blocks[1].up.weight.detach().mul_(factor)
    (finding,) = watch(model, scaler=ampkit.GradScaler("cpu")).findings
    assert (finding.kind, finding.module, finding.op) == (
        "forward_overflow",
        "blocks.1.up",
        "linear",
    )
    assert finding.dtype is ampkit.float16 and not finding.in_backward
    assert finding.input_magnitudes[1] == pytest.approx(weight.abs().max().item())
    assert "No loss scale cures" in finding.text


class Amplify(ampkit.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x.clone()

    @staticmethod
    def backward(ctx, grad):
        return grad * 1e4 * 1e4


def test_a_backward_overflow_is_a_finding_unless_a_scaler_absorbs_it():
    model = nn.Sequential(nn.Linear(8, 8), Lambda(Amplify.apply), nn.Linear(8, 8))
    assert places(watch(model)) == [("backward_overflow", "1", "Amplify")]
    monitor = watch(Net(), scaler=ampkit.GradScaler("cpu", init_scale=2.0**30))
    assert monitor.findings == []
    assert monitor.first_nonfinite.kind == "backward_overflow"
    assert "normal" in monitor.summary()


def test_an_overflow_at_the_scalers_minimum_is_a_finding():
    model = nn.Sequential(nn.Linear(8, 8), Lambda(Amplify.apply))
    scaler = ampkit.GradScaler("cpu", init_scale=64, min_scale=16)
    monitor = Monitor(model, scaler=scaler)
    with pytest.raises(RuntimeError, match="minimum scale"):
        train(model, monitor, scaler=scaler, steps=3)
    (finding,) = monitor.findings
    assert (finding.kind, finding.step) == ("backward_overflow", 3) and "min_scale" in finding.text


@pytest.mark.parametrize("second", [1.0, math.nan])
def test_an_absorbed_overflow_hides_no_later_micro_batch(second):
    model, scaler = nn.Linear(8, 8), ampkit.GradScaler("cpu", init_scale=2.0**30)
    with Monitor(model, scaler=scaler) as monitor:
        for value in (1.0, second):
            with ampkit.autocast("cpu", ampkit.float16):
                loss = scaler.scale(model(ampkit.full((4, 8), value)).float().pow(2).sum())
            (gradient,) = ampkit.autograd.grad(loss, [model.weight], create_graph=True)
            (loss + gradient.pow(2).sum()).backward()
            nn.utils.clip_grad_norm_(model.parameters(), math.inf).log()
    assert places(monitor) == ([] if second == 1 else [("data", "", "linear")])


def test_gradients_that_were_spoiled_elsewhere_are_not_called_data():
    model = nn.Linear(8, 8)
    model.weight.grad = ampkit.full((8, 8), math.inf)  # as by another rank's overflow
    with Monitor(model) as monitor:
        model(ampkit.ones(4, 8)).sum().backward()
        model.weight.grad.pow(2).sum().sqrt()
    assert monitor.findings == []


def test_a_weight_that_an_update_overflowed():
    model = nn.Linear(8, 8).half()
    monitor, optimizer = Monitor(model), ampkit.optim.SGD(model.parameters(), 1e7)
    for _ in range(2):
        with monitor:
            model(ampkit.ones(4, 8).half()).sum().backward()
            optimizer.step()
    assert monitor.first_nonfinite.parameter == "weight"
    assert "that step's update" in monitor.first_nonfinite.text


def test_a_kernel_of_the_users_is_named_like_any_op():
    def model(forward_factor):
        def times(x, factor):
            with np.errstate(over="ignore"):
                return ampkit.tensor(x.detach().numpy() * np.float16(factor))

        class Kernel(ampkit.autograd.Function):
            forward = staticmethod(lambda ctx, x: times(times(x, forward_factor), forward_factor))
            backward = staticmethod(lambda ctx, grad: times(grad, 1000))

        return nn.Sequential(nn.Linear(8, 8), Lambda(Kernel.apply), nn.Linear(8, 8))

    assert places(watch(model(1000))) == [("forward_overflow", "1", "Kernel")]
    monitor = watch(model(1), scaler=ampkit.GradScaler("cpu"))
    assert monitor.findings == []
    assert (monitor.first_nonfinite.op, monitor.first_nonfinite.in_backward) == ("Kernel", True)


@pytest.mark.parametrize(
    ("function", "kind", "op", "in_backward"),
    [
        (lambda x: x.log(), "invalid_operation", "log", False),
        (lambda x: x / (x * 0), "invalid_operation", "div", False),
        (lambda x: (x * 0).sqrt(), "invalid_operation", "sqrt", True),
        (lambda x: (x * 1000).exp(), "forward_overflow", "exp", False),
        (lambda x: x.abs() * -1e4 * 1e4, "forward_overflow", "mul", False),
    ],
)
def test_leaving_a_domain_is_told_from_overflow(function, kind, op, in_backward):
    monitor = watch(nn.Sequential(nn.Linear(8, 8), Lambda(function)))
    assert places(monitor) == [(kind, "1", op)]
    assert monitor.first_nonfinite.in_backward == in_backward


def test_masks_are_no_fault_until_they_hide_a_whole_row():
    def masked(hidden):
        mask = ampkit.arange(8) < hidden
        softmax = Lambda(lambda x: x.softmax(-1))
        return nn.Sequential(
            nn.Linear(8, 8), Lambda(lambda x: x.masked_fill(mask, -math.inf)), softmax
        )

    assert places(watch(masked(4), ampkit.bfloat16)) == []
    assert [each.module for each in watch(masked(8), ampkit.bfloat16).findings] == ["1"]


@pytest.mark.parametrize(("label", "modules"), [(7, []), (0, ["1"])])
@pytest.mark.parametrize(
    "logged", [lambda y: y.log_softmax(-1), lambda y: y.softmax(-1), ampkit.min]
)
def test_a_mask_is_blamed_only_for_the_loss_whatever_runs_after_it(label, modules, logged):
    mask = ampkit.arange(8) < 4
    model = nn.Sequential(nn.Linear(8, 8), Lambda(lambda x: x.masked_fill(mask, -math.inf)))
    with Monitor(model) as monitor:
        logits = model(ampkit.ones(1, 8))
        loss = F.cross_entropy(logits, ampkit.tensor([label]))
        logged(logits)
        loss.backward()
    assert [each.module for each in monitor.findings] == modules


@pytest.mark.parametrize("device", ["cpu", "xpu"])
def test_underflow_is_found_where_it_happens_and_a_scaler_cures_it(device):
    def model():
        ampkit.manual_seed(0)
        layers = nn.Sequential(nn.Linear(8, 64), nn.ReLU(), nn.Linear(64, 64), nn.Linear(64, 4))
        layers[2].weight.detach().mul_(1e-5)
        return layers.to(device)

    monitor = watch(model())
    assert places(monitor) == [("underflow", "2", "linear")]
    assert monitor.findings[0].share > 0.5
    assert monitor.modules["1"].underflow_share == 0  # ReLU's zeros are true ones
    assert min(monitor.modules["2"].gradients.counts) < -25
    assert watch(model(), scaler=ampkit.GradScaler(device)).findings == []
    assert watch(model(), ampkit.bfloat16).findings == []


def test_the_share_that_underflows_is_that_of_a_direct_count():
    gradient = (10 ** np.random.default_rng(0).uniform(-10, -6, (300, 200))).astype(np.float32)
    model = Lambda(lambda x: x.float())
    x = ampkit.ones(300, 200, dtype=ampkit.float16, requires_grad=True)
    with Monitor(model) as monitor:
        model(x).backward(ampkit.tensor(gradient))
    expected = (gradient.astype(np.float16) == 0).mean()
    assert monitor.modules[""].underflow_share == pytest.approx(expected, abs=0.025)


def test_histograms_count_exponents():
    model = Lambda(lambda x: x * 2)
    with Monitor(model) as monitor:
        model(ampkit.tensor([0, 0, 0.5, -0.75, 3, 2.0**-141]))
    histogram = monitor.modules[""].activations
    assert {e: n for e, n in histogram.counts.items() if n} == {-140: 1, 0: 2, 2: 1}
    assert (histogram.zeros, histogram.largest) == (2, 6)


@pytest.mark.parametrize(("batch", "side"), [(1, 2048), (4, 1024), (16, 256), (32, 128), (5, 197)])
def test_samples_favour_no_diagonal_row_or_column(batch, side):
    rows, columns = np.indices((side, side))
    model = Lambda(lambda x: x * 2)
    for pattern in (columns > rows, columns == rows, columns % 2, rows % 8 == 3, columns < 32):
        x = ampkit.tensor(pattern.astype(np.float32)).expand(batch, side, side)
        with Monitor(model) as monitor:
            model(x)
        zeros = monitor.modules[""].activations.zeros / x.numel()
        assert zeros == pytest.approx(1 - pattern.mean(), abs=0.03)


@pytest.mark.parametrize("stochastic", [False, True])
def test_adamw_never_moves_a_bf16_weight_of_one(stochastic):
    model = nn.Sequential(nn.LayerNorm(512)).bfloat16()
    optimizer = ampkit.optim.AdamW(model.parameters(), 1e-3, stochastic_rounding=stochastic)
    monitor, x = Monitor(model, every=10), ampkit.randn(8, 512).bfloat16()
    for _ in range(100):
        with monitor:
            model(x).float().pow(2).mean().backward()
            optimizer.step()
            optimizer.zero_grad()
    weight = model[0].weight.float().mean().item()
    if stochastic:
        assert monitor.findings == [] and weight == pytest.approx(0.9, abs=0.01)
    else:
        assert weight == 1
        assert [(f.kind, f.parameter, f.share) for f in monitor.findings] == [
            ("lost_updates", "0.weight", 1)
        ]


@pytest.mark.parametrize("device", ["cpu", "xpu"])
def test_an_outlier_flushes_float8_values(device):
    def run(outlier, recipe):
        model = nn.Sequential(nn.Linear(16, 16)).to(device)
        config = ampkit.float8.Float8LinearConfig.from_recipe_name(recipe)
        ampkit.float8.convert_to_float8_training(model, config=config)
        x = np.ones((4096, 16), np.float32)
        x[0, 0] = outlier
        with Monitor(model) as monitor, ampkit.autocast(device, ampkit.bfloat16):
            model(ampkit.tensor(x).to(device))
        return monitor

    monitor = run(1e6, "tensorwise")
    assert places(monitor) == [("float8_flushed", "0", "float8_quantize")]
    assert monitor.modules["0"].float8_flushed_share > 0.99
    assert monitor.modules["0"].float8_clipped_share == 0
    assert run(1e6, "rowwise").findings == run(1, "tensorwise").findings == []


def test_a_float8_cast_with_no_scale_clips_and_flushes():
    def run(dtype, *values):
        model = Lambda(lambda x: x.to(dtype))
        with Monitor(model) as monitor:
            model(ampkit.tensor(values))
        stats = monitor.modules[""]
        kinds = [each.kind for each in monitor.findings]
        return kinds, stats.float8_clipped_share, stats.float8_flushed_share

    e4m3, e5m2 = ampkit.float8_e4m3fn, ampkit.float8_e5m2
    assert run(e4m3, 0, 448, -500, 1e-4, 1e-5) == (["float8_clipped"], 0.25, 0.5)
    assert run(e4m3, 0.002, 0.0009) == (["float8_flushed"], 0, 0.5)
    assert run(e5m2, 1, 1e5) == (["forward_overflow"], 0, 0)
    assert run(e5m2, 1, 500.0) == ([], 0, 0)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("dtype", [ampkit.float16, ampkit.bfloat16])
@pytest.mark.parametrize("weight", [1, 1e-9])  # the second has gradients run again
def test_a_healthy_run_has_no_findings_and_watching_changes_nothing(device, dtype, weight):
    ends = []
    for every in (0, 1):
        ampkit.manual_seed(0)
        model, scaler = Net(checkpointed=True).to(device), ampkit.GradScaler(device)
        monitor = Monitor(model, every, scaler=scaler)
        train(model, monitor, dtype, scaler=scaler, steps=12, weight=weight)
        tensors = [*model.state_dict().values(), ampkit.rand(3)]
        ends.append([scaler.get_scale(), *map(bits, tensors)])
    assert ends[0] == ends[1]
    assert (monitor.findings == []) == (weight == 1 or dtype is ampkit.bfloat16)


@pytest.mark.filterwarnings("error")
def test_a_compiled_model_is_watched_eagerly():
    ends = []
    for every in (0, 2):
        ampkit.manual_seed(0)
        model = Net()
        compiled = ampkit.compile(model)
        monitor = train(compiled, Monitor(model, every), ampkit.bfloat16, steps=5)
        ends.append(list(map(bits, model.state_dict().values())))
    assert ends[0] == ends[1]
    model.blocks[1].up.weight.detach().mul_(1e6)
    assert places(train(compiled, monitor.watch_next())) == [
        ("forward_overflow", "blocks.1.up", "linear")
    ]


@pytest.mark.filterwarnings("error")
def test_a_compiled_stochastic_cast_draws_afresh():
    def cast(x):
        return x.to(ampkit.bfloat16, rounding="stochastic")

    x, runs = ampkit.full((100,), 1.003), []
    for function in (cast, ampkit.compile(cast)):
        ampkit.manual_seed(0)
        runs.append([bits(function(x)) for _ in range(3)])
    assert runs[0] == runs[1] and runs[1][1] != runs[1][2]


def test_steps_are_sampled_and_can_be_asked_for():
    model = Net()
    monitor = train(model, Monitor(model, every=4, steps_done=100), steps=6)
    train(model, monitor.watch_next(again=True), x=ampkit.full((4, 8), math.nan))
    data = json.loads(monitor.to_json())
    assert (data["first_step"], data["steps"], data["watched_steps"]) == (101, 6, 3)
    assert monitor.first_nonfinite.step == 106


def test_invalid_calls():
    model = Net()
    with pytest.raises(ValueError, match="every"):
        Monitor(model, -1)
    with pytest.raises(TypeError, match="Module"):
        Monitor(model.forward)
    with pytest.raises(RuntimeError, match="no step has begun"):
        Monitor(model).record(1)
    with pytest.raises(RuntimeError, match="is open"), Monitor(model), Monitor(model):
        pass
    with Monitor(model) as monitor, ThreadPoolExecutor() as pool:
        assert "another thread" in str(pool.submit(monitor.__enter__).exception())
    with pytest.raises(RuntimeError, match="linear"), Monitor(model):
        model(ampkit.ones(2, 3))
    assert watch(model, ampkit.bfloat16).findings == []


def test_the_cast_mode():
    x = ampkit.full((10000,), 1.001)
    generator = ampkit.Generator().manual_seed(1)
    for dtype in (ampkit.bfloat16, ampkit.float8_e4m3fn, ampkit.float8_e5m2):
        for size in (1, 2.0**-18):
            rounded = (x * size).to(dtype, rounding="stochastic", generator=generator).float()
            below, above = np.unique(rounded.numpy()).tolist()
            assert rounded.mean().item() == pytest.approx(1.001 * size, abs=(above - below) / 60)
    with pytest.raises(ValueError, match="rounding"):
        x.to(ampkit.bfloat16, rounding="up")
