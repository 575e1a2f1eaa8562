"""PyTorch's default thread count, which knows nothing of a container's CPU quota."""

import functools
import os

import torch

from ampkit._core import lib, read_struct


@functools.cache
def fit_default() -> None:
    """Lowers it, once, to what can run at the same time.

    Both libraries share one OpenMP pool, so lowering ampkit's count alone would leave PyTorch's
    threads to spin through the quota, and resize the pool at every turn. A count that is not one of
    PyTorch's defaults was chosen by the user, and stays.
    """
    if os.environ.get("OMP_NUM_THREADS") or os.environ.get("MKL_NUM_THREADS"):
        return
    host = read_struct("amp_host_info", lib.amp_host_get_info)
    threads = torch.get_num_threads()
    is_default = threads in (host.cores, host.cpus, os.cpu_count())
    if is_default and threads > min(host.cpus, host.cpu_quota):
        torch.set_num_threads(max(int(min(host.cores, host.cpu_quota)), 1))
