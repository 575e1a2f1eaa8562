"""Whether oneDNN supports a dtype, which inductor asks before it freezes a graph.

If so, it keeps the weights in oneDNN's own form, which ampkit cannot read. So it is told no for a
dtype that the plug-in has taken over, and its graph then calls the ordinary ops.
"""

from typing import Any

import torch

from ampkit.torch import _settings
from ampkit.torch._kernel import hidden_from_compiler

QUERIES = {
    torch.bfloat16: "_is_mkldnn_bf16_supported",
    torch.float16: "_is_mkldnn_fp16_supported",
}
_overridden: set[torch.dtype] = set()  # those for which the true answer is yes


def _is_taken(dtype: torch.dtype) -> bool:
    now = _settings.current
    return now is not None and dtype in now.dtypes


def supports(dtype: torch.dtype) -> bool:
    """The true answer."""
    query = getattr(torch.ops.mkldnn, QUERIES[dtype], None)
    return (dtype in _overridden and _is_taken(dtype)) or (callable(query) and bool(query()))


def register(library: Any) -> None:
    for dtype in filter(supports, QUERIES):
        answer = hidden_from_compiler(lambda dtype=dtype: not _is_taken(dtype))
        library.impl(QUERIES[dtype], answer, "CompositeImplicitAutograd")
        _overridden.add(dtype)
