"""Times the passes over memory that mixed precision adds, beside PyTorch's, taking turns.

Each figure is the median over the rounds of that round's speed over PyTorch's, followed by the
quartiles.
"""

import argparse
import statistics
from collections.abc import Callable
from functools import partial
from types import ModuleType

from timing import add_common_flags, print_row, quartiles, seconds_per_call, start_pytorch

TENSORS = 64


def cast(source: str, target: str, library: ModuleType, elements: int) -> Callable[[], object]:
    values = library.randn(elements).to(getattr(library, source))
    result = values.to(getattr(library, target))
    return lambda: result.copy_(values)


def scaled_adamw(library: ModuleType, elements: int) -> Callable[[], object]:
    """Unscales and checks the gradients, and steps. The scale stays 1, so they keep their size."""
    weights = [library.randn(elements // TENSORS, requires_grad=True) for _ in range(TENSORS)]
    fused = {"fused": True} if library.__name__ == "torch" else {}
    optimizer = library.optim.AdamW(weights, **fused)
    scaler = library.amp.GradScaler("cpu", init_scale=1.0, growth_interval=1 << 30)
    gradients = [library.randn(*weight.shape) for weight in weights]
    scaler.scale(gradients[0])  # PyTorch's has no scale until then

    def step() -> None:
        for weight, gradient in zip(weights, gradients, strict=True):
            weight.grad = None  # or the scaler would know it for the last step's
            weight.grad = gradient
        scaler.step(optimizer)
        scaler.update()

    return step


PASSES: dict[str, Callable[[ModuleType, int], Callable[[], object]]] = {
    "fp32 to bf16": partial(cast, "float32", "bfloat16"),
    "fp32 to fp16": partial(cast, "float32", "float16"),
    "bf16 to fp32": partial(cast, "bfloat16", "float32"),
    "unscale and AdamW": scaled_adamw,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--elements", type=int, default=1 << 24)
    add_common_flags(parser)
    arguments = parser.parse_args()
    start_pytorch(arguments)

    import ampkit
    import torch

    ampkit.set_num_threads(arguments.threads)
    print_row([f"{arguments.elements} elements", "PyTorch ms", "speed"])
    for name, prepare in PASSES.items():
        calls = [prepare(library, arguments.elements) for library in (torch, ampkit)]
        turns = [[seconds_per_call(call) for call in calls] for _ in range(arguments.rounds)]
        milliseconds = 1e3 * statistics.median(theirs for theirs, _ in turns)
        print_row([name, f"{milliseconds:.1f}", quartiles(theirs / ours for theirs, ours in turns)])


if __name__ == "__main__":
    main()
