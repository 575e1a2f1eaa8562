"""Calls of scaled_dot_product_attention that are taken whole, before PyTorch picks a kernel.

With dropout, PyTorch has no fused op for the CPU, and composes one that keeps all the weights.
Without, the way through its fused op would cost more than decoding a token.
"""

import math
from typing import Any, cast

import torch
from torch import Tensor
from torch.autograd import forward_ad

from ampkit.torch._attention import MISFIT, Attention, fits
from ampkit.torch._buffers import DTYPE_CODES
from ampkit.torch._kernel import (
    NOT_LOWERED,
    Declined,
    Kernels,
    hidden_from_compiler,
    is_plain,
    lowered,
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
    if attention.dropout:
        weights = weights * _dropout_factors(attention)
    return weights.matmul(value).to(attention.query.dtype)


def _empty_result(attention: Attention) -> Tensor:
    """PyTorch's fused op follows the query's order. What it must compose comes out contiguous."""
    query, key, value = attention[:3]
    is_fused = not attention.dropout and query.stride(-1) == key.stride(-1) == value.stride(-1) == 1
    return torch.empty_like(query) if is_fused else query.new_empty(query.shape)


class _FusedAttention(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *fields: Any) -> Tensor:
        """Takes those of an `Attention`."""
        attention = Attention(*fields)
        out = _empty_result(attention)
        ctx.save_for_backward(*fields[:4], out, attention.forward_for_backward(out))
        ctx.options = fields[4:]
        return out.clone() if attention.dropout else out

    @staticmethod
    @hidden_from_compiler
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        *operands, out, statistics = ctx.saved_tensors
        attention = Attention(*operands, *ctx.options)
        wants_graph = torch.is_grad_enabled()
        if not wants_graph and is_plain(gradient):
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


def _to_save(attention: Attention) -> Attention:
    """A caller may go on to change what PyTorch would not keep: with dropout, that is everything,
    the result included, and else a float32 mask, which its autocast copies."""
    query, key, value, mask = attention[:4]
    if attention.dropout:
        query, key, value = query.clone(), key.clone(), value.clone()
    if mask is not None and (attention.dropout or mask.dtype is torch.float32):
        mask = mask.clone()
    return attention._replace(query=query, key=key, value=value, mask=mask)


def _additive(mask: Tensor, like: Tensor) -> Tensor:
    if mask.dtype is not torch.bool:
        return mask
    return like.new_full(mask.shape, -math.inf).masked_fill_(mask, 0)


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
) -> Tensor:
    # The switch is every device's: sdpa_kernel(SDPBackend.MATH) turns it off.
    if not torch._C._get_flash_sdp_enabled() or forward_ad._current_level >= 0:
        raise Declined("sdpa_kernel() or forward-mode AD rules out a fused kernel")
    if attn_mask is not None:
        if is_causal or attn_mask.requires_grad:
            raise Declined("its mask needs a gradient, or comes with is_causal")
        attn_mask = _additive(attn_mask, query)
    if not (
        0 <= dropout_p < 1
        and fits(query, key, value, attn_mask)
        and (enable_gqa or key.shape[1] == query.shape[1])
    ):
        raise Declined(MISFIT)
    # From PyTorch's generator, which its seed sets and its checkpointing rewinds.
    seed = int(query.new_empty((), dtype=torch.int64).random_()) if dropout_p else 0
    attention = Attention(query, key, value, attn_mask, mode, is_causal, scale, dropout_p, seed)
    if torch.is_grad_enabled() and any(t.requires_grad for t in (query, key, value)):
        attention = _to_save(attention)
        return cast(Tensor, _FusedAttention.apply(*attention))  # type: ignore[no-untyped-call]
    out = _empty_result(attention)
    attention.forward(out)
    return out


def _under_autocast(
    mode: int,
    dtype: torch.dtype,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None = None,
    *rest: Any,
    **keywords: Any,
) -> Tensor:
    if query.dtype not in DTYPE_CODES:
        raise Declined(NOT_LOWERED)
    if mask is not None and mask.dtype is not torch.float32:
        mask = lowered(mask, dtype)
    operands = lowered(query, dtype), lowered(key, dtype), lowered(value, dtype)
    return _attention(mode, *operands, mask, *rest, **keywords)


AUTOCAST_KERNELS: Kernels = {"scaled_dot_product_attention": _under_autocast}
AUTOGRAD_KERNELS: Kernels = {"scaled_dot_product_attention": _attention}
KERNELS = AUTOGRAD_KERNELS  # tensors of inference mode have no autograd
