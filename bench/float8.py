"""Times float8: its casts beside a copy of memory, and a training step beside PyTorch's in fp32.

Each figure is the median over the rounds of that round's speed over the other's, followed by the
quartiles. A cast's speed is the bytes that it must read and write, once each, in a second. A
dynamic cast by tensor or column reads its input twice, so it moves 1.8 times the bytes counted. The
copy is the faster of PyTorch's and the C library's, on the same threads.
"""

import argparse
import statistics
from collections.abc import Callable, Iterator
from functools import partial

from steps import STEPS, add_step_flags, ampkit_milliseconds, pytorch_milliseconds, steps_to_a_turn
from timing import print_row, quartiles, seconds_per_call, start_pytorch

FORMATS = ("e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz")
BLOCKS = {"tensor": (0, 0), "row": (1, 0), "column": (0, 1)}
RUNS = {
    "bf16": ("bf16",),
    "tensorwise": ("fp8", "--fp8-recipe", "tensorwise"),
    "rowwise": ("fp8", "--fp8-recipe", "rowwise"),
    "rowwise_with_gw_hp": ("fp8", "--fp8-recipe", "rowwise_with_gw_hp"),
}


def casts(side: int) -> Iterator[tuple[str, Callable[[], object]]]:
    import ampkit
    from ampkit import float8

    values = ampkit.randn(side, side)
    for name in FORMATS:
        dtype = getattr(ampkit, f"float8_{name}")
        yield f"{name}, saturating", partial(float8.cast, values, dtype, saturate=True)
        yield f"{name}, overflowing", partial(float8.cast, values, dtype, saturate=False)
    for name, block in BLOCKS.items():
        yield f"dynamic, by {name}", partial(float8.quantize, values, block=block)


def time_casts(arguments: argparse.Namespace) -> None:
    import ampkit
    import torch

    ampkit.set_num_threads(arguments.threads)
    side = arguments.side
    copies = [
        partial(each.zeros(side, side).copy_, each.randn(side, side)) for each in (torch, ampkit)
    ]
    print_row([f"fp32 {side} x {side}", "copy GB/s", "speed"])
    for name, cast in casts(side):
        copy_rates, speeds = [], []
        for _ in range(arguments.rounds):
            copy_rates.append((4 + 4) * side**2 / min(map(seconds_per_call, copies)))
            speeds.append((4 + 1) * side**2 / seconds_per_call(cast) / copy_rates[-1])
        print_row([name, f"{statistics.median(copy_rates) / 1e9:.1f}", quartiles(speeds)])


def time_steps(arguments: argparse.Namespace) -> None:
    from torch_models import training_step

    model = arguments.model
    step = training_step(model)
    theirs = []
    ours: dict[str, list[float]] = {name: [] for name in RUNS}
    for _ in range(arguments.rounds):
        theirs.append(pytorch_milliseconds(step, steps_to_a_turn(model, arguments)))
        for name, (precision, *flags) in RUNS.items():
            ours[name].append(ampkit_milliseconds(model, precision, arguments, *flags))
    print_row([f"{model} step", "ms", "speed"])
    for name, times in {"PyTorch fp32": theirs, **ours}.items():
        speeds = (a / b for a, b in zip(theirs, times, strict=True))
        print_row([name, f"{statistics.median(times):.1f}", quartiles(speeds)])


def main() -> None:
    parts = {"casts": time_casts, "steps": time_steps}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--model", choices=STEPS, default="recipe")
    parser.add_argument("--side", type=int, default=4096, help="of the matrix that is cast")
    add_step_flags(parser)
    parser.set_defaults(rounds=3)
    arguments = parser.parse_args()

    start_pytorch(arguments)
    for part in arguments.parts:
        parts[part](arguments)


if __name__ == "__main__":
    main()
