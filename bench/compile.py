"""Times training steps with and without compiling, taking turns.

The program's models run with and without --compile. A small MLP, whose step is nearly all overhead,
is driven from Python beside PyTorch's eager one. Each ratio is the median over the rounds of that
round's speed over the baseline's, followed by the quartiles.
"""

import argparse
import statistics
from collections.abc import Callable
from typing import Any

from program import add_program_flag, train
from timing import add_common_flags, print_row, quartiles, seconds_per_call, start_pytorch

# Steps to a turn. The median leaves out the first, which is the traced one.
STEPS = {"recipe": 7, "cnn": 41, "gpt": 7}
WIDTH, BATCH = 32, 32


def measure_model(model: str, arguments: argparse.Namespace) -> list[str]:
    flags = ["--model", model, "--steps", STEPS[model], "--threads", arguments.threads]
    flags += ["--precision", arguments.precision]
    turns = [
        [train(arguments.program, *flags, *more) for more in ([], ["--compile"])]
        for _ in range(arguments.rounds)
    ]
    if any(eager["losses"] != compiled["losses"] for eager, compiled in turns):
        raise SystemExit(f"{model}: the compiled losses differ from the eager ones")
    return [
        model,
        f"{statistics.median(eager['step_ms'] for eager, _ in turns):.1f}",
        quartiles(eager["step_ms"] / compiled["step_ms"] for eager, compiled in turns),
        *(f"{run['peak_tensor_mb']:.1f}" for run in turns[0]),
    ]


def small_step(library: Any, low: bool, compiles: bool) -> Callable[[], None]:
    """The same script for both libraries."""
    nn = library.nn
    layers = [nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU()]
    model = nn.Sequential(*layers, nn.Linear(WIDTH, WIDTH))
    optimizer = library.optim.SGD(model.parameters(), lr=1e-3)
    x, target = library.randn(BATCH, WIDTH), library.randn(BATCH, WIDTH)
    forward = library.compile(model) if compiles else model

    def step() -> None:
        with library.autocast("cpu", enabled=low):
            loss = nn.functional.mse_loss(forward(x), target)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def measure_small(low: bool, arguments: argparse.Namespace) -> list[str]:
    import ampkit
    import torch

    ampkit.set_num_threads(arguments.threads)
    steps = [small_step(torch, low, False), *(small_step(ampkit, low, c) for c in (False, True))]
    turns = [[seconds_per_call(step) for step in steps] for _ in range(arguments.rounds)]
    return [
        f"{WIDTH}-wide MLP, {'bf16' if low else 'fp32'}",
        f"{1e6 * statistics.median(turn[0] for turn in turns):.0f}",
        *(quartiles(turn[0] / turn[ours] for turn in turns) for ours in (1, 2)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="*", choices=STEPS, default=list(STEPS))
    parser.add_argument("--precision", choices=("fp32", "bf16", "fp16", "fp8"), default="bf16")
    add_program_flag(parser)
    add_common_flags(parser)
    parser.set_defaults(rounds=3)
    arguments = parser.parse_args()

    start_pytorch(arguments)
    print_row(["", "PyTorch eager µs", "ampkit eager", "ampkit compiled"])
    for low in (False, True):
        print_row(measure_small(low, arguments))
    print_row(["", "eager ms", "compiled", "eager MB", "compiled MB"])
    for model in arguments.models:
        print_row(measure_model(model, arguments))


if __name__ == "__main__":
    main()
