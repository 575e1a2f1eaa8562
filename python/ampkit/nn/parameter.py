"""Tensors that a module trains."""

from ampkit._core import lib, own
from ampkit._tensor import Tensor, handle_of


class Parameter(Tensor):
    """A leaf over the memory of `data`. Assigned to a module, it becomes one of its parameters."""

    def __init__(self, data: Tensor | None = None, requires_grad: bool = True) -> None:
        self._handle = own(lib.amp_detach(handle_of(Tensor() if data is None else data)))
        self.requires_grad = requires_grad

    def __repr__(self) -> str:
        return f"Parameter containing:\n{super().__repr__()}"
