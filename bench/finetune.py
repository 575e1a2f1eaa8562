"""Fine-tunes a Hugging Face language model with transformers' Trainer, once for each side.

All runs have the same weights, batches and schedule. The text is the Python language reference
unless --text gives another. Each model is then evaluated in fp32 on passages that it has not seen.
The exit status is 1 if a bf16 side's loss there is over 0.5% above fp32's, or an 8-bit side's above
that of `optimize`.

A run's result is kept in --cache; delete that to measure a new build.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import statistics
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import samples
from chart import draw_curves
from sides import SIDES, Side
from timing import add_machine_flags, print_row, start_pytorch
from workloads import LEARNING_RATE, SMOLLM2, load

if TYPE_CHECKING:
    import torch

TOLERANCE = 0.005
# Each side, and the one that it is checked against.
BASELINES = {
    "fp32": "fp32",
    "enable": "fp32",
    "optimize": "fp32",
    "int8": "optimize",
    "int8-backward": "optimize",
    "adamw8bit": "optimize",
}


def split_text(words: str, arguments: argparse.Namespace) -> tuple[torch.Tensor, torch.Tensor]:
    """The passages to train on, and the held-out ones."""
    import torch

    windows = samples.token_windows(words, arguments.model, arguments.context)
    if len(windows) <= arguments.held_out:
        sys.exit(
            f"the text fills {len(windows)} passages, too few to hold {arguments.held_out} out"
        )
    windows = windows[torch.randperm(len(windows), generator=torch.Generator().manual_seed(0))]
    return windows[arguments.held_out :], windows[: arguments.held_out]


def train(model: Any, side: Side, passages: torch.Tensor, arguments: argparse.Namespace) -> Any:
    """Returns each step's loss."""
    import transformers

    with tempfile.TemporaryDirectory() as folder, side.switched_on():
        settings = transformers.TrainingArguments(
            folder,
            use_cpu=True,
            bf16=side.autocast,
            max_steps=arguments.steps,
            per_device_train_batch_size=arguments.batch_size,
            logging_steps=1,
            save_strategy="no",
            disable_tqdm=True,
        )
        trainer = transformers.Trainer(
            model,
            settings,
            train_dataset=[{"input_ids": row, "labels": row} for row in passages],
            optimizers=(side.optimizer(model, LEARNING_RATE), None),
        )
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()
    return [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]


def run(name: str, words: str, arguments: argparse.Namespace) -> dict[str, Any]:
    import torch

    def new_model() -> Any:
        torch.manual_seed(0)
        return load("AutoModelForCausalLM", arguments.model, torch.float32, tiny=arguments.smoke)

    training, held_out = split_text(words, arguments)
    model, plain = new_model(), new_model().eval()
    SIDES[name].prepare(model)
    losses = train(model, SIDES[name], training, arguments)
    plain.load_state_dict(model.state_dict())
    with torch.inference_mode():
        loss = statistics.fmean(plain(row, labels=row).loss.item() for row in held_out[:, None])
    return {"losses": losses, "held_out": loss}


def cached_run(name: str, words: str, arguments: argparse.Namespace) -> dict[str, Any]:
    if arguments.smoke:
        return run(name, words, arguments)
    settings = [
        vars(arguments)[each] for each in ("model", "isa", "steps", "batch_size", "context")
    ]
    key = hashlib.sha256(repr([settings, arguments.held_out, words]).encode()).hexdigest()[:16]
    path = arguments.cache / f"{name}.{key}.json"
    if not path.is_file():
        result = run(name, words, arguments)
        arguments.cache.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(result))
    return dict(json.loads(path.read_text()))


def print_losses(runs: dict[str, dict[str, Any]]) -> bool:
    """Returns whether all are within the tolerance."""
    print_row(["", "held-out loss", "gap", "to"])
    gaps = [0.0]
    for name, result in runs.items():
        cells, baseline = [name, f"{result['held_out']:.4f}"], BASELINES[name]
        if baseline != name and baseline in runs:
            gaps.append(result["held_out"] / runs[baseline]["held_out"] - 1)
            cells += [f"{gaps[-1]:+.2%}", baseline]
        print_row(cells)
    return max(gaps) <= TOLERANCE


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=SMOLLM2, help="a name or a folder")
    parser.add_argument("--sides", nargs="+", choices=BASELINES, default=list(BASELINES))
    parser.add_argument("--text", type=Path)
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--held-out", type=int, default=32, help="passages")
    parser.add_argument("--batch-size", type=int, default=1)
    parser.add_argument("--context", type=int, default=128)
    parser.add_argument("--cache", type=Path, default="build/finetune")
    parser.add_argument("--chart", type=Path, help="an SVG file for the training curves")
    parser.add_argument("--smoke", action="store_true", help="two short steps of a tiny model")
    add_machine_flags(parser)
    arguments = parser.parse_args()
    if arguments.smoke:
        arguments.steps, arguments.held_out, arguments.context = 2, 1, 32
    if arguments.text and not arguments.text.is_file():
        parser.error(f"{arguments.text} is missing")
    if min(arguments.steps, arguments.held_out, arguments.batch_size, arguments.context - 1) < 1:
        parser.error("--steps, --held-out and --batch-size must be at least 1, and --context 2")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    start_pytorch(arguments, short_spin=False)

    words = arguments.text.read_text() if arguments.text else samples.text(excerpt=arguments.smoke)
    runs = {name: cached_run(name, words, arguments) for name in arguments.sides}
    is_close = print_losses(runs)
    if arguments.chart:
        title = f"Training loss of {arguments.model.rpartition('/')[2]} under Trainer"
        losses = {name: result["losses"] for name, result in runs.items()}
        arguments.chart.write_text(draw_curves(title, losses))
    return 0 if is_close or arguments.smoke else 1


if __name__ == "__main__":
    sys.exit(main())
