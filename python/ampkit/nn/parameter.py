"""Tensors that a module trains."""

from typing import Any

from ampkit._core import Handle, lib, own
from ampkit._tensor.base import handle_of
from ampkit._tensor.tensor import Tensor


class Parameter(Tensor):
    """A leaf over the memory of `data`. Assigned to a module, it becomes one of its parameters."""

    def __init__(self, data: Tensor | None = None, requires_grad: bool = True) -> None:
        self._handle = own(lib.amp_detach(handle_of(Tensor() if data is None else data)))
        self.requires_grad = requires_grad

    def _deep_data(self, memo: dict[int, Any]) -> Handle:
        """As in PyTorch, a parameter's copy shares nothing."""
        return self.detach().clone()._handle

    def __repr__(self) -> str:
        return f"Parameter containing:\n{super().__repr__()}"
