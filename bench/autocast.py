"""Times the ampkit program's steps on a device beside PyTorch's autocast, taking turns.

Both sides train in the same precision, with the scaler in fp16, and read each step's loss. A speed
is the median over the rounds of ampkit's speed over PyTorch's, followed by the quartiles. ampkit's
steps include making the batch, and PyTorch's do not.
"""

import argparse
import statistics

from steps import add_step_flags, ampkit_milliseconds, pytorch_milliseconds
from timing import print_row, quartiles, start_pytorch

DTYPES = {"fp16": "float16", "bf16": "bfloat16"}
SIZES = ("batch_size", "layers", "width", "context")


def measure(model: str, precision: str, arguments: argparse.Namespace) -> list[str]:
    import torch
    from torch_models import training_step

    given = {name: getattr(arguments, name) for name in SIZES if getattr(arguments, name)}
    sizes = {name: size for name, size in given.items() if name != "context" or model == "gpt"}
    flags = [f"--{name.replace('_', '-')}={size}" for name, size in sizes.items()]
    flags.append(f"--device={arguments.device}")
    dtype = getattr(torch, DTYPES[precision])
    step = training_step(model, dtype, arguments.torch_device, **sizes)
    turns = [
        (
            pytorch_milliseconds(step, arguments.steps),
            ampkit_milliseconds(model, precision, arguments, *flags),
        )
        for _ in range(arguments.rounds)
    ]
    medians = (f"{statistics.median(side):.2f}" for side in zip(*turns, strict=True))
    return [f"{model} {precision}", *medians, quartiles(theirs / ours for theirs, ours in turns)]


def require_torch_device(name: str) -> None:
    import torch

    try:
        torch.zeros(1, device=name)
    except (AssertionError, RuntimeError) as error:
        raise SystemExit(
            f"this PyTorch cannot use {name}: {str(error).splitlines()[0][:200]}\n"
            "Install a build that can, or name its device with --torch-device."
        ) from None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--torch-device", help="PyTorch's name for it, if that is another")
    parser.add_argument("--models", nargs="+", choices=("recipe", "gpt"), default=["recipe", "gpt"])
    parser.add_argument("--precisions", nargs="+", choices=DTYPES, default=list(DTYPES))
    for name in SIZES:
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, help="as for the program")
    add_step_flags(parser)
    parser.set_defaults(steps=51)
    arguments = parser.parse_args()
    arguments.torch_device = arguments.torch_device or arguments.device

    start_pytorch(arguments)
    require_torch_device(arguments.torch_device)
    print_row(
        ["", f"PyTorch {arguments.torch_device} ms", f"ampkit {arguments.device} ms", "speed"]
    )
    for model in arguments.models:
        for precision in arguments.precisions:
            print_row(measure(model, precision, arguments))


if __name__ == "__main__":
    main()
