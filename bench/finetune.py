"""Fine-tunes a Hugging Face language model in fp32, and under autocast with the plug-in.

The two runs take turns, step by step, with the same weights, batches and dropout. The exit status
is 1 if a step's losses differ by more than 1%.
"""

from __future__ import annotations

import argparse
import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from timing import AVX2_CAPS, print_row

if TYPE_CHECKING:
    import torch

TOLERANCE = 0.01


def batches_of(arguments: argparse.Namespace) -> list[torch.Tensor]:
    """Seeded windows of the text's tokens."""
    import torch
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    tokens = torch.tensor(tokenizer(arguments.text.read_text(), verbose=False).input_ids)
    if len(tokens) < arguments.context:
        sys.exit(f"{arguments.text} has {len(tokens)} tokens, fewer than --context")
    windows = tokens.unfold(0, arguments.context, 1)
    torch.manual_seed(0)
    return list(windows[torch.randint(len(windows), (arguments.steps, arguments.batch_size))])


def trainer(model: str, dtype: torch.dtype) -> Callable[[torch.Tensor, int], tuple[float, float]]:
    """A function that trains on a batch, with a seed, and returns the loss and the seconds."""
    import torch
    from transformers import AutoModelForCausalLM

    network = AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32).train()
    optimizer = torch.optim.AdamW(network.parameters(), 5e-5, fused=True)

    def step(batch: torch.Tensor, seed: int) -> tuple[float, float]:
        torch.manual_seed(seed)
        start = time.perf_counter()
        with torch.autocast("cpu", enabled=dtype == torch.bfloat16):
            loss = network(batch, labels=batch).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return loss.item(), time.perf_counter() - start

    return step


def print_shares() -> None:
    from ampkit._core import lib, read_struct

    stats = read_struct("amp_matmul_stats", lib.amp_matmul_get_stats)
    work = {name: getattr(stats, name) for name in ("fast", "refused", "exact", "library")}
    shares = (f"{count / sum(work.values()):.1%} {name}" for name, count in work.items())
    print("The plug-in's multiply-adds:", ", ".join(shares))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name or a folder")
    parser.add_argument("--text", type=Path, default=Path("/usr/share/common-licenses/GPL-3"))
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--batch-size", type=int, default=4)
    parser.add_argument("--context", type=int, default=128)
    parser.add_argument("--isa", choices=("native", "avx2"), default="native")
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    if not arguments.text.is_file():
        parser.error(f"{arguments.text} is missing: give --text")
    if min(arguments.steps, arguments.batch_size, arguments.context - 1) < 1:
        parser.error("--steps and --batch-size must be at least 1, and --context at least 2")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    if arguments.isa == "avx2":
        os.environ.update(AVX2_CAPS)

    import ampkit.torch
    import torch

    torch.set_num_threads(arguments.threads)
    batches = batches_of(arguments)
    plain, mixed = (trainer(arguments.model, dtype) for dtype in (torch.float32, torch.bfloat16))
    differences, speeds = [], []
    print_row(["step", "fp32 loss", "bf16 loss", "difference", "speed"])
    for index, batch in enumerate(batches):
        plain_loss, plain_seconds = plain(batch, index)
        with ampkit.torch.enable("fast", force=True):
            loss, seconds = mixed(batch, index)
        differences.append(abs(loss / plain_loss - 1))
        speeds.append(plain_seconds / seconds)
        cells = f"{plain_loss:.4f}", f"{loss:.4f}", f"{differences[-1]:.3%}", f"{speeds[-1]:.2f}"
        print_row([str(index + 1), *cells])
    print(
        f"Largest difference {max(differences):.3%}, median speed {statistics.median(speeds):.2f}"
    )
    print_shares()
    return 0 if all(difference <= TOLERANCE for difference in differences) else 1


if __name__ == "__main__":
    sys.exit(main())
