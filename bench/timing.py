"""What the benchmarks share. They import PyTorch late, since it reads the caps on loading."""

import argparse
import os
import platform
import re
import statistics
import time
from collections.abc import Callable, Iterable
from pathlib import Path

AVX2_CAPS = {
    "AMPKIT_ISA": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}
# With VNNI, but without the bf16 instructions and AMX of later CPUs.
AVX512_CAPS = {
    "AMPKIT_ISA": "avx512-vnni",
    "AMPKIT_ONEDNN": "0",
    "ONEDNN_MAX_CPU_ISA": "AVX512_CORE_VNNI",
    "MKL_ENABLE_INSTRUCTIONS": "AVX512_E1",
}
CAPS = {"native": {}, "avx512": AVX512_CAPS, "avx2": AVX2_CAPS}
SECONDS_PER_TURN = 0.05
# Longer than an OpenMP runtime's idle threads spin, so that one side's never slow the other's.
SECONDS_TO_SETTLE = 0.02


def _rounds(text: str) -> int:
    if int(text) < 3:
        raise argparse.ArgumentTypeError("quartiles need at least 3 rounds")
    return int(text)


def add_machine_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--isa",
        choices=CAPS,
        default="native",
        help="holds both libraries to AVX-512 with VNNI but no bf16 instructions, or to AVX2",
    )
    parser.add_argument("--threads", type=int, default=2)


def add_common_flags(parser: argparse.ArgumentParser) -> None:
    add_machine_flags(parser)
    parser.add_argument("--rounds", type=_rounds, default=7)


def cpu_name() -> str:
    """With the family and model, since a virtual machine's name for its CPU can be vague."""
    path = Path("/proc/cpuinfo")
    text = path.read_text() if path.is_file() else ""
    fields = dict(re.findall(r"^(model name|cpu family|model)\s*: (.*)", text, re.MULTILINE))
    if len(fields) < 3:
        return platform.processor() or platform.machine()
    return f"{fields['model name']} (family {fields['cpu family']}, model {fields['model']})"


def start_pytorch(arguments: argparse.Namespace, *, short_spin: bool = True) -> None:
    """`short_spin` keeps PyTorch's idle threads from slowing a side that has threads of its own."""
    os.environ.update(CAPS[arguments.isa])
    if short_spin:
        os.environ["KMP_BLOCKTIME"] = "5"  # milliseconds; LLVM's and Intel's OpenMP spin for 200

    import torch

    if arguments.isa == "avx512" and not torch.cpu._is_vnni_supported():
        raise SystemExit(f"--isa avx512 needs AVX-512 VNNI, which {cpu_name()} lacks")
    torch.set_num_threads(arguments.threads)
    torch.manual_seed(0)
    print(
        f"{cpu_name()}, PyTorch {torch.__version__}, {arguments.threads} threads, {arguments.isa}"
    )


def has_native_bf16(arguments: argparse.Namespace) -> bool:
    """Whether PyTorch's own bf16 is a contender. Without kernels for it, a step takes minutes."""
    import torch

    return arguments.isa == "native" and bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())


def median_seconds(call: Callable[[], object], duration: float) -> float:
    """Calls once, and again until `duration` seconds have passed."""
    times: list[float] = []
    deadline = time.perf_counter() + duration
    while not times or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def seconds_per_call(call: Callable[[], object]) -> float:
    time.sleep(SECONDS_TO_SETTLE)
    call()
    return median_seconds(call, SECONDS_PER_TURN)


def quartiles(ratios: Iterable[float]) -> str:
    low, median, high = statistics.quantiles(ratios)
    return f"{median:.2f} ({low:.2f}-{high:.2f})"


def print_row(cells: list[str]) -> None:
    print(f"{cells[0]:<22}", *(f"{cell:>17}" for cell in cells[1:]), flush=True)
