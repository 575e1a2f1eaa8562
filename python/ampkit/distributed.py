"""Collectives over the ranks that `mpirun` started, under the names of `torch.distributed`.

With no launcher there is one rank, and MPI is not loaded. All ranks must make the same calls in the
same order; if they do not, each gets a RuntimeError that says where they are.
"""

from __future__ import annotations

import enum
import os
from typing import Protocol

from ampkit._core import Handle, c_string, check, lib, own, read_struct, state_lock
from ampkit._tensor.base import handle_of
from ampkit._tensor.tensor import Tensor

__all__ = [
    "ProcessGroup",
    "ReduceOp",
    "all_reduce",
    "barrier",
    "broadcast",
    "check_same",
    "destroy_process_group",
    "from_mpi",
    "get_node_local_rank",
    "get_rank",
    "get_world_size",
    "init_process_group",
    "is_available",
    "is_initialized",
    "shard_optimizer",
]

_BACKENDS = ("mpi", "gloo", "nccl")


class ReduceOp(enum.Enum):
    """How `all_reduce` combines the ranks' values."""

    SUM = lib.AMP_COMM_SUM
    AVG = lib.AMP_COMM_MEAN
    MIN = lib.AMP_COMM_MIN
    MAX = lib.AMP_COMM_MAX


class ProcessGroup:
    """Ranks that work together. `from_mpi` makes one, and None stands for all ranks."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    def rank(self) -> int:
        """This process's number in the group, from 0."""
        return int(lib.amp_comm_rank(self._handle))

    def size(self) -> int:
        """The number of ranks in the group."""
        return int(lib.amp_comm_size(self._handle))


_world: ProcessGroup | None = None


def resolve_group(group: ProcessGroup | None) -> ProcessGroup:
    if group is not None and not isinstance(group, ProcessGroup):
        raise TypeError(f"expected a ProcessGroup, as from_mpi() gives, not {type(group)}")
    group = group or _world
    if group is None:
        raise ValueError("there is no default process group; call init_process_group() first")
    return group


def is_available() -> bool:
    """Always: without MPI there is still the group of one."""
    return True


def is_initialized() -> bool:
    """Whether `init_process_group` has made the default group."""
    return _world is not None


def init_process_group(backend: str | None = None, *, world_size: int = -1, rank: int = -1) -> None:
    """Joins the ranks that the launcher started. `gloo` and `nccl` are accepted, and mean MPI."""
    global _world
    if backend is not None and backend not in _BACKENDS:
        raise ValueError(f"the backend must be one of {_BACKENDS}, not {backend!r}")
    with state_lock:
        world = ProcessGroup(own(lib.amp_comm_world()))
    # Under torchrun, each process would train alone and take itself for rank 0.
    expected = int(os.environ.get("WORLD_SIZE", -1)) if world_size < 0 else world_size
    if expected not in (-1, world.size()) or rank not in (-1, world.rank()):
        raise RuntimeError(
            f"this is rank {world.rank()} of {world.size()}, which is not what rank, world_size "
            "or WORLD_SIZE say; start the ranks with mpirun"
        )
    _world = world


def destroy_process_group() -> None:
    """Forgets the default group. MPI itself ends with the process."""
    global _world
    _world = None


class _Communicator(Protocol):
    def py2f(self) -> int: ...


def from_mpi(communicator: _Communicator | int) -> ProcessGroup:
    """The ranks of an mpi4py communicator, or of a Fortran handle. They must all call it."""
    handle = communicator.py2f() if hasattr(communicator, "py2f") else communicator
    if isinstance(handle, bool) or not isinstance(handle, int):
        raise TypeError(f"expected an mpi4py communicator or an int, not {type(communicator)}")
    with state_lock:
        return ProcessGroup(own(lib.amp_comm_adopt(handle)))


def get_rank(group: ProcessGroup | None = None) -> int:
    """This process's number in the group, from 0."""
    return resolve_group(group).rank()


def get_world_size(group: ProcessGroup | None = None) -> int:
    """The number of ranks in the group."""
    return resolve_group(group).size()


def get_node_local_rank() -> int:
    """This process's number among the ranks of its host, for choosing a device."""
    info = read_struct("amp_comm_info", lib.amp_comm_get_info, resolve_group(None)._handle)
    return int(info.local_rank)


def _run(function: Handle, group: ProcessGroup | None, *arguments: object) -> None:
    with state_lock:  # which backward holds too, so that one thread at a time is in MPI
        check(function(resolve_group(group)._handle, *arguments))


def barrier(group: ProcessGroup | None = None) -> None:
    """Returns once all ranks of the group have called it."""
    _run(lib.amp_comm_barrier, group)


def broadcast(tensor: Tensor, src: int, group: ProcessGroup | None = None) -> None:
    """Overwrites `tensor` with that of rank `src` of the group."""
    _run(lib.amp_comm_broadcast, group, handle_of(tensor), src)


def all_reduce(
    tensor: Tensor, op: ReduceOp = ReduceOp.SUM, group: ProcessGroup | None = None
) -> None:
    """Overwrites each element with `op` over the ranks."""
    _run(lib.amp_comm_all_reduce, group, handle_of(tensor), ReduceOp(op).value)


def check_same(text: str, group: ProcessGroup | None = None) -> None:
    """A ValueError on all ranks, with the first line that differs, unless all give one text."""
    _run(lib.amp_comm_check_same, group, c_string(text, "the text"))


def shard_optimizer(optimizer: object, model: object, *, reduce_scatter: bool = False) -> None:
    """Has each rank keep an equal share of the optimizer's state, like `ZeroRedundancyOptimizer`.

    `model` is the `DistributedDataParallel` with its parameters. All ranks must call this, and
    afterwards `step` and `training_state.save`; `state` and `state_dict` then raise.

    `reduce_scatter` saves a third of the bytes: backward gives a rank only the gradients of its own
    shards, and zeros elsewhere. Clip by the optimizer's `max_grad_norm`; accumulate in `no_sync`.
    """
    shard, replica = getattr(optimizer, "_shard", None), getattr(model, "_replica", None)
    if shard is None:
        raise TypeError(f"only ampkit's own optimizers can be sharded, not {type(optimizer)}")
    group = getattr(model, "process_group", None)
    if replica is None or not isinstance(group, ProcessGroup):
        raise TypeError(f"expected a DistributedDataParallel, not {type(model)}")
    shard(replica, group.size(), bool(reduce_scatter))
