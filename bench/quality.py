"""Trains the program's gpt from scratch in each 8-bit variant, and compares it with bf16.

The text is the Python language reference, as bytes. A seed fixes the weights and the batches of all
variants. Each model is then evaluated in fp32 on the text's last tenth, which it has not seen. The
exit status is 1 if a variant's mean loss there is over 0.5% above bf16's.

A run has one thread, and its result is kept in --cache; delete that to measure a new build.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import samples
from chart import draw_curves
from program import add_program_flag, train
from timing import CAPS, print_row

TOLERANCE = 0.005
BASELINE = "bf16"
VARIANTS = {
    BASELINE: "--precision bf16",
    "int8": "--precision int8",
    "int8-backward": "--precision int8-backward",
    "adamw8bit": "--precision bf16 --optimizer adamw8bit",
    "adamw8bit, 24-bit": "--precision bf16 --optimizer adamw8bit --weights bf16-master",
}
MODEL = "--model gpt --layers 2 --width 128 --heads 4 --context 64 --batch-size 8 --lr 2e-3"
# The program validates on at most 8 batches, and at this rate a step changes nothing.
EVALUATION = "--precision fp32 --steps 1 --lr 0 --batch-size 128 --threads 1"


def train_and_evaluate(program: Path, flags: str, text: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        data, saved = Path(folder, "text"), Path(folder, "run")
        data.write_text(text)
        trained = train(program, *flags.split(), "--data", data, "--save", saved, "--threads", 1)
        tested = train(program, *EVALUATION.split(), "--data", data, "--init", saved)
    return {"flags": flags, "losses": trained["losses"], "held_out": tested["validation_loss"]}


def cached_run(arguments: argparse.Namespace, variant: str, seed: int) -> dict[str, Any]:
    flags = f"{MODEL} {VARIANTS[variant]} --steps {arguments.steps} --seed {seed}"
    text = samples.text(excerpt=arguments.smoke)
    if arguments.smoke:
        return train_and_evaluate(arguments.program, flags, text)
    key = hashlib.sha256(f"{arguments.isa} {flags} {text}".encode()).hexdigest()[:16]
    path = arguments.cache / f"{key}.json"
    if not path.is_file():
        result = train_and_evaluate(arguments.program, flags, text)
        arguments.cache.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(result))
    return dict(json.loads(path.read_text()))


def print_losses(runs: dict[str, list[dict[str, Any]]]) -> bool:
    """Returns whether all are within the tolerance."""
    losses = {variant: [run["held_out"] for run in each] for variant, each in runs.items()}
    print_row(["", "held-out loss", "over seeds", "gap", "over seeds"])
    gaps = []
    for variant, ours in losses.items():
        by_seed = [a / b - 1 for a, b in zip(ours, losses[BASELINE], strict=True)]
        gaps.append(statistics.fmean(ours) / statistics.fmean(losses[BASELINE]) - 1)
        row = [variant, f"{statistics.fmean(ours):.4f}", f"{min(ours):.4f} to {max(ours):.4f}"]
        gap = [f"{gaps[-1]:+.2%}", f"{min(by_seed):+.2%} to {max(by_seed):+.2%}"]
        print_row(row if variant == BASELINE else row + gap)
    return max(gaps) <= TOLERANCE


def mean_curve(runs: list[dict[str, Any]]) -> list[float]:
    return list(map(statistics.fmean, zip(*(run["losses"] for run in runs), strict=True)))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=2, help="runs at once")
    parser.add_argument("--isa", choices=CAPS, default="native")
    parser.add_argument("--cache", type=Path, default="build/quality")
    parser.add_argument("--chart", type=Path, help="an SVG file for the training curves")
    parser.add_argument("--smoke", action="store_true", help="two steps of one seed, not kept")
    add_program_flag(parser)
    arguments = parser.parse_args()
    if arguments.smoke:
        arguments.steps, arguments.seeds = 2, 1
    if min(arguments.steps - 1, arguments.seeds, arguments.jobs) < 1:
        parser.error("--steps must be at least 2, and --seeds and --jobs at least 1")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    os.environ.update(CAPS[arguments.isa])
    with ThreadPoolExecutor(arguments.jobs) as pool:
        started = {
            name: [pool.submit(cached_run, arguments, name, s) for s in range(arguments.seeds)]
            for name in dict.fromkeys([BASELINE, *arguments.variants])
        }
    runs = {name: [future.result() for future in each] for name, each in started.items()}
    is_close = print_losses(runs)
    title = f"Training loss of gpt from scratch, the mean of {arguments.seeds} seeds"
    chart = draw_curves(title, {name: mean_curve(each) for name, each in runs.items()})
    if arguments.chart:
        arguments.chart.write_text(chart)
    return 0 if is_close or arguments.smoke else 1


if __name__ == "__main__":
    sys.exit(main())
