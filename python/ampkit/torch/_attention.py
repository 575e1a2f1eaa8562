"""PyTorch's attention on ampkit's kernel, which reads the 16-bit tensors' own memory.

It goes through the CPU back end's table, since PyTorch's autograd and not ampkit's keeps what
backward needs. As in `_matmul`, a kernel returns None for a call that PyTorch should get unchanged.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from ampkit._core import Handle, check, ffi, lib, read_struct
from ampkit.torch._matmul import DTYPE_CODES, follow_thread_count

_CPU = read_struct("amp_backend", lib.amp_backend_get, b"cpu")
_CODES = {**DTYPE_CODES, torch.float32: lib.AMP_FLOAT32}


def _fits(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> bool:
    """Whether all are [batch, heads, tokens, features], with query heads in groups per key head."""
    if any(
        t.dim() != 4 or not t.numel() or t.dtype is not query.dtype for t in (query, key, value)
    ):
        return False
    batch, heads, queries, depth = query.shape
    if (
        key.shape != value.shape
        or (len(key), key.shape[3]) != (batch, depth)
        or heads % key.shape[1]
    ):
        return False
    if mask is None:
        return True
    scores = (batch, heads, queries, key.shape[2])[-mask.dim() :]
    return (
        mask.dim() in (2, 4)
        and mask.dtype in (query.dtype, torch.float32)
        and all(size in (1, full) for size, full in zip(mask.shape, scores, strict=True))
    )


def _buffer(tensor: Tensor) -> tuple[Handle, int, int]:
    return ffi.cast("void *", tensor.data_ptr()), 0, _CODES[tensor.dtype]


def _launch(
    kernel: Handle,
    operands: dict[str, Tensor | None],
    statistics: tuple[Tensor, Tensor],
    causal: bool,
    scale: float | None,
) -> None:
    query, key = operands["q"], operands["k"]
    assert query is not None and key is not None
    (batch, heads, queries, depth), (_, key_heads, keys, _) = query.shape, key.shape
    group = heads // key_heads
    stack = ffi.new("int64_t[]", [batch, key_heads, group])
    launch = ffi.new("amp_attention_launch *")
    launch.size, launch.stack, launch.stack_ndim = (
        ffi.sizeof("amp_attention_launch"),
        stack,
        len(stack),
    )
    launch.queries, launch.keys, launch.depth, launch.value_depth = queries, keys, depth, depth
    launch.causal, launch.scale = causal, depth**-0.5 if scale is None else scale
    launch.row_max, launch.inverse_sum = map(_buffer, statistics)
    strides = {}  # keeps the arrays alive
    for name, tensor in operands.items():
        if tensor is not None:
            tensor = tensor.expand(batch, heads, queries, keys) if name == "mask" else tensor
            sample, head, *matrix = tensor.stride()
            by_head = (head, 0) if name in ("k", "v") else (head * group, head)
            strides[name] = ffi.new("int64_t[]", [sample, *by_head, *matrix])
            setattr(launch, name, (_buffer(tensor), strides[name]))
    follow_thread_count()
    check(kernel((_CPU.context, 0), launch))


def _tokens_outermost(like: Tensor, *shape: int) -> Tensor:
    """A new [batch, heads, tokens, ...] in the order that PyTorch's kernel gives."""
    batch, heads, tokens, *rest = shape
    return like.new_empty((batch, tokens, heads, *rest)).transpose(1, 2)


def _attention(
    _mode: int,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    dropout_p: float = 0,
    is_causal: bool = False,
    *,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
) -> tuple[Tensor, Tensor] | None:
    if dropout_p or not _fits(query, key, value, attn_mask):
        return None
    out = torch.empty_like(query)
    row_max, inverse_sum = query.new_empty((2, *query.shape[:3]), dtype=torch.float32)
    operands = {"q": query, "k": key, "v": value, "mask": attn_mask, "out": out}
    _launch(_CPU.attention, operands, (row_max, inverse_sum), is_causal, scale)
    logsumexp = _tokens_outermost(row_max, *row_max.shape)
    torch.sub(row_max, inverse_sum.log_(), out=logsumexp)
    # PyTorch has 0 for a query that sees no key.
    return out, logsumexp.masked_fill_(inverse_sum.isinf(), 0)


def _attention_backward(
    _mode: int,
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
) -> tuple[Tensor, ...] | None:
    if (
        dropout_p
        or not _fits(query, key, value, attn_mask)
        or any((t.shape, t.dtype) != (query.shape, query.dtype) for t in (gradient, out))
        or (logsumexp.shape, logsumexp.dtype) != (query.shape[:3], torch.float32)
    ):
        return None
    # Each query head writes gradients of its own for the key and value that it shares.
    batch, heads = query.shape[:2]
    grads = [_tokens_outermost(t, batch, heads, *t.shape[2:]) for t in (query, key, value)]
    operands = {
        "q": query,
        "k": key,
        "v": value,
        "mask": attn_mask,
        "out": out,
        "grad_out": gradient,
    }
    operands.update(zip(("grad_q", "grad_k", "grad_v"), grads, strict=True))
    row_max = logsumexp.contiguous()
    _launch(
        _CPU.attention_backward, operands, (row_max, torch.ones_like(row_max)), is_causal, scale
    )
    if key.shape[1] != heads:
        by_group = (torch.unflatten(g.transpose(1, 2), 2, (key.shape[1], -1)) for g in grads[1:])
        grads[1:] = [grad.sum(3).transpose(1, 2) for grad in by_group]
    return tuple(grads)


KERNELS: dict[str, Callable[..., object]] = {
    "_scaled_dot_product_flash_attention_for_cpu": _attention,
    "_scaled_dot_product_flash_attention_for_cpu_backward": _attention_backward,
}
