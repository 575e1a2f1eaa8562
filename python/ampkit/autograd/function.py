"""Differentiable functions of your own."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ampkit._core import Handle, check, lib, own
from ampkit._core.region import F
from ampkit._tensor.base import borrowed, optional_handle
from ampkit._tensor.callbacks import Call, tensor_or_none
from ampkit._tensor.creation import zeros
from ampkit._tensor.tensor import Tensor
from ampkit.autograd.grad_mode import is_grad_enabled, no_grad

if TYPE_CHECKING:
    from ampkit.amp.autocast_state import AutocastState


class FunctionCtx:
    """Passes what forward knows to backward. Keep tensors with `save_for_backward`: an output
    that is stored as an attribute has no history, so it rules out a second derivative."""

    needs_input_grad: tuple[bool, ...]
    _forward_autocast: AutocastState

    def __init__(self) -> None:
        self._to_save: tuple[Tensor | None, ...] = ()
        self._saved: tuple[Any, ...] | None = None
        self._constants: tuple[Tensor, ...] = ()
        self._materialize = True

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        self._to_save = tensors

    @property
    def saved_tensors(self) -> tuple[Any, ...]:
        if self._saved is None:
            raise RuntimeError("saved_tensors can be read only during backward")
        return self._saved

    def mark_non_differentiable(self, *outputs: Tensor) -> None:
        self._constants = outputs

    def set_materialize_grads(self, value: bool) -> None:
        """Whether an output that got no gradient gives backward zeros, as at first, or None."""
        self._materialize = value

    def mark_dirty(self, *inputs: Tensor) -> None:
        raise NotImplementedError("a Function cannot change its inputs; return new tensors")


class _Running(threading.local):
    ctx: FunctionCtx | None = None


# The innermost forward on this thread, for custom_fwd.
running = _Running()


class _Application(Call):
    def __init__(self, function: type[Function], arguments: Sequence[Any]) -> None:
        self.name = function.__name__
        self.function = function
        self.ctx = FunctionCtx()
        self.arguments = arguments
        self.result: Any = None

    def _run_forward(self, arguments: list[Any]) -> Any:
        outer, running.ctx = running.ctx, self.ctx
        try:
            if self.function.setup_context is None:
                return self.function.forward(self.ctx, *arguments)
            result = self.function.forward(*arguments)
            self.function.setup_context(self.ctx, tuple(arguments), result)
            return result
        finally:
            running.ctx = outer

    def _ask_what_is_needed(self, context: Handle, count: int) -> None:
        needs = (lib.amp_context_needs_grad(context, i) for i in range(count))
        self.ctx.needs_input_grad = tuple(map(bool, needs))

    def forward(self, context: Handle, tensors: Sequence[Handle]) -> None:
        self._ask_what_is_needed(context, len(tensors))
        arguments = [
            borrowed(seen) if isinstance(given, Tensor) and given._handle != seen else given
            for given, seen in zip(self.arguments, tensors, strict=True)
        ]
        self.result = self._run_forward(arguments)
        outputs = self.result if isinstance(self.result, tuple) else (self.result,)
        # What each output's gradient would be like; None for one that is no tensor.
        self.output_kinds = [
            (each.shape, each.dtype, each.device) if isinstance(each, Tensor) else None
            for each in outputs
        ]
        for output in outputs:
            if isinstance(output, Tensor):
                check(lib.amp_context_return(context, output._handle))
        self.hides_output = self._hides_any(outputs, arguments)
        self.saved_count = len(self.ctx._to_save)
        for tensor in self.ctx._to_save:
            check(lib.amp_context_save(context, optional_handle(tensor)))

    def _hides_any(self, outputs: Sequence[Any], arguments: Sequence[Any]) -> bool:
        """Whether the context holds a differentiable output as an attribute."""
        ids = {
            id(each) for each in outputs if isinstance(each, Tensor) and each.is_floating_point()
        }
        ids -= {id(each) for each in (*arguments, *self.ctx._constants)}
        held = (value for name, value in vars(self.ctx).items() if name != "_to_save")
        parts = (value if isinstance(value, list | tuple) else [value] for value in held)
        return any(id(each) in ids for part in parts for each in part)

    def _grad_outputs(self, tensors: Sequence[Handle]) -> list[Tensor | None]:
        given = iter(tensors)
        grads = [kind and tensor_or_none(next(given)) for kind in self.output_kinds]
        for i, kind in enumerate(self.output_kinds):
            if kind and grads[i] is None and self.ctx._materialize:
                grads[i] = zeros(kind[0], dtype=kind[1], device=kind[2])
        return grads

    def backward(self, context: Handle, tensors: Sequence[Handle]) -> None:
        if self.hides_output and is_grad_enabled():
            raise NotImplementedError(
                f"{self.name} keeps an output as an attribute of ctx, where a second derivative "
                "would miss it; use save_for_backward"
            )
        count = len(self.ctx.needs_input_grad)
        self._ask_what_is_needed(context, count)
        saved = (lib.amp_context_saved(context, i) for i in range(self.saved_count))
        self.ctx._saved = tuple(map(tensor_or_none, saved))
        try:
            result = self.function.backward(self.ctx, *self._grad_outputs(tensors))
        finally:
            self.ctx._saved = None
        grads = result if isinstance(result, tuple) else (result,)
        if all(extra is None for extra in grads[count:]):  # for arguments left at their defaults
            grads = grads[:count]
        for grad in grads:
            check(lib.amp_context_return(context, optional_handle(grad)))

    def apply(self) -> Any:
        ctx = self.ctx
        try:
            outputs = own(self.run(lib.amp_apply, self.arguments))
            recorded = (
                borrowed(lib.amp_list_tensor(outputs, i)) for i in range(len(self.output_kinds))
            )

            def in_graph(output: Any) -> Any:
                if not isinstance(output, Tensor):
                    return output
                tensor = next(recorded)
                return tensor.detach() if any(output is each for each in ctx._constants) else tensor

            if isinstance(self.result, tuple):
                return tuple(map(in_graph, self.result))
            return in_graph(self.result)
        finally:
            self._let_go()

    def _let_go(self) -> None:
        """The graph keeps this object, which must not keep tensors that the graph has released."""
        self.arguments = self.result = self.ctx._to_save = self.ctx._constants = ()


class Function:
    """Subclass it with static `forward` and `backward`, and call `apply`.

    `forward(ctx, *args)` may instead be split into `forward(*args)` and
    `setup_context(ctx, inputs, output)`. Autocast is off in `backward`, but for `custom_bwd`.
    """

    setup_context: Callable[[Any, tuple[Any, ...], Any], None] | None = None

    @staticmethod
    def forward(*args: Any, **kwargs: Any) -> Any:
        """Define it to compute the outputs. Its ops are not recorded."""
        raise NotImplementedError("a Function needs a forward")

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Any) -> Any:
        """Define it to return a gradient, or None, for each input of `forward`."""
        raise NotImplementedError("this Function has no backward")

    @classmethod
    def apply(cls, *args: Any) -> Any:
        """Runs `forward` as one node of the autograd graph."""
        return _Application(cls, args).apply()


class _NoSecondDerivative(Function):
    @staticmethod
    def forward(ctx: Any, count: int, *grads_and_sources: Any) -> Any:
        return grads_and_sources[:count]

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Any) -> Any:
        raise NotImplementedError("a once_differentiable Function has no second derivative")


def once_differentiable(backward: F) -> F:
    """Marks a backward that is not written in differentiable ops."""

    @functools.wraps(backward)
    def wrapper(ctx: FunctionCtx, *grad_outputs: Any) -> Any:
        with no_grad():
            result = backward(ctx, *grad_outputs)
        if not is_grad_enabled():
            return result
        grads = result if isinstance(result, tuple) else (result,)
        return _NoSecondDerivative.apply(len(grads), *grads, *grad_outputs, *ctx.saved_tensors)

    return wrapper  # type: ignore[return-value]
