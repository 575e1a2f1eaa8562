"""Turning the plug-in on and off, its threads, and running a script under it."""

import math
import os
import signal
import subprocess
import sys
import textwrap
import threading
from pathlib import Path
from types import SimpleNamespace

import ampkit.torch
import pytest
import torch
from ampkit._core import lib
from ampkit.torch import _onednn, _overrides, _settings, _threads
from test_plugin_kernels import low, multiply_adds

BOTH = {torch.bfloat16, torch.float16}
NO_NATIVE_KERNELS = {"ONEDNN_MAX_CPU_ISA": "AVX2"}


@pytest.fixture(autouse=True)
def disabled_afterwards():
    yield
    ampkit.torch.disable()


def runs_on_ampkit(dtype=torch.bfloat16, *kernels):
    a, before = low(128, 128).to(dtype), multiply_adds(*kernels)
    assert (a @ a).eq(128).all()
    return multiply_adds(*kernels) > before


def dispatcher_state():
    ops = [op for level in _overrides.LEVELS for op in level.kernels]
    return [torch._C._dispatch_dump(f"aten::{op}") for op in ops]


@pytest.fixture
def as_the_only_thread(monkeypatch):
    """The test runner has threads of its own, which call no op."""
    monkeypatch.setattr(sys, "_current_frames", lambda: {0: None})
    _overrides.swap_settings(None)


def python(*arguments, cwd=None, **environment):
    package_root = Path(ampkit.__file__).parent.parent
    environment = os.environ | NO_NATIVE_KERNELS | {"PYTHONPATH": str(package_root)} | environment
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def test_enable_and_disable_are_idempotent(as_the_only_thread):
    untouched = dispatcher_state()
    assert ampkit.torch.enable(force=True).dtypes == BOTH
    enabled = dispatcher_state()
    ampkit.torch.enable(force=True)
    assert dispatcher_state() == enabled != untouched
    assert ampkit.torch.is_enabled() and runs_on_ampkit()
    for _ in range(2):
        ampkit.torch.disable()
        assert dispatcher_state() == untouched
        assert not ampkit.torch.is_enabled() and not runs_on_ampkit()


def test_regions_nest_and_restore_the_mode():
    def is_fast():
        return runs_on_ampkit(torch.float16, "fast")

    with ampkit.torch.enable("fast", force=True):
        was_fast = is_fast()
        with pytest.raises(KeyError), ampkit.torch.enable("exact", force=True):
            assert runs_on_ampkit() and not is_fast()
            raise KeyError
        assert _settings.current.mode == lib.AMP_MATMUL_FAST and is_fast() == was_fast
    assert not runs_on_ampkit()


def test_the_environment_sets_the_default_mode(monkeypatch):
    monkeypatch.setenv("AMPKIT_MATMUL", "exact")
    ampkit.torch.enable(force=True)
    assert _settings.current.mode == lib.AMP_MATMUL_EXACT
    monkeypatch.delenv("AMPKIT_MATMUL")
    ampkit.torch.enable(force=True)
    assert _settings.current.mode == lib.AMP_MATMUL_FAST


def test_an_unknown_mode_changes_nothing():
    with pytest.raises(ValueError, match="'quick'"):
        ampkit.torch.enable("quick")
    assert not ampkit.torch.is_enabled()


# What PyTorch says of each: its CPU's features, and the dtypes that oneDNN accepts.
AVX512 = {"avx2", "avx512"}
CPUS = {
    "Zen 3": ({"avx2"}, set()),
    "Arrow Lake": ({"avx2"}, BOTH),
    "Ice Lake": (AVX512, {torch.bfloat16}),
    "Zen 4": ({*AVX512, "avx512_bf16"}, {torch.bfloat16}),
    "Sapphire Rapids": ({*AVX512, "avx512_bf16", "amx_tile"}, BOTH),
    "Graviton 3": (set(), {torch.bfloat16}),
}


def pretend_cpu(monkeypatch, name):
    features, accepted = CPUS[name]
    for feature in ("avx2", "avx512", "avx512_bf16", "amx_tile"):
        monkeypatch.setattr(torch.cpu, f"_is_{feature}_supported", lambda f=feature: f in features)
    for dtype, query in _onednn.QUERIES.items():
        monkeypatch.setattr(torch.ops.mkldnn, query, lambda d=dtype: d in accepted)


def autocast_runs_on_ampkit(dtype):
    with torch.autocast("cpu", dtype):
        return runs_on_ampkit(torch.float32)


@pytest.mark.parametrize("name", ["Zen 3", "Arrow Lake", "Ice Lake"])
def test_a_cpu_without_16_bit_multiplies_is_taken_over(name, monkeypatch):
    pretend_cpu(monkeypatch, name)
    assert ampkit.torch.enable().dtypes == BOTH


def test_with_avx512_bf16_autocast_alone_is_taken_over(monkeypatch):
    pretend_cpu(monkeypatch, "Zen 4")
    assert ampkit.torch.enable().dtypes == {torch.float16}
    assert runs_on_ampkit(torch.float16) and not runs_on_ampkit(torch.bfloat16)
    assert autocast_runs_on_ampkit(torch.bfloat16)


def test_a_dtype_with_faster_native_kernels_is_left_to_pytorch(monkeypatch):
    pretend_cpu(monkeypatch, "Graviton 3")
    with pytest.warns(UserWarning, match="leaves torch.bfloat16 to PyTorch") as caught:
        assert ampkit.torch.enable().dtypes == {torch.float16}
    assert caught[0].filename == __file__
    assert autocast_runs_on_ampkit(torch.float16) and not autocast_runs_on_ampkit(torch.bfloat16)


def test_with_amx_pytorch_is_untouched(monkeypatch, as_the_only_thread):
    pretend_cpu(monkeypatch, "Sapphire Rapids")
    untouched = dispatcher_state()
    with pytest.warns(UserWarning, match="torch.bfloat16 and torch.float16"):
        ampkit.torch.enable()
    assert dispatcher_state() == untouched


def test_all_that_is_missing_is_named(monkeypatch):
    monkeypatch.delattr(torch.library, "get_kernel")
    monkeypatch.setattr(torch.library.Library, "impl", lambda self, name, function, key: None)
    with pytest.raises(RuntimeError, match=r"get_kernel.*with_keyset"):
        ampkit.torch.enable()
    assert not ampkit.torch.is_enabled()


def test_without_pytorch_only_enable_fails():
    code = (
        "import sys; sys.modules['torch'] = None; import ampkit.torch as p; p.disable(); p.enable()"
    )
    assert "ampkit.torch needs PyTorch" in python("-c", code).stderr.splitlines()[-1]


def test_pytorchs_thread_count_wins():
    before = torch.get_num_threads()
    ampkit.torch.enable(force=True)
    try:
        ampkit.set_num_threads(5)
        for count in (1, 3):
            torch.set_num_threads(count)
            assert runs_on_ampkit() and ampkit.get_num_threads() == count
    finally:
        torch.set_num_threads(before)
        lib.amp_set_num_threads(0)


@pytest.mark.parametrize(
    ("threads", "quota", "variable", "expected"),
    [
        (6, 2.5, None, 2),
        (12, 8, None, 6),
        (6, 0.5, None, 1),
        (12, math.inf, None, 12),
        (5, 2.5, None, 5),  # no default of PyTorch's
        (6, 2.5, "OMP_NUM_THREADS", 6),
        (6, 2.5, "MKL_NUM_THREADS", 6),
    ],
)
def test_pytorchs_default_thread_count_is_held_to_the_quota(
    monkeypatch, threads, quota, variable, expected
):
    host = SimpleNamespace(cpus=12, cores=6, cpu_quota=quota)
    monkeypatch.setattr(_threads, "read_struct", lambda *_: host)
    monkeypatch.setattr(os, "cpu_count", lambda: host.cpus)
    for name in "OMP_NUM_THREADS", "MKL_NUM_THREADS":
        monkeypatch.setenv(name, str(threads) if name == variable else "")
    before = torch.get_num_threads()
    try:
        torch.set_num_threads(threads)
        _threads.fit_default.cache_clear()
        ampkit.torch.enable(force=True)
        assert runs_on_ampkit() and ampkit.get_num_threads() == torch.get_num_threads() == expected
        torch.set_num_threads(threads)
        ampkit.torch.enable(force=True)
        assert torch.get_num_threads() == threads
    finally:
        torch.set_num_threads(before)
        lib.amp_set_num_threads(0)


@pytest.mark.parametrize("imports", ["torch, ampkit.torch", "ampkit.torch, torch"])
def test_both_libraries_use_one_pool_of_threads(imports):
    """Two pools would spin against each other, each waiting for more work."""
    code = f"""
        import os, {imports}
        torch.set_num_threads(3)
        a = torch.randn(512, 512).bfloat16()
        threads = len(os.listdir("/proc/self/task"))
        assert ampkit.torch.enable().dtypes == {{torch.bfloat16, torch.float16}}
        a @ a
        print(len(os.listdir("/proc/self/task")) - threads, ampkit.get_num_threads())
    """
    run = python("-c", textwrap.dedent(code))
    assert (run.stdout, run.stderr) == ("0 3\n", "")


def test_switching_while_other_threads_multiply():
    a, stop, results = low(64, 64), threading.Event(), []

    def multiply():
        while not stop.is_set():
            results.append(bool((a @ a).eq(64).all()))

    workers = [threading.Thread(target=multiply) for _ in range(3)]
    for worker in workers:
        worker.start()
    try:
        while len(results) < 300:
            with ampkit.torch.enable(force=True):
                a @ a
                enabled = dispatcher_state()
            assert dispatcher_state() == enabled
    finally:
        stop.set()
        for worker in workers:
            worker.join()
    assert all(results)
    assert not runs_on_ampkit()  # only now, since it counts every thread's work


def test_ten_thousand_steps_leave_memory_flat():
    def resident_bytes():
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    weight, bias, x = low(8, 8).requires_grad_(), low(8), low(4, 8)
    ampkit.torch.enable(force=True)

    def train(steps):
        for _ in range(steps):
            torch.autograd.grad(torch.addmm(bias, x, weight), weight, x)
        return resident_bytes(), sys.getallocatedblocks()

    (memory, objects), (later_memory, later_objects) = train(500), train(10_000)
    assert later_memory - memory < 1 << 19
    assert later_objects - objects < 1000


SCRIPT = """
import atexit, pickle, sys
import neighbour

class Saved: pass

def fail():
    raise KeyError("failed")

atexit.register(lambda: print(type(pickle.loads(pickle.dumps(Saved()))), sys.argv))
print(sys.argv, sys.path, __name__, __file__, __spec__, __package__, __builtins__)
exec(sys.argv[1])
"""


@pytest.mark.parametrize(
    ("ending", "status"),
    [("sys.exit(7)", 7), ("fail()", 1), ("raise KeyboardInterrupt", -signal.SIGINT)],
)
def test_a_script_runs_as_under_python(ending, status, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/script.py").write_text(SCRIPT)
    (tmp_path / "folder/neighbour.py").touch()
    arguments = ["folder/script.py", ending, "--help", "-m"]
    plain = python(*arguments, cwd=tmp_path)
    run = python("-m", "ampkit.torch", *arguments, cwd=tmp_path)
    assert (run.returncode, run.stdout, run.stderr) == (status, plain.stdout, plain.stderr)


def test_an_unedited_script_runs_on_ampkit(tmp_path):
    script = tmp_path / "script.py"
    code = """
        import torch
        from ampkit._core import lib, read_struct
        with torch.autocast("cpu"):
            torch.ones(2, 3) @ torch.ones(3, 4)
        stats = read_struct("amp_matmul_stats", lib.amp_matmul_get_stats)
        print(stats.exact + stats.library)
    """
    script.write_text(textwrap.dedent(code))
    run = python("-m", "ampkit.torch", str(script))
    assert (run.returncode, run.stdout, run.stderr) == (0, "24\n", "")


def test_a_script_with_no_autocast_of_its_own_is_run_under_it(tmp_path):
    code = """
        import sys, torch
        layer = torch.nn.Linear(1, 1, bias=False)
        torch.nn.init.zeros_(layer.weight)
        optimizer = torch.optim.SGD(layer.parameters(), 1, fused=True)
        for _ in range(3):
            y = layer(torch.ones(1))
            optimizer.zero_grad()
            y.backward()
            optimizer.step()
        x, fine = torch.ones(1, 1, requires_grad=True), torch.full((1, 1), 1 + 2**-20)
        with torch.autocast("cpu", enabled=False):
            kept = x @ fine
        kept.backward(retain_graph=True)
        assert x.grad == torch.autograd.grad(kept, x)[0] == fine
        print(y.dtype, repr(y.detach().numpy()), sys.argv[1:])
    """
    (tmp_path / "script.py").write_text(textwrap.dedent(code))
    flags = "--autocast", "--force", "--report"
    run = python("-m", "ampkit.torch", *flags, "script.py", "--", "--force", cwd=tmp_path)
    assert run.stdout == "torch.bfloat16 array([-2.], dtype=float32) ['--', '--force']\n"
    assert "100.0%  fp32" in run.stderr and "3  linear" in run.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "usage"), (["absent.py"], "absent.py"), (["--fast", "a.py"], "--fast")],
)
def test_an_invalid_call_exits_with_2(arguments, message, tmp_path):
    run = python("-m", "ampkit.torch", *arguments, cwd=tmp_path)
    assert run.returncode == 2 and message in run.stderr
