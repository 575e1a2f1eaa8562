"""Times PyTorch under autocast with the plug-in beside PyTorch in fp32, taking turns.

Each figure is the median over the rounds of that round's speed over fp32's, followed by the
quartiles. A workload is a model's training step, or one op's forward or backward pass.
"""

from __future__ import annotations

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from timing import add_common_flags, print_row, quartiles, seconds_per_call, start_pytorch

if TYPE_CHECKING:
    import torch

Shape: TypeAlias = tuple[int, ...]
Work: TypeAlias = Callable[[], object]

MODELS = ("recipe", "mlp", "cnn", "gpt")
# Images and filters: the cnn model's two, then three of ResNet-50's.
CONVOLUTIONS = [
    ((128, 1, 28, 28), (32, 1, 3, 3)),
    ((128, 32, 14, 14), (64, 32, 3, 3)),
    ((16, 64, 56, 56), (64, 64, 3, 3)),
    ((16, 256, 14, 14), (256, 256, 3, 3)),
    ((16, 512, 28, 28), (128, 512, 1, 1)),
]
# Batch, heads, tokens and features: the gpt model's, then GPT-2's.
ATTENTIONS = [(8, 6, 256, 64), (2, 12, 1024, 64)]
# Small enough that PyTorch's own 16-bit kernels finish a step in seconds.
UNAIDED_SIZES = {"width": 768, "batch_size": 256}


def passes(op: Callable[..., torch.Tensor], shapes: list[Shape], dtype: torch.dtype) -> list[Work]:
    """The op's forward pass and its backward pass."""
    import torch

    inputs = [torch.randn(shape).to(dtype).requires_grad_() for shape in shapes]
    output = op(*inputs)
    gradient = torch.randn_like(output)
    return [
        lambda: op(*inputs),
        lambda: torch.autograd.grad(output, inputs, gradient, retain_graph=True),
    ]


def compare(name: str, fp32: Work, low: Work, arguments: argparse.Namespace) -> None:
    import ampkit.torch

    def with_plugin() -> float:
        with ampkit.torch.enable(arguments.matmul, force=arguments.force):
            return seconds_per_call(low)

    turns = [(seconds_per_call(fp32), with_plugin()) for _ in range(arguments.rounds)]
    speed = quartiles(plain / ours for plain, ours in turns)
    milliseconds = (f"{1e3 * statistics.median(side):.1f}" for side in zip(*turns, strict=True))
    print_row([f"{name:<40}", *milliseconds, speed])


def compare_op(
    name: str,
    op: Callable[..., torch.Tensor],
    shapes: list[Shape],
    dtype: torch.dtype,
    arguments: argparse.Namespace,
) -> None:
    import ampkit.torch
    import torch

    with ampkit.torch.enable(force=arguments.force):
        low = passes(op, shapes, dtype)
    for direction, *sides in zip(
        ("forward", "backward"), passes(op, shapes, torch.float32), low, strict=True
    ):
        compare(f"{name} {direction}", sides[0], sides[1], arguments)


def compare_layers(dtype: torch.dtype, arguments: argparse.Namespace) -> None:
    """PyTorch's modules that have kernels or paths of their own, and one that is all overhead."""
    import torch
    from torch import nn

    encoder = nn.TransformerEncoderLayer(256, 4, 1024, batch_first=True)
    convolutions = (nn.Conv1d(128, 128, 5), nn.GELU(), nn.Conv1d(128, 256, 3, stride=2))
    layers: dict[str, tuple[nn.Module, Shape]] = {
        "LSTM": (nn.LSTM(128, 256, 2), (50, 16, 128)),
        "GRU": (nn.GRU(128, 256), (50, 16, 128)),
        "conv1d": (nn.Sequential(*convolutions), (8, 128, 400)),
        "encoder, eval": (nn.TransformerEncoder(encoder, 2).eval(), (8, 64, 256)),
        "32-wide MLP": (nn.Sequential(nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 10)), (16, 32)),
    }

    def step(layer: nn.Module, x: torch.Tensor, autocast: bool) -> None:
        with torch.autocast("cpu", dtype, autocast), torch.set_grad_enabled(layer.training):
            result = layer(x)
        if layer.training:
            (result[0] if isinstance(result, tuple) else result).float().square().mean().backward()
            layer.zero_grad()

    for name, (layer, shape) in layers.items():
        work = partial(step, layer, torch.randn(shape))
        compare(name, partial(work, False), partial(work, True), arguments)


def compare_overhead(dtype: torch.dtype, arguments: argparse.Namespace) -> None:
    """Both sides have the same dtype here, and the milliseconds are those of 1000 calls."""
    import torch

    def calls(a: torch.Tensor) -> None:
        for _ in range(1000):
            torch.addmm(a, a, a)

    for each in (torch.float32, dtype):
        work = partial(calls, torch.ones(4, 4, dtype=each))
        compare(f"1000 x addmm, 4 x 4 in {each}", work, work, arguments)


def show_unaided(dtype: torch.dtype) -> None:
    import torch
    from torch_models import training_step

    fp32 = seconds_per_call(training_step("recipe", torch.float32, **UNAIDED_SIZES))
    step, start = training_step("recipe", dtype, **UNAIDED_SIZES), time.perf_counter()
    step()
    low = time.perf_counter() - start
    name = "small recipe, no plug-in, one step"
    print_row([f"{name:<40}", f"{1e3 * fp32:.1f}", f"{1e3 * low:.1f}", f"{fp32 / low:.3f}"])


def run(workload: str, dtype: torch.dtype, arguments: argparse.Namespace) -> None:
    import torch
    from torch.nn import functional as F
    from torch_models import training_step

    if workload == "unaided":
        show_unaided(dtype)
    elif workload == "layers":
        compare_layers(dtype, arguments)
    elif workload == "overhead":
        compare_overhead(dtype, arguments)
    elif workload == "convolution":
        for images, filters in CONVOLUTIONS:
            name = f"conv {'x'.join(map(str, images))} to {filters[0]}"
            convolve = partial(F.conv2d, padding=filters[-1] // 2)
            compare_op(name, convolve, [images, filters, filters[:1]], dtype, arguments)
    elif workload == "attention":
        for heads in ATTENTIONS:
            attend = partial(F.scaled_dot_product_attention, is_causal=True)
            compare_op(
                f"attention {'x'.join(map(str, heads))}", attend, [heads] * 3, dtype, arguments
            )
    else:
        compare(
            workload,
            training_step(workload, torch.float32),
            training_step(workload, dtype),
            arguments,
        )


def parse_arguments() -> argparse.Namespace:
    workloads = [*MODELS, "layers", "overhead", "convolution", "attention", "unaided"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=workloads, default=workloads)
    parser.add_argument("--dtype", choices=("bfloat16", "float16"), default="bfloat16")
    parser.add_argument("--matmul", choices=("fast", "exact"), default="fast")
    parser.add_argument("--force", action="store_true", help="take over native dtypes too")
    add_common_flags(parser)
    arguments = parser.parse_args()
    # Under a cap PyTorch still reports the CPU's bf16 instructions, though it cannot use them.
    arguments.force |= arguments.isa != "native"
    return arguments


def main() -> None:
    arguments = parse_arguments()
    start_pytorch(arguments, short_spin=False)

    import torch

    print_row([f"{'':<40}", "fp32 ms", f"{arguments.dtype} ms", "speed"])
    for workload in arguments.workloads:
        run(workload, getattr(torch, arguments.dtype), arguments)


if __name__ == "__main__":
    main()
