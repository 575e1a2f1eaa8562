"""Times training steps of the ampkit program beside PyTorch's, taking turns.

The peer is the faster of PyTorch's fp32 and its bf16 autocast, or with `--peer fp32` the first.
Each figure is the median over the rounds of that round's speed over the peer's, followed by the
quartiles. ampkit's steps include making the batch, and PyTorch's do not.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from program import add_program_flag, train
from timing import (
    SECONDS_TO_SETTLE,
    add_common_flags,
    has_native_bf16,
    print_row,
    quartiles,
    start_pytorch,
)

# Steps to a turn: an odd number, whose median leaves out the slow first one.
STEPS = {"recipe": 5, "mlp": 61, "cnn": 31, "gpt": 5}
PRECISIONS = ("fp32", "bf16", "fp16", "int8", "int8-backward")
# Without bf16 kernels, PyTorch's autocast takes minutes over a longer fp32 step than this.
MAX_EMULATED_MILLISECONDS = 100


def steps_to_a_turn(model: str, arguments: argparse.Namespace) -> int:
    return int(arguments.steps or STEPS[model])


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
    flags += [
        "--steps",
        str(steps_to_a_turn(model, arguments)),
        "--threads",
        str(arguments.threads),
    ]
    if model == "gpt":
        flags += ["--data", arguments.text]
    result = train(arguments.program, *flags, *more_flags)
    if 2 * result["skipped_steps"] >= result["steps"]:
        raise SystemExit(f"{model} in {precision} skipped most steps, so its time means nothing")
    return float(result["step_ms"])


def choose_peer(
    model: str, count: int, arguments: argparse.Namespace
) -> tuple[Callable[[], object], list[str]]:
    """One of PyTorch's two steps, and the milliseconds of both."""
    import torch
    from torch_models import training_step

    fp32, autocast = training_step(model), training_step(model, torch.bfloat16)
    wide = pytorch_milliseconds(fp32, count)
    is_native = has_native_bf16(arguments)
    if not is_native and wide > MAX_EMULATED_MILLISECONDS:
        return fp32, [f"{wide:.1f}", "not timed"]
    low = pytorch_milliseconds(autocast, count if is_native else 3)
    return fp32 if wide <= low or arguments.peer == "fp32" else autocast, [
        f"{wide:.1f}",
        f"{low:.1f}",
    ]


def measure(model: str, arguments: argparse.Namespace) -> list[str]:
    count = steps_to_a_turn(model, arguments)
    step, candidates = choose_peer(model, count, arguments)
    turns = [
        [pytorch_milliseconds(step, count)]
        + [ampkit_milliseconds(model, precision, arguments) for precision in arguments.precisions]
        for _ in range(arguments.rounds)
    ]
    theirs, *ours = zip(*turns, strict=True)
    speeds = (quartiles(a / b for a, b in zip(theirs, column, strict=True)) for column in ours)
    return [model, *candidates, *speeds]


def add_step_flags(parser: argparse.ArgumentParser) -> None:
    add_program_flag(parser)
    parser.add_argument("--text", type=Path, default=Path("/usr/share/common-licenses/GPL-3"))
    parser.add_argument("--steps", type=int, help="in each turn")
    add_common_flags(parser)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=STEPS, default=list(STEPS))
    parser.add_argument("--precisions", nargs="+", choices=PRECISIONS, default=PRECISIONS[:4])
    parser.add_argument("--peer", choices=("faster", "fp32"), default="faster")
    add_step_flags(parser)
    arguments = parser.parse_args()

    start_pytorch(arguments)
    print_row(["", "PyTorch fp32 ms", "its autocast ms", *arguments.precisions])
    for model in arguments.models:
        print_row(measure(model, arguments))


if __name__ == "__main__":
    main()
