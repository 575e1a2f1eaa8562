"""Compares the whole gradient of each of some batches with fp32's, on pretrained models.

A cell is the cosine, followed by the relative error; a model's last row has their means. Dropout is
off, since each side draws its own. PyTorch's own autocast is among the sides where it has kernels
for this CPU.
"""

from __future__ import annotations

import argparse
import statistics
from collections.abc import Iterator
from typing import TYPE_CHECKING

from sides import SIDES, Side
from timing import add_machine_flags, has_native_bf16, print_row, start_pytorch
from workloads import WORKLOADS, Workload

if TYPE_CHECKING:
    import torch


def gradients(workload: Workload, side: Side, batches: int) -> Iterator[list[torch.Tensor]]:
    import torch

    torch.manual_seed(0)
    model, loss_at = workload.task(workload, torch.float32)
    side.prepare(model.eval())
    for batch in range(batches):
        model.zero_grad()
        with side.switched_on():
            with torch.autocast("cpu", torch.bfloat16, enabled=side.autocast):
                loss = loss_at(batch)
            torch.autograd.backward(loss)
        yield [each.grad for each in model.parameters() if each.grad is not None]


def dot(first: list[torch.Tensor], second: list[torch.Tensor]) -> float:
    return sum(
        float(a.double().flatten().dot(b.double().flatten()))
        for a, b in zip(first, second, strict=True)
    )


def compared(ours: list[torch.Tensor], exact: list[torch.Tensor]) -> tuple[float, float]:
    own, mixed, theirs = dot(ours, ours), dot(ours, exact), dot(exact, exact)
    error = (max(0, own - 2 * mixed + theirs) / theirs) ** 0.5
    return mixed / (own * theirs) ** 0.5, error


def print_means(title: str, columns: list[list[tuple[float, float]]]) -> None:
    means = (map(statistics.fmean, zip(*column, strict=True)) for column in columns)
    print_row([title, *(f"{cosine:.4f} ({error:.1%})" for cosine, error in means)])


def main() -> None:
    trained = [name for name, workload in WORKLOADS.items() if workload.trains]
    sides = ["enable", "optimize", "int8-backward", "int8"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=trained, default=["smollm2", "distilgpt2"])
    parser.add_argument("--sides", nargs="+", choices=sides, default=sides)
    parser.add_argument("--batches", type=int, default=4)
    parser.add_argument("--smoke", action="store_true", help="run on tiny models")
    add_machine_flags(parser)
    arguments = parser.parse_args()
    start_pytorch(arguments, short_spin=False)

    sides = ["autocast"] * has_native_bf16(arguments) + arguments.sides
    print_row(["", *sides])
    for name in arguments.models:
        workload = WORKLOADS[name].tiny() if arguments.smoke else WORKLOADS[name]
        exact = list(gradients(workload, SIDES["fp32"], arguments.batches))
        columns = [
            list(map(compared, gradients(workload, SIDES[side], arguments.batches), exact))
            for side in sides
        ]
        for batch in range(arguments.batches):
            print_means(f"batch {batch + 1}", [[column[batch]] for column in columns])
        print_means(workload.title, columns)


if __name__ == "__main__":
    main()
