"""Turning the plug-in on and off, its threads, and running a script under it."""

import os
import signal
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import ampkit.torch
import pytest
import torch
from ampkit._core import lib
from ampkit.torch import _overrides, _probes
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
    return [torch._C._dispatch_dump(f"aten::{op}") for op in _overrides.KERNELS]


def python(*arguments, cwd=None, **environment):
    package_root = Path(ampkit.__file__).parent.parent
    environment = os.environ | NO_NATIVE_KERNELS | {"PYTHONPATH": str(package_root)} | environment
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def test_enable_and_disable_are_idempotent():
    untouched = dispatcher_state()
    ampkit.torch.disable()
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
        assert _overrides.settings.mode == lib.AMP_MATMUL_FAST and is_fast() == was_fast
    assert not runs_on_ampkit()


def test_the_environment_sets_the_default_mode(monkeypatch):
    monkeypatch.setenv("AMPKIT_MATMUL", "exact")
    ampkit.torch.enable(force=True)
    assert _overrides.settings.mode == lib.AMP_MATMUL_EXACT
    monkeypatch.delenv("AMPKIT_MATMUL")
    ampkit.torch.enable(force=True)
    assert _overrides.settings.mode == lib.AMP_MATMUL_FAST


def test_an_unknown_mode_changes_nothing():
    with pytest.raises(ValueError, match="'quick'"):
        ampkit.torch.enable("quick")
    assert not ampkit.torch.is_enabled()


def pretend_cpu(monkeypatch, native, *, bf16_instructions=True):
    monkeypatch.setattr(torch.cpu, "_is_avx512_supported", lambda: True)
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: bf16_instructions)
    for dtype, query in _probes._NATIVE_QUERIES.items():
        monkeypatch.setattr(torch.ops.mkldnn, query.split(".")[-1], lambda d=dtype: d in native)


def test_a_native_dtype_is_left_to_pytorch(monkeypatch):
    pretend_cpu(monkeypatch, {torch.bfloat16})
    with pytest.warns(UserWarning, match="leaves torch.bfloat16 to PyTorch") as caught:
        assert ampkit.torch.enable().dtypes == {torch.float16}
    assert caught[0].filename == __file__
    assert runs_on_ampkit(torch.float16) and not runs_on_ampkit(torch.bfloat16)


def test_with_both_dtypes_native_pytorch_is_untouched(monkeypatch):
    pretend_cpu(monkeypatch, BOTH)
    untouched = dispatcher_state()
    with pytest.warns(UserWarning, match="torch.bfloat16 and torch.float16"):
        ampkit.torch.enable()
    assert dispatcher_state() == untouched


def test_emulated_bfloat16_is_not_native(monkeypatch):
    pretend_cpu(monkeypatch, {torch.bfloat16}, bf16_instructions=False)
    assert ampkit.torch.enable().dtypes == BOTH


def test_all_that_is_missing_is_named(monkeypatch):
    monkeypatch.delattr(torch.library, "get_kernel")
    monkeypatch.setattr(torch.library.Library, "impl", lambda self, name, function, key: None)
    monkeypatch.setitem(_overrides.KERNELS, "mm.no_such_overload", None)
    with pytest.raises(RuntimeError, match=r"get_kernel.*mm\.no_such_overload.*with_keyset"):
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
    finally:
        stop.set()
        for worker in workers:
            worker.join()
    assert all(results)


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


@pytest.mark.parametrize(("arguments", "message"), [([], "usage"), (["absent.py"], "absent.py")])
def test_a_wrong_call_exits_with_2(arguments, message, tmp_path):
    run = python("-m", "ampkit.torch", *arguments, cwd=tmp_path)
    assert run.returncode == 2 and message in run.stderr
