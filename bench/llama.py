"""Times the program's fine-tuning step on SmolLM2-135M, beside transformers' in fp32.

Both train on 2 x 256 tokens of real text (samples.py), and take turns. A speed is the median over
the rounds of that round's speed over transformers', followed by the quartiles. LoRA's is over
PEFT's in fp32. Memory is the whole process's peak, in MiB.

Last comes a bf16 step at ten times the context. Its memory is what backward keeps.
"""

from __future__ import annotations

import argparse
import resource
import statistics
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import samples
from program import add_program_flag, train
from timing import add_common_flags, median_seconds, print_row, quartiles, start_pytorch
from workloads import LORA_RANK, WORKLOADS, Job, Workload, load

LORA = f"--precision bf16 --lora {LORA_RANK}"
# The workload that each is compared with, and its flags.
VARIANTS = {
    "fp32": ("smollm2", "--precision fp32"),
    "bf16": ("smollm2", "--precision bf16"),
    "int8": ("smollm2", "--precision int8"),
    "adamw8bit": ("smollm2", "--precision bf16 --optimizer adamw8bit"),
    "lora": ("lora", LORA),
    "lora-int8-base": ("lora", f"{LORA} --lora-base int8"),
}


@dataclass(frozen=True)
class Trainer:
    arguments: argparse.Namespace
    model: str
    folder: Path

    def run(self, flags: str, batch: int, context: int) -> dict[str, Any]:
        """Validation is no part of a step, so it gets hardly any text."""
        return train(
            self.arguments.program,
            *("--init", self.model, "--batch-size", batch, "--context", context),
            *("--data", self.folder / "train.txt", "--val-data", self.folder / "validation.txt"),
            *("--steps", self.arguments.steps, "--threads", self.arguments.threads),
            *flags.split(),
        )


def prepare(arguments: argparse.Namespace, workload: Workload, folder: Path) -> Trainer:
    import torch
    from transformers import AutoTokenizer

    text = samples.text(excerpt=workload.is_tiny)
    (folder / "train.txt").write_text(text, encoding="utf-8")
    (folder / "validation.txt").write_text(text[:1000], encoding="utf-8")
    if not workload.is_tiny:
        return Trainer(arguments, workload.model, folder)
    tiny = folder / "model"
    load("AutoModelForCausalLM", workload.model, torch.float32, tiny=True).save_pretrained(tiny)
    AutoTokenizer.from_pretrained(workload.model).save_pretrained(tiny)
    return Trainer(arguments, str(tiny), folder)


def compare(trainer: Trainer, workload: Workload, names: list[str], *, is_first: bool) -> None:
    """This process's peak is that of the first workload that it runs."""
    import torch

    step = partial(Job(workload, torch.float32).step, autocast=False)
    step()
    theirs: list[float] = []
    ours: dict[str, list[dict[str, Any]]] = {name: [] for name in names}
    for _ in range(trainer.arguments.rounds):
        theirs.append(1e3 * median_seconds(step, 0))
        for name in names:
            ours[name].append(trainer.run(VARIANTS[name][1], workload.batch, workload.length))
    peak = f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f}" if is_first else ""
    title = "PEFT, fp32" if "LoRA" in workload.title else "transformers, fp32"
    print_row([title, f"{statistics.median(theirs):.0f}", "", peak])
    for name, reports in ours.items():
        times = [report["step_ms"] for report in reports]
        speed = quartiles(other / own for other, own in zip(theirs, times, strict=True))
        peak = f"{max(report['peak_rss_mb'] for report in reports):.0f}"
        print_row([name, f"{statistics.median(times):.0f}", speed, peak])


def print_growth(trainer: Trainer, length: int) -> None:
    from transformers import AutoConfig

    config = AutoConfig.from_pretrained(trainer.model)
    lengths = (length, 10 * length)
    short, long = (trainer.run(VARIANTS["bf16"][1], 1, each) for each in lengths)
    # A token's multiply-adds: one for each weight, and two for each feature of the keys it sees.
    attention = config.num_hidden_layers * config.hidden_size
    less, more = (each * (short["parameters"] + attention * each) for each in lengths)
    growths = (long[key] / short[key] for key in ("step_ms", "saved_tensor_mb"))
    print_row(["ten times the", "work", "time", "memory"])
    print_row(["context", *(f"{growth:.1f}" for growth in (more / less, *growths))])


def parse_arguments() -> argparse.Namespace:
    parts = [*VARIANTS, "growth"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--steps", type=int, default=5, help="in each run of the program")
    parser.add_argument("--smoke", action="store_true", help="run on a tiny model")
    add_program_flag(parser)
    add_common_flags(parser)
    parser.set_defaults(rounds=3)
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    start_pytorch(arguments, short_spin=False)
    workloads = {
        name: WORKLOADS[name].tiny() if arguments.smoke else WORKLOADS[name]
        for name in ("smollm2", "lora")
    }
    with tempfile.TemporaryDirectory() as folder:
        trainer = prepare(arguments, workloads["smollm2"], Path(folder))
        print_row(["", "step, ms", "speed", "memory"])
        is_first = True
        for peer, workload in workloads.items():
            names = [
                name for name in VARIANTS if name in arguments.parts and VARIANTS[name][0] == peer
            ]
            if names:
                compare(trainer, workload, names, is_first=is_first)
                is_first = False
        if "growth" in arguments.parts:
            print_growth(trainer, workloads["smollm2"].length)


if __name__ == "__main__":
    main()
