"""PyTorch's attention on amp_raw_attention, which reads and writes the tensors' own memory."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from ampkit._core import Handle, check, ffi, lib
from ampkit.torch._buffers import follow_thread_count, pointer, strided
from ampkit.torch._kernel import Declined, Kernels

MISFIT = "its shapes, dtypes or alignment do not fit ampkit's attention"
_HEADS = ffi.typeof("amp_heads *")
_OPTIONS = ffi.typeof("amp_raw_attention_options *")
_OPTIONS_SIZE = ffi.sizeof("amp_raw_attention_options")
# Up to this size, rounding a logsumexp to float32 changes the weights by at most 2^-16 of each.
_LARGEST_EXACT_LOGSUMEXP = 256


def fits(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> bool:
    """Whether all are [batch, heads, tokens, head_dim], with query heads in groups per key head."""
    shape, key_shape = query.shape, key.shape
    if not (
        len(shape) == len(key_shape) == 4
        and key_shape == value.shape
        and query.dtype is key.dtype is value.dtype
        and all(shape + key_shape)
        and not (query.data_ptr() | key.data_ptr() | value.data_ptr()) % query.itemsize
    ):
        return False
    (batch, heads, queries, head_dim), (key_batch, key_heads, keys, key_dim) = shape, key_shape
    if (key_batch, key_dim) != (batch, head_dim) or heads % key_heads:
        return False
    if mask is None:
        return True
    scores = (batch, heads, queries, keys)[-mask.dim() :]
    return (
        mask.dim() in (2, 4)
        and mask.dtype in (query.dtype, torch.float32)
        and not mask.data_ptr() % mask.itemsize
        and all(size in (1, full) for size, full in zip(mask.shape, scores, strict=True))
    )


def _tokens_outermost(like: Tensor) -> Tensor:
    """A new [batch, heads, tokens, ...] in the order that PyTorch's kernel gives."""
    batch, heads, tokens, *rest = like.shape
    return like.new_empty((batch, tokens, heads, *rest)).transpose(1, 2)


class Attention(NamedTuple):
    """One call's operands, which fit, and its options."""

    query: Tensor
    key: Tensor
    value: Tensor
    mask: Tensor | None
    mode: int
    causal: bool = False
    scale: float | None = None
    dropout: float = 0
    seed: int = 0

    def forward(self, out: Tensor, statistics: Tensor | None = None) -> None:
        self._call(lib.amp_raw_attention, [out], statistics)

    def forward_for_backward(self, out: Tensor) -> Tensor:
        """Fills `out`, and returns each query's row_max and inverse_sum."""
        statistics = out.new_empty((2, *out.shape[:3]), dtype=torch.float32)
        self.forward(out, statistics)
        return statistics

    def backward(self, gradient: Tensor, out: Tensor, statistics: Tensor) -> tuple[Tensor, ...]:
        grads = tuple(map(_tokens_outermost, (self.query, self.key, self.value)))
        self._call(lib.amp_raw_attention_backward, [*grads, gradient, out], statistics.contiguous())
        return grads

    def _call(self, function: Handle, leading: list[Tensor], statistics: Tensor | None) -> None:
        options = ffi.new(_OPTIONS)
        lib.amp_raw_attention_options_init(options, _OPTIONS_SIZE)
        options.causal, options.mode = self.causal, self.mode
        options.dropout, options.seed = self.dropout, self.seed
        if self.scale is not None:
            options.scale = self.scale
        if self.mask is not None:
            mask = self.mask if self.mask.dim() == 4 else self.mask[None, None]
            options.mask = _alive = ffi.new(_HEADS, strided(mask))
        operands = map(strided, (self.query, self.key, self.value))
        follow_thread_count()
        check(function(*map(strided, leading), pointer(statistics), *operands, options))


def _attention(
    mode: int,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    dropout_p: float = 0,
    is_causal: bool = False,
    *,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
) -> tuple[Tensor, Tensor]:
    if dropout_p or not fits(query, key, value, attn_mask):
        raise Declined(MISFIT)
    out = torch.empty_like(query)
    attention = Attention(query, key, value, attn_mask, mode, is_causal, scale)
    row_max, inverse_sum = attention.forward_for_backward(out).unbind()
    logsumexp = torch.sub(row_max, inverse_sum.log_(), out=_tokens_outermost(row_max))
    # That is inf for a query that sees no key, where PyTorch has 0.
    return out, logsumexp.nan_to_num_(nan=math.nan, posinf=0)


def _attention_backward(
    mode: int,
    gradient: Tensor,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    out: Tensor,
    logsumexp: Tensor,
    dropout_p: float,
    is_causal: bool,
    *,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
) -> tuple[Tensor, ...]:
    if (
        dropout_p
        or not fits(query, key, value, attn_mask)
        or any((t.shape, t.dtype) != (query.shape, query.dtype) for t in (gradient, out))
        or (logsumexp.shape, logsumexp.dtype) != (query.shape[:3], torch.float32)
    ):
        raise Declined(MISFIT)
    attention = Attention(query, key, value, attn_mask, mode, is_causal, scale)
    # PyTorch keeps only row_max + log(sum), and a huge maximum, as in a row that a finite mask
    # hides wholly, leaves nothing of the second term. Forward must then run again.
    if logsumexp.abs().max() > _LARGEST_EXACT_LOGSUMEXP:
        statistics = attention.forward_for_backward(torch.empty_like(out))
    else:
        statistics = torch.stack((logsumexp, torch.ones_like(logsumexp)))
    return attention.backward(gradient, out, statistics)


KERNELS: Kernels = {
    "_scaled_dot_product_flash_attention_for_cpu": _attention,
    "_scaled_dot_product_flash_attention_for_cpu_backward": _attention_backward,
}
