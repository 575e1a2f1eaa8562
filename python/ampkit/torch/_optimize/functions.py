"""What the fused layers' autograd Functions share."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from ampkit._core import Handle, check, ffi
from ampkit.torch._buffers import aligned, follow_thread_count, matrix
from ampkit.torch._kernel import autocast_off, is_plain


def call(function: Callable[..., int], *arguments: object) -> None:
    """Runs a kernel of raw.h."""
    follow_thread_count()
    check(function(*arguments))


def as_rows(tensor: Tensor) -> Tensor:
    return aligned(tensor.reshape(tensor.shape[:-1].numel(), tensor.shape[-1]))


def dense_rows(tensor: Tensor) -> tuple[object, ...]:
    """The amp_matrix of a new result."""
    return matrix(tensor.view(-1, tensor.shape[-1]))


def optional_matrix(rows: Tensor | None) -> Handle:
    return ffi.NULL if rows is None else ffi.new("amp_matrix *", matrix(rows))


def wants_gradient(*tensors: Tensor | None) -> bool:
    return torch.is_grad_enabled() and any(t is not None and t.requires_grad for t in tensors)


def needs_composing(*grads: Tensor) -> bool:
    """Whether a backward must be in PyTorch's ops, for a second derivative or a transform."""
    return torch.is_grad_enabled() or not is_plain(*grads)


def differentiate(
    formula: Callable[..., Tensor], inputs: Sequence[Tensor | None], grad: Tensor
) -> list[Any]:
    """The gradient of each input that requires one, by PyTorch's derivatives of `formula`."""
    wants_graph = torch.is_grad_enabled()
    with torch.enable_grad(), autocast_off():
        # Aliases, since one tensor may be several of the inputs.
        aliases = [None if t is None else t.view_as(t) for t in inputs]
        result = formula(*aliases).to(grad.dtype)
    wanted = [t for t in aliases if t is not None and t.requires_grad]
    found = iter(torch.autograd.grad(result, wanted, grad, create_graph=wants_graph))
    return [next(found) if t is not None and t.requires_grad else None for t in aliases]
