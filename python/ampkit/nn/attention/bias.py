"""Causal masks that take no memory, to pass as `attn_mask`."""

from dataclasses import dataclass
from enum import IntEnum

__all__ = ["CausalBias", "CausalVariant", "causal_lower_right", "causal_upper_left"]


class CausalVariant(IntEnum):
    """Which corner of the scores the mask's diagonal passes through."""

    UPPER_LEFT = 1
    LOWER_RIGHT = 2


@dataclass(frozen=True)
class CausalBias:
    """A causal mask over `seq_len_q` queries and `seq_len_kv` keys."""

    variant: CausalVariant
    seq_len_q: int
    seq_len_kv: int

    def __post_init__(self) -> None:
        if not isinstance(self.variant, CausalVariant):
            raise TypeError(f"variant must be a CausalVariant, not {self.variant!r}")


def causal_upper_left(seq_len_q: int, seq_len_kv: int) -> CausalBias:
    """Query i sees keys 0 to i, as with `is_causal=True`."""
    return CausalBias(CausalVariant.UPPER_LEFT, seq_len_q, seq_len_kv)


def causal_lower_right(seq_len_q: int, seq_len_kv: int) -> CausalBias:
    """The last query sees every key, as it must when the earlier keys come from a KV cache."""
    return CausalBias(CausalVariant.LOWER_RIGHT, seq_len_q, seq_len_kv)
