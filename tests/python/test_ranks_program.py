"""The program under mpirun."""

import json
import math
import os
import re
import signal
import struct
import time

import ampkit
import numpy as np
import pytest
from launcher import ANY_THREADS, default_threads, finish, mpirun, needs_mpi, start
from support import PROGRAM, train

pytestmark = needs_mpi

GPT = ["--model", "gpt", "--layers", 1, "--width", 32, "--heads", 2, "--context", 16]
FP32 = ["--precision", "fp32", "--steps", 20]
ENDLESS = ["--model", "recipe", "--width", 64, "--batch-size", 8, "--steps", 10**7]
CPUS = default_threads()


def command(*flags):
    return [PROGRAM, "train", "--json", *flags]


def train_on(ranks, *flags, **options):
    result = mpirun("-n", ranks, *command(*flags), **options)
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("used") <= 1, "more than one rank shows its progress"
    return json.loads(result.stdout)  # which would fail on a second report


def complaints(result):
    return [line for line in result.stderr.splitlines() if line.startswith("ampkit: ")]


def write_images(folder, training):
    """Noisy 4x4 images, whose label is their brightest of four pixels."""
    folder.mkdir(exist_ok=True)
    pixels = np.random.default_rng(0).integers(0, 256, (training + 18, 4, 4), np.uint8)
    for name, images in ("train", pixels[:training]), ("t10k", pixels[training:]):
        labels = images[:, 0].argmax(axis=1).astype(np.uint8)
        for kind, array in ("images-idx3", images), ("labels-idx1", labels):
            header = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
            (folder / f"{name}-{kind}-ubyte").write_bytes(header + array.tobytes())
    return folder


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    """With the `sizes` of its parameters."""
    path = tmp_path_factory.mktemp("alone") / "run.safetensors"
    report, saved = train(*GPT, *FP32, "--save", path), ampkit.safetensors.load_file(path)
    return report | {"sizes": [t.numel() for name, t in saved.items() if name.endswith(".exp_avg")]}


def mib_sent(alone, ranks, gradient_bytes, weight_bytes):
    """Each parameter, and each rank's piece, is padded to whole blocks of 128 values."""
    blocks = sum(math.ceil(size / 128) for size in alone["sizes"])
    return math.ceil(blocks / ranks) * 128 * (ranks - 1) * (gradient_bytes + weight_bytes) / 2**20


@pytest.mark.parametrize(("ranks", "flags"), [(2, []), (3, []), (3, ["--compile"])])
def test_ranks_follow_the_single_process(alone, ranks, flags):
    together = train_on(ranks, *GPT, *FP32, *flags)
    assert len(together["losses"]) == 20
    assert together["losses"] == pytest.approx(alone["losses"], abs=1e-4)
    assert together["validation_loss"] == pytest.approx(alone["validation_loss"], abs=1e-4)
    assert (together["ranks"], together["batch_size"], alone["ranks"]) == (ranks, 8, 1)
    assert together["sent_mb"] == pytest.approx(mib_sent(alone, ranks, 4, 4))
    assert alone["sent_mb"] == 0


@pytest.mark.parametrize("model", ["mlp", "cnn"])
def test_a_last_batch_smaller_than_the_ranks(tmp_path, model):
    flags = ["--model", model, "--data", write_images(tmp_path, 33), "--batch-size", 16]
    flags += ["--precision", "fp32", "--epochs", 3, "--checkpoint-activations"]
    flags += ["--width", 16] if model == "mlp" else []
    expected, together = train(*flags), train_on(3, *flags)
    assert together["losses"] == pytest.approx(expected["losses"], abs=1e-4)
    assert together["accuracy"] == expected["accuracy"] > 0


@pytest.mark.parametrize(
    "model", [GPT, ["--model", "recipe", "--width", 16]], ids=["gpt", "recipe"]
)
def test_a_rank_that_never_has_a_sample(model):
    flags = [*model, "--batch-size", 2, "--precision", "fp32", "--steps", 4]
    expected, together = train(*flags), train_on(3, *flags)
    assert together["losses"] == pytest.approx(expected["losses"], abs=1e-4)
    assert together.get("validation_loss") == pytest.approx(expected.get("validation_loss"))


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_sixteen_bit_exchange(alone, precision):
    together = train_on(2, *GPT, "--steps", 20, "--precision", precision, "--exchange", precision)
    assert together["losses"] == pytest.approx(alone["losses"], abs=0.01)
    assert together["sent_mb"] == pytest.approx(mib_sent(alone, 2, 2, 4))


def test_without_sharding_only_gradients_are_sent(alone, tmp_path):
    flags = ["--exchange", "bf16", "--no-sharding", "--save", tmp_path / "run"]
    together = train_on(2, *GPT, *FP32, *flags)
    assert together["losses"] == pytest.approx(alone["losses"], abs=0.01)
    assert together["sent_mb"] * 2**20 == pytest.approx(2 * alone["parameters"])
    assert saved_step(tmp_path / "run") == 20


def test_float8_with_bfloat16_weights_and_a_report(alone, tmp_path):
    flags = ["--precision", "fp8", "--weights", "bf16-stochastic", "--report", tmp_path / "r.html"]
    together = train_on(2, *GPT, "--steps", 20, *flags)
    assert together["losses"] == pytest.approx(alone["losses"], abs=0.05)
    assert together["sent_mb"] == pytest.approx(mib_sent(alone, 2, 2, 2))
    assert [path.name for path in tmp_path.iterdir()] == ["r.html"]


def test_8_bit_moments_and_master_weights(alone):
    flags = ["--precision", "bf16", "--weights", "bf16-master", "--optimizer", "adamw8bit"]
    together = train_on(2, *GPT, "--steps", 20, *flags, "--compile")
    assert together["losses"] == pytest.approx(alone["losses"], abs=0.05)


@pytest.mark.parametrize("precision", ["int8", "nvfp4"])
def test_other_recipes(alone, precision):
    together = train_on(2, *GPT, "--steps", 20, "--precision", precision)
    assert together["losses"] == pytest.approx(alone["losses"], abs=0.05)


def test_an_overflow_at_the_smallest_scale_ends_all_ranks_with_its_cause():
    result = mpirun("-n", 3, *command(*ENDLESS, "--precision", "fp16", "--lr", 1e6))
    (line,) = complaints(result)
    assert "even at the smallest loss scale" in line and result.returncode == 1


def test_a_checkpoint_resumes_on_any_number_of_ranks(alone, tmp_path):
    saving = ["--save", tmp_path / "run.safetensors"]
    resuming = ["--resume", saving[1], *saving]
    losses = train_on(3, *GPT, *FP32, *saving, "--save-every", 2, "--stop-after", 7)["losses"]
    losses += train(*resuming, "--stop-after", 12)["losses"]
    losses += train_on(2, *resuming)["losses"]
    assert losses == pytest.approx(alone["losses"], abs=1e-4)
    assert list(tmp_path.iterdir()) == [saving[1]]


def test_threads_are_divided_among_a_hosts_ranks():
    flags = [*GPT, "--steps", 1]
    assert train_on(2, *flags, env=ANY_THREADS)["threads"] == max(CPUS // 2, 1)
    assert train_on(2, *flags, "--threads", 5)["threads"] == 2


def test_a_rank_leaves_the_one_core_that_it_gets_by_default_but_not_one_that_was_chosen():
    flags = [*GPT, "--steps", 1]
    plain = ANY_THREADS | {"LAUNCH_BINDING": "default"}
    assert train_on(1, *flags, env=plain)["threads"] == CPUS
    assert train_on(2, *flags, env=plain)["threads"] == max(CPUS // 2, 1)
    assert train_on(1, *flags, env=plain | {"LAUNCH_BINDING": "hwthread"})["threads"] == 1
    assert train_on(1, *flags, env=plain | {"AMPKIT_MPI": "1"})["threads"] == CPUS


@pytest.mark.parametrize(
    ("theirs", "complaint"),
    [
        (["--width", 16], 'rank 0 has "--width 32", and rank 1 has "--width 16"'),
        (["--exchange", "bf16"], 'rank 0 has "no --exchange", and rank 1 has "--exchange bf16"'),
        (["--lr", "fast"], "rank 1: --lr takes a number"),
    ],
)
def test_ranks_with_other_flags_stop_at_the_start(theirs, complaint):
    result = mpirun("-n", 1, *command(*GPT), ":", "-n", 1, *command(*GPT, *theirs))
    (line,) = complaints(result)
    assert complaint in line
    assert (result.returncode, result.stdout) == (2, "")
    assert "loss" not in result.stderr


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["compare"], "compare runs on one rank"),
        (["train", "--exchange", "fp16"], "needs the scaler"),
        (["train", "--exchange", "fp8"], "--exchange takes fp32, bf16 or fp16"),
    ],
)
def test_an_invalid_call_is_refused_once(words, complaint):
    result = mpirun("-n", 2, PROGRAM, *words)
    (line,) = complaints(result)
    assert complaint in line and result.returncode == 2


def on_two_hosts(folder, *flags):
    """Each rank finds relative paths in a folder of its own."""
    first, second = (["-n", 1, "-wdir", folder / name, *command(*flags)] for name in "ab")
    return mpirun(*first, ":", *second)


def test_hosts_with_other_files_stop_at_the_start(tmp_path):
    flags = ["--data", ".", "--width", 8, "--batch-size", 8]
    write_images(tmp_path / "a", 16)
    (tmp_path / "b").mkdir()
    (line,) = complaints(on_two_hosts(tmp_path, *flags))
    assert line.startswith("ampkit: rank 1: ") and "train-images" in line

    write_images(tmp_path / "b", 24)
    (line,) = complaints(on_two_hosts(tmp_path, *flags))
    assert 'rank 1 has "data of 3 training' in line

    for name in "ab":
        (tmp_path / name / "text").write_text(name * 500)
    (line,) = complaints(on_two_hosts(tmp_path, *GPT, "--data", "text"))
    assert line.count("with fingerprint") == 2

    for name, step in ("a", 2), ("b", 1):
        train(*GPT, "--save", tmp_path / name / "run", "--stop-after", step)
    (line,) = complaints(on_two_hosts(tmp_path, "--resume", "run"))
    assert "--resume file with checksum" in line


def saved_step(path):
    return ampkit.safetensors.load_file(path)["position"].item()


class EndlessRun:
    """Two ranks that save at every step, and have done so once."""

    def __init__(self, folder):
        self.path = folder / "saves" / "run.safetensors"
        self.path.parent.mkdir()
        note_pid = 'echo $$ >"$0/$OMPI_COMM_WORLD_RANK.pid" && exec "$@"'
        saving = command(*ENDLESS, "--save", self.path, "--save-every", 1)
        self.job = start("-n", 2, "sh", "-c", note_pid, folder, *saving)
        while not self.path.exists():
            assert self.job.poll() is None, self.job.communicate()
            time.sleep(0.01)
        self.pids = [int((folder / f"{rank}.pid").read_text()) for rank in range(2)]


@pytest.mark.parametrize("victim", [0, 1])
def test_a_killed_rank_ends_the_job_and_leaves_the_checkpoint_whole(tmp_path, victim):
    run = EndlessRun(tmp_path)
    os.kill(run.pids[victim], signal.SIGKILL)
    assert finish(run.job).returncode != 0
    step = saved_step(run.path)
    assert train("--resume", run.path, "--steps", step + 1)["first_step"] == step > 0


def test_a_signal_to_one_rank_stops_all_at_one_step(tmp_path):
    run = EndlessRun(tmp_path)
    os.kill(run.pids[1], signal.SIGTERM)
    result = finish(run.job)
    assert result.returncode == 0, result.stderr
    steps = json.loads(result.stdout)["steps"]
    assert result.stderr.count(f"stopped at step {steps} of") == 1
    assert saved_step(run.path) == steps


def test_the_estimate_of_memory_divides_the_state(tmp_path):
    config = {"model_type": "llama", "num_hidden_layers": 1000, "hidden_size": 65536}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "text").write_text("a" * 5000)
    result = mpirun("-n", 2, *command("--init", tmp_path, "--data", tmp_path / "text"))
    gradients, state = re.search(r"gradients (\S+), optimizer (\S+),", result.stderr).groups()
    assert state == gradients  # two moments, on two ranks


def test_a_save_that_fails_ends_all_ranks_with_its_reason(tmp_path):
    run = EndlessRun(tmp_path)
    run.path.parent.rename(tmp_path / "moved")
    result = finish(run.job)
    (line,) = complaints(result)
    assert "cannot be written" in line and result.returncode == 1
