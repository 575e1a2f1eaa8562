"""Times training steps with and without compiling, taking turns.

A few percent would drown in the drift between two runs of the program, so the models of
torch_models.py take eager and compiled steps in turn, in one process. Memory is the program's, with
and without --compile. A small MLP, whose step is nearly all overhead, runs beside PyTorch's eager
one. Each ratio is the median of the speeds over the baseline's, followed by the quartiles.
"""

import argparse
import multiprocessing
import statistics
import time
from collections.abc import Callable
from typing import Any

from program import add_program_flag, train
from timing import add_common_flags, print_row, quartiles, seconds_per_call, start_pytorch

# Steps of each kind to a round.
STEPS = {"recipe": 4, "cnn": 30, "gpt": 5}
WARM_UP_STEPS = 2
WIDTH, BATCH = 32, 32


def timed_step(model: str, compiles: bool) -> Callable[[], float]:
    import ampkit
    from ampkit_models import new_task

    task = new_task(model)
    optimizer = task.make_optimizer(task.network.parameters())

    def compute_loss(inputs: ampkit.Tensor, targets: ampkit.Tensor) -> Any:
        return task.loss(task.network(inputs), targets)

    forward = ampkit.compile(compute_loss, fullgraph=True) if compiles else compute_loss

    def step() -> float:
        start = time.perf_counter()
        with ampkit.autocast("cpu"):
            loss = forward(task.inputs, task.targets)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return time.perf_counter() - start

    return step


def seconds_in_turn(model: str, threads: int, count: int) -> list[list[float]]:
    import ampkit

    ampkit.set_num_threads(threads)
    steps = [timed_step(model, compiles) for compiles in (False, True)]
    return [[step() for step in steps] for _ in range(WARM_UP_STEPS + count)][WARM_UP_STEPS:]


def measure_model(model: str, arguments: argparse.Namespace) -> list[str]:
    flags = ["--model", model, "--steps", 3, "--threads", arguments.threads]
    runs = [train(arguments.program, *flags, *more) for more in ([], ["--compile"])]
    if runs[0]["losses"] != runs[1]["losses"]:
        raise SystemExit(f"{model}: the compiled losses differ from the eager ones")
    with multiprocessing.get_context("spawn").Pool(1) as process:
        count = (arguments.steps or STEPS[model]) * arguments.rounds
        turns = process.apply(seconds_in_turn, (model, arguments.threads, count))
    return [
        model,
        f"{1e3 * statistics.median(eager for eager, _ in turns):.1f}",
        quartiles(eager / compiled for eager, compiled in turns),
        *(f"{run['peak_tensor_mb']:.1f}" for run in runs),
    ]


def small_step(
    library: Any, low: bool, options: dict[str, bool] | None = None
) -> Callable[[], None]:
    """The same script for both libraries. With `options`, the model is compiled."""
    nn = library.nn
    layers = [nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU()]
    model = nn.Sequential(*layers, nn.Linear(WIDTH, WIDTH))
    optimizer = library.optim.SGD(model.parameters(), lr=1e-3)
    x, target = library.randn(BATCH, WIDTH), library.randn(BATCH, WIDTH)
    forward = model if options is None else library.compile(model, **options)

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
    ways = [None, {"assume_static": False}, {"assume_static": True}]
    steps = [small_step(torch, low), *(small_step(ampkit, low, options) for options in ways)]
    turns = [[seconds_per_call(step) for step in steps] for _ in range(arguments.rounds)]
    return [
        f"{WIDTH}-wide MLP, {'bf16' if low else 'fp32'}",
        f"{1e6 * statistics.median(turn[0] for turn in turns):.0f}",
        *(quartiles(turn[0] / turn[ours] for turn in turns) for ours in (1, 2, 3)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="*", choices=STEPS, default=list(STEPS))
    parser.add_argument("--steps", type=int, help="of each kind to a round")
    add_program_flag(parser)
    add_common_flags(parser)
    arguments = parser.parse_args()

    start_pytorch(arguments)
    print_row(["", "PyTorch eager µs", "ampkit eager", "compiled", "assume_static"])
    for low in (False, True):
        print_row(measure_small(low, arguments))
    print_row(["", "eager ms", "compiled", "eager MB", "compiled MB"])
    for model in arguments.models:
        print_row(measure_model(model, arguments))


if __name__ == "__main__":
    main()
