"""Rows for linear_cross_entropy. PyTorch's side has no options, so it is the plain composition."""

from op_table import Below, F, Probability, Row

LAYER = (Probability((6, 3)), Probability((11, 3)))


def chunked(t, rows):
    return None if t.__name__ == "torch" else t.nn.LinearCrossEntropyOptions(batch_chunk_size=rows)


def class_weight(t, x):
    return (t.arange(1, 12, device=x.device) / 8).to(x.dtype)


LINEAR_LOSSES = [
    Row(
        "linear_cross_entropy",
        lambda t, x, w, y: F(t).linear_cross_entropy(x, w, y),
        [*LAYER, Below(11, (6,))],
    ),
    Row(
        "linear_cross_entropy of one row",
        lambda t, x, w, y: F(t).linear_cross_entropy(x, w, y, reduction="none"),
        [Probability((3,)), LAYER[1], Below(11, ())],
    ),
    *(
        Row(
            f"linear_cross_entropy smoothed {reduction}",
            lambda t, x, w, b, y, reduction=reduction: F(t).linear_cross_entropy(
                x,
                w,
                y,
                linear_bias=b,
                reduction=reduction,
                ignore_index=1,
                label_smoothing=0.25,
                options=chunked(t, 4),
            ),
            [*LAYER, Probability((11,)), Below(3, (6,))],
        )
        for reduction in ("mean", "sum", "none")
    ),
    *(
        Row(
            f"linear_cross_entropy weighted {reduction}",
            lambda t, x, w, y, reduction=reduction: F(t).linear_cross_entropy(
                x,
                w,
                y.masked_fill(y < 3, -100),
                weight=class_weight(t, x),
                reduction=reduction,
                options=chunked(t, 4),
            ),
            [*LAYER, Below(11, (6,))],
        )
        for reduction in ("mean", "sum", "none")
    ),
]
