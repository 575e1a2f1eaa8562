"""Parity rows for functions of one value, choosing, joining, indexing and more losses."""

from op_table import Below, F, Positive, Probability, Row

UPCASTS = {"upcasts_under_float16": True}


def assigned(tensor, index, values):
    tensor[index] = values
    return tensor


FUNCTIONS = [
    Row("exp", lambda t, a: t.exp(a), [(3, 37)], **UPCASTS),
    Row("log", lambda t, a: a.log(), [Positive((3, 37))], **UPCASTS),
    Row("sqrt", lambda t, a: a.sqrt(), [Positive((3, 37))]),
    Row("sqrt of integers", lambda t, n: n.sqrt().half(), [Below(9, (7,))]),
    Row("sin", lambda t, a: t.sin(a * 4), [(3, 37)]),
    Row("cos", lambda t, a: (a * 4).cos(), [(3, 37)]),
    Row("outer", lambda t, a, b: t.outer(a, b), [(3,), (19,)]),
    Row("abs", lambda t, a: abs(a), [(3, 37)]),
    Row("tanh", lambda t, a: t.nn.Tanh()(a), [(3, 37)]),
    Row("sigmoid", lambda t, a: t.nn.Sigmoid()(a * 4), [(3, 37)]),
    Row("silu", lambda t, a: t.nn.SiLU()(a * 4), [(3, 37)]),
    Row("silu in place", lambda t, a: F(t).silu(a * 4, inplace=True), [(9,)]),
    Row("gelu", lambda t, a: F(t).gelu(a * 2), [(3, 37)]),
    Row("gelu tanh", lambda t, a: t.nn.GELU("tanh")(a * 2), [(3, 37)]),
]

POWERS = [
    Row("pow", lambda t, a, b: t.pow(a, b), [Positive((3, 7)), (7,)], **UPCASTS),
    Row("pow of a number", lambda t, b: 2**b, [(9,)], **UPCASTS),
    Row("pow of integers", lambda t, n: (n - 3) ** 11, [Below(9, (9,))]),
    *(Row(f"pow {n}", lambda t, a, n=n: a**n, [(19,)], **UPCASTS) for n in (0, 1, 2, 3, 5, -1, -2)),
    *(
        Row(f"pow {n}", lambda t, a, n=n: a.pow(n), [Positive((19,))], **UPCASTS)
        for n in (0.5, -0.5, 1.7)
    ),
]

CHOICES = [
    Row("eq", lambda t, a, b: a == b, [Below(3, (4, 9)), Below(3, (9,))]),
    Row("eq a number", lambda t, a: a * 0 + 0.1 == 0.1, [(3,)]),
    Row("ne", lambda t, a: a != a.abs(), [(19,)]),
    Row("lt and ge", lambda t, a, b: (a < b) & (a >= -1), [(4, 9), (4, 1)]),
    Row("gt or le", lambda t, a, n: t.gt(a, n) | ~a.le(0.5), [(19,), Below(2, (19,))]),
    Row("where", lambda t, a, b: t.where(a > b, a, b * 2), [(4, 9), (9,)]),
    Row("where a number", lambda t, a: a.where(a > 0, -3.0), [(19,)]),
    Row("masked_fill", lambda t, a, n: a.masked_fill(n == 0, -7), [(4, 9), Below(2, (9,))]),
    Row("maximum with ties", lambda t, a, b: t.max(a, b.abs() * 0 + a.abs()), [(4, 9), (9,)]),
    Row("minimum", lambda t, a, b: t.minimum(a, b), [(4, 9), (9,)]),
    Row("max with ties", lambda t, a: a.max(), [(30, 70)]),
    Row("amax", lambda t, a: a.amax((0, 2), True), [(9, 4, 50)]),
    Row("max dim", lambda t, a: t.max(a, 1).values, [(3, 400, 5)]),
    Row("max indices", lambda t, a: a.max(dim=-1, keepdim=True)[1], [(3, 1500)]),
    Row("topk", lambda t, a: a.topk(5, 0, False).values.detach(), [(40, 3)]),
    Row("max of integers", lambda t, n: n.max(0).values, [Below(99, (5, 3))]),
]

JOINS = [
    Row("cat", lambda t, a, b: t.cat([a, b, a], -1), [(2, 3), (2, 5)]),
    Row("cat of many", lambda t, a: t.cat([a * i for i in range(-2, 2)] + [a * 0] * 40), [(2, 3)]),
    Row("cat of two types", lambda t, a, b: t.cat((a, b.float())), [(3,), (5,)]),
    Row("stack", lambda t, a, b: t.stack([a, b.t()], 1), [(2, 3), (3, 2)]),
    Row("split", lambda t, a: t.mul(*a.split(3, 1)[:2]), [(2, 7)]),
    Row("split by sizes", lambda t, a: t.split(a, [1, 4, 2], dim=-1)[1], [(2, 7)]),
    Row("chunk", lambda t, a: t.sub(*a.chunk(3)[1:]), [(5, 4)]),
    Row("unbind", lambda t, a: t.mul(*a.unbind(1)), [(5, 2, 3)]),
]

LAYOUTS = [
    Row("permute", lambda t, a: a.permute(2, 0, -2).contiguous(), [(9, 3, 11)]),
    Row("steps", lambda t, a: a[1::2, -9:99:3], [(6, 11)]),
    Row("rows by index", lambda t, a, n: a[n - 3, 1:], [(5, 3, 2), Below(8, (2, 4))]),
    Row("embedding", lambda t, n, w: F(t).embedding(n, w), [Below(7, (3, 4)), (7, 19)]),
    Row("padded", lambda t, n, w: F(t).embedding(n, w, 1), [Below(3, (3, 4)), (3, 19)]),
    Row("gather", lambda t, a, n: a.gather(1, n), [(3, 5, 4), Below(5, (2, 7, 4))]),
    Row("indices apart", lambda t, a, n: a[n, :, [-1]], [(9, 2, 3), Below(9, (5,))]),
    Row("assignment", lambda t, a, b: assigned(a * 1, (..., [3, 0]), b), [(2, 3, 4), (3, 2)]),
    Row("bmm", lambda t, a, b: t.bmm(a, b), [(2, 3, 19), (2, 19, 5)]),
]

LOSSES = [
    Row(
        "cross_entropy ignoring -100",
        lambda t, x, y: F(t).cross_entropy(x, y.masked_fill(y < 4, -100)),
        [(16, 11), Below(11, (16,))],
    ),
    *(
        Row(
            f"cross_entropy smoothed {reduction}",
            lambda t, x, y, reduction=reduction: t.nn.CrossEntropyLoss(
                ignore_index=2, reduction=reduction, label_smoothing=0.1
            )(x, y),
            [(4, 5, 3), Below(5, (4, 3))],
        )
        for reduction in ("mean", "sum", "none")
    ),
    *(
        Row(
            f"cross_entropy weighted, smoothed by {smoothing}",
            lambda t, x, y, w, smoothing=smoothing: F(t).cross_entropy(
                x, y, w.detach(), ignore_index=2, label_smoothing=smoothing
            ),
            [(4, 5, 3), Below(5, (4, 3)), Positive((5,))],
        )
        for smoothing in (0, 0.25)
    ),
    Row(
        "bce with logits weighted",
        lambda t, x, y, w: F(t).binary_cross_entropy_with_logits(
            x, y, w.detach()[:3, None], pos_weight=w.detach()
        ),
        [(3, 7), Probability((3, 7)), Positive((7,))],
    ),
    Row("bce", lambda t, p, y: t.nn.BCELoss()(p, y), [Probability((3, 7)), Probability((3, 7))]),
    Row(
        "bce with logits",
        lambda t, x, y: t.nn.BCEWithLogitsLoss(reduction="none")(x * 4, y),
        [(3, 7), Probability((3, 7))],
    ),
]
