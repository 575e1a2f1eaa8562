"""Saving a run in one safetensors file, from which it resumes bit for bit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from ampkit._core import Handle, check, ffi, lib, new_options, state_lock
from ampkit._random import Generator, default_generator
from ampkit._tensor import Tensor, new_list
from ampkit.amp import GradScaler
from ampkit.nn import Module
from ampkit.optim.algorithms import _BuiltIn
from ampkit.optim.optimizer import Optimizer
from ampkit.safetensors import FileName, c_metadata, c_path

__all__ = ["load", "save"]

Model: TypeAlias = Module | Mapping[str, Tensor]
Optimizers: TypeAlias = Optimizer | Sequence[Optimizer]


class _Parts:
    """An `amp_training_state`, with all that it borrows."""

    def __init__(
        self,
        model: Model,
        optimizer: Optimizers,
        scaler: GradScaler | None,
        generator: Generator | None,
    ) -> None:
        self.optimizers: list[_BuiltIn] = []
        for each in optimizer if isinstance(optimizer, Sequence) else [optimizer]:
            if not isinstance(each, _BuiltIn):
                raise TypeError(f"a training state holds SGD, Adam or AdamW, not {type(each)}")
            self.optimizers.append(each)
        tensors = model._state_tensors() if isinstance(model, Module) else model
        self._weights = new_list(tensors.items())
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


def save(
    filename: FileName,
    model: Model,
    optimizer: Optimizers = (),
    scaler: GradScaler | None = None,
    *,
    position: int = 0,
    generator: Generator | None = default_generator,
    metadata: Mapping[str, str] | None = None,
) -> None:
    """Replaces the file, all or nothing. Call it between iterations: gradients are not kept.

    `position` is your place in the data, such as the number of batches taken.
    """
    words = c_metadata(metadata)
    pointers = ffi.new("char *[]", words)
    with state_lock:
        parts = _Parts(model, optimizer, scaler, generator)
        parts.struct.metadata = pointers
        check(lib.amp_training_state_save(c_path(filename), parts.struct, position))


def load(
    filename: FileName,
    model: Model,
    optimizer: Optimizers = (),
    scaler: GradScaler | None = None,
    *,
    generator: Generator | None = default_generator,
    keep_options: bool = False,
) -> int:
    """Loads the parts that are given, all or nothing, and returns the position.

    With `keep_options`, the optimizers keep their own rates, other options and schedules.
    """
    path, position = c_path(filename, must_exist=True), ffi.new("int64_t *")
    with state_lock:
        parts = _Parts(model, optimizer, scaler, generator)
        parts.struct.keep_options = bool(keep_options)
        check(lib.amp_training_state_load(path, parts.struct, position))
        for each in parts.optimizers:
            each._receive_state()
            if not keep_options:
                each._receive()
    return int(position[0])
