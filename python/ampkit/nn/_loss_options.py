"""PyTorch's options for `linear_cross_entropy`, which come down to the rows in a chunk."""

import dataclasses
import re

from ampkit._core import dtypes
from ampkit._tensor.tensor import Tensor

_ASPECT_RATIO = re.compile(r"aspect_ratio(?::([1-9]\d*))?")


@dataclasses.dataclass(frozen=True)
class LinearCrossEntropyOptions:
    """How `linear_cross_entropy` chunks its rows.

    A graph can always be retained, and sums are always in float32 or wider, so
    `allow_retain_graph`, `acc_policy` and `acc_dtype` change nothing.
    """

    allow_retain_graph: bool = False
    batch_chunk_size: int | None = None
    chunking_method: str | None = "auto"
    acc_policy: str = "auto"
    acc_dtype: dtypes.dtype | None = None

    def __post_init__(self) -> None:
        size, method = self.batch_chunk_size, self.chunking_method
        if size is not None and not (isinstance(size, int) and size > 0):
            raise ValueError(f"batch_chunk_size must be a positive int or None, not {size!r}")
        if method not in ("auto", None) and not _ASPECT_RATIO.fullmatch(str(method)):
            raise ValueError(
                f'chunking_method must be "auto", "aspect_ratio[:N]" or None, not {method!r}'
            )
        if self.acc_policy not in ("auto", "accurate", "balanced", "compact"):
            raise ValueError(f"{self.acc_policy!r} is not an acc_policy")
        if self.acc_dtype not in (
            None,
            dtypes.float16,
            dtypes.bfloat16,
            dtypes.float32,
            dtypes.float64,
        ):
            raise ValueError(
                f"acc_dtype must be a floating-point type or None, not {self.acc_dtype}"
            )

    def _chunk_rows(self, rows: int, weight: Tensor) -> int:
        """The C option, where 0 leaves the choice to the library."""
        if self.acc_dtype is dtypes.float64 and weight.dtype is not dtypes.float64:
            raise NotImplementedError("linear_cross_entropy sums only float64 operands in float64")
        asked = self.batch_chunk_size
        by_ratio = _ASPECT_RATIO.fullmatch(self.chunking_method or "")
        if not by_ratio or weight.numel() == 0 or weight.ndim != 2:
            return asked or (0 if self.chunking_method else rows)
        # A chunk's logits are about as many as the input's elements.
        chunks = -(-weight.shape[0] // weight.shape[1])
        power_of_two = 1 << (-(-rows // chunks) - 1).bit_length()
        size = min(power_of_two // int(by_ratio[1] or 1), rows)
        if asked not in (None, size):
            raise ValueError(
                f"batch_chunk_size is {asked}, but {self.chunking_method!r} gives {size}; pass one"
            )
        return max(size, 1)
