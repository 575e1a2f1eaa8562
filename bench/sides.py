"""The ways in which the benchmarks run a PyTorch model."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any


@contextmanager
def fp32_matmuls_on_ampkit() -> Iterator[None]:
    """The plug-in leaves fp32 to PyTorch. This gives its matmuls to ampkit, by the plug-in's path.

    Attention and convolution stay PyTorch's. A matmul that ampkit declines raises.
    """
    import torch
    from ampkit._core import lib
    from ampkit.torch._matmul import KERNELS

    library: Any = torch.library.Library("aten", "IMPL")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        for op in ("mm", "addmm", "bmm", "baddbmm"):
            library.impl(op, partial(KERNELS[op], lib.AMP_MATMUL_EXACT), "CPU")
    try:
        yield
    finally:
        library._destroy()


@dataclass(frozen=True)
class Side:
    autocast: bool = True
    plugin: bool = True
    optimize: bool = False
    recipe: Any = None
    state_bits: int = 32

    def switched_on(self) -> AbstractContextManager[object]:
        import ampkit.torch

        if self.plugin and not self.autocast:
            return fp32_matmuls_on_ampkit()
        # Under a cap PyTorch still reports the CPU's bf16 instructions, though it cannot use them.
        return ampkit.torch.enable("fast", force=True) if self.plugin else nullcontext()

    def prepare(self, model: Any) -> None:
        import ampkit.torch

        if self.optimize:
            with self.switched_on():
                ampkit.torch.optimize(model, self.recipe)

    def optimizer(self, model: Any, rate: float) -> Any:
        import torch

        trained = [each for each in model.parameters() if each.requires_grad]
        if self.state_bits == 32:
            return torch.optim.AdamW(trained, rate, fused=True)
        from ampkit.torch.optim import AdamW

        return AdamW(trained, rate, state_bits=self.state_bits)


SIDES = {
    "fp32": Side(autocast=False, plugin=False),
    "autocast": Side(plugin=False),  # PyTorch's own, which takes minutes without bf16 instructions
    "ampkit-fp32": Side(autocast=False),
    "enable": Side(),
    "optimize": Side(optimize=True),
    "int8": Side(optimize=True, recipe="int8"),
    "int8-backward": Side(optimize=True, recipe="int8-backward"),
    "adamw8bit": Side(optimize=True, state_bits=8),
}
