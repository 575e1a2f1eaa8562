"""The program under what Slurm and Open MPI 5 give their processes, with stand-ins for both."""

import json
import os
import shlex
import subprocess

import pytest
from launcher import ANY_THREADS, default_threads
from support import PROGRAM

STEP = {"SLURM_JOB_ID": "7", "SLURM_NTASKS": "4", "SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "0"}
ONE_RANK = {"OMPI_COMM_WORLD_SIZE": "1", "OMPI_COMM_WORLD_LOCAL_SIZE": "1", "PRTE_LAUNCHED": "1"}
INFO = shlex.join([str(PROGRAM), "info", "--json"])
PIN = f"taskset -c {min(os.sched_getaffinity(0))}"


def train_and_save(path, variables):
    flags = ["--model", "recipe", "--width", "8", "--steps", "1", "--save", path]
    options = {"capture_output": True, "text": True, "timeout": 60}
    return subprocess.run([PROGRAM, "train", *flags], env=os.environ | variables, **options)


@pytest.mark.parametrize(
    "variables",
    [STEP, STEP | {"SLURM_PROCID": "3"}, STEP | {"SLURM_PROCID": "1", "SLURM_PTY_PORT": "1"}],
)
def test_slurm_tasks_with_no_pmi_are_refused(tmp_path, variables):
    result = train_and_save(tmp_path / "run", variables)
    assert result.returncode != 0 and not list(tmp_path.iterdir())
    assert "srun started 4 tasks" in result.stderr and "--mpi=pmix" in result.stderr


@pytest.mark.parametrize(
    "variables",
    [
        {name: value for name, value in STEP.items() if "STEP" not in name},
        STEP | {"SLURM_STEP_NUM_TASKS": "1"},
        STEP | {"SLURM_PTY_PORT": "1"},
        STEP | {"AMPKIT_MPI": "0"},
        STEP | {"OMPI_COMM_WORLD_SIZE": "1"},
    ],
    ids=["batch script", "one task", "interactive shell", "separate runs", "mpirun in a step"],
)
def test_a_process_that_is_alone_under_slurm_runs(tmp_path, variables):
    result = train_and_save(tmp_path / "run", variables)
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "run").exists()


def threads_under(launcher, script, options="", **variables):
    """A shell by the launcher's name, with its options on the command line, runs `script`."""
    command = [launcher, "-c", f"{script}; exit", *options.split()]
    environment = ANY_THREADS | ONE_RANK | variables
    output = subprocess.check_output(command, executable="bash", env=environment, timeout=60)
    return json.loads(output)["threads"]


@pytest.mark.parametrize(
    ("launcher", "options", "stays"),
    [
        ("prterun", "-n 1", False),
        ("/opt/mpi/bin/prted", "", False),
        ("prterun", "--map-by ppr:1:node:oversubscribe", False),
        ("prterun", "--bind-to core", True),
        ("prterun", "-map-by core", True),
        ("prterun", "--map-by=slot:PE=1", True),
        ("prterun", "--cpu-set 0", True),
        ("prterun", "--prtemca hwloc_default_binding_policy core", True),
    ],
)
def test_a_rank_leaves_its_core_unless_the_launcher_was_told_to_bind(launcher, options, stays):
    assert threads_under(launcher, f"{PIN} {INFO}", options) == (1 if stays else default_threads())


def test_a_rank_looks_past_a_script_but_keeps_a_core_that_was_chosen():
    in_script = f"{PIN} bash -c {shlex.quote(f'{INFO}; exit')}"
    assert threads_under("prterun", in_script) == default_threads()
    assert threads_under("prterun", in_script, PRTE_MCA_hwloc_default_binding_policy="core") == 1
    assert threads_under("script", f"{PIN} {INFO}") == 1


def test_openmp_binding_the_main_thread_costs_no_threads():
    assert threads_under("script", INFO, OMP_PLACES="cores") == default_threads()
