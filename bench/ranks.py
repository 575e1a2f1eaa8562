"""Times steps of the ampkit program on several one-thread ranks beside one, taking turns.

The batch is the same in all, and is split among the ranks. Each figure is the median over the
rounds of that round's speed over one rank's, followed by the quartiles.

With --memory 1 2 4 it gives the peak memory of rank 0 on so many ranks instead. Each then has one
row of the batch, so that only the optimizer's shard differs.
"""

import argparse
import os
import shlex
import statistics
from typing import Any

from program import add_program_flag, train
from timing import CAPS, add_common_flags, print_row, quartiles

# Steps to a turn: an odd number, whose median leaves out the slow first one.
STEPS = {"gpt": 7, "recipe": 7, "cnn": 31, "mlp": 61}
EXCHANGES = ("fp32", "bf16")
# Containers run as root.
OPEN_MPI = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


def run(model: str, exchange: str | None, arguments: argparse.Namespace) -> dict[str, Any]:
    """On one rank, with no launcher, if there is no `exchange`."""
    steps = arguments.steps or STEPS[model]
    flags = ["--model", model, "--precision", arguments.precision, "--steps", steps]
    ranks, launcher = 1, []
    if exchange:
        ranks = arguments.ranks
        launcher = [*shlex.split(arguments.launcher), "-n", str(ranks)]
        flags += ["--exchange", exchange, *arguments.sharding]
    report = train(arguments.program, *flags, launcher=launcher)
    if (report["ranks"], report["threads"]) != (ranks, arguments.threads):
        raise SystemExit(f"{model} ran on {report['ranks']} ranks of {report['threads']} threads")
    return report


def measure(model: str, arguments: argparse.Namespace) -> list[str]:
    turns = [
        [run(model, exchange, arguments) for exchange in (None, *arguments.exchanges)]
        for _ in range(arguments.rounds)
    ]
    alone, *together = zip(*turns, strict=True)
    cells = [model, f"{statistics.median(report['step_ms'] for report in alone):.1f}"]
    for runs in together:
        speeds = (a["step_ms"] / b["step_ms"] for a, b in zip(alone, runs, strict=True))
        cells += [quartiles(speeds), f"{runs[0]['sent_mb']:.1f}"]
    return cells


def measure_memory(model: str, arguments: argparse.Namespace) -> list[str]:
    cells = [model]
    for ranks in arguments.memory:
        flags = ["--model", model, "--precision", arguments.precision, "--batch-size", ranks]
        flags += arguments.sharding
        launcher = [*shlex.split(arguments.launcher), "-n", str(ranks)]
        report = train(
            arguments.program, *flags, "--steps", arguments.steps or 2, launcher=launcher
        )
        cells.append(f"{report['peak_tensor_mb']:.0f} / {report['peak_rss_mb']:.0f}")
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_program_flag(parser)
    parser.add_argument("--launcher", default="mpirun", help="with any flags of its own")
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--models", nargs="+", choices=STEPS, default=["gpt"])
    parser.add_argument("--precision", default="bf16")
    parser.add_argument("--exchanges", nargs="+", choices=EXCHANGES, default=["fp32"])
    parser.add_argument("--steps", type=int, help="in each turn")
    parser.add_argument("--memory", nargs="+", type=int, metavar="RANKS")
    parser.add_argument(
        "--no-sharding", dest="sharding", action="store_const", const=["--no-sharding"], default=[]
    )
    add_common_flags(parser)
    parser.set_defaults(threads=1, rounds=3)
    arguments = parser.parse_args()
    os.environ.update(OPEN_MPI | CAPS[arguments.isa], OMP_NUM_THREADS=str(arguments.threads))

    print(f"{arguments.precision}, {arguments.threads} threads to a rank, {arguments.isa}")
    if arguments.memory:
        print_row(["MiB: tensors / process", *(f"{ranks} ranks" for ranks in arguments.memory)])
        for model in arguments.models:
            print_row(measure_memory(model, arguments))
        return
    columns = [
        [f"{arguments.ranks} ranks, {each}", "MiB sent a step"] for each in arguments.exchanges
    ]
    print_row(["", "1 rank ms", *(title for pair in columns for title in pair)])
    for model in arguments.models:
        print_row(measure(model, arguments))


if __name__ == "__main__":
    main()
