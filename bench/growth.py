"""Measures how a bf16 step's time and memory grow when one size is made ten times as large.

The work grows tenfold in each case, but for attention's part of it, which grows with the square of
the context. Memory is the peak of all tensors.
"""

import argparse
import statistics

from program import add_program_flag, train
from timing import print_row

GPT = "--model gpt --width {width} --heads 4"
# What grows, the other flags, the flag that grows, and its smaller value.
CASES = [
    ("batch", f"{GPT} --layers 2 --context 128", "--batch-size", 4),
    ("depth", f"{GPT} --context 128 --batch-size 4", "--layers", 2),
    ("context", f"{GPT} --layers 2 --batch-size 4", "--context", 128),
    ("parameter tensors", "--model recipe --width 32 --batch-size 32", "--layers", 100),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_program_flag(parser)
    parser.add_argument("--width", type=int, default=256, help="of the GPT")
    parser.add_argument("--steps", type=int, default=7, help="in each run")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()

    print_row(["ten times the", "time", "memory"])
    for name, others, flag, size in CASES:
        fixed = others.format(width=arguments.width).split()
        common = (*fixed, "--steps", arguments.steps, "--threads", arguments.threads, flag)
        pairs = [
            [train(arguments.program, *common, value) for value in (size, 10 * size)]
            for _ in range(arguments.rounds)
        ]
        growths = (
            statistics.median(large[key] / small[key] for small, large in pairs)
            for key in ("step_ms", "peak_tensor_mb")
        )
        print_row([name, *(f"{growth:.1f}" for growth in growths)])


if __name__ == "__main__":
    main()
