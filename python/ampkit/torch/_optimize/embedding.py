"""An embedding that is tied to the output layer. Its few rows are added to that one's gradient.

PyTorch would fill a second gradient of the whole vocabulary with zeros, and then add the two.
"""

from typing import Any

import torch
from torch import Tensor, nn

from ampkit.torch._kernel import Declined, hidden_from_compiler, is_plain
from ampkit.torch._optimize import trial
from ampkit.torch._optimize.functions import needs_composing
from ampkit.torch._optimize.loss import Use, current_use
from ampkit.torch._optimize.replacement import Replacement, low_dtype, require_floats


class _LookUp(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weight: Tensor, tokens: Tensor, padding: int, use: Use) -> Tensor:
        ctx.save_for_backward(tokens)
        ctx.options, ctx.use = (len(weight), padding, False), use
        return torch.embedding(weight, tokens)

    @staticmethod
    @hidden_from_compiler
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        # Autograd's sum of a dense gradient and a sparse one is dense.
        is_sparse = ctx.use.has_given_gradient() and not needs_composing(grad)
        options = *ctx.options, is_sparse
        return torch.ops.aten.embedding_backward(grad, *ctx.saved_tensors, *options), *[None] * 3


_apply: Any = _LookUp.apply


def _look_up(module: Any, tokens: Tensor, use: Use) -> Tensor:
    padding = -1 if module.padding_idx is None else module.padding_idx % len(module.weight)
    result: Tensor = _apply(module.weight, tokens, padding, use)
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
