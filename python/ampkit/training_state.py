"""Saving a run in one safetensors file, from which it resumes bit for bit."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from ampkit import _python_state
from ampkit._core import Handle, check, ffi, lib, new_options, state_lock
from ampkit._core.files import FileName, c_path
from ampkit._python_state import Scheduler
from ampkit._tensor.base import new_list
from ampkit._tensor.random import Generator, default_generator
from ampkit._tensor.tensor import Tensor
from ampkit.amp import GradScaler
from ampkit.nn import Module
from ampkit.optim.algorithms import _BuiltIn
from ampkit.optim.lr_scheduler import _schedulers_of
from ampkit.optim.optimizer import Optimizer
from ampkit.safetensors import c_metadata, safe_open

__all__ = ["load", "save"]

Model: TypeAlias = Module | Mapping[str, Tensor]
Optimizers: TypeAlias = Optimizer | Sequence[Optimizer]


def _is_extra_state(name: str) -> bool:
    return name.rpartition(".")[2] == "_extra_state"


class _Parts:
    """An `amp_training_state`, with all that it borrows, and the holders of Python's state."""

    def __init__(
        self,
        model: Model,
        optimizer: Optimizers,
        scaler: GradScaler | None,
        generator: Generator | None,
        schedulers: Sequence[Scheduler] | None,
    ) -> None:
        self.optimizers: list[_BuiltIn] = []
        for each in optimizer if isinstance(optimizer, Sequence) else [optimizer]:
            if not isinstance(each, _BuiltIn):
                raise TypeError(f"a training state holds ampkit's own optimizers, not {type(each)}")
            self.optimizers.append(each)
        if schedulers is None:
            schedulers = [found for each in self.optimizers for found in _schedulers_of(each)]
        self.holders = _python_state.of_schedulers(schedulers)
        self.holders |= _python_state.of_optimizers(self.optimizers)
        if isinstance(model, Module):
            self.holders |= _python_state.of_modules(model)
            state = model.state_dict(keep_vars=True)
            model = {name: each for name, each in state.items() if not _is_extra_state(name)}
        self._weights = new_list(model.items())
        self.device = next((each.device for each in model.values()), "cpu")
        self._handles = ffi.new(
            "amp_optimizer *[]", [each._send(each.param_groups) for each in self.optimizers]
        )
        self.struct: Handle = new_options(
            "amp_training_state",
            weights=self._weights,
            optimizers=self._handles,
            optimizer_count=len(self.optimizers),
            scaler=ffi.NULL if scaler is None else scaler._handle,
            generator=ffi.NULL if generator is None else generator._handle,
        )

    def read_python_state(self, path: bytes, with_schedulers: bool) -> list[Callable[[], object]]:
        with safe_open(path) as file:
            metadata = file.metadata() or {}
            if "ampkit.training_state" not in metadata:
                return []  # C says what is wrong with it
            return _python_state.prepare_restore(
                os.fsdecode(path),
                metadata,
                self.holders,
                lambda n, on_cpu: file.get_tensor(f"extra.{n}").to(
                    "cpu" if on_cpu else self.device
                ),
                with_schedulers=with_schedulers,
            )


def save(
    filename: FileName,
    model: Model,
    optimizer: Optimizers = (),
    scaler: GradScaler | None = None,
    *,
    position: int = 0,
    schedulers: Sequence[Scheduler] | None = None,
    generator: Generator | None = default_generator,
    metadata: Mapping[str, str] | None = None,
) -> None:
    """Replaces the file, all or nothing. Call it between iterations: gradients are not kept.

    `position` is your place in the data, such as the number of batches taken.
    `schedulers` defaults to every `LRScheduler` of the optimizers.
    With a sharded optimizer all ranks must call it, and rank 0 writes.
    """
    metadata = dict(metadata or {})
    if _python_state.METADATA_KEY in metadata:
        raise ValueError(f"the metadata key {_python_state.METADATA_KEY!r} is reserved")
    with state_lock:
        parts = _Parts(model, optimizer, scaler, generator, schedulers)
        tensors: list[Tensor] = []
        metadata |= _python_state.capture(parts.holders, tensors)
        words, extra = c_metadata(metadata), new_list((str(n), t) for n, t in enumerate(tensors))
        pointers = ffi.new("char *[]", words)
        parts.struct.metadata, parts.struct.extra = pointers, extra
        check(lib.amp_training_state_save(c_path(filename), parts.struct, position))


def load(
    filename: FileName,
    model: Model,
    optimizer: Optimizers = (),
    scaler: GradScaler | None = None,
    *,
    schedulers: Sequence[Scheduler] | None = None,
    generator: Generator | None = default_generator,
    keep_options: bool = False,
) -> int:
    """Loads the parts that are given, all or nothing, and returns the position.

    With `keep_options`, the optimizers keep their own rates, other options and schedules, and no
    scheduler is loaded.
    """
    path, position = c_path(filename, must_exist=True), ffi.new("int64_t *")
    with state_lock:
        parts = _Parts(model, optimizer, scaler, generator, () if keep_options else schedulers)
        with_schedulers = not keep_options and bool(parts.optimizers or schedulers)
        restores = parts.read_python_state(path, with_schedulers)
        parts.struct.keep_options = bool(keep_options)
        check(lib.amp_training_state_load(path, parts.struct, position))
        for each in parts.optimizers:
            each._receive_state()
            if not keep_options:
                each._receive()
        for restore in restores:
            restore()
    return int(position[0])
