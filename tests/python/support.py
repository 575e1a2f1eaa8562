"""What the Python tests share."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path

import ampkit
import numpy as np
from ampkit._core import check, ffi, lib

PROGRAM = Path(ampkit.__file__).parent / "bin" / "ampkit"
# The largest relative error of one rounding to nearest.
ROUNDOFF = {"float64": 2**-53, "float32": 2**-24, "bfloat16": 2**-8, "float16": 2**-11}
STAND_INS = []  # the device types that have no hardware here


def attach_host_memory(device_type):
    """Gives a device type the CPU's required primitives, and none of the fused ones."""
    backend = ffi.new("amp_backend *")
    check(lib.amp_backend_get(b"cpu", backend, ffi.sizeof("amp_backend")))
    backend.size = ffi.offsetof("amp_backend", "empty_cache")
    check(lib.amp_backend_attach(device_type.encode(), backend))


def provide_device(device_type):
    """Leaves a device type its hardware. Only where there is none does host memory stand in."""
    if not ampkit.get_device_module(device_type).is_available():
        attach_host_memory(device_type)
        STAND_INS.append(device_type)


def dtype_name(dtype):
    """The same for both libraries."""
    return str(dtype).rpartition(".")[2]


def values(tensor):
    """Either library's tensor as a float64 array."""
    return tensor.detach().cpu().double().numpy()


def sum_error_bound(roundings):
    """The most that a float32 sum is off in any order, as a share of its terms' magnitudes.

    `roundings` is the most that a term meets: its own, and one for each other term.
    """
    share = roundings * ROUNDOFF["float32"]
    return share / (1 - share)


def bits(tensor):
    return np.ascontiguousarray(tensor.detach().cpu().float().numpy()).view(np.uint32).tolist()


def run_python(code, **options):
    """Runs code in a new interpreter, where no test has attached anything. Returns its output."""
    command = [sys.executable, "-c", textwrap.dedent(code)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def train(*flags):
    """The report of `ampkit train`."""
    command = [PROGRAM, "train", "--json", *map(str, flags)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)
