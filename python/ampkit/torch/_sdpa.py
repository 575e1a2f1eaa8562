"""Calls of scaled_dot_product_attention that are taken whole, before PyTorch picks a kernel.

With dropout, PyTorch has no fused op for the CPU, and composes one that keeps all the weights.
Where no gradient is wanted, the way through its fused op would cost more than decoding a token.
"""

import math
from collections.abc import Callable
from typing import Any, cast

import torch
from torch import Tensor
from torch.autograd import forward_ad

from ampkit.torch._attention import Attention, fits


def _is_plain_memory(*tensors: Tensor) -> bool:
    """Tracers, transforms and subclasses must see each op, and would miss a write to memory."""
    return not (
        torch._C._len_torch_dispatch_stack()
        or torch._C._are_functorch_transforms_active()
        or forward_ad._current_level >= 0
    ) and all(
        type(t) in (Tensor, torch.nn.Parameter) and torch._C._has_storage(t) and not t.is_neg()
        for t in tensors
    )


def _dropout_factors(attention: Attention) -> Tensor:
    """What each weight is multiplied by: the result for equal scores and one-hot values."""
    batch, heads, queries, _ = attention.query.shape
    keys = attention.key.shape[2]
    factors = attention.query.new_empty((batch, heads, queries, keys), dtype=torch.float32)
    query, key = (factors.new_zeros(batch, heads, count, 1) for count in (queries, keys))
    one_hot = factors.new_full((keys,), keys).diag().expand(batch, heads, keys, keys)
    attention._replace(query=query, key=key, value=one_hot, mask=None, causal=False).forward(
        factors
    )
    return factors


def _composed(attention: Attention) -> Tensor:
    """The same result from PyTorch's ops, in quadratic memory."""
    query, key, value = (t.float() for t in attention[:3])
    group = query.shape[1] // key.shape[1]
    key, value = (t.repeat_interleave(group, 1) for t in (key, value))
    _, weights = torch._scaled_dot_product_attention_math(
        query, key, value, attention.mask, 0, attention.causal, scale=attention.scale
    )
    return (weights * _dropout_factors(attention)).matmul(value).to(attention.query.dtype)


class _FusedAttention(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *fields: Any) -> Tensor:
        """Takes those of an `Attention`."""
        attention = Attention(*fields)
        out = attention.query.new_empty(attention.query.shape)
        ctx.save_for_backward(*fields[:4], out, attention.forward_for_backward(out))
        ctx.options = fields[4:]
        return out

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        *operands, out, statistics = ctx.saved_tensors
        attention = Attention(*operands, *ctx.options)
        wants_graph = torch.is_grad_enabled()
        if not wants_graph and _is_plain_memory(gradient):
            grads = attention.backward(gradient, out, statistics)
        else:
            with torch.enable_grad(), torch.autocast("cpu", enabled=False):
                # Aliases, since one tensor may be several of the operands.
                query, key, value = (t.view_as(t).requires_grad_() for t in operands[:3])
                result = _composed(attention._replace(query=query, key=key, value=value))
            grads = torch.autograd.grad(
                result, (query, key, value), gradient, create_graph=wants_graph
            )
        return *grads, *[None] * (len(attention) - len(grads))


def _attention(
    mode: int,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor | None:
    wants_grad = torch.is_grad_enabled() and any(t.requires_grad for t in (query, key, value))
    if not (0 < dropout_p < 1 or (dropout_p == 0 and not wants_grad)):
        return None
    # The switch is every device's: sdpa_kernel(SDPBackend.MATH) turns it off.
    if not (torch._C._get_flash_sdp_enabled() and _is_plain_memory(query, key, value)):
        return None
    if attn_mask is not None:
        if is_causal or attn_mask.requires_grad or not _is_plain_memory(attn_mask):
            return None
        if attn_mask.dtype is torch.bool:
            attn_mask = query.new_full(attn_mask.shape, -math.inf).masked_fill_(attn_mask, 0)
    if not fits(query, key, value, attn_mask) or not (enable_gqa or key.shape[1] == query.shape[1]):
        return None
    attention = Attention(query, key, value, attn_mask, mode, is_causal, scale)
    if dropout_p == 0:
        # PyTorch's fused op follows the query's order. What it must compose comes out contiguous.
        is_fused = query.stride(-1) == key.stride(-1) == value.stride(-1) == 1
        out = torch.empty_like(query) if is_fused else query.new_empty(query.shape)
        attention.forward(out)
        return out
    # From PyTorch's generator, which its seed sets and its checkpointing rewinds.
    seed = int(query.new_empty((), dtype=torch.int64).random_())
    fields = attention._replace(dropout=dropout_p, seed=seed)
    return cast(Tensor, _FusedAttention.apply(*fields))  # type: ignore[no-untyped-call]


KERNELS: dict[str, Callable[..., object]] = {"scaled_dot_product_attention": _attention}
