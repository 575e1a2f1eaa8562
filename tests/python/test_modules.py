import copy
import pickle
from pathlib import Path

import ampkit
import pytest
import torch


def make_model(t):
    class Model(t.nn.Module):
        def __init__(self):
            super().__init__()
            self.blocks = t.nn.ModuleList([t.nn.Linear(3, 3), t.nn.Linear(3, 3, bias=False)])
            self.blocks[1].weight = self.blocks[0].weight
            self.head = t.nn.Sequential(t.nn.ReLU(), t.nn.Linear(3, 2))
            self.gain = t.nn.Parameter(t.ones(1))
            self.register_buffer("count", t.tensor(0))
            self.register_buffer("scratch", t.zeros(1), persistent=False)

        def forward(self, x):
            self.count += 1
            for block in self.blocks:
                x = block(x)
            return self.head(x) * self.gain

    return Model()


def test_names_and_their_order_are_pytorchs():
    def names(t):
        model = make_model(t)
        walks = (
            model.named_parameters,
            model.named_buffers,
            model.named_modules,
            model.named_children,
        )
        return [
            list(model.state_dict()),
            repr(model.head),
            *([name for name, _ in walk()] for walk in walks),
        ]

    assert names(ampkit) == names(torch)


def test_pytorchs_state_gives_pytorchs_output():
    ours, theirs, x = make_model(ampkit), make_model(torch), torch.randn(5, 3)
    ours.load_state_dict({name: ampkit.from_dlpack(v) for name, v in theirs.state_dict().items()})
    torch.testing.assert_close(torch.from_dlpack(ours(ampkit.from_dlpack(x)).detach()), theirs(x))
    assert ours.count.item() == 1


def test_a_state_that_does_not_fit_changes_nothing():
    model = make_model(ampkit)
    zeros = {name: ampkit.zeros_like(value) for name, value in model.state_dict().items()}
    for change, text in [
        ({"head.1.bias": ampkit.zeros(3)}, r"head.1.bias has shape \[3\], not \[2\]"),
        ({"extra": ampkit.zeros(1)}, "unexpected_keys.*extra"),
        ({"count": torch.tensor(0)}, "count is a .*torch.Tensor"),
    ]:
        with pytest.raises(RuntimeError, match=text):
            model.load_state_dict({**zeros, **change})
    assert model.gain.item() == 1
    keys = model.load_state_dict({"gain": zeros["gain"]}, strict=False)
    assert "count" in keys.missing_keys and model.gain.item() == 0


def test_moving_keeps_the_parameters_that_an_optimizer_holds():
    model = make_model(ampkit)
    optimizer = ampkit.optim.SGD(model.parameters(), lr=1)
    model.gain.grad = ampkit.ones(1)
    model.head.requires_grad_(False)
    model.to("cuda", ampkit.float64)
    optimizer.step()
    assert (model.gain.item(), model.gain.dtype, model.count.dtype) == (
        0,
        ampkit.float64,
        ampkit.int64,
    )
    assert str(model.count.device) == "cuda:0" and not model.head[1].weight.requires_grad


def test_copies_keep_ties_and_are_separate():
    model = ampkit.nn.Sequential(ampkit.nn.Linear(2, 2), ampkit.nn.Linear(2, 2)).eval()
    model[1].weight = model[0].weight
    for duplicate in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert duplicate[1].weight is duplicate[0].weight and not duplicate[0].training
        assert (
            isinstance(duplicate[0].bias, ampkit.nn.Parameter) and duplicate[0].bias.requires_grad
        )
        assert duplicate[0].bias.tolist() == model[0].bias.tolist()
        ampkit.nn.init.zeros_(duplicate[0].bias)
        assert duplicate[0].bias.tolist() != model[0].bias.tolist()


@pytest.mark.parametrize("t", [ampkit, torch], ids=["ampkit", "torch"])
def test_common_mistakes(t):
    class Forgetful(t.nn.Module):
        def __init__(self):
            self.layer = t.nn.ReLU()

    with pytest.raises(AttributeError, match="__init__"):
        Forgetful()
    with pytest.raises(NotImplementedError):
        t.nn.Module()(1)
    with pytest.raises(TypeError):
        t.nn.Linear(1, 1).weight = t.ones(1, 1)
    with pytest.raises(RuntimeError):
        t.nn.Linear(2, 1)(t.ones(3))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("xavier_uniform_", [2]),
        ("xavier_normal_", []),
        ("kaiming_uniform_", [5**0.5]),
        ("kaiming_normal_", [0, "fan_out", "relu"]),
    ],
)
def test_initialisers_have_pytorchs_spread(name, arguments):
    def spread(t):
        t.manual_seed(0)
        return getattr(t.nn.init, name)(t.empty(96, 32, 3, 3), *arguments).std().item()

    assert spread(ampkit) == pytest.approx(spread(torch), rel=0.03)


@pytest.mark.parametrize("t", [ampkit, torch], ids=["ampkit", "torch"])
def test_a_container_has_no_forward_to_run(t):
    container = t.nn.ModuleDict([("a", t.nn.ReLU())])
    assert hasattr(container, "forward") and "a" in container
    with pytest.raises(NotImplementedError, match="ModuleDict"):
        container(t.ones(1))


def test_a_tied_weight_loads_under_one_name():
    model = make_model(ampkit)
    state = {name: ampkit.ones_like(value) for name, value in model.state_dict().items()}
    del state["blocks.1.weight"]
    assert model.load_state_dict(state) == ([], [])
    assert model.blocks[1].weight.sum().item() == 9
    del state["blocks.0.weight"]
    with pytest.raises(RuntimeError, match=r"blocks\.0\.weight"):
        model.load_state_dict(state)


def test_moving_leaves_another_modules_buffer_and_keeps_its_own_tied():
    shared, modules = ampkit.tensor([70000.0]), [ampkit.nn.Module() for _ in range(3)]
    for module in modules:
        module.register_buffer("level", shared)
    ampkit.nn.Sequential(*modules[:2]).half()
    assert modules[0].level is modules[1].level and modules[0].level.dtype is ampkit.float16
    assert modules[2].level.item() == 70000


@pytest.mark.parametrize(
    ("method", "call"),
    [
        ("_apply", lambda model: model.double()),
        ("_save_to_state_dict", lambda model: model.state_dict()),
        ("_load_from_state_dict", lambda model: model.load_state_dict({})),
    ],
)
def test_an_override_that_would_not_be_called_is_refused(method, call):
    custom = type("Custom", (ampkit.nn.Module,), {method: lambda *_: None})
    with pytest.raises(NotImplementedError, match=method):
        call(ampkit.nn.Sequential(custom()))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("Linear", [300, 200]),
        ("Conv2d", [30, 200, 3]),
        ("Embedding", [2, 9000, 1]),
        ("LayerNorm", [4]),
        ("RMSNorm", [4]),
        ("BatchNorm1d", [4]),
    ],
)
def test_reset_parameters_draws_as_pytorchs_does(name, arguments):
    def sizes(t):
        t.manual_seed(0)
        layer = getattr(t.nn, name)(*arguments)
        for tensor in layer.state_dict().values():
            tensor.fill_(7)
        layer.reset_parameters()
        return [tensor.double().abs().mean().item() for tensor in layer.state_dict().values()]

    # The mean of 200 uniform magnitudes has a relative deviation of 0.04.
    assert sizes(ampkit) == pytest.approx(sizes(torch), rel=0.2)


def test_objects_that_release_0_1_0_saved_train_on():
    file = Path(__file__).parents[1] / "io" / "objects-saved-by-0.1.0.pt"
    net, loss, optimizer, scheduler, others = ampkit.load(file, weights_only=False)
    x, losses = ampkit.tensor([0, 1]), []
    for _ in range(3):
        optimizer.zero_grad()
        losses.append(loss(net(x), x))
        losses[-1].backward()
        optimizer.step()
        scheduler.step()
    # As that release went on.
    assert list(map(float, losses)) == pytest.approx([0.22593737, 0.17391351, 0.15244462], rel=1e-5)
    assert "scratch" not in net.state_dict() and net.double().scratch.dtype is ampkit.float64

    conv, nll, bce, bce_with_logits, scaler = others
    half = ampkit.full((1, 1, 1), 0.5)
    assert conv(half).shape == half.shape and nll(half[0], x[:1]).item() == -0.5
    assert bce(half, half).item() == pytest.approx(bce_with_logits(0 * half, half).item())
    assert scaler.get_scale() == 8


def test_a_probability_out_of_range_is_refused_on_a_device():
    two = ampkit.full((1,), 2.0, device="cuda")
    with pytest.raises(ValueError, match="from 0 to 1"):
        ampkit.nn.BCELoss()(two, two)
