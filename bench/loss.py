"""Times a language model's last layer and loss, forward and backward, fused and not.

The shape is SmolLM2-135M's. Speed is over that of PyTorch's fp32 linear and cross_entropy, taking
turns: the median over the rounds, followed by the quartiles. Memory is the peak that a step adds to
a new process that holds the operands, and so includes the weight's gradient.
"""

import argparse
import importlib
import multiprocessing
import re
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from timing import (
    SECONDS_TO_SETTLE,
    add_common_flags,
    has_native_bf16,
    median_seconds,
    print_row,
    quartiles,
    start_pytorch,
)

WIDTH, CLASSES = 576, 49152


class Variant(NamedTuple):
    library: str
    precision: str
    fused: bool

    def __str__(self) -> str:
        return f"{self.library} {self.precision}{' fused' if self.fused else ''}"


def make_step(variant: Variant, tokens: int, arguments: argparse.Namespace) -> Callable[[], None]:
    library = importlib.import_module(variant.library)
    library.set_num_threads(arguments.threads)
    library.manual_seed(0)
    x = library.randn(tokens, WIDTH, requires_grad=True)
    weight = library.empty(CLASSES, WIDTH).normal_(0, 0.1).requires_grad_()
    target = library.randint(0, CLASSES, (tokens,))
    functional = library.nn.functional
    options = library.nn.LinearCrossEntropyOptions(batch_chunk_size=arguments.chunk)

    def step() -> None:
        x.grad = weight.grad = None
        with library.autocast("cpu", library.bfloat16, enabled=variant.precision == "bf16"):
            if variant.fused:
                loss = functional.linear_cross_entropy(x, weight, target, options=options)
            else:
                loss = functional.cross_entropy(functional.linear(x, weight), target)
        loss.backward()

    return step


def peak_megabytes() -> float:
    """Unlike getrusage()'s figure, it owes nothing to the parent process."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def step_megabytes(variant: Variant, tokens: int, arguments: argparse.Namespace) -> float:
    step = make_step(variant, tokens, arguments)
    idle = peak_megabytes()
    step()
    return peak_megabytes() - idle


def seconds(step: Callable[[], None]) -> float:
    time.sleep(SECONDS_TO_SETTLE)
    return median_seconds(step, 0)


def measure(variants: list[Variant], tokens: int, arguments: argparse.Namespace) -> None:
    steps = [make_step(variant, tokens, arguments) for variant in variants]
    turns = [[seconds(step) for step in steps] for _ in range(1 + arguments.rounds)][1:]
    print_row([f"{tokens} tokens", "ms", "speed", "MiB"])
    for variant, times in zip(variants, zip(*turns, strict=True), strict=True):
        with multiprocessing.get_context("spawn").Pool(1) as process:
            megabytes = process.apply(step_megabytes, (variant, tokens, arguments))
        speed = quartiles(turn[0] / own for turn, own in zip(turns, times, strict=True))
        print_row(
            [str(variant), f"{1e3 * statistics.median(times):.0f}", speed, f"{megabytes:.0f}"]
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, nargs="+", default=[512, 2048])
    # ampkit's own choice here. PyTorch's is a few rows, which takes it several times as long.
    parser.add_argument("--chunk", type=int, default=512, help="rows in a chunk, for both")
    add_common_flags(parser)
    arguments = parser.parse_args()
    start_pytorch(arguments)

    variants = [Variant("torch", "fp32", False), Variant("torch", "fp32", True)]
    if has_native_bf16(arguments):
        variants.append(Variant("torch", "bf16", False))
    variants += [Variant("ampkit", "bf16", False), Variant("ampkit", "bf16", True)]
    for tokens in arguments.tokens:
        measure(variants, tokens, arguments)


if __name__ == "__main__":
    main()
