"""Times ampkit's matmul beside PyTorch's fp32, taking turns in one process.

Each figure is the median over the rounds of that round's speed over PyTorch's, followed by
the quartiles.
"""

from __future__ import annotations

import argparse
import ctypes
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from timing import add_common_flags, print_row, quartiles, seconds_per_call, start_pytorch

if TYPE_CHECKING:
    import torch

DTYPE_CODES = {"torch.float32": 1, "torch.bfloat16": 2, "torch.float16": 3}
EXACT, FAST = 1, 2


@dataclass(frozen=True)
class Shape:
    """out [m, n] = a [m, k] * b [k, n]. In `layout`, T marks an operand stored transposed."""

    m: int
    n: int
    k: int
    layout: str
    a: str = "normal"
    b: str = "normal"
    batch: int = 1

    def __str__(self) -> str:
        batch = f"{self.batch} of " if self.batch > 1 else ""
        return f"{batch}{self.m}x{self.n}x{self.k} {self.layout}"


def linear_layer(rows: int, inputs: int, outputs: int) -> list[Shape]:
    """A layer's forward product, and those of its input's and its weight's gradients."""
    return [
        Shape(rows, outputs, inputs, "NT", a="activation"),
        Shape(rows, inputs, outputs, "NN", a="gradient"),
        Shape(outputs, inputs, rows, "TN", a="gradient", b="activation"),
    ]


SUITES = {
    "square": [Shape(n, n, n, layout) for n in (1024, 2048) for layout in ("NN", "NT", "TN")],
    "recipe": linear_layer(512, 4096, 4096),
    "mlp": linear_layer(256, 784, 1024)
    + linear_layer(256, 1024, 1024)
    + linear_layer(256, 1024, 10),
    "gpt": linear_layer(2048, 384, 1152) + linear_layer(2048, 1536, 384),
    "gpt2": linear_layer(2048, 768, 3072) + linear_layer(1024, 768, 50257),
    "small": [Shape(n, n, n, "NT") for n in (32, 64, 128, 256, 512)]
    + [Shape(256, 256, 64, "NT", batch=48), Shape(16, 16, 16, "NN", batch=4096)],
    "skinny": [Shape(m, 4096, 4096, layout) for m in (1, 8) for layout in ("NN", "NT")]
    + [Shape(4096, 1, 4096, "NN"), Shape(4096, 8, 4096, "NN")],
}


class Matrix(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("dtype", ctypes.c_int),
        ("rows", ctypes.c_int64),
        ("cols", ctypes.c_int64),
        ("row_stride", ctypes.c_int64),
        ("col_stride", ctypes.c_int64),
        ("batch_stride", ctypes.c_int64),
    )

    @classmethod
    def of(cls, tensor: torch.Tensor) -> Matrix:
        batch_stride, *strides = tensor.stride()
        code = DTYPE_CODES[str(tensor.dtype)]
        return cls(tensor.data_ptr(), code, *tensor.shape[1:], *strides, batch_stride)


class Options(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        ("batch", ctypes.c_int64),
        ("alpha", ctypes.c_double),
        ("beta", ctypes.c_double),
        ("addend", ctypes.c_void_p),
        ("mode", ctypes.c_int),
    )


class Stats(ctypes.Structure):
    KERNELS = ("fast", "refused", "exact", "library")
    _fields_ = (("size", ctypes.c_size_t), *((name, ctypes.c_uint64) for name in KERNELS))


class Ampkit:
    def __init__(self, path: Path, threads: int) -> None:
        self.library = ctypes.CDLL(str(path.resolve()))
        self.library.amp_error_message.restype = ctypes.c_char_p
        self.check(self.library.amp_set_num_threads(threads))

    def check(self, status: int) -> None:
        if status != 0:
            raise RuntimeError(self.library.amp_error_message().decode())

    def matmul(
        self, out: torch.Tensor, a: torch.Tensor, b: torch.Tensor, mode: int
    ) -> Callable[[], object]:
        options = Options(ctypes.sizeof(Options), len(out), 1, 0, None, mode)
        arguments = (Matrix.of(out), Matrix.of(a), Matrix.of(b), ctypes.byref(options))

        def call() -> object:
            self.check(self.library.amp_raw_matmul(*arguments))
            return out, a, b  # naming them keeps their memory alive

        return call

    def counts(self) -> dict[str, int]:
        stats = Stats()
        size = ctypes.c_size_t(ctypes.sizeof(stats))
        self.check(self.library.amp_matmul_get_stats(ctypes.byref(stats), size))
        return {name: getattr(stats, name) for name in Stats.KERNELS}

    def busiest_kernel(self, call: Callable[[], object]) -> str:
        before = self.counts()
        call()
        work = {name: count - before[name] for name, count in self.counts().items()}
        name = max(work, key=work.__getitem__)
        return f"{work[name] / sum(work.values()):.1%} {name}"


def operand(kind: str, batch: int, rows: int, cols: int, stored: str) -> torch.Tensor:
    import torch

    values = torch.randn((batch, cols, rows) if stored == "T" else (batch, rows, cols))
    if kind == "activation":
        values = values.relu()
    elif kind == "gradient":
        values *= 1e-4 * (torch.rand_like(values) < 0.5)
    return values.mT if stored == "T" else values


def contenders(ampkit: Ampkit, shape: Shape) -> dict[str, Callable[[], object]]:
    import torch

    a = operand(shape.a, shape.batch, shape.m, shape.k, shape.layout[0])
    b = operand(shape.b, shape.batch, shape.k, shape.n, shape.layout[1])
    out = torch.empty(shape.batch, shape.m, shape.n)
    a0, b0, out0 = a[0], b[0], out[0]

    def lowered(dtype: torch.dtype, mode: int) -> Callable[[], object]:
        is_weight_gradient = shape.b == "activation"
        result = out if is_weight_gradient else out.to(dtype)
        return ampkit.matmul(result, a.to(dtype), b.to(dtype), mode)

    return {
        "torch": (lambda: torch.bmm(a, b, out=out))
        if shape.batch > 1
        else (lambda: torch.mm(a0, b0, out=out0)),
        "fp32": ampkit.matmul(out, a, b, EXACT),
        "bf16 exact": lowered(torch.bfloat16, EXACT),
        "bf16 fast": lowered(torch.bfloat16, FAST),
        "fp16 fast": lowered(torch.float16, FAST),
    }


def measure(ampkit: Ampkit, shape: Shape, rounds: int) -> dict[str, str]:
    calls = contenders(ampkit, shape)
    times = [{name: seconds_per_call(call) for name, call in calls.items()} for _ in range(rounds)]
    flops = 2 * shape.batch * shape.m * shape.n * shape.k
    baseline = statistics.median(turn["torch"] for turn in times)
    row = {"m x n x k": str(shape), "torch GFLOP/s": f"{flops / baseline / 1e9:.0f}"}
    for name in list(calls)[1:]:
        row[name] = quartiles(turn["torch"] / turn[name] for turn in times)
    row["bf16 fast ran on"] = ampkit.busiest_kernel(calls["bf16 fast"])
    return row


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", type=Path, default=Path("build/release/lib/libampkit.so"))
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    add_common_flags(parser)
    arguments = parser.parse_args()
    if not arguments.library.is_file():
        parser.error(f"{arguments.library} is missing: build it, or give --library")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    start_pytorch(arguments)
    ampkit = Ampkit(arguments.library, arguments.threads)
    shapes = [shape for suite in arguments.suites for shape in SUITES[suite]]
    for index, shape in enumerate(shapes):
        row = measure(ampkit, shape, arguments.rounds)
        if index == 0:
            print_row(list(row))
        print_row(list(row.values()))


if __name__ == "__main__":
    main()
