"""An embedding that is tied to the output layer. Its few rows are added to that one's gradient.

PyTorch would fill a second gradient of the whole vocabulary with zeros, and then add the two.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from ampkit.torch._kernel import Declined, hidden_from_compiler, is_plain
from ampkit.torch._optimize import trial
from ampkit.torch._optimize.functions import needs_composing
from ampkit.torch._optimize.loss import Use, current_use
from ampkit.torch._optimize.replacement import Replacement, low_dtype, require_floats


class _LookUp(torch.autograd.Function):
    """Also returns a placeholder for the weight, through which the loss sends its gradient here.

    Left to autograd, the sum of a dense gradient and a sparse one would be a new tensor.
    """

    @staticmethod
    def forward(ctx: Any, weight: Tensor, tokens: Tensor, padding: int) -> tuple[Tensor, Tensor]:
        ctx.tokens = tokens.clone()  # a backward that brings only the loss's share would free them
        ctx.set_materialize_grads(False)
        ctx.options = len(weight), padding, False
        return torch.embedding(weight, tokens), weight.new_empty_strided(weight.shape, (0, 0))

    @staticmethod
    @hidden_from_compiler
    def backward(ctx: Any, grad: Tensor | None, total: Tensor | None) -> tuple[Tensor | None, ...]:
        if grad is None:
            return total, None, None
        in_place = total is not None and not needs_composing(grad, total)
        own = torch.ops.aten.embedding_backward(grad, ctx.tokens, *ctx.options, in_place)
        if total is not None:
            own = total.add_(own) if in_place else total + own
        return own, None, None


_apply: Callable[..., tuple[Tensor, Tensor]] = _LookUp.apply


def _look_up(module: Any, tokens: Tensor, use: Use) -> Tensor:
    padding = -1 if module.padding_idx is None else module.padding_idx % len(module.weight)
    result, tied = _apply(module.weight, tokens, padding)
    if tied.requires_grad:
        use.tied = tied
    return result


class Embedding(Replacement):
    kind = "embedding"
    min_inference_elements = None

    def run(self, module: Any, tokens: Tensor) -> Tensor:
        weight, use = module.weight, current_use.get()
        require_floats(weight)
        low_dtype(weight)
        is_tied = use is not None and use.weight is weight
        if use is None or not (is_tied and weight.requires_grad):
            raise Declined("it is not trained with the output layer")
        if weight.dtype is not torch.float32:
            raise Declined("its rows would be summed in 16 bits")
        if module.max_norm is not None or module.scale_grad_by_freq or module.sparse:
            raise Declined("it is renormalised, scaled or sparse")
        if type(tokens) is not Tensor or not is_plain(tokens):
            raise Declined("its tokens are no plain tensor")
        return _look_up(module, tokens, use)


def recognise(module: nn.Module) -> Embedding | None:
    if type(module).forward is not nn.Embedding.forward:
        return None
    trial.require_cpu(module)
    copy, tokens = trial.stand_in(module), torch.zeros(2, dtype=torch.int64, device="cpu")
    vars(copy)["max_norm"] = None  # which would change the weight
    ours = trial.outcome(_look_up, copy, tokens, Use(None))
    if not trial.agree(ours, trial.outcome(copy.forward, tokens), 0):
        raise Declined(trial.DIFFERS)
    return Embedding()
