"""Times the matmuls that pretrained models (replay.py) do not show, beside PyTorch's fp32.

These are small and thin shapes, batches of tiny ones, and operands that the fast engine must leave
to fp32. The data is made up. Each figure is the median over the rounds of that round's speed over
PyTorch's, followed by the quartiles.
"""

from __future__ import annotations

import argparse
import statistics
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from engines import counting, fast_share
from timing import add_common_flags, print_row, quartiles, seconds_per_call, start_pytorch

if TYPE_CHECKING:
    import torch
    from capture import Matmul

TITLE_WIDTH = 44
SIDES = ("ampkit fp32", "ampkit exact", "ampkit")


@dataclass(frozen=True)
class Case:
    """out [m, n] = a [m, k] * b [k, n]. In `layout`, T marks an operand stored transposed."""

    m: int
    n: int
    k: int
    layout: str = "NT"
    a: str = "gaussian"
    b: str = "gaussian"
    batch: int = 1

    def __str__(self) -> str:
        batch = f"{self.batch} of " if self.batch > 1 else ""
        data = "" if self.a == self.b == "gaussian" else f" {self.a} by {self.b}"
        return f"{batch}{self.m}x{self.n}x{self.k} {self.layout}{data}"


REFUSED = [("softmax", "0/1"), ("heavy", "heavy"), ("relu", "relu"), ("gaussian", "inf")]
SUITES = {
    "square": [Case(n, n, n, layout) for n in (1024, 2048) for layout in ("NN", "NT", "TN")],
    "small": [Case(n, n, n) for n in (64, 100, 128, 256, 512)],
    "batched": [Case(n, n, n, "NN", batch=2**24 // n**3) for n in (8, 16, 32, 64)]
    + [Case(256, 256, 64, batch=48), Case(1, 512, 64, batch=96)],
    "thin": [Case(m, 4096, 4096, layout) for m in (1, 4, 8, 32) for layout in ("NN", "NT")]
    + [Case(4096, 1, 4096, "NN"), Case(512, 16, 576), Case(512, 576, 16), Case(16, 576, 512, "TN")],
    "refused": [
        Case(m, n, k, a=a, b=b)
        for m, n, k in [(512, 576, 576), (128, 128, 128)]
        for a, b in REFUSED
    ],
}


def operand(kind: str, shape: tuple[int, int, int], stored: str) -> torch.Tensor:
    import torch

    batch, rows, cols = shape
    x = torch.randn((batch, cols, rows) if stored == "T" else shape)
    makers = {
        "gaussian": lambda: x,
        "relu": x.relu,
        "softmax": lambda: (4 * x).softmax(-1),
        "0/1": lambda: x > 2.5,
        "heavy": lambda: x * (3 * torch.randn_like(x)).exp(),
        "inf": lambda: x.masked_fill(x > 3, torch.inf),
    }
    values = makers[kind]().bfloat16().squeeze(0)  # type: ignore[no-untyped-call]
    return values.mT if stored == "T" else values


def matmul_of(case: Case) -> Matmul:
    from capture import FORWARD, Matmul

    a = operand(case.a, (case.batch, case.m, case.k), case.layout[0])
    b = operand(case.b, (case.batch, case.k, case.n), case.layout[1])
    return Matmul(FORWARD, a, b, None)


def measure(case: Case, rounds: int) -> list[str]:
    import contenders

    matmul = matmul_of(case)
    calls = {side: contenders.calls(side, [matmul])[0] for side in ("fp32", *SIDES)}
    times = [{side: seconds_per_call(call) for side, call in calls.items()} for _ in range(rounds)]
    work: Counter[str] = Counter()
    with counting(work):
        calls["ampkit"]()
    gflops = 2 * matmul.multiplies / statistics.median(turn["fp32"] for turn in times) / 1e9
    speeds = [quartiles(turn["fp32"] / turn[side] for turn in times) for side in SIDES]
    return [f"{gflops:.0f}", *speeds, fast_share(work)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    add_common_flags(parser)
    arguments = parser.parse_args()
    start_pytorch(arguments)

    import ampkit

    ampkit.set_num_threads(arguments.threads)
    titles = ["PyTorch GFLOP/s", "fp32", "bf16 exact", "bf16 fast", "fast share"]
    print_row([f"{'m x n x k':<{TITLE_WIDTH}}", *titles])
    for case in (case for suite in arguments.suites for case in SUITES[suite]):
        print_row([f"{case!s:<{TITLE_WIDTH}}", *measure(case, arguments.rounds)])


if __name__ == "__main__":
    main()
