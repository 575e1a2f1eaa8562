"""The settings that `enable()` has chosen."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import torch


class Settings(NamedTuple):
    dtypes: frozenset[torch.dtype]
    """Taken over wherever they occur."""
    autocast_dtypes: frozenset[torch.dtype]
    """Those, and the ones whose matmuls are taken over only under autocast or `optimize`."""
    mode: int
    """An amp_matmul_mode."""


current: Settings | None = None
