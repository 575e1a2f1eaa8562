"""Fine-tuning a model on a data set, by the library's trainer.

model = ampkit.models.Model.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
data = ampkit.data.Dataset("chats.jsonl", model.tokenizer)
print(ampkit.trainer.Trainer(model, data, epochs=2).run().validation_loss)
"""

import math
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from itertools import count, takewhile
from typing import Any, TypeVar

from ampkit._core import (
    Handle,
    check,
    ffi,
    hold_exception,
    lib,
    options_from,
    own,
    read_struct,
    text,
)
from ampkit.data import Dataset
from ampkit.models import Model

__all__ = ["Evaluation", "Event", "Result", "Trainer", "evaluate"]

_Record = TypeVar("_Record", "Evaluation", "Event", "Result")


@dataclass(frozen=True)
class Event:
    """What a callback is told. A figure that the kind does not have is None."""

    kind: str  # "begin", "step", "validation", "save" or "end"
    step: int
    loss: float | None
    accuracy: float | None
    lr: float | None
    seconds: float | None
    tokens: float | None


@dataclass(frozen=True)
class Evaluation:
    """The loss per target, and a classifier's accuracy."""

    loss: float | None
    accuracy: float | None
    targets: int


@dataclass(frozen=True)
class Result:
    """As amp_trainer_result. What was not measured is None."""

    precision: str
    lr: float
    parameters: int
    first_step: int
    total_steps: int
    steps: int
    skipped_steps: int
    losses: list[float]
    final_loss: float | None
    initial_validation_loss: float | None
    validation_loss: float | None
    accuracy: float | None
    step_seconds: float | None
    tokens_per_second: float | None
    loss_scale: float
    peak_tensor_bytes: float | None
    findings: str | None
    has_diverged: bool
    was_stopped: bool


def _record(record: type[_Record], struct: Handle, /, **given: Any) -> _Record:
    """A struct's fields, with None for NaN, but for those that are given."""
    for name in {field.name for field in fields(record)} - given.keys():
        value = getattr(struct, name)
        given[name] = None if isinstance(value, float) and math.isnan(value) else value
    return record(**given)


def _algorithm(name: str) -> int:
    names = [text(each) for each in takewhile(bool, map(lib.amp_algorithm_name, count()))]
    if name not in names:
        raise ValueError(f"optimizer must be one of {', '.join(names)}, not {name!r}")
    return names.index(name)


def _options(keywords: dict[str, Any]) -> Handle:
    for name in ("save", "resume", "log", "report"):
        if isinstance(keywords.get(name), str):
            keywords[name] = ffi.new("char[]", os.fsencode(keywords[name]))
    if keywords.get("optimizer") is not None:
        keywords["optimizer"] = _algorithm(keywords["optimizer"])
    if keywords.get("validation") is not None:
        keywords["validation"] = keywords["validation"]._handle
    return options_from("amp_trainer_options", **keywords)


class _Listener:
    """Passes events on, and turns Ctrl-C into a stop, so that the run is saved before it raises."""

    def __init__(self, callback: Callable[[Event], bool | None] | None) -> None:
        self.callback = callback
        self.is_interrupted = False

    def __call__(self, event: Event) -> bool:
        stops = self.callback is not None and self.callback(event) is False
        return not (stops or self.is_interrupted)

    def _interrupt(self, *_: object) -> None:
        self.is_interrupted = True

    @contextmanager
    def deferring_interrupts(self) -> Iterator[None]:
        self.is_interrupted = False
        is_ours = (
            threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )
        if is_ours:
            signal.signal(signal.SIGINT, self._interrupt)
        try:
            yield
        finally:
            if is_ours:
                signal.signal(signal.SIGINT, signal.default_int_handler)
        if self.is_interrupted:
            raise KeyboardInterrupt


@ffi.def_extern(name="on_trainer_event")  # type: ignore[untyped-decorator]
def _on_event(event: Handle, user_data: Handle) -> bool:
    kind = str(ffi.string(ffi.cast("amp_event_kind", event.kind))).removeprefix("AMP_EVENT_")
    try:
        loss = event.loss if kind in ("STEP", "VALIDATION") else None  # which may be NaN
        told = _record(Event, event, kind=kind.lower(), loss=loss)
        return bool(ffi.from_handle(user_data)(told))
    except BaseException as error:
        hold_exception(error)
        return False


class Trainer:
    """Trains `model` on `data`. The keywords are the fields of amp_trainer_options.

    `optimizer` is a name, such as "adamw8bit", and `validation` a Dataset. `on_event` gets each
    Event, and stops the run by returning False. Ctrl-C stops it too: with `save`, after saving.
    """

    def __init__(
        self,
        model: Model,
        data: Dataset,
        *,
        on_event: Callable[[Event], bool | None] | None = None,
        **options: Any,
    ) -> None:
        self._listener = _Listener(on_event)
        self._user_data = ffi.new_handle(self._listener)
        options |= {"on_event": lib.on_trainer_event, "user_data": self._user_data}
        self._handle = own(lib.amp_trainer_new(model._handle, data._handle, _options(options)))

    def run(self) -> Result:
        """Takes the steps that are left. A run that was stopped can be run again."""
        with self._listener.deferring_interrupts():
            check(lib.amp_trainer_run(self._handle))
        result = read_struct("amp_trainer_result", lib.amp_trainer_get_result, self._handle)
        return _record(
            Result,
            result,
            precision=text(result.precision),
            losses=ffi.unpack(result.losses, result.steps) if result.steps else [],
            findings=text(result.findings) if result.findings else None,
        )


def evaluate(model: Model, data: Dataset, **options: Any) -> Evaluation:
    """Scores the data's validation split, which is all of it if it was opened with holdout=1."""
    arguments = model._handle, data._handle, _options(options)
    return _record(Evaluation, read_struct("amp_evaluation", lib.amp_evaluate, *arguments))
