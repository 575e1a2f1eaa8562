"""An output layer's cross-entropy, whose gradients come from the same pass as the loss."""

import weakref
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from ampkit._core import lib, new_options
from ampkit.torch._buffers import FORWARD, matmul, matrix, pointer
from ampkit.torch._kernel import (
    Declined,
    autocast_off,
    hidden_from_compiler,
    is_plain,
    wanted_gradients,
)
from ampkit.torch._optimize.functions import as_rows, call, differentiate, needs_composing
from ampkit.torch._optimize.memory import large_empty
from ampkit.torch._optimize.projections import Projection

KIND = "output layer with its loss"
_REDUCTIONS = {"mean": lib.AMP_REDUCTION_MEAN, "sum": lib.AMP_REDUCTION_SUM}
_ABSENT = (pointer(None), *[0] * 6)
# With fewer ignored rows than this, leaving them out would not repay the gathering.
_MIN_IGNORED_SHARE = 1 / 32


@dataclass
class Use:
    """How the output layer has been used in one call of a model."""

    weight: Tensor | None
    is_read: bool = False  # its logits, which so may have been changed
    is_watched: bool = False  # a hook or autograd.grad() wants their gradient
    logits: list[weakref.ref[Tensor]] = field(default_factory=list)  # with their views and casts
    tied: Tensor | None = None  # takes the weight's gradient to an embedding, which adds its own

    def wants_logits_gradient(self) -> bool:
        alive = (each() for each in self.logits)
        return self.is_watched or any(each is not None and each.retains_grad for each in alive)


current_use: ContextVar[Use | None] = ContextVar("current_use", default=None)


class Head(NamedTuple):
    """An output layer's call, with 16-bit copies that an optimizer's step cannot change."""

    x: Tensor
    weight: Tensor
    bias: Tensor | None
    weight_copy: Tensor
    bias_copy: Tensor | None
    mode: int
    use: Use

    @staticmethod
    def of(x: Tensor, projection: Projection, dtype: torch.dtype, use: Use) -> "Head":
        weight, bias, mode = projection
        x = x.to(dtype, copy=True, memory_format=torch.contiguous_format)
        weight_copy = large_empty(weight.shape, dtype).copy_(weight.detach())
        bias_copy = None if bias is None else large_empty(bias.shape, dtype).copy_(bias.detach())
        return Head(x, weight, bias, weight_copy, bias_copy, mode, use)

    def logits(self) -> Tensor:
        x, weight, bias = self.x, self.weight_copy, self.bias_copy
        return matmul(x, weight, x.dtype, self.mode, FORWARD, bias, transpose_b=True)


class _Options(NamedTuple):
    reduction: str
    ignore_index: int
    label_smoothing: float


def _run(
    operands: list[Any], options: _Options, mode: int, wanted: tuple[bool, ...]
) -> tuple[Tensor, list[Any]]:
    """The loss, and the wanted ones of its float32 gradients: by x, the weight and the bias."""
    x, weight, bias, labels = operands
    rows = as_rows(x)
    kept = (labels != options.ignore_index).nonzero()[:, 0]
    skips = 0 < len(kept) <= len(labels) * (1 - _MIN_IGNORED_SHARE)
    rows, labels = (rows[kept], labels[kept]) if skips else (rows, labels.clone())
    loss, one = (x.new_ones((), dtype=torch.float32) for _ in range(2))
    of_rows, of_weight, of_bias = (
        large_empty(like.shape, torch.float32) if is_wanted else None
        for like, is_wanted in zip((rows, weight, bias), wanted, strict=True)
    )
    fields = options._replace(reduction=_REDUCTIONS[options.reduction])._asdict()
    raw = new_options(
        "amp_raw_linear_cross_entropy_options", mode=mode, bias=pointer(bias), **fields
    )
    matrices = (_ABSENT if each is None else matrix(each) for each in (of_rows, of_weight))
    grads = *matrices, pointer(of_bias), False
    inputs = pointer(one), matrix(rows), matrix(weight), pointer(labels), raw
    call(lib.amp_raw_linear_cross_entropy_backward, pointer(loss), grads, *inputs)
    if of_rows is not None and skips:
        of_rows = of_rows.new_zeros(x.shape[:-1].numel(), x.shape[-1]).index_copy_(0, kept, of_rows)
    return loss, [None if of_rows is None else of_rows.view(x.shape), of_weight, of_bias]


def _logits_gradient(saved: list[Any], options: _Options, grad: Tensor) -> Any:
    x, weight, bias, labels = saved
    with torch.enable_grad(), autocast_off():
        bias = None if bias is None else bias.to(x.dtype)
        logits = F.linear(x, weight.to(x.dtype), bias).flatten(0, -2).float()
    formula = partial(F.cross_entropy, target=labels, **options._asdict())
    return differentiate(formula, [logits], grad)[0]


class _Loss(torch.autograd.Function):
    """The gradient bypasses the logits, unless a hook or autograd.grad() wants theirs."""

    @staticmethod
    def forward(
        ctx: Any,
        logits: Tensor,
        x: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        tied: Tensor | None,
        labels: Tensor,
        head: Head,
        options: _Options,
    ) -> Tensor:
        copies = head.weight_copy, head.bias_copy
        ctx.save_for_backward(x, weight, bias, labels, *copies)
        ctx.is_tied = tied is not None
        ctx.use, ctx.mode, ctx.options = head.use, head.mode, options
        loss, ctx.grads = _run([x, *copies, labels], options, head.mode, ctx.needs_input_grad[1:4])
        return loss

    @staticmethod
    @hidden_from_compiler
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, bias, labels, *copies = ctx.saved_tensors
        grads, ctx.grads = ctx.grads, None
        is_seen = needs_composing(grad) or ctx.use.wants_logits_gradient()
        if is_seen or not any(wanted_gradients(ctx)[1:]):
            return _logits_gradient([x, weight, bias, labels], ctx.options, grad), *[None] * 7
        if grads is None:  # an earlier backward has given them away
            _, grads = _run([x, *copies, labels], ctx.options, ctx.mode, ctx.needs_input_grad[1:4])
        if (scale := float(grad)) != 1:
            grads = [None if each is None else each.mul_(scale) for each in grads]
        of_x, of_weight, of_bias = grads
        of_weight, of_tied = (None, of_weight) if ctx.is_tied else (of_weight, None)
        return None, of_x, of_weight, of_bias, of_tied, None, None, None


_apply: Any = _Loss.apply


def cross_entropy(
    head: Head,
    logits: Tensor,
    target: Tensor,
    *,
    reduction: str,
    ignore_index: int,
    label_smoothing: float,
    **others: object,
) -> Tensor:
    """Takes what `F.cross_entropy` passes on to a subclass."""
    if head.use.is_read or not logits.requires_grad:
        raise Declined("its logits have been read")
    if reduction not in _REDUCTIONS or any(each is not None for each in others.values()):
        raise Declined("it has class weights, or is not reduced")
    is_classes = type(target) is Tensor and target.dtype is torch.int64 and is_plain(target)
    if not is_classes or logits.ndim != 2 or target.shape != logits.shape[:1]:
        raise Declined("it has not one class for each row")
    if not 0 <= label_smoothing <= 1:
        raise Declined("its label smoothing is out of range")
    options, labels = _Options(reduction, ignore_index, label_smoothing), target.contiguous()
    loss: Tensor
    if torch.is_grad_enabled():
        tied = head.use.tied if head.weight is head.use.weight else None
        loss = _apply(logits, head.x, head.weight, head.bias, tied, labels, head, options)
    else:
        operands = [head.x, head.weight_copy, head.bias_copy, labels]
        loss, _ = _run(operands, options, head.mode, (False,) * 3)
    return loss if torch.is_autocast_enabled("cpu") else loss.to(logits.dtype)
