"""Datasets, samplers and a loader that works in the calling thread."""

from ampkit.utils.data.dataloader import DataLoader, default_collate
from ampkit.utils.data.dataset import Dataset, IterableDataset, Subset, TensorDataset, random_split
from ampkit.utils.data.distributed import DistributedSampler
from ampkit.utils.data.sampler import BatchSampler, RandomSampler, Sampler, SequentialSampler

__all__ = [
    "BatchSampler",
    "DataLoader",
    "Dataset",
    "DistributedSampler",
    "IterableDataset",
    "RandomSampler",
    "Sampler",
    "SequentialSampler",
    "Subset",
    "TensorDataset",
    "default_collate",
    "get_worker_info",
    "random_split",
]


def get_worker_info() -> None:
    """Always None, since there are no workers."""
