"""ampkit.distributed and DistributedDataParallel: alone, and under mpirun."""

import copy
import sys
import textwrap
from pathlib import Path

import ampkit
import ampkit.distributed as dist
import pytest
from ampkit.nn.parallel import DistributedDataParallel
from launcher import mpirun, needs_mpi

CHECKS = Path(__file__).with_name("ranks_checks.py")
EXAMPLE = Path(__file__).parents[2] / "examples" / "data_parallel.py"


@pytest.fixture
def group_of_one():
    dist.init_process_group("gloo", world_size=1, rank=0)
    yield
    dist.destroy_process_group()


def test_a_group_must_be_started_and_be_what_was_asked_for(monkeypatch):
    with pytest.raises(ValueError, match="init_process_group"):
        dist.get_rank()
    with pytest.raises(ValueError, match="backend"):
        dist.init_process_group("pigeon")
    monkeypatch.setenv("WORLD_SIZE", "4")
    with pytest.raises(RuntimeError, match="start the ranks with mpirun"):
        dist.init_process_group()
    assert dist.is_available() and not dist.is_initialized()


def test_alone_the_wrapper_is_its_module(group_of_one):
    assert (dist.get_rank(), dist.get_world_size(), dist.get_node_local_rank()) == (0, 1, 0)
    layer = ampkit.nn.Linear(2, 1)
    model = DistributedDataParallel(layer, find_unused_parameters=True)
    assert list(model.state_dict()) == ["module.weight", "module.bias"]
    model(ampkit.tensor([[1.0, 2.0]])).backward()
    assert layer.weight.grad.tolist() == [[1, 2]]


def test_a_parameter_that_the_ranks_do_not_share_is_refused(group_of_one):
    model = DistributedDataParallel(ampkit.nn.Sequential(ampkit.nn.Linear(2, 1)))
    model.load_state_dict(model.state_dict())
    model.double()(ampkit.ones(2).double())
    model.module[0] = ampkit.nn.Linear(2, 1)
    with pytest.raises(RuntimeError, match=r"'0\.weight' was added or replaced"):
        model(ampkit.ones(2))


def test_bad_arguments(group_of_one):
    layer = ampkit.nn.Linear(2, 1)
    with pytest.raises(TypeError, match="Module"):
        DistributedDataParallel(layer.weight)
    with pytest.raises(TypeError, match="ProcessGroup"):
        DistributedDataParallel(layer, process_group="world")
    with pytest.raises(ValueError, match="exchange_dtype"):
        DistributedDataParallel(layer, exchange_dtype=ampkit.int64)
    with pytest.raises(ValueError, match="bucket_bytes"):
        DistributedDataParallel(layer, bucket_cap_mb=0)
    with pytest.raises(ValueError, match="-1"):
        DistributedDataParallel(layer).set_samples(-1)
    with pytest.raises(TypeError, match=r"\.module"):
        copy.deepcopy(DistributedDataParallel(layer))
    with pytest.raises(TypeError, match="mpi4py"):
        dist.from_mpi("world")
    with pytest.raises(ValueError, match="ReduceOp"):
        dist.all_reduce(layer.bias, "sum")


@needs_mpi
def test_three_ranks():
    result = mpirun("-n", 3, sys.executable, CHECKS)
    assert result.returncode == 0, result.stderr
    assert "checks passed on 3 ranks" in result.stdout


@needs_mpi
def test_the_example_learns_on_two_ranks():
    result = mpirun("-n", 2, sys.executable, EXAMPLE)
    assert result.returncode == 0, result.stderr
    losses = [float(line.split()[3]) for line in result.stdout.splitlines()]
    assert len(losses) == 7 and losses[-1] < losses[0] / 2


@needs_mpi
@pytest.mark.parametrize(
    ("leaving", "message"),
    [("1 / 0", "ZeroDivisionError"), ("sys.exit(0)", "rank 1 at the end of its program")],
)
def test_a_rank_that_leaves_ends_the_job(leaving, message):
    script = f"""
        import sys, ampkit
        ampkit.distributed.init_process_group()
        model = ampkit.nn.parallel.DistributedDataParallel(ampkit.nn.Linear(1, 1))
        if ampkit.distributed.get_rank() == 1:
            {leaving}
        model(ampkit.ones(1)).backward()
    """
    result = mpirun("-n", 2, sys.executable, "-c", textwrap.dedent(script))
    assert result.returncode == 1 and message in result.stderr
