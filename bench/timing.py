"""What the benchmarks share. They import PyTorch late, since it reads the caps on loading."""

import argparse
import os
import statistics
import time
from collections.abc import Callable, Iterable

AVX2_CAPS = {
    "AMPKIT_ISA": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}
SECONDS_PER_TURN = 0.05
# Longer than an OpenMP runtime's idle threads spin, so that one side's never slow the other's.
SECONDS_TO_SETTLE = 0.02


def _rounds(text: str) -> int:
    if int(text) < 3:
        raise argparse.ArgumentTypeError("quartiles need at least 3 rounds")
    return int(text)


def add_common_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--isa",
        choices=("native", "avx2"),
        default="native",
        help="avx2 holds both libraries to AVX2",
    )
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=_rounds, default=7)


def start_pytorch(arguments: argparse.Namespace, *, short_spin: bool = True) -> None:
    """`short_spin` keeps PyTorch's idle threads from slowing a side that has threads of its own."""
    if arguments.isa == "avx2":
        os.environ.update(AVX2_CAPS)
    if short_spin:
        os.environ["KMP_BLOCKTIME"] = "5"  # milliseconds; LLVM's and Intel's OpenMP spin for 200

    import torch

    torch.set_num_threads(arguments.threads)
    torch.manual_seed(0)
    print(f"PyTorch {torch.__version__}, {arguments.threads} threads, {arguments.isa}")


def seconds_per_call(call: Callable[[], object]) -> float:
    time.sleep(SECONDS_TO_SETTLE)
    call()
    times: list[float] = []
    deadline = time.perf_counter() + SECONDS_PER_TURN
    while not times or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def quartiles(ratios: Iterable[float]) -> str:
    low, median, high = statistics.quantiles(ratios)
    return f"{median:.2f} ({low:.2f}-{high:.2f})"


def print_row(cells: list[str]) -> None:
    print(f"{cells[0]:<22}", *(f"{cell:>17}" for cell in cells[1:]), flush=True)
