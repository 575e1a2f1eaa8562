"""Measures the peak resident memory of a few training steps, each run in a new process.

PyTorch's figure is what its fp32 run adds to the process that has only imported it. ampkit's is the
whole process, data included, followed by its share of PyTorch's.
"""

import argparse
import multiprocessing
import resource

from program import add_program_flag, train
from timing import print_row

STEPS = 4
PRECISIONS = ("fp32", "bf16")


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def pytorch_megabytes(model: str, threads: int) -> float:
    import torch
    from torch_models import training_step

    torch.set_num_threads(threads)
    idle = peak_megabytes()
    step = training_step(model)
    for _ in range(STEPS):
        step()
    return peak_megabytes() - idle


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_program_flag(parser)
    parser.add_argument("--models", nargs="+", default=["recipe", "gpt"])
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()

    print_row(["MiB", "PyTorch fp32", *PRECISIONS])
    for model in arguments.models:
        with multiprocessing.get_context("spawn").Pool(1) as process:
            theirs = process.apply(pytorch_megabytes, (model, arguments.threads))
        flags = ("--model", model, "--steps", STEPS, "--threads", arguments.threads)
        ours = (
            train(arguments.program, *flags, "--precision", precision)["peak_rss_mb"]
            for precision in PRECISIONS
        )
        print_row([model, f"{theirs:.0f}", *(f"{size:.0f} ({size / theirs:.2f})" for size in ours)])


if __name__ == "__main__":
    main()
