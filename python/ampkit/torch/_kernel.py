"""What the plug-in's kernels have in common."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import torch
from torch import Tensor
from torch.autograd import forward_ad

from ampkit.torch._report import left, taken

Function = TypeVar("Function", bound=Callable[..., Any])

Kernel: TypeAlias = Callable[..., object]
Kernels: TypeAlias = dict[str, Kernel]
"""By op, spelled "mm" or "mm.out". `_overrides` tells what each is called with."""

_Key = torch._C.DispatchKey
_AUTOCAST = torch._C.DispatchKeySet(_Key.AutocastCPU)
# A dispatch key beyond these is a tracer, a transform, a subclass, another layout or a lazy sign.
# Each must see every op, and would miss a write to memory.
FOREIGN_KEYS = ~(
    _AUTOCAST.add(_Key.AutogradCPU).add(_Key.ADInplaceOrView).add(_Key.BackendSelect).add(_Key.CPU)
).raw_repr()
NOT_LOWERED = "autocast does not lower its dtype"


class Declined(Exception):
    """A kernel has written nothing, and PyTorch's own gets the call.

    That is also how a call with invalid arguments gets PyTorch's error. The message is the reason,
    for `report()`.
    """


def is_plain(*tensors: Tensor) -> bool:
    """Whether kernels may work on the tensors' memory. The dispatcher's callers need not ask."""
    keys = torch._C._dispatch_tls_local_include_set().raw_repr()
    for tensor in tensors:
        keys |= torch._C._dispatch_keys(tensor).raw_repr()
    return not keys & FOREIGN_KEYS and forward_ad._current_level < 0


def autocast_off() -> Any:
    """A context manager that is several times cheaper than `torch.autocast(enabled=False)`."""
    return torch._C._ExcludeDispatchKeyGuard(_AUTOCAST)


def lowered(tensor: Tensor, dtype: torch.dtype) -> Tensor:
    """What autocast would make of an argument, without its cache."""
    own = tensor.dtype
    is_left = own is dtype or own is torch.float64 or not own.is_floating_point
    return tensor if is_left else tensor.to(dtype)


def is_weight(tensor: Tensor) -> bool:
    """Whether backward may read the tensor itself, where PyTorch's autocast would keep a copy.

    The owner of any other, such as an activation or a memory bank, may go on to change it.
    """
    owner = tensor if tensor._base is None else tensor._base
    is_trained = owner.requires_grad and owner.is_leaf
    return (is_trained or isinstance(owner, torch.nn.Parameter)) and not owner.is_inference()


def hidden_from_compiler(function: Function) -> Function:
    """torch.compile would trace any Python that an op left out of its graph happens to run."""
    frames = torch._C._dynamo.eval_frame
    skip = frames._FrameAction.SKIP
    # torch.compiler.disable would import the compiler, and slow each call.
    frames.set_code_exec_strategy(function.__code__, frames._FrameExecStrategy(skip, skip))
    return function


@hidden_from_compiler
def attempt(name: str, kernel: Kernel, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """The kernel's result, or NotImplemented if it declines. `report()` counts either as `name`."""
    try:
        result = kernel(*arguments, **keywords)
    except Declined as reason:
        left[name, str(reason)] += 1
        return NotImplemented
    taken[name] += 1
    return result


def _will_run(node: Any) -> bool:
    try:
        return bool(torch._C._will_engine_execute_node(node))
    except RuntimeError:  # a leaf whose gradient autograd.grad() is to return
        return True


def wanted_gradients(ctx: Any) -> list[bool]:
    """`ctx.needs_input_grad`, less those that this call of backward has no use for."""
    if torch.autograd._is_checkpoint_valid():  # which tells that backward names no inputs
        return list(ctx.needs_input_grad)
    nodes = iter(node for node, _ in ctx.next_functions if node is not None)
    return [is_needed and _will_run(next(nodes)) for is_needed in ctx.needs_input_grad]
