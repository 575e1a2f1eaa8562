"""Rows for softmax, the layer norms and attention."""

import importlib

from op_table import Below, F, Row


def attend(t, *operands, **options):
    return F(t).scaled_dot_product_attention(*operands, **options)


def from_fused_heads(t, qkv):
    q, k, v = (qkv.narrow(2, 2 * i, 2).transpose(1, 2) for i in range(3))
    return attend(t, q, k, v, is_causal=True).transpose(1, 2).flatten(2)


def with_a_cache(t, q, k, v):
    bias = importlib.import_module(f"{t.__name__}.nn.attention.bias")
    return attend(t, q, k, v, bias.causal_lower_right(q.shape[-2], k.shape[-2]))


def upcasting(name, call, inputs):
    return Row(name, call, inputs, upcasts_under_float16=True)


SOFTMAXES = [
    upcasting("softmax", lambda t, x: F(t).softmax(x, dim=-1), [(3, 37)]),
    upcasting("softmax of columns", lambda t, x: t.softmax(x, 1), [(2, 5, 9)]),
    upcasting("Softmax", lambda t, x: t.nn.Softmax(0)(x), [(1100,)]),
    Row("softmax dtype", lambda t, x: x.softmax(1, dtype=t.float64), [(3, 5)]),
    upcasting("log_softmax", lambda t, x: F(t).log_softmax(x, -1), [(3, 37)]),
    upcasting("log_softmax of columns", lambda t, x: t.nn.LogSoftmax(0)(x), [(5, 9)]),
]

NORMS = [
    upcasting(
        "layer_norm", lambda t, x, w, b: F(t).layer_norm(x, (37,), w, b), [(2, 3, 37), (37,), (37,)]
    ),
    upcasting("layer_norm bare", lambda t, x: F(t).layer_norm(x, (4, 6), eps=0.1), [(3, 4, 6)]),
    upcasting("rms_norm", lambda t, x, w: F(t).rms_norm(x, (37,), w), [(2, 3, 37), (37,)]),
    upcasting("rms_norm bare", lambda t, x: F(t).rms_norm(x, (4, 6), eps=0.1), [(3, 4, 6)]),
]

QKV = ((2, 2, 7, 8), (2, 2, 9, 8), (2, 2, 9, 8))

ATTENTION = [
    Row("attention", attend, [(2, 7, 8), (2, 9, 8), (2, 9, 5)]),
    Row("attention causal", lambda t, *qkv: attend(t, *qkv, is_causal=True, scale=0.2), QKV),
    Row("attention with a cache", with_a_cache, QKV),
    Row("attention learned mask", attend, [*QKV, (2, 1, 7, 9)]),
    Row(
        "attention bool mask",
        lambda t, q, k, v, seen: attend(t, q, k, v, seen.bool()),
        [*QKV, Below(2, (7, 9))],
    ),
    Row(
        "attention groups",
        lambda t, *qkv: attend(t, *qkv, enable_gqa=True),
        [(1, 6, 5, 8), (1, 2, 4, 8), (1, 2, 4, 8)],
    ),
    Row("attention fused qkv", from_fused_heads, [(2, 110, 6, 8)]),
]
