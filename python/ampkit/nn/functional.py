"""Layers and losses as functions."""

from collections.abc import Callable

from ampkit._core import Handle, lib, new_options
from ampkit._ops.composed import upcast
from ampkit._tensor.base import handle_of, optional_handle, wrap
from ampkit._tensor.tensor import Tensor
from ampkit.nn._conv_functional import avg_pool2d, batch_norm, conv2d, max_pool2d
from ampkit.nn._loss_options import LinearCrossEntropyOptions
from ampkit.nn._transformer_functional import (
    layer_norm,
    log_softmax,
    rms_norm,
    scaled_dot_product_attention,
    softmax,
)
from ampkit.nn.dropout import dropout

__all__ = [
    "avg_pool2d",
    "batch_norm",
    "binary_cross_entropy",
    "binary_cross_entropy_with_logits",
    "conv2d",
    "cross_entropy",
    "dropout",
    "embedding",
    "gelu",
    "layer_norm",
    "linear",
    "linear_cross_entropy",
    "log_softmax",
    "max_pool2d",
    "mse_loss",
    "nll_loss",
    "relu",
    "rms_norm",
    "scaled_dot_product_attention",
    "sigmoid",
    "silu",
    "softmax",
    "tanh",
]


_REDUCTIONS = {
    "mean": lib.AMP_REDUCTION_MEAN,
    "sum": lib.AMP_REDUCTION_SUM,
    "none": lib.AMP_REDUCTION_NONE,
}


def _loss_options(reduction: str, struct: str = "amp_loss_options", **fields: object) -> Handle:
    if reduction not in _REDUCTIONS:
        raise ValueError(f'reduction must be "mean", "sum" or "none", not {reduction!r}')
    return new_options(struct, reduction=_REDUCTIONS[reduction], **fields)


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input @ weight.T + bias`, as one matmul."""
    return wrap(lib.amp_linear(handle_of(input), handle_of(weight), optional_handle(bias)))


def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """`max(x, 0)` for each element.

    `inplace` changes `input`, but saves neither time nor memory.
    """
    result = Tensor.relu(input)
    return input.copy_(result) if inplace else result


def silu(input: Tensor, inplace: bool = False) -> Tensor:
    """`x * sigmoid(x)` for each element.

    `inplace` changes `input`, but saves neither time nor memory.
    """
    result = wrap(lib.amp_silu(handle_of(input.clone() if inplace else input)))
    return input.copy_(result) if inplace else result


def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    """GELU, or with `approximate="tanh"` GPT-2's form of it."""
    if approximate not in ("none", "tanh"):
        raise ValueError(f'approximate must be "none" or "tanh", not {approximate!r}')
    return wrap((lib.amp_gelu if approximate == "none" else lib.amp_gelu_tanh)(handle_of(input)))


sigmoid = Tensor.sigmoid
tanh = Tensor.tanh


def embedding(input: Tensor, weight: Tensor, padding_idx: int | None = None) -> Tensor:
    """The row of `weight` for each index. Its gradient is dense, and 0 at `padding_idx`."""
    if padding_idx is None:
        return wrap(lib.amp_embedding(handle_of(input), handle_of(weight)))
    return wrap(lib.amp_embedding_padded(handle_of(input), handle_of(weight), padding_idx))


def mse_loss(input: Tensor, target: Tensor, *, reduction: str = "mean") -> Tensor:
    """The squared difference. Shapes that differ are broadcast, with a warning."""
    options = _loss_options(reduction)
    return wrap(lib.amp_mse_loss_with(handle_of(input), handle_of(target), options))


def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    *,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0,
) -> Tensor:
    """The cross-entropy of logits, computed in float32 or wider. `target` holds class indices."""
    options = _loss_options(reduction, ignore_index=ignore_index, label_smoothing=label_smoothing)
    operands = handle_of(input), handle_of(target), optional_handle(weight)
    return wrap(lib.amp_cross_entropy_weighted(*operands, options))


def linear_cross_entropy(
    input: Tensor,
    linear_weight: Tensor,
    target: Tensor,
    *,
    linear_bias: Tensor | None = None,
    weight: Tensor | None = None,
    reduction: str = "mean",
    ignore_index: int | None = None,
    label_smoothing: float = 0.0,
    options: LinearCrossEntropyOptions | None = None,
) -> Tensor:
    """`cross_entropy(linear(input, linear_weight, linear_bias), target)`, a chunk at a time.

    It is chunked with or without `options`. `target` holds class indices.
    """
    given = linear_bias, weight, reduction, ignore_index, label_smoothing, options
    return _fused_loss(lib.amp_linear_cross_entropy, input, linear_weight, target, *given)


def _fused_loss(
    c_function: Callable[..., Handle],
    input: Tensor,
    linear_weight: Tensor,
    target: Tensor,
    linear_bias: Tensor | None = None,
    weight: Tensor | None = None,
    reduction: str = "mean",
    ignore_index: int | None = None,
    label_smoothing: float = 0.0,
    options: LinearCrossEntropyOptions | None = None,
) -> Tensor:
    x, layer, labels = map(handle_of, (input, linear_weight, target))
    if not isinstance(options, LinearCrossEntropyOptions | None):
        raise TypeError(f"options must be an ampkit.nn.LinearCrossEntropyOptions, not {options!r}")
    c_options = _loss_options(
        reduction,
        "amp_linear_cross_entropy_options",
        ignore_index=-100 if ignore_index is None else ignore_index,
        label_smoothing=label_smoothing,
        chunk_rows=options._chunk_rows(target.numel(), linear_weight) if options else 0,
        class_weight=optional_handle(weight),
    )
    bias = optional_handle(linear_bias)
    return wrap(c_function(x, layer, bias, labels, c_options))


def nll_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    *,
    ignore_index: int = -100,
    reduction: str = "mean",
) -> Tensor:
    """The negative log-likelihood of log-probabilities.

    It is composed of other ops: `cross_entropy` is faster.
    """
    _loss_options(reduction)
    dim = min(input.ndim - 1, 1)
    if (
        not target.dtype._is_integer
        or (*input.shape[:dim], *input.shape[dim + 1 :]) != target.shape
    ):
        raise RuntimeError(
            f"nll_loss: {target.dtype} {target.shape} are not labels for {input.shape}"
        )
    if weight is not None and weight.shape != (input.shape[dim],):
        raise RuntimeError(f"nll_loss: {weight.shape} is not a class weight for {input.shape}")
    wide, dtype = upcast("nll_loss", input)
    counted = target != ignore_index
    labels = target.where(counted, 0)
    losses = -wide.gather(dim, labels.unsqueeze(dim)).squeeze(dim)
    weights = counted if weight is None else weight.to(wide.dtype).gather(0, labels.flatten())
    weights = weights.reshape(labels.shape).where(counted, 0)
    losses = (losses * weights).where(counted, 0)
    if reduction != "none":
        losses = losses.sum() / (weights.sum() if reduction == "mean" else 1)
    return losses.to(dtype)


def binary_cross_entropy(
    input: Tensor, target: Tensor, weight: Tensor | None = None, *, reduction: str = "mean"
) -> Tensor:
    """The binary cross-entropy of probabilities. Autocast on cuda and xpu refuses it."""
    operands = handle_of(input), handle_of(target), optional_handle(weight)
    return wrap(lib.amp_binary_cross_entropy_weighted(*operands, _loss_options(reduction)))


def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    *,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    """The binary cross-entropy of logits, which is safe under autocast."""
    operands = handle_of(input), handle_of(target), *map(optional_handle, (weight, pos_weight))
    options = _loss_options(reduction)
    return wrap(lib.amp_binary_cross_entropy_with_logits_weighted(*operands, options))
