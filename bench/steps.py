"""Times training steps of the ampkit program beside PyTorch's in fp32, taking turns.

Each figure is the median over the rounds of that round's speed over PyTorch's, followed by the
quartiles. ampkit's steps include making the batch, and PyTorch's do not.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from program import add_program_flag, train
from timing import SECONDS_TO_SETTLE, add_common_flags, print_row, quartiles, start_pytorch

# Steps to a turn: an odd number, whose median leaves out the slow first one.
STEPS = {"recipe": 5, "mlp": 61, "cnn": 31, "gpt": 5}
PRECISIONS = ("fp32", "bf16", "fp16")


def pytorch_milliseconds(step: Callable[[], object], count: int) -> float:
    times = []
    for _ in range(count):
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    time.sleep(SECONDS_TO_SETTLE)
    return 1e3 * statistics.median(times)


def ampkit_milliseconds(
    model: str, precision: str, arguments: argparse.Namespace, *more_flags: str
) -> float:
    flags = ["--model", model, "--precision", precision]
    flags += ["--steps", str(STEPS[model]), "--threads", str(arguments.threads)]
    if model == "gpt":
        flags += ["--data", arguments.text]
    result = train(arguments.program, *flags, *more_flags)
    if 2 * result["skipped_steps"] >= result["steps"]:
        raise SystemExit(f"{model} in {precision} skipped most steps, so its time means nothing")
    return float(result["step_ms"])


def measure(model: str, arguments: argparse.Namespace) -> list[str]:
    from torch_models import training_step

    step = training_step(model)
    turns = [
        [pytorch_milliseconds(step, STEPS[model])]
        + [ampkit_milliseconds(model, precision, arguments) for precision in arguments.precisions]
        for _ in range(arguments.rounds)
    ]
    theirs, *ours = zip(*turns, strict=True)
    speeds = (quartiles(a / b for a, b in zip(theirs, column, strict=True)) for column in ours)
    return [model, f"{statistics.median(theirs):.1f}", *speeds]


def add_step_flags(parser: argparse.ArgumentParser) -> None:
    add_program_flag(parser)
    parser.add_argument("--text", type=Path, default=Path("/usr/share/common-licenses/GPL-3"))
    add_common_flags(parser)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=STEPS, default=list(STEPS))
    parser.add_argument("--precisions", nargs="+", choices=PRECISIONS, default=list(PRECISIONS))
    add_step_flags(parser)
    arguments = parser.parse_args()

    start_pytorch(arguments)
    print_row(["", "PyTorch fp32 ms", *arguments.precisions])
    for model in arguments.models:
        print_row(measure(model, arguments))


if __name__ == "__main__":
    main()
