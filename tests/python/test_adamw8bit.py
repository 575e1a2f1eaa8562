"""8-bit moments, master weights and clipping within a step, in the package and the program."""

import copy

import ampkit
import pytest
from ampkit import nn, optim
from ampkit.monitor import Monitor
from support import bits, train, values

KINDS = {
    "8-bit": (optim.AdamW8bit, ampkit.float32, False),
    "8-bit on bf16": (optim.AdamW8bit, ampkit.bfloat16, False),
    "8-bit with masters": (optim.AdamW8bit, ampkit.bfloat16, True),
    "32-bit with masters": (optim.AdamW, ampkit.bfloat16, True),
}
GPT = ["--model", "gpt", "--layers", 1, "--width", 32, "--heads", 2, "--context", 16, "--steps", 30]
SEVEN_BYTES = ["--optimizer", "adamw8bit", "--weights", "bf16-master", "--precision", "bf16"]


class Run:
    def __init__(self, algorithm, dtype, masters, compiled=False, **options):
        ampkit.manual_seed(0)
        self.model = nn.Sequential(nn.Linear(9, 31), nn.ReLU(), nn.Linear(31, 3)).to(dtype)
        self.x, self.y = ampkit.randn(32, 9).to(dtype), ampkit.randn(32, 3)
        self.optimizer = algorithm(self.model.parameters(), 0.01, master_weights=masters, **options)
        self.scaler = ampkit.amp.GradScaler("cpu")
        self.loss = ampkit.compile(self.loss) if compiled else self.loss

    def loss(self):
        return nn.functional.mse_loss(self.model(self.x).float(), self.y)

    def steps(self, count, factor=1.0):
        for _ in range(count):
            self.scaler.scale(self.loss() * factor).backward()
            self.scaler.step(self.optimizer)
            self.scaler.update()
            self.optimizer.zero_grad()
        return [bits(each) for each in self.model.parameters()]


@pytest.mark.parametrize("kind", KINDS)
def test_training_follows_float32_adamw(kind):
    reference, run = Run(optim.AdamW, ampkit.float32, False), Run(*KINDS[kind])
    start = run.loss().item()
    reference.steps(30), run.steps(30)
    assert start - run.loss().item() == pytest.approx(start - reference.loss().item(), rel=0.02)


@pytest.mark.parametrize("kind", KINDS)
def test_every_way_to_resume_gives_the_same_bits(kind, tmp_path):
    run, path = Run(*KINDS[kind], max_grad_norm=0.1), tmp_path / "run"
    run.steps(3)
    ampkit.training_state.save(path, run.model, run.optimizer)
    from_file, from_dict = (Run(*KINDS[kind][:2], masters=False) for _ in range(2))
    ampkit.training_state.load(path, from_file.model, from_file.optimizer)
    from_dict.model.load_state_dict(run.model.state_dict())
    from_dict.optimizer.load_state_dict(run.optimizer.state_dict())
    copied = copy.deepcopy(from_dict)
    copied.loss = lambda: Run.loss(copied)
    assert len(copied.optimizer.state) == 4  # from now on, C adopts it at each step
    assert run.steps(3) == from_file.steps(3) == from_dict.steps(3) == copied.steps(3)


def test_compiling_watching_and_overflows_change_no_bit():
    kind = KINDS["8-bit with masters"]
    expected = Run(*kind, max_grad_norm=0.1).steps(4)
    assert Run(*kind, compiled=True, max_grad_norm=0.1).steps(4) == expected
    run = Run(*kind, max_grad_norm=0.1)
    assert run.steps(2) == run.steps(1, factor=float("inf"))
    with Monitor(run.model):
        assert run.steps(2) == expected


@pytest.mark.parametrize("masters", [False, True])
def test_the_monitor_sees_the_updates_that_only_master_weights_keep(masters):
    model = nn.Sequential(nn.LayerNorm(512, bias=False)).bfloat16()
    optimizer = optim.AdamW8bit(
        model.parameters(), stochastic_rounding=False, master_weights=masters, weight_decay=0
    )
    monitor, x = Monitor(model, every=5), ampkit.randn(8, 512).bfloat16()
    for _ in range(20):
        with monitor:
            model(x).float().pow(2).mean().backward()
            optimizer.step()
            optimizer.zero_grad()
    assert [each.kind for each in monitor.findings] == ([] if masters else ["lost_updates"])
    assert values(model[0].weight) == pytest.approx(0.98 if masters else 1, abs=2**-8)


@pytest.mark.parametrize(
    ("algorithm", "device"), [(optim.SGD, "cuda"), (optim.AdamW, "cpu"), (optim.AdamW8bit, "cpu")]
)
def test_a_step_clips_as_clip_grad_norm_does(algorithm, device):
    results = []
    for within in (False, True):
        weights = [ampkit.ones(200, device=device, requires_grad=True) for _ in range(2)]
        optimizer = algorithm([{"params": [each]} for each in weights], max_grad_norm=2.0 * within)
        for size in (3.0, 0.01, 50.0):
            for each in weights:
                each.grad = ampkit.full((200,), size, device=device)
            if not within:
                nn.utils.clip_grad_norm_(weights, 2)
            optimizer.step()
        results.append([bits(each) + bits(each.grad) for each in weights])
    assert results[0] == results[1]


def test_clipping_within_a_step_refuses_gradients_that_are_still_scaled():
    run = Run(*KINDS["8-bit"], max_grad_norm=1)
    run.scaler.scale(run.loss()).backward()
    with pytest.raises(RuntimeError, match="still scaled"):
        run.optimizer.step()


def test_a_state_of_another_width_is_refused(tmp_path):
    wide, narrow = Run(optim.AdamW, ampkit.float32, False), Run(*KINDS["8-bit"])
    wide.steps(1), narrow.steps(1)
    with pytest.raises(ValueError, match="exp_avg"):
        narrow.optimizer.load_state_dict(wide.optimizer.state_dict())
    ampkit.training_state.save(tmp_path / "run", wide.model, wide.optimizer)
    with pytest.raises(ValueError, match="is adamw, not adamw8bit"):
        ampkit.training_state.load(tmp_path / "run", narrow.model, narrow.optimizer)
    saved = narrow.optimizer.state_dict()
    saved["state"][0]["block_scales"] = saved["state"][0]["block_scales"].bfloat16()
    with pytest.raises((TypeError, RuntimeError), match="must be float32"):
        narrow.optimizer.load_state_dict(saved)


def test_the_program_trains_and_resumes_on_seven_bytes(tmp_path):
    whole, parts = tmp_path / "whole", tmp_path / "parts"
    report, plain = train(*GPT, *SEVEN_BYTES, "--save", whole), train(*GPT, "--precision", "bf16")
    assert (report["optimizer"], plain["optimizer"]) == ("adamw8bit", "adamw")
    assert report["validation_loss"] == pytest.approx(plain["validation_loss"], rel=0.005)
    assert whole.stat().st_size < 6 * report["parameters"]  # no gradients are saved
    train(*GPT, *SEVEN_BYTES, "--save", parts, "--stop-after", 7)
    train("--resume", parts, "--save", parts)
    assert parts.read_bytes() == whole.read_bytes()
    assert train(*GPT, "--optimizer", "sgd")["final_loss"] > plain["final_loss"]
