"""Data sets of texts, JSONL, token files and images."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from typing import Literal

from ampkit._core import Handle, lib, options_from, own, query, read_struct
from ampkit._core.devices import DeviceLike, device_name
from ampkit._core.files import FileName, c_path
from ampkit._tensor.base import read_list
from ampkit._tensor.tensor import Tensor
from ampkit.tokenizer import Tokenizer

__all__ = ["Dataset"]

_Split = Literal["train", "validation"]
_SPLITS: dict[str, int] = {"train": lib.AMP_SPLIT_TRAIN, "validation": lib.AMP_SPLIT_VALIDATION}


def _split_code(split: str) -> int:
    if split not in _SPLITS:
        raise ValueError(f"split must be 'train' or 'validation', not {split!r}")
    return _SPLITS[split]


class Dataset:
    """The file or folder at `path`, all of which is checked here. None keeps a default."""

    def __init__(
        self,
        path: FileName,
        tokenizer: Tokenizer | None = None,
        *,
        format: str | None = None,
        context: int | None = None,
        vocabulary: int | None = None,
        holdout: float | None = None,
        keep_image_shape: bool = False,
        from_scratch: bool = False,
    ) -> None:
        options = options_from(
            "amp_dataset_options",
            format=format,
            context=context,
            vocabulary=vocabulary,
            holdout=holdout,
            keep_image_shape=keep_image_shape,
            from_scratch=from_scratch,
        )
        tokens = lib.amp_tokenizer_none() if tokenizer is None else tokenizer._handle
        self._handle: Handle = own(
            lib.amp_dataset_open(c_path(path, must_exist=True), tokens, options)
        )
        self._lock = threading.Lock()  # C caches the epoch's order
        info = read_struct("amp_dataset_info", lib.amp_dataset_get_info, self._handle)
        self.examples: int = info.examples
        self.tokens: int = info.tokens
        self.trained_tokens: int = info.trained_tokens
        self.truncated: int = info.truncated
        self.dropped: int = info.dropped
        self.unanswered: int = info.unanswered
        self.split: int = info.split
        self.features: int = info.features
        self.outputs: int = info.outputs
        self.fingerprint: int = info.fingerprint

    def example(self, index: int) -> dict[str, Tensor]:
        """The `tokens` of a line or a file, whole, and which of them are `trained`."""
        return read_list(lib.amp_dataset_example(self._handle, index))

    def batch_count(self, batch_size: int, split: _Split = "train") -> int:
        """In one pass."""
        return int(query(lib.amp_dataset_batch_count, self._handle, _split_code(split), batch_size))

    def batch(
        self,
        index: int,
        batch_size: int,
        split: _Split = "train",
        *,
        seed: int = 0,
        device: DeviceLike | None = None,
    ) -> dict[str, Tensor]:
        """The keywords of `Model.loss`. A training index may go on past one epoch."""
        options = options_from(
            "amp_batch_options",
            split=_split_code(split),
            batch_size=batch_size,
            seed=seed,
            device=device_name(device).decode(),
        )
        with self._lock:
            return read_list(lib.amp_dataset_batch(self._handle, index, options))

    def batches(
        self,
        batch_size: int,
        split: _Split = "train",
        *,
        epoch: int = 0,
        seed: int = 0,
        device: DeviceLike | None = None,
    ) -> Iterator[dict[str, Tensor]]:
        """One epoch. Each has the training split in another order."""
        count = self.batch_count(batch_size, split)
        first = epoch * count if split == "train" else 0
        for index in range(first, first + count):
            yield self.batch(index, batch_size, split, seed=seed, device=device)
