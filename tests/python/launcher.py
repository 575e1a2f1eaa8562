"""Real mpirun, for the tests that need several ranks."""

import math
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from ampkit._core import lib, read_struct
from support import PROGRAM

LAUNCH = Path(__file__).parents[1] / "distributed" / "launch.sh"
MODULE = PROGRAM.resolve().parents[1] / "lib" / "ampkit" / "mpi.so"
TIMED_OUT = 124
ANY_THREADS = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}

needs_mpi = pytest.mark.skipif(
    not (MODULE.exists() and shutil.which("mpirun")), reason="ampkit was built without MPI"
)


def default_threads():
    host = read_struct("amp_host_info", lib.amp_host_get_info)
    return max(math.floor(min(host.cores, host.cpu_quota)), 1)


def start(*words, **options):
    """`words` are mpirun's. Each rank has one thread, unless `env` says otherwise."""
    options.setdefault("env", os.environ | {"OMP_NUM_THREADS": "1"})
    command = [LAUNCH, *map(str, words)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, errors="replace", **pipes, **options)


def finish(job):
    out, err = job.communicate()
    assert job.returncode != TIMED_OUT, f"the ranks hung:\n{err}"
    return subprocess.CompletedProcess(job.args, job.returncode, out, err)


def mpirun(*words, **options):
    return finish(start(*words, **options))
