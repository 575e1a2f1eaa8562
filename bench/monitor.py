"""Times what the monitor adds to a training step, on the models of torch_models.py in ampkit.

Steps with no monitor, steps that it does not watch and steps that it watches take turns. The last
two are given as multiples of the first: the median over the rounds, followed by the quartiles.
From them follows what watching one step in --every adds to a run.
"""

import argparse
import contextlib
import statistics
import time
from collections.abc import Callable

import ampkit
from ampkit.monitor import Monitor
from ampkit_models import new_task
from timing import print_row, quartiles

DTYPES = {"bf16": ampkit.bfloat16, "fp16": ampkit.float16}
# Steps of each kind to a round.
STEPS = {"recipe": 1, "mlp": 15, "cnn": 5, "gpt": 1}
WARM_UP_STEPS = 2


def timed_step(model: str, precision: str, device: str, monitored: bool) -> Callable[[bool], float]:
    """A function that takes a step, watched or not, and returns the seconds that it took."""
    task = new_task(model)
    task.network.to(device)
    inputs, targets = task.inputs.to(device), task.targets.to(device)
    optimizer = task.make_optimizer(task.network.parameters())
    scaler = ampkit.GradScaler(device, init_scale=1024, enabled=precision == "fp16")
    monitor = Monitor(task.network, every=0, scaler=scaler) if monitored else None

    def step(watched: bool) -> float:
        if monitor and watched:
            monitor.watch_next()
        start = time.perf_counter()
        with monitor or contextlib.nullcontext():
            with ampkit.autocast(device, DTYPES[precision]):
                loss = task.loss(task.network(inputs), targets)
            scaler.scale(loss).backward()
            scaler.step(optimizer)
            scaler.update()
            optimizer.zero_grad()
        value = loss.item()
        if monitor:
            monitor.record(value)
        return time.perf_counter() - start

    for _ in range(WARM_UP_STEPS):
        step(monitored)
    return step


def measure(model: str, precision: str, arguments: argparse.Namespace) -> list[str]:
    bare, monitored = (timed_step(model, precision, arguments.device, m) for m in (False, True))
    rounds = []
    for _ in range(arguments.rounds):
        turns = [(bare(False), monitored(False), monitored(True)) for _ in range(STEPS[model])]
        rounds.append([statistics.median(times) for times in zip(*turns, strict=True)])
    off, watched = ([each[kind] / each[0] for each in rounds] for kind in (1, 2))
    added = (statistics.median(watched) - statistics.median(off)) / arguments.every
    milliseconds = 1e3 * statistics.median(each[0] for each in rounds)
    cells = [f"{milliseconds:.1f}", quartiles(off), quartiles(watched), f"{added:+.1%}"]
    return [f"{model} {precision}", *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=STEPS, default=["mlp", "cnn", "gpt"])
    parser.add_argument("--precisions", nargs="+", choices=DTYPES, default=list(DTYPES))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--every", type=int, default=50)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    if arguments.rounds < 3 or arguments.every < 1:
        parser.error("it needs at least 3 rounds, and --every from 1")

    ampkit.set_num_threads(arguments.threads)
    print_row(["", "no monitor, ms", "not watched", "watched", f"1 in {arguments.every} adds"])
    for model in arguments.models:
        for precision in arguments.precisions:
            print_row(measure(model, precision, arguments))


if __name__ == "__main__":
    main()
