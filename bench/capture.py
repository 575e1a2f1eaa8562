"""Records the operands of the 16-bit matmuls in one step of a workload under bf16 autocast.

Matmuls inside attention and convolution belong to those ops, and are not recorded.
"""

from __future__ import annotations

import hashlib
import os
import random
from collections import defaultdict
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from workloads import Job, Workload

ROLES = ("forward", "dX", "dW")  # in amp_matmul_role's order
FORWARD, GRAD_INPUT, GRAD_WEIGHT = range(len(ROLES))
SAMPLES_PER_SHAPE = 3

_MATMULS = ("mm", "addmm", "bmm", "baddbmm")
_ATTENTION = "_scaled_dot_product_flash_attention_for_cpu"
_UPCAST = (*_MATMULS, "convolution", "convolution_backward", _ATTENTION, f"{_ATTENTION}_backward")


@dataclass(frozen=True)
class Matmul:
    """a [m, k] * b [k, n] + bias, or a batch of such. It stands for `count` of its step's."""

    role: int
    a: Tensor
    b: Tensor
    bias: Tensor | None
    count: int = 1

    @property
    def sizes(self) -> tuple[int, int, int]:
        return self.a.shape[-2], self.b.shape[-1], self.a.shape[-1]

    @property
    def multiplies(self) -> int:
        return self.a.numel() * self.b.shape[-1]

    def __str__(self) -> str:
        """Shape, layout and role. T marks an operand that is stored transposed."""
        batch = f"{len(self.a)} of " if self.a.dim() == 3 else ""
        layout = "".join("N" if each.stride(-1) == 1 else "T" for each in (self.a, self.b))
        return f"{batch}{'x'.join(map(str, self.sizes))} {layout} {ROLES[self.role]}"


def _cast(value: Any, source: torch.dtype, target: torch.dtype) -> Any:
    return value.to(target) if isinstance(value, Tensor) and value.dtype is source else value


def _in_fp32(op: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """Without bf16 instructions, PyTorch's own 16-bit kernels take minutes over a step."""
    result = op(
        *(_cast(each, torch.bfloat16, torch.float32) for each in arguments),
        **{name: _cast(each, torch.bfloat16, torch.float32) for name, each in keywords.items()},
    )
    if isinstance(result, Tensor):
        return result.bfloat16()
    if op.overloadpacket.__name__ == _ATTENTION:
        return result[0].bfloat16(), result[1]  # the log-sum-exp is always fp32
    return tuple(_cast(each, torch.float32, torch.bfloat16) for each in result)


class _Recorder(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.matmuls: list[Matmul] = []
        self._weights: set[int] = set()  # addresses, which `matmuls` keeps from being reused

    def _role(self, a: Tensor, b: Tensor) -> int:
        if torch._C._current_graph_task_id() < 0:
            self._weights.add(b.data_ptr())
            return FORWARD
        return GRAD_INPUT if {a.data_ptr(), b.data_ptr()} & self._weights else GRAD_WEIGHT

    def __torch_dispatch__(
        self, func: Any, types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        name = func.overloadpacket.__name__
        if name not in _UPCAST or args[0].dtype is not torch.bfloat16:
            return func(*args, **(kwargs or {}))
        if name in _MATMULS:
            *bias, a, b = (each.detach() for each in args)
            self.matmuls.append(Matmul(self._role(a, b), a, b, bias[0] if bias else None))
        return _in_fp32(func, args, kwargs or {})


def _record(workload: Workload) -> list[Matmul]:
    job = Job(workload, torch.bfloat16 if workload.casts_weights else torch.float32)
    # The first step is unlike the rest: half of LoRA's weights are 0, and a KV cache is empty.
    for _ in range(2):
        recorder = _Recorder()
        with recorder:
            job.step(autocast=True)
    return recorder.matmuls


def _sampled(matmuls: list[Matmul]) -> list[Matmul]:
    """For each shape, one matmul from each range of the model's layers, weighted to match."""
    alike = defaultdict(list)
    for matmul in matmuls:
        alike[str(matmul), matmul.a.stride(), matmul.b.stride()].append(matmul)
    # At even spacing, the same projection would be drawn from every layer.
    choose = random.Random(0).choice
    chosen = []
    for group in alike.values():
        parts = min(SAMPLES_PER_SHAPE, len(group))
        for part in range(parts):
            stretch = group[part * len(group) // parts : (part + 1) * len(group) // parts]
            chosen.append(replace(choose(stretch), count=len(stretch)))
    return chosen


def _fingerprint() -> str:
    """Of all that decides a capture, so that a stale one is never replayed."""
    sources = ("capture.py", "samples.py", "workloads.py")
    parts = [Path(__file__).with_name(name).read_text() for name in sources]
    parts += [version("torch"), version("transformers")]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:12]


def is_streamed(workload: Workload) -> bool:
    """Whether its speed is that of reading the weights, so that no sample can stand for them."""
    return workload.casts_weights


def captured(name: str, workload: Workload, cache: Path) -> list[Matmul]:
    """The matmuls of a step, or a weighted sample of them."""
    path = cache / f"{name}.{_fingerprint()}.pt"
    if not path.is_file():
        matmuls = _record(workload)
        kept = matmuls if is_streamed(workload) else _sampled(matmuls)
        cache.mkdir(parents=True, exist_ok=True)
        for stale in cache.glob(f"{name}.*.pt"):
            stale.unlink()
        unfinished = path.with_suffix(f".{os.getpid()}")
        torch.save([vars(matmul) for matmul in kept], unfinished)
        unfinished.replace(path)
    return [Matmul(**fields) for fields in torch.load(path)]
