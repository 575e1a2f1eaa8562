"""Softmax, layer norms and attention as functions."""

import math
from collections.abc import Sequence

from ampkit._core import dtypes, lib, new_options, warn
from ampkit._core.dtypes import dtype as DType
from ampkit._tensor.base import as_dims, handle_of, optional_handle, wrap
from ampkit._tensor.tensor import Tensor
from ampkit.nn.attention.bias import CausalBias, CausalVariant


def _softmax_dim(input: Tensor, dim: int | None) -> int:
    if dim is not None:
        return dim
    warn("softmax without a dim is deprecated; give one")
    return 0 if input.ndim in (0, 1, 3) else 1


def softmax(input: Tensor, dim: int | None = None, *, dtype: DType | None = None) -> Tensor:
    """The softmax along `dim`, computed in float32 or wider."""
    return Tensor.softmax(input, _softmax_dim(input, dim), dtype)


def log_softmax(input: Tensor, dim: int | None = None, *, dtype: DType | None = None) -> Tensor:
    """The logarithm of the softmax along `dim`."""
    return Tensor.log_softmax(input, _softmax_dim(input, dim), dtype)


def layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """Normalises over the last dimensions. A 16-bit input may have float32 parameters."""
    shape, parameters = as_dims([normalized_shape]), map(optional_handle, (weight, bias))
    return wrap(lib.amp_layer_norm(handle_of(input), *shape, *parameters, eps))


def rms_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    eps: float | None = None,
) -> Tensor:
    """Divides by the root mean square of the last dimensions.

    `eps` defaults to the machine epsilon of float32, or of float64 for such an input.
    """
    x, shape = handle_of(input), as_dims([normalized_shape])
    if eps is None:
        eps = 2.0**-52 if input.dtype is dtypes.float64 else 2.0**-23
    return wrap(lib.amp_rms_norm(x, *shape, optional_handle(weight), eps))


def _check_bias(bias: CausalBias, query: Tensor, key: Tensor, is_causal: bool) -> None:
    if is_causal:
        raise ValueError("a CausalBias is causal already; leave is_causal out")
    if (*query.shape[-2:-1], *key.shape[-2:-1]) != (bias.seq_len_q, bias.seq_len_kv):
        raise ValueError(
            f"the CausalBias is for {bias.seq_len_q} queries and {bias.seq_len_kv} keys, but query "
            f"and key have shapes {tuple(query.shape)} and {tuple(key.shape)}"
        )


def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | CausalBias | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """`softmax(scale * query @ key.T + attn_mask) @ value`.

    Scores are float32, and memory is linear in the lengths, with dropout too.
    """
    operands = [handle_of(operand) for operand in (query, key, value)]
    variant = lib.AMP_CAUSAL_UPPER_LEFT
    if isinstance(attn_mask, CausalBias):
        _check_bias(attn_mask, query, key, is_causal)
        if attn_mask.variant is CausalVariant.LOWER_RIGHT:
            variant = lib.AMP_CAUSAL_LOWER_RIGHT
        attn_mask, is_causal = None, True
    options = new_options(
        "amp_attention_options",
        mask=optional_handle(attn_mask),
        scale=math.nan if scale is None else scale,
        causal=bool(is_causal),
        causal_variant=variant,
        enable_gqa=bool(enable_gqa),
        dropout=dropout_p,
    )
    return wrap(lib.amp_scaled_dot_product_attention(*operands, options))
