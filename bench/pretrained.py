"""Times whole steps of pretrained models: PyTorch's fp32, and bf16 autocast under the plug-in.

The sides take turns, on real text, images and speech (samples.py). A training step includes fused
AdamW. Embedding and decoding are inference, and decoding's 16-bit sides load bf16 weights.

A speed is the median over the rounds of that round's speed over fp32's, followed by the quartiles.
The fast share is that of ampkit's multiply-adds which its fast engine did. With --isa native,
PyTorch's own bf16 autocast takes turns too, if it has kernels for this CPU.
"""

from __future__ import annotations

import argparse
import statistics
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial

from engines import counting, fast_share
from samples import MissingData
from timing import (
    add_common_flags,
    has_native_bf16,
    median_seconds,
    print_row,
    quartiles,
    start_pytorch,
)
from workloads import WORKLOADS, Job, Workload

SECONDS_PER_TURN = 0.3


def turns(
    workload: Workload, work: Counter[str], duration: float
) -> dict[str, Callable[[], float]]:
    """For each side, a function that times a step. The plug-in's multiply-adds go to `work`."""
    import ampkit.torch
    import torch

    # The sides train one model between them, which saves gigabytes and changes no step's work.
    plain = Job(workload, torch.float32)
    mixed = Job(workload, torch.bfloat16) if workload.casts_weights else plain

    def turn(job: Job, autocast: bool) -> float:
        step = partial(job.step, autocast=autocast)
        if workload.keeps_weights:
            step()  # whatever a side keeps between steps may not have outlived the others' turns
        return median_seconds(step, duration)

    def plugin_turn() -> float:
        with ampkit.torch.enable("fast", force=True), counting(work):
            return turn(mixed, True)

    return {
        "fp32": partial(turn, plain, False),
        "ampkit": plugin_turn,
        "bf16": partial(turn, mixed, True),
    }


def measure(workload: Workload, sides: list[str], arguments: argparse.Namespace) -> list[str]:
    work: Counter[str] = Counter()
    turn = turns(workload, work, 0 if arguments.smoke else SECONDS_PER_TURN)
    _warm_up, *rounds = (
        {side: turn[side]() for side in sides} for _ in range(1 + arguments.rounds)
    )

    def milliseconds(side: str) -> str:
        return f"{1e3 * statistics.median(seconds[side] for seconds in rounds):.1f}"

    def speed(peer: str) -> str:
        return quartiles(seconds[peer] / seconds["ampkit"] for seconds in rounds)

    cells = [milliseconds("fp32"), milliseconds("ampkit"), speed("fp32"), fast_share(work)]
    return cells + ([milliseconds("bf16"), speed("bf16")] if "bf16" in sides else [])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--smoke", action="store_true", help="run everything on tiny models")
    add_common_flags(parser)
    parser.set_defaults(rounds=5)
    arguments = parser.parse_args()
    if arguments.smoke:
        arguments.rounds = 3
    return arguments


def main() -> int:
    arguments = parse_arguments()
    start_pytorch(arguments, short_spin=False)

    sides, titles = ["fp32", "ampkit"], ["fp32 ms", "ampkit ms", "speed", "fast share"]
    if has_native_bf16(arguments):
        sides, titles = [*sides, "bf16"], [*titles, "bf16 ms", "speed over bf16"]
    print_row(["", *titles])
    measured = 0
    for name in arguments.models:
        workload = WORKLOADS[name].tiny() if arguments.smoke else WORKLOADS[name]
        try:
            print_row([workload.title, *measure(workload, sides, arguments)])
            measured += 1
        except MissingData as reason:
            print(f"Leaving out {workload.title}: {reason}", file=sys.stderr)
    return 0 if measured else 1


if __name__ == "__main__":
    sys.exit(main())
