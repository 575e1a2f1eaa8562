"""Measures the activations that a step of the ampkit program holds for backward.

A step also holds casts of the weights, which do not grow with the batch. So each figure is what
doubling the model's batch adds. It is followed by its share of fp32's.
"""

import argparse
import json
import subprocess
from pathlib import Path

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
        command = [str(program), "train", "--json", "--model", model, "--steps", "1", *flags]
        command += ["--batch-size", str(batch_size)]
        run = subprocess.run(command, capture_output=True, text=True)
        if run.returncode != 0:
            raise SystemExit(run.stderr)
        return float(json.loads(run.stdout)["saved_tensor_mb"])

    return held(2 * BATCH_SIZES[model]) - held(BATCH_SIZES[model])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/release/bin/ampkit"))
    parser.add_argument("--models", nargs="+", choices=BATCH_SIZES, default=["cnn", "gpt"])
    arguments = parser.parse_args()
    if not arguments.program.is_file():
        parser.error(f"{arguments.program} is missing: build it, or give --program")

    print_row(["MiB", *RUNS])
    for model in arguments.models:
        sizes = [activation_megabytes(arguments.program, model, flags) for flags in RUNS.values()]
        print_row([model, *(f"{size:.1f} ({size / sizes[0]:.3f})" for size in sizes)])


if __name__ == "__main__":
    main()
