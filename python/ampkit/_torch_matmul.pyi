from collections.abc import Callable

import torch
from torch import Tensor

dtypes: dict[torch.dtype, tuple[int, Callable[[tuple[int, ...]], Tensor]]]

def matmul(
    a: Tensor,
    b: Tensor,
    addend: Tensor | None,
    out: Tensor | torch.dtype,
    role: int,
    dtype: torch.dtype,
    mode: int,
    alpha: complex,
    beta: complex,
    transpose_b: bool,
    /,
) -> Tensor | None: ...
def gradients(
    a: Tensor | None,
    b: Tensor | None,
    grad: Tensor,
    a_dtype: torch.dtype | None,
    b_dtype: torch.dtype | None,
    bias_dtype: torch.dtype | None,
    is_b_shared: bool,
    dtype: torch.dtype,
    mode: int,
    alpha: complex,
    beta: complex,
    transpose_b: bool,
    /,
) -> tuple[Tensor | None, Tensor | None, Tensor | None] | None: ...
