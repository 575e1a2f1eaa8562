"""Saving and resuming a run from Python. tests/io has the format's own tests."""

import ampkit
import pytest
import safetensors.torch
from ampkit import nn, optim, training_state


class Run:
    """A tied weight, a buffer, two optimizers, a scaler and random batches."""

    def __init__(self, seed, lr):
        ampkit.manual_seed(seed)
        self.model = nn.Sequential(nn.Linear(4, 4), nn.ReLU(), nn.Linear(4, 4))
        first, last = self.model[0], self.model[2]
        last.weight = first.weight
        self.model.register_buffer("offset", ampkit.randn(4))
        groups = [{"params": [first.weight]}, {"params": [first.bias], "betas": (lr, 0.9)}]
        self.optimizers = [optim.AdamW(groups, lr), optim.SGD([last.bias], lr, momentum=0.9)]
        self.optimizers[0].set_schedule(warmup_steps=seed, total_steps=20)
        self.scaler = ampkit.GradScaler("cpu", init_scale=2.0**20, growth_interval=2)
        self.parts = (self.model, self.optimizers, self.scaler)

    def step(self):
        x = ampkit.randn(8, 4)
        with ampkit.autocast("cpu", ampkit.float16):
            loss = nn.functional.mse_loss(self.model(x + self.model.offset), x)
        self.scaler.scale(loss).backward()
        for optimizer in self.optimizers:
            self.scaler.step(optimizer)
            optimizer.zero_grad()
        self.scaler.update()
        return loss.item()


@pytest.mark.parametrize("stop", [0, 1, 7])
def test_a_run_resumes_bit_for_bit(tmp_path, stop):
    run = Run(seed=1, lr=0.05)
    for _ in range(stop):
        run.step()
    training_state.save(tmp_path / "stopped", *run.parts, position=stop)
    losses = [run.step() for _ in range(stop, 12)]
    training_state.save(tmp_path / "through", *run.parts)

    resumed = Run(seed=2, lr=0.5)
    position = training_state.load(tmp_path / "stopped", *resumed.parts)
    assert resumed.optimizers[0].param_groups[1]["betas"] == (0.05, 0.9)
    assert resumed.optimizers[0].state_dict()["schedule"] == (1, 20, 0)
    assert [resumed.step() for _ in range(position, 12)] == losses
    training_state.save(tmp_path / "resumed", *resumed.parts)
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "through").read_bytes()


def test_parts_and_options_can_be_left_as_they_are(tmp_path):
    saved, run = Run(seed=1, lr=0.05), Run(seed=2, lr=0.5)
    training_state.save(tmp_path / "run", *saved.parts)
    ampkit.manual_seed(9)
    training_state.load(tmp_path / "run", run.model, generator=None)
    assert ampkit.initial_seed() == 9
    assert run.model.offset.tolist() == saved.model.offset.tolist()
    training_state.load(tmp_path / "run", *run.parts, keep_options=True)
    assert run.optimizers[0].get_lr() == [0.25, 0.25]


def test_the_safetensors_package_finds_each_weight_once(tmp_path):
    training_state.save(tmp_path / "run", *Run(1, 0.1).parts, metadata={"note": "mine"})
    with safetensors.safe_open(tmp_path / "run", "pt") as file:
        names = file.keys()
        assert file.metadata() == {"ampkit.training_state": "1", "note": "mine"}
    weights = [name.removeprefix("model.") for name in names if name.startswith("model.")]
    assert weights == ["0.bias", "0.weight", "2.bias", "offset"]


def test_what_does_not_fit_is_refused(tmp_path):
    run = Run(1, 0.1)
    training_state.save(tmp_path / "run", run.model)
    with pytest.raises(ValueError, match="run: is from another optimizer"):
        training_state.load(tmp_path / "run", *run.parts)
    with pytest.raises(ValueError, match="run: is from another model"):
        training_state.load(tmp_path / "run", nn.Linear(4, 4))
    with pytest.raises(TypeError, match="SGD, Adam or AdamW"):
        training_state.save(
            tmp_path / "run", run.model, optim.Optimizer(run.model.parameters(), {})
        )
