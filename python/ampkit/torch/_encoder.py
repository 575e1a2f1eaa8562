"""The fast paths of nn.TransformerEncoder and nn.MultiheadAttention under autocast.

They are meant to stand aside for autocast, but ask only about CUDA's. Their ops then copy every
weight, or raise on a padded batch. These are the same formulas, in ops that the plug-in has.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ampkit.torch._kernel import Declined, Kernels

_BY_SAMPLE_AND_KEY = 1  # the type of a padding mask; the others broadcast as they are


def _attend(qkv: Tensor, heads: int, seen: Tensor | None = None) -> Tensor:
    """From [batch, tokens, 3 * width] to [batch, tokens, width]."""
    query, key, value = qkv.unflatten(2, (3, heads, -1)).permute(2, 0, 3, 1, 4)
    return F.scaled_dot_product_attention(query, key, value, seen).transpose(1, 2).flatten(2)


def _attention_of(
    source: Tensor, heads: int, mask: Tensor | None, mask_type: int | None
) -> Callable[[Tensor], Tensor]:
    if source.is_nested:
        lengths = source._nested_tensor_size()[:, 0].tolist()
        return lambda qkv: torch.cat([_attend(x[None], heads)[0] for x in qkv.split(lengths)])
    if mask is None:
        return lambda qkv: _attend(qkv, heads)
    hidden = mask.bool()  # as in PyTorch's op, where any value but 0 hides a key
    seen = ~(hidden[:, None, None] if mask_type == _BY_SAMPLE_AND_KEY else hidden)
    return lambda qkv: _attend(qkv, heads, seen)


def _tokens(source: Tensor, width: int) -> Tensor:
    """A nested tensor's samples end to end, or a dense one as it is."""
    if source.dim() != 3 or source.dtype is torch.float64 or not source.numel():
        raise Declined("its input is empty, float64 or no batch")
    return source.contiguous().values().view(-1, width) if source.is_nested else source


def _like(source: Tensor, tokens: Tensor) -> Tensor:
    if not source.is_nested:
        return tokens
    lengths = source._nested_tensor_size()[:, 0].tolist()
    return torch._nested_tensor_from_tensor_list(tokens.split(lengths))


def _encoder_layer(
    _mode: int,
    dtype: torch.dtype,
    source: Tensor,
    width: int,
    heads: int,
    *arguments: Any,
) -> Tensor:
    qkv, out = arguments[0:2], arguments[2:4]
    use_gelu, norm_first, eps = arguments[4:7]
    norm_1, norm_2, up, down = (arguments[i : i + 2] for i in range(7, 15, 2))
    mask, mask_type = (*arguments[15:], None, None)[:2]
    x = _tokens(source, width)
    attend = _attention_of(source, heads, mask, mask_type)
    activation = F.gelu if use_gelu else torch.relu_
    blocks: list[tuple[Callable[[Tensor], Tensor], Any]] = [
        (lambda x: F.linear(attend(F.linear(x, *qkv)), *out), norm_1),
        (lambda x: F.linear(activation(F.linear(x, *up)), *down), norm_2),
    ]
    for block, (weight, bias) in blocks:
        if norm_first:
            x = x + block(F.layer_norm(x, (width,), weight, bias, eps))
        else:
            x = F.layer_norm(x + block(x), (width,), weight, bias, eps)
    return _like(source, x.to(dtype))


def _self_attention(
    _mode: int,
    _dtype: torch.dtype,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    width: int,
    heads: int,
    qkv_weight: Tensor,
    qkv_bias: Tensor,
    out_weight: Tensor,
    out_bias: Tensor,
    mask: Tensor | None = None,
    need_weights: bool = True,
    _average_weights: bool = True,
    mask_type: int | None = None,
) -> tuple[Tensor, None]:
    if need_weights or not query is key is value:
        raise Declined("it returns its weights, or is not self-attention")
    qkv = F.linear(_tokens(query, width), qkv_weight, qkv_bias)
    attended = _attention_of(query, heads, mask, mask_type)(qkv)
    return _like(query, F.linear(attended, out_weight, out_bias)), None


AUTOCAST_KERNELS: Kernels = {
    "_transformer_encoder_layer_fwd": _encoder_layer,
    "_native_multi_head_attention": _self_attention,
}
