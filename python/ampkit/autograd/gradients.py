"""Backward from several outputs, and gradients as values."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from ampkit._core import lib, new_options, state_lock
from ampkit._tensor.base import handle_of, new_list, optional_handle, read_list
from ampkit._tensor.creation import ones_like, zeros, zeros_like
from ampkit._tensor.tensor import Tensor
from ampkit.autograd.function import Function
from ampkit.autograd.grad_mode import enable_grad

Tensors: TypeAlias = Tensor | Sequence[Tensor]
Gradients: TypeAlias = Tensor | Sequence[Tensor | None] | None


class _MultiOutputRoot(Function):
    """One root for several outputs, whose backward hands each its own gradient."""

    @staticmethod
    def forward(ctx: Any, gradients: list[Tensor], *outputs: Tensor) -> Tensor:
        ctx.gradients = gradients
        return zeros((), device="cpu")

    @staticmethod
    def backward(ctx: Any, *_: Tensor) -> tuple[Tensor | None, ...]:
        return None, *ctx.gradients


def _as_list(tensors: Any) -> list[Any]:
    return [tensors] if isinstance(tensors, Tensor) else list(tensors)


def _seed(output: Tensor, gradient: Tensor | None) -> Tensor:
    if not lib.amp_requires_grad(handle_of(output)):
        raise RuntimeError("an output depends on nothing that requires a gradient")
    if gradient is None and output.numel() == 1:
        return ones_like(output)
    if gradient is None or gradient.shape != output.shape:
        raise RuntimeError(
            f"an output of shape {list(output.shape)} needs a gradient of that shape"
        )
    return gradient


def _root(outputs: Tensors, gradients: Gradients) -> tuple[Tensor, Tensor | None]:
    outputs = _as_list(outputs)
    given = [None] * len(outputs) if gradients is None else _as_list(gradients)
    if len(given) != len(outputs):
        raise RuntimeError(f"there are {len(given)} gradients for {len(outputs)} outputs")
    if len(outputs) == 1:
        return outputs[0], given[0]
    with enable_grad():
        return _MultiOutputRoot.apply(list(map(_seed, outputs, given)), *outputs), None


def backward(
    tensors: Tensors, grad_tensors: Gradients = None, retain_graph: bool | None = None
) -> None:
    """Adds the gradients of all `tensors` to the leaves, in one pass."""
    output, gradient = _root(tensors, grad_tensors)
    Tensor.backward(output, gradient, retain_graph)


def grad(
    outputs: Tensors,
    inputs: Tensors,
    grad_outputs: Gradients = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool | None = None,
    *,
    materialize_grads: bool = False,
) -> tuple[Any, ...]:
    """The gradients of `outputs` with respect to `inputs`. No `.grad` changes.

    With `create_graph` they can be differentiated in turn, and the graph is always retained.
    `only_inputs` is ignored, as in PyTorch.
    """
    output, gradient = _root(outputs, grad_outputs)
    wanted = {str(number): tensor for number, tensor in enumerate(_as_list(inputs))}
    options = new_options(
        "amp_backward_options",
        gradient=optional_handle(gradient),
        retain_graph=bool(retain_graph),
        create_graph=bool(create_graph),
        allow_unused=bool(allow_unused or materialize_grads),
    )
    with state_lock:
        found = read_list(lib.amp_grad(handle_of(output), new_list(wanted.items()), options))
    if materialize_grads:
        found |= {key: zeros_like(tensor) for key, tensor in wanted.items() if key not in found}
    return tuple(map(found.get, wanted))
