"""Times whole steps of pretrained models: PyTorch's fp32, and bf16 autocast under the plug-in.

The sides take turns, on real text, images and speech (samples.py). A training step includes
PyTorch's fused AdamW. Inference runs under inference_mode. The side ampkit-fp32 has no low
precision, only ampkit's fp32 matmuls, so what the others gain beyond it needs mixed precision.

A speed is the median over the rounds of that round's speed over fp32's, followed by the quartiles.
With --isa native, PyTorch's own autocast takes turns too, if it has kernels for this CPU, and a
second row gives the speeds over that.
"""

from __future__ import annotations

import argparse
import statistics
import sys
from functools import partial

from samples import MissingData
from sides import SIDES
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
PEERS = ("fp32", "autocast")


def load_jobs(workload: Workload, sides: list[str]) -> dict[str, Job]:
    """Sides share a model where they can, which saves gigabytes and changes no step's work."""
    import torch

    jobs: dict[object, Job] = {}
    chosen = {}
    for name in sides:
        side = SIDES[name]
        if side.optimize and name not in workload.optimized_sides:
            continue
        dtype = torch.bfloat16 if workload.casts_weights and side.autocast else torch.float32
        key = dtype, side.optimize, side.recipe
        if key not in jobs:
            jobs[key] = Job(workload, dtype, side)
        chosen[name] = jobs[key]
    return chosen


def turn(job: Job, name: str, workload: Workload, duration: float) -> float:
    side = SIDES[name]
    step = partial(job.step, autocast=side.autocast, inference_mode=not workload.trains)
    with side.switched_on():
        return median_seconds(step, duration)


def measure(workload: Workload, sides: list[str], arguments: argparse.Namespace) -> None:
    jobs, duration = load_jobs(workload, sides), 0 if arguments.smoke else SECONDS_PER_TURN
    _warm_up, *rounds = (
        {name: turn(job, name, workload, duration) for name, job in jobs.items()}
        for _ in range(1 + arguments.rounds)
    )
    for peer in (name for name in PEERS if name in sides):
        speeds = [
            quartiles(seconds[peer] / seconds[name] for seconds in rounds) if name in jobs else ""
            for name in sides
            if name not in PEERS
        ]
        milliseconds = 1e3 * statistics.median(seconds[peer] for seconds in rounds)
        title = workload.title if peer == "fp32" else "  over its autocast"
        print_row([title, f"{milliseconds:.1f}", *speeds])


def parse_arguments() -> argparse.Namespace:
    ours = ["ampkit-fp32", "enable", "optimize", "int8", "int8-backward"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--sides", nargs="+", choices=ours, default=ours[:4])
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

    peers = PEERS if has_native_bf16(arguments) else PEERS[:1]
    print_row(["", "PyTorch, ms", *arguments.sides])
    measured = 0
    for name in arguments.models:
        workload = WORKLOADS[name].tiny() if arguments.smoke else WORKLOADS[name]
        try:
            measure(workload, [*peers, *arguments.sides], arguments)
            measured += 1
        except MissingData as reason:
            print(f"Leaving out {workload.title}: {reason}", file=sys.stderr)
    return 0 if measured else 1


if __name__ == "__main__":
    sys.exit(main())
