"""Fine-tunes a Hugging Face language model in fp32, and under bf16 autocast with the plug-in.

The two runs take turns, step by step, with the same weights, batches and dropout. The text is the
Python language reference unless --text gives another. Both models are then evaluated in fp32 on
passages that neither has trained on. The exit status is 1 if those losses differ by over 0.5%.
"""

from __future__ import annotations

import argparse
import statistics
import sys
import time
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import samples
from engines import counting, fast_share
from timing import add_machine_flags, print_row, start_pytorch
from workloads import LEARNING_RATE, SMOLLM2, load

if TYPE_CHECKING:
    import torch

TOLERANCE = 0.005


def split_text(arguments: argparse.Namespace) -> tuple[list[torch.Tensor], list[torch.Tensor]]:
    """Seeded batches to train on, in as many epochs as the steps need, and the held-out ones."""
    import torch

    words = arguments.text.read_text() if arguments.text else samples.text(excerpt=arguments.smoke)
    windows = samples.token_windows(words, arguments.model, arguments.context)
    size, held_out = arguments.batch_size, arguments.held_out
    if len(windows) < size * (held_out + 1):
        sys.exit(f"the text fills {len(windows) // size} batches, too few to hold {held_out} out")
    torch.manual_seed(0)
    batches = list(windows[torch.randperm(len(windows)).unfold(0, size, size)])
    training = batches[held_out:]
    return [training[step % len(training)] for step in range(arguments.steps)], batches[:held_out]


class Trainer:
    def __init__(self, arguments: argparse.Namespace, *, autocast: bool) -> None:
        import torch

        torch.manual_seed(0)
        self.model = load(
            "AutoModelForCausalLM", arguments.model, torch.float32, tiny=arguments.smoke
        )
        self.optimizer = torch.optim.AdamW(self.model.parameters(), LEARNING_RATE, fused=True)
        self.autocast = autocast

    def step(self, batch: torch.Tensor, seed: int) -> tuple[float, float]:
        """Returns the loss and the seconds."""
        import torch

        self.model.train()
        torch.manual_seed(seed)
        start = time.perf_counter()
        with torch.autocast("cpu", torch.bfloat16, enabled=self.autocast):
            loss = self.model(batch, labels=batch, use_cache=False).loss
        loss.backward()
        self.optimizer.step()
        self.optimizer.zero_grad()
        return loss.item(), time.perf_counter() - start

    def evaluate(self, batches: list[torch.Tensor]) -> float:
        import torch

        self.model.eval()
        with torch.no_grad():
            return statistics.fmean(self.model(each, labels=each).loss.item() for each in batches)


def print_losses(title: str, plain: float, mixed: float, *more: str) -> None:
    print_row([title, f"{plain:.4f}", f"{mixed:.4f}", f"{mixed / plain - 1:+.3%}", *more])


def train(plain: Trainer, mixed: Trainer, batches: list[torch.Tensor]) -> str:
    """Prints each step's losses, and returns a summary."""
    import ampkit.torch

    work: Counter[str] = Counter()
    speeds = []
    for index, batch in enumerate(batches):
        plain_loss, plain_seconds = plain.step(batch, index)
        with ampkit.torch.enable("fast", force=True), counting(work):
            loss, seconds = mixed.step(batch, index)
        speeds.append(plain_seconds / seconds)
        print_losses(f"step {index + 1}", plain_loss, loss, f"{speeds[-1]:.2f}")
    return f"Median speed {statistics.median(speeds):.2f}, fast share {fast_share(work)}"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=SMOLLM2, help="a name or a folder")
    parser.add_argument("--text", type=Path)
    parser.add_argument("--steps", type=int, default=24)
    parser.add_argument("--held-out", type=int, default=8, help="batches")
    parser.add_argument("--batch-size", type=int, default=2)
    parser.add_argument("--context", type=int, default=256)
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

    batches, held_out = split_text(arguments)
    plain, mixed = (Trainer(arguments, autocast=autocast) for autocast in (False, True))
    print_row(["", "fp32 loss", "ampkit loss", "gap", "speed"])
    before = plain.evaluate(held_out)  # the two start from the same weights
    print_losses("held out, before", before, before)
    summary = train(plain, mixed, batches)
    plain_loss, loss = plain.evaluate(held_out), mixed.evaluate(held_out)
    print_losses("held out, after", plain_loss, loss)
    print(summary)
    return 0 if abs(loss / plain_loss - 1) <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
