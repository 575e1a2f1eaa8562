"""Recurrent layers under autocast, on PyTorch's float32 kernels.

A step has too few rows for a 16-bit matmul to win, and oneDNN's 16-bit LSTM is missing on some CPUs
and emulated on others. The results have the dtypes that PyTorch's autocast gives.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from ampkit.torch._kernel import NOT_LOWERED, Declined, Kernels, autocast_off, is_weight, lowered

# From the low dtype and the op's arguments, the dtype of each of its results.
Dtypes = Callable[[torch.dtype, dict[str, Any]], Sequence[torch.dtype]]


def _plain_dtypes(low: torch.dtype, _: dict[str, Any]) -> Sequence[torch.dtype]:
    return low, low


def _gru_dtypes(low: torch.dtype, arguments: dict[str, Any]) -> Sequence[torch.dtype]:
    return [torch.promote_types(low, arguments["hx"].dtype)] * 2


def _lstm_dtypes(low: torch.dtype, arguments: dict[str, Any]) -> Sequence[torch.dtype]:
    hidden, cell = arguments["hx"]
    carried = torch.promote_types(low, cell.dtype)
    if hidden.shape[-1] != cell.shape[-1]:  # a projection comes last
        return low, low, carried
    is_one_op = "input" in arguments and torch.backends.mkldnn.enabled
    return [low if is_one_op and torch.backends.mkldnn.is_available() else carried] * 3


def _upcast(argument: Any) -> Any:
    if isinstance(argument, list):
        return list(map(_upcast, argument))
    if not isinstance(argument, Tensor):
        return argument
    may_be_saved = torch.is_grad_enabled() and argument.dtype is torch.float32
    if may_be_saved and not is_weight(argument):
        return argument.clone()
    return lowered(argument, torch.float32)


def _in_float32(
    op: Any, dtypes: Dtypes, _mode: int, low: torch.dtype, *arguments: Any
) -> tuple[Tensor, ...]:
    if arguments[0].dtype is torch.float64:
        raise Declined(NOT_LOWERED)
    with autocast_off():
        results = op(*map(_upcast, arguments))
    named = {each.name: value for each, value in zip(op._schema.arguments, arguments, strict=True)}
    return tuple(each.to(dtype) for each, dtype in zip(results, dtypes(low, named), strict=True))


_DTYPES: dict[str, Dtypes] = {
    "lstm": _lstm_dtypes,
    "gru": _gru_dtypes,
    "rnn_tanh": _plain_dtypes,
    "rnn_relu": _plain_dtypes,
}
AUTOCAST_KERNELS: Kernels = {
    f"{name}.{form}": partial(_in_float32, getattr(getattr(torch.ops.aten, name), form), dtypes)
    for name, dtypes in _DTYPES.items()
    for form in ("input", "data")  # the second is a packed sequence
}
