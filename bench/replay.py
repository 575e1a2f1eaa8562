"""Replays the matmuls of pretrained models through amp_raw_matmul, beside PyTorch's fp32.

The operands are those of a real step under bf16 autocast (capture.py) on real text, images and
speech (samples.py). Each shape is sampled at a few depths and weighted by how often it occurs;
decoding streams all of the model's weights. The sides take turns on the same values and strides.
ampkit writes a weight's gradient in fp32, and other results in bf16.

A speed is the median over the rounds of that round's speed over PyTorch's fp32, followed by the
quartiles. The fast share is that of the multiply-adds which a fast engine did.

In int8 mode the speed over fast mode follows, and then the errors of Y, dX and dW: the rms relative
error of a result's rows, in %, for the median matmul and the worst.
"""

from __future__ import annotations

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from engines import counting, fast_share
from samples import MissingData
from timing import (
    SECONDS_TO_SETTLE,
    add_common_flags,
    has_native_bf16,
    median_seconds,
    print_row,
    quartiles,
    start_pytorch,
)
from workloads import LORA_RANK, SMOLLM2_VOCABULARY, WORKLOADS

if TYPE_CHECKING:
    from capture import Matmul

BUILD = Path(__file__).resolve().parents[1] / "build"
TITLE_WIDTH = 34
MODES = {"fast": "ampkit", "int8": "ampkit int8"}  # their names in contenders.SIDES
PEERS = {"ampkit": "fast", "bf16": "bf16"}
SECONDS_PER_MATMUL = 0.005
# Below this many multiplies, the call from Python is much of the time.
MIN_MULTIPLIES = 10**6


@dataclass(frozen=True)
class Row:
    title: str
    workload: str
    takes: Callable[[tuple[int, int, int]], bool] = lambda sizes: True


ROWS = {
    "smollm2": Row("SmolLM2, layers", "smollm2", lambda sizes: SMOLLM2_VOCABULARY not in sizes),
    "output": Row("SmolLM2, output layer", "smollm2", lambda sizes: SMOLLM2_VOCABULARY in sizes),
    "lora": Row("SmolLM2, LoRA adapters", "lora", lambda sizes: LORA_RANK in sizes),
    "distilbert": Row("DistilBERT", "distilbert"),
    "vit": Row("ViT-B/16", "vit"),
    "resnet": Row("ResNet-50, classifier", "resnet"),
    "whisper": Row("Whisper-tiny", "whisper"),
    "minilm": Row("MiniLM embedding", "minilm"),
    "decoding": Row("SmolLM2 decoding", "decoding"),
}


@dataclass(frozen=True)
class Timed:
    """One matmul's figures. Each counts as often as the matmul occurs."""

    shape: str
    count: int
    multiplies: int
    seconds: dict[str, list[float]]  # by side, for each round; the first side is the one under test
    work: Counter[str]
    role: int
    int8_error: float | None


def seconds_by_round(group: list[Timed], side: str) -> list[float]:
    return [sum(turn) for turn in zip(*(each.seconds[side] for each in group), strict=True)]


def gflops(group: list[Timed], side: str) -> str:
    flops = 2 * sum(each.multiplies for each in group)
    return f"{flops / statistics.median(seconds_by_round(group, side)) / 1e9:.0f}"


def speeds(group: list[Timed], peer: str = "fp32") -> list[float]:
    tested = next(iter(group[0].seconds))
    turns = zip(seconds_by_round(group, peer), seconds_by_round(group, tested), strict=True)
    return [theirs / ours for theirs, ours in turns]


def int8_error_cells(group: list[Timed]) -> list[str]:
    from capture import ROLES

    by_role: list[list[float]] = [[] for _ in ROLES]
    for each in group:
        if each.int8_error is not None:
            by_role[each.role].append(100 * each.int8_error)
    return [f"{statistics.median(all_):.2f} / {max(all_):.2f}" if all_ else "" for all_ in by_role]


def print_group(title: str, group: list[Timed]) -> None:
    tested, _, *peers = group[0].seconds
    cells = [gflops(group, "fp32"), gflops(group, tested), quartiles(speeds(group))]
    cells.append(fast_share(sum((each.work for each in group), Counter())))
    for peer in peers:
        cells += [gflops(group, peer), quartiles(speeds(group, peer))]
    if tested == MODES["int8"]:
        cells += int8_error_cells(group)
    print_row([f"{title:<{TITLE_WIDTH}}", *cells])


def by_shape(group: list[Timed]) -> dict[str, list[Timed]]:
    shapes: dict[str, list[Timed]] = {}
    for each in group:
        shapes.setdefault(each.shape, []).append(each)
    return shapes


def take_turn(calls: list[Callable[[], object]], duration: float) -> list[float]:
    time.sleep(SECONDS_TO_SETTLE)
    calls[0]()  # wakes the threads
    return [median_seconds(call, duration) for call in calls]


def measure(matmuls: list[Matmul], sides: list[str], rounds: int, duration: float) -> list[Timed]:
    import contenders

    calls = {side: contenders.calls(side, matmuls) for side in sides}
    group = [
        Timed(
            str(m),
            m.count,
            m.count * m.multiplies,
            {side: [] for side in sides},
            Counter(),
            m.role,
            contenders.int8_error(m) if sides[0] == MODES["int8"] else None,
        )
        for m in matmuls
    ]
    for index, timed in enumerate(group):  # this also warms them all up
        with counting(timed.work, timed.count):
            calls[sides[0]][index]()
        for side in sides[1:]:
            calls[side][index]()
    for side in sides * rounds:
        for timed, seconds in zip(group, take_turn(calls[side], duration), strict=True):
            timed.seconds[side].append(timed.count * seconds)
    return group


def error_cells(matmuls: list[Matmul]) -> list[str]:
    """Forward matmuls and gradients apart, since fast mode promises more for the first."""
    import contenders
    import torch
    from capture import FORWARD

    cells = []
    for is_forward in (True, False):
        errors = [contenders.errors(m) for m in matmuls if (m.role == FORWARD) == is_forward]
        cells += [f"{each:.1e}" for each in torch.stack(errors).amax(0)] if errors else ["", ""]
    return cells


def print_slowest(results: dict[str, list[Timed]]) -> None:
    candidates = [
        (statistics.median(speeds(alike)), f"{shape} in {title}")
        for title, group in results.items()
        for shape, alike in by_shape(group).items()
        if alike[0].multiplies >= MIN_MULTIPLIES * alike[0].count
    ]
    if candidates:
        speed, name = min(candidates)
        print(f"Slowest of a million multiplies or more: {name}, at {speed:.2f}")


def print_peak(arguments: argparse.Namespace) -> None:
    """MKL is weak on AMD's CPUs, so a ratio to it alone would flatter."""
    if not arguments.peaks.is_file():
        print(f"No fp32 FMA peak, since {arguments.peaks} is not built")
        return
    environment = {**os.environ, "OMP_NUM_THREADS": str(arguments.threads)}
    output = subprocess.check_output([arguments.peaks.resolve()], env=environment, text=True)
    peaks = re.findall(r"fp32 FMA, (\d+) bits +([\d.]+)", output)
    rates = [f"{float(rate):.0f} GFLOP/s at {bits} bits" for bits, rate in peaks]
    print("fp32 FMA peak:", ", ".join(rates))


def checks_contract(arguments: argparse.Namespace) -> bool:
    return bool(arguments.errors and arguments.sides[0] == MODES["fast"])


def replay(row: Row, cache: Path, arguments: argparse.Namespace) -> tuple[list[Timed], list[str]]:
    """Prints a row of speeds. Returns its timings, and its errors if they are asked for."""
    from capture import captured, is_streamed
    from contenders import with_fp32_weight

    workload = WORKLOADS[row.workload].tiny() if arguments.smoke else WORKLOADS[row.workload]
    matmuls = [each for each in captured(row.workload, workload, cache) if row.takes(each.sizes)]
    if arguments.fp32_weights:
        matmuls = [with_fp32_weight(each) for each in matmuls]
    # A streamed matmul is never repeated, since its weight would then be in the CPU's cache.
    duration = 0 if is_streamed(workload) or arguments.smoke else SECONDS_PER_MATMUL
    group = measure(matmuls, arguments.sides, arguments.rounds, duration)
    print_group(row.title, group)
    for shape, alike in by_shape(group).items() if arguments.shapes else ():
        print_group(f"  {sum(each.count for each in alike):>3} x {shape}", alike)
    return group, error_cells(matmuls) if checks_contract(arguments) else []


def run(cache: Path, arguments: argparse.Namespace) -> None:
    tested, _, *peers = arguments.sides
    titles = ["fp32 GFLOP/s", f"{tested.split()[-1]} GFLOP/s", "speed", "fast share"]
    for peer in peers:
        titles += [f"{PEERS[peer]} GFLOP/s", f"speed over {PEERS[peer]}"]
    titles += ["Y error, %", "dX error, %", "dW error, %"] if tested == MODES["int8"] else []
    print_row([" " * TITLE_WIDTH, *titles])
    results, errors = {}, {}
    for row in (ROWS[name] for name in arguments.models):
        try:
            results[row.title], errors[row.title] = replay(row, cache, arguments)
        except MissingData as reason:
            print(f"Leaving out {row.title}: {reason}", file=sys.stderr)
    if not results:
        sys.exit(1)
    print_slowest(results)
    print_peak(arguments)
    if checks_contract(arguments):
        print_row(["Worst error", "forward element", "forward row", "dX, dW element", "dX, dW row"])
        for title, cells in errors.items():
            print_row([title, *cells])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--modes", nargs="+", choices=MODES, default=["fast"])
    parser.add_argument("--fp32-weights", action="store_true", help="as the plug-in passes them")
    parser.add_argument("--shapes", action="store_true", help="list each distinct m x n x k")
    parser.add_argument("--errors", action="store_true", help="check fast mode against float64")
    parser.add_argument("--cache", type=Path, default=BUILD / "captures", help="of the operands")
    parser.add_argument("--peaks", type=Path, default=BUILD / "release/bin/bench_peaks")
    parser.add_argument("--smoke", action="store_true", help="run everything on tiny models")
    add_common_flags(parser)
    arguments = parser.parse_args()
    if arguments.smoke:
        arguments.shapes, arguments.errors, arguments.rounds = True, True, 3
        arguments.modes = list(MODES)
    return arguments


def main() -> None:
    arguments = parse_arguments()
    start_pytorch(arguments)

    import ampkit

    ampkit.set_num_threads(arguments.threads)
    with tempfile.TemporaryDirectory() as folder:
        for mode in arguments.modes:
            arguments.sides = [MODES[mode], "fp32", *([MODES["fast"]] if mode != "fast" else [])]
            arguments.sides += ["bf16"] if has_native_bf16(arguments) else []
            run(Path(folder) if arguments.smoke else arguments.cache, arguments)


if __name__ == "__main__":
    main()
