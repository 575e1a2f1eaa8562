from collections.abc import Callable

import torch
from torch import Tensor

dtypes: dict[torch.dtype, tuple[int, Callable[[tuple[int, ...]], Tensor]]]

def matmul(
    a: Tensor,
    b: Tensor,
    transpose_b: bool,
    addend: Tensor | None,
    out: Tensor | torch.dtype,
    dtype: torch.dtype,
    mode: int,
    role: int,
    alpha: complex,
    beta: complex,
    /,
) -> Tensor | None: ...
