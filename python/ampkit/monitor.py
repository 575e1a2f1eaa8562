"""Finding out why a mixed-precision run went wrong: the monitor, its report, and the audit."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ampkit._core import Handle, c_string, check, ffi, lib, new_options, own, raise_error, text
from ampkit._core.dtypes import dtype as DType
from ampkit._core.dtypes import dtype_code, dtype_named
from ampkit._core.region import Region
from ampkit._tensor.base import handle_of, new_list
from ampkit._tensor.callbacks import Call
from ampkit._tensor.tensor import Tensor
from ampkit.amp.grad_scaler import GradScaler
from ampkit.nn.module import Module, c_identity

__all__ = [
    "Audit",
    "Finding",
    "Histogram",
    "ModuleError",
    "ModuleStats",
    "Monitor",
    "audit",
    "save_report",
]


class _Outline:
    """Tells C of a model's modules and tensors, and keeps alive what the struct points to."""

    def __init__(self, model: Module) -> None:
        if not isinstance(model, Module):
            raise TypeError(f"the model must be an ampkit.nn.Module, not {type(model).__name__}")
        (_, root), *inner = model.named_modules()  # of a compiled model, the one inside
        self.root = c_identity(root)
        self._names = [ffi.new("char[]", c_string(path, "a module's path")) for path, _ in inner]
        self._fields = {
            "modules": ffi.new("amp_module *[]", [c_identity(module) for _, module in inner]),
            "paths": ffi.new("char *[]", self._names),
            "count": len(inner),
            "state": new_list([*model.named_parameters(), *model.named_buffers()]),
        }
        self.struct = new_options("amp_outline", **self._fields)


def _checked_text(pointer: Handle) -> str:
    if not pointer:
        raise_error()
    return text(pointer)


def _or_inf(number: float | None) -> float:
    """JSON has null for what is not finite."""
    return math.inf if number is None else number


# The monitor


@dataclass(frozen=True)
class Finding:
    """One thing that went wrong. `kind` is one of "data", "weights", "forward_overflow",
    "backward_overflow", "invalid_operation", "underflow", "lost_updates", "float8_clipped",
    "float8_flushed" and "quantization_error"."""

    kind: str
    step: int
    module: str | None  # the path: "" for the model itself, None outside it
    op: str | None
    in_backward: bool
    parameter: str | None
    dtype: DType
    input_magnitudes: list[float]  # inf for an input that held inf or NaN
    share: float | None  # of the values, for a precision loss
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Histogram:
    """Values counted by their exponent. The counts are estimates from a sample of each tensor."""

    counts: dict[int, int]  # by e, of the magnitudes from 2**e to below 2**(e + 1)
    zeros: int
    nonfinite: int
    largest: float
    dtype: DType  # the narrowest that the values had


@dataclass(frozen=True)
class ModuleStats:
    """Of a module's own ops and parameters, over all watched steps. None where it had none."""

    activations: Histogram | None
    gradients: Histogram | None
    underflow_share: float | None
    float8_clipped_share: float | None
    float8_flushed_share: float | None
    lost_update_share: float | None
    quantization_error: float | None  # the largest of a matmul under a recipe


def _finding(fields: dict[str, Any]) -> Finding:
    fields["input_magnitudes"] = list(map(_or_inf, fields["input_magnitudes"]))
    fields["dtype"] = dtype_named(fields["dtype"])
    return Finding(**fields)


def _histogram(fields: dict[str, Any] | None) -> Histogram | None:
    if fields is None:
        return None
    fields["counts"] = dict(enumerate(fields["counts"], fields.pop("lowest_exponent")))
    fields["dtype"] = dtype_named(fields["dtype"])
    return Histogram(**fields)


def _module_stats(fields: dict[str, Any]) -> ModuleStats:
    shares = {key: value for key, value in fields.items() if key.endswith(("_share", "_error"))}
    return ModuleStats(_histogram(fields["activations"]), _histogram(fields["gradients"]), **shares)


class Monitor(Region):
    """Watches the first step and then one in `every`; with 0, only those that `watch_next` asks
    for. Take each whole step inside `with monitor:`. It changes no result.

    Give it the run's `scaler`, so that an overflow which a lower scale fixes is not reported. It
    knows the modules and tensors that the model has now.
    """

    def __init__(
        self,
        model: Module,
        every: int = 1,
        *,
        scaler: GradScaler | None = None,
        name: str = "run",
        steps_done: int = 0,
    ) -> None:
        if scaler is not None and not isinstance(scaler, GradScaler):
            raise TypeError(f"scaler must be an ampkit GradScaler, not {type(scaler).__name__}")
        outline, label = _Outline(model), ffi.new("char[]", c_string(name, "the name"))
        options = new_options(
            "amp_monitor_options",
            every=every,
            steps_done=steps_done,
            scaler=ffi.NULL if scaler is None else scaler._handle,
            name=label,
            outline=outline.struct,
        )
        self._handle = own(lib.amp_monitor_new(outline.root, options))

    def __enter__(self) -> Monitor:
        check(lib.amp_monitor_begin(self._handle))
        return self

    def __exit__(self, *exception: object) -> None:
        check(lib.amp_monitor_end(self._handle))

    def watch_next(self, again: bool = False) -> Monitor:
        """Watches the next step. With `again` it replays the latest, and keeps its number."""
        check(lib.amp_monitor_watch_next(self._handle, again))
        return self

    def record(self, loss: float | Tensor) -> None:
        """Adds the latest step's loss and scale to the report. Call it after `scaler.update()`."""
        check(lib.amp_monitor_record(self._handle, float(loss)))

    def to_json(self) -> str:
        """The findings, each module's statistics and the history, as one JSON object."""
        return _checked_text(lib.amp_monitor_json(self._handle))

    def summary(self) -> str:
        """The findings, as text."""
        return _checked_text(lib.amp_monitor_summary(self._handle))

    def __str__(self) -> str:
        return self.summary()

    @property
    def findings(self) -> list[Finding]:
        """Empty for a healthy run."""
        return list(map(_finding, json.loads(self.to_json())["findings"]))

    @property
    def first_nonfinite(self) -> Finding | None:
        """The first op that made inf or NaN; failing any other, one that the scaler absorbed."""
        fields = json.loads(self.to_json())["first_nonfinite"]
        return None if fields is None else _finding(fields)

    @property
    def modules(self) -> dict[str | None, ModuleStats]:
        """By path. None has what ran outside the model, such as the loss."""
        return {each["path"]: _module_stats(each) for each in json.loads(self.to_json())["modules"]}

    def save_report(self, path: str | os.PathLike[str], title: str = "Training run") -> None:
        """Writes this run's report, as `monitor.save_report` does."""
        save_report(path, [self], title)


def save_report(
    path: str | os.PathLike[str], monitors: Iterable[Monitor], title: str = "Training runs"
) -> None:
    """Writes one self-contained page that shows up to 8 runs on shared axes. A path that ends in
    ".json" gets their data instead."""
    name = os.fsencode(path)
    if b"\0" in name:
        raise ValueError(f"the path {path!r} holds a null character")
    runs = [ffi.new("char[]", monitor.to_json().encode()) for monitor in monitors]
    check(lib.amp_report_save(name, c_string(title, "the title"), runs, len(runs)))


# The audit


@dataclass(frozen=True)
class ModuleError:
    """The errors of a run in which this module's own ops alone are in low precision."""

    path: str
    output_error: float
    gradient_error: float


class _Overrides(Region):
    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    def __enter__(self) -> None:
        check(lib.amp_override_audited_begin(self._handle))

    def __exit__(self, *exception: object) -> None:
        check(lib.amp_override_end())


class Audit:
    """What `audit` found. Errors are relative to fp32 in the 2-norm, and inf if not finite."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        fields = json.loads(self.to_json())
        self.output_error = _or_inf(fields["output_error"])
        self.gradient_error = _or_inf(fields["gradient_error"])
        self.ranking = [
            ModuleError(
                each["path"], _or_inf(each["output_error"]), _or_inf(each["gradient_error"])
            )
            for each in fields["ranking"]
        ]
        self.overrides: list[str] = fields["overrides"]  # the paths of modules to keep in fp32
        self.overridden_output_error = _or_inf(fields["overridden_output_error"])
        self.overridden_gradient_error = _or_inf(fields["overridden_gradient_error"])
        self.within_tolerance: bool = fields["within_tolerance"]  # with the overrides
        self.unquantized: list[str] = fields["unquantized"]  # layers to leave out of their recipe
        self.unquantized_output_error = _or_inf(fields["unquantized_output_error"])
        self.unquantized_gradient_error = _or_inf(fields["unquantized_gradient_error"])

    def apply(self) -> Region:
        """A context manager and decorator, inside which the overrides hold."""
        return _Overrides(self._handle)

    def to_json(self) -> str:
        """The result and the ranking of the modules, as one JSON object."""
        return _checked_text(lib.amp_audit_json(self._handle))

    def summary(self) -> str:
        """The result and the ranking of the modules, as text."""
        return _checked_text(lib.amp_audit_summary(self._handle))

    def __str__(self) -> str:
        return self.summary()


def _tensors_in(value: object) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, Mapping | tuple | list):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _tensors_in(each)


class _Batch(Call):
    name = "audit"

    def __init__(self, model: Module, outputs: Callable[[], object]) -> None:
        self.outputs = outputs
        self.buffers = [(module, dict(module._buffers)) for module in model.modules()]

    def forward(self, context: Handle, tensors: Sequence[Handle]) -> None:
        try:
            for tensor in _tensors_in(self.outputs()):
                check(lib.amp_context_return(context, handle_of(tensor)))
        finally:  # C restores what was changed in place; this, what was assigned
            for module, buffers in self.buffers:
                for name, buffer in buffers.items():
                    setattr(module, name, buffer)


def audit(
    model: Module,
    *inputs: Any,
    loss: Callable[[Any], Tensor] | None = None,
    dtype: DType | None = None,
    tolerance: float = 0.05,
) -> Audit:
    """Runs `model(*inputs)` in fp32 and under autocast to `dtype`, ranks the modules by the error
    that each adds, and finds few to keep in fp32 so that the output and the gradients are within
    `tolerance`. Inputs, weights, gradients, buffers and generators are left as they were.

    The gradients are those of `loss(output)`, or else along a fixed random direction.
    """

    def outputs() -> object:
        output = model(*inputs)
        return output if loss is None else (output, loss(output))

    def run(function: Handle, handles: Sequence[Handle], count: int) -> Handle:
        options.function = function
        return lib.amp_audit_run(outline.root, handles, count, options)

    outline = _Outline(model)
    options = new_options(
        "amp_audit_options", dtype=dtype_code(dtype), tolerance=tolerance, outline=outline.struct
    )
    return Audit(own(_Batch(model, outputs).run(run, list(_tensors_in(inputs)))))
