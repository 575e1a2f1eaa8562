"""Measures the activations that a step of the ampkit program holds for backward.

A step also holds casts of the weights, which do not grow with the batch. So each figure is what
doubling the model's batch adds. It is followed by its share of fp32's.
"""

import argparse
from pathlib import Path

from program import add_program_flag, train
from timing import print_row

BATCH_SIZES = {"recipe": 512, "mlp": 256, "cnn": 128, "gpt": 8}
RUNS = {
    "fp32": ["--precision", "fp32"],
    "bf16": ["--precision", "bf16"],
    "fp16": ["--precision", "fp16"],
    "bf16 checkpoints": ["--precision", "bf16", "--checkpoint-activations"],
}


def activation_megabytes(program: Path, model: str, flags: list[str]) -> float:
    def held(batch_size: int) -> float:
        sizes = ("--steps", 1, "--batch-size", batch_size)
        return float(train(program, "--model", model, *sizes, *flags)["saved_tensor_mb"])

    return held(2 * BATCH_SIZES[model]) - held(BATCH_SIZES[model])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_program_flag(parser)
    parser.add_argument("--models", nargs="+", choices=BATCH_SIZES, default=["cnn", "gpt"])
    arguments = parser.parse_args()

    print_row(["MiB", *RUNS])
    for model in arguments.models:
        sizes = [activation_megabytes(arguments.program, model, flags) for flags in RUNS.values()]
        print_row([model, *(f"{size:.1f} ({size / sizes[0]:.3f})" for size in sizes)])


if __name__ == "__main__":
    main()
