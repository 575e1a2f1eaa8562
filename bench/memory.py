"""Measures the peak resident memory of a few training steps, each run in a new process.

PyTorch's figure is what its fp32 run adds to the process that has only imported it. ampkit's is the
whole process, data included, followed by its share of PyTorch's. For `smollm2`, at 4 x 512 tokens,
each figure is a whole Python process: in fp32, and on the sides of sides.py.
"""

import argparse
import multiprocessing
import resource
from collections.abc import Callable
from dataclasses import replace

from program import add_program_flag, train
from sides import SIDES
from timing import print_row
from workloads import WORKLOADS, Job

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


def smollm2_megabytes(name: str, threads: int) -> float:
    import torch

    torch.set_num_threads(threads)
    side = SIDES[name]
    job = Job(replace(WORKLOADS["smollm2"], batch=4, length=512), torch.float32, side)
    with side.switched_on():
        for _ in range(2):  # the second step starts with the optimizer's state
            job.step(autocast=side.autocast)
    return peak_megabytes()


def in_new_process(measure: Callable[[str, int], float], name: str, threads: int) -> float:
    with multiprocessing.get_context("spawn").Pool(1) as process:
        return process.apply(measure, (name, threads))


def print_sizes(model: str, theirs: float, ours: list[float]) -> None:
    print_row([model, f"{theirs:.0f}", *(f"{size:.0f} ({size / theirs:.2f})" for size in ours)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_program_flag(parser)
    parser.add_argument("--models", nargs="+", default=["recipe", "gpt", "smollm2"])
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()

    print_row(["MiB", "PyTorch fp32", *PRECISIONS])
    for model in arguments.models:
        if model == "smollm2":
            sides = "fp32", "enable", "optimize", "adamw8bit"
            theirs, *ours = (in_new_process(smollm2_megabytes, s, arguments.threads) for s in sides)
            print_row(["", "", *sides[1:]])
            print_sizes(model, theirs, ours)
            continue
        theirs = in_new_process(pytorch_megabytes, model, arguments.threads)
        flags = ("--model", model, "--steps", STEPS, "--threads", arguments.threads)
        ours = [
            train(arguments.program, *flags, "--precision", precision)["peak_rss_mb"]
            for precision in PRECISIONS
        ]
        print_sizes(model, theirs, ours)


if __name__ == "__main__":
    main()
