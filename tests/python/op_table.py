"""The ops that test_parity_ops.py holds to PyTorch. An op joins by one row.

A row is a name, a function of the library (`t`) and the inputs, and what the inputs are: a tuple
is the shape of a floating-point one, and `Positive`, `Probability` and `Below` refine that.
"""

from typing import NamedTuple


class Positive(tuple):
    """Values from 0.5 to 2. A plain shape has those with either sign."""


class Probability(tuple):
    """Values between 0 and 1."""


class Below(NamedTuple):
    """int64 values from 0."""

    limit: int
    shape: tuple


class Row(NamedTuple):
    name: str
    call: object
    inputs: list
    # Under float16 ampkit's CPU also has cuda's float32 rules, which PyTorch's CPU lacks.
    upcasts_under_float16: bool = False


def F(t):
    return t.nn.functional


ARITHMETIC = [
    Row("add", lambda t, a, b: a + b, [(2, 1, 3), (4, 1)]),
    Row("add alpha", lambda t, a, b: t.add(a, b, alpha=2), [(5,), (5,)]),
    Row("sub", lambda t, a, b: a - b, [(3, 37), (37,)]),
    Row("mul", lambda t, a, b: a * b, [(3, 37), ()]),
    Row("div", lambda t, a, b: a / b, [(3, 37), (3, 1)]),
    Row("numbers", lambda t, a: 3 - 2 / a * 0.5, [(9,)]),
    Row("with integers", lambda t, a, n: a * n, [(9,), Below(4, (9,))]),
    Row("neg", lambda t, a: -a, [(9,)]),
    Row("relu", lambda t, a: F(t).relu(a), [(5, 7)]),
    Row("in place", lambda t, a, b: (a * 1).mul_(b).add_(a), [(3, 4), (4,)]),
]

MATMULS = [
    Row("matmul", lambda t, a, b: a @ b, [(7, 19), (19, 5)]),
    Row("matmul vectors", lambda t, a, b: a @ b, [(19,), (19,)]),
    Row("matmul stacks", lambda t, a, b: t.matmul(a, b), [(2, 1, 3, 4), (3, 4, 2)]),
    Row("mm transposed", lambda t, a, b: t.mm(a, b.t()), [(7, 19), (5, 19)]),
    Row("linear", lambda t, x, w, b: F(t).linear(x, w, b), [(2, 7, 19), (5, 19), (5,)]),
    Row("linear no bias", lambda t, x, w: F(t).linear(x, w), [(7, 19), (5, 19)]),
]

REDUCTIONS = [
    Row("sum", lambda t, a: a.sum(), [(3, 4, 5)], upcasts_under_float16=True),
    Row("sum dims", lambda t, a: a.sum((0, 2), True), [(3, 4, 5)], upcasts_under_float16=True),
    Row("sum dtype", lambda t, a: a.sum(1, dtype=t.float64), [(3, 4, 5)]),
    Row("mean", lambda t, a: t.mean(a), [(3, 4, 5)]),
    Row("mean dim", lambda t, a: a.mean(-1), [(3, 4, 5)]),
    Row("argmax", lambda t, a: a.argmax(1), [(3, 40, 5)]),
    Row("argmax of all", lambda t, a: a.argmax(), [(3, 4)]),
]

VIEWS_AND_COPIES = [
    Row("reshape", lambda t, a: a.transpose(0, 2).reshape(-1, 6), [(2, 3, 4)]),
    Row("expand", lambda t, a: a.expand(2, -1, 4), [(3, 1)]),
    Row("narrow", lambda t, a: a.narrow(1, -3, 2), [(3, 5)]),
    Row("index", lambda t, a: a[-1, None, ..., 1:3], [(2, 3, 4)]),
    Row("flatten", lambda t, a: a.unsqueeze(-1).flatten(1, 2).squeeze(), [(2, 3, 4)]),
    Row("cast", lambda t, a: a.bfloat16().clone(), [(3, 5)]),
]

LOSSES = [
    Row("mse_loss", lambda t, a, b: F(t).mse_loss(a, b), [(3, 7), (3, 7)]),
    Row("mse_loss none", lambda t, a, b: t.nn.MSELoss(reduction="none")(a, b), [(7,), (7,)]),
    Row("cross_entropy", lambda t, x, y: F(t).cross_entropy(x, y), [(6, 11), Below(11, (6,))]),
    Row(
        "cross_entropy 3-d sum",
        lambda t, x, y: t.nn.CrossEntropyLoss(reduction="sum")(x, y),
        [(2, 5, 3), Below(5, (2, 3))],
    ),
]
