"""The example back end and real devices, from Python."""

import os
import subprocess
import sys
from pathlib import Path

import ampkit
import numpy as np
import pytest
from ampkit import nn
from ampkit.amp import custom_bwd, custom_fwd
from ampkit.utils.checkpoint import checkpoint
from support import PROGRAM, STAND_INS, run_python, values

BUILD = PROGRAM.resolve().parents[1]
TOY = BUILD / "lib" / "toy.so"
FAULTY = BUILD / "tests" / "devices" / "faulty"
DEFAULT_DTYPES = {
    "toy": ampkit.bfloat16,
    **dict.fromkeys(("opencl", "cuda", "xpu"), ampkit.float16),
}


@pytest.fixture(params=DEFAULT_DTYPES)
def device(request):
    assert ampkit.load_backend(TOY) == "toy"
    if not ampkit.get_device_module(request.param).is_available():
        pytest.skip(f"this machine has no {request.param} device")
    if request.param in STAND_INS:
        pytest.skip(f"host memory stands in for {request.param}")
    return request.param


def other_low_dtype(device):
    return ampkit.float16 if DEFAULT_DTYPES[device] == ampkit.bfloat16 else ampkit.bfloat16


class Run:
    """The usual loop, in fp16 with the scaler."""

    def __init__(self, device):
        ampkit.manual_seed(3)
        self.device = device
        self.net = nn.Sequential(nn.Linear(16, 16), nn.ReLU(), nn.Linear(16, 4)).to(device)
        self.optimizer = ampkit.optim.AdamW(self.net.parameters(), lr=1e-2)
        self.scaler = ampkit.GradScaler(device, growth_interval=2, init_scale=256)
        self.x, self.labels = ampkit.randn(8, 16).to(device), ampkit.randint(4, (8,)).to(device)

    def step(self):
        with ampkit.autocast(self.device, ampkit.float16):
            loss = nn.functional.cross_entropy(self.net(self.x), self.labels)
        self.scaler.scale(loss).backward()
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.optimizer.zero_grad()
        return loss.item()


def test_a_run_goes_from_the_cpu_to_the_device_and_back(device, tmp_path):
    reference, path = Run("cpu"), tmp_path / "run.safetensors"
    expected, losses = [reference.step() for _ in range(9)], []
    for where in ("cpu", device, "cpu"):
        run = Run(where)
        if losses:
            ampkit.training_state.load(path, run.net, run.optimizer, run.scaler)
        losses += [run.step() for _ in range(3)]
        assert run.net[0].weight.device.type == where
        ampkit.training_state.save(path, run.net, run.optimizer, run.scaler)
    assert losses == pytest.approx(expected, rel=2e-3)
    assert run.scaler.get_scale() == reference.scaler.get_scale() == 256 * 2**4


def test_a_custom_function_gets_the_device_s_autocast(device):
    seen = []

    class Product(ampkit.autograd.Function):
        @staticmethod
        @custom_fwd(device_type=device)
        def forward(ctx, a, b):
            ctx.save_for_backward(a, b)
            return a @ b

        @staticmethod
        @custom_bwd(device_type=device)
        def backward(ctx, grad):
            a, b = ctx.saved_tensors
            seen.append((grad @ b.t()).dtype)
            return grad @ b.t(), a.t() @ grad

    class Widened(ampkit.autograd.Function):
        @staticmethod
        @custom_fwd(device_type=device, cast_inputs=ampkit.float32)
        def forward(ctx, x):
            seen.append((x.dtype, ampkit.is_autocast_enabled(device)))
            return 2 * x

        @staticmethod
        def backward(ctx, grad):
            return 2 * grad

    a = ampkit.ones(2, 2, device=device, requires_grad=True)
    with ampkit.autocast(device):
        y = Widened.apply(Product.apply(a, a))
    y.sum().backward()
    assert seen == [(ampkit.float32, False), DEFAULT_DTYPES[device]]
    assert a.grad.tolist() == [[8, 8], [8, 8]]


class Split(nn.Module):
    """Half on the CPU and half on a device. It notes the dtypes of each run."""

    def __init__(self, device):
        super().__init__()
        ampkit.manual_seed(5)
        self.first, self.second = nn.Linear(16, 16), nn.Linear(16, 16).to(device)
        self.dtypes = []

    def forward(self, x):
        hidden = self.first(x)
        y = self.second(hidden.to(self.second.weight.device))
        self.dtypes.append((hidden.dtype, y.dtype))
        return y.relu()


def test_a_checkpoint_replays_both_devices_autocast(device):
    x, plain, checkpointed = ampkit.randn(4, 16), Split(device), Split(device)
    with ampkit.autocast("cpu", other_low_dtype(device)), ampkit.autocast(device):
        losses = plain(x).sum(), checkpoint(checkpointed, x).sum()
    for loss in losses:
        loss.backward()
    assert checkpointed.dtypes == 2 * [(other_low_dtype(device), DEFAULT_DTYPES[device])]
    for ours, theirs in zip(checkpointed.parameters(), plain.parameters(), strict=True):
        np.testing.assert_array_equal(values(ours.grad), values(theirs.grad))


def test_a_graph_guards_each_device_s_autocast(device):
    x, halves = ampkit.randn(4, 16), Split(device)

    def model(x):
        return halves.second(halves.first(x).to(device))

    compiled = ampkit.compile(model, fullgraph=True)
    low = ampkit.bfloat16, ampkit.float16
    for on_host, on_device in 2 * [(a, b) for a in low for b in low]:
        with ampkit.autocast("cpu", on_host), ampkit.autocast(device, on_device):
            ours, theirs = compiled(x), model(x)
        assert ours.dtype == on_device
        np.testing.assert_array_equal(values(ours), values(theirs))
    assert [trace.replays > 0 for trace in compiled.traces] == 4 * [True]


def test_the_device_module_tells_of_memory_and_hardware(device):
    module = ampkit.get_device_module(ampkit.device(device, 0))
    before = module.memory_allocated()
    x = ampkit.empty(1000, device=device)
    assert module.memory_allocated(0) == before + 4000
    del x
    assert module.memory_reserved() >= module.memory_allocated() + 4000
    module.synchronize()
    assert module.get_device_name(0)
    with pytest.raises(RuntimeError, match="there is no device"):
        module.get_device_name(module.device_count())
    with pytest.raises(MemoryError, match=f"out of memory on {device}:0"):
        ampkit.empty(2**40, device=device)
    with pytest.raises(RuntimeError, match=f"are on cpu and {device}:0"):
        ampkit.ones(2) + ampkit.ones(2, device=device)


def test_every_accelerator_offers_what_cuda_does():
    offered = {name for name in dir(ampkit.cuda) if name[0] != "_"} - {"amp"}
    assert offered == {name for name in dir(ampkit.xpu) if name[0] != "_"}


def test_the_shorthands_take_an_index_or_a_device():
    x = ampkit.ones(2)
    assert x.cuda(0).device == x.cuda(ampkit.device("cuda:0")).device == ampkit.device("cuda", 0)
    assert nn.Linear(1, 1).xpu(0).weight.device == x.xpu().device == ampkit.device("xpu", 0)
    absent = ampkit.cuda.device_count()
    with pytest.raises(RuntimeError, match=f'no device "cuda:{absent}"'):
        nn.Linear(1, 1).cuda(absent)
    with pytest.raises(ValueError, match="expected a cuda device, not cpu"):
        x.cuda("cpu")


@pytest.mark.parametrize(
    ("path", "error", "message"),
    [
        (FAULTY / "newer.so", NotImplementedError, "has version 2"),
        (FAULTY / "incomplete.so", ValueError, '"scatter_add" is missing'),
        (FAULTY / "closed.so", RuntimeError, "not plugged in"),
        (FAULTY / "absent.so", FileNotFoundError, "absent.so"),
        (__file__, OSError, "cannot load"),
    ],
    ids=["newer", "incomplete", "closed", "absent", "text"],
)
def test_a_bad_back_end_is_refused(path, error, message):
    with pytest.raises(error, match=message):
        ampkit.load_backend(path)


def test_these_tests_use_a_gpu_that_the_driver_offers():
    mock = BUILD / "tests" / "gpu" / "mock"
    if not (mock / "libcuda.so.1").exists():
        pytest.skip("the mock CUDA driver was not built")
    code = "import ampkit, conftest, support; print(ampkit.cuda.device_count(), support.STAND_INS)"
    mocked = {**os.environ, "LD_LIBRARY_PATH": str(mock), "AMPKIT_OPENCL": "0"}
    assert run_python(code, env=mocked, cwd=Path(__file__).parent) == "2 ['xpu']\n"


def test_with_no_driver_a_tensor_fails_and_autocast_switches_off(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    code = """
        import ampkit
        with ampkit.autocast("cuda"):
            print(ampkit.is_autocast_enabled("cuda"), ampkit.GradScaler("cuda").is_enabled())
        ampkit.ones(1, device="cuda")
    """
    command = [sys.executable, "-c", f"if True:{code}"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.stdout == "False False\n"
    assert result.stderr.count("UserWarning: there is no cuda device, so") == 2
    assert "there is no cuda device: " in result.stderr.splitlines()[-1]


def test_a_forked_child_is_told_that_the_driver_stayed_behind():
    if not ampkit.opencl.is_available():
        pytest.skip("this machine has no opencl device")
    code = """
        import os, sys, ampkit
        def in_child(work):
            if os.fork() == 0:
                try:
                    print(work())
                except RuntimeError as error:
                    print(error)
                sys.stdout.flush()
                os._exit(0)
            os.wait()
        where = ampkit.device("opencl")
        in_child(lambda: ampkit.tensor([1.0], device=where).item())
        x = ampkit.tensor([2.0], device=where)
        in_child(x.item)
        in_child(lambda: ampkit.ones(1 << 20, device=where))
        print(x.item())
    """
    before, read, made, parent = run_python(code).splitlines()
    assert (before, parent) == ("1.0", "2.0")
    assert read == made
    assert "opencl:0 was started before this process was forked" in read
