"""The program, when it is signalled, killed or out of disk space."""

import json
import random
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest
from safetensors import safe_open
from support import PROGRAM, train

ENDLESS = ["--model=recipe", "--width=256", "--batch-size=4", "--threads=1", "--steps=1000000"]


@contextmanager
def running(*flags):
    """A run that has taken its first step."""
    command = [PROGRAM, "train", "--json", *ENDLESS, *map(str, flags)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert any(b"step" in line for line in process.stderr)
            yield process
        finally:
            process.kill()


def position_in(path):
    with safe_open(path, "np") as file:
        return int(file.get_tensor("position"))


def assert_as_if_it_had_stopped_there(path):
    planned = path.with_name("planned")
    train(*ENDLESS, "--save", planned, "--stop-after", position_in(path))
    assert path.read_bytes() == planned.read_bytes()


@pytest.fixture(autouse=True)
def default_signals():
    """A background job ignores SIGINT, nohup ignores SIGHUP, and children would inherit that."""
    numbers = signal.SIGINT, signal.SIGHUP
    before = [signal.signal(number, signal.default_int_handler) for number in numbers]
    yield
    for number, handler in zip(numbers, before, strict=True):
        signal.signal(number, handler)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGXCPU])
def test_a_signal_finishes_the_step_and_saves(tmp_path, number):
    with running("--save", tmp_path / "run") as process:
        process.stderr.close()  # as when Ctrl-C has ended a `tee`
        process.send_signal(number)
        report = json.load(process.stdout)
        assert process.wait() == 0
    assert report["steps"] == position_in(tmp_path / "run") < report["total_steps"]
    assert_as_if_it_had_stopped_there(tmp_path / "run")


def test_with_nothing_to_save_a_signal_ends_the_run():
    with running() as process:
        process.terminate()
        assert process.wait() == -signal.SIGTERM


@pytest.mark.parametrize("flag", ["--save", "--report"])
def test_two_live_runs_cannot_share_a_path(tmp_path, flag):
    path, link = tmp_path / "output", tmp_path / "link"
    link.symlink_to(path)
    second = [*ENDLESS, "--steps=1", "--overwrite", flag, link]
    with running(flag, path, *["--save-every=1"] * (flag == "--save")):
        result = subprocess.run([PROGRAM, "train", *second], capture_output=True, text=True)
        assert (result.returncode, result.stderr) == (
            1,
            f"ampkit: {link}: is in use by another run\n",
        )
    train(*second)  # the first was killed, and that frees the path
    assert not list(tmp_path.glob(".*.lock"))


def test_kill_during_saves_leaves_a_whole_file(tmp_path):
    path, delays = tmp_path / "run", random.Random(0)
    train(*ENDLESS, "--save", path, "--stop-after", 1)
    positions = [1]
    while len(positions) < 20 or positions[-1] < 10:
        with running("--resume", path, "--save", path, "--save-every", 1):
            time.sleep(delays.uniform(0, 0.002 * len(positions)))
        positions.append(position_in(path))
        assert len(positions) < 100
    assert positions == sorted(positions)
    assert_as_if_it_had_stopped_there(path)


def test_a_save_that_does_not_fit_fails_the_run_and_keeps_the_file(tmp_path):
    path = tmp_path / "run"
    train(*ENDLESS, "--save", path, "--stop-after", 1)
    before = path.read_bytes()
    command = [PROGRAM, "train", "--resume", path, "--save", path, "--save-every=2"]
    result = subprocess.run(
        ["prlimit", f"--fsize={len(before) // 2}", *command], capture_output=True, text=True
    )
    assert result.returncode == 1
    assert f"{path}: cannot be written: File too large" in result.stderr
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]
