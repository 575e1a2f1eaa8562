"""Data-parallel training."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

from ampkit._core import c_string, check, lib, new_options, own, state_lock
from ampkit._core.devices import DeviceLike
from ampkit._core.dtypes import dtype as DType
from ampkit._core.dtypes import dtype_code
from ampkit._tensor.base import handle_of, new_list
from ampkit.distributed import ProcessGroup, resolve_group
from ampkit.nn.module import Module

__all__ = ["DistributedDataParallel"]


class DistributedDataParallel(Module):
    """Gives all ranks rank 0's `module`, and has every backward through it average its gradients.

    Beyond PyTorch's: each rank counts by what its loss's mean divides by, or as `set_samples`
    says, and `exchange_dtype` sends gradients as bfloat16 or float16. `device_ids`,
    `output_device`, `find_unused_parameters`, `gradient_as_bucket_view` and `static_graph` are
    accepted and ignored: inputs stay where they are, and a parameter may always go unused.
    """

    def __init__(
        self,
        module: Module,
        device_ids: Sequence[int | DeviceLike] | None = None,
        output_device: int | DeviceLike | None = None,
        *,
        broadcast_buffers: bool = True,
        process_group: ProcessGroup | None = None,
        bucket_cap_mb: float | None = None,
        find_unused_parameters: bool = False,
        gradient_as_bucket_view: bool = False,
        static_graph: bool = False,
        exchange_dtype: DType | None = None,
    ) -> None:
        super().__init__()
        if not isinstance(module, Module):
            raise TypeError(f"expected an ampkit.nn.Module, not {type(module)}")
        self.module = module
        self._group, self._shares_buffers = resolve_group(process_group), bool(broadcast_buffers)
        self._is_accumulating = False
        options = new_options(
            "amp_replica_options",
            exchange_dtype=dtype_code(exchange_dtype),
            broadcast_buffers=bool(broadcast_buffers),
        )
        if bucket_cap_mb is not None:
            options.bucket_bytes = int(bucket_cap_mb * 2**20)
        # They are held, so that no other can come to have one's id.
        self._shared = {id(parameter): parameter for parameter in module.parameters()}
        self._shared_buffers = dict(module.named_buffers())
        state = new_list([*module.named_parameters(), *self._shared_buffers.items()])
        with state_lock:
            self._replica = own(lib.amp_replica_new(self.process_group._handle, state, options))

    @property
    def process_group(self) -> ProcessGroup:
        """The ranks that average their gradients."""
        return self._group

    @property
    def broadcast_buffers(self) -> bool:
        """Whether each all-reduce also shares the buffers that have changed."""
        return self._shares_buffers

    @property
    def require_backward_grad_sync(self) -> bool:
        """False has the effect of `no_sync`."""
        return not self._is_accumulating

    @require_backward_grad_sync.setter
    def require_backward_grad_sync(self, value: bool) -> None:
        with state_lock:
            check(lib.amp_replica_set_accumulating(self._replica, not value))
        self._is_accumulating = not value

    def _follow_buffers(self) -> None:
        """Shares those that were assigned. A cache that is not saved may come and change shape."""
        for name, buffer in self.module.named_buffers():
            shared = self._shared_buffers.get(name)
            if shared is buffer:
                continue
            if shared is not None and shared.shape == buffer.shape:
                same_memory = buffer.detach()
                arguments = c_string(name, "a name"), handle_of(same_memory)
                with state_lock:
                    check(lib.amp_replica_replace_buffer(self._replica, *arguments))
                self._shared_buffers[name] = buffer
            elif name in self.module._state_tensors():
                raise RuntimeError(
                    f"the buffer {name!r} was added or reshaped after the module was wrapped, so "
                    "each rank would keep its own; if it may, pass broadcast_buffers=False"
                )

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        for name, parameter in self.module.named_parameters():
            if id(parameter) not in self._shared and parameter.requires_grad:
                raise RuntimeError(
                    f"the parameter {name!r} was added or replaced after the module was wrapped, "
                    "so each rank would train its own; wrap the module once it is complete"
                )
        output = self.module(*args, **kwargs)
        if self._shares_buffers and self._group.size() > 1:
            self._follow_buffers()
        return output

    def set_samples(self, samples: int) -> None:
        """This rank's weight from now on, in place of what its loss says. With 0 it is ignored."""
        with state_lock:
            check(lib.amp_replica_set_samples(self._replica, operator.index(samples)))

    @contextlib.contextmanager
    def no_sync(self) -> Iterator[None]:
        """A backward in here only adds to this rank's gradients. The next outside sends them."""
        before, self.require_backward_grad_sync = self.require_backward_grad_sync, False
        try:
            yield
        finally:
            self.require_backward_grad_sync = before

    def exchange_gradients(self) -> None:
        """Averages the gradients that there are now, in place of a backward."""
        with state_lock:
            check(lib.amp_replica_exchange(self._replica))

    def __getstate__(self) -> NoReturn:
        raise TypeError("a DistributedDataParallel cannot be copied or saved; use its .module")
