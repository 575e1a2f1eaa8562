"""Parity rows for the ops that Python writes in other ops."""

import math

from op_table import Below, F, Positive, Row

UPCASTS = {"upcasts_under_float16": True}


def with_specials(a):
    return a.masked_fill(a > 1.5, math.nan) / (a.abs() > 1)


COMPOSED = [
    Row("square", lambda t, a: t.square(a), [(19,)], **UPCASTS),
    Row("rsqrt", lambda t, a: t.rsqrt(a), [Positive((19,))], **UPCASTS),
    Row("clamp", lambda t, a: a.clamp(-1, 0.75), [(9, 50)]),
    Row("clamp of integers", lambda t, n: t.clip(n, max=3), [Below(9, (19,))]),
    Row("isnan", lambda t, a: t.isnan(with_specials(a)), [(50,)]),
    Row("isinf", lambda t, a: with_specials(a).isinf(), [(50,)]),
    Row("isfinite", lambda t, a: t.isfinite(with_specials(a)), [(50,)]),
    Row("tril", lambda t, a: t.tril(a, -1), [(2, 4, 5)]),
    Row("triu of a mask", lambda t, a: (a > 0).triu(1), [(5, 4)]),
    Row("min", lambda t, a: a.min(), [(30, 70)]),
    Row("min dim", lambda t, a: t.min(a, 1).values, [(3, 40)]),
    Row("min of two", lambda t, a, b: t.min(a, b), [(9,), (9,)]),
    Row("amin of integers", lambda t, n: n.amin(0, True), [Below(99, (5, 3))]),
    Row("argmin", lambda t, a: a.argmin(1), [(3, 40)]),
    Row("any", lambda t, a: (a > 1.5).any(1), [(19, 3)]),
    Row("all", lambda t, n: t.all(n, 1, True), [Below(4, (19, 3))]),
    Row("norm", lambda t, a: t.norm(a), [(3, 7)], **UPCASTS),
    Row("norm at zero", lambda t, a: (a * (a > 1)).norm(2, dim=1), [(19, 2)], **UPCASTS),
    Row("norm 1", lambda t, a: a.norm(1, (0, 2), True), [(3, 4, 5)], **UPCASTS),
    Row("norm inf", lambda t, a: a.norm(math.inf), [(3, 7)], **UPCASTS),
    Row("var", lambda t, a: a.var(-1, keepdim=True, unbiased=False), [(3, 37)]),
    Row("std", lambda t, a: t.std(a), [(3, 37)]),
    Row("as another", lambda t, a, b: a.view_as(b[0]).expand_as(b).type_as(b), [(6,), (4, 2, 3)]),
    Row("repeat", lambda t, a: a.repeat(2, 1, 3), [(2, 4)]),
    Row(
        "clamp_ and masked_fill_",
        lambda t, a: (a * 1).clamp_(max=1).masked_fill_(a < -1, 3),
        [(50,)],
    ),
    Row("nll_loss", lambda t, x, y: F(t).nll_loss(x, y, ignore_index=1), [(9, 4), Below(4, (9,))]),
    Row(
        "nll_loss 3-d",
        lambda t, x, y: t.nn.NLLLoss(reduction="none")(x, y),
        [(2, 5, 3), Below(5, (2, 3))],
    ),
    Row("nll_loss 1-d", lambda t, x, y: F(t).nll_loss(x, y, reduction="sum"), [(5,), Below(5, ())]),
    Row("columns by list", lambda t, a: a[:, [-1, 0], :], [(2, 3, 4)]),
    Row("index after others", lambda t, a, n: a[1, None, ..., n], [(2, 3, 4), Below(4, (2, 5))]),
]
