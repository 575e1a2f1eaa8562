"""Times AdamW's step beside PyTorch's fused one, taking turns, and counts what each keeps.

The speed is the median over the rounds, followed by the quartiles. The bytes are those of a
parameter's weight, gradient and state. Each side has the same dtype, in tensors of equal size.
"""

import argparse
import statistics
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

from timing import add_common_flags, print_row, quartiles, seconds_per_call, start_pytorch

TENSORS = 64


def prepared(library: ModuleType, make: Callable[..., Any], dtype: str, elements: int) -> Any:
    def draw() -> Any:
        return library.randn(elements // TENSORS).to(getattr(library, dtype))

    weights = [draw().requires_grad_() for _ in range(TENSORS)]
    for weight in weights:
        weight.grad = draw()
    optimizer = make(weights)
    optimizer.step()
    return optimizer


def bytes_per_parameter(optimizer: Any) -> float:
    weights = optimizer.param_groups[0]["params"]
    state = [each for entry in optimizer.state_dict()["state"].values() for each in entry.values()]
    kept = [*weights, *(weight.grad for weight in weights), *state]
    total = sum(each.numel() * each.element_size() for each in kept)
    return float(total / sum(weight.numel() for weight in weights))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--elements", type=int, default=1 << 25)
    add_common_flags(parser)
    arguments = parser.parse_args()
    start_pytorch(arguments)

    import ampkit
    import torch
    from ampkit.optim import AdamW8bit
    from ampkit.torch.optim import AdamW

    contenders: dict[str, tuple[ModuleType, Callable[..., Any], str]] = {
        "plug-in": (torch, AdamW, "float32"),
        "plug-in, 8-bit": (torch, partial(AdamW, state_bits=8), "float32"),
        "plug-in, bf16": (torch, AdamW, "bfloat16"),
        "plug-in, bf16, 8-bit": (torch, partial(AdamW, state_bits=8), "bfloat16"),
        "AdamW": (ampkit, ampkit.optim.AdamW, "float32"),
        "AdamW8bit": (ampkit, AdamW8bit, "float32"),
        "AdamW8bit, 24-bit": (ampkit, partial(AdamW8bit, master_weights=True), "bfloat16"),
    }
    ampkit.set_num_threads(arguments.threads)
    fused = partial(torch.optim.AdamW, fused=True)
    print_row([f"{arguments.elements} elements", "PyTorch ms", "speed", "bytes"])
    for name, (library, make, dtype) in contenders.items():
        pair = [
            prepared(torch, fused, dtype, arguments.elements),
            prepared(library, make, dtype, arguments.elements),
        ]
        turns = [[seconds_per_call(each.step) for each in pair] for _ in range(arguments.rounds)]
        milliseconds = 1e3 * statistics.median(theirs for theirs, _ in turns)
        speed = quartiles(theirs / ours for theirs, ours in turns)
        print_row([name, f"{milliseconds:.1f}", speed, f"{bytes_per_parameter(pair[1]):.3f}"])


if __name__ == "__main__":
    main()
