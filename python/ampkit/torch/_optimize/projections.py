"""Several linear maps of one input as one node: it is kept once, and gets one summed gradient."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ampkit._core import lib
from ampkit.torch._buffers import FORWARD, GRAD_INPUT, GRAD_WEIGHT, matmul
from ampkit.torch._kernel import autocast_off, hidden_from_compiler, wanted_gradients
from ampkit.torch._optimize.functions import as_rows, needs_composing


class Projection(NamedTuple):
    weight: Tensor  # [out, in]
    bias: Tensor | None
    mode: int  # an amp_matmul_mode


def _stacks(members: dict[int, Projection], rows: int) -> list[list[int]]:
    """Which members share each matmul. That packs the input once, but must gather the weights."""
    alike: dict[object, list[int]] = {}
    for index, (weight, bias, mode) in members.items():
        key = weight.requires_grad, weight.dtype, bias is None, mode
        alike.setdefault(key, []).append(index)
    stacks = []
    for indices in alike.values():
        gathered = sum(members[i].weight.shape[0] for i in indices)
        stacks += [indices] if gathered <= (len(indices) - 1) * rows else [[i] for i in indices]
    return stacks


def _gathered(weights: Sequence[Tensor], dtype: torch.dtype) -> Tensor:
    if len(weights) == 1:
        return weights[0]
    heights = [weight.shape[0] for weight in weights]
    whole = weights[0].new_empty((sum(heights), weights[0].shape[1]), dtype=dtype)
    for part, weight in zip(whole.split_with_sizes(heights), weights, strict=True):
        part.copy_(weight)
    return whole


def _joined(parts: Sequence[Any]) -> Any:
    return parts[0] if len(parts) == 1 or parts[0] is None else torch.cat(list(parts), -1)


def _forward(x: Tensor, stack: Sequence[Projection]) -> list[Tensor]:
    weights, biases, modes = zip(*stack, strict=True)
    weight = _gathered(weights, x.dtype)
    y = matmul(x, weight, x.dtype, modes[0], FORWARD, _joined(biases), transpose_b=True)
    if len(stack) == 1:
        return [y]
    # Copies, since a caller may view each as it likes, or change it in place.
    parts = y.split_with_sizes([each.shape[0] for each in weights], -1)
    return [part.clone(memory_format=torch.contiguous_format) for part in parts]


def _are_frozen(*tensors: Tensor | None) -> bool:
    return not any(tensor is not None and tensor.requires_grad for tensor in tensors)


def _weight_gradient(grad: Tensor, x: Tensor, stack: Sequence[Projection]) -> Tensor:
    weight, _, mode = stack[0]
    # In another order than the weight's own, it would be copied into `.grad`.
    if len(stack) == 1 and not weight.is_contiguous():
        return matmul(x.T, grad, x.dtype, mode, GRAD_WEIGHT, out=weight.dtype).T
    return matmul(grad.T, x, x.dtype, mode, GRAD_WEIGHT, out=weight.dtype)


def _column_sums(grad: Tensor) -> Tensor:
    ones = grad.new_ones(1, len(grad))
    return matmul(ones, grad, grad.dtype, lib.AMP_MATMUL_EXACT, out=torch.float32)[0]


class _Gradients:
    """Those of x, and then of each member's weight and bias."""

    def __init__(self, ctx: Any, grads: Sequence[Tensor | None]) -> None:
        self.x, *parameters = ctx.saved_tensors
        self.grads = {i: grad for i, grad in enumerate(grads) if grad is not None}
        self.members = {
            i: Projection(parameters[2 * i], parameters[2 * i + 1], ctx.modes[i])
            for i in self.grads
        }
        self.wanted = wanted_gradients(ctx)[1:]
        self.found: list[Any] = [None] * len(self.wanted)

    def compose(self) -> None:
        for i, grad in self.grads.items():
            rows = grad.reshape(-1, grad.shape[-1])
            if self.wanted[0]:
                share = (grad @ self.members[i].weight.to(grad.dtype)).float()
                self.found[0] = share if self.found[0] is None else self.found[0] + share
            if self.wanted[1 + 2 * i]:
                self.found[1 + 2 * i] = rows.T @ self.x.reshape(len(rows), -1)
            if self.wanted[2 + 2 * i]:
                self.found[2 + 2 * i] = rows.float().sum(0)

    def compute(self) -> None:
        batch = next(iter(self.grads.values())).shape[:-1]
        stacks = _stacks(self.members, batch.numel())
        for indices in stacks:
            self._add_stack(indices, is_last=indices is stacks[-1])
        if self.wanted[0]:
            self.found[0] = self.found[0].view(*batch, -1)

    def _add_stack(self, indices: list[int], *, is_last: bool) -> None:
        stack = [self.members[i] for i in indices]
        grad = as_rows(_joined([self.grads[i] for i in indices]))
        if self.wanted[0]:
            weight, so_far = _gathered([each.weight for each in stack], grad.dtype), self.found[0]
            # The sum stays in float32 until its last term.
            out = grad.dtype if is_last else torch.float32 if so_far is None else so_far
            self.found[0] = matmul(grad, weight, grad.dtype, stack[0].mode, GRAD_INPUT, so_far, out)
        if any(self.wanted[1 + 2 * i] for i in indices):
            self._share_out(_weight_gradient(grad, as_rows(self.x), stack), indices, 1)
        if any(self.wanted[2 + 2 * i] for i in indices):
            self._share_out(_column_sums(grad), indices, 2)

    def _share_out(self, whole: Tensor, indices: list[int], offset: int) -> None:
        parts = whole.split_with_sizes([self.members[i].weight.shape[0] for i in indices])
        for i, part in zip(indices, parts, strict=True):
            self.found[offset + 2 * i] = part if self.wanted[offset + 2 * i] else None


class Projections(torch.autograd.Function):
    """Takes the members' modes, a 16-bit x, and each member's weight and bias."""

    @staticmethod
    def remember(ctx: Any, modes: Sequence[int], x: Tensor, *parameters: Any) -> None:
        ctx.modes = modes
        ctx.set_materialize_grads(False)
        is_x_needed = any(weight.requires_grad for weight in parameters[::2])
        ctx.save_for_backward(x if is_x_needed else None, *parameters)

    @staticmethod
    def forward(ctx: Any, modes: Sequence[int], x: Tensor, *parameters: Any) -> tuple[Tensor, ...]:
        Projections.remember(ctx, modes, x, *parameters)
        members = dict(enumerate(map(Projection, parameters[::2], parameters[1::2], modes)))
        results: dict[int, Tensor] = {}
        for indices in _stacks(members, x.shape[:-1].numel()):
            results.update(zip(indices, _forward(x, [members[i] for i in indices]), strict=True))
        frozen = (i for i, (weight, bias, _) in members.items() if _are_frozen(x, weight, bias))
        ctx.mark_non_differentiable(*(results[i] for i in frozen))
        return tuple(results[i] for i in members)

    @staticmethod
    @hidden_from_compiler
    def backward(ctx: Any, *grads: Tensor | None) -> tuple[Tensor | None, ...]:
        if all(grad is None for grad in grads):
            return (None,) * len(ctx.needs_input_grad)
        gradients = _Gradients(ctx, grads)
        with autocast_off():
            if needs_composing(*gradients.grads.values()):
                gradients.compose()
            else:
                gradients.compute()
        return None, *gradients.found


_apply: Any = Projections.apply


def project(x: Tensor, members: Sequence[Projection]) -> Sequence[Tensor]:
    parameters = [tensor for weight, bias, _ in members for tensor in (weight, bias)]
    results: Sequence[Tensor] = _apply([member.mode for member in members], x, *parameters)
    return results
