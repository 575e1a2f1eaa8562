"""Batches of a dataset."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ampkit._core import dtypes
from ampkit._tensor.creation import as_tensor, tensor
from ampkit._tensor.functions import stack
from ampkit._tensor.random import Generator
from ampkit._tensor.tensor import Tensor
from ampkit.utils.data.dataset import IterableDataset
from ampkit.utils.data.sampler import BatchSampler, RandomSampler, SequentialSampler


def _rebuilt(like: Any, parts: Any) -> Any:
    """A container of the kind that PyTorch gives: a plain tuple becomes a list."""
    if isinstance(like, Mapping):
        return OrderedDict(parts) if isinstance(like, OrderedDict) else parts
    return like._make(parts) if hasattr(like, "_make") else parts


def default_collate(batch: Sequence[Any]) -> Any:
    """Stacks tensors, arrays and numbers, also inside dictionaries, tuples and lists."""
    first = batch[0]
    if isinstance(first, str | bytes):
        return batch
    if isinstance(first, Tensor):
        return stack(list(batch))
    if isinstance(first, np.ndarray | np.generic):
        return as_tensor(np.stack(batch))
    if isinstance(first, int | float):
        return tensor(list(batch), dtype=dtypes.float64 if isinstance(first, float) else None)
    if isinstance(first, Mapping):
        return _rebuilt(
            first, {key: default_collate([each[key] for each in batch]) for key in first}
        )
    if not isinstance(first, Sequence):
        raise TypeError(f"cannot make a batch of {type(first)}; give the loader a collate_fn")
    if any(len(each) != len(first) for each in batch):
        raise RuntimeError("the samples of a batch differ in length; give the loader a collate_fn")
    return _rebuilt(first, [default_collate(parts) for parts in zip(*batch, strict=True)])


def _convert(sample: Any) -> Any:
    """For a loader that makes no batches: arrays become tensors."""
    if isinstance(sample, np.ndarray | np.generic) and sample.dtype.kind not in "SUO":
        return as_tensor(sample)
    if isinstance(sample, Mapping):
        return _rebuilt(sample, {key: _convert(value) for key, value in sample.items()})
    if isinstance(sample, list | tuple):
        return _rebuilt(sample, [_convert(each) for each in sample])
    return sample


class DataLoader:
    """It loads each batch when that is asked for. So `num_workers`, `pin_memory`, `timeout`,
    `prefetch_factor` and `persistent_workers` change nothing."""

    _SETTLED = ("dataset", "batch_size", "drop_last", "sampler", "batch_sampler")

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[list[Any]] | None = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], None] | None = None,
        *,
        generator: Generator | None = None,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
    ) -> None:
        if worker_init_fn and num_workers:
            raise NotImplementedError("there are no workers for worker_init_fn to prepare")
        orders = bool(shuffle) + (sampler is not None) + (batch_sampler is not None)
        is_stream = isinstance(dataset, IterableDataset)
        if orders > (not is_stream):
            raise ValueError(
                "give one of shuffle, sampler and batch_sampler at most; for a stream, none"
            )
        if batch_sampler is not None and (batch_size != 1 or drop_last):
            raise ValueError("a batch_sampler leaves no room for batch_size or drop_last")
        if is_stream:
            sampler = dataset
        elif sampler is None:
            sampler = (
                RandomSampler(dataset, generator=generator)
                if shuffle
                else SequentialSampler(dataset)
            )
        if batch_sampler is not None:
            batch_size = None
        elif batch_size is not None:
            batch_sampler = BatchSampler(sampler, batch_size, drop_last)
        self.dataset, self.batch_size, self.drop_last = dataset, batch_size, drop_last
        self.sampler, self.batch_sampler = sampler, batch_sampler
        self.collate_fn = collate_fn or (_convert if batch_sampler is None else default_collate)
        self.num_workers, self.pin_memory, self.generator = num_workers, pin_memory, generator

    def __setattr__(self, name: str, value: object) -> None:
        if name in self._SETTLED and "collate_fn" in vars(self):
            raise ValueError(f"a loader's {name} cannot be changed; make a new loader")
        super().__setattr__(name, value)

    def _fetch(self, key: Any) -> Any:
        return key if isinstance(self.dataset, IterableDataset) else self.dataset[key]

    def _fetch_batch(self, keys: list[Any]) -> Any:
        fetch_all = getattr(self.dataset, "__getitems__", None)
        return fetch_all(keys) if fetch_all else [self._fetch(key) for key in keys]

    def __iter__(self) -> Iterator[Any]:
        if self.batch_sampler is None:
            return map(self.collate_fn, map(self._fetch, self.sampler))
        return map(self.collate_fn, map(self._fetch_batch, self.batch_sampler))

    def __len__(self) -> int:
        return len(self.sampler if self.batch_sampler is None else self.batch_sampler)  # type: ignore[arg-type]
