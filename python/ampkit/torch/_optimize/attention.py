"""A module whose own forward runs, with its projections shared and its RoPE fused."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from torch import nn

from ampkit.torch import _report
from ampkit.torch._kernel import Declined
from ampkit.torch._optimize import rope, sharing
from ampkit.torch._optimize.replacement import Replacement


@dataclass
class Attention(Replacement):
    takes_tensors: ClassVar[bool] = False
    kind: str
    forward: Callable[..., Any]
    groups: sharing.Groups

    def run(self, module: nn.Module, /, *arguments: Any, **keywords: Any) -> Any:
        with sharing.shared(module, self.groups):
            return self.forward(module, *arguments, **keywords)


def recognise(module: nn.Module) -> Attention | None:
    groups, own = sharing.find_groups(module), type(module).forward
    try:
        fused = rope.with_fused_rope(own)
    except Declined as reason:
        _report.kept[rope.KIND, str(reason)] += 1
        fused = None
    parts = {"projections of one input": groups, rope.KIND: fused}
    kind = ", and ".join(name for name, part in parts.items() if part)
    return Attention(kind, fused or own, groups) if kind else None
